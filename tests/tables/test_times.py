"""Every table reads a time in the same way."""

from dataclasses import replace

import pytest

from pgreel.database.connection import scalar
from pgreel.exchange.judgments import import_judgments
from pgreel.exchange.kept import import_kept
from pgreel.formats.moments import read_moments
from pgreel.formats.shots import read_shots
from pgreel.formats.tables import Row, Table
from pgreel.formats.times import read_seconds
from pgreel_extension.runtime.errors import InputError
from support.footage import take, write_video
from support.rows import add_video
from support.timelines import NTSC, SOURCES


def seconds(text, timecode=None, rate=NTSC, **options):
    source = replace(SOURCES["a25"], rate=rate, start_timecode=timecode)
    return read_seconds(Row(Table("a.csv", {"t": 0}, []), 2, [text]), "t", lambda: source, **options)


def test_the_video_decides_whether_frames_are_dropped():
    assert seconds("10:00:01:00", "10:00:00;00") == seconds("10:00:01;00", "10:00:00:00") == 1.001
    assert seconds("00:00:00:00", "23:59:59;00") == 1.001


def test_a_timecode_counts_from_the_start_timecode_or_else_from_the_first_frame():
    assert seconds("10:00:02:00", "10:00:00:00") == seconds("00:00:02:00", "10:00:00:00") == 2.002
    assert seconds("00:00:02:00", "00:00:01:00", is_length=True) == 2.002
    with pytest.raises(InputError, match=r"line 2.*before the video's start"):
        seconds("09:59:59:00", "10:00:00:00")


@pytest.fixture(scope="module")
def video(module_db, tmp_path_factory):
    ids = add_video(module_db, [10, 0.4, 0.04, 9], name="a.mp4")
    module_db.execute("UPDATE reel.files SET (frame_rate_numerator, frame_rate_denominator) = (30000, 1001)")
    module_db.execute("SELECT reel.add_topic('t')")
    return ids, write_video(tmp_path_factory.mktemp("times") / "a.mp4", take(1, 3, 32, 32), rate=NTSC)


@pytest.mark.parametrize("cell", ["00;00;10;12", "00:00:10:12", "0:10.4104", "10.4104s", '"10,4104 sec"', "10.4104"])
def test_all_tables_take_the_same_cells(module_db, video, tmp_path, cell):
    (ids, file), table = video, tmp_path / "a.csv"
    table.write_text(f"video,start,end,label\na.mp4,{cell},15,1\n")
    source = import_kept(module_db, table, "default")
    starts = [
        scalar(module_db, "SELECT start_s FROM reel.kept_ranges WHERE source = %s", [source]),
        read_shots(table).for_videos([file])[file][0].start_s,
        read_moments(table, find=lambda name: replace(SOURCES["a25"], rate=NTSC)).ranges[0, 0],
    ]
    assert starts == pytest.approx([10.4104] * 3)
    table.write_text(f"topic,video,time\nt,a.mp4,{cell}\n")
    import_judgments(module_db, table, None, skip_unknown=False, replace=True)
    assert scalar(module_db, "SELECT shot_id FROM reel.judgments") == ids.shot_ids[2]


def test_moments_take_the_rate_of_the_loaded_video(module_db, module_pgreel, video, tmp_path):
    (tmp_path / "a.csv").write_text("video,start,end,speed\na.mp4,00;00;10;12,12.5s,0.5\n")
    command = ["highlights", "import", tmp_path / "a.csv", "--collection"]
    assert "needs a frame rate" in module_pgreel(*command, "unloaded", status=2).stderr
    module_pgreel(*command, "default")
    assert module_db.execute("SELECT start_s, end_s FROM reel.moments").fetchall() == [pytest.approx((10.4104, 12.5))]
