"""Checking that a database has this version of the extension and the tables, and upgrading it."""

from typing import TYPE_CHECKING

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection, open_connection
from pgreel_extension import __version__
from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations import MIGRATIONS, state

if TYPE_CHECKING:
    from alembic.config import Config

# Every load since 0.2.0 stores the feature `metadata`.
_LOADED_EARLIER = """
    SELECT reel._collection_option(collection) AS option FROM reel.files
    WHERE 'metadata' <> ALL (features) AND status <> 'failed' AND root IS NOT NULL AND missing_since IS NULL
    GROUP BY collection ORDER BY collection"""


def check_version(connection: Connection) -> None:
    name, found = connection.info.dbname, state.extension_version(connection)
    if found is None:
        raise PgreelError(f"database {name} does not have pgreel; run: pgreel db upgrade")
    if found != __version__ or state.revision(connection) != state.revisions()[-1]:
        state.refuse_newer(connection)
        found = "older tables" if found == __version__ else found
        raise PgreelError(
            f"this is pgreel {__version__}, but database {name} has {found}; "
            "install the same version on both sides, then run: pgreel db upgrade"
        )


def alembic_config(dsn: str) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"dsn": dsn, "say": say})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def upgrade(dsn: str) -> None:
    from alembic import command

    command.upgrade(alembic_config(dsn), "head")
    with open_connection(dsn) as connection:
        if options := [row.option for row in connection.execute(_LOADED_EARLIER)]:
            say("An earlier version loaded some footage, whose screen time and highlights are worse until you run:")
            say("\n".join(printable(f"  pgreel load{option}") for option in options))
