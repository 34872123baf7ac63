"""The keyframes and topics that screen time is fitted on. The ten topics of films.csv are never among them."""

import io
import itertools
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import _screen_time as labeled
from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.objects.cells import Cells, pack
from pgreel_extension.objects.patches import embed_keyframe
from pgreel_extension.objects.second_opinion import read_embedding
from pgreel_extension.sightings.crops import cut, in_shares
from pgreel_extension.sightings.footage import Keyframe
from pgreel_extension.sightings.signals import picture_of
from pgreel_extension.text.siglip import embed_picture

_KEYFRAMES = """
    SELECT v.collection, v.path, k.frame, keyframe_id, k.shot_id, k.video_id, k.time_s, k.area, d.patches,
           d.grid_columns, halfvec_send(d.embedding), halfvec_send(t.embedding), p.jpeg
    FROM reel.keyframes k JOIN reel.videos v USING (video_id) JOIN reel.keyframe_pictures p USING (keyframe_id)
    JOIN reel.object_descriptors d USING (keyframe_id) JOIN reel.text_descriptors t USING (keyframe_id)
    ORDER BY k.video_id, k.time_s"""
_WORDS = ["Nordia", "Velmox", "Nordex", "Trivant", "KOBALT", "KOSMOS", "Zephyra", "Amberly", "Quint", "Halden"]
_ids = itertools.count(10**6)
_BADGES = ["TARN", "MOSS", "TERN", "BLIX", "OPUS", "BRIX"]
"""Each three share a shape, and differ in their words."""
_BACKDROPS = ("sintel_t", "tears", "bbb_480", "paluma", "01_dog", "05_default")


class Item(NamedTuple):
    name: str
    """The file's name, or what was laid over it."""
    frame: int
    keyframe: Keyframe
    original: int | None = None
    """For a keyframe from which the object was removed, the index of the one that it was made from."""


class Topic(NamedTuple):
    group: str
    """Each group weighs a fixed amount in the fit."""
    task: labeled.Task
    labels: np.ndarray
    """For each keyframe of its collection: 1 if it shows the topic, 0 if not, -1 if that is unclear."""


def read_collections(db):
    collections = {}
    for collection, path, frame, *head, patches, columns, token, embedding, jpeg in db.execute(_KEYFRAMES, binary=True):
        token = np.frombuffer(token, ">f2", offset=4).astype(np.float32)
        keyframe = Keyframe(*head, Cells.read(patches, columns), token, read_embedding(embedding), jpeg)
        collections.setdefault(collection, []).append(Item(Path(path).name, frame, keyframe))
    return collections


def labeled_topics(data, collections):
    """People's labels. A take also gives examples from later frames."""
    for name in "logos", "things":
        for task in labeled.stills(data, name):
            yield Topic(name, task, np.array([item.name in task.truth for item in collections[name]], int))
    for share in 0, 0.4, 0.85:
        for task in labeled.takes(data, share):
            shown = [item.name == f"{task.name}.mp4" and bool(task.truth[item.frame]) for item in collections["takes"]]
            yield Topic("later in takes" if share else "takes", task, np.array(shown, int))


def model_labeled_topics(collections):
    """topics.csv: look-alikes in one setting, and further examples of the things. Boxes are shares of a keyframe."""
    for row in labeled.rows_of(Path(__file__).with_name("topics.csv")):
        items = collections[row["collection"]]
        labels = np.array([_within(row["shown"], each) - _within(row["unclear"], each) for each in items])
        own = [number for number, each in enumerate(items) if each.name == row["file"]]
        number = min(own, key=lambda number: abs(items[number].keyframe.time_s - float(row["time_s"])))
        labels[number], jpeg = -1, items[number].keyframe.jpeg
        box = (np.array(labeled.box_of(row)) * (picture_of(jpeg).shape[1::-1] * 2)).astype(int).tolist()
        yield Topic(f"more {row['collection']}", labeled.Task(row["collection"], row["topic"], jpeg, box, None), labels)


def _within(ranges, item):
    """Ranges are like `film.mp4:2-7 photo.jpg:0-0`."""
    parts = [(name, *map(float, times.split("-"))) for name, times in (each.split(":") for each in ranges.split())]
    return int(any(item.name == name and start <= item.keyframe.time_s <= end for name, start, end in parts))


def marks(data):
    """Made-up words and badges, and each brand's largest example, by name."""
    found = {}
    for number, word in enumerate(_WORDS):
        ink = [(20, 20, 90), (220, 30, 40), (255, 255, 255)][number // 2 % 3]
        image = Image.new("RGBA", (80 * len(word), 120), (*ink, 0))
        ImageDraw.Draw(image).text((10, 10), word, ink, ImageFont.load_default(80), stroke_width=2)
        found[word] = image = image.crop(image.getbbox())
        if number % 6 < 2:
            found[word] = Image.new("RGBA", (image.width + 40, image.height + 30), "white")
            found[word].paste(image, (20, 15), image)
    for task in sorted(labeled.stills(data, "logos"), key=lambda task: task.box[2] * task.box[3]):
        x, y, width, height = task.box
        found[task.name] = Image.open(io.BytesIO(task.image)).crop((x, y, x + width, y + height)).convert("RGBA")
    for number, word in enumerate(_BADGES):
        found[word] = image = Image.new("RGBA", (240, 150), ["white", "gold"][number // 3])
        draw = ImageDraw.Draw(image)
        ink = ["darkgreen", "purple", "darkgreen", "navy", "firebrick", "black"][number]
        draw.rounded_rectangle((6, 6, 234, 144), [72, 20][number // 3], ink)
        draw.text((120, 75), word, "white", ImageFont.load_default(64), "mm", stroke_width=2)
    return found


def backdrops(collections):
    return [item.keyframe for item in collections["films"] if item.name.startswith(_BACKDROPS)]


def laid_over(picture, mark, share, place, opacity=1.0):
    """The picture with a mark on that share of its area, and the mark's box. `place` is two numbers from 0 to 1."""
    image = Image.fromarray(picture)
    scale = min(
        (share * image.width * image.height / mark.width / mark.height) ** 0.5, 0.9 * image.height / mark.height
    )
    small = mark.resize((round(scale * mark.width), round(scale * mark.height)), Image.Resampling.LANCZOS)
    corner = tuple((place * np.subtract(image.size, small.size)).astype(int).tolist())
    image.paste(small, corner, small.getchannel("A").point(lambda level: round(opacity * level)))
    return np.asarray(image), [*corner, *small.size]


def laid_topics(data, collections, dinov2, siglip):
    """Adds the collection `laid` of marks on film stills. Each mark is an example as a file, and boxed in a still."""
    random = np.random.default_rng(1)
    pictures = [picture for each in backdrops(collections) if (picture := picture_of(each.jpeg)).mean() > 35]
    pictures = [pictures[each] for each in random.choice(len(pictures), 24, replace=False)]
    stills, tasks = [("plain", each) for each in pictures], []
    for name, mark in marks(data).items():
        *laid, (boxed, box) = (
            laid_over(pictures[random.integers(len(pictures))], mark, share, random.random(2))
            for share in (0.02, 0.03, 0.045, 0.08, 0.05)
        )
        stills += [(name, picture) for picture, _ in laid]
        mark.save(png := io.BytesIO(), "PNG")
        tasks += [("laid", name, png.getvalue(), None), ("laid and boxed", name, encode_jpeg(boxed, 90), box)]
    collections["laid"] = items = [Item(name, 0, _described(picture, dinov2, siglip)) for name, picture in stills]
    return [
        Topic(group, labeled.Task("laid", name, image, box, None), np.array([each.name == name for each in items], int))
        for group, name, image, box in tasks
    ]


def add_absences(collections, topics, dinov2, siglip):
    """Adds each keyframe of a take twice more: with its object painted out, and with another take's in its place.

    The takes nearly always show their object, so without these the setting alone would seem to be proof of it.
    """
    items, random = collections["takes"], np.random.default_rng(3)
    truths = {f"{each.task.name}.mp4": each.task.truth for each in topics if each.task.collection == "takes"}
    shown = []
    for index, item in enumerate(items):
        if box := truths[item.name][item.frame]:
            shown.append((index, picture_of(item.keyframe.jpeg), in_shares(box, item.keyframe.area).clip(0, 1)))
    for index, picture, corners in shown:
        others = [cut(*each[1:])[0] for each in shown if items[each[0]].name != items[index].name]
        hole = np.zeros(picture.shape[:2], np.uint8)
        cut(hole, corners)[0][:] = 1
        erased = cv2.inpaint(picture, cv2.dilate(hole, np.ones((5, 5))), 2, cv2.INPAINT_TELEA)
        replaced = erased.copy()
        place = cut(replaced, corners)[0]
        place[:] = cv2.resize(others[random.integers(len(others))], place.shape[1::-1], interpolation=cv2.INTER_AREA)
        items += [
            items[index]._replace(keyframe=_described(each, dinov2, siglip), original=index)
            for each in (erased, replaced)
        ]

    def extended(topic):
        added = [0 if each.name == f"{topic.task.name}.mp4" else -1 for each in items[len(topic.labels) :]]
        return topic._replace(labels=np.r_[topic.labels, added].astype(int))

    return [extended(each) if each.task.collection == "takes" else each for each in topics]


def _described(picture, dinov2, siglip):
    """A still that no database holds."""
    token, grid = embed_keyframe(dinov2, picture)
    cells, area = Cells.read(pack(picture, grid), grid.shape[1]), [0, 0, *picture.shape[1::-1]]
    return Keyframe(*[next(_ids)] * 3, 0, area, cells, token, embed_picture(siglip, picture), encode_jpeg(picture, 60))
