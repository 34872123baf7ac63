"""Transcribing: the handling of windows with a scripted model, and a real load."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from pgreel.ingest.load import Request, load
from pgreel.ingest.transcripts import Word
from pgreel_extension.runtime.errors import InputError
from support.footage import take, write_video

pytest.importorskip("ctranslate2")
from pgreel.ingest.speech import voice
from pgreel.ingest.speech.transcribing import transcribe
from pgreel.ingest.speech.whisper import Heard


def chances_of(*stretches):
    """From pairs of seconds and the chance of a voice."""
    return np.concatenate(
        [np.full(round(length_s / voice.STEP_S), chance, np.float32) for length_s, chance in stretches]
    )


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.floats(0.3, 70), st.sampled_from([0, 0.4, 1])), min_size=1, max_size=10))
def test_windows_hold_all_voice_once(stretches):
    chances = chances_of(*stretches)
    windows = voice.windows_of(chances)
    steps = np.concatenate([[], *map(voice.steps_of, windows)])
    assert all(len(voice.steps_of(window)) <= voice.WINDOW for window in windows) and (np.diff(steps) > 0).all()
    assert set(np.flatnonzero(chances == 1)) <= set(steps)


class Scripted:
    def __init__(self, *answers):
        self.answers, self.lengths_s = list(answers), []

    def listen(self, sounds, language, evidence):
        self.lengths_s += [round(len(sound) / 16_000) for sound in sounds]
        answers = [self.answers.pop(0) for _ in sounds]
        return [Heard("en", [Word(*word) for word in words or ()], words is None, False) for words in answers]


def lines_from(model, chances):
    lines = transcribe(model, np.zeros((len(chances), voice.STEP), np.float32), chances, None, lambda fraction: None)
    return [(round(line.start_s), line.text) for line in lines]


def test_words_return_to_their_place_and_not_to_a_noise():
    chances = chances_of((10, 0), (1, 1), (20, 0), (0.5, 0.6), (20, 0), (1, 1), (5, 0))
    words = [(" Mr.", 0, 0.9), (" Li.", 0.9, 1.4), (" A", 2.2, 2.7), (" quest.", 2.7, 4.5)]
    assert lines_from(Scripted(words), chances) == [(10, "Mr. Li."), (51, "A quest.")]


def test_a_loop_or_an_early_stop_is_tried_again():
    model = Scripted(None, [(" One.", 0, 3)], [(" Three.", 0, 9)], [(" Two.", 0, 7)])
    assert lines_from(model, chances_of((9.8, 1), (0.4, 0), (9.8, 1))) == [(0, "One."), (3, "Two."), (10, "Three.")]
    assert model.lengths_s == [20, 10, 10, 7]


def test_a_wrong_setting_is_refused(tmp_path, dsn, monkeypatch):
    monkeypatch.setenv("PGREEL_SPEECH_SIZE", "huge")
    with pytest.raises(InputError, match="choose from tiny, base, small"):
        load(dsn, Request([write_video(tmp_path / "a.mp4", take(1, 5))], "default", features=["speech"]))


def test_only_a_voice_without_subtitles_is_transcribed(shared_data, tmp_path, db, dsn):
    def sources():
        assert load(dsn, Request([tmp_path], "default", features=["speech"], jobs=1))
        return scalar(db, "SELECT array_agg(DISTINCT source) FROM reel.speech")

    for file in (shared_data / "speech/subtitled").glob("w3c_keyboard.*"):
        shutil.copy(file, tmp_path)
    write_video(tmp_path / "noise.mp4", take(1, 25), 5, np.random.default_rng(0).normal(0, 0.1, 80_000))
    write_video(tmp_path / "mute.mp4", take(2, 5))
    assert sources() == ["subtitles"]
    (tmp_path / "w3c_keyboard.en.vtt").unlink()
    assert sources() == ["whisper-base"]
    [line] = db.execute("""SELECT * FROM reel.mentions('"navigating website"')""")
    assert (line.text.startswith("Many people use only"), line.language) == (True, "en")
    assert (line.start_s, line.end_s) == pytest.approx((10.2, 12.8), abs=0.3)
    assert scalar(db, "SELECT time_s FROM reel.search_speech('mouse')") == pytest.approx(7.5, abs=0.4)
