"""A database that 0.1.0 has filled, upgraded in place and through a backup."""

import subprocess
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psycopg
import pytest

from pgreel.database.connection import open_connection, scalar
from pgreel.database.server.embedded import Server
from pgreel.database.server.places import Places
from pgreel_extension import __version__
from pgreel_extension.images.pictures import encode_jpeg
from support import snapshots
from support.archive import clip
from support.command import Pgreel
from support.footage import take, write_video
from support.releases import FIRST_RELEASE, unpack_release

FEATURES = ("--features", "color,object,highlights")
STORED_ANSWERS = [
    "reel.relevance('thing')",
    "reel.evaluate_run('first')",
    "(SELECT reel.run_trec('first'), reel.judgments_trec())",
    "(SELECT rank, score::real, shot_id, path, start_s, end_s, keyframe_id FROM reel.run_hits('first', 'thing'))",
    "(SELECT * FROM reel.moment_scores('taste'))",
    "(SELECT * FROM reel.moment_scores('motion'))",
]
ENTERED = """
    SELECT reel.add_example('other', keyframe_id => 7, box => '{20,20,60,40}'), reel.add_topic('empty', 'Déjà vu');
    SELECT reel.judge('thing', shot_id, rank = 1) FROM reel.search_topic('thing', 'color', k => 3);
    INSERT INTO reel.judgments (topic, shot_id, relevant, imported) VALUES ('other', 7, true, true);
    INSERT INTO reel.kept_ranges (video_id, start_s, end_s) SELECT video_id, 10, 16 FROM reel.videos;
    SELECT reel.label_sound(shot_id, number < 3) FROM reel.shots"""
USERS_OBJECTS = """
    CREATE VIEW my_videos AS SELECT * FROM reel.videos;
    CREATE VIEW my_long_videos WITH (security_barrier) AS SELECT path, duration_s FROM my_videos WHERE duration_s > 9;
    CREATE VIEW my_runs AS SELECT run, topic, shot_id, score FROM reel.run_results;
    CREATE VIEW my_measures AS SELECT * FROM reel.evaluate_run('first');
    CREATE MATERIALIZED VIEW my_paths AS SELECT video_id, path FROM reel.videos;
    CREATE TABLE my_notes (video_id bigint REFERENCES reel.files, best reel.hit);
    INSERT INTO my_notes SELECT video_id, h FROM reel.search_topic('thing', 'color', k => 2) h;
    GRANT SELECT ON my_long_videos TO reel_analyst;
    CREATE SCHEMA searches;
    CREATE VIEW searches.hits AS SELECT * FROM reel.search_topic('thing');
    CREATE VIEW searches.appearances AS SELECT * FROM reel.appearances('thing');
    CREATE VIEW searches.highlights AS SELECT * FROM reel.highlights('taste', k => 3);
    CREATE VIEW searches.cut AS SELECT * FROM reel.rough_cut('taste', 'default', 10)"""


@dataclass
class Filled:
    """What 0.1.0 left behind."""

    folder: Path
    columns: dict
    rows: dict
    sequences: dict


@dataclass
class Home:
    """A home, and both releases' commands for it."""

    server: Server
    old: Pgreel
    new: Pgreel


@contextmanager
def opened(folder, path):
    server = Server(replace(Places.default(), home=path))
    try:
        yield Home(server, Pgreel(PGREEL_HOME=path, PYTHONPATH=folder / "release"), Pgreel(PGREEL_HOME=path))
    finally:
        server.stop()


def copied(filled, path):
    subprocess.run(["cp", "-a", filled.folder / "home", path], check=True)  # Keeps the server's account as the owner.
    return opened(filled.folder, path)


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first_release")
    unpack_release(FIRST_RELEASE, folder / "release")
    (folder / "raw").mkdir()
    for number in range(3):
        frames = [frame for shot in range(4) for frame in take(100 * number + shot, 40, 160, 96, speed=shot)]
        noise = np.random.default_rng(number).normal(0, 1, (4, 64_000)) * [[0.001], [0.002], [0.1], [0.2]]
        write_video(folder / "raw" / f"{number}.mp4", frames, rate=10, sound=noise.ravel())
    with opened(folder, folder / "home") as home:
        home.old("load", folder / "raw", *FEATURES, "--jobs", 1)
        url = home.server.url()
        with open_connection(url) as db:
            assert scalar(db, "SELECT reel.version()") == "0.1.0"
            db.execute("SELECT reel.add_example('thing', %b::bytea)", [encode_jpeg(take(100, 1, 160, 96)[0], 95)])
            db.execute(ENTERED)
            db.execute("SELECT reel.train_ranker('taste', 'default')")
            db.execute("SELECT reel.train_indoor('default')")
            db.execute("SELECT reel.create_run('first', 'color')")
            db.execute(USERS_OBJECTS)
        home.old("db", "backup", folder / "backup")
        columns = snapshots.columns(url, STORED_ANSWERS)
        result = Filled(folder, columns, snapshots.rows(url, columns), snapshots.sequences(url))
    assert all(result.rows[each] for each in [*STORED_ANSWERS, "my_long_videos", "my_runs", "reel.trained_models"])
    return result


@pytest.fixture(scope="module")
def home(filled):
    """Upgraded by the first command, while 0.1.0's server was running."""
    with copied(filled, filled.folder / "upgraded") as home:
        home.old("db", "start")
        assert "the next command upgrades it" in home.new("db", "status", "--format", "csv").stdout
        assert "pgreel load --collection 'default'" in home.new("collections", "list").stderr
        yield home


def new_database(home, name):
    with open_connection(home.server.url("postgres")) as db:
        db.execute(f"CREATE DATABASE {name}")
    return home.server.url(name)


@pytest.fixture(scope="module")
def fresh_schema(home):
    url = new_database(home, "fresh")
    home.new("db", "upgrade", "--dsn", url)
    return snapshots.schema(url)


@pytest.fixture(scope="module", params=["in place", "through a backup"])
def upgraded(request, filled, home):
    if request.param == "in place":
        return home.server.url()
    url = new_database(home, "restored")
    home.new("db", "restore", filled.folder / "backup", "--dsn", url)
    return url


def test_every_row_and_stored_answer_is_the_same(filled, upgraded):
    found = snapshots.rows(upgraded, filled.columns)
    # A release may add built-in models.
    found["reel.models"] = [
        row for row in found["reel.models"] if row["method"] != "built-in" or row["name"] == "motion"
    ]
    assert found == filled.rows
    assert snapshots.sequences(upgraded).items() >= filled.sequences.items()


def test_the_schema_equals_a_fresh_one(upgraded, fresh_schema):
    assert snapshots.schema(upgraded) == fresh_schema


def test_the_users_views_work_and_keep_their_settings(upgraded):
    with open_connection(upgraded) as db:
        assert scalar(db, "SELECT reel.version()") == __version__
        assert scalar(db, "SELECT path FROM searches.hits WHERE rank = 1").endswith("1.mp4")
        for view in ("appearances", "highlights", "cut"):
            assert scalar(db, f"SELECT count(*) FROM searches.{view}"), view
        assert scalar(db, "SELECT reloptions FROM pg_class WHERE relname = 'my_long_videos'") == [
            "security_barrier=true"
        ]
        db.execute("REFRESH MATERIALIZED VIEW my_paths; SET ROLE reel_analyst")
        assert scalar(db, "SELECT count(*) FROM my_long_videos") == 3


def test_the_default_model_ranks_old_footage_at_once(upgraded):
    with open_connection(upgraded) as db:
        assert scalar(db, "SELECT count(*) FROM reel.moment_scores()") == scalar(
            db, "SELECT count(*) FROM reel.moments"
        )
        assert scalar(db, "SELECT bool_and(estimated) AND stddev(standout) > 0 FROM reel.moment_cues")


def test_a_load_goes_on_where_the_first_release_stopped(filled, home, tmp_path):
    url = new_database(home, "continued")
    home.new("db", "restore", filled.folder / "backup", "--dsn", url)
    clip(tmp_path / "new.mp4", 9, frames=60)
    home.new("load", filled.folder / "raw", tmp_path, *FEATURES, "--jobs", 1, "--dsn", url)
    assert "pgreel load" not in home.new("db", "upgrade", "--dsn", url).stderr
    entered = ["reel.judgments", "reel.examples", "reel.kept_ranges", "reel.sound_labels", "reel.run_results"]
    kept = {table: filled.columns[table] for table in entered}
    assert snapshots.rows(url, kept) == {table: filled.rows[table] for table in kept}
    with open_connection(url) as db:
        assert scalar(db, "SELECT bool_or(estimated) FROM reel.moment_cues") is False
    with open_connection(url) as db:
        assert scalar(db, "SELECT count(DISTINCT video_id) FROM reel.moment_scores('taste')") == 4
        db.execute("SELECT reel.train_ranker('taste', 'default')")


def test_the_first_release_refuses_an_upgraded_home_and_touches_nothing(home):
    def state():
        files = {path.name: path.read_bytes() for path in home.server.places.home.glob("*.json")}
        return home.server.pid(), files

    before = state()
    with psycopg.connect(home.server.url()) as other:
        other.execute("SELECT FROM reel.videos")
        for command in (["collections", "list"], ["db", "upgrade"], ["db", "stop"]):
            home.old(*command, status=1)
        assert scalar(other, "SELECT reel.version()") == __version__
    assert state() == before
    assert all(check["ok"] for check in home.new.rows("db", "status"))


def test_an_upgrade_that_cannot_go_ahead_names_the_cause_and_changes_nothing(filled, tmp_path):
    with copied(filled, tmp_path / "home") as home:
        url = home.old("db", "url").stdout.strip()
        with psycopg.connect(url, application_name="notebook") as other:
            other.execute("CREATE MATERIALIZED VIEW frozen AS SELECT score FROM reel.run_results")
            assert "(notebook)" in home.new("collections", "list", status=1).stderr
        before = snapshots.schema(url)

        refusal = home.new("collections", "list", status=1).stderr
        assert "changed nothing" in refusal and "materialized view frozen" in refusal
        assert snapshots.schema(url) == before
        assert home.old.rows("sql", "SELECT reel.version()") == [{"version": "0.1.0"}]
        assert snapshots.rows(url, filled.columns) == filled.rows

        home.new("sql", "DROP MATERIALIZED VIEW frozen")
        assert [row["collection"] for row in home.new.rows("collections", "list")] == ["default"]


HARDENING = """
    CREATE ROLE ana IN ROLE reel_analyst; CREATE ROLE installer SUPERUSER; ALTER TABLE reel.files OWNER TO installer;
    REVOKE ALL ON FUNCTION reel.add_example(text, bytea, integer[], boolean, bytea), reel.search_image FROM PUBLIC;
    GRANT EXECUTE ON FUNCTION reel.search_image TO ana;
    CREATE VIEW anas AS SELECT relative_path FROM reel.files; ALTER VIEW anas OWNER TO ana;
    CREATE VIEW searches.boxed AS SELECT * FROM reel.search_keyframe(1, '{20,20,60,40}', 'color');
    CREATE MATERIALIZED VIEW best AS SELECT * FROM reel.highlights('taste', k => 3)"""
CALLERS = """
    SELECT oid::regprocedure::text, has_function_privilege('reel_analyst', oid, 'EXECUTE') AS analysts,
           has_function_privilege('ana', oid, 'EXECUTE') AS ana
    FROM pg_proc WHERE proname IN ('add_example', 'search_image') ORDER BY 1"""


def test_hardening_and_owners_outlast_changed_functions(filled, tmp_path):
    with copied(filled, tmp_path / "home") as home:
        url = home.old("db", "url").stdout.strip()
        with open_connection(url) as db:
            db.execute(HARDENING)
            home.old("db", "backup", tmp_path / "backup")
            db.execute("DROP MATERIALIZED VIEW best")
        home.new("db", "start")
        restored = new_database(home, "restored")
        home.new("db", "restore", tmp_path / "backup", "--dsn", restored)

        for dsn in (url, restored):
            with open_connection(dsn) as db:
                assert [row[1:] for row in db.execute(CALLERS)] == [(True, True), (False, False), (False, True)]
                assert scalar(db, "SELECT count(*) FROM searches.boxed")
                assert scalar(db, "SELECT tableowner FROM pg_tables WHERE tablename = 'speech'") == "installer"
                assert dsn == url or scalar(db, "SELECT count(*) FROM best") == 3
                db.execute("SELECT reel.hide_collection('default'); SET SESSION AUTHORIZATION ana")
                assert scalar(db, "SELECT count(*) FROM anas") == 0
