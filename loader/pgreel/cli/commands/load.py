from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn

app = typer.Typer()


@app.command()
def load(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="PATH...",
            exists=True,
            readable=False,
            help="Videos, stills and folders.",
        ),
    ] = None,
    collection: Annotated[str, typer.Option(metavar="NAME", help="The collection to load into.")] = "default",
    features: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="Of color, object, highlights, text.  [default: color,object,highlights]"),
    ] = None,
    shots: Annotated[
        Path | None, typer.Option(metavar="FILE", exists=True, dir_okay=False, help="Take the shots from this list.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Skip matching files and folders. May be repeated.")
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Cores to use.  [default: all]")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a changed file even if that drops judgments, labels or examples.")
    ] = False,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    dsn: Dsn = None,
) -> None:
    """Load footage. Loading again adds only what is new or missing."""
    from pgreel import ingest
    from pgreel.ingest import workers

    if scheduler is None:
        workers.warm_up(*ingest.WORKER_IMPORTS)
    from pgreel.ingest.load import Request, load

    names = None if features is None else features.lower().replace(",", " ").split()
    if not load(dsn, Request(paths or [], collection, names, shots, exclude or [], jobs, force, scheduler)):
        raise typer.Exit(1)
