"""Each action's integer id. Logs and trained models rely on these: new ones go at the end."""

from collections.abc import Iterator
from typing import Final

from sixgun.games.outlaws._data import (
    CHIP,
    MAX_SEATS,
    MAX_STAKE,
    REWARD_COUNTS,
    ROW,
    UP_THE_SLEEVE,
)
from sixgun.v1.outlaws_pb2 import OutlawsAction as Action

PICK_GANG: Final = 0  # + gang
PICK_OUTLAW: Final = 5  # + place in the row
CALL: Final = 8
FOLD: Final = 9
RAISE_TO: Final = 9  # + the new stake in chips, from 1
DECLINE: Final = 15
BUY_REWARD: Final = 16  # + place
COWER: Final = 19
FIGHT: Final = 20
USE_CARD: Final = 18  # + 3 * card, from 1, + place
SLEEVE_SECOND_CARD: Final = 42  # + place
HOLD_UP: Final = 45  # + 3 * the rival's number + the robber's place


def all_actions() -> Iterator[Action]:
    places = range(ROW)
    for gang in range(MAX_SEATS):
        yield Action(pick_gang=Action.PickGang(gang=gang))
    for place in places:
        yield Action(pick_outlaw=Action.PickOutlaw(outlaw=place))
    yield Action(call=Action.Call())
    yield Action(fold=Action.Fold())
    for stake in range(CHIP, MAX_STAKE + 1, CHIP):
        yield Action(raise_to=Action.RaiseTo(stake=stake))
    yield Action(decline=Action.Decline())
    for place in places:
        yield Action(buy=Action.Buy(outlaw=place))
    yield Action(cower=Action.Cower())
    yield Action(fight=Action.Fight())
    for card in REWARD_COUNTS:
        for place in places:
            yield Action(use_card=Action.UseCard(outlaw=place, card=card))
    for place in places:
        yield Action(use_card=Action.UseCard(outlaw=place, card=UP_THE_SLEEVE, card_index=1))
    for seat in range(MAX_SEATS):
        for rival in places:
            for place in places:
                yield Action(
                    hold_up=Action.HoldUp(outlaw=place, rival_seat=seat, rival_outlaw=rival)
                )
