"""Shots and keyframes."""

import itertools
import weakref

import numpy as np
import pytest

from pgreel.media.analysis import analyze
from pgreel.media.footage import GivenShot
from pgreel.media.shots import segmenting
from pgreel.media.shots.keyframes import Candidate
from pgreel_extension.runtime.errors import InputError
from support.encoding import apart, encode, follow
from support.footage import take


def small(seed, frames, speed=0.5):
    return take(seed, frames, 128, 72, speed)


def blend(one, other):
    shares = np.linspace(0, 1, len(one) + 2)[1:-1]
    return [np.uint8((1 - share) * a + share * b) for share, a, b in zip(shares, one, other, strict=True)]


@pytest.fixture
def found_in(tmp_path):
    return lambda frames, rate=25, **options: follow(encode(tmp_path / "a.mp4", frames, rate=rate), **options)


@pytest.mark.parametrize("seed", range(4))
def test_cuts_however_rapid_and_every_shot_has_keyframes(found_in, seed):
    random = np.random.default_rng(seed)
    lengths = random.choice([2, 3, 5, 12, 40], 14).tolist()
    found = found_in([frame for n, length in enumerate(lengths) for frame in small(100 * seed + n, length)])
    assert [shot.end_frame for shot in found.shots] == list(itertools.accumulate(lengths))
    for shot, keyframe in zip(found.shots, found.keyframes, strict=True):
        assert shot.start_frame <= keyframe.frame < shot.end_frame


def test_cuts_between_plain_colors(found_in):
    colors = [(255, 0, 0), (0, 0, 255), (0, 0, 0), (255, 255, 255), (0, 128, 0)]
    found = found_in([np.full((72, 128, 3), color, np.uint8) for color in colors for _ in range(25)])
    assert found.cuts == [25, 50, 75, 100]
    assert [keyframe.frame // 25 for keyframe in found.keyframes] == [0, 1, 3, 4]


@pytest.mark.parametrize(("length", "rate"), [(3, 25), (10, 25), (25, 25), (60, 25), (60, 60)])
def test_a_dissolve_is_one_boundary_and_gives_no_keyframe(found_in, length, rate):
    one, other = small(1, 30 + length), small(2, 30 + length)
    found = found_in(one[:30] + blend(one[30:], other[:length]) + other[length:], rate)
    assert [30 <= cut <= 30 + length for cut in found.cuts] == [True]
    assert not any(30 + length / 4 < keyframe.frame < 30 + 3 * length / 4 for keyframe in found.keyframes)


Y, X = np.mgrid[-36:36, -64:64]
EDGES = {"right": X, "up": -Y, "diagonal": X + Y, "doors": abs(X), "iris": -np.hypot(X, Y), "clock": np.arctan2(-X, Y)}


@pytest.mark.parametrize("length", [10, 25, 50])
@pytest.mark.parametrize("edge", EDGES)
def test_a_wipe_is_one_boundary_and_gives_no_keyframe(found_in, edge, length):
    one, other = small(1, 30 + length), small(2, 30 + length)
    times = np.interp(EDGES[edge], (EDGES[edge].min(), EDGES[edge].max()), (0, length))[..., None]
    found = found_in(one[:30] + [np.where(times <= n, other[n], one[30 + n]) for n in range(length)] + other[length:])
    assert [30 <= cut <= 30 + length for cut in found.cuts] == [True]
    assert not any(30 + length / 4 < keyframe.frame < 30 + 3 * length / 4 for keyframe in found.keyframes)


@pytest.mark.parametrize("width", [10, 30])
def test_something_that_passes_in_front_is_no_wipe(found_in, width):
    frames = small(1, 80)
    for number, frame in enumerate(frames):
        frame[:, max(0, 4 * number - 80 - width) : max(0, 4 * number - 80)] = 30
    assert found_in(frames).cuts == []


@pytest.mark.parametrize(("level", "pause", "shots"), [(0, 1, 2), (0, 20, 2), (0, 75, 3), (255, 2, 2)])
def test_a_fade_is_one_boundary_and_a_long_pause_a_shot(found_in, level, pause, shots):
    one, other, blank = small(1, 40), small(2, 40), [np.full((72, 128, 3), level, np.uint8)]
    found = found_in(
        one[:28] + blend(one[28:], blank * 12) + blank * pause + blend(blank * 12, other[:12]) + other[12:]
    )
    assert len(found.shots) == shots
    assert all(28 <= cut <= 52 + pause for cut in found.cuts)
    assert all(keyframe.picture.std() > 20 for keyframe in found.keyframes)


@pytest.mark.parametrize(
    "gains", [[255], [90], [255, 255, 255], [250, 150, 80, 30], [-255], [120, 0, 0, 120, 0, 0, 120]]
)
def test_flashes_and_dropouts_are_no_cuts(found_in, gains):
    frames = small(1, 50)
    for number, gain in enumerate(gains, 20):
        frames[number] = np.uint8(np.clip(frames[number].astype(int) + gain, 0, 255))
    assert found_in(frames).cuts == []


def test_fast_jerky_motion_and_a_light_switch_are_no_cuts(found_in):
    pan = small(1, 400, speed=1)
    assert found_in(pan[::10]).cuts == []
    assert found_in([frame for frame in pan[::12] for _ in range(3)]).cuts == []
    assert found_in(pan[:20] + [frame // 2 for frame in pan[20:40]]).cuts == []


@pytest.mark.parametrize(
    ("frames", "expected"),
    [
        (49, [24]),
        (50, [20, 25, 29]),
        (125, [20, 62, 104]),
        (126, [20, 31, 63, 94, 105]),
        (250, [20, 62, 125, 187, 229]),
    ],
)
def test_the_papers_keyframes(found_in, frames, expected):
    source = small(1, frames)
    keyframes = found_in(source).keyframes
    assert [keyframe.frame for keyframe in keyframes] == pytest.approx(expected, abs=2)
    for keyframe in keyframes:
        assert keyframe.time_s == keyframe.frame / 25
        assert apart(keyframe.picture, source[keyframe.frame][8:-8, 8:-8]) < 10


def test_an_unchanging_take_gets_only_five_and_a_visitor_one_more(found_in):
    frames = small(1, 1) * 1500
    assert [each.frame for each in found_in(frames).keyframes] == pytest.approx([20, 375, 750, 1125, 1479], abs=32)
    visited = frames[0].copy()
    visited[20:60, 50:66] ^= 128
    frames[500:550] = [visited] * 50
    assert any(500 <= keyframe.frame < 550 for keyframe in found_in(frames).keyframes)


def test_a_moving_take_is_covered_from_a_bounded_number_of_frames(tmp_path, monkeypatch):
    alive, most, times = weakref.WeakSet(), [], []

    def counted(*arguments):
        alive.add(candidate := Candidate(*arguments))
        most.append(len(alive))
        return candidate

    monkeypatch.setattr(segmenting, "Candidate", counted)
    there = small(1, 500)
    path = encode(tmp_path / "a.mp4", (there + there[::-1]) * 3)
    footage = analyze(path, on_keyframe=lambda keyframe: times.append(keyframe.time_s))
    gaps = np.diff([0, *times, footage.duration_s])
    assert 0 < gaps.min() <= gaps.max() <= 4
    assert len(times) <= 44
    assert max(most) < 100


@pytest.mark.parametrize("size", [(320, 180), (2400, 1350)])
def test_threads_and_a_later_pass_give_the_same_pictures(tmp_path, size):
    path = encode(tmp_path / "a.mp4", take(1, 6, *size) + take(2, 6, *size))
    first = follow(path).keyframes
    for again in (follow(path, threads=4), follow(path, keyframes=[keyframe.frame for keyframe in first])):
        for one, other in zip(first, again.keyframes, strict=True):
            assert (one.frame, one.time_s, one.area) == (other.frame, other.time_s, other.area)
            assert np.array_equal(one.picture, other.picture)


def test_given_shots_are_fitted_to_frames_and_may_leave_gaps(found_in):
    given = [GivenShot(0, 0.41, "a"), GivenShot(0.41, 0.44, "b"), GivenShot(0.99, 2.5, "c")]
    found = found_in(small(1, 30) + small(2, 20), shots=given)
    assert [(shot.start_frame, shot.end_frame, shot.name) for shot in found.shots] == [
        (0, 10, "a"),
        (10, 11, "b"),
        (25, 50, "c"),
    ]
    assert ([keyframe.frame for keyframe in found.keyframes], found.damage) == ([4, 10, 37], None)


def test_given_shots_past_the_end_are_reported(found_in):
    assert "before 1 of its given shots" in found_in(small(1, 25), shots=[GivenShot(0, 5), GivenShot(5, 9)]).damage
    with pytest.raises(InputError, match="none of its given shots"):
        found_in(small(1, 25), shots=[GivenShot(5, 9)])


def test_a_screen_recording_with_few_frames_has_a_keyframe_for_each_picture(tmp_path):
    frames = [small(1, 1)[0].copy() for _ in range(8)]
    for number, frame in enumerate(frames):
        frame[20:50, 14 * number : 14 * number + 14] = 255
    found = follow(encode(tmp_path / "a.mkv", frames, times=[0, 1, 20, 21, 40, 41, 60, 61]))
    assert found.cuts == []
    assert {1, 3, 5} <= {keyframe.frame for keyframe in found.keyframes}


def test_a_slide_show_of_one_frame_a_picture(found_in):
    assert found_in([small(seed, 1)[0] for seed in range(6)], rate=1).cuts == [1, 2, 3, 4, 5]


@pytest.mark.parametrize(("seed", "speed"), [(0, 1), (2, 2), (4, 3)])
def test_a_long_pan_is_no_dissolve(found_in, seed, speed):
    assert found_in(take(seed, 550, 160, 90, speed)).cuts == []


@pytest.mark.parametrize("right", [80, 110])
def test_a_cut_between_slides_with_one_layout(found_in, right):
    slides = [np.full((72, 128, 3), level, np.uint8) for level in (255, 160)]
    slides[0][20:50, 50:80], slides[1][20:50, 50:right] = (255, 0, 0), (0, 0, 255)
    assert found_in([slides[0]] * 25 + [slides[1]] * 25).cuts == [25]
