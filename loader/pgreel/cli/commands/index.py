from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import say
from pgreel.database import indexes
from pgreel.database.access import connect

app = typer.Typer(name="index", help="Manage the vector indexes of the object and text searches.", no_args_is_help=True)

Name = Annotated[str | None, typer.Argument(metavar="[NAME]", help="object or text.", show_default=False)]


@app.command("list")
def list_(format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the indexes, with their state, size and use."""
    with connect(dsn) as connection:
        print_result(connection.execute("SELECT * FROM reel.indexes()"), format)


@app.command()
def build(name: Name = None, dsn: Dsn = None) -> None:
    """Build or renew an index without blocking. Without a name: those that are missing, invalid or stale."""
    with connect(dsn) as connection:
        known = [row.name for row in connection.execute("SELECT name FROM reel._indexable(%s)", [name])]
        chosen = [each for each in known if name or indexes.is_wanted(connection, each)]
        for each in chosen:
            indexes.build(connection, each)
            say(f"Built the {each} index.")
    if not chosen:
        say("No index needs building. Name one to build it anyway.")


@app.command()
def drop(name: Name = None, dsn: Dsn = None) -> None:
    """Drop an index, or all of them, without blocking. Searches then scan."""
    with connect(dsn) as connection:
        for (each,) in connection.execute("SELECT name FROM reel._indexable(%s)", [name]):
            say(f"Dropped the {each} index." if indexes.drop(connection, each) else f"There is no {each} index.")


@app.command()
def recall(
    name: Name = None,
    queries: Annotated[int, typer.Option(min=1, max=10_000, help="How many stored vectors to look up.")] = 20,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many neighbors to compare.")] = 100,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Measure how many of the nearest rows an index finds, against an exact scan. Without a name: each built one."""
    query = """SELECT i.name, r.* FROM reel._indexable(%(name)s) i, reel.index_recall(i.name, %(queries)s, %(k)s) r
               WHERE %(name)s IS NOT NULL OR reel._uses_index(i.name)"""
    with connect(dsn) as connection:
        print_result(measured := connection.execute(query, {"name": name, "queries": queries, "k": limit}), format)
    if not measured.rowcount:
        say("No index is built, so searches are exact.")
