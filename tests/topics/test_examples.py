import io

import numpy as np
import pillow_heif
import psycopg
import pytest
from PIL import Image

from pgreel.database.connection import scalar
from pgreel_extension.images.pictures import encode_jpeg, read_picture
from support.footage import scenery
from support.rows import add_video

IMAGE = encode_jpeg(scenery(1))


@pytest.fixture
def db(module_db):
    with module_db.transaction(force_rollback=True):
        yield module_db


def saved(pixels, format="PNG"):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format)
    return file.getvalue()


def mask(level=255, shape=(180, 320)):
    pixels = np.zeros(shape, np.uint8)
    pixels[16:48, 64:160] = level
    return pixels


def test_an_example_is_stored_once(db):
    add = "SELECT reel.add_example('t', %s, %s, %s)"
    first = scalar(db, add, [IMAGE, [300, 10, 50, 20], False])
    assert scalar(db, add, [IMAGE, [300, 10, 20, 20], True]) == first
    assert scalar(db, add, [IMAGE, None, False]) == scalar(db, add, [IMAGE, None, False]) != first
    assert db.execute("SELECT box, negative FROM reel.examples ORDER BY example_id").fetchall() == [
        ([300, 10, 20, 20], True),
        (None, False),
    ]
    db.execute("SELECT reel.remove_example(%s)", [first])
    assert scalar(db, "SELECT examples FROM reel.topic_contents") == 1


@pytest.mark.parametrize(
    "file",
    [saved(mask()), saved(mask(1)), saved(mask(), "JPEG"), saved(np.dstack([mask(), mask(0), mask(0)]), "BMP")]
    + [saved(np.dstack([np.full_like(mask(), ink), mask()])) for ink in (0, 255)],
    ids=["white", "ones", "jpeg", "red", "black on nothing", "white on nothing"],
)
def test_a_mask_gives_its_box(db, file):
    db.execute("SELECT reel.add_example('t', %s, mask => %s)", [IMAGE, file])
    example = db.execute("SELECT * FROM reel.examples").fetchone()
    assert example.box == [64, 16, 96, 32]
    assert np.array_equal(read_picture(example.mask)[..., 0], mask())


@pytest.mark.parametrize(
    ("call", "values", "message"),
    [
        ("add_example('t', %s)", [b"text"], "not an image"),
        ("add_example('t', NULL::bytea)", [], "the image is NULL"),
        ("add_example(' ', %s)", [IMAGE], "a topic's name is one line"),
        ("add_example(NULL, %s)", [IMAGE], "a topic's name is one line"),
        ("add_example('t', %s, '{400,0,5,5}')", [IMAGE], "outside the picture"),
        ("add_example('t', %s, negative => NULL)", [IMAGE], "cannot be NULL"),
        ("add_example('t', %s, mask => %s)", [IMAGE, saved(mask(0))], "all black"),
        (
            "add_example('t', %s, mask => %s)",
            [IMAGE, saved(mask(shape=(90, 200)))],
            "200x90, but the picture is 320x180",
        ),
        ("add_example('t', %s, '{1,1,5,5}', mask => %s)", [IMAGE, saved(mask())], "not both"),
        ("add_example('t', %s)", [saved(np.zeros((9, 9, 4), np.uint8))], "wholly transparent"),
        ("add_example('t', %s, '{0,0,5,5}')", [saved(np.dstack([mask(), mask()]))], "transparent in the box"),
        ("add_example('t', -1)", [], "there is no keyframe -1"),
        ("add_phrase('t', '')", [], "a phrase is one line"),
        ("remove_example(-1)", [], "there is no example -1"),
        ("remove_topic('t')", [], "there is no topic named 't'"),
        ("search_topic('t')", [], "there is no topic named 't'"),
        ("judge('t', 1)", [], "there is no topic named 't'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses(db, call, values, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT reel.{call}", values)


def test_the_layout_of_a_cutout_is_its_own_and_that_of_its_file(db):
    cutout = saved(np.dstack([scenery(1), mask()]))
    alone = saved(scenery(1)[16:48, 64:160])
    layouts = db.execute("SELECT reel._example_layouts(%s, NULL, NULL, NULL)::smallint[]", [cutout]).fetchall()
    assert layouts == db.execute("SELECT reel.color_layout(unnest(%s::bytea[]))", [[alone, cutout]]).fetchall()


def test_the_server_reads_heic(db):
    pillow_heif.encode("RGB", (320, 180), scenery(1).tobytes(), file := io.BytesIO(), tile_size=128)
    db.execute("SELECT reel.add_example('t', %s, '{300,170,50,50}')", [file.getvalue()])
    assert scalar(db, "SELECT box FROM reel.examples") == [300, 170, 20, 10]


def test_judging_and_undoing(db):
    video = add_video(db, [2, 2, 2])
    a, b, c = video.shot_ids
    db.execute("SELECT reel.add_example('t', %s, '{600,0,100,50}')", [video.keyframe_ids[0]])
    assert scalar(db, "SELECT box FROM reel.examples") == [600, 0, 40, 50]

    judge = "SELECT reel.judge('t', %s, %s, %s, %s)"
    for arguments in [(b, True, "ann", 1), (a, True, "ann", 2), (c, True, "bo", 3), (b, False, "ann", 4)]:
        db.execute(judge, arguments)
    listing = "SELECT shot_id, relevant, judged_by, elapsed_s FROM reel.judgments ORDER BY judged_at"
    assert db.execute(listing).fetchall() == [(a, True, "ann", 2), (c, True, "bo", 3), (b, False, "ann", 4)]
    assert [scalar(db, "SELECT reel.undo_judgment('t', 'ann')") for _ in range(4)] == [b, a, b, None]
    assert [scalar(db, "SELECT reel.unjudge('t', %s)", [c]) for _ in range(2)] == [True, False]

    with pytest.raises(psycopg.errors.InvalidParameterValue, match="is not in shot"), db.transaction():
        db.execute("SELECT reel.judge('t', %s, keyframe_id => %s)", [a, video.keyframe_ids[1]])


def test_an_analyst_needs_no_other_role(db):
    (shot_id, _), (keyframe_id, _) = add_video(db)[1:]
    db.execute("SET LOCAL ROLE reel_analyst")
    db.execute("SELECT reel.add_example('t', %s)", [keyframe_id])
    db.execute("SELECT reel.judge('t', %s)", [shot_id])
    db.execute("SELECT reel.create_run('r', 'judged')")
    assert scalar(db, "SELECT judged_by FROM reel.judgments") == "reel_analyst"
    assert scalar(db, "SELECT reel.mean_average_precision('r')") == 1
    db.execute("SELECT reel.remove_topic('t', force => true)")
    left = "SELECT FROM reel.examples UNION ALL SELECT FROM reel.judgments UNION ALL SELECT FROM reel.run_results"
    assert db.execute(left).rowcount == 0


def test_a_mark_in_the_black_bars_is_refused_before_it_breaks_every_search(db):
    (shot_id, _), (keyframe_id, _) = add_video(db)[1:]
    db.execute("UPDATE reel.keyframes SET area = '{0,60,640,240}'")
    db.execute("SELECT reel.add_example('t', %s, '{10,50,40,11}')", [keyframe_id])
    for call, values in [
        ("add_example('t', %s, '{10,50,40,10}')", [keyframe_id]),
        ("add_example('t', %s, mask => %s)", [keyframe_id, saved(mask(shape=(360, 640)))]),
        ("judge('t', %s, keyframe_id => %s, box => '{10,300,40,20}')", [shot_id, keyframe_id]),
    ]:
        with pytest.raises(psycopg.errors.InvalidParameterValue, match="outside the keyframe's area"), db.transaction():
            db.execute(f"SELECT reel.{call}", values)
