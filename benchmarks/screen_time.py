"""How right screen time is on labeled footage, with one example a topic and default settings, and what judgments do.

"Odd" topics are every second brand, subject and take, which `tools/fit_screen_time.py --half` leaves out.
"""

import statistics
from pathlib import Path

import numpy as np

from benchmarks import _screen_time as labeled
from benchmarks._harness import report

SIGHTINGS = "SELECT * FROM reel.sightings(%s, %s, %s)"
JUDGE_THE_WORST = """
    WITH found AS (SELECT video_id, range_agg(numrange(start_s::numeric, end_s::numeric)) AS found
                   FROM reel.sightings(%(topic)s, 0.5, 'films') GROUP BY 1),
    shown AS (SELECT video_id, range_agg(numrange(start_s, least(end_s, duration_s::numeric))) AS shown
              FROM unnest(%(names)s::text[], %(starts)s::numeric[], %(ends)s::numeric[]) r (name, start_s, end_s)
              JOIN reel.videos ON collection = 'films' AND path LIKE '%%/' || name GROUP BY 1),
    worst AS (SELECT video_id, relevant, piece FROM found FULL JOIN shown USING (video_id),
              LATERAL (VALUES (true, shown - coalesce(found, '{}')),
                              (false, found - coalesce(shown, '{}'))) w (relevant, wrong),
              unnest(wrong) piece ORDER BY upper(piece) - lower(piece) DESC LIMIT 1)
    SELECT reel.judge_range(%(topic)s, video_id, lower(piece), upper(piece), relevant) FROM worst"""
_MOST_JUDGMENTS = 5


def run(bench):
    for collection, folders in labeled.COLLECTIONS.items():
        paths = [bench.data / each for each in folders]
        bench.pgreel("load", *paths, "--collection", collection, "--features", "object,text")
    with bench.connect() as db:
        measure(db, bench.data)


def measure(db, data):
    for tasks in labeled.takes(data), labeled.stills(data, "things"), labeled.stills(data, "logos"):
        topics = add_topics(db, tasks)
        names = sorted({task.name for task in tasks})
        tallies = {topic: tally(db, topic, task) for topic, task in topics.items()}
        for which, chosen in ("all", names), ("odd", names[1::2]):
            figures = labeled.measures(tallies[topic] for topic, task in topics.items() if task.name in chosen)
            for what, value in zip(("F1", "precision", "recall"), figures, strict=True):
                report(f"{tasks[0].collection}, {which} topics, {what}", value)
        if tasks[0].collection == "takes":
            report("takes, mean IoU of the boxes", statistics.mean(overlaps(db, topics)))
        harms = [harm for topic, task in topics.items() for harm in judgment_harms(db, topic, task)]
        report(f"{tasks[0].collection}, share of {len(harms)} correct judgments that lower F1", statistics.mean(harms))
    shown = {row["topic"]: row["shown"] for row in labeled.rows_of(Path(__file__).with_name("screen_time_films.csv"))}
    for topic, task in add_topics(db, labeled.films(data)).items():
        seen = db.execute(SIGHTINGS, [topic, 0.5, "films"]).fetchall()
        files = ", ".join(sorted({Path(each.path).name for each in seen}))
        report(f"{task.name}, truly {task.truth} s", sum(each.end_s - each.start_s for each in seen), f"s in {files}")
        with db.transaction(force_rollback=True):
            count, total = correct(db, topic, task.truth, shown[task.name])
        report(f"{task.name}, after {count} judgment(s)", total, "s")


def correct(db, topic, true_s, shown):
    """Judge the longest wrong range until the total is within 15%. `shown` is model-labelled, like `film.mp4:2-7`."""
    ranges = [(name, *times.split("-")) for name, times in (each.split(":") for each in shown.split())]
    arguments = dict(zip(("names", "starts", "ends"), map(list, zip(*ranges, strict=True)), strict=True))
    for count in range(_MOST_JUDGMENTS + 1):
        total = sum(each.end_s - each.start_s for each in db.execute(SIGHTINGS, [topic, 0.5, "films"]))
        if abs(total - true_s) <= 0.15 * true_s or count == _MOST_JUDGMENTS:
            break
        db.execute(JUDGE_THE_WORST, arguments | {"topic": topic})
    return count, total


def add_topics(db, tasks):
    topics = {f"{task.collection} {number}": task for number, task in enumerate(tasks)}
    for topic, task in topics.items():
        db.execute("SELECT reel.add_example(%s, %s, box => %s::int[])", [topic, task.image, task.box])
    return topics


def tally(db, topic, task):
    own = "SELECT max(duration_s) FROM reel.videos WHERE collection = 'takes' AND path LIKE '%%/' || %s || '.mp4'"
    seen = db.execute(SIGHTINGS, [topic, 0.5, task.collection]).fetchall()
    return labeled.tally(task, seen, db.execute(own, [task.name]).fetchone()[0])


def overlaps(db, topics):
    query = "SELECT path, box, frame FROM reel.sightings(%s, 0.5, 'takes') JOIN reel.keyframes USING (keyframe_id)"
    for topic, task in topics.items():
        for path, box, frame in db.execute(query, [topic]):
            if Path(path).stem == task.name and task.truth[frame]:
                yield labeled.intersection_over_union(box, task.truth[frame])


def judgment_harms(db, topic, task):
    """Whether F1 falls after one correct judgment of a shot, for some of those with a confidence above 0.05."""
    before = labeled.measures([tally(db, topic, task)])[0]
    shots = sorted(
        {(each.shot_id, Path(each.path).name) for each in db.execute(SIGHTINGS, [topic, 0.05, task.collection])}
    )
    for index in np.random.default_rng(0).permutation(len(shots))[:_MOST_JUDGMENTS]:
        shot_id, name = shots[index]
        relevant = name == f"{task.name}.mp4" if task.collection == "takes" else name in task.truth
        with db.transaction(force_rollback=True):
            db.execute("SELECT reel.judge(%s, %s, %s)", [topic, shot_id, relevant])
            after = labeled.measures([tally(db, topic, task)])[0]
        yield after < before - 1e-9
