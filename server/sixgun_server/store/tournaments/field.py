"""Who plays in a tournament, and at which version.

A tournament with a deadline stores its field before its first match, since its plan must not move
after that. Until then the field is worked out from what the owners had chosen by the deadline.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, Row, select

from sixgun_server.store.accounts import sanctions
from sixgun_server.store.accounts.pseudonyms import Pseudonyms
from sixgun_server.store.db.schema.accounts import owners
from sixgun_server.store.db.schema.standings import tournament_entries as entries
from sixgun_server.store.tournaments.choices import Choices
from sixgun_server.store.tournaments.left_out import LeftOut
from sixgun_server.tournaments.plan import MOST_ENTRIES, Format, Table, among
from sixgun_server.tournaments.stages import plan_stages, stage_sizes


class Entry(NamedTuple):
    owner: str
    bot: str
    version: str = ""
    """Empty if any version may play, or if it has none yet."""
    submitted: bool = False
    draw: int = 0
    """A random number that fixes its place in the plan, whatever it is named."""


class Entrant(NamedTuple):
    """An entry, and whether it is in the field."""

    entry: Entry
    left_out: LeftOut | None = None
    remark: str = ""
    """The operator's reason for a disqualification."""
    stage: int = 1
    """The last stage that the plan has it in, or 0. A removed entry keeps its place there."""
    is_validating: bool = False
    """An upload that was in time has yet to be validated, so its version may still change."""

    @property
    def reason(self) -> str:
        return ": ".join(filter(None, (self.left_out and self.left_out.reason, self.remark)))


@dataclass(frozen=True)
class Field:
    form: Format
    """With the number of stages that this field gets."""
    by_owner: dict[str, Entrant]
    """In the order of the draw."""
    hidden: Set[str]
    """Bots that are banned or being erased. They neither play nor are listed as left out."""
    erased: Set[str]
    """Entries of erased owners. Their results stand, and they can play no more."""

    @cached_property
    def playing(self) -> dict[str, Entry]:
        return {it.entry.bot: it.entry for it in self._shown if not it.left_out}

    @property
    def excluded(self) -> list[Entrant]:
        return [it for it in self._shown if it.left_out]

    @property
    def validating(self) -> list[Entry]:
        return [it.entry for it in self._shown if it.is_validating and not it.left_out]

    @cached_property
    def reached(self) -> dict[str, int]:
        return {it.entry.bot: it.stage for it in self.by_owner.values() if it.stage}

    @property
    def stage_sizes(self) -> tuple[int, ...]:
        return stage_sizes(self.form, len(self.reached))

    @cached_property
    def plans(self) -> list[dict[Table, int]]:
        """For each stage so far, each table's matches up to the end of that stage."""
        return [among(it, self.playing.keys()) for it in plan_stages(self.form, self.reached)]

    @property
    def tables(self) -> dict[Table, int]:
        """The matches that must be played before the present stage is over."""
        return among(self.plans[-1], self.playing.keys() - self.erased)

    @property
    def _shown(self) -> Iterator[Entrant]:
        return (it for it in self.by_owner.values() if it.entry.bot not in self.hidden)


def format_of(tournament: Row[Any]) -> Format:
    size = tournament.matches_per_pairing, tournament.budget
    return Format(tournament.seats, *size, tournament.final, tournament.stages)


def has_room(form: Format, entries: int) -> bool:
    return entries <= MOST_ENTRIES and form.fits(entries)


def load(connection: Connection, tournament: Row[Any], now_ms: int, *, wait: bool = True) -> Field:
    """Read a field. Without `wait`, uploads that are still to be validated do not count."""
    query = select(entries, owners.c.created_ms).filter_by(tournament=tournament.name)
    query = query.outerjoin(owners, owners.c.name == entries.c.owner)
    rows = connection.execute(query.order_by(entries.c.draw, entries.c.entered_ms, "bot")).all()
    choices, pseudonyms = Choices(connection, tournament), Pseudonyms(connection)
    erased = {row.bot for row in rows if row.created_ms == 0}
    hidden = sanctions.banned_bots(connection)
    # While a bot is being erased, only some of its matches still bear its name.
    hidden |= {row.bot for row in rows if pseudonyms.of("bot", row.bot) != row.bot}
    if tournament.frozen:
        found = [_stored(row, choices) for row in rows]
    else:
        gone = erased if tournament.final else set()
        found = _Forecast(tournament, choices, hidden, gone, now_ms, wait).entrants(rows)
    form = format_of(tournament)
    stages = len(stage_sizes(form, sum(bool(it.stage) for it in found)))
    by_owner = {it.entry.owner: it for it in found}
    return Field(replace(form, stages=stages), by_owner, hidden, erased)


def _entry(row: Row[Any]) -> Entry:
    return Entry(row.owner, row.bot, row.version, row.submitted, row.draw)


def _stored(row: Row[Any], choices: Choices) -> Entrant:
    if row.disqualified is not None:
        stage = row.stage if row.planned else 0
        return Entrant(_entry(row), LeftOut.DISQUALIFIED, row.disqualified, stage)
    if row.planned:
        return Entrant(_entry(row), stage=row.stage)
    if row.left_out:
        cause = LeftOut[row.left_out]
    # Before schema 8 no cause was stored, and only a ban kept out an entry that had a version.
    elif row.version or choices.version(row.owner, row.bot):
        cause = LeftOut.BANNED
    else:
        cause = choices.why_no_version(row.owner, row.bot)
    return Entrant(_entry(row), cause, stage=0)


@dataclass(frozen=True)
class _Forecast:
    """Works out a field that is not stored yet."""

    tournament: Row[Any]
    choices: Choices
    hidden: Set[str]
    erased: Set[str]
    now_ms: int
    wait: bool

    def entrants(self, rows: Sequence[Row[Any]]) -> list[Entrant]:
        entered = {row.owner: row for row in rows}
        if not self.tournament.automatic:
            return [self._of(_entry(row), row.disqualified) for row in rows]

        # If there are too many, those who came first have the places.
        came = {owner: uploads[0].submitted_ms for owner, uploads in self.choices.uploads.items()}
        came |= {it.owner: min(it.entered_ms, came.get(it.owner, it.entered_ms)) for it in rows}
        found, places, form = [], 0, format_of(self.tournament)
        for owner in sorted(came, key=lambda owner: (came[owner], owner)):
            if entrant := self._automatic(owner, entered.get(owner)):
                if entrant.stage and not has_room(form, places + 1):
                    entrant = Entrant(entrant.entry, LeftOut.NO_ROOM, stage=0)
                places += entrant.stage
                found.append(entrant)
        return found

    def _automatic(self, owner: str, row: Row[Any] | None) -> Entrant | None:
        """Take the bot that the owner entered, or if that cannot play, the last one submitted."""
        choices = self.choices
        ready = [
            bot
            for bot in choices.ready_bots(owner)
            if bot not in self.hidden and (self.wait or choices.version(owner, bot))
        ]
        if row and (row.bot in ready or not ready or row.disqualified is not None):
            return self._of(_entry(row), row.disqualified)
        bot = (ready or choices.ready_bots(owner) or [choices.uploads[owner][-1].bot])[0]
        if choices.has_withdrawn(owner):
            return Entrant(Entry(owner, bot), LeftOut.WITHDRAWN, stage=0)
        return self._of(Entry(owner, bot)) if ready or self._is_past_deadline(owner) else None

    def _of(self, entry: Entry, disqualified: str | None = None) -> Entrant:
        choices, owner, bot = self.choices, entry.owner, entry.bot
        is_past_deadline, is_validating = self._is_past_deadline(owner), False
        is_replayed = self.tournament.replay_of and entry.version
        if not is_replayed or choices.has_extension(owner):
            is_validating = is_past_deadline and choices.is_validating(owner, bot)
            if version := choices.version(owner, bot):
                entry = entry._replace(version=version, submitted=True)

        if disqualified is not None:
            return Entrant(entry, LeftOut.DISQUALIFIED, disqualified, stage=0)
        if bot in self.erased:
            return Entrant(entry, LeftOut.ERASED, stage=0)
        if bot in self.hidden:
            return Entrant(entry, LeftOut.BANNED, stage=0)
        if entry.version or not is_past_deadline or (is_validating and self.wait):
            return Entrant(entry, is_validating=is_validating and self.wait)
        cause = LeftOut.NOT_VALIDATED if is_validating else choices.why_no_version(owner, bot)
        return Entrant(entry, cause, stage=0)

    def _is_past_deadline(self, owner: str) -> bool:
        return self.choices.deadline_ms(owner) <= self.now_ms
