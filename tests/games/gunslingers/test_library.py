"""What bot authors rely on: the library functions, the ids, the observation and the docs."""

import doctest
import hashlib
import runpy
from importlib.resources import files
from pathlib import Path
from random import Random

import pytest

from sixgun.cards import DECK, parse, show
from sixgun.errors import BadSetup, MalformedAction
from sixgun.games import EVERYTHING, PUBLIC, gunslingers
from sixgun.games.chance import KeyedChance
from sixgun.games.gunslingers import GAME, Action, View
from sixgun.games.story import Story
from sixgun.lab import play
from sixgun.poker import BadHand, Category
from sixgun_bots.heuristic.gunslingers import Gunslinger
from sixgun_bots.uniform import Uniform
from tests.games.gunslingers.scene import Scene
from tests.games.gunslingers.test_conformance import check

DOCS = Path(__file__).parents[3] / "sdk/sixgun/games/gunslingers/rules.md"


def test_unseen_cards_leave_out_what_is_seen_remembered_or_being_resolved():
    table = Scene("Qh 4s", "Ad", street="2c [5d] [9h] [Jc] [Ks]", holsters=["[Ah]"], pile="3c")
    table.play(0, "play Q♥ on street 1")
    for viewer, seen in ((0, "2♣ 3♣ 4♠ 5♦ Q♥ A♥"), (1, "2♣ 3♣ Q♥ A♦"), (PUBLIC, "2♣ 3♣ Q♥")):
        assert show(sorted(set(DECK) - set(gunslingers.unseen_cards(table.view(viewer))))) == seen


def test_hand_strength_counts_known_cards_but_no_joker_that_will_be_replaced():
    table = Scene("10h Kh", "", street="Kc 5d [X1] [Jc] [Ks]", holsters=["[5s]"])
    table.play(0, "play 10♥ on street 2")
    view = table.view(0)
    assert str(gunslingers.known_cards(view.street)) == "[K♣, 5♦, X1]"
    assert str(gunslingers.hand_strength(view)) == "pair (5 5 K)"
    assert str(gunslingers.hand_strength(view, parse("Kh 5s"))) == "two pair (K K 5 5)"
    with pytest.raises(BadSetup, match="no seat"):
        gunslingers.hand_strength(table.view(PUBLIC))


def test_holster_after_agrees_with_the_rules():
    rng, kinds = Random(1), set()
    state = GAME.start(GAME.options({"rounds": 20}), 2, KeyedChance(b"", []), None)
    while state.actors:
        seat = state.actors[0]
        view, move = state.view(seat), rng.choice(state.legal(seat))
        state.play(seat, move)
        if (after := state.view(seat)).round == view.round:
            holster = gunslingers.known_cards(after.seats[seat].holster)
            assert gunslingers.holster_after(view, GAME.action(move)) == holster
            if holster != gunslingers.known_cards(view.seats[seat].holster):
                kinds.add(GAME.action(move).WhichOneof("kind"))
    assert kinds == {"holster", "play", "surrender"}


def test_a_holster_after_a_trade_counts_the_card_that_went_to_main_street():
    view = Scene("8c", "", street="Kh 5d [2c] [3c] [9s]", holsters=["[5s] [Kd]", ""]).view(0)
    assert str(gunslingers.hand_strength(view, parse("Kh Kd"))) == "two pair (K K 5 5)"
    assert gunslingers.win_chance(view, Random(0), parse("Kh Kd")) > 0.5
    view = Scene("8c", "", street="Kh 5d [2c] [3c] [9s]", holsters=["[X1] [Kd]", ""]).view(0)
    assert str(gunslingers.hand_strength(view, parse("Kh Kd"))) == "pair (K K 5)"


def test_win_chance_matches_a_count_of_outs():
    view = Scene("", "", street="2h 7h 9c Qd [3s]", holsters=["[Ah] [4h]", "Qs Qc"]).view(0)
    # Of the 44 unseen cards that can stay on Main Street, 7 hearts make a flush and pair nothing.
    assert gunslingers.win_chance(view, Random(1), samples=5000) == pytest.approx(7 / 44, abs=0.015)
    with pytest.raises(BadHand, match="2♥"):
        gunslingers.win_chance(view, Random(1), parse("2h"))
    with pytest.raises(BadSetup, match="at least 1 sample"):
        gunslingers.win_chance(view, Random(1), samples=0)


def test_win_chance_shares_a_tie():
    view = Scene("", "", "", street="2h 7h 9c Qd [3s]").view(0)
    assert gunslingers.win_chance(view, Random(1)) == pytest.approx(1 / 3)


def test_action_ids_never_change():
    words = b"|".join(GAME.action(move).SerializeToString() for move in range(631))
    assert hashlib.sha256(words).hexdigest()[:16] == "1fb5150d18d8bca6"


def test_an_empty_target_is_no_target_and_a_needless_one_is_refused():
    (king,) = parse("Kh")
    plain = GAME.action_id(Action(play=Action.Play(card=king)))
    assert GAME.action_id(Action(play=Action.Play(card=king, target=Action.Target()))) == plain
    with pytest.raises(MalformedAction):
        GAME.action_id(Action(play=Action.Play(card=king, target=Action.Target(street=0))))


def test_an_action_with_no_such_card_can_still_be_quoted():
    assert str(Action(discard=Action.Discard(card=99))) == "discard card 99"


def test_showdown_categories_are_those_of_the_evaluator():
    for category in Category:
        assert View.Category.Name(category) == f"CATEGORY_{category.name}"


def test_the_deal_is_drawn_as_the_docs_say():
    chance, deck = KeyedChance(b"secret", []), list(DECK)
    chance.stream("round 1").shuffle(deck)
    view = GAME.start(GAME.options(), 2, chance, None).view(EVERYTHING)
    top_first = deck[::-1]
    assert gunslingers.known_cards(view.street) == top_first[:5]
    assert [seat.hand for seat in view.seats] == [sorted(top_first[5:10]), sorted(top_first[10:15])]


@pytest.mark.parametrize("seats", GAME.seats)
def test_rounds_that_outlast_the_deck_keep_their_cards_and_can_be_sampled(seats):
    rng, story = Random(1), Story()
    state = GAME.start(GAME.options({"rounds": 4}), seats, KeyedChance(b"slow", []), story)
    table = state.table
    table.pile, table.deck = table.deck[3:], table.deck[:3]
    while state.actors:
        seat = state.actors[0]
        legal = state.legal(seat)
        plays = [move for move in legal if GAME.action(move).HasField("play")]
        holsters = [move for move in legal if GAME.action(move).HasField("holster")]
        state.play(seat, rng.choice(plays or holsters or legal))
        check(state)
        assert GAME.sample(state.view(seat), rng).view(seat) == state.view(seat)
    assert any(told.public.HasField("reshuffled") for told in story.events)


def test_the_observation_counts_seats_from_the_viewer():
    table = Scene("4h", "6h", "Ad", holsters=["[Ah]"])
    table.play(0, "holster 4♥ face down")
    table.play(1, "holster 6♥ face up on seat 0's holster 0")
    numbers, ones = iter(GAME.encode(table.view(1))), {}
    for feature in GAME.layout():
        ones[feature.name] = [at for at in range(feature.size) if next(numbers) == 1]
    six, ace = parse("6h Ah")
    assert ones["cards"] == [5 * 54 + six - 1, 9 * 54 + ace - 1]
    assert (ones["peeks"], ones["to_act"], ones["own_seat"]) == ([9 * 6], [1], [1])


def test_the_docs_give_the_layout_the_card_rules_and_the_library():
    page, start = DOCS.read_text(encoding="utf-8"), 0
    for feature in GAME.layout():
        assert f"| `{feature.name}` | {start} | {feature.size} | {feature.meaning} |" in page
        start += feature.size
    assert f"{start:,} numbers" in page
    assert f"{GAME.action_count} actions" in page
    assert all(rule in page for rule in gunslingers.CARD_RULES.values())
    assert all(f"`{name}(" in page for name in gunslingers.__all__ if name.islower())


def starter():
    return runpy.run_path(str(files(gunslingers) / "starter.py.txt"))["MyBot"]


@pytest.mark.parametrize(("bot", "least"), [(Gunslinger, 0.78), (starter(), 0.65)])
@pytest.mark.slow
def test_the_bots_beat_random_play(bot, least):
    points = 0
    for seed in range(400):
        seat = seed % 2
        result = play(GAME, [Uniform, bot] if seat else [bot, Uniform], seed=seed).log.result
        assert result.seats[seat].timeouts == 0
        points += result.seats[seat].score
    assert points / (400 * 60) >= least


@pytest.mark.parametrize("seats", GAME.seats)
def test_the_heuristic_makes_only_legal_moves_at_any_table(seats):
    bots = [Gunslinger, Uniform] * 3
    result = play(GAME, bots[:seats], seed=1, options={"rounds": 20}).log.result
    assert [seat.timeouts for seat in result.seats] == [0] * seats


def test_the_example_in_the_docs_runs():
    outcome = doctest.testfile(str(DOCS), module_relative=False, encoding="utf-8")
    assert outcome.attempted and not outcome.failed
