"""Learning a collection's codebook, and giving its videos their Fisher vectors."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from pgreel.common.messages import printable, progress, say
from pgreel.database.connection import Connection, lock_name, scalar
from pgreel.database.feature_sets import FeatureSet, moments_of
from pgreel.exchange.sources import fetch_sources
from pgreel.ingest import workers
from pgreel.ingest.trajectories.stretches import Stretch, attempt, encode, sample
from pgreel.media.rendering.clips import Source
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_extension.trajectories.fisher import COMPONENTS, REDUCED, Codebook

SAMPLED_MOMENTS = 256
MIN_SAMPLE, FAIR_SAMPLE, MAX_SAMPLE = 5 * COMPONENTS, 25 * COMPONENTS, 500 * COMPONENTS
STRETCH_MOMENTS = 24
"""A long video is shared among the cores in stretches of this many moments."""


def describe_collection(connection: Connection, collection: str, domain: str | None, cores: int) -> bool:
    """Fill the feature set of the collection `domain`, by default this one. True unless a video failed."""
    sources = fetch_sources(connection, collection=collection)
    domain = collection if domain is None else domain
    name = f"trajectories:{domain}"
    create = partial(
        FeatureSet.create,
        connection,
        name,
        2 * COMPONENTS * REDUCED,
        f"pgreel highlights trajectories --codebook {shlex.quote(domain)}",
    )
    query = "SELECT c.arrays FROM reel.codebooks c JOIN reel.feature_sets s USING (feature_set_id) WHERE s.name = %s"
    if scalar(connection, query, [name]) is None:
        if domain != collection:
            raise InputError(
                f"collection {domain!r} has no codebook; learn it with: "
                f"pgreel highlights trajectories --collection {shlex.quote(domain)}"
            )
        descriptors = _sample(connection, sources, cores)
        say(f"Learning a codebook from {len(descriptors):,} trajectories.")
        arrays = Codebook.fit(descriptors).to_bytes()
        create()
        connection.execute(  # If another run was first, both go on with its codebook.
            """INSERT INTO reel.codebooks (feature_set_id, trajectories, arrays)
               VALUES (reel._feature_set_id(%s), %s, %s) ON CONFLICT DO NOTHING""",
            [name, len(descriptors), arrays],
        )
    described, failed = _fill(
        connection, create(), Codebook.from_bytes(scalar(connection, query, [name])), sources, cores
    )
    say(
        printable(
            f"Added {described:,} video(s) to the feature set {name}" + (f"; {failed:,} failed." if failed else ".")
        )
    )
    return not failed


def _stretches(connection: Connection, source: Source, moments: list[Any], length: int) -> list[Stretch]:
    query = "SELECT ARRAY(SELECT start_s FROM reel.shots WHERE video_id = %s ORDER BY 1)"
    cuts_s = scalar(connection, query, [source.video_id])
    ranges = [(moment.start_s, moment.end_s) for moment in moments]
    return [Stretch(source, ranges[first : first + length], cuts_s) for first in range(0, len(ranges), length)]


def _sample(connection: Connection, sources: list[Source], cores: int) -> Any:
    """Trajectories from the first frames of evenly spread moments; from all their frames if motion is scarce."""
    by_id = {source.video_id: source for source in sources}
    chosen = connection.execute(
        """SELECT DISTINCT ON (part) video_id, start_s, end_s
           FROM (SELECT *, ntile(%s) OVER (ORDER BY video_id, start_s, end_s) AS part
                 FROM reel.moments WHERE video_id = ANY (%s::bigint[])) m
           ORDER BY part, video_id, start_s, end_s""",
        [SAMPLED_MOMENTS, list(by_id)],
    ).fetchall()
    if not chosen:
        raise PgreelError("the collection has no videos to learn a codebook from")
    stretches = [_stretches(connection, by_id[moment.video_id], [moment], 1)[0] for moment in chosen]
    share = MAX_SAMPLE // len(chosen)
    for work in partial(sample, share, True), partial(sample, max(share, 2 * MIN_SAMPLE), False):
        results = dict(_run("Sampling", work, stretches, cores))
        found = [results[place] for place in sorted(results) if isinstance(results[place], np.ndarray)]
        if (count := sum(map(len, found))) >= FAIR_SAMPLE:
            break
    lost = [result.reason for result in results.values() if isinstance(result, workers.Lost)]
    if count < MIN_SAMPLE:
        cause = (
            f"some files cannot be read ({printable(lost[0])})" if lost else "load more footage in which things move"
        )
        raise PgreelError(f"found {count:,} trajectories, and a codebook needs {MIN_SAMPLE:,}; {cause}")
    return np.concatenate(found)[:: math.ceil(count / MAX_SAMPLE)]


def _fill(
    connection: Connection, feature_set: FeatureSet, codebook: Codebook, sources: list[Source], cores: int
) -> tuple[int, int]:
    """Store each video that lacks vectors, whole or not at all. Returns how many were stored and how many failed."""
    query = f"""SELECT ARRAY(SELECT DISTINCT video_id FROM reel.moments m WHERE video_id = ANY (%s::bigint[])
                             AND NOT EXISTS (SELECT FROM {feature_set.table} s WHERE s.moment_id = m.moment_id))"""
    lacking = scalar(connection, query, [[source.video_id for source in sources]])
    moments = {video_id: moments_of(connection, video_id) for video_id in lacking}
    stretches = [
        stretch
        for source in sources
        if source.video_id in moments
        for stretch in _stretches(connection, source, moments[source.video_id], STRETCH_MOMENTS)
    ]
    expected = Counter(stretch.source for stretch in stretches)
    results: dict[Source, dict[int, Any]] = defaultdict(dict)
    failed = 0
    with TemporaryDirectory(prefix="pgreel-") as folder:
        for place, result in _run("Tracking", partial(encode, codebook, Path(folder)), stretches, cores):
            source = stretches[place].source
            results[source][place] = result
            if len(results[source]) < expected[source]:
                continue
            files = [file for _, file in sorted(results.pop(source).items())]
            if lost := [file for file in files if isinstance(file, workers.Lost)]:
                say(printable(f"{source.path.name}: failed: {lost[0].reason}"))
                failed += 1
                continue
            with connection.transaction():
                lock_name(connection, f"{feature_set.table} {source.video_id}")
                vectors = (vector for file in files for vector in np.load(file))
                feature_set.store(connection, [moment.moment_id for moment in moments[source.video_id]], vectors)
            for file in files:
                file.unlink()
    return len(expected) - failed, failed


def _run(label: str, work: Callable[..., Any], stretches: list[Stretch], cores: int) -> Iterator[tuple[int, Any]]:
    """Each stretch's place in the list and its result, as it ends."""
    places = {id(stretch): place for place, stretch in enumerate(stretches)}
    done = [0.0] * len(stretches)
    with progress() as display:
        bar = display.add_task(label, total=len(stretches))

        def advance(stretch: Stretch, fraction: float) -> None:
            place = places[id(stretch)]
            display.advance(bar, fraction - done[place])
            done[place] = fraction

        for stretch, result in workers.run_all(partial(attempt, work), stretches, lambda _: 1, cores, advance):
            advance(stretch, 1)
            yield places[id(stretch)], result
