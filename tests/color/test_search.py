"""The methods color and layout, on loaded footage."""

import numpy as np
import psycopg
import pytest

from pgreel.database.connection import scalar
from support.footage import scenery, take, write_video
from support.rows import add_video
from support.tiles import png

METHODS = ("color", "layout")


@pytest.fixture(scope="module")
def db(module_db, module_pgreel, tmp_path_factory):
    """Shots 1 to 4 are a video in collection "films", and 5 to 8 are stills."""
    folder = tmp_path_factory.mktemp("footage")
    write_video(folder / "film.mp4", [frame for seed in range(4) for frame in take(seed, 60, speed=0)])
    module_pgreel("load", folder / "film.mp4", "--collection", "films", "--features", "color")
    for seed in range(4, 8):
        (folder / f"{seed}.png").write_bytes(png(scenery(seed)))
    module_pgreel("load", *sorted(folder.glob("*.png")), "--collection", "stills", "--features", "color", "--jobs", 1)
    return module_db


def frame(shot):
    return take(shot - 1, 1, speed=0)[0]


def search(db, image, method, **arguments):
    named = "".join(f", {name} => %({name})s" for name in arguments)
    query = f"SELECT * FROM reel.search_image(%(image)s, method => %(method)s{named})"
    return db.execute(query, {"image": png(image), "method": method, **arguments}).fetchall()


def match(db, method, *examples):
    """Shot ids and scores for examples that are dictionaries of some fields."""
    fields = ("image", "keyframe_id", "phrase", "box", "mask", "negative")
    rows = ", ".join(["(%s, %s, %s, %s, %s, %s)::reel._example"] * len(examples))
    values = [({"negative": False} | example).get(field) for example in examples for field in fields]
    query = f"SELECT shot_id, score FROM reel._search(ARRAY[{rows}], %s, (NULL, NULL, NULL), 100)"
    return dict(db.execute(query, [*values, method]))


def test_a_box_finds_its_shot_and_its_place(db):
    box = [190, 60, 62, 56]
    hit = search(db, frame(3), "color", box=box)[0]
    assert hit.shot_id == 3
    assert hit.box == pytest.approx(box, abs=20)


@pytest.mark.parametrize(
    ("method", "distance"),
    [
        ("color", "reel.dominant_color_distance(dominant_color, (SELECT reel.dominant_color(%s)))"),
        ("layout", "reel.color_layout_distance(color_layout, (SELECT reel.color_layout(%s)))"),
    ],
)
def test_a_search_is_the_plain_query(db, method, distance):
    query = f"""SELECT shot_id, 1 / (1 + min({distance})) FROM reel.keyframes JOIN reel.tiles USING (keyframe_id)
                GROUP BY 1 ORDER BY 2 DESC, 1"""
    expected = dict(db.execute(query, [png(scenery(99))]))
    hits = search(db, scenery(99), method)
    assert [hit.shot_id for hit in hits] == [*expected]
    assert [hit.score for hit in hits] == pytest.approx([*expected.values()])


def scattered(spread):
    return np.random.default_rng(spread).integers(1 - spread, spread, (6000, 12))


def at_the_bound(code):
    """Ten alike, then half that are nearest and differ in a weighty code, and half that differ in a light one."""
    steps = np.zeros((6000, 12), int)
    steps[10::2, code], steps[11::2, 4] = 5, 11
    return steps


@pytest.mark.parametrize("steps", [*map(scattered, (2, 6, 16)), *map(at_the_bound, (0, 6, 9))])
def test_ruling_out_far_layouts_loses_no_near_one(db, steps):
    plain = """SELECT shot_id FROM reel.keyframes WHERE video_id = %s
               ORDER BY reel.color_layout_distance(color_layout, %s::smallint[]), 1 LIMIT 11"""
    with db.transaction(force_rollback=True):
        video = add_video(db, [1] * 6000)
        layouts = (15 + steps).tolist()
        update = "UPDATE reel.keyframes SET color_layout = %s::smallint[] WHERE keyframe_id = %s"
        db.cursor().executemany(update, zip(layouts, video.keyframe_ids, strict=True))
        db.execute("SELECT reel._pack_layouts(%s)", [[video.video_id] if layouts[0][0] % 2 else []])
        db.execute("INSERT INTO reel.keyframe_pictures SELECT unnest(%s), ''", [video.keyframe_ids[:10]])
        for keyframe_id, layout in zip(video.keyframe_ids[:10], layouts, strict=False):
            search = "SELECT shot_id FROM reel.search_keyframe(%s, NULL, 'layout', k => 11, video_ids => %s)"
            found = db.execute(search, [keyframe_id, [video.video_id]]).fetchall()
            assert found == db.execute(plain, [video.video_id, layout]).fetchall()


@pytest.mark.parametrize("method", METHODS)
def test_filters_come_before_the_top_k(db, method):
    def shots(**arguments):
        return {hit.shot_id for hit in search(db, frame(1), method, **arguments)}

    assert shots(k=1) == {1}
    assert shots(k=0) == shots(shot_ids=[]) == shots(video_ids=[]) == set()
    assert shots(k=2, shot_ids=[2, 7, None, 99]) == {2, 7}
    assert shots(k=7, shot_ids=list(range(2, 20_000))) == set(range(2, 9))
    assert shots(k=4, collection="stills") == {5, 6, 7, 8}
    assert shots(video_ids=[1], shot_ids=[4, 5]) == {4}
    assert shots(k=2**31 - 1) == set(range(1, 9))


@pytest.mark.parametrize("method", METHODS)
def test_a_stored_keyframe_finds_itself(db, method):
    keyframe_id = scalar(db, "SELECT max(keyframe_id) FROM reel.keyframes WHERE shot_id = 2")
    assert next(iter(match(db, method, {"keyframe_id": keyframe_id}).items())) == (2, 1)


def test_a_box_in_a_stored_keyframe(db):
    keyframe_id, box = db.execute("SELECT keyframe_id, box FROM reel.tiles WHERE tile = 20 ORDER BY 1 DESC").fetchone()
    hit = db.execute("SELECT * FROM reel.search_keyframe(%s, %s, 'color')", [keyframe_id, box]).fetchone()
    assert (hit.keyframe_id, hit.box, hit.score) == (keyframe_id, box, 1)
    assert next(iter(match(db, "color", {"keyframe_id": keyframe_id, "box": [box[0] + 1, *box[1:]]}))) == hit.shot_id
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="outside the keyframe's area"):
        match(db, "color", {"keyframe_id": keyframe_id, "box": [900, 0, 10, 10]})


@pytest.mark.parametrize("method", METHODS)
def test_the_nearest_positive_counts_and_a_negative_pushes_back(db, method):
    one, other = {"image": png(frame(1))}, {"image": png(frame(2))}
    first, second = match(db, method, one), match(db, method, other)
    both = match(db, method, one, other, {"phrase": "ignored"})
    assert both == pytest.approx({shot: max(first[shot], second[shot]) for shot in first})
    against = match(db, method, one, other | {"negative": True})
    assert against[1] == first[1]
    assert against[2] < first[2]
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="needs a picture"):
        match(db, method, one | {"negative": True}, {"phrase": "a lamp"})


@pytest.mark.parametrize("method", METHODS)
def test_pixels_outside_a_mask_do_not_count(db, method):
    mask = np.tril(np.full((180, 320), 255, np.uint8), 100)
    spoiled = np.where(mask[..., None], frame(1), frame(2))
    scores = [match(db, method, {"image": png(image), "mask": png(mask)}) for image in (frame(1), spoiled)]
    assert scores[0] == scores[1] != match(db, method, {"image": png(spoiled)})


@pytest.mark.parametrize("method", ["color", "layout"])
@pytest.mark.parametrize("level", [0, 255])
def test_bars_around_a_query_do_not_change_its_best_hit(db, method, level):
    barred = np.pad(frame(2), ((40, 40), (0, 0), (0, 0)), constant_values=level)
    assert search(db, barred, method)[0] == search(db, frame(2), method)[0]
