"""The usual slips at the command line lose nothing, and end in a message."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest
from PIL import Image

from pgreel.formats.sources import absence
from support.footage import scenery, write_video


@pytest.fixture(scope="module")
def folder(module_pgreel, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mistakes")
    (footage := folder / "my footage").mkdir()
    write_video(footage / "film.mp4", [scenery(1)] * 20, 10)
    Image.fromarray(scenery(2)).save(footage / "still.png")
    shutil.copy(footage / "still.png", footage / "twin.png")
    Image.fromarray(scenery(1)).save(folder / "query.png")
    shutil.copy(footage / "film.mp4", folder / "query.mp4")
    module_pgreel("load", footage, "--features", "highlights")
    return folder


@pytest.mark.parametrize(
    ("command", "victim"),
    [
        ("search query.png --method layout --sheet", "query.png"),
        ("search query.mp4 --method frame --clips", "query.mp4"),
        ("search query.png --method layout --sheet", "my footage/still.png"),
        ("search query.png --method layout --sheet", "my footage/twin.png"),
        ("highlights top --plot", "my footage/still.png"),
        ("runs export-judgments --output", "my footage/film.mp4"),
    ],
)
def test_no_output_replaces_footage_or_the_query(module_pgreel, folder, monkeypatch, command, victim):
    monkeypatch.chdir(folder)
    before = (folder / victim).read_bytes()
    assert "another name" in module_pgreel(*command.split(), folder / victim, status=2).stderr
    assert (folder / victim).read_bytes() == before


def test_an_earlier_output_is_replaced(module_pgreel, folder, tmp_path):
    (sheet := tmp_path / "sheet.png").write_text("yesterday")
    for options in ["--force"], []:
        module_pgreel("search", folder / "query.png", "--method", "layout", "--sheet", sheet, *options)
    assert sheet.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(("name", "status"), [("reel.mp4", 1), ("reel.edl", 0)])
def test_moved_footage_is_reported_with_its_root(module_pgreel, folder, tmp_path, name, status):
    command = "search", folder / "query.png", "--method", "layout", "--clips", tmp_path / name
    moved = (folder / "my footage").rename(folder / "elsewhere")
    try:
        assert "pgreel roots set 'my footage' DIR" in module_pgreel(*command, status=status).stderr
    finally:
        moved.rename(folder / "my footage")
    assert (tmp_path / name).exists() == (status == 0)
    assert "missing" not in module_pgreel(*command).stderr


def test_footage_that_may_not_be_read_is_not_called_missing():
    assert absence(Mock(path=Mock(stat=Mock(side_effect=PermissionError)))) is None


def test_cutting_before_loading_says_what_to_do(pgreel, tmp_path):
    assert "pgreel load" in pgreel("highlights", "cut", "--output", tmp_path / "reel.mp4", status=1).stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("command", ["search query.png --method layout --sheet", "highlights top --plot"])
def test_a_closed_pipe_is_quiet_and_costs_no_file(module_pgreel, folder, tmp_path, monkeypatch, command, unbuffered):
    monkeypatch.setitem(module_pgreel.environment, "PYTHONUNBUFFERED", unbuffered)
    reader, writer = os.pipe()
    os.close(reader)
    process = module_pgreel.start(*command.split(), tmp_path / "out.png", stdout=writer, cwd=folder)
    os.close(writer)
    assert "Broken" not in process.communicate()[1]
    assert (tmp_path / "out.png").exists()


def test_a_full_disk_under_the_output_is_an_error(module_pgreel, monkeypatch):
    monkeypatch.setitem(module_pgreel.environment, "PYTHONUNBUFFERED", "")
    with Path("/dev/full").open("w") as full:
        process = module_pgreel.start("sql", "SELECT 1", stdout=full)
    assert process.communicate()[1] == "Error: [Errno 28] No space left on device\n"
    assert process.returncode == 1


def test_an_interrupt_during_the_imports_is_quiet():
    script = """
import signal, sys
from pgreel.__main__ import main
sys.addaudithook(lambda event, args: event == "import" and args[0] == "typer" and signal.raise_signal(signal.SIGINT))
signal.signal(signal.SIGINT, signal.default_int_handler)
main()"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM reel.appearance('logo')",
        "SELECT * FROM appearances('logo')",
        "BEGIN; SELECT * FROM reel.appearances('logo', colection => 'tv')",
    ],
)
def test_a_wrong_call_is_shown_the_right_one(module_pgreel, query):
    assert "reel.appearances(topic text, min_score double precision," in module_pgreel("sql", query, status=1).stderr


def test_a_call_that_is_like_none_keeps_the_servers_hint(module_pgreel):
    assert "No function matches" in module_pgreel("sql", "SELECT round(1.5::float8, 1)", status=1).stderr


def test_a_file_of_statements_goes_to_standard_input(module_pgreel):
    assert "pgreel sql - < report.sql" in module_pgreel("sql", "report.sql", status=2).stderr
