"""The dice, the gunslingers and the action cards. These three tables are Sixgun's own."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Final, TypeAlias

from sixgun.cards import Card, parse
from sixgun.v1.quickdraw_pb2 import QuickdrawView as View

DICE: Final[tuple[tuple[Card, ...], ...]] = tuple(
    tuple(parse(faces))
    for faces in (
        "2c 6s 8h Td Kh As",
        "6d 7c 9h Ts Jd Ah",
        "3c 6h 8s Jh Qd Ks",
        "3h 5d 7s 8c Qs Kc",
        "5s 9d Th Js Qc Ad",
        "4c 7h 8d 9s Qh Kd",
        "2d 4s 5h 7d 9c Ac",
        "2s 3d 4h 6c Jc X1",
        "2h 3s 4d 5c Tc X2",
    )
)
"""The six faces of each die."""
SIDES: Final = 6
LONGEST_HAND: Final = 5

_HANDS: Final = (
    "Ts Js Qs Ks As",
    "5h 6h 7h 8h 9h",
    "Ac Ad Ah As",
    "7c 7d 7h 7s",
    "2c 2s Jd Jh Js",
    "Kc Kd Kh 9c 9d",
    "3d 6d 9d Qd Kd",
    "2c 4c 8c Jc Qc",
    "4c 5d 6s 7d 8s",
    "9h Td Jc Qh Ks",
    "Qd Qh Qs 4s 2h",
    "Ac Ah 8c 8d 5s",
)
GUNSLINGERS: Final[Mapping[int, tuple[Card, ...]]] = MappingProxyType(
    {number: tuple(parse(hand)) for number, hand in enumerate(_HANDS, 1)}
)
"""The hand that each gunslinger shows, by its number."""

ActionCard: TypeAlias = View.ActionCard.ValueType

HEAD_START: Final = View.ACTION_CARD_HEAD_START
BUTTERFINGERS: Final = View.ACTION_CARD_BUTTERFINGERS
FAN_THE_HAMMER: Final = View.ACTION_CARD_FAN_THE_HAMMER
DUCK: Final = View.ACTION_CARD_DUCK

ACTION_DECK: Final = tuple(sorted((HEAD_START, BUTTERFINGERS, FAN_THE_HAMMER, DUCK) * 3))

HAND_SIZE: Final = 3
"""Of gunslingers, and of action cards."""
