"""Reading, verifying and stepping through match logs."""

from sixgun.match._clock import parse_clock
from sixgun.match._clock import show_clock as show_clock
from sixgun.match._log import MatchLog, Moment
from sixgun.match._reading import parse_log, read_logs

__all__ = ["MatchLog", "Moment", "parse_clock", "parse_log", "read_logs"]
