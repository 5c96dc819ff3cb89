"""Checks a match's ending against what the server offered before it saw this seat's nonce."""

from copy import deepcopy
from dataclasses import dataclass

from sixgun.games.chance import commitment
from sixgun.v1 import play_service_pb2 as pb


@dataclass(slots=True)
class MatchTerms:
    """What the bot was told of a match. One taken over from an earlier process has no offer."""

    nonce: bytes
    offer: pb.Offer | None = None
    start: pb.Start | None = None

    def violations(self, end: pb.End) -> list[str]:
        header, offer, start = end.header, self.offer, self.start
        kept = {
            "the secret does not match the commitment": (
                commitment(end.ending.secret) == header.commitment
            ),
            "this seat's nonce was not used": header.nonces[end.seat : end.seat + 1]
            == [self.nonce],
        }
        if offer is not None:
            terms = ("commitment", "options", "time_control", "rated", "tournament")
            for term in terms:
                same = getattr(offer, term) == getattr(header, term)
                kept[f"the header differs from the offer in its {term}"] = same
            same = (offer.seat, offer.seats) == (end.seat, len(header.players))
            kept["the seating is not what was offered"] = same
        if start is not None:
            begun = deepcopy(header)
            del begun.nonces[:]
            same = (start.header, start.seat, start.nonce) == (begun, end.seat, self.nonce)
            kept["the match did not end as the one that began"] = same
        return [complaint for complaint, holds in kept.items() if not holds]
