from enum import StrEnum
from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import printable, say
from pgreel.database.access import connect

app = typer.Typer()

_SUMMARY = "name, method, feature_set, videos, validation, baseline"


class Method(StrEnum):
    ranking = "ranking"
    classification = "classification"


class Selection(StrEnum):
    cross_validation = "cross_validation"
    paper = "paper"


@app.command()
def train(
    name: Annotated[str, typer.Argument(help="The model's name. A model of that name is replaced.")],
    collection: Annotated[
        str | None, typer.Option(metavar="NAME", help="The raw footage to learn from; without it, all that has labels.")
    ] = None,
    feature_set: Annotated[
        str | None, typer.Option(metavar="NAME", help="Without it, `default`, or the only set that the videos have.")
    ] = None,
    method: Annotated[
        Method, typer.Option(help="Compare moments within each video, or classify them.")
    ] = Method.ranking,
    latent: Annotated[bool, typer.Option(help="Allow that a loose edit holds only one true highlight.")] = True,
    selection: Annotated[
        Selection, typer.Option(help="Choose among models on held-out videos; or as the paper does, with its labels.")
    ] = Selection.cross_validation,
    lambda_: Annotated[
        float | None, typer.Option("--lambda", help="Try only this λ, not ten from 0.001 to 10.")
    ] = None,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Learn a model from what was kept of raw footage, and score every moment with it."""
    with connect(dsn) as connection:
        query = f"SELECT {_SUMMARY} FROM reel.train_ranker(%s, %s, %s, %s, %s, %s, %s)"
        arguments = [name, collection, feature_set, method.value, latent, selection.value, lambda_]
        print_result(connection.execute(query, arguments), format)


@app.command("list")
def list_(format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the models, with how well they rank videos that they have not seen."""
    with connect(dsn) as connection:
        query = f"""SELECT {_SUMMARY}, collection, date_trunc('second', trained_at) AS trained_at
                    FROM reel.models WHERE name <> 'indoor' ORDER BY name"""
        print_result(connection.execute(query), format)


@app.command()
def remove(name: str, dsn: Dsn = None) -> None:
    """Remove a model and its scores. Features and labels stay."""
    with connect(dsn) as connection:
        connection.execute("SELECT reel.remove_model(%s)", [name])
    say(printable(f"Removed model {name}."))
