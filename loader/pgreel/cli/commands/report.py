import io
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from pgreel.cli.options import Collection, Dsn, Output
from pgreel.cli.output import Format, print_rows, write_csv
from pgreel.cli.overwriting import Force
from pgreel.common.files import check_writable
from pgreel.common.messages import say
from pgreel.database.access import connect
from pgreel.database.outputs import check_replaceable, written_output
from pgreel_extension.runtime.errors import InputError

app = typer.Typer()


@app.command()
def report(
    topics: Annotated[list[str] | None, typer.Argument(metavar="TOPIC...", help="[default: all topics]")] = None,
    output: Annotated[Path, typer.Option(metavar="FILE", help="The page to write: .html.")] = Path("report.html"),
    csv: Annotated[Path | None, typer.Option("--csv", metavar="FILE", help="Also write the rows: .csv.")] = None,
    collection: Collection = None,
    min_confidence: Annotated[
        float | None, typer.Option(metavar="P", help="Count a keyframe from this confidence on.  [default: 0.5]")
    ] = None,
    pictures: Annotated[
        int, typer.Option(metavar="N", min=0, help="Show at most so many, of the longest stretches.")
    ] = 1000,
    force: Force = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Write the screen time of topics as a page that can be mailed."""
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"the report is an .html file, and --csv writes its rows; got {output.name}")
    if csv and csv.suffix.lower() != ".csv":
        raise InputError(f"--csv writes a .csv file; got {csv.name}")
    for path in (paths := [output, *([csv] if csv else [])]):
        check_writable(path)
    from pgreel.exchange.report import COLUMNS, format_report, measure

    with connect(dsn) as connection:
        for path in paths:
            check_replaceable(connection, path, force)
        measured = measure(connection, topics or [], collection, min_confidence)
        with suppress(BrokenPipeError):  # The files are wanted even if `head` has seen enough.
            print_rows(COLUMNS, measured.rows, format)
        write_csv(table := io.StringIO(), COLUMNS, measured.rows)
        texts = format_report(connection, measured, table.getvalue(), pictures), table.getvalue()
        for path, text in zip(paths, texts, strict=False):
            with written_output(connection, path, force) as unfinished:
                unfinished.write_text(text, "utf-8", newline="")
            say(f"Wrote {path}.")
