"""A user's mistake reads the same whether Python or SQL notices it: no traceback and no exception's name."""

import re

import psycopg
import pytest
from psycopg import sql

from pgreel.database.access import connect
from pgreel_sql.wrappers import wrap_python
from support.showcase import IMAGE

PYTHON = re.compile(r"Traceback|PL/Python|spiexceptions|plpy\.")
PUBLIC = """
    SELECT proname, proargtypes::regtype[]::text[] AS types, pronargs - pronargdefaults AS required,
           ARRAY(SELECT name FROM unnest(proargnames, proargmodes) a (name, mode)
                 WHERE coalesce(mode, 'i') IN ('i', 'b')) AS names
    FROM pg_proc WHERE pronamespace = 'reel'::regnamespace AND prokind = 'f' AND proname !~ '^_' ORDER BY 1, 2"""
GOOD = {"topic": "thing", "run": "first", "raw": "default", "edited": "default", "image": IMAGE}
BAD = {
    "bytea": [b"not an image", IMAGE[:200]],
    "bytea[]": [[b"not an image"]],
    "text": ["no such name"],
    "integer": [-1],
    "double precision": ["NaN"],
    "integer[]": ["{9000,9000,5,5}"],
    "double precision[]": ["{9000,9000,5,5}"],
}


def test_no_public_function_shows_python_for_a_bad_argument(showcase):
    shown, noticed_by_python = {}, set()
    with connect(showcase.dba) as db:
        db.execute("SET client_min_messages = error")
        for name, types, required, names in db.execute(PUBLIC).fetchall():
            if name.startswith(("train", "create_index")):  # Slow when the argument turns out to be fine.
                continue
            kinds = dict(zip(names, types, strict=True))
            good = {each: GOOD.get(each, 1 if kinds[each] == "bigint" else None) for each in names[:required]}
            for call in (good | {each: bad} for each in names for bad in BAD.get(kinds[each], ())):
                arguments = (
                    sql.SQL("{} => {}::{}").format(sql.Identifier(each), value, sql.SQL(kinds[each]))
                    for each, value in call.items()
                )
                query = sql.SQL("SELECT {}({})").format(sql.Identifier("reel", name), sql.SQL(", ").join(arguments))
                try:
                    with db.transaction(force_rollback=True):
                        db.execute(query)
                except psycopg.Error as error:
                    if PYTHON.search(str(error)):
                        shown[name] = str(error)
                    if "_succeeded" in str(error):
                        noticed_by_python.add(name)
    assert shown == {}
    assert noticed_by_python >= {"search_image", "search_keyframe", "add_example", "dominant_color", "draw_box"}


@pytest.fixture(scope="module")
def probe(module_admin):
    """A wrapped function that runs a statement, then yields a row, then does what it is told."""
    module_admin.execute(
        wrap_python("""CREATE OR REPLACE FUNCTION reel.probe(statement text, code text DEFAULT 'max(1, 2)')
RETURNS TABLE (code integer) LANGUAGE plpython3u IMMUTABLE PARALLEL SAFE AS $$
from pgreel_extension.in_server import call
from pgreel_extension.runtime.errors import InputError
def rows():
    plpy.execute(statement)
    yield 1
    exec(code, {"InputError": InputError})
return call(rows)
$$;""")
    )

    def error_of(*arguments):
        with pytest.raises(psycopg.Error) as raised:
            module_admin.execute(f"SELECT * FROM reel.probe({', '.join(['%s'] * len(arguments))})", arguments)
        assert module_admin.execute("SELECT * FROM reel.probe('SELECT')").fetchall() == [(1,)]
        return raised.value

    return error_of


@pytest.mark.parametrize("parallel", ["off", "on"])
def test_an_error_keeps_its_message_hint_and_code(probe, module_admin, parallel):
    module_admin.execute(f"SET debug_parallel_query = {parallel}")
    nested, own = probe("SELECT reel._reject('100% wrong', 'Mend it.')"), probe("SELECT", "raise InputError('late')")
    module_admin.execute("RESET debug_parallel_query")
    assert (nested.sqlstate, nested.diag.message_primary, nested.diag.message_hint) == (
        "22023",
        "100% wrong",
        "Mend it.",
    )
    assert (own.sqlstate, own.diag.message_primary, own.diag.message_hint) == ("22023", "late", None)
    assert not PYTHON.search(f"{nested} {own}")


def test_a_timeout_is_a_plain_timeout(probe, module_admin):
    with module_admin.transaction(force_rollback=True), pytest.raises(psycopg.errors.QueryCanceled) as raised:
        module_admin.execute("SET LOCAL statement_timeout = 500; SELECT reel.probe('SELECT pg_sleep(600)')")
    assert raised.value.diag.message_primary == "canceling statement due to statement timeout"


def test_a_fault_in_pgreel_keeps_its_traceback(probe):
    assert "Traceback" in str(probe("SELECT", "1 / 0"))
