import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest

from pgreel.database import indexes
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel_extension.runtime.errors import PgreelError
from support.command import Pgreel
from support.objects import add_made_up, made_up
from support.seeding import seeded

DESCRIPTIONS = [made_up(grid) for grid in np.random.default_rng(0).normal(size=(100, 4, 4, 256))]


def states(db):
    return [row.state for row in db.execute("SELECT state FROM reel.indexes('object')")]


def test_the_commands(admin, admin_dsn):
    pgreel = Pgreel(PGREEL_DSN=admin_dsn)
    add_made_up(admin, DESCRIPTIONS)
    assert "No index needs" in pgreel("index", "build").stderr
    pgreel("index", "build", "object")
    built, text = pgreel.rows("index", "list")
    assert (built["state"], built["kind"], built["table_rows"], text["state"]) == (
        "ready",
        "ivfflat",
        1600,
        "not needed",
    )
    [measured] = pgreel.rows("index", "recall", "--limit", 5)
    assert measured["name"] == "object" and 0.6 < measured["recall"] <= 1
    pgreel("index", "drop")
    assert states(admin) == ["not needed"]
    assert "Choose from: object, text" in pgreel("index", "build", "objects", status=2).stderr


def test_recall_shows_what_an_index_misses(admin):
    add_made_up(admin, DESCRIPTIONS)
    seeded(admin).execute(
        scalar(
            admin,
            "SELECT regexp_replace(s, 'lists = [0-9]+', 'lists = 400') FROM reel.build_index('object') s OFFSET 1",
        )
    )
    assert scalar(admin, "SELECT recall FROM reel.index_recall('object', 10, 30)") < 0.8


def test_a_load_builds_a_missing_index_or_says_who_can(admin, capsys):
    add_made_up(admin, DESCRIPTIONS * 30)
    admin.execute("SET ROLE reel_loader")
    indexes.maintain(admin, "object")
    assert states(admin) == ["missing"] and "run: pgreel index build" in capsys.readouterr().err
    admin.execute("RESET ROLE")
    indexes.maintain(admin, "object")
    assert states(admin) == ["ready"]


def test_an_outgrown_index_is_replaced(admin):
    add_made_up(admin, DESCRIPTIONS[:30])
    for (statement,) in admin.execute("SELECT reel.build_index('object')").fetchall():
        admin.execute(statement)
    add_made_up(admin, DESCRIPTIONS)
    assert states(admin) == ["stale"]
    indexes.maintain(admin, "object")
    assert states(admin) == ["ready"]


def test_a_build_blocks_no_one_and_an_interrupted_one_is_redone(admin, admin_dsn, db):
    video = add_made_up(db, DESCRIPTIONS)
    with connect(admin_dsn) as builder, connect(admin_dsn) as writer, writer.transaction():
        writer.execute("LOCK reel.object_regions IN ROW EXCLUSIVE MODE")
        pid = builder.info.backend_pid
        building = ThreadPoolExecutor(1).submit(indexes.build, builder, "object")
        try:
            while not building.done() and states(db) != ["building"]:
                time.sleep(0.05)
            add_made_up(db, DESCRIPTIONS[:2])
            assert db.execute("SELECT reel.search_keyframe(%s, k => 3)", [video.keyframe_ids[0]]).rowcount == 3
            with pytest.raises(PgreelError, match="another session"):
                indexes.build(admin, "object")
        finally:
            admin.execute("SELECT pg_cancel_backend(%s)", [pid])
        assert isinstance(building.exception(), psycopg.errors.QueryCanceled)
    assert states(db) == ["invalid"]
    indexes.maintain(admin, "object")
    assert states(db) == ["ready"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("build_index('text')", "nothing to index"),
        ("build_index(NULL)", "is NULL"),
        ("drop_index('x')", "no index named"),
        ("index_recall('object')", "not built"),
        ("index_recall('object', 0)", "from 1 to"),
    ],
)
def test_mistakes(module_db, call, message):
    with pytest.raises(psycopg.Error, match=message):
        module_db.execute(f"SELECT reel.{call}")
