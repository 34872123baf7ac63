"""Storing moments, and the vectors that describe them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pgvector import Vector

from pgreel.database.connection import Connection, scalar
from pgreel.database.copy import copy_rows


def add_moments(connection: Connection, video_id: int, ranges: Sequence[Sequence[float]]) -> None:
    """Give a video those moments, as start and end, that it does not have yet."""
    connection.execute(
        """INSERT INTO reel.moments (video_id, start_s, end_s)
           SELECT %s, * FROM unnest(%s::float8[], %s::float8[]) ON CONFLICT DO NOTHING""",
        [video_id, [start for start, _ in ranges], [end for _, end in ranges]],
    )


def moments_of(connection: Connection, video_id: int) -> list[Any]:
    """Rows of moment_id, start_s and end_s, in time order. A still has none."""
    query = "SELECT moment_id, start_s, end_s FROM reel.moments WHERE video_id = %s ORDER BY start_s, end_s"
    return connection.execute(query, [video_id]).fetchall()


@dataclass(frozen=True)
class FeatureSet:
    table: str
    parts: dict[str, slice]
    """The columns that share a vector, and the values that each holds."""

    @classmethod
    def create(cls, connection: Connection, name: str, dimensions: int, source: str) -> "FeatureSet":
        """Make the set unless it exists. `source` is the command, less --collection, that adds it to a video.

        Call it outside a transaction: making a set keeps other loads from adding moments until the commit.
        """
        query = "SELECT reel._feature_table(reel._create_feature_set(%s, %s, %s))"
        table = scalar(connection, query, [name, dimensions, source])
        parts = connection.execute("SELECT * FROM reel._feature_parts(%s)", [dimensions])
        return cls(table, {part.name: slice(part.first - 1, part.last) for part in parts})

    def store(self, connection: Connection, moment_ids: Sequence[int], vectors: Iterable[Any]) -> None:
        """Add or replace the vectors of these moments; every model of the set scores them. `vectors` may be lazy."""
        connection.execute(f"DELETE FROM {self.table} WHERE moment_id = ANY (%s::bigint[])", [list(moment_ids)])
        rows = (
            [moment_id, *(Vector(np.asarray(values[part])) for part in self.parts.values())]
            for moment_id, values in zip(moment_ids, vectors, strict=True)
        )
        copy_rows(connection, self.table, {"moment_id": "int8"} | dict.fromkeys(self.parts, "vector"), rows)
