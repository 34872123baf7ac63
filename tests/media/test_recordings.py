"""Screen recordings, broadcasts and live streams: long pauses, several programs, and timestamps that go astray."""

import av
import numpy as np
import pytest

from pgreel.media.decoding.reader import open_video
from support.encoding import audible_s, beep, encode, follow
from support.footage import take

INTERLEAVED = {"max_interleave_delta": "0"}
FRAMES = take(1, 200, 64, 48)


def without_reordering(video):
    video.options = {"preset": "veryfast", "bf": "0"}


def remux(path, sources, change=lambda packets: packets, **options):
    """Copy all streams of some files into one. `change` takes and gives the list of a stream's packets."""
    with av.open(path, "w", options=INTERLEAVED | options) as output:
        files, packets = [av.open(source) for source in sources], []
        for file in files:
            copies = [output.add_stream_from_template(stream) for stream in file.streams]
            found = [packet for packet in file.demux() if packet.size]
            for stream, copy in zip(file.streams, copies, strict=True):
                packets += [(packet, copy) for packet in change([each for each in found if each.stream is stream])]
        for packet, copy in packets:
            packet.stream = copy
            output.mux(packet)
    for file in files:
        file.close()
    return path


def assert_whole(path, times, heard_s=None):
    """The load and a reading from the last second both find these times."""
    found = follow(path)
    assert (found.times, found.damage) == (pytest.approx(times, abs=0.001), None)
    with open_video(path) as video:
        last = [time_s for time_s in found.times if time_s > times[-1] - 1]
        assert [frame.time_s for frame in video.frames(last[0])] == last
        if heard_s:
            assert audible_s(found.sound) == pytest.approx(heard_s, abs=0.03)
            part = video.sound(heard_s[0] - 0.2, heard_s[1] + 0.2)[0]
            assert audible_s(part) == pytest.approx((0.2, 0.2 + heard_s[1] - heard_s[0]), abs=0.03)


@pytest.mark.parametrize(("prepare", "has_sound"), [(None, True), (None, False), (without_reordering, True)])
def test_a_picture_that_stands_still_is_no_break(tmp_path, prepare, has_sound):
    times = np.r_[0:30, 330:360] / 25
    tracks = [("mono", [beep(14.4, 13.5, 14)])] * has_sound
    path = encode(tmp_path / "a.ts", FRAMES[:60], times=times, prepare=prepare, tracks=tracks, options=INTERLEAVED)
    assert_whole(path, times, has_sound and (13.5, 14))


def test_sound_that_drops_out_comes_back_in_step(tmp_path):
    def drop(packets):
        return packets[:40] + packets[540:] if packets[0].stream.type == "audio" else packets

    whole = encode(tmp_path / "a.ts", FRAMES[:75], rate=5, tracks=[("mono", [beep(15, 14, 14.5)])])
    assert_whole(remux(tmp_path / "b.ts", [whole], drop), np.arange(75) / 5, (14, 14.5))


@pytest.mark.parametrize("suffix", ["mkv", "flv", "avi"])
def test_a_frame_a_second_is_whole(tmp_path, suffix):
    path = encode(tmp_path / f"a.{suffix}", FRAMES[:30], rate=1)
    assert_whole(path, np.arange(30))
    with open_video(path) as video:
        assert [next(video.frames(second)).time_s for second in range(30)] == list(range(30))


def test_padding_between_slides_is_no_damage(tmp_path):
    assert_whole(encode(tmp_path / "a.ts", FRAMES[:6], rate=1, options={"muxrate": "1000000"}), np.arange(6))


def test_sound_is_found_far_from_its_picture(tmp_path):
    def keys_only(video):
        video.codec_context.gop_size = 1

    tracks = [("mono", [beep(20, 6.5, 7)])]  # The muxer stores it after the first pictures.
    times = [0, 3, 6, 9, 12, 15, 18]
    path = encode(tmp_path / "a.ts", FRAMES[:7], times=times, prepare=keys_only, tracks=tracks)
    assert_whole(path, times, (6.5, 7))


def with_a_wrong_stamp(path, kind, error_ms):
    """Spoil the timestamp of a stream's 50th packet, in a Matroska block or an FLV tag."""
    with av.open(path) as container:
        place = [packet.pos for packet in container.demux(**{kind: 0})][50]
    data, at = bytearray(path.read_bytes()), place + (1 if path.suffix == ".mkv" else 5)
    data[at : at + 2] = ((int.from_bytes(data[at : at + 2]) + error_ms) % 65536).to_bytes(2)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize(
    ("suffix", "kind", "error_ms"),
    [
        ("flv", "video", 4000),
        ("flv", "video", -1500),
        ("mkv", "video", 25_000),
        ("flv", "audio", 25_000),
        ("mkv", "audio", 25_000),
    ],
)
def test_one_wrong_timestamp_moves_nothing(tmp_path, suffix, kind, error_ms):
    whole = encode(tmp_path / "a.mp4", FRAMES, tracks=[("mono", [beep(8, 7, 7.5)])])
    path = with_a_wrong_stamp(remux(tmp_path / f"a.{suffix}", [whole]), kind, error_ms)
    assert_whole(path, np.arange(200) / 25, (7, 7.5))


@pytest.mark.parametrize(("suffix", "options"), [("flv", {"flvflags": "no_metadata"}), ("mkv", {"live": "1"})])
def test_a_live_recording_that_starts_again_keeps_its_sound(tmp_path, suffix, options):
    def part(sound):
        path, tracks = tmp_path / f"a.{suffix}", [("mono", [sound])]
        return encode(path, FRAMES[:50], prepare=without_reordering, tracks=tracks, options=options).read_bytes()

    path = tmp_path / f"joined.{suffix}"
    path.write_bytes(part(beep(2, 0, 0)) + part(beep(2, 1, 1.5))[13 if suffix == "flv" else 0 :])  # FLV's header.
    assert_whole(path, np.arange(100) / 25, (3, 3.5))


def test_sound_stays_in_step_after_a_recording_whose_sound_ends_early(tmp_path):
    first = encode(tmp_path / "a.ts", FRAMES[:100], tracks=[("mono", [beep(1, 0, 0)])], options=INTERLEAVED)
    second = encode(tmp_path / "b.ts", FRAMES[:50], tracks=[("mono", [beep(2, 1, 1.5)])], options=INTERLEAVED)
    (tmp_path / "joined.ts").write_bytes(first.read_bytes() + second.read_bytes())
    assert_whole(tmp_path / "joined.ts", np.arange(150) / 25, (5, 5.5))


def test_a_broadcast_is_heard_by_its_own_program_and_may_be_outlasted_by_another(tmp_path):
    elsewhere = {"mpegts_start_pid": "512"}
    other = encode(tmp_path / "a.ts", FRAMES, "mpeg2video", tracks=[("mono", [beep(2, 0.2, 0.4)])], options=elsewhere)
    own = encode(tmp_path / "b.ts", take(2, 50), "mpeg2video", tracks=[("mono", [beep(2, 1, 1.5)])])
    assert_whole(remux(tmp_path / "both.ts", [other, own]), np.arange(50) / 25, (1, 1.5))


def test_a_fragmented_mp4_is_in_step_from_its_start(tmp_path):
    whole = encode(tmp_path / "a.mp4", FRAMES[:50], tracks=[("mono", [beep(2, 0.5, 1)])])
    assert_whole(remux(tmp_path / "b.mp4", [whole], movflags="frag_keyframe"), np.arange(50) / 25, (0.5, 1))


def test_sound_that_begins_after_megabytes_of_picture_is_heard(tmp_path):
    def losslessly(video):
        video.options = {"preset": "ultrafast", "qp": "0"}

    noise = list(np.random.default_rng(0).integers(0, 255, (50, 360, 480, 3), np.uint8))
    silent = encode(tmp_path / "a.flv", noise, prepare=losslessly).read_bytes()
    late = encode(tmp_path / "b.flv", noise[:25], prepare=losslessly, tracks=[("mono", [beep(1, 0.5, 0.8)])])
    (tmp_path / "joined.flv").write_bytes(late.read_bytes()[:13] + silent[13:] + late.read_bytes()[13:])
    assert audible_s(follow(tmp_path / "joined.flv").sound) == pytest.approx((2.5, 2.8), abs=0.03)
