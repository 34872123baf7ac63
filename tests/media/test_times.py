"""Times count from the first shown frame, for pictures and sound alike, whether read through or sought."""

from datetime import UTC, datetime
from fractions import Fraction

import numpy as np
import pytest

from pgreel.media.decoding.metadata.reading import read_metadata
from pgreel.media.decoding.reader import open_video
from support.encoding import audible_s, beep, encode, follow, two_shots
from support.footage import take

FORMATS = [
    ("mp4", "libx264"),
    ("mkv", "libx264"),
    ("ts", "libx264"),
    ("flv", "libx264"),
    ("avi", "libx264"),
    ("avi", "mpeg4"),
    ("mpg", "mpeg2video"),
    ("h264", "libx264"),
]


def assert_seeks_exactly(path, numbers):
    with open_video(path) as video:
        whole = [(frame.time_s, frame.rgb(32, 18).tobytes()) for frame in video.frames()]
        for number in numbers:
            part = video.frames(whole[number][0], whole[number + 2][0])
            assert [(frame.time_s, frame.rgb(32, 18).tobytes()) for frame in part] == whole[number : number + 2]


@pytest.mark.parametrize(("suffix", "codec"), FORMATS)
def test_times_and_seeking(tmp_path, suffix, codec):
    path = encode(tmp_path / f"a.{suffix}", two_shots(frames=40), codec)
    found = follow(path)
    assert found.times == pytest.approx(np.arange(80) / 25)
    assert (found.duration_s, found.frame_rate, found.damage) == (pytest.approx(3.2), 25, None)
    assert_seeks_exactly(path, [0, 11, 12, 13, 40, 77])


def test_a_variable_rate(tmp_path):
    times = [*np.arange(5) / 5, *(1 + np.arange(45) / 50)]
    path = encode(tmp_path / "a.mkv", take(1, 5) + take(2, 45), times=times)
    found = follow(path)
    assert found.times == pytest.approx(times)
    assert (found.shots[1].start_frame, found.shots[1].start_s) == (5, 1)
    assert_seeks_exactly(path, [3, 30])


def test_ntsc_does_not_drift(tmp_path):
    rate = Fraction(24000, 1001)
    found = follow(encode(tmp_path / "a.mp4", take(1, 1, 32, 32) * 1200, rate=rate))
    assert (found.frame_rate, found.times[-1]) == (rate, float(1199 / rate))


@pytest.mark.parametrize("suffix", ["ts", "mkv", "mp4"])
def test_an_offset_start(tmp_path, suffix):
    tracks = [("mono", [beep(2, 1, 1.5)])]
    path = encode(tmp_path / f"a.{suffix}", two_shots(), times=10 + np.arange(50) / 25, tracks=tracks)
    found = follow(path)
    assert (found.times[0], found.shots[1].start_s, found.damage) == (0, pytest.approx(1), None)
    assert audible_s(found.sound) == pytest.approx((1, 1.5), abs=0.005)
    with open_video(path) as video:
        assert audible_s(video.sound(1.2, 3)[0]) == pytest.approx((0, 0.3), abs=0.005)
        assert video.sound(1.2, 3, 44_100, 2).shape == (2, 79_380)


def test_an_edit_list_hides_frames(tmp_path):
    found = follow(encode(tmp_path / "a.mp4", two_shots(), times=(np.arange(50) - 5) / 25))
    assert (found.frame_count, found.cuts, found.damage) == (45, [20], None)
    assert found.shots[1].start_s == pytest.approx(0.8)


@pytest.mark.parametrize("second_start_s", [0, 5000])
def test_joined_recordings_carry_on_with_sound_in_step(tmp_path, second_start_s):
    def part(seed, start_s, layout, samples):
        times = start_s + np.arange(50) / 25
        return encode(tmp_path / f"{seed}.ts", take(seed, 50), times=times, tracks=[(layout, samples)]).read_bytes()

    path = tmp_path / "joined.ts"
    path.write_bytes(
        part(1, 100, "mono", [np.zeros(96_000)]) + part(2, second_start_s, "stereo", [beep(2, 1, 1.5)] * 2)
    )
    found = follow(path)
    start_s = found.shots[1].start_s
    assert (found.cuts, start_s, found.damage) == ([50], pytest.approx(2, abs=0.1), None)
    assert audible_s(found.sound) == pytest.approx((start_s + 1, start_s + 1.5), abs=0.005)
    assert_seeks_exactly(path, [20, 70])


@pytest.mark.parametrize(("layout", "count", "loud"), [("5.1", 6, 2), ("7.1", 8, 7), ("stereo", 2, 1), ("16c", 16, 9)])
def test_any_channel_is_heard(tmp_path, layout, count, loud):
    samples = np.zeros((count, 96_000))
    samples[loud] = beep(2, 0.5, 1)
    found = follow(encode(tmp_path / "a.mkv", two_shots(), tracks=[(layout, samples)]))
    assert 0.02 < np.abs(found.sound).max() <= 0.5
    assert audible_s(found.sound) == pytest.approx((0.5, 1), abs=0.005)


@pytest.mark.parametrize(("first", "heard"), [((0, 0), (1, 2)), ((0.2, 0.4), (0.2, 0.4))])
def test_the_first_track_that_is_not_silent_is_heard(tmp_path, first, heard):
    path = encode(tmp_path / "a.mp4", two_shots(), tracks=[("mono", [beep(2, *first)]), ("mono", [beep(2, 1, 2)])])
    assert audible_s(follow(path).sound) == pytest.approx(heard, abs=0.01)


def test_no_sound(tmp_path):
    found = follow(encode(tmp_path / "a.mp4", two_shots()))
    assert (found.has_sound, len(found.sound), found.start_timecode) == (False, 0, None)
    assert read_metadata(tmp_path / "a.mp4").recorded_at is None


def test_timecode_and_recording_date(tmp_path):
    def prepare(video):
        video.container.metadata.update(timecode="01:00:10;12", creation_time="2024-05-06T07:08:09Z")

    found = follow(encode(tmp_path / "a.mov", two_shots(), rate=Fraction(30000, 1001), prepare=prepare))
    assert found.start_timecode == "01:00:10;12"
    assert read_metadata(tmp_path / "a.mov").recorded_at == datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)


def test_the_nominal_rate_of_a_phone_that_stutters(tmp_path):
    times = np.cumsum([0] + [1 / 25] * 10 + [3 / 50] + [1 / 25] * 38)
    assert follow(encode(tmp_path / "a.mp4", two_shots(), times=times)).frame_rate == 25
