from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn
from pgreel.common.messages import printable, say
from pgreel.database.access import connect

app = typer.Typer()


@app.command("import")
def import_(
    file: Annotated[
        Path,
        typer.Argument(
            exists=True, dir_okay=False, help="A CSV or .npz file with video, start_s, end_s, and label or features."
        ),
    ],
    collection: Annotated[
        str, typer.Option(metavar="NAME", help="That of the loaded videos, or a new one for videos without files.")
    ],
    feature_set: Annotated[str, typer.Option(metavar="NAME", help="The set that the features go into.")] = "imported",
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Scale each moment's values to length 1, array by array.")
    ] = False,
    smooth: Annotated[bool, typer.Option(help="Blend each moment's features with its neighbors'.")] = True,
    dsn: Dsn = None,
) -> None:
    """Import features and labels of moments that were computed elsewhere."""
    from pgreel.exchange.sources import finder_of, loaded_sources
    from pgreel.formats.moments import read_moments
    from pgreel.ingest.imported import import_moments

    with connect(dsn) as connection:
        loaded = cache(lambda: finder_of(connection, loaded_sources(connection, collection)))
        given = read_moments(file, normalize, lambda name: loaded().find(name))
        videos = import_moments(connection, given, collection, feature_set, smooth)
    say(printable(f"Imported {len(given.videos):,} moment(s) of {videos:,} video(s) into collection {collection}."))
    if given.features is not None:
        names = ", ".join(given.feature_names[:8]) + (", .." if len(given.feature_names) > 8 else "")
        say(printable(f"Feature set {feature_set}: {given.features.shape[1]:,} value(s) a moment, from {names}"))
    if given.labels is not None:
        counts = [given.labels.count(label) for label in (True, False, None)]
        say("Labels: {:,} highlight(s), {:,} left out of the edit, {:,} undecided.".format(*counts))
