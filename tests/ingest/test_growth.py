"""What a load asks of the server for each new row or file does not grow with those before it."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from pgreel.database.connection import scalar
from pgreel.ingest.job import Batch, Job, Result, Stamp
from pgreel.ingest.video import load_video
from support.encoding import encode
from support.rows import add_video

COUNT = 1500
SESSIONS = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND backend_type ~ 'client'"


@pytest.fixture
def rows_read(db, admin):
    """In a database that was analyzed while it was small."""
    add_video(db, collection="earlier")
    admin.execute("ANALYZE")

    def counted():
        while scalar(admin, SESSIONS) > 2:  # A backend hands in its counts when it ends.
            time.sleep(0.05)
        return scalar(admin, "SELECT max(seq_tup_read + coalesce(idx_tup_fetch, 0)) FROM pg_stat_user_tables")

    return counted


def noise(path, number):
    Image.fromarray(np.random.default_rng(number).integers(0, 255, (200, 200, 3), np.uint8)).save(path)
    return path


def test_many_shots_after_small_videos(pgreel, rows_read, tmp_path):
    for number in range(8):  # Their files are larger, so they go first.
        noise(tmp_path / f"{number}.png", number)
    encode(tmp_path / "film.mp4", [np.full((36, 48, 3), 128, np.uint8)] * COUNT)
    (tmp_path / "film.csv").write_text("\n".join(["start_frame", *map(str, range(COUNT))]))
    pgreel("load", tmp_path, "--features", "color", "--jobs", "1", "--shots", tmp_path / "film.csv")
    assert COUNT < rows_read() < 30 * COUNT


def test_many_imported_videos(pgreel, rows_read, tmp_path):
    rows = [f"v{number},0,2,{number}" for number in range(COUNT)]
    (tmp_path / "moments.csv").write_text("\n".join(["video,start,end,f1", *rows]))
    pgreel("highlights", "import", tmp_path / "moments.csv", "--collection", "given", "--feature-set", "given")
    assert COUNT < rows_read() < COUNT**2 / 10  # A table of a few pages is rightly read whole.


def test_threads_that_take_turns_share_a_connection(dsn, db, tmp_path):
    """A Dask worker gives each file a new thread."""
    db.execute("INSERT INTO reel.collections (name) VALUES ('default')")
    root = scalar(db, "SELECT reel._add_root(%s)", [str(tmp_path)])
    threads = [ThreadPoolExecutor(1) for _ in range(4)]
    for number, thread in enumerate(threads):
        path = noise(tmp_path / f"{number}.png", number)
        job = Job(path, root, path.name, Stamp.of(path), frozenset())
        outcome = thread.submit(load_video, Batch(dsn, "default", [], False), job, 1, lambda fraction: None)
        assert outcome.result().result is Result.loaded
    assert scalar(db, SESSIONS) == 2


def test_folders_of_one_name_take_the_first_free_number(db):
    add = "SELECT array_agg(reel._add_root('/cards/' || n || '/DCIM') ORDER BY n) FROM generate_series(%s::int, %s) n"
    assert scalar(db, add, [1, 600]) == ["DCIM", *(f"DCIM-{number}" for number in range(2, 601))]
    db.execute("DELETE FROM reel.roots WHERE name = 'DCIM-7'")
    assert scalar(db, add, [600, 602]) == ["DCIM-600", "DCIM-7", "DCIM-601"]
