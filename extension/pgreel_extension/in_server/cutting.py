"""The body of reel._choose_clips: it reads what is known round some moments, and plans a reel from them."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import plpy

from pgreel_extension.frames.packs import PACK_S, Pack
from pgreel_extension.frames.signatures import edges
from pgreel_extension.in_server.backend import computing
from pgreel_extension.ranking import repeats
from pgreel_extension.ranking.cut_points import Take
from pgreel_extension.ranking.cutting import Moment, plan_reel
from pgreel_extension.ranking.description import APPEARANCE

_MAX_COMPARED_S = 10.0


def choose_clips(
    moment_ids: Sequence[int],
    scores: Sequence[float | None],
    wanted: Sequence[bool | None],
    length_s: float,
    crossfade_s: float,
    least_unit: float,
) -> list[tuple[Any, ...]]:
    takes: dict[int, Take] = {}
    moments, given = [], dict(zip(moment_ids, zip(scores, wanted, strict=True), strict=True))
    for row in plpy.prepare("SELECT * FROM reel._surroundings($1)", ["bigint[]"]).cursor([moment_ids]):
        video = row["video_id"], row["place"], row["frame_rate"], row["duration_s"], row["quality"]
        take = takes.setdefault(row["video_id"], Take(*video))
        take.cuts += row["cuts"]
        take.sentences += map(tuple, row["sentences"])
        take.words += map(tuple, row["words"])
        score, is_wanted = given[row["moment_id"]]
        if is_wanted is False:
            take.barred.append((row["start_s"], row["end_s"]))
        look = np.frombuffer(row["look"], ">f2").astype(np.float32) if row["look"] else np.zeros(APPEARANCE, np.float32)
        moments.append(Moment(row["moment_id"], take, row["start_s"], row["end_s"], score, look, is_wanted))
    for take in takes.values():
        take.cuts, take.sentences, take.words = sorted({*take.cuts}), sorted({*take.sentences}), sorted({*take.words})
    if not moments:
        return []
    with computing() as tick:
        clips = plan_reel(moments, length_s, crossfade_s, least_unit, _frame_reader(), tick)
    return [
        (number, clip.take.video_id, *clip.range, clip.best.score, sorted(each.moment_id for each in clip.moments))
        for number, clip in enumerate(clips, 1)
    ]


def _frame_reader() -> Callable[[Moment], repeats.Frames | None]:
    plan = plpy.prepare(
        "SELECT * FROM reel.frame_signatures WHERE video_id = $1 AND minute = $2", ["bigint", "integer"]
    )

    @lru_cache(256)
    def pack_of(video_id: int, minute: int) -> Pack | None:
        return next(map(Pack.from_row, plan.execute([video_id, minute])), None)

    @lru_cache(1024)
    def frames_of(moment: Moment) -> repeats.Frames | None:
        steps = max(1, round(min(moment.end_s - moment.start_s, _MAX_COMPARED_S) * repeats.RATE))
        times = moment.start_s + np.arange(steps) / repeats.RATE
        parts = []
        for minute in np.unique(times // PACK_S):
            if (pack := pack_of(moment.take.video_id, int(minute))) is None:
                return None
            parts.append(pack.at(times[times // PACK_S == minute]))
        return edges(np.concatenate(parts))

    return frames_of
