import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.commands.highlights._choosing import Model, Phrase, Topic, Videos, advise, find_videos, why_none
from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_rows
from pgreel.cli.overwriting import Force
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.outputs import check_replaceable

app = typer.Typer()


@app.command()
def top(
    model: Model = None,
    collection: Collection = None,
    video: Videos = None,
    text: Phrase = None,
    topic: Topic = None,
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
        video_ids = find_videos(connection, video, collection) if video else None
        cursor = connection.execute(
            "SELECT * FROM reel.highlights(%s, %s, %s, %s::bigint[], %s, %s)",
            [model, collection, limit, video_ids, text, topic],
        )
        best = cursor.fetchall()
        with suppress(BrokenPipeError):  # The plot is wanted even if `head` has seen enough.
            print_rows([column.name for column in cursor.description or ()], best, format)
            sys.stdout.flush()
        advise(connection, model, [row.moment_id for row in best])
        if not best:
            say(f"Nothing to rank: {why_none(topic)}")
        elif plot or format is Format.table:
            curves = plots.fetch_curves(connection, model, best, text)
            if plot:
                plots.write_plot(connection, curves, plot, force)
            if format is Format.table:
                say("\n" + plots.sparklines(curves))
