"""Pictures of words, drawings and photographs on other photographs. They stand in for logos, signs and labels."""

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

WIDTH, HEIGHT = 336, 224


class Collages:
    """`photos` are RGB arrays; `cutouts` are paths of images with transparency, and `fonts` of font files."""

    def __init__(self, photos, cutouts, fonts, seed=0):
        self.photos, self.cutouts, self.fonts = photos, cutouts, fonts
        self.random = np.random.default_rng(seed)

    def make(self):
        """A picture, and for each subject in it how far each pixel shows that subject, from 0 to 1."""
        picture = self._background().astype(np.float32)
        count, shown = self.random.integers(1, 5), []
        for _ in range(count):
            subject = self._subject()
            warped = _warp(subject, self._placement(subject, largest=HEIGHT * 1.1 / count**0.5))
            alpha = warped[..., 3] / 255
            picture += alpha[..., None] * (warped[..., :3] - picture)
            shown = [*(earlier * (1 - alpha) for earlier in shown), alpha]
        return self._photographed(picture), shown

    def _pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def _color(self):
        kind = self.random.random()
        return (
            (255,) * 3 if kind < 0.3 else (15,) * 3 if kind < 0.45 else tuple(self.random.integers(0, 256, 3).tolist())
        )

    def _crop(self, width, height):
        photo = self._pick(self.photos)
        scale = min(photo.shape[1] / width, photo.shape[0] / height) * self.random.uniform(0.4, 1)
        w, h = max(1, int(width * scale)), max(1, int(height * scale))
        x, y = self.random.integers(photo.shape[1] - w + 1), self.random.integers(photo.shape[0] - h + 1)
        return cv2.resize(photo[y : y + h, x : x + w], (width, height), interpolation=cv2.INTER_AREA)

    def _background(self):
        photo = self._crop(WIDTH, HEIGHT)
        if self.random.random() < 0.55:
            return photo
        shading = self.random.choice([0, 0.2, 0.4])
        return shading * cv2.blur(photo, (17, 17)) + (1 - shading) * np.array(self._color())

    def _subject(self):
        kind = self.random.random()
        if kind < 0.2:
            return cv2.cvtColor(self._crop(*self.random.integers(200, 360, 2).tolist()), cv2.COLOR_RGB2RGBA)
        return self._word() if kind < 0.5 else _read_cutout(self._pick(self.cutouts))

    def _word(self):
        word = "".join(self.random.choice(list(string.ascii_lowercase), self.random.integers(2, 8)))
        word = self._pick([word, word.upper(), word.title()])
        font = ImageFont.truetype(self._pick(self.fonts), 96)
        stroke, margin = int(self.random.choice([0, 0, 2, 4])), int(self.random.choice([0, 0, 30]))
        left, top, right, bottom = font.getbbox(word, stroke_width=stroke)
        image = Image.new("RGBA", (right - left + 2 * margin + 1, bottom - top + 2 * margin + 1))
        draw = ImageDraw.Draw(image)
        if margin:
            draw.rounded_rectangle((0, 0, *image.size), self.random.uniform(0, 60), self._color(), self._color(), 6)
        draw.text((margin - left, margin - top), word, self._color(), font, stroke_width=stroke)
        return np.asarray(image)

    def _placement(self, subject, largest):
        height, width = subject.shape[:2]
        scale = np.exp(self.random.uniform(np.log(30), np.log(largest))) / np.sqrt(width * height)
        scale = min(scale, WIDTH / width, HEIGHT / height)
        corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]])
        size = np.array([width, height]) * scale
        angle = self.random.normal(0, 0.25)
        turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
        moved = (corners * scale - size / 2 + self.random.normal(0, 0.07, (4, 2)) * size) @ turn
        center = size / 2 + self.random.random(2) * ([WIDTH, HEIGHT] - size)
        return cv2.getPerspectiveTransform(corners, np.float32(moved + center))

    def _photographed(self, picture):
        light = cv2.resize(self.random.uniform(0.6, 1.15, (2, 3)), (WIDTH, HEIGHT))[..., None]
        picture = 255 * (picture / 255) ** self.random.uniform(0.7, 1.4) * light * self.random.uniform(0.9, 1.1, 3)
        picture = cv2.GaussianBlur(picture, (0, 0), self.random.uniform(0.2, 1))
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(self.random.integers(35, 95))]
        return cv2.imdecode(cv2.imencode(".jpg", picture.clip(0, 255).astype(np.uint8), quality)[1], cv2.IMREAD_COLOR)


def _read_cutout(path):
    """An RGBA array, without its empty margin."""
    image = Image.open(path).convert("RGBA")
    image = image.crop(image.getchannel("A").getbbox())
    image.thumbnail((360, 360))
    return np.asarray(image)


def _warp(subject, homography):
    """Reduced first, since warping alone would alias."""
    shrink = min(1, 1.5 * np.sqrt(abs(np.linalg.det(homography[:2, :2]))) + 0.05)
    size = np.maximum(1, np.rint(np.array(subject.shape[1::-1]) * shrink)).astype(int)
    small = np.asarray(Image.fromarray(subject).resize(size.tolist(), Image.Resampling.BOX))
    enlarge = np.diag([*(subject.shape[1::-1] / size), 1])
    return cv2.warpPerspective(small, homography @ enlarge, (WIDTH, HEIGHT)).astype(np.float32)
