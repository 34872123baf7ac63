"""MAP of every recipe on open films with model-labelled topics, and what feedback gains a searcher."""

import csv
from pathlib import Path
from statistics import fmean

from pgreel.database.connection import scalar
from pgreel.media.decoding.reader import open_video
from pgreel_extension.images.pictures import encode_jpeg

LABELS = Path(__file__).parent / "recipe_labels"
PAGE, PAGES = 6, 4

# The shots that the examples were cut from are easy to find, so the second figure takes them out of answer and key.
_MAP_OF_OTHER_SHOTS = """
    SELECT avg(reel.average_precision(topic, ARRAY(SELECT h FROM reel.run_hits(run, topic) h
                                                   WHERE h.shot_id <> ALL (sources))))
    FROM reel.run_topics JOIN pg_temp.sources USING (topic) WHERE run = %s AND topic = ANY (%s)"""


def set_up(bench):
    """Load the films, and make the topics from stills, as a user would. Returns the rows of topics.csv."""
    with (LABELS / "topics.csv").open() as file:
        examples = list(csv.DictReader(file))
    films = bench.data / "video" / "films"
    videos = sorted({films / example["video"] for example in examples})
    bench.pgreel("load", *videos, "--shots", LABELS / "shots.csv", "--features", "color,object,text")
    with (bench.folder / "topics.csv").open("w") as file:
        file.write("topic,image,x,y,width,height\n")
        for number, example in enumerate(examples):
            with open_video(films / example["video"]) as video:
                frame = next(video.frames(float(example["time_s"]) - 1e-3))
                (bench.folder / f"{number}.jpg").write_bytes(encode_jpeg(frame.rgb(video.width, video.height)))
            box = [example[name] for name in ("x", "y", "width", "height")]
            print(example["topic"], f"{number}.jpg", *box, sep=",", file=file)
    bench.pgreel("topics", "import", bench.folder / "topics.csv")
    bench.pgreel("runs", "import-judgments", LABELS / "relevant.csv")
    return examples


def note_sources(db, examples):
    db.execute(
        """CREATE TEMP TABLE sources AS
           SELECT topic, array_agg(shot_id) AS sources
           FROM unnest(%s::text[], %s::text[], %s::float8[]) e (topic, video, time_s)
           JOIN reel.videos v ON v.relative_path = video JOIN reel.shots s USING (video_id)
           WHERE time_s + 1e-3 >= s.start_s AND time_s + 1e-3 < s.end_s GROUP BY 1""",
        [[example[name] for example in examples] for name in ("topic", "video", "time_s")],
    )


def report_recipe(db, recipe, sets, label=""):
    db.execute("SELECT reel.create_run('r', %s, replace => true)", [recipe])
    figures = [scalar(db, "SELECT reel.mean_average_precision('r')")]
    with db.transaction(force_rollback=True):
        db.execute("DELETE FROM reel.judgments j USING sources s WHERE j.topic = s.topic AND j.shot_id = ANY (sources)")
        figures += [scalar(db, _MAP_OF_OTHER_SHOTS, ["r", topics]) for topics in sets.values()]
    print(f"{recipe + label:20}", *(f"{figure:12.3f}" for figure in figures), flush=True)


def found_by_judging(db, topic):
    """The share of the relevant shots that a faultless searcher finds in a few pages, without and with feedback."""
    relevant = {row.shot_id for row in db.execute("SELECT * FROM reel.relevance(%s) WHERE relevant", [topic])}
    plain = db.execute("SELECT * FROM reel.search_topic(%s, k => %s)", [topic, PAGE * PAGES]).fetchall()
    shown = []
    with db.transaction(force_rollback=True):
        for _ in range(PAGES):
            for hit in db.execute("SELECT * FROM reel.search_unjudged(%s, k => %s)", [topic, PAGE]).fetchall():
                verdict = [topic, hit.shot_id, hit.shot_id in relevant, hit.keyframe_id, hit.box]
                db.execute("SELECT reel.judge(%s, %s, %s, keyframe_id => %s, box => %s::int[])", verdict)
                shown.append(hit)
    possible = min(len(relevant), PAGE * PAGES)
    return [sum(hit.shot_id in relevant for hit in hits) / possible for hits in (plain, shown)]


def run(bench):
    examples = set_up(bench)
    sets = {name: sorted({e["topic"] for e in examples if e["set"] == name}) for name in ("development", "test")}
    with bench.connect() as db:
        note_sources(db, examples)
        print(f"{scalar(db, 'SELECT count(*) FROM reel.shots')} shots; MAP of all shots, then of other shots by set")
        print(f"{'recipe':20}", *(f"{name:>12}" for name in ("all", *sets)))
        for recipe in ("paper1", "paper2", "paper3", "paper4", "prna", "layout", "color", "object", "best"):
            report_recipe(db, recipe, sets)
        for name, topics in sets.items():
            plain, fed_back = map(fmean, zip(*(found_by_judging(db, topic) for topic in topics), strict=True))
            print(f"found in {PAGE * PAGES} judgments, {name}: {plain:.3f} without feedback, {fed_back:.3f} with")
        db.cursor().executemany("SELECT reel.add_phrase(%(topic)s, %(phrase)s)", examples)
        for recipe in ("text", "object", "best"):
            report_recipe(db, recipe, sets, " with phrases")
