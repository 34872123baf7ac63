"""Footage with objects in it, and descriptors that no network made."""

import cv2
import numpy as np
from pgvector import Bit, HalfVector
from PIL import Image, ImageDraw, ImageFont

from pgreel.ingest.features.object import Description, store_descriptions
from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.objects import cells, patches
from pgreel_extension.objects.regions import regions_of
from support.rows import add_video

GRAY = np.full((36, 64, 3), 128, np.uint8)


def badge(word="REEL", color=(220, 30, 40)):
    """A logo of 180x110 pixels."""
    picture = np.full((110, 180, 3), 255, np.uint8)
    cv2.ellipse(picture, (90, 55), (86, 51), 0, 0, 360, color, -1, cv2.LINE_AA)
    cv2.putText(picture, word, (22, 73), cv2.FONT_HERSHEY_DUPLEX, 1.8, (255, 255, 255), 5, cv2.LINE_AA)
    return picture


def wordmark(word, ink=(20, 20, 90)):
    """A logo of plain lettering, of 300x90 pixels."""
    picture = Image.new("RGB", (300, 90), "white")
    ImageDraw.Draw(picture).text((150, 45), word, ink, ImageFont.load_default(80), "mm", stroke_width=2)
    return np.array(picture)


def lettering(word, ink):
    """The same on a transparent background, without margins."""
    image = Image.new("RGBA", (80 * len(word), 120), (*ink, 0))
    ImageDraw.Draw(image).text((10, 10), word, ink, ImageFont.load_default(80), stroke_width=2)
    return image.crop(image.getbbox())


def laid_over(picture, thing, box):
    x, y, width, height = box
    picture = picture.copy()
    picture[y : y + height, x : x + width] = cv2.resize(thing, (width, height), interpolation=cv2.INTER_AREA)
    return picture


def overlap(a, b):
    """Intersection over union."""
    width, height = (max(0, min(a[i] + a[i + 2], b[i] + b[i + 2]) - max(a[i], b[i])) for i in (0, 1))
    return width * height / (a[2] * a[3] + b[2] * b[3] - width * height)


def made_up(grid):
    grid = patches.unit(grid.astype(np.float32))
    codes = [Bit(code.tobytes()) for code in patches.sign_bits(regions_of(grid))]
    return Description(grid.shape[1], HalfVector(np.zeros(384)), cells.pack(GRAY, grid), codes)


def add_made_up(db, descriptions, collection="default", network=patches.NETWORK):
    """A video with a shot for each description. Its first keyframe has a picture, and so can be searched for."""
    register = """INSERT INTO reel.networks (name, graph) VALUES (%s, '')
                  ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING network_id"""
    (network_id,) = db.execute(register, [network]).fetchone()
    video = add_video(db, [2] * len(descriptions), collection, features=["object"])
    ids = [(keyframe, shot, video.video_id) for keyframe, shot in zip(video.keyframe_ids, video.shot_ids, strict=True)]
    store_descriptions(db, network_id, lambda: zip(ids, descriptions, strict=True))
    db.execute("INSERT INTO reel.keyframe_pictures VALUES (%s, %s)", [video.keyframe_ids[0], encode_jpeg(GRAY)])
    return video
