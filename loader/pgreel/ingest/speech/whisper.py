"""Whisper on CTranslate2: from up to 30 s of sound to its language and its timed words."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from scipy.fft import rfft
from tokenizers import Tokenizer

from pgreel.ingest.transcripts import Word
from pgreel.media.decoding.sound import Samples
from pgreel.media.footage import SOUND_RATE
from pgreel_extension.runtime.errors import InputError

UNSPACED_LANGUAGES = ("zh", "ja", "th", "lo", "my", "km")

_FFT, _HOP, _FRAMES = 400, 160, 3000
_POSITION_S = 0.02
_MOST_TOKENS = 224
_LOOPING_COMPRESSION = 2.4  # This limit and the next are the publisher's.
_UNSURE_LOG_CHANCE = -1.0
_SURE_OF_LANGUAGE = 0.8


@dataclass
class Heard:
    """What the model made of one window. Times count from its start."""

    language: str
    words: list[Word]
    is_broken: bool
    """It repeats itself, or ran out of tokens."""
    is_unsure: bool


class Whisper:
    def __init__(self, archive: bytes, threads: int) -> None:
        with zipfile.ZipFile(io.BytesIO(archive)) as packed:
            files = {name: packed.read(name) for name in packed.namelist()}
        self._filters = np.frombuffer(files.pop("mel_filters"), "<f4").reshape(-1, _FFT // 2 + 1)
        self._tokenizer = Tokenizer.from_str(files.pop("tokenizer.json").decode()).compile()
        self._model = ctranslate2.models.Whisper("whisper", files=files, compute_type="int8", intra_threads=threads)

    def listen(self, sounds: Sequence[Samples], language: str | None, evidence: dict[str, float]) -> list[Heard]:
        """Transcribe windows together. `evidence` sums how much of each language the video has had so far."""
        if language and self._ids(language) == [None]:
            raise InputError(f"Whisper does not know the language {language!r}")
        spectra = np.stack([self._spectrum(sound) for sound in sounds])
        encoded = self._model.encode(ctranslate2.StorageView.from_array(spectra))
        languages = [language] * len(sounds) if language else self._languages(encoded, sounds, evidence)
        starts = [self._ids("startoftranscript", each, "transcribe") for each in languages]
        prompts = [start + self._ids("notimestamps") for start in starts]
        results = self._model.generate(encoded, prompts, beam_size=1, return_scores=True)
        [end] = self._ids("endoftext")
        heard = []
        for number, result in enumerate(results):
            tokens = [token for token in result.sequences_ids[0] if token < end]
            text = self._tokenizer.decode(tokens).encode()
            is_broken = len(tokens) >= _MOST_TOKENS - 1 or len(text) > _LOOPING_COMPRESSION * len(zlib.compress(text))
            words = []
            if text.strip() and not is_broken:
                own = ctranslate2.StorageView.from_array(np.asarray(encoded)[number : number + 1])
                [aligned] = self._model.align(own, starts[number], [tokens], len(sounds[number]) // _HOP)
                words = self._words(tokens, aligned.alignments, languages[number])
            heard.append(Heard(languages[number], words, is_broken, result.scores[0] < _UNSURE_LOG_CHANCE))
        return heard

    def _ids(self, *names: str) -> list[Any]:
        return [self._tokenizer.token_to_id(f"<|{name}|>") for name in names]

    def _spectrum(self, sound: Samples) -> NDArray[np.float32]:
        """The publisher's log-mel spectrogram."""
        padded = np.pad(np.pad(sound, (0, _FRAMES * _HOP - len(sound))), _FFT // 2, "reflect")
        frames = np.lib.stride_tricks.sliding_window_view(padded, _FFT)[::_HOP][:_FRAMES]
        power = np.abs(rfft(frames * np.hanning(_FFT + 1)[:-1].astype(np.float32))) ** 2
        levels = np.log10(np.maximum(self._filters @ power.T, 1e-10))
        return ((np.maximum(levels, levels.max() - 8) + 4) / 4).astype(np.float32)

    def _languages(self, encoded: Any, sounds: Sequence[Samples], evidence: dict[str, float]) -> list[str]:
        """A window has its own language if the model is sure of it, and otherwise the video's."""
        detected = [[(name[2:-2], chance) for name, chance in each] for each in self._model.detect_language(encoded)]
        for sound, chances in zip(sounds, detected, strict=True):
            for name, chance in chances:
                evidence[name] = evidence.get(name, 0) + chance * len(sound) / SOUND_RATE
        return [
            chances[0][0]
            if chances[0][1] >= _SURE_OF_LANGUAGE
            else max(chances, key=lambda each: each[1] * evidence[each[0]])[0]
            for chances in detected
        ]

    def _words(self, tokens: list[int], alignment: list[tuple[int, int]], language: str) -> list[Word]:
        """A token lasts from the first position that is aligned with it to the first of the next token."""
        numbers, positions = np.array(alignment).T
        times = positions[np.searchsorted(numbers, np.arange(len(tokens) + 1)).clip(max=len(numbers) - 1)] * _POSITION_S
        words: list[Word] = []
        first = 0
        for last in range(1, len(tokens) + 1):
            text = self._tokenizer.decode(tokens[first:last])
            if text.endswith("\ufffd") and last - first < 4 and last < len(tokens):
                continue  # The token ends within a character.
            text, is_spoken = re.sub("[\ufffd\0]", "", text), any(map(str.isalnum, text))
            begins = text.startswith(" ") or (is_spoken and language in UNSPACED_LANGUAGES and not text.isascii())
            if begins or not words:
                words.append(Word(text, float(times[first]), float(times[last])))
            else:  # Punctuation is aligned with the pause after a word, so it adds no time.
                word = words[-1]
                words[-1] = Word(word.text + text, word.start_s, float(times[last]) if is_spoken else word.end_s)
            first = last
        return words
