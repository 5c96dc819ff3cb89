"""Quick Draw behind the interface that all games share."""

from collections.abc import Iterable, Mapping, Sequence
from random import Random
from types import MappingProxyType
from typing import Any

from sixgun.cards import show, words
from sixgun.games._variant import markdown_table, renamed, variant_page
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
from sixgun.games.quickdraw._variants import Cards, checked_tables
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
    default_options = MappingProxyType({"pace": "beats", "fouls": "refused", "action_cards": "on"})

    def start(
        self, options: Options, seats: int, chance: Chance, story: Story[Event] | None
    ) -> State[View]:
        self.check_seats(seats)
        sides = Seat(0, self.tables), Seat(1, self.tables)
        table = _PACES[options.pace](options, sides, chance, story)
        table.deal()
        return table

    def sample(self, view: View, rng: Random) -> State[View]:
        table = sample(_PACES[view.options.pace], view, rng)
        mine = view.seats[view.seat]
        if mine.HasField("sealed"):
            table.seal(table.seats[view.seat], self.action_id(mine.sealed))
        return table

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

    observe = staticmethod(observe)  # type: ignore[assignment]

    def reveals(self, event: Event) -> bool:
        # Everyone sees which die is fumbled, but one that falls as it was leaves no trace.
        return event.HasField("fumbled")

    def table_data(self) -> dict[str, Any]:
        return {
            "dice": [show(faces) for faces in self.tables.dice],
            "hands": [show(hand) for hand in self.tables.gunslingers.values()],
        }

    def rules_page(self) -> str:
        page = super().rules_page()
        if self.name == self.base_name:
            return page
        hands = map(words, self.tables.gunslingers.values())
        tables = [
            markdown_table(("Die", "Faces"), enumerate(map(words, self.tables.dice))),
            markdown_table(("Gunslinger", "Hand"), enumerate(hands, 1)),
        ]
        return variant_page(self, page, tables)

    def is_fair_online(self, options: Options) -> bool:
        return options.pace != Options.PACE_LIVE

    def _tidy(self, action: Action) -> None:
        if action.HasField("lock"):
            action.lock.dice.sort()
        elif action.HasField("reroll"):
            action.reroll.dice.sort()


GAME = Quickdraw()
GAME.print_in_words()


def variant(
    name: str,
    *,
    title: str | None = None,
    dice: Iterable[Cards] | None = None,
    hands: Iterable[Cards] | Mapping[int, Cards] | None = None,
    install: str = "",
) -> Quickdraw:
    """Return Quick Draw with other dice or hands, for a plug-in to export.

    `dice` has the six faces of each of nine dice, such as "2c 6s 8h Td Kh As". `hands` has all
    twelve gunslingers' hands, or some of them by number. Tables that cannot work raise BadSetup.
    """
    game = renamed(GAME, name, title, install)
    game.tables = checked_tables(dice, hands)
    return game
