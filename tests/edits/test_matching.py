import shutil

import cv2
import numpy as np
import psycopg
import pytest

from support.footage import scenery, take, write_video
from support.rows import add_video

WIDTH, HEIGHT = 256, 144


def tripod(seed, count):
    """One scene, in which a figure wanders."""
    random, background = np.random.default_rng(seed), scenery(50, WIDTH, HEIGHT)
    turns = random.uniform(0.1, 0.9, (2, count // 25 + 2)) * [[WIDTH], [HEIGHT]]
    path = zip(*(np.interp(np.arange(count) / 25, range(len(axis)), axis) for axis in turns), strict=True)
    return [cv2.circle(background.copy(), (int(x), int(y)), 18, (250, 250, 250), -1) for x, y in path]


def pillarboxed(frame):
    return cv2.copyMakeBorder(cv2.resize(frame, (96, HEIGHT)), 0, 0, 80, 80, cv2.BORDER_CONSTANT)


def stamped(frame):
    return cv2.rectangle(frame.copy(), (200, 8), (248, 36), (255, 255, 0), -1)


def graded(frame):
    return (30 + 200 * (frame / 255) ** 1.4).astype(np.uint8)


def dissolved(first, second, length=25):
    blends = zip(first[-length:], second, np.linspace(0, 1, length), strict=False)
    return [*first[:-length], *(cv2.addWeighted(a, 1 - x, b, x, 0) for a, b, x in blends), *second[length:]]


def upright(frame):
    return cv2.resize(frame[:, 88:168], (HEIGHT, WIDTH))


def on_blur(frame):
    backdrop = cv2.blur(upright(frame), (25, 25))
    backdrop[88:168] = cv2.resize(frame, (HEIGHT, 80))
    return backdrop


@pytest.fixture(scope="module")
def report(module_pgreel, tmp_path_factory):
    raw, edited = tmp_path_factory.mktemp("raw"), tmp_path_factory.mktemp("edited")
    pan, other = (take(seed, 400, WIDTH, HEIGHT, speed=1) for seed in (1, 2))
    fixed, black = tripod(3, 1700), [np.zeros_like(pan[0])] * 25
    write_video(raw / "pan.mp4", pan + black)
    write_video(raw / "other.mp4", other)
    write_video(raw / "fixed.mp4", fixed)
    film = [
        *black,
        *map(graded, other[300:350]),
        *map(pillarboxed, pan[50:100]),
        *take(4, 50, WIDTH, HEIGHT),
        *map(stamped, fixed[1450:1550]),
        *other[:200:2],
        *(frame for frame in pan[200:225] for _ in range(2)),
        *(cv2.resize(frame[14:-14, 26:-26], (WIDTH, HEIGHT)) for frame in other[225:275]),
        *(np.ascontiguousarray(frame[:, ::-1]) for frame in pan[300:350]),
    ]
    write_video(edited / "film.mp4", [cv2.resize(film[n * 25 // 30], (320, 180)) for n in range(630)], rate=30)
    write_video(edited / "jump.mp4", fixed[100:175] + fixed[600:675])
    write_video(edited / "retake.mp4", tripod(5, 200))
    calm = take(7, 200, WIDTH, HEIGHT, speed=0)
    calm = [cv2.circle(frame.copy(), (20 + n, 70), 9, (250, 250, 250), -1) for n, frame in enumerate(calm)]
    write_video(raw / "calm.mp4", calm)
    write_video(edited / "dissolves.mp4", dissolved(dissolved(pan[:75], calm[50:150]), other[:75]))
    write_video(edited / "upright.mp4", [*map(upright, pan[100:175]), *map(on_blur, other[100:175])])
    write_video(edited / "upright retake.mp4", [*map(on_blur, tripod(5, 100))])
    write_video(edited / "unrelated.mp4", black + take(6, 100, WIDTH, HEIGHT))
    shutil.copy(edited / "jump.mp4", raw)
    for collection, folder in ("raw", raw), ("edited", edited):
        module_pgreel("load", folder, "--collection", collection, "--features", "frames")
    rows = module_pgreel.rows("highlights", "match", "--raw", "raw", "--edited", "edited")
    return {row["path"].rpartition("/")[2]: row for row in rows}


def matches(db, edit):
    return db.execute(
        """SELECT r.relative_path, raw_start_s, raw_end_s, edited_start_s, edited_end_s
           FROM reel.edit_matches JOIN reel.files r ON r.video_id = raw_video_id
           JOIN reel.files e ON e.video_id = edited_video_id WHERE e.relative_path = %s ORDER BY edited_start_s""",
        [edit],
    ).fetchall()


def near(*rows):
    return [pytest.approx(row, abs=0.15) for row in rows]


def test_every_kind_of_change_is_traced(module_db, report):
    assert [tuple(row) for row in matches(module_db, "film.mp4")] == near(
        ("other.mp4", 12, 14, 1, 3),
        ("pan.mp4", 2, 4, 3, 5),
        ("fixed.mp4", 58, 62, 7, 11),
        ("other.mp4", 0, 8, 11, 15),
        ("pan.mp4", 8, 9, 15, 17),
        ("other.mp4", 9, 11, 17, 19),
        ("pan.mp4", 12, 14, 19, 21),
    )
    assert (report["film.mp4"]["traced"], report["film.mp4"]["sources"]) == (pytest.approx(18 / 21, abs=0.01), 3)


def test_a_jump_cut_is_found_although_the_edit_also_lies_among_the_raw_files(module_db, report):
    found = [tuple(row) for row in matches(module_db, "jump.mp4")]
    assert found == near(("fixed.mp4", 4, 7, 0, 3), ("fixed.mp4", 24, 27, 3, 6))


def test_black_frames_and_another_take_from_the_same_tripod_match_nothing(report):
    assert report["unrelated.mp4"]["traced"] == report["retake.mp4"]["traced"] == 0
    assert report["upright retake.mp4"]["traced"] == 0


def test_a_calm_clip_between_dissolves_is_traced(module_db, report):
    found = matches(module_db, "dissolves.mp4")
    assert [row.relative_path for row in found] == ["pan.mp4", "calm.mp4", "other.mp4"]
    assert tuple(found[1][1:]) == pytest.approx((2.5, 5.5, 2.5, 5.5), abs=0.5)


def test_an_upright_edit_of_wide_footage_is_traced(module_db, report):
    found = [tuple(row) for row in matches(module_db, "upright.mp4")]
    assert found == near(("pan.mp4", 4, 7, 0, 3), ("other.mp4", 4, 7, 3, 6))


def test_matching_again_replaces_the_rows(module_db, report):
    before = matches(module_db, "film.mp4")
    module_db.execute("SELECT reel.match_edits('raw', 'edited')")
    assert matches(module_db, "film.mp4") == before


def test_matching_again_undoes_a_run_with_the_names_swapped(module_db, report):
    labeled = "SELECT DISTINCT collection FROM reel.moment_labels JOIN reel.files USING (video_id)"
    with module_db.transaction(force_rollback=True):
        for raw, edited in ("edited", "raw"), ("raw", "edited"):
            module_db.execute("SELECT reel.match_edits(%s, %s)", [raw, edited])
            assert module_db.execute(labeled).fetchall() == [(raw,)]


@pytest.mark.parametrize("names", [("raw", "nothing"), ("nothing", "edited"), ("raw", None)])
def test_both_collections_must_exist(module_db, report, names):
    with pytest.raises(psycopg.errors.InvalidParameterValue):
        module_db.execute("SELECT reel.match_edits(%s, %s)", names)


def test_more_raw_footage_than_the_index_may_hold_is_refused(module_db, report):
    with module_db.transaction(force_rollback=True):
        module_db.execute("UPDATE reel.files SET duration_s = 101 * 3600 WHERE collection = 'raw'")
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"505 hours.*at most 500"):
            module_db.execute("SELECT reel.match_edits('raw', 'edited')")


@pytest.mark.parametrize("collection", ["raw", "edited"])
def test_a_copy_that_failed_to_load_matches_nothing(db, collection):
    for name in "raw", "edited":
        add_video(db, collection=name, features=["frames"])
    db.execute("UPDATE reel.files SET fingerprint = 'same'")
    db.execute(
        "UPDATE reel.files SET status = 'failed', error = 'lost', duration_s = NULL WHERE collection = %s", [collection]
    )
    db.execute("SELECT reel.match_edits('raw', 'edited')")
    assert db.execute("TABLE reel.edit_matches").fetchall() == []


def test_real_copies_and_a_real_trailer(pgreel, db, shared_data):
    variants, films = shared_data / "video" / "variants", shared_data / "video" / "films"
    raw = variants / "chair-orig-22-sd-bar.mp4", films / "bbb_full_160x120_4fps.mp4"
    edited = *variants.glob("chair-[0-9]*"), variants / "doorknob-hd-no-bar.mp4", films / "bbb_trailer.webm"
    for collection, files in ("raw", raw), ("edited", edited):
        pgreel("load", *files, "--collection", collection, "--features", "frames")
    traced = [row.traced for row in db.execute("SELECT * FROM reel.match_edits('raw', 'edited')")]
    assert traced[0] > 0.2
    assert traced[1:] == pytest.approx([1, 1, 1, 0], abs=0.01)
    assert {row.relative_path for row in matches(db, "bbb_trailer.webm")} == {raw[1].name}
