"""DINOv2-small as a graph, with the fixed whitening of its patches as the last layer."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from pgreel.ingest.networks.graph import Affine, Block, Floats, Graph
from pgreel_extension.objects.patches import PATCH, TRAINED_GRID

WHITENING = Path(__file__).with_name("dinov2_whitening.npz")
WIDTH, HEADS, LAYERS = 384, 6, 12
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


def build(folder: Path) -> bytes:
    graph = Graph()
    tokens = add_tokens(graph, load_file(folder / "model.safetensors"))
    with np.load(WHITENING) as fitted:
        whitening = Affine(fitted["weight"].astype(np.float32), fitted["bias"])
    patches = graph.linear(graph.op("Slice", tokens, [1], [2**31], [0]), whitening, exact=True)
    return graph.serialize(embedding=graph.op("Gather", tokens, 0), patches=patches)


def add_tokens(graph: Graph, weights: Mapping[str, Floats]) -> str:
    """What the publisher's `last_hidden_state` holds for one picture: the class token, then the patches by rows."""
    x = _embed(graph, weights)
    for layer in range(LAYERS):
        x = graph.block(x, _block(weights, f"encoder.layer.{layer}"), HEADS)
    return graph.op("Reshape", graph.norm(x, Affine.named(weights, "layernorm")), [-1, WIDTH])


def _embed(graph: Graph, weights: Mapping[str, Floats]) -> str:
    pixels = graph.input("pixels", np.float32, ["patches", PATCH * PATCH * 3])
    rows = graph.input("rows", np.float32, ["height", TRAINED_GRID])
    columns = graph.input("columns", np.float32, ["width", TRAINED_GRID])

    kernel, bias = Affine.named(weights, "embeddings.patch_embeddings.projection")
    kernel = (kernel.transpose(0, 2, 3, 1) / (255 * _DEVIATION)).reshape(WIDTH, -1)
    centered = graph.op("Sub", pixels, np.tile(255 * _MEAN, PATCH * PATCH))
    patches = graph.linear(centered, Affine(kernel, bias), exact=True)

    # Resampling the trained positions is two small products, and far quicker than the Resize operator.
    positions = weights["embeddings.position_embeddings"][0]
    by_row = graph.op("MatMul", rows, positions[1:].reshape(TRAINED_GRID, -1))
    resampled = graph.op("MatMul", columns, graph.op("Reshape", by_row, [-1, TRAINED_GRID, WIDTH]))
    patches = graph.op("Add", patches, graph.op("Reshape", resampled, [-1, WIDTH]))
    first = weights["embeddings.cls_token"][0] + positions[:1]
    return graph.op("Reshape", graph.op("Concat", first, patches, axis=0), [1, -1, WIDTH])


def _block(weights: Mapping[str, Floats], prefix: str) -> Block:
    def part(name: str) -> Affine:
        return Affine.named(weights, f"{prefix}.{name}")

    return Block(
        attention_norm=part("norm1"),
        query=part("attention.attention.query"),
        key=part("attention.attention.key"),
        value=part("attention.attention.value"),
        projection=part("attention.output.dense").scaled(weights[f"{prefix}.layer_scale1.lambda1"]),
        mlp_norm=part("norm2"),
        widen=part("mlp.fc1"),
        narrow=part("mlp.fc2").scaled(weights[f"{prefix}.layer_scale2.lambda1"]),
    )
