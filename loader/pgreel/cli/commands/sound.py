from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import say
from pgreel.database.access import connect

app = typer.Typer(name="sound", help="Tell indoor from outdoor shots by their sound.", no_args_is_help=True)


@app.command()
def label(
    file: Annotated[
        Path, typer.Argument(exists=True, dir_okay=False, help="A table that names shots and has a column `label`.")
    ],
    collection: Collection = None,
    dsn: Dsn = None,
) -> None:
    """Import labels that say which shots are indoor and which outdoor."""
    from pgreel.exchange.sound_labels import read_sound_labels

    with connect(dsn) as connection:
        labels = read_sound_labels(connection, file, collection)
        query = "SELECT reel.label_sound(shot_id, indoor) FROM unnest(%s::bigint[], %s::boolean[]) l (shot_id, indoor)"
        connection.execute(query, [list(labels), list(labels.values())])
    say(f"Labeled {sum(labels.values()):,} shot(s) indoor and {len(labels) - sum(labels.values()):,} outdoor.")


@app.command()
def train(
    collection: Annotated[str | None, typer.Option(metavar="NAME", help="Learn only from this collection.")] = None,
    threshold: Annotated[
        float | None,
        typer.Option(help="Use no labels: a shot is indoor if its log energy falls below this. The paper has -11.5."),
    ] = None,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Train the model `indoor` on the labeled shots, and classify every shot with it."""
    with connect(dsn) as connection:
        query = """SELECT name, method, videos, (figures -> 'shots')::integer AS shots, validation
                   FROM reel.train_indoor(%s, %s)"""
        print_result(connection.execute(query, [collection, threshold]), format)


@app.command("list")
def list_(collection: Collection = None, format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the shots that have sound, with their labels and what the model says."""
    with connect(dsn) as connection:
        connection.execute("SELECT reel._check_collection(%s)", [collection])
        query = """SELECT shot_id, v.path, s.start_s, s.end_s, a.minimum, a.mean,
                          l.indoor AS label, a.indoor AS shot_indoor, a.scene_indoor
                   FROM reel.shots s JOIN reel.videos v USING (video_id) JOIN reel.shot_sounds a USING (shot_id)
                   LEFT JOIN reel.sound_labels l USING (shot_id)
                   WHERE a.minimum IS NOT NULL AND v.collection = coalesce(%s, v.collection)
                   ORDER BY v.path, s.number"""
        print_result(connection.execute(query, [collection]), format)
