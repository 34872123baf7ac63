"""Bringing a database to this version: first the extension, then Alembic's migrations."""

import psycopg
from alembic import command
from alembic.config import Config
from psycopg import sql

from pgreel.database.extension import MIGRATIONS


def create_database(dsn: str, name: str) -> None:
    with psycopg.connect(dsn, autocommit=True) as connection:
        if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [name]).rowcount:
            connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))


def alembic_config(dsn: str) -> Config:
    config = Config(attributes={"dsn": dsn})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(dsn: str) -> None:
    with psycopg.connect(dsn) as connection:
        # Made one by one, since CASCADE would put pgvector into pgreel's schema.
        for name in ("plpython3u", "vector", "pgreel"):
            connection.execute(sql.SQL("CREATE EXTENSION IF NOT EXISTS {}").format(sql.Identifier(name)))
        connection.execute("ALTER EXTENSION pgreel UPDATE")
    command.upgrade(alembic_config(dsn), "head")
