"""Tells an author which of their versions will play in each coming tournament, or why not."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Connection, Row, select

from sixgun.v1.submission_service_pb2 import Submission
from sixgun_server.errors import NotNow
from sixgun_server.store.db.schema.standings import tournaments as tournament_rows
from sixgun_server.store.submissions.submissions import Key
from sixgun_server.store.tournaments import field, tournaments
from sixgun_server.store.tournaments.choices import Choices, utc_text
from sixgun_server.store.tournaments.left_out import LeftOut


def add_to(connection: Connection, found: Iterable[Submission], now_ms: int) -> None:
    """Give each submission a sentence for each tournament that has a deadline and is not over."""
    found = list(found)
    for ladder in {submission.ladder for submission in found}:
        for tournament in tournaments.not_over(connection, ladder, now_ms):
            if tournament.deadline_ms is not None:
                notice = _Notice(connection, tournament, now_ms)
                for submission in found:
                    if submission.ladder == ladder:
                        submission.finals.append(notice.about(submission))


def require_unneeded(connection: Connection, key: Key, now_ms: int) -> None:
    """Refuse to delete a version that a deadline has fixed, though its field is not stored yet."""
    unfrozen = select(tournament_rows).filter_by(ladder=key.ladder, frozen=False, cancelled=False)
    ends = tournament_rows.c.deadline_ms <= now_ms, tournament_rows.c.closes_ms > now_ms
    for tournament in connection.execute(unfrozen.where(*ends)).all():
        entry = field.load(connection, tournament, now_ms).playing.get(key.bot)
        if entry and entry.version == key.version:
            raise NotNow(f"version {key.version} of {key.bot} is to play in {tournament.name}")


class _Notice:
    def __init__(self, connection: Connection, tournament: Row[Any], now_ms: int) -> None:
        self._tournament, self._now_ms = tournament, now_ms
        self._field = field.load(connection, tournament, now_ms)
        self._choices = Choices(connection, tournament)

    def about(self, submission: Submission) -> str:
        name, deadline_ms = self._tournament.name, self._choices.deadline_ms(submission.owner)
        tense = "was" if deadline_ms <= self._now_ms else "is"
        deadline = f"The deadline {tense} {utc_text(deadline_ms)}."
        this = f"Version {submission.version} of {submission.bot}"
        entrant = self._field.by_owner.get(submission.owner)
        entry = entrant and self._field.playing.get(entrant.entry.bot)
        if entry and (entry.bot, entry.version) == (submission.bot, submission.version):
            return f"{this} will play in {name}. {deadline}"
        if why := self._why_not(submission, entrant, deadline_ms):
            instead = "You have no bot in it."
            if entry and entry.version:
                instead = f"Version {entry.version} of {entry.bot} plays there."
            elif entry:
                instead = f"Your entry, {entry.bot}, has no version yet."
            return f"{this} will not play in {name}: {why}. {instead} {deadline}"
        return f"{this} will play in {name} if it passes validation. {deadline}"

    def _why_not(
        self, submission: Submission, entrant: field.Entrant | None, deadline_ms: int
    ) -> str:
        """Return nothing for a version that only waits for its validation."""
        tournament, choices = self._tournament, self._choices
        owner, bot = submission.owner, submission.bot
        is_fixed = tournament.frozen or deadline_ms <= self._now_ms
        enter = "" if is_fixed else f" (run `sixgun tournament enter {tournament.name} {bot}`)"
        if bot in self._field.hidden:
            return "it is banned"
        if entrant and entrant.left_out in (LeftOut.DISQUALIFIED, LeftOut.NO_ROOM):
            return entrant.reason
        if submission.status == Submission.STATUS_FAILED:
            return "it failed validation"
        if tournament.replay_of and not choices.has_extension(owner):
            return f"that is a replay of {tournament.replay_of}, with the same versions"
        if submission.submit_time.ToMilliseconds() > deadline_ms:
            return "it is late, and needs the operator's `tournament extend --owner`"
        if choices.has_withdrawn(owner):
            return f"you have withdrawn{enter}"
        if entrant is None and not tournament.automatic:
            return f"you have not entered{enter}"
        if entrant and entrant.entry.bot != bot and not entrant.left_out:
            return f"your entry is another bot{enter if tournament.automatic else ''}"
        is_pending = submission.status == Submission.STATUS_PENDING
        if is_pending and not tournament.frozen and choices.is_validating(owner, bot):
            return ""
        return "it was not active at the deadline" if is_fixed else "it is not the active version"
