import ast
import itertools
import re
from pathlib import Path
from statistics import mean

import pytest

import sixgun_bots.search
from sixgun import lab
from sixgun.games import EVERYTHING, Match, Turn, gunslingers, outlaws, quickdraw
from sixgun.games.chance import KeyedChance
from sixgun.v1.log_pb2 import Player
from sixgun_bots.search import Guide, GunslingersSearch, OutlawsSearch, QuickdrawSearch, search
from sixgun_bots.search.gunslingers import GunslingersGuide
from sixgun_bots.search.outlaws import OutlawsGuide
from tests.games.gunslingers.scene import Scene

DOCS = Path(__file__).parents[2] / "docs" / "search.md"
BOTS = {"gunslingers": GunslingersSearch, "outlaws": OutlawsSearch, "quickdraw": QuickdrawSearch}


def hasty(game):
    return type("Hasty", (BOTS[game],), {"budget": 20})


def turn_at(game, state, timer=None):
    seat = state.actors[0]
    view = state.view(seat)
    match = Match("test", game, view.options, seat, [Player()] * len(view.seats), None, b"nonce")
    return Turn(match, 1, view, state.legal(seat), state.default(seat), [], timer)


def opening(timer=None):
    return turn_at(gunslingers.GAME, Scene("3c 7d Kh", "4c 4d").state, timer)


class Recorder(Guide):
    """Takes eight moves to be worth more the later they come, and records what it is shown."""

    def __init__(self, turn):
        super().__init__(turn)
        self.worlds = []

    def candidates(self):
        return self.turn.moves[:8]

    def imagine(self):
        self.worlds.append([])
        return Probe(self)

    def worth(self, world):
        return self.candidates().index(world.move) / 8


class Probe:
    """A world that ends with the first move, and draws on its luck once."""

    actors = ()

    def __init__(self, guide):
        self.guide = guide

    def copy(self):
        return Probe(self.guide)

    def play(self, seat, move):
        self.move = move
        self.guide.worlds[-1].append((move, self.guide.turn.rng.random()))


def test_the_worse_half_drops_out_after_each_share_of_the_budget():
    guide = Recorder(opening())
    moves = guide.candidates()
    assert search(guide, 135) == moves[7]
    tried = [[move for move, _ in world] for world in guide.worlds]
    assert tried == [moves] * 5 + [moves[4:]] * 9 + [moves[6:]] * 15
    assert guide.turn.notes == "best of 8 moves: 88% in 29 worlds"


def test_moves_share_a_worlds_luck_and_worlds_do_not():
    guide = Recorder(opening())
    search(guide, 135)
    lucks = [{luck for _, luck in world} for world in guide.worlds]
    assert {len(luck) for luck in lucks} == {1}
    assert len(set.union(*lucks)) == len(lucks)


def test_the_first_candidate_wins_a_tie():
    guide = Recorder(opening())
    guide.worth = lambda world: 0.5
    assert search(guide, 135) == guide.candidates()[0]


def test_a_lone_candidate_is_not_searched():
    guide = Recorder(opening())
    guide.candidates = lambda: [3]
    assert search(guide, 135) == 3
    assert not guide.worlds


@pytest.mark.parametrize(("seconds", "worlds"), [(10, 5), (0.05, 0), (0, 0)])
def test_the_clock_cuts_the_search_short(seconds, worlds):
    guide = Recorder(opening(timer=lambda: seconds - len(guide.worlds)))
    assert search(guide, 10**6) == guide.candidates()[7 if worlds else 0]
    assert len(guide.worlds) == worlds


def test_the_plain_guide_finds_a_winning_move():
    scene = Scene("3d", "", street="2c 5d 9h Jc [Ks]", holsters=["Jd Jh", "3c 7d"])
    turn = turn_at(gunslingers.GAME, scene.state)
    assert turn.action(search(Guide(turn), 300)).HasField("flip")


TABLES = [
    *(("gunslingers", seats, {"rounds": 2}) for seats in range(2, 7)),
    *(("outlaws", seats, {"max_rounds": 12}) for seats in range(2, 6)),
    ("outlaws", 2, {"max_rounds": 1}),
    *(
        ("quickdraw", 2, {"pace": pace, "fouls": fouls, "action_cards": cards})
        for pace, fouls, cards in itertools.product(
            ["beats", "live"], ["refused", "called"], ["on", "off"]
        )
    ),
]


@pytest.mark.parametrize(("game", "seats", "options"), TABLES, ids=str)
def test_it_plays_every_table_without_a_fault(game, seats, options):
    for seed, rival in enumerate(["random", "heuristic", hasty(game)]):
        bots = [[hasty(game), rival][(seat + seed) % 2] for seat in range(seats)]
        assert not lab.play(game, bots, seed=seed, options=options).faults


@pytest.mark.parametrize("game", BOTS)
def test_a_seed_repeats_a_match_of_the_registered_bot(game):
    first, second = (lab.play(game, ["search", "heuristic"], seed=4) for _ in range(2))
    assert first.notes and not first.faults
    assert first.notes == second.notes
    assert first.result == second.result


def test_a_gunslinger_that_is_behind_steals_the_round_with_a_jack():
    # The Jack costs it the 3, and its rival one of the two nines that make a set.
    scene = Scene("Jh", "", street="2c 5d 9h Kc [7s]", holsters=["Kd 3s", "9c 9d"])
    assert str(GunslingersSearch().act(turn_at(gunslingers.GAME, scene.state))) == "play J♥"


def test_a_rival_is_imagined_to_have_holstered_good_cards():
    turn = turn_at(gunslingers.GAME, Scene("3c", "4c 4d 6s", holsters=["", "[7c] [8d]"]).state)

    def strength(imagine):
        worlds = [imagine() for _ in range(200)]
        assert all(world.view(0) == turn.view for world in worlds)
        return mean(gunslingers.hand_strength(world.view(1)).category for world in worlds)

    assert strength(GunslingersGuide(turn).imagine) > strength(turn.sample) + 0.15


@pytest.mark.parametrize(("raised", "low", "high"), [(True, 0.62, 1), (False, 0, 0.42)])
def test_a_rival_is_imagined_to_hold_what_it_has_bet(raised, low, high):
    game = outlaws.GAME
    state = game.start(game.options(), 2, KeyedChance(b"bets", []), None)
    while state.view(EVERYTHING).phase != outlaws.View.PHASE_BET:
        state.play(state.actors[0], state.default(state.actors[0]))
    rival = state.actors[0]
    top = game.action_id(outlaws.Action(raise_to={"stake": 50}))
    state.play(rival, top if raised else state.default(rival))
    guide = OutlawsGuide(turn_at(game, state))
    worlds = [guide.imagine() for _ in range(200)]
    assert all(world.view(1 - rival) == guide.view for world in worlds)
    assert low < mean(outlaws.hand_strength(world.view(rival)) for world in worlds) < high


def test_in_quick_draw_it_locks_only_to_shoot_and_keeps_its_good_dice():
    shots = 0
    for turn in lab.turns("quickdraw", count=300, bot=hasty("quickdraw")):
        action, view = hasty("quickdraw")().act(turn), turn.view
        if action.lock.dice:
            shots += 1
            assert len(action.lock.dice) == len(quickdraw.target(view))
        for die in action.reroll.dice:
            assert view.seats[view.seat].faces[die] not in quickdraw.helpful_faces(view)[die]
    assert shots


def test_it_imports_nothing_private():
    for file in Path(sixgun_bots.search.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                names = [*node.module.split("."), *(name.name for name in node.names)]
                assert not any(name.startswith("_") for name in names), file
            if isinstance(node, ast.Attribute) and node.attr.startswith("_"):
                assert ast.unparse(node.value) == "self", file


def test_the_manuals_example_plays(tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", DOCS.read_text("utf-8"), re.DOTALL)
    (tmp_path / "dreamer.py").write_text(code, "utf-8")
    played = lab.play("gunslingers", [str(tmp_path / "dreamer.py"), "heuristic"], seed=1)
    assert played.turns[0] and not played.faults
