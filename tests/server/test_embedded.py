import os
import shutil
import signal
import stat
import subprocess
import sys
import time
from dataclasses import replace

import pytest

from pgreel.database.server import programs
from pgreel.database.server.embedded import Server
from pgreel.database.server.places import Places
from support.command import Pgreel


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    """A long, awkward home under a folder that nobody else may enter."""
    private = tmp_path_factory.mktemp("private")
    private.chmod(0o700)
    server = Server(replace(Places.default(), home=private / ("it's a $HOME, 100% " + "long " * 25) / "日本語"))
    yield server
    server.stop()
    assert stat.S_IMODE(private.stat().st_mode) == 0o700


@pytest.fixture
def pgreel(embedded):
    return Pgreel(PGREEL_HOME=embedded.places.home)


def one(pgreel, query):
    return next(iter(pgreel.rows("sql", query)[0].values()))


def test_commands_that_start_it_at_once_share_one_server(embedded, pgreel):
    commands = [pgreel.start("sql", "SELECT pg_postmaster_start_time(), reel.version()") for _ in range(3)]
    answers = {command.communicate()[0] for command in commands}
    assert [command.returncode for command in commands] == [0, 0, 0]
    assert len(answers) == 1
    assert embedded.running()


def test_it_is_unprivileged_and_listens_on_a_private_socket_only(embedded, pgreel):
    assert one(pgreel, "SHOW listen_addresses") == ""
    assert one(pgreel, "SHOW server_version").startswith("18.")
    assert stat.S_IMODE(embedded.places.sockets.stat().st_mode) == 0o700
    assert (embedded.places.cluster / "data" / "postmaster.pid").stat().st_uid != 0


def test_psql_connects_by_the_printed_url(pgreel):
    url = pgreel("db", "url").stdout.strip()
    assert subprocess.check_output([programs.find("psql"), url, "-XAtc", "SELECT 6 * 7"], text=True) == "42\n"
    assert "42" in pgreel("sql", input="SELECT 6 * 7;").stdout


def test_after_a_crash_a_strangers_pid_is_neither_trusted_nor_signalled(embedded, pgreel):
    pgreel("sql", "CREATE TABLE survivor AS SELECT 7 AS n")
    os.kill(embedded.pid(), signal.SIGKILL)
    while embedded.running():
        time.sleep(0.05)
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as stranger:
        pid_file = embedded.places.cluster / "data" / "postmaster.pid"
        pid_file.write_text("\n".join([str(stranger.pid), *pid_file.read_text().split("\n")[1:]]))
        assert "not running" in pgreel("db", "stop").stderr
        assert one(pgreel, "TABLE survivor") == 7
        assert stranger.poll() is None
        stranger.communicate(b"\n")


def test_it_recovers_when_its_socket_is_cleaned_away(embedded, pgreel):
    pgreel("db", "start")
    shutil.rmtree(embedded.places.sockets)
    assert one(pgreel, "SELECT 1") == 1


def test_status_starts_nothing(embedded, pgreel):
    pgreel("db", "start")
    assert all(check["ok"] for check in pgreel.rows("db", "status"))
    pgreel("db", "stop")
    assert pgreel.rows("db", "status")[0]["found"].startswith("stopped")
    assert not embedded.running()


def test_a_socket_folder_that_is_a_link_is_refused(embedded, pgreel, tmp_path):
    pgreel("db", "stop")
    embedded.places.sockets.symlink_to(tmp_path)
    try:
        assert "belongs to another user" in pgreel("db", "start", status=1).stderr
    finally:
        embedded.places.sockets.unlink()
