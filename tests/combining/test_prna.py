import random

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.rows import add_video


@pytest.fixture(scope="module")
def shots(module_db):
    """Videos of 1 to 700 shots, with scenes, in two collections."""
    rng = random.Random(1)
    for count, collection in [(700, "a"), (75, "a"), (10, "a"), (1, "a"), (30, "b")]:
        video = add_video(module_db, [rng.randint(1, 400) / 25 for _ in range(count)], collection)
        starts = sorted({1, *rng.sample(range(1, count + 1), count // 25)})
        for number, first in enumerate(starts, 1):
            module_db.execute(
                """WITH c AS (INSERT INTO reel.scenes (video_id, number, start_s, end_s)
                              VALUES (%s, %s, 0, 0) RETURNING *)
                   UPDATE reel.shots s SET scene_id = c.scene_id FROM c
                   WHERE s.video_id = c.video_id AND s.number >= %s""",
                [video.video_id, number, first],
            )
    query = "SELECT s.*, end_s - start_s AS length, collection FROM reel.shots s JOIN reel.files USING (video_id)"
    return sorted(module_db.execute(query))


def plain_scores(shots, seeds, within_scene):
    scores = {}
    for seed in set(seeds):
        for shot in shots:
            near = shot.scene_id == seed.scene_id if within_scene else shot.video_id == seed.video_id
            if near and shot not in seeds:
                scores[shot.shot_id] = scores.get(shot.shot_id, 0) + shot.length / abs(shot.number - seed.number)
    return scores


@given(st.data(), st.sampled_from([0, 1, 3, 40, 1000]), st.booleans(), st.booleans())
def test_equals_a_plain_computation(module_db, shots, data, k, within_scene, fill):
    seeds = data.draw(st.lists(st.sampled_from(shots) | st.sampled_from(shots[690:]), max_size=5))
    seed_ids = list(dict.fromkeys(seed.shot_id for seed in seeds))
    scores = plain_scores(shots, seeds, within_scene)
    collections = {seed.collection for seed in seeds} or {"a", "b"}
    others = [s for s in shots if s not in seeds and s.shot_id not in scores and s.collection in collections and fill]
    longest = [shot.shot_id for shot in sorted(others, key=lambda shot: -shot.length)]

    query = "SELECT * FROM reel.prna(%s::bigint[], %s, %s, %s)"
    hits = module_db.execute(query, [[seed.shot_id for seed in seeds], k, within_scene, fill]).fetchall()

    assert [hit.rank for hit in hits] == list(range(1, min(k, len(seed_ids) + len(scores) + len(longest)) + 1))
    assert len({hit.shot_id for hit in hits}) == len(hits)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    first, middle, last = (
        hits[: len(seed_ids)],
        hits[len(seed_ids) :][: len(scores)],
        hits[len(seed_ids) + len(scores) :],
    )
    assert [hit.shot_id for hit in first] == seed_ids[:k]
    assert [hit.score for hit in middle] == pytest.approx([scores[hit.shot_id] for hit in middle])
    assert [hit.score for hit in middle] == pytest.approx(sorted(scores.values(), reverse=True)[: len(middle)])
    length = {shot.shot_id: shot.length for shot in shots}
    assert {hit.shot_id for hit in last} <= set(longest)
    assert [length[hit.shot_id] for hit in last] == pytest.approx([length[each] for each in longest[: len(last)]])


def test_a_worked_example(db):
    a, b, c, d, e = add_video(db, [6, 1, 2, 4, 1]).shot_ids
    hits = db.execute("SELECT * FROM reel.prna(%s)", [[e, c]]).fetchall()
    assert [hit.shot_id for hit in hits] == [e, c, d, a, b]
    assert [hit.score for hit in hits[2:]] == pytest.approx([4 / 1 + 4 / 1, 6 / 2 + 6 / 4, 1 / 1 + 1 / 3])
    assert (hits[2].start_s, hits[2].time_s, hits[2].end_s) == (9, 11, 13)


def test_filters_apply_before_the_top_k(module_db, shots):
    def found(arguments):
        query = f"SELECT shot_id FROM reel.prna(ARRAY[{shots[0].shot_id}], 2, fill => true, {arguments})"
        return [row.shot_id for row in module_db.execute(query)]

    far, elsewhere = shots[600].shot_id, shots[701].shot_id
    assert found(f"shot_ids => ARRAY[{elsewhere}, {far}]") == [far, elsewhere]
    assert found("video_ids => '{}'") == []
    in_b = sorted((shot for shot in shots if shot.collection == "b"), key=lambda shot: -shot.length)
    assert found("collection => 'b'") == [shot.shot_id for shot in in_b[:2]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("'{99}'", "there is no shot 99"),
        ("'{1,NULL}'", "there is no shot NULL"),
        ("NULL", "cannot be NULL"),
        ("'{1}', -1", "cannot be -1"),
        ("'{1}', within_scene => true", "shot 1 belongs to no scene"),
    ],
)
def test_refuses(db, arguments, message):
    add_video(db)
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT * FROM reel.prna({arguments})")
