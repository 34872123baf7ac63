from contextlib import nullcontext
from xml.etree import ElementTree

import psycopg
import pytest

from pgreel.cli.commands.runs import evaluate
from pgreel.database.connection import scalar
from pgreel.exchange.judgments import import_judgments
from pgreel.exchange.runs import import_run
from pgreel_extension.runtime.errors import InputError
from support.hits import hits, shots_of
from support.rows import add_video


@pytest.fixture(scope="module")
def loaded(module_db):
    """Shots 1 to 3 are named; 4 and 5 are not; 6 is alone in its file."""
    add_video(module_db, [2, 2, 2], name="tv/a.mp4")
    module_db.execute("UPDATE reel.shots SET name = 'shot77_' || number")
    add_video(module_db, [2, 2], name="b.mp4")
    add_video(module_db, [2], "other", name="c.jpg")
    module_db.execute("SELECT reel.add_topic(name) FROM unnest(ARRAY['red car', '9099']) name")
    return module_db


@pytest.fixture
def db(loaded):
    with loaded.transaction(force_rollback=True):
        yield loaded


@pytest.fixture
def key(db, tmp_path):
    def key(text, collection=None, skip_unknown=False, replace=False):
        (tmp_path / "key").write_text(text)
        import_judgments(db, tmp_path / "key", collection, skip_unknown, replace)
        return dict(db.execute("SELECT * FROM reel.relevance('red car')").fetchall())

    return key


@pytest.mark.parametrize(
    "text",
    [
        "red_car 0 shot77_2 2\nred_car  0\tshot2_1 0\r\n\nred_car 0 shot77_2 1\n",
        "red car,0,Shot77_2,1\nred car,0,shot2_1,-1\n",
        "Topic;Shot ID;Relevance\nRed Car;shot77_2;Yes\nRED CAR;shot2_1;not relevant\n",
        "topic,shot_id,path,relevant\nred car,2.0,/nowhere/tv/a.mp4,TRUE\nred car,4,b.mp4,FALSE\n",
        "topic,video,shot,relevant\nred car,C:\\tv\\A.MP4,2,1.0\nred car,b,1,0.0\n",
        'topic,file,time,label\nred car,a.mp4,00:00:02:00,y\nred car,b.mp4,"1,5",n\n',
    ],
)
def test_spellings_of_an_answer_key(key, text):
    assert key(text) == {2: True, 4: False}


def test_a_topic_number_saved_as_a_decimal(db, key):
    db.execute("SELECT reel.add_topic('90990')")
    key("topic,shot_id\n9099.0,1")
    assert db.execute("SELECT topic, shot_id FROM reel.judgments").fetchall() == [("9099", 1)]


def test_a_skipped_copy_stands_for_its_original(db, key):
    db.execute(
        "INSERT INTO reel.file_copies SELECT video_id, root, 'copy.jpg', 0 FROM reel.videos WHERE path ~ 'c.jpg'"
    )
    assert key("topic,image\nred car,photos/copy.jpg") == {6: True}
    with pytest.raises(InputError, match=r"no video named 'other\.jpg'"):
        key("topic,image\nred car,other.jpg")


def test_a_list_of_relevant_images_adds_or_replaces(key):
    assert key("topic,image\nred car,c.jpg") == {6: True}
    assert key("red_car 0 shot77_1 1\nred_car 0 shot9_9 1\nbus 0 shot77_1 1", skip_unknown=True) == {1: True, 6: True}
    assert key("red_car 0 shot77_1 0", replace=True) == {1: False}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("9099 0 shot77_1 1\n9099 0 shot77_9 1", "line 2: no shot 'shot77_9' is loaded; --skip-unknown"),
        ("9100 0 shot77_1 1", "line 1: there is no topic named '9100'"),
        ("9099 0 shot1_1 1", "no shot 'shot1_1'"),
        ("9099 0 shot77_1 1\n9099 0 shot77_1 0", "line 2: it contradicts line 1"),
        ("9099 0 shot77_1 0.5", "line 1: relevant is '0.5'"),
        ("topic,video\n9099,a.mp4", "line 2: a.mp4 has 3 shots; say which"),
        ("topic,shot\n9099,2", "line 2: shot 2 needs its video"),
        ("topic,video,shot_id\n9099,b.mp4,1", "no shot '1' is in b.mp4"),
        ("topic,video,time\n9099,a.mp4,7", "has no shot at 7"),
        ("topic,shot_id,seen\n9099,1,yes\n9099,2,no", "if column 'seen' holds the judgments"),
        ("topic,shot_id,relevant\n9099,1,", "line 2: relevant is empty"),
    ],
)
def test_mistakes_name_their_line(key, text, message):
    with pytest.raises(InputError, match=message):
        key(text)


def test_xml_holds_any_text_and_empty_answers(db):
    name = '<a href="x">&\'%s é'
    db.execute("SELECT reel.add_topic(%s)", [name])
    db.execute(f"SELECT reel.add_to_run(%s, %s, {hits(5, 1)}, 12.34, %s)", [name] * 3)
    db.execute(f"SELECT reel.add_to_run(%s, '9099', {hits()})", [name])
    [run] = ElementTree.fromstring(scalar(db, "SELECT reel.run_xml(%s, %s, 2)", [name, name]))
    assert run.attrib == {
        "pType": "F",
        "pid": name,
        "priority": "2",
        "condition": "NO",
        "exampleSet": "A",
        "desc": name,
    }
    assert {topic.get("tNum"): (topic.get("elapsedTime"), topic.get("searcherId"), len(topic)) for topic in run} == {
        name: ("12.3", name, 2),
        "9099": ("0.0", "X", 0),
    }
    assert [item.attrib for item in run.iter("item")] == [
        {"seqNum": "1", "shotId": "shot2_2"},
        {"seqNum": "2", "shotId": "shot77_1"},
    ]


def test_an_interactive_run_holds_what_searchers_accepted(db, key):
    key("red_car 0 shot77_1 1\n9099 0 shot77_1 1")
    for shot_id, relevant, elapsed_s in [(5, True, 3), (2, False, 5), (1, True, 9.5)]:
        db.execute("SELECT reel.judge('red car', %s, %s, 'ann', %s)", [shot_id, relevant, elapsed_s])
    assert db.execute("SELECT * FROM reel.create_run('r', 'judged')").fetchall() == [("red car", 2, 9.5)]
    [run] = ElementTree.fromstring(scalar(db, "SELECT reel.run_xml('r')"))
    assert (run.get("pType"), run[0].attrib) == ("I", {"tNum": "red car", "elapsedTime": "9.5", "searcherId": "ann"})
    assert [item.get("shotId") for item in run[0]] == ["shot2_2", "shot77_1"]
    assert scalar(db, "SELECT reel.mean_average_precision('r')") == 0.5


@pytest.mark.parametrize("form", ["xml", "trec"])
def test_an_exported_run_imports_again(db, tmp_path, form):
    db.execute(f"SELECT reel.add_to_run('my run', 'red car', {hits(3, 6, 1, 4)})")
    path = tmp_path / f"run.{form}"
    path.write_text(scalar(db, f"SELECT reel.run_{form}('my run')"))
    import_run(db, "again", path, None, replace=False)
    assert shots_of(db, "reel.run_hits('again', 'red car')") == [3, 6, 1, 4]


def test_evaluating_names_the_judged_topics_that_a_run_lacks(db, key, monkeypatch, capsys):
    key("9099 0 shot77_1 1\nred_car 0 shot77_1 1")
    db.execute(f"SELECT reel.add_to_run('half', '9099', {hits(1)})")
    monkeypatch.setattr("pgreel.cli.commands.runs.connect", lambda dsn: nullcontext(db))
    evaluate("half")
    assert "1 judged topic(s), such as red car," in capsys.readouterr().err


@pytest.mark.parametrize("export", ["run_trec('r')", "judgments_trec()"])
def test_topics_that_would_merge_in_a_file_are_refused(db, export):
    db.execute("SELECT reel.add_topic('red_car')")
    db.execute(f"SELECT reel.add_to_run('r', name, {hits(1)}), reel.judge(name, 1) FROM reel.topics")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="would both be red_car"):
        db.execute(f"SELECT reel.{export}")
