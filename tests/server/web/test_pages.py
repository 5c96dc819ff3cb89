"""Pages, JSON and downloads, over HTTP from a real server."""

import csv
import gzip
import html
import re
import time
from random import Random
from types import SimpleNamespace
from urllib.parse import quote

import pytest

from benchmarks.site import made_up
from sixgun import games
from sixgun.match import parse_log
from sixgun_server import testing
from sixgun_server.config import LadderConfig
from sixgun_server.store.accounts import accounts, sanctions
from sixgun_server.store.matches import archive
from sixgun_server.store.tournaments import entries, tournaments
from tests.server.web.callers import UNPACED, Socket, get
from tests.server.web.stock import finished, player, stock

pytestmark = pytest.mark.quick

LADDERS = {
    "duel": {"game": "gunslingers", "house_bots": []},
    "main": {"game": "gunslingers", "house_bots": []},
    "quiet": {"game": "outlaws", "seats": 3, "house_bots": []},
}
CROWD = 105


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """On `duel`: 4 matches of ann v1 and bob, 2 of ann v2 and cal, and a tournament's one."""
    data = tmp_path_factory.mktemp("data")
    ladders = {name: LadderConfig(**keys) for name, keys in LADDERS.items()}
    pairs = [[player("ann"), player("bob")]] * 4 + [[player("cal"), player("ann", None, "v2")]] * 2
    matches = [
        finished("duel", ladders["duel"], number, pair, note="seat {}".format, ago_s=100 - number)
        for number, pair in enumerate(pairs, 1)
    ]
    matches.append(finished("duel", ladders["duel"], 7, pairs[0], tournament="noon"))
    tokens = {}

    def fill(database):
        now, rng = int(time.time() * 1000), Random(1)
        times = {"opens_ms": now - 10**6, "closes_ms": now + 10**9, "now_ms": now}
        database.transact(tournaments.create, "noon", "duel", matches_per_pairing=2, **times)
        for name in ("ann", "bob", "cal"):
            tokens[name] = database.transact(accounts.ensure_bot, name, name)
            database.transact(entries.enter, "noon", name, name, now)
        database.transact(sanctions.void, matches[3].summary.match_id, "<b>rigged</b>")
        crowd = [made_up(number, 800, [0] * CROWD, rng) for number in range(1, 801)]
        database.transact(archive.store, crowd)

    stock(data, ladders, matches, fill)
    with testing.server(data=data, ladders=LADDERS, limits=UNPACED) as server:
        ids = [match.summary.match_id for match in matches]
        yield SimpleNamespace(server=server, matches=matches, ids=ids, tokens=tokens)
        assert '"error"' not in server.log()


def links(text):
    return [html.unescape(link) for link in re.findall(r'(?:href|src)="([^"#]+)', text)]


def listed(answer):
    assert answer.status == 200, answer.text
    return re.findall(r'href="/matches/([0-9a-f]+)"', answer.text)


def test_every_link_leads_somewhere_on_this_host(site):
    waiting, seen = ["/"], {"/"}
    while waiting:
        path = waiting.pop()
        answer = get(site.server, path)
        assert answer.status == 200, path
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]
        if answer.headers["Content-Type"].startswith("text/html"):
            assert not re.search(r"\sstyle=|<script>|\son[a-z]+=", answer.text), path
            found = {link for link in links(answer.text) if not link.startswith("?")}
            assert all(re.match(r"/(?!/)", link) for link in found), path
            # The crowd's pages are all alike, and its matches have no logs.
            found = {
                link
                for link in found - seen
                if not re.search(r"bot\d|page_token", link)
                and (not link.startswith("/matches/") or link.split("/")[2] in site.ids)
            }
            seen |= found
            waiting += found
    assert {"/tournaments/noon", "/ladders/quiet/bots/ann", "/rules/quickdraw", "/connect"} < seen


@pytest.mark.parametrize(
    "path",
    [
        "/nowhere",
        "/ladders/nope",
        "/ladders/%00",
        "/ladders/duel?page=2",
        "/ladders/duel?page=x",
        "/ladders/nope/bots/ann",
        "/ladders/duel/bots/nobody",
        "/ladders/duel/bots/%00",
        "/ladders/duel/bots/ann?version=v9",
        "/ladders/nope/leaderboard.csv",
        "/matches/0123",
        "/matches/0123/log",
        "/matches?ladder=nope",
        "/tournaments/nope",
        "/tournaments/%00/standings.csv",
        "/rules/chess",
        "/connect?ladder=nope",
        "/packages/numpy-2.0-py3-none-any.whl",
        "/play",
        "/play/duel",
        "/static/site/none.css",
        "/static/../app.py",
    ],
)
def test_what_is_unknown_gets_a_page_with_404(site, path):
    answer = get(site.server, path)
    assert answer.status == 404
    assert "The trail goes cold" in answer.text


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("/api/nowhere", 404, "nothing at this address"),
        ("/api/ladders/nope/leaderboard", 404, "no ladder 'nope'"),
        ("/api/matches/ID/replay/2/0", 404, "no seat 2"),
        ("/api/matches/ID/replay/all/99", 404, "no page 99"),
        ("/api/matches/ID/replay/me/0", 404, "all, public or a seat"),
        ("/api/matches?page_size=lots", 400, "page_size cannot be 'lots'"),
        ("/api/matches?page_size=1e999", 400, "page_size cannot be"),
        ("/api/matches?rated=maybe", 400, "rated cannot be 'maybe'"),
        ("/api/matches?since=noon", 400, "since cannot be 'noon'"),
        ("/api/matches?page_token=zzz", 400, "page token"),
        ("/api/matches?bot=%00", 400, "printable"),
        ("/api/matches?game=chess", 400, "unknown game"),
        ("/api/matches?colour=red", 400, "'colour' is not a parameter"),
        ("/api/matches/ID/notes", 401, "Authorization: Bearer"),
    ],
)
def test_json_refusals_name_their_cause(site, path, status, words):
    answer = get(site.server, path.replace("ID", site.ids[0]))
    assert answer.status == status
    assert words in answer.json["error"]


@pytest.mark.parametrize("path", ["/ladders/duel/bots/ann", "/api/ladders/duel/bots/ann/history"])
def test_names_in_an_address_may_be_in_any_letter_case(site, path):
    typed = get(site.server, path.replace("ann", "Ann").replace("duel", "Duel"))
    assert (typed.status, typed.text) == (200, get(site.server, path).text)


def test_the_site_is_read_only(site):
    assert get(site.server, "/api/matches", "POST").status == 405
    assert get(site.server, "/", "HEAD").status == 200


def test_a_target_that_is_no_path_is_unknown(site):
    assert get(site.server, "*", method="OPTIONS").status == 404


def test_probes_and_metrics(site):
    assert get(site.server, "/healthz").text == "alive\n"
    assert get(site.server, "/readyz").text == "ready\n"
    assert "sixgun_" in get(site.server, "/metrics").text


def test_the_leaderboard_is_the_same_as_pages_json_and_csv(site):
    rows = get(site.server, "/api/ladders/main/leaderboard").json["leaderboard"]["rows"]
    names = [row["bot"] for row in rows]
    pages = [get(site.server, f"/ladders/main?page={page}").text for page in (1, 2)]
    sheet = get(site.server, "/ladders/main/leaderboard.csv").text
    assert len(names) == CROWD
    assert re.findall(r'href="/ladders/main/bots/(\w+)"', "".join(pages)) == names
    assert [row["bot"] for row in csv.DictReader(sheet.splitlines())] == names
    assert pages[0].count('class="interval') == 100
    assert 'rel="next"' in pages[0] and 'rel="next"' not in pages[1]


def test_a_bots_page_has_its_versions_and_opponents(site):
    page = get(site.server, "/ladders/duel/bots/ann").text
    assert re.findall(r"\?version=(\w+)#records", page) == ["v2", "v1"]
    assert re.findall(r'opponent=(\w+)&amp;rated=true"', page) == ["bob", "cal"]
    assert "<polyline" in page
    one_version = get(site.server, "/ladders/duel/bots/ann?version=v2")
    assert re.findall(r'opponent=(\w+)&amp;rated=true"', one_version.text) == ["cal"]
    assert listed(one_version) == [site.ids[5], site.ids[4]]


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("ladder=duel&bot=&opponent=&owner=&rated=&live=", [6, 5, 4, 3, 2, 1, 0]),
        ("bot=+cal+", [5, 4]),
        ("bot=ann&opponent=bob&rated=True&voided=false", [2, 1, 0]),
        ("tournament=noon&utm_source=a-newsletter", [6]),
        ("owner=nobody", []),
        ("ladder=duel&since=2020-12-31&until=2999-01-01T10:00", [6, 5, 4, 3, 2, 1, 0]),
        ("ladder=duel&since=2999-12-31", []),
        ("bot=cal&since=2020-12-31T10:00:00+02:00", [5, 4]),
        ("live=true", []),
    ],
)
def test_match_filters(site, query, numbers):
    assert listed(get(site.server, f"/matches?{query}")) == [site.ids[n] for n in numbers]


def test_the_match_list_keeps_its_filters_from_page_to_page(site):
    found, path = [], ["/matches?bot=bob&page_size=2"]
    while path:
        answer = get(site.server, html.unescape(path[0]))
        found.append(listed(answer))
        path = re.findall(r'rel="next" href="([^"]+)"', answer.text)
    assert found == [[site.ids[n] for n in page] for page in ([6, 3], [2, 1], [0])]


def test_tournament_standings_as_csv(site):
    answer = get(site.server, "/tournaments/noon/standings.csv")
    points = {row["bot"]: float(row["points"]) for row in csv.DictReader(answer.text.splitlines())}
    assert (points["ann"] + points["bob"], points["cal"]) == (1, 0)
    assert answer.headers["Content-Disposition"] == 'attachment; filename="noon.csv"'


def test_the_download_is_the_stored_log(site):
    path = f"/matches/{site.ids[0]}/log"
    plain, zipped = get(site.server, path), get(site.server, path, Accept_Encoding="br, gzip")
    assert plain.body == gzip.decompress(zipped.body) == gzip.decompress(site.matches[0].packed_log)
    parse_log(plain.body).verify()


def test_notes_go_to_their_owner_alone(site):
    def notes(token):
        return get(
            site.server, f"/api/matches/{site.ids[0]}/notes", Authorization=f"Bearer {token}"
        )

    assert {note["text"] for note in notes(site.tokens["bob"]).json["notes"]} == {"seat 1"}
    assert notes(site.tokens["bob"]).headers["Cache-Control"] == "no-store"
    assert notes(site.tokens["cal"]).json == {"notes": []}
    assert notes("wrong").status == 401
    assert notes(site.server.admin_token).status == 403
    in_address = f"/api/matches/{site.ids[0]}/notes?token={site.tokens['bob']}"
    assert get(site.server, in_address).status == 401


def test_text_from_an_address_or_an_operator_stays_text(site):
    hostile = '"><img src=x onerror=alert(1)>'
    for path in (f"/matches?bot={quote(hostile)}", f"/ladders/{quote(hostile)}"):
        page = get(site.server, path).text
        assert "<img src=x" not in page and hostile in html.unescape(page)
    voided = get(site.server, f"/matches/{site.ids[3]}").text
    assert "This match is void: <bdi>&lt;b&gt;rigged&lt;/b&gt;" in voided


def test_static_files_are_kept_for_good_only_under_their_own_version(site):
    path = next(link for link in links(get(site.server, "/").text) if "site.css" in link)
    answer = get(site.server, path)
    assert "immutable" in answer.headers["Cache-Control"]
    assert get(site.server, path + "0").headers["Cache-Control"] == "no-cache"
    assert get(site.server, path, If_None_Match=answer.headers["ETag"]).status == 304


@pytest.mark.parametrize("game", games.NAMES)
def test_every_anchor_in_the_rules_has_its_heading(site, game):
    page = get(site.server, f"/rules/{game}").text
    anchors = set(re.findall(r'href="#([^"]+)"', page))
    assert "our-rulings" in anchors and anchors <= set(re.findall(r' id="([^"]+)"', page))


def test_the_connect_page_has_this_servers_address(site):
    assert f"--server {site.server.address} --ladder duel" in get(site.server, "/connect").text


def test_there_are_no_seats_unless_the_operator_says_so(site):
    assert "Take a seat" not in get(site.server, "/").text
    socket = Socket(site.server, "/sockets/play/duel")
    assert socket.next() == {"error": "this server has no seats for visitors", "retry": False}
    socket.close()
