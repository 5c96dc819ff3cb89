"""An offer of a match: the commitment goes out to its bots, and their nonces come back."""

import secrets

from sixgun.engine import FORMAT_VERSION
from sixgun.games import AnyGame
from sixgun.games.chance import NONCE_BYTES, SECRET_BYTES, commitment
from sixgun.v1.log_pb2 import Header, Player
from sixgun.v1.play_service_pb2 import Lapse, Offer, Refusal
from sixgun_server.hosting import messages
from sixgun_server.hosting.connections.connection import Connection
from sixgun_server.hosting.scheduling.bookings import Fixture
from sixgun_server.times import wall_ms

LAPSE_S = 5.0
PROMPT_S = 1.0
"""A bot that goes has ignored any offer that it has left unanswered for this long."""


class OpenOffer:
    """It lapses when one of its connections closes, so they are the bots' current ones."""

    def __init__(self, fixture: Fixture, connections: list[Connection], now: float) -> None:
        self.match_id = secrets.token_hex(8)
        self.secret = fixture.deal.secret if fixture.deal else secrets.token_bytes(SECRET_BYTES)
        self.fixture = fixture
        self.bots = fixture.bots
        self.made_at = now
        self._connections = connections
        self._nonces = [b""] * len(connections)
        self._accepted_at: dict[int, float] = {}

    def send(self) -> None:
        fixture = self.fixture
        for seat, connection in enumerate(self._connections):
            offer = Offer(
                match_id=self.match_id,
                seat=seat,
                seats=len(self.bots),
                options=fixture.options,
                time_control=fixture.time_control,
                commitment=commitment(self.secret),
                rated=fixture.rated,
                tournament=fixture.tournament,
                lapse_ms=round(LAPSE_S * 1000),
                nonce=fixture.deal.nonces[seat] if fixture.deal else b"",
            )
            connection.send(messages.message(offer=offer))

    def send_lapse(self) -> None:
        for connection in self._connections:
            connection.send(messages.message(lapse=Lapse(match_id=self.match_id)))

    def accept(self, connection: Connection, nonce: bytes, now: float) -> bool:
        """Take a bot's nonce. Return False if it is malformed or a repeat."""
        seat = self._connections.index(connection)
        if len(nonce) != NONCE_BYTES:
            detail = f"a nonce is {NONCE_BYTES} bytes"
            connection.refuse(self.match_id, 0, Refusal.REASON_INVALID, detail)
        elif not self._nonces[seat]:
            self._nonces[seat], self._accepted_at[seat] = nonce, now
            return True
        return False

    def unanswered(self) -> list[Connection]:
        seats = zip(self._connections, self._nonces, strict=True)
        return [connection for connection, nonce in seats if not nonce]

    def delays_s(self, now: float) -> list[float]:
        """Return how long each seat took to accept, or has taken so far."""
        return [self._accepted_at.get(seat, now) - self.made_at for seat in range(len(self.bots))]

    def header(self, ladder: str, game: AnyGame) -> Header:
        fixture = self.fixture
        header = Header(
            format_version=FORMAT_VERSION,
            match_id=self.match_id,
            game=game.name,
            rules_version=min(fixture.rules_version or game.rules_version, game.rules_version),
            options=fixture.options,
            ladder=ladder,
            tournament=fixture.tournament,
            challenger=fixture.challenger,
            rated=fixture.rated,
            time_control=fixture.time_control,
            players=[
                Player(
                    owner=each.caller.owner,
                    bot=each.caller.bot,
                    version=each.version,
                    submitted=each.caller.bot in fixture.submitted,
                )
                for each in self._connections
            ],
            commitment=commitment(self.secret),
            nonces=fixture.deal.nonces if fixture.deal else self._nonces,
            deal=fixture.deal.number if fixture.deal else 0,
        )
        header.start_time.FromMilliseconds(wall_ms())
        return header
