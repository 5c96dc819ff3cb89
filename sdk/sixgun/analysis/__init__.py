"""Estimates of who is winning: strong play, the luck in a match, and a review of its decisions.

It needs NumPy, from the `analysis` extra. See docs/champion.md.
"""

from sixgun.errors import MissingExtra

try:
    import numpy  # noqa: F401
except ImportError as error:
    raise MissingExtra(
        "sixgun.analysis, behind champion, --adjust and review,", "analysis"
    ) from error

from sixgun.analysis._model import MOST_LUCK as MOST_LUCK
from sixgun.analysis._model import Model
from sixgun.analysis._models import chances_of as chances_of
from sixgun.analysis._models import check_game as check_game
from sixgun.analysis._models import luck, model_files, prepare, strategy
from sixgun.analysis._review import Mistake, Review, review

__all__ = ["Mistake", "Model", "Review", "luck", "model_files", "prepare", "review", "strategy"]
