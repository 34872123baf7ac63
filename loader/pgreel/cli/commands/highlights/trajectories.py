from typing import Annotated

import typer

from pgreel.cli.options import Dsn
from pgreel.database.access import connect

app = typer.Typer()


@app.command()
def trajectories(
    collection: Annotated[str, typer.Option(metavar="NAME", help="The collection to describe.")] = "default",
    codebook: Annotated[
        str | None,
        typer.Option(metavar="COLLECTION", help="Use that collection's codebook and feature set, and so its models."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(metavar="N", min=1, help="Cores to use.  [default: all]")] = None,
    dsn: Dsn = None,
) -> None:
    """Compute the paper's features, as the feature set trajectories:NAME, for the videos that lack them."""
    from pgreel.ingest import workers

    workers.warm_up("pgreel.ingest.trajectories.stretches")
    from pgreel.ingest.trajectories.collection import describe_collection

    with connect(dsn) as connection:
        if not describe_collection(connection, collection, codebook, jobs or workers.available_cores()):
            raise typer.Exit(1)
