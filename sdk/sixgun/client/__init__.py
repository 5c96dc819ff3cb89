"""Playing on a server, and asking it about ladders and matches."""

from sixgun.client._client import Client
from sixgun.client._errors import ServerError, Unreachable

__all__ = ["Client", "ServerError", "Unreachable"]
