"""Session settings behind a pooler, where a plain SET would be lost to this client and reach others."""

import re
from contextlib import nullcontext
from typing import Any, Self

from psycopg import Cursor, pq, sql

from pgreel.database.connection import session_settings

# Other statements do not read the settings, and some of them, such as BEGIN and VACUUM, cannot be wrapped.
_QUERY = re.compile(
    r"(\s|--.*|/\*(?s:.*?)\*/|\()*+(SELECT|WITH|TABLE|VALUES|INSERT|UPDATE|DELETE|MERGE|EXPLAIN)\b", re.IGNORECASE
)


class SettingCursor(Cursor[Any]):
    """Runs each query in a transaction that has the settings."""

    def execute(self, query: Any, params: Any = None, **options: Any) -> Self:
        connection = self.connection
        text = query.as_string(connection) if isinstance(query, sql.Composable) else query
        if not _QUERY.match(text.decode() if isinstance(text, bytes) else text):
            return super().execute(query, params, **options)
        is_idle = connection.info.transaction_status == pq.TransactionStatus.IDLE
        with connection.transaction() if is_idle else nullcontext():
            for setting in session_settings().items():
                Cursor(connection).execute("SELECT pg_catalog.set_config(%s, %s, true)", setting)
            return super().execute(query, params, **options)
