"""From LOG on a command line to logs: a file, a shard, a folder, or a match id on a server."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from sixgun._saving import saved_notes
from sixgun.cli._online import client
from sixgun.errors import BadLog
from sixgun.match import MatchLog, read_logs
from sixgun.v1.log_pb2 import Note

if TYPE_CHECKING:
    from sixgun.client import Client


class LogFinder:
    """Iterates over the logs that a command was given.

    A bad or missing log raises BadLog, unless `on_bad` is given, which then gets the error.
    """

    def __init__(
        self,
        sources: Sequence[str],
        server: str | None,
        on_bad: Callable[[BadLog], object] | None = None,
        ca: Path | None = None,
    ) -> None:
        self._sources = sources
        self._server = server
        self._on_bad = on_bad
        self._ca = ca
        self._fetched_by: Client | None = None
        """The client that fetched the latest log. None if that log came from a file."""
        self._notes_beside = lru_cache(maxsize=1)(saved_notes)  # A shard's logs share one file.

    def __iter__(self) -> Iterator[MatchLog]:
        with ExitStack() as stack:
            online: Client | None = None
            for source in self._sources:
                if os.path.lexists(source) or not re.fullmatch(r"[\w-]+", source):
                    self._fetched_by = None
                    yield from read_logs(source or '""', on_bad=self._on_bad)
                    continue
                try:
                    if not (self._server or _has_usual_server()):
                        raise BadLog(
                            f"{source}: no such file or folder (for a match id, add --server)"
                        )
                    online = online or stack.enter_context(client(self._server, self._ca))
                    log = _fetch(online, source)
                except BadLog as error:
                    if self._on_bad is None:
                        raise
                    self._on_bad(error)
                else:
                    self._fetched_by = online
                    yield log

    def notes(self, log: MatchLog) -> list[Note]:
        """Return the notes of the log that was yielded last."""
        if self._fetched_by is not None:
            return self._fetched_by.notes(log.header.match_id)
        file = Path(re.sub(r", log \d+$", "", log.source))
        return self._notes_beside(file).get(log.header.match_id, [])

    def void_reason(self, log: MatchLog) -> str | None:
        """Return why the server voided the log that was yielded last. A file cannot say."""
        if self._fetched_by is None:
            return None
        match = self._fetched_by.match(log.header.match_id)
        return match.void_reason if match.result.voided else None


def _has_usual_server() -> bool:
    from sixgun.client._logins import saved_logins

    return bool(os.environ.get("SIXGUN_SERVER") or saved_logins())


def _fetch(online: "Client", match_id: str) -> MatchLog:
    from sixgun.client import ServerError, Unreachable

    try:
        return online.log(match_id)
    except Unreachable:
        raise
    except ServerError as error:
        raise BadLog(f"{match_id}: no such file, and the server says: {error}") from None
