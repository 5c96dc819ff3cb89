"""What each of a seat's moves is worth, from its own view alone."""

from collections.abc import Sequence
from math import comb

from sixgun.games import quickdraw
from sixgun.games.quickdraw import BUTTERFINGERS, FAN_THE_HAMMER, GAME, HEAD_START, Action, View
from sixgun.games.quickdraw.model.files import arrays
from sixgun.games.quickdraw.model.race import Doubles, race

DUCKED = 0.4
"""How often a card that is played on a rival is taken to meet a Duck."""
_MARGIN = 2e-4
"""A card is kept unless playing it gains this much, which is above the tables' rounding."""

_ACTIONS = list(GAME.all_actions())
_KINDS = [action.WhichOneof("kind") for action in _ACTIONS]
_DICE = [frozenset((*action.lock.dice, *action.reroll.dice)) for action in _ACTIONS]


def values(view: View, legal: Sequence[int], also: int | None = None) -> dict[int, float]:
    """The seat's chance of winning after each move that is worth a look, and after `also`."""
    asked = view.seats[view.seat].asked
    if asked == View.QUESTION_PICK:
        # All three must be killed in any order. The hardest goes first only to settle the tie.
        return {move: 1e-6 * race(_ACTIONS[move].pick.gunslinger).length for move in legal}
    duel = _Duel(view)
    if _is_last_chance(view):
        return {move: duel.last_chance(move) for move in legal}
    if asked == View.QUESTION_LOCK:
        return {move: duel.lock(_DICE[move]) for move in legal}
    found = duel.rerolls(legal, also) if asked == View.QUESTION_MOVE else {}
    for move in legal:
        if _KINDS[move] != "reroll":
            found[move] = duel.other(_ACTIONS[move])
    return found


def _is_last_chance(view: View) -> bool:
    """Whether the seat is behind, with time for at most this roll and one lock before the limit."""
    mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
    left = {View.QUESTION_MOVE: 2, View.QUESTION_LOCK: 1}.get(mine.asked)
    return mine.gunslingers_left < theirs.gunslingers_left and view.limit - view.elapsed == left


class _Duel:
    """The timing table has the seat's chance by lives, cards in hand and both seats' stages."""

    def __init__(self, view: View) -> None:
        self.view = view
        self.mine, self.theirs = mine, theirs = view.seats[view.seat], view.seats[1 - view.seat]
        self.race, self.rival_race = race(theirs.out.number), race(mine.out.number)
        self.faces, self.rival_faces = mine.faces[:], theirs.faces[:]
        self.here = self.after_roll = self.race.spread(self.faces)
        self.there = self.rival_race.spread(self.rival_faces)
        tables = arrays("quickdraw")
        self.roll: Doubles = tables["roll"]
        self.timing = tables["timing"][mine.gunslingers_left - 1, theirs.gunslingers_left - 1]
        held = mine.cards[:]
        # Against a rival who locks early, a Butterfingers is about as good as a Head Start.
        self.delays = held.count(HEAD_START) + held.count(BUTTERFINGERS) * bool(theirs.locked)
        self.fans = held.count(FAN_THE_HAMMER)

    def chance(
        self, mine: Doubles, theirs: Doubles, lead: int, delays: int = 0, fans: int = 0
    ) -> float:
        """With `lead` more rolls for us than for the rival, and with some of our cards spent."""
        for _ in range(lead):
            mine = mine @ self.roll
        for _ in range(-lead):
            theirs = theirs @ self.roll
        return float(mine @ self.timing[self.delays - delays, self.fans - fans] @ theirs) / 0xFFFF

    def _rolling(self, mine: Doubles, theirs: Doubles, wait: int, **spent: int) -> float:
        """After a beat in which our dice come to `mine`, and the rival rolls unless it waits."""
        return self.chance(mine, theirs, self.theirs.wait + wait - 1, **spent)

    def rerolls(self, legal: Sequence[int], also: int | None) -> dict[int, float]:
        hopeful = self._hopeful()
        groups = [hopeful] if self.mine.fan else quickdraw.matching_groups(self.view)
        fair = [hopeful.intersection(group) for group in groups]
        rolls = [move for move in legal if _KINDS[move] == "reroll"]
        tried = [move for move in rolls if any(_DICE[move] <= group for group in fair)] or rolls[:1]
        left = {move: self.race.rolls_left(self.faces, _DICE[move]) for move in tried}
        best = min(left, key=left.__getitem__)
        if also is not None and also in rolls:
            left[also] = self.race.rolls_left(self.faces, _DICE[also])
            if not self.mine.fan and not any(_DICE[also].issubset(group) for group in groups):
                # A foul that is called loses this roll and the next.
                left[also] = self.race.rolls_left(self.faces) + 1
        self.after_roll = self.race.spread(self.faces, _DICE[best])
        value = self._rolling(self.after_roll, self.there, 0)
        per_roll = max(1e-4, self._rolling(self.after_roll, self.there, 1) - value)
        return {move: value - per_roll * (rolls - left[best]) for move, rolls in left.items()}

    def lock(self, dice: frozenset[int]) -> float:
        if len(dice) == quickdraw.locks_needed(self.view):
            return self.chance(self.here, self.there, 0) + _MARGIN
        if self.here[0]:
            # The hand is there to be locked. Putting that off gives the rival a roll.
            return self.chance(self.here, self.there, -1) - self._stall()
        if dice and not self.mine.locked:
            duels = (self.mine.gunslingers_left + self.theirs.gunslingers_left) / 1.5
            return -self._threat(BUTTERFINGERS) / duels - 1e-6 * len(dice)
        return -1e-6 * len(dice)

    def last_chance(self, move: int) -> float:
        """Only a whole hand, at once, can still tie the match."""
        tie = 0.5 * (self.theirs.gunslingers_left - self.mine.gunslingers_left == 1)
        if _KINDS[move] == "lock":
            return tie * (len(_DICE[move]) == quickdraw.locks_needed(self.view))
        if _KINDS[move] != "reroll":
            return tie * float(self.here[0])
        return tie * float(self.race.spread(self.faces, _DICE[move])[0])

    def _stall(self) -> float:
        """What is lost by leaving a hand unlocked as the rival locks its own."""
        table = self.timing[self.delays, self.fans]
        return float(self.there[0] * (int(table[0, 0]) - int(table[1, 0]))) / 0xFFFF

    def other(self, action: Action) -> float:
        """A card, an answer to one, or a call."""
        lead = self.theirs.wait - self.mine.wait
        match action.WhichOneof("kind"):
            case "fan_the_hammer":
                fanned = self.race.spread(self.faces, self._hopeful())
                rolled = self.after_roll if self.mine.fan else fanned
                return self._rolling(rolled, self.there, 0, fans=1) - _MARGIN
            case "head_start":
                return self._hinder(self.there, 2)
            case "butterfingers":
                die = action.butterfingers.die
                return self._hinder(self.rival_race.spread(self.rival_faces, [die]), 0)
            case "allow":
                card, kept = self.view.pending[0], self._threat(HEAD_START) / 2
                if card.card == HEAD_START:
                    return self.chance(self.here, self.there, lead - 2) + kept
                return (
                    self.chance(self.race.spread(self.faces, [card.die]), self.there, lead) + kept
                )
            case "call_foul":
                # In `live`, a call is weighed against a re-roll, so both start from that roll.
                ahead = lead - (self.mine.asked == View.QUESTION_MOVE)
                if quickdraw.is_foul(self.theirs.last_reroll):
                    return self.chance(self.after_roll, self.there, ahead + 2) + _MARGIN
                return self.chance(self.after_roll, self.there, ahead - 1) - _MARGIN
        return self.chance(self.here, self.there, lead)

    def _hinder(self, theirs: Doubles, wait: int) -> float:
        hit = self._rolling(self.after_roll, theirs, wait, delays=1)
        missed = self._rolling(self.after_roll, self.there, 0, delays=1)
        # A wait that is running already stops the rival, and the card can follow it.
        return (1 - DUCKED) * hit + DUCKED * missed - _MARGIN * (1 + 5 * self.theirs.wait)

    def _hopeful(self) -> frozenset[int]:
        """The dice that can help and do not yet."""
        return frozenset(die for die in self.race.dice if self.faces[die] not in self.race.wanted)

    def _threat(self, card: int) -> float:
        """The chance that the rival holds this card, times what such a card is worth."""
        unseen, held = quickdraw.unseen_action_cards(self.view), len(self.theirs.cards)
        lacks = comb(sum(each != card for each in unseen), held) / comb(len(unseen), held)
        worth = (
            self.race.start @ (1.0 * self.timing[1, 0] - self.timing[0, 0]) @ self.rival_race.start
        )
        return (1 - lacks) * float(worth) / 0xFFFF / (1 - DUCKED)
