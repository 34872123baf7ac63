import math
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn
from pgreel.database.access import connect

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
        typer.Option(
            metavar="LIST",
            help="Of color, object, highlights, text, speech, screen_text.  [default: color,object,highlights,text]",
        ),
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
    watch: Annotated[bool, typer.Option("--watch", help="Keep running, and load files as they arrive.")] = False,
    settle: Annotated[
        float | None,
        typer.Option(metavar="S", help="With --watch: how long a file must stay unchanged first.  [default: 10]"),
    ] = None,
    dsn: Dsn = None,
) -> None:
    """Load footage. Loading again adds only what is new or missing."""
    if watch and (not paths or shots):
        raise typer.BadParameter("--watch needs the folders to watch, and takes no --shots")
    if settle is not None and not (watch and 0 < settle < math.inf):
        raise typer.BadParameter("--settle goes with --watch, and is a number of seconds above 0")
    from pgreel import ingest
    from pgreel.ingest import workers

    if scheduler is None:
        workers.warm_up(*ingest.WORKER_IMPORTS)
    from pgreel.ingest.load import Request, load
    from pgreel.ingest.missing import report_missing

    names = None if features is None else features.lower().replace(",", " ").split()
    request = Request(paths or [], collection, names, shots, exclude or [], jobs, force, scheduler)
    if watch:
        from pgreel.ingest.watching import SETTLE_S, keep_loading

        keep_loading(dsn, request, settle or SETTLE_S)
    is_complete = load(dsn, request)
    with connect(dsn) as connection:
        if not (report_missing(connection, collection, request.paths) and is_complete):
            raise typer.Exit(1)
