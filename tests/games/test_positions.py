"""Positions that are set out by name give real turns."""

from random import Random

import pytest

from sixgun import analysis
from sixgun.cards import show
from sixgun.errors import BadSetup
from sixgun.games import gunslingers, outlaws, quickdraw
from sixgun_bots.heuristic import Gunslinger, Outlaw, Shooter

HELD_UP = {"row": "3 $200 held up, 1 $50, 5 dead", "rivals": ["4 $100 robber, ? $100, ? $10"]}


def choices(turn):
    return [turn.match.game.describe(action) for action in turn.legal]


def test_gunslingers_offers_what_the_hand_and_the_table_allow():
    turn = gunslingers.position("8h Joker", street="Kc [9d] ?? ?? 2s", holster="[As]")
    assert choices(turn) == [
        *("flip street 1", "flip street 2", "flip street 3", "holster 8♥ face down"),
        "play 8♥ on street 0 and your holster 0",
        "play 8♥ on street 4 and your holster 0",
        "holster Joker face down",
    ]
    assert "Main Street: K♣ [9♦] [??] [??] 2♠" in str(turn)
    assert [len(seat.hand) for seat in turn.view.seats] == [2, 5]
    assert turn.view.deck_size == 54 - 5 - 1 - 7


def test_outlaws_bets_and_cards_follow_from_the_row_and_the_stake():
    turn = outlaws.position(
        "bet", cards="Kd As", shared="Ah", stake=40, row="6 $90 Up the Sleeve, ? $100, 2 dead"
    )
    assert choices(turn) == [
        *("fold", "check or call", "raise to $50"),
        "use outlaw 0's Up the Sleeve to swap the higher card",
        "use outlaw 0's Up the Sleeve to swap the lower card",
    ]
    view = turn.view
    assert (show(view.seats[0].cards), show(view.seats[1].cards)) == ("A♠ K♦", "?? ??")
    assert (view.seats[0].gang, view.seats[0].money, view.pot, view.bank) == (4, 190, 60, 950)


def test_quick_draw_locks_and_groups_follow_from_the_dice():
    turn = quickdraw.position("lock", dice="[As] [Ts] Ks Joker", target=1)
    assert choices(turn) == ["lock nothing", "lock die 2", "lock die 7", "lock dice 2 7"]
    assert quickdraw.locks_needed(turn.view) == 3
    turn = quickdraw.position("move", rival_dice="[Ac]", cards=["Butterfingers"])
    assert choices(turn)[-1] == "play Butterfingers on die 6"


POSITIONS = [
    (Gunslinger, gunslingers, ["Ah Kd"], {"rivals": ["?? 4c", "[2h]"]}, "flip street 0"),
    (Gunslinger, gunslingers, ["Ah"], {"rivals": ["3c"], "answering": "3c"}, "discard A♥"),
    (Gunslinger, gunslingers, ["Ah 2c"], {"answering": "7c"}, "discard 2♣"),
    (
        Gunslinger,
        gunslingers,
        [""],
        {"holster": "2c [Ad]", "rivals": ["5c"], "answering": "5c"},
        "reveal holster 1",
    ),
    (Gunslinger, gunslingers, [""], {"holster": "Ad 2c", "answering": "Jc"}, "surrender holster 1"),
    (
        Gunslinger,
        gunslingers,
        [""],
        {"street": "?? [2c] ?? ?? ??", "answering": "Qc"},
        "keep the card",
    ),
    (Outlaw, outlaws, ["draft"], {}, "pick gang 0 (1 2 3 4 5)"),
    (Outlaw, outlaws, ["pick"], {"row": "? dead, ? $50, ? $50"}, "play the hand with outlaw 1"),
    (Outlaw, outlaws, ["bet"], {"rivals": ["? $100, ? $100, ? $100"] * 3}, "check or call"),
    (Outlaw, outlaws, ["buy"], {}, "decline"),
    (Outlaw, outlaws, ["holdup"], {}, "decline"),
    (Outlaw, outlaws, ["answer"], HELD_UP, "cower"),
    (
        Outlaw,
        outlaws,
        ["duel"],
        HELD_UP | {"row": "3 $200 Dead Eye held up, ? dead, ? dead"},
        "decline",
    ),
    (
        Outlaw,
        outlaws,
        ["sheriff"],
        {"row": "3 $200 Fast Horse wanted red Ace, ? $0, ? $0", "shared": "Ah"},
        "decline",
    ),
    (Shooter, quickdraw, ["pick"], {"left": (1, 2)}, "pick gunslinger 3 (A♣ A♦ A♥ A♠)"),
    (Shooter, quickdraw, ["lock"], {"dice": "As"}, "lock die 0"),
    (
        Shooter,
        quickdraw,
        ["move"],
        {"dice": "2c 7c 3c 8c Qc 4c 9c 6c 5c"},
        "re-roll dice 0 1 2 3 4 5 6 7 8",
    ),
    (Shooter, quickdraw, ["duck"], {"cards": ["Duck"]}, "allow the card"),
    (
        Shooter,
        quickdraw,
        ["duck"],
        {"cards": ["duck"], "dice": "[As]", "answering": "As"},
        "allow the card",
    ),
    (
        Shooter,
        quickdraw,
        ["call"],
        {"answering": "2c 6d", "options": {"fouls": "called"}},
        "let the re-roll go",
    ),
]


@pytest.mark.parametrize(("bot", "game", "first", "named", "default"), POSITIONS)
def test_every_question_can_be_set_out_and_played_on(bot, game, first, named, default):
    turn = game.position(*first, **named)
    assert game.GAME.describe(turn.default) == default
    assert turn.view == game.position(*first, **named).view
    assert bot().act(turn) in turn.legal
    assert set(analysis.strategy(turn)) <= set(turn.moves)
    for move in turn.moves[:20]:
        world = turn.sample()
        assert (world.view(0), tuple(world.legal(0))) == (turn.view, turn.moves)
        world.play(0, move)
        world.rollout(Random(move), 200)


@pytest.mark.parametrize(
    ("game", "first", "named", "cause"),
    [
        (gunslingers, "Ah", {"holster": "Ah"}, "A♥ in two places"),
        (gunslingers, "Ahh", {}, "'Ahh' is not a card"),
        (gunslingers, "", {"street": "2c 3c"}, "5 cards, not 2"),
        (gunslingers, "", {"street": "2c 3c 4c 5c 6c"}, "the round is over"),
        (gunslingers, "", {"holster": "2c 3c 4c"}, "at most 2"),
        (gunslingers, "", {"answering": "Jc"}, "no legal move"),
        (gunslingers, "Ah", {"answering": "3c"}, "face up in a rival's holster"),
        (outlaws, "poker", {}, "one of draft, pick"),
        (outlaws, "bet", {"cards": "As 2c"}, "2♣ is not in the poker deck"),
        (outlaws, "bet", {"cards": "As Kd", "shared": "As"}, "A♠ in two places"),
        (outlaws, "bet", {"row": "6 $100, 6 $100, 6 $100"}, "a gang of its own"),
        (outlaws, "bet", {"row": "3 $105, ?, ?"}, r"'\$105' says nothing"),
        (outlaws, "bet", {"row": "3 $20, ?, ?"}, r"needs \$50"),
        (outlaws, "buy", {"row": "$900, $900, $0"}, r"the game has \$1,500"),
        (outlaws, "answer", {}, "must be the robber"),
        (quickdraw, "move", {"dice": "As Kh"}, "A♠ and K♥ are both on die 0"),
        (quickdraw, "move", {"dice": "[2c]"}, "2♣ cannot be locked"),
        (quickdraw, "lock", {}, "only if an unlocked die"),
        (quickdraw, "call", {"answering": "2c"}, "fouls=called"),
        (quickdraw, "move", {"cards": ["Dodge"]}, "not 'Dodge'"),
    ],
)
def test_an_impossible_position_is_refused_with_its_cause(game, first, named, cause):
    with pytest.raises(BadSetup, match=cause):
        game.position(first, **named)
