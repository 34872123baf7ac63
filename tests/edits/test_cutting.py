"""Planning a reel from made-up moments: no pixels and no database."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.ranking.context import unit_rows
from pgreel_extension.ranking.cut_points import FLASH_S, JOIN_S, Take
from pgreel_extension.ranking.cutting import LEAST_S, Moment, plan_reel
from pgreel_extension.ranking.repeats import RATE, shared_s

VIEWS = np.eye(64, dtype=np.float32)


def take(video_id, quality=1, duration_s=100, **known):
    return Take(video_id, video_id, 25, duration_s, quality, **known)


def moment(of, start_s, score, view=None, length_s=4, wanted=None):
    look = 0 * VIEWS[0] if view is None else VIEWS[view]
    return Moment(1000 * of.video_id + round(start_s), of, start_s, start_s + length_s, score, look, wanted)


def planned(moments, length_s, crossfade_s=0, frames_of=lambda _: None):
    clips = plan_reel(moments, length_s, crossfade_s, 1, frames_of)
    return [(clip.take.video_id, *(round(time_s, 3) for time_s in clip.range)) for clip in clips]


def footage(seed, background=0):
    """A minute from a tripod: a fixed background, and something that changes."""
    changes = np.random.default_rng(seed).normal(size=(60 * RATE, 200))
    return unit_rows(np.random.default_rng(1000 + background).normal(size=200) + 0.2 * changes).astype(np.float32)


def test_close_neighbors_in_one_shot_become_one_clip():
    video = take(1)
    assert planned([moment(video, 36, 2), moment(video, 40.16, 1, length_s=2.4)], 60) == [(1, 36, 42.56)]


def test_neighbors_in_different_shots_stay_apart():
    video = take(1, cuts=[40, 40.4])
    assert planned([moment(video, 36, 2), moment(video, 40.4, 1)], 60) == [(1, 36, 40), (1, 40.4, 44.4)]


def test_a_few_frames_of_another_shot_are_left_out():
    video = take(1, cuts=[10.32, 20.6, 21.2, 21.8, 22.4, 23])
    assert planned([moment(video, 10, 1), moment(video, 20, 5)], 60) == [(1, 10.32, 14)]


def test_a_sentence_may_finish_and_a_long_one_is_cut_between_words():
    short = take(1, sentences=[(9, 11), (13, 15)], words=[(9, 11), (13, 15)])
    assert planned([moment(short, 10, 1)], 60) == [(1, 9, 15)]
    long = take(1, sentences=[(0, 30)], words=[(9.6, 10.2), (13.8, 14.4)])
    assert planned([moment(long, 10, 1)], 60) == [(1, 9.6, 14.4)]


def test_trimming_does_not_cut_into_a_word():
    video = take(1, words=[(10.2, 10.8), (11, 13)])
    [(_, start_s, end_s)] = planned([moment(video, 10, 1)], 3)
    assert end_s - start_s == pytest.approx(3)
    assert not any(start + 0.03 < time_s < end - 0.03 for start, end in video.words for time_s in (start_s, end_s))


def test_the_reel_spreads_over_views_and_files_but_takes_nothing_spoiled():
    tripod, walk, other, pocket = map(take, range(1, 5))
    moments = [moment(tripod, 10 * n, 2.5 - n / 100, view=0) for n in range(8)]
    moments += [moment(walk, 10 * n, 2 - n / 100, view=1 + n) for n in range(8)]
    moments += [moment(other, 0, 1.6, view=20), moment(pocket, 0, -0.6, view=21)]
    assert sorted(clip[0] for clip in planned(moments, 16)) == [1, 2, 2, 3]
    assert 4 not in {clip[0] for clip in planned(moments, 60)}


def test_two_clips_of_one_view_get_another_between_them():
    first, second = take(1), take(2)
    for own, other in (first, second), (second, first):
        moments = [moment(own, 0, 2, view=0), moment(own, 20, 2, view=0), moment(other, 0, 2, view=1)]
        assert planned(moments, 12) == [(own.video_id, 0, 4), (other.video_id, 0, 4), (own.video_id, 20, 24)]


def test_a_fixed_camera_is_one_view_whoever_walks_in():
    room, garden = take(1), take(2)
    pictures = {room: footage(1), garden: footage(2, background=1)}
    moments = [moment(room, 0, 2, view=0), moment(room, 20, 2, view=1), moment(garden, 0, 1, view=2)]

    def videos(length_s):
        clips = planned(moments, length_s, frames_of=lambda each: pictures[each.take][RATE * each.start_s :][:40])
        return [clip[0] for clip in clips]

    assert (videos(8), videos(12)) == ([1, 2], [1, 2, 1])


def test_the_same_footage_is_found_at_any_offset_and_another_take_from_the_tripod_is_not():
    assert shared_s(footage(1)[:40], footage(1)[25:65]) == 1.5
    assert shared_s(footage(1)[:40], footage(1)[40:80]) == shared_s(footage(1)[:40], footage(2)[:40]) == 0


def test_a_copy_is_found_though_its_fastest_frames_differ():
    copy = footage(1)[:30]
    copy[:12] = footage(2, background=1)[:12]
    assert shared_s(footage(1)[:30], copy) == 1.8


def test_the_original_stands_in_for_its_proxy_and_excluding_it_excludes_both():
    proxy, original, again = take(1, quality=1), take(2, quality=9), take(3)
    pictures = {proxy: footage(1), original: footage(1), again: footage(2)}

    def frames_of(each):
        return pictures[each.take][RATE * each.start_s : RATE * each.end_s]

    moments = [moment(proxy, 10, 3, view=0), moment(original, 10, 2, view=0), moment(again, 10, 1, view=0)]
    assert planned(moments, 60, frames_of=frames_of) == [(2, 10, 14), (3, 10, 14)]
    moments[1].wanted, original.barred = False, [(10, 14)]
    assert planned(moments, 60, frames_of=frames_of) == [(3, 10, 14)]


def test_only_one_of_two_equal_copies_is_used():
    color, gray = take(1), take(2)
    moments = [moment(color, 0, 3), moment(color, 20, 1), moment(gray, 0, 1), moment(gray, 20, 2)]
    clips = planned(moments, 60, frames_of=lambda each: footage(1)[RATE * each.start_s :][:40])
    assert clips == [(1, 0, 4), (1, 20, 24)]


def test_a_forced_moment_stays_whole():
    video = take(1)
    moments = [moment(video, 0, 5), moment(video, 20, None, wanted=True)]
    assert planned(moments, 6) == [(1, 1, 3), (1, 20, 24)]
    assert planned(moments, 2) == [(1, 20, 24)]


def test_a_forced_moment_keeps_its_brief_shots():
    assert planned([moment(take(1, cuts=[23, 23.6]), 20, None, wanted=True)], 60) == [(1, 20, 24)]


def test_a_neighbor_that_joins_a_forced_moment_is_trimmed():
    video = take(1)
    for start_s, expected in (14, (1, 19, 24)), (26, (1, 20, 25)):
        assert planned([moment(video, start_s, 5), moment(video, 20, None, wanted=True)], 5) == [expected]


@given(st.integers(0, 10**6), st.integers(2, 60), st.sampled_from([0, 0.4, 1]))
def test_any_reel_is_clean_and_no_longer_than_asked(seed, length_s, crossfade_s):
    random, moments = np.random.default_rng(seed), []
    for video_id in range(3):
        video = take(video_id, cuts=sorted({*(random.integers(0, 2500, random.integers(40)) / 25).tolist()}))
        moments += [moment(video, start_s, random.uniform(0, 3), random.integers(8)) for start_s in range(0, 96, 2)]
    clips = plan_reel(moments, length_s, crossfade_s, 1, lambda _: None)
    total_s = sum(clip.length_s - crossfade_s for clip in clips) + crossfade_s
    assert length_s - 2 * LEAST_S < total_s < length_s + FLASH_S
    for clip in clips:
        assert clip.length_s > LEAST_S - 0.01
        edges = [clip.range[0], *clip.take.cuts_inside(*clip.range), clip.range[1]]
        assert np.diff(edges).min() > FLASH_S - 0.01
    for first, second in pairwise(sorted(clips, key=lambda clip: (clip.take.order, clip.range))):
        if first.take is second.take:
            gap = first.range[1], second.range[0]
            assert gap[0] < gap[1]
            assert gap[1] - gap[0] > JOIN_S or not first.take.is_one_shot(*gap)
