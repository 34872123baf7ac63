"""Telling the user which other session a command is waiting for."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg.conninfo import make_conninfo

from pgreel.common.messages import printable, say
from pgreel.database.connection import open_connection, parse_dsn

CHECK_EVERY_S = 2

# It uses nothing of the extension, which a backup or an upgrade may lack.
_WAITS = """
    SELECT DISTINCT format('Waiting for process %%s (%%s), which %%s.', blocker.pid,
        concat_ws(', ', blocker.usename, nullif(blocker.application_name, '')),
        CASE WHEN l.relation IS NOT NULL THEN 'has a lock on ' || l.relation::regclass
             WHEN l.locktype = 'advisory' THEN 'is doing the same work'
             ELSE 'has a transaction open' END)
    FROM pg_stat_activity a
    JOIN pg_locks l ON l.pid = a.pid AND NOT l.granted AND l.waitstart < now() - interval '1 s'
    JOIN pg_stat_activity blocker ON blocker.pid = ANY (pg_blocking_pids(a.pid))
    WHERE a.application_name = %s AND a.datname = current_database()"""


@contextmanager
def reporting_waits(dsn: str, command: str) -> Iterator[str]:
    """Yield a DSN whose connections, from any process, have their waits for locks reported on standard error.

    They are recognized by their application_name, which a pooler passes on.
    """
    given = parse_dsn(dsn).get("application_name") or os.environ.get("PGAPPNAME")
    name, ended = given or f"pgreel {command} {os.getpid()}", threading.Event()
    threading.Thread(target=_watch, args=(dsn, name, ended), daemon=True).start()
    try:
        yield make_conninfo(dsn, application_name=name)
    finally:
        ended.set()


def _watch(dsn: str, name: str, ended: threading.Event) -> None:
    if ended.wait(CHECK_EVERY_S):
        return
    told = set[str]()
    with suppress(psycopg.Error), open_connection(dsn) as connection:  # The command itself reports a lost server.
        while True:
            waits = {message for (message,) in connection.execute(_WAITS, [name])}
            for message in sorted(waits - told):
                say(printable(message))
            told = waits
            if ended.wait(CHECK_EVERY_S):
                return
