import os
import re
import sys
from codecs import BOM_UTF8
from typing import Annotated

import typer

from pgreel.cli.options import Dsn, Output
from pgreel.cli.output import Format, print_result
from pgreel.common.messages import say
from pgreel.database.access import connect, resolve
from pgreel.database.connection import Connection
from pgreel_extension.runtime.errors import InputError, PgreelError

app = typer.Typer()


@app.command()
def sql(
    query: Annotated[str | None, typer.Argument(help="Statements to run; - reads them from standard input.")] = None,
    format: Output = Format.table,
    dsn: Dsn = None,
) -> None:
    """Run SQL and print the result. Without a query, open psql."""
    if query is None:
        _become_psql(dsn)
        return
    if re.fullmatch(r"[\w./~-]+\.sql", query):
        raise InputError(f"QUERY is the SQL itself; to run a file: pgreel sql - < {query}")
    from psycopg import ProgrammingError
    from psycopg.pq import TransactionStatus
    from psycopg.rows import tuple_row

    statements = sys.stdin.buffer.read() if query == "-" else query.encode(errors="surrogateescape")
    with connect(dsn, upgraded=False) as connection:
        cursor = connection.cursor(row_factory=tuple_row)
        try:
            cursor.execute(statements.removeprefix(BOM_UTF8))
        except ProgrammingError as error:
            if message := _wrong_call(connection, error):
                raise PgreelError(message) from None
            if connection.info.transaction_status is not TransactionStatus.ACTIVE:
                raise
            connection.close()  # The server is waiting for a copy.
            raise InputError("for COPY through the client, use --format csv, or \\copy in psql: pgreel sql") from None
        for result in cursor.results():
            if result.description is not None:
                print_result(result, format)
            elif result.statusmessage:
                say(result.statusmessage)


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
