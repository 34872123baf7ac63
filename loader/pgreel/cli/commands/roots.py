from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import printable, say
from pgreel.database.access import connect
from pgreel_extension.runtime.errors import InputError

app = typer.Typer(name="roots", help="List and move the folders that files are found under.", no_args_is_help=True)


@app.command("list")
def list_(format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the roots, as this machine sees them."""
    query = """SELECT name, directory, (SELECT count(*) FROM reel.files WHERE root = name) AS videos
               FROM reel._mounted_roots ORDER BY name"""
    with connect(dsn) as connection:
        print_result(connection.execute(query), format)


@app.command("set")
def set_(
    name: str,
    directory: Annotated[Path, typer.Argument(metavar="DIR", exists=True, file_okay=False, resolve_path=True)],
    dsn: Dsn = None,
) -> None:
    """Say where a root's files are now. Roots inside it move along."""
    with connect(dsn) as connection, connection.transaction():
        connection.execute("SELECT reel.set_root(%s, %s)", [name, str(directory)])
        rows = connection.execute("SELECT relative_path FROM reel.files WHERE root = %s", [name]).fetchall()
        missing = [path for row in rows if not (path := directory / row.relative_path).exists()]
        # Setting a root back from a wrong folder would take along the other roots that lie there.
        if rows and len(missing) == len(rows):
            raise InputError(printable(f"root {name} stays: none of its files is in {directory}, such as {missing[0]}"))
    say(printable(f"Root {name} is now {directory}: found {len(rows) - len(missing):,} of its {len(rows):,} file(s)."))
    if missing:
        say(printable(f"Missing, for example: {missing[0]}"))
        raise typer.Exit(1)
