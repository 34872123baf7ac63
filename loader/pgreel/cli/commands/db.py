from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_rows
from pgreel.common.messages import say
from pgreel.database.access import resolve
from pgreel.database.connection import open_connection
from pgreel.database.server.places import describe
from pgreel_extension import __version__
from pgreel_extension.runtime.errors import PgreelError

app = typer.Typer(name="db", help="Run, install, upgrade and back up the database.", no_args_is_help=True)


@app.command()
def start() -> None:
    """Start the embedded server, installing it on first use."""
    say(f"The embedded server is running: {resolve(None)}")


@app.command()
def stop() -> None:
    """Stop the embedded server."""
    from pgreel.database.server.embedded import Server

    say("Stopped the embedded server." if Server().stop() else "The embedded server is not running.")


@app.command()
def url(dsn: Dsn = None) -> None:
    """Print the connection URL, for psql or a notebook."""
    print(resolve(dsn, upgraded=False))


@app.command()
def status(format: Output = Format.table, dsn: Dsn = None) -> None:
    """Name whatever is missing or mismatched, and the fix."""
    from pgreel.database.server.embedded import Server
    from pgreel.database.server.status import Check, database, installation

    checks = []
    if not dsn:
        server = Server()
        state = f"{'running' if server.running() else 'stopped'} in {server.places.home}"
        if server.runs_earlier_release():
            state += ", with an earlier release of pgreel; the next command upgrades it"
        elif server.running():
            dsn = server.url()
        checks.append(Check("embedded server", state, True, None))
    if dsn:
        with open_connection(dsn) as connection:
            checks += [*installation(connection), *database(connection)]
    print_rows(Check._fields, checks, format)
    if not all(check.ok for check in checks):
        raise typer.Exit(1)


@app.command()
def install(
    pg_config: Annotated[Path, typer.Option(metavar="PATH", help="The installation's pg_config.")] = Path("pg_config"),
    python: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The Python that its PL/Python uses, if that is not found.")
    ] = None,
) -> None:
    """Put the extension and its Python into a PostgreSQL installation on this host."""
    from pgreel.database.server.install import install

    for place in install(pg_config, python):
        say(f"Wrote {place}")
    say("Next, for each database, as a superuser: pgreel db upgrade --dsn DSN")


@app.command()
def upgrade(dsn: Dsn = None) -> None:
    """Create or update the extension and the tables. Needs a superuser."""
    from pgreel.database import schema
    from pgreel.database.server.status import database, installation, require, require_superuser

    dsn = resolve(dsn)
    with open_connection(dsn) as connection:
        require_superuser(connection, "an upgrade")
        require(installation(connection))
        schema.upgrade(dsn)
        say(f"pgreel is at {__version__} in {describe(connection)}.")
        require(database(connection))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(dir_okay=False)],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
    dsn: Dsn = None,
) -> None:
    """Write the whole database to FILE, in pg_dump's custom format."""
    from pgreel.database.server.backup import backup

    if file.exists() and not force:
        raise PgreelError(f"{file} exists; to replace it, use --force")
    backup(resolve(dsn, upgraded=False), file)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB).")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    force: Annotated[bool, typer.Option("--force", help="Replace what the database holds.")] = False,
    dsn: Dsn = None,
) -> None:
    """Restore a backup, whole or not at all. Needs a superuser."""
    from pgreel.database.server.backup import restore

    restore(resolve(dsn), file, force)
    say(f"Restored {file}.")
