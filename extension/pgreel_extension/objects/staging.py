"""Made-up frames with and without an object, whose scores tell where a threshold should lie."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from pgreel_extension.images.marks import Marked
from pgreel_extension.images.pictures import Picture
from pgreel_extension.objects.views import clutter, coverage

_SIZE = 336, 196
_TITLES = (
    ("THE QUICK BROWN FOX", 24, "navy", "white"),
    ("Jumps over\nlazy Dogs", 44, "black", "white"),
    ("FIVE BOXING\nWIZARDS", 30, "white", "black"),
    ("Sphinx of\nQUARTZ", 60, "orange", "navy"),
)


def title_cards() -> list[Picture]:
    """To the network, all lettering is somewhat alike."""
    cards = []
    for words, size, ink, paper in _TITLES:
        card, font = Image.new("RGB", _SIZE, paper), ImageFont.load_default(size)
        ImageDraw.Draw(card).text((card.width / 2, card.height / 2), words, ink, font, "mm", stroke_width=size // 24)
        cards.append(np.asarray(card))
    return cards


def staged(example: Marked, share: float) -> Picture:
    """A frame of clutter in which the object takes this share of the area."""
    frame = clutter(3, *_SIZE).copy()
    scale = (share * frame.width * frame.height / example.box.width / example.box.height) ** 0.5
    width, height = np.clip(np.rint(scale * np.array(example.box[2:])), 1, frame.size).astype(int).tolist()
    cutout = Image.fromarray(example.box.cut(example.picture)).resize((width, height), reducing_gap=3)
    frame.paste(cutout, ((frame.width - width) // 3, (frame.height - height) // 3), coverage(example, height, width))
    return np.asarray(frame)
