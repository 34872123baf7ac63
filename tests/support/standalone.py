"""A server as a DBA sets one up: PostgreSQL 17, TCP, passwords, pgvector in its own schema, unprivileged logins."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
from filelock import FileLock

from pgreel.database import extension
from pgreel.database.server.places import (
    PYTHON_MINOR,
    Places,
    make_private,
    readable_by_all,
    server_account,
    short_hash,
)
from pgreel.database.server.runtime import install_postgres
from support.command import Pgreel

PASSWORD = "s3cret-word"


def installation():
    """A PostgreSQL 17 into which `pgreel db install` has put today's files. Tests change them, so none is shared."""
    cache = Places.default().cache
    owner = PYTHON_MINOR + __file__ + os.environ.get("PYTEST_XDIST_WORKER", "gw0")
    prefix = cache / "tests" / f"postgresql17-{short_hash(owner)}"
    with readable_by_all():
        prefix.mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "lock"):  # The downloads are shared.
            install_postgres(prefix, 17, cache / "packages")
        with FileLock(prefix / "lock"):
            stamp = prefix / "pgreel-digest"
            if not stamp.exists() or stamp.read_text() != extension.digest():
                Pgreel()("db", "install", "--pg-config", prefix / "bin" / "pg_config")
                stamp.write_text(extension.digest())
        make_private(prefix / "compiled")
    return prefix


class Standalone:
    def __init__(self):
        self.prefix = installation()
        self.folder = Path(tempfile.mkdtemp(prefix="pgreel-test-", dir="/tmp"))
        make_private(self.folder)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def url(self, database="pgreel", user="dba"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def run(self, program, *arguments):
        account = server_account()
        environment = {"PATH": os.defpath, "PYTHONHOME": self.prefix, "NUMBA_CACHE_DIR": self.prefix / "compiled"}
        environment |= {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
        identity = {"user": account.pw_uid, "group": account.pw_gid} if account else {}
        command = [self.prefix / "bin" / program, "-D", self.folder / "data", *map(str, arguments)]
        subprocess.run(command, env=environment, cwd="/", check=True, stdout=subprocess.DEVNULL, **identity)

    def launch(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        options += " -c wal_level=logical -c wal_retrieve_retry_interval=100ms"
        self.run("pg_ctl", "start", "--wait", "--log", self.folder / "log", "-o", options)

    def create(self):
        """A running cluster that knows nothing of pgreel."""
        secret = self.folder / "password"
        secret.write_text(PASSWORD)
        secret.chmod(0o644)
        self.run("initdb", "-U", "dba", "-A", "scram-sha-256", "--pwfile", secret, "-E", "UTF8", "--locale", "C", "-N")
        self.launch()
        self.execute("postgres", "CREATE DATABASE pgreel")

    def add_logins(self):
        for user in ("loader", "analyst", "reader"):
            self.execute("postgres", f"CREATE USER {user} PASSWORD '{PASSWORD}' IN ROLE reel_{user}")

    def start(self):
        self.create()
        self.execute("pgreel", 'CREATE SCHEMA "Vector Types"; CREATE EXTENSION vector SCHEMA "Vector Types"')
        Pgreel()("db", "upgrade", "--dsn", self.url())
        self.add_logins()

    def execute(self, database, statement):
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            connection.execute(statement)

    def stop(self):
        if (self.folder / "data" / "postmaster.pid").exists():
            self.run("pg_ctl", "stop", "--mode", "immediate")
        shutil.rmtree(self.folder)
