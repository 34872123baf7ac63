import subprocess
import sys
import time

from pgreel.ingest.workers import Lost, run_all
from support.tasks import misbehave


def run(tasks, cores, size=lambda task: 1):
    return dict(run_all(misbehave, tasks, size, cores, lambda task, fraction: None, patience_s=2))


def test_a_crash_or_a_hang_costs_one_task():
    assert run(["crash", "hang", "wait", "a", "b"], cores=2) == {
        "crash": Lost("its worker crashed (Killed)"),
        "hang": Lost("its worker made no progress for 2 seconds"),
        "wait": 1,
        "a": 1,
        "b": 1,
    }


def test_threads_follow_a_tasks_share_of_the_work():
    assert run([100], cores=4, size=float) == {100: 4}
    assert run([100, 101], cores=4, size=float) == {100: 2, 101: 2}


def test_the_time_that_a_load_was_paused_is_not_a_hang():
    """As after Ctrl-Z, or while the terminal takes no output."""
    pauses = [3]

    def pause(task, fraction):
        if task == "chatty" and pauses:
            time.sleep(pauses.pop())

    assert dict(run_all(misbehave, ["chatty", "slow"], len, 2, pause, patience_s=2)) == {"chatty": 1, "slow": 1}


def test_the_fork_server_ends_with_a_loader_that_had_no_work(tmp_path):
    """It holds the loader's output open, so reading that to its end would hang."""
    (tmp_path / "endless.py").write_text("import time; time.sleep(3600)")
    program = "from pgreel.ingest.workers import warm_up; warm_up('endless'); import time; time.sleep(0.5)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, timeout=120) == b""
