"""Any rows as pictures and clips, and boxes in SQL."""

import io

import av
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from pgreel.database.connection import scalar
from pgreel.exchange.captions import caption
from pgreel.exchange.pictures import pictures_of
from pgreel.exchange.places import places_of
from pgreel.exchange.sheet import CELL, GAP
from pgreel_extension.runtime.errors import InputError

FADE = "SELECT video_id FROM reel.videos WHERE path LIKE '%%fade.mp4'"


def outline_of(picture):
    """Left, top, right and bottom of what is yellow."""
    rows, columns = np.nonzero(np.abs(np.asarray(picture.convert("RGB"), int) - [255, 212, 0]).sum(axis=2) < 30)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def test_a_query_becomes_a_sheet_and_clips(archive, tmp_path):
    query = f"""SELECT video_id, t AS start_s, t + 0.5 AS end_s, ARRAY[100.4, 40, 120, 100] AS box
                FROM ({FADE}) v, generate_series(1, 3, 2) t UNION ALL SELECT NULL, 1, 2, NULL"""
    done = archive.pgreel("sql", query, "--sheet", tmp_path / "a.png", "--clips", tmp_path / "a.mp4")
    assert "start_s" in done.stdout and "Left out 1 row" in done.stderr
    sheet = Image.open(tmp_path / "a.png")
    assert sheet.width == 2 * (CELL[0] + GAP) + GAP
    cell = sheet.crop((GAP, GAP, GAP + CELL[0], GAP + CELL[1]))
    assert outline_of(cell) == pytest.approx(1.2 * np.array([100, 40, 220, 140]), abs=8)
    with av.open(tmp_path / "a.mp4") as clips:
        levels = [frame.to_ndarray(format="rgb24")[90, 160].mean() for frame in clips.decode(video=0)]
    assert levels == pytest.approx([*range(50, 75, 5), *range(150, 175, 5)], abs=4)


def test_rows_without_a_video_are_refused_and_a_users_file_stays(archive, tmp_path):
    assert "video_id" in archive.pgreel("sql", "SELECT 1 AS id", "--sheet", tmp_path / "a.jpg", status=2).stderr
    (tmp_path / "a.jpg").write_text("mine")
    assert "--force" in archive.pgreel("sql", FADE, "--sheet", tmp_path / "a.jpg", status=2).stderr
    assert (tmp_path / "a.jpg").read_text() == "mine"


@pytest.mark.parametrize("time_s", [0, 0.37, 1.0, 2.95, 4.0])
def test_a_picture_shows_the_time_that_the_row_names(archive_db, time_s):
    places = places_of(archive_db, [{"video_id": scalar(archive_db, FADE), "time_s": time_s}])
    [(_, picture, _)] = pictures_of(archive_db, places, (320, 180))
    assert np.mean(picture.getpixel((picture.width // 2, 90))) == pytest.approx(5 * min(39, int(10 * time_s)), abs=3)


def test_without_the_file_the_nearest_keyframe_is_shown_as_such(archive_db):
    places = places_of(archive_db, [{"video_id": scalar(archive_db, FADE), "time_s": 0.03, "box": [9, 9, 50, 50]}])
    with archive_db.transaction(force_rollback=True):
        archive_db.execute("UPDATE reel.roots SET directory = '/nowhere'")
        [(_, _, when)] = pictures_of(archive_db, places, CELL)
    assert "(shows 0:0" in when


def test_a_caption_shows_accents_and_fits_its_room():
    pictures = [caption(name, 300).tobytes() for name in ("José", "Jose\u0301", "Jose", "Josè", "Jos?")]
    assert pictures[0] == pictures[1] and len(set(pictures)) == 4
    assert 150 < caption("Привет, " * 99, 200).width <= 201
    assert caption("a long name", -5).width < 20
    assert caption("", 200).getbbox() is None and caption("\udcff\0", 200).getbbox()


def test_every_way_to_name_a_place(archive_db):
    shot = archive_db.execute("SELECT * FROM reel.shots JOIN reel.videos USING (video_id) WHERE number = 2").fetchone()
    rows = [{"shot_id": shot.shot_id}, {"path": shot.path, "start_s": 2, "end_s": 4}, {"video_id": shot.video_id}]
    rows.append({"video_id": float(shot.video_id), "keyframe_id": float("nan"), "time_s": 5})
    assert [(each.video_id, each.start_s, each.end_s) for each in places_of(archive_db, rows)] == [
        (shot.video_id, *times) for times in [(2, 4), (2, 4), (0, 6), (3, 6)]
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"video_id": 99}, "no loaded video 99"),
        ({"video_id": "abc"}, "must be a number"),
        ({"video_id": 1, "start_s": 3, "end_s": 1}, "before start_s"),
        ({"video_id": 1, "time_s": 900}, "lies outside"),
        ({"video_id": 1, "box": [1, 2]}, "a box is"),
    ],
)
def test_a_wrong_row_is_named(archive_db, row, message):
    with pytest.raises(InputError, match=f"row 2: .*{message}"):
        places_of(archive_db, [{"video_id": 1}, row])


def test_search_takes_a_keyframe(archive, archive_db, tmp_path):
    keyframe = archive_db.execute(
        "SELECT * FROM reel.keyframes JOIN reel.shots USING (shot_id, video_id) WHERE number = 2"
    ).fetchone()
    options = "--box", "160.2,20,128,96", "--method", "layout", "--sheet", tmp_path / "a.png"
    assert len(archive.pgreel.rows("search", "--keyframe", keyframe.keyframe_id, *options)) == 4
    assert Image.open(tmp_path / "a.png").height > 2 * CELL[1]  # The query is the fifth picture.


@pytest.mark.parametrize(
    "box",
    ["'{160,20,128,96}'", "'{160.2,19.6,127.9,96.3}'", "ARRAY[160.2, 19.6, 127.9, 96.3]"]
    + [f"'{{160,20,128,96}}'::{kind}[]" for kind in ("smallint", "integer", "bigint", "real", "float8")],
)
def test_a_box_is_an_array_of_any_numbers(archive_db, box):
    search = "SELECT * FROM reel.search_keyframe(1, {}, 'layout')"
    assert (
        archive_db.execute(search.format(box)).fetchall()
        == archive_db.execute(search.format("ARRAY[160,20,128,96]")).fetchall()
    )
    with archive_db.transaction(force_rollback=True):
        archive_db.execute(
            f"SELECT reel.add_example('t', 1, {box}); SELECT reel.add_example('u', reel.keyframe_image(1), {box})"
        )
        archive_db.execute(f"SELECT reel.search_image(reel.keyframe_image(1), {box}, 'layout')")
        archive_db.execute(
            f"SELECT reel.judge('t', shot_id, keyframe_id => 1, box => {box}) FROM reel.keyframes WHERE keyframe_id = 1"
        )
        stored = archive_db.execute(
            "SELECT box FROM reel.examples WHERE topic IN ('t', 'u') "
            "UNION SELECT box FROM reel.judgments WHERE topic = 't'"
        )
        assert stored.fetchall() == [([160, 20, 128, 96],)]


@given(st.tuples(st.floats(-99, 999), st.floats(-99, 999), st.floats(1.01, 999), st.floats(1.01, 999)))
def test_rounding_moves_no_edge_by_more_than_half_a_pixel(archive_db, box):
    x, y, width, height = scalar(archive_db, "SELECT reel._whole_box(%s)", [list(box)])
    assert (x, y, x + width, y + height) == pytest.approx((*box[:2], box[0] + box[2], box[1] + box[3]), abs=0.5001)


@pytest.mark.parametrize(
    "box", ["{1,2,NaN,4}", "{1,2,3}", "{1,2,NULL,4}", "{1,2,1e30,4}", "{0.1,0.1,0.5,0.5}", "{{1,2},{3,4}}"]
)
def test_a_wrong_box_is_refused(archive_db, box):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=r"^a box is"):
        archive_db.execute("SELECT reel.draw_box(1, %s)", [box])


def test_a_box_is_drawn_or_cut_out(archive_db):
    query = f"""SELECT reel.draw_box(keyframe_id, '{{130,60,60,60}}'), reel.crop_box(keyframe_id, '{{135,65,50,50}}'),
                       reel.draw_box(keyframe_id, NULL) = reel.keyframe_image(keyframe_id), area, time_s
                FROM reel.keyframes WHERE video_id = ({FADE}) LIMIT 1"""
    drawn, cut, is_plain, area, time_s = archive_db.execute(query).fetchone()
    drawn, cut = Image.open(io.BytesIO(drawn)), Image.open(io.BytesIO(cut))
    expected = (np.array([130, 60, 190, 120]) - area[:2] * 2) * drawn.width / area[2]
    assert is_plain and outline_of(drawn) == pytest.approx(expected, abs=3)
    assert np.abs(np.asarray(cut, int) - 50 * time_s).mean() < 4
