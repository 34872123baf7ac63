"""What is lost of a file is reported, what is left keeps its times, and a whole file raises no alarm."""

import os
import random
import re
from contextlib import suppress
from pathlib import Path

import av
import iscc_samples
import numpy as np
import pytest

from pgreel.media.decoding.reader import open_video
from pgreel_extension.runtime.errors import InputError
from support.encoding import beep, encode, follow, two_shots
from support.footage import take

SAMPLES = {path.suffix: path for path in iscc_samples.videos()}


def times_and_damage(path):
    with open_video(path) as video:
        return [round(frame.time_s, 3) for frame in video.play(None)], video.decoder.damage()


def summary(found):
    keyframes = [(each.frame, each.area, each.picture.tobytes()) for each in found.keyframes]
    return found.shots, found.times, found.damage, keyframes


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "flv"])
def test_a_half_copied_file_gives_what_it_has_on_any_number_of_threads(tmp_path, suffix):
    path = encode(
        tmp_path / f"a.{suffix}", two_shots(frames=50), options={"movflags": "faststart"} if suffix == "mp4" else {}
    )
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 6 // 10])
    found = follow(path)
    assert 30 < found.frame_count < 80
    assert "cut short" in found.damage
    assert summary(follow(path, threads=3)) == summary(found)


def test_decoding_carries_on_after_damage(tmp_path):
    path = encode(tmp_path / "a.mp4", two_shots(frames=50))
    with av.open(path) as container:
        places = [packet.pos for packet in container.demux() if packet.size]
    data = bytearray(path.read_bytes())
    data[places[30] : places[32]] = b"\xff" * (places[32] - places[30])
    path.write_bytes(data)
    found = follow(path)
    assert (found.frame_count, found.duration_s) == (98, 4)
    assert "damaged or missing" in found.damage
    assert summary(follow(path, threads=3)) == summary(found)


def test_a_capture_that_starts_between_key_frames_is_whole(tmp_path):
    path = encode(tmp_path / "a.ts", two_shots())
    path.write_bytes(path.read_bytes()[188 * 12 :])
    found = follow(path)
    assert (found.frame_count, found.times[0], found.damage) == (38, 0, None)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".webm", ".flv", ".wmv"])
def test_a_hole_is_reported_and_moves_no_later_frame(tmp_path, suffix):
    whole, chance, path = SAMPLES[suffix].read_bytes(), random.Random(1), tmp_path / f"a{suffix}"
    true_times = times_and_damage(SAMPLES[suffix])[0]
    for filling in (bytes, chance.randbytes) * 4:
        at = chance.randrange(len(whole) // 10, len(whole) * 7 // 10)
        path.write_bytes(whole[:at] + filling(100_000) + whole[at + 100_000 :])
        times, damage = times_and_damage(path)
        assert damage and len(times) < len(true_times)
        assert times[-100:] == true_times[-100:] or (suffix == ".wmv" and "cut short" in damage)  # FFmpeg gave up.


def test_a_transport_stream_is_read_on_after_a_long_hole(tmp_path):
    whole = encode(tmp_path / "a.ts", two_shots(frames=250)).read_bytes()
    (tmp_path / "a.ts").write_bytes(whole[: len(whole) // 2] + bytes(200_000) + whole[len(whole) // 2 :])
    times, damage = times_and_damage(tmp_path / "a.ts")
    assert damage and times[-1] == 19.96


@pytest.mark.parametrize("program", [{}, {"mpegts_service_id": "7", "mpegts_pmt_start_pid": "4200"}])
@pytest.mark.parametrize("order", ["ab", "aba"])
def test_a_joined_recording_with_streams_of_its_own_is_not_dropped_in_silence(tmp_path, program, order):
    parts = {
        "a": encode(tmp_path / "a.ts", two_shots(frames=250)),
        "b": encode(tmp_path / "b.ts", two_shots(frames=100), options={"mpegts_start_pid": "512", **program}),
    }
    (tmp_path / "joined.ts").write_bytes(b"".join(parts[name].read_bytes() for name in order))
    times, damage = times_and_damage(tmp_path / "joined.ts")
    assert len(times) == 500 * order.count("a")
    assert re.search(r"from about (19\.|20\.0).*another recording", damage)


def test_a_stream_that_begins_late_does_no_harm(tmp_path):
    late = encode(tmp_path / "b.ts", take(2, 10), tracks=[("mono", [beep(0.4, 0, 1)])]).read_bytes()
    silent = encode(tmp_path / "a.ts", take(1, 400)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(silent + late + silent * 3)
    for _ in range(10):  # What PyAV does then hangs on memory that it never set.
        times, damage = times_and_damage(tmp_path / "joined.ts")
        assert (len(times), damage) == (1610, None)


def test_timestamps_that_start_again_lose_no_frame(tmp_path):
    part = encode(tmp_path / "a.flv", take(1, 50), "flv", options={"flvflags": "no_metadata"}).read_bytes()
    (tmp_path / "joined.flv").write_bytes(part + part[13:])  # Less the header.
    assert times_and_damage(tmp_path / "joined.flv") == (pytest.approx(np.arange(100) / 25), None)


@pytest.mark.parametrize(
    ("suffix", "codec", "options"),
    [
        ("ts", "libx264", {"muxrate": "20000000"}),
        ("mpg", "mpeg2video", {"muxrate": "10000000", "packetsize": "2048"}),
        ("mkv", "libx264", {"reserve_index_space": "500000"}),
        ("wmv", "wmv2", {"packet_size": "16000"}),
    ],
)
def test_padding_and_sound_that_outlasts_the_picture_are_no_damage(tmp_path, suffix, codec, options):
    tracks = [("mono", [beep(8, 0, 8)])]
    path = encode(tmp_path / f"a.{suffix}", two_shots(), codec, tracks=tracks, options=options)
    assert times_and_damage(path)[1] is None


@pytest.mark.parametrize("filling", [b"\0", b"\xff"])
def test_the_unused_end_of_a_recorders_file_is_no_damage(tmp_path, filling):
    path = encode(tmp_path / "a.ts", two_shots())
    path.write_bytes(path.read_bytes() + filling * 1_000_000)
    times, damage = times_and_damage(path)
    assert (len(times), damage) == (50, None)


def test_transparency_is_no_damage(tmp_path):
    picture = np.full((240, 320, 4), 255, np.uint8)
    picture[..., 3] = np.random.default_rng(0).integers(0, 255, (240, 320))
    with av.open(tmp_path / "a.webm", "w") as container:
        video = container.add_stream("libvpx-vp9", rate=25, width=320, height=240, pix_fmt="yuva420p")
        for _ in range(50):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgba")))
        container.mux(video.encode())
    assert times_and_damage(tmp_path / "a.webm")[1] is None


@pytest.mark.skipif(not Path("/proc/self/fd").is_dir(), reason="finds the open file through /proc")
@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".mpg"])
def test_a_disk_that_stops_answering_fails_the_file_so_that_it_is_tried_again(tmp_path, suffix):
    def fail_halfway(fraction):
        for link in Path("/proc/self/fd").iterdir() if fraction > 0.5 else ():
            with suppress(FileNotFoundError):
                if link.samefile(SAMPLES[suffix]):
                    os.dup2(folder, int(link.name))

    folder = os.open(tmp_path, os.O_RDONLY)
    with pytest.raises(InputError, match="the file cannot be read: Is a directory"):
        follow(SAMPLES[suffix], on_progress=fail_halfway)
    os.close(folder)
