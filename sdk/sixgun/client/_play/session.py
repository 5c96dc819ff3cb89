"""The bot's side of the play protocol. It outlives any one connection."""

import secrets
from collections.abc import Callable
from copy import deepcopy
from functools import cache
from time import monotonic
from typing import Any

from sixgun._wire import FieldPrefix
from sixgun.client._errors import ServerError
from sixgun.client._hooks import Hooks
from sixgun.client._play.checks import Promise
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.stream import Outbox
from sixgun.client._seat import Question, Seat
from sixgun.engine import match_of
from sixgun.errors import BadBot
from sixgun.games import AnyBot, AnyGame
from sixgun.games.chance import NONCE_BYTES
from sixgun.v1 import play_service_pb2 as pb

_ANSWER_IN_A_FRAME = FieldPrefix(
    pb.PlayRequest.MESSAGES_FIELD_NUMBER, pb.BotMessage.ANSWER_FIELD_NUMBER
)


class PlaySession:
    def __init__(
        self,
        bot: type[AnyBot],
        game: AnyGame,
        terms: pb.Hello,
        reporter: Reporter,
        tally: Tally,
        on_end: Callable[[pb.End], None] | None,
    ) -> None:
        self.outbox = Outbox()
        self.hooks = Hooks(bot, max(1, terms.concurrency), self._answer, self._fault)
        self.leaving = False
        self.welcomes = 0
        self.error: ServerError | None = None
        """Why the bot is leaving, to be raised once its live matches are over."""
        self.goodbye: pb.Goodbye | None = None
        """Of the latest connection."""
        self._game = game
        self._terms = terms
        self._reporter = reporter
        self._tally = tally
        self._on_end = on_end
        self._promises: dict[str, Promise] = {}
        """Every match that is accepted or live."""
        self._seats: dict[str, Seat] = {}
        self._accepted = 0
        """Not counting offers that lapsed."""
        self._handlers: dict[str | None, Callable[[Any], None]] = {
            "welcome": self._welcome,
            "offer": self._offer,
            "lapse": self._lapse,
            "start": self._start,
            "turn": self._turn,
            "withdrawal": self._withdrawal,
            "refusal": self._refusal,
            "end": self._end,
            "waiting": self._waiting,
            "goodbye": self._goodbye,
        }

    @property
    def live_matches(self) -> int:
        return len(self._promises)

    @property
    def wants_more(self) -> bool:
        limited = self._terms.HasField("match_limit")
        return not (self.leaving or (limited and self._accepted >= self._terms.match_limit))

    def greet(self) -> None:
        """Begin a connection. Unsent answers are dropped: the server asks for them again."""
        hello = deepcopy(self._terms)
        hello.live_match_ids.extend(self._promises)
        if hello.HasField("match_limit"):
            hello.match_limit = max(0, hello.match_limit - self._accepted)
        if self.leaving:
            hello.concurrency = 0
        self.goodbye = None
        self.outbox.clear()
        self._send(hello=hello)
        if self.leaving:
            self._send(leave=pb.Leave())

    def leave(self) -> None:
        self.leaving = True
        self._send(leave=pb.Leave())

    def hand_off(self) -> None:
        """The live matches are another process's now, so their turns no longer matter here."""
        self.hooks.forget(self._seats.values())

    def receive(self, frame: pb.PlayResponse) -> None:
        for message in frame.messages:
            kind = message.WhichOneof("kind")
            if kind is not None and kind != "heartbeat":
                self._handlers[kind](getattr(message, kind))
        self.hooks.dispatch()

    def _welcome(self, welcome: pb.Welcome) -> None:
        terms = self._terms
        if welcome.game != self._game.name:
            raise BadBot(f"the ladder {terms.ladder} plays {welcome.game}, not {self._game.name}")
        self.welcomes += 1
        if terms.unrated and not welcome.unrated and not self.leaving:
            self.error = ServerError(
                "this server is too old to keep a bot out of rated matches: connect without "
                "--unrated, or ask its operator to upgrade"
            )
            self.leave()
            return
        if self.welcomes > 1:
            self._reporter.news("Connected again.")
            return
        self._reporter.news(
            f"Playing on {terms.ladder} as {welcome.bot}, version {terms.version}, "
            f"owned by {welcome.owner}."
        )
        if welcome.concurrency < terms.concurrency:
            self._reporter.news(f"The server allows {welcome.concurrency} matches at once.")

    def _offer(self, offer: pb.Offer) -> None:
        # A nonce that the server has seen must never go with a new commitment.
        promise = self._promises.get(offer.match_id)
        if promise is None and not self.leaving and not (offer.rated and self._terms.unrated):
            promise = Promise(secrets.token_bytes(NONCE_BYTES), deepcopy(offer))
            self._promises[offer.match_id] = promise
            self._accepted += 1
        if promise is not None:
            self._send(accept=pb.Accept(match_id=offer.match_id, nonce=promise.nonce))

    def _lapse(self, lapse: pb.Lapse) -> None:
        promise = self._promises.pop(lapse.match_id, None)
        if promise is not None and promise.offer is not None:
            self._accepted -= 1
        if (seat := self._seats.pop(lapse.match_id, None)) is not None:
            self._distrust(lapse.match_id, "it began, and now the server knows nothing of it")
            seat.end(pb.End())
            self.hooks.notice(seat)

    def _start(self, start: pb.Start) -> None:
        match_id = start.header.match_id
        if match_id in self._seats:
            return
        promise = self._promises.setdefault(match_id, Promise(start.nonce))
        promise.start = deepcopy(start)
        if promise.offer is None:
            self._reporter.news(f"Taking over match {match_id}.")
        if start.header.rules_version > self._game.rules_version:
            self._reporter.trouble(
                f"Match {match_id} has newer rules than this Sixgun: upgrade it."
            )
        seat = self._seats[match_id] = Seat(match_of(start.header, start.seat, promise.nonce))
        self.hooks.notice(seat)

    def _turn(self, turn: pb.Turn) -> None:
        seat = self._seats.get(turn.match_id)
        if seat is None:
            return
        question = seat.question
        if question is None or question.message.turn_id != turn.turn_id or not question.open:
            _drop_unknown_actions(turn, self._game.action_count)
            seat.ask(turn)
            if not turn.legal_ids:
                self._fault(f"Match {turn.match_id} needs a newer action: upgrade Sixgun.")
                self._answer(seat.hand_over()[0], None, "")
            self.hooks.notice(seat)
        elif question.answer is not None:
            self.outbox.put(question.answer)
        else:
            question.deadline = monotonic() + turn.left_ms / 1000

    def _answer(self, question: Question, move: int | None, note: str) -> None:
        if not question.open:
            return
        turn = question.message
        answer = pb.Answer(match_id=turn.match_id, turn_id=turn.turn_id)
        if note:
            answer.note = note
        self._tally.decisions += question.answer is None
        body = answer.SerializeToString() + _choice(self._game, move)
        question.answer = _ANSWER_IN_A_FRAME.around(body)
        self.outbox.put(question.answer)

    def _withdrawal(self, withdrawal: pb.Withdrawal) -> None:
        if (question := self._question(withdrawal.match_id, withdrawal.turn_id)) is not None:
            question.open = False
        if withdrawal.timed_out:
            self._fault(
                f"Time ran out on turn {withdrawal.turn_id} of match {withdrawal.match_id}, "
                "and the default move was played."
            )

    def _refusal(self, refusal: pb.Refusal) -> None:
        if refusal.reason in (pb.Refusal.REASON_STALE, pb.Refusal.REASON_UNKNOWN_MATCH):
            return  # The message crossed with a withdrawal, a lapse or an end.
        self._fault(f"The server refused a message in match {refusal.match_id}: {refusal.detail}")
        question = self._question(refusal.match_id, refusal.turn_id)
        if question is not None and question.answer is not None:
            refused = pb.PlayRequest.FromString(question.answer).messages[0].answer
            if not refused.failed:
                self._answer(question, None, "")

    def _end(self, end: pb.End) -> None:
        match_id = end.header.match_id
        promise = self._promises.pop(match_id, None)
        if promise is None:
            return
        if broken := promise.broken_by(end):
            self._distrust(match_id, "; ".join(broken))
        if (seat := self._seats.pop(match_id, None)) is not None:
            result = seat.end(end)
            self.hooks.notice(seat)
        else:  # It began and ended while the bot was away.
            result = Seat(match_of(end.header, end.seat, promise.nonce)).end(end)
        self._tally.matches += 1
        self._tally.wins += result.win_share
        self._reporter.ended(result)
        if self._on_end is not None:
            self._on_end(end)

    def _waiting(self, waiting: pb.Waiting) -> None:
        self._reporter.news(f"Waiting: {waiting.detail}")

    def _goodbye(self, goodbye: pb.Goodbye) -> None:
        self.goodbye = goodbye

    def _question(self, match_id: str, turn_id: int) -> Question | None:
        question = self._seats[match_id].question if match_id in self._seats else None
        return question if question is not None and question.message.turn_id == turn_id else None

    def _send(self, **message: Any) -> None:
        self.outbox.put(pb.PlayRequest(messages=[pb.BotMessage(**message)]).SerializeToString())

    def _fault(self, text: str) -> None:
        self._tally.faults += 1
        self._reporter.trouble(text)

    def _distrust(self, match_id: str, why: str) -> None:
        self._tally.unverified += 1
        self._reporter.trouble(f"WARNING: match {match_id} CANNOT BE TRUSTED: {why}.")


def _drop_unknown_actions(turn: pb.Turn, known: int) -> None:
    """Remove the legal actions that are newer than this SDK, so that no bot is offered them."""
    if max(turn.legal_ids, default=0) < known:
        return
    for index in reversed(range(len(turn.legal_ids))):
        if turn.legal_ids[index] >= known:
            del turn.legal_ids[index], turn.legal[index : index + 1]
    if turn.default_id >= known and turn.legal_ids:
        turn.default_id = turn.legal_ids[0]
        if turn.legal:
            turn.default_action.CopyFrom(turn.legal[0])


@cache
def _choice(game: AnyGame, move: int | None) -> bytes:
    """The part of an answer that gives the move, or says that there is none."""
    if move is None:
        return pb.Answer(failed=True).SerializeToString()
    action: Any = {game.name: game.action(move)}
    return pb.Answer(action=action).SerializeToString()
