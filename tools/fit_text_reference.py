"""Computes pgreel_extension/text/reference.npz. docs/internals/text.md names the footage that it was given.

The text index is built with `picture` and `directions`: a release that changes them must empty reel.text_packs.
"""

import argparse
from pathlib import Path

import numpy as np

from pgreel.database.access import connect
from pgreel.ingest.features.text import FOR_SEARCHES
from pgreel.ingest.networks.store import graph_of
from pgreel_extension.runtime.networks import open_graph
from pgreel_extension.text import confidence, siglip
from pgreel_extension.text.packs import DIRECTIONS

LISTS = Path(__file__).with_name("text_reference")


def phrase_vectors():
    """For each list in text_reference/, the vectors of its phrases."""
    tokenizer, vocabulary, graph = map(graph_of, FOR_SEARCHES)
    tokenizer, session = siglip.open_tokenizer(tokenizer), open_graph(graph)

    def embed(phrase):
        return siglip.embed_phrase(
            session, siglip.tokenize(tokenizer, phrase), lambda at, size: vocabulary[at : at + size]
        )

    return {
        file.stem: np.array([embed(phrase) for phrase in file.read_text().strip().replace("\n", ";").split(";")])
        for file in sorted(LISTS.glob("*.txt"))
    }


def reference(phrases, collections):
    """Each collection of picture vectors has the same weight in the mean."""
    means = {name: vectors.mean(axis=0) for name, vectors in phrases.items()}
    picture = np.mean([vectors.mean(axis=0) for vectors in collections], axis=0)
    weights = phrases["everyday"] - confidence.KEYFRAME_BIAS * means["everyday"]
    main = [
        np.linalg.svd(each, full_matrices=False)[2][: DIRECTIONS // 2]
        for each in (weights, np.vstack(collections) - picture)
    ]
    arrays = means | {"picture": picture, "directions": np.linalg.qr(np.vstack(main).T)[0].T}
    return {name: np.ascontiguousarray(array, np.float32) for name, array in arrays.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="+", help="Loaded with the feature text.")
    parser.add_argument("--dsn")
    options = parser.parse_args()
    query = "SELECT embedding::real[] FROM reel.text_descriptors JOIN reel.files USING (video_id) WHERE collection = %s"
    with connect(options.dsn) as connection:
        collections = [np.array([row[0] for row in connection.execute(query, [name])]) for name in options.collections]
    np.savez(Path(confidence.__file__).with_name("reference.npz"), **reference(phrase_vectors(), collections))


if __name__ == "__main__":
    main()
