"""The footage that the page's tests load, and finding its rows."""

from urllib.parse import urlencode

from pgreel.database.connection import scalar
from support.review_page import shots_in

MARKUP = '<img src=x onerror=alert(1)> it\'s 100%s & "more" #1?'
FLAGS = {2: (20, 20), 7: (200, 80), 13: (120, 40)}
"""Shot numbers of the film, and where each shows a flag of 80 by 80 pixels."""


def flagged(picture, x, y):
    picture[y : y + 40, x : x + 80], picture[y + 40 : y + 80, x : x + 80] = (255, 0, 255), (0, 255, 0)
    return picture


def video_named(db, name):
    return scalar(db, "SELECT video_id FROM reel.videos WHERE relative_path = %s", [name])


def shot_of(db, number):
    query = "SELECT shot_id FROM reel.shots WHERE video_id = %s AND number = %s"
    return scalar(db, query, [video_named(db, "film.mp4"), number])


def keyframe_of(db, number):
    return scalar(db, "SELECT min(keyframe_id) FROM reel.keyframes WHERE shot_id = %s", [shot_of(db, number)])


def area_of(db, keyframe_id):
    return scalar(db, "SELECT area FROM reel.keyframes WHERE keyframe_id = %s", [keyframe_id])


def judgments(db):
    return dict(db.execute("SELECT shot_id, relevant FROM reel.judgments").fetchall())


def open_topic(page):
    """Set any route before this: Chromium takes a moment to apply one to a page that is already open."""
    page.goto(f"#judge?{urlencode({'topic': MARKUP, 'method': 'color'})}")
    return shots_in(page, ".board")
