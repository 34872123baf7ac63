"""Fits the whitening of DINOv2's patches that pgreel ships. docs/objects.md names the pictures that it was given.

Descriptors made with different whitenings cannot be compared: change `patches.NETWORK` along with the file.
"""

import argparse
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file

from pgreel.features.object import DINOV2
from pgreel.media.analysis import analyze
from pgreel.networks import dinov2
from pgreel.networks.graph import Graph
from pgreel.networks.store import download
from pgreel_extension.networks import open_graph
from pgreel_extension.objects.patches import BITS, KEYFRAME_PATCHES, grid_for, network_inputs


def scenes(paths):
    """Each picture or keyframe, and its middle from closer by."""
    for path in paths:
        keyframes = []
        analyze(path, on_keyframe=keyframes.append)
        for keyframe in keyframes:
            height, width = keyframe.picture.shape[:2]
            yield keyframe.picture, KEYFRAME_PATCHES
            yield keyframe.picture[height // 4 : -height // 4, width // 4 : -width // 4], 100


def drawings(paths):
    """Clip art, which stands for logos and signs. Most of it is transparent, and is shown on white."""
    for path in paths:
        drawing = Image.open(path).convert("RGBA")
        yield np.asarray(Image.alpha_composite(Image.new("RGBA", drawing.size, "white"), drawing).convert("RGB")), 80


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", nargs="+", type=Path, required=True, help="photographs and videos")
    parser.add_argument("--drawings", nargs="+", type=Path, required=True, help="PNG files")
    arguments = parser.parse_args()

    graph = Graph()
    weights = load_file(download(DINOV2) / "model.safetensors")
    network = open_graph(graph.serialize(tokens=dinov2.add_tokens(graph, weights)))
    tokens = np.concatenate(
        [
            network.run(None, network_inputs(picture, *grid_for(*picture.shape[1::-1], cells)))[0][1:]
            for source in (scenes(arguments.scenes), drawings(arguments.drawings))
            for picture, cells in source
        ]
    )
    variances, axes = np.linalg.eigh(np.cov(tokens.T))
    weight = (axes[:, -BITS:] / np.sqrt(variances[-BITS:])).T[::-1].astype(np.float16)
    np.savez(dinov2.WHITENING, weight=weight, bias=-weight.astype(np.float32) @ tokens.mean(axis=0))
    print(f"Fitted on {len(tokens):,} patches.")


if __name__ == "__main__":
    main()
