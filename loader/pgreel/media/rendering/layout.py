"""Where each clip lies in a film."""

import itertools
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from pgreel.media.rendering.clips import Clip


class Slot(NamedTuple):
    """A clip's place in the film, in frames. It shares its first and last frames with its neighbors in a crossfade."""

    clip: Clip
    start: int
    end: int
    fade_in: int
    fade_out: int


def lay_out(clips: Sequence[Clip], rate: Fraction, crossfade_s: float) -> list[Slot]:
    """A crossfade takes at most half of either clip."""
    lengths = [clip.length(rate) for clip in clips]
    fades = [0, *(min(round(crossfade_s * rate), min(pair) // 2) for pair in itertools.pairwise(lengths)), 0]
    slots, end = [], 0
    for clip, length, (fade_in, fade_out) in zip(clips, lengths, itertools.pairwise(fades), strict=True):
        end += length - fade_in
        slots.append(Slot(clip, end - length, end, fade_in, fade_out))
    return slots
