"""Several builds of pgreel that share one home."""

from dataclasses import replace

import psycopg
import pytest

from pgreel.database.connection import open_connection, scalar
from pgreel.database.server.embedded import Server
from pgreel.database.server.places import Places
from pgreel_extension import __version__
from pgreel_extension.images.pictures import encode_jpeg
from support.command import Pgreel
from support.footage import scenery
from support.releases import copy_today
from support.rows import add_video

METHOD = """
CREATE OR REPLACE FUNCTION reel._method_longest() RETURNS reel.search_method
LANGUAGE sql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT 'longest', NULL, 'picture', false, 'Shot length'
$$;
CREATE OR REPLACE FUNCTION reel._match_longest(examples reel._example[], scope reel._scope, k integer)
RETURNS SETOF reel._match
LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
    SELECT shot_id, end_s - start_s, NULL::bigint, NULL::float8, NULL::integer[] FROM reel.shots ORDER BY 2 DESC LIMIT k
$$;
"""


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    server = Server(replace(Places.default(), home=tmp_path_factory.mktemp("home")))
    try:
        server.start()
        with open_connection(server.url()) as db:
            add_video(db, [1, 3, 2])
        yield server
    finally:
        server.stop()


def test_a_search_method_is_one_new_file_and_is_applied_within_a_version(embedded, tmp_path):
    build = copy_today(tmp_path / "build")
    (build / "pgreel_sql/functions/search/longest.sql").write_text(METHOD)
    changed, today = (
        Pgreel(PGREEL_HOME=embedded.places.home, PYTHONPATH=build),
        Pgreel(PGREEL_HOME=embedded.places.home),
    )
    image = tmp_path / "query.jpg"
    image.write_bytes(encode_jpeg(scenery(1), 90))
    assert "of another build" in changed("db", "status", "--format", "json", status=1).stdout

    with psycopg.connect(embedded.url(), application_name="notebook") as other:
        other.execute("SELECT reel.add_example('thing', %b::bytea)", [image.read_bytes()])
        assert "(notebook)" in changed("search", image, "--method", "longest", status=1).stderr

    assert [hit["shot_id"] for hit in changed.rows("search", image, "--method", "longest")] == [2, 3, 1]
    with open_connection(embedded.url()) as db:
        found = "SELECT array_agg(shot_id ORDER BY rank) FROM reel.{}"
        assert scalar(db, found.format("search_image(%b, method => 'longest', k => 2)"), [image.read_bytes()]) == [2, 3]
        assert scalar(db, found.format("search_topic('thing', 'longest')")) == [2, 3, 1]
        assert scalar(db, found.format("search_recipe('thing', 'longest')")) == [2, 3, 1]

    assert "longest" not in [method["name"] for method in today.rows("sql", "SELECT * FROM reel.search_methods()")]


def test_an_older_pgreel_refuses_a_newer_home_and_touches_nothing(tmp_path):
    build = copy_today(tmp_path / "build")
    for file in (build / "pgreel_extension/__init__.py", build / "pgreel_extension/pgreel.control"):
        file.write_text(file.read_text().replace(__version__, "99.0.0"))
    (build / "pgreel_sql/steps/99.0.0").mkdir()
    server = Server(replace(Places.default(), home=tmp_path / "home"))
    today, refusal = Pgreel(PGREEL_HOME=server.places.home), f"this is pgreel {__version__}"
    try:
        Pgreel(PGREEL_HOME=server.places.home, PYTHONPATH=build)("db", "start")
        before = server.pid(), (server.places.home / "build.json").read_text()
        with psycopg.connect(server.url()) as other:
            other.execute("SELECT FROM reel.videos")
            for command in (["collections", "list"], ["db", "upgrade"], ["db", "upgrade", "--dsn", server.url()]):
                assert "99.0.0" in today(*command, status=1).stderr
            assert scalar(other, "SELECT reel.version()") == "99.0.0"
        assert (server.pid(), (server.places.home / "build.json").read_text()) == before
        server.stop()
        assert refusal in today("db", "start", status=1).stderr and not server.running()
    finally:
        server.stop()
