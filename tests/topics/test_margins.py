"""What is taken for the object in an image that comes without a box."""

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw

from pgreel_extension.images.marks import read_example
from pgreel_extension.images.pictures import encode_jpeg
from support.footage import scenery
from support.objects import lettering
from support.tiles import png

WORD = lettering("Nordia", (220, 30, 40))
PHOTO = scenery(3) // 2 + np.linspace(20, 90, 320).astype(np.uint8)[:, None]


def on(color, margin):
    canvas = Image.new("RGB", (WORD.width + 2 * margin, WORD.height + 2 * margin), color)
    canvas.paste(WORD, (margin, margin), WORD)
    return np.array(canvas)


def read(picture):
    return read_example(encode_jpeg(picture, 90), None, None, None)


@pytest.mark.parametrize("color", ["white", "black"])
@pytest.mark.parametrize("margin", [0, 10, 300])
def test_a_logo_on_white_or_black_is_cut_out(color, margin):
    example = read(on(color, margin))
    assert example.box == pytest.approx((margin, margin, *WORD.size), abs=8)
    assert example.seen.sum() == pytest.approx((np.asarray(WORD)[..., 3] > 128).sum(), rel=0.3)


def test_a_logo_keeps_some_of_a_colored_background():
    example = read(on("navy", 300))
    assert example.seen is None and WORD.width < example.box.width < 1.5 * WORD.width


@pytest.mark.parametrize("level", [0, 200, 255])
@pytest.mark.parametrize("bars", [((208, 208), (0, 0)), ((0, 64), (0, 0)), ((16, 48), (96, 32))])
def test_a_photograph_loses_plain_bars(level, bars):
    example = read(np.pad(PHOTO, [*bars, (0, 0)], constant_values=level))
    assert example.seen is None and example.picture.shape == pytest.approx(PHOTO.shape, abs=8)


def flag():
    return np.repeat(np.array([[[255, 255, 255]], [[220, 20, 60]]], np.uint8), 90, axis=0).repeat(320, axis=1)


def slide():
    picture = Image.new("RGB", (320, 180), "white")
    ImageDraw.Draw(picture).text((160, 90), "\n".join(["the quick brown fox jumps"] * 6), "black", None, "mm")
    return np.array(picture.resize((960, 540)))


def night():
    return cv2.circle(np.zeros((180, 320, 3), np.uint8), (270, 30), 12, (255, 255, 230), -1)


@pytest.mark.parametrize("picture", [flag(), slide(), night(), PHOTO, PHOTO // 6, PHOTO[:1, :1], 0 * PHOTO])
def test_other_pictures_stay_whole(picture):
    example = read_example(png(picture), None, None, None)
    assert example.seen is None and example.box == (0, 0, *picture.shape[1::-1])
