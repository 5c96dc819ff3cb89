"""Brings a database's schema up to date, after saving a backup to go back to."""

from pathlib import Path

import structlog
from alembic import command
from alembic.config import Config as AlembicConfig
from alembic.script import ScriptDirectory
from sqlalchemy import Connection, Engine

from sixgun.support.files import whole_file
from sixgun_server.errors import CannotStart
from sixgun_server.store.db import backup_file, copying

log = structlog.get_logger()


def upgrade(connection: Connection, readers: Engine, data: Path) -> None:
    """Upgrade to the newest schema. Raises CommandError if the database's own is unknown."""
    config = _prepare(connection)
    scripts = ScriptDirectory.from_config(config)
    old, new = copying.schema_version(connection), scripts.get_current_head()
    if old and old != new:
        scripts.get_revision(old)
        file = data / f"schema-{old}.sgbackup"
        log.warning("saving a backup before upgrading the database", file=str(file))
        _save_backup(readers, file)
        log.warning("upgrading the database", old_schema=old, new_schema=new)
    command.upgrade(config, "head")


def migrate(connection: Connection, schema: str = "head") -> None:
    """Upgrade to a schema, with no backup. Raises CommandError if either schema is unknown."""
    command.upgrade(_prepare(connection), schema)


def _prepare(connection: Connection) -> AlembicConfig:
    if connection.dialect.name == "postgresql":
        from sixgun_server.store.db.postgres import prepare_to_migrate

        prepare_to_migrate(connection)
    config = AlembicConfig(attributes={"connection": connection})
    config.set_main_option("script_location", "sixgun_server.store.db:migrations")
    return config


def _save_backup(readers: Engine, file: Path) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with whole_file(file, private=True) as draft:
            draft.writelines(backup_file.chunks(readers))
    except OSError as error:
        raise CannotStart(
            f"the database was not upgraded, since its backup {file} cannot be saved: "
            f"{error.strerror}"
        ) from None
