"""Playback in an installed Firefox."""

import pytest

from pgreel.database.connection import scalar
from support.firefox import PROGRAM, firefox
from support.review_footage import shot_of, video_named

pytestmark = pytest.mark.usefixtures("footage")

PLAYS_H264 = """return document.createElement('video').canPlayType('video/mp4; codecs="avc1.64001f"')"""
PLAYED = """const [name, done] = arguments;
    const timer = setInterval(() => {
        const dialog = document.querySelector('dialog'), video = dialog?.querySelector('video');
        if (!dialog?.textContent.includes(name) || !video?.paused || !video.played.length) return;
        clearInterval(timer);
        done([video.played.start(0), video.played.end(0), video.videoWidth, video.src.includes('/preview')]);
    }, 50)"""


@pytest.mark.skipif(PROGRAM is None, reason="Firefox is not installed")
def test_a_file_and_a_preview_play(address, module_db, tmp_path):
    stream = scalar(
        module_db, "SELECT shot_id FROM reel.shots WHERE video_id = %s", [video_named(module_db, "misnamed.mp4")]
    )
    with firefox(tmp_path / "profile") as send:
        send("Navigate", url=address)
        if not send("ExecuteScript", script=PLAYS_H264):
            pytest.skip("this Firefox has no H.264 decoder; on Linux it needs the system's libavcodec")
        for name, shot_id, start_s, end_s in ("film.mp4", shot_of(module_db, 7), 6, 7), ("misnamed.mp4", stream, 0, 2):
            send("Navigate", url=f"{address}#browse?shot={shot_id}")
            first_s, last_s, width, is_preview = send("ExecuteAsyncScript", script=PLAYED, args=[name])
            assert first_s == pytest.approx(start_s, abs=0.05) and last_s > end_s - 0.15
            assert (width, is_preview) == (320, name == "misnamed.mp4")
