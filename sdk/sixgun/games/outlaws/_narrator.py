"""Every event, with its public form and, where it has a secret, its private one."""

from collections.abc import Sequence

from sixgun.cards import UNKNOWN, Card
from sixgun.games.outlaws._data import BANK_JOB, PARDON, ROW, UP_THE_SLEEVE, Phase, Reward, Wanted
from sixgun.games.outlaws._records import Duel, Showdown, duel_message, showdown_message, who
from sixgun.games.story import Story
from sixgun.v1.outlaws_pb2 import OutlawsEvent as Event
from sixgun.v1.outlaws_pb2 import OutlawsView as View


class Narrator:
    __slots__ = ("story",)

    def __init__(self, story: Story[Event]) -> None:
        self.story = story

    def gang_picked(self, seat: int, gang: int, row: list[int], put_away: tuple[int, ...]) -> None:
        public = Event.GangPicked(seat=seat, gang=gang, speeds=(0, 0, 0), put_away=(0, 0))
        private = Event.GangPicked(seat=seat, gang=gang, speeds=row, put_away=put_away)
        self.story.tell(Event(gang_picked=public), {seat: Event(gang_picked=private)})

    def round_started(self, round: int, dealer: int) -> None:
        self.story.tell(Event(round_started=Event.RoundStarted(round=round, dealer=dealer)))

    def outlaw_picked(self, outlaw: int) -> None:
        self.story.tell(Event(outlaw_picked=Event.OutlawPicked(who=who(outlaw))))

    def dealt(self, seat: int, cards: Sequence[Card]) -> None:
        public = Event.Dealt(seat=seat, cards=(UNKNOWN, UNKNOWN))
        private = Event.Dealt(seat=seat, cards=cards)
        self.story.tell(Event(dealt=public), {seat: Event(dealt=private)})

    def shared_turned(self, card: Card) -> None:
        self.story.tell(Event(shared_turned=Event.SharedTurned(card=card)))

    def bet(self, seat: int, paid: int, stake: int, raised: bool) -> None:
        self.story.tell(Event(bet=Event.Bet(seat=seat, paid=paid, stake=stake, raised=raised)))

    def folded(self, seat: int) -> None:
        self.story.tell(Event(folded=Event.Folded(seat=seat)))

    def showdown(self, showdown: Showdown) -> None:
        self.story.tell(Event(showdown=showdown_message(showdown)))

    def declined(self, seat: int, phase: Phase) -> None:
        self.story.tell(Event(declined=Event.Declined(seat=seat, phase=phase)))

    def reward_bought(self, outlaw: int, card: Reward) -> None:
        public = Event.RewardBought(who=who(outlaw))
        private = Event.RewardBought(who=who(outlaw), card=card)
        self.story.tell(Event(reward_bought=public), {outlaw // ROW: Event(reward_bought=private)})

    def card_used(self, outlaw: int, card: Reward) -> None:
        self.story.tell(Event(card_used=Event.CardUsed(who=who(outlaw), card=card)))

    def pardoned(self, outlaw: int, wanted: Sequence[Wanted]) -> None:
        used = Event.CardUsed(who=who(outlaw), card=PARDON, wanted=wanted)
        self.story.tell(Event(card_used=used))

    def card_swapped(self, outlaw: int, set_aside: Card, drawn: Card) -> None:
        public = Event.CardUsed(who=who(outlaw), card=UP_THE_SLEEVE)
        private = Event.CardUsed(
            who=who(outlaw), card=UP_THE_SLEEVE, set_aside=set_aside, drawn=drawn
        )
        self.story.tell(Event(card_used=public), {outlaw // ROW: Event(card_used=private)})

    def bank_robbed(self, outlaw: int, money: int) -> None:
        used = Event.CardUsed(who=who(outlaw), card=BANK_JOB, money=money)
        self.story.tell(Event(card_used=used))

    def holdup(self, robber: int, rival: int) -> None:
        self.story.tell(Event(holdup=View.Holdup(robber=who(robber), rival=who(rival))))

    def cowered(self, outlaw: int, money: int) -> None:
        self.story.tell(Event(cowered=Event.Cowered(who=who(outlaw), money=money)))

    def duel_started(self, duel: Duel) -> None:
        self.story.tell(Event(duel_started=duel_message(duel)))

    def duel_ended(self, duel: Duel) -> None:
        self.story.tell(Event(duel_ended=duel_message(duel)))

    def died(self, outlaw: int, money: int, reward: Reward, wanted: Sequence[Wanted]) -> None:
        died = Event.Died(who=who(outlaw), money=money, reward=reward, wanted=wanted)
        self.story.tell(Event(died=died))

    def wanted_drawn(self, outlaw: int, card: Wanted) -> None:
        self.story.tell(Event(wanted_drawn=Event.WantedDrawn(who=who(outlaw), card=card)))

    def rewards_rebuilt(self, size: int) -> None:
        self.story.tell(Event(rewards_rebuilt=Event.DeckRebuilt(size=size)))

    def wanted_rebuilt(self, size: int) -> None:
        self.story.tell(Event(wanted_rebuilt=Event.DeckRebuilt(size=size)))

    def seat_out(
        self, seat: int, money: int, rewards: Sequence[Reward], wanted: Sequence[Wanted]
    ) -> None:
        out = Event.SeatOut(seat=seat, money=money, rewards=rewards, wanted=wanted)
        self.story.tell(Event(seat_out=out))

    def game_over(self, ranks: Sequence[int], money: Sequence[int]) -> None:
        self.story.tell(Event(game_over=Event.GameOver(ranks=ranks, money=money)))
