"""The browser viewer: its static files, the JSON that they draw, and a replay in one file."""

from sixgun.viewer._data import match_data, notes_data, turn_data, update_data
from sixgun.viewer._files import STATIC, scripts, stylesheets
from sixgun.viewer._replay import Replay
from sixgun.viewer._standalone import STANDALONE_LIMIT, standalone_page

__all__ = [
    "STANDALONE_LIMIT",
    "STATIC",
    "Replay",
    "match_data",
    "notes_data",
    "scripts",
    "standalone_page",
    "stylesheets",
    "turn_data",
    "update_data",
]
