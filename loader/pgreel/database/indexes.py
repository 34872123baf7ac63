"""Running the statements that build and drop vector indexes, which no SQL function can run."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager

from pgreel.common.messages import progress, say
from pgreel.database.connection import Connection, is_pooled, open_another, scalar
from pgreel_extension.runtime.errors import PgreelError

_KEY = "hashtextextended('pgreel index ' || %s, 0)"
_WANTED = "SELECT bool_or(state IN ('missing', 'invalid', 'stale')) FROM reel.indexes(%s)"
_OWNER = """SELECT relowner::regrole::text AS name, pg_has_role(relowner, 'USAGE')
                   OR (i.name = 'text' AND has_table_privilege('reel.text_packs', 'INSERT')) AS is_me
            FROM reel._indexable(%s) i JOIN pg_class c ON c.oid = format('reel.%%I', i.table_name)::regclass"""
_PROGRESS = """SELECT phase, CASE WHEN tuples_total > 0 THEN tuples_done ELSE blocks_done END,
                      coalesce(nullif(tuples_total, 0), blocks_total)
               FROM pg_stat_progress_create_index WHERE pid = %s"""


def is_wanted(connection: Connection, name: str) -> bool:
    return bool(scalar(connection, _WANTED, [name]))


def maintain(connection: Connection, name: str, renewed: bool = False) -> None:
    """After a load: build the index if it is wanted, or say who can. The footage is stored whatever happens here.

    `renewed` says that vectors were replaced by those of another network, which an existing index does not fit.
    """
    import psycopg

    if is_wanted(connection, name) or (renewed and scalar(connection, "SELECT reel._uses_index(%s)", [name])):
        try:
            build(connection, name)
        except (PgreelError, psycopg.OperationalError) as error:
            say(f"The {name} index was not built: {error}\nSearches are right without it, but slower.")


def build(connection: Connection, name: str) -> None:
    if is_pooled(connection):
        _build_in_one_transaction(connection, name)
        return
    with _sole_builder(connection, name):
        statements = _statements(connection, "build_index", name)
        say(f"Building the {name} index. Searches and loads can go on meanwhile.")
        _run(connection, statements)


def _build_in_one_transaction(connection: Connection, name: str) -> None:
    """Behind a pooler, a lock and a memory setting last only for a transaction, in which no build is concurrent."""
    with connection.transaction():
        _claim(connection, name, "pg_try_advisory_xact_lock")
        steps = _statements(connection, "build_index", name)
        drops = [step for step in steps if step.startswith("DROP ")]
        say(f"Building the {name} index. Searches can go on meanwhile; through a pooler, loads wait.")
        local = [re.sub("^SET ", "SET LOCAL ", step) for step in steps if not step.startswith(("RESET ", "DROP "))]
        _run(connection, [step.replace(" CONCURRENTLY ", " ", 1) for step in local])
    _run(connection, drops)


def drop(connection: Connection, name: str) -> bool:
    """False if there was none."""
    with connection.transaction():
        _claim(connection, name, "pg_try_advisory_xact_lock")
        statements = _statements(connection, "drop_index", name)
    _run(connection, statements)
    return bool(statements)


def _statements(connection: Connection, function: str, name: str) -> list[str]:
    return [row[0] for row in connection.execute(f"SELECT reel.{function}(%s)", [name])]


def _claim(connection: Connection, name: str, try_lock: str) -> None:
    """Refuse rather than wait for another builder, which would in turn wait for this one's snapshot."""
    [owner] = connection.execute(_OWNER, [name])
    if not owner.is_me:
        raise PgreelError(f"only the tables' owner builds or drops an index; as {owner.name}, run: pgreel index build")
    if not scalar(connection, f"SELECT {try_lock}({_KEY})", [name]):
        raise PgreelError(f"another session is working on the {name} index; see: pgreel index list")


@contextmanager
def _sole_builder(connection: Connection, name: str) -> Iterator[None]:
    _claim(connection, name, "pg_try_advisory_lock")
    try:
        yield
    finally:
        if not connection.closed:
            connection.execute(f"SELECT pg_advisory_unlock({_KEY})", [name])


def _run(connection: Connection, statements: list[str]) -> None:
    """Run them on a thread, and meanwhile show from a second connection what the server is doing."""

    def work() -> None:
        for statement in statements:
            connection.execute(statement.encode())

    pid, told = scalar(connection, "SELECT pg_backend_pid()"), False
    with open_another(connection) as watcher, progress() as display, ThreadPoolExecutor(1) as pool:
        bar, running = display.add_task("", total=None), pool.submit(work)
        try:
            while wait([running], timeout=1).not_done:
                for phase, done, total in watcher.execute(_PROGRESS, [pid]):
                    display.update(bar, description=phase, completed=done, total=total or None)
                    if phase.startswith("waiting") and not told:
                        say("The index waits for transactions that began earlier to end.")
                        told = True
        except BaseException:
            connection.cancel_safe()
            raise
        running.result()
