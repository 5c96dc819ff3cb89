"""All that lies on the table. The rules that change it are in the modules beside this one."""

from collections.abc import Sequence
from typing import Final

from sixgun.cards import UNKNOWN, Card
from sixgun.games.chance import Chance
from sixgun.games.outlaws._data import (
    ALL_MONEY,
    DRAFT,
    MAX_ROUNDS,
    NO_REWARD,
    ROW,
    CardTables,
    Phase,
    Reward,
    Wanted,
)
from sixgun.games.outlaws._narrator import Narrator
from sixgun.games.outlaws._records import NOBODY, Bet, Duel, Showdown
from sixgun.games.state import State, rank_by
from sixgun.support.native import i64, mypyc_attr
from sixgun.v1.outlaws_pb2 import OutlawsView as View

NO_GANG: Final = -1


@mypyc_attr(serializable=True)
class Table(State[View]):
    """Lists hold only values that never change, so that a copy of each list is a full copy.

    An outlaw's number is 3 * seat + its place in the row. The dead, and the outlaws of a seat that
    is out, hold no money and no cards. A deck's top card is its last.
    """

    __slots__ = (
        *("actors", "tables", "chance", "narrator", "max_rounds", "phase", "moves", "waiting"),
        *("round", "dealer", "order", "bank", "holdup", "duel", "showdown"),
        *("gangs", "put_away", "living", "out_in_round"),
        *("speeds", "speed_shown", "money", "played", "wanted", "rewards", "drawn_from"),
        *("playing", "hands", "set_aside", "bets", "contenders", "shared", "pot", "stake"),
        *("betting", "poker_deck", "reward_deck", "reward_discards", "reward_rebuilds"),
        *("wanted_deck", "wanted_discards", "wanted_rebuilds"),
    )

    def __init__(self, tables: CardTables, seats: int, max_rounds: int, chance: Chance) -> None:
        self.tables = tables
        self.chance = chance
        self.narrator: Narrator | None = None
        self.max_rounds = max_rounds
        self.phase: Phase = DRAFT
        self.actors: tuple[int, ...] = ()
        self.moves: tuple[int, ...] = ()
        self.waiting: tuple[int, ...] = ()

        self.round = 0
        self.dealer = 0
        self.order = tuple(range(seats))
        """The seats that are in, from the dealer's left round to the dealer."""
        self.bank = ALL_MONEY
        self.holdup: tuple[int, int] | None = None
        """The robber and the rival, while a holdup is under way."""
        self.duel: Duel | None = None
        self.showdown: Showdown | None = None

        # By seat.
        self.gangs = [NO_GANG] * seats
        self.put_away: list[tuple[int, ...]] = [()] * seats
        self.living: list[tuple[int, ...]] = [()] * seats
        self.out_in_round = [0] * seats

        # By outlaw.
        outlaws = ROW * seats
        self.speeds = [0] * outlaws
        self.speed_shown = [False] * outlaws
        self.money = [0] * outlaws
        self.played = [False] * outlaws
        self.wanted: list[tuple[Wanted, ...]] = [()] * outlaws
        self.rewards = [NO_REWARD] * outlaws
        self.drawn_from = [0] * outlaws
        """What `reward_rebuilds` was when the outlaw drew the card that it holds."""

        self.reward_deck: list[Reward] = []
        self.reward_discards: tuple[Reward, ...] = ()
        self.reward_rebuilds = 0
        self.wanted_deck: list[Wanted] = []
        self.wanted_discards: tuple[Wanted, ...] = ()
        self.wanted_rebuilds = 0
        self.pot = 0
        self.clear_hand()

    def clear_hand(self) -> None:
        seats = len(self.gangs)
        self.playing = [NOBODY] * seats
        self.hands: list[tuple[Card, ...]] = [()] * seats
        self.set_aside: list[tuple[Card, ...]] = [()] * seats
        self.bets = [0] * seats
        self.betting: tuple[Bet, ...] = ()
        self.contenders: tuple[int, ...] = ()
        """The seats that were dealt in and have not folded, in order."""
        self.shared: Card = UNKNOWN
        self.stake = 0
        self.poker_deck: list[Card] = []

    def purse(self, seat: i64) -> int:
        money, first = self.money, ROW * seat
        return money[first] + money[first + 1] + money[first + 2]

    def scores(self) -> Sequence[int]:
        return [self.purse(seat) for seat in range(len(self.gangs))]

    def is_out(self, seat: i64) -> bool:
        return self.out_in_round[seat] > 0

    def ranks(self) -> Sequence[int]:
        # A sudden winner needs no case of its own: it is the only seat with $100.
        lasted = [round or MAX_ROUNDS + 1 for round in self.out_in_round]
        return rank_by(list(zip(lasted, self.scores(), strict=True)))

    def copy_into(self, twin: "Table") -> None:
        """Set every field of a table that has none yet."""
        twin.tables = self.tables
        twin.chance = self.chance
        twin.narrator = None
        twin.max_rounds = self.max_rounds
        twin.phase = self.phase
        twin.actors = self.actors
        twin.moves = self.moves
        twin.waiting = self.waiting
        twin.round = self.round
        twin.dealer = self.dealer
        twin.order = self.order
        twin.bank = self.bank
        twin.holdup = self.holdup
        twin.duel = self.duel
        twin.showdown = self.showdown
        twin.gangs = self.gangs[:]
        twin.put_away = self.put_away[:]
        twin.living = self.living[:]
        twin.out_in_round = self.out_in_round[:]
        twin.speeds = self.speeds[:]
        twin.speed_shown = self.speed_shown[:]
        twin.money = self.money[:]
        twin.played = self.played[:]
        twin.wanted = self.wanted[:]
        twin.rewards = self.rewards[:]
        twin.drawn_from = self.drawn_from[:]
        twin.playing = self.playing[:]
        twin.hands = self.hands[:]
        twin.set_aside = self.set_aside[:]
        twin.bets = self.bets[:]
        twin.betting = self.betting
        twin.contenders = self.contenders
        twin.shared = self.shared
        twin.pot = self.pot
        twin.stake = self.stake
        twin.poker_deck = self.poker_deck[:]
        twin.reward_deck = self.reward_deck[:]
        twin.reward_discards = self.reward_discards
        twin.reward_rebuilds = self.reward_rebuilds
        twin.wanted_deck = self.wanted_deck[:]
        twin.wanted_discards = self.wanted_discards
        twin.wanted_rebuilds = self.wanted_rebuilds
