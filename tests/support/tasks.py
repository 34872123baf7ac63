"""Work for the tests of the process pool, which must be importable by its workers."""

import os
import signal
import time


def misbehave(task, threads, report):
    report(None if task == "wait" else 0)
    if task == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep({"hang": 600, "wait": 4}.get(task, 0))
    return threads
