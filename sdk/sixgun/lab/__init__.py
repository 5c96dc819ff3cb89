"""The bot author's workbench, which needs no server."""

from sixgun.lab._faults import Fault
from sixgun.lab._local import Played, play
from sixgun.lab._measuring import arena, compare
from sixgun.lab._report import Comparison, FaultReport, Report, Standing
from sixgun.lab._turns import turns

__all__ = [
    "Comparison",
    "Fault",
    "FaultReport",
    "Played",
    "Report",
    "Standing",
    "arena",
    "compare",
    "play",
    "turns",
]
