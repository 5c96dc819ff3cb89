"""The two ways in which a sandbox fails: through the machine, or through the bot."""

from sixgun.errors import BadBot, BadSetup
from sixgun.v1.worker_service_pb2 import SandboxOutcome


class SandboxUnavailable(BadSetup):
    """This machine could not make a sandbox. No bot is to blame."""


class BuildFailed(BadBot):
    def __init__(self, outcome: SandboxOutcome) -> None:
        super().__init__(f"{outcome.detail}\n{outcome.stderr}".rstrip())
        self.outcome = outcome


class BuildKilled(SandboxUnavailable):
    """A signal ended a build. The build may have sent it, so other bots can still be run."""
