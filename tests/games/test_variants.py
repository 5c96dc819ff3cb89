"""Outlaws and Quick Draw with other card tables."""

import copy
import json
import pickle
import re
import sys
from collections import Counter
from itertools import combinations
from random import Random

import numpy as np
import pytest

from sixgun import cards
from sixgun.errors import BadSetup
from sixgun.games import EVERYTHING, PUBLIC, outlaws, quickdraw, turn_at
from sixgun.games.chance import RandomChance
from sixgun.lab.batch import Tables
from sixgun_bots.heuristic import Outlaw, Shooter
from sixgun_bots.search import OutlawsSearch, QuickdrawSearch
from tests.cli.local import sixgun

GANGS = [(1, 1, 1, 1, 2), (6, 6, 6, 5, 6), (1, 1, 1, 2, 2), (2, 2, 2, 2, 2), (1, 1, 2, 2, 3)]
REWARDS = {"Dead Eye": 9, "bank job": 0, outlaws.View.REWARD_PARDON: 1}
FRONTIER = outlaws.variant("frontier", gangs=GANGS, sheriffs=[9, 8, 7, 6, 1], rewards=REWARDS)

# Both Jokers share the last die, with cards that the hands need.
DICE = [cards.DECK[at : at + 6] for at in range(0, 54, 6)]
HANDS = [[DICE[(n + die) % 9][n % 4] for die in range(1 + n % 5)] for n in range(12)]
NOON = quickdraw.variant("noon", dice=DICE, hands=HANDS)


def states(game, matches, seats=2, **options):
    rng = Random(1)
    for _ in range(matches):
        state = game.start(game.options(options), seats, RandomChance(rng), None)
        while state.actors:
            yield state
            state.rollout(rng, 1 if game is FRONTIER else 7)


def test_outlaws_is_played_with_the_variants_cards():
    sheriffs = set()
    for state in states(FRONTIER, 25, seats=4):
        view = state.view(EVERYTHING)
        for seat in (seat for seat in view.seats if seat.outlaws):
            speeds = [*seat.put_away, *(outlaw.speed for outlaw in seat.outlaws)]
            assert sorted(speeds) == sorted(GANGS[seat.gang])
        if view.duel.wanted:
            sheriffs.add((view.duel.wanted, view.duel.attacker.speed))
        if not view.round:
            assert Counter(outlaws.unseen_rewards(view)) == {1: 6, 2: 5, 3: 9, 4: 4, 5: 1, 6: 3}
            assert view.reward_deck_size == 28
    assert len(sheriffs) > 3
    assert all(speed == [9, 8, 7, 6, 1][(card - 1) // 2] for card, speed in sheriffs)


def test_outlaws_aids_and_text_know_the_variants_gangs():
    turn = outlaws.position("holdup", game=FRONTIER, gangs=[0, 1])
    assert outlaws.possible_speeds(turn.view, 1, 0) == [5, 6, 6, 6, 6]
    assert outlaws.fight_odds(turn.view, 1, 1, 0) < 0.01
    assert outlaws.card_tables(turn.view).gangs[1] == (5, 6, 6, 6, 6)
    assert "gang 1 (5 6 6 6 6)" in str(turn.view)
    draft = outlaws.position("draft", game=FRONTIER)
    assert "pick gang 1 (5 6 6 6 6)" in str(draft)
    assert OutlawsSearch().act(draft).pick_gang.gang == 1


def test_quick_draw_is_played_with_the_variants_dice_and_hands():
    checked = Counter()
    for state in states(NOON, 6):
        seat = state.actors[0]
        view = state.view(seat)
        mine, theirs = view.seats[seat], view.seats[1 - seat]
        if view.phase != view.PHASE_DUEL:
            continue
        hand = HANDS[theirs.out.number - 1]
        assert quickdraw.target(view) == hand == theirs.out.hand
        assert all(face in die for face, die in zip(mine.faces, DICE, strict=True))
        free = [die for die in range(9) if die not in mine.locked]
        helpful = {die: set(DICE[die]) & {*hand, *cards.JOKERS} for die in free}
        found = quickdraw.helpful_faces(view)
        assert {die: set(found.get(die, ())) for die in free} == helpful
        legal = [NOON.action(move) for move in state.legal(seat)]
        if mine.asked == view.QUESTION_LOCK:
            lockable = {die for die in free if mine.faces[die] in helpful[die]}
            assert {die for action in legal for die in action.lock.dice} == lockable
        elif mine.asked == view.QUESTION_MOVE:
            sets = [each for size in range(1, 10) for each in combinations(free, size)]
            matched = {each for each in sets if is_matched([mine.faces[die] for die in each])}
            assert {tuple(a.reroll.dice) for a in legal if a.HasField("reroll")} == matched
        checked[mine.asked] += 1
    assert len(checked) >= 2


def is_matched(faces):
    plain = [face for face in faces if not cards.is_joker(face)]
    return len(set(map(cards.suit, plain))) < 2 or len(set(map(cards.rank, plain))) < 2


@pytest.mark.parametrize("game", [FRONTIER, NOON])
def test_a_view_is_enough_to_sample_and_encode_a_variant(game):
    standard = outlaws.GAME if game is FRONTIER else quickdraw.GAME
    for state in states(game, 3):
        seat = state.actors[0]
        world = standard.sample(state.view(seat), Random(0))
        assert (world.view(seat), world.legal(seat)) == (state.view(seat), state.legal(seat))
    for twin in (world.copy(), copy.deepcopy(state), pickle.loads(pickle.dumps(state))):
        assert twin.view(PUBLIC).tables == state.view(PUBLIC).tables != game.view_type().tables
    assert (game.layout(), game.action_count) == (standard.layout(), standard.action_count)
    tables, rng = Tables(game, 4, seed=1), np.random.default_rng(0)
    for _ in range(150):
        encoded = np.float32([game.encode(tables.view(at)) for at in range(4)])
        assert np.array_equal(tables.observation, encoded) and encoded.max() == 1
        tables.step([rng.choice(np.flatnonzero(mask)) for mask in tables.action_mask])


@pytest.mark.parametrize(
    ("game", "bots"), [(FRONTIER, (Outlaw, OutlawsSearch)), (NOON, (Shooter, QuickdrawSearch))]
)
def test_heuristic_and_search_play_a_variant(game, bots):
    players = [bot() for bot in bots]
    players[1].budget = 20
    for bot in bots:
        bot.check_game(game)
    for seed in range(4):
        state = game.start(game.options(), 2, RandomChance(Random(seed)), None)
        while state.actors:
            seat = state.actors[0]
            state.play(seat, game.action_id(players[seat].act(turn_at(game, state))))


def test_the_standard_games_views_carry_no_tables():
    for game in (outlaws, quickdraw):
        state = next(states(game.GAME, 1))
        assert not state.view(0).HasField("tables")
        assert game.card_tables(state.view(0)) is game.GAME.tables


def test_a_variants_rules_page_leads_with_its_own_tables():
    assert FRONTIER.rules_page().startswith("# 25 Outlaws: frontier\n")
    for row in ("| 1 | 5 6 6 6 6 |", "| red 10 | 9 |", "| Bank Job | 0 |", "### A duel"):
        assert row in FRONTIER.rules_page()
    assert "| 0 | 2♣ 2♦ 2♥ 2♠ 3♣ 3♦ |" in NOON.rules_page()


@pytest.mark.parametrize(
    ("game", "tables", "cause"),
    [
        (outlaws, {"gangs": GANGS[:4]}, "must be 5 gangs, one for each seat, not 4"),
        (outlaws, {"gangs": [*GANGS[:4], (1, 2, 3)]}, "gang 4 must have 5 speeds, not 3"),
        (outlaws, {"gangs": [(1, 2, 3, 4, 7)] * 5}, "gang 0 must be a whole number from 1 to 6"),
        (outlaws, {"gangs": [(1, 2, 3, 4, 4.5)] * 5}, "not 4.5"),
        (outlaws, {"gangs": ["1 2 3 4 5"] * 5}, "gang 0 must be a list"),
        (outlaws, {"sheriffs": [1, 2, 3]}, "must have 5 speeds"),
        (outlaws, {"sheriffs": {"red Ace": 0}}, "the red Ace's sheriff must be a whole number"),
        (outlaws, {"sheriffs": {"blue Ace": 3}}, "no wanted card 'blue Ace'"),
        (outlaws, {"rewards": {"Lasso": 3}}, "no reward card 'Lasso'"),
        (outlaws, {"rewards": {"Pardon": -1}}, "count of Pardon"),
        (outlaws, {"rewards": {"Hair Trigger": 0, "Steady Hand": 0}}, "15 to 100 cards"),
        (outlaws, {"name": "outlaws"}, "a name of its own"),
        (outlaws, {"name": "Wild West"}, "lower-case"),
        (quickdraw, {"hands": {3: "As Kh 2d"}}, "cannot be rolled: A♠ and K♥ are both on die 0"),
        (quickdraw, {"dice": DICE}, "hand 1 (10♠ J♠ Q♠ K♠ A♠) cannot be rolled"),
        (quickdraw, {"hands": {1: "As As"}}, "has A♠ twice"),
        (quickdraw, {"hands": {1: "As X1"}}, "cannot have a Joker"),
        (quickdraw, {"hands": {1: "2c 6d 3c 3h 5s 4c"}}, "1 to 5 cards, not 6"),
        (quickdraw, {"hands": {1: "As 1h"}}, "hand 1: '1h' is not a card"),
        (quickdraw, {"hands": {13: "As"}}, "numbered 1 to 12, not 13"),
        (quickdraw, {"hands": ["As"] * 11}, "12 hands, not 11"),
        (quickdraw, {"dice": DICE[:8]}, "9 dice, not 8"),
        (quickdraw, {"dice": [*DICE[:8], "As Ah"]}, "die 8 must have 6 faces, not 2"),
        (quickdraw, {"dice": [*DICE[:8], "Ac Ad Ah As X1 2c"]}, "repeat 2♣ and lack X2"),
    ],
)
def test_a_table_that_cannot_work_is_refused_with_its_cause(game, tables, cause):
    with pytest.raises(BadSetup, match=re.escape(cause)):
        game.variant(**{"name": "other", **tables})


JSON_BOT = """
import json, sys
for line in sys.stdin:
    message = json.loads(line)
    if "setup" in message:
        print('{"ready": {}}', flush=True)
    elif turn := message.get("turn"):
        (view,) = turn["view"].values()
        ids = {key: turn[key] for key in ("match_id", "turn_id")}
        answer = {**ids, "action_id": turn["default_id"], "note": json.dumps(view["tables"])[:200]}
        print(json.dumps({"answer": answer}), flush=True)
"""


@pytest.mark.parametrize(
    ("game", "name", "told"),
    [
        (outlaws, "frontier", '{"gangs": [{"speeds": [1, 1, 2, 6, 6]}'),
        (quickdraw, "high-noon", '{"dice": [{"faces": ["CARD_2C", "CARD_6S"'),
    ],
)
def test_the_rules_pages_plug_in_plays_and_is_refused_by_the_model(
    game, name, told, tmp_path, install_game
):
    (source,) = re.search(r"python\n# \w+\.py\n(.*?)```", game.GAME.rules_page(), re.S).groups()
    install_game(name, source)
    (bot := tmp_path / "lines").mkdir()
    (bot / "bot.py").write_text(JSON_BOT)
    (bot / "bot.toml").write_text(f"run = {json.dumps([sys.executable, 'bot.py'])}\n")

    words = ["play", name, "lines", "heuristic", "--seed", 1, "--log", "m.sglog"]
    sixgun(tmp_path, *words)
    assert told in sixgun(tmp_path, "replay", "m.sglog", "--seat", 0).stdout
    for refused in (
        ["play", name, "champion", "random"],
        ["arena", name, "random", "random", "--adjust"],
        ["review", "m.sglog"],
    ):
        said = sixgun(tmp_path, *refused, status=1).stderr
        assert f"not those of its variant {name}" in said
