"""Groups of videos that share footage, and the best copy."""

import shutil

import cv2
import numpy as np
import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel_extension.frames.alignment import Match
from pgreel_extension.frames.duplicates import shared_stretches
from pgreel_extension.frames.lines import Line
from support.footage import scenery, take, write_video


@pytest.fixture(scope="module")
def groups(module_pgreel, module_db, tmp_path_factory):
    folder = tmp_path_factory.mktemp("duplicates")
    for name in "ab":
        (folder / name).mkdir()
    original, other, unrelated = (take(seed, 100, 192, 108, speed=1.5) for seed in (1, 2, 3))
    stamped = [cv2.putText(frame.copy(), "TV", (130, 34), 0, 1.2, (255, 255, 255), 6) for frame in original]
    write_video(folder / "a" / "0 stamped.mp4", stamped)  # First by name and id, and not the smallest file.
    write_video(
        folder / "a" / "gray.mp4", [frame.mean(axis=2, keepdims=True).repeat(3, 2).astype("u1") for frame in original]
    )
    write_video(folder / "a" / "small.mp4", [cv2.resize(frame, (128, 72)) for frame in original])
    write_video(folder / "b" / "original.mp4", original)
    write_video(folder / "b" / "edit.mp4", other[:50] + original[30:80])
    write_video(folder / "a" / "unrelated.mp4", unrelated)
    (folder / "a" / "retagged.mp4").write_bytes((folder / "a" / "small.mp4").read_bytes() + b"\0\0\0\x08free")
    cv2.imwrite(str(folder / "a" / "still.png"), scenery(9))
    for copy in "a/twin.png", "b/still.png":
        shutil.copy(folder / "a" / "still.png", folder / copy)
    for name in "ab":
        module_pgreel("load", folder / name, "--collection", name, "--features", "frames", "--jobs", "1")
    with module_db.transaction():
        module_db.execute("SET TRANSACTION READ ONLY")  # So no labels are stored.
        rows = module_db.execute("SELECT * FROM reel.duplicates()")
        return {row.path.removeprefix(f"{folder}/"): row for row in rows}


def test_copies_form_groups_across_collections_with_the_clean_one_as_the_best(groups):
    video, still = groups["b/original.mp4"].group_id, groups["a/still.png"].group_id
    assert video != still
    assert {name: (row.group_id, row.is_best, row.difference) for name, row in groups.items()} == {
        "b/original.mp4": (video, True, None),
        "a/0 stamped.mp4": (video, False, "overlay"),
        "a/gray.mp4": (video, False, "gray"),
        "a/small.mp4": (video, False, "lower resolution"),
        "a/retagged.mp4": (video, False, "lower resolution"),
        "b/edit.mp4": (video, False, "edited"),
        "a/still.png": (still, True, None),
        "a/twin.png": (still, False, "identical file"),
        "b/still.png": (still, False, "identical file"),
    }
    assert groups["b/edit.mp4"].shared_s == pytest.approx(2, abs=0.15)


def test_each_stretch_points_at_the_best_copy(groups, module_pgreel):
    rows = [row for row in module_pgreel.rows("duplicates", "--stretches") if row["path"].endswith(".mp4")]
    assert len(rows) == 5 and {row["source_path"] for row in rows} == {groups["b/original.mp4"].path}
    [edit] = [row for row in rows if row["path"].endswith("edit.mp4")]
    times = [edit[name] for name in ("start_s", "end_s", "source_start_s", "source_end_s")]
    assert times == pytest.approx([2, 4, 1.2, 3.2], abs=0.15)


def test_the_scope_and_the_shortest_stretch(groups, module_db):
    assert module_db.execute("SELECT FROM reel.duplicates('b')").rowcount == 2
    assert module_db.execute("SELECT FROM reel.duplicates('b', min_seconds => 3)").rowcount == 0
    assert module_db.execute("SELECT FROM reel.duplicates(video_ids => '{}')").rowcount == 0
    for arguments in "'c'", "min_seconds => 'NaN'", "video_ids => '{99}'":
        with pytest.raises(psycopg.errors.InvalidParameterValue):
            module_db.execute(f"SELECT reel.duplicates({arguments})")


def test_a_file_in_two_collections_is_no_copy_of_itself(groups, module_pgreel, module_db):
    unrelated = groups["a/gray.mp4"].path.replace("gray", "unrelated")
    module_pgreel("load", unrelated, groups["b/original.mp4"].path, "--collection", "again", "--features", "frames")
    rows = module_db.execute("SELECT path, is_best FROM reel.duplicates()").fetchall()
    module_db.execute("SELECT reel.remove_collection('again')")
    assert sorted(rows) == sorted((row.path, row.is_best) for row in groups.values())


@given(
    st.lists(
        st.tuples(st.integers(0, 99), st.sampled_from([1, 2, 0.5, -1]), st.integers(1, 999)), min_size=1, max_size=6
    )
)
def test_any_chain_resolves_to_the_same_footage_in_the_best_file(steps):
    """Each file copies the middle of an earlier one at some speed. `clocks` takes a file's time to the first file's."""
    durations, clocks, matches = [1000.0], [np.poly1d([1, 0])], []
    for file, (choice, speed, _) in enumerate(steps, 1):
        source = choice % file
        durations.append(0.8 * durations[source] / abs(speed))
        line = Line(source, durations[source] * (0.1 if speed > 0 else 0.9), speed)
        clocks.append(clocks[source](np.poly1d([speed, line.offset_s])))
        matches.append((file, Match(line, 0, durations[-1], 1, True)))
    pixels = [2**500, *(2**rank for _, _, rank in steps)]
    files = [
        dict.fromkeys(["shot_s", "bit_rate", "chroma", "frame_s", "is_missing"], 0)
        | {
            "video_id": file,
            "content": file,
            "bytes": file,
            "path": "",
            "duration_s": duration_s,
            "pixels": pixels[file],
        }
        for file, duration_s in enumerate(durations)
    ]
    rows = list(shared_stretches(files, matches, 1, lambda *_: None, lambda: None))
    spans = [sorted(clock([0, duration_s])) for clock, duration_s in zip(clocks, durations, strict=True)]
    assert rows and {row[0] for row in rows} == {0}
    for _, file, _, start_s, end_s, source, _, source_start_s, source_end_s, _, _ in rows:
        shown = sorted(clocks[file]([start_s, end_s]))
        assert shown == pytest.approx(sorted(clocks[source]([source_start_s, source_end_s])), abs=1e-3)
        assert pixels[source] == max(each for each, (a, b) in zip(pixels, spans, strict=True) if a < np.mean(shown) < b)
