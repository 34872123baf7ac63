"""One module for each command, with a Typer `app`. Heavy imports stay inside functions, so `--help` is quick."""

import typer

from pgreel.common.discovery import modules_of


def gather(parent: typer.Typer, package: str) -> None:
    """Add the `app` of each module of a package: as a group if it has a name, otherwise its commands."""
    for module in modules_of(package):
        parent.add_typer(module.app)
