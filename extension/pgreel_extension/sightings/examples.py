"""An example of a topic, described in every way that the decision compares it with a keyframe."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from pgreel_extension.images.marks import Marked
from pgreel_extension.images.pictures import STORED_PIXELS, Picture
from pgreel_extension.objects.cells import Cells, pack
from pgreel_extension.objects.cutouts import in_setting
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.outlines import EdgeTemplate
from pgreel_extension.objects.patches import Floats, embed_keyframe, unit
from pgreel_extension.objects.query import Records, example_records
from pgreel_extension.objects.second_opinion import embed_crop, whitening
from pgreel_extension.runtime.threads import side_by_side
from pgreel_extension.sightings.crops import Window, in_shares, palette
from pgreel_extension.sightings.model import KINDS, kind_probabilities, vectors
from pgreel_extension.text.siglip import embed_picture

if TYPE_CHECKING:
    from onnxruntime import InferenceSession


@dataclass(frozen=True)
class Example:
    records: Records
    templates: list[EdgeTemplate]
    colors: Floats
    window: Window
    class_token: Floats
    """Of the whole picture, centered."""
    siglip: tuple[Floats, Floats] | None
    """The whitened vector of the crop, and the centered one of the whole picture."""
    traits: dict[str, float]
    """What says how high this example scores on other things: its kind, its size, and its score on itself."""


def describe(
    dinov2: InferenceSession, siglip: InferenceSession | None, marked: Marked, whole: bool, cutout: bool
) -> Example:
    """`whole` says that nothing in the picture was marked, and `cutout` that the object came without a setting."""
    shown = in_setting(marked) if cutout else marked
    picture, corners = _as_stored(shown.picture), in_shares(shown.box, (0, 0, *shown.picture.shape[1::-1]))
    calls: list[Any] = [
        partial(example_records, lambda: dinov2, shown, None, whole),
        partial(embed_keyframe, dinov2, picture),
        partial(Window.around, dinov2, picture, corners),
    ]
    if siglip:
        calls += [partial(embed_crop, siglip, marked.picture, marked.box), partial(embed_picture, siglip, picture)]
    records, (token, grid), window, *opinions = side_by_side(calls)

    templates = [EdgeTemplate(marked, by_ink) for by_ink in ([False, True] if cutout else [False])]
    guessed = (np.append(window.class_token, 1) @ vectors().token_kinds).clip(0, 1)
    traits = {f"guessed {kind}": value for kind, value in zip(KINDS, guessed.tolist(), strict=True)} | {
        "own patches": Query(records.tobytes()).score(Cells.read(pack(picture, grid), grid.shape[1])),
        "size": float(np.log((corners[1] - corners[0]).prod()).clip(-6)),
        "intricate": float(any(each.is_distinctive for each in templates)),
    }
    pair = None
    if opinions:
        crop, scene = unit(np.array(opinions) - whitening().picture_mean)
        traits |= dict(zip(KINDS, kind_probabilities(opinions[0], vectors().kinds).tolist(), strict=True))
        traits["own picture"], pair = float(crop @ scene), (whitening().of_crop(opinions[0]), scene)
    return Example(
        records, templates, palette(picture, corners), window, unit(token - vectors().token_mean), pair, traits
    )


def _as_stored(picture: Picture) -> Picture:
    """No sharper than the stored pictures that it is compared with."""
    scale = (STORED_PIXELS / picture.shape[0] / picture.shape[1]) ** 0.5
    size = [max(1, round(scale * side)) for side in picture.shape[1::-1]]
    return picture if scale >= 1 else np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
