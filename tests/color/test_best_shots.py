import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.runtime.best_shots import BestShots, candidates_of

CANDIDATES = st.tuples(st.sampled_from([0.0, 0.5, 1.0, 2.5, np.inf]), st.integers(1, 12), st.integers(1, 40))


@given(st.lists(st.lists(CANDIDATES, min_size=1, max_size=15), max_size=8), st.integers(0, 10))
def test_the_best_shots_are_those_of_a_full_sort_however_the_candidates_arrive(batches, k):
    best, nearest = BestShots(k), {}
    for batch in batches:
        if wanted := [each for each in batch if each[:2] <= (best.worst, best.worst_shot)]:
            best.add(candidates_of(*zip(*wanted, strict=True)))
    for candidate in sorted(each for batch in batches for each in batch):
        nearest.setdefault(candidate[1], candidate)
    assert [row[:3] for row in best.ranked().tolist()] == list(nearest.values())[:k]
