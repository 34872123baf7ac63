"""How right screen time is on labeled footage, with one example a topic and default settings, and what judgments do.

"Odd" topics are every second brand, subject and take, which `tools/fit_screen_time.py --half` leaves out.
"""

import statistics
from pathlib import Path

import numpy as np

from benchmarks import _screen_time as labeled
from benchmarks._harness import report

SIGHTINGS = "SELECT * FROM reel.sightings(%s, %s, %s)"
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
    for topic, task in add_topics(db, labeled.films(data)).items():
        seen = db.execute(SIGHTINGS, [topic, 0.5, "films"]).fetchall()
        files = ", ".join(sorted({Path(each.path).name for each in seen}))
        report(f"{task.name}, truly {task.truth} s", sum(each.end_s - each.start_s for each in seen), f"s in {files}")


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
