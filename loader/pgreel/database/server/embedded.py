"""Starting and stopping the embedded server.

Every server process inherits an open, locked descriptor of the cluster's directory. The lock tells whether a server
is alive without trusting a pid, which after a crash or a reboot may be a stranger's. Under root, the descriptor is
also how the unprivileged server reaches a directory whose parents it cannot enter.
"""

from __future__ import annotations

import fcntl
import json
import os
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote

from pgreel.common.files import written_whole
from pgreel.common.messages import say
from pgreel.database import extension
from pgreel.database.server.places import Places, make_private, server_account
from pgreel_extension import __version__
from pgreel_extension.runtime.errors import PgreelError
from pgreel_migrations import state

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from pgreel.database.server.runtime import Runtime

NAME = "pgreel"
"""Of the superuser and of the database."""

PATIENCE_S = 600
"""How long recovery after a crash, or the last checkpoint, may take."""

BUSY_S = 3
"""How long a restart waits for other sessions to finish."""
INITIAL_SETTINGS = {
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "maintenance_work_mem": "1GB",
    "max_wal_size": "4GB",
    "random_page_cost": "1.1",
    "io_combine_limit": "512kB",  # A color search reads a table larger than the shared buffers.
    "io_max_combine_limit": "512kB",
    "jit": "off",
    "log_checkpoints": "off",
}
_OTHERS = "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
_BUSY = "(state <> 'idle' OR application_name ~ '^pgreel( [a-z]+ [0-9]+)?$')"
"""A command is busy also between its statements. See `reporting_waits` for the longer names."""
_END_IDLE = f"SELECT CASE WHEN state = 'idle' THEN pg_terminate_backend(pid) END {_OTHERS}"


class Record(NamedTuple):
    """What a home remembers of its last start. A build is named by `extension.digest`."""

    running_build: str | None
    pid: int | None
    version: str | None
    """The release that the database was last upgraded to."""
    upgraded_build: str | None


class UpgradeError(PgreelError):
    """The server runs, but its database could not be upgraded."""


class Server:
    def __init__(self, places: Places | None = None) -> None:
        self.places = places or Places.default()
        self._record = self.places.home / "build.json"
        self._data = self.places.cluster / "data"
        self._socket = self.places.sockets / ".s.PGSQL.5432"

    def url(self, database: str = NAME) -> str:
        return f"postgresql://{NAME}@/{quote(database)}?host={self.places.sockets}&port=5432"

    def running(self) -> bool:
        """Whether any process of the server is alive."""
        try:
            descriptor = os.open(self.places.cluster, os.O_RDONLY)
        except FileNotFoundError:
            return False
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        finally:
            os.close(descriptor)
        return False

    def pid(self) -> int | None:
        lines = self._pid_file()
        return int(lines[0]) if lines and self.running() else None

    def runs_earlier_release(self) -> bool:
        """If so, the next `start` replaces it. 0.1.0 recorded no version."""
        record = self._recorded()
        is_earlier = record.version != __version__ and not (record.version and state.is_newer(record.version))
        return self.running() and is_earlier and record.running_build != extension.digest()

    def start(self) -> None:
        """Return once the server runs this build of pgreel, with its database upgraded.

        It refuses a home that a later release has used, and a restart that would interrupt another session.
        """
        digest = extension.digest()
        if self._accepting() and self._recorded() == Record(digest, self.pid(), __version__, digest):
            return
        from pgreel.database.server import runtime

        self.places.home.mkdir(parents=True, exist_ok=True)
        with self._lock():
            record = self._recorded()
            if record.version and state.is_newer(record.version):
                raise state.too_old(f"the embedded database in {self.places.home}", record.version)
            self._wait(lambda: self._accepting() or not self.running() or self._lost_its_socket())
            if not self._accepting() or (record.running_build, record.pid) != (digest, self.pid()):
                prepared = runtime.prepare(self.places)
                self._stop_when_idle() if self._accepting() else self._stop()
                self._launch(prepared)
                self._write_record(self._recorded()._replace(running_build=digest, pid=self.pid()))
            if self._recorded().upgraded_build != digest:
                self._upgrade()
                self._write_record(Record(digest, self.pid(), __version__, digest))

    def _upgrade(self) -> None:
        """Until this succeeds, the release that used the home before can go on using it."""
        import psycopg

        from pgreel.database import schema

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            if not connection.execute("SELECT FROM pg_database WHERE datname = %s", [NAME]).rowcount:
                connection.execute(f"CREATE DATABASE {NAME}")
        try:
            schema.upgrade(self.url())
        except PgreelError as error:
            (self.places.home / "server.json").unlink(missing_ok=True)  # Makes 0.1.0 restart the server as its own.
            raise UpgradeError(f"{error}\nMeanwhile, `pgreel sql` and `pgreel db backup` work.") from None
        self._lock_out_first_release()

    def _lock_out_first_release(self) -> None:
        """0.1.0 does not check a home's version. It stops before it changes anything if it cannot open this lock."""
        lock = self.places.home / "server.lock"
        if not lock.is_dir():
            lock.unlink(missing_ok=True)
            lock.mkdir()
            (lock / "README").write_text("This database needs pgreel 0.2.0 or later. The folder keeps 0.1.0 out.\n")

    def _stop_when_idle(self) -> None:
        """Stop the server, unless a transaction or a pgreel command is running. Idle sessions are disconnected."""
        import psycopg

        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            deadline = time.monotonic() + BUSY_S
            while busy := connection.execute(f"SELECT pid, application_name {_OTHERS} AND {_BUSY}").fetchall():
                if time.monotonic() > deadline:
                    users = ", ".join(f"process {pid} ({name or 'unnamed'})" for pid, name in busy)
                    raise PgreelError(
                        f"the embedded server must restart to run this build of pgreel, but it is in use by {users}.\n"
                        "Try again when that has ended, or end it with: pgreel db stop"
                    )
                time.sleep(0.1)
            if pid := self.pid():
                os.kill(
                    pid, signal.SIGTERM
                )  # Admits no new session, and lets a transaction that has just begun finish.
            self._wait(lambda: not connection.execute(_END_IDLE).rowcount)
        self._wait(lambda: not self.running())

    def stop(self) -> bool:
        """Stop the server, rolling back open transactions. False if it was not running."""
        if not self.running():
            return False
        with self._lock():
            self._stop()
        return True

    def _stop(self) -> None:
        if pid := self.pid():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)
        self._wait(lambda: not self.running())
        with suppress(OSError):
            self.places.sockets.rmdir()

    def _launch(self, runtime: Runtime) -> None:
        fresh = not self._data.exists()
        make_private(self.places.cluster)
        make_private(self.places.sockets)
        descriptor = os.open(self.places.cluster, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            if fresh:
                self._create_cluster(runtime, descriptor)
            for stale in (self._data / "postmaster.pid", self._socket.with_name(self._socket.name + ".lock")):
                stale.unlink(missing_ok=True)
            settings = {
                "listen_addresses": "",
                "port": "5432",
                "unix_socket_directories": str(self.places.sockets),
                "extension_control_path": f"{runtime.share}:$system",
            }
            process = self._spawn(runtime, descriptor, "postgres", "data", _as_options(settings))
        finally:
            os.close(descriptor)
        threading.Thread(target=process.wait, daemon=True).start()
        self._wait(lambda: self._accepting() or process.returncode is not None)
        if process.returncode is not None:
            raise self._failure("the embedded server did not start")

    def _create_cluster(self, runtime: Runtime, descriptor: int) -> None:
        say(f"Creating a database in {self.places.home}.")
        self._record.unlink(missing_ok=True)
        unfinished = self.places.cluster / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        # Trust is safe: the only way in is a socket in a private directory.
        options = ["--username", NAME, "--auth", "trust", "--encoding", "UTF8", "--locale", "C"]
        options += ["--locale-provider", "builtin", "--builtin-locale", "C.UTF-8", *_as_options(INITIAL_SETTINGS)]
        if self._spawn(runtime, descriptor, "initdb", unfinished.name, options).wait():
            raise self._failure("the embedded database could not be created")
        unfinished.rename(self._data)

    def _spawn(
        self, runtime: Runtime, descriptor: int, program: str, directory: str, options: list[str]
    ) -> subprocess.Popen[bytes]:
        account = server_account()
        cluster = f"/proc/self/fd/{descriptor}" if account else self.places.cluster
        self.places.log.touch(mode=0o600)
        try:
            with self.places.log.open("ab") as log:
                return subprocess.Popen(
                    [runtime.programs / program, "-D", f"{cluster}/{directory}", *options],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd="/",
                    env=runtime.environment,
                    pass_fds=[descriptor],
                    start_new_session=True,
                    user=account.pw_uid if account else None,
                    group=account.pw_gid if account else None,
                    extra_groups=[] if account else None,
                )
        except PermissionError:
            raise PgreelError(
                f"the server's account cannot run programs in {self.places.cache}; set PGREEL_CACHE to a folder "
                "where it can"
            ) from None

    def _pid_file(self) -> list[str]:
        try:
            return (self._data / "postmaster.pid").read_text(errors="replace").splitlines()
        except FileNotFoundError:
            return []

    def _ready(self) -> bool:
        return [line.strip() for line in self._pid_file()[7:]] == ["ready"]

    def _lost_its_socket(self) -> bool:
        """A cleaner of /tmp has removed it, or the home was moved under a running server."""
        return self._ready() and not self._socket.exists()

    def _accepting(self) -> bool:
        from psycopg import pq

        return self.running() and pq.PGconn.ping(self.url("postgres").encode()) == pq.Ping.OK

    def _recorded(self) -> Record:
        try:
            stored = json.loads(self._record.read_text())
        except (FileNotFoundError, ValueError):
            stored = {}
        return Record(*map(stored.get, Record._fields))  # A later release may have added fields.

    def _write_record(self, record: Record) -> None:
        with written_whole(self._record) as unfinished:
            unfinished.write_text(json.dumps(record._asdict()))

    def _lock(self) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self.places.home / "start.lock")

    def _wait(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not done():
            if time.monotonic() > deadline:
                raise self._failure(f"the embedded server has not answered for {PATIENCE_S} seconds")
            time.sleep(0.01)

    def _failure(self, what: str) -> PgreelError:
        ending = "\n".join(self.places.log.read_text(errors="replace").splitlines()[-8:])
        return PgreelError(f"{what}; {self.places.log} ends with:\n{ending}")


def _as_options(settings: dict[str, str]) -> list[str]:
    return [word for name, value in settings.items() for word in ("-c", f"{name}={value}")]
