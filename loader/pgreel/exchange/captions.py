"""Writing names on pictures. Pillow's own font lacks accents, while OpenCV's has Latin, Cyrillic and Hebrew."""

import unicodedata

import cv2
import numpy as np
from PIL import Image

from pgreel.common.messages import printable

SIZE = 13
_LONGEST = 200


def caption(text: str, room: int) -> Image.Image:
    """One line as a mask for `Image.paste`, shortened to fit a width."""
    text = unicodedata.normalize("NFC", printable(" ".join(text.split())))[:_LONGEST]
    font = cv2.FontFace("sans")
    while True:
        line = np.zeros((3 * SIZE // 2, 2 * SIZE * len(text) + 1), np.uint8)
        (width, _), _ = cv2.putText(line, text, (0, SIZE), (255,), font, SIZE, 400)
        if width <= room or len(text) <= 4:
            return Image.fromarray(line[:, : width + 1])
        text = text[: min(len(text) - 4, len(text) * max(room, 0) // width)] + "..."
