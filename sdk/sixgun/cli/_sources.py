"""From LOG on a command line to logs: a file, a shard, a folder, or a match id on a server."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sixgun._saving import saved_notes
from sixgun.cli._online import client
from sixgun.errors import BadLog
from sixgun.match import MatchLog, read_logs
from sixgun.v1.log_pb2 import Note

if TYPE_CHECKING:
    from sixgun.client import Client


class Found(NamedTuple):
    log: MatchLog
    notes: Callable[[], list[Note]]
    """Fetches them. Call it before asking for the next log."""


def find_logs(
    sources: Sequence[str],
    server: str | None,
    on_bad: Callable[[BadLog], object] | None = None,
    ca: Path | None = None,
) -> Iterator[MatchLog]:
    """A bad or missing log raises BadLog, unless `on_bad` is given to hear of it."""
    return (found.log for found in find_with_notes(sources, server, on_bad, ca))


def find_with_notes(
    sources: Sequence[str],
    server: str | None,
    on_bad: Callable[[BadLog], object] | None = None,
    ca: Path | None = None,
) -> Iterator[Found]:
    with ExitStack() as stack:
        online: Client | None = None
        for source in sources:
            if os.path.lexists(source) or not re.fullmatch(r"[\w-]+", source):
                for log in read_logs(source or '""', on_bad=on_bad):
                    file = Path(re.sub(r", log \d+$", "", log.source))
                    yield Found(log, partial(saved_notes, file, log.header.match_id))
                continue
            try:
                if not (server or _has_usual_server()):
                    raise BadLog(f"{source}: no such file or folder (for a match id, add --server)")
                online = online or stack.enter_context(client(server, ca))
                log = _fetch(online, source)
            except BadLog as error:
                if on_bad is None:
                    raise
                on_bad(error)
            else:
                yield Found(log, partial(online.notes, source))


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
