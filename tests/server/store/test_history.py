"""Listing the archive, against a plain filter over the same matches."""

from itertools import combinations
from random import Random

import pytest

from sixgun.v1.match_pb2 import MatchSummary
from sixgun_server.store.matches import archive, history
from sixgun_server.store.matches.history import Filter

pytestmark = pytest.mark.quick

VALUES = {
    "ladder": "duel",
    "game": "outlaws",
    "tournament": "cup",
    "owner": "o1",
    "bot": "b2",
    "rated": False,
    "voided": True,
    "since_ms": 20,
    "until_ms": 45,
}


def made_up(count, rng, ended=lambda rng: rng.randrange(60), bots=5):
    """Many end in the same millisecond, and an owner often has two seats."""
    numbers = {"duel": 0, "table": 0}
    for serial in range(count):
        ladder = rng.choice(list(numbers))
        numbers[ladder] += 1
        seated = rng.sample(range(bots), 2 if ladder == "duel" else 4)
        summary = MatchSummary(
            match_id=f"m{serial}",
            ladder=ladder,
            number=numbers[ladder],
            game="quickdraw" if ladder == "duel" else "outlaws",
            tournament=rng.choice(["", "", "cup"]),
            rated=rng.random() < 0.7,
            result={"voided": rng.random() < 0.2},
            players=[
                {"owner": f"o{bot // 2}", "bot": f"b{bot}", "version": rng.choice(["v1", "v2"])}
                for bot in seated
            ],
        )
        summary.end_time.FromMilliseconds(ended(rng))
        yield summary


def filters():
    for count in range(3):
        for names in combinations(VALUES, count):
            values = {name: VALUES[name] for name in names}
            yield Filter(**values)
            if "bot" in names:
                yield Filter(**values, version="v2")
                yield Filter(**values, opponent="b3")
    yield Filter(bot="b2", opponent="b2")
    yield Filter(bot="b2", owner="o0")


def test_pages_hold_each_match_once_whatever_the_filters(database, monkeypatch):
    monkeypatch.setattr(history, "SCAN", 15)
    stored = list(made_up(120, Random(1)))
    database.transact(archive.index, stored)
    stored.sort(key=lambda m: (m.end_time.ToMilliseconds(), m.ladder, m.number), reverse=True)

    def all_pages(connection, wanted):
        found, after = history.list_matches(connection, wanted, None, 7)
        while after is not None:
            page, after = history.list_matches(connection, wanted, after, 7)
            assert len(page) <= 7
            found += page
        return found

    empty = 0
    for wanted in filters():
        expected = [m for m in stored if wanted.admits(m, m.end_time.ToMilliseconds())]
        assert database.transact(all_pages, wanted) == expected, wanted
        empty += not expected
    assert empty == 3


def test_matches_that_end_meanwhile_do_not_shift_the_pages(database):
    times = iter(range(100))
    stored = list(made_up(20, Random(2), ended=lambda _: next(times)))
    database.transact(archive.index, stored[:10])
    first, after = database.transact(history.list_matches, Filter(), None, 5)
    database.transact(archive.index, stored[10:])
    second, after = database.transact(history.list_matches, Filter(), after, 5)
    assert (first + second, after) == (stored[9::-1], None)
