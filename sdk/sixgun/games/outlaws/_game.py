"""25 Outlaws behind the interface that all the games share."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any

from sixgun.games._variant import markdown_table, renamed, variant_page
from sixgun.games.chance import Chance
from sixgun.games.game import Feature, Game
from sixgun.games.outlaws import _data, _encoding, _flow, _moves, _sample, _text
from sixgun.games.outlaws._data import DEFAULT_ROUNDS, MAX_ROUNDS, MAX_SEATS, STANDARD
from sixgun.games.outlaws._narrator import Narrator
from sixgun.games.outlaws._observation import observe
from sixgun.games.outlaws._state import OutlawsState
from sixgun.games.outlaws._variants import checked_tables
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
    default_options = MappingProxyType({"max_rounds": DEFAULT_ROUNDS})
    option_ranges = MappingProxyType({"max_rounds": range(1, MAX_ROUNDS + 1)})
    length_options = ("max_rounds",)

    def start(
        self, options: Options, seats: int, chance: Chance, story: Story[Event] | None
    ) -> State[View]:
        self.check_seats(seats)
        table = OutlawsState(self.tables, int(seats), options.max_rounds, chance)
        if story is not None:
            table.narrator = Narrator(story, Event)
        _flow.set_up(table)
        return table

    def sample(self, view: View, rng: Random) -> State[View]:
        return _sample.sample(view, rng)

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

    observe = staticmethod(observe)  # type: ignore[assignment]

    def table_data(self) -> dict[str, Any]:
        rewards, wanted = View.Reward.Name, View.Wanted.Name
        return {
            "gangs": [list(speeds) for speeds in self.tables.gangs],
            "sheriff_speeds": {wanted(card): n for card, n in self.tables.sheriff_speeds.items()},
            "reward_counts": {rewards(card): n for card, n in self.tables.reward_counts.items()},
            "reward_names": {rewards(card): name for card, name in _data.REWARD_NAMES.items()},
            "duel_bonuses": {rewards(card): n for card, n in _data.DUEL_BONUSES.items()},
            "reward_price": _data.REWARD_PRICE,
            "chip": _data.CHIP,
            "money_to_stay": _data.MONEY_TO_STAY,
        }

    def rules_page(self) -> str:
        page = super().rules_page()
        if self.name == self.base_name:
            return page
        gangs = [" ".join(map(str, speeds)) for speeds in self.tables.gangs]
        sheriffs = zip(
            _data.WANTED_NAMES.values(), self.tables.sheriff_speeds.values(), strict=True
        )
        counts = zip(_data.REWARD_NAMES.values(), self.tables.reward_counts.values(), strict=True)
        tables = [
            markdown_table(("Gang", "Speeds"), enumerate(gangs)),
            markdown_table(("Wanted card", "Sheriff's speed"), sheriffs),
            markdown_table(("Reward card", "Count"), counts),
        ]
        return variant_page(self, page, tables)


GAME = Outlaws()
GAME.print_in_words()


def variant(
    name: str,
    *,
    title: str | None = None,
    gangs: Iterable[Iterable[int]] | None = None,
    sheriffs: Iterable[int] | Mapping[Any, int] | None = None,
    rewards: Mapping[Any, int] | None = None,
    install: str = "",
) -> Outlaws:
    """Return 25 Outlaws with other cards, for a plug-in to export. The rest stay as they are.

    `gangs` has five gangs of five speeds. `sheriffs` has a speed for each rank from 10 to Ace, or
    by card, as in {"red Ace": 6}. `rewards` has counts, as in {"Dead Eye": 4}. Tables that cannot
    work raise BadSetup.
    """
    game = renamed(GAME, name, title, install)
    game.tables = checked_tables(gangs, sheriffs, rewards)
    return game
