"""The pairing behind reel.followed_by, beside a comparison of all pairs."""

from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.ranking import sequences


def hit(rank, video_id, shot, offset):
    times = {"start_s": 2 * shot, "end_s": 2 * shot + 2, "time_s": 2 * shot + offset}
    return {"rank": rank, "video_id": video_id, "shot_id": 100_000 * video_id + shot, **times}


# A spoken line may begin before its shot, and one shot may have several hits.
hits = st.lists(
    st.builds(hit, st.integers(1, 9), st.integers(1, 2), st.integers(0, 6), st.sampled_from([-1, 0, 0.5, 1.5])),
    max_size=25,
)


def gap(a, b):
    return b["time_s"] - a["time_s"] if a["shot_id"] == b["shot_id"] else b["start_s"] - a["end_s"]


@given(hits, hits, st.sampled_from([0, 1, 2, 5, float("inf")]))
def test_the_best_follower_is_among_the_pairs(first, second, within_s):
    pairs = list(sequences.follower_pairs(first, second, within_s))
    for number, a in enumerate(first, 1):
        following = [
            b for b in second if b["video_id"] == a["video_id"] and b["time_s"] > a["time_s"] and gap(a, b) <= within_s
        ]
        found = [second[j - 1] for i, j in pairs if i == number]
        assert all(b in following for b in found)
        best = [min(((b["rank"], gap(a, b)) for b in each), default=None) for each in (found, following)]
        assert best[0] == best[1]


def test_ten_times_the_hits_are_not_a_hundred_times_the_work(monkeypatch):
    compared, best_two = [], sequences._best_two
    monkeypatch.setattr(sequences, "_best_two", lambda hits: compared.append(len(hits)) or best_two(hits))

    def work(count):
        compared.clear()
        many = [hit(1 + shot * 7919 % count, 1, shot, 1) for shot in range(count)]
        assert len(list(sequences.follower_pairs(many, many, float("inf")))) == count - 1
        return sum(compared)

    assert work(3000) < 16 * work(300)
