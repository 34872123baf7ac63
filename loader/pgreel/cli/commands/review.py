from typing import Annotated

import typer

from pgreel.cli.options import Dsn

app = typer.Typer()


@app.command()
def review(
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, show_default=False, help="The port; by default a free one.")
    ] = 0,
    searcher: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who is judging; by default your login name.")
    ] = None,
    dsn: Dsn = None,
) -> None:
    """Serve a page on this machine to browse, search, judge and watch."""
    from pgreel_review.server import serve

    serve(dsn, port, searcher)
