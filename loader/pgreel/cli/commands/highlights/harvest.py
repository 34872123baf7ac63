from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.database.access import connect

app = typer.Typer()


@app.command()
def harvest(
    collection: Annotated[str, typer.Option(metavar="NAME", help="The collection to load the videos into.")],
    urls: Annotated[list[str] | None, typer.Argument(metavar="URL...", help="Videos, pages or playlists.")] = None,
    search: Annotated[str | None, typer.Option(metavar="PHRASE", help="Search YouTube for videos.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, help="The most videos from a search or playlist.")] = 20,
    folder: Annotated[
        Path, typer.Option(metavar="DIR", file_okay=False, help="Where each collection's downloads get a folder.")
    ] = Path("harvest"),
    raw: Annotated[
        str | None, typer.Option(metavar="COLLECTION", help="Raw footage to match.  [default: the videos themselves]")
    ] = None,
    features: Annotated[str, typer.Option(metavar="LIST", help="As for load.")] = "highlights",
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Download videos with yt-dlp, load them, and find which were cut from which."""
    from pgreel.exchange.downloads import download, requests
    from pgreel.ingest.features import choose
    from pgreel.ingest.load import Request, load

    wanted, names = requests(urls or [], search, limit), features.lower().replace(",", " ").split()
    choose(names)
    with connect(dsn) as connection:
        connection.execute("SELECT reel._check_collection(%s)", [raw])
        files, fetched_all = download(wanted, folder, collection, limit)
        loaded_all = load(dsn, Request(files, collection, names))
        matches = connection.execute("SELECT * FROM reel.match_edits(%s, %s)", [raw or collection, collection])
        print_result(matches, format)
    if not (fetched_all and loaded_all):
        raise typer.Exit(1)
