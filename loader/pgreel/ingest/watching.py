"""Loading files as they arrive in some folders, each once it is complete.

The folders are polled, because a network share sends no events for what other machines write.
"""

import fcntl
import os
import signal
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NoReturn

from pgreel.common.messages import explain, printable, say
from pgreel.database.access import connect
from pgreel.ingest.features import choose
from pgreel.ingest.finding import Found, find
from pgreel.ingest.load import Request, load
from pgreel.ingest.missing import report_missing
from pgreel.ingest.subtitles.files import Folder

SETTLE_S = 10.0
RETRY_S = 60.0

State = tuple[object, ...]
"""What changes when a file or one of its subtitle files is written."""


def keep_loading(dsn: str | None, request: Request, settle_s: float) -> NoReturn:
    """Run until interrupted. After the start, a failure is reported and the work is tried again later."""
    choose(request.features or ())
    with connect(dsn) as connection:
        connection.execute("SELECT reel._add_collection(%s)", [request.collection])
    say(printable(f"Watching {', '.join(map(str, request.paths))}. Stop with Ctrl-C."))
    watcher = Watcher(request.paths, request.exclude, settle_s)
    while True:
        started = time.monotonic()
        ready, has_losses = watcher.look()
        pause_s = max(min(1.0, settle_s / 2), 10 * (time.monotonic() - started))  # A large archive is read less often.
        try:
            if ready.files:
                load(dsn, replace(request, found=ready))
            if has_losses:
                with connect(dsn) as connection:
                    report_missing(connection, request.collection, request.paths)
            watcher.done(ready)
        except Exception as error:
            if (message := explain(error)) is None:
                raise
            say(f"Error: {message}\nTrying again in {RETRY_S:g} s.")
            pause_s = RETRY_S
        time.sleep(pause_s)


class Watcher:
    def __init__(
        self,
        paths: Sequence[Path],
        exclude: Sequence[str],
        settle_s: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._paths, self._exclude, self._settle_s, self._clock = paths, exclude, settle_s, clock
        self._seen: dict[Path, tuple[State, float]] = {}
        """Each file's state, and since when it has had it. Files' own times may come from another clock."""
        self._handled: dict[Path, State] = {}
        self._losses_due = [clock() + settle_s]
        self._looked_at = clock()
        self._unreadable: set[Path] = set()

    def look(self) -> tuple[Found, bool]:
        """The files that are complete and not yet handled, and whether it is time to check for files that are gone."""
        found = find(self._paths, self._exclude)
        for folder in found.unreadable.keys() - self._unreadable:
            say(printable(f"{folder}: {found.unreadable[folder]}"))
        self._unreadable = set(found.unreadable)
        states, now = _states(list(found.files)), self._clock()
        if self._seen.keys() != states.keys():
            self._losses_due.append(now + self._settle_s)  # By then, a file that was only moved has been loaded.
        self._handled = {path: state for path, state in self._handled.items() if path in states}
        self._seen = {
            path: self._seen[path] if path in self._seen and self._seen[path][0] == state else (state, now)
            for path, state in states.items()
        }
        ready = {
            path: found.files[path]
            for path, (state, since) in self._seen.items()
            if state != self._handled.get(path) and now >= since + self._settle_s and not _is_being_written(path)
        }
        self._looked_at = now
        return Found(ready), any(due <= now for due in self._losses_due)

    def done(self, ready: Found) -> None:
        """Note that what `look` asked for has been done. A file that failed to load is tried again when it changes."""
        self._handled |= {path: self._seen[path][0] for path in ready.files}
        self._losses_due = [due for due in self._losses_due if due > self._looked_at]


def _states(paths: list[Path]) -> dict[Path, State]:
    """Empty files are left out: a copy has only just begun."""
    folders = {folder: Folder(folder) for folder in {path.parent for path in paths}}
    return {
        path: (stamp, *((file.path, _stamp(file.path)) for file in folders[path.parent].subtitles_of(path)))
        for path in paths
        if (stamp := _stamp(path)) and stamp[0]
    }


def _stamp(path: Path) -> tuple[int, int, int] | None:
    """The change time reveals writes by a copier that sets the final size and modification time first."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns


def _is_being_written(path: Path) -> bool:
    """Whether a program has the file open for writing, as a stalled copy does. False where the system cannot tell.

    Linux refuses a read lease on such a file. Only its owner and root may ask.
    """
    if not hasattr(fcntl, "F_SETLEASE") or not path.is_file():
        return False
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    except OSError:
        return False
    try:
        # A writer that comes during the lease sends a signal. This one is ignored; the default would end the process.
        fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except OSError as error:
        return isinstance(error, BlockingIOError) and _grants_leases(os.fstat(descriptor).st_dev)
    finally:
        os.close(descriptor)
    return False


def _grants_leases(device: int) -> bool:
    """NFS and SMB also refuse a lease when the client holds no delegation, so there a refusal says nothing."""
    try:
        mounts = [line.split() for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()]
    except OSError:
        return False
    kinds = [
        fields[fields.index("-") + 1] for fields in mounts if fields[2] == f"{os.major(device)}:{os.minor(device)}"
    ]
    return not any(kind.startswith(("nfs", "cifs", "smb")) for kind in kinds)
