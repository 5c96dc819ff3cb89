"""The bots that are connected to a ladder."""

from collections import Counter
from collections.abc import Callable, Iterable
from math import inf

import structlog

from sixgun.v1.play_service_pb2 import Goodbye, Heartbeat, Hello, PlayRequest, Waiting, Welcome
from sixgun_server.access.rate_limit import RateLimit
from sixgun_server.callers import Caller
from sixgun_server.config import Config
from sixgun_server.errors import Invalid, OverLimit
from sixgun_server.hosting import messages
from sixgun_server.hosting.commit import CommitBuffer
from sixgun_server.hosting.connections.connection import MATCH_ID_LENGTH, Connection
from sixgun_server.hosting.connections.link import BURST_S, LocalLink
from sixgun_server.hosting.connections.presence import HEARTBEAT_S
from sixgun_server.metrics import LadderMetrics

log = structlog.get_logger()

WASTE_PER_SECOND = 500
"""Refused, repeated or empty messages. Useful ones come only as fast as turns go out."""
_SESSION_BYTES = 16
_HEARTBEAT = messages.message(heartbeat=Heartbeat())
_NO_CONCURRENCY = Waiting(
    reason=Waiting.REASON_NO_CONCURRENCY,
    detail="the hello's concurrency is 0, so the bot is offered no match: connect with 1 or more",
)


class Lobby:
    def __init__(
        self,
        config: Config,
        commits: CommitBuffer,
        metrics: LadderMetrics,
        on_close: Callable[[Connection], None],
    ) -> None:
        self.connections: dict[str, Connection] = {}
        """By bot."""
        self.author_seats: Counter[str] = Counter()
        """How many of the ladder's own matches each connected author's bots can play at once."""
        self._limits, self._ladder = config.limits, config.ladders[commits.ladder]
        self._commits = commits
        self._metrics = metrics
        self._on_close = on_close
        # Counted by bot, so that reconnecting does not renew it.
        self._waste = RateLimit(WASTE_PER_SECOND, WASTE_PER_SECOND * BURST_S)

    def check(self, hello: Hello) -> None:
        if len(hello.live_match_ids) > (most := 2 * self._limits.live_matches_per_owner):
            raise OverLimit(f"the hello is past the limit of {most} live match ids")
        if not all(
            each.isalnum() and len(each) <= MATCH_ID_LENGTH for each in hello.live_match_ids
        ):
            raise Invalid("one of the hello's live match ids is not a match id")

    def add(
        self,
        caller: Caller,
        hello: Hello,
        on_frame: Callable[[Connection, PlayRequest, float], None],
    ) -> Connection:
        """Add a bot's stream, in place of any that it had."""
        if older := self.connections.get(caller.bot):
            # A Hello that a frozen node held back can arrive after its sender's next one.
            same = hello.session and hello.session[:_SESSION_BYTES] == older.session
            older.link.say_goodbye(Goodbye.REASON_RESTARTING if same else Goodbye.REASON_REPLACED)
        link = LocalLink(
            self._limits,
            lambda frame, read_at: on_frame(connection, frame, read_at),
            lambda: self._remove(connection),
            self._metrics.turn_latency.observe,
            ids_only=hello.ids_only,
        )
        concurrency = min(hello.concurrency, self._limits.live_matches_per_owner)
        wanted = hello.match_limit if hello.HasField("match_limit") else inf
        connection: Connection = Connection(
            caller,
            link,
            hello.version,
            concurrency,
            hello.unrated,
            hello.session[:_SESSION_BYTES],
            wanted,
            self._commits,
            self._metrics,
            keeps_clock=hello.keeps_clock and bool(caller.assignment),
        )
        self.connections[caller.bot] = connection
        self._count_seats(connection, 1)
        log.info(
            "bot connected", ladder=self._commits.ladder, bot=caller.bot, version=hello.version
        )
        return connection

    def welcome(self, connection: Connection, *, has_matches: bool) -> None:
        welcome = Welcome(
            owner=connection.caller.owner,
            bot=connection.caller.bot,
            game=self._ladder.game,
            concurrency=connection.concurrency,
            unrated=connection.unrated,
            heartbeat_ms=round(HEARTBEAT_S * 1000),
            ids_only=connection.link.ids_only,
        )
        connection.link.put(messages.message(welcome=welcome))
        if connection.matches_wanted and not (connection.concurrency or has_matches):
            connection.knows_why_idle = True
            connection.link.put(messages.message(waiting=_NO_CONCURRENCY))

    def echo_heartbeat(self, connection: Connection) -> None:
        """Reply at once, with no wait for a commit: a slow database is not a dead link."""
        connection.link.put(_HEARTBEAT)

    def explain_no_concurrency(self, connection: Connection) -> None:
        if not connection.knows_why_idle:
            connection.knows_why_idle = True
            connection.send(messages.message(waiting=_NO_CONCURRENCY))

    def takes_ladder_matches(self, connection: Connection) -> bool:
        """A sandbox takes only the match that it was started for."""
        caller = connection.caller
        return not (
            caller.is_visitor or caller.assignment or (connection.unrated and self._ladder.rated)
        )

    def count_waste(self, bot: str) -> None:
        """Count a message that changed nothing."""
        if not self._waste.spend(bot):
            what = "refused, repeated or empty messages a second"
            raise OverLimit(f"the stream passed the limit of {WASTE_PER_SECOND} {what}")

    def count_match(self, bots: Iterable[str]) -> None:
        for bot in bots:
            self.connections[bot].matches_wanted -= 1

    def leave(self, bot: str) -> None:
        self.connections[bot].matches_wanted = 0

    def send_away(self, bot: str) -> None:
        """Say goodbye to a bot that has no match left, after what it is still to be sent."""
        self.leave(bot)
        self._commits.after_commit(self.connections[bot].link.say_goodbye, Goodbye.REASON_FINISHED)

    def close(self) -> None:
        for connection in list(self.connections.values()):
            connection.link.say_goodbye(Goodbye.REASON_RESTARTING)

    def _count_seats(self, connection: Connection, sign: int) -> None:
        owner = connection.caller.owner
        if connection.caller.is_author and self.takes_ladder_matches(connection):
            self.author_seats[owner] += sign * connection.concurrency
            if not self.author_seats[owner]:
                del self.author_seats[owner]

    def _remove(self, connection: Connection) -> None:
        caller = connection.caller
        del self.connections[caller.bot]
        self._count_seats(connection, -1)
        self._on_close(connection)
        log.info("bot disconnected", ladder=self._commits.ladder, bot=caller.bot)
