"""From a table of bots to a match: the commitment goes out, and the nonces come back."""

import secrets
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from sixgun import games
from sixgun.engine import FORMAT_VERSION
from sixgun.games.chance import NONCE_BYTES, SECRET_BYTES, commitment
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header, Player, TimeControl
from sixgun.v1.play_service_pb2 import Accept, Lapse, Offer, Refusal
from sixgun_server.hosting import messages
from sixgun_server.hosting.connections.entrant import Entrant
from sixgun_server.hosting.connections.link import LocalLink
from sixgun_server.hosting.play.tables import Tables
from sixgun_server.times import wall_ms

if TYPE_CHECKING:
    from sixgun_server.hosting.scheduling.challenges import OpenChallenge

LAPSE_S = 5.0
PROMPT_S = 1.0
"""A bot that goes has ignored any offer that it has left unanswered for this long."""


@dataclass(frozen=True, slots=True)
class Fixture:
    """A match that someone wants played."""

    bots: tuple[str, ...]
    options: GameOptions
    time_control: TimeControl
    rated: bool = False
    tournament: str = ""
    challenge: "OpenChallenge | None" = None


@dataclass(slots=True)
class OpenOffer:
    match_id: str
    fixture: Fixture
    entrants: list[Entrant]
    secret: bytes
    nonces: list[bytes]
    made_at: float

    def silent(self) -> list[Entrant]:
        return [each for each, nonce in zip(self.entrants, self.nonces, strict=True) if not nonce]


class Offers:
    def __init__(
        self,
        tables: Tables,
        on_accepted: Callable[[OpenOffer, Header], None],
        on_lapsed: Callable[[OpenOffer], None],
        on_ignored: Callable[[OpenOffer, Entrant], None],
    ) -> None:
        self.open: dict[str, OpenOffer] = {}
        """Oldest first."""
        self._tables = tables
        self._on_accepted = on_accepted
        self._on_lapsed = on_lapsed
        self._on_ignored = on_ignored

    def make(self, fixture: Fixture, entrants: list[Entrant]) -> OpenOffer:
        match_id, secret = secrets.token_hex(8), secrets.token_bytes(SECRET_BYTES)
        now = self._tables.clock.now()
        offer = OpenOffer(match_id, fixture, entrants, secret, [b""] * len(entrants), now)
        self.open[match_id] = offer
        for seat, entrant in enumerate(entrants):
            entrant.offers.add(match_id)
            told = Offer(
                match_id=match_id,
                seat=seat,
                seats=len(entrants),
                options=fixture.options,
                time_control=fixture.time_control,
                commitment=commitment(secret),
                rated=fixture.rated,
                tournament=fixture.tournament,
                lapse_ms=round(LAPSE_S * 1000),
            )
            self._tell(entrant, messages.message(offer=told))
        return offer

    def accept(self, entrant: Entrant, link: LocalLink, accept: Accept) -> bool:
        """Says whether the message was of any use."""
        match_id, refuse = accept.match_id, self._tables.refuse
        if match_id not in entrant.offers:
            if match_id not in entrant.seats:
                refuse(link, match_id, 0, Refusal.REASON_UNKNOWN_MATCH, "no such offer is open")
            return False
        if len(accept.nonce) != NONCE_BYTES:
            refuse(link, match_id, 0, Refusal.REASON_INVALID, f"a nonce is {NONCE_BYTES} bytes")
            return False
        offer = self.open[match_id]
        seat = offer.entrants.index(entrant)
        if offer.nonces[seat]:
            return False
        offer.nonces[seat] = accept.nonce
        if all(offer.nonces):
            self._close(offer)
            self._on_accepted(offer, self._header(offer))
        return True

    def overdue(self, until: float) -> list[OpenOffer]:
        late = []
        for offer in self.open.values():
            if offer.made_at + LAPSE_S > until:
                break
            late.append(offer)
        return late

    def lapse(self, offer: OpenOffer) -> None:
        self._close(offer)
        for entrant in offer.entrants:
            self._tell(entrant, messages.message(lapse=Lapse(match_id=offer.match_id)))
        self._on_lapsed(offer)

    def lapse_all_of(self, entrant: Entrant) -> None:
        for offer in [self.open[match_id] for match_id in entrant.offers]:
            if entrant in offer.silent() and offer.made_at + PROMPT_S <= self._tables.clock.now():
                self._on_ignored(offer, entrant)
            self.lapse(offer)

    def _close(self, offer: OpenOffer) -> None:
        del self.open[offer.match_id]
        for entrant in offer.entrants:
            entrant.offers.remove(offer.match_id)

    def _tell(self, entrant: Entrant, message: bytes) -> None:
        if entrant.link is not None:
            self._tables.ledger.after_commit(entrant.link.tell, message)

    def _header(self, offer: OpenOffer) -> Header:
        fixture = offer.fixture
        game = games.get(str(fixture.options.WhichOneof("game")))
        header = Header(
            format_version=FORMAT_VERSION,
            match_id=offer.match_id,
            game=game.name,
            rules_version=game.rules_version,
            options=fixture.options,
            ladder=self._tables.ledger.ladder,
            tournament=fixture.tournament,
            rated=fixture.rated,
            time_control=fixture.time_control,
            players=[
                Player(owner=each.caller.owner, bot=each.name, version=each.version)
                for each in offer.entrants
            ],
            commitment=commitment(offer.secret),
            nonces=offer.nonces,
        )
        header.start_time.FromMilliseconds(wall_ms())
        return header
