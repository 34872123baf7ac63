"""The compiled score, against its definition in plain NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.query import OPINION_PART, RECORD
from pgreel_extension.runtime.errors import InputError


def made_up_query(random, part_sizes, negatives, extreme):
    """Two parts make an example."""
    parts = np.repeat(np.arange(len(part_sizes)), part_sizes)
    records = np.zeros(len(parts) + negatives, RECORD)
    records["vector"] = 127 if extreme else random.normal(0, 25, (len(records), 256)).clip(-127, 127)
    records["color"] = random.integers(100, 150, (len(records), 3))
    records["place"] = random.integers(0, 6, (len(records), 2))
    records["weight"] = random.uniform(0.01, 0.1, len(records))
    records["example"] = np.append(parts // 2 + 1, np.full(negatives, -1))
    records["part"][: len(parts)] = parts % 2
    return records


def defined_score(records, cells):
    signs, colors = cells.signs().reshape(-1, 256), cells.data[:, 32:]
    vectors = records["vector"].astype(float)
    cosines = vectors @ signs.T / np.linalg.norm(vectors, axis=1, keepdims=True) / 16
    rivals = cosines[records["example"] < 0].max(axis=0, initial=-1)
    records, cosines = records[records["example"] > 0], cosines[records["example"] > 0]
    cosines = np.minimum(cosines, 2 * cosines - rivals)
    best = cosines.argmax(axis=1)
    unlike = np.linalg.norm((colors[best] - records["color"].astype(float)) * [0.3, 1, 1], axis=1) / 25
    votes = records["weight"] * (cosines.max(axis=1).clip(0) * (0.8 + 0.2 * np.exp(-unlike))) ** 3
    places = np.array([records["place"] @ [1j, 1], best % cells.columns + 1j * (best // cells.columns)])
    sums = dict.fromkeys(records["example"], 0.0)
    for example, part in set(records[["example", "part"]].tolist()):
        own = (records["example"] == example) & (records["part"] == part)
        if total := votes[own].sum():
            (here, crossed), (_, there) = abs(np.cov(places[:, own], aweights=votes[own], ddof=0))
            sums[example] += total * (0.6 + 0.4 * crossed / np.sqrt((here + 0.1) * (there + 0.1)))
    return np.mean(np.square(list(sums.values()))) ** (1 / 6)


@given(
    seed=st.integers(0, 2**32 - 1),
    part_sizes=st.lists(st.integers(1, 40), min_size=1, max_size=6),
    negatives=st.sampled_from([0, 0, 1, 32, 45]),
    rows=st.integers(1, 28),
    columns=st.integers(1, 24),
)
def test_the_score_is_as_defined(seed, part_sizes, negatives, rows, columns):
    random = np.random.default_rng(seed)
    records = made_up_query(random, part_sizes, negatives, extreme=False)
    cells = Cells.read(random.bytes(35 * rows * columns), columns)
    assert Query(records.tobytes()).score(cells) == pytest.approx(defined_score(records, cells), abs=1e-5)


def test_the_largest_products_do_not_overflow():
    records = made_up_query(np.random.default_rng(0), [3], 0, extreme=True)
    cells = Cells.read(b"\xff" * 35 * 4, 2)
    assert Query(records.tobytes()).score(cells) == pytest.approx(defined_score(records, cells))


@given(seed=st.integers(0, 2**32 - 1), count=st.integers(1, 70), weight=st.sampled_from([1e-45, 1e-30, 1e-9, 1]))
def test_any_bytes_that_pass_for_a_query_give_a_number_and_a_box(seed, count, weight):
    random = np.random.default_rng(seed)
    records = np.frombuffer(random.bytes(count * RECORD.itemsize), RECORD).copy()
    records["weight"], records["example"][0] = weight, 0
    records["part"] %= OPINION_PART
    records["vector"][:: 1 + seed % 5] = -128 * (seed % 2)
    query, cells = Query(records.tobytes()), Cells.read(random.bytes(35 * 672), 1 if seed % 3 else 672)
    assert 0 <= query.score(cells) < np.inf
    assert ((query.locate(cells) >= 0) & (query.locate(cells) <= 1)).all()


def test_a_query_that_would_fill_the_memory_is_refused():
    record = made_up_query(np.random.default_rng(0), [1], 0, extreme=False).tobytes()
    with pytest.raises(InputError, match="not an object query"):
        Query(record * 60_001)
