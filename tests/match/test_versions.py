"""A game can gain an option or new rules, and its stored matches keep their meaning."""

import pytest

from sixgun import games, lab
from sixgun.engine import check_rules, match_of, same_options, wrap
from sixgun.errors import BadLog, BadSetup, NewerRules
from sixgun.games import Bot
from sixgun.match import parse_log
from sixgun.v1.game_pb2 import GameOptions
from sixgun.v1.log_pb2 import Header
from tests.two_versions import NAME, First, Second, WithOption, install


class Default(Bot):
    def act(self, turn):
        return turn.default


def played_by(monkeypatch, release):
    install(monkeypatch, release)
    return lab.play(NAME, [Default, Default], seed=3).log.data


def scores(data):
    return [seat.score for seat in parse_log(data).result.seats]


@pytest.mark.parametrize("later", [WithOption, Second])
def test_an_old_log_verifies_after_an_upgrade(monkeypatch, later):
    data = played_by(monkeypatch, First)
    install(monkeypatch, later)
    log = parse_log(data)
    log.verify()
    turn, _ = next(log.turns(0))
    assert not log.header.options.gunslingers.HasField("rounds")
    assert turn.match.options.rounds == 1


def test_new_matches_have_the_new_rules(monkeypatch):
    old, new = played_by(monkeypatch, First), played_by(monkeypatch, Second)
    assert scores(new) == [2 * score for score in scores(old)]
    assert parse_log(new).header.rules_version == 2


@pytest.mark.parametrize(("release", "version"), [(First, 1), (Second, 2)])
def test_views_and_samples_follow_the_logs_rules(monkeypatch, release, version):
    data = played_by(monkeypatch, release)
    install(monkeypatch, Second)
    log = parse_log(data)
    *_, (turn, _) = log.turns(0)
    assert log.game.rules_version == turn.match.game.rules_version == version
    assert turn.sample().version == version
    assert (turn.view.seats[0].points > 0) == (version == 2)


def test_a_log_of_newer_rules_is_not_called_altered(monkeypatch):
    data = played_by(monkeypatch, Second)
    install(monkeypatch, WithOption)
    with pytest.raises(NewerRules, match=r"version 2 of the gunslingers rules.*up to 1"):
        parse_log(data).verify()


def header(name="quickdraw", **fields):
    game = games.get(name)
    options = wrap(GameOptions, game, game.options())
    usual = {"format_version": 1, "rules_version": 1, "options": options}
    return Header(game=name, players=[{}, {}], **usual | fields)


def test_a_newer_option_value_or_log_format_asks_for_an_upgrade():
    check_rules(header())
    new_option, new_value = header(), header()
    new_option.options.quickdraw.MergeFromString(b"\x78\x01")
    new_value.options.quickdraw.pace = 9
    for newer in (new_option, new_value, header(format_version=2), header(rules_version=2)):
        with pytest.raises(NewerRules, match="upgrade"):
            check_rules(newer)


@pytest.mark.parametrize(
    "fields",
    [
        {"rules_version": 0},
        {"options": {"outlaws": {}}},
        {"options": {"gunslingers": {"rounds": 0}}},
    ],
)
def test_a_header_that_no_release_wrote_is_not_called_newer(fields):
    with pytest.raises(BadLog) as raised:
        check_rules(header("gunslingers", **fields))
    assert not isinstance(raised.value, NewerRules)


def test_a_bot_can_take_a_seat_under_newer_rules():
    newer = header("gunslingers", rules_version=7, options={"gunslingers": {"rounds": 5000}})
    match = match_of(newer, 0, b"")
    assert (match.game, match.options.rounds) == (games.get("gunslingers"), 5000)


def test_options_are_the_same_with_or_without_a_default():
    absent, default, other = (GameOptions(gunslingers={"rounds": n}) for n in (None, 1, 2))
    game = games.get("gunslingers")
    assert same_options(absent, default, game)
    assert not same_options(absent, other, game)
    assert not same_options(absent, GameOptions(outlaws={}), game)


def test_a_game_knows_only_its_own_versions(monkeypatch):
    game = install(monkeypatch, Second)
    assert game.at_version(2) is game
    assert game.at_version(1) is game.at_version(1)
    for version in (0, 3):
        with pytest.raises(BadSetup, match="versions 1 to 2"):
            game.at_version(version)


def test_a_bot_of_the_game_plays_it_under_earlier_rules(monkeypatch):
    class OfThisGame(Default):
        game = install(monkeypatch, Second)

    log = lab.play(OfThisGame.game.at_version(1), [OfThisGame] * 2, seed=3).log
    assert log.header.rules_version == 1
    assert scores(log.data) == scores(played_by(monkeypatch, First))
