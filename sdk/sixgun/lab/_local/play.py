"""Plays one local match."""

import hashlib
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from sixgun import games
from sixgun.engine import FORMAT_VERSION, Referee, ending_for, frame, wrap
from sixgun.errors import BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.games.chance import commitment
from sixgun.lab._local.bots import Limits, Lineup, find_bot, lined_up, name_of
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.loop import MatchLoop
from sixgun.lab._local.processes import SHARED_POOL
from sixgun.match import MatchLog
from sixgun.runtime import hooks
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


def print_fault(fault: Fault) -> None:
    print(fault, file=sys.stderr)


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print("warning:", printable(warning), file=sys.stderr)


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
    hang_after: float | None = None,
) -> Played:
    """Play one match, a bot to a seat. Without a clock, a seed gives the same log every time.

    A bot that is named by a file, module or folder plays in its own process, which later calls
    reuse until its files change. It forfeits if one call takes `hang_after` seconds.
    """
    rules = games.get(game) if isinstance(game, str) else game
    rules.check_seats(len(bots))
    check_positive({"hang-after": hang_after})
    header = new_header(
        rules, names or [name_of(bot) for bot in bots], seed, chosen_options(rules, options), clock
    )
    found = [find_bot(bot, rules) for bot in bots]
    with lined_up(found, rules, SHARED_POOL, Limits(hang_after)) as lineup:
        played = play_match(header, seed, lineup, keep_log, on_fault)
    print_warnings(played.warnings)
    return played


def load_bots(bots: Sequence[str], game: AnyGame, hang_after: float | None = None) -> None:
    """Raise BadBot unless every bot loads. Their processes are kept for the next match."""
    check_positive({"hang-after": hang_after})
    found = [find_bot(bot, game) for bot in bots]
    with lined_up(found, game, SHARED_POOL, Limits(hang_after)) as lineup:
        print_warnings(lineup.warnings)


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


def seeded_for(header: Header, lineup: Lineup) -> AbstractContextManager[None]:
    """Seed this process's global generators for a match, if one of its bots might use them."""
    if lineup.uses_global_random:
        return hooks.globals_seeded(hooks.global_seed(header.nonces[0]))
    return nullcontext()


def play_match(
    header: Header, seed: int, lineup: Lineup, keep_log: bool, on_fault: Callable[[Fault], object]
) -> Played:
    """Play the match that `new_header` made from this seed."""
    faults: list[Fault] = []

    def record(fault: Fault) -> None:
        faults.append(fault)
        on_fault(fault)

    secret, clocked = derive("secret", seed), header.HasField("time_control")
    if clocked:
        header.start_time.GetCurrentTime()
    referee = Referee(header, secret, logged=keep_log)
    seats = [lineup.seat(number, header, number, record) for number in range(len(lineup.bots))]
    loop = MatchLoop(referee, seats, secret, clocked)
    with seeded_for(header, lineup):
        loop.run()
        assert referee.result is not None
        # A bot's `on_end` could alter the message that it is given.
        result = MatchResult()
        result.CopyFrom(referee.result)
        for seat in seats:
            if seat.wants_end:
                seat.end(referee.result, referee.unseen(seat.number))
    log = None
    if keep_log:
        before = frame([LogRecord(header=header)]) + b"".join(loop.logged)
        ending = ending_for(before, result, secret)
        log = MatchLog(before + frame([LogRecord(ending=ending)]), header, ending)
    return Played(
        result,
        log,
        referee.decisions,
        loop.notes,
        faults,
        loop.turns,
        loop.think_seconds,
        loop.slowest_seconds,
        lineup.warnings,
    )
