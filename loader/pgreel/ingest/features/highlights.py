"""The feature `highlights`: the default feature set of moments, and the scores of the model `motion`."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel.common.messages import printable, say
from pgreel.database.connection import Connection, scalar
from pgreel.database.copy import copy_rows, use_pgvector
from pgreel.database.feature_sets import FeatureSet, moments_of
from pgreel.ingest.features import Feature, StoredVideo
from pgreel.ingest.features.sound import Listener
from pgreel.media.footage import Frame, Shot
from pgreel_extension.ranking import description
from pgreel_extension.ranking.description import Series

FLOW_SIZE = (128, 72)
FLOW_STEP_S = 0.11
"""The least time between the frames that are looked at: every third at 25 fps. Each is in one pair."""
NOISE = 1.5
"""Where frames differ by fewer gray levels, nothing is taken to move: flow is arbitrary on a plain wall."""
BATCH = 256

_EMBEDDINGS = """
    SELECT k.time_s, s.start_s, s.end_s, d.embedding
    FROM reel.object_descriptors d JOIN reel.keyframes k USING (keyframe_id) JOIN reel.shots s ON s.shot_id = k.shot_id
    WHERE k.video_id = %s ORDER BY k.time_s"""


class Observer(Listener):
    """Follows the optical flow as well as the sound."""

    def __init__(self) -> None:
        super().__init__()
        self._estimator = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        self._estimator.setFinestScale(1)
        self._estimator.setPatchStride(6)
        self._estimator.setGradientDescentIterations(8)
        self._before: NDArray[np.uint8] | None = None
        self._times: list[float] = []
        self._fields: list[NDArray[np.float32]] = []
        self._figures: list[NDArray[np.float32]] = []

    def see(self, frame: Frame) -> None:
        if self._times and frame.time_s - self._times[-1] < FLOW_STEP_S:
            return
        picture = np.ascontiguousarray(frame.gray(*FLOW_SIZE))
        self._times.append(frame.time_s)
        if self._before is None:
            self._before = picture
            return
        flow = self._estimator.calc(self._before, picture, None)  # type: ignore[call-overload]
        change = cv2.resize(cv2.absdiff(self._before, picture), description.FLOW_GRID, interpolation=cv2.INTER_AREA)
        field = cv2.resize(flow, description.FLOW_GRID) / (FLOW_SIZE[0] * (frame.time_s - self._times[-2]))
        field[change < NOISE] = 0
        self._fields.append(field)
        self._before = None
        if len(self._fields) == BATCH:
            self._summarize()

    def _summarize(self) -> None:
        self._figures.append(description.flow_figures(np.array(self._fields, np.float32)))
        self._fields = []

    def flows(self, shots: list[Shot]) -> Series:
        """The figures of each pair of frames, except across a cut, which is no motion."""
        self._summarize()
        pairs = np.reshape(self._times[: len(self._times) // 2 * 2], (-1, 2))
        first, second = np.searchsorted([shot.start_s for shot in shots], pairs.T + 1e-6)
        starts, ends = pairs[first == second].T
        return Series(starts.copy(), ends.copy(), np.concatenate(self._figures)[first == second])


class Highlights(Feature):
    name = "highlights"
    needs = ("moments", "object")

    def prepare(self, connection: Connection) -> None:
        source = "pgreel load --features highlights"
        self.feature_set = FeatureSet.create(connection, "default", description.DIMENSIONS, source)

    def clear(self, connection: Connection, video_id: int) -> None:
        query = (
            "DELETE FROM reel.moment_motion s USING reel.moments m WHERE m.moment_id = s.moment_id AND video_id = %s"
        )
        connection.execute(query, [video_id])

    def finish(self, connection: Connection, renewed: bool) -> None:
        query = "SELECT string_agg(name, ', ' ORDER BY name) FROM reel.models WHERE feature_set = 'default'"
        if renewed and (names := scalar(connection, query)):
            say(printable(f"The default features of moments have changed, so train these models again: {names}"))

    def watch(self) -> Observer:
        return Observer()

    def store(self, connection: Connection, video: StoredVideo) -> None:
        if not (moments := moments_of(connection, video.video_id)):
            return
        ids, ranges = [moment.moment_id for moment in moments], [(moment.start_s, moment.end_s) for moment in moments]
        flows = video.watcher.flows(video.footage.shots)
        speeds = (float(flows.mean(*each)[0]) for each in ranges)
        copy_rows(connection, "moment_motion", {"moment_id": "int8", "motion": "float8"}, zip(ids, speeds, strict=True))
        looks = _looks(connection, video.video_id)
        self.feature_set.store(connection, ids, description.describe(ranges, looks, flows, video.watcher.energies()))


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
