"""From a sound track to lines of speech."""

import itertools
import re
from collections import deque
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from pgreel.ingest.speech import voice
from pgreel.ingest.speech.voice import STEP_S, Window
from pgreel.ingest.speech.whisper import Whisper
from pgreel.ingest.transcripts import Line, Word
from pgreel.media.decoding.sound import Samples

_BATCH = 8
"""A step of the decoder costs little more for several windows than for one."""
_SHORTEST_RETRY = round(4 / STEP_S)
_UNHEARD_STEPS = round(2 / STEP_S)
_LINE_PAUSE_S = 1.0
_LINE_LETTERS, _LINE_S = 84, 7.0  # What subtitlers allow for two rows.
_SENTENCE_END = re.compile(r"(?<!\b[A-Z])(?<!\b(?:Mr|Ms|Dr|St))(?<!\bMrs)[.?!。？！]['\"”’»]?$")


def transcribe(
    model: Whisper, sound: Samples, chances: NDArray[np.float32], language: str | None, report: Callable[[float], None]
) -> list[Line]:
    waiting = deque(voice.windows_of(chances))
    lines: list[Line] = []
    evidence: dict[str, float] = {}
    total = len(waiting)
    while waiting:
        report(max(0.0, 1 - len(waiting) / total))
        windows = [waiting.popleft() for _ in range(min(_BATCH, len(waiting)))]
        sounds = [sound[voice.steps_of(window)].ravel() for window in windows]
        for window, heard in zip(windows, model.listen(sounds, language, evidence), strict=True):
            steps, retries = voice.steps_of(window), []
            if heard.is_broken or heard.is_unsure or not heard.words:
                # The model does better on less at a time. What it still cannot make out is taken not to be speech.
                if len(steps) >= 2 * _SHORTEST_RETRY:
                    middle = voice.quietest(chances[steps], len(steps) // 3, 2 * len(steps) // 3)
                    retries = [voice.window_of(steps[:middle]), voice.window_of(steps[middle:])]
            else:
                words = [_placed(word, steps, chances) for word in _off_noises(heard.words, window, chances)]
                lines += (_line(part, heard.language) for part in _sentences(words))
                # It sometimes stops at a pause, or at a change of speaker.
                reached = max(_SHORTEST_RETRY // 4, round(heard.words[-1].end_s / STEP_S))
                if (chances[steps[reached:]] >= voice.STARTS).sum() > _UNHEARD_STEPS:
                    retries = [voice.window_of(steps[reached:])]
            waiting.extendleft(retry for retry in reversed(retries) if voice.has_voice(retry, chances))
    return sorted((line for line in lines if any(map(str.isalnum, line.text))), key=lambda line: line.start_s)


def _off_noises(words: list[Word], window: Window, chances: NDArray[np.float32]) -> list[Word]:
    """Alignment lays a sentence's first words on any noise that passed for voice before it. Move them to the rest."""
    words, own_chances, joint_s = list(words), chances[voice.steps_of(window)], 0.0
    for span, following in itertools.pairwise(window):
        joint_s += (span.end - span.start) * STEP_S
        last = sum(word.start_s + word.end_s < 2 * joint_s for word in words)
        first = max((n + 1 for n in range(last) if not words[n].text[-1:].isalnum()), default=0)
        if not (0 < last - first <= 2 and last < len(words)):
            continue
        under = own_chances[round(words[first].start_s / STEP_S) : round(joint_s / STEP_S)]
        if under.max(initial=0) < chances[slice(*following)].max():
            end_s = max(words[last].start_s, joint_s + voice.MARGIN * STEP_S)
            words[first:last] = [Word(word.text, joint_s, end_s) for word in words[first:last]]
            words[last] = words[last]._replace(start_s=min(end_s, max(joint_s, words[last].end_s)))
    return words


def _placed(word: Word, steps: NDArray[np.int64], chances: NDArray[np.float32]) -> Word:
    """A word on the video's timeline. Alignment gives each pause to a word, so keep only its longest voiced part."""
    first = min(int(word.start_s / STEP_S), len(steps) - 1)
    own = steps[first : max(first + 1, round(word.end_s / STEP_S))]
    voiced = own[chances[own] >= voice.GOES_ON]
    kept = voiced if len(voiced) else own
    run = max(np.split(kept, 1 + np.flatnonzero(np.diff(kept) > 0.3 / STEP_S)), key=len)
    return Word(word.text, float(run[0] * STEP_S), float((run[-1] + 1) * STEP_S))


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    first = 0
    for last, word in enumerate(words, 1):
        if last == len(words) or _SENTENCE_END.search(word.text) or words[last].start_s - word.end_s > _LINE_PAUSE_S:
            yield from _short_parts(words[first:last])
            first = last


def _short_parts(words: list[Word]) -> Iterator[list[Word]]:
    """Split a long sentence at a pause or a comma, preferably near its middle."""
    letters = sum(len(word.text) for word in words)
    if len(words) == 1 or (letters <= _LINE_LETTERS and words[-1].end_s - words[0].start_s <= _LINE_S):
        yield words
        return

    def merit(at: int) -> float:
        pause_s = words[at].start_s - words[at - 1].end_s
        return min(pause_s, 0.4) + 0.3 * (not words[at - 1].text[-1:].isalnum()) - 1.5 * abs(at / len(words) - 0.5)

    at = max(range(1, len(words)), key=merit)
    yield from _short_parts(words[:at])
    yield from _short_parts(words[at:])


def _line(words: list[Word], language: str) -> Line:
    text = "".join(word.text for word in words).strip()
    return Line(words[0].start_s, max(word.end_s for word in words), text, language, words)
