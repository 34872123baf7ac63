import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_result, print_rows
from pgreel.cli.overwriting import Force
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.connection import Connection, scalar
from pgreel.database.outputs import written_output
from pgreel_extension.runtime.errors import InputError

app = typer.Typer(name="runs", help="Answer all topics; export and evaluate the answers.", no_args_is_help=True)

Replace = Annotated[bool, typer.Option("--replace", help="Replace a run of the same name.")]
InputFile = Annotated[Path, typer.Argument(exists=True, dir_okay=False)]
OutputFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Write here, not to standard output.")]

_MEASURES = """
    WITH topics AS (SELECT * FROM reel.evaluate_run(%s, %s))
    SELECT * FROM topics
    UNION ALL
    SELECT 'all', sum(retrieved), sum(relevant), sum(relevant_retrieved), sum(unjudged),
           avg(average_precision), avg(precision_at_k), avg(r_precision)
    FROM topics WHERE average_precision IS NOT NULL"""


class RunFormat(StrEnum):
    xml = "xml"
    trec = "trec"


@app.command()
def create(
    name: str,
    recipe: Annotated[str, typer.Option(metavar="NAME", help="See: pgreel runs recipes.")] = "best",
    collection: Collection = None,
    topic: Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this topic. May be repeated.")] = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=2**31 - 1, help="Shots for each topic.")] = 1000,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave out videos with such a name. May be repeated.")
    ] = None,
    replace: Replace = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Answer every topic with a recipe, and store the results."""
    query = "SELECT * FROM reel.create_run(%s, %s, %s, %s, %s::bigint[], %s::text[], %s)"
    with connect(dsn) as connection:
        video_ids = _videos_except(connection, exclude) if exclude else None
        print_result(connection.execute(query, [name, recipe, collection, limit, video_ids, topic, replace]), format)


def _videos_except(connection: Connection, patterns: list[str]) -> list[int]:
    from pgreel.ingest.finding import is_excluded

    videos = dict(connection.execute("SELECT video_id, path FROM reel.videos").fetchall())
    kept = set(videos)
    for pattern in patterns:
        matching = {each for each, path in videos.items() if is_excluded(Path(path), [pattern])}
        if not matching:
            raise InputError(f"no video matches --exclude {pattern}")
        kept -= matching
    return sorted(kept)


@app.command()
def recipes(format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the recipes."""
    with connect(dsn) as connection:
        print_result(connection.execute("SELECT * FROM reel.recipes()"), format)


@app.command("list")
def list_(format: Output = Format.table, dsn: Dsn = None) -> None:
    """List the runs, with their MAP."""
    with connect(dsn) as connection:
        print_result(connection.execute("SELECT * FROM reel.run_contents ORDER BY created_at, run"), format)


@app.command()
def export(
    name: str,
    format: Annotated[
        RunFormat | None, typer.Option(help="TRECVID's or trec_eval's.  [default: xml, unless FILE has another ending]")
    ] = None,
    output: OutputFile = None,
    team: Annotated[str, typer.Option(metavar="NAME", help="The XML's pid.")] = "pgreel",
    priority: Annotated[int, typer.Option(metavar="N", min=1, max=99, help="The XML's priority.")] = 1,
    force: Force = False,
    dsn: Dsn = None,
) -> None:
    """Write a run as TRECVID XML, or for trec_eval."""
    is_xml = format is RunFormat.xml or (format is None and (output is None or output.suffix.lower() == ".xml"))
    with connect(dsn) as connection:
        if not is_xml:
            _write(connection, scalar(connection, "SELECT reel.run_trec(%s)", [name]), output, force)
            return
        text = scalar(connection, "SELECT reel.run_xml(%s, %s, %s)", [name, team, priority])
        _write(connection, text, output, force)
    if 'shotId="shot0_' in text:
        say("The run has shots of video 0, which TRECVID does not accept. Leave it out with: runs create --exclude")


def _write(connection: Connection, text: str, output: Path | None, force: bool) -> None:
    if output is None:
        sys.stdout.buffer.write(text.encode())
    else:
        with written_output(connection, output, force) as partial:
            partial.write_bytes(text.encode())


@app.command()
def evaluate(
    name: str,
    k: Annotated[int, typer.Option("--k", metavar="N", min=1, max=2**31 - 1, help="The k of precision at k.")] = 10,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Print a run's measures for each topic, then their sums and means as topic "all"."""
    with connect(dsn) as connection:
        rows = connection.execute(_MEASURES, [name, k]).fetchall()
        query = "SELECT DISTINCT topic FROM reel.judgments EXCEPT SELECT topic FROM reel.run_topics WHERE run = %s"
        unanswered = sorted(row.topic for row in connection.execute(query, [name]))
    print_rows(rows[0]._fields, rows, format)
    if unjudged := sum(row.average_precision is None for row in rows):
        say(f"{unjudged} topic(s) have no judgments and do not count.")
    if unanswered:
        say(f"{len(unanswered)} judged topic(s), such as {unanswered[0]}, are not in the run and do not count.")


@app.command("import")
def import_(
    name: str, file: InputFile, collection: Collection = None, replace: Replace = False, dsn: Dsn = None
) -> None:
    """Store a run from TRECVID XML or trec_eval's format."""
    from pgreel.exchange.runs import import_run

    with connect(dsn) as connection:
        import_run(connection, name, file, collection, replace)
    say(f"Imported run {name}.")


@app.command()
def remove(name: str, dsn: Dsn = None) -> None:
    """Remove a run."""
    with connect(dsn) as connection:
        connection.execute("SELECT reel.remove_run(%s)", [name])
    say(f"Removed run {name}.")


@app.command()
def import_judgments(
    file: InputFile,
    collection: Collection = None,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Pass over topics and shots that are not in the database.")
    ] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Drop what was imported for its topics before.")] = False,
    dsn: Dsn = None,
) -> None:
    """Import an answer key: trec_eval's qrels, or a table."""
    from pgreel.exchange import judgments

    with connect(dsn) as connection:
        done = judgments.import_judgments(connection, file, collection, skip_unknown, replace)
    say(f"Imported {done.judgments:,} judgment(s) for {done.topics:,} topic(s); {done.relevant:,} relevant.")
    if done.skipped:
        say(f"Skipped {done.skipped:,} row(s). Measures may be higher than against the whole file.")


@app.command()
def export_judgments(output: OutputFile = None, force: Force = False, dsn: Dsn = None) -> None:
    """Write the judgments that runs are evaluated against, as qrels."""
    with connect(dsn) as connection:
        _write(connection, scalar(connection, "SELECT reel.judgments_trec()"), output, force)
