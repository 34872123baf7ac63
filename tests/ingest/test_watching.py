"""A living archive: files that arrive, files that go, and disks that are not mounted."""

import os
import shutil
import signal
import sys
import time

import pytest

from pgreel.ingest.missing import report_missing
from pgreel.ingest.watching import Watcher
from support.archive import clip

QUICK = "--features", "frames", "--jobs", "1"


class Watched:
    """A watcher whose clock the test moves."""

    def __init__(self, folder):
        self.now = 0
        self.watcher = Watcher([folder], ["*skip*"], 10, lambda: self.now)

    def after(self, seconds):
        self.now += seconds
        ready, self.checks_losses = self.watcher.look()
        self.watcher.done(ready)
        return sorted(path.name for path in ready.files)


def test_a_file_is_ready_once_it_has_stopped_changing(tmp_path):
    watched, file = Watched(tmp_path), tmp_path / "a.mp4"
    for name in "empty.mp4", "a.mp4":
        (tmp_path / name).touch()
    for name in "skip.mp4", ".hidden.mp4", "b.mp4.part":
        (tmp_path / name).write_text("x")
    for size in range(1, 5):
        file.write_bytes(bytes(size))
        assert watched.after(9) == []
    assert [watched.after(9), watched.after(1), watched.after(99)] == [[], ["a.mp4"], []]

    (tmp_path / "a.srt").write_text("subtitles that came late")
    assert [watched.after(1), watched.after(10)] == [[], ["a.mp4"]]
    file.rename(tmp_path / "moved.mp4")
    assert watched.after(1) == [] and not watched.checks_losses
    assert watched.after(10) == ["moved.mp4"] and watched.checks_losses


def test_the_growing_subtitles_of_a_recording_hold_up_no_other_video(tmp_path):
    watched, ready = Watched(tmp_path), []
    for name in "done.mp4", "live.mp4":
        (tmp_path / name).write_text("x")
    for size in range(1, 5):
        (tmp_path / "live.en.srt").write_bytes(bytes(size))
        ready += watched.after(9)
    assert (ready, watched.after(10)) == (["done.mp4"], ["live.mp4"])


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")
def test_a_stalled_copy_is_waited_for(tmp_path):
    watched = Watched(tmp_path)
    with (tmp_path / "a.mp4").open("wb", buffering=0) as file:
        file.write(b"half")
        assert [watched.after(0), watched.after(3600)] == [[], []]
    assert watched.after(1) == ["a.mp4"]


def test_a_file_that_is_copied_slowly_is_loaded_once_and_whole(pgreel, db, tmp_path):
    """A transport stream, because its first half would load without an error."""
    content, folder = clip(tmp_path / "whole.ts", 1).read_bytes(), tmp_path / "drop"
    (folder / "day 1").mkdir(parents=True)
    with pgreel.start("load", folder, "--watch", "--settle", "0.3", *QUICK) as process:
        try:
            assert "Watching" in process.stderr.readline()
            with (folder / "day 1" / "a.ts").open("wb", buffering=0) as file:
                for start in range(0, len(content), step := len(content) // 3 + 1):
                    file.write(content[start : start + step])
                    time.sleep(0.6)
            assert "1 loaded" in next(line for line in process.stderr if line.startswith("Done"))
            (folder / "day 1" / "a.ts").unlink()
            assert not any(
                line.startswith("Loading") for line in iter(process.stderr.readline, f"{folder}/day 1/a.ts: gone\n")
            )
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    query = "SELECT video_id, relative_path, status, frame_count, missing_since IS NOT NULL FROM reel.videos"
    assert db.execute(query).fetchall() == [(1, "day 1/a.ts", "loaded", 40, True)]


def missing(db):
    return sorted(row[0] for row in db.execute("SELECT relative_path FROM reel.videos WHERE missing_since IS NOT NULL"))


def test_gone_files_are_marked_and_unmounted_ones_are_not(pgreel, db, tmp_path):
    root, aside = tmp_path / "archive", tmp_path / "aside"
    for seed, name in enumerate(["a.mp4", "b.mp4", "disk/c.mp4"]):
        clip(root / name, seed, shots=1)
    shutil.copy(root / "a.mp4", root / "copy.mp4")
    pgreel("load", root, *QUICK)

    (root / "b.mp4").rename(aside)
    (root / "copy.mp4").unlink()
    assert f"{root}/b.mp4: gone" in pgreel("load", *QUICK).stderr
    assert missing(db) == ["b.mp4"] and not db.execute("TABLE reel.copies").rowcount
    assert db.execute(
        "SELECT DISTINCT status, count(*) OVER () FROM reel.shots JOIN reel.videos USING (video_id)"
    ).fetchall() == [("loaded", 3)]
    aside.rename(root / "b.mp4")
    assert report_missing(db, "default", [root]) and missing(db) == []

    root.rename(aside)
    assert "mounted" in pgreel("load", *QUICK, status=1).stderr
    root.mkdir()
    assert not report_missing(db, "default", [root]) and missing(db) == []
    aside.rename(root)

    (root / "disk" / "c.mp4").unlink()
    os.utime(root / "disk", (0, 0))  # As the folder under a mount is.
    assert not report_missing(db, "default", [root]) and missing(db) == []
    os.utime(root / "disk")
    assert report_missing(db, "default", [tmp_path / "arch"]) and missing(db) == []
    assert report_missing(db, "default", [root]) and missing(db) == ["disk/c.mp4"]
