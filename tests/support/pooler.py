"""PgBouncer in transaction mode, in front of the standalone server."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager

import pytest
from filelock import FileLock

from pgreel.database.server.places import Places, readable_by_all, server_account
from support.standalone import PASSWORD

# With round-robin and several sessions, each transaction gets another session than the one before.
SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {users}
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
"""


def _program():
    """The one on PATH, or else Debian's, unpacked into the cache so that no service is installed."""
    if found := shutil.which("pgbouncer"):
        return found, {}
    folder = Places.default().cache / "tests" / "pgbouncer"
    program = folder / "usr/sbin/pgbouncer"
    with readable_by_all():
        (folder / "partial").mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "fetching"):
            if not program.exists() and os.geteuid() == 0 and shutil.which("apt-get"):
                apt = ["apt-get", "-qy", "-o", "DPkg::Lock::Timeout=300", "-o", f"Dir::Cache::archives={folder}"]
                download = [*apt, "install", "--download-only", "--no-install-recommends", "pgbouncer"]
                if subprocess.run(download).returncode:
                    subprocess.run([*apt, "update"])
                    subprocess.run(download)
                for package in [*folder.glob("lib*.deb"), *folder.glob("pgbouncer*.deb")]:
                    subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
    if not program.exists():
        pytest.skip("pgbouncer is not on PATH, and could not be fetched from Debian")
    return program, {"LD_LIBRARY_PATH": os.pathsep.join(map(str, folder.glob("**/lib/*-linux-*")))}


@contextmanager
def pooling(server):
    """Yield a function that turns one of the server's DSNs into the pooler's."""
    program, environment = _program()
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    users, settings = server.folder / "users.txt", server.folder / "pgbouncer.ini"
    with readable_by_all():
        users.write_text("".join(f'"{user}" "{PASSWORD}"\n' for user in ("dba", "loader")))
        settings.write_text(SETTINGS.format(server_port=server.port, port=port, users=users))
    account = server_account()
    identity = {"user": account.pw_uid, "group": account.pw_gid} if account else {}
    with subprocess.Popen([program, "--quiet", settings], env=environment, **identity) as process:
        try:
            while not _listens(port):
                assert process.poll() is None
                time.sleep(0.02)
            yield lambda dsn: dsn.replace(f":{server.port}/", f":{port}/")
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
