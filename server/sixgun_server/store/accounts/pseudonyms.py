"""The names that replace erased owners and bots in the results.

Logs cannot change, so they keep the real names. A name's hash is kept so that a rebuild finds its
pseudonym again, and so that no newcomer takes the name and seems to have played those matches.
"""

import hashlib
import secrets

from sqlalchemy import Connection, insert, select

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.accounts.sanctions import Kind
from sixgun_server.store.db.schema.accounts import pseudonyms


class Pseudonyms:
    """Every pseudonym, as of one transaction."""

    def __init__(self, connection: Connection) -> None:
        self._by_digest = {
            row.digest: row.pseudonym for row in connection.execute(select(pseudonyms))
        }

    def of(self, kind: Kind, name: str) -> str:
        """Return the pseudonym, or the name itself if it was not erased."""
        return str(self._by_digest.get(_digest(kind, name), name))

    def apply(self, match: MatchSummary) -> MatchSummary:
        for player in match.players:
            player.owner, player.bot = self.of("owner", player.owner), self.of("bot", player.bot)
        match.challenger = self.of("owner", match.challenger)
        return match


def find(connection: Connection, kind: Kind, name: str) -> str | None:
    query = select(pseudonyms.c.pseudonym).filter_by(digest=_digest(kind, name))
    pseudonym: str | None = connection.scalar(query)
    return pseudonym


def assign(connection: Connection, kind: Kind, name: str) -> None:
    """Give a name a pseudonym, unless it has one."""
    if not find(connection, kind, name):
        pseudonym = f"erased-{secrets.token_hex(5)}"
        connection.execute(
            insert(pseudonyms).values(digest=_digest(kind, name), pseudonym=pseudonym)
        )


def _digest(kind: Kind, name: str) -> str:
    return hashlib.sha256(f"{kind} {name.lower()}".encode()).hexdigest()
