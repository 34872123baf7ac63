"""SigLIP's two towers as graphs, and what the tower for phrases needs beside it."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from safetensors import safe_open
from scipy.linalg import hadamard

from pgreel.ingest.networks.graph import Affine, Block, Floats, Graph
from pgreel_extension.text.siglip import PATCH, TOKENS, WIDTH, open_tokenizer

HEADS, LAYERS = 12, 12
_ROTATION = hadamard(64) / 8


class _Tower(Graph):
    """SigLIP's activations have outliers, for which one int8 step would be too coarse (cosine 0.98, not 0.998)."""

    def __init__(self) -> None:
        super().__init__()
        self._rotated: dict[str, str] = {}

    def linear(self, x: str, layer: Affine, exact: bool = False) -> str:
        if exact:
            return super().linear(x, layer, exact)
        if layer.weight.shape[1] > WIDTH:
            # After GELU, which is at least -0.17, a few tokens are far larger than the rest: each gets its own step.
            scale = self.op("Add", self.op("ReduceMax", x, axes=[-1]), np.float32(0.5))
            product = super().linear(self.op("Div", x, scale), Affine(layer.weight, np.zeros_like(layer.bias)))
            return self.op("Add", self.op("Mul", product, scale), layer.bias)
        # Elsewhere a few channels are. Rotating both factors spreads them over 64, and leaves the product as it is.
        if x not in self._rotated:
            groups = self.op("MatMul", self.op("Reshape", x, [-1, len(_ROTATION)]), _ROTATION.astype(np.float32))
            self._rotated[x] = self.op("Reshape", groups, [1, -1, WIDTH])
        weight = (layer.weight.reshape(-1, len(_ROTATION)) @ _ROTATION).astype(np.float32).reshape(-1, WIDTH)
        return super().linear(self._rotated[x], Affine(weight, layer.bias))

    def encode(self, tokens: str, weights: Mapping[str, Floats]) -> str:
        """Add the positions to 1 × tokens × WIDTH, and apply every layer."""
        x = self.op("Add", tokens, weights["embeddings.position_embedding.weight"])
        attention = [f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")]
        for layer in range(LAYERS):
            names = "layer_norm1", *attention, "layer_norm2", "mlp.fc1", "mlp.fc2"
            block = Block(*(Affine.named(weights, f"encoder.layers.{layer}.{name}") for name in names))
            x = self.block(x, block, HEADS, "FastGelu")
        return x


def build_pictures(folder: Path) -> bytes:
    graph, weights = _Tower(), _weights(folder, "vision_model.")
    pixels = graph.input("pixels", np.float32, [1, "patches", PATCH * PATCH * 3])
    kernel, bias = Affine.named(weights, "embeddings.patch_embedding")
    patches = graph.linear(pixels, Affine(kernel.transpose(0, 2, 3, 1).reshape(WIDTH, -1), bias), exact=True)
    x = graph.norm(graph.encode(patches, weights), Affine.named(weights, "post_layernorm"))

    # One learned token attends to the patches.
    query, key, value = map(Affine, *(np.split(weights[f"head.attention.in_proj_{n}"], 3) for n in ("weight", "bias")))
    probe = graph.linear(graph.op("Identity", weights["head.probe"]), query, exact=True)
    x = graph.op("MultiHeadAttention", probe, graph.linear(x, key), graph.linear(x, value), num_heads=HEADS)
    x = graph.linear(x, Affine.named(weights, "head.attention.out_proj"))
    wide = graph.linear(graph.norm(x, Affine.named(weights, "head.layernorm")), Affine.named(weights, "head.mlp.fc1"))
    change = graph.linear(graph.op("FastGelu", wide), Affine.named(weights, "head.mlp.fc2"))
    return graph.serialize(embedding=graph.op("Add", x, change))


def build_phrases(folder: Path) -> bytes:
    graph, weights = _Tower(), _weights(folder, "text_model.")
    x = graph.encode(graph.input("tokens", np.float32, [1, TOKENS, WIDTH]), weights)
    last = graph.norm(graph.op("Gather", x, TOKENS - 1, axis=1), Affine.named(weights, "final_layer_norm"))
    return graph.serialize(embedding=graph.linear(last, Affine.named(weights, "head"), exact=True))


def build_vocabulary(folder: Path) -> bytes:
    """Each token's vector. They stay out of the graph, so that a connection reads only those of its phrases."""
    return _weights(folder, "text_model.embeddings.")["token_embedding.weight"].astype("<f2").tobytes()


def build_tokenizer(folder: Path) -> bytes:
    tokenizer = (folder / "tokenizer.json").read_bytes()
    open_tokenizer(tokenizer)
    return tokenizer


def _weights(folder: Path, prefix: str) -> dict[str, Floats]:
    with safe_open(folder / "model.safetensors", "np") as file:
        names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
        return {name.removeprefix(prefix): file.get_tensor(name) for name in names}
