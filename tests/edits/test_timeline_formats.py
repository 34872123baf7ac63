"""FCPXML, Final Cut 7 XML, MLT and OpenTimelineIO's bundles."""

import json
import zipfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import opentimelineio as otio
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.formats import nesting
from pgreel.formats.fcpxml import format_fcpxml
from pgreel.formats.otio import format_otio
from pgreel.media.rendering.clips import Clip
from pgreel_extension.runtime.errors import InputError
from support.timelines import NTSC, SOURCES, kept

FCPXML = """<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE fcpxml><fcpxml version="1.11"><resources>
<format id="f" frameDuration="100/{rate}00s"/><effect id="generator"/>
<asset id="a" name="Renamed" start="0s" duration="20s" hasVideo="1" hasAudio="1" format="f">
  <media-rep kind="proxy-media" src="file:///Proxy/c30.mp4"/><media-rep kind="original-media" src="file:///V/a25.mp4"/>
</asset>
<asset id="b" start="36000s" duration="20s" hasVideo="1" format="f" src="file:///V/camera.mov"/>
<asset id="sound" start="0s" duration="20s" hasAudio="1" src="file:///V/a25.wav"/>
<media id="compound"><sequence format="f" tcStart="3600s"><spine>
  <asset-clip ref="a" offset="3600s" start="2s" duration="2s"/>
  <asset-clip ref="b" offset="3602s" start="36010s" duration="4s"/></spine></sequence></media>
<media id="multicam"><multicam format="f" tcStart="100s">
  <mc-angle angleID="1"><asset-clip ref="a" offset="0s" duration="20s"/></mc-angle>
  <mc-angle angleID="2"><gap offset="0s" start="3600s" duration="3s"/>
    <asset-clip ref="b" offset="3s" start="36000s" duration="20s"/></mc-angle></multicam></media>
<media id="loop"><sequence format="f"><spine><ref-clip ref="loop" duration="1s"/></spine></sequence></media>
</resources><library><event><asset-clip ref="a" duration="20s"/>
<project><sequence format="f" tcStart="0s"><spine>{spine}</spine></sequence></project></event></library></fcpxml>"""


@pytest.mark.parametrize(
    ("spine", "expected"),
    [
        ('<asset-clip ref="b" offset="0s" start="900050/25s" duration="7500/2500s"/>', [("camera", 2, 5)]),
        ('<asset-clip ref="a"/>', [("a25", 0, 20)]),
        (
            '<clip offset="0s" start="4s" duration="2s"><video ref="a" offset="0s" duration="20s"/></clip>',
            [("a25", 4, 6)],
        ),
        (
            """<asset-clip ref="a" offset="0s" start="4s" duration="1s" enabled="0">
               <asset-clip ref="b" lane="1" offset="4s" start="36001s" duration="3s"/>
               <asset-clip ref="sound" lane="-1" offset="4s" duration="3s"/>
               <spine lane="2" offset="4s"><asset-clip ref="a" offset="0s" start="9s" duration="2s"/></spine>
               </asset-clip><transition offset="1s" duration="1s"/><video ref="generator" offset="1s" duration="9s"/>
               <asset-clip ref="a" offset="10s" duration="2s" srcEnable="audio"/>""",
            [("camera", 1, 4), ("a25", 9, 11)],
        ),
        ('<ref-clip ref="compound" offset="0s" start="3601s" duration="2s"/>', [("a25", 3, 4), ("camera", 10, 11)]),
        (
            """<mc-clip ref="multicam" offset="0s" start="105s" duration="2s">
               <mc-source angleID="1" srcEnable="audio"/><mc-source angleID="2" srcEnable="video"/></mc-clip>""",
            [("camera", 2, 4)],
        ),
        (
            """<sync-clip offset="7s" start="5s" duration="2s"><spine><gap offset="0s" duration="1s"/>
               <asset-clip ref="b" offset="1s" start="36000s" duration="20s"/></spine></sync-clip>""",
            [("camera", 4, 6)],
        ),
        (
            """<audition offset="0s"><asset-clip ref="a" start="1s" duration="1s"/>
               <asset-clip ref="a" start="5s" duration="1s"/></audition>""",
            [("a25", 1, 2)],
        ),
        *(
            (
                f"""<asset-clip ref="a" offset="0s" start="2s" duration="3s"><timeMap>
                    <timept time="0s" value="{first}s"/><timept time="10s" value="{last}s"/></timeMap></asset-clip>""",
                [("a25", *expected)],
            )
            for first, last, expected in [(0, 20, (4, 10)), (20, 0, (10, 16)), (7, 7, (7, 7.04))]
        ),
    ],
)
def test_final_cut_projects(tmp_path, spine, expected):
    assert kept(tmp_path / "a.fcpxml", FCPXML.format(rate=25, spine=spine)) == expected


@pytest.mark.parametrize(
    ("rate", "conform", "end_s"), [(24, "", 5.8), (24, 'scaleEnabled="0"', 6), (30, "", 6), (48, "", 5.8)]
)
def test_final_cut_plays_a_near_rate_frame_for_frame(tmp_path, rate, conform, end_s):
    spine = f'<asset-clip ref="a" start="1s" duration="5s"><conform-rate {conform} srcFrameRate="25"/></asset-clip>'
    (tmp_path / "a.fcpxmld").mkdir()
    (tmp_path / "a.fcpxmld" / "Info.fcpxml").write_text(FCPXML.format(rate=rate, spine=spine))
    assert kept(tmp_path / "a.fcpxmld") == [("a25", 1, end_s)]


@pytest.mark.parametrize(
    ("spine", "message"),
    [
        ('<ref-clip ref="loop" duration="1s"/>', "contains itself"),
        ('<asset-clip ref="z" duration="1s"/>', "'z', which is not among its resources"),
        ('<asset-clip ref="a" duration="1/0s"/>', "duration of a.*'1/0s'"),
        ('<asset-clip ref="a" duration="1s"/>' * 2001, "more than 2,000 clips"),
    ],
    ids=range(4),
)
def test_wrong_projects_are_refused(tmp_path, monkeypatch, spine, message):
    monkeypatch.setattr(nesting, "MAX_ITEMS", 2000)
    with pytest.raises(InputError, match=message):
        kept(tmp_path / "a.fcpxml", FCPXML.format(rate=25, spine=spine))


def clips_of(chosen):
    return [
        Clip(SOURCES[name], float(first / SOURCES[name].rate), float((first + count) / SOURCES[name].rate))
        for name, first, count in chosen
    ]


CUTS = st.lists(st.tuples(st.sampled_from(list(SOURCES)), st.integers(0, 300), st.integers(3, 150)), min_size=1)


@given(CUTS, st.sampled_from([Fraction(24), Fraction(25), NTSC, Fraction(60)]))
def test_written_fcpxml_reads_back(tmp_path, chosen, rate):
    """Starts are exact, and lengths are whole frames of the project."""
    clips = clips_of(chosen)
    expected = [
        (name, clip.start_s, clip.start_s + max(clip.length(rate) / rate, 1 / clip.source.rate))
        for (name, *_), clip in zip(chosen, clips, strict=True)
    ]
    found = kept(tmp_path / "a.fcpxml", format_fcpxml(clips, "cut", rate))
    assert found == [pytest.approx(each, abs=6e-4) for each in expected]


def test_written_fcpxml_states_exact_times_and_keeps_names_as_text():
    odd = replace(SOURCES["drop"], path=Path('/footage/<a> & "é"\x01.mov'))
    clips = [Clip(odd, 1.001, 3.003), Clip(replace(SOURCES["a25"], is_still=True), 0, 2)]
    root = ElementTree.fromstring(format_fcpxml(clips, "R&D", NTSC))
    clip, still = root.find("library/event/project[@name='R&D']/sequence/spine")
    asset = root.find(f"resources/asset[@id='{clip.get('ref')}']")
    assert (asset.get("src"), asset.get("name")) == (odd.path.as_uri(), '<a> & "é" ')
    times = [asset.get("start"), clip.get("start"), clip.get("duration"), still.get("offset"), still.get("duration")]
    assert [Fraction(time[:-1]) * NTSC for time in times] == [109_662, 109_692, 60, 60, 60]
    assert clip.get("tcFormat") == "DF" and still.find("video") is not None


@given(
    st.lists(st.tuples(st.integers(0, 300), st.integers(1, 150)), min_size=1), st.sampled_from([None, "10:00:00:00"])
)
def test_opentimelineio_reads_the_same_frames_from_fcpxml(chosen, timecode):
    """At 32 frames a second, because the adapter truncates rates and products that floats do not hold exactly."""
    source = replace(SOURCES["Beach Day 01"], rate=Fraction(32), start_timecode=timecode)
    text = format_fcpxml([Clip(source, first / 32, (first + count) / 32) for first, count in chosen], "a", source.rate)
    projects = otio.adapters.read_from_string(text, "fcpx_xml")
    (track,) = projects[0].tracks
    assert {clip.media_reference.target_url for clip in track} == {"file:///footage/Beach%20Day%2001.mp4"}
    origin = track[0].available_range().start_time
    assert origin.to_seconds() == (36_000 if timecode else 0)
    assert [((clip.source_range.start_time - origin).value, clip.duration().value) for clip in track] == chosen


@pytest.mark.parametrize("name", ["camera", "drop", "fast"])
def test_final_cut_7_xml_that_opentimelineio_wrote(tmp_path, name):
    clips = clips_of([(name, 10, 40), (name, 200, 125)])
    timeline = otio.adapters.read_from_string(format_otio(clips, "cut", SOURCES[name].rate))
    found = kept(tmp_path / "a.xml", otio.adapters.write_to_string(timeline, "fcp_xml"))
    assert found == [(name, round(clip.start_s, 3), round(clip.end_s, 3)) for clip in clips]


XMEML = """<?xml version="1.0"?><!DOCTYPE xmeml><xmeml version="4"><project><children>
<clip><media><video><track><clipitem><in>0</in><out>500</out><file id="a"><name>a25.mp4</name>
  <pathurl>file://localhost/C%3a/Media/a25.mp4</pathurl></file></clipitem></track></video></media></clip>
<sequence id="top"><rate><timebase>25</timebase><ntsc>FALSE</ntsc></rate><media><video><track>{}</track>
  <track><enabled>FALSE</enabled>
  <clipitem><start>0</start><in>0</in><out>9</out><file id="a"/></clipitem></track></video>
  <audio><track><clipitem><start>0</start><in>0</in><out>9</out><file id="a"/></clipitem></track></audio></media>
</sequence></children></project></xmeml>"""


def clipitem(first, end, rest='<file id="a"/>', start=0):
    return f"<clipitem><start>{start}</start><end>-1</end><in>{first}</in><out>{end}</out>{rest}</clipitem>"


def remapped(curve=(), **values):
    given = [
        f"<parameter><parameterid>{name}</parameterid><value>{v}</value></parameter>" for name, v in values.items()
    ]
    keys = "".join(f"<keyframe><when>{when}</when><value>{value}</value></keyframe>" for when, value in curve)
    graph = f"<parameter><parameterid>graphdict</parameterid>{keys}</parameter>"
    return f'<file id="a"/><filter><effect><effectid>timeremap</effectid>{"".join(given)}{graph}</effect></filter>'


NESTED = f"""<sequence id="inner"><rate><timebase>25</timebase></rate><media><video><track>{clipitem(0, 50)}
<transitionitem><start>40</start><end>50</end></transitionitem>{clipitem(300, 400, start=-1)}
</track></video></media></sequence>"""


@pytest.mark.parametrize(
    ("track", "expected"),
    [
        (clipitem(25, 75) + clipitem(0, 9, '<enabled>FALSE</enabled><file id="a"/>'), [(1, 3)]),
        (clipitem(30, 60, '<rate><timebase>30</timebase><ntsc>TRUE</ntsc></rate><file id="a"/>'), [(1.001, 2.002)]),
        (clipitem(0, 25, '<file id="a"/><subclipinfo><startoffset>50</startoffset></subclipinfo>'), [(2, 3)]),
        (clipitem(25, 75, remapped(speed=200)), [(2, 6)]),
        (clipitem(25, 75, remapped(speed=200, reverse="TRUE")), [(14, 18)]),
        (clipitem(25, 75, remapped([(0, 0), (50, 50), (100, 250)], speed=100, variablespeed=1)), [(1, 6)]),
        (clipitem(25, 65, NESTED) + clipitem(90, 115, '<sequence id="inner"/>'), [(1, 2), (12, 13), (14, 15)]),
    ],
    ids=range(7),
)
def test_premiere_sequences(tmp_path, track, expected):
    assert kept(tmp_path / "a.xml", XMEML.format(track)) == [("a25", *each) for each in expected]


def producer(name, **properties):
    text = "".join(f'<property name="{key.replace("__", ":")}">{value}</property>' for key, value in properties.items())
    return f'<chain id="{name}">{text}</chain>'


MLT = f"""<mlt producer="main_bin"><profile frame_rate_num="30" frame_rate_den="1"/>
{producer("a", mlt_service="avformat-novalidate", resource="clips/a25.mp4")}
{producer("proxied", mlt_service="avformat", resource="proxy/1f.mp4", kdenlive__originalurl="C:/V/camera.mov")}
{producer("fast", mlt_service="timewarp", resource="2:C:/V/b60.mp4", warp_speed="2")}
{producer("backward", mlt_service="timewarp", resource="-0,5:c30.mp4", warp_resource="c30.mp4")}
{producer("sound", mlt_service="avformat", resource="a25.mp4", video_index=-1)}
{producer("black", mlt_service="color", resource="black")}
<playlist id="main_bin"><entry producer="a" in="0" out="599"/></playlist>
<tractor id="dissolve"><track producer="a" in="150" out="179"/><track producer="proxied" in="0" out="29"/></tractor>
<playlist id="V1"><entry producer="a" in="00:00:02.900" out="00:00:04.967"/><entry producer="dissolve" in="0" out="29"/>
<entry producer="proxied" in="00:00:01:00" out="00:00:02:29"/><blank length="27"/>
<entry producer="fast" in="30" out="89"/>
<entry producer="backward" in="60" out="119"/><entry producer="sound" in="0" out="59"/></playlist>
<playlist id="A1"><entry producer="a" in="300" out="399"/></playlist>
<tractor id="sequence"><track producer="black"/><track producer="V1"/><track producer="A1" hide="video"/></tractor>
{{}}</mlt>"""


def test_shotcut_and_kdenlive_projects(tmp_path):
    whole = [("a25", 2.9, 6), ("camera", 0, 3), ("b60", 2, 6), ("c30", 18, 19)]
    assert kept(tmp_path / "a.mlt", MLT.format("")) == whole
    trimmed = '<tractor id="project"><track producer="sequence" in="123" out="209"/></tractor>'
    assert kept(tmp_path / "a.kdenlive", MLT.format(trimmed)) == [("camera", 2, 3), ("b60", 2, 4)]


def test_an_otio_bundle_with_newer_markers_and_effects(tmp_path):
    timeline = json.loads(format_otio(clips_of([("camera", 25, 50)]), "cut", Fraction(25)))
    clip = timeline["tracks"]["children"][0]["children"][0]
    clip["markers"] = timeline["tracks"]["markers"] = [
        {"OTIO_SCHEMA": "Marker.99", "color": {"OTIO_SCHEMA": "Color.9"}}
    ]
    clip["effects"] = [{"OTIO_SCHEMA": "Effect.99"}]
    clip["media_references"]["DEFAULT_MEDIA"]["target_url"] = "media/camera.mov"
    with zipfile.ZipFile(tmp_path / "a.otioz", "w") as bundle:
        bundle.writestr("content.otio", json.dumps(timeline))
    assert kept(tmp_path / "a.otioz") == kept(tmp_path / "a.otio", json.dumps(timeline)) == [("camera", 1, 3)]


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_bundle_that_could_unpack_without_limit_is_refused(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "a.otioz", "w", method) as bundle:
        bundle.writestr("content.otio", "{}")
    with pytest.raises(InputError, match="not compressed with Deflate"):
        kept(tmp_path / "a.otioz")


def test_a_photograph_is_not_taken_for_the_video_of_its_name(tmp_path):
    photo = "<file><name>a25</name><pathurl>file:///V/a25.HEIC</pathurl></file>"
    transcoded = photo.replace("HEIC", "mxf")
    assert kept(tmp_path / "a.xml", XMEML.format(clipitem(0, 50, photo) + clipitem(75, 100, transcoded))) == [
        ("a25", 3, 4)
    ]


@given(CUTS)
def test_written_otio_holds_the_frames_as_plain_json(chosen):
    """Read without the library that wrote it."""
    picture, sound = json.loads(format_otio(clips_of(chosen), "cut", NTSC))["tracks"]["children"]
    for track in picture, sound:
        found = []
        for clip in track["children"]:
            file, used = clip["media_references"]["DEFAULT_MEDIA"], clip["source_range"]
            first = used["start_time"]["value"] - file["available_range"]["start_time"]["value"]
            found.append((file["target_url"], used["duration"]["rate"], first, used["duration"]["value"]))
        assert found == [(SOURCES[name].path.as_uri(), float(SOURCES[name].rate), *frames) for name, *frames in chosen]
