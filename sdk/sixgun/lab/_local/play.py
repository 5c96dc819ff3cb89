"""One match in this process."""

import hashlib
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random

from sixgun import games
from sixgun._calling import BOT_ERRORS, legal_move
from sixgun.engine import FORMAT_VERSION, OpenTurn, Referee, Step, ending_for, frame, turn_of
from sixgun.games import AnyBot, AnyGame, AnyTurn, Result
from sixgun.games.chance import commitment
from sixgun.lab._hooks import OutOfTime, asker, cut_short_after, finish, global_luck, ready
from sixgun.lab._local.faults import Fault, fault_from
from sixgun.match import MatchLog
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header, LogRecord, MatchResult, Note, Player, TimeControl

NOBODY = -1
NO_TURN = 0


@dataclass(slots=True)
class Played:
    result: MatchResult = field(default_factory=MatchResult)
    log: MatchLog | None = None
    decisions: int = 0
    notes: list[Note] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)
    """How many turns each seat's bot was asked."""
    think_seconds: list[float] = field(default_factory=list)
    """How long each seat's bot took over them all."""
    slowest_seconds: list[float] = field(default_factory=list)
    """How long it took over its slowest."""


def print_fault(fault: Fault) -> None:
    print(fault, file=sys.stderr)


def play(
    game: str | AnyGame,
    bots: Sequence[str | type[AnyBot]],
    *,
    seed: int = 0,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    names: Sequence[str] | None = None,
    keep_log: bool = True,
    on_fault: Callable[[Fault], object] = print_fault,
) -> Played:
    """Play one match, a bot to a seat. Without a clock, a seed gives the same log every time."""
    rules = games.get(game) if isinstance(game, str) else game
    rules.check_seats(len(bots))
    chosen = chosen_options(rules, options)
    classes = [ready(bot, rules) for bot in bots]
    names = names or [name_of(bot) for bot in bots]
    return Table(rules, names, seed, chosen, clock, keep_log, on_fault).run(classes)


def name_of(bot: str | type[AnyBot]) -> str:
    return bot if isinstance(bot, str) else bot.__name__


def told_apart(names: Sequence[str]) -> list[str]:
    """A name that is given again becomes `name#2`, `name#3` and so on."""
    return [
        f"{name}#{names[:place].count(name) + 1}" if name in names[:place] else name
        for place, name in enumerate(names)
    ]


def chosen_options(game: AnyGame, options: Mapping[str, object] | None) -> dict[str, str]:
    """The options that differ from the defaults, spelt in one way."""
    if not options:
        return {}
    usual = game.option_words(game.options())
    words = game.option_words(game.options(options))
    return {name: word for name, word in words.items() if word != usual[name]}


def derive(*parts: object) -> bytes:
    return hashlib.sha256(" ".join(["sixgun local", *map(str, parts)]).encode()).digest()


def global_seed(header: Header) -> int:
    """For the `random` module during a match. It is in the log, so a replay can use it too."""
    return int.from_bytes(derive("global", header.nonces[0].hex()))


class Table:
    def __init__(
        self,
        game: AnyGame,
        names: Sequence[str],
        seed: int,
        options: Mapping[str, str],
        clock: TimeControl | None,
        keep_log: bool,
        on_fault: Callable[[Fault], object],
    ) -> None:
        seats = len(names)
        # A file's name need not be UTF-8.
        names = [name.encode(errors="backslashreplace").decode() for name in names]
        self.secret = derive("secret", seed)
        header = Header(
            format_version=FORMAT_VERSION,
            match_id=derive("match", seed, game.name, *names, *options.items())[:8].hex(),
            game=game.name,
            rules_version=game.rules_version,
            options=GameOptions(**{game.name: game.options(options)}),
            time_control=clock,
            players=[Player(bot=name) for name in names],
            commitment=commitment(self.secret),
            nonces=[derive("nonce", seed, seat) for seat in range(seats)],
        )
        if clock is not None:
            header.start_time.GetCurrentTime()
        self.referee = Referee(header, self.secret, logged=keep_log)
        self.names = names
        self.keep_log = keep_log
        self.on_fault = on_fault
        self.clocked = clock is not None
        self.matches = [self.referee.match(seat) for seat in range(seats)]
        self.played = Played(
            turns=[0] * seats, think_seconds=[0.0] * seats, slowest_seconds=[0.0] * seats
        )
        self.bots: dict[int, AnyBot] = {}
        self.askers: dict[int, Callable[[AnyTurn], object]] = {}
        self.entering: Callable[[int, int], object] = lambda seat, turn_id: None
        """Told whose code is about to run, or NOBODY."""
        self.lost: Mapping[int, Fault] = {}
        """Seats that took down an earlier try at this match. Each resigns where it did so."""

    def run(self, classes: Sequence[type[AnyBot]]) -> Played:
        with global_luck(global_seed(self.referee.header)):
            for seat, kind in enumerate(classes):
                if seat not in self.lost or self.lost[seat].turn_id:
                    self.start(seat, kind)
            return self.end(self.play_out())

    def start(self, seat: int, kind: type[AnyBot]) -> None:
        self.entering(seat, NO_TURN)
        try:
            bot = self.bots[seat] = kind()
            self.askers[seat] = asker(bot)
            finish(bot.on_start(self.matches[seat]))
        except BOT_ERRORS as error:
            self.fault(fault_from(error, seat, self.names[seat], None))
        self.entering(NOBODY, NO_TURN)

    def play_out(self) -> bytes:
        referee = self.referee
        began = time.perf_counter()
        order: Random | None = None
        asked: dict[int, OpenTurn] = {}
        answers: dict[int, tuple[int | None, int]] = {}
        logged = [frame([LogRecord(header=referee.header)]), referee.begin().logged]
        resigning = {seat: fault.turn_id or NO_TURN for seat, fault in self.lost.items()}
        while referee.result is None:
            if resigning and (
                due := [seat for seat, at in resigning.items() if referee.last_turn_id(seat) >= at]
            ):
                del resigning[due[0]]
                logged.append(self.resign(due[0]).logged)
                continue
            for seat, turn in referee.turns.items():
                if asked.get(seat) is not turn:
                    asked[seat] = turn
                    answers[seat] = self.ask(turn)
            if len(referee.turns) == 1:
                (seat,) = referee.turns
            else:
                # Several seats have answered, and luck stands in for the network.
                order = order or Random(self.secret)
                seat = sorted(referee.turns)[int(order.random() * len(referee.turns))]
            move, think_us = answers[seat]
            at_ms = round((time.perf_counter() - began) * 1000) if self.clocked else 0
            if think_us and think_us > (allowed_us := referee.allowed_us(seat)):
                late = f"out of time after {allowed_us / 1e6:g} s"
                self.fault(Fault(seat, self.names[seat], referee.turns[seat].id, late, "timeout"))
                step = referee.time_out(seat, at_ms)
            elif move is None:
                step = referee.time_out(seat, at_ms, failed_after_us=think_us)
            else:
                step = referee.play(seat, move, at_ms, think_us)
            logged.append(step.logged)
        return b"".join(logged)

    def resign(self, seat: int) -> Step:
        self.bots.pop(seat, None)
        return self.referee.resign(seat)

    def ask(self, open_turn: OpenTurn) -> tuple[int | None, int]:
        """The seat's move, or None if it failed, and the time that its clock is charged."""
        seat, played, now = open_turn.seat, self.played, time.perf_counter
        if seat not in self.askers:
            return None, 0
        allowed = self.referee.allowed_us(seat) / 1e6 if self.clocked else 0
        timer = (lambda: began + allowed - now()) if self.clocked else None
        turn = turn_of(self.matches[seat], open_turn, self.referee.state, timer)
        move = None
        self.entering(seat, turn.id)
        began: float = now()
        try:
            if self.clocked:
                with cut_short_after(allowed + 0.001):
                    answer = self.askers[seat](turn)
            else:
                answer = self.askers[seat](turn)
            move = legal_move(turn, answer)
        except OutOfTime:
            pass
        except BOT_ERRORS as error:
            self.fault(fault_from(error, seat, self.names[seat], turn.id))
        seconds = now() - began
        self.entering(NOBODY, NO_TURN)
        played.turns[seat] += 1
        played.think_seconds[seat] += seconds
        if seconds > played.slowest_seconds[seat]:
            played.slowest_seconds[seat] = seconds
        if turn.notes:
            played.notes.append(Note(seat=seat, turn_id=turn.id, text=turn.notes))
        return move, round(seconds * 1e6) if self.clocked else 0

    def end(self, before: bytes) -> Played:
        played, referee, result = self.played, self.referee, self.referee.result
        assert result is not None
        played.result.CopyFrom(result)
        played.decisions = referee.decisions
        if self.keep_log:
            ending = ending_for(before, result, self.secret)
            data = before + frame([LogRecord(ending=ending)])
            played.log = MatchLog(data, referee.header, ending)
        for fault in self.lost.values():
            self.fault(fault)
        for seat, bot in self.bots.items():
            self.entering(seat, NO_TURN)
            try:
                finish(bot.on_end(Result(self.matches[seat], result.seats, referee.unseen(seat))))
            except BOT_ERRORS as error:
                self.fault(fault_from(error, seat, self.names[seat], None))
        self.entering(NOBODY, NO_TURN)
        return played

    def fault(self, fault: Fault) -> None:
        self.played.faults.append(fault)
        self.on_fault(fault)
