import os
import re
import shutil
import sys
from codecs import BOM_UTF8
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from pgreel.cli.exports import Clips, Sheet, check_names, check_targets
from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, fetch_for_printing, print_result, print_rows
from pgreel.cli.overwriting import Force
from pgreel.common.messages import say
from pgreel.database.access import connect, resolve
from pgreel.database.connection import Connection
from pgreel_extension.runtime.errors import InputError, PgreelError

app = typer.Typer()

_COPY_IN = re.compile(r"\s*COPY\s+[^\s(;][^;]*\bFROM\s+STDIN\b[^;]*;?\s*", re.IGNORECASE)


@app.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="Statements to run; - reads them from standard input.")] = None,
    sheet: Sheet = None,
    clips: Clips = None,
    force: Force = False,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Run SQL and print the result. Without a query, open psql.

    COPY ... FROM STDIN reads a table's rows from standard input.

    --sheet and --clips take the last result. Its rows name a video by video_id, path, shot_id or keyframe_id, and may
    have start_s, end_s, time_s and box.
    """
    if query is None:
        if sheet or clips:
            raise typer.BadParameter("--sheet and --clips need a QUERY")
        _become_psql(dsn)
        return
    if re.fullmatch(r"[\w./~-]+\.sql", query):
        raise InputError(f"QUERY is the SQL itself; to run a file: pgreel sql - < {query}")
    check_names(sheet, clips)
    from psycopg import ProgrammingError
    from psycopg.pq import TransactionStatus
    from psycopg.rows import tuple_row

    statements = sys.stdin.buffer.read() if query == "-" else query.encode(errors="surrogateescape")
    with connect(dsn, upgraded=False) as connection:
        check_targets(connection, sheet, clips, force)
        cursor = connection.cursor(row_factory=tuple_row)
        if _COPY_IN.fullmatch(re.sub("'[^']*'", "''", query)) and not (sheet or clips):
            _copy_in(cursor, statements)
            return
        try:
            cursor.execute(statements.removeprefix(BOM_UTF8))
        except ProgrammingError as error:
            if message := _wrong_call(connection, error):
                raise PgreelError(message) from None
            if connection.info.transaction_status is not TransactionStatus.ACTIVE:
                raise
            connection.close()  # The server is waiting for a copy.
            raise InputError(
                "to write rows, run the query with --format csv. To read them, give the COPY statement by itself: "
                'pgreel sql "COPY my_table FROM STDIN CSV HEADER" < file.csv'
            ) from None
        last = None
        for result in cursor.results():
            if result.description is None:
                if result.statusmessage:
                    say(result.statusmessage)
            elif sheet or clips:
                last = [column.name for column in result.description], fetch_for_printing(result)
                with suppress(BrokenPipeError):  # The files are wanted even if `head` has seen enough.
                    print_rows(*last, format)
            else:
                print_result(result, format)
        if sheet or clips:
            _export(connection, *last or ([], []), sheet, clips, force)


def _copy_in(cursor: Any, statement: bytes) -> None:
    with cursor.copy(statement) as copy:
        copy.write(sys.stdin.buffer.readline().removeprefix(BOM_UTF8))
        shutil.copyfileobj(sys.stdin.buffer, copy)
    say(f"COPY {cursor.rowcount}")


def _export(
    connection: Connection, columns: list[str], rows: list[Any], sheet: Path | None, clips: Path | None, force: bool
) -> None:
    from pgreel.exchange.places import check_columns, named, places_of

    check_columns(columns)
    check_names(sheet, clips, len(rows))
    if not (places := places_of(connection, named(columns, rows))):
        say("No row names a video, so no file was written.")
        return
    if len(places) < len(rows):
        say(f"Left out {len(rows) - len(places):,} row(s) without a video.")
    if sheet:
        from pgreel.exchange.sheet import write_sheet

        write_sheet(connection, places, sheet, force=force)
        say(f"Wrote {sheet}.")
    if clips:
        from pgreel.exchange.clips import write_clips

        write_clips(connection, [(place.video_id, place.start_s, place.end_s) for place in places], clips, force=force)
        say(f"Wrote {clips}.")


def _wrong_call(connection: Connection, error: Exception) -> str | None:
    """For a call that fits none of pgreel's functions, the error with the nearest ones and their arguments."""
    from difflib import get_close_matches

    message = str(error).partition("\n")[0]
    if not (called := re.match(r"function (?:reel\.)?(\w+)\(.*\) does not exist", message)):
        return None
    connection.rollback()  # The statements may have begun a transaction.
    query = """SELECT proname, pg_get_function_identity_arguments(oid) FROM pg_catalog.pg_proc
               WHERE pronamespace = 'reel'::regnamespace AND proname !~ '^_' ORDER BY 2"""
    functions = connection.execute(query).fetchall()
    nearest = get_close_matches(called[1], [name for name, _ in functions], 1, 0.8)
    calls = [f"  reel.{name}({arguments})" for name, arguments in functions if name in nearest]
    return "\n".join([message, "pgreel has:", *calls]) if calls else None


def _become_psql(dsn: str | None) -> None:
    from pgreel.database.server import programs

    command, environment = programs.command("psql", resolve(dsn, upgraded=False))
    os.execve(command[0], command, environment)
