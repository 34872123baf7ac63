import itertools
import threading

import pytest

from pgreel.media.decoding.ahead import ahead


@pytest.mark.parametrize("most", [0, 1, 5, 100])
def test_items_keep_their_order(most):
    assert list(ahead(iter(range(1000)), most)) == list(range(1000))


def test_an_error_reaches_the_consumer():
    with pytest.raises(ZeroDivisionError):
        list(ahead((1 / n for n in range(50, -1, -1)), 16))


@pytest.mark.parametrize("most", [0, 32])
def test_closing_stops_the_thread_within_its_bound(most):
    counter, threads = itertools.count(), threading.active_count()
    items = ahead(counter, most)
    assert next(items) == 0
    items.close()
    assert threading.active_count() == threads
    assert next(counter) <= most + 3 * 8
