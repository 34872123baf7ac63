import os
import shutil

import pytest

from pgreel.database.connection import scalar
from support.archive import clip, contents, ids_by_name
from support.command import Pgreel


@pytest.fixture
def folder(tmp_path):
    clip(tmp_path / "archive" / "a.mp4", 1)
    clip(tmp_path / "archive" / "b.mp4", 2)
    return tmp_path / "archive"


@pytest.fixture
def load(pgreel, folder):
    def load(*options, path=folder, features="", status=0):
        return pgreel("load", path, "--features", features, *options, status=status).stderr

    assert "2 loaded" in load()
    return load


def judge(db, name):
    db.execute("INSERT INTO reel.topics (name) VALUES ('lamp')")
    query = "SELECT reel.judge('lamp', min(shot_id), true) FROM reel.shots WHERE video_id = %s"
    db.execute(query, [ids_by_name(db)[name]])


def test_unchanged_touched_and_copied_files_add_nothing(db, load, folder):
    before = ids_by_name(db), contents(db)[0]
    os.utime(folder / "a.mp4", (0, 0))
    shutil.copy(folder / "b.mp4", folder / "0 copy.mp4")
    assert "2 unchanged, 1 skipped as a copy" in load()
    assert (ids_by_name(db), contents(db)[0]) == before
    copy = (before[0]["b.mp4"], str(folder / "0 copy.mp4"))
    assert db.execute("SELECT video_id, path FROM reel.copies").fetchall() == [copy]

    (folder / "b.mp4").unlink()
    assert "1 moved" in load()
    assert db.execute("TABLE reel.copies").fetchall() == []


def test_files_that_swap_names_keep_their_rows(db, load, folder):
    before = ids_by_name(db)
    for old, new in (("a", "x"), ("b", "a"), ("x", "b")):
        (folder / f"{old}.mp4").rename(folder / f"{new}.mp4")
    assert "2 moved" in load()
    assert ids_by_name(db) == {"a.mp4": before["b.mp4"], "b.mp4": before["a.mp4"]}


def test_a_moved_file_keeps_its_rows_when_a_new_one_takes_its_name(db, load, folder):
    before = ids_by_name(db)
    (folder / "a.mp4").rename(folder / "z.mp4")
    clip(folder / "a.mp4", 3)
    assert "1 loaded, 1 moved, 1 unchanged" in load()
    assert ids_by_name(db)["z.mp4"] == before["a.mp4"]


def test_a_changed_file_leaves_its_rows_to_a_copy_that_the_load_does_not_name(db, load, folder, tmp_path):
    judge(db, "a.mp4")
    before = ids_by_name(db)
    (backup := tmp_path / "backup").mkdir()
    for name in ("changed too.mp4", "kept.mp4"):
        shutil.copy(folder / "a.mp4", backup / name)
    assert "2 skipped as a copy" in load(path=backup)
    clip(folder / "a.mp4", 3)
    clip(backup / "changed too.mp4", 4)
    assert "1 loaded, 1 moved, 1 unchanged" in load()
    assert ids_by_name(db)["kept.mp4"] == before["a.mp4"]
    assert not scalar(db, "SELECT count(*) FROM reel.copies JOIN reel.videos USING (path)")


def test_a_changed_file_is_replaced_but_judgments_go_only_by_force(db, load, folder):
    judge(db, "a.mp4")
    before = ids_by_name(db)
    clip(folder / "a.mp4", 3, shots=3)
    assert "1 row(s) of reel.judgments" in load(status=1)
    assert ids_by_name(db) == before
    assert "1 replaced" in load("--force")
    assert [len(video.keyframes) for video in contents(db)[0]] == [3, 2]


def test_a_broken_file_loses_nothing_and_is_retried(db, load, folder):
    before, content = ids_by_name(db), (folder / "a.mp4").read_bytes()
    (folder / "a.mp4").write_bytes(content[:30])
    for _ in range(2):
        assert "1 unchanged, 1 failed" in load(status=1)
    assert ids_by_name(db) == before
    assert scalar(db, "SELECT count(error) FROM reel.videos WHERE status = 'failed'") == 1
    (folder / "a.mp4").write_bytes(content)
    load()
    assert dict(db.execute("SELECT relative_path, video_id FROM reel.videos").fetchall()) == before


def test_a_new_feature_is_added_to_the_same_rows(db, pgreel, load):
    keyframes = db.execute("TABLE reel.keyframes").fetchall()
    assert "--features color" in pgreel("sql", "SELECT reel.search_keyframe(1, method => 'color')", status=1).stderr
    assert "2 given new features" in pgreel("load", "--features", "color").stderr
    assert db.execute("TABLE reel.keyframes").fetchall() == keyframes
    assert scalar(db, "SELECT count(*) FROM reel.tiles") == 66 * len(keyframes)
    assert "2 unchanged" in load(features="color")


def test_other_given_shots_replace_the_detected_ones_once(db, load, folder, tmp_path):
    (tmp_path / "shots.csv").write_text("start,end\n0,0.4\n0.4,1\n1,1.6\n")
    assert "1 replaced" in load("--shots", tmp_path / "shots.csv", path=folder / "a.mp4")
    assert "1 unchanged" in load("--shots", tmp_path / "shots.csv", path=folder / "a.mp4")
    query = "SELECT array_agg(start_frame ORDER BY number) FROM reel.shots WHERE video_id = %s"
    assert scalar(db, query, [ids_by_name(db)["a.mp4"]]) == [0, 10, 25]


def test_odd_entries_fail_alone(db, load, folder):
    clip(folder / "c.mp4", 3).rename(folder / "-vidéo 日本語 it's 100%d: a.mp4")
    (folder / os.fsdecode(b"caf\xe9.mp4")).touch()
    (folder / "dangling.mp4").symlink_to("nowhere")
    os.mkfifo(folder / "pipe.mp4")
    said = load(status=1)
    assert all(part in said for part in ("not valid UTF-8", "No such file", "not a regular file", "1 loaded"))
    assert "-vidéo 日本語 it's 100%d: a.mp4" in ids_by_name(db)


def test_an_archive_moves_with_the_roots_inside_it(db, dsn, pgreel, load, folder):
    clip(folder / "later" / "c.mp4", 3)
    load(path=folder / "later")
    before, moved = ids_by_name(db), folder.rename(folder.with_name("new place"))
    expected = [{"path": str(moved / name)} for name in ("a.mp4", "b.mp4", "later/c.mp4")]
    elsewhere = Pgreel(PGREEL_DSN=dsn, PGREEL_ROOTS=f"archive={moved}")
    assert elsewhere.rows("sql", "SELECT path FROM reel.videos ORDER BY 1") == expected
    assert str(moved) in elsewhere("sql", input="SELECT path FROM reel.videos;").stdout
    assert "3 unchanged" in elsewhere("load", moved, "--features", "").stderr
    assert [root["directory"] for root in pgreel.rows("roots", "list")] == [str(folder), str(folder / "later")]

    assert "none of its files" in pgreel("roots", "set", "archive", moved.parent, status=2).stderr
    assert scalar(db, "SELECT directory FROM reel.roots WHERE name = 'archive'") == str(folder)
    pgreel("roots", "set", "archive", moved)
    assert pgreel.rows("sql", "SELECT path FROM reel.videos ORDER BY 1") == expected
    assert "3 unchanged" in load(path=moved)
    assert ids_by_name(db) == before


def test_removing_a_collection_spares_judgments_unless_forced(db, pgreel, load):
    load("--collection", "other")
    judge(db, "a.mp4")
    judged = scalar(db, "SELECT collection FROM reel.judgments JOIN reel.shots USING (shot_id) NATURAL JOIN reel.files")
    assert "--force" in pgreel("collections", "remove", judged, status=1).stderr
    assert [row["videos"] for row in pgreel.rows("collections", "list")] == [2, 2]
    pgreel("collections", "remove", judged, "--force", "--compact")
    assert [(row["videos"], row["shots"]) for row in pgreel.rows("collections", "list")] == [(2, 4)]


def test_another_spelling_of_a_collection_is_refused(db, pgreel, folder):
    pgreel("load", folder, "--features", "color", "--collection", "Café")
    for name, reason in ("café", "'Café', which exists"), ("Cafe\u0301 ", "which exists"), (" ", "needs a name"):
        assert reason in pgreel("load", folder, "--features", "color", "--collection", name, status=2).stderr
    assert db.execute("SELECT name FROM reel.collections").fetchall() == [("Café",)]


def test_a_forced_backup_spares_footage(pgreel, load, folder):
    load()
    video = next(folder.glob("*.mp4"))
    content = video.read_bytes()
    assert "is loaded footage" in pgreel("db", "backup", video, "--force", status=2).stderr
    assert video.read_bytes() == content
