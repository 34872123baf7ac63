import signal
import threading

import pytest

from pgreel_extension.runtime.threads import side_by_side


def blocked():
    return signal.pthread_sigmask(signal.SIG_BLOCK, [])


def test_only_the_calling_thread_takes_signals_and_no_other_is_left():
    before, threads = blocked(), threading.active_count()
    assert all({signal.SIGINT, signal.SIGALRM, signal.SIGUSR1} <= mask for mask in side_by_side([blocked] * 8))
    assert (blocked(), threading.active_count()) == (before, threads)


def test_results_keep_their_order_and_errors_come_through():
    assert side_by_side(lambda n=n: n for n in range(20)) == [*range(20)]
    with pytest.raises(ZeroDivisionError):
        side_by_side([lambda: 1, lambda: 1 / 0])


def test_no_other_thread_frees_what_belongs_to_the_server(admin):
    """Closing a cursor there raises a server error, which jumps into the main thread's stack."""
    admin.execute("""DO LANGUAGE plpython3u $$
import gc
from pgreel_extension.runtime.threads import side_by_side
cycle = [plpy.cursor("SELECT * FROM generate_series(1, 9)")]
cycle.append(cycle)
del cycle
side_by_side([lambda: [[] for _ in range(2 * gc.get_threshold()[0])]])
assert gc.isenabled()
$$""")
