"""Stills and query images are seen as a viewer shows them."""

import io
from datetime import datetime

import cv2
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms, ImageOps

from pgreel.media.decoding.frames import resize
from pgreel.media.decoding.metadata.reading import read_metadata
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.runtime.errors import InputError
from support.encoding import apart, follow
from support.footage import scenery

PICTURE = scenery(1, 96, 64)
GRAY = PICTURE[..., 1]


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(tmp_path, kind, orientation):
    image = Image.fromarray(PICTURE)
    image.getexif()[ExifTags.Base.Orientation] = orientation
    expected = np.asarray(ImageOps.exif_transpose(image))
    (path := tmp_path / "a.unknown").write_bytes(saved(image, kind, exif=image.getexif()))
    found = follow(path)
    assert (found.height, found.width) == expected.shape[:2]
    assert apart(found.keyframes[0].picture, expected) < 15


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (saved(Image.fromarray(GRAY), "PNG"), GRAY[..., None]),
        (saved(Image.fromarray(GRAY.astype(np.uint16) * 257), "PNG"), GRAY[..., None]),
        (saved(Image.fromarray(GRAY.astype(np.float32) / 255), "TIFF"), GRAY[..., None]),
        (cv2.imencode(".png", PICTURE[..., ::-1].astype(np.uint16) * 257)[1].tobytes(), PICTURE),
        (saved(Image.fromarray(PICTURE).convert("CMYK"), "JPEG", quality=100), PICTURE),
        (saved(Image.fromarray(PICTURE), "PNG", icc_profile=b"not a profile"), PICTURE),
        (saved(Image.new("RGBA", (4, 4), (200, 0, 0, 128)), "PNG"), (227, 127, 127)),
        (saved(Image.new("LA", (4, 4), (0, 0)), "PNG"), 255),
        (saved(Image.new("P", (4, 4), 0), "GIF", transparency=0), 255),
    ],
    ids=["gray", "gray16", "float", "rgb16", "cmyk", "bad profile", "alpha", "gray alpha", "palette alpha"],
)
def test_modes(data, expected):
    picture = read_picture(data)
    assert (picture.dtype, picture.shape[2]) == (np.uint8, 3)
    assert apart(picture, expected) < 1


def test_a_color_profile_is_applied():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    renamed = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    assert apart(read_picture(saved(Image.fromarray(PICTURE), "PNG", icc_profile=renamed)), PICTURE[..., ::-1]) < 1


def test_a_large_photo_is_reduced_but_keeps_its_size_and_date(tmp_path):
    photo = resize(scenery(1, 400, 300), 3200, 2400)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    exif.get_ifd(ExifTags.IFD.Exif).update(
        {ExifTags.Base.DateTimeOriginal: "2024:05:06 07:08:09", ExifTags.Base.OffsetTimeOriginal: "+02:00"}
    )
    Image.fromarray(photo).save(tmp_path / "a.JPG", exif=exif)
    found = follow(tmp_path / "a.JPG")
    (keyframe,) = found.keyframes
    assert (keyframe.area, found.frame_rate, found.times) == ((0, 0, 2400, 3200), None, [0])
    assert read_metadata(tmp_path / "a.JPG").recorded_at == datetime.fromisoformat("2024-05-06T07:08:09+02:00")
    assert apart(keyframe.picture, resize(np.rot90(photo, -1), 768, 1024)) < 2


@pytest.mark.parametrize(("name", "orientation"), [("a.HEIC", 1), ("a.heic", 6), ("a.heif", 5), ("a.unknown", 8)])
def test_heic_in_tiles_and_turned(tmp_path, name, orientation):
    image = Image.fromarray(scenery(1, 320, 200))
    exif = image.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2024:05:06 07:08:09"
    expected = np.asarray(ImageOps.exif_transpose(image))
    pillow_heif.encode(
        "RGB", image.size, image.tobytes(), path := tmp_path / name, exif=exif.tobytes(), quality=95, tile_size=128
    )
    data = path.read_bytes()
    assert b"grid" in data and (b"irot" in data) == (orientation != 1)
    found = follow(path)
    assert (found.height, found.width, read_metadata(path).recorded_at.year) == (*expected.shape[:2], 2024)
    assert apart(found.keyframes[0].picture, expected) < 8 and apart(read_picture(data), expected) < 8
    with pytest.raises(InputError, match="image"):
        read_picture(data[: len(data) // 2])


@pytest.mark.parametrize(
    ("inks", "backdrop"),
    [(["black"], 255), (["red"], 255), (["white"], 0), (["white", "red"], 0), (["white", "black"], 128)],
)
def test_transparency_lies_over_a_gray_that_hides_nothing(inks, backdrop):
    image = Image.new("RGBA", (40, 20))
    for number, ink in enumerate(inks):
        image.paste(ink, (5 + 20 * number, 5, 15 + 20 * number, 15))
    assert read_picture(saved(image, "PNG"))[0, 0].tolist() == [backdrop] * 3


def test_a_gif_is_a_video_only_if_it_moves(tmp_path):
    images = [Image.fromarray(scenery(seed, 96, 64)) for seed in range(3)]
    images[0].save(tmp_path / "still.gif")
    images[0].save(tmp_path / "moving.gif", append_images=images[1:], duration=500)
    assert follow(tmp_path / "still.gif").frame_rate is None
    assert follow(tmp_path / "moving.gif").times == [0, 0.5, 1]


@pytest.mark.filterwarnings("ignore")
@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["JPEG", "PNG", "TIFF", "WEBP", "GIF", "BMP"]), st.integers(0, 150), st.binary(max_size=4))
def test_a_damaged_image_is_read_or_refused(kind, place, junk):
    data = saved(Image.fromarray(PICTURE[:16, :16]), kind)
    try:
        assert read_picture(data[:place] + junk + data[place + 1 :]).shape[2] == 3
    except InputError as error:
        assert "image" in str(error)
