"""A bot's process in a sandbox."""

import sys
from dataclasses import replace

from sixgun.games import AnyGame
from sixgun.runtime.checker import Cause, LoadFailed
from sixgun.runtime.contents import Contents, folder_contents
from sixgun.runtime.process import FIXED_VARIABLES, BotProcess
from sixgun.runtime.project import Project
from sixgun.sandbox.bubblewrap import Sandbox
from sixgun.sandbox.environment import PYTHON, Environment
from sixgun.sandbox.limits import describe_limit, with_defaults
from sixgun.sandbox.prepared import PreparedBot, reported_contents
from sixgun.support.text import printable
from sixgun.v1.pipe_pb2 import Ready, ToBot
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome

_UNASKED_MESSAGE_BYTES = 1000
"""What a message other than an answer counts against the output limit: parsing it is our cost."""


class SandboxedBot(BotProcess):
    """Tells the sandbox's monitor when it is the bot's turn, and the checker of a passed limit.

    Raises SandboxUnavailable. The thread that makes it must outlive it.
    """

    python = PYTHON

    def __init__(
        self,
        prepared: PreparedBot,
        name: str,
        game: AnyGame,
        environment: Environment,
        limits: SandboxLimits,
        *,
        local: bool = False,
        concurrency: int = 1,
    ) -> None:
        self.match_id = ""
        self.prepared = prepared
        self._may_run_hook = self._is_aborted = False
        self._reported_cpu_ms = 0
        environment = replace(environment, variables=environment.variables | FIXED_VARIABLES)
        self._sandbox = Sandbox(
            environment, with_defaults(limits), prepared.folder, only=prepared.only
        )
        self._monitor = self._sandbox.monitor
        project, launched = replace(prepared.project, name=name), False
        try:
            with self._sandbox.starting() as output:
                wrap = self._sandbox.wrap
                super().__init__(
                    project, game, concurrency=concurrency, local=local, wrap=wrap, output=output
                )
                launched = True
        except BaseException:
            if launched:
                self.kill()
            raise

    @property
    def is_paused(self) -> bool:
        return self._monitor.is_paused

    def own_time(self) -> float:
        return self._monitor.own_time()

    def hold(self, message: ToBot) -> None:
        super().hold(message)
        # Online, `on_start` runs on the first turn's clock, and so on that turn's processor time.
        self._may_run_hook = message.HasField("end") or (self.local and message.HasField("start"))
        if message.HasField("start"):
            self.match_id = message.start.header.match_id
            self._monitor.start_match()

    def flush(self) -> None:
        if self.checker.open:
            self._may_run_hook = False
        if not self._closed:
            self._tell_monitor()
        super().flush()

    def close_input(self) -> None:
        self._monitor.set_on_turn(True)
        super().close_input()

    def _tell_monitor(self) -> None:
        checker = self.checker
        in_hook = self._may_run_hook and checker.hooks_owed
        self._monitor.set_on_turn(bool(checker.open or in_hook or not checker.ready))

    def _read(self, seconds: float) -> bytes | None:
        checker, monitor = self.checker, self._monitor
        ready, others = checker.ready, checker.other_messages
        if data := super()._read(seconds):
            unasked = checker.other_messages - others
            monitor.count_output(len(data) + unasked * _UNASKED_MESSAGE_BYTES)
            self._tell_monitor()
            if checker.ready is not ready:
                monitor.sample()
        self._check_sandbox()
        return data

    def _ended(self, status: int | None) -> None:
        self._monitor.finish()  # Its last sample may show why.
        self._check_sandbox()
        super()._ended(status)

    def _check_sandbox(self) -> None:
        monitor = self._monitor
        if monitor.limit_passed:
            limit = describe_limit(monitor.limit_passed, monitor.limits)
            self.checker.fail("limit", limit, Cause.LIMIT)
        elif monitor.failure or self._is_aborted:
            self.checker.fail("closed", f"it was stopped: {monitor.failure}", Cause.STOPPED)

    def abort(self) -> None:
        """Make another thread that is receiving from the bot give up soon."""
        self._is_aborted = True

    def log(self, text: str) -> None:
        """Add a line to what the bot's owner will read as its standard error."""
        self._monitor.output.add(f"{text}\n".encode(errors="replace"))

    def match_outcome(self) -> SandboxOutcome:
        """Say how the latest match went. Later outcomes leave out its log and processor time."""
        monitor, before = self._monitor, self._reported_cpu_ms
        self._reported_cpu_ms = round(1000 * monitor.cpu_seconds)
        match_id, self.match_id = self.match_id, ""
        return SandboxOutcome(
            status=SandboxOutcome.STATUS_OK,
            match_id=match_id,
            stderr=monitor.output.take(),
            peak_memory_bytes=monitor.peak_memory_bytes,
            cpu_ms=self._reported_cpu_ms - before,
        )

    def finish(self, status: "SandboxOutcome.Status.ValueType", detail: str = "") -> SandboxOutcome:
        """End the bot and all that it started, and say how it went."""
        try:
            self._monitor.sample()
            self.close(busy=True)
            outcome = self._sandbox.outcome(status, detail)
            outcome.match_id = self.match_id
            outcome.cpu_ms -= self._reported_cpu_ms
            return outcome
        finally:
            self._sandbox.close()


class LocallySandboxedBot(SandboxedBot):
    """Stands in for a plain process: closing it ends its sandbox, and shows what it printed."""

    source: Project
    """The bot as it lies on this machine."""

    def own_time(self) -> float:
        """Time it as a plain process, since a local Python bot stops itself by the wall clock."""
        return BotProcess.own_time(self)

    def poll_ready(self, began: float, timeout: float | None, seconds: float) -> Ready | None:
        try:
            return super().poll_ready(began, timeout, seconds)
        except LoadFailed as error:
            left_out = self.source.toml and folder_contents(self.source, {}).describe_left_out()
            error.args = (f"{error}\n{left_out or ''}".rstrip(),)
            raise

    def contents(self) -> Contents:
        assert self.ready is not None
        return reported_contents(self.source, self.prepared, self.ready.python)

    def kill(self) -> None:
        if not self._closed:
            super().kill()
            self._sandbox.close()
            for line in self._monitor.output.take().splitlines():
                print(printable(f"{self.project.name}: {line}"), file=sys.stderr)
