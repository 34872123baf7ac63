"""The labeled footage that screen time is measured and fitted on, and the measures."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import av

from benchmarks._logos import read_topics

COLLECTIONS = {
    "logos": ["logos/collection"],
    "things": ["screen_time/things/collection"],
    "takes": ["screen_time/takes"],
    "films": ["video/films", "video/raw", "video/phone", "video/variants"],
}


class Task(NamedTuple):
    """A topic of one example, and the truth about it."""

    collection: str
    name: str
    image: bytes
    box: list[int] | None
    truth: object
    """For stills, the relevant files' names. For a take, each frame's box or None. For a film, the true seconds."""


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def box_of(row):
    return [float(row[name]) for name in ("x", "y", "width", "height")] if row["x"] else None


def frame_at(path, time_s=0.0, number=0):
    """The first frame from that time and number on, as a PNG."""
    with av.open(path) as container:
        frame = next(f for n, f in enumerate(container.decode(video=0)) if f.time >= time_s - 1e-3 and n >= number)
        frame.to_image().save(png := io.BytesIO(), "PNG", compress_level=1)
    return png.getvalue()


def stills(data, collection):
    return [
        Task(collection, name, image.read_bytes(), box, topic.relevant)
        for name, topic in read_topics((data / COLLECTIONS[collection][0]).parent).items()
        for image, box in topic.examples
    ]


def takes(data, share=0.0):
    """The example is the first frame with a box from that share of the take on."""
    tasks = []
    for path in sorted((data / "screen_time" / "takes").glob("*.csv")):
        boxes = [box_of(row) for row in rows_of(path)]
        number = next(n for n in range(int(share * len(boxes)), len(boxes)) if boxes[n])
        box = [max(0, round(each)) for each in boxes[number]]
        tasks.append(Task("takes", path.stem, frame_at(path.with_suffix(".mp4"), number=number), box, boxes))
    return tasks


def films(data):
    return [
        Task("films", row["topic"], image, [int(each) for each in box_of(row)], float(row["true_s"]))
        for row in rows_of(data / "screen_time" / "films.csv")
        for image in [frame_at(data / "video" / row["file"], float(row["time_s"]))]
    ]


def tally(task, sightings, duration_s=None):
    """What is found rightly, what is found, and what is true: stills, or seconds of a take that lasts so long."""
    if task.collection != "takes":
        found = {Path(each.path).name for each in sightings}
        return len(found & task.truth), len(found), len(task.truth)
    period = duration_s / len(task.truth)
    own = [each for each in sightings if Path(each.path).stem == task.name]
    shown = [(number + 0.5) * period for number, box in enumerate(task.truth) if box]
    right = period * sum(any(each.start_s <= time_s < each.end_s for each in own) for time_s in shown)
    return right, sum(each.end_s - each.start_s for each in sightings), period * len(shown)


def measures(tallies):
    """Pooled F1, precision and recall."""
    right, found, true = map(sum, zip(*tallies, strict=True))
    return 2 * right / (found + true), right / max(found, 1e-9), right / true


def intersection_over_union(a, b):
    width, height = (max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)
