"""Harvesting, from a server on this machine."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import av
import numpy as np
import pytest

from pgreel.exchange.downloads import download, requests
from pgreel_extension.runtime.errors import InputError
from support.footage import take, write_video


@pytest.fixture
def site(tmp_path):
    frames = take(1, 200, 160, 90, speed=1)
    for folder, shown in ("raw", frames), ("edit", frames[100:150]):
        (tmp_path / "site" / folder).mkdir(parents=True)
        write_video(tmp_path / "site" / folder / "video.mp4", shown)
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_videos_are_fetched_loaded_and_matched(pgreel, db, site, tmp_path):
    pgreel.environment["no_proxy"] = "127.0.0.1"
    harvest = "highlights", "harvest", "--collection", "surf/2", "--folder", tmp_path, "--features", "frames"
    urls = f"{site}/edit/video.mp4", f"{site}/missing.mp4", f"{site}/raw/video.mp4"
    assert "404" in pgreel(*harvest, *urls, status=1).stderr
    files = {path: path.stat().st_mtime_ns for path in (tmp_path / "surf_2").iterdir()}
    assert len(files) == 2
    assert db.execute("SELECT start_s, end_s FROM reel._kept").fetchone() == pytest.approx((4, 6), abs=0.04)
    rows = pgreel.rows(*harvest, urls[0])
    assert sorted(row["traced"] for row in rows) == [0, 1]
    assert {path: path.stat().st_mtime_ns for path in files} == files


MANIFEST = """<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" mediaPresentationDuration="PT1S"><Period>
<AdaptationSet mimeType="video/{0}">{3}</AdaptationSet>
<AdaptationSet mimeType="audio/{1}"><Representation id="a" codecs="{2}" bandwidth="64000"><BaseURL>sound.{1}</BaseURL>
</Representation></AdaptationSet></Period></MPD>"""
PICTURE = """<Representation id="v{0}" codecs="{2}" bandwidth="{0}000" width="{0}" height="{1}">
<BaseURL>{0}.{3}</BaseURL></Representation>"""
KINDS = {
    "H.264 and AAC": ("libx264", "avc1.42001f", "mp4", "aac", "mp4a.40.2", "mp4"),
    "VP9 and Opus": ("libvpx-vp9", "vp9", "webm", "libopus", "opus", "webm"),
    "AV1 and AAC": ("libsvtav1", "av01.0.05M.08", "mp4", "aac", "mp4a.40.2", "mp4"),
}


def offer_separate_streams(folder, kind):
    """As YouTube does. Of three upright sizes, only the one that should be chosen exists."""
    encoder, codec, suffix, sound_encoder, sound_codec, sound_suffix = KINDS[kind]
    with av.open(folder / f"720.{suffix}", "w") as file:
        stream = file.add_stream(encoder, rate=10, width=72, height=128)
        for picture in take(1, 10, 72, 128):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        file.mux(stream.encode())
    with av.open(folder / f"sound.{sound_suffix}", "w") as file:
        stream = file.add_stream(sound_encoder, rate=48_000, layout="mono")
        tone = np.sin(np.arange(48_000, dtype=np.float32) * 2 * np.pi * 440 / 48_000) / 2
        samples = av.AudioFrame.from_ndarray(tone[None], "flt", "mono")
        samples.sample_rate, samples.pts = 48_000, 0
        file.mux(stream.encode(samples) + stream.encode())
    pictures = "".join(PICTURE.format(width, width * 16 // 9, codec, suffix) for width in (360, 720, 1080))
    (folder / "film.mpd").write_text(MANIFEST.format(suffix, sound_suffix, sound_codec, pictures))


@pytest.mark.parametrize("kind", KINDS)
def test_separate_streams_become_one_file_with_sound(site, tmp_path, monkeypatch, capsys, kind):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    offer_separate_streams(tmp_path / "site", kind)
    (file,), fetched_all = download([f"{site}/film.mpd"], tmp_path, "films", 1)
    assert fetched_all and list(file.parent.iterdir()) == [file]
    with av.open(file) as joined:
        assert [round(frame.time, 2) for frame in joined.decode(video=0)] == [n / 10 for n in range(10)]
    with av.open(file) as joined:
        sound = np.hstack([frame.to_ndarray()[0] for frame in joined.decode(audio=0)])
    assert np.abs(np.fft.rfft(sound, 48_000)).argmax() == 440
    said = capsys.readouterr().err
    assert "Warning: [generic]" in said and "ffmpeg" not in said

    written = file.stat().st_mtime_ns
    assert download([f"{site}/film.mpd"], tmp_path, "films", 1) == ([file], True) and file.stat().st_mtime_ns == written


@pytest.mark.parametrize("damage", [lambda file: file.unlink(), lambda file: file.write_text("not a sound")])
def test_a_picture_whose_sound_fails_is_not_passed_off_as_whole(site, tmp_path, monkeypatch, damage):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    offer_separate_streams(tmp_path / "site", "H.264 and AAC")
    damage(tmp_path / "site" / "sound.mp4")
    files, fetched_all = download([f"{site}/film.mpd", f"{site}/raw/video.mp4"], tmp_path, "films", 1)
    assert not fetched_all and [file.name[:5] for file in files] == ["video"]
    assert list(files[0].parent.glob("[!.]*")) == files


def test_a_phrase_becomes_a_search_and_only_web_addresses_pass():
    assert requests([], " big surf ", 5) == ["ytsearch5:big surf"]
    for urls in [], ["surfing"], ["video.mp4"]:
        with pytest.raises(InputError):
            requests(urls, None, 5)
