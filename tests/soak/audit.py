"""Holding the archive against all that the bots were told."""

import time
from collections import Counter

from sixgun.games import quickdraw
from sixgun.v1 import log_pb2
from sixgun.v1.log_pb2 import Header
from tests.soak.witness import FAILED, Witness

_RATING_S = 120


class Disagreement(AssertionError):
    pass


def demand(holds, complaint):
    if not holds:
        raise Disagreement(complaint)


def audit(client, ladders, bots, may_void=False):
    """Raises at the first fault. Returns the logs by match id, and counts of what was checked."""
    demand(not list(client.matches(live=True)), "a match is still live")
    logs, checked = {}, Counter()
    for ladder in ladders:
        summaries = list(client.matches(ladder=ladder))
        demand(summaries, f"{ladder} finished no match")
        numbers = sorted(summary.number for summary in summaries)
        demand(numbers == list(range(1, len(numbers) + 1)), f"{ladder} is numbered with gaps")
        for summary in summaries:
            demand(summary.match_id not in logs, f"{summary.match_id} is listed twice")
            log = logs[summary.match_id] = client.log(summary.match_id)
            log.verify()
            if log.result.voided:
                excused = may_void and summary.void_reason.endswith("an outage of the server")
                demand(excused, f"{summary.match_id} is void: {summary.void_reason}")
                checked["void matches"] += 1
            demand(summary.result == log.result, f"{summary.match_id} is listed wrongly")
            checked["decisions"] += summary.decisions
            checked["forfeits"] += sum(seat.forfeited for seat in log.result.seats)
            checked["timeouts"] += sum(seat.timeouts for seat in log.result.seats)
        _check_counted_once(client, ladder, summaries)
    checked["matches"] = len(logs)
    for bot in bots:
        checked += _check_bot(bot, logs)
    return logs, checked


def audit_outages(client, ladders, players):
    """For bots that always answer and reconnect, so that any forfeit is the server's fault."""
    logs, checked = audit(client, ladders, players, may_void=True)
    by_name = {player.name: player for player in players}
    forfeits = []
    for match_id, log in logs.items():
        for number, seated in enumerate(log.header.players):
            player = by_name[seated.bot]
            ended = any(each.end.header.match_id == match_id for each in player.heard)
            demand(ended, f"{player.name} never heard the end of match {match_id}")
            own = _Seat(log, number, None).made_only(player.sent)
            demand(own, f"match {match_id} has a move that {player.name} never sent")
            if not log.result.voided and log.result.seats[number].forfeited:
                forfeits.append(f"{player.name} in {match_id}")
    demand(not forfeits, f"forfeited on time: {', '.join(forfeits)}")
    return {"forfeits": 0, "timeouts": 0, "void matches": 0} | checked


def _check_counted_once(client, ladder, summaries):
    played = Counter(player.bot for each in summaries if each.rated for player in each.players)
    give_up = time.monotonic() + _RATING_S
    while (counted := {row.bot: row.matches for row in client.leaderboard(ladder).rows}) != played:
        demand(time.monotonic() < give_up, f"{ladder} counts {counted}, and not {played}")
        time.sleep(0.2)


def _check_bot(bot, logs):
    """The SDK shows a bot only part of each message, so a witness is held to more."""
    witness = bot if isinstance(bot, Witness) else None
    seats = {
        match_id: _Seat(log, seat, witness)
        for match_id, log in logs.items()
        for seat, player in enumerate(log.header.players)
        if player.bot == bot.name and (not witness or log.header.ladder == witness.ladder)
    }
    checked = Counter()
    for message in bot.heard:
        kind = message.WhichOneof("kind")
        if kind not in ("offer", "lapse", "start", "turn", "withdrawal", "end"):
            continue
        told = getattr(message, kind)
        match_id = told.header.match_id if kind in ("start", "end") else told.match_id
        where = f"{bot.name}'s {kind} in match {match_id}"
        if match_id not in seats:
            demand(kind in ("offer", "lapse"), f"{where}: no such match is in the archive")
            continue
        seat = seats[match_id]
        demand(not seat.ended, f"{where} came after its end")
        demand(getattr(seat, kind)(told), f"{where} disagrees with the log:\n{told}")
        checked[f"{kind}s checked"] += 1
        if not witness:
            checked["of these, told to SDK bots"] += 1
    if witness:
        demand(not witness.surprises, f"{bot.name}'s streams failed: {witness.surprises}")
        for match_id, seat in seats.items():
            demand(seat.ended, f"{bot.name} never heard the end of match {match_id}")
            own = seat.made_only(witness.sent)
            demand(own, f"match {match_id} has a move that {bot.name} never sent")
    return checked


class _Seat:
    """One seat of a log. Each kind of message has a method, which says whether it is true."""

    def __init__(self, log, number, witness):
        self.ended = False
        self._log, self._number, self._witness = log, number, witness
        self._header, self._game = log.header, log.header.game
        self._turns = {turn.id: (turn, decision) for turn, decision in log.turns(number)}
        self._latest = 0

    def offer(self, told):
        header = self._header
        promised = told.seat, told.commitment, told.options, told.rated
        nonce = self._witness.nonces[told.match_id]
        kept = self._number, header.commitment, header.options, header.rated
        return promised == kept and header.nonces[self._number] == nonce

    def lapse(self, _):
        return False

    def start(self, told):
        header = Header(match_id=self._header.match_id, players=self._header.players)
        if self._witness:
            header.CopyFrom(self._header)
            header.ClearField("nonces")
        nonce = self._header.nonces[self._number]
        return (told.header, told.seat, told.nonce) == (header, self._number, nonce)

    def turn(self, told):
        if told.turn_id not in self._turns or told.turn_id < self._latest:
            return False
        heard = self._without_carried(told.events, told.turn_id)
        self._latest = told.turn_id
        turn, _ = self._turns[told.turn_id]
        if self._witness and self._bare(told.legal) != list(map(turn.action, told.legal_ids)):
            return False
        asked = getattr(told.view, self._game), tuple(told.legal_ids), told.default_id
        return heard == list(turn.events) and (
            asked == (turn.view, tuple(turn.moves), turn.default_move)
            or asked in self._as_asked_again(turn.id)
        )

    def withdrawal(self, told):
        if told.turn_id not in self._turns:
            return False
        _, decision = self._turns[told.turn_id]
        if told.timed_out:
            return decision and decision.cause == log_pb2.CAUSE_TIMEOUT and not decision.failed
        return decision is None or decision.cause == log_pb2.CAUSE_FORFEIT

    def end(self, told):
        self.ended = True
        log = self._log
        if self._witness and (told.header, told.ending) != (log.header, log.ending):
            return False
        events = [event for moment in log.moments() for event in moment.events(self._number)]
        last = events[sum(len(turn.events) for turn, _ in self._turns.values()) :]
        heard = self._without_carried(told.events, len(self._turns) + 1)
        # A seat that has forfeited is told nothing that happens afterwards.
        if log.result.seats[self._number].forfeited:
            last = last[: len(heard)]
        return (told.seat, told.ending.result, heard) == (self._number, log.result, last)

    def made_only(self, sent):
        for turn, decision in self._turns.values():
            if decision and (decision.failed or decision.cause == log_pb2.CAUSE_BOT):
                action = getattr(decision.action, self._game)
                move = FAILED if decision.failed else self._log.game.action_id(action)
                if move not in sent[self._header.match_id, turn.id]:
                    return False
        return True

    def _as_asked_again(self, turn_id):
        """At the live pace the table moves on under an open turn, and is shown as it stands."""
        if self._header.options.quickdraw.pace != quickdraw.Options.PACE_LIVE:
            return
        seat, latest = self._number, 0
        for moment in self._log.moments():
            latest += sum(each.turn.seat == seat for each in moment._opened)
            if latest == turn_id and seat in (state := moment._state).actors:
                yield state.view(seat), tuple(state.legal(seat)), state.default(seat)

    def _without_carried(self, envelopes, turn_id):
        """The SDK puts first the events of turns that closed before its bot was handed them."""
        events = self._bare(envelopes)
        for skipped in range(self._latest + 1, 0 if self._witness else turn_id):
            carried = list(self._turns[skipped][0].events)
            own = list(self._turns[turn_id][0].events) if turn_id in self._turns else None
            if events != own and events[: len(carried)] == carried:
                events = events[len(carried) :]
        return events

    def _bare(self, envelopes):
        return [getattr(each, self._game) for each in envelopes]
