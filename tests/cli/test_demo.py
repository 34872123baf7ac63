"""The demo, and the search command on what it loads."""

import av
import numpy as np
import pytest
from PIL import Image

from pgreel.cli.demo import TOPIC
from pgreel.database.connection import scalar
from pgreel.exchange.sheet import CELL, GAP
from support.archive import clip


@pytest.fixture(scope="module")
def demo(module_pgreel, tmp_path_factory):
    output = tmp_path_factory.mktemp("demo")
    return output, module_pgreel("demo", "--output", output).stdout


def test_the_printed_sql_finds_the_lamp(demo, module_db):
    query = next(line for line in demo[1].splitlines() if "search_topic" in line)
    hits = module_db.execute(query).fetchall()
    for hit in hits[:4]:
        area = scalar(module_db, "SELECT area FROM reel.keyframes WHERE keyframe_id = %s", [hit.keyframe_id])
        jpeg = demo[0] / "keyframe.jpg"
        jpeg.write_bytes(scalar(module_db, "SELECT reel.keyframe_image(%s)", [hit.keyframe_id]))
        x, y = hit.box[0] - area[0], hit.box[1] - area[1]
        inside = Image.open(jpeg).resize(area[2:]).crop((x, y, x + hit.box[2], y + hit.box[3])).convert("L")
        assert (np.asarray(inside) > 180).mean() > 0.1  # The lamp is the only bright thing in the room.


def test_it_writes_a_sheet_and_a_reel(demo):
    assert Image.open(demo[0] / "sheet.jpg").width == 4 * (CELL[0] + GAP) + GAP
    with av.open(demo[0] / "reel.mp4") as reel:
        assert reel.streams.audio
        assert reel.duration / av.time_base == pytest.approx(12, abs=1)


def test_search_writes_its_hits_as_clips(demo, module_pgreel, tmp_path):
    hits = module_pgreel.rows("search", "--topic", TOPIC, "--limit", "2", "--clips", tmp_path / "hits.mp4")
    with av.open(tmp_path / "hits.mp4") as clips:
        assert clips.duration / av.time_base == pytest.approx(sum(h["end_s"] - h["start_s"] for h in hits), abs=0.2)


def test_it_takes_a_users_file(module_pgreel, tmp_path):
    printed = module_pgreel("demo", clip(tmp_path / "mine.mp4", 1, frames=60), "--output", tmp_path).stdout
    assert "reel.search_keyframe(" in printed
    assert (tmp_path / "sheet.jpg").exists() and (tmp_path / "reel.mp4").exists()
