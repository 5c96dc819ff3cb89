"""The browser viewer: its static files, the JSON that they draw, and a replay in one file.

Only `standalone_page` is public. The rest is here for the server's site, and may change with it.
"""

from sixgun.viewer._chances import why_no_chances as why_no_chances
from sixgun.viewer._data import match_data as match_data
from sixgun.viewer._data import notes_data as notes_data
from sixgun.viewer._data import result_data as result_data
from sixgun.viewer._data import turn_data as turn_data
from sixgun.viewer._data import update_data as update_data
from sixgun.viewer._data import voided as voided
from sixgun.viewer._files import STATIC as STATIC
from sixgun.viewer._files import scripts as scripts
from sixgun.viewer._files import stylesheets as stylesheets
from sixgun.viewer._replay import Replay as Replay
from sixgun.viewer._standalone import standalone_page

__all__ = ["standalone_page"]
