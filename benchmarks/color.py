"""Dominant colors: extraction, and the packed scan at the paper's size beside the paper's design."""

import re
import time
from pathlib import Path

import cv2
import numpy as np

from pgreel.database.connection import scalar
from pgreel.database.copy import copy_rows
from pgreel.ingest.features.color import PACK_COLUMNS
from pgreel_extension.color.descriptors import Descriptors
from pgreel_extension.color.dominant import describe_tiles
from pgreel_extension.images.pictures import encode_jpeg

from ._archive import KEYFRAMES, PER_VIDEO, add_archive, shot_of
from ._harness import report, seconds
from ._tiles import VariedPacks, real_frames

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


def fill(db, real, count, per_video):
    """Replace all footage by `count` keyframes, and return the number of tiles."""
    videos = max(1, count // per_video)
    add_archive(db, videos, per_video, "color")
    packs, ids = VariedPacks(real, per_video), np.arange(videos * per_video).reshape(videos, -1)
    rows = ((video, *pack) for video, own in enumerate(ids) for pack in packs.of(own, shot_of(own, per_video)))
    copy_rows(db, "tile_packs", PACK_COLUMNS, rows)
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
