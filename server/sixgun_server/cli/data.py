"""Commands for a server's configuration file and its data."""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sixgun.errors import BadLog, BadSetup
from sixgun.support.commands import complain
from sixgun.support.files import whole_file
from sixgun.support.text import counted
from sixgun_server.cli.connecting import ConfigFile, Data, online

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from sixgun.client import AdminClient
    from sixgun_server.config import Config

app = typer.Typer()

DatabaseUrl = Annotated[
    str | None,
    typer.Option("--database", metavar="URL", help="Default: SQLite in the data folder."),
]


@app.command()
def init(
    file: Annotated[Path, typer.Argument(metavar="FILE")] = Path("sixgun.toml"),
) -> None:
    """Write a commented configuration file."""
    from sixgun_server.config.template import template

    if file.is_dir():
        file /= "sixgun.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with file.open("x", encoding="utf-8") as written:
            written.write(template())
    except FileExistsError:
        raise BadSetup(f"{file} already exists: move it away, or name another file") from None
    print(f"Wrote {file}. Edit it, and then run: sixgun-server serve --config {file}")


@app.command()
def check(config: ConfigFile = None) -> None:
    """Check the configuration and show the resulting settings."""
    from sixgun.match import show_clock
    from sixgun_server.app.tls import server_credentials
    from sixgun_server.cluster.addresses import node_hosts
    from sixgun_server.config.file import load_config
    from sixgun_server.store.db.location import locate

    settings = load_config(config)
    security = "with TLS" if server_credentials(settings) else "without TLS"
    location = locate(settings.data, settings.database)
    address = None if isinstance(location, Path) else node_hosts(settings)[1]
    print(
        f"Listens on {settings.host}, ports {settings.port} and {settings.http_port}, {security}."
    )
    print(f"Keeps its data in {settings.data}{f' and {location}' if settings.database else ''}.")
    if address:
        port = f"port {settings.cluster.port}" if settings.cluster.port else "a free port"
        print(f"Other nodes reach it at {address}, on {port}.")
    for name, ladder in settings.ladders.items():
        options = ladder.rules.option_words(ladder.rules.options(ladder.options))
        facts = [
            ladder.game,
            f"{ladder.seats} seats",
            *(f"{option}={word}" for option, word in options.items()),
            f"clock {show_clock(ladder.time_control)}",
            f"house bots {' '.join(ladder.house_bots) or 'none'}",
            "rated" if ladder.rated else "unrated",
            *([f"closes {ladder.closes.isoformat()}"] if ladder.closes else []),
        ]
        print(f"Ladder {name}: {', '.join(facts)}.")


@app.command()
@online
def backup(
    admin: "AdminClient",
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Save a running server's data in one file."""
    from sixgun_server.store.db.backup_file import check

    if file.exists() and not (force and file.is_file()):
        raise BadSetup(f"{file} already exists: name a new file, or replace one with --force")
    if not file.parent.is_dir():
        raise BadSetup(f"there is no folder {file.parent}")
    with whole_file(file, private=True) as draft:
        draft.writelines(admin.backup())
        draft.flush()
        check(Path(draft.name))
    print(f"Wrote {file}, {file.stat().st_size:,} bytes.")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE")],
    config: ConfigFile = None,
    data: Data = None,
    database: DatabaseUrl = None,
) -> None:
    """Fill a new data folder or database from a backup."""
    from sixgun_server.config.file import load_config
    from sixgun_server.store.db import backup_file
    from sixgun_server.store.db.database import Database
    from sixgun_server.store.maintenance import backup

    settings = load_config(config, data=data, database=database)
    backup_file.check(file)
    with closing(Database.open(settings.data, settings.database)) as db:
        counts = db.transact(backup.restore, file)
    print(f"{_contents(counts)} restored.")


def _contents(rows: dict[str, int]) -> str:
    return ", ".join(counted(rows[f"{each}s"], each) for each in ("owner", "bot", "log"))


@app.command()
def move(
    config: ConfigFile = None,
    data: Data = None,
    database: Annotated[
        str | None,
        typer.Option("--database", metavar="URL", help="The empty PostgreSQL database to fill."),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE", help="Default: the SQLite file in the data folder."),
    ] = None,
) -> None:
    """Copy a stopped server's SQLite database into PostgreSQL, live matches included."""
    from sixgun_server.config.file import load_config
    from sixgun_server.store.db import copying
    from sixgun_server.store.db.database import Database
    from sixgun_server.store.db.location import SQLITE_FILE, locate

    settings = load_config(config, data=data, database=database)
    location = locate(settings.data, settings.database)
    if isinstance(location, Path):
        raise BadSetup("name the database to move to: --database postgresql://...")
    source = source or settings.data / SQLITE_FILE
    if not source.is_file():
        raise BadSetup(f"there is no database {source}: name it with --config, --data or --from")
    with (
        closing(Database.open_at(source, source.parent)) as old,
        closing(Database.open_at(location, settings.data)) as new,
        copying.snapshot(old.engine) as rows,
    ):
        counts = new.transact(copying.write_all, copying.read_all(rows))
    live = counted(counts["journal"], "row")
    print(f"Moved {_contents(counts)} and {live} of live matches to {location}.")
    print(f"Give every node that database from now on. {source} is no longer needed.")


@app.command()
def rebuild(
    config: ConfigFile = None,
    data: Data = None,
    database: DatabaseUrl = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Check each log's hash, and do not replay it.")
    ] = False,
) -> None:
    """Rebuild a stopped server's results and ratings from its logs."""
    from sixgun_server.config.file import load_config
    from sixgun_server.store.db.database import Database
    from sixgun_server.store.db.location import locate

    settings = load_config(config, data=data, database=database)
    location = locate(settings.data, settings.database)
    if isinstance(location, Path) and not location.exists():
        raise BadSetup(f"there is no database {location}: name it with --config or --data")
    with closing(Database.open_at(location, settings.data)) as db:
        report, bad = db.transact(_rebuild, settings, quick)
    print("\n".join(report))
    if bad:
        raise BadLog(f"bad logs: {bad}. Their results were left as they stood")


def _rebuild(connection: "Connection", settings: "Config", quick: bool) -> tuple[list[str], int]:
    """Return the lines to print once this is committed, and the number of bad logs."""
    from sqlalchemy import select

    from sixgun_server.store.db import leases
    from sixgun_server.store.db.schema.ladders import ladders
    from sixgun_server.store.ladders import standings
    from sixgun_server.store.maintenance.rebuilding import rebuild_results

    leases.shut_out_nodes(connection)
    bad: list[BadLog] = []

    def report_bad(error: BadLog) -> None:
        complain(error)
        bad.append(error)

    good = rebuild_results(connection, report_bad, replay=not quick)
    report = [f"Rebuilt results from {good:,} logs."]
    for name in connection.scalars(select(ladders.c.name).order_by(ladders.c.name)).all():
        if name in settings.ladders:
            standings.rebuild(connection, name, settings.ladders[name])
            report.append(f"Refitted {name}.")
        else:
            report.append(f"Left the ratings of {name}, which is not in the configuration.")
    return report, len(bad)
