"""The `heuristic` bot: a rule-of-thumb player for each game."""

from sixgun_bots.heuristic.gunslingers import Gunslinger
from sixgun_bots.heuristic.outlaws import Outlaw
from sixgun_bots.heuristic.quickdraw import Shooter

__all__ = ["Gunslinger", "Outlaw", "Shooter"]
