"""The usual slips at the command line lose nothing, and end in a message."""

import shutil

import pytest
from PIL import Image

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
    module_pgreel("load", footage, "--features", "")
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
    module_pgreel("search", folder / "query.png", "--method", "layout", "--sheet", sheet)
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


def test_cutting_before_loading_says_what_to_do(pgreel, tmp_path):
    assert "pgreel load" in pgreel("highlights", "cut", "--output", tmp_path / "reel.mp4", status=1).stderr
