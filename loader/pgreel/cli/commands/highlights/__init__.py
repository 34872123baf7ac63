import typer

from pgreel.cli.commands import gather

app = typer.Typer(name="highlights", help="Learn, rank and cut highlights.", no_args_is_help=True)
gather(app, __name__)
