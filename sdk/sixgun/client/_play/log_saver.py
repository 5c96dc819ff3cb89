"""Fetches, verifies and saves the log of each match that a bot finishes."""

import asyncio
from collections.abc import Awaitable, Callable
from copy import deepcopy
from pathlib import Path
from time import monotonic
from urllib.parse import quote

from sixgun._saving import save_log
from sixgun.client._errors import ServerError, is_final
from sixgun.client._play.reporting import Reporter, Tally
from sixgun.client._queries.matches import MatchCalls
from sixgun.errors import BadLog
from sixgun.v1.log_pb2 import Ending
from sixgun.v1.play_service_pb2 import End

_RETRY_FOR_S = 120
"""How long after a match's end its log is waited for, as when the server is restarting."""


class LogSaver:
    def __init__(
        self,
        folder: Path,
        open_client: Callable[[], MatchCalls],
        reporter: Reporter,
        tally: Tally,
        clock: Callable[[], float] = monotonic,
        sleep: Callable[[float], Awaitable[None]] = asyncio.sleep,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._open_client = open_client
        self._client: MatchCalls | None = None
        self._reporter = reporter
        self._tally = tally
        self._clock = clock
        self._sleep = sleep
        self._due: asyncio.Queue[tuple[str, Ending, float]] = asyncio.Queue()

    def add(self, end: End) -> None:
        deadline = self._clock() + _RETRY_FOR_S
        self._due.put_nowait((end.header.match_id, deepcopy(end.ending), deadline))

    async def run(self) -> None:
        while True:
            match_id, ending, deadline = await self._due.get()
            try:
                await self._save_by(deadline, match_id, ending)
            except BadLog as error:
                self._failed(f"WARNING: the log CANNOT BE TRUSTED: {error}")
            except (ServerError, OSError) as error:
                self._failed(f"The log of match {match_id} was not saved: {error}")
            self._due.task_done()

    async def wait_until_idle(self) -> None:
        await self._due.join()

    def close(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None

    async def _save_by(self, deadline: float, match_id: str, ending: Ending) -> None:
        while True:
            try:
                return await asyncio.to_thread(self._save, match_id, ending)
            except ServerError as error:
                if is_final(error) or self._clock() > deadline:
                    raise
            self.close()  # A new client may reach another node.
            await self._sleep(1)

    def _save(self, match_id: str, ending: Ending) -> None:
        client = self._client = self._client or self._open_client()
        log, path = client.log(match_id), self._folder / f"{quote(match_id, safe='')}.sglog"
        try:
            if log.ending != ending:
                raise BadLog(f"{log.source}: its hash or result is not what the bot was told")
            log.verify()
        except BadLog as error:
            evidence = path.with_suffix(".rejected")
            evidence.write_bytes(log.data)
            raise BadLog(f"{error}; it is kept as {evidence}") from None
        save_log(path, log.data, match_id, client.notes(match_id))

    def _failed(self, text: str) -> None:
        self._tally.unverified += 1
        self._reporter.trouble(text)
