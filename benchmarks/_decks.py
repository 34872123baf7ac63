"""Generated lectures and screen recordings, with the frames at which the slide changes."""

from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_LETTERS = list("eeeeetttaaaooiinnsshhrrdlcumwfgypbvk")
_SIZE = (768, 432)


@cache
def _font(size):
    return ImageFont.load_default(size)


class Deck:
    """One template: a plain, shaded or photographic background, with a title band, a logo or a program's window."""

    def __init__(self, random, photos, is_bold=False):
        self.random, self.photos = random, photos
        dark = random.random() < 0.35
        ground = random.integers(0, 70, 3) if dark else 255 - random.integers(0, random.choice([1, 50]), 3)
        self.ink = tuple((255 - random.integers(0, 90, 3) if dark else random.integers(0, 110, 3)).tolist())
        backdrop = cv2.resize(self._photo(), _SIZE) * random.choice([0, 0, 0, 0.15, 0.3])
        shade = np.linspace(0, random.choice([0, 0, 40]), _SIZE[1])[:, None, None]
        page = ground + (backdrop + shade) * (1 if dark else -1)
        self.template = Image.fromarray(page.clip(0, 255).astype(np.uint8))
        self.size, self.left = int(random.choice([9, 11, 14, 18, 22, 28])), int(random.integers(20, 150))
        self.is_card, self.title_ink = random.random() < 0.2, self.ink
        self.weight = int(random.choice([0, 0, 1, 2] if self.is_card else [0, 0, 0, 1]))
        if is_bold:  # The title cards of a trailer.
            self.is_card, self.size, self.weight = True, int(random.integers(14, 40)), int(random.integers(1, 4))
        if random.random() < 0.3 + 0.3 * is_bold:
            self.title_ink = tuple(random.permutation([0, random.integers(200), 220]).tolist())
        draw = ImageDraw.Draw(self.template)
        if not self.is_card and random.random() < 0.5:
            draw.rectangle((0, 0, _SIZE[0], 75), tuple(random.integers(0, 140, 3).tolist()))
            self.title_ink = (255, 255, 255)
        if random.random() < 0.4:
            self.template.paste(Image.fromarray(self._photo()).resize((70, 50)), (690, int(random.choice([8, 375]))))
        if random.random() < 0.3:  # Menus and a sidebar.
            for y in [2, 415, *range(90, 400, 16)]:
                draw.text((4, y), self.words(14 if y in (2, 415) else 1), self.ink, _font(11))

    def _photo(self):
        return self.photos[self.random.integers(len(self.photos))]

    def words(self, count):
        words = ("".join(self.random.choice(_LETTERS, self.random.integers(2, 9))) for _ in range(count))
        return " ".join(words).capitalize()

    def content(self):
        """A title, some lines, and perhaps a picture."""
        random = self.random
        count = random.integers(0, 3) if self.is_card else random.integers(1, 300 // (2 * self.size) + 1)
        lines = [self.words(random.integers(2, 8)) for _ in range(count)]
        return self.words(random.integers(1, 5)), lines, self._photo() if random.random() < 0.15 else None

    def draw(self, title, lines, photo, subtitle="", clock="", pointer=None):
        page = self.template.copy()
        draw = ImageDraw.Draw(page)
        x, y, anchor = (384, 170, "ma") if self.is_card else (self.left, 20, "la")
        draw.text(
            (x, y),
            title,
            self.title_ink,
            _font(self.size + (30 if self.is_card else 12)),
            anchor,
            stroke_width=self.weight,
        )
        for number, line in enumerate(lines):
            draw.text((x, y + 80 + 2 * self.size * number), line, self.ink, _font(self.size), anchor)
        if photo is not None:
            page.paste(Image.fromarray(photo).resize((260, 190)), (460, 120))
        return overlaid(page, subtitle, clock, pointer)


def overlaid(page, subtitle="", clock="", pointer=None):
    draw = ImageDraw.Draw(page)
    draw.multiline_text((384, 415), subtitle, "white", _font(24), "md", stroke_width=2, stroke_fill="black")
    draw.text((640, 8), clock, "white", _font(22), stroke_width=2, stroke_fill="black")
    if pointer is not None:
        draw.regular_polygon((*pointer, 10), 3, fill="red")
    return np.asarray(page)


def lecture(seed, takes, events=10, is_bold=False):
    """Thumbnails at 8 a second, and each slide change as its first and last frame.

    Between the changes come things that are none: an added line, a subtitle, a clock, a pointer, a new key frame.
    One in five is no lecture but a still photograph, with only those.
    """
    random = np.random.default_rng(seed)
    photos = [take[random.integers(len(take))] for take in takes]
    deck, is_photo = Deck(random, photos, is_bold), random.random() < 0.2
    photo = Image.fromarray(cv2.resize(photos[random.integers(len(photos))], _SIZE, interpolation=cv2.INTER_CUBIC))
    (title, lines, picture), extras = deck.content(), {}
    frames, truth, quality = [], [], int(random.integers(30, 90))
    for _ in range(events):
        event = random.choice(["slide"] * 5 + ["title", "body", "line", "line", "subtitle", "subtitle", "clock", "key"])
        if event == "slide":
            title, lines, picture = deck.content()
        elif event == "title":
            title = deck.content()[0]
        elif event == "body" and lines:
            lines = [deck.words(random.integers(2, 8)) for _ in lines]
        elif event == "line" and lines and not deck.is_card:
            lines = [*lines, deck.words(random.integers(2, 8))]
        elif event == "subtitle":
            extras["subtitle"] = "\n".join(deck.words(random.integers(3, 9)) for _ in range(random.integers(3)))
        elif event == "clock":
            extras |= {"clock": str(random.integers(10**7)), "pointer": random.integers(50, 400, 2).tolist()}
        page = overlaid(photo.copy(), **extras) if is_photo else deck.draw(title, lines, picture, **extras)
        page = _recorded(page, quality + int(random.integers(10)))
        if frames and not is_photo and (event in ("slide", "title") or (event == "body" and lines)):
            effect = _effect(frames[-1], page, random)
            truth.append((len(frames), len(frames) + len(effect)))
            frames += effect
        frames += [page] * random.integers(8, 16)
    return _staged(np.array(frames), takes, random, 0.7 if is_bold else 0.25), truth


def near_miss(seed, takes):
    """Thumbnails of one slide or photograph that dims, is nudged, or has a figure on it that moves and stops."""
    random = np.random.default_rng(seed)
    photos = [take[random.integers(len(take))] for take in takes]
    deck, (scene, figure) = Deck(random, photos), (photos[at] for at in random.integers(len(photos), size=2))
    if random.random() < 0.4:
        scene = _recorded(deck.draw(*deck.content()), 80)
    elif random.random() < 0.4:  # A bare wall.
        scene = cv2.blur(scene, (25, 25))
    kind, frames = random.choice(["dim", "nudge", "figure", "figure"]), []
    moving = np.repeat(random.random(20) < 0.5, random.integers(2, 9, 20))[:50, None]
    pace = np.repeat(random.normal(0, 1, (10, 4)), 5, axis=0)[: len(moving)] * random.uniform(0.1, 1.5)
    center, radii = random.integers([20, 15], [108, 60]).tolist(), random.integers([3, 5], [25, 35]).tolist()
    outline = cv2.ellipse(np.zeros((72, 128), np.uint8), center, radii, 0, 0, 360, 255, -1)
    layer = np.dstack([np.uint8(figure * random.choice([0.2, 1, 1])), outline])
    for x, y, turn, growth in np.cumsum(pace * (moving + random.choice([0, 0.1])), axis=0):
        matrix = cv2.getRotationMatrix2D(center, 4 * turn * (kind == "figure"), np.exp(growth / 80))
        matrix[:, 2] += x, y / 2
        if kind == "dim":
            frames.append(cv2.convertScaleAbs(scene, alpha=np.exp(x / 4)))
        elif kind == "nudge":
            frames.append(cv2.warpAffine(scene, matrix, (128, 72), borderMode=cv2.BORDER_REFLECT))
        else:
            moved = cv2.warpAffine(layer, matrix, (128, 72)).astype(np.float32)
            frames.append(np.uint8(scene + moved[..., 3:] / 255 * (moved[..., :3] - scene)))
    return np.array(frames)


def build(seed, takes):
    """Thumbnails of one slide that gains its lines one by one, while a pointer moves or the subtitle changes."""
    random = np.random.default_rng(seed)
    deck = Deck(random, [take[0] for take in takes])
    (title, lines, picture), frames, has_subtitles = deck.content(), [], random.random() < 0.4
    for count in range(min(len(lines), 5) + 1):
        subtitle = deck.words(random.integers(3, 9)) * has_subtitles
        page = deck.draw(title, lines[:count], picture, subtitle, pointer=random.integers(50, 400, 2).tolist())
        frames += [_recorded(page, 70)] * 9
    return _staged(np.array(frames), takes, random, 0)


def _recorded(page, quality):
    page = cv2.imdecode(cv2.imencode(".jpg", page, [cv2.IMWRITE_JPEG_QUALITY, quality])[1], cv2.IMREAD_COLOR)
    return cv2.resize(cv2.resize(page, (256, 144)), (128, 72), interpolation=cv2.INTER_AREA)


def _effect(old, new, random):
    """The frames of a cross-fade or a push, or none."""
    shares = np.linspace(0, 1, random.choice([2, 2, 2, random.integers(3, 11)]))[1:-1]
    if random.random() < 0.7:
        return [cv2.addWeighted(old, 1 - share, new, share, 0) for share in shares]
    return [np.hstack([old, new])[:, int(128 * share) :][:, :128] for share in shares]


def _staged(frames, takes, random, zooming):
    """Perhaps slowly zoomed, on a screen within the picture, with a presenter's inset, or with a camera's noise."""
    if random.random() < zooming:
        depth = random.uniform(0.02, 0.15)
        for number, frame in enumerate(frames):
            scale = 1 + depth * abs(number % 40 / 20 - 1)
            frame[:] = cv2.warpAffine(frame, cv2.getRotationMatrix2D((64, 36), 0, scale), (128, 72))
    if random.random() < 0.25:
        width, room = int(random.integers(75, 110)), takes[random.integers(len(takes))][0] * random.choice([0, 1])
        screens = [cv2.resize(frame, (width, width * 9 // 16), interpolation=cv2.INTER_AREA) for frame in frames]
        frames[:] = room
        frames[:, 6 : 6 + width * 9 // 16, 3 : 3 + width] = screens
    if random.random() < 0.55:
        take, width, height = takes[random.integers(len(takes))], *random.integers([18, 14], [48, 36]).tolist()
        x, y = random.choice([0, 128 - width, 126 - width]), random.choice([0, 72 - height, 70 - height])
        paces = np.repeat(random.choice([0, 1, 3, 6], len(frames)), random.integers(1, 6))  # Presenters pause.
        for frame, at in zip(frames, paces.cumsum() % len(take), strict=False):
            frame[y : y + height, x : x + width] = cv2.resize(take[at], (width, height), interpolation=cv2.INTER_AREA)
    noise = random.choice([0, 0, 0.7, 1.5]) * random.standard_normal((*frames.shape[:3], 1), np.float32)
    return (frames + noise).clip(0, 255).astype(np.uint8)
