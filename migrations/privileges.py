"""Granting the default privileges on what an upgrade adds, and keeping a DBA's choices on everything else.

The extension creates the roles. reel_loader is a member of reel_analyst, and reel_reader stands alone.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from psycopg import Connection
from psycopg.rows import class_row

from pgreel_migrations.tables import metadata

_OBJECTS = """
    SELECT oid, kind, name, target, ARRAY(
               SELECT ARRAY[privilege_type, CASE WHEN grantee = 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
                            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' ELSE '' END]
               FROM aclexplode(acl) WHERE grantee <> owner) AS grants
    FROM (SELECT oid, CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, oid::regclass::text, oid::regclass::text,
                 relacl, relowner
          FROM pg_class
          WHERE relkind IN ('r', 'v', 'S') AND relnamespace::regnamespace::text IN ('reel', 'reel_features')
          UNION ALL
          SELECT oid, 'FUNCTION', format('reel.%I(%s)', proname, pg_get_function_identity_arguments(oid)),
                 oid::regprocedure::text, coalesce(proacl, acldefault('f', proowner)), proowner
          FROM pg_proc WHERE pronamespace = to_regnamespace('reel')) o (oid, kind, name, target, acl, owner)"""


class Guarded(NamedTuple):
    """A table, view, sequence or function, with its privileges."""

    oid: int
    kind: str
    name: str
    """A function's includes the names and types of its arguments."""
    target: str
    """How GRANT names it."""
    grants: list[list[str]]
    """Each is a privilege, a role, and WITH GRANT OPTION or nothing."""


def find(database: Connection[Any]) -> list[Guarded]:
    return database.cursor(row_factory=class_row(Guarded)).execute(_OBJECTS).fetchall()


def complete(database: Connection[Any], before: list[Guarded]) -> None:
    """Give each new object the privileges of the one that it replaces, or else the defaults."""
    after, statements = find(database), list[str]()
    kept = {each.oid for each in before} & {each.oid for each in after}
    replaced = {_successor(database, each): each for each in before if each.oid not in kept}
    for new in (each for each in after if each.oid not in kept):
        old = replaced.get(new.target)
        statements += _default(new) if old is None else _inherited(new, old)
    if not any(each.kind == "TABLE" for each in before):
        vector = _vector_schema(database)
        statements.append(f"GRANT USAGE ON SCHEMA reel, reel_features, {vector} TO reel_analyst, reel_reader")
    database.execute(";".join(statements).encode())


def add_reader(database: Connection[Any]) -> None:
    """In a database from before reel_reader, let that role read what reel_analyst can, and no more."""
    statements = [f"GRANT USAGE ON SCHEMA reel, reel_features, {_vector_schema(database)} TO reel_reader"]
    for each in find(database):
        if any(grant[:2] == ["SELECT", "reel_analyst"] for grant in each.grants):
            statements.append(f"GRANT SELECT ON {each.kind} {each.target} TO reel_reader")
    database.execute(";".join(statements).encode())


def _successor(database: Connection[Any], old: Guarded) -> str | None:
    """How GRANT names the object that has taken the place of a dropped one."""
    if old.kind != "FUNCTION":
        return old.target
    [(target,)] = database.execute("SELECT reel._successor(%s)::text", [old.name])
    return target and str(target)


def _vector_schema(database: Connection[Any]) -> str:
    [(name,)] = database.execute("SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'")
    return str(name)


def _default(new: Guarded) -> Iterator[str]:
    """The extension sets the privileges of its functions itself."""
    if new.kind == "FUNCTION":
        return
    yield f"GRANT SELECT ON {new.kind} {new.target} TO reel_analyst"  # pg_dump also reads the sequences.
    if new.kind == "SEQUENCE":
        yield f"GRANT USAGE ON SEQUENCE {new.target} TO reel_loader"
    else:
        yield f"GRANT MAINTAIN ON {new.target} TO reel_loader"
    if (table := metadata.tables.get(new.name)) is not None and (writer := table.info.get("writer", "reel_loader")):
        yield f"GRANT INSERT, UPDATE, DELETE ON {new.target} TO {writer}"
    yield f"GRANT SELECT ON {new.kind} {new.target} TO reel_reader"


def _inherited(new: Guarded, old: Guarded) -> Iterator[str]:
    if sorted(new.grants) == sorted(old.grants):
        return
    for role in {role for _, role, _ in new.grants}:
        yield f"REVOKE ALL ON {new.kind} {new.target} FROM {role}"
    for privilege, role, option in old.grants:
        yield f"GRANT {privilege} ON {new.kind} {new.target} TO {role} {option}"
