import pytest

from pgreel.ingest.finding import find


@pytest.fixture
def card(tmp_path):
    names = "a.MP4 a.LRV a.THM ._a.MP4 .trash/b.mp4 day/c.mov day/proxy/c.mov day/d.jpg @eaDir/e.jpg notes.txt"
    for name in names.split():
        (tmp_path / "card" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "card" / name).touch()
    (tmp_path / "outside.mp4").touch()
    return tmp_path / "card"


def names(card, *exclude):
    return sorted(path.relative_to(card).as_posix() for path in find([card], exclude).files)


def test_hidden_files_and_sidecars_are_skipped(card):
    assert names(card) == ["a.MP4", "day/c.mov", "day/d.jpg", "day/proxy/c.mov"]
    assert find([card]).other_suffixes == {".lrv": 1, ".thm": 1, ".txt": 1}


def test_links_add_no_second_name_and_no_loop(card):
    before = names(card)
    for name, target in {"a-link": "day", "day/loop": "..", "day/up": "../..", "self": "self"}.items():
        (card / name).symlink_to(target)
    assert names(card) == before


@pytest.mark.parametrize("pattern", ["proxy", "proxy/", "PROXY/*", "*/proxy/*", "day/proxy/*.mov"])
def test_exclude(card, pattern):
    assert names(card, pattern) == ["a.MP4", "day/c.mov", "day/d.jpg"]


def test_a_named_file_is_taken_whatever_its_suffix(card):
    assert list(find([card / "a.LRV"]).files) == [card / "a.LRV"]


def test_an_excluded_folder_also_holds_for_named_files(card):
    """As in a load without paths, which names the collection's files."""
    files = [card / "day/c.mov", card / "day/proxy/c.mov"]
    assert list(find(files, ["Proxy"]).files) == list(find(files, [str(card / "day/proxy")]).files) == files[:1]


def test_trash_is_skipped_unless_it_is_named(card):
    before = names(card)
    for folder in "#recycle", "day/@Recycle", "$Recycle.Bin", "#snapshot", "Trash/files", "Trash/info", "day/Trash":
        (card / folder).mkdir(parents=True)
        (card / folder / "old.mp4").touch()
    assert names(card) == sorted([*before, "day/Trash/old.mp4"])
    assert names(card / "#recycle") == ["old.mp4"]


@pytest.mark.parametrize("name", ["Z\u00fcrich.mp4", "Zu\u0308rich.mp4"])
@pytest.mark.parametrize("pattern", ["Z\u00dcRICH*", "Zu\u0308rich*", "z?rich.mp4"])
def test_exclude_with_accents_in_either_form(tmp_path, name, pattern):
    (tmp_path / name).touch()
    assert (names(tmp_path), names(tmp_path, pattern)) == ([name], [])
