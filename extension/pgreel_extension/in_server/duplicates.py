"""Feeding a scope's files and frame signatures to the search for shared footage."""

from collections.abc import Mapping
from typing import Any

from pgreel_extension.frames.duplicates import shared_stretches
from pgreel_extension.frames.matching import SELECTIVE, find_copies
from pgreel_extension.in_server.backend import computing, cursor_over
from pgreel_extension.in_server.frames import _codes, _fetcher

# Bars do not count as pixels. `chroma` is how far the color layouts are from gray, whose codes are 30 to 32, 16, 16.
# Files with the same signatures, such as one video in two containers, have one `content` and are matched only once.
_FILES = """
    SELECT v.video_id, p.path, p.is_missing, true AS is_edit, coalesce(v.duration_s, 0) AS duration_s,
           1 / nullif(v.frame_rate, 0) AS frame_s, coalesce(v.width::float8 / v.height, 1) AS shape,
           coalesce(v.frame_count > 1 AND v.duration_s > 0 AND v.frame_rate > 0, false) AS moves,
           dense_rank() OVER (ORDER BY v.fingerprint, CASE WHEN v.fingerprint IS NULL THEN v.video_id END) AS bytes,
           dense_rank() OVER (ORDER BY coalesce(g.signs, v.fingerprint, int8send(v.video_id)), v.duration_s) AS content,
           dense_rank() OVER (ORDER BY s.shot_s, v.video_id DESC) AS rawness, coalesce(s.shot_s, 0) AS shot_s,
           coalesce(v.size_bytes / nullif(v.duration_s, 0), 0) AS bit_rate,
           coalesce(k.pixels, v.width::bigint * v.height, 0) AS pixels, coalesce(k.chroma, 0)::float8 AS chroma
    FROM (SELECT * FROM reel.videos WHERE status <> 'failed' AND 'frames' = ANY (features) AND {videos}) v,
         LATERAL (SELECT v.path, v.missing_since IS NOT NULL AS is_missing, false AS is_copy
                  UNION ALL SELECT c.path, false, true FROM reel.copies c WHERE c.video_id = v.video_id) p,
         LATERAL (SELECT v.duration_s / greatest(1, count(*)) AS shot_s FROM reel.shots WHERE video_id = v.video_id) s,
         LATERAL (SELECT sha256(string_agg(sha256(codes || times), '' ORDER BY minute)) AS signs
                  FROM reel.frame_signatures WHERE video_id = v.video_id AND v.frame_count > 1) g,
         LATERAL (SELECT max(area[3]::bigint * area[4]) AS pixels,
                         avg(greatest(abs(c[7] - 31) - 1, 0) + abs(c[8] - 16) + abs(c[9] - 16)
                             + greatest(abs(c[10] - 31) - 1, 0) + abs(c[11] - 16) + abs(c[12] - 16)) AS chroma
                  FROM reel.keyframes, LATERAL (SELECT color_layout AS c) codes WHERE video_id = v.video_id) k
    ORDER BY p.is_copy, v.video_id, p.path"""


def find_shared(scope: Mapping[str, Any], min_seconds: float) -> list[tuple[Any, ...]]:
    # A file that was loaded into two collections is no copy of itself: deleting the "worse" one would delete both.
    by_file: dict[tuple[str, int], Any] = {}
    for file in cursor_over(_FILES, scope):
        by_file.setdefault((file["path"], file["bytes"]), file)
    files = list(by_file.values())
    distinct = {file["content"]: file for file in reversed(files) if file["moves"]}
    videos = sorted(distinct.values(), key=lambda file: file["video_id"])
    with computing() as pause:
        matches = find_copies(videos, _codes(scope), _fetcher(), pause, SELECTIVE)
        return list(shared_stretches(files, matches, min_seconds, _fetcher(), pause))
