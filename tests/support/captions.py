"""Frames with text on them."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont


def with_text(picture, *lines, color=(255, 255, 255)):
    """A copy with lines of (text, x, y, size)."""
    image = Image.fromarray(picture)
    for text, x, y, size in lines:
        ImageDraw.Draw(image).text((x, y), text, color, ImageFont.load_default(size))
    return np.asarray(image)
