"""Every frame is seen as a player shows it."""

from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from pgreel.media.decoding.frames import resize
from pgreel_extension.images.bars import inside_bars
from support.encoding import apart, encode, follow, two_shots
from support.footage import scenery, take

GREEN = (32, 192, 64)


def flat(color, width=320, height=48):
    return [np.full((height, width, 3), color, np.uint8)] * 3


def color_of(path):
    found = follow(path)
    assert apart(found.thumbnails[0][9, 16], found.keyframes[0].picture[9, 16]) <= 4
    return found.keyframes[0].picture[9, 16].astype(int)


def tagged(layout, **tags):
    def prepare(video):
        video.pix_fmt = layout
        for name, value in tags.items():
            setattr(video.codec_context, name, value)

    return prepare


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p10le", "yuv444p"])
@pytest.mark.parametrize("levels", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize(("matrix", "tag"), [("itu601", 6), ("itu709", 1), ("bt2020", 9)])
def test_matrix_range_and_depth(tmp_path, layout, levels, matrix, tag):
    def convert(frame):
        return frame.reformat(format=layout, dst_colorspace=matrix, dst_color_range=levels)

    prepare = tagged(layout, colorspace=tag, color_range=levels)
    path = encode(tmp_path / "a.mp4", flat(GREEN), prepare=prepare, convert=convert)
    assert np.abs(color_of(path) - GREEN).max() <= 3


@pytest.mark.parametrize(
    ("size", "matrix"), [((720, 576), "itu601"), ((1280, 720), "itu709"), ((2560, 1440), "itu709")]
)
def test_an_untagged_matrix_goes_by_the_size(tmp_path, size, matrix):
    def convert(frame):
        return frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=ColorRange.MPEG)

    assert np.abs(color_of(encode(tmp_path / "a.mp4", flat(GREEN, *size), convert=convert)) - GREEN).max() <= 3


@pytest.mark.parametrize("size", [(64, 48), (1920, 1080)])
@pytest.mark.parametrize("transfer", [ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67])
def test_hdr_keeps_the_colors_that_srgb_can_show(tmp_path, transfer, size):
    color = np.array([60, 130, 90])
    to_bt2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
    nits = 203 * to_bt2020 @ ((color / 255 + 0.055) / 1.055) ** 2.4
    if transfer == ColorTrc.SMPTE2084:
        power = (nits / 10_000) ** 0.1593
        signal = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.84375
    else:
        signal = np.sqrt(3 * nits / 1000 * (nits @ [0.2627, 0.678, 0.0593] / 1000) ** (-0.2 / 1.2))

    def convert(_):
        deep = av.VideoFrame.from_ndarray(np.full((*size[::-1], 3), signal * 65535, np.uint16), "rgb48le")
        return deep.reformat(format="yuv420p10le", dst_colorspace="bt2020", dst_color_range=ColorRange.MPEG)

    prepare = tagged("yuv420p10le", colorspace=9, color_trc=transfer, color_primaries=ColorPrimaries.BT2020)
    path = encode(tmp_path / "a.mp4", flat(0, *size), prepare=prepare, convert=convert)
    assert np.abs(color_of(path) - color).max() <= 5


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", range(4))
def test_rotation_and_flips(tmp_path, turns, mirrored):
    stored = scenery(1, 160, 120)
    path = encode(
        tmp_path / "a.mp4", [stored], prepare=lambda video: video.set_display_rotation(90 * turns, hflip=mirrored)
    )
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    found = follow(path)
    assert (found.height, found.width) == shown.shape[:2]
    assert apart(found.keyframes[0].picture, shown[8:-8, 8:-8]) < 10


def test_pixels_are_made_square_before_turning(tmp_path):
    def prepare(video):
        video.codec_context.sample_aspect_ratio = Fraction(3, 2)
        video.set_display_rotation(90)

    shown = scenery(1, 240, 120)
    found = follow(encode(tmp_path / "a.mp4", [resize(shown, 160, 120)], prepare=prepare))
    assert (found.width, found.height) == (120, 240)
    assert apart(found.keyframes[0].picture, np.rot90(shown)[8:-8, 8:-8]) < 12


def test_interlaced_frames_show_no_combing(tmp_path):
    fields = take(1, 40, 160, 120, speed=6)
    frames = [
        np.where(np.arange(120)[:, None, None] % 2, odd, even)
        for even, odd in zip(fields[::2], fields[1::2], strict=True)
    ]
    found = follow(encode(tmp_path / "a.ts", frames, prepare=lambda video: video.options.update(flags="+ildct")))
    (keyframe,) = found.keyframes
    assert len(found.times) == 20
    assert apart(keyframe.picture, fields[2 * keyframe.frame][8:-8, 8:-8]) < 12
    assert apart(keyframe.picture[::2], keyframe.picture[1::2]) < apart(frames[0][::2], frames[0][1::2]) / 2


@pytest.mark.parametrize(("across", "down"), [(0, 20), (48, 0), (16, 12)])
def test_steady_bars_are_left_out(tmp_path, across, down):
    frames = [np.zeros((120, 160, 3), np.uint8)] * 5 + two_shots()
    plain = follow(encode(tmp_path / "a.mp4", frames))
    barred = follow(encode(tmp_path / "b.mp4", [np.pad(each, ((down,), (across,), (0,))) for each in frames]))
    assert (barred.width, barred.height, barred.cuts) == (160 + 2 * across, 120 + 2 * down, plain.cuts)
    assert apart(barred.thumbnails, plain.thumbnails) < 3
    for one, other in zip(barred.keyframes, plain.keyframes, strict=True):
        assert one.area == (across + 8, down + 8, 144, 104)
        assert apart(one.picture, other.picture) < 3


def test_a_shot_with_bars_of_its_own(tmp_path):
    upright = [np.pad(each, ((0,), (110,), (0,))) for each in take(2, 10, 100, 180)]
    found = follow(encode(tmp_path / "a.mp4", take(1, 10) + upright))
    assert [keyframe.area for keyframe in found.keyframes] == [(8, 8, 304, 164), (118, 8, 84, 164)]


def test_subtitles_do_not_hide_a_bar_and_a_title_or_night_sky_is_not_one():
    barred = np.pad(scenery(1, 320, 130) | 32, ((25,), (0,), (0,)))
    barred[163:172, 80:240:2] = 255
    assert inside_bars(barred) == (0, 25, 320, 130)
    title, night = np.zeros((180, 320, 3), np.uint8), scenery(1) | 32
    title[75:105, 60:260], night[:70] = 255, 0
    assert inside_bars(title) == inside_bars(night) == inside_bars(0 * night) == (0, 0, 320, 180)


@pytest.mark.parametrize(("width", "height"), [(161, 121), (16, 16), (8, 8), (700, 10)])
def test_odd_sizes(tmp_path, width, height):
    frames = [resize(each, width, height) for each in two_shots()]
    found = follow(encode(tmp_path / "a.mkv", frames, "ffv1"))
    assert (found.width, found.height, found.frame_count, found.cuts) == (width, height, 50, [25])
    assert len(found.keyframes) == 2


def test_the_size_may_change(tmp_path):
    first, second = take(1, 50, 320, 240)[:25], [resize(each, 160, 120) for each in take(1, 50, 320, 240)[25:]]
    path = tmp_path / "joined.ts"
    path.write_bytes(encode(tmp_path / "a.ts", first).read_bytes() + encode(tmp_path / "b.ts", second).read_bytes())
    found = follow(path)
    assert (found.width, found.height, found.frame_count, found.cuts, found.damage) == (320, 240, 50, [], None)
    assert {keyframe.picture.shape for keyframe in found.keyframes} == {(224, 304, 3)}


def test_a_brief_shot_that_fills_the_frame_is_not_cropped(tmp_path):
    barred = [np.pad(each, ((30,), (0,), (0,))) for each in take(1, 120, 320, 120)]
    found = follow(encode(tmp_path / "a.mp4", barred + take(2, 4)))
    assert [found.keyframes[at].area for at in (0, -1)] == [(8, 38, 304, 104), (8, 8, 304, 164)]
