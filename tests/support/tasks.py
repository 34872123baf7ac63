"""Work for the tests of the process pool, which must be importable by its workers."""

import os
import signal
import time


def misbehave(task, threads, report):
    if task == "chatty":
        time.sleep(0.7)
    report(None if task == "wait" else 0)
    if task == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep({"hang": 600, "wait": 4, "slow": 1.5}.get(task, 0))
    return threads
