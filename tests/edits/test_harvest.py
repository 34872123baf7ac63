"""Harvesting, from a server on this machine."""

import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pgreel.exchange.downloads import requests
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


def test_a_phrase_becomes_a_search_and_only_web_addresses_pass():
    assert requests([], " big surf ", 5) == ["ytsearch5:big surf"]
    for urls in [], ["surfing"], ["video.mp4"]:
        with pytest.raises(InputError):
            requests(urls, None, 5)
