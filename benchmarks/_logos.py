"""The logo collection's topics, and average precision."""

import csv
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple


class Topic(NamedTuple):
    examples: list[tuple[Path, list[int]]]
    relevant: set[str]


def read_topics(folder):
    topics = defaultdict(lambda: Topic([], set()))
    for row in csv.DictReader((folder / "topics.csv").read_text().splitlines()):
        box = [int(row[name]) for name in ("x", "y", "width", "height")]
        topics[row["topic"]].examples.append((folder / row["image"], box))
    for row in csv.DictReader((folder / "relevant.csv").read_text().splitlines()):
        topics[row["topic"]].relevant.add(row["image"])
    return dict(sorted(topics.items()))


def average_precision(hits, topic):
    ranks = [rank for rank, hit in enumerate(hits, 1) if Path(hit.path or "").name in topic.relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(topic.relevant)
