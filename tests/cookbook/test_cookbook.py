"""Every statement of docs/cookbook.md, on three broadcasts whose content is known."""

import datetime
import re
import shutil
from pathlib import Path

import cv2
import iscc_samples
import numpy as np
import pytest
from PIL import Image
from sklearn.datasets import load_sample_image

from pgreel.media.footage import SOUND_RATE
from support.footage import scenery, write_video
from support.hits import shots_of

PAGE = (Path(__file__).parents[2] / "docs" / "cookbook.md").read_text(encoding="utf-8")
SETUP, *BLOCKS = re.findall(r"```(?:sql|python)\n(.*?)```", PAGE, re.DOTALL)
STATEMENTS = dict(zip(re.findall(r"^## (.*)", PAGE, re.MULTILINE), BLOCKS, strict=True))

RATE, SHOT_S, WIDTH, HEIGHT = 10, 4, 384, 216
LOGO_AT = np.s_[20:100, 230:360]
# Each shot is a picture, and whether the logo lies over it. Temple and flower are outdoors, and the temple with the
# logo is the only shot that moves fast. Tuesday repeats Monday's last shot.
BROADCASTS = {
    "monday.mp4": ("2024-03-04", "One", 100, [("cat", False), ("temple", True), ("shapes 1", False)]),
    "tuesday.mp4": ("2024-03-05", "One", 500, [("shapes 2", False), ("shapes 1", False), ("flower", False)]),
    "next week.mp4": ("2024-03-12", "Two", 20, [("flower", True), ("shapes 3", False), ("shapes 4", True)]),
}
WITH_LOGO = {("monday.mp4", 4), ("next week.mp4", 0), ("next week.mp4", 8)}


def logo():
    picture = np.full((80, 130, 3), 255, np.uint8)
    cv2.ellipse(picture, (65, 40), (60, 35), 0, 0, 360, (10, 40, 160), -1)
    cv2.ellipse(picture, (65, 40), (53, 29), 0, 0, 360, (255, 210, 0), 3)
    return cv2.putText(picture, "ZORK", (24, 50), cv2.FONT_HERSHEY_TRIPLEX, 0.9, (255, 255, 255), 2)


def picture_of(name):
    if name.startswith("shapes"):
        return scenery(int(name[-1]))
    if name == "cat":
        return np.asarray(Image.open(next(path for path in iscc_samples.images() if path.suffix == ".jpg")))
    return load_sample_image({"temple": "china.jpg", "flower": "flower.jpg"}[name])


def frames_of(name, with_logo):
    step = 4 if name == "temple" else 0
    wide = cv2.resize(picture_of(name), (WIDTH + step * RATE * SHOT_S, HEIGHT), interpolation=cv2.INTER_AREA)
    wide = wide[:, ::-1] if with_logo else wide
    frames = [wide[:, step * n : step * n + WIDTH].copy() for n in range(RATE * SHOT_S)]
    for frame in frames if with_logo else []:
        frame[LOGO_AT] = logo()
    return frames


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cookbook")
    (folder / "tv").mkdir()
    for file, (*_, shots) in BROADCASTS.items():
        levels = np.repeat([0.1 if name in ("temple", "flower") else 0.001 for name, _ in shots], SHOT_S * SOUND_RATE)
        sound = levels * np.random.default_rng(0).normal(size=len(levels))
        write_video(folder / "tv" / file, [frame for shot in shots for frame in frames_of(*shot)], RATE, sound)
    cues = "1\n00:00:01,000 --> 00:00:02,000\nZork is next.\n\n2\n00:00:07,000 --> 00:00:09,000\nThanks to Zork!\n"
    (folder / "tv" / "monday.en.srt").write_text(cues)
    Image.fromarray(frames_of("shapes 9", True)[0]).save(folder / "example.png")
    Image.fromarray(logo()).save(folder / "logo.png")
    return folder


@pytest.fixture(scope="module")
def db(module_db, module_pgreel, folder):
    db = module_db
    load = "load", folder / "tv", "--collection", "tv"
    module_pgreel(*load)
    shutil.copy(folder / "tv" / "monday.mp4", folder / "tv" / "rerun.mp4")
    (folder / "tv" / "broken.mp4").write_text("no video")
    module_pgreel(*load, status=1)
    db.execute("SELECT reel.add_example('logo', %b, '{230,20,130,80}')", [(folder / "example.png").read_bytes()])
    db.execute(SETUP)
    for file, (day, channel, viewers, _) in BROADCASTS.items():
        db.execute("UPDATE reel.files SET recorded_at = %s WHERE relative_path = %s", [f"{day} 12:00Z", file])
        db.execute("INSERT INTO broadcasts VALUES (%s, %s, %s)", [file, channel, viewers])
    db.execute("INSERT INTO broadcasts VALUES ('rerun.mp4', 'Three', 1), ('broken.mp4', 'One', 9), ('lost', 'One', 9)")
    return db


CHECKS = {}


def answers(words):
    """Marks the check of the one question that has these words."""
    [question] = [question for question in STATEMENTS if words in question]
    return lambda check: CHECKS.setdefault(question, check)


def place(row):
    return Path(row.path).name, row.start_s


@answers("not be measured")
def _(rows):
    assert [(row.file, row.status) for row in rows] == [("broken.mp4", "failed"), ("lost", "not loaded")]


@answers("seconds a week")
def _(rows):
    assert [(row.week, Path(row.path).name, row.seconds) for row in rows] == [
        (datetime.date(2024, 3, 4), "monday.mp4", 4),
        (datetime.date(2024, 3, 4), "rerun.mp4", 4),
        (datetime.date(2024, 3, 11), "next week.mp4", 8),
    ]


@answers("says its name")
def _(rows):
    said = [(*place(row), round(row.end_s), row.text) for row in rows]
    assert said == [(name, 7, 8, "Thanks to Zork!") for name in ("monday.mp4", "rerun.mp4")]


@answers("worth")
def _(rows):
    assert rows == [("One", 400), ("Two", 160), ("Three", 4)]


@answers("never show")
def _(rows):
    assert rows == [("tuesday.mp4",)]


@answers("best moments")
def _(rows):
    assert {Path(row.path).name for row in rows} == {"monday.mp4", "next week.mp4"}
    for row in rows:
        assert any(
            Path(row.path).name == name and row.start_s < start + SHOT_S and start < row.end_s
            for name, start in WITH_LOGO
        )


@answers("outdoor")
def _(rows):
    assert {place(row) for row in rows[:2]} == {("monday.mp4", 4), ("next week.mp4", 0)}
    assert [place(row) for row in rows[2:]] == [("tuesday.mp4", 8)]


@answers("clearest")
def _(rows):
    assert [row.file for row in rows] == ["monday.mp4", "tuesday.mp4"]
    assert 4 <= rows[0].time_s < 8
    assert rows[0].box == pytest.approx([230, 20, 130, 80], abs=30)


@answers("a flower")
def _(rows):
    assert place(rows[0]) == ("next week.mp4", 0)


@answers("a cat")
def _(rows):
    best = rows[0]
    assert (Path(best.path).name, best.first_time_s // 4, best.second_time_s // 4, best.gap_s) == (
        "monday.mp4",
        0,
        1,
        0,
    )


@answers("used again")
def _(rows):
    assert [(row.number, Path(row.copy).name, row.copy_start_s) for row in rows] == [(3, "tuesday.mp4", 4)]


@answers("Which method")
def _(rows):
    assert dict(rows).keys() == {"object", "color", "layout"}
    assert dict(rows)["object"] == rows[0].average_precision == 1


@pytest.mark.parametrize("question", [question for question in STATEMENTS if "pandas" not in question])
def test_a_statement_gives_the_right_answer(db, question):
    assert STATEMENTS[question].count(";") == 1
    with db.transaction(force_rollback=True):
        if "method" in question:
            for shot in db.execute("SELECT shot_id, path, start_s FROM reel.shots JOIN reel.videos USING (video_id)"):
                db.execute("SELECT reel.judge('logo', %s, %s)", [shot.shot_id, place(shot) in WITH_LOGO])
        db.execute("GRANT SELECT ON broadcasts, aired TO reel_analyst; SET LOCAL ROLE reel_analyst")
        CHECKS[question](db.execute(STATEMENTS[question]).fetchall())


def test_results_reach_pandas(db, module_dsn, folder, monkeypatch):
    monkeypatch.setenv("PGREEL_DSN", module_dsn)
    monkeypatch.chdir(folder)
    names = {}
    exec(BLOCKS[-1], names)
    names["engine"].dispose()
    assert {place(row) for row in names["hits"].itertuples()} == WITH_LOGO


def test_a_topic_of_words_and_pictures_fuses_them(db):
    """Here because this module has the feature `text`, which is slow to load."""
    with db.transaction(force_rollback=True):
        db.execute("SELECT reel.add_phrase('words', 'a flower')")
        by_words = shots_of(db, "reel.search_text('a flower')")
        assert shots_of(db, "reel.search_topic('words', 'color')") == by_words
        lists = (f"ARRAY(SELECT h FROM reel.{each} h)" for each in ("search_topic('logo')", "search_text('a flower')"))
        fused = shots_of(db, f"reel.fuse({', '.join(lists)}, weights => ARRAY[1, 0.5])")
        db.execute("SELECT reel.add_phrase('logo', 'a flower')")
        assert shots_of(db, "reel.search_topic('logo', 'text')") == by_words
        assert shots_of(db, "reel.search_topic('logo')") == fused != by_words
