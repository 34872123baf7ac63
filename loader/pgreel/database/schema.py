"""Bringing a database to this version of the extension and the tables."""

import psycopg
from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from psycopg import sql

from pgreel.database.extension import MIGRATIONS


def create_database(dsn: str, name: str) -> None:
    with psycopg.connect(dsn, autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))


def alembic_config(dsn: str | None = None) -> Config:
    config = Config(attributes={"dsn": dsn})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def latest_revision() -> str | None:
    return ScriptDirectory.from_config(alembic_config()).get_current_head()


def revisions() -> list[str]:
    return [each.revision for each in ScriptDirectory.from_config(alembic_config()).walk_revisions()]


def upgrade(dsn: str) -> None:
    command.upgrade(alembic_config(dsn), "head")
