"""The moments of a video, which feature sets describe and models rank."""

from array import array

from pgreel.database.connection import Connection
from pgreel.database.feature_sets import add_moments
from pgreel.ingest.features import Feature, StoredVideo
from pgreel.media.footage import Frame, Watcher
from pgreel_extension.ranking.moments import cut_moments


class Clock(Watcher):
    def __init__(self) -> None:
        self.times = array("d")

    def see(self, frame: Frame) -> None:
        self.times.append(frame.time_s)


class Moments(Feature):
    name = "moments"
    always = True

    def watch(self) -> Clock:
        return Clock()

    def store(self, connection: Connection, video: StoredVideo) -> None:
        footage = video.footage
        if footage.frame_rate and footage.frame_count > 1:
            cuts_s = [edge for shot in footage.shots for edge in (shot.start_s, shot.end_s)]
            ranges = cut_moments(video.watcher.times, footage.duration_s, float(footage.frame_rate), cuts_s)
            add_moments(connection, video.video_id, ranges)


FEATURE = Moments
