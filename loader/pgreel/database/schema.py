"""Bringing a database to this version of the extension and the tables."""

from typing import TYPE_CHECKING

import psycopg
from psycopg import sql

from pgreel.database.extension import MIGRATIONS

if TYPE_CHECKING:
    from alembic.config import Config


def create_database(dsn: str, name: str) -> None:
    with psycopg.connect(dsn, autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))


def revisions() -> list[str]:
    """Oldest first. They are numbered in order, and Alembic takes a third of a second to import."""
    return sorted(file.name.partition("_")[0] for file in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def latest_revision() -> str:
    return revisions()[-1]


def alembic_config(dsn: str) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"dsn": dsn})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(dsn: str) -> None:
    from alembic import command

    command.upgrade(alembic_config(dsn), "head")
