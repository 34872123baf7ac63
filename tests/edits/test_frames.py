"""Frame signatures, and the search method `frame`."""

import cv2
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.media.decoding.excerpts import stills_of
from pgreel_extension.frames.sampling import sample
from pgreel_extension.frames.scan import nearest_distances
from pgreel_extension.images.bars import inside_graded_bars
from pgreel_extension.images.pictures import encode_jpeg
from support.footage import scenery, take, write_video

SHOT = 550


@pytest.fixture(scope="module")
def film(module_pgreel, tmp_path_factory):
    """Three shots of 22 s, so that the last crosses from one minute into the next, and a black second."""
    folder = tmp_path_factory.mktemp("footage")
    frames = [frame for seed in range(3) for frame in take(seed, SHOT, 160, 90, speed=1)]
    write_video(folder / "film.mp4", frames + [frames[0] * 0] * 25)
    (folder / "still.jpg").write_bytes(encode_jpeg(scenery(7)))
    module_pgreel("load", folder, "--features", "frames")
    module_pgreel(
        "load", write_video(folder / "copy.mp4", frames[:50]), "--collection", "copies", "--features", "frames"
    )
    return frames


def search(db, picture, rest=""):
    query = f"SELECT * FROM reel.search_image(%b, method => 'frame'{rest})"
    return db.execute(query, [encode_jpeg(picture, 50)]).fetchall()


def test_frames_from_anywhere_are_traced_in_one_call_and_others_are_not(module_db, film):
    numbers = [SHOT - 1, SHOT, 1499, 1500, 3 * SHOT - 1, *range(61, 3 * SHOT, 97)]
    pictures = [scenery(8), film[0] * 0, *(cv2.resize(film[number], (400, 224)) for number in numbers), scenery(9)]
    query = "SELECT t.*, s.start_s, s.end_s FROM reel.trace_frames(%b) t JOIN reel.shots s USING (shot_id) ORDER BY 1"
    rows = module_db.execute(query, [[encode_jpeg(picture, 50) for picture in pictures]]).fetchall()
    assert [row.number for row in rows] == list(range(3, 3 + len(numbers)))
    assert all(row.start_s <= (number + 0.5) / 25 < row.end_s for row, number in zip(rows, numbers, strict=True))
    assert [row.time_s for row in rows] == pytest.approx([number / 25 for number in numbers], abs=0.05)


def test_every_copy_is_found_within_the_scope(module_db, film):
    hits = {hit.collection: hit for hit in search(module_db, film[20])}
    assert sorted(hits) == ["copies", "default"]
    for name, hit in hits.items():
        for rest in f"collection => '{name}'", f"video_ids => '{{{hit.video_id}}}'", f"shot_ids => '{{{hit.shot_id}}}'":
            assert [each.shot_id for each in search(module_db, film[20], f", {rest}")] == [hit.shot_id]
    for rest in "video_ids => '{}'", "shot_ids => '{}'", f"shot_ids => '{{{hits['default'].shot_id + 1}}}'", "k => 0":
        assert search(module_db, film[20], f", {rest}") == []


def test_bars_a_screenshot_and_a_loaded_still(module_db, film):
    barred = cv2.copyMakeBorder(film[700], 20, 20, 0, 0, cv2.BORDER_CONSTANT)
    screenshot = scenery(10)
    screenshot[30:120, 50:210] = film[700]
    for hits in search(module_db, barred), search(module_db, screenshot, ", box => '{50,30,160,90}'"):
        assert [hit.time_s for hit in hits] == [pytest.approx(28, abs=0.05)]
    assert [hit.path[-9:] for hit in search(module_db, scenery(7))] == ["still.jpg"]


@pytest.mark.parametrize("bars", ["gray", "white below", "blurred"])
def test_bars_that_are_not_black(module_db, film, bars):
    frame = cv2.resize(film[700], (320, 180))
    screenshot = {
        "gray": np.full((568, 320, 3), 128, np.uint8),
        "white below": np.full((240, 320, 3), 255, np.uint8),
        "blurred": cv2.GaussianBlur(cv2.resize(frame, (320, 568)), (0, 0), 20),
    }[bars]
    top = 0 if bars == "white below" else 194
    screenshot[top : top + 180] = frame
    assert [hit.time_s for hit in search(module_db, screenshot)] == [pytest.approx(28, abs=0.05)]


def test_a_keyframe_finds_its_own_shot(module_db, film):
    query = """SELECT f.shot_id = h.shot_id AND h.keyframe_id = f.keyframe_id FROM reel.keyframes f
               LEFT JOIN reel.search_keyframe(f.keyframe_id, method => 'frame') h ON h.rank = 1 WHERE f.time_s > 3"""
    assert {row[0] for row in module_db.execute(query)} == {True}


def test_a_clip_finds_each_of_its_shots(module_db, film, tmp_path):
    stills = stills_of(write_video(tmp_path / "clip.mp4", film[SHOT - 20 : SHOT + 20]))
    hits = module_db.execute("SELECT * FROM reel.search_frames(%b) ORDER BY start_s", [stills]).fetchall()
    assert [hits[0].end_s, *(hit.start_s for hit in hits[1:])] == [22, 22]


@pytest.mark.parametrize(
    ("images", "message"),
    [(None, "is NULL"), ([None], "is NULL"), ([encode_jpeg(scenery(1)), b"x"], "image 2"), ([b""] * 2001, "at most")],
)
def test_wrong_images_are_refused(module_db, film, images, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        module_db.execute("SELECT reel.trace_frames(%b::bytea[])", [images])


def test_ten_minutes_take_less_than_a_megabyte(module_db, film):
    query = """SELECT 600 * sum(pg_column_size(p.*)) / max(f.duration_s)
               FROM reel.frame_signatures p JOIN reel.files f USING (video_id) WHERE relative_path = 'film.mp4'"""
    assert module_db.execute(query).fetchone()[0] < 950_000


def test_signatures_follow_change_within_a_budget():
    times, random = np.arange(1500) / 25, np.random.default_rng(0)
    noise = random.integers(0, 256, (1500, 72, 128), np.uint8)
    assert 560 < len(sample(times, noise)[0]) <= 600
    two_stills = np.repeat(noise[:2], [703, 797], axis=0)
    chosen = sample(times, two_stills)[0]
    assert {0, 702 / 25, 703 / 25, times[-1]} <= set(chosen)
    assert 175 < len(chosen) < 190


@given(st.integers(0, 40), st.integers(0, 10), st.integers(0, 30))
def test_bars_are_trimmed_whatever_their_level_and_despite_a_logo(side, top, level):
    side, top = side * (side > 1), top * (top > 1)
    frame = np.full((72, 128), level, np.uint8)
    frame[top : 72 - top, side : 128 - side] = 70 + scenery(1, 128 - 2 * side, 72 - 2 * top)[..., 0] // 2
    frame[3:12, 104:124] = 255
    assert inside_graded_bars(frame) == (side, top, 128 - 2 * side, 72 - 2 * top)


@given(st.integers(0, 70), st.integers(0, 1000))
def test_the_scan_equals_counting_bits(count, seed):
    codes, queries = (np.random.default_rng([seed, n]).integers(0, 2**64, (2, n), np.uint64) for n in (count, 3))
    nearest = np.empty(3, np.uint8)
    nearest_distances(codes, queries, nearest)
    assert nearest.tolist() == [
        min((int(a ^ low).bit_count() + int(b ^ high).bit_count() for a, b in codes.T), default=255)
        for low, high in queries.T
    ]
