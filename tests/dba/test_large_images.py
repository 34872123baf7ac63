"""A query's image costs a bounded amount of memory, and a cancel is noticed while it is read."""

import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest
from PIL import Image

from pgreel_extension.images import queries
from pgreel_extension.images.marks import marked_region, read_marked
from pgreel_extension.images.pictures import encode_jpeg, read_picture
from pgreel_extension.runtime import interrupts
from pgreel_extension.runtime.errors import InputError
from support.footage import scenery


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(queries, "WORKING_PIXELS", 40_000)
    monkeypatch.setattr(queries, "_STRIP_PIXELS", 10_000)


@pytest.mark.parametrize(
    ("format", "mode"),
    [("PNG", mode) for mode in ("RGB", "RGBA", "P", "1", "LA", "I;16")]
    + [("JPEG", "RGB"), ("JPEG", "CMYK"), ("TIFF", "RGB"), ("WEBP", "RGB")],
)
def test_a_reduced_image_looks_like_the_whole_one(small_limit, format, mode):
    image = Image.fromarray(scenery(1, 640, 400))
    image = (
        Image.fromarray(np.asarray(image)[..., 0].astype(np.uint16) * 257) if mode == "I;16" else image.convert(mode)
    )
    exif = Image.Exif()
    exif[0x0112] = 6  # Turned upright by a viewer.
    data = saved(image, format, exif=exif)
    picture, size, _ = queries.read_query(data)
    assert size == (400, 640) and 10_000 < picture.size / 3 <= 40_000
    whole = Image.fromarray(read_picture(data)).resize((20, 32), Image.Resampling.BOX)
    assert np.abs(np.asarray(Image.fromarray(picture).resize((20, 32), Image.Resampling.BOX), int) - whole).mean() < 4


def test_boxes_and_masks_refer_to_the_full_size(small_limit):
    picture = np.zeros((600, 900, 3), np.uint8)
    picture[200:300, 600:800] = 255
    image = saved(Image.fromarray(picture), "PNG")
    marked = read_marked(image, None, [600, 200, 200, 100], None)
    assert marked.picture.shape == (150, 225, 3) and marked.box == (150, 50, 50, 25)
    box, mask = marked_region(image, None, None, None, image)
    assert box == [600, 200, 200, 100] and read_marked(image, None, box, mask).seen.all()


@pytest.mark.parametrize(
    ("format", "side", "options"), [("PNG", 11_300, {}), ("TIFF", 5200, {"compression": "group4"})]
)
def test_an_image_past_the_limit_is_refused_before_it_is_decoded(module_db, format, side, options):
    data = saved(Image.new("1", (side, side)), format, **options)
    for call in "color_layout(%s)", "dominant_color(%s)", "search_frames(ARRAY[%s])", "add_example('huge', %s)":
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=f"{side}x{side}.*limit for {format}"):
            module_db.execute(f"SELECT reel.{call}", [data])
    with pytest.raises(InputError, match="limit"):
        queries.read_query(data[: len(data) // 2] if format == "PNG" else data)


def test_decoding_asks_for_a_cancel_between_blocks(monkeypatch):
    monkeypatch.setattr(interrupts, "_INTERVAL_S", 0)
    data, asked = saved(Image.fromarray(np.random.default_rng(0).integers(0, 256, (500, 500), np.uint8)), "PNG"), []
    with interrupts.checked_by(lambda: asked.append(True)):
        queries.read_query(data)
        assert len(asked) > len(data) // 8192
        asked.clear()
        with ThreadPoolExecutor(1) as pool:
            pool.submit(queries.read_query, data).result()
    assert not asked, "only the main thread may call the server"


def test_a_timeout_stops_the_tracing_of_many_images(module_db):
    """Had all the images been read, the error would be about the last one, which is no image."""
    query = "SELECT reel.search_frames(array_fill(%s::bytea, ARRAY[%s]) || 'junk'::bytea)"
    image = encode_jpeg(np.zeros((1500, 2000, 3), np.uint8))
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="image 2"):
        module_db.execute(query, [image, 1])
    with pytest.raises(psycopg.errors.QueryCanceled), module_db.transaction():
        module_db.execute("SET LOCAL statement_timeout = '300ms'")
        module_db.execute(query, [image, 500])


def test_a_file_name_is_told_from_a_file():
    with pytest.raises(InputError, match="a file's name"):
        queries.read_query(b"/home/ann/logo.PNG")
