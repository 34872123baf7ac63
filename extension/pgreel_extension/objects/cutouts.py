"""Giving a setting to an object that comes without one, such as a logo on a transparent background."""

import numpy as np
from PIL import Image

from pgreel_extension.images.marks import Marked
from pgreel_extension.images.pictures import Box
from pgreel_extension.objects.views import clutter, coverage

_SIDE = 336
_CONTRAST = 0.4


def is_cutout(example: Marked, mask: bytes | None) -> bool:
    return mask is None and example.seen is not None


def in_setting(cutout: Marked) -> Marked:
    """Paste the object on clutter of a contrasting tone. On a flat color, it would match title cards best."""
    thing = Image.fromarray(cutout.box.cut(cutout.picture))
    scale = _SIDE / max(thing.size)
    width, height = (max(1, round(side * scale)) for side in thing.size)
    thing, opacity = thing.resize((width, height), reducing_gap=3), coverage(cutout, height, width)
    levels = np.asarray(opacity)
    is_light = np.average(np.asarray(thing.convert("L")), weights=levels + 1e-6) > 128
    size, margin = (width + _SIDE, height + _SIDE), _SIDE // 2
    setting = clutter(4, size[0] // 2, size[1] // 2).resize(size)
    picture = Image.blend(setting, Image.new("RGB", size, "black" if is_light else "white"), _CONTRAST)
    picture.paste(thing, (margin, margin), opacity)
    return Marked(np.asarray(picture), Box(margin, margin, width, height), levels >= levels.max() / 2)
