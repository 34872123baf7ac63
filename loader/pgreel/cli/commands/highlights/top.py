import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.commands.highlights.models import mention_trained
from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_rows
from pgreel.cli.overwriting import Force
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import Connection
from pgreel.database.outputs import check_replaceable
from pgreel_extension.runtime.errors import InputError

app = typer.Typer()


@app.command()
def top(
    model: Annotated[str, typer.Option(metavar="NAME", help="A trained model, or the built-in one.")] = "motion",
    collection: Collection = None,
    video: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="Only this video, by its name or path. May be repeated.")
    ] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=2**31 - 1, help="How many moments.")] = 20,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the scores over time into a .png or .jpg file.")
    ] = None,
    force: Force = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Print the best moments, none of which overlap, with a plot of the scores over time."""
    from pgreel.exchange import plots

    if plot:
        plots.check_plot(plot)
    with connect(dsn) as connection:
        if plot:
            check_replaceable(connection, plot, force)
        video_ids = _find(connection, video, collection) if video else None
        cursor = connection.execute(
            "SELECT * FROM reel.highlights(%s, %s, %s, %s::bigint[])", [model, collection, limit, video_ids]
        )
        best = cursor.fetchall()
        with suppress(BrokenPipeError):  # The plot is wanted even if `head` has seen enough.
            print_rows([column.name for column in cursor.description or ()], best, format)
            sys.stdout.flush()
        mention_trained(connection, model)
        if not best:
            say("There are no moments to rank here. Videos get them from: pgreel load")
        elif plot or format is Format.table:
            curves = plots.fetch_curves(connection, model, best)
            if plot:
                plots.write_plot(connection, curves, plot, force)
            if format is Format.table:
                say("\n" + plots.sparklines(curves))


def _find(connection: Connection, names: list[str], collection: str | None) -> list[int]:
    from pgreel.exchange.sources import fetch_sources, finder_of

    finder = finder_of(connection, fetch_sources(connection, collection=collection))
    sources = [finder.find(name) for name in names]
    if finder.unknown:
        raise InputError(
            f"no video named {finder.unknown[0]!r} is {f'in collection {collection}' if collection else 'loaded'}"
        )
    return [source.video_id for source in sources if source]
