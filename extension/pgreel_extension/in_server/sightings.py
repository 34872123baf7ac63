"""Examining videos for a topic inside the server, and applying its judgments to what was found."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import cv2
import numpy as np
import plpy

from pgreel_extension.images.marks import Numbers, read_example
from pgreel_extension.in_server.backend import computing
from pgreel_extension.in_server.networks import stored_session
from pgreel_extension.in_server.objects import cached
from pgreel_extension.objects.cells import Cells
from pgreel_extension.objects.cutouts import is_cutout
from pgreel_extension.objects.overlays import StoredOverlay
from pgreel_extension.objects.second_opinion import read_embedding
from pgreel_extension.runtime.network_names import DINOV2, SIGLIP_PICTURES
from pgreel_extension.sightings.examining import Examination
from pgreel_extension.sightings.examples import Example, describe
from pgreel_extension.sightings.footage import FINDING, Findings, Keyframe
from pgreel_extension.sightings.model import probability
from pgreel_extension.sightings.teaching import MOST_LESSONS, Teacher, judged_matches

_COLUMNS = "d.*, k.time_s, k.area FROM reel._object_keyframes d JOIN reel.keyframes k USING (keyframe_id)"
_SCAN = f"SELECT ''::bytea AS jpeg, {_COLUMNS} WHERE d.video_id = ANY ($1)"
_FETCH = f"SELECT p.jpeg, {_COLUMNS} JOIN reel.keyframe_pictures p USING (keyframe_id) WHERE keyframe_id = ANY ($1)"
_OVERLAYS = "SELECT png, area, box, keyframe_ids FROM reel.overlays WHERE video_id = ANY ($1)"
_EXAMPLES = """SELECT image, area, box, mask, negative, reel._siglip_id() IS NOT NULL AS has_siglip
               FROM reel._pictured_examples(reel._topic_examples($1), 'object')"""
_KEPT = """SELECT video_id, findings FROM reel.topic_checks
           JOIN unnest($2, $3) u (video_id, examined) USING (video_id, examined) WHERE topic = $1"""
_LESSONS = f"SELECT * FROM reel._lessons($1) LIMIT {MOST_LESSONS}"
_MOST_REMEMBERED = 20_000

_remembered: dict[str, bytes] = {}
"""Findings by a check's key, for a session that cannot store them."""


class _StoredFootage:
    def __init__(self, video_ids: list[int], pause: Callable[[], Any]) -> None:
        self._video_ids, self._pause = video_ids, pause
        self._fetch = plpy.prepare(_FETCH, ["bigint[]"])

    def scan(self) -> Iterator[list[Keyframe]]:
        return ([_keyframe(row) for row in rows] for rows in self._batches(_SCAN, 256))

    def fetch(self, keyframe_ids: Sequence[int]) -> list[Keyframe]:
        return [_keyframe(row) for row in self._fetch.execute([list(keyframe_ids)])]

    def overlays(self) -> Iterator[list[StoredOverlay]]:
        return ([StoredOverlay(**row) for row in rows] for rows in self._batches(_OVERLAYS, 16))

    def _batches(self, statement: str, size: int) -> Iterator[Any]:
        cursor = plpy.prepare(statement, ["bigint[]"]).cursor([self._video_ids])
        while rows := cursor.fetch(size):
            yield rows
            self._pause()


def checks(topic: str, video_ids: list[int], keys: list[str]) -> Iterator[tuple[int, str, bytes, str]]:
    """For each video its key, its findings, and as JSON their confidences. Every judged video must be among them."""
    key_of = dict(zip(video_ids, keys, strict=True))
    known = {each: _remembered[key] for each, key in key_of.items() if key in _remembered}
    kept = plpy.prepare(_KEPT, ["text", "bigint[]", "uuid[]"]).execute([topic, video_ids, keys])
    known |= {row["video_id"]: row["findings"] for row in kept if not len(row["findings"]) % FINDING.itemsize}
    with computing() as pause:
        if missing := [each for each in video_ids if each not in known]:
            known |= dict.fromkeys(missing, b"") | _by_video(_examine(topic, _StoredFootage(missing, pause)))
            if len(_remembered) + len(missing) > _MOST_REMEMBERED:
                _remembered.clear()
            _remembered.update((key_of[each], known[each]) for each in missing[:_MOST_REMEMBERED])
        findings = np.frombuffer(b"".join(known[each] for each in video_ids), FINDING)
        lessons = [(row["keyframe_ids"], row["relevant"]) for row in plpy.prepare(_LESSONS, ["text"]).execute([topic])]
        confidences = probability(Teacher(*judged_matches(findings, lessons)).log_odds(findings))
    columns = findings["keyframe_id"], confidences.round(6), findings["log_odds"] > 0, findings["box"]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    names = "keyframe_id", "confidence", "unaided", "box"
    for video_id in video_ids:
        found = [dict(zip(names, next(rows), strict=True)) for _ in range(len(known[video_id]) // FINDING.itemsize)]
        yield video_id, key_of[video_id], known[video_id], json.dumps(found)


def _examine(topic: str, footage: _StoredFootage) -> Findings:
    cv2.setNumThreads(0)
    examples: dict[bool, list[Example]] = {False: [], True: []}
    for row in plpy.prepare(_EXAMPLES, ["text"]).cursor([topic]):
        examples[row["negative"]].append(
            _example(row["image"], row["area"], row["box"], row["mask"], row["has_siglip"])
        )
    return Examination(stored_session(DINOV2), examples[False], examples[True], footage).run()


@cached
def _example(image: bytes, area: Numbers, box: Numbers, mask: bytes | None, has_siglip: bool) -> Example:
    marked, siglip = read_example(image, area, box, mask), stored_session(SIGLIP_PICTURES) if has_siglip else None
    return describe(stored_session(DINOV2), siglip, marked, box is None and mask is None, is_cutout(marked, mask))


def _by_video(findings: Findings) -> dict[int, bytes]:
    findings = findings[np.argsort(findings["video_id"], kind="stable")]
    video_ids, starts = np.unique(findings["video_id"], return_index=True)
    return {each: part.tobytes() for each, part in zip(video_ids.tolist(), np.split(findings, starts)[1:], strict=True)}


def _keyframe(row: dict[str, Any]) -> Keyframe:
    ids = row["keyframe_id"], row["shot_id"], row["video_id"]
    token = np.frombuffer(row["class_token"], ">f2", offset=4).astype(np.float32)
    embedding = read_embedding(row["embedding"]) if row["embedding"] else None
    return Keyframe(
        *ids, row["time_s"], row["area"], Cells.read(row["patches"], row["grid_columns"]), token, embedding, row["jpeg"]
    )
