"""Transactions lock shared rows in one order, so that two nodes cannot deadlock."""

import pytest
from sqlalchemy import event

from sixgun_server.store.accounts import storage
from sixgun_server.store.db import revision
from sixgun_server.store.ladders import ladders
from sixgun_server.store.maintenance import pruning


def writes(connection, change, *args):
    """Return the table and the parameters of each statement by which a change writes."""
    seen = []

    def record(_connection, statement, _many, parameters, _options):
        if statement.is_dml:
            seen.append((statement.table.name, parameters))

    event.listen(connection, "before_execute", record)
    change(connection, *args)
    event.remove(connection, "before_execute", record)
    return seen


@pytest.mark.parametrize("change", [ladders.set_paused, ladders.set_retired])
def test_a_change_to_a_ladder_bumps_the_revision_first(database, server_config, change):
    database.transact(ladders.declare, server_config.ladders)
    seen = database.transact(writes, change, "main", True)
    assert [table for table, _ in seen] == ["revision", "ladders"]


def test_hosting_a_current_ladder_leaves_the_revision_alone(database, server_config):
    database.transact(ladders.declare, server_config.ladders)
    before = database.transact(revision.current)
    database.transact(ladders.set_retired, "main", False)
    assert database.transact(revision.current) == before


def test_pruning_locks_the_storage_totals_in_the_order_of_a_commit(database):
    def totals(change, *args):
        seen = database.transact(writes, change, *args)
        return [(row["owner"], row["kind"]) for table, row in seen if table == "storage_totals"]

    keys = [(owner, kind) for owner in ("ann", "bob") for kind in (storage.LOG, storage.NOTES)]
    assert totals(storage.charge, [storage.Charge("a", kind, who, 9) for who, kind in keys]) == keys
    assert totals(pruning.delete_logs, "main", [pruning.Stored(1, "a", 18, 18)]) == keys
    assert database.transact(storage.used, "ann") == 0
