"""Gathers the commands and turns failures into messages."""

import os
import sys
from typing import Annotated

import typer

from pgreel.cli import commands
from pgreel.cli.options import Dsn
from pgreel.common.messages import explain
from pgreel_extension import __version__
from pgreel_extension.runtime.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
commands.gather(app, commands.__name__)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"pgreel {__version__}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    dsn: Dsn = None,
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    """Video search and highlight ranking inside PostgreSQL."""
    if dsn:
        os.environ["PGREEL_DSN"] = dsn


def _flush_output() -> None:
    """Python's own flush at exit would report a closed pipe or a full disk as an ignored exception."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def run() -> None:
    try:
        try:
            app(prog_name="pgreel")
        finally:
            _flush_output()
    except BrokenPipeError:
        sys.exit(1)
    except Exception as error:
        message = explain(error)
        if message is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2 if getattr(error, "sqlstate", None) == InputError.sqlstate else 1)
