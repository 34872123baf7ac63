"""Every function, with NULL in each position of an otherwise good call, answers or refuses clearly."""

import psycopg
from psycopg import sql

from pgreel.database.access import connect
from support.showcase import IMAGE

FUNCTIONS = """
    SELECT proname AS name, lanname = 'plpython3u' OR prosrc ~ 'reel[.]_py_' AS is_python,
           proargtypes::regtype[]::text[] AS types,
           ARRAY(SELECT name FROM unnest(proargnames, proargmodes) a (name, mode)
                 WHERE coalesce(mode, 'i') IN ('i', 'b', 'v')) AS arguments
    FROM pg_proc p JOIN pg_language l ON l.oid = prolang
    WHERE pronamespace = 'reel'::regnamespace AND prorettype <> 'trigger'::regtype AND NOT proisstrict
      AND proname !~ '^_py_' ORDER BY 1
"""
GOOD = f"""
    CREATE TEMPORARY TABLE good AS
    SELECT '\\x{IMAGE.hex()}'::bytea AS image, reel._object_query(reel._topic_examples('thing')) AS query,
           patches, grid_columns, ARRAY(SELECT h FROM reel.as_hits('{{1,2}}') h) AS hits,
           (SELECT dominant_color FROM reel.tiles LIMIT 1) AS color
    FROM reel.object_descriptors LIMIT 1
"""
BY_TYPE = {
    "text": "'thing'",
    "text[]": "'{thing}'",
    "boolean": "false",
    "jsonb": "'{}'",
    "interval": "'1 s'",
    "bytea": "image",
    "bytea[]": "ARRAY[image]",
    "bigint[]": "'{1,2,3}'",
    "real[]": "'{1}'",
    "double precision[]": "'{1,1}'",
    "bit varying[]": "ARRAY[1::bit(256)]",
    "reel._scope": "'(default,,)'",
    "reel._example": "ROW(image, NULL, NULL, NULL, NULL, false)",
    "reel._example[]": "reel._topic_examples('thing')",
    "reel._match[]": "ARRAY[(1, 0.5, 1, NULL, NULL)::reel._match]",
    "reel.hit[]": "hits",
    "reel.dominant_colors": "color",
    "reel.dominant_colors[]": "ARRAY[color]",
}
BY_NAME = {
    "area": "'{0,0,160,96}'",
    "frame": "'{0,0,160,96}'",
    "box": "'{20,20,60,40}'",
    "mask": "NULL",
    "query bytea": "query",
    "patches": "patches",
    "grid_columns": "grid_columns",
    "collection": "'default'",
    "raw": "'default'",
    "edited": "'default'",
    "method": "'object'",
    "model": "'taste'",
    "run": "'first'",
    "recipe": "(SELECT recipe FROM reel.runs)",
    "feature": "'object'",
    "feature_set": "(SELECT feature_set FROM reel.models WHERE name = 'taste')",
    "replace": "true",
    "force": "true",
    "longest": "100",
    "threshold": "-11",
    "verdicts": "'[]'",
    "grouping_method": "'layout'",
    "fuse.weights": "'{1,1,1,1}'",
    "remove_collection.name": "'default'",
    "remove_model.name": "'taste'",
    "_fit_ranker.settings": "(SELECT settings FROM reel.models WHERE name = 'taste')",
    "_group_keyframes.keyframes": "ARRAY[(1, 1, 0, 4, array_fill(1, '{12}'), NULL, NULL)::reel._scene_keyframe]",
    "_group_keyframes.packs": "'{}'",
    "_group_keyframes.method": "'layout'",
    "train_ranker.method": "'ranking'",
    "train_ranker.selection": "'cross_validation'",
}


def good_arguments(function):
    for name, kind in zip(function.arguments, function.types, strict=True):
        keys = (f"{function.name}.{name}", f"{name} {kind}", name)
        yield next((BY_NAME[key] for key in keys if key in BY_NAME), BY_TYPE.get(kind, "'{}'" if "[" in kind else "1"))


def error_of(db, function, arguments):
    typed = ", ".join(f"({value})::{kind}" for value, kind in zip(arguments, function.types, strict=True))
    try:
        with db.transaction(force_rollback=True):
            db.execute(f"SELECT {sql.Identifier('reel', function.name).as_string()}({typed}) FROM good")
    except psycopg.Error as error:
        return error
    return None


def is_clear(error, function):
    """No Python exception and no endless loop. A public function also words the error itself."""
    if error.sqlstate[:2] in ("38", "39", "57", "XX"):
        return False
    return function.name.startswith("_") or error.diag.source_function in ("exec_stmt_raise", "PLy_elog_impl")


def test_null_in_any_position(showcase):
    faults = []
    with connect(showcase.dba) as db:
        db.execute("SET statement_timeout = '60s'; SET client_min_messages = error")
        db.execute(GOOD)
        functions = db.execute(FUNCTIONS).fetchall()
        assert {"search_image", "_marked_region"} <= {function.name for function in functions}
        for function in functions:
            good = list(good_arguments(function))
            if function.is_python and (refusal := error_of(db, function, good)):
                faults.append(f"this test lacks good arguments for {function.name}: {refusal.diag.message_primary}")
            for position, name in enumerate(function.arguments):
                error = error_of(db, function, [*good[:position], "NULL", *good[position + 1 :]])
                if error and not is_clear(error, function):
                    faults.append(f"{function.name}({name} => NULL): {error.diag.message_primary}")
    assert not faults, "\n".join(faults)
