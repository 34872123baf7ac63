"""Every function that takes bytes, an array or a descriptor answers nonsense with a clear error, and never crashes."""

import random

import psycopg
from psycopg import sql

from pgreel.database.access import connect
from support.showcase import IMAGE

CALLS = 40
FUNCTIONS = """
    SELECT proname, proargtypes::regtype[]::text[] AS types, coalesce(proargnames, '{}') AS names FROM pg_proc
    WHERE pronamespace = 'reel'::regnamespace AND prokind = 'f' AND has_function_privilege(oid, 'EXECUTE')
      AND (proargtypes::regtype[]::text ~ 'bytea|color|example|(integer|smallint|real)\\[\\]'
           OR 'box' = ANY (proargnames[:pronargs]))
      AND proname !~ '^_py_' ORDER BY 1
"""
BLOB_COLUMNS = """SELECT table_name, column_name FROM information_schema.columns
                  WHERE table_schema = 'reel' AND data_type = 'bytea' AND table_name <> 'networks' ORDER BY 1, 2"""
NAMES = {"topic": ["thing"], "method": ["object", "color", "layout", "frame"], "collection": ["default"]}
NUMBERS = [0, 1, 1, 2, 3, 12, 24, 31, 32, 64, 100, -1, 2**31 - 1, -(2**31)]


class Nonsense:
    """SQL for values that are nearly right: what is stored, damaged."""

    def __init__(self, db, seed):
        self.chance = random.Random(seed)
        self.blobs = [IMAGE, b""]
        for table, column in db.execute(BLOB_COLUMNS).fetchall():
            query = sql.SQL("SELECT {} FROM {} LIMIT 1").format(sql.Identifier(column), sql.Identifier("reel", table))
            self.blobs += [row[0] for row in db.execute(query) if row[0]]

    def blob(self):
        chance = self.chance
        data = bytearray(chance.choice([IMAGE, chance.choice(self.blobs)]))
        for _ in range(chance.choice([0, 1, 8]) if data else 0):
            data[chance.randrange(min(len(data), chance.choice([16, 300, 10**9])))] = chance.choice([0, 127, 255])
        return bytes(chance.choice([data, data, data[: chance.randrange(len(data) + 1)], data * 2]))

    def array(self, length=None):
        length = length or self.chance.choice([0, 1, 3, 4, 4, 4, 5, 12])
        values = "{" + ",".join(str(self.chance.choice([*NUMBERS[:-2], "NULL"])) for _ in range(length)) + "}"
        return self.chance.choice([values] * 5 + ["{20,20,60,40}"] * 3 + ["{{1,2},{3,4}}", "[0:3]={1,2,30,40}"])

    def value(self, kind, name=""):
        chance = self.chance
        if chance.random() < 0.08:
            return sql.SQL(f"NULL::{kind}")
        match kind:
            case "bytea":
                literal = self.blob()
            case "text":
                literal = chance.choice(NAMES.get(name, ["thing"]))
            case "boolean":
                literal = chance.random() < 0.3
            case "integer" | "bigint" | "real" | "double precision":
                literal = str(chance.choice(NUMBERS))
            case "bigint[]":
                literal = chance.choice([None, None, self.array()])
            case "integer[]" | "smallint[]" | "real[]" | "double precision[]" | "reel.color_layout_codes":
                literal = self.array(12 if "layout" in kind else None)
            case "reel.dominant_colors":
                parts = [self.array(1), "{" + self.array(3) + "}", "{{0,1,0}}", str(chance.choice(NUMBERS))]
                made = sql.SQL("ROW({})::reel.dominant_colors").format(sql.SQL(", ").join(map(sql.Literal, parts)))
                return chance.choice([made, sql.SQL("(SELECT dominant_color FROM reel.tiles LIMIT 1)")])
            case "reel._example":
                image = chance.random() < 0.6
                parts = [self.value("bytea") if image else None, None if image else self.value("bigint"), None]
                parts += [self.value("integer[]"), chance.choice([None, None, self.blob()]), self.value("boolean")]
                return sql.SQL("ROW({})::reel._example").format(sql.SQL(", ").join(parts))
            case "reel._scope":
                literal = "(,,)"
            case _ if kind.endswith("[]"):
                items = sql.SQL(", ").join(self.value(kind[:-2]) for _ in range(chance.choice([0, 1, 1, 2])))
                return sql.SQL("ARRAY[{}]::{}").format(items, sql.SQL(kind))
            case _:
                literal = None
        return sql.SQL("{}::{}").format(literal, sql.SQL(kind))


def test_nonsense_gets_a_clear_error(showcase):
    unclear = {}
    with connect(showcase.loader) as db:
        db.execute("SET statement_timeout = '120s'; SET client_min_messages = error")
        nonsense, functions = Nonsense(db, seed=1), db.execute(FUNCTIONS).fetchall()
        assert {"search_image", "dominant_color_distance", "scan_tiles"} <= {each.proname for each in functions}
        for name, types, names in (each for each in functions if each.proname != "_set_scores"):  # It takes SQL.
            for _ in range(CALLS):
                arguments = [nonsense.value(kind, argument) for kind, argument in zip(types, names, strict=False)]
                call = sql.SQL("SELECT {}({})").format(sql.Identifier("reel", name), sql.SQL(", ").join(arguments))
                try:
                    with db.transaction(force_rollback=True):
                        db.execute(call)
                except psycopg.Error as error:
                    assert not db.closed, f"{name} crashed its backend"
                    # Wrong data, a broken constraint or something missing; not a Python exception or a time-out.
                    # An internal function is never handed the NULLs that its callers refuse.
                    careless = name.startswith("_") and error.sqlstate == "38000" and "None" in str(error)
                    has_traceback = not name.startswith("_") and "PL/Python" in str(error)
                    if has_traceback or (error.sqlstate[:2] not in ("22", "23", "54", "55") and not careless):
                        unclear[name, error.diag.message_primary[:100]] = call.as_string(db)[-200:]
    assert not unclear, "\n".join(map(str, unclear.items()))
