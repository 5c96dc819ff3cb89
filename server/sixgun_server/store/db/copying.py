"""Copies every row of a database, from either engine into either."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from alembic.runtime.migration import MigrationContext
from sqlalchemy import Connection, Engine, MetaData, delete, insert, select

from sixgun.errors import SixgunError
from sixgun_server.store.db import leases
from sixgun_server.store.db.schema import metadata

# Small, because a row can hold a whole log.
_ROWS = 200
# A new database has a row here.
_PREFILLED = "revision"


class NotEmpty(SixgunError):
    """Rows are only ever copied into a database that holds nothing."""


class Batch(NamedTuple):
    table: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


@contextmanager
def snapshot(engine: Engine) -> Iterator[Connection]:
    """Open a connection that sees one moment, and holds up no writer."""
    with engine.connect() as connection:
        if engine.dialect.name == "postgresql":
            connection.execution_options(isolation_level="REPEATABLE READ")
            connection.exec_driver_sql("SET LOCAL statement_timeout = 0")
            # It sits idle while a slow reader catches up, and locks no row.
            connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '10min'")
        yield connection


def schema_version(connection: Connection) -> str:
    return MigrationContext.configure(connection).get_current_revision() or ""


def read_all(connection: Connection, leave_out: Container[str] = ()) -> Iterator[Batch]:
    """Yield each table's rows after those that they refer to. Transient tables are left out."""
    # The database may be of an earlier schema, with fewer tables and columns.
    stored = MetaData()
    stored.reflect(connection, only=lambda name, _: name in metadata.tables)
    for table in stored.sorted_tables:
        info = metadata.tables[table.name].info
        if table.name not in leave_out and not info.get("transient"):
            columns = [str(column.name) for column in table.columns]
            query = select(table).execution_options(yield_per=info.get("batch", _ROWS))
            with connection.execute(query) as result:
                for rows in result.partitions():
                    yield Batch(str(table.name), columns, rows)


def require_empty(connection: Connection) -> None:
    """Raise unless the database holds no data and no node is using it."""
    leases.shut_out_nodes(connection)
    for table in metadata.sorted_tables:
        lasting = table.name != _PREFILLED and not table.info.get("transient")
        if lasting and connection.execute(select(table).limit(1)).first():
            raise NotEmpty("the database already holds data: give a new data folder or database")


def write_all(connection: Connection, batches: Iterable[Batch]) -> Counter[str]:
    """Fill a new database, and count each table's rows."""
    require_empty(connection)
    return insert_all(connection, metadata, batches)


def insert_all(connection: Connection, schema: MetaData, batches: Iterable[Batch]) -> Counter[str]:
    connection.execute(delete(schema.tables[_PREFILLED]))
    counts = Counter[str]()
    for name, columns, rows in batches:
        values = [dict(zip(columns, row, strict=True)) for row in rows]
        connection.execute(insert(schema.tables[name]), values)
        counts[name] += len(rows)
    return counts
