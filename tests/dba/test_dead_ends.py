"""One odd file must not block a load or a search for good."""

import random
import shlex
import string

import pytest
from psycopg import errors

from pgreel.database.connection import scalar
from support.archive import clip
from support.rows import add_video

CHECK = "SELECT reel._check_feature('color', '(default,,)')"


def test_paths_too_long_for_an_index_are_loaded(pgreel, db, tmp_path):
    chance = random.Random(0)  # Random letters, since PostgreSQL compresses an index entry.
    deep = tmp_path.joinpath(*("".join(chance.choices(string.ascii_letters, k=200)) for _ in range(16)))
    good, copy, broken = clip(deep / "good.mp4", 1, shots=1), deep / "other.mp4", deep / "broken.mp4"
    copy.write_bytes(good.read_bytes())
    broken.write_text("not a video")
    pgreel("load", tmp_path, "--features", "color", "--jobs", 1, status=1)
    assert dict(db.execute("SELECT path, status FROM reel.videos").fetchall()) == {
        str(good): "loaded",
        str(broken): "failed",
    }
    assert scalar(db, "SELECT path FROM reel.copies") == str(copy)


def test_a_file_that_is_gone_does_not_block_a_search(db):
    add_video(db, features=["color"])
    lacking = add_video(db).video_id
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match="pgreel load --collection 'default'"):
        db.execute(CHECK)
    db.execute("UPDATE reel.files SET missing_since = now() WHERE video_id = %s", [lacking])
    notices = []
    db.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    db.execute(CHECK)
    assert notices[0].startswith("Skipped 1 video(s) of collection 'default' whose files are gone")

    add_video(db)
    with pytest.raises(errors.ObjectNotInPrerequisiteState, match=r"has 1 video\(s\) without"):
        db.execute(CHECK)


def test_the_hint_of_a_search_leads_out_when_a_file_is_gone(pgreel, db, tmp_path):
    clip(tmp_path / "kept.mp4", 1, shots=1, frames=5)
    gone = clip(tmp_path / "gone.mp4", 2, shots=1, frames=5)
    pgreel("load", tmp_path, "--features", "color", "--jobs", 1)
    db.execute("DELETE FROM reel.tile_packs; UPDATE reel.files SET features = array_remove(features, 'color')")
    gone.unlink()
    search = "SELECT path FROM reel.search_keyframe(1, method => 'color')"
    with pytest.raises(errors.ObjectNotInPrerequisiteState) as refusal:
        db.execute(search)
    pgreel(*shlex.split(refusal.value.diag.message_hint.splitlines()[0].partition("pgreel ")[2]))
    assert db.execute(search).fetchall() == [(str(tmp_path / "kept.mp4"),)]
