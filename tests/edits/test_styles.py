"""Sizes, crops, loudness, crossfades and music, rendered straight from files."""

import wave
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest

from pgreel.media.footage import SOUND_RATE
from pgreel.media.rendering.clips import Clip, Source
from pgreel.media.rendering.encoder import write_mp4
from pgreel.media.rendering.layout import lay_out
from pgreel.media.rendering.loudness import CEILING, SAMPLE_RATE, TARGET_LUFS, limited, loudness
from pgreel.media.rendering.style import Style, natural_size, parse_size
from pgreel_extension.runtime.errors import InputError
from support.footage import scenery, write_video

RATE = Fraction(10)


def clip_of(path, width=160, height=90, length_s=2):
    return Clip(Source(1, path, width, height, length_s, RATE, None, True, False, None), 0, length_s)


def tone(hertz, amplitude, length_s=2, rate=SOUND_RATE):
    return amplitude * np.sin(2 * np.pi * hertz * np.arange(round(length_s * rate)) / rate)


def rendered(clips, folder, speech=(), **choices):
    style, path = Style(**choices), folder / "reel.mp4"
    slots = lay_out(clips, RATE, style.crossfade_s)
    write_mp4(slots, path, RATE, style.size or natural_size(clips), style, speech, lambda: None)
    with av.open(str(path)) as film:
        pictures = np.array([frame.to_ndarray(format="rgb24") for frame in film.decode(video=0)])
    with av.open(str(path)) as film:
        return pictures, np.hstack([frame.to_ndarray() for frame in film.decode(audio=0)])


def strength(sound, hertz, start_s, end_s):
    part = sound[0, round(start_s * SAMPLE_RATE) : round(end_s * SAMPLE_RATE)]
    return 2 * abs(np.mean(part * np.exp(2j * np.pi * hertz * np.arange(len(part)) / SAMPLE_RATE)))


@pytest.fixture(scope="module")
def loud_and_quiet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sources")
    return [
        clip_of(write_video(folder / f"{gray}.mp4", [np.full((90, 160, 3), gray, np.uint8)] * 20, RATE, sound))
        for gray, sound in ((40, tone(500, 0.7)), (200, tone(1000, 0.02)))
    ]


@pytest.mark.parametrize(
    ("sizes", "expected"),
    [
        ([(640, 360), (640, 360), (3840, 2160)], (1920, 1080)),
        ([(640, 360), (640, 360), (720, 1280)], (1280, 720)),
        ([(3840, 2160), (3840, 2160), (640, 360)], (3840, 2160)),
        ([(1080, 1920), (720, 1280), (1280, 720)], (1080, 1920)),
        ([(352, 288)], (352, 288)),
    ],
)
def test_the_size_suits_the_best_footage(sizes, expected):
    assert natural_size([clip_of(None, *size) for size in sizes]) == expected


def test_sizes_are_read_or_refused():
    assert [parse_size(text) for text in ("Upright", "640X360", "608 × 1080")] == [
        (1080, 1920),
        (640, 360),
        (608, 1080),
    ]
    for text in "big", "640", "0x0", "641x360", "9000x9000":
        with pytest.raises(InputError):
            Style(parse_size(text))


def test_an_upright_crop_follows_the_ball_and_leaves_out_the_bars(tmp_path):
    frames = []
    for number in range(40):
        frame = np.pad(scenery(1, 320, 140) // 3 + 50, ((20, 20), (0, 0), (0, 0)))
        frames.append(cv2.circle(frame, (40 + 6 * number, 90 + 20 * (number % 4 // 2)), 14, (255, 255, 255), -1))
    clip = clip_of(write_video(tmp_path / "ball.mp4", frames, RATE), 320, 180, 4)
    pictures, _ = rendered([clip], tmp_path, size=(90, 160))
    assert pictures.shape == (40, 160, 90, 3)
    assert ((pictures.min(axis=3) > 220).sum(axis=(1, 2)) > 600).all()
    assert pictures[:, [2, -3]].mean(axis=(2, 3)).min() > 30


def test_loudness_is_that_of_the_standards_reference_tone():
    assert loudness([np.tile(tone(997, 10 ** (-23 / 20), rate=SAMPLE_RATE), (2, 1))]) == pytest.approx(-23, abs=0.1)
    assert loudness([np.zeros((2, SAMPLE_RATE))]) == loudness([np.ones((2, 10))]) == -np.inf


def test_only_the_surroundings_of_a_peak_are_turned_down():
    sound = np.full((2, SAMPLE_RATE), 0.1, np.float32)
    sound[0, 24_000] = 5
    assert np.abs(limited(sound)).max() <= CEILING + 1e-6
    assert (limited(sound)[:, :20_000] == sound[:, :20_000]).all()


def test_clips_are_leveled(loud_and_quiet, tmp_path):
    _, sound = rendered(loud_and_quiet, tmp_path, level=True)
    halves = sound[:, : 2 * SAMPLE_RATE], sound[:, 2 * SAMPLE_RATE :]
    assert [loudness([half]) for half in halves] == pytest.approx([TARGET_LUFS] * 2, abs=0.5)


def test_a_crossfade_blends_picture_and_sound(loud_and_quiet, tmp_path):
    pictures, sound = rendered(loud_and_quiet, tmp_path, crossfade_s=0.5, level=True)
    assert pictures.mean(axis=(1, 2, 3)) == pytest.approx([40] * 14 + [*np.linspace(40, 200, 7)] + [200] * 14, abs=4)
    assert sound.shape[1] == pytest.approx(3.5 * SAMPLE_RATE, abs=1024)
    assert min(strength(sound, hertz, 1.7, 1.8) for hertz in (500, 1000)) > 0.05


def test_music_repeats_gives_way_to_speech_and_fades_out(loud_and_quiet, tmp_path):
    with wave.open(str(tmp_path / "song.wav"), "wb") as song:
        song.setparams((1, 2, 44_100, 0, "NONE", ""))
        song.writeframes(tone(2000, 20_000, 1, 44_100).astype("<i2").tobytes())
    _, sound = rendered(loud_and_quiet, tmp_path, [(0, 1)], music=tmp_path / "song.wav", level=True)
    under_speech, leading, ending = (strength(sound, 2000, start_s, start_s + 0.1) for start_s in (0.5, 2.5, 3.9))
    assert leading > 4 * max(under_speech, ending) > 0
    assert strength(sound, 500, 0.5, 0.6) > 2 * strength(sound, 500, 1.5, 1.6)


def test_a_file_that_is_no_music_is_refused(loud_and_quiet, tmp_path):
    (tmp_path / "list.m3u").write_text("#EXTM3U\n#EXTINF:1,\nsong.wav\n")
    mute = write_video(tmp_path / "mute.mp4", [scenery(0, 32, 32)])
    for path, message in (tmp_path / "list.m3u", "cannot be read as music"), (mute, "has no sound"):
        with pytest.raises(InputError, match=message):
            rendered(loud_and_quiet, tmp_path, music=path)
