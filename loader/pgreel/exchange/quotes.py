"""The clips of a search for what is said."""

from typing import Any

from psycopg.types.json import Jsonb

from pgreel.database.connection import Connection, scalar


def clips_of_quotes(connection: Connection, hits: list[dict[str, Any]], query: str) -> list[tuple[int, float, float]]:
    """For each row of reel.hit, the line that matched, since a cut may fall in the middle of it."""
    rows = scalar(connection, "SELECT reel._with_lines(%s, 'speech', %s)", [Jsonb(hits), query])
    return [(r["video_id"], r.get("line_start_s", r["start_s"]), r.get("line_end_s", r["end_s"])) for r in rows]
