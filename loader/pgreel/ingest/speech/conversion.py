"""Converting the publisher's Whisper weights for CTranslate2, whose own converter needs PyTorch."""

import io
import json
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import WhisperSpec
from numpy.typing import NDArray
from safetensors.numpy import load_file

Weights = dict[str, NDArray[Any]]


def build(folder: Path) -> bytes:
    """A zip archive of the model with 8-bit weights, its tokenizer and its mel filters."""
    config, generation, tokenizer, preprocessor = (
        json.loads((folder / f"{name}.json").read_bytes())
        for name in ("config", "generation_config", "tokenizer", "preprocessor_config")
    )
    stored = load_file(folder / "model.safetensors")
    weights = {name.removeprefix("model."): value.astype(np.float32, copy=False) for name, value in stored.items()}
    spec = WhisperSpec(
        *(config[f"{side}_{n}"] for side in ("encoder", "decoder") for n in ("layers", "attention_heads"))
    )
    _fill(spec.encoder, weights, "encoder")
    _fill(spec.decoder, weights, "decoder")
    _copy(spec.encoder.conv1, weights, "encoder.conv1")
    _copy(spec.encoder.conv2, weights, "encoder.conv2")
    spec.decoder.embeddings.weight = spec.decoder.projection.weight = weights["decoder.embed_tokens.weight"]

    ids = tokenizer["model"]["vocab"] | {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    spec.register_vocabulary(sorted(ids, key=ids.get))
    spec.config.suppress_ids = generation["suppress_tokens"]
    spec.config.suppress_ids_begin = generation["begin_suppress_tokens"]
    spec.config.alignment_heads = generation["alignment_heads"]
    spec.config.lang_ids = sorted(generation["lang_to_id"].values())
    spec.validate()
    spec.optimize(quantization="int8")

    packed = io.BytesIO()
    with tempfile.TemporaryDirectory(prefix="pgreel-") as saved, zipfile.ZipFile(packed, "w") as archive:
        spec.save(saved)
        files = {path.name: path.read_bytes() for path in Path(saved).iterdir()}
        files["tokenizer.json"] = (folder / "tokenizer.json").read_bytes()
        files["mel_filters"] = np.array(preprocessor["mel_filters"], "<f4").tobytes()
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name])  # Without dates, so that every build is the same.
    return packed.getvalue()


def _fill(spec: Any, weights: Weights, side: str) -> None:
    spec.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
    _norm(spec.layer_norm, weights, f"{side}.layer_norm")
    for number, layer in enumerate(spec.layer):
        at = f"{side}.layers.{number}"
        _attention(layer.self_attention, weights, f"{at}.self_attn", ["q k v", "out"])
        if side == "decoder":
            _attention(layer.attention, weights, f"{at}.encoder_attn", ["q", "k v", "out"])
        _norm(layer.ffn.layer_norm, weights, f"{at}.final_layer_norm")
        _copy(layer.ffn.linear_0, weights, f"{at}.fc1")
        _copy(layer.ffn.linear_1, weights, f"{at}.fc2")


def _attention(spec: Any, weights: Weights, at: str, groups: list[str]) -> None:
    _norm(spec.layer_norm, weights, f"{at}_layer_norm")
    for linear, group in zip(spec.linear, groups, strict=True):
        _copy(linear, weights, *(f"{at}.{name}_proj" for name in group.split()))


def _copy(spec: Any, weights: Weights, *names: str) -> None:
    """One layer from several that share their input. The keys' projection has no bias."""
    parts = [weights[f"{name}.weight"] for name in names]
    spec.weight = np.concatenate(parts)
    spec.bias = np.concatenate([weights.get(f"{name}.bias", np.zeros(len(parts[0]), np.float32)) for name in names])


def _norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
