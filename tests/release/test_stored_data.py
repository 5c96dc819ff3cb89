"""What any release stored opens whole."""

from contextlib import ExitStack
from copy import deepcopy

import pytest

from tests.release import contest
from tests.release.installs import COMMITS, CURRENT, released
from tests.release.season import history, play, play_season
from tests.release.servers import database_flag, serving


@pytest.fixture(scope="module", params=COMMITS)
def release(request):
    return released(request.param)


@pytest.fixture(scope="module")
def season(release, tmp_path_factory):
    return play_season(release, tmp_path_factory.mktemp("season"))


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    with ExitStack() as stack:
        shared = request.param == "postgres"
        yield (
            stack.enter_context(request.getfixturevalue("postgres").database()) if shared else None
        )


def leaves(path, value):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(f"{path}/{key}", inner)
    else:
        yield f"{path} = {value!r}"


def corrected(released):
    """The first release wrongly listed a void match as rated. JSON leaves out a false value."""
    expected = deepcopy(released)
    summaries = [match["summary"] for match in expected["matches"].values()]
    (void,) = [summary for summary in summaries if summary["result"].get("voided")]
    void.pop("rated", None)
    return expected


def assert_same(old, new):
    before, after = set(leaves("", old)), set(leaves("", new))
    assert before == after, "\n".join(
        ["was:", *sorted(before - after), "is:", *sorted(after - before)]
    )


def test_a_database_opens_and_its_live_matches_finish(release, season, database, tmp_path):
    if database:
        season = play_season(release, tmp_path, database)
    else:
        season.copy_to(tmp_path)
    with serving(CURRENT, tmp_path, database) as server:
        assert_same(corrected(season.history), history(release, server, season.tokens))
        play(CURRENT, server, season.tokens, "resume")
        matches = history(release, server, season.tokens)["matches"]
    assert_it_can_go_back(release, season, tmp_path)
    for match_id in season.live:
        assert not matches[match_id]["summary"]["result"].get("voided")
        turns = [note["turnId"] for note in matches[match_id]["notes"]]
        assert turns == list(range(1, len(turns) + 1))


def assert_it_can_go_back(release, season, folder):
    """The release restores the backup that was saved before its database was upgraded."""
    (saved,) = (folder / "data").glob("schema-*.sgbackup")
    release.run("sixgun-server", "restore", saved, "--data", folder / "back/data")
    with serving(release, folder / "back") as server:
        assert_same(season.history, history(release, server, season.tokens))


def test_a_backup_restores(release, season, database, tmp_path):
    flags = "--data", tmp_path / "data", *database_flag(database)
    CURRENT.run("sixgun-server", "restore", season.backup, *flags)
    with serving(CURRENT, tmp_path, database) as server:
        assert_same(corrected(season.history), history(release, server, season.tokens))
        owners = server.admin("ListOwners").owners
        assert [owner.name for owner in owners if owner.banned] == ["eve"]
        play(CURRENT, server, season.tokens, "new")


@pytest.mark.parametrize("commit", COMMITS[1:])  # The first release took no submissions.
def test_submissions_and_finals_are_kept_and_play_on(commit, contests, tmp_path):
    release = released(commit)
    stored, read = contests(release), []
    for name, install in {"old": release, "new": CURRENT}.items():
        stored.copy_to(folder := tmp_path / name)
        with serving(install, folder, config=contest.CONFIG) as server:
            read.append(contest.kept(release, server, stored, folder))
            contest.play_final(contest.operator(install, server, folder), server, "second")
            played = server.json("/api/matches?tournament=second")["matches"]
        seats = [seat for match in played for seat in match["result"]["seats"]]
        assert [(seat["forfeited"], seat["timeouts"]) for seat in seats] == [(False, 0)] * 8
    assert_same(*read)
