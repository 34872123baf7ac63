"""Reading generated captions, credits, slides and stills."""

import numpy as np
import pytest
from PIL import Image

from pgreel.ingest.load import Request, load
from pgreel.media.analysis import analyze
from support.captions import with_text
from support.footage import take, write_video

pytest.importorskip("rapidocr")
from pgreel.ingest.screen_text.watching import TextWatcher

NAMES = ["Alice Brown", "Chen Wei", "Farid Haddad", "Grace Okafor"]


def watch(path):
    watcher = TextWatcher()
    footage = analyze(path, on_keyframe=lambda keyframe: None, watchers=[watcher])
    return {line.text: line for line in watcher.finish(footage.duration_s)}, watcher


def times(lines):
    return {text: pytest.approx((line.start_s, line.end_s), abs=0.26) for text, line in lines.items()}


def test_captions_over_a_moving_picture(tmp_path):
    captions = ["Meet me at the harbor", "Meet me at the station", ""]
    frames = [
        with_text(frame // 2, (captions[n // 6], 60, 220, 20), (f"Round {6 + 2 * (n >= 9)}", 20, 12, 22))
        for n, frame in enumerate(take(3, 18, 480, 270, speed=5))
    ]
    lines, watcher = watch(write_video(tmp_path / "a.mp4", frames, 4))
    expected = {captions[0]: (0, 1.5), captions[1]: (1.5, 3), "Round 6": (0, 2.25), "Round 8": (2.25, 4.5)}
    assert times(lines) == expected and len(watcher.lines) == 4


def test_rolling_credits_are_read_once(tmp_path):
    black = np.zeros((240, 320, 3), np.uint8)
    frames = [
        with_text(black, *((name, 90, 240 + 30 * k - 15.3 * n, 18) for k, name in enumerate(NAMES))) for n in range(26)
    ]
    lines, watcher = watch(write_video(tmp_path / "a.mp4", frames, 4))
    assert list(lines) == NAMES and len(watcher.lines) == 4 and watcher.readings <= 8
    assert all(3 < line.end_s - line.start_s < 4 for line in lines.values())
    assert lines["Chen Wei"].next_text == "Farid Haddad"


def test_a_slide_that_grows_and_has_small_print(tmp_path):
    white, note = np.full((720, 1280, 3), 250, np.uint8), "Figures are provisional"
    frames = [
        with_text(
            white,
            (note, 80, 690, 12),
            *((name, 80, 100 + 70 * k, 36) for k, name in enumerate(NAMES[: 1 + n // 4])),
            color=(0, 0, 0),
        )
        for n in range(12)
    ]
    lines, watcher = watch(write_video(tmp_path / "a.mp4", frames, 4))
    assert times(lines) == {note: (0, 3), NAMES[0]: (0, 3), NAMES[1]: (1, 3), NAMES[2]: (2, 3)}
    assert watcher.readings <= 5


def test_the_feature_is_added_to_loaded_footage(tmp_path, db, dsn):
    frames = [with_text(frame // 2, ("Zorkmid Bank", 60, 120, 26)) for frame in take(1, 12)] + take(2, 12)
    write_video(tmp_path / "a.mp4", frames, 10)
    turned = Image.fromarray(
        with_text(np.zeros((300, 200, 3), np.uint8), ("Zorkmid", 40, 200, 30), ("Bank", 40, 235, 30))
    )
    exif = Image.Exif()
    exif[0x0112] = 6
    turned.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "b.jpg", exif=exif)
    for features in ([], ["screen_text"]):
        assert load(dsn, Request([tmp_path], "default", features=features, jobs=1))
    video, still = db.execute("""SELECT * FROM reel.mentions('"zorkmid bank"')""")
    assert (video.start_s, video.end_s) == (0, 1.2) and video.box == pytest.approx([58, 122, 165, 30], abs=10)
    assert still.text == "Zorkmid Bank" and still.box == pytest.approx([38, 202, 120, 68], abs=10)
    assert len(db.execute("SELECT * FROM reel.search_screen_text('zorkmid')").fetchall()) == 2


def test_the_credits_of_a_real_trailer(shared_data):
    lines, _ = watch(shared_data / "video/films/sintel_trailer.ogv")
    credits = [text for text, line in lines.items() if line.start_s == pytest.approx(48.4, abs=0.3)]
    assert len(credits) == 11 and "HALINA REIJN - THOM HOFFMAN" in credits
