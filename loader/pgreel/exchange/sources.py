"""Reading loaded videos from the database, as the sources that timelines and tables refer to."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

from pgreel.database.connection import Connection
from pgreel.formats.sources import Finder
from pgreel.media.rendering.clips import STILL_RATE, STILL_S, Source

_QUERY = """
    SELECT * FROM reel.videos
    WHERE status <> 'failed' AND (root IS NOT NULL OR NOT %(with_file)s)
      AND (%(ids)s::bigint[] IS NULL OR video_id = ANY (%(ids)s))
      AND (%(collection)s::text IS NULL OR collection = %(collection)s)
    ORDER BY video_id"""


def fetch_sources(
    connection: Connection,
    video_ids: Sequence[int] | None = None,
    collection: str | None = None,
    *,
    with_file: bool = False,
) -> list[Source]:
    """`with_file` leaves out videos that were imported as moments, which have only a name."""
    connection.execute("SELECT reel._check_collection(%s)", [collection])
    sources = []
    wanted = {"ids": video_ids and list(video_ids), "collection": collection, "with_file": with_file}
    for video in connection.execute(_QUERY, wanted):
        is_still = not video.frame_rate_numerator or not video.duration_s
        rate = STILL_RATE if is_still else Fraction(video.frame_rate_numerator, video.frame_rate_denominator)
        sources.append(
            Source(
                video.video_id,
                Path(video.path),
                video.width,
                video.height,
                STILL_S if is_still else video.duration_s,
                rate,
                video.start_timecode,
                bool(video.has_sound),
                is_still,
                video.size_bytes,
                video.root,
            )
        )
    return sources


def loaded_sources(connection: Connection, collection: str) -> list[Source]:
    """The videos of a collection that have a file. The collection need not exist yet."""
    exists = connection.execute("SELECT FROM reel.collections WHERE name = %s", [collection]).rowcount
    return fetch_sources(connection, collection=collection, with_file=True) if exists else []


def finder_of(connection: Connection, sources: Sequence[Source]) -> Finder:
    """Find these videos by name. A load stores identical files once, and a user may name any of them."""
    by_id = {source.video_id: source for source in sources}
    rows = connection.execute("SELECT video_id, path FROM reel.copies WHERE video_id = ANY (%s)", [list(by_id)])
    return Finder(sources, [(row.path, by_id[row.video_id]) for row in rows])
