"""Connecting to a pgreel database: the one that a DSN names, or else the embedded one."""

from pgreel.common.messages import say
from pgreel.database.connection import Connection, is_pooled, open_connection, session_settings
from pgreel.database.schema import check_version


def resolve(dsn: str | None, *, upgraded: bool = True) -> str:
    """The given DSN, or else that of the embedded server, which is started and upgraded if necessary.

    Without `upgraded`, a failed upgrade is only reported. The user needs a connection to remove its cause.
    """
    if dsn:
        return dsn
    from pgreel.database.server.embedded import Server, UpgradeError

    server = Server()
    try:
        server.start()
    except UpgradeError as error:
        if upgraded:
            raise
        say(f"Warning: {error}")
    return server.url()


def connect(dsn: str | None, *, upgraded: bool = True) -> Connection:
    """A connection to a database that has this version of pgreel. See `resolve` for `upgraded`."""
    connection = open_connection(resolve(dsn, upgraded=upgraded))
    try:
        if upgraded or dsn:
            check_version(connection)
        connection.add_notice_handler(lambda notice: say(notice.message_primary or ""))
        apply_settings(connection)
    except BaseException:
        connection.close()
        raise
    return connection


def apply_settings(connection: Connection) -> None:
    """Give a connection the settings from the environment, in a way that holds behind a pooler."""
    if (settings := session_settings()) and is_pooled(connection):
        from pgreel.database.pooling import SettingCursor

        connection.cursor_factory = SettingCursor
    else:
        for name, value in settings.items():
            connection.execute("SELECT set_config(%s, %s, false)", [name, value])
