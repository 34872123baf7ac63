"""The method `object` and screen time, on real footage with things laid over it."""

from itertools import islice
from pathlib import Path

import av
import cv2
import iscc_samples
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from pgreel.database.connection import scalar
from pgreel_extension.images.pictures import encode_jpeg
from support.footage import scenery, write_video
from support.objects import badge, laid_over, lettering, overlap, wordmark
from support.tiles import png

LOGO, RIVAL = badge(), badge("ROLL", (20, 60, 200))
PLACES = {"small": [470, 40, 108, 66], "large": [100, 90, 360, 220], "tall": [40, 400, 180, 110]}
EXAMPLE_BOX = [300, 150, 144, 88]
EXAMPLE = laid_over(scenery(1, 640, 360), LOGO, EXAMPLE_BOX)
SHOWN = [*range(20, 70), *range(110, 160)]
"""Frames at 10 a second."""


@pytest.fixture(scope="module")
def film():
    with av.open(next(path for path in iscc_samples.videos() if path.suffix == ".3gp")) as container:
        frames = islice(container.decode(video=0), 240, 600, 2)
        return [frame.to_ndarray(format="rgb24", width=640, height=360) for frame in frames]


@pytest.fixture(scope="module")
def db(module_db, module_pgreel, film, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stills")
    stills = {f"plain{number}": film[number] for number in range(0, 180, 30)} | {
        "small": laid_over(film[40], LOGO, PLACES["small"]),
        "large": laid_over(film[100], LOGO, PLACES["large"]),
        "tall": laid_over(cv2.resize(film[130], (360, 640)), LOGO, PLACES["tall"]),
        "rival": laid_over(film[70], RIVAL, [200, 100, 180, 110]),
    }
    for name, picture in stills.items():
        Image.fromarray(picture).save(folder / f"{name}.png")
    module_pgreel("load", folder, "--collection", "stills", "--features", "object", "--jobs", 1)
    module_db.execute("SELECT reel.add_example('logo', %s, box => %s::int[])", [png(EXAMPLE), EXAMPLE_BOX])
    return module_db


def found(db, call, *arguments):
    return {Path(hit.path).stem: hit for hit in db.execute(f"SELECT * FROM reel.{call}", arguments)}


def by_topic(db, topic):
    return found(db, "search_topic(%s, collection => 'stills')", topic)


@pytest.fixture(scope="module")
def hits(db):
    return by_topic(db, "logo")


def test_the_object_comes_first_at_any_size_and_is_boxed(hits):
    assert len(hits) == 10 and set(list(hits)[:3]) == set(PLACES)
    for name, box in PLACES.items():
        assert overlap(hits[name].box, box) > 0.4, name


def test_an_image_scores_as_a_topic_of_it(db, hits):
    assert found(db, "search_image(%s, %s::int[], collection => 'stills')", png(EXAMPLE), EXAMPLE_BOX) == hits


def test_a_file_of_the_logo_alone_finds_it(db):
    assert set(PLACES) <= set(found(db, "search_image(%s, collection => 'stills', k => 4)", png(LOGO)))


def test_a_whole_frame_finds_itself(db, film, hits):
    assert list(found(db, "search_image(%s, collection => 'stills', k => 1)", encode_jpeg(film[90]))) == ["plain90"]
    itself = found(db, "search_keyframe(%s, collection => 'stills', k => 1)", hits["plain30"].keyframe_id)
    assert overlap(itself["plain30"].box, [0, 0, 640, 360]) > 0.8


def test_a_box_in_a_keyframe_finds_the_others(db, hits):
    again = found(
        db, "search_keyframe(%s, %s::int[], 'object', 'stills', 4)", hits["small"].keyframe_id, PLACES["small"]
    )
    assert next(iter(again)) == "small" and set(PLACES) <= set(again)


def test_a_mask_picks_one_of_two_things_in_its_box(db):
    picture = laid_over(laid_over(scenery(2, 400, 300), LOGO, [20, 20, 180, 110]), RIVAL, [150, 140, 180, 110])
    mask = np.zeros_like(picture)
    mask[140:250, 150:330] = mask[20:22, 20:22] = 255
    db.execute("SELECT reel.add_example('masked', %s, mask => %s)", [png(picture), png(mask)])
    assert next(iter(by_topic(db, "masked"))) == "rival"


def test_a_negative_example_lowers_what_looks_like_it(db, hits):
    db.execute("SELECT reel.add_example('only', %s, box => %s::int[])", [png(EXAMPLE), EXAMPLE_BOX])
    other = laid_over(scenery(3, 640, 360), RIVAL, EXAMPLE_BOX)
    db.execute("SELECT reel.add_example('only', %s, box => %s::int[], negative => true)", [png(other), EXAMPLE_BOX])
    kept = {name: hit.score / hits[name].score for name, hit in by_topic(db, "only").items()}
    assert kept["rival"] < 0.85 and min(kept[name] for name in PLACES) > 0.93


def test_filters_apply_before_the_top_k(db, hits):
    plain = [hit for name, hit in hits.items() if name.startswith("plain")]
    call = "search_keyframe(%s, k => 2, shot_ids => %s::bigint[])"
    assert len(found(db, call, hits["small"].keyframe_id, [hit.shot_id for hit in plain])) == 2
    assert found(db, call, hits["small"].keyframe_id, []) == {}


@pytest.mark.parametrize("box", [[0, 0, 1, 1], [0, 100, 640, 1], [639, 0, 1, 360], [600, 340, 500, 500]])
def test_any_box_in_the_picture_works(db, hits, box):
    assert found(db, "search_image(%s, %s::int[], k => 1)", png(EXAMPLE), box)
    assert found(db, "search_keyframe(%s, %s::int[], k => 1)", hits["small"].keyframe_id, box)


@given(query=st.binary(max_size=600), patches=st.binary(max_size=80), columns=st.integers(-2, 3))
def test_malformed_bytes_give_a_score_or_a_clear_error(db, query, patches, columns):
    try:
        assert 0 <= scalar(db, "SELECT reel._object_score(%s, %s, %s, '')", [query, patches, columns]) < 10
    except psycopg.Error as error:
        assert error.sqlstate == "22023"


@pytest.mark.parametrize("bars", [((380, 380), (0, 0)), ((0, 0), (110, 110))])
def test_a_screenshot_is_searched_for_without_its_black_bars(db, bars):
    plain, barred = (png(np.pad(EXAMPLE, [*each, (0, 0)])) for each in ([(0, 0)] * 2, bars))
    assert found(db, "search_image(%s)", barred) == found(db, "search_image(%s)", plain)


def test_screen_time(db, hits, film, module_pgreel, tmp_path):
    marked = [laid_over(each, LOGO, [460, 60, 126, 77]) if n in SHOWN else each for n, each in enumerate(film)]
    write_video(tmp_path / "marked.mp4", marked, rate=10)
    write_video(tmp_path / "plain.mp4", film, rate=10)
    module_pgreel("load", tmp_path, "--collection", "films", "--features", "object", "--jobs", 1)

    stretches = db.execute("SELECT * FROM reel.appearances('logo', collection => 'films')").fetchall()
    assert [Path(row.path).stem for row in stretches] == ["marked", "marked"]
    keyframes = db.execute("SELECT keyframe_id, frame FROM reel.keyframes WHERE video_id = %s", [stretches[0].video_id])
    seen = db.execute("SELECT keyframe_id FROM reel.sightings('logo', collection => 'films')")
    assert {row.keyframe_id for row in seen} == {row.keyframe_id for row in keyframes if row.frame in SHOWN}
    assert [row.start_s for row in stretches] == pytest.approx([2, 11], abs=1.5)
    everything = db.execute("SELECT start_s, end_s FROM reel.appearances('logo', 0, 'films')").fetchall()
    assert everything == [(0, 18), (0, 18)]
    assert by_topic(db, "logo") == hits, "more footage changed a score"


@pytest.mark.parametrize(("ink", "paper"), [("white", 0), ("black", 130)])
def test_a_logo_on_a_transparent_background(db, film, module_pgreel, tmp_path, ink, paper):
    logo = Image.new("RGBA", (400, 300))
    ImageDraw.Draw(logo).polygon([(85, 210), (135, 85), (185, 170), (315, 90), (195, 215), (140, 150)], ink)
    logo.save(file := tmp_path / "logo.png")
    (folder := tmp_path / "stills").mkdir()
    for number in range(0, 180, 30):
        still = Image.fromarray(film[number] // 2 + paper // 2 + paper // 3)
        if number in (30, 120):
            still.paste(small := logo.resize((280, 210)), (300, 40), small)
        still.save(folder / f"{number}.png")
    Image.new("RGB", (640, 360), ink).save(folder / "blank.png")
    module_pgreel("load", folder, "--collection", ink, "--features", "object", "--jobs", 1)

    hits = found(db, "search_image(%s, collection => %s, k => 2)", file.read_bytes(), ink)
    assert set(hits) == {"30", "120"}
    assert all(overlap(hit.box, [360, 100, 161, 91]) > 0.4 for hit in hits.values())
    module_pgreel("topics", "add", ink, file)
    assert found(db, "search_topic(%s, collection => %s, k => 2)", ink, ink) == hits
    assert set(found(db, "appearances(%s, collection => %s)", ink, ink)) == set(hits)
    level = 31 if ink == "white" else 0
    assert scalar(db, "SELECT (reel.dominant_color(%s)).colors", [file.read_bytes()]) == [[level] * 3]


def test_lettering_is_told_from_other_words_by_its_outlines(db, film, module_pgreel, tmp_path):
    stills = {
        "own": laid_over(film[40], wordmark("Nordia"), [400, 60, 180, 54]),
        "large": laid_over(film[100], wordmark("Nordia"), [100, 200, 240, 72]),
        "other": laid_over(film[40], wordmark("Velmox"), [400, 60, 180, 54]),
    }
    for name, picture in stills.items():
        Image.fromarray(picture).save(tmp_path / f"{name}.png")
    module_pgreel("load", tmp_path, "--collection", "words", "--features", "object", "--jobs", 1)
    db.execute("SELECT reel.add_example('word', %s)", [png(wordmark("Nordia"))])
    assert set(found(db, "appearances('word', collection => 'words')")) == {"own", "large"}
    assert set(found(db, "appearances('word', reel.appearance_threshold('word'), 'words')")) == {"own", "large"}


def test_a_long_line_of_lettering_has_a_flat_box(db):
    line = np.asarray(lettering("Northern Mutual Savings Bank", (255, 255, 255)))
    boxes = found(db, "search_image(%s, collection => 'stills')", png(line))
    assert max(hit.box[3] for hit in boxes.values()) < 200


def test_a_negative_example_takes_what_is_more_like_it(db, hits):
    db.execute("SELECT reel.add_example('rivalled', %s, box => %s::int[])", [png(EXAMPLE), EXAMPLE_BOX])
    negative = "SELECT reel.add_example('rivalled', keyframe_id => %s::bigint, box => %s::int[], negative => true)"
    db.execute(negative, [hits["rival"].keyframe_id, hits["rival"].box])
    assert set(found(db, "appearances('rivalled', collection => 'stills')")) == set(PLACES)


def test_a_rejected_shot_is_not_counted_however_well_it_scores(db, hits):
    db.execute("SELECT reel.add_example('rejected', %s, box => %s::int[])", [png(EXAMPLE), EXAMPLE_BOX])
    best = max(PLACES, key=lambda name: hits[name].score)
    for name in PLACES:
        db.execute("SELECT reel.judge('rejected', %s, %s)", [hits[name].shot_id, name != best])
    assert set(found(db, "appearances('rejected', collection => 'stills')")) == set(PLACES) - {best}


def test_screen_time_warns_of_footage_that_it_cannot_see(db, hits, module_pgreel, tmp_path):
    (tmp_path / "broken.mp4").write_text("nothing")
    module_pgreel("load", tmp_path, "--collection", "broken", "--features", "object", status=1)
    count = "SELECT count(*) FROM reel.appearances('logo', 0.3, '{}')".format
    assert "1 file(s) failed to load" in module_pgreel("sql", count("broken")).stderr
    assert not module_pgreel("sql", count("stills")).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'nothing'", "no topic"),
        ("'logo', 40", "between 0 and 1"),
        ("'logo', 'NaN'", "between 0 and 1"),
        ("'logo', NULL, 'x'", "no collection"),
    ],
)
def test_wrong_arguments_of_appearances(db, arguments, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT reel.appearances({arguments})")
