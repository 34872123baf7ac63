"""What files say about themselves."""

import io
import json
import struct
from datetime import datetime

import av
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image, PngImagePlugin
from PIL.ExifTags import GPS
from PIL.ExifTags import Base as Tag

from pgreel.media.decoding.metadata import values
from pgreel.media.decoding.metadata.reading import read_metadata
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.runtime.errors import InputError
from support.encoding import apart, encode, follow
from support.footage import scenery, take

FRAMES = take(1, 3, 64, 48)
WHEN = datetime.fromisoformat("2019-07-14T15:31:22+01:00")


def tagged(path, tags, **muxing):
    return encode(path, FRAMES, prepare=lambda stream: stream.container.metadata.update(tags), **muxing)


def photo_tags(orientation=1):
    exif = Image.Exif()
    exif.update({Tag.Make: "Canon", Tag.Model: "Canon EOS R5\0", Tag.Orientation: orientation})
    exif[ExifTags.IFD.Exif] = {
        Tag.DateTimeOriginal: "2019:07:14 15:31:22",
        Tag.OffsetTimeOriginal: "+01:00",
        Tag.LensModel: "RF24-105mm",
    }
    exif[ExifTags.IFD.GPSInfo] = {
        GPS.GPSLatitudeRef: "S",
        GPS.GPSLatitude: (33.0, 51.0, 36.0),
        GPS.GPSLongitudeRef: "W",
        GPS.GPSLongitude: (70.0, 30.0, 0.0),
    }
    return exif


def assert_photo_tags(found):
    assert (found.camera, found.recorded_at, found.tags["lens_model"]) == ("Canon EOS R5", WHEN, "RF24-105mm")
    assert (found.latitude, found.longitude) == pytest.approx((-33.86, -70.5))


def test_a_phones_video(tmp_path):
    own = {"make": "Apple", "model": "iPhone 12", "location.ISO6709": "+47.3769+008.5417+408.1/"}
    tags = {f"com.apple.quicktime.{name}": value for name, value in own.items()}
    tags |= {"com.apple.quicktime.creationdate": "2019-07-14T15:31:22+0100", "creation_time": "2024-01-01T00:00:00Z"}
    found = read_metadata(
        tagged(tmp_path / "a.mov", tags | {"Title": "Zürich"}, options={"movflags": "use_metadata_tags"})
    )
    assert (found.camera, found.codec, found.recorded_at) == ("Apple iPhone 12", "h264", WHEN)
    assert (found.latitude, found.longitude, found.tags["title"]) == (47.3769, 8.5417, "Zürich")


@pytest.mark.parametrize(
    ("name", "codec"), [("a.jpg", "jpeg"), ("a.png", "png"), ("a.webp", "webp"), ("a.heic", "heif")]
)
def test_a_photograph(tmp_path, name, codec):
    pillow_heif.register_heif_opener()
    Image.fromarray(FRAMES[0]).save(tmp_path / name, exif=photo_tags().tobytes())
    assert_photo_tags(found := read_metadata(tmp_path / name))
    assert found.codec == codec


def test_a_pngs_text_is_made_fit_to_store(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Creation Time", "Sun, 14 Jul 2019 15:31:22 +0100")
    text.add_text("Comment", "a\0b" + "c" * 20_000)
    Image.fromarray(FRAMES[0]).save(tmp_path / "a.png", pnginfo=text)
    found = read_metadata(tmp_path / "a.png")
    assert (found.recorded_at, found.tags["comment"][:3], len(found.tags["comment"])) == (WHEN, "abc", 9999)


def box(kind, content):
    return struct.pack(">I4s", 8 + len(content), kind) + content


def test_cameras_own_boxes(tmp_path):
    plain = (path := encode(tmp_path / "a.mp4", FRAMES)).read_bytes()
    xml = b'<CreationDate value="2019-07-14T15:31:22+01:00"/><Device manufacturer="Sony" modelName="ILCE-7M3"/>'
    path.write_bytes(plain + box(b"meta", bytes(4) + box(b"xml ", xml)))
    assert (read_metadata(path).camera, read_metadata(path).recorded_at) == ("Sony ILCE-7M3", WHEN)
    start = plain.rindex(b"moov") - 4
    thumbnail = box(b"udta", box(b"CNTH", b"\xff\xd8\xff\xe1\0\0" + photo_tags().tobytes()))
    path.write_bytes(plain[:start] + box(b"moov", plain[start + 8 :] + thumbnail))
    assert_photo_tags(read_metadata(path))


def remuxed(source, path, change, **muxing):
    with av.open(str(source)) as old, av.open(str(path), "w", **muxing) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in (each for each in old.demux(video=0) if each.size):
            changed = av.Packet(change(bytes(packet)))
            changed.pts, changed.dts, changed.time_base = packet.pts, packet.dts, packet.time_base
            changed.stream, changed.is_keyframe = stream, packet.is_keyframe
            new.mux(changed)
    return path


@pytest.mark.parametrize(("zone", "offset"), [("02", "+01:00"), ("2b", "-05:30"), ("ff", "+00:00")])
def test_avchd(tmp_path, zone, offset):
    packs = f"18{zone}201907 1914153122 b153000000 b200210001 b3001e0001 b400000001 b545000000 b600970001 b7000f0001"
    packs = bytes.fromhex(packs + "b800000001 e001080000") + b"\xe4HDR-\xe5CX7\0"
    message = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM" + bytes([len(packs) // 5]) + packs
    unit = b"\0\0\1\6\5" + bytes([len(message)]) + message.replace(b"\0\0", b"\0\0\3") + b"\x80"
    source = encode(tmp_path / "a.ts", FRAMES)
    path = remuxed(source, tmp_path / "0.MTS", lambda data: data[:6] + unit + data[6:], format="mpegts")
    found = read_metadata(path)
    assert (found.recorded_at.isoformat(), found.camera) == (f"2019-07-14T15:31:22{offset}", "Sony HDR-CX7")
    assert (found.latitude, found.longitude) == (-33.5, 151.25)


def test_dv(tmp_path):
    with av.open(str(path := tmp_path / "a.dv"), "w") as container:
        container.metadata["creation_time"] = "2003-07-14T15:31:22Z"
        stream = container.add_stream("dvvideo", rate=25, width=720, height=576)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(scenery(1, 720, 576), "rgb24")) + stream.encode())
    assert read_metadata(path).recorded_at.isoformat() == "2003-07-14T15:31:22+00:00"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("VID_20191220_170832", "2019-12-20T17:08:32"),
        ("PXL_20191220_170832123.TS", "2019-12-20T17:08:32"),
        ("2019-12-20 17-08-32", "2019-12-20T17:08:32"),
        ("Screen Recording 2019-12-20 at 5.08.32\u202fPM", "2019-12-20T17:08:32"),
        ("VID-20191220-WA0001", "2019-12-20T00:00:00"),
        ("2019122012", None),
        ("420191220", None),
        ("3f20191220ab", None),
        ("20191340", None),
    ],
)
def test_a_date_in_the_name(name, expected):
    assert values.date_in_name(name) == (expected and datetime.fromisoformat(expected))


def test_a_tag_outranks_the_name(tmp_path):
    path = tmp_path / "VID_20191220_170832.mp4"
    assert read_metadata(tagged(path, {})).recorded_at.isoformat() == "2019-12-20T17:08:32+00:00"
    assert read_metadata(tagged(path, {"creation_time": WHEN.isoformat()})).recorded_at == WHEN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-15.8355-048.0153/", (-15.8355, -48.0153)),
        ("+47.5+8.5/", (47.5, 8.5)),
        ("+4730.0-00815.0/", (47.5, -8.25)),
        ("-003036+0081500CRSWGS_84/", (-0.51, 8.25)),
        ("+00.0000+000.0000/", None),
        ("+95.0+008.0/", None),
        ("Zürich", None),
    ],
)
def test_places(text, expected):
    assert values.place({"location": text}) == (expected and pytest.approx(expected))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(["date", "location", "make", "model"]),
        st.text("0129+-.:/TZ Sony", min_size=1).filter(str.strip),
    )
)
def test_no_tag_stops_a_load(tags):
    moment = values.recorded_at(tags)
    assert moment is None or moment.tzinfo
    json.dumps([values.place(tags), values.camera(tags)], allow_nan=False)


@pytest.mark.parametrize("orientation", [3, 6, 8])
def test_a_heic_that_is_turned_only_by_exif(tmp_path, orientation):
    picture, path = scenery(1, 96, 64), tmp_path / "a.heic"
    upright, turned = (photo_tags(each).tobytes()[6:] for each in (1, orientation))
    pillow_heif.encode("RGB", (96, 64), picture.tobytes(), path, exif=b"Exif\0\0" + upright, quality=95)
    path.write_bytes(path.read_bytes().replace(upright, turned))
    assert apart(follow(path).keyframes[0].picture, np.rot90(picture, {3: 2, 6: -1, 8: 1}[orientation])) < 8


def dng(preview):
    """A turned photograph: a thumbnail that lists the sensor's data, and perhaps a JPEG preview."""
    jpeg, file, exif = io.BytesIO(), io.BytesIO(), photo_tags(6)
    pictures = [{Tag.ImageWidth: 4000, Tag.PhotometricInterpretation: 32803}]
    if preview is not None:
        Image.fromarray(preview).save(jpeg, "JPEG", quality=95)
        pictures.append({Tag.PhotometricInterpretation: 6, Tag.StripOffsets: 21_000, Tag.StripByteCounts: jpeg.tell()})
    exif.update({Tag.DNGVersion: b"\1\4\0\0", Tag.SubIFDs: (20_000, 20_500)[: len(pictures)]})
    exif.endian = "<"
    file.write(exif.tobytes()[6:])
    for offset, tags in zip((20_000, 20_500), pictures, strict=False):
        file.seek(offset)
        entries = b"".join(struct.pack("<HHII", tag, 4, 1, value) for tag, value in tags.items())
        file.write(struct.pack("<H", len(tags)) + entries + bytes(4))
    return file.getvalue().ljust(21_000, b"\0") + jpeg.getvalue()


def test_a_raw_file_is_its_large_preview_or_refused(tmp_path):
    (path := tmp_path / "a.DNG").write_bytes(dng(picture := scenery(1, 800, 600)))
    assert apart(follow(path).keyframes[0].picture, np.rot90(picture, -1)) < 3
    assert read_picture(path.read_bytes()).shape == (800, 600, 3)
    assert_photo_tags(read_metadata(path))
    for preview in None, scenery(1, 256, 192):
        path.write_bytes(dng(preview))
        with pytest.raises(InputError, match="raw file without a large JPEG preview"):
            follow(path)
