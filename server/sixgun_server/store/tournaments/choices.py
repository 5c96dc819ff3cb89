"""What a ladder's owners had submitted and chosen by their deadlines in one tournament."""

from collections import defaultdict
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, func, select

from sixgun_server.store.db.schema.standings import tournament_owners
from sixgun_server.store.db.schema.submissions import submission_choices
from sixgun_server.store.db.schema.submissions import submissions as submission_rows
from sixgun_server.store.submissions import submissions
from sixgun_server.store.tournaments.left_out import LeftOut, why_no_version

NEVER_MS = 1 << 62
"""The close of a final that goes on until all its matches are played."""


def utc_text(ms: int) -> str:
    """Write a deadline for a message, whose reader's zone the server does not know."""
    moment = datetime.fromtimestamp(ms // 1000, UTC)
    return f"{moment:%Y-%m-%d %H:%M:%S} UTC" if moment.second else f"{moment:%Y-%m-%d %H:%M} UTC"


class _Chosen(NamedTuple):
    validating: set[str]
    active: dict[str, str]
    at_ms: dict[str, int]
    """When each bot was last submitted or activated."""


class Choices:
    """Each part is read when it is first needed."""

    def __init__(self, connection: Connection, tournament: Row[Any]) -> None:
        self._connection, self._tournament = connection, tournament
        self._by_deadline: dict[int, _Chosen] = {}

    @cached_property
    def uploads(self) -> dict[str, list[Row[Any]]]:
        """Each owner's submissions to the ladder, oldest first."""
        columns = submission_rows.c["owner", "bot", "version", "state", "submitted_ms"]
        query = select(*columns).filter_by(ladder=self._tournament.ladder)
        found = defaultdict(list)
        for row in self._connection.execute(query.order_by("submitted_ms", "bot", "version")):
            found[row.owner].append(row)
        return dict(found)

    def has_withdrawn(self, owner: str) -> bool:
        return owner in self._own_terms and self._own_terms[owner].withdrawn

    def has_extension(self, owner: str) -> bool:
        return owner in self._own_terms and self._own_terms[owner].deadline_ms is not None

    def deadline_ms(self, owner: str) -> int:
        usual: int = self._tournament.deadline_ms or NEVER_MS
        own: int = self._own_terms[owner].deadline_ms if self.has_extension(owner) else usual
        return max(usual, own)

    @property
    def last_deadline_ms(self) -> int:
        return max(map(self.deadline_ms, self._own_terms), default=self.deadline_ms(""))

    def version(self, owner: str, bot: str) -> str:
        """Return the version that was active at the owner's deadline, or an empty one."""
        return self._chosen(owner).active.get(bot, "")

    def is_validating(self, owner: str, bot: str) -> bool:
        return bot in self._chosen(owner).validating

    def ready_bots(self, owner: str) -> list[str]:
        """Return the bots with a version that is active or may become so, the last chosen first."""
        chosen = self._chosen(owner)
        bots = {upload.bot for upload in self.uploads.get(owner, ())}
        ready = bots & (chosen.active.keys() | chosen.validating)
        return sorted(ready, key=lambda bot: (-chosen.at_ms.get(bot, 0), bot))

    def why_no_version(self, owner: str, bot: str) -> LeftOut:
        """With automatic entry any of the owner's bots would have done, so all of them count."""
        any_bot = self._tournament.automatic
        uploads = [it for it in self.uploads.get(owner, ()) if any_bot or it.bot == bot]
        if not uploads and not self._tournament.final:
            return LeftOut.NOT_CONNECTED
        return why_no_version(uploads, self.deadline_ms(owner))

    @cached_property
    def _own_terms(self) -> dict[str, Row[Any]]:
        query = select(tournament_owners).filter_by(tournament=self._tournament.name)
        return {row.owner: row for row in self._connection.execute(query)}

    def _chosen(self, owner: str) -> _Chosen:
        connection, ladder = self._connection, self._tournament.ladder
        if (deadline_ms := self.deadline_ms(owner)) not in self._by_deadline:
            bot, at_ms = submission_choices.c["bot", "at_ms"]
            last = select(bot, func.max(at_ms)).filter_by(ladder=ladder).where(at_ms <= deadline_ms)
            # In this order, a validation that ends between the reads is not missed by both.
            self._by_deadline[deadline_ms] = _Chosen(
                submissions.validating(connection, ladder, deadline_ms),
                submissions.active_versions(connection, ladder, deadline_ms),
                {row[0]: row[1] for row in connection.execute(last.group_by(bot))},
            )
        return self._by_deadline[deadline_ms]
