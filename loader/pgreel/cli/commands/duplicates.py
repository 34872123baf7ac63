from typing import Annotated

import typer

from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import say
from pgreel.database.access import connect

app = typer.Typer()


@app.command()
def duplicates(
    collection: Collection = None,
    min_seconds: Annotated[float, typer.Option(metavar="S", help="Ignore shorter shared stretches.")] = 1.0,
    stretches: Annotated[
        bool, typer.Option("--stretches", help="List each shared stretch with its place in the best copy.")
    ] = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """List groups of videos that share footage, and the best copy of each."""
    query = "SELECT * FROM reel.shared_footage(%s, %s)" if stretches else "SELECT * FROM reel.duplicates(%s, %s)"
    with connect(dsn) as connection:
        cursor = connection.execute(query, [collection, min_seconds])
        print_result(cursor, format)
        if not cursor.rowcount:
            say("No two videos share footage.")
