"""Where the embedded server keeps things, and which account runs it."""

from __future__ import annotations

import hashlib
import os
import pwd
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from pgreel.common.messages import say
from pgreel.database.connection import Connection
from pgreel_extension.runtime.errors import PgreelError

POSTGRES_MAJOR = 18
PYTHON_MINOR = f"{sys.version_info.major}.{sys.version_info.minor}"
ACCOUNT = "pgreel"


def short_hash(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:12]


@dataclass(frozen=True)
class Places:
    home: Path
    """One database: the user's data."""
    cache: Path
    """Programs and libraries, shared by every home and safe to delete while no server runs."""

    @classmethod
    def default(cls) -> Places:
        # The server never runs as root, so it cannot read root's own cache.
        cache = platformdirs.site_cache_dir("pgreel") if os.geteuid() == 0 else platformdirs.user_cache_dir("pgreel")
        home = os.environ.get("PGREEL_HOME") or platformdirs.user_data_dir("pgreel")
        cache = os.environ.get("PGREEL_CACHE") or cache
        return cls(Path(home).expanduser().resolve(), Path(cache).expanduser().resolve())

    @property
    def runtime(self) -> Path:
        """PostgreSQL, with a Python of the loader's minor version so that both run the same libraries."""
        return self.cache / f"postgresql{POSTGRES_MAJOR}-python{PYTHON_MINOR}"

    @property
    def cluster(self) -> Path:
        return self.home / "cluster"

    @property
    def log(self) -> Path:
        return self.home / "server.log"

    @property
    def sockets(self) -> Path:
        """Outside the home, because a socket's path may have only 107 bytes."""
        return Path("/tmp") / f"pgreel-{os.geteuid()}-{short_hash(str(self.home))}"


def server_account() -> pwd.struct_passwd | None:
    """The account to switch to: none for an ordinary user; for root, a system account that is made on first use."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam(ACCOUNT)
    except KeyError:
        say(f"PostgreSQL does not run as root: adding the system account {ACCOUNT} for it.")
    options = ["--system", "--no-create-home", "--home-dir", "/nonexistent", "--shell", "/bin/false"]
    try:
        subprocess.run(["useradd", *options, ACCOUNT], env={"PATH": "/usr/sbin:/sbin:/usr/bin:/bin"}, check=False)
        return pwd.getpwnam(ACCOUNT)
    except (OSError, KeyError):
        raise PgreelError(f"could not add the account {ACCOUNT}; add it, or run pgreel as an ordinary user") from None


def make_private(directory: Path) -> None:
    """Make a directory that only the server's account can enter, and refuse one that somebody else prepared."""
    account = server_account()
    directory.mkdir(mode=0o700, exist_ok=True)
    found = directory.lstat()
    owners = {os.geteuid(), account.pw_uid} if account else {os.geteuid()}
    if not stat.S_ISDIR(found.st_mode) or found.st_uid not in owners:
        raise PgreelError(f"{directory} belongs to another user; pgreel needs it for itself")
    directory.chmod(0o700)
    if account:
        os.chown(directory, account.pw_uid, account.pw_gid)


@contextmanager
def readable_by_all() -> Iterator[None]:
    """For writing programs, which the server's account must read whatever root's umask is."""
    previous = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(previous)


def describe(connection: Connection) -> str:
    """Name a database for the user, without credentials."""
    info, places = connection.info, Places.default()
    if info.host == str(places.sockets):
        return f"the embedded database in {places.home}"
    return f"database {info.dbname} at {info.host}:{info.port}"
