"""A log as frames: one viewer's table after each record, a page at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from sixgun.engine import events_seen_by, unframe, unwrap
from sixgun.errors import BadLog, BadSetup
from sixgun.games import EVERYTHING, State
from sixgun.match import MatchLog, parse_log, show_clock
from sixgun.support.text import printable
from sixgun.v1.log_pb2 import Cause, Decision, LogRecord
from sixgun.viewer._chances import Chances, Sample, why_no_chances
from sixgun.viewer._data import (
    Json,
    match_data,
    result_data,
    seat_names,
    sentences,
    view_data,
)

PAGE_FRAMES = 200


@dataclass(slots=True)
class _Page:
    state: State[Any]
    """The table just after the first of the records."""
    records: list[bytes] = field(default_factory=list)


class Replay:
    """Verifies a log once, and can then give any page quickly. It is safe to share among threads.

    A log that breaks the rules is kept up to the record at fault. Given as bytes, so is one that
    fails its hash; one without its ending has no secret to deal from, and raises BadLog.
    """

    def __init__(self, log: MatchLog | bytes) -> None:
        self._log, self._problem = opened(log)
        self._game = self._log.game
        self._names = seat_names(self._log.header.players)
        self._pages: list[_Page] = []
        self._frames = 0
        self._turn_frames: list[list[int]] = [[] for _ in self._names]
        """By seat, the frame that answers each of its turns in order, or 0 for one withdrawn."""
        self._finished = False
        sample = Sample()
        try:
            for moment in self._log.moments():
                if self._frames % PAGE_FRAMES == 0:
                    self._pages.append(_Page(moment._state))
                self._pages[-1].records.append(moment.record.SerializeToString())
                sample.add(self._frames, moment._state)
                if decision := moment.decision:
                    frames = self._turn_frames[decision.seat]
                    frames += [0] * (decision.turn_id - 1 - len(frames)) + [self._frames]
                self._frames += 1
            self._finished = True
        except BadLog as error:
            # The source is a path on this machine, which has no place in a page.
            self._problem = str(error).removeprefix(f"{self._log.source}: ")
        self._result = result_data(self._log) if self._finished else None
        self._chances = None
        if self._finished and not why_no_chances(self._game):
            self._chances = Chances(self._game, sample, self._log.result)

    @property
    def viewers(self) -> range:
        """EVERYTHING, PUBLIC and each seat."""
        return range(EVERYTHING, len(self._names))

    @property
    def page_count(self) -> int:
        return len(self._pages)

    def summary(self) -> Json:
        header = self._log.header
        clocked = header.HasField("time_control")
        return match_data(self._game, header.players) | {
            "match_id": printable(header.match_id),
            "clock": show_clock(header.time_control) if clocked else None,
            "frames": self._frames,
            "page_frames": PAGE_FRAMES,
            "turn_frames": self._turn_frames,
            "problem": self._problem,
            "chances": self._chances and self._chances.chart(),
            "result": self._result,
        }

    def page(self, viewer: int, number: int) -> list[Json]:
        """Frames, from page 0. The first has a whole view, and the others have its changes."""
        if viewer not in self.viewers:
            raise BadSetup(f"this match has no seat {viewer}")
        if not 0 <= number < self.page_count:
            raise BadSetup(f"this replay has no page {number}")
        frames = []
        before: Json = {}
        # A chance is worked out from every hand, so it would give hidden cards away to a seat.
        chances = self._chances if viewer == EVERYTHING else None
        states: dict[int, State[Any]] = {}
        for move, (record, state) in enumerate(self._tables(number), number * PAGE_FRAMES):
            view = view_data(self._game, state.view(viewer))
            frames.append(self._frame(record, viewer) | {"changes": changes(before, view)})
            before = view
            if chances:
                states[move] = state.copy()
        if chances:
            for frame, percents in zip(frames, chances.percents(states), strict=True):
                frame["percents"] = percents
        return frames

    def _tables(self, number: int) -> Iterator[tuple[LogRecord, State[Any]]]:
        page = self._pages[number]
        state = page.state.copy()
        for index, record in enumerate(map(LogRecord.FromString, page.records)):
            if index and record.HasField("decision"):
                action = unwrap(self._game, record.decision.action)
                state.play(record.decision.seat, self._game.action_id(action))
            yield record, state

    def _frame(self, record: LogRecord, viewer: int) -> Json:
        if record.HasField("resignation"):
            return {"sentences": [f"{self._names[record.resignation.seat]} resigns."]}
        if record.HasField("voiding"):
            return {"sentences": [f"The match is void: {printable(record.voiding.reason)}"]}
        events = (unwrap(self._game, event) for event in events_seen_by([record], viewer))
        frame: Json = {"sentences": sentences(self._game, events, self._names)}
        if record.HasField("decision"):
            frame["decision"] = self._decision(record.decision, viewer)
        return frame

    def _decision(self, decision: Decision, viewer: int) -> Json:
        cause = Cause.Name(decision.cause).removeprefix("CAUSE_").lower()
        data: Json = {
            "seat": decision.seat,
            "turn_id": decision.turn_id,
            "cause": "failure" if decision.failed else cause,
        }
        if self._log.header.HasField("time_control"):
            data |= {"think_us": decision.think_us, "bank_left_us": decision.bank_left_us}
        # An action may be sealed or name a hidden card. Others learn of it through its events.
        if viewer in (EVERYTHING, decision.seat):
            data["words"] = self._game.describe_action(unwrap(self._game, decision.action))
        return data


def opened(log: MatchLog | bytes) -> tuple[MatchLog, str | None]:
    """A log that can be replayed, and what is already known to be wrong with it."""
    if isinstance(log, MatchLog):
        return log, None
    try:
        return parse_log(log), None
    except BadLog as error:
        header, length = None, 0
        with suppress(BadLog):
            for record, raw in unframe(BytesIO(log)):
                length += len(raw)
                header = record.header if header is None else header
                if record.HasField("ending") and header.format_version:
                    return MatchLog(log[:length], header, record.ending), str(error)
        raise


def changes(old: Any, new: Any) -> Any:
    """An object of what differs, by key or by index, with null for a key that has gone.

    Anything else, such as a list that has shrunk, stands whole.
    """
    if isinstance(old, list) and isinstance(new, list) and 0 < len(old) <= len(new):
        old, new = ({str(index): item for index, item in enumerate(side)} for side in (old, new))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {
        key: changes(old.get(key), item) for key, item in new.items() if old.get(key) != item
    }
    return changed | {key: None for key in old if key not in new}
