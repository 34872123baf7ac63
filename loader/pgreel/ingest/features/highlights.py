"""The feature `highlights`: the default feature set of moments, and the scores of the built-in models."""

from array import array

import numpy as np
from numpy.typing import NDArray
from psycopg import sql

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection, scalar
from pgreel.database.copy import copy_rows, use_pgvector
from pgreel.database.feature_sets import FeatureSet, moments_of
from pgreel.ingest.features import Feature, StoredVideo
from pgreel.ingest.features.object import DINOV2
from pgreel.ingest.features.sound import Listener
from pgreel.media.footage import Frame, Shot
from pgreel_extension.ranking import action, cues, description
from pgreel_extension.ranking.description import Series

BATCH = 256

_EMBEDDINGS = """
    SELECT k.time_s, s.start_s, s.end_s, d.embedding
    FROM reel.object_descriptors d JOIN reel.keyframes k USING (keyframe_id) JOIN reel.shots s ON s.shot_id = k.shot_id
    WHERE k.video_id = %s ORDER BY k.time_s"""
_ESTIMATED = """
    SELECT DISTINCT video_id FROM reel.moment_cues JOIN reel.moments USING (moment_id) JOIN reel.files USING (video_id)
    WHERE estimated AND collection = %(collection)s AND (%(ids)s::bigint[] IS NULL OR video_id = ANY (%(ids)s))"""
_OTHER_NETWORK = "SELECT EXISTS (SELECT FROM reel._outdated_videos('object', %s, (NULL, NULL, NULL)))"


class Observer(Listener):
    """Follows the movement as well as the sound. Each frame that it looks at is in one pair."""

    def __init__(self) -> None:
        super().__init__()
        self._meter = action.MovementMeter()
        self._before: NDArray[np.uint8] | None = None
        self._times: list[float] = []
        self._fields: list[NDArray[np.float32]] = []
        self._figures: list[NDArray[np.float32]] = []
        self._pair_figures = array("f")

    def see(self, frame: Frame) -> None:
        if self._times and frame.time_s - self._times[-1] < action.STEP_S:
            return
        picture = np.ascontiguousarray(frame.gray(*action.FRAME_SIZE))
        self._times.append(frame.time_s)
        if self._before is None:
            self._before = picture
            return
        movement, seconds = self._meter.compare(self._before, picture), frame.time_s - self._times[-2]
        self._fields.append(movement.flow / seconds)
        self._pair_figures.extend(cues.pair_figures(picture, movement, seconds))
        self._before = None
        if len(self._fields) == BATCH:
            self._summarize()

    def _summarize(self) -> None:
        self._figures.append(description.flow_figures(np.array(self._fields, np.float32)))
        self._fields = []

    def flows(self, shots: list[Shot]) -> Series:
        """The `flow_figures` of each pair of frames."""
        self._summarize()
        return self._within(shots, np.concatenate(self._figures))

    def pairs(self, shots: list[Shot]) -> Series:
        """The `pair_figures` of each pair of frames."""
        return self._within(shots, np.array(self._pair_figures, np.float32).reshape(-1, cues.FIGURES))

    def _within(self, shots: list[Shot], figures: NDArray[np.float32]) -> Series:
        """Leave out the pairs across a cut, which is no movement."""
        pairs = np.reshape(self._times[: len(self._times) // 2 * 2], (-1, 2))
        first, second = np.searchsorted([shot.start_s for shot in shots], pairs.T + 1e-6)
        starts, ends = pairs[first == second].T
        return Series(starts.copy(), ends.copy(), figures[first == second])


class Highlights(Feature):
    name = "highlights"
    needs = ("moments", "object")
    _looks_change = False

    def outdated(self, connection: Connection, collection: str, video_ids: list[int] | None = None) -> set[int]:
        return {row.video_id for row in connection.execute(_ESTIMATED, {"collection": collection, "ids": video_ids})}

    def prepare(self, connection: Connection) -> None:
        source = "pgreel load --features highlights"
        self.feature_set = FeatureSet.create(connection, "default", description.DIMENSIONS, source)
        self._looks_change = scalar(connection, _OTHER_NETWORK, [DINOV2.name])

    def clear(self, connection: Connection, video_id: int) -> None:
        query = sql.SQL("DELETE FROM {} s USING reel.moments m WHERE m.moment_id = s.moment_id AND video_id = %s")
        for table in "moment_motion", "moment_cues":
            connection.execute(query.format(sql.Identifier("reel", table)), [video_id])

    def finish(self, connection: Connection, renewed: bool) -> None:
        query = "SELECT string_agg(name, ', ' ORDER BY name) FROM reel.models WHERE feature_set = 'default'"
        if renewed and self._looks_change and (names := scalar(connection, query)):
            say(printable(f"The default features of moments have changed, so train these models again: {names}"))

    def watch(self) -> Observer:
        return Observer()

    def store(self, connection: Connection, video: StoredVideo) -> None:
        if not (moments := moments_of(connection, video.video_id)):
            return
        ids, ranges = [moment.moment_id for moment in moments], [(moment.start_s, moment.end_s) for moment in moments]
        observer, shots = video.watcher, video.footage.shots
        flows, energies, looks = observer.flows(shots), observer.energies(), _looks(connection, video.video_id)
        speeds = (float(flows.mean(*each)[0]) for each in ranges)
        copy_rows(connection, "moment_motion", {"moment_id": "int8", "motion": "float8"}, zip(ids, speeds, strict=True))
        found = cues.cues(ranges, looks, observer.pairs(shots), energies)
        columns = {"moment_id": "int8"} | dict.fromkeys(found._fields, "float4")
        copy_rows(connection, "moment_cues", columns, zip(ids, *(cue.tolist() for cue in found), strict=True))
        self.feature_set.store(connection, ids, description.describe(ranges, looks, flows, energies))


def _looks(connection: Connection, video_id: int) -> Series:
    """Each keyframe's embedding, for the part of its shot that is nearest to it."""
    use_pgvector(connection)
    rows = connection.execute(_EMBEDDINGS, [video_id], binary=True).fetchall()
    times, starts, ends = np.array([row[:3] for row in rows]).reshape(-1, 3).T
    middles, same_shot = (times[:-1] + times[1:]) / 2, np.diff(starts) == 0
    starts[1:][same_shot] = ends[:-1][same_shot] = middles[same_shot]
    embeddings = np.array([row.embedding.to_numpy() for row in rows], np.float32)
    return Series(starts, ends, embeddings.reshape(-1, description.APPEARANCE))


FEATURE = Highlights
