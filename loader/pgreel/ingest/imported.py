"""Storing moments whose features or labels were computed elsewhere."""

import shlex
from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from pgreel.database.connection import Connection, scalar
from pgreel.database.feature_sets import FeatureSet, add_moments, moments_of
from pgreel.exchange.sources import fetch_sources, finder_of
from pgreel.formats.moments import GivenMoments
from pgreel.ingest.store import plan_anew
from pgreel_extension.ranking.context import smoothed
from pgreel_extension.runtime.errors import InputError

TOLERANCE_S = 0.002
"""A time that was printed to milliseconds still names its moment."""


def import_moments(connection: Connection, given: GivenMoments, collection: str, feature_set: str, smooth: bool) -> int:
    """Store all of it or nothing, and count the videos. What a moment had in this set, or as its label, is replaced."""
    if feature_set == "default":
        raise InputError("the feature set 'default' is computed by pgreel load; choose another name")
    connection.execute("SELECT reel._check_name('collection', %s)", [collection])
    rows_of = defaultdict(list)
    for row, name in enumerate(given.videos):
        rows_of[name].append(row)

    with connection.transaction(force_rollback=True):  # A wrong name should not leave an empty feature set behind.
        _find_videos(connection, given, collection, rows_of)
    if given.features is not None:
        source = f"pgreel highlights import FILE --feature-set {shlex.quote(feature_set)}"
        stored = FeatureSet.create(connection, feature_set, given.features.shape[1], source)
    with connection.transaction():
        for moment_ids, rows in _find_videos(connection, given, collection, rows_of):
            plan_anew(connection)
            if given.features is not None:
                features, middles_s = given.features[rows], given.ranges[rows].mean(axis=1)
                stored.store(connection, moment_ids, smoothed(features, middles_s) if smooth else features)
            if given.labels is not None:
                connection.execute(
                    """INSERT INTO reel.given_labels SELECT * FROM unnest(%s::bigint[], %s::boolean[])
                       ON CONFLICT (moment_id) DO UPDATE SET highlight = excluded.highlight""",
                    [moment_ids, [given.labels[row] for row in rows]],
                )
        connection.execute("SELECT reel._finish_load(%s)", [collection])
    return len(rows_of)


def _find_videos(
    connection: Connection, given: GivenMoments, collection: str, rows_of: dict[str, list[int]]
) -> list[tuple[list[int], list[int]]]:
    """For each video, its moments and the rows that give them. Adds the videos and moments that features describe."""
    if given.features is not None:
        connection.execute("SELECT reel._add_collection(%s)", [collection])
    connection.execute("SELECT FROM reel.collections WHERE name = %s FOR NO KEY UPDATE", [collection])
    query = "SELECT relative_path, video_id FROM reel.files WHERE collection = %s AND root IS NULL"
    imported: dict[str, int] = dict(connection.execute(query, [collection]).fetchall())
    loaded = fetch_sources(connection, collection=collection, with_file=True)
    finder, names, found = finder_of(connection, loaded), dict[int, str](), []

    for name, rows in rows_of.items():
        plan_anew(connection)
        ranges = given.ranges[rows]
        end_s = float(ranges.max())
        if name in imported:
            video_id = imported[name]
            connection.execute(
                "UPDATE reel.files SET duration_s = greatest(duration_s, %s) WHERE video_id = %s", [end_s, video_id]
            )
        elif source := finder.find(name):
            video_id = source.video_id
            if end_s > source.duration_s + 0.5:
                raise InputError(f"a moment of {name!r} ends at {end_s:g} s, but it lasts {source.duration_s:g} s")
        elif loaded or given.features is None:
            raise InputError(f"collection {collection!r} has no video named {name!r}")
        else:
            video_id = scalar(
                connection,
                """INSERT INTO reel.files (collection, relative_path, duration_s, status)
                   VALUES (%s, %s, %s, 'loaded') RETURNING video_id""",
                [collection, name, end_s],
            )
        if names.setdefault(video_id, name) != name:
            raise InputError(f"{names[video_id]!r} and {name!r} are the same video; give it one name")

        moment_ids = _moment_ids(connection, video_id, ranges)
        if not moment_ids.all():
            new = ranges[moment_ids == 0]
            if given.features is None:
                raise InputError(
                    f"{name!r} has no moment from {new[0, 0]:g} to {new[0, 1]:g} s. Labels without features are for "
                    "the moments in reel.moments; for any other ranges, use: pgreel highlights match --timeline"
                )
            add_moments(connection, video_id, new.tolist())
            moment_ids = _moment_ids(connection, video_id, ranges)
        if len(set(moment_ids)) < len(rows):
            raise InputError(f"two moments of {name!r} are within {TOLERANCE_S} s of each other; keep one")
        found.append((moment_ids.tolist(), rows))
    return found


def _moment_ids(connection: Connection, video_id: int, ranges: NDArray[np.float64]) -> NDArray[np.int64]:
    """The stored moment for each range, or 0."""
    moments = moments_of(connection, video_id)
    starts = np.array([moment.start_s for moment in moments])
    ids = np.zeros(len(ranges), np.int64)
    for row, (start_s, end_s) in enumerate(ranges):
        near = moments[slice(*starts.searchsorted([start_s - TOLERANCE_S, start_s + TOLERANCE_S]))]
        ids[row] = next((moment.moment_id for moment in near if abs(moment.end_s - end_s) < TOLERANCE_S), 0)
    return ids
