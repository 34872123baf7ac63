"""Fits the whitening of DINOv2's patches that pgreel ships. docs/internals/objects.md names its pictures.

Descriptors made with different whitenings cannot be compared: change `patches.NETWORK` along with the file.
"""

import argparse
from pathlib import Path

import cv2
import numpy as np
from collages import Collages
from safetensors.numpy import load_file

from pgreel.ingest.features.object import DINOV2
from pgreel.ingest.networks import dinov2
from pgreel.ingest.networks.graph import Graph
from pgreel.ingest.networks.hub import download
from pgreel.media.analysis import analyze
from pgreel_extension.objects.patches import BITS, KEYFRAME_PATCHES, grid_for, network_inputs
from pgreel_extension.runtime.networks import open_graph

COLLAGES, CELLS_OF_A_SUBJECT = 800, 30


def tokens_of(network, picture, cells):
    rows, columns = grid_for(picture.shape[1], picture.shape[0], cells)
    return network.run(None, network_inputs(picture, rows, columns))[0][1:].reshape(rows, columns, -1)


def scene_tokens(network, photos):
    """Those of each picture, and of its middle from closer by."""
    for photo in photos:
        height, width = photo.shape[:2]
        yield from tokens_of(network, photo, KEYFRAME_PATCHES)
        yield from tokens_of(network, photo[height // 4 : -height // 4, width // 4 : -width // 4], 100)


def subject_tokens(network, collages):
    for _ in range(COLLAGES):
        picture, subjects = collages.make()
        grid = tokens_of(network, picture, 294)
        for shown in subjects:
            covered = cv2.resize(shown, grid.shape[1::-1], interpolation=cv2.INTER_AREA) > 0.25
            yield collages.random.permutation(grid[covered])[:CELLS_OF_A_SUBJECT]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", type=Path, required=True, help="photographs and videos")
    parser.add_argument("--drawings", nargs="+", type=Path, required=True, help="PNG files with transparency")
    parser.add_argument("--fonts", nargs="+", type=Path, required=True)
    arguments = parser.parse_args()

    graph = Graph()
    weights = load_file(download(DINOV2) / "model.safetensors")
    network = open_graph(graph.serialize(tokens=dinov2.add_tokens(graph, weights)))
    photos = []
    for path in arguments.scenes:
        analyze(path, on_keyframe=lambda keyframe: photos.append(keyframe.picture))
    subjects = np.concatenate([*subject_tokens(network, Collages(photos, arguments.drawings, arguments.fonts))])
    scenes = np.random.default_rng(0).permutation(np.concatenate([*scene_tokens(network, photos)]))
    tokens = np.concatenate([subjects, scenes[: len(subjects)]])
    variances, axes = np.linalg.eigh(np.cov(tokens.T))
    weight = (axes[:, -BITS:] / np.sqrt(variances[-BITS:])).T[::-1].astype(np.float16)
    np.savez(dinov2.WHITENING, weight=weight, bias=-weight.astype(np.float32) @ tokens.mean(axis=0))
    print(f"Fitted on {len(tokens):,} patches.")


if __name__ == "__main__":
    main()
