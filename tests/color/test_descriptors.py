"""Extraction against a plain implementation, and the checks of the SQL types."""

import itertools

import cv2
import iscc_samples
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from pgreel_extension.color import pyramid
from pgreel_extension.color.dominant import describe_tiles, dominant_color
from pgreel_extension.color.layout import color_layout
from pgreel_extension.color.luv import to_luv, to_rgb
from pgreel_extension.images.pictures import Box, read_picture
from support.footage import scenery
from support.tiles import literal, png


@np.errstate(all="ignore")
def plain_dominant_color(picture):
    """The reference's steps, one by one and in double precision."""
    pixels = to_luv(picture.reshape(-1, 3)).T.astype(float)

    def assign(centers):
        squared = np.nan_to_num(((pixels[:, None] - centers) ** 2).sum(axis=2), nan=np.inf)
        return squared.argmin(axis=1), squared

    def update(labels, count):
        sizes = np.bincount(labels, minlength=count)
        return np.array([pixels[labels == j].sum(axis=0) / max(size, 1) for j, size in enumerate(sizes)]), sizes

    def spreads(labels, centers):
        return np.array([((pixels[labels == j] - center) ** 2).sum(axis=0) for j, center in enumerate(centers)])

    labels, count, previous = np.zeros(len(pixels), int), 1, 0
    while True:
        centers, sizes = update(labels, count)
        labels, squared = assign(centers)
        error = squared.min(axis=1).mean()
        gain, previous = (previous - error) / previous if previous else 0, error
        if count == 1 or (count < 8 and gain < 0.02):
            spread = spreads(labels, centers)
            j = spread.sum(axis=1).argmax()
            step = 0.1 * np.sqrt(spread[j] / sizes[j])
            centers, count = np.vstack([centers, centers[j] + step]), count + 1
            centers[j] -= step
            labels, _ = assign(centers)
        elif count == 8 and gain <= 0.01:
            break
    while near := [
        (squared, i, j)
        for j, i in itertools.combinations(range(len(centers)), 2)
        if (squared := ((centers[i] - centers[j]) ** 2).sum()) <= 255
    ]:
        _, i, j = min(near)
        centers[j] = (sizes[i] * centers[i] + sizes[j] * centers[j]) / (sizes[i] + sizes[j])
        sizes[j] += sizes[i]
        centers, sizes = np.delete(centers, i, axis=0), np.delete(sizes, i)
    centers, sizes = update(assign(centers)[0], len(centers))
    labels, squared = assign(centers)

    near, width = squared < 255, picture.shape[1]
    own = np.flatnonzero(near.any(axis=1))
    offsets = [row * width + column for row in (-1, 0, 1) for column in (-1, 0, 1) if row or column]
    around = own[:, None] + offsets
    agreeing = near[around % len(near), near[own].argmax(axis=1)[:, None]] & (around >= 0) & (around < len(near))
    share = agreeing.sum() / (8 * len(near))
    percentages = (31.99999 * sizes / len(pixels)).astype(int)
    kept = percentages > 0
    return {
        "percentages": percentages[kept].tolist(),
        "colors": (to_rgb(centers[kept]) // 8).tolist(),
        "variances": (spreads(labels, centers)[kept] / sizes[kept, None] > 50).astype(int).tolist(),
        "spatial_coherency": 1 if share < 0.7 else int(29 * (share - 0.7) / 0.3 + 0.5) + 2,
    }


def test_the_tiles_of_a_photograph_equal_a_plain_computation():
    picture = read_picture(iscc_samples.images("jpg")[0].read_bytes())
    levels = pyramid.levels(picture)
    expected = [plain_dominant_color(levels[level][y : y + 48, x : x + 48]) for level, x, y in pyramid.TILES]
    assert len(expected) == 66
    assert describe_tiles(picture).to_sql() == expected


@given(st.integers(0, 2**32), st.integers(1, 24), st.integers(1, 24), st.integers(1, 12))
def test_small_pictures_of_few_colors_equal_a_plain_computation(seed, width, height, colors):
    random = np.random.default_rng(seed)
    picture = random.integers(0, 256, (colors, 3), np.uint8)[random.integers(0, colors, (height, width))]
    assert dominant_color(picture).to_sql() == [plain_dominant_color(picture)]


def test_a_huge_picture_is_sampled_and_keeps_a_tiny_mask():
    picture, mask = np.zeros((3000, 3000, 3), np.uint8), np.zeros((3000, 3000), bool)
    picture[1001, 1001], mask[1001, 1001] = (252, 4, 4), True
    assert dominant_color(picture).to_sql()[0]["colors"] == [[0, 0, 0]]
    assert dominant_color(picture, mask).to_sql()[0]["colors"] == [[31, 0, 0]]


def test_a_flat_picture_has_a_flat_layout_at_any_size():
    for size in ((1, 1), (5, 300), (301, 77)):
        assert color_layout(np.full((*size, 3), 128, np.uint8)) == [30, 16, 16, 16, 16, 16, 32, 16, 16, 32, 16, 16]


def test_a_tile_describes_the_pixels_of_its_box():
    area, picture = Box(8, 70, 1264, 580), np.zeros((720, 1280, 3), np.uint8)
    for tile in (0, 31, 44, 53, 65):
        x, y, width, height = pyramid.tile_box(tile, area)
        marked = cv2.rectangle(picture.copy(), (x, y), (x + width - 1, y + height - 1), (252, 4, 4), -1)
        assert np.flatnonzero(describe_tiles(area.cut(marked)).colors[:, 0] == 31 << 10).tolist().count(tile) == 1


def test_descriptors_print_readably_and_come_from_a_literal(module_db):
    image = png(scenery(1, 40, 30))
    printed = scalar(module_db, f"SELECT reel.dominant_color('\\x{image.hex()}')::text")
    assert printed == literal(dominant_color(read_picture(image)).to_sql()[0])
    assert scalar(module_db, f"SELECT reel.color_layout('\\x{image.hex()}')") == color_layout(read_picture(image))
    assert scalar(module_db, "SELECT reel.dominant_color_distance(NULL, %s)", [printed]) is None


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("'(,,,)'::reel.dominant_colors", "1 to 8 percentages"),
        ("'({},{},{},1)'::reel.dominant_colors", "1 to 8 percentages"),
        ("('{0}', '{{1,2,3}}', '{{0,0,0}}', 1)::reel.dominant_colors", "1 to 8 percentages"),
        ("('{NULL}', '{{1,2,3}}', '{{0,0,0}}', 1)::reel.dominant_colors", "1 to 8 percentages"),
        ("('[0:0]={31}', '{{1,2,3}}', '{{0,0,0}}', 1)::reel.dominant_colors", "1 to 8 percentages"),
        ("('{31}', '{{1,2,32}}', '{{0,0,0}}', 1)::reel.dominant_colors", "red, green and blue"),
        ("('{15,15}', '{{1,2,3}}', '{{0,0,0},{0,0,0}}', 1)::reel.dominant_colors", "red, green and blue"),
        ("('{31,1}', '{{1,2,3},{4,5,6}}', '{{0,0,0},{0,0,0}}', 1)::reel.dominant_colors", "sum to at most 31"),
        ("('{31}', '{{1,2,3}}', '{{0,NULL,0}}', 1)::reel.dominant_colors", "three variances"),
        ("('{31}', '{{1,2,3}}', '{{0,0,0}}', 32)::reel.dominant_colors", "spatial coherency"),
        ("'{}'::reel.color_layout_codes", "12, 33, 120 or 192"),
        ("'{1,2,3}'::reel.color_layout_codes", "12, 33, 120 or 192"),
        ("'{63,32,0,0,0,0,63,0,0,63,0,0}'::reel.color_layout_codes", "from 0 to 31"),
        ("'{63,NULL,0,0,0,0,63,0,0,63,0,0}'::reel.color_layout_codes", "from 0 to 31"),
        ("reel.dominant_color('text')", "not an image"),
        ("reel.color_layout('text', 7, 3)", "luma and chroma are one of"),
    ],
)
def test_malformed_values_are_refused(module_db, expression, reason):
    with pytest.raises((psycopg.errors.CheckViolation, psycopg.errors.InvalidParameterValue), match=reason):
        module_db.execute(f"SELECT {expression}")
