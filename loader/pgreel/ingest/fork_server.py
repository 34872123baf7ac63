"""The fork server's first import, which makes it exit when the loader is gone.

After a load with no work it would go on importing, and keep whoever reads the loader's output waiting. It checks on a
timer, because a process that forks must not have threads, and a forked worker does not inherit a timer.
"""

import os
import signal

_loader = int(os.environ.get("PGREEL_LOADER_PID", os.getpid()))


def _exit_if_orphaned(*_: object) -> None:
    if os.getppid() != _loader:
        os._exit(0)


if _loader != os.getpid():
    _exit_if_orphaned()
    signal.signal(signal.SIGALRM, _exit_if_orphaned)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
