"""Cutting to MP4. Every source frame shows its own number, and every second sounds its own tone."""

import shutil
from fractions import Fraction

import av
import numpy as np
import pytest

from pgreel.exchange.clips import write_clips
from pgreel.media.footage import SOUND_RATE
from pgreel_extension.runtime.errors import InputError, PgreelError
from support.footage import write_video

ODD_NAME = "-vidéo 日本語 it's 100%d: a.mp4"


def numbered(first, count, width=160, height=96):
    for number in range(first, first + count):
        bits = np.array([number >> bit & 1 for bit in range(16)]).reshape(4, 4)
        picture = np.kron(60 + 160 * bits, np.ones((height // 4, width // 4))).astype(np.uint8)
        yield np.dstack([picture] * 3)


def numbers_in(path):
    numbers = []
    with av.open(f"file:{path}") as container:
        for frame in container.decode(video=0):
            gray = frame.to_ndarray(format="rgb24")[..., 1]
            gray = gray[gray.max(axis=1) > 40][:, gray.max(axis=0) > 40]
            cells = gray[np.ix_(*((np.arange(4) * 2 + 1) * side // 8 for side in gray.shape))]
            numbers.append(sum(int(cell > 140) << bit for bit, cell in enumerate(cells.flat)))
    return numbers


def sound_of(path):
    with av.open(str(path)) as container:
        return np.hstack([frame.to_ndarray()[0] for frame in container.decode(audio=0)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("sources")


@pytest.fixture(scope="module")
def ids(folder, module_pgreel, module_db):
    seconds = np.arange(6 * SOUND_RATE) / SOUND_RATE
    tones = 0.5 * np.sin(2 * np.pi * 200 * (1 + seconds // 1) * seconds)
    write_video(folder / "pal.mp4", list(numbered(0, 150)), sound=tones)
    write_video(folder / ODD_NAME, list(numbered(1000, 150, 64, 128)), rate=50)
    write_video(folder / "ntsc.mp4", list(numbered(2000, 150)), rate=Fraction(30000, 1001))
    write_video(folder / "gone.mp4", list(numbered(3000, 25)))
    next(av.open(str(folder / "gone.mp4")).decode(video=0)).to_image().save(folder / "still.png")
    module_pgreel("load", folder, "--features", "")
    (folder / "gone.mp4").unlink()
    return dict(module_db.execute("SELECT relative_path, video_id FROM reel.videos").fetchall())


def test_cuts_are_exact_to_the_frame_and_the_sound_follows(module_db, ids, tmp_path):
    output = tmp_path / ODD_NAME
    clips = [(ids["pal.mp4"], 4.04, 4.84), (ids[ODD_NAME], 1.0, 1.4), (ids["pal.mp4"], 1.2, 2.0)]
    assert write_clips(module_db, clips, output) == 2
    assert numbers_in(output) == [*range(101, 121), *range(1051, 1070, 2), *range(30, 50)]
    sound = sound_of(output)
    assert len(sound) == pytest.approx(2 * 48_000, abs=1024)
    first, silent, last = sound[:38_400], sound[39_000:57_000], sound[57_600:96_000]
    assert [np.abs(np.fft.rfft(part)).argmax() / 0.8 for part in (first, last)] == [1000, 400]
    assert np.abs(silent).max() < 0.01 < 0.3 < np.abs(last[240:720]).max()


def test_the_rate_and_size_are_those_seen_longest_unless_given(module_db, ids, tmp_path):
    clips = [(ids["ntsc.mp4"], 100 * 1.001 / 30, 140 * 1.001 / 30), (ids[ODD_NAME], 0, 0.1)]
    write_clips(module_db, clips, tmp_path / "own.mp4")
    assert numbers_in(tmp_path / "own.mp4") == [*range(2100, 2140), 1000, 1002, 1004]
    write_clips(module_db, [(ids["pal.mp4"], 1, 1.2)], tmp_path / "given.mp4", rate=Fraction(50), max_height=48)
    assert numbers_in(tmp_path / "given.mp4") == sorted([*range(25, 30)] * 2)
    for name, shape in ("own.mp4", (160, 96, Fraction(30000, 1001))), ("given.mp4", (80, 48, 50)):
        with av.open(str(tmp_path / name)) as container:
            stream = container.streams.video[0]
            assert (stream.width, stream.height, stream.average_rate) == shape


def test_sound_keeps_its_place_in_a_cut_between_the_frames_of_a_slideshow(module_db, module_pgreel, tmp_path):
    seconds = np.arange(4 * SOUND_RATE) / SOUND_RATE
    write_video(tmp_path / "slides.mp4", list(numbered(0, 4)), rate=1, sound=np.sin(2000 * seconds) * (seconds >= 2))
    module_pgreel("load", tmp_path / "slides.mp4", "--features", "")
    (video_id,) = module_db.execute("SELECT max(video_id) FROM reel.videos").fetchone()
    write_clips(module_db, [(video_id, 1.4, 3.4)], tmp_path / "reel.mp4", rate=Fraction(25))
    assert numbers_in(tmp_path / "reel.mp4").index(2) == 15
    assert np.argmax(np.abs(sound_of(tmp_path / "reel.mp4")) > 0.2) / 48_000 == pytest.approx(0.6, abs=0.01)


def test_a_cut_from_slow_slides_is_as_long_as_asked(module_db, module_pgreel, tmp_path):
    write_video(tmp_path / "slow.mp4", list(numbered(100, 4)), rate=Fraction(1, 6))
    module_pgreel("load", tmp_path / "slow.mp4", "--features", "")
    (video_id,) = module_db.execute("SELECT max(video_id) FROM reel.videos").fetchone()
    assert write_clips(module_db, [(video_id, 8, 15)], tmp_path / "reel.mp4") == 7
    assert numbers_in(tmp_path / "reel.mp4") == [101] * 100 + [102] * 75


def test_handles_stop_at_the_ends_and_never_repeat_a_frame(module_db, ids, tmp_path):
    clips = [(ids["pal.mp4"], 0.08, 0.4), (ids["pal.mp4"], 0.6, 1), (ids["pal.mp4"], 5.6, 6)]
    write_clips(module_db, clips, tmp_path / "reel.mp4", handles_s=0.2)
    assert numbers_in(tmp_path / "reel.mp4") == [*range(30), *range(135, 150)]


def test_a_still_is_held(module_db, ids, tmp_path):
    assert write_clips(module_db, [(ids["still.png"], 0, 0)], tmp_path / "reel.mp4") == 2
    assert numbers_in(tmp_path / "reel.mp4") == [3000] * 50


def test_colors_survive(module_db, module_pgreel, tmp_path):
    write_video(tmp_path / "green.mp4", [np.full((96, 160, 3), (32, 192, 64), np.uint8)] * 5)
    module_pgreel("load", tmp_path / "green.mp4", "--features", "")
    (video_id,) = module_db.execute("SELECT max(video_id) FROM reel.videos").fetchone()
    write_clips(module_db, [(video_id, 0, 0.2)], tmp_path / "reel.mp4")
    with av.open(str(tmp_path / "reel.mp4")) as container:
        frame = next(container.decode(video=0))
        assert frame.colorspace == 1
        assert frame.to_ndarray(format="rgb24", src_colorspace="ITU709")[48, 80] == pytest.approx([32, 192, 64], abs=5)


def test_footage_is_never_written_over(module_db, ids, folder, tmp_path):
    before = (folder / "ntsc.mp4").read_bytes()
    (tmp_path / "link.edl").symlink_to(folder / "ntsc.mp4")
    (tmp_path / "same.mp4").hardlink_to(folder / "ntsc.mp4")
    for output in folder / "ntsc.mp4", tmp_path / "link.edl", tmp_path / "same.mp4":
        with pytest.raises(InputError, match="is loaded footage"):
            write_clips(module_db, [(ids["pal.mp4"], 0, 1)], output, force=True)
    assert (folder / "ntsc.mp4").read_bytes() == before


def test_only_pgreels_own_unchanged_output_is_replaced_without_force(module_db, ids, tmp_path):
    output, clips = tmp_path / "wedding.edl", [(ids["pal.mp4"], 0, 1)]
    output.write_text("the only copy")
    with pytest.raises(InputError, match="replace it with --force"):
        write_clips(module_db, clips, output)
    assert output.read_text() == "the only copy"
    write_clips(module_db, clips, output, force=True)
    assert write_clips(module_db, [(ids["pal.mp4"], 0, 2)], output) == 2
    output.write_text(output.read_text().replace("001", "002"))
    with pytest.raises(InputError, match="was changed since"):
        write_clips(module_db, clips, output)


def test_a_failure_leaves_the_old_output_and_nothing_else(module_db, ids, folder, tmp_path):
    output = tmp_path / "out" / "reel.mp4"
    output.parent.mkdir()
    output.write_text("yesterday")
    with pytest.raises(PgreelError, match=r"gone\.mp4 is missing"):
        write_clips(module_db, [(ids["gone.mp4"], 0, 1)], output, force=True)
    saved = shutil.copy2(folder / "ntsc.mp4", tmp_path)
    (folder / "ntsc.mp4").write_bytes(bytes((folder / "ntsc.mp4").stat().st_size))
    with pytest.raises(PgreelError, match=r"ntsc\.mp4"):
        write_clips(module_db, [(ids["pal.mp4"], 0, 1), (ids["ntsc.mp4"], 0, 1)], output, force=True)
    shutil.copy2(saved, folder)
    assert [path.read_text() for path in output.parent.iterdir()] == ["yesterday"]


def test_wrong_requests_are_refused(module_db, ids, tmp_path):
    good = [(ids["pal.mp4"], 0, 1)]
    for clips, output, options, message in [
        (good, "reel.avi", {}, "end its name with"),
        (good, "nowhere/reel.mp4", {}, "there is no folder"),
        (good, "reel.mp4", {"handles_s": -1}, "0 or more"),
        ([(10**6, 0, 1)], "reel.mp4", {}, "no loaded video"),
        ([(ids["pal.mp4"], 7, 8)], "reel.mp4", {}, "is no stretch of"),
        ([], "reel.mp4", {}, "no clips"),
    ]:
        with pytest.raises(PgreelError, match=message):
            write_clips(module_db, clips, tmp_path / output, **options)
    assert not list(tmp_path.iterdir())
