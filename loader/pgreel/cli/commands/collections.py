from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import scalar

app = typer.Typer(name="collections", help="List and remove collections.", no_args_is_help=True)


@app.command("list")
def list_(format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the collections, with what they hold."""
    with connect(dsn) as connection:
        print_result(connection.execute("SELECT * FROM reel.collection_contents ORDER BY collection"), format)


@app.command()
def remove(
    name: str,
    force: Annotated[bool, typer.Option("--force", help="Also drop its judgments, labels and examples.")] = False,
    compact: Annotated[
        bool, typer.Option("--compact", help="Give all freed space back to the system. Blocks searches meanwhile.")
    ] = False,
    dsn: Dsn = None,
) -> None:
    """Remove a collection's rows. The files stay."""
    from psycopg import sql

    with connect(dsn) as connection:
        removed = scalar(connection, "SELECT reel.remove_collection(%s, %s)", [name, force])
        tables = [sql.Identifier(*row) for row in connection.execute("SELECT * FROM reel._tables()")]
        connection.execute(sql.SQL("VACUUM (ANALYZE, FULL {}) {}").format(compact, sql.SQL(", ").join(tables)))
    say(f"Removed collection {name} with {removed:,} video(s).")
