"""Visitors and spectators, over real WebSockets and without a browser."""

from itertools import groupby, pairwise

import pytest
from websockets.exceptions import InvalidStatus

from sixgun import viewer
from sixgun.games import EVERYTHING
from sixgun_server import testing
from sixgun_server.web import visitors
from tests.server.web.callers import UNPACED, Socket, Visitor, eventually, get, result_of
from tests.server.web.seated import plain_view, stored_log

RACE = {"pace": "live", "fouls": "called"}
LADDERS = {
    "main": {"game": "gunslingers", "house_bots": ["random"]},
    "crowd": {"game": "outlaws", "seats": 4, "house_bots": ["random"]},
    "sealed": {"game": "quickdraw", "house_bots": ["random"]},
    "race": {"game": "quickdraw", "options": RACE, "house_bots": ["random"]},
    "bare": {"game": "gunslingers", "house_bots": []},
}
SITE = {"take_a_seat": True, "house_pause_seconds": 0}


def seating_server(**limits):
    return testing.server(ladders=LADDERS, site=SITE, limits=UNPACED | limits)


@pytest.fixture(scope="module")
def server():
    with seating_server(visitors_per_address=2, visitor_away_seconds=600, spectators=2) as running:
        yield running
        assert '"level": "error"' not in running.log()


def test_house_bots_fill_an_unrated_table_with_a_generous_clock(server):
    visitor = Visitor(server, "crowd")
    match = get(server, f"/api/matches/{visitor.match_id}").json["match"]
    owners = [player["owner"].partition(":")[0] for player in match["players"]]
    assert owners.pop(visitor.seat) == "visitor" and owners == ["house"] * 3
    assert not match["rated"] and match["time_control"] == {"free_ms": 60_000, "bank_ms": 600_000}
    assert visitor.resign()["update"]["result"]["seats"][visitor.seat]["forfeited"]


@pytest.mark.parametrize("ladder", ["main", "crowd", "sealed", "race"])
def test_a_seat_is_shown_its_own_view_and_events_and_nothing_else(server, ladder):
    visitor = Visitor(server, ladder)
    for _ in range(12):
        if "over" in (told := visitor.skip_to("turn", "over")):
            visitor.close()
            break
        visitor.move(told["turn"])
    else:
        visitor.resign()
    log, seat = stored_log(server, visitor.match_id), visitor.seat
    moments = list(log.moments())
    updates = [each["update"] for each in visitor.heard[:-1] if "update" in each]

    def story(seen_by):
        events = [event for moment in moments for event in moment.events(seen_by)]
        return viewer.update_data(log.game, log.header.players, None, events)["sentences"]

    told = [sentence for update in updates for sentence in update["sentences"]]
    assert told == story(seat)[: len(told)] != story(EVERYTHING)[: len(told)]
    # Until a forfeit, each change of the seat's view is sent once, and nothing else is.
    own = [view for view, _ in groupby(plain_view(moment, seat) for moment in moments)]
    playing = [update for update in updates if not update["forfeited"]]
    shown = [view for view, _ in groupby(update["view"] for update in playing)]
    assert len(shown) > 3 and shown == own[: len(shown)]
    assert all(update["view"] in own for update in updates)
    assert all(b["sentences"] or a["view"] != b["view"] for a, b in pairwise(playing))


def test_the_key_takes_the_seat_back_from_an_open_window(server):
    first = Visitor(server, "main")
    turn = first.skip_to("turn")["turn"]
    second = Visitor(server, "main", first.key)
    again = second.skip_to("turn")["turn"]
    assert (second.match_id, again["view"]) == (first.match_id, turn["view"])
    assert "another window" in first.skip_to("error")["error"]
    first.close()
    second.resign()


def test_a_key_that_gives_the_same_name_does_not_give_the_seat(server):
    keys = {}
    for key in (f"{number:032x}" for number in range(10**6)):
        if (twin := keys.setdefault(visitors._identity(key)[0], key)) != key:
            break
    seated = Visitor(server, "main", key)
    other = Visitor(server, "main", twin, match_id=seated.match_id)
    assert other.first["error"] == "another visitor has that name: deal again"
    other.close()
    assert "over" in seated.resign()


def test_an_illegal_move_leaves_the_turn_open(server):
    visitor = Visitor(server, "main")
    turn = visitor.skip_to("turn")["turn"]
    illegal = min(set(range(1000)) - {choice["id"] for choice in turn["legal"]})
    visitor.send(turn_id=turn["turn_id"], move=illegal)
    assert "not among this turn's legal actions" in visitor.next()["refused"]
    visitor.move(turn)
    assert visitor.skip_to("turn")["turn"]["turn_id"] == turn["turn_id"] + 1
    visitor.resign()


@pytest.mark.parametrize("nonsense", ["{", '{"move": -1}', '{"move": 4000000000}', b"\0"])
def test_nonsense_closes_the_socket_and_keeps_the_seat(server, nonsense):
    visitor = Visitor(server, "main")
    visitor.socket.send(nonsense)
    assert "neither a move" in visitor.skip_to("error")["error"]
    visitor.close()
    back = Visitor(server, "main", visitor.key)
    assert back.match_id == visitor.match_id
    back.resign()


@pytest.mark.parametrize(
    ("ladder", "greeting", "words"),
    [
        ("main", {"key": "short"}, "a greeting with a key"),
        ("main", {"opponent": "nobody"}, "the house bots here are random"),
        ("main", {"match_id": "abcd"}, "no longer on"),
        ("bare", {}, "no house bots"),
        ("nope", {}, "no ladder 'nope'"),
    ],
)
def test_a_refused_visitor_is_told_why(server, ladder, greeting, words):
    visitor = Visitor(server, ladder, **greeting)
    assert words in visitor.first["error"]
    visitor.close()


@pytest.mark.slow
def test_an_address_has_only_so_many_seats(server):
    seated = [Visitor(server, "main"), Visitor(server, "crowd")]
    third = Visitor(server, "main")
    assert "limit of 2 seats" in third.first["error"]
    third.close()
    for visitor in seated:
        visitor.resign()


def test_another_site_cannot_open_a_socket(server):
    with pytest.raises(InvalidStatus, match="403"):
        Socket(server, "/sockets/play/main", origin="https://elsewhere.example")


def test_a_live_match_gives_up_no_log_replay_or_notes(server):
    visitor, token = Visitor(server, "main"), server.add_bot("nosy")
    api = f"/api/matches/{visitor.match_id}"
    paths = [
        f"/matches/{visitor.match_id}/log",
        f"{api}/replay",
        f"{api}/replay/0/0",
        f"{api}/notes",
    ]

    def statuses():
        return {get(server, path, Authorization=f"Bearer {token}").status for path in paths}

    assert statuses() == {409}
    assert f"/matches/{visitor.match_id}" in get(server, "/").text
    visitor.resign()
    assert statuses() == {200}


def test_spectators_share_a_table_up_to_their_limit(server):
    visitor = Visitor(server, "main")
    turn, path = visitor.skip_to("turn")["turn"], f"/sockets/watch/{visitor.match_id}"
    early = Socket(server, path)
    opening = early.skip_to("update")["update"]["sentences"]
    visitor.move(turn)
    told = early.skip_to("update")["update"]["sentences"]
    late = Socket(server, path)
    story = late.skip_to("update")["update"]["sentences"]
    assert opening and told and story[: len(opening + told)] == opening + told
    extra = Socket(server, path)
    assert "limit of 2 spectators" in extra.next()["error"]
    extra.close()
    early.close()

    def admitted():
        socket = Socket(server, path)
        return socket if "match" in socket.next() else socket.close()

    third = eventually(admitted)
    visitor.resign()
    for socket in (late, third):
        socket.skip_to("over")
        assert socket.heard[-2]["update"]["result"]["seats"][visitor.seat]["forfeited"]
        socket.close()


@pytest.mark.slow
def test_a_seat_outlasts_a_restart_and_is_resigned_once_abandoned():
    with seating_server(visitors=1, visitor_away_seconds=1) as server:
        visitor = Visitor(server, "main")
        turn = visitor.skip_to("turn")["turn"]
        refused = Visitor(server, "main")
        assert "every seat is taken" in refused.first["error"]
        refused.close()
        server.stop()
        visitor.close()
        server.start()

        back = Visitor(server, "main", visitor.key, match_id=visitor.match_id)
        assert back.skip_to("turn")["turn"]["view"] == turn["view"]
        back.close()
        seat = result_of(server, visitor.match_id)["seats"][visitor.seat]
        assert seat["forfeited"] and not seat["timeouts"]

        too_late = Visitor(server, "main", visitor.key, match_id=visitor.match_id)
        assert too_late.first["over"]
        too_late.close()
        assert "over" in Visitor(server, "main").resign()


@pytest.mark.slow
def test_a_resignation_from_a_seat_that_is_out_changes_nothing():
    """The host treats this stream as it does a connected or a submitted bot's."""

    def go_out():
        visitor = Visitor(server, "crowd")
        while "over" not in (told := visitor.next()):
            if told.get("update", {}).get("out"):
                return visitor
            if turn := told.get("turn"):
                choices = {next(iter(it["action"])): it["id"] for it in turn["legal"]}
                move = choices.get(
                    "fold", choices.get("cower", choices.get("buy", turn["default"]))
                )
                visitor.send(turn_id=turn["turn_id"], move=move)
        return visitor.close()

    ladders = {"crowd": LADDERS["crowd"] | {"options": {"max_rounds": 200}}}
    site = SITE | {"house_pause_seconds": 0.02}
    with testing.server(ladders=ladders, site=site, limits=UNPACED) as server:
        visitor = eventually(go_out)
        visitor.send(resign=True)
        visitor.send(ping=True)
        visitor.skip_to("pong", "over")
        visitor.close()
        assert not any(seat["forfeited"] for seat in result_of(server, visitor.match_id)["seats"])


@pytest.mark.slow
def test_a_seat_moves_between_nodes_and_is_resigned_from_either(postgres_url):
    def node():
        return testing.server(
            database=postgres_url,
            ladders={"main": LADDERS["main"]},
            site=SITE,
            limits=UNPACED | {"visitor_away_seconds": 1},
        )

    with node() as host, node() as relay:
        visitor = Visitor(host, "main")
        turn = visitor.skip_to("turn")["turn"]
        moved = Visitor(relay, "main", visitor.key)
        assert moved.skip_to("turn")["turn"]["view"] == turn["view"]
        assert "another window" in visitor.skip_to("error")["error"]
        visitor.close()
        spectator = Socket(relay, f"/sockets/watch/{visitor.match_id}")
        spectator.skip_to("update")
        moved.move(turn)
        assert spectator.skip_to("update")["update"]["sentences"]
        moved.close()
        spectator.skip_to("over")
        spectator.close()
        seat = result_of(host, visitor.match_id)["seats"][visitor.seat]
        assert seat["forfeited"] and not seat["timeouts"]
        assert "over" in Visitor(relay, "main").resign()
