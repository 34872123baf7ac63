"""Runs Alembic against PGREEL_DSN or the embedded server.

An upgrade is one transaction: the extension, the migrations, then the views and privileges, which are renewed whole.
"""

import os
from pathlib import Path
from typing import Any, Literal

import psycopg
from alembic import context
from sqlalchemy import NullPool, create_engine

from pgreel.database.connection import resolve
from pgreel_migrations import grants
from pgreel_migrations.tables import metadata
from pgreel_migrations.tables.base import Named

# Made one by one, since CASCADE would put pgvector into pgreel's schema.
EXTENSIONS = """
    SELECT pg_advisory_xact_lock(hashtextextended('pgreel upgrade', 0));
    CREATE EXTENSION IF NOT EXISTS plpython3u;
    CREATE EXTENSION IF NOT EXISTS vector;
    CREATE EXTENSION IF NOT EXISTS pgreel;
    ALTER EXTENSION pgreel UPDATE;
"""
VECTOR_SCHEMA = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'vector'"


def _is_ours(name: str | None, kind: str, parents: Any) -> bool:
    """Feature sets have a schema of their own, and vector indexes are built when a table needs them."""
    if kind == "index":
        return not str(name).endswith("_vector_idx")
    return kind != "schema" or name == metadata.schema


def _render(kind: str, item: Any, _: Any) -> str | Literal[False]:
    return f"Named({item.name!r})" if isinstance(item, Named) else False


def _run(statement: str) -> Any:
    return connection.exec_driver_sql(statement, execution_options={"no_parameters": True})


dsn = context.config.attributes.get("dsn") or resolve(os.environ.get("PGREEL_DSN"))
engine = create_engine(
    "postgresql+psycopg://", creator=lambda: psycopg.connect(dsn, client_encoding="UTF8"), poolclass=NullPool
)
with engine.begin() as connection:
    context.configure(
        connection,
        target_metadata=metadata,
        version_table_schema=metadata.schema,
        include_schemas=True,
        include_name=_is_ours,
        render_item=_render,
    )
    migration = context.get_context()
    upgrading = "destination_rev" in migration.opts
    if upgrading:
        _run(EXTENSIONS)
    vector_schema = _run(VECTOR_SCHEMA).scalar() or "public"
    _run(f"SET LOCAL search_path = pg_catalog, {vector_schema}")
    context.run_migrations()
    if upgrading and migration.get_current_revision() == context.get_head_revision():
        for file in sorted((Path(__file__).parent / "views").glob("*.sql")):
            _run(file.read_text(encoding="utf-8"))
        _run(";".join([*grants.statements(), f"GRANT USAGE ON SCHEMA {vector_schema} TO reel_analyst"]))
