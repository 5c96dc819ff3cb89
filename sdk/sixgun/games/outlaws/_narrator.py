"""Every event, with its public form and, where it has a secret, its private one."""

from collections.abc import Sequence

from sixgun.cards import Card
from sixgun.games._story_writer import StoryWriter
from sixgun.games.outlaws._data import BANK_JOB, PARDON, ROW, UP_THE_SLEEVE, Phase, Reward, Wanted
from sixgun.games.outlaws._records import Duel, Showdown, who
from sixgun.v1 import _encode_outlaws as encode


class Narrator(StoryWriter):
    __slots__ = ()

    def gang_picked(self, seat: int, gang: int, row: list[int], put_away: tuple[int, ...]) -> None:
        public = encode.event_gang_picked(seat, gang, speeds=(0, 0, 0), put_away=(0, 0))
        self.tell_secret(seat, encode.event_gang_picked(seat, gang, row, put_away), public)

    def round_started(self, round: int, dealer: int) -> None:
        self.tell(encode.event_round_started(round, dealer))

    def outlaw_picked(self, outlaw: int) -> None:
        self.tell(encode.event_outlaw_picked(who(outlaw)))

    def dealt(self, seat: int, cards: Sequence[Card]) -> None:
        public = encode.event_dealt(seat, cards=(0, 0))
        self.tell_secret(seat, encode.event_dealt(seat, cards), public)

    def shared_turned(self, card: Card) -> None:
        self.tell(encode.event_shared_turned(card))

    def bet(self, seat: int, paid: int, stake: int, raised: bool) -> None:
        self.tell(encode.event_bet(seat, paid, stake, raised))

    def folded(self, seat: int) -> None:
        self.tell(encode.event_folded(seat))

    def showdown(self, showdown: Showdown) -> None:
        self.tell(encode.event_showdown(showdown.encoded()))

    def declined(self, seat: int, phase: Phase) -> None:
        self.tell(encode.event_declined(seat, phase))

    def reward_bought(self, outlaw: int, card: Reward) -> None:
        public = encode.event_reward_bought(who(outlaw))
        self.tell_secret(outlaw // ROW, encode.event_reward_bought(who(outlaw), card), public)

    def card_used(self, outlaw: int, card: Reward) -> None:
        self.tell(encode.event_card_used(who(outlaw), card))

    def pardoned(self, outlaw: int, wanted: Sequence[Wanted]) -> None:
        self.tell(encode.event_card_used(who(outlaw), PARDON, wanted=wanted))

    def card_swapped(self, outlaw: int, set_aside: Card, drawn: Card) -> None:
        public = encode.event_card_used(who(outlaw), UP_THE_SLEEVE)
        private = encode.event_card_used(who(outlaw), UP_THE_SLEEVE, set_aside, drawn)
        self.tell_secret(outlaw // ROW, private, public)

    def bank_robbed(self, outlaw: int, money: int) -> None:
        self.tell(encode.event_card_used(who(outlaw), BANK_JOB, money=money))

    def holdup(self, robber: int, rival: int) -> None:
        self.tell(encode.event_holdup(encode.view_holdup(who(robber), who(rival))))

    def cowered(self, outlaw: int, money: int) -> None:
        self.tell(encode.event_cowered(who(outlaw), money))

    def duel_started(self, duel: Duel) -> None:
        self.tell(encode.event_duel_started(duel.encoded()))

    def duel_ended(self, duel: Duel) -> None:
        self.tell(encode.event_duel_ended(duel.encoded()))

    def died(self, outlaw: int, money: int, reward: Reward, wanted: Sequence[Wanted]) -> None:
        self.tell(encode.event_died(who(outlaw), money, reward, wanted))

    def wanted_drawn(self, outlaw: int, card: Wanted) -> None:
        self.tell(encode.event_wanted_drawn(who(outlaw), card))

    def rewards_rebuilt(self, size: int) -> None:
        self.tell(encode.event_rewards_rebuilt(size))

    def wanted_rebuilt(self, size: int) -> None:
        self.tell(encode.event_wanted_rebuilt(size))

    def seat_out(
        self, seat: int, money: int, rewards: Sequence[Reward], wanted: Sequence[Wanted]
    ) -> None:
        self.tell(encode.event_seat_out(seat, money, rewards, wanted))

    def game_over(self, ranks: Sequence[int], money: Sequence[int]) -> None:
        self.tell(encode.event_game_over(ranks, money))
