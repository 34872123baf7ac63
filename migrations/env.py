"""Runs the migrations against PGREEL_DSN or the embedded server, then renews the views."""

import os
from pathlib import Path
from typing import Any

import psycopg
from alembic import context
from sqlalchemy import NullPool, create_engine

from pgreel.database.connection import resolve
from pgreel_migrations.tables import metadata

SEARCH_PATH = """
    SELECT set_config('search_path', 'pg_catalog, ' || extnamespace::regnamespace, true)
    FROM pg_extension WHERE extname = 'vector'
"""


def _is_ours(name: str | None, kind: str, parents: Any) -> bool:
    return kind != "schema" or name == metadata.schema


dsn = context.config.attributes.get("dsn") or resolve(os.environ.get("PGREEL_DSN"))
engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(dsn), poolclass=NullPool)
with engine.begin() as connection:
    connection.exec_driver_sql(SEARCH_PATH)
    context.configure(
        connection,
        target_metadata=metadata,
        version_table_schema=metadata.schema,
        include_schemas=True,
        include_name=_is_ours,
    )
    context.run_migrations()
    migration = context.get_context()
    if migration.opts.get("destination_rev") and migration.get_current_revision() == context.get_head_revision():
        for file in sorted((Path(__file__).parent / "views").glob("*.sql")):
            connection.exec_driver_sql(file.read_text(encoding="utf-8"), execution_options={"no_parameters": True})
