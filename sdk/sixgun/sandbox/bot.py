"""A bot's process in a sandbox."""

from dataclasses import replace

from sixgun.games import AnyGame
from sixgun.runtime.process import BotFailed, BotProcess
from sixgun.runtime.protocol import Frames
from sixgun.sandbox.bubblewrap import Sandbox
from sixgun.sandbox.environment import Environment
from sixgun.sandbox.limits import describe_limit, with_defaults
from sixgun.sandbox.prepared import PreparedBot
from sixgun.v1.pipe_pb2 import FromBot, ToBot
from sixgun.v1.worker_service_pb2 import SandboxLimits, SandboxOutcome

_UNASKED_MESSAGE_BYTES = 1000
"""What a message other than an answer counts against the output limit: parsing it is our cost."""


class SandboxedBot(BotProcess):
    """Follows the messages in both directions, to know when it is the bot's turn.

    Raises SandboxUnavailable. The thread that makes it must outlive it.
    """

    def __init__(
        self,
        prepared: PreparedBot,
        name: str,
        game: AnyGame,
        environment: Environment,
        limits: SandboxLimits,
        *,
        local: bool = False,
    ) -> None:
        self.match_id = ""
        self._is_aborted = False
        self._sandbox = Sandbox(environment, with_defaults(limits), prepared.folder)
        self._monitor = self._sandbox.monitor
        self._open_turn: int | None = None
        project, launched = replace(prepared.project, name=name), False
        try:
            with self._sandbox.starting() as output:
                super().__init__(
                    project,
                    game,
                    local=local,
                    wrap=self._sandbox.wrap,
                    stdout=output,
                    stderr=output,
                )
                launched = True
        except BaseException:
            if launched:
                self.kill()
            raise

    @property
    def is_paused(self) -> bool:
        return self._monitor.is_paused

    def send(self, message: ToBot) -> None:
        self._note_sent(message)
        super().send(message)

    def encode(self, messages: bytes) -> bytes:
        for frame in Frames(len(messages)).feed(messages):
            self._note_sent(ToBot.FromString(frame))
        return super().encode(messages)

    def _note_sent(self, message: ToBot) -> None:
        kind = message.WhichOneof("kind")
        if kind == "start":
            self.match_id = message.start.header.match_id
        elif kind == "turn":
            self._set_open_turn(message.turn.turn_id)
        elif kind == "withdrawal" and message.withdrawal.turn_id == self._open_turn:
            self._set_open_turn(None)
        elif kind == "end":
            self._monitor.set_on_turn(True)

    def _set_open_turn(self, turn_id: int | None) -> None:
        self._open_turn = turn_id
        self._monitor.set_on_turn(turn_id is not None)

    def receive(self, timeout: float | None = None) -> FromBot | None:
        monitor = self._monitor
        if monitor.limit_passed:
            raise BotFailed("limit", describe_limit(monitor.limit_passed, monitor.limits))
        message = super().receive(timeout)
        if message is None:
            return None
        if message.HasField("answer") and message.answer.turn_id == self._open_turn:
            self._set_open_turn(None)
        elif message.HasField("ready") and self.ready is None:
            self._set_open_turn(None)
            monitor.sample()
        else:
            monitor.count_output(_UNASKED_MESSAGE_BYTES)
        return message

    def _read(self, seconds: float) -> None:
        if self._is_aborted:
            raise BotFailed("closed", "it was stopped")
        before = self.bytes_read
        super()._read(seconds)
        self._monitor.count_output(self.bytes_read - before)

    def abort(self) -> None:
        """Make another thread that is receiving from the bot give up soon."""
        self._is_aborted = True

    def log(self, text: str) -> None:
        """Add a line to what the bot's owner will read as its standard error."""
        self._monitor.output.add(f"{text}\n".encode(errors="replace"))

    def finish(self, status: "SandboxOutcome.Status.ValueType", detail: str = "") -> SandboxOutcome:
        """End the bot and all that it started, and say how it went."""
        try:
            self._monitor.sample()
            self.close(busy=True)
            outcome = self._sandbox.outcome(status, detail)
            outcome.match_id = self.match_id
            return outcome
        finally:
            self._sandbox.close()
