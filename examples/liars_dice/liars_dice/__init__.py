"""Liar's Dice for 2 to 6 seats, as a Sixgun plug-in. rules.md says how it is played."""

from collections.abc import Sequence
from random import Random

from sixgun import games
from sixgun.games import Feature, Game
from sixgun.games.chance import Chance, RandomChance
from sixgun.games.story import Story

from .liars_dice_pb2 import Action, Bid, Cup, Event, Options, View
from .table import FACES, MOST_BIDS, MOST_DICE, MOST_SEATS, Table, bid_of, move_of


class LiarsDice(Game[Options, View, Action, Event]):
    name = "liars_dice"
    title = "Liar's Dice"
    seats = range(2, MOST_SEATS + 1)
    score_unit = "dice"
    options_type, view_type, action_type, event_type = Options, View, Action, Event
    default_options = {"dice": MOST_DICE}
    option_ranges = {"dice": range(1, MOST_DICE + 1)}
    length_options = ("dice",)

    def all_actions(self) -> list[Action]:
        bids = map(bid_of, range(1, MOST_BIDS + 1))
        return [Action(), *(Action(count=count, face=face) for count, face in bids)]

    def start(
        self, options: Options, seats: int, chance: Chance, story: Story[Event] | None
    ) -> Table:
        table = Table([(0,) * options.dice] * seats, chance.stream("dice"), story)
        table.roll(opener=0)
        return table

    def sample(self, view: View, rng: Random) -> Table:
        cups = [tuple(sorted(die or rng.randint(1, FACES) for die in c.dice)) for c in view.cups]
        table = Table(cups, RandomChance(rng), None)
        table.bids = tuple((bid.seat, move_of(bid.count, bid.face)) for bid in view.bids)
        table.out = tuple(view.out)
        table.actors = (view.actor,) if view.HasField("actor") else ()
        if view.HasField("last_showdown"):
            last = view.last_showdown
            bid = last.bid.seat, move_of(last.bid.count, last.bid.face)
            table.last = last.caller, bid, [tuple(cup.dice) for cup in last.cups], last.loser
        return table

    def describe_action(self, action: Action) -> str:
        return f"bid {_claim(action)}" if action.count else "call liar"

    def describe_event(self, event: Event, names: Sequence[str]) -> str:
        match event.WhichOneof("kind"):
            case "rolled":
                return f"{names[event.rolled.seat]} rolls {_faces(event.rolled.cup)}."
            case "bid":
                return f"{names[event.bid.seat]} bids {_claim(event.bid)}."
            case "showdown":
                shown = event.showdown
                found = sum(die == shown.bid.face for cup in shown.cups for die in cup.dice)
                caller, loser = names[shown.caller], names[shown.loser]
                return f"{caller} calls liar, and the count is {found}. {loser} loses a die."
        return ""

    def describe_view(self, view: View) -> str:
        lines = [f"Seat {seat}: {_faces(cup) or 'out'}" for seat, cup in enumerate(view.cups)]
        return "\n".join([*lines, f"Bids: {', '.join(map(_claim, view.bids)) or 'none'}"])

    def layout(self) -> list[Feature]:
        return [
            Feature("own_faces", FACES, "how many of the seat's dice show each face, over 5"),
            Feature("dice", MOST_SEATS, "each seat's dice over 5, from the viewer round the table"),
            Feature("bids", MOST_BIDS, "1 for each bid of this round, at its action's id less 1"),
        ]

    def encode(self, view: View) -> list[float]:
        cups = [*view.cups[view.seat :], *view.cups[: view.seat]]
        own = [list(cups[0].dice).count(face) / MOST_DICE for face in range(1, FACES + 1)]
        dice = [len(cup.dice) / MOST_DICE for cup in cups] + [0.0] * (MOST_SEATS - len(cups))
        made = {move_of(bid.count, bid.face) for bid in view.bids}
        return own + dice + [float(move in made) for move in range(1, MOST_BIDS + 1)]


def _claim(bid: Action | Bid) -> str:
    face = ("one", "two", "three", "four", "five", "six")[bid.face - 1]
    plural = "" if bid.count == 1 else "es" if face == "six" else "s"
    return f"{bid.count} {face}{plural}"


def _faces(cup: Cup) -> str:
    return " ".join(str(die or "?") for die in cup.dice)


GAME = LiarsDice()


class Bot(games.Bot[Options, View, Action, Event]):
    game = GAME
