"""SQL with which a restore spares what users and DBAs have added to a database since the backup.

A restore drops pgreel's schemas and every object that the backup holds, and PostgreSQL drops what depends on those. So
the restore lists all objects before and after, in its transaction, and fails if one of a user's is missing.
"""

from collections.abc import Iterator

from psycopg import sql

# Parts of other objects, and members of extensions, come and go with those.
OBJECTS = """
    SELECT address.type || ' ' || (pg_identify_object(classid, objid, objsubid)).identity AS object,
           array_to_string(address.object_names || address.object_args, '.') AS name, classid, objid
    FROM (SELECT classid, objid, 0 FROM pg_depend WHERE objid >= 16384
          GROUP BY 1, 2 HAVING NOT bool_or(deptype IN ('i', 'e') AND objsubid = 0)
          UNION
          SELECT c.tableoid, c.oid, a.attnum FROM pg_class c JOIN pg_attribute a ON a.attrelid = c.oid
          WHERE c.oid >= 16384 AND c.relkind IN ('r', 'p', 'f') AND a.attnum > 0 AND NOT a.attisdropped
         ) o (classid, objid, objsubid),
         pg_identify_object_as_address(classid, objid, objsubid) address
    WHERE address.object_names[1] !~ '^pg_(temp|toast)'
"""
HIDING = """
    SELECT format('the hiding of collection %L from %s (run reel.reveal_collection, and hide it again afterwards)',
                  name, CASE role WHEN '-' THEN 'public' ELSE role END) AS object, name
    FROM reel.collections c, jsonb_array_elements_text(nullif(to_jsonb(c) -> 'hidden_from', 'null')) role
"""
PRIVILEGES = """
    SELECT target, privilege_type, CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role
    FROM (SELECT 'TABLE ' || oid::regclass, relacl FROM pg_class
          WHERE relkind IN ('r', 'v') AND relnamespace IN (to_regnamespace('reel'), to_regnamespace('reel_features'))
          UNION ALL
          SELECT 'ROUTINE ' || oid::regprocedure, coalesce(proacl, acldefault('f', proowner)) FROM pg_proc
          WHERE pronamespace = to_regnamespace('reel')
          UNION ALL
          SELECT 'SCHEMA ' || nspname, nspacl FROM pg_namespace WHERE nspname IN ('reel', 'reel_features')
         ) o (target, acl)
    LEFT JOIN aclexplode(acl) ON true
"""
VIEW_OPTIONS = """
    SELECT oid::regclass::text AS view, unnest(reloptions) AS option FROM pg_class
    WHERE relkind = 'v' AND relnamespace = to_regnamespace('reel')
"""

_MADE_AT_RUN_TIME = (
    r"^reel_features\.(set_\d+|sound)"
    r"(\.(moment_id|part_\d+|score_\d+|if_missing_dump_again_\d+|set_\d+_(pkey|moment_id_fkey))|_score_\d+_idx)?$"
    r"|^reel\.\w+_\d+_vector_idx$|^reel\.alembic_version(\.(version_num|alembic_version_pkc))?$"
    r"|^reel(_features)?\.\w+\.pgreel_(hiding|open)$|^(pgreel|pgreel_row_security)$"
)
_USERS_OBJECTS = """
    SELECT object FROM ({objects}) o
    WHERE name <> ALL ({ours}::text[]) AND name !~ {made_at_run_time}
      AND NOT EXISTS (SELECT FROM pg_constraint k  -- NOT NULL goes with its column, and a check with its domain.
                      WHERE (k.tableoid, k.oid) = (classid, o.objid) AND (k.contype = 'n' OR k.contypid <> 0))
      AND NOT EXISTS (SELECT FROM pg_trigger t
                      JOIN pg_depend d ON (d.classid, d.objid) = ('pg_proc'::regclass, t.tgfoid)
                      JOIN pg_extension e ON e.oid = d.refobjid AND d.deptype = 'e'
                      WHERE (t.tableoid, t.oid, e.extname) = (o.classid, o.objid, 'pgreel'))
"""

CHECK = f"""
    DO $$
    DECLARE
        lost text := (SELECT string_agg(object, ', ' ORDER BY object) FROM (
            SELECT object FROM pg_temp.users_objects EXCEPT SELECT object FROM ({OBJECTS}) o
            UNION ALL (SELECT object FROM pg_temp.hiding WHERE name IN (SELECT name FROM reel.collections)
                       EXCEPT SELECT object FROM ({HIDING}) h)) l);
    BEGIN
        IF lost IS NOT NULL THEN
            RAISE 'the restore would lose these, which are not in the backup; drop them first: %', lost;
        END IF;
    END $$;
"""
KEEP_HARDENING = f"""
    DO $$
    DECLARE
        statement text;
    BEGIN
        FOR statement IN
            SELECT format('REVOKE %s ON %s FROM %s', privilege_type, target, role)
            FROM ({PRIVILEGES} EXCEPT TABLE pg_temp.privileges) regained
            WHERE role IN ('PUBLIC', 'reel_reader', 'reel_analyst', 'reel_loader')
              AND target IN (SELECT target FROM pg_temp.privileges)
            UNION ALL
            SELECT format('ALTER VIEW %s SET (%s)', view, option)
            FROM (TABLE pg_temp.view_options EXCEPT {VIEW_OPTIONS}) lost WHERE to_regclass(view) IS NOT NULL
        LOOP
            EXECUTE statement;
            RAISE WARNING 'kept as it was before the restore: %', statement;
        END LOOP;
    END $$;
"""


def users_objects() -> str:
    """The query for the objects in a database that pgreel did not make."""
    query = sql.SQL(_USERS_OBJECTS).format(
        objects=sql.SQL(OBJECTS), ours=list(_our_names()), made_at_run_time=_MADE_AT_RUN_TIME
    )
    return query.as_string()


def note() -> str:
    """The statements that record, before a restore, what CHECK and KEEP_HARDENING compare with."""
    return f"""
        CREATE TEMPORARY TABLE users_objects AS {users_objects()};
        CREATE TEMPORARY TABLE privileges AS {PRIVILEGES};
        CREATE TEMPORARY TABLE view_options AS {VIEW_OPTIONS};
        CREATE TEMPORARY TABLE hiding (object text, name text);
        DO $$ BEGIN
            IF to_regclass('reel.collections') IS NOT NULL THEN
                INSERT INTO pg_temp.hiding {HIDING};
            END IF;
        END $$;
    """


def _our_names() -> Iterator[str]:
    from sqlalchemy import create_mock_engine

    from pgreel_migrations import views
    from pgreel_migrations.tables import metadata

    namer = create_mock_engine("postgresql://", print).dialect.identifier_preparer
    yield from views.definitions()
    for name, table in metadata.tables.items():
        yield name
        yield from (f"{name}.{column.name}" for column in table.columns)
        yield from (f"{name}.{namer.format_constraint(constraint)}" for constraint in table.constraints)
        yield from (f"{table.schema}.{namer.format_constraint(index)}" for index in table.indexes)
