import re

FUNCTIONS = """
    SELECT pronamespace::regnamespace::text AS schema, proname AS name, provolatile AS marking, prosrc AS body,
           (SELECT lanname FROM pg_language WHERE oid = prolang) AS language
    FROM pg_proc WHERE pronamespace::regnamespace::text IN ('reel', 'pg_catalog')"""
HARMLESS = {"pg_relation_size", "pg_total_relation_size", "pg_table_size", "set_config", "system", "bernoulli"}
"""Built in, and volatile without writing anything: file sizes, settings for the call, and TABLESAMPLE's methods."""
HARMLESS.add("_succeeded")  # It only raises the error of a Python body, and is volatile so that it runs after that.


def calls(body):
    """The schema and name of each function that a body calls, also in dynamic SQL, but not in a hint or a result."""
    statements = re.findall(r"(?:'[^']*'|[^;'])+", re.sub(r"--.*", "", body).lower())
    code = " ".join(each if "execute" in each else re.sub(r"'[^']*'", "", each) for each in statements)
    found = re.findall(r"(?<![\w.])(?:(reel|pg_catalog)\.)?(\w+) ?\(", code)
    return {(schema or "pg_catalog", name) for schema, name in found if name not in HARMLESS}


def test_no_stable_function_calls_a_volatile_one(module_db):
    functions = module_db.execute(FUNCTIONS).fetchall()
    stable = [each for each in functions if each.marking != "v"]
    volatile = {each[:2] for each in functions} - {each[:2] for each in stable}
    assert calls(
        "PERFORM reel.create_run('r'), 'reel.remove_run(r)'; EXECUTE 'SELECT random(), abs(1)'"
    ) & volatile == {
        ("reel", "create_run"),
        ("pg_catalog", "random"),
    }
    ours = [each for each in stable if each.schema == "reel" and each.language in ("sql", "plpgsql")]
    assert {each.name: found for each in ours if (found := calls(each.body) & volatile)} == {}
