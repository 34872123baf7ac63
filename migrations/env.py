"""Alembic's entry point. It works on the database that the caller, or else PGREEL_DSN, names."""

import os
import sys
from contextlib import nullcontext
from functools import partial
from typing import Any, Literal

import psycopg
from alembic import context
from sqlalchemy import NullPool, create_engine

from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations.tables import metadata
from pgreel_migrations.tables.base import Named
from pgreel_migrations.upgrade import upgrading, use_vector_schema


def _is_compared(item: Any, name: str | None, kind: str, *_: Any) -> bool:
    """Training changes the tables in reel_features, and a vector index is built only when its table needs one."""
    if kind == "index":
        return not str(name).endswith("_vector_idx")
    return kind != "table" or item.schema == metadata.schema


def _render(kind: str, item: Any, _: Any) -> str | Literal[False]:
    return f"Named({item.name!r})" if isinstance(item, Named) else False


dsn = context.config.attributes.get("dsn") or os.environ.get("PGREEL_DSN")
if not dsn:
    raise PgreelError('set PGREEL_DSN; for the embedded server: export PGREEL_DSN="$(pgreel db url)"')
say = context.config.attributes.get("say") or partial(print, file=sys.stderr)
engine = create_engine(
    "postgresql+psycopg://",
    creator=lambda: psycopg.connect(dsn, client_encoding="UTF8", prepare_threshold=None),
    poolclass=NullPool,
)
with engine.begin() as connection:
    context.configure(
        connection,
        target_metadata=metadata,
        version_table_schema=metadata.schema,
        include_schemas=True,
        include_name=lambda name, kind, _: kind != "schema" or name == metadata.schema,
        include_object=_is_compared,
        render_item=_render,
    )
    database: Any = connection.connection.driver_connection
    use_vector_schema(database)
    with upgrading(database, say) if "destination_rev" in context.get_context().opts else nullcontext():
        context.run_migrations()
