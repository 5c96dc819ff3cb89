"""The `search` bot: one Monte Carlo search, and a guide to each game. See docs/search.md."""

from sixgun_bots.search.any_game import AnySearch
from sixgun_bots.search.core import Guide, search
from sixgun_bots.search.gunslingers import GunslingersSearch
from sixgun_bots.search.outlaws import OutlawsSearch
from sixgun_bots.search.quickdraw import QuickdrawSearch

__all__ = ["AnySearch", "Guide", "GunslingersSearch", "OutlawsSearch", "QuickdrawSearch", "search"]
