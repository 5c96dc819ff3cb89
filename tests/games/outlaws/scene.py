"""A stacked table, set out and played in the words of the game."""

from random import Random

from sixgun import cards
from sixgun.games import EVERYTHING, PUBLIC
from sixgun.games.chance import Chance, Stream
from sixgun.games.outlaws import GAME, View
from sixgun.games.outlaws._choices import ask_again
from sixgun.games.story import Story
from tests.games.outlaws.secrets_and_sums import check

# With the Ace of spades shared, the first four of these tie.
TIED_HANDS = ("Kc 10d", "Kd 10h", "Kh 10s", "Ks 10c", "Qc Jd")


def reward(name):
    return View.Reward.Value("REWARD_" + name.upper().replace(" ", "_"))


def wanted(name):
    return View.Wanted.Value("WANTED_" + name.upper().replace(" ", "_"))


class _Stacked(Chance, Stream):
    """Leaves every deck in order but the poker deck, and rolls the dice that it was given."""

    def __init__(self):
        self.deal = []
        self.dice = []
        self.label = ""

    def stream(self, label):
        self.label = label
        return self

    def below(self, bound):
        return self.dice.pop(0) - 1

    def shuffle(self, items):
        if self.label.startswith("poker/"):
            items[:] = [card for card in items if card not in self.deal] + self.deal[::-1]

    def copy(self):
        return self


class Scene:
    """Starts at the first pick of round 1. Seat n has gang n, with its three slowest in the row:
    1 2 3, 2 2 3, 1 1 3, 1 3 3 and 2 2 2. An outlaw is a pair of its seat and its place.
    """

    def __init__(self, seats=2, *, draft=True, **options):
        self.seats = seats
        self.luck = _Stacked()
        self.story = Story()
        self.table = GAME.start(GAME.options(options), seats, self.luck, self.story)
        self.stack(*TIED_HANDS[:seats], shared="As")
        for seat in range(seats * draft):
            self.table.play(seat, self.table.default(seat))

    # Setting out

    def stack(self, *hands, shared, then=""):
        self.luck.deal = cards.parse(" ".join([shared, *hands, then]))

    def dice(self, *rolls):
        """The attacker's and the defender's, by turns."""
        self.luck.dice = list(rolls)

    def give(self, who, name):
        self.table.reward_deck.remove(reward(name))
        self.table.rewards[3 * who[0] + who[1]] = reward(name)
        self._settle()

    def want(self, who, *names):
        for name in names:
            self.table.wanted_deck.remove(wanted(name))
        self.table.wanted[3 * who[0] + who[1]] = tuple(sorted(map(wanted, names)))
        self._settle()

    def top_wanted(self, name):
        self.table.wanted_deck.sort(key=lambda card: card == wanted(name))

    def set_money(self, seat, *row):
        """The bank makes up the difference. None stands for a dead outlaw."""
        table = self.table
        table.bank += table.purse(seat) - sum(filter(None, row))
        table.money[3 * seat : 3 * seat + 3] = [money or 0 for money in row]
        table.living[seat] = tuple(3 * seat + at for at in range(3) if row[at] is not None)
        self._settle()

    def _settle(self):
        ask_again(self.table, self.table.actors[0])
        check(self.table)

    # Playing

    def play(self, seat, words):
        assert self.table.actors == (seat,)
        moves = dict(zip(self.choices, self.table.legal(seat), strict=True))
        self.story.events.clear()
        self.table.play(seat, moves[words])
        check(self.table)
        for viewer in (*range(self.seats), PUBLIC):
            world = GAME.sample(self.view(viewer), Random(0))
            check(world)
            assert world.view(viewer) == self.view(viewer)
            assert world.legal(viewer) == self.table.legal(viewer)

    def play_default(self):
        (seat,) = self.table.actors
        self.play(seat, str(GAME.action(self.table.default(seat))))

    def skip_to(self, phase):
        """Play default moves, at least one, until this kind of question is asked."""
        self.play_default()
        while self.asked[1] != phase:
            self.play_default()

    def hold_up(self, robber, rival):
        if self.asked[1] != "holdup":
            self.skip_to("holdup")
        words = f"hold up seat {rival[0]}'s outlaw {rival[1]} with outlaw {robber[1]}"
        self.play(robber[0], words)

    def use(self, who, name):
        self.play(who[0], f"use outlaw {who[1]}'s {name}")

    # Looking

    @property
    def asked(self):
        view = self.view()
        phase = View.Phase.Name(view.phase).removeprefix("PHASE_").lower()
        return view.actor if view.HasField("actor") else None, phase

    @property
    def choices(self):
        return [str(GAME.action(move)) for move in self.table.legal(self.table.actors[0])]

    def view(self, viewer=PUBLIC):
        return self.table.view(viewer)

    def outlaw(self, who, viewer=PUBLIC):
        return self.view(viewer).seats[who[0]].outlaws[who[1]]

    def money(self, seat):
        row = self.view(EVERYTHING).seats[seat].outlaws
        return [outlaw.money if outlaw.alive else None for outlaw in row]

    def hand(self, seat, viewer=PUBLIC):
        return cards.show(self.view(viewer).seats[seat].cards)

    def told(self, viewer=PUBLIC):
        """What the last move brought about."""
        return [str(told.seen_by(viewer)) for told in self.story.events]
