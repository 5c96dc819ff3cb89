"""Monster Gunslingers behind the interface that all games share."""

from collections.abc import Iterable, Sequence
from random import Random
from types import MappingProxyType

from sixgun.games.chance import Chance
from sixgun.games.game import Feature, Game
from sixgun.games.gunslingers import _encoding, _sample, _text
from sixgun.games.gunslingers._data import MAX_ROUNDS, MAX_SEATS, Action, Event, Options, View
from sixgun.games.gunslingers._moves import MOVES, action_for
from sixgun.games.gunslingers._narrator import Narrator
from sixgun.games.gunslingers._observation import observe
from sixgun.games.gunslingers._state import GunslingersState
from sixgun.games.state import State
from sixgun.games.story import Story


class Gunslingers(Game[Options, View, Action, Event]):
    name = "gunslingers"
    title = "Monster Gunslingers"
    seats = range(2, MAX_SEATS + 1)
    score_unit = "points"
    rules_version = 1
    options_type = Options
    view_type = View
    action_type = Action
    event_type = Event
    default_options = MappingProxyType({"rounds": 1})
    option_ranges = MappingProxyType({"rounds": range(1, MAX_ROUNDS + 1)})
    length_options = ("rounds",)

    def start(
        self, options: Options, seats: int, chance: Chance, story: Story[Event] | None
    ) -> State[View]:
        self.check_seats(seats)
        state = GunslingersState(options.rounds, int(seats), chance)
        state.start_round(None if story is None else Narrator(story, Event))
        return state

    def sample(self, view: View, rng: Random) -> State[View]:
        return _sample.sample(view, rng)

    def all_actions(self) -> Iterable[Action]:
        return map(action_for, MOVES)

    def describe_view(self, view: View) -> str:
        return _text.describe_view(view)

    def describe_action(self, action: Action) -> str:
        return _text.describe_action(action)

    def describe_event(self, event: Event, names: Sequence[str]) -> str:
        return _text.describe_event(event, names)

    def layout(self) -> Sequence[Feature]:
        return _encoding.LAYOUT

    def encode(self, view: View) -> list[float]:
        return _encoding.encode(view)

    observe = staticmethod(observe)  # type: ignore[assignment]

    def _tidy(self, action: Action) -> None:
        # An empty target is the same as none.
        for use in (action.play, action.holster):
            if use.HasField("target") and not use.target.ListFields():
                use.ClearField("target")


GAME: Game[Options, View, Action, Event] = Gunslingers()
GAME.print_in_words()
