"""The text of a still, which is read from its file, since a load keeps too few pixels of it for small print."""

from pathlib import Path

import numpy as np

from pgreel.common.files import read_image
from pgreel.ingest.screen_text import ocr
from pgreel.ingest.screen_text.lines import WrittenLine, link
from pgreel_extension.images.pictures import open_image, shown

_LEAST_CONFIDENCE = 0.5
"""RapidOCR's own. Unlike a video, a still gives no second chance."""


def read_still(path: Path) -> list[WrittenLine]:
    with open_image(read_image(path)) as image:
        picture, size, _ = shown(image, at_least=(ocr.LONG_SIDE, ocr.LONG_SIDE))
    sides = picture.shape[:2]
    scale = min(max(1.0, ocr.SHORT_SIDE / min(sides)), ocr.LONG_SIDE / max(sides))
    lines = [
        WrittenLine(*ocr.read_line(picture, corners), ocr.box_around(corners * np.float32(size[0] / sides[1])))
        for corners in ocr.find_lines(picture, scale)
    ]
    lines = [line for line in lines if line.letters and line.confidence >= _LEAST_CONFIDENCE]
    link([(line, line.box) for line in lines])
    return lines
