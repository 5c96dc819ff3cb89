"""The bot author's workbench, which needs no server."""

from sixgun.lab._arena.league import league
from sixgun.lab._arena.measuring import arena, compare
from sixgun.lab._arena.report import (
    Adjusted,
    Comparison,
    FaultReport,
    LeagueReport,
    Likeness,
    Pairing,
    Report,
    Standing,
)
from sixgun.lab._local.bots import with_params
from sixgun.lab._local.faults import Fault
from sixgun.lab._local.play import Played, play
from sixgun.lab._local.turns import turns

__all__ = [
    "Adjusted",
    "Comparison",
    "Fault",
    "FaultReport",
    "LeagueReport",
    "Likeness",
    "Pairing",
    "Played",
    "Report",
    "Standing",
    "arena",
    "compare",
    "league",
    "play",
    "turns",
    "with_params",
]
