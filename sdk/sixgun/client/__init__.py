"""Playing on a server, and asking it about ladders and matches."""

from sixgun.client._endpoint import Endpoint as Endpoint
from sixgun.client._endpoint import find_endpoint as find_endpoint
from sixgun.client._errors import ServerError, Unreachable
from sixgun.client._play.piped import play_matches as play_matches
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._play.runner import PlayOptions, connect, play_online
from sixgun.client._play.stopwatch import play_with_stopwatch as play_with_stopwatch
from sixgun.client._queries.admin import AdminClient as AdminClient
from sixgun.client._queries.client import Client
from sixgun.client._queries.shards import Shard
from sixgun.client._queries.worker import WorkerClient as WorkerClient

__all__ = [
    "Client",
    "PlayOptions",
    "Reporter",
    "ServerError",
    "Shard",
    "Tally",
    "Unreachable",
    "connect",
    "play_online",
]
