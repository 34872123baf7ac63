import numpy as np
import pytest
from PIL import Image
from psycopg.conninfo import conninfo_to_dict

from fixtures.database import fresh_database
from pgreel.media.footage import SOUND_RATE
from support.command import Pgreel
from support.footage import scenery, take, write_video
from support.review_footage import FLAGS, MARKUP, flagged, keyframe_of


@pytest.fixture(scope="session")
def loaded(server, tmp_path_factory):
    """The footage's folder, and a database with it that each module copies."""
    with fresh_database(server) as dsn:
        yield write_and_load(tmp_path_factory, Pgreel(PGREEL_DSN=dsn)), conninfo_to_dict(dsn)["dbname"]


@pytest.fixture(scope="module")
def module_dsn(server, request):
    uses_footage = "footage" in getattr(getattr(request.module, "pytestmark", None), "args", ())
    with fresh_database(server, request.getfixturevalue("loaded")[1] if uses_footage else "pgreel") as dsn:
        yield dsn


@pytest.fixture(scope="module")
def footage(loaded):
    return loaded[0]


def write_and_load(tmp_path_factory, pgreel):
    folder = tmp_path_factory.mktemp("footage")
    shots = {number: take(number, 25, speed=0) for number in range(1, 21)}
    frames = [flagged(each.copy(), *FLAGS[n]) if n in FLAGS else each for n, shot in shots.items() for each in shot]
    noise = np.random.default_rng(0).normal(size=8 * SOUND_RATE)
    write_video(folder / "film.mp4", frames)
    write_video(folder / "tape.avi", take(30, 200), sound=1e-4 * noise)
    write_video(folder / "stream.ts", take(31, 50)).rename(folder / "misnamed.mp4")
    write_video(folder / f"{MARKUP}.mp4", take(32, 50), sound=0.2 * noise[: 2 * SOUND_RATE])
    Image.fromarray(scenery(33, 180, 320)).save(folder / "still.png")
    (folder / "broken.mp4").write_bytes(b"not a video")
    pgreel("load", folder, "--collection", "films", "--features", "color,highlights", "--jobs", 1, status=1)
    other = tmp_path_factory.mktemp("other")
    Image.fromarray(flagged(scenery(34), 100, 60)).save(other / "poster.png")
    pgreel("load", other, "--collection", MARKUP, "--features", "color", "--jobs", 1)
    return folder


@pytest.fixture
def nothing_left_behind(module_db):
    """Set up before the page, so this runs once that is closed."""
    yield
    module_db.execute("SELECT reel.remove_topic(name, true) FROM reel.topics")
    module_db.execute("SELECT reel.remove_run(name) FROM reel.runs")
    module_db.execute("SELECT reel.remove_collection(name, true) FROM reel.collections WHERE name = 'rows'")
    module_db.execute("SELECT reel.remove_model(name) FROM reel.models WHERE name = 'indoor'")


@pytest.fixture
def topic(module_db):
    module_db.execute("SELECT reel.add_example(%s, %s::bigint, '{20,20,80,80}')", [MARKUP, keyframe_of(module_db, 2)])
    return MARKUP
