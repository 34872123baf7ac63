"""What the server refuses."""

import http.client
import json
import socket
import time
from urllib.parse import quote, urlsplit

import psycopg
import pytest

from pgreel_review.guards import MAX_BODY_BYTES
from support.browser import reviewing
from support.rows import add_video


@pytest.fixture(scope="module")
def ask(address):
    """Send a request exactly as given. A path that starts with a slash goes without the token."""
    parts = urlsplit(address)

    def ask(path, body=None, **headers):
        connection = http.client.HTTPConnection(parts.netloc)
        if body is not None:
            body, headers = json.dumps(body), {"Content-Type": "application/json", **headers}
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(
            "GET" if body is None else "POST", path if path[:1] == "/" else parts.path + path, body, headers
        )
        response = connection.getresponse()
        response.text = response.read().decode()
        connection.close()
        return response

    return ask


@pytest.fixture(scope="module")
def folder(tmp_path_factory, module_db):
    folder = tmp_path_factory.mktemp("footage")
    module_db.execute("INSERT INTO reel.roots VALUES ('nowhere', %s)", [str(folder)])
    return folder


def add_file(db, folder, name, text, **columns):
    (folder / name).write_text(text)
    video_id = add_video(db, name=name).video_id
    for column, value in {"size_bytes": len(text), **columns}.items():
        db.execute(f"UPDATE reel.files SET {column} = %s WHERE video_id = %s", [value, video_id])
    return video_id


def test_it_listens_on_loopback_only(address):
    assert urlsplit(address).hostname == "127.0.0.1"
    with socket.socket() as other:  # This address would be taken if the server listened on all.
        other.bind(("127.0.0.2", urlsplit(address).port))


@pytest.mark.parametrize("path", ["/", "/app.js", "/api/overview", "/wrong/", "/wrong/api/overview", "/%C3%A9/", "//"])
def test_nothing_is_served_without_the_token(ask, address, path):
    response = ask(path)
    assert (response.status, "token" in response.text) == (403, True)
    assert urlsplit(address).path.strip("/") not in response.text + str(response.headers)


def test_the_token_must_be_whole(ask, address):
    root = urlsplit(address).path.rstrip("/")
    assert [ask(f"{each}/api/overview").status for each in (root, root[:-1], root + "x")] == [200, 403, 403]


def test_each_start_has_its_own_token_and_removes_its_files(address, module_pgreel, tmp_path):
    with reviewing(module_pgreel.environment | {"TMPDIR": str(tmp_path)}) as other:
        assert urlsplit(other).path != urlsplit(address).path
        assert list(tmp_path.glob("pgreel-review-*"))
    assert not list(tmp_path.glob("pgreel-review-*"))


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:9000", 200), ("example.test", 403), ("127.0.0.1.example.test", 403), ("localhost@example.test", 403)],
)
def test_the_host_is_checked(ask, host, status):
    assert ask("api/overview", Host=host).status == status


@pytest.mark.parametrize("origin", ["http://example.test", "null", "http://127.0.0.1:1", "http://127.0.0.1"])
def test_another_origin_can_neither_read_nor_write(ask, module_db, origin):
    assert ask("api/overview", Origin=origin).status == 403
    assert ask("api/examples", {"topic": "planted", "phrase": "a"}, Origin=origin).status == 403
    assert not module_db.execute("SELECT FROM reel.topics WHERE name = 'planted'").fetchall()


def test_the_page_may_load_only_its_own_files(ask):
    response = ask("")
    assert "default-src 'self'" in response.headers["content-security-policy"]
    assert response.headers["x-content-type-options"] == "nosniff"


def test_an_upload_past_the_limit_is_refused_unread(ask):
    assert ask("api/images", {}, Content_Length=str(MAX_BODY_BYTES + 1)).status == 413
    assert ask("api/images", {}, Transfer_Encoding="chunked").status in (400, 411)


def test_an_upload_that_breaks_off_leaves_no_traceback(module_pgreel):
    with reviewing(module_pgreel.environment) as address:
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        headers = {"Content-Length": "9", "Expect": "100-continue"}
        connection.request("POST", f"{urlsplit(address).path}api/images", headers=headers)
        assert b"100 Continue" in connection.sock.recv(100)
        connection.close()


@pytest.mark.parametrize(
    "path", ["../server.py", "..%2Fserver.py", "%2e%2e/server.py", "api/images/..%2F..%2Fserver.py"]
)
def test_a_path_cannot_leave_the_static_folder(ask, path):
    assert ask(path).status == 404


def test_only_a_loaded_file_is_served_and_only_while_it_is_the_same(ask, module_db, folder):
    loaded = add_file(module_db, folder, "a.mp4", "0123456789")
    assert ask(f"api/videos/{loaded}/file", Range="bytes=2-4").text == "234"

    (folder / "private.txt").write_text("a private note")
    (folder / "a.mp4").unlink()
    (folder / "a.mp4").symlink_to("private.txt")
    refusals = {
        loaded: "has changed",
        add_file(module_db, folder, "b.mp4", "a private note", status="failed"): "no loaded video",
        add_file(
            module_db, folder, "c.mp4", "a private note", root=None, relative_path=str(folder / "c.mp4")
        ): "no file",
        999: "no loaded video",
    }
    for video_id, reason in refusals.items():
        for route in "file", "still", "preview?start_s=0":
            response = ask(f"api/videos/{video_id}/{route}")
            assert response.status in (400, 409) and reason in response.text


def test_a_loaded_file_is_never_served_as_a_page(ask, module_db, folder):
    video_id = add_file(module_db, folder, "page.html", "<p>text")
    assert ask(f"api/videos/{video_id}/file").headers["content-type"] == "application/octet-stream"


@pytest.mark.parametrize(
    ("path", "body", "reason"),
    [
        ("api/videos?k=1&collection=nothing", None, "no collection named"),
        ("api/videos?k=1&collection=%00", None, "NUL"),
        ("api/videos?k=1001&collection=a", None, "k: "),
        (f"api/videos/{2**63}", None, "video_id: "),
        (f"api/videos/1/shots?k=1&after={2**40}", None, "out of range"),
        ("api/videos/1/preview?start_s=nan", None, "start_s: "),
        ("api/keyframes/999999/picture", None, "no keyframe"),
        ("api/examples/999999/picture", None, "no example"),
        ("api/search?k=1", None, "one of"),
        ("api/search?k=1&keyframe=1&box=1,2,3", None, "box: "),
        ("api/search?k=1&topic=" + quote("'); SELECT 1; -- %s \\"), None, "no topic named"),
        ("api/search?k=1&phrase=a&box=1,2,3,4", None, "a box goes with"),
        ("api/examples", {"topic": "a", "phrase": "a", "keyframe": 1}, "one of"),
        ("api/examples", {"topic": "a"}, "one of"),
        ("api/examples", {"topic": " ", "phrase": "a"}, "one line"),
        ("api/examples", {"topic": "\ud800", "phrase": "a"}, "nicode"),
        ("api/judgments", {"topic": "nothing", "verdicts": [], "elapsed_s": 1}, "no topic named"),
        ("api/runs", {"run": "a"}, "no topic has been judged"),
        ("api/reel?length_s=601", None, "length_s: "),
        ("api/files", {"format": "csv", "rows": []}, "rows: "),
        ("api/topic/rename", {"topic": "nothing", "name": "a"}, "no topic named"),
    ],
)
def test_wrong_input_gets_its_reason(ask, path, body, reason):
    response = ask(path, body)
    assert response.status == 400 and reason in json.loads(response.text)["detail"]


def test_an_export_does_not_replace_another_kind_of_run(ask, module_db):
    module_db.execute("INSERT INTO reel.runs (name, recipe) VALUES ('precious', 'best')")
    assert "already a run" in ask("api/runs", {"run": "precious", "replace": True}).text


def test_it_stops_cleanly_while_a_paused_video_holds_a_connection(module_pgreel, module_db, folder):
    video_id = add_file(module_db, folder, "long.mp4", "0" * 50_000_000)
    with reviewing(module_pgreel.environment) as address:
        connection = http.client.HTTPConnection(urlsplit(address).netloc)
        connection.request("GET", f"{urlsplit(address).path}api/videos/{video_id}/file")
        response = connection.getresponse()
    assert response.status == 200
    connection.close()


def test_a_taken_port_is_reported(address, module_pgreel):
    assert "cannot listen on port" in module_pgreel("review", "--port", urlsplit(address).port, status=1).stderr


def test_lost_connections_are_replaced(ask, module_db):
    ask("api/overview")
    module_db.execute("""SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                         WHERE datname = current_database() AND application_name = 'pgreel review'""")
    assert ask("api/overview").status == 200


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_an_abandoned_search_is_canceled(address, module_dsn, module_db):
    parts = urlsplit(address)
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND relation = 'reel.topics'::regclass"
    with psycopg.connect(module_dsn) as blocker:
        blocker.execute("LOCK reel.topics")
        connection = http.client.HTTPConnection(parts.netloc)
        connection.request("GET", f"{parts.path}api/search?topic=a&k=1")
        wait_until(lambda: module_db.execute(waiting).fetchall())
        connection.close()
        wait_until(lambda: not module_db.execute(waiting).fetchall())
