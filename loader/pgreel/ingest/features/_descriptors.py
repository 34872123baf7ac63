"""What the features that run a network on each keyframe have in common."""

from typing import ClassVar

from psycopg import sql

from pgreel.database import indexes
from pgreel.database.connection import Connection
from pgreel.ingest.features import Feature
from pgreel.ingest.networks.hub import Recipe
from pgreel.ingest.networks.store import register


class Descriptors(Feature):
    """A feature whose rows are in reel.NAME_descriptors, each with the network that made it, and which has an index."""

    recipe: ClassVar[Recipe]

    def outdated(self, connection: Connection, collection: str, video_ids: list[int] | None = None) -> set[int]:
        query = "SELECT reel._outdated_videos(%s, %s, (%s::text, %s::bigint[], NULL))"
        return {row[0] for row in connection.execute(query, [self.name, self.recipe.name, collection, video_ids])}

    def clear(self, connection: Connection, video_id: int) -> None:
        table = sql.Identifier("reel", f"{self.name}_descriptors")
        connection.execute(sql.SQL("DELETE FROM {} WHERE video_id = %s").format(table), [video_id])

    def prepare(self, connection: Connection) -> None:
        self.network = register(connection, self.recipe)

    def finish(self, connection: Connection, renewed: bool) -> None:
        indexes.maintain(connection, self.name, renewed)
