from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn
from pgreel.cli.overwriting import Force

app = typer.Typer()


@app.command()
def demo(
    file: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="A video of your own, instead of the sample.")
    ] = None,
    output: Annotated[Path, typer.Option(metavar="DIR", file_okay=False, help="Where to write.")] = Path("pgreel-demo"),
    force: Force = False,
    dsn: Dsn = None,
) -> None:
    """Load a video, find an object in it, rank its highlights, and write a contact sheet and a reel."""
    from pgreel import ingest
    from pgreel.ingest import workers

    workers.warm_up(*ingest.WORKER_IMPORTS)
    from pgreel.cli.demo import run

    run(dsn, file, output, force)
