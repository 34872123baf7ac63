"""The measurements that the decision weighs, from the cheapest to the dearest. Each group adds to those before it."""

from __future__ import annotations

import io
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image

from pgreel_extension.images.pictures import Box, Picture
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.outlines import Corners, best_fit
from pgreel_extension.objects.overlays import StoredOverlay
from pgreel_extension.objects.patches import Floats, unit
from pgreel_extension.objects.query import cell_records
from pgreel_extension.objects.second_opinion import whitening
from pgreel_extension.sightings.crops import Window, color_similarity, in_pixels, in_shares, overlap, palette
from pgreel_extension.sightings.examples import Example
from pgreel_extension.sightings.footage import Keyframe
from pgreel_extension.sightings.model import Signals, vectors

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_CHANCE_FIT, _EXACT_FIT = 0.4, 0.6
"""Unrelated outlines correlate up to the first. From the second, the aligned template gives the box."""
_SAME_SETTING, _MOST_SETTING = 0.5, 0.25
"""From this cosine two pictures share a setting. Beyond so much more, that says nothing further of the object."""
_IDENTICAL_FIT = 0.7
_SETTLED = 0.75
"""A refined box that overlaps the earlier one by less than this is refined once more."""


class Batch:
    """Keyframes with their vectors stacked. Either all of them have SigLIP's, or none."""

    def __init__(self, keyframes: Sequence[Keyframe], with_siglip: bool) -> None:
        self.keyframes, self.with_siglip = keyframes, with_siglip
        self.tokens = unit(np.array([each.class_token for each in keyframes]) - vectors().token_mean)
        if with_siglip:
            embeddings = np.array([each.embedding for each in keyframes])
            self.whitened = whitening().of_picture(embeddings)
            self.centered = unit(embeddings - whitening().picture_mean)


def stored_signals(example: Example, query: Query, batch: Batch) -> dict[str, Any]:
    """From the stored descriptors alone, for every keyframe."""
    traits, patches = example.traits, np.array([query.score(each.cells) for each in batch.keyframes])
    tokens = batch.tokens @ example.class_token
    signals: dict[str, Any] = traits | {
        "patches": patches,
        "patches of a guessed mark": patches * traits["guessed mark"],
        "patches as on itself": (patches / max(traits["own patches"], 0.1) - 0.6).clip(0, 0.5),
        "setting by DINOv2": tokens,
        "same setting by DINOv2": (tokens - _SAME_SETTING).clip(0),
    }
    if batch.with_siglip and example.siglip:
        picture, setting = batch.whitened @ example.siglip[0], batch.centered @ example.siglip[1]
        signals |= {
            "picture": picture,
            "picture of a mark": picture * traits["mark"],
            "setting": setting,
            "same setting": (setting - _SAME_SETTING).clip(0, _MOST_SETTING),
        }
    return signals


def at(signals: Signals, index: int) -> dict[str, float]:
    """One keyframe's part of a batch's signals."""
    return {name: value[index] if isinstance(value, np.ndarray) else value for name, value in signals.items()}


def pixel_signals(
    example: Example, picture: Picture, corners: Corners, known: Signals
) -> tuple[dict[str, float], Corners]:
    """The outlines and colors where the patches matched, and the box as far as it is now known.

    A view that is much like the example's should repeat its outlines. If it does not, it shows a look-alike.
    """
    fit = best_fit(example.templates, picture, corners)
    corners = fit.corners if fit.corners is not None and fit.correlation >= _EXACT_FIT else corners
    colors = _colors(example, picture, corners)
    outlines = max(fit.correlation - _CHANCE_FIT, 0)
    unconfirmed = max(1 - outlines / (_EXACT_FIT - _CHANCE_FIT), 0)
    signals = {
        "outlines": outlines * (colors["hues"] + 0.5),
        "intricate outlines": outlines * (colors["hues"] + 0.5) * example.traits["intricate"],
        "identical outlines": max(fit.correlation - _IDENTICAL_FIT, 0),
        "other hues": max(-colors["hues"] - 0.2, 0) * (fit.correlation < _IDENTICAL_FIT),
        "unconfirmed": unconfirmed,
        "unconfirmed setting": unconfirmed * markness(example) * known["same setting by DINOv2"],
    }
    return signals | colors, corners


def crop_signals(
    network: InferenceSession, example: Example, picture: Picture, corners: Corners, known: Signals
) -> tuple[dict[str, float], Corners]:
    """Describe the crop again at a larger scale, tighten the box, and compare its inside and its surroundings."""
    window, tightened = (
        tighten(network, example.window, picture, corners)
        if known["unconfirmed"]
        else (Window.around(network, picture, corners), corners)
    )
    signals = _compare(example.window, window, tightened)
    signals["unconfirmed crop"] = known["unconfirmed"] * signals["crop"]
    return signals | _colors(example, picture, tightened), tightened


def tighten(network: InferenceSession, model: Window, picture: Picture, corners: Corners) -> tuple[Window, Corners]:
    """The window around a rough box, and the model's box in it."""
    window = Window.around(network, picture, corners)
    if overlap(corners := model.transfer(window), window.box) < _SETTLED:
        corners = model.transfer(window := Window.around(network, picture, corners))
    return window, corners


def _compare(model: Window, window: Window, corners: Corners) -> dict[str, float]:
    cosines, inside = model.cosines(window), model.inside()
    forward = cosines.max(axis=1)
    crop = float(np.average(forward, weights=inside))
    # A box that fills its picture has no surroundings, so a few cells of an ordinary match are added.
    around = float(((1 - inside) @ forward + 1.5) / ((1 - inside).sum() + 5))
    return {
        "crop": crop,
        "crop backwards": float(np.average(cosines.max(axis=0), weights=window._replace(box=corners).inside())),
        "surroundings": around,
        "only surroundings": max(around - crop + 0.05, 0),
    }


def markness(example: Example) -> float:
    return example.traits.get("mark", example.traits["guessed mark"])


def _colors(example: Example, picture: Picture, corners: Corners) -> dict[str, float]:
    """A brand comes in many colors, and a dog in one."""
    colors, solid = palette(picture, corners), 1 - markness(example)
    hues, both = (color_similarity(example.colors, colors, lightness) - 0.5 for lightness in (False, True))
    return {"hues": hues, "colors": both, "hues of a thing": hues * solid, "colors of a thing": both * solid}


def link_signals(guide: Keyframe, corners: Corners, keyframe: Keyframe) -> tuple[dict[str, float], Corners]:
    """Whether what a box holds in one keyframe is still there in the next, and where."""
    before = picture_of(guide.jpeg)
    box = in_pixels(corners, (0, 0, *before.shape[1::-1]))
    query = Query(cell_records(guide.cells.signs(), before, box).tobytes())
    place = query.locate(keyframe.cells)
    colors: tuple[Floats, Floats] = palette(before, corners), palette(picture_of(keyframe.jpeg), place)
    return {
        "patches": query.score(keyframe.cells),
        "colors": color_similarity(*colors, lightness=True),
        "hues": color_similarity(*colors, lightness=False),
    }, place


def overlay_signals(example: Example, overlay: StoredOverlay) -> tuple[dict[str, float], Box | None]:
    """How well an overlay has the example's outlines, lighter or darker than its ground, and where in the frame."""
    corners = in_shares(overlay.box, overlay.area)
    picture = picture_of(overlay.png)
    fit = max((best_fit(example.templates, each, corners) for each in (picture, 255 - picture)), key=lambda fit: fit[0])
    share = 0.0 if fit.corners is None else overlap(fit.corners, corners)
    signals = {"overlay": fit.correlation, "intricate": example.traits["intricate"], "overlay's share": share}
    return signals, None if fit.corners is None else in_pixels(fit.corners, overlay.area)


def picture_of(stored: bytes) -> Picture:
    return np.asarray(Image.open(io.BytesIO(stored), formats=["JPEG", "PNG"]).convert("RGB"))
