import json
import re
from random import Random

import pytest

from sixgun import analysis, games, lab
from sixgun.analysis._models import model_of
from sixgun.analysis._sure_losses import safe_best
from sixgun.errors import BadSetup
from sixgun.games import outlaws
from sixgun_bots.champion import OutlawsChampion
from tests.bots.test_champion import TABLES
from tests.cli.local import refusal, sixgun
from tests.viewer.pages import forged


class Folder(OutlawsChampion):
    """Plays well, but folds whenever it may."""

    def act(self, turn):
        fold = outlaws.Action(fold={})
        return fold if fold in turn.legal else super().act(turn)


class Broken(outlaws.Bot):
    def act(self, turn):
        raise RuntimeError("broken")


@pytest.mark.parametrize(("game", "seats", "options"), TABLES)
def test_any_match_can_be_reviewed(game, seats, options):
    log = lab.play(game, ["champion", *["random"] * (seats - 1)], seed=2, options=options).log
    review, moments = analysis.review(log), list(log.moments())
    assert len(review.chances) == len(moments)
    assert all(sum(each) == pytest.approx(1) and min(each) >= 0 for each in review.chances)
    assert review.chances[-1] == review.win_shares
    costs = [mistake.cost for mistake in review.mistakes]
    assert costs and costs == sorted(costs, reverse=True)
    for mistake in review.mistakes:
        moment = moments[mistake.move]
        assert mistake.seat == moment.decision.seat != 0
        assert mistake.turn == moment.turn.id
        assert mistake.played == str(getattr(moment.decision.action, game))
        assert mistake.better in set(map(str, moment.turn.legal)) - {mistake.played}


@pytest.mark.parametrize("game", games.NAMES)
def test_a_cost_is_the_same_in_any_world_that_the_seat_cannot_tell_apart(game):
    log = lab.play(game, ["random", "random"], seed=3).log
    moments = list(log.moments())
    for mistake in analysis.review(log, [1]).mistakes[:5]:
        moment = moments[mistake.move]
        world = log.game.sample(moment.turn.view, Random(0))
        played = log.game.action_id(getattr(moment.decision.action, game))
        assert (
            safe_best(model_of(log.game), world.view(1), world.legal(1), played)[1] == mistake.cost
        )


def test_a_forfeit_ends_the_chances_and_its_default_moves_are_put_down_to_failing():
    log = lab.play("outlaws", [Broken, "random"], seed=1).log
    review = analysis.review(log, [0])
    assert review.chances[-1] == [0, 1]
    assert {mistake.kind for mistake in review.mistakes} == {"failing to answer"}
    with pytest.raises(BadSetup, match="has seats 0 to 1, not 2"):
        analysis.review(log, [2])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("review")
    (folder / "logs").mkdir()
    for seed in range(8):
        log = lab.play("outlaws", [Folder, "heuristic"], seed=seed).log
        (folder / "logs" / f"{seed}.sglog").write_bytes(log.data)
    (folder / "forged.sglog").write_bytes(forged(log, 5))
    return folder


def test_one_match_shows_chances_luck_and_better_moves(folder):
    said = sixgun(folder, "review", "logs/0.sglog", "--seat", 1, "--top", 1).stdout
    (match,) = json.loads(sixgun(folder, "review", "logs/0.sglog", "--json").stdout)["matches"]
    worst = next(mistake for mistake in match["mistakes"] if mistake["seat"] == 1)
    assert f"{match['chances'][0][1]:.0%}" in said
    assert f"{100 * match['luck'][1]:+.1f} points from luck" in said
    assert f"{worst['cost']:.1%}  {worst['played']}" in said
    assert "estimates" in said
    assert "Seat 0" not in said


def test_many_matches_are_totalled_by_kind_and_a_bad_log_is_skipped(folder):
    done = sixgun(folder, "review", "forged.sglog", "logs", "--player", "Folder", status=1)
    assert "forged.sglog: altered" in done.stderr
    assert "in 8 matches" in done.stdout
    assert "It loses most by folding." in done.stdout
    assert "heuristic" not in done.stdout


def test_a_seat_or_a_player_that_is_not_there_is_named(folder):
    assert "no seat 2" in refusal(folder, "review", "logs", "--seat", "2")
    assert "they have Folder, heuristic" in refusal(folder, "review", "logs", "--player", "me")


@pytest.mark.parametrize(("game", "options"), [("gunslingers", {"rounds": 4}), ("quickdraw", {})])
@pytest.mark.slow
def test_a_person_reads_joker_in_a_review_and_in_a_replay(game, options, tmp_path):
    log = lab.play(game, ["random"] * 2, seed=1, options=options).log
    (tmp_path / "m.sglog").write_bytes(log.data)
    said = sixgun(tmp_path, "review", "m.sglog", "--top", 500).stdout
    said += sixgun(tmp_path, "replay", "m.sglog", "--views").stdout
    assert "Joker" in said
    assert not re.search(r"\bX[12]\b", said)
