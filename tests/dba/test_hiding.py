"""To a role that it is hidden from, a collection is as if it had been removed. The surface comes from the catalog."""

import json
import re
from contextlib import contextmanager
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import psycopg
import pytest
from psycopg import errors, sql

from dba.test_nulls import GOOD, good_arguments
from pgreel.database import schema
from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel_review.server import ROUTERS
from support.browser import reviewing
from support.command import Pgreel
from support.moments import add_described
from support.rows import add_video
from support.showcase import FEATURES, answers

FUNCTIONS = """
    SELECT proname AS name, proargtypes::regtype[]::text[] AS types, pronargs - pronargdefaults AS required,
           ARRAY(SELECT name FROM unnest(proargnames, proargmodes) a (name, mode)
                 WHERE coalesce(mode, 'i') IN ('i', 'b', 'v')) AS arguments
    FROM pg_proc WHERE pronamespace = 'reel'::regnamespace
      AND prorettype NOT IN ('trigger'::regtype, 'event_trigger'::regtype)
      AND (proname !~ '^_' OR prosecdef AND proname <> '_collection_exists') ORDER BY 1"""
RELATIONS = """SELECT oid::regclass::text FROM pg_class
               WHERE relkind IN ('r', 'v') AND relnamespace::regnamespace::text IN ('reel', 'reel_features')"""
SECURED = "SELECT count(*) FROM pg_class WHERE relrowsecurity"
WAYS_TO_HIDE = {
    "function": "SELECT reel.hide_collection('default', 'analyst')",
    "policies": """ALTER TABLE reel.files ENABLE ROW LEVEL SECURITY;
                   CREATE POLICY own ON reel.files USING (collection <> 'default');
                   ALTER TABLE reel.collections ENABLE ROW LEVEL SECURITY;
                   CREATE POLICY own ON reel.collections USING (name <> 'default')""",
}
WIDEST = dict.fromkeys(["collection", "video_ids", "shot_ids"], "NULL") | {
    "model": "'motion'",
    "k": "100",
    "keyframe_id": "(SELECT max(keyframe_id) FROM reel.keyframes)",
}
REMOVE = """
    SELECT reel.remove_collection('default', true);
    DELETE FROM reel.removed_results; DELETE FROM reel.trained_models WHERE collection = 'default';
    DELETE FROM reel.roots WHERE name NOT IN (SELECT root FROM reel.files)"""


@pytest.fixture(scope="module")
def dba(showcase):
    """The showcase, and a second collection, which was loaded under row-level security."""
    with connect(showcase.dba) as db:
        db.execute("SELECT reel.hide_collection('default', 'loader')")
        Pgreel(PGREEL_DSN=showcase.loader)(
            "load", showcase.folder / "new", "--collection", "open", "--jobs", 1, *FEATURES
        )
        db.execute("SELECT reel.reveal_collection('default')")
        assert scalar(db, SECURED) == 0
        db.execute(
            """SET client_min_messages = error;
               SELECT reel.add_example('pictured', 1::bigint);
               SELECT reel.judge('thing', (SELECT max(shot_id) FROM reel.shots))"""
        )
        db.execute(
            """INSERT INTO reel.speech (video_id, start_s, end_s, text)
               SELECT video_id, 0, 2, 'a thing' FROM reel.files;
               INSERT INTO reel.screen_text (video_id, start_s, end_s, text, box)
               SELECT video_id, 0, 2, 'a thing', '{0,0,9,9}' FROM reel.files;
               UPDATE reel.files SET features = features || '{speech,screen_text}'"""
        )
        db.execute(f"{GOOD}; GRANT SELECT ON good TO PUBLIC")
        answers(db)  # Fills the caches as the owner, so that one which ignored the role would show.
        yield db


@contextmanager
def acting(db, user, preparation="SELECT"):
    with db.transaction(force_rollback=True):
        db.execute(preparation)
        db.execute(f"SET LOCAL SESSION AUTHORIZATION {user}")
        yield


def questions(db):
    """Every table and view, and every function: aimed at the hidden collection, at everything, and with defaults."""
    for (relation,) in db.execute(RELATIONS).fetchall():
        columns = "(collection, table_name, rows)" if relation == "reel.storage" else "t"
        yield f"SELECT {columns}::text FROM {relation} t ORDER BY 1"
    for function in db.execute(FUNCTIONS).fetchall():
        aimed = list(good_arguments(function))
        widest = [WIDEST.get(name, value) for name, value in zip(function.arguments, aimed, strict=True)]
        for arguments in (aimed, widest, widest[: function.required]):
            typed = ", ".join(f"({value})::{kind}" for value, kind in zip(arguments, function.types, strict=False))
            yield f"SELECT {sql.Identifier('reel', function.name).as_string()}({typed})::text FROM good"


def ask(db, question):
    try:
        with db.transaction(force_rollback=True):
            return [row[0] for row in db.execute(question)]
    except psycopg.Error as error:
        return error.sqlstate, re.sub(r"\d+", "N", error.diag.message_primary), error.diag.message_hint


@pytest.fixture(scope="module")
def without_it(dba):
    """The analyst's answers once the collection is really gone. Those that hold a new id or a time are None."""
    with acting(dba, "analyst", REMOVE):
        found = {question: ask(dba, question) for question in questions(dba)}
        return {question: answer if answer == ask(dba, question) else None for question, answer in found.items()}


@pytest.mark.parametrize("way", WAYS_TO_HIDE)
def test_every_table_view_and_function(dba, showcase, without_it, way):
    with acting(dba, "analyst", WAYS_TO_HIDE[way]):
        found = {question: ask(dba, question) for question in without_it}

    def leaks_in(answer, expected):
        if expected is None:
            return str(showcase.folder / "raw") in repr(answer)
        return answer != expected and "was kept, because it also has rows" not in repr(answer)

    leaks = {question: answer for question, answer in found.items() if leaks_in(answer, without_it[question])}
    assert not leaks, "\n".join(f"{q}\n  {str(a)[:300]}\n  {str(without_it[q])[:300]}" for q, a in leaks.items())
    showing = " ".join(question for question, answer in found.items() if "new.mp4" in repr(answer))
    for name in ("reel.videos", "search_image", "search_topic", "highlights", "sightings", "mentions", "search_speech"):
        assert name in showing


def test_every_route_that_reads(dba, showcase):
    ids = dict.fromkeys(["video_id", "shot_id", "keyframe_id"], 1)
    ids["example_id"] = scalar(dba, "SELECT example_id FROM reel.examples WHERE topic = 'pictured'")
    query = urlencode({"topic": "thing", "model": "motion", "k": 50, "start_s": 0})
    paths = [route.path for router in ROUTERS for route in router.routes if "GET" in route.methods]
    paths = [path.format(**ids) for path in paths if "{" not in path or "_id}" in path]

    def telling(address):
        """The routes that show a hidden path, or answer for a hidden id."""
        for path in paths:
            for scope in ("", "&collection=default"):
                try:
                    with urlopen(f"{address}api{path}?{query}{scope}") as response:
                        body = response.read()
                    is_about_it = any(map(str.isdigit, path)) and body not in (b"null", b"[]", b"{}")
                except HTTPError as error:
                    body, is_about_it = error.read(), False
                if is_about_it or any(b"%d.mp4" % number in body for number in range(3)):
                    yield path, body[:200]

    with reviewing(Pgreel(PGREEL_DSN=showcase.analyst).environment) as address:
        dba.execute(WAYS_TO_HIDE["function"])
        try:
            assert dict(telling(address)) == {}
        finally:
            dba.execute("SELECT reel.reveal_collection('default')")
        assert {"/keyframes/1/picture", "/videos/1/file", "/search"} <= dict(telling(address)).keys()


def test_the_routes_that_write_or_save(dba, showcase):
    example = scalar(dba, "SELECT example_id FROM reel.examples WHERE topic = 'pictured'")
    row = {"video_id": 1, "path": "any", "start_s": 0, "end_s": 1}
    requests = [
        *(("POST", "/files", {"rows": [row], "format": each}) for each in ("mp4", "zip", "otio", "fcpxml", "edl")),
        ("POST", "/examples", {"topic": "thing", "keyframe": 1}),
        ("POST", "/judgments", {"topic": "thing", "verdicts": [{"shot_id": 1, "relevant": True}]}),
        ("POST", "/ranges", {"topic": "thing", "video_id": 1, "ranges": [row | {"relevant": True}]}),
        ("POST", "/runs", {"run": "new", "collection": "default"}),
        ("POST", "/topic/remove", {"topic": "thing", "force": True}),
        ("DELETE", f"/examples/{example}", {}),
    ]
    with reviewing(Pgreel(PGREEL_DSN=showcase.analyst).environment) as address:
        dba.execute(WAYS_TO_HIDE["function"])
        try:
            for method, path, body in requests:
                headers = {"content-type": "application/json"}
                with pytest.raises(HTTPError) as refusal:
                    urlopen(Request(f"{address}api{path}", json.dumps(body).encode(), headers, method=method))
                message = refusal.value.read().decode()
                assert re.search("there is no|no loaded video|hidden from you", message) and "0.mp4" not in message, (
                    path,
                    message,
                )
        finally:
            dba.execute("SELECT reel.reveal_collection('default')")


def test_a_reader_gets_every_answer_and_writes_nothing(dba):
    with acting(dba, "analyst"):
        expected = answers(dba)
    with acting(dba, "reader"):
        assert answers(dba) == expected
        writable = """SELECT oid::regclass FROM pg_class
                      WHERE relnamespace::regnamespace::text ~ '^reel' AND CASE relkind
                          WHEN 'S' THEN has_sequence_privilege(oid, 'USAGE, UPDATE')
                          ELSE has_table_privilege(oid, 'INSERT, UPDATE, DELETE, TRUNCATE, MAINTAIN') END
                      UNION ALL
                      SELECT oid FROM pg_proc
                      WHERE prosecdef AND provolatile = 'v' AND has_function_privilege(oid, 'EXECUTE')"""
        assert dba.execute(writable).fetchall() == []


def sees(db, user, preparation, then="SELECT"):
    with acting(db, user, preparation):
        db.execute(then)
        return scalar(db, "SELECT EXISTS (SELECT FROM reel.videos WHERE collection = 'default')")


def test_who_sees_it(dba):
    everyone = "SELECT reel.hide_collection('default');"
    but_loaders = everyone + "SELECT reel.reveal_collection('default', 'reel_loader');"
    analyst = "SELECT reel.hide_collection('default', 'analyst');"
    users = "reader", "analyst", "loader", "dba"
    assert [sees(dba, user, everyone) for user in users] == [False, False, False, True]
    assert [sees(dba, user, but_loaders) for user in users] == [False, False, True, True]
    assert [sees(dba, user, analyst) for user in users] == [True, False, True, True]
    assert not sees(dba, "analyst", analyst, then="SET LOCAL ROLE reel_analyst")
    assert sees(dba, "dba", analyst, then="SET LOCAL ROLE reel_analyst")
    assert sees(dba, "analyst", analyst + "SELECT reel.reveal_collection('default', 'analyst')")
    assert not sees(dba, "ana", analyst + "ALTER ROLE analyst RENAME TO ana")
    with acting(dba, "dba", but_loaders):
        assert dba.execute("TABLE reel.hidden_collections").fetchall() == [("default", ["public"], ["reel_loader"])]


@pytest.mark.parametrize(
    ("user", "statement", "message"),
    [
        ("loader", "SELECT reel.reveal_collection('default')", "only the owner"),
        ("loader", "UPDATE reel.collections SET hidden_from = NULL", "only the owner"),
        ("analyst", "SELECT reel.remove_topic('thing', force => true)", "hidden from you"),
        ("analyst", "SELECT reel.remove_run('first')", "hidden from you"),
        ("analyst", "INSERT INTO reel.sound_labels VALUES (1, true)", "row-level security"),
        ("dba", "SELECT reel.hide_collection('default', 'dba')", "bypasses"),
        ("dba", "SELECT reel.hide_collection('default', 'loader')", "as a member of 'reel_loader'"),
        ("dba", "SELECT reel.hide_collection('default', 'nobody')", "no role named"),
        ("dba", "SELECT reel.hide_collection('nothing')", "no collection named"),
    ],
)
def test_refusals(dba, user, statement, message):
    hide = "SELECT reel.hide_collection('default'), reel.reveal_collection('default', 'reel_loader')"
    with acting(dba, user, hide), pytest.raises(psycopg.Error, match=message):
        dba.execute(statement)


def test_hiding_outlasts_a_removal_a_new_feature_set_and_an_upgrade(admin, admin_dsn):
    add_video(admin, collection="secret")
    admin.execute("SELECT reel.hide_collection('secret'); SELECT reel.remove_collection('secret')")
    add_described(admin, [[1]], collection="secret")
    admin.execute("CREATE VIEW mine AS TABLE reel.videos; GRANT SELECT ON mine TO reel_loader")
    counts = "SELECT (SELECT count(*) FROM reel_features.set_1), (SELECT count(*) FROM mine) AS videos"
    for _ in range(2):
        assert admin.execute(counts).fetchone() == (1, 1)
        with acting(admin, "reel_loader"):
            assert admin.execute(counts).fetchone() == (0, 0)
            with pytest.raises(errors.InsufficientPrivilege, match="hidden from reel_loader"):
                admin.execute("SELECT reel._add_collection('secret')")
        admin.execute("COMMENT ON TABLE reel.alembic_version IS 'another build'")
        schema.upgrade(admin_dsn)


def test_a_dbas_policies_are_neither_defeated_nor_switched_off(admin):
    add_video(admin, collection="a"), add_video(admin, collection="b"), add_video(admin, collection="c")

    def seen():
        with acting(admin, "reel_analyst"):
            return scalar(admin, "SELECT count(DISTINCT video_id) FROM reel.keyframes")

    admin.execute("SELECT reel.hide_collection('a')")
    admin.execute("CREATE POLICY own ON reel.files USING (collection <> 'b')")
    assert seen() == 1
    admin.execute("SELECT reel.reveal_collection('a')")
    assert seen() == 2
    admin.execute("ALTER TABLE reel.files DISABLE ROW LEVEL SECURITY")
    assert (seen(), scalar(admin, SECURED)) == (3, 0)


def test_hiding_covers_tables_and_views_of_any_owner(admin):
    add_described(admin, [[1]], collection="secret")
    with admin.transaction(force_rollback=True):
        admin.execute(
            """CREATE ROLE second_dba SUPERUSER;
               ALTER TABLE reel_features.set_1 OWNER TO second_dba; ALTER VIEW reel.videos OWNER TO second_dba;
               SELECT reel.hide_collection('secret'); SET LOCAL SESSION AUTHORIZATION reel_analyst"""
        )
        assert [scalar(admin, f"SELECT count(*) FROM {name}") for name in ("reel_features.set_1", "reel.videos")] == [
            0,
            0,
        ]
