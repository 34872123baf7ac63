import numpy as np
import pytest
from PIL import Image

from pgreel.database.connection import scalar
from pgreel.formats.topics import read_topics
from pgreel_extension.runtime.errors import InputError
from support.footage import scenery, take, write_video
from support.rows import add_video

XML = """<!DOCTYPE videoInstanceTopics SYSTEM "videoInstanceTopics.dtd">
<videoInstanceTopics>
<videoInstanceTopic text="a red &amp; white sign" num="9099" type="OBJECT">
<imageExample src="pictures/a.png" mask="pictures/mask.bmp" shotID="shot0_12"/>
<videoExample src="clip.mp4"/>
</videoInstanceTopic>
<videoInstanceTopic person="Peggy" location="Cafe1" num="9189"><imageExample src="pictures/a.png"/></videoInstanceTopic>
</videoInstanceTopics>"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pictures").mkdir()
    Image.fromarray(scenery(1)).save(tmp_path / "pictures/a.png")
    Image.fromarray(np.pad(np.ones((20, 40), bool), ((10, 150), (30, 250)))).save(tmp_path / "pictures/mask.bmp")
    return tmp_path


def written(folder, text, name="topics.csv"):
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "topic,image,x,y,width,height\nsign,pictures/a.png,30,10,40,20",
        "My topics\n\nName;File;Left;Top;W;H\nsign;pictures\\a.png;30,2;10,0;40;20;\n",
        "filename,width,height,query,xmin,ymin,xmax,ymax\npictures/a.png,320,180,sign,30,10,70,30",
        'topic\tpath\tbox\tnegative\nsign\tpictures/a.png\t"[30, 10, 40, 20]"\tFALSE',
    ],
)
def test_spellings_of_a_box(folder, text):
    [example] = read_topics(written(folder, text), folder)
    assert (example.topic, example.file, example.box) == ("sign", folder / "pictures/a.png", [30, 10, 40, 20])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("topic,image,x,y,w,h\na,a.png,0.1,0.2,0.5,0.5", "line 2: the box 0.1,0.2,0.5,0.5 is not"),
        ("topic,image,x,y,w,h\na,a.png,1,,5,5", "line 2: y is empty"),
        ("topic,image,box\na,a.png,1 2 3", "line 2: box is '1 2 3'"),
        ("topic,image\nNike,a.png\nNIKE,b.png", "line 3: topic 'NIKE' is 'Nike' in line 2"),
        ("topic,image,negative\na,a.png,maybe", "line 2: negative is 'maybe'"),
        ("topic,x\na,1", "no column for image or phrase"),
    ],
)
def test_mistakes_name_their_line(folder, text, message):
    with pytest.raises(InputError, match=message):
        read_topics(written(folder, text), folder)


def test_importing_twice_adds_nothing(db, pgreel, folder):
    write_video(folder / "clip.mp4", take(2, 50))
    path = written(folder, XML, "topics.XML")
    assert "2 topic(s) with 6 new" in pgreel("topics", "import", path).stderr
    assert "2 topic(s) with 0 new" in pgreel("topics", "import", path).stderr
    assert [(row["topic"], row["examples"], row["description"]) for row in pgreel.rows("topics", "list")] == [
        ("9099", 5, "a red & white sign"),
        ("9189", 1, "Peggy at Cafe1"),
    ]
    first = db.execute("SELECT * FROM reel.examples ORDER BY example_id").fetchone()
    assert (first.box, first.source, first.source_shot) == ([30, 10, 40, 20], "a.png", "shot0_12")

    searched_with = "SELECT cardinality(reel._topic_examples('9099'))"
    assert scalar(db, searched_with) == 1
    pgreel("topics", "remove", "9099", "--example", first.example_id)
    assert scalar(db, searched_with) == 4


def test_a_bad_row_imports_nothing(db, pgreel, folder):
    path = written(folder, "topic,image,phrase\na,pictures/a.png,a sign\nb,gone.png,")
    assert "line 3: " in (error := pgreel("topics", "import", path, status=2).stderr) and "gone.png" in error
    assert scalar(db, "SELECT count(*) FROM reel.topics") == 0


def test_adding_listing_and_removing(db, pgreel, folder):
    image = folder / "pictures/a.png"
    pgreel("topics", "add", "it's", image, "--box", "1,2,30,40", "--text", "a sign")
    pgreel("topics", "add", "it's", image, "--mask", folder / "pictures/mask.bmp", "--negative")
    assert "also a topic it's" in pgreel("topics", "add", "Its", "--text", "a typo").stderr
    db.execute("SELECT reel.remove_topic('Its')")
    assert "outside the picture" in pgreel("topics", "add", "new", image, "--box", "999,0,5,5", status=2).stderr
    assert [(row["phrase"], row["box"], row["negative"]) for row in pgreel.rows("topics", "list", "it's")] == [
        ("a sign", None, False),
        (None, [1, 2, 30, 40], False),
        (None, [30, 10, 40, 20], True),
    ]
    db.execute("SELECT reel.judge('it''s', %s)", [add_video(db).shot_ids[0]])
    assert "--force" in pgreel("topics", "remove", "it's", status=1).stderr
    pgreel("topics", "add", "it's", "--written", "EXIT")
    assert "'EXIT' is written" in pgreel("topics", "list", "it's").stderr
    pgreel("topics", "remove", "it's", "--written", "EXIT")
    assert scalar(db, "SELECT count(*) FROM reel.topic_words") == 0
    pgreel("topics", "rename", "it's", "sign")
    pgreel("topics", "remove", "sign", "--force")
    assert scalar(db, "SELECT count(*) FROM reel.topics") == 0


def test_nists_topic_file(shared_data):
    examples = read_topics(shared_data / "trec/ins.auto.topics.2017.excerpt.xml", shared_data)
    assert [(each.topic, each.source_shot) for each in examples if each.file][3:5] == [
        ("9189", "shot0_1879"),
        ("9192", "shot0_1301"),
    ]
