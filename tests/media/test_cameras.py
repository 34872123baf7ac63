"""Files as cameras and editors write them: alpha, apertures, mono tracks, timecode tracks and animations."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from pgreel.media.decoding.reader import open_video
from support.encoding import apart, encode, follow
from support.footage import scenery, take


def logo(ink, hidden=(0, 255, 0)):
    layer = np.full((72, 128, 4), (*hidden, 0), np.uint8)
    layer[20:52, 32:96] = (*ink, 255)
    return layer


def write_layers(path, layers, codec, layout, **options):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=10, width=128, height=72, pix_fmt=layout, options=options)
        for layer in layers:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(layer, "rgba")))
        container.mux(stream.encode())
    return path


def shown_at(path, time_s):
    """The picture that a reel gets."""
    with open_video(path) as video:
        return next(video.frames(time_s)).rgb(video.width, video.height)


@pytest.mark.parametrize(("ink", "backdrop"), [((0, 0, 0), 255), ((255, 255, 255), 0)])
@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "qtrle", "argb"),
        ("a.mov", "png", "rgba"),
        ("a.mkv", "ffv1", "yuva420p"),
        ("a.webm", "libvpx-vp9", "yuva420p"),
    ],
)
def test_alpha_lies_over_the_backdrop_of_a_still(tmp_path, name, codec, layout, ink, backdrop):
    nothing = logo(ink) * np.uint8([1, 1, 1, 0])
    path = write_layers(tmp_path / name, [nothing] * 2 + [logo(ink)] * 12, codec, layout)
    expected = np.where(logo(ink)[..., 3:], ink, backdrop)
    assert apart(follow(path).keyframes[-1].picture, expected[8:-8, 8:-8]) < 3
    assert apart(shown_at(path, 0.8), expected) < 3


def test_an_alpha_channel_that_hides_everything_is_ignored(tmp_path):
    layer = np.dstack([scenery(1, 128, 72), np.zeros((72, 128), np.uint8)])
    assert apart(shown_at(write_layers(tmp_path / "a.mov", [layer] * 3, "png", "rgba"), 0), layer[..., :3]) < 1


def with_aperture(path, width, height, right, down):
    """Add a clap box to the sample description of a MOV whose index comes last."""
    data = bytearray(path.read_bytes())
    box = struct.pack(">I4s8i", 40, b"clap", width, 1, height, 1, right, 1, down, 1)
    at = data.rindex(b"moov")
    for kind in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
        at = data.index(kind, at)
        data[at - 4 : at] = (int.from_bytes(data[at - 4 : at]) + len(box)).to_bytes(4)
    path.write_bytes(data[: at + 82] + box + data[at + 82 :])
    return path


@pytest.mark.parametrize(("left", "top", "turn"), [(16, 12, 0), (4, 20, 0), (4, 20, 90)])
def test_a_clean_aperture_hides_the_margin(tmp_path, left, top, turn):
    pictures = take(1, 20, 128, 72, speed=0)
    frames = np.full((20, 96, 160, 3), (255, 0, 255), np.uint8)
    frames[:, top : top + 72, left : left + 128] = pictures
    path = encode(tmp_path / "a.mov", frames, prepare=lambda stream: stream.set_display_rotation(turn))
    stored = np.rot90(shown_at(path, 0), -turn // 90)
    expected = np.rot90(stored[top : top + 72, left : left + 128], turn // 90)
    found = follow(with_aperture(path, 128, 72, left - 16, top - 12))
    assert (found.height, found.width) == expected.shape[:2]
    assert apart(found.keyframes[0].picture, expected[8:-8, 8:-8]) < 3
    assert apart(shown_at(path, 0.6), expected) < 4


def write_tracks(path, pitches, layouts=None, languages=None, rate=25):
    """Two seconds, with an uncompressed mono track for each pitch in Hz. 0 is silence."""
    with av.open(str(path), "w") as container:
        video = container.add_stream("mpeg2video", rate=rate, width=128, height=72)
        layouts = layouts or ["mono"] * len(pitches)
        sounds = [container.add_stream("pcm_s16le", rate=48_000, layout=layout) for layout in layouts]
        for stream, language in zip(sounds, languages or (), strict=False):
            stream.metadata["language"] = language
        step = int(48_000 / rate)
        for number, picture in enumerate(take(1, round(2 * rate), 128, 72)):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
            for stream, pitch, layout in zip(sounds, pitches, layouts, strict=True):
                tone = 9000 * np.sin(2 * np.pi * pitch * (number * step + np.arange(step)) / 48_000)
                sound = av.AudioFrame.from_ndarray(np.int16(tone)[None], "s16", layout)
                sound.sample_rate, sound.pts = 48_000, number * step
                container.mux(stream.encode(sound))
        container.mux(video.encode())
    return path


def pitches_of(samples):
    """The tones in one second of sound."""
    return set(np.flatnonzero(abs(np.fft.rfft(samples)) > 0.01 * len(samples)).tolist())


@pytest.mark.parametrize(
    ("name", "pitches", "labels", "left", "right"),
    [
        ("a.mxf", [440, 1500], {}, {440}, {1500}),
        ("a.mov", [440, 1500], {}, {440}, {1500}),
        ("a.mxf", [440, 1500, 0, 0, 700, 700, 0, 0], {}, {440}, {1500}),
        ("a.mxf", [0, 0, 440, 1500], {}, {440}, {1500}),
        ("a.mov", [440, 1500, 700], {"layouts": ["FL", "FR", "FC"]}, {440, 700}, {1500, 700}),
        ("a.mov", [440, 1500], {"languages": ["eng", "fra"]}, {440}, {440}),
    ],
)
def test_mono_tracks_are_channels(tmp_path, name, pitches, labels, left, right):
    path = write_tracks(tmp_path / name, pitches, **labels)
    with open_video(path) as video:
        assert [pitches_of(channel) for channel in video.sound(0.9, 1.9, 48_000, channels=2)] == [left, right]
    heard = follow(path).sound
    assert pitches_of(heard[8000:24_000]) == left | right
    assert len(heard) == pytest.approx(32_000, abs=100)


@pytest.mark.parametrize("name", ["a.mov", "a.mxf"])
@pytest.mark.parametrize(
    ("rate", "base", "timecode", "expected"),
    [
        (Fraction(60000, 1001), 30, "01:00:00;20", "01:00:00;40"),
        (Fraction(60000, 1001), 60, "01:00:00;20", "01:00:00;20"),
        (Fraction(50), 25, "10:00:03:24", "10:00:03:48"),
    ],
)
def test_a_timecode_track_of_another_rate(tmp_path, name, rate, base, timecode, expected):
    path, slower = tmp_path / name, round(rate) // base
    with av.open(str(path), "w") as container:
        container.metadata["timecode"] = timecode
        video = container.add_stream("mpeg2video", rate=rate, width=128, height=72)
        for picture in take(1, 4, 128, 72):
            container.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(video.encode())
    # The file stores the label as a count of frames, which differs at another rate.
    hours, minutes, seconds, frames = map(int, timecode.replace(";", ":").split(":"))
    minutes += 60 * hours
    dropped = (minutes - minutes // 10) * (";" in timecode)
    old, new = ((minutes * 60 + seconds) * each + frames - each // 15 * dropped for each in (round(rate), base))
    data = bytearray(path.read_bytes().replace(old.to_bytes(4), new.to_bytes(4)))
    if name == "a.mov":
        at = data.rindex(b"tmcd") + 24
        data[at : at + 5] = struct.pack(">IB", slower * int.from_bytes(data[at : at + 4]), base)
    path.write_bytes(data.replace(b"\x15\2\0\2" + round(rate).to_bytes(2), b"\x15\2\0\2" + base.to_bytes(2)))
    assert follow(path).start_timecode == expected


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png", "a.apng", "a.avif"])
def test_an_animation_is_a_video(tmp_path, name):
    pictures = [picture for seed in range(3) for picture in take(seed, 5, 128, 72, speed=1)]
    first, *rest = map(Image.fromarray, pictures)
    first.save(path := tmp_path / name, append_images=rest, save_all=True, duration=200, loop=0, quality=95, speed=10)
    found = follow(path)
    assert (found.frame_count, found.cuts, found.damage) == (15, [5, 10], None)
    assert (found.frame_rate, found.duration_s) == pytest.approx((5, 3))
    assert apart(shown_at(path, 2.6), pictures[13]) < 7


@pytest.mark.parametrize("name", ["a.gif", "a.webp", "a.png", "a.avif"])
def test_a_transparent_animation_that_stores_only_changes(tmp_path, name):
    layers = [logo((255, 255, 255)) for _ in range(12)]
    for number, layer in enumerate(layers):
        layer[30:40, 40 : 44 + 3 * number, :3] = 120
    first, *rest = map(Image.fromarray, layers)
    first.save(path := tmp_path / name, append_images=rest, save_all=True, duration=200, quality=95, speed=10)
    assert apart(shown_at(path, 2), layers[10][..., :3] * (layers[10][..., 3:] > 0)) < 3


@pytest.mark.parametrize(("bit_rate", "is_exact"), [(30_000_000, False), (500_000, True)])
def test_deblocking_is_skipped_only_at_a_cameras_bit_rate(tmp_path, bit_rate, is_exact):
    def prepare(stream):
        stream.codec_context.options = {"preset": "superfast", "bf": "0"}
        stream.codec_context.bit_rate = bit_rate

    grain = np.random.default_rng(0).integers(0, 2 if is_exact else 24, (4, 1080, 1920, 1), np.uint8)
    path = encode(tmp_path / "a.mp4", np.array(take(1, 4, 1920, 1080, speed=5)) // 2 + grain, prepare=prepare)
    with open_video(path, fast=True) as video:
        error = apart([*video.play(None)][-1].rgb(640, 360), next(video.frames(0.12)).rgb(640, 360))
    assert (error == 0) == is_exact
    assert error < 1.5
