"""The bot author's workbench, which needs no server."""

from sixgun.lab._local import Fault, Played, play

__all__ = ["Fault", "Played", "play"]
