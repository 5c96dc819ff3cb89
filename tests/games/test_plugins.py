"""A game that is installed as a package of its own."""

import copy
import pickle
from random import Random

import pytest

from sixgun import games
from sixgun.engine import from_json, holds, to_json, unwrap, wrap
from sixgun.errors import BadSetup, IllegalAction, MalformedAction, NewerRules
from sixgun.games import PUBLIC, outlaws
from sixgun.games.chance import KeyedChance
from sixgun.games.story import Story
from sixgun.lab import play
from sixgun.match import parse_log
from sixgun.v1.game_pb2 import GameAction, GameView
from sixgun.v1.play_service_pb2 import Turn
from tests import plugins

pytestmark = pytest.mark.quick


def deal(game, story=None):
    return game.start(game.options(), 2, KeyedChance(b"1", []), story)


def test_a_plug_in_is_listed_after_the_built_in_games(kuhn):
    assert games.NAMES == ("gunslingers", "outlaws", "quickdraw", "kuhn")
    assert games.package_of(kuhn) == ("kuhn", "0.1.0", "kuhn")
    assert games.package_of(outlaws.GAME) is None
    assert kuhn.rules_page().startswith("# Kuhn")
    assert kuhn.file("table.js") is None


def test_the_starters_rules_take_under_100_lines(kuhn):
    assert len(kuhn.file("__init__.py").read_text().splitlines()) < 100


def test_a_log_verifies_and_without_the_plug_in_names_it(kuhn_site):
    with plugins.installed(kuhn_site, "kuhn"):
        log = play("kuhn", ["random", "random"], seed=1).log
        log.verify()
        assert sorted(seat.score for seat in log.result.seats) in ([-1, 1], [-2, 2])
    with pytest.raises(NewerRules, match=r"unknown game 'kuhn'.*pip install"):
        parse_log(log.data).verify()


def test_its_messages_are_bytes_in_an_envelope_and_stand_under_its_name_in_json(kuhn):
    view = wrap(GameView, kuhn, deal(kuhn).view(PUBLIC))
    check = wrap(GameAction, kuhn, kuhn.action(0))
    assert check.SerializeToString() == b"\x22\x00"
    assert holds(kuhn, check) and not holds(outlaws.GAME, check)
    fields = to_json(kuhn, Turn(view=view, legal=[check]))
    assert fields["view"] == {"kuhn": {"cards": ["CARD_UNSPECIFIED"] * 2, "bets": []}}
    assert fields["legal"] == [{"kuhn": {"bet": False}}]
    assert from_json(GameAction, kuhn, {"kuhn": {"bet": False}}) == check


@pytest.mark.parametrize("fields", [None, {}, {"outlaws": {}}, {"kuhn": 1}, {"kuhn": {"bat": 1}}])
def test_json_that_is_no_action_is_refused(kuhn, fields):
    with pytest.raises(ValueError, match="action of kuhn"):
        from_json(GameAction, kuhn, fields)


def test_bytes_that_are_no_action_are_refused(kuhn):
    with pytest.raises(MalformedAction, match="do not parse"):
        unwrap(kuhn, GameAction(plugin=b"\xff"))


def test_a_missing_part_is_named(bare_kuhn):
    assert not bare_kuhn.has("sample")
    with pytest.raises(BadSetup, match="bare has no `layout` or `encode` method, which Gym"):
        bare_kuhn.require("Gymnasium", "layout", "encode")
    with pytest.raises(BadSetup, match="bare has no `sample`"):
        games.turn_at(bare_kuhn, deal(bare_kuhn)).sample()
    with pytest.raises(BadSetup, match="no option 'rounds'; it has none"):
        bare_kuhn.options({"rounds": 2})


def test_the_default_copy_is_independent_and_tells_nothing(kuhn):
    state = deal(kuhn, story := Story())
    twin = state.copy()
    twin.rollout(Random(0))
    assert (state.actors, state.moves, len(story.events)) == ((0,), [], 2)


def test_a_turn_shows_each_choice_with_its_id_and_no_class_is_patched(kuhn):
    turn = games.turn_at(kuhn, deal(kuhn))
    assert str(turn).startswith("seat: 0\ncards: [")
    assert str(turn).endswith("Turn 1 of seat 0:\n  0: pass\n  1: bet")
    assert str(turn.legal[1]) == "bet: true\n"
    with pytest.raises(IllegalAction, match="waits for seat 0"):
        games.turn_at(kuhn, deal(kuhn), 1)


def test_a_copied_game_is_the_same_object(kuhn):
    assert pickle.loads(pickle.dumps(kuhn)) is copy.deepcopy(kuhn) is kuhn


def test_the_fingerprint_follows_the_version_and_the_source(kuhn, tmp_path):
    def fingerprint(folder, source, version):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "bare.py").write_bytes(source.encode())
        plugins.write_metadata(tmp_path / folder, "bare", version)
        with plugins.installed(tmp_path / folder, "bare") as game:
            return games.fingerprint(game)

    first = fingerprint("a", plugins.BARE, "1")
    assert first == fingerprint("b", plugins.BARE.replace("\n", "\r\n"), "1")
    assert first != fingerprint("c", plugins.BARE, "2")
    assert first != fingerprint("d", f"{plugins.BARE}GAME.seats = range(2, 4)", "1")
    assert games.fingerprint(outlaws.GAME) == ""


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import no_such_module", "does not load: ModuleNotFoundError"),
        ("GAME = 3", "is not an instance"),
        ("from kuhn import GAME", "calls itself 'kuhn'"),
        (plugins.BARE.replace("seats = range(2, 3)", ""), "does not set seats"),
        (plugins.BARE.replace(", start = Rules.all_actions, Rules.start", " = 0"), "start"),
    ],
)
def test_a_broken_plug_in_is_refused_with_its_cause(kuhn, install_game, source, cause):
    with pytest.raises(games.UnknownGame, match=cause):
        install_game("broken", source)
