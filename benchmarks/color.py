"""Dominant colors: extraction, and the packed scan at the paper's size beside the paper's design."""

import re
import time
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features.color import PACK_COLUMNS
from pgreel.media.decoding.reader import open_video
from pgreel_extension.color.descriptors import Descriptors, channels
from pgreel_extension.color.dominant import describe_tiles
from pgreel_extension.color.packs import KeyframeTiles, pack_all
from pgreel_extension.images.pictures import encode_jpeg

from ._archive import KEYFRAMES, PER_VIDEO, add_archive, shot_of
from ._harness import report, seconds

# What the paper ran for each row: Caliph & Emir's distance, which converts no colors and so is cheaper than ours.
PAPERS_DISTANCE = """
CREATE FUNCTION papers_distance(p real[], a smallint[], q real[], b smallint[]) RETURNS float8
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE d float8; total float8 := 0;
BEGIN
    FOR i IN 1..cardinality(p) LOOP total := total + p[i] * p[i]; END LOOP;
    FOR j IN 1..cardinality(q) LOOP
        total := total + q[j] * q[j];
        FOR i IN 1..cardinality(p) LOOP
            d := (a[i][1] - b[j][1]) ^ 2 + (a[i][2] - b[j][2]) ^ 2 + (a[i][3] - b[j][3]) ^ 2;
            IF d <= 10 THEN total := total - 2 * (1 - d / 10) * p[i] * q[j]; END IF;
        END LOOP;
    END LOOP;
    RETURN total;
END $$"""
SHARES = "ARRAY(SELECT p / 31.0 FROM unnest(({}).percentages) p)::real[]"


def real_frames(data):
    frames = []
    for path in (data / "video" / "episode.mp4", data / "video" / "films" / "tv_dialogue.webm"):
        with open_video(path) as video:
            frames += [frame.rgb(640, 360) for frame in islice(video.frames(), 0, None, 60)]
    return frames


def perturbed(random, real):
    """One of the real keyframes, in another tint and with each color moved by up to a step."""
    tiles = real[random.integers(len(real))]
    colors = channels(tiles.colors) + random.integers(-2, 3, 3) + random.integers(-1, 2, (66, 8, 3))
    return tiles._replace(colors=(colors.clip(0, 31) << [10, 5, 0]).sum(axis=2).astype(np.uint16))


def varied_packs(real, count, per_video):
    """Packs that differ in every color. To save time, they repeat the sizes and shares of a few thousand keyframes."""
    random = np.random.default_rng(0)
    templates = [
        [pack for _, pack in pack_all(KeyframeTiles(0, 0, perturbed(random, real)) for _ in range(per_video))]
        for _ in range(max(1, 3000 // per_video))
    ]
    steps = (random.integers(-1, 2, (2**16, 3)) << [10, 5, 0]).sum(axis=1).astype(np.uint16)
    inner = ((channels(np.arange(2**15)) - 1) % 32 < 30).all(axis=1)
    for video in range(count // per_video):
        first = video * per_video
        for template in templates[video % len(templates)]:
            pack = bytearray(template)
            planes = np.frombuffer(pack, "<u2", 8).tolist()
            keyframes = np.arange(first, first := first + planes[0] // 66)
            np.frombuffer(pack, "<i8", 2 * len(keyframes), 16)[:] = np.append(keyframes, shot_of(keyframes, per_video))
            colors = np.frombuffer(pack, "<u2", sum(planes), 16 + 16 * len(keyframes))
            colors += steps[random.integers(2**15) :][: len(colors)] * inner[colors]
            yield video, first - 1, pack


def fill(db, real, count, per_video):
    """Replace all footage by `count` keyframes, and return the number of tiles."""
    videos = max(1, count // per_video)
    add_archive(db, videos, per_video, "color")
    copy_rows(db, "tile_packs", PACK_COLUMNS, varied_packs(real, videos * per_video, per_video))
    db.execute("VACUUM (ANALYZE) reel.files, reel.shots, reel.keyframes, reel.tile_packs")
    db.execute("CHECKPOINT")
    return 66 * videos * per_video


def row_per_tile(db, images):
    """Nanoseconds a tile with a row for each, for the paper's distance and for ours."""
    db.execute(PAPERS_DISTANCE)
    db.execute(f"""CREATE TABLE plain AS SELECT shot_id, dominant_color, {SHARES.format("dominant_color")} AS shares,
                                                (dominant_color).colors
                   FROM (SELECT * FROM reel.keyframes ORDER BY 1 LIMIT 50) f JOIN reel.tiles USING (keyframe_id)""")
    tiles = scalar(db, "SELECT count(*) FROM plain") * len(images)
    for distance in ("papers_distance(shares, colors, p, c)", "reel.dominant_color_distance(dominant_color, q)"):
        query = f"""WITH q AS MATERIALIZED (SELECT q, {SHARES.format("q")} AS p, (q).colors AS c
                                            FROM (SELECT reel.dominant_color(%s) AS q OFFSET 0) q)
                    SELECT shot_id, min({distance}) FROM plain, q GROUP BY 1 ORDER BY 2 LIMIT 1000"""
        yield 1e9 * sum(seconds(lambda q=query, i=image: db.execute(q, [i])) for image in images) / tiles


def search_times(db, images, method="color", k=1000):
    query = f"SELECT * FROM reel.search_image(%s, method => %s, collection => 'synthetic', k => {k})"
    db.execute(query, [images[0], method])
    return [seconds(lambda image=image: db.execute(query, [image, method]), repeat=3) for image in images]


def resident_megabytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return {name: int(size) / 1024 for name, size in re.findall(r"(\w+):\s+(\d+) kB", status)}


def run(bench):
    cv2.setNumThreads(1)
    frames = real_frames(bench.data)
    describe_tiles(frames[0])
    start = time.process_time()
    real = [describe_tiles(frame) for frame in frames]
    each = 1e3 * (time.process_time() - start) / len(frames)
    report("66 descriptors of a keyframe, CPU", each, "ms", 46, "reference software, measured earlier")
    report("colors in a tile", Descriptors.joined(real).counts().mean())

    images = [encode_jpeg(frame[120:240, 256:384]) for frame in frames[:: len(frames) // 8 + 1]]
    count = bench.scaled(KEYFRAMES)
    shapes = (
        ("long videos", count, min(count, PER_VIDEO)),
        ("clips of ten keyframes", count, 10),
        ("stills, a tenth as many", count // 10, 1),
    )
    peers = None
    for name, keyframes, per_video in shapes:
        with bench.connect() as db:
            tiles = fill(db, real, keyframes + per_video // 2, per_video)
        with bench.connect() as db:
            times = search_times(db, images)
            memory = resident_megabytes(db.info.backend_pid)
            report(f"{name}: top 1,000 shots of {tiles:,} tiles", np.mean(times), "s")
            report("  the slowest query", max(times), "s")
            peers = peers or list(row_per_tile(db, images))
            for peer, what in zip(peers, ("the paper's distance", "our distance"), strict=True):
                report("  a tile", 1e9 * np.mean(times) / tiles, "ns", peer, f"a row per tile with {what}")
            report("  a tile on disk", scalar(db, "SELECT pg_total_relation_size('reel.tile_packs')") / tiles, "bytes")
            report("  the backend's memory, with libraries", memory["RssAnon"] + memory["RssFile"], "MB")
            report("  its peak, with the shared buffers that it touched", memory["VmHWM"], "MB")
