import gzip
from io import BytesIO

import pytest

from sixgun.engine import events_seen_by, unframe
from sixgun.games import PUBLIC
from sixgun.match import parse_log
from sixgun_server.config import LadderConfig
from sixgun_server.store.matches import archive, events
from tests.server.web.stock import finished, player


@pytest.fixture(scope="module")
def match():
    ladder = LadderConfig(game="gunslingers", options={"rounds": 100})
    return finished("main", ladder, 1, [player("ann"), player("bob")])


@pytest.mark.parametrize("viewer", [PUBLIC, 1])
def test_paging_through_a_log_parses_it_about_once(database, match, viewer, monkeypatch):
    records = list(parse_log(gzip.decompress(match.packed_log)).records())
    expected, parsed, found = list(events_seen_by(records, viewer)), [], []
    assert len(expected) > 2000
    database.transact(archive.store, [match])

    def counting(log):
        return (parsed.append(None) or each for each in unframe(log))

    monkeypatch.setattr(events, "unframe", counting)
    match_id = match.summary.match_id
    while page := database.transact(events.stored_page, match_id, viewer, len(found), 250):
        found += page
    assert found == expected
    assert len(parsed) < 1.5 * len(records)


def test_any_page_of_a_growing_log_is_right(match):
    stored = [data for _, data in unframe(BytesIO(gzip.decompress(match.packed_log)))]
    index = events.EventIndex()
    for records in (40, 400, 200, len(stored)):
        log = b"".join(stored[:records])
        expected = list(events_seen_by((record for record, _ in unframe(BytesIO(log))), 0))
        for start in (1 << 31, 0, 99, 100, 101, 777, len(expected) - 1, len(expected)):
            assert index.page(BytesIO(log), 0, start, 7) == expected[start : start + 7]
