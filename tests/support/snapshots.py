"""What a database holds, in a form that can be compared before and after an upgrade."""

import re
import subprocess

import psycopg
from psycopg import sql

from pgreel.database.server import programs

_RELATIONS = """
    SELECT oid::regclass::text FROM pg_class
    WHERE relkind IN ('r', 'v', 'm') AND relnamespace::regnamespace::text IN ('reel', 'reel_features', 'public')
      AND relname !~ '^(_|alembic_version$|storage$)' ORDER BY 1"""
_SEQUENCES = "SELECT sequencename, last_value FROM pg_sequences WHERE last_value IS NOT NULL"
# pg_dump leaves out the extension's members. The tables in reel_features depend on what was trained.
_NOT_DUMPED = """
    SELECT concat_ws(' ', CASE prokind WHEN 'a' THEN oid::regprocedure::text ELSE pg_get_functiondef(oid) END,
                     ARRAY(SELECT unnest(proacl)::text ORDER BY 1), obj_description(oid, 'pg_proc'))
    FROM pg_proc WHERE pronamespace = 'reel'::regnamespace
    UNION
    SELECT concat_ws(' ', typname, format_type(typbasetype, typtypmod), obj_description(t.oid, 'pg_type'),
                     ARRAY(SELECT attname || ' ' || format_type(atttypid, atttypmod) FROM pg_attribute
                           WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
                     ARRAY(SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE contypid = t.oid ORDER BY 1),
                     ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
    FROM pg_type t WHERE typnamespace = 'reel'::regnamespace
    UNION
    SELECT (pg_identify_object(classid, objid, objsubid))::text FROM pg_depend
    WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pgreel')
    UNION
    SELECT 'version ' || extversion FROM pg_extension WHERE extname = 'pgreel'
    UNION
    SELECT concat_ws(' ', 'reel_features: row security', relrowsecurity, ARRAY(SELECT unnest(relacl)::text ORDER BY 1))
    FROM pg_class WHERE relkind = 'r' AND relnamespace = 'reel_features'::regnamespace
    ORDER BY 1"""


def columns(dsn, calls=()):
    """The column names of every table and view, and of each call of a function."""
    with psycopg.connect(dsn) as db:
        sources = [*(name for (name,) in db.execute(_RELATIONS)), *calls]
        return {each: [c.name for c in db.execute(f"SELECT * FROM {each} LIMIT 0").description] for each in sources}


def rows(dsn, columns):
    """Those columns of each row, as text. A long value is replaced by its hash."""
    cell = sql.SQL("(SELECT CASE WHEN length(v) > 80 THEN md5(v) ELSE v END FROM (SELECT s.{}::text OFFSET 0) t (v))")
    found = {}
    with psycopg.connect(dsn) as db:
        for source, names in columns.items():
            cells = sql.SQL(", ").join(cell.format(sql.Identifier(name)) for name in names)
            selected = db.execute(sql.SQL("SELECT {} FROM {} s").format(cells, sql.SQL(source)))
            found[source] = sorted((dict(zip(names, row, strict=True)) for row in selected), key=repr)
    return found


def sequences(dsn):
    with psycopg.connect(dsn) as db:
        return dict(db.execute(_SEQUENCES).fetchall())


def schema(dsn):
    """pgreel's tables, views, functions and types, with their privileges and comments, as a set of statements."""
    dump, environment = programs.command("pg_dump", dsn)
    options = ["--schema-only", "--restrict-key", "fixed", "--schema", "reel"]
    text = subprocess.check_output([*dump, *options], env=environment, text=True)
    with psycopg.connect(dsn) as db:
        members = [member for (member,) in db.execute(_NOT_DUMPED)]
    # The order of a dump depends on the user's own objects, and that of grants on when they were made.
    return {
        each.strip() for each in [*re.split(r"\n\n\n|\n(?=GRANT |REVOKE )", re.sub(r"(?m)^--.*\n", "", text)), *members]
    }
