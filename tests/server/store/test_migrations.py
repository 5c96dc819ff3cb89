import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from sixgun_server.errors import CannotStart
from sixgun_server.store.db.database import Database
from sixgun_server.store.db.schema import metadata

pytestmark = pytest.mark.quick


def test_the_migrations_give_the_schema(database):
    def differences(connection):
        return compare_metadata(MigrationContext.configure(connection), metadata)

    assert database.transact(differences) == []


def test_a_database_from_a_newer_release_is_refused(server_config):
    newer = Database.open(server_config.data, server_config.database)
    newer.transact(lambda c: c.exec_driver_sql("UPDATE alembic_version SET version_num = '999'"))
    newer.close()
    with pytest.raises(CannotStart, match="from a newer Sixgun"):
        Database.open(server_config.data, server_config.database)
