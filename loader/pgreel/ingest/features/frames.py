"""Frame signatures, which the search method `frame` and edit matching share."""

import cv2
import numpy as np
from numpy.typing import NDArray

from pgreel.database.connection import Connection
from pgreel.database.copy import copy_rows
from pgreel.ingest.features import Feature, StoredVideo
from pgreel.media.decoding.frames import VideoFrame
from pgreel.media.footage import Frame, Watcher
from pgreel_extension.frames.packs import PACK_S, Pack, Times
from pgreel_extension.frames.sampling import GRAY_SIZE, sample
from pgreel_extension.images.bars import Gray
from pgreel_extension.images.pictures import Box

COLUMNS = {
    "video_id": "int8",
    "minute": "int4",
    "shot_ids": "int8[]",
    "shot_sizes": "int2[]",
    "codes": "bytea",
    "times": "bytea",
    "thumbnails": "bytea",
}
_CLOSEST_S = 1 / 40  # Of faster footage, every second or third frame is enough.


class Signer(Watcher):
    """Holds a minute of small frames, then keeps the signatures of some."""

    def __init__(self) -> None:
        self._minutes: list[tuple[Times, NDArray[np.uint8]]] = []
        self._times: list[float] = []
        self._frames = np.empty((round(PACK_S / _CLOSEST_S) + 1, GRAY_SIZE[1], GRAY_SIZE[0]), np.uint8)

    def see(self, frame: Frame) -> None:
        if self._times and frame.time_s - self._times[-1] < _CLOSEST_S:
            return
        if self._times and frame.time_s // PACK_S > self._times[0] // PACK_S:
            self.minutes()
        self._frames[len(self._times)] = _whole(frame)
        self._times.append(frame.time_s)

    def minutes(self) -> list[tuple[Times, NDArray[np.uint8]]]:
        """The times and thumbnails of each minute so far."""
        if self._times:
            self._minutes.append(sample(np.array(self._times), self._frames[: len(self._times)]))
            self._times = []
        return self._minutes


def _whole(frame: Frame) -> Gray:
    """With its bars. Those of the file were judged from a few frames, and an edit's other shots may reach into them."""
    if isinstance(frame, VideoFrame) and frame.screen.area[2:] != (size := (frame.screen.width, frame.screen.height)):
        picture = frame.screen.render(frame.source, Box(0, 0, *size), *GRAY_SIZE, rough=True)
        return np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
    return frame.gray(*GRAY_SIZE)


class Frames(Feature):
    name = "frames"
    always = True

    def watch(self) -> Signer:
        return Signer()

    def store(self, connection: Connection, video: StoredVideo) -> None:
        shot_ids = np.array(video.shot_ids)
        starts = np.array([shot.start_s for shot in video.footage.shots])
        ends = np.array([shot.end_s if shot.end_s > shot.start_s else np.inf for shot in video.footage.shots])
        rows = []
        for times, thumbnails in video.watcher.minutes():
            shots = np.searchsorted(starts, times + 1e-6) - 1
            inside = (shots >= 0) & (times < ends[shots] - 1e-6)  # A given list of shots may leave gaps.
            pack = Pack(times, thumbnails, np.where(inside, shot_ids[shots], 0))
            rows.append((video.video_id, *pack.to_row()))
        copy_rows(connection, "frame_signatures", COLUMNS, rows)


FEATURE = Frames
