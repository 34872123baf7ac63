"""Subtitle files and tracks, from the file to the exported transcript."""

import io
import os
from contextlib import closing
from fractions import Fraction

import av
import pytest

from pgreel.database.connection import scalar
from pgreel.ingest.features.subtitles import read_subtitles
from pgreel.ingest.finding import find
from pgreel.ingest.load import Request, load
from pgreel.ingest.subtitles.files import Folder
from pgreel.ingest.subtitles.lines import lines_of
from pgreel.media.decoding.subtitles import parse
from support.footage import take, write_video

SRT = "1\n00:00:00,200 --> 00:00:00,900\n<i>Où est</i>\nle café ? Déjà vu.\n\n2\n00:00:01,000 --> 00:00:01,500\n42\n"
VTT = (
    "WEBVTT\n\nSTYLE\n::cue {color: red}\n\nintro\n00:00.200 --> 00:00.900 align:start\n<v Léa>O&#249; est\n"
    "le café ? Déjà vu.\n\nNOTE unsaid\n\nstray\n\nsecond\n00:01.000 --> 00:01.500\n42\n"
)
ASS = (
    "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
    "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
    "Comment: 0,0:00:00.00,0:00:01.00,A,,0,0,0,,unsaid\n"
    "Dialogue: 0,0:00:01.00,0:00:01.50,A,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}42\n"
    + "Dialogue: 0,0:00:00.20,0:00:00.90,A,,0,0,0,,{\\i1}Où\\hest\\Nle café ? Déjà vu.\n"
    * 2
)
LINES = [(0.2, 0.9, "Où est le café ? Déjà vu."), (1.0, 1.5, "42")]


@pytest.fixture
def film(tmp_path):
    return write_video(tmp_path / "film.mp4", take(1, 50, 64, 48))


def said(lines):
    return [(round(line.start_s, 2), round(line.end_s, 2), line.text) for line in lines]


def read(path):
    return read_subtitles(path, lambda fraction: None)


@pytest.mark.parametrize(
    ("name", "text", "encoding", "language"),
    [
        ("film.fr.srt", SRT, "utf-8", "fr"),
        ("FILM.French.SRT", SRT.replace("\n", "\r\n"), "cp1252", "fr"),
        ("film.mp4.fre.sdh.srt", SRT, "utf-16", "fr"),
        ("film.fr-CA.vtt", VTT, "utf-8-sig", "fr"),
        ("film.srt", VTT, "utf-8", None),
        ("film.srt", SRT, "cp1252", None),
        ("film.srt", SRT.replace("00:00:01,000", "0:01").replace(",900", ".9"), "utf-8", None),
        ("film.srt", "\n" * 300_000 + SRT, "utf-8", None),
        ("film.vtt", VTT.replace("\n\n", "\n \n").replace("00:01.000", "00:01,000"), "utf-8", None),
        ("film.ru.srt", SRT, "utf-8", "ru"),
        ("film.fra.ass", ASS, "utf-8", "fr"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_files_as_people_save_them(film, name, text, encoding, language):
    film.with_name(name).write_bytes(text.encode(encoding))
    [track] = read(film)
    assert (said(track.lines), track.language, track.problem) == (LINES, language, None)


def test_a_file_belongs_to_the_video_with_the_longest_name(tmp_path):
    for name in ("a.mp4", "a.2.mp4", "ab.mp4", "a.en.srt", "a.2.en.srt", "ab.srt", "._a.srt"):
        (tmp_path / name).touch()
    found = [[file.name for file in Folder(tmp_path).subtitles_of(tmp_path / name)] for name in ("a.mp4", "a.2.mp4")]
    assert found == [["a.en.srt"], ["a.2.en.srt"]]


def test_only_a_file_without_a_video_is_passed_over(film):
    for name in "film.en.srt", "film.vtt", "film_en.ass":
        film.with_name(name).touch()
    assert find([film.parent]).other_suffixes == {".ass": 1}


def test_roll_up_captions_say_each_line_once():
    cues = ["00:01.000 --> 00:02.000\none", "00:02.000 --> 00:02.010\none", "00:02.010 --> 00:03.000\none\ntwo"]
    cues += ["00:03.000 --> 00:04.000\ntwo\nthree", "00:09.000 --> 00:10.000\nthree"]
    lines = lines_of(parse("\n\n".join(["WEBVTT", *cues]))[0])
    assert [line.text for line in lines] == ["one", "two", "three", "three"]


def test_damage_repeats_and_flight_data(film):
    film.with_name("film.a.vtt").write_text(VTT.replace("stray", "soon --> later"))
    film.with_name("film.b.srt").write_text(SRT)
    film.with_name("film.c.srt").write_bytes(bytes(range(256)))
    film.with_name("film.d.srt").write_text("1\n00:00:00,000 --> 00:00:00,033\n[iso : 100] [latitude: 1.5]\n")
    damaged, repeat, binary, drone = read(film)
    assert said(damaged.lines) == LINES and "soon --> later" in damaged.problem
    assert not (repeat.lines or binary.lines or drone.lines) and "no SRT" in binary.problem


def test_a_track_is_timed_from_the_first_frame(film):
    path, start_s = film.with_name("joined.mkv"), 5
    with av.open(path, "w") as output, av.open(film) as video, closing(av.open(io.BytesIO(SRT.encode()))) as text:
        streams = {source: output.add_stream_from_template(source.streams[0]) for source in (video, text)}
        streams[text].metadata["language"] = "ger"
        for source, stream in streams.items():
            for packet in (packet for packet in source.demux() if packet.size):
                packet.pts = packet.dts = packet.pts + int(start_s / packet.time_base)
                packet.stream = stream
                output.mux(packet)
    [track] = read(path)
    assert (track.name, track.language, said(track.lines)) == ("track 1", "de", LINES)


def test_a_text_track_of_an_mp4(film):
    path, time_base = film.with_name("joined.mp4"), Fraction(1, 1000)
    with av.open(path, "w") as output, av.open(film) as video:
        pictures, text = output.add_stream_from_template(video.streams[0]), output.add_mux_stream("mov_text")
        text.time_base, text.metadata["language"] = time_base, "fra"
        for packet in (packet for packet in video.demux() if packet.size):
            packet.stream = pictures
            output.mux(packet)
        for start_s, end_s, words in LINES:
            packet = av.Packet(len(words.encode()).to_bytes(2) + words.encode())
            packet.stream, packet.time_base = text, time_base
            packet.pts = packet.dts = round(1000 * start_s)
            packet.duration = round(1000 * (end_s - start_s))
            output.mux(packet)
    [track] = read(path)
    assert (track.name, track.language, said(track.lines)) == ("track 1", "fr", LINES)


def test_a_very_long_cue_loses_no_word(film):
    words = " ".join(f"word{number}" for number in range(1000))
    film.with_name("film.vtt").write_text(f"WEBVTT\n\n00:00.000 --> 00:02.000\n{words}\n")
    [track] = read(film)
    assert " ".join(line.text for line in track.lines) == words
    assert max(len(line.text) for line in track.lines) <= 2000


def test_each_load_follows_the_files_without_decoding(film, db, dsn, pgreel, capfd):
    def lines():
        assert load(dsn, Request([film.parent], "default", features=[], jobs=1))
        return db.execute("SELECT start_s, end_s, text FROM reel.speech ORDER BY 1").fetchall()

    assert lines() == []
    # From here on, a load that decoded the pictures would fail, because they differ from the stored keyframes.
    db.execute("UPDATE reel.keyframes SET frame = frame + 1000")
    db.execute("UPDATE reel.files SET features = array_remove(features, 'subtitles')")  # As 0.1.0 left it.
    (file := film.with_name("film.fr.srt")).write_text(SRT)
    assert lines() == LINES
    file.write_text(SRT.replace("42", "a < b & c"))
    os.utime(file, (1, 1))
    film.with_name("film.de.srt").write_text("Hallo")
    changed = lines()
    assert changed[1].text == "a < b & c" and "film.de.srt: it holds no SRT" in capfd.readouterr().err
    assert lines() == changed and "1 unchanged" in capfd.readouterr().err

    pgreel("transcript", "film.mp4", exported := film.with_name("other.vtt"))
    for text in (exported.read_text(), scalar(db, "SELECT reel.transcript(video_id) FROM reel.videos")):
        assert said(lines_of(parse(text)[0])) == changed
    assert "exists" in pgreel("transcript", "film.mp4", file, status=2).stderr
    file.unlink()
    assert lines() == []
