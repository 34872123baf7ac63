"""Fits the constants of screen time and of object search's second opinion, and writes them into the extension.

    python -m tools.fit_screen_time DATA DSN [--half]

DATA is the benchmarks' folder. The database must hold the collections of benchmarks/_screen_time.py, loaded with the
default features. With --half, every second brand, subject and take is left out, and `python -m benchmarks screen_time`
then measures those as unseen; fit again without it before committing.
"""

import argparse
import json
from pathlib import Path

import psycopg

from pgreel_extension.images.marks import read_example
from pgreel_extension.objects.cutouts import is_cutout
from pgreel_extension.runtime.network_names import DINOV2, SIGLIP_PICTURES
from pgreel_extension.runtime.networks import open_graph
from pgreel_extension.sightings import model
from pgreel_extension.sightings.examples import describe
from pgreel_extension.text.siglip import PHRASES, TOKENIZER, VOCABULARY
from tools.screen_time import material, vectors
from tools.screen_time.stages import Fitting


def fit(data, dsn, half):
    with psycopg.connect(dsn) as db:
        collections = material.read_collections(db)
        stored = dict(db.execute("SELECT name, graph FROM reel.networks", binary=True).fetchall())
    dinov2, siglip, phrases = (open_graph(stored[name]) for name in (DINOV2, SIGLIP_PICTURES, PHRASES))
    topics = list(material.labeled_topics(data, collections))
    names = {each: sorted({t.task.name for t in topics if t.task.collection == each}) for each in collections}
    unseen = {name for each in names.values() for name in each[1::2]} if half else set()
    topics += [*material.model_labeled_topics(collections), *material.laid_topics(data, collections, dinov2, siglip)]

    seen = [each for each in topics if each.task.name not in unseen]
    crops = list(vectors.crop_vectors(seen, dinov2, siglip))
    vectors.fit_whitening(collections, seen, crops)
    vectors.fit_kinds(collections, crops, phrases, stored[TOKENIZER], stored[VOCABULARY])
    topics = [
        each for each in material.add_absences(collections, topics, dinov2, siglip) if each.task.name not in unseen
    ]
    examples = []
    for topic in topics:
        marked = read_example(topic.task.image, None, topic.task.box, None)
        examples.append(describe(dinov2, siglip, marked, topic.task.box is None, is_cutout(marked, None)))
    fitting = Fitting(dinov2, collections, topics, examples)
    fitting.links(*fitting.verification())
    fitting.overlays(material.marks(data))
    model.WEIGHTS.write_text(
        json.dumps({name: each._asdict() for name, each in fitting.stages.items()}, indent=2) + "\n"
    )
    return fitting


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("dsn")
    parser.add_argument("--half", action="store_true")
    fit(**vars(parser.parse_args()))
