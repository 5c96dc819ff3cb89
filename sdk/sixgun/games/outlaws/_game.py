"""25 Outlaws behind the interface that all the games share."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from sixgun.errors import BadSetup
from sixgun.games._built_in_state import as_state
from sixgun.games._rows import Rows
from sixgun.games.chance import Chance
from sixgun.games.game import Feature, Game
from sixgun.games.outlaws import _encoding, _flow, _moves, _sample, _text
from sixgun.games.outlaws._data import DEFAULT_ROUNDS, MAX_ROUNDS, MAX_SEATS, STANDARD
from sixgun.games.outlaws._narrator import Narrator
from sixgun.games.outlaws._observation import observe
from sixgun.games.outlaws._state import OutlawsState
from sixgun.games.state import State
from sixgun.games.story import Story
from sixgun.v1.outlaws_pb2 import OutlawsAction as Action
from sixgun.v1.outlaws_pb2 import OutlawsEvent as Event
from sixgun.v1.outlaws_pb2 import OutlawsOptions as Options
from sixgun.v1.outlaws_pb2 import OutlawsView as View


class Outlaws(Game[Options, View, Action, Event]):
    name = "outlaws"
    title = "25 Outlaws"
    seats = range(2, MAX_SEATS + 1)
    score_unit = "dollars"
    rules_version = 1
    options_type = Options
    view_type = View
    action_type = Action
    event_type = Event
    tables = STANDARD

    def settle(self, options: Options) -> Options:
        rounds = options.max_rounds if options.HasField("max_rounds") else DEFAULT_ROUNDS
        if not 1 <= rounds <= MAX_ROUNDS:
            raise BadSetup(f"option max_rounds is from 1 to {MAX_ROUNDS}, not {rounds}")
        return Options(max_rounds=rounds)

    def start(
        self, options: Options, seats: int, chance: Chance, story: Story[Event] | None
    ) -> State[View]:
        self.check_seats(seats)
        table = OutlawsState(self.tables, int(seats), options.max_rounds, chance)
        if story is not None:
            table.narrator = Narrator(story, Event)
        _flow.set_up(table)
        return as_state(table)

    def sample(self, view: View, rng: Random) -> State[View]:
        return as_state(_sample.sample(view, rng))

    def all_actions(self) -> Iterable[Action]:
        return _moves.all_actions()

    def describe_view(self, view: View) -> str:
        return _text.describe_view(view)

    def describe_action(self, action: Action) -> str:
        return _text.describe_action(action, self.tables)

    def describe_event(self, event: Event, names: Sequence[str]) -> str:
        return _text.describe_event(event, names, self.tables)

    def layout(self) -> Sequence[Feature]:
        return _encoding.LAYOUT

    def encode(self, view: View) -> list[float]:
        return _encoding.encode(view)

    def _observe(self, state: Any, seat: int, row: Rows) -> None:
        observe(state, seat, row)


GAME = Outlaws()
