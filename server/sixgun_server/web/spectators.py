"""Live tables. All who watch a match share one public feed, which is turned into JSON once."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import aclosing

from google.protobuf.message import Message
from starlette.websockets import WebSocket

from sixgun import games, viewer
from sixgun.engine import unwrap
from sixgun.v1.log_pb2 import MatchResult
from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.logging_setup import refusal_for
from sixgun_server.queues import ClosableQueue
from sixgun_server.services.matches import MatchService
from sixgun_server.web.rendering import compact
from sixgun_server.web.sockets import PONG, hung_up, race

STORY_LENGTH = 60
"""The events in one push, and the sentences for someone who comes late."""
_QUIET_S = 3.0
"""A feed with no news says so this often, or a page could not tell it from a lost connection."""
_GAP_S = 0.1
# Pushes grow rarer as the audience grows, which bounds their share of the event loop.
_GAP_PER_MATCH_S = 0.02
_GAP_PER_SPECTATOR_S = 0.001

_OVER = compact({"over": True})


class Spectators:
    def __init__(self, matches: MatchService) -> None:
        self._matches = matches
        self._feeds: dict[str, _Feed] = {}

    async def watch(self, socket: WebSocket) -> None:
        with self._matches.spectator():
            match = await self._matches.get(socket.path_params["match_id"])
            if match.HasField("result"):
                await socket.send_text(_OVER)
                return
            feed = self._feeds.get(match.match_id)
            if feed is None or feed.task.done():
                feed = self._feeds[match.match_id] = _Feed(self._matches, match, self._gap_s)
            pushes = feed.join()
            try:
                await race(_relay(pushes, socket), hung_up(socket))
            finally:
                feed.audience.remove(pushes)
                if not feed.audience:
                    feed.task.cancel()
                    if self._feeds.get(match.match_id) is feed:
                        del self._feeds[match.match_id]

    def _gap_s(self) -> float:
        watching = sum(len(feed.audience) for feed in self._feeds.values())
        return max(_GAP_S, _GAP_PER_MATCH_S * len(self._feeds) + _GAP_PER_SPECTATOR_S * watching)


async def _relay(pushes: ClosableQueue[str], socket: WebSocket) -> None:
    while True:
        await socket.send_text(push := await pushes.get())
        if push is _OVER:
            return


class _Feed:
    def __init__(
        self, matches: MatchService, match: MatchSummary, gap_s: Callable[[], float]
    ) -> None:
        self.audience: set[ClosableQueue[str]] = set()
        self._match = match
        self._game = games.get(match.game)
        self._gap_s = gap_s
        self._view: Message | None = None
        self._events: deque[Message] = deque(maxlen=STORY_LENGTH)
        self._sentences: deque[str] = deque(maxlen=STORY_LENGTH)
        self._shown: dict[str, object] | None = None
        self._next_at = 0.0
        self._timer: asyncio.TimerHandle | None = None
        self._heartbeat = asyncio.get_running_loop().call_later(_QUIET_S, self._push, PONG)
        self.task = asyncio.create_task(self._follow(matches))
        self.task.add_done_callback(lambda _: self._heartbeat.cancel())

    def join(self) -> ClosableQueue[str]:
        self.audience.add(pushes := ClosableQueue[str]())
        pushes.put(compact({"match": viewer.match_data(self._game, self._match.players)}))
        if self._shown is not None:
            pushes.put(compact({"update": self._shown | {"sentences": list(self._sentences)}}))
        return pushes

    async def _follow(self, matches: MatchService) -> None:
        loop = asyncio.get_running_loop()
        try:
            async with aclosing(matches.follow(self._match)) as updates:
                async for update in updates:
                    events = *update.recent_events, *update.events
                    self._events.extend(unwrap(self._game, event) for event in events)
                    if update.HasField("view"):
                        self._view = unwrap(self._game, update.view)
                    if update.match.HasField("result"):
                        self._show(update.match.result)
                    elif self._timer is None:
                        self._timer = loop.call_at(max(loop.time(), self._next_at), self._show)
            self._push(_OVER)
        except Exception as error:
            refusal = refusal_for(error)
            for pushes in self.audience:
                pushes.close(refusal)
        finally:
            if self._timer is not None:
                self._timer.cancel()

    def _show(self, result: MatchResult | None = None) -> None:
        if result is None:
            self._timer, self._next_at = None, asyncio.get_running_loop().time() + self._gap_s()
        shown = viewer.update_data(
            self._game, self._match.players, self._view, self._events, result
        )
        self._shown = shown
        self._sentences.extend(shown["sentences"])
        self._events.clear()
        self._push(compact({"update": shown}))

    def _push(self, text: str) -> None:
        self._heartbeat.cancel()
        self._heartbeat = asyncio.get_running_loop().call_later(_QUIET_S, self._push, PONG)
        for pushes in self.audience:
            pushes.put(text)
