import typer

from pgreel.commands._options import Dsn
from pgreel.database.connection import resolve
from pgreel.messages import say

app = typer.Typer(name="db", help="Manage the database.", no_args_is_help=True)


@app.command()
def start() -> None:
    """Start the embedded server, installing it on first use."""
    say(f"The embedded server is running: {resolve(None)}")


@app.command()
def stop() -> None:
    """Stop the embedded server."""
    from pgreel.server.embedded import Server

    say("Stopped the embedded server." if Server().stop() else "The embedded server is not running.")


@app.command()
def url(dsn: Dsn = None) -> None:
    """Print the connection URL, for psql or a notebook."""
    print(resolve(dsn))
