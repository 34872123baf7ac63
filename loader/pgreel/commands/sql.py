import os
import sys
from codecs import BOM_UTF8
from typing import Annotated

import typer

from pgreel.commands._options import Dsn, Output
from pgreel.database.connection import connect, resolve
from pgreel.messages import say
from pgreel.output import Format, print_result
from pgreel_extension.errors import InputError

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
    from psycopg import ProgrammingError
    from psycopg.pq import TransactionStatus
    from psycopg.rows import tuple_row

    statements = sys.stdin.buffer.read() if query == "-" else query.encode(errors="surrogateescape")
    with connect(dsn) as connection:
        cursor = connection.cursor(row_factory=tuple_row)
        try:
            cursor.execute(statements.removeprefix(BOM_UTF8))
        except ProgrammingError:
            if connection.info.transaction_status is not TransactionStatus.ACTIVE:
                raise
            connection.close()  # The server is waiting for a copy.
            raise InputError("for COPY through the client, use --format csv, or \\copy in psql: pgreel sql") from None
        for result in cursor.results():
            if result.description is not None:
                print_result(result, format)
            elif result.statusmessage:
                say(result.statusmessage)


def _become_psql(dsn: str | None) -> None:
    from pgreel.database import programs

    command, environment = programs.command("psql", resolve(dsn))
    os.execve(command[0], command, environment)
