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
from typing import TYPE_CHECKING
from urllib.parse import quote

from pgreel.database import extension
from pgreel.messages import say
from pgreel.server.places import Places, make_private, server_account
from pgreel_extension.errors import PgreelError

if TYPE_CHECKING:
    from filelock import BaseFileLock

    from pgreel.server.runtime import Runtime

NAME = "pgreel"
"""Of the superuser and of the database."""

PATIENCE_S = 600
"""How long recovery after a crash, or the last checkpoint, may take."""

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


class Server:
    def __init__(self, places: Places | None = None) -> None:
        self.places = places or Places.default()
        self._record = self.places.home / "server.json"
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

    def start(self) -> None:
        """Return once the server runs, with its database at this version of pgreel."""
        digest = extension.digest()
        if self._accepting() and self._recorded().get("digest") == digest:
            return
        from pgreel.database import schema
        from pgreel.server import runtime

        self.places.home.mkdir(parents=True, exist_ok=True)
        with self._lock():
            self._wait(lambda: self._accepting() or not self.running() or self._lost_its_socket())
            if self._accepting() and self._recorded().get("digest") == digest:
                return
            prepared = runtime.prepare(self.places)
            imports = prepared.environment["PYTHONPATH"]
            if not self._accepting() or self._recorded().get("imports") != imports:
                self._stop()
                self._launch(prepared)
            if self._recorded().get("digest") != digest:
                schema.create_database(self.url("postgres"), NAME)
                schema.upgrade(self.url())
            self._record.write_text(json.dumps({"digest": digest, "imports": imports}))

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

    def _recorded(self) -> dict[str, str]:
        """What the last complete start set up."""
        try:
            return json.loads(self._record.read_text())
        except (FileNotFoundError, ValueError):
            return {}

    def _lock(self) -> BaseFileLock:
        from filelock import FileLock

        return FileLock(self.places.home / "server.lock")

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
