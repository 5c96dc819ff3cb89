"""Quick Draw behind the interface that all games share."""

from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from sixgun.errors import BadSetup
from sixgun.games._built_in_state import as_state
from sixgun.games._rows import Rows
from sixgun.games.chance import Chance
from sixgun.games.game import Feature, Game
from sixgun.games.quickdraw import _encoding, _moves, _text
from sixgun.games.quickdraw._beats import Beats
from sixgun.games.quickdraw._dice import STANDARD
from sixgun.games.quickdraw._live import Live
from sixgun.games.quickdraw._observation import observe
from sixgun.games.quickdraw._sample import sample
from sixgun.games.quickdraw._seat import Seat
from sixgun.games.quickdraw._table import Table
from sixgun.games.state import State
from sixgun.games.story import Story
from sixgun.v1.quickdraw_pb2 import QuickdrawAction as Action
from sixgun.v1.quickdraw_pb2 import QuickdrawEvent as Event
from sixgun.v1.quickdraw_pb2 import QuickdrawOptions as Options
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

_PACES: dict[int, type[Table]] = {Options.PACE_BEATS: Beats, Options.PACE_LIVE: Live}


class Quickdraw(Game[Options, View, Action, Event]):
    name = "quickdraw"
    title = "9-Shooter Quick Draw"
    seats = range(2, 3)
    score_unit = "gunslingers"
    rules_version = 1
    options_type = Options
    view_type = View
    action_type = Action
    event_type = Event
    tables = STANDARD

    def settle(self, options: Options) -> Options:
        if options.pace not in Options.Pace.values():
            raise BadSetup(f"option pace is one of beats, live, not {options.pace}")
        if options.fouls not in Options.Fouls.values():
            raise BadSetup(f"option fouls is one of refused, called, not {options.fouls}")
        return Options(
            pace=options.pace or Options.PACE_BEATS,
            fouls=options.fouls or Options.FOULS_REFUSED,
            action_cards=options.action_cards or not options.HasField("action_cards"),
        )

    def start(
        self, options: Options, seats: int, chance: Chance, story: Story[Event] | None
    ) -> State[View]:
        self.check_seats(seats)
        sides = Seat(0, self.tables), Seat(1, self.tables)
        table = _PACES[options.pace](options, sides, chance, story)
        table.deal()
        return as_state(table)

    def sample(self, view: View, rng: Random) -> State[View]:
        table = sample(_PACES[view.options.pace], view, rng)
        mine = view.seats[view.seat]
        if mine.HasField("sealed"):
            table.seal(table.seats[view.seat], self.action_id(mine.sealed))
        return as_state(table)

    def all_actions(self) -> Iterable[Action]:
        return _moves.all_actions()

    def describe_view(self, view: View) -> str:
        return _text.describe_view(view)

    def describe_action(self, action: Action) -> str:
        return _text.describe_action(action, self.tables)

    def describe_event(self, event: Event, names: Sequence[str]) -> str:
        return _text.describe_event(event, names)

    def layout(self) -> Sequence[Feature]:
        return _encoding.LAYOUT

    def encode(self, view: View) -> list[float]:
        return _encoding.encode(view)

    def _observe(self, state: Any, seat: int, row: Rows) -> None:
        observe(state, seat, row)

    def is_fair_online(self, options: Options) -> bool:
        return options.pace != Options.PACE_LIVE

    def _tidy(self, action: Action) -> None:
        if action.HasField("lock"):
            action.lock.dice.sort()
        elif action.HasField("reroll"):
            action.reroll.dice.sort()


GAME = Quickdraw()
