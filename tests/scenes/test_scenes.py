"""Grouping shots into scenes."""

import itertools

import cv2
import iscc_samples
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.scenes import links
from pgreel_extension.scenes.advanced_color import advanced_dominant_color, runs_of_color
from support.footage import scenery, write_video
from support.rows import add_video


def by_camera(cameras, length_s=5.0):
    """Scenes of shots that are as alike as real ones from one camera if their letters are the same, else unrelated."""
    letters, starts_s = np.array(list(cameras)), length_s * np.arange(len(cameras))
    scenes = links.linked_scenes(
        np.arange(len(cameras)),
        starts_s,
        starts_s + length_s,
        lambda a, b: np.where(letters[a] == letters[b], 0.6, -0.3),
    )
    return "|".join("".join(letters[np.equal(scenes, scene)]) for scene in sorted(set(scenes)))


@pytest.mark.parametrize(
    "scenes", ["a", "a|b|c", "aba", "abab|cdcd", "ababxabab|c|ddd", "abcabc|dede", "aa|bbbbbbb|aa"]
)
def test_shot_and_reverse_shot_stay_together(scenes):
    assert by_camera(scenes.replace("|", "")) == scenes


def test_a_brief_insert_is_no_scene():
    assert by_camera("aaaaaxbbbbb", length_s=1).count("|") == 1


def test_a_look_that_a_whole_film_shares_does_not_join_its_scenes():
    settings, starts_s = np.arange(120) // 10, 5.0 * np.arange(120)
    scenes = links.linked_scenes(
        np.arange(120), starts_s, starts_s + 5, lambda one, other: np.where(settings[one] == settings[other], 0.5, 0.1)
    )
    assert scenes == (settings + 1).tolist()


def test_long_takes_are_not_compared_keyframe_by_keyframe():
    shot_of, starts_s, compared = np.repeat(np.arange(4), 2000), 6000.0 * np.arange(4), []

    def evidence(one, other):
        compared.append(len(one))
        return np.where(shot_of[one] // 2 == shot_of[other] // 2, 0.6, -0.3)

    assert links.linked_scenes(shot_of, starts_s, starts_s + 6000, evidence) == [1, 1, 2, 2]
    assert sum(compared) < 2 * len(shot_of)


@given(st.integers(0, 2**32), st.integers(1, 10), st.sampled_from([0.5, 3, 12]))
def test_the_division_has_the_most_votes(seed, count, longest_s):
    random = np.random.default_rng(seed)
    shot_of = np.repeat(np.arange(count), random.integers(1, 4, count))
    times = np.cumsum(random.uniform(0.1, longest_s, count + 1))
    evidence = random.normal(random.uniform(-0.4, 0), 0.2, (len(shot_of), len(shot_of)))
    link = {
        frozenset((i, j)): evidence[shot_of == i][:, shot_of == j].max() - links.FADING * (times[i] - times[j + 1])
        for j, i in itertools.combinations(range(count), 2)
    }

    def votes(scenes):
        total = 0
        for _, group in itertools.groupby(range(count), scenes.__getitem__):
            shots = list(group)
            total -= links.BRIEF_COST * max(0, 1 - (times[shots[-1] + 1] - times[shots[0]]) / links.BRIEF_S)
            for i, side in itertools.product(shots, (-1, 1)):
                if mine := [link[frozenset((i, j))] for j in shots if 0 < side * (j - i) <= links.REACH]:
                    total += min(max((max(mine) + np.mean(mine)) / 2, links.VOTES[0]), links.VOTES[1])
        return total

    found = links.linked_scenes(shot_of, times[:-1], times[1:], lambda one, other: evidence[one, other])
    divisions = (np.cumsum([1, *cuts]).tolist() for cuts in itertools.product((0, 1), repeat=count - 1))
    assert votes(found) == pytest.approx(max(map(votes, divisions)))


def test_the_advanced_color_is_that_of_the_colorful_pixels():
    picture = np.repeat(np.linspace(0, 120, 90).astype(np.uint8), 160 * 3).reshape(90, 160, 3)
    assert advanced_dominant_color(picture) == [0, 0, 0]
    picture[:20, :30] = (10, 60, 120)
    assert advanced_dominant_color(picture) == [0, 128, 255]


def test_smoothing_removes_outlying_colors():
    assert runs_of_color([[[color]] for color in "aabaacdcdcdeee"]) == [1] * 5 + [2] * 6 + [3] * 3


@pytest.fixture(scope="module")
def episode(tmp_path_factory):
    """Three shots of a photograph in reds, a black one, and three of shapes in blues."""
    photograph = cv2.resize(read_picture(iscc_samples.images("jpg")[0].read_bytes()), (320, 180))
    reds, blues = (photograph * [1, 0.3, 0.2]), [scenery(seed) * [0.1, 0.3, 1] for seed in (3, 4, 3)]
    shots = [[picture.astype(np.uint8)] * 45 for picture in (reds, reds[:, ::-1], reds, 0 * reds, *blues)]
    folder = tmp_path_factory.mktemp("episode")
    (folder / "shots.csv").write_text("start_s,end_s\n" + "".join(f"{1.8 * n},{1.8 * (n + 1)}\n" for n in range(7)))
    return (
        write_video(folder / "episode.mp4", [frame for frames in shots for frame in frames]),
        "--shots",
        folder / "shots.csv",
    )


def test_a_load_stores_scenes_and_every_method_finds_them(module_db, module_pgreel, episode):
    def stored():
        return module_db.execute(
            """SELECT c.number, c.start_s::numeric(3, 1)::text, c.end_s::numeric(3, 1)::text, count(*)
               FROM reel.scenes c JOIN reel.shots USING (scene_id) GROUP BY scene_id ORDER BY 1"""
        ).fetchall()

    module_pgreel("load", *episode, "--features", "color")
    assert stored() == [(1, "0.0", "7.2", 4), (2, "7.2", "12.6", 3)]
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="without the feature 'object'"):
        module_db.execute("SELECT reel.store_scenes(1, 'object')")
    before = scalar(module_db, "SELECT max(scene_id) FROM reel.scenes")
    module_pgreel("load", *episode, "--features", "object")
    assert scalar(module_db, "SELECT min(scene_id) FROM reel.scenes") > before
    for method in ("object", "color", "layout", "advanced_color"):
        assert scalar(module_db, "SELECT reel.store_scenes(1, %s)", [method]) == 2
        assert stored() == [(1, "0.0", "7.2", 4), (2, "7.2", "12.6", 3)], method


def test_one_shot_is_one_scene_and_mistakes_are_named(db):
    video = add_video(db, [3])
    assert db.execute("SELECT * FROM reel.group_shots(%s)", video[:1]).fetchall() == [(video.shot_ids[0], 1)]
    for arguments, message in (("99", "no video 99"), ("NULL", "no video NULL"), ("1, 'adc'", "no scene method named")):
        with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
            db.execute(f"SELECT reel.store_scenes({arguments})")
