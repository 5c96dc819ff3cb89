"""The same tour of commands, routes and metrics, on the latest release and the working tree."""

import json
from dataclasses import dataclass

import pytest

from tests.release import contest, tour
from tests.release.installs import CURRENT
from tests.release.servers import serving


@dataclass
class Baseline:
    routes: list[str]
    site: set[str]
    metrics: set[str]
    online: set[str]
    local: set[str]


@pytest.fixture(scope="session")
def baseline(release, season, tmp_path_factory):
    folder = tmp_path_factory.mktemp("baseline")
    season.copy_to(folder)
    with serving(release, folder, program="recording_routes.py") as server:
        routes = (folder / "routes.txt").read_text().splitlines()
        site, metrics = tour.site(server, season, routes), tour.metrics(server)
        online = tour.online_commands(release, server, season, folder)
    return Baseline(routes, site, metrics, online, tour.local_commands(release, folder))


@pytest.fixture(scope="session")
def contest_keys(release, contests, tmp_path_factory):
    return contest_commands(release, release, contests(release), tmp_path_factory.mktemp("keys"))


def contest_commands(sdk, host, stored, folder):
    stored.copy_to(folder)
    with serving(host, folder, config=contest.CONFIG) as server:
        return contest.contest_commands(sdk, server, stored, folder)


def assert_kept(old, new):
    assert old and old <= new, "\n".join(["lost:", *sorted(old - new)])


def test_the_tour_covers_the_release(release, baseline, contest_keys):
    assert_kept(set(baseline.routes), baseline.site)
    offers = json.loads(release.run("names.py"))["offers"]
    with_json = {offer for offer in offers if offer.endswith(" --json")}
    # It needs a quiet machine for 20 seconds. tests/server/test_bench.py holds its keys.
    assert_kept(
        with_json - {"sixgun-server bench --json"}, baseline.online | baseline.local | contest_keys
    )


def test_routes_and_metrics_are_kept(baseline, season, tmp_path):
    season.copy_to(tmp_path)
    with serving(CURRENT, tmp_path) as server:
        found = tour.site(server, season, baseline.routes) | tour.metrics(server)
    assert_kept(baseline.site | baseline.metrics, found)


def test_local_commands_keep_their_json_keys(baseline, tmp_path):
    assert_kept(baseline.local, tour.local_commands(CURRENT, tmp_path))


@pytest.mark.parametrize("sdk", ["current", "released"])
def test_an_sdk_plays_and_queries_the_server(sdk, release, baseline, season, tmp_path):
    install = {"current": CURRENT, "released": release}[sdk]
    season.copy_to(tmp_path)
    with serving(CURRENT, tmp_path) as server:
        assert_kept(baseline.online, tour.online_commands(install, server, season, tmp_path))


@pytest.mark.parametrize("sdk", ["current", "released"])
def test_an_sdk_submits_to_the_server(sdk, release, contests, contest_keys, tmp_path):
    install = {"current": CURRENT, "released": release}[sdk]
    assert_kept(contest_keys, contest_commands(install, CURRENT, contests(release), tmp_path))
