"""Plays one local match with a bot in a submission's sandbox, for `try` and for validation."""

import secrets
import time
from collections.abc import Callable, Sequence

from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyGame
from sixgun.lab._local.bots import Limits, Lineup, ready_class, told_apart
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import Played, new_header, play_match
from sixgun.lab._local.processes import Kept
from sixgun.runtime.checker import BotFailed, Cause
from sixgun.runtime.project import find_project
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.limits import with_defaults
from sixgun.sandbox.prepared import PreparedBot
from sixgun.v1.log_pb2 import Header, TimeControl
from sixgun.v1.worker_service_pb2 import Assignment, SandboxLimits, SandboxOutcome

__all__: list[str] = []  # It is not promised to users.


def try_bot(
    prepared: PreparedBot,
    game: AnyGame,
    names: Sequence[str],
    seed: int,
    clock: TimeControl,
    environment: Environment,
    limits: SandboxLimits,
    on_fault: Callable[[Fault], object],
) -> tuple[SandboxOutcome, Played | None]:
    """Play the prepared bot, which is the first of `names`. There is no match if it cannot load."""
    game.check_seats(len(names))
    if own := [name for name in names[1:] if not find_project(name).bundled]:
        raise BadSetup(f"the opponents must be bundled bots such as heuristic, not {own[0]}")
    began, load_ms, played = time.monotonic(), 0, None
    bot = SandboxedBot(prepared, names[0], game, environment, limits)
    status, detail = SandboxOutcome.STATUS_OK, ""
    try:
        for warning in bot.wait_ready(with_defaults(limits).load_seconds).warnings:
            bot.log(warning)
        load_ms = round(1000 * (time.monotonic() - began))
        header = new_header(game, told_apart(names), seed, {}, clock)
        played = _play(bot, names[1:], header, seed, on_fault)
        if crashes := [fault for fault in played.faults if fault.forfeited and not fault.seat]:
            status, detail = SandboxOutcome.STATUS_CRASHED, crashes[0].message
    except BadBot as error:
        status, detail = SandboxOutcome.STATUS_LOAD_FAILED, str(error)
    finally:
        outcome = bot.finish(status, detail)
    outcome.load_ms = load_ms
    return outcome, played


def validate(bot: SandboxedBot, game: AnyGame, assignment: Assignment) -> BotFailed | None:
    """Play a bot that is ready against random ones. Return why it failed, or None if it did not."""
    others, seed = ["random"] * (assignment.seats - 1), secrets.randbits(32)
    names = told_apart([assignment.bot, *others])
    header = new_header(game, names, seed, {}, assignment.time_control)
    header.options.CopyFrom(assignment.options)
    played = _play(bot, others, header, seed, lambda fault: bot.log(str(fault)))
    if not (played.result.seats[0].timeouts or played.result.seats[0].forfeited):
        return None
    faults = [fault for fault in played.faults if fault.seat == 0]
    if (failure := bot.checker.failure) and any(
        f.forfeited and f.kind == failure.kind for f in faults
    ):
        return failure
    if not (costly := [fault for fault in faults if fault.turn_id] or faults):
        return BotFailed("error", "it resigned or failed a turn of its validation match")
    # A constructor that raises fails every turn, but is reported before them.
    cause = Cause.SILENCE if costly[0].kind in ("timeout", "hang") else Cause.ERROR
    return BotFailed(costly[0].kind, costly[0].message, cause)


def _play(
    bot: SandboxedBot,
    others: Sequence[str],
    header: Header,
    seed: int,
    on_fault: Callable[[Fault], object],
) -> Played:
    opponents = [ready_class(find_project(name), bot.game) for name in others]
    lineup = Lineup([Kept(bot, bot.project), *opponents], Limits(), False)
    return play_match(header, seed, lineup, True, on_fault)
