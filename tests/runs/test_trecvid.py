"""From videos, a master shot reference and topic XML to run XML and MAP, through the commands."""

from xml.etree import ElementTree

import numpy as np
import psycopg
import pytest
import pytrec_eval
from PIL import Image

from pgreel.database.connection import scalar
from pgreel.media.footage import SOUND_RATE
from support.footage import take, write_video
from support.hits import shots_of

FRAMES, WIDTH, HEIGHT = 30, 320, 180
# A scene is a letter, and a capital has the flag in it. Scenes are tinted, and only scene b is noisy.
EPISODES = {0: "Dd", 1: "aaaaaaBbBbbBcccccc", 2: "ccccCc"}
TINTS = {"a": (30, 40, 200), "b": (40, 190, 40), "c": (200, 40, 40), "d": (190, 40, 190)}
RELEVANT = {"shot1_7", "shot1_9", "shot1_12", "shot2_5"}
FLAG = np.s_[40:130, 100:220]


def frames_of(video, number):
    letter = EPISODES[video][number - 1]
    frames = take(100 * video + number, FRAMES, WIDTH, HEIGHT)
    frames = [(0.35 * frame + 0.65 * np.array(TINTS[letter.lower()])).astype(np.uint8) for frame in frames]
    for frame in frames if letter.isupper() else []:
        frame[FLAG] = np.where(np.arange(120)[:, None] // 30 % 2, (255, 220, 0), (0, 220, 230))
    return frames


def sound_of(letters):
    levels = np.repeat([0.1 if letter in "bB" else 0.001 for letter in letters], FRAMES * SOUND_RATE // 25)
    return levels * np.random.default_rng(0).normal(size=len(levels))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trecvid")
    (folder / "videos").mkdir()
    shots, files = [], []
    for video, letters in EPISODES.items():
        frames = [frame for number in range(len(letters)) for frame in frames_of(video, number + 1)]
        write_video(folder / f"videos/50{video}.mp4", frames, sound=sound_of(letters))
        files.append(f"<VideoFile><id>{video}</id><filename>50{video}.mp4</filename></VideoFile>")
        for n in range(len(letters)):
            times = (f"T00:00:{frame // 25:02}:{frame % 25:02}F25" for frame in (n * FRAMES, (n + 1) * FRAMES - 1))
            shots.append(f"{video} shot{video}_{n + 1} {' '.join(times)}\n")
    (folder / "soap.masterShotReferenceTable").write_text("".join(shots))
    (folder / "soap.collection.xml").write_text(f"<VideoFileList>{''.join(files)}</VideoFileList>")

    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[FLAG] = True
    Image.fromarray(mask).save(folder / "9099.mask.bmp")
    Image.fromarray(frames_of(0, 1)[5]).save(folder / "9099.1.src.bmp")
    Image.fromarray(frames_of(1, 9)[20]).save(folder / "9099.2.src.jpg")
    write_video(folder / "9099.2.mp4", frames_of(1, 9), sound=sound_of("B"))
    (folder / "topics.xml").write_text(
        """<videoInstanceTopics><videoInstanceTopic text="a striped flag" num="9099" type="OBJECT">
           <imageExample src="9099.1.src.bmp" mask="9099.mask.bmp" shotID="shot0_1"/>
           <imageExample src="9099.2.src.jpg" mask="9099.mask.bmp"/>
           <videoExample src="9099.2.mp4"/>
           </videoInstanceTopic></videoInstanceTopics>"""
    )
    judged = [line.split()[1] for line in shots if not line.startswith("0")]
    (folder / "qrels").write_text("".join(f"9099 0 {name} {int(name in RELEVANT)}\n" for name in judged))
    return folder


@pytest.fixture(scope="module")
def pgreel(module_pgreel, folder):
    shots = folder / "soap.masterShotReferenceTable"
    module_pgreel("load", folder / "videos", "--shots", shots, "--features", "color,object")
    module_pgreel("topics", "import", folder / "topics.xml")
    module_pgreel("runs", "import-judgments", folder / "qrels")
    return module_pgreel


@pytest.fixture
def db(pgreel, module_db):
    with module_db.transaction(force_rollback=True):
        yield module_db


def names(db, call):
    return [scalar(db, "SELECT reel.shot_name(%s)", [shot_id]) for shot_id in shots_of(db, call)]


def test_from_files_to_run_xml_and_map(pgreel, folder):
    [created] = pgreel.rows("runs", "create", "ours", "--exclude", "500.MP*")
    assert (created["topic"], created["results"]) == ("9099", 24)
    assert "already a run named" in pgreel("runs", "create", "ours", status=2).stderr

    pgreel("runs", "export", "ours", "--output", folder / "run.xml", "--team", "TUC")
    [run] = ElementTree.parse(folder / "run.xml").getroot()
    assert (run.get("pType"), run.get("pid"), run.get("exampleSet"), run[0].get("tNum")) == ("F", "TUC", "E", "9099")
    assert [item.get("seqNum") for item in run[0]] == [str(number) for number in range(1, 25)]
    assert {item.get("shotId") for item in run[0][:4]} == RELEVANT

    topic, mean = pgreel.rows("runs", "evaluate", "ours", "--k", "5")
    assert (topic["average_precision"], topic["precision_at_k"], topic["r_precision"]) == (1, 0.8, 1)
    assert mean == topic | {"topic": "all"}
    evaluator = pytrec_eval.RelevanceEvaluator(
        pytrec_eval.parse_qrel((folder / "qrels").read_text().splitlines()), {"map"}
    )
    exported = pgreel("runs", "export", "ours", "--format", "trec").stdout
    assert evaluator.evaluate(pytrec_eval.parse_run(exported.splitlines())) == {"9099": {"map": 1}}

    assert [(row["run"], row["recipe"], row["map"]) for row in pgreel.rows("runs", "list")] == [("ours", "best", 1)]
    pgreel("runs", "remove", "ours")


def test_examples_are_traced_to_their_shots(db):
    assert names(db, "reel.as_hits(reel.topic_seeds('9099'))") == ["shot0_1", "shot1_9"]


@pytest.mark.parametrize("method", ["object", "color"])
def test_a_topic_finds_its_object(db, method):
    assert set(names(db, f"reel.search_topic('9099', '{method}', k => 5)")) == RELEVANT | {"shot0_1"}


def test_whole_picture_methods_find_the_sources(db):
    assert "shot1_9" in names(db, "reel.search_topic('9099', 'layout', k => 3)")
    assert set(names(db, "reel.search_topic('9099', 'frame')")) == {"shot0_1", "shot1_9"}


def test_a_clips_sound_keeps_the_first_run_outdoors(db):
    assert len(names(db, "reel.search_recipe('9099', 'paper1', k => 99)")) == 26
    db.execute("SELECT reel.train_indoor(threshold => -9)")
    assert scalar(db, "SELECT reel.topic_is_indoor('9099')") is False
    found = names(db, "reel.search_recipe('9099', 'paper1', k => 99)")
    assert set(found[:3]) == RELEVANT - {"shot2_5"}
    assert set(found) == {f"shot1_{number}" for number in range(7, 13)}


@pytest.mark.parametrize(
    ("recipe", "grouping"), [("paper2", "advanced_color"), ("paper3", "advanced_color"), ("paper4", "color")]
)
def test_the_other_runs_of_the_paper_stay_in_the_seeds_scenes(db, recipe, grouping):
    episode = scalar(db, "SELECT video_id FROM reel.videos WHERE path LIKE '%501.mp4'")
    scenes = dict(
        db.execute(
            "SELECT reel.shot_name(shot_id), scene FROM reel.group_shots(%s, %s)", [episode, grouping]
        ).fetchall()
    )
    found = names(db, f"reel.search_recipe('9099', '{recipe}', k => 99, video_ids => '{{{episode}}}')")
    assert set(found) == {name for name, scene in scenes.items() if scene == scenes["shot1_9"]} < set(scenes)
    assert set(found[:3]) == (RELEVANT - {"shot2_5"} if recipe == "paper2" else {"shot1_8", "shot1_9", "shot1_10"})


def test_without_a_seed_the_longest_shots_answer(db):
    episode = "ARRAY(SELECT video_id FROM reel.videos WHERE path LIKE '%502.mp4')"
    found = names(db, f"reel.search_recipe('9099', 'paper3', k => 99, video_ids => {episode})")
    assert set(found) == {f"shot2_{number}" for number in range(1, 7)}


def test_judging_moves_on_and_feeds_back(db):
    page = db.execute("SELECT * FROM reel.search_unjudged('9099', 'color', k => 3)").fetchall()
    assert [hit.shot_id for hit in page] == shots_of(db, "reel.search_topic('9099', 'color', k => 3)")
    for hit in page:
        db.execute("SELECT reel.judge('9099', %s, false)", [hit.shot_id])
    rest = shots_of(db, "reel.search_unjudged('9099', 'color', k => 99)")
    assert rest == shots_of(db, "reel.search_topic('9099', 'color', k => 99)")[3:]

    # Accepting a corner of a red shot without the flag brings up the other red shots.
    red = db.execute(
        "SELECT f.* FROM reel.keyframes f JOIN reel.shots USING (shot_id) WHERE name = 'shot1_15'"
    ).fetchone()
    before = names(db, "reel.search_unjudged('9099', 'color', k => 99)")
    db.execute(
        "SELECT reel.judge('9099', %s, true, keyframe_id => %s, box => '{0,0,160,180}')", [red.shot_id, red.keyframe_id]
    )
    after = names(db, "reel.search_unjudged('9099', 'color', k => 99)")
    assert set(before) - set(after) == {"shot1_15"}
    assert all(after.index(name) < before.index(name) for name in ("shot1_14", "shot1_16"))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("search_topic('9099', 'colour')", "there is no search method named 'colour'"),
        ("search_topic('9099', 'text')", "topic '9099' has no phrase"),
        ("create_run('r', 'paper5')", "there is no recipe named 'paper5'"),
        ("create_run('r', collection => 'x')", "there is no collection named 'x'"),
        ("create_run('r', topics => '{x}')", "there is no topic named 'x'"),
        ("create_run('r', 'judged')", "no topic has been judged"),
        ("run_xml('r')", "there is no run named 'r'"),
    ],
)
def test_refuses(db, call, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        db.execute(f"SELECT * FROM reel.{call}")
