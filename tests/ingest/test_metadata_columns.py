"""Metadata reaches reel.videos, also for footage that was loaded without it."""

from support.encoding import encode
from support.footage import take

QUERY = """SELECT video_id, latitude, longitude, camera, codec, metadata->>'title' AS title,
           recorded_at = '2019-07-14 15:31Z' AS is_dated
           FROM reel.videos"""


def test_a_later_load_adds_metadata_and_keeps_the_rows(db, pgreel, tmp_path):
    tags = {"location": "+47.5000-008.2500/", "make": "GoPro", "model": "HERO9", "title": "it's 100%"}
    path = tmp_path / "GX_20190714_153100.mov"
    encode(path, take(1, 5, 64, 48), prepare=lambda stream: stream.container.metadata.update(tags))
    pgreel("load", path, "--features", "")
    row, keyframes = db.execute(QUERY).fetchone(), db.execute("TABLE reel.keyframes").fetchall()
    assert row[1:] == (47.5, -8.25, "GoPro HERO9", "h264", "it's 100%", True)

    db.execute("""UPDATE reel.files SET features = array_remove(features, 'metadata'),
                  (latitude, longitude, camera, codec, metadata, recorded_at) = (NULL, NULL, NULL, NULL, NULL, NULL)""")
    assert "1 given new features" in pgreel("load", "--features", "").stderr
    assert (db.execute(QUERY).fetchone(), db.execute("TABLE reel.keyframes").fetchall()) == (row, keyframes)
