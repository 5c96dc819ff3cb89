"""Plays one local match."""

import hashlib
import secrets
import sys
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from random import Random

from sixgun import games
from sixgun.engine import FORMAT_VERSION, OpenTurn, Referee, ending_for, frame, wrap
from sixgun.errors import BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.games.chance import commitment
from sixgun.lab._local.bots import Limits, Lineup, find_bot, lined_up, name_of
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.processes import SHARED_POOL
from sixgun.lab._local.seats import FAILED, RESIGNED, Seat
from sixgun.match import MatchLog
from sixgun.runtime import seeding
from sixgun.support.text import printable
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header, LogRecord, MatchResult, Note, Player, TimeControl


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
    warnings: list[str] = field(default_factory=list)
    """What a bot's author should fix, though it cost no move. Each is given once a process."""
    luck: list[float] = field(default_factory=list)
    """What luck added to each seat's win share, in a run that adjusts for it."""
    seed: int = 0
    """What plays the match again."""


def print_fault(fault: Fault) -> None:
    print(*map(printable, str(fault).split("\n")), sep="\n", file=sys.stderr)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print("warning:", printable(warning), file=sys.stderr)


def play(
    game: str | AnyGame,
    bots: Sequence[str | type[AnyBot]],
    *,
    seed: int | None = None,
    options: Mapping[str, object] | None = None,
    clock: TimeControl | None = None,
    names: Sequence[str] | None = None,
    keep_log: bool = True,
    on_fault: Callable[[Fault], object] = print_fault,
    hang_after: float | None = None,
    trust: bool = False,
    sandbox: bool = False,
) -> Played:
    """Play one match, a bot to a seat. Without a clock, a seed gives the same log every time.

    With no seed, one is drawn, which the result has.

    A bot that is named by a file, module or folder plays in its own process, which later calls
    reuse until its files change or a seed comes again. It forfeits if one call takes `hang_after`
    seconds. A downloaded submission plays in the sandbox, unless `trust` is set. With `sandbox`,
    so does every bot that has a process of its own.
    """
    rules = games.get(game) if isinstance(game, str) else game
    rules.check_seats(len(bots))
    check_positive({"hang-after": hang_after})
    seed = seed_or_new(seed)
    header = new_header(
        rules, names or [name_of(bot) for bot in bots], seed, chosen_options(rules, options), clock
    )
    found = [find_bot(bot, rules, trust, sandbox) for bot in bots]
    with lined_up(found, rules, SHARED_POOL, Limits(hang_after), seed) as lineup:
        played = play_match(header, seed, lineup, keep_log, on_fault)
    print_warnings(played.warnings)
    return played


def load_bots(
    bots: Sequence[str],
    game: AnyGame,
    hang_after: float | None = None,
    trust: bool = False,
    sandbox: bool = False,
) -> None:
    """Raise BadBot unless every bot loads. Their processes are kept for the next match."""
    check_positive({"hang-after": hang_after})
    found = [find_bot(bot, game, trust, sandbox) for bot in bots]
    with lined_up(found, game, SHARED_POOL, Limits(hang_after)) as lineup:
        print_warnings(lineup.warnings)


DRAWN_SEEDS = range(1 << 52, 1 << 53)
"""A bot could find a short seed from its match's id, and then the deal. JSON holds these whole."""


def seed_or_new(seed: int | None) -> int:
    return secrets.choice(DRAWN_SEEDS) if seed is None else seed


def check_positive(values: Mapping[str, float | None]) -> None:
    for name, value in values.items():
        if value is not None and not value > 0:
            raise BadSetup(f"{name} must be more than 0, not {value}")


def chosen_options(game: AnyGame, options: Mapping[str, object] | None) -> dict[str, str]:
    """Return the options that differ from the defaults, each written in one standard way."""
    if not options:
        return {}
    usual = game.option_words(game.options())
    words = game.option_words(game.options(options))
    return {name: word for name, word in words.items() if word != usual[name]}


def derive(*parts: object) -> bytes:
    """Return 32 bytes that depend only on the parts."""
    return hashlib.sha256(" ".join(["sixgun local", *map(str, parts)]).encode()).digest()


def new_header(
    game: AnyGame,
    names: Sequence[str],
    seed: int,
    options: Mapping[str, str],
    clock: TimeControl | None,
) -> Header:
    # A file's name need not be UTF-8.
    names = [name.encode(errors="backslashreplace").decode() for name in names]
    return Header(
        format_version=FORMAT_VERSION,
        match_id=derive("match", seed, game.name, *names, *options.items())[:8].hex(),
        game=game.name,
        rules_version=game.rules_version,
        options=wrap(GameOptions, game, game.options(options)),
        time_control=clock,
        players=[Player(bot=name) for name in names],
        commitment=commitment(derive("secret", seed)),
        nonces=[derive("nonce", seed, seat) for seat in range(len(names))],
    )


def play_match(
    header: Header, seed: int, lineup: Lineup, keep_log: bool, on_fault: Callable[[Fault], object]
) -> Played:
    """Play the match that `new_header` made from this seed."""
    count = len(lineup.bots)
    played = Played(seed=seed, warnings=lineup.warnings, turns=[0] * count)
    played.think_seconds, played.slowest_seconds = [0.0] * count, [0.0] * count

    def record(fault: Fault) -> None:
        played.faults.append(fault)
        on_fault(fault)

    secret = derive("secret", seed)
    if header.HasField("time_control"):
        header.start_time.GetCurrentTime()
    referee = Referee(header, secret, logged=keep_log)
    seats = [lineup.seat(number, header, number, record) for number in range(count)]
    uses_globals, nonce = lineup.uses_global_random, header.nonces[0]
    with seeding.globals_seeded(seeding.match_seed(nonce)) if uses_globals else nullcontext():
        logged = _play_out(referee, seats, secret, played)
        assert referee.result is not None
        # A bot's `on_end` could alter the message that it is given.
        played.result.CopyFrom(referee.result)
        for seat in seats:
            if seat.wants_end:
                seat.end(referee.result, referee.unseen(seat.number))
    played.decisions = referee.decisions
    if keep_log:
        before = frame([LogRecord(header=header)]) + b"".join(logged)
        ending = ending_for(before, played.result, secret)
        played.log = MatchLog(before + frame([LogRecord(ending=ending)]), header, ending)
    return played


def _play_out(referee: Referee, seats: list[Seat], secret: bytes, played: Played) -> list[bytes]:
    """Ask each seat for its moves until the match has a result. Return the log's records."""
    absent = [seat.number for seat in seats if not seat.start()]
    began, is_clocked = time.perf_counter(), referee.header.HasField("time_control")
    logged = [referee.begin().logged, *(referee.resign(number).logged for number in absent)]
    asked: list[OpenTurn | None] = [None] * len(seats)
    moves, turns, order = [FAILED] * len(seats), referee.turns, None
    while referee.result is None:
        for number, turn in turns.items():
            if asked[number] is not turn:
                seat, allowed_us = seats[number], referee.allowed_us(number) if is_clocked else 0
                asked[number], moves[number] = turn, seat.ask(referee, turn, allowed_us)
                played.turns[number] += 1
                played.think_seconds[number] += seat.seconds
                if seat.seconds > played.slowest_seconds[number]:
                    played.slowest_seconds[number] = seat.seconds
                if seat.note:
                    played.notes.append(Note(seat=number, turn_id=turn.id, text=seat.note))
                if moves[number] == RESIGNED:
                    break
        else:
            if len(turns) > 1:
                # Several seats have answered, and a seeded draw stands in for the network.
                order = order or Random(secret)
                number = sorted(turns)[int(order.random() * len(turns))]
        move, think_us, at_ms = moves[number], 0, 0
        if is_clocked:
            think_us = round(seats[number].seconds * 1e6)
            at_ms = round((time.perf_counter() - began) * 1000)
        if move == RESIGNED:
            step = referee.resign(number, at_ms)
        elif think_us and think_us > referee.allowed_us(number):
            late = f"out of time after {referee.allowed_us(number) / 1e6:g} s"
            seats[number].report(turns[number].id, late, "timeout")
            step = referee.time_out(number, at_ms)
        elif move == FAILED:
            step = referee.time_out(number, at_ms, failed_after_us=think_us)
        else:
            step = referee.play(number, move, at_ms, think_us)
        logged.append(step.logged)
    return logged
