"""Plays one local match with a bot that is packed, built and sandboxed as a submission would be."""

import secrets
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from sixgun.errors import BadBot, BadSetup
from sixgun.games import AnyBot, AnyGame
from sixgun.lab._local.bots import Limits, Lineup, ready_class, told_apart
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import Played, new_header, play_match
from sixgun.lab._local.processes import Kept, ProcessPool
from sixgun.runtime.archive import contents_of, pack
from sixgun.runtime.project import find_project
from sixgun.sandbox.bot import SandboxedBot
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.limits import with_defaults
from sixgun.sandbox.prepared import prepare
from sixgun.v1.log_pb2 import Header, TimeControl
from sixgun.v1.worker_service_pb2 import Assignment, SandboxLimits, SandboxOutcome


def try_bot(
    game: AnyGame,
    names: Sequence[str],
    seed: int,
    clock: TimeControl,
    environment: Environment,
    limits: SandboxLimits,
    on_fault: Callable[[Fault], object],
) -> tuple[SandboxOutcome, Played | None]:
    """Sandbox the first of the bots. There is no match if it fails to load. Raises BuildFailed."""
    game.check_seats(len(names))
    project, *others = map(find_project, names)
    if own := [other.name for other in others if not other.bundled]:
        raise BadSetup(f"the opponents must be bundled bots such as heuristic, not {own[0]}")
    opponents = [ready_class(other, game) for other in others]
    limits, played = with_defaults(limits), None
    with tempfile.TemporaryDirectory(prefix="sixgun-try-") as folder:
        with tempfile.TemporaryFile() as archive:
            pack(contents_of(project, game), archive)
            archive.seek(0)
            prepared = prepare(archive, Path(folder), environment, limits)
        began, load_ms = time.monotonic(), 0
        bot = SandboxedBot(prepared, project.name, game, environment, limits, local=True)
        status, detail = SandboxOutcome.STATUS_OK, ""
        try:
            for warning in bot.wait_ready(limits.load_seconds).warnings:
                bot.log(warning)
            load_ms = round(1000 * (time.monotonic() - began))
            header = new_header(game, told_apart(names), seed, {}, clock)
            played = _play(bot, opponents, header, seed, on_fault)
            if crashes := [fault for fault in played.faults if fault.forfeited and not fault.seat]:
                status, detail = SandboxOutcome.STATUS_CRASHED, crashes[0].message
        except BadBot as error:
            status, detail = SandboxOutcome.STATUS_LOAD_FAILED, str(error)
        finally:
            outcome = bot.finish(status, detail)
    outcome.load_ms = load_ms
    return outcome, played


def validate(bot: SandboxedBot, game: AnyGame, assignment: Assignment) -> str | None:
    """Play a bot that is ready against random ones. Return why it failed, or None if it did not."""
    others, seed = assignment.seats - 1, secrets.randbits(32)
    names = told_apart([assignment.bot, *["random"] * others])
    header = new_header(game, names, seed, {}, assignment.time_control)
    header.options.CopyFrom(assignment.options)
    opponents = [ready_class(find_project("random"), game)] * others
    played = _play(bot, opponents, header, seed, lambda fault: bot.log(str(fault)))
    if not (played.result.seats[0].timeouts or played.result.seats[0].forfeited):
        return None
    faults = [fault for fault in played.faults if fault.forfeited] or played.faults
    return faults[0].message if faults else "it ran out of time in its validation match"


def _play(
    bot: SandboxedBot,
    opponents: Sequence[type[AnyBot]],
    header: Header,
    seed: int,
    on_fault: Callable[[Fault], object],
) -> Played:
    lineup = Lineup([Kept(bot, None), *opponents], ProcessPool(), Limits(), False)
    return play_match(header, seed, lineup, True, on_fault)
