"""Timelines and tables, out and in. The videos exist only as rows."""

from fractions import Fraction

import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.exchange.clips import write_clips
from pgreel.exchange.kept import import_kept
from pgreel_extension.runtime.errors import InputError
from support.rows import add_video

NTSC = Fraction(30000, 1001)
VIDEOS = {
    "day 1/plain.mp4": (Fraction(25), None),
    "day 1/A001.mov": (Fraction(25), "10:00:00:00"),
    "drop.mov": (NTSC, "01:00:59;00"),
    "nondrop.mov": (NTSC, "19:00:00:00"),
    "fast é 100%.mp4": (Fraction(50), "23:59:30:00"),
    "day 2/plain.mp4": (Fraction(25), None),
}


@pytest.fixture(scope="module")
def ids(module_db):
    ids = {name: add_video(module_db, [120], "raw", name).video_id for name in VIDEOS}
    for name, (rate, timecode) in VIDEOS.items():
        module_db.execute(
            """UPDATE reel.files SET frame_rate_numerator = %s, frame_rate_denominator = %s, start_timecode = %s,
                                     has_sound = %s WHERE video_id = %s""",
            [rate.numerator, rate.denominator, timecode, timecode is not None, ids[name]],
        )
    return ids


@pytest.fixture
def kept(module_db, ids, tmp_path):
    """Import a file, and give the names and frames of what it keeps."""

    def read(name, text=None, **options):
        if text is not None:
            (tmp_path / name).write_text(text)
        source = import_kept(module_db, tmp_path / name, "raw", **options)
        rows = module_db.execute(
            """SELECT relative_path, start_s, end_s FROM reel.kept_ranges JOIN reel.files USING (video_id)
               WHERE source = %s ORDER BY video_id, start_s""",
            [source],
        )
        return [(name, *(round(time * VIDEOS[name][0], 2) for time in times)) for name, *times in rows]

    return read


def stretches(ids, clips):
    return [(ids[name], float(first / VIDEOS[name][0]), float(end / VIDEOS[name][0])) for name, first, end in clips]


def test_an_edl_counts_each_source_in_its_own_way(module_db, ids, tmp_path):
    clips = [("day 1/A001.mov", 30, 280), ("drop.mov", 29, 59), ("fast é 100%.mp4", 1490, 1590)]
    write_clips(module_db, stretches(ids, clips), tmp_path / "cut.edl")
    lines = [" ".join(line.split()) for line in (tmp_path / "cut.edl").read_text().splitlines()]
    assert [line for line in lines if line and not line.startswith("*")] == [
        "TITLE: cut",
        "FCM: NON-DROP FRAME",
        "001 AX B C 10:00:01:05 10:00:11:05 01:00:00:00 01:00:10:00",
        "FCM: DROP FRAME",
        "002 AX B C 01:00:59;29 01:01:01;01 01:00:10:00 01:00:11:00",
        "M2 AX 030.0 01:00:59;29",
        "FCM: NON-DROP FRAME",
        "003 AX B C 23:59:59:40 00:00:01:40 01:00:11:00 01:00:13:00",
        "M2 AX 050.0 23:59:59:40",
    ]


@pytest.mark.parametrize(("name", "origin"), [("day 1/A001.mov", 900_000), ("drop.mov", 109_662)])
@pytest.mark.parametrize("suffix", [".edl", ".otio"])
def test_opentimelineio_links_the_same_frames(module_db, ids, tmp_path, name, origin, suffix):
    output = tmp_path / f"cut{suffix}"
    write_clips(module_db, stretches(ids, [(name, 10, 50), (name, 2000, 2100)]), output)
    options = {"rate": float(VIDEOS[name][0])} if suffix == ".edl" else {}
    timeline = otio.adapters.read_from_file(str(output), **options)
    for track in *timeline.video_tracks(), *timeline.audio_tracks():
        assert [(clip.source_range.start_time.value - origin, clip.duration().value) for clip in track] == [
            (10, 40),
            (2000, 100),
        ]
    assert len(timeline.tracks) == 2


@given(
    st.dictionaries(st.sampled_from(list(VIDEOS)), st.tuples(st.integers(0, 2500), st.integers(1, 400)), min_size=1),
    st.sampled_from([".edl", ".otio"]),
    st.sampled_from([None, Fraction(24), NTSC, Fraction(60)]),
)
def test_a_timeline_reads_back_to_the_frame(module_db, ids, kept, tmp_path, chosen, suffix, rate):
    clips = [(name, chosen[name][0], sum(chosen[name])) for name in VIDEOS if name in chosen]
    write_clips(module_db, stretches(ids, clips), tmp_path / f"cut{suffix}", rate=rate)
    assert kept(f"cut{suffix}") == clips


def test_fcpxml_is_an_output_and_an_input(module_db, ids, kept, tmp_path):
    clips = [("drop.mov", 29, 59), ("nondrop.mov", 2000, 2101)]
    write_clips(module_db, stretches(ids, clips), tmp_path / "cut.fcpxml")
    assert kept("cut.fcpxml") == clips


def test_an_editors_edl(kept, capsys):
    assert kept(
        "film.EDL",
        """TITLE: Holiday\r
FCM: NON-DROP FRAME

001  BL       V     C        00:00:00:00 00:00:00:00 01:00:00:00 01:00:00:00
001  AX       V     D    012 10:00:01:00 10:00:03:00 01:00:00:00 01:00:02:00
* TO CLIP NAME: a001.MOV

002  AX       V     C        10:00:03:00 10:00:03:00 01:00:02:00 01:00:02:00
002  AX       V     D    025 00:00:04:00 00:00:06:00 01:00:02:00 01:00:04:00
* FROM CLIP NAME: A001.mov
* TO CLIP NAME: Beach
* SOURCE FILE: D:\\footage\\day 2\\plain.mp4

003  A001     AA/V  C        10:00:10:00 10:00:12:00 01:00:04:00 01:00:06:00
M2   A001       012.5                10:00:10:00
004  A001     V     C        10:00:20:00 10:00:24:00 01:00:06:00 01:00:08:00
M2   A001       050.0                10:00:20:00
005  A001     V     C        10:00:40:00 10:00:41:00 01:00:08:00 01:00:09:00
M2   A001       -025.0               10:00:40:00
006  A001     A     C        10:00:50:00 10:00:51:00 01:00:08:00 01:00:09:00
007  AX       V     C        00:00:00:00 00:00:01:00 01:00:09:00 01:00:10:00
* FROM CLIP NAME: Title 1
FCM: DROP FRAME
008  drop     V     C        01:01:00:02 01:01:01:02 01:00:10:00 01:00:11:00
""",
    ) == [
        *(("day 1/A001.mov", *frames) for frames in [(25, 75), (250, 275), (500, 600), (1000, 1025)]),
        ("drop.mov", 30, 60),
        ("day 2/plain.mp4", 100, 150),
    ]
    assert "lacks: 'Title 1'" in capsys.readouterr().err


def test_an_editors_otio(kept, tmp_path):
    def frames(first, count):
        return otio.opentime.TimeRange(otio.opentime.RationalTime(first, 25), otio.opentime.RationalTime(count, 25))

    def clip(first, count):
        reference = otio.schema.ExternalReference("file:///Volumes/Card/day%201/A001.mov")
        return otio.schema.Clip("take", reference, frames(900_000 + first, count))

    fast, hidden = clip(100, 25), clip(200, 25)
    fast.effects.append(otio.schema.LinearTimeWarp(time_scalar=2))
    hidden.enabled = False
    inner = otio.schema.Track(children=[clip(300, 50), clip(400, 50), clip(500, 50)])
    nested = otio.schema.Stack(children=[inner], source_range=frames(40, 30))
    items = [clip(0, 25), otio.schema.Transition(), fast, otio.schema.Gap(source_range=frames(0, 9)), hidden, nested]
    tracks = [otio.schema.Track(children=items), otio.schema.Track(children=[clip(900, 25)], kind="Audio")]
    otio.adapters.write_to_file(otio.schema.Timeline(tracks=tracks), str(tmp_path / "film.otio"))
    assert [found[1:] for found in kept("film.otio")] == [(0, 25), (100, 150), (340, 350), (400, 420)]


@pytest.mark.parametrize(
    "text",
    [
        "video,start_s,end_s\nA001.mov,1.2,70\n",
        "My picks\n\nFile;In;Out;Note\na001;1,2;70,0;good\n",
        "clip\tstart\tend\nA001.mov\t0:01.2\t00:01:10\n",
        "video,start,end\nA001.mov,10:00:01:05,10:01:10:00\n",
        "video,start,end\nA001.mov,00:00:01:05,00:01:10:00\n",
        "video,start_frame,end_frame\nA001.mov,30,1750\n",
        "video,start,duration,keep\nA001.mov,1.2,68.8,yes\ndrop.mov,1,2,no\n",
        "A001.mov,1.2,70\n",
        "video,start,end\nA001.mov,1.2s,70 sec\n",
        "video,start,end\nA001.mov,10;00;01;05,10;01;10;00\n",
    ],
)
def test_tables(kept, text):
    assert kept("kept.csv", text) == [("day 1/A001.mov", 30, 1750)]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "video,start,end\nplain.mp4,1,2", "line 2.*may be .*day 1.* or .*day 2"),
        ("a.csv", "video,start,end\nother.mp4,1,2", "line 2: collection 'raw' has no video 'other.mp4'"),
        ("a.csv", "video,start,end\nA001,5,2", "not after its start"),
        ("a.csv", "video,start,end\nA001,5000,9000", "lies outside .*10:00:00:00"),
        ("a.edl", "TITLE: x\n001 A001 V C 10:00:00:00 10:00:01:00", "line 2.*not an event"),
        ("a.edl", "001 A001 V C 10:00:00:40 10:00:01:00 00:00:00:00 00:00:01:00", "line 1: there is no timecode"),
        ("a.edl", "001 B002 V C 10:00:00:00 10:00:01:00 00:00:00:00 00:00:01:00", "keeps nothing.*'B002'"),
        ("a.edl", "", "has no events"),
        ("a.otio", "{", "cannot be read"),
        ("a.otio", "[1]", "cannot be read"),
        ("a.xml", "<a/>", "holds <a>.*export it as"),
        ("a.prproj", "", "in Premiere Pro, export it as"),
        ("a.kdenlive", "<mlt>", "not well-formed"),
        ("a.otioz", "PK", "cannot be read"),
        ("a.csv", "video,start,end\nA001,09:00:00:00,10:00:01:00", "line 2.*before the video's start timecode"),
    ],
)
def test_wrong_files_are_refused(kept, name, text, message):
    with pytest.raises(InputError, match=message):
        kept(name, text)


def test_the_command_replaces_what_the_file_gave_before(pgreel, db, tmp_path):
    add_video(db, [60], "raw", "a.mp4")
    table = tmp_path / "kept.csv"
    for rows, kept_s in ("a,0,30\n", 30), ("a,1,5\na,3,8\n", 7):
        table.write_text("video,start,end\n" + rows)
        (row,) = pgreel.rows("highlights", "match", "--raw", "raw", "--timeline", table)
        assert (row["kept_s"], row["stretches"]) == (kept_s, 1)
    assert "either --edited or --timeline" in pgreel("highlights", "match", "--raw", "raw", status=2).stderr


def test_a_copy_stands_for_its_video(module_db, ids, tmp_path):
    (tmp_path / "picks.csv").write_text("video,start,end\nrenamed.mov,1,2\ncard/plain.mp4,3,4\ndrop.mov,5,6\n")
    with module_db.transaction(force_rollback=True):
        module_db.execute(
            """INSERT INTO reel.file_copies SELECT video_id, root, unnest(%s::text[]), 0 FROM reel.files
               WHERE video_id = %s""",
            [["renamed.mov", "card/plain.mp4", "card/drop.mov"], ids["drop.mov"]],
        )
        source = import_kept(module_db, tmp_path / "picks.csv", "raw")
        found = module_db.execute("SELECT video_id FROM reel.kept_ranges WHERE source = %s", [source]).fetchall()
    assert found == [(ids["drop.mov"],)] * 3


def test_a_video_without_a_file_cannot_be_cut(db, tmp_path):
    db.execute("INSERT INTO reel.collections (name) VALUES ('imported')")
    add = """INSERT INTO reel.files (collection, relative_path, duration_s, status)
             VALUES ('imported', 'a', 9, 'loaded') RETURNING video_id"""
    with pytest.raises(InputError, match="has a file to cut from"):
        write_clips(db, [(*db.execute(add).fetchone(), 2, 4)], tmp_path / "a.edl")
