"""Examining footage for a topic: find candidates, verify each where it matched, and follow it along its shot."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pgreel_extension.images.pictures import Box
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.outlines import Corners
from pgreel_extension.objects.overlays import StoredOverlay, showing
from pgreel_extension.objects.patches import BITS, unit
from pgreel_extension.runtime.threads import side_by_side
from pgreel_extension.sightings import signals
from pgreel_extension.sightings.crops import Window, cut, in_pixels, in_shares, overlap
from pgreel_extension.sightings.examples import Example
from pgreel_extension.sightings.footage import FINDING, Findings, Footage, Keyframe
from pgreel_extension.sightings.model import stage, stages

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

LEAST_LOG_ODDS = -5.0
"""A less likely keyframe is not kept."""
_BATCH = 24
_CERTAIN = 6.0
"""With these log odds and a box from its outlines, a keyframe needs no closer look."""
_SAME_PLACE = 0.3
_LEEWAY_OF_MARKS = 2.0
_DISCOUNT, _USUAL_SPREAD = 0.5, 4.0
"""Chosen on the film topics of tools/screen_time/topics.csv."""


class _Candidate(NamedTuple):
    """A keyframe's best match among the positive examples, or among the negative ones."""

    example: int
    signals: dict[str, float]


class _Seen(NamedTuple):
    log_odds: float
    corners: Corners
    example: int
    row: Findings


class Examination:
    """One pass over some videos. A keyframe's result depends only on the examples and its own video."""

    def __init__(
        self, network: InferenceSession, positives: Sequence[Example], negatives: Sequence[Example], footage: Footage
    ) -> None:
        self._network, self._footage = network, footage
        self._examples, self._positives = [*positives, *negatives], len(positives)
        rivals = [each.records.copy() for each in negatives]
        for records in rivals:
            records["example"] = -1
        self._queries = [Query(np.concatenate([each.records, *rivals]).tobytes()) for each in positives]
        self._queries += [Query(each.records.tobytes()) for each in negatives]
        self._shots: dict[int, list[tuple[float, int]]] = defaultdict(list)
        self._own: dict[int, float] = {}
        """Each verified keyframe's log odds, before its neighbors have any say."""
        self._settings: dict[int, float] = {}
        self._seen: dict[int, _Seen] = {}

    def run(self) -> Findings:
        candidates = dict(self._candidates())
        for keyframes in self._fetch(candidates):
            self._verify(keyframes, candidates)
        self._discount_settings()
        self._follow()
        self._match_overlays()
        rows = [seen.row for _, seen in sorted(self._seen.items())]
        return np.concatenate(rows) if rows else np.zeros(0, FINDING)

    def _fetch(self, keyframe_ids: Iterable[int]) -> Iterator[list[Keyframe]]:
        wanted = sorted(keyframe_ids)
        return (self._footage.fetch(wanted[start : start + _BATCH]) for start in range(0, len(wanted), _BATCH))

    def _has_siglip(self, keyframe: Keyframe) -> bool:
        return keyframe.embedding is not None and self._examples[0].siglip is not None

    def _candidates(self) -> Iterator[tuple[int, list[_Candidate]]]:
        for scanned in self._footage.scan():
            for with_siglip in True, False:
                if keyframes := [each for each in scanned if self._has_siglip(each) == with_siglip]:
                    yield from self._candidates_in(signals.Batch(keyframes, with_siglip))

    def _candidates_in(self, batch: signals.Batch) -> Iterator[tuple[int, list[_Candidate]]]:
        model = stage("stored", batch.with_siglip)
        measured = [signals.stored_signals(*each, batch) for each in zip(self._examples, self._queries, strict=True)]
        log_odds = np.array([model.log_odds(each) for each in measured])
        for keyframe in batch.keyframes:
            self._shots[keyframe.shot_id].append((keyframe.time_s, keyframe.keyframe_id))
        passes = log_odds >= self._floors(model.floor)
        for index in np.flatnonzero(passes[: self._positives].any(axis=0)).tolist():
            column = log_odds[:, index]
            best = [int(column[: self._positives].argmax())]
            if passes[self._positives :, index].any():
                best.append(self._positives + int(column[self._positives :].argmax()))
            yield (
                batch.keyframes[index].keyframe_id,
                [_Candidate(each, signals.at(measured[each], index)) for each in best],
            )

    def _floors(self, floor: float) -> Any:
        """For each example. A logo's is lower, since its outlines can prove a match that the networks doubt."""
        return np.array([[floor - _LEEWAY_OF_MARKS * signals.markness(each)] for each in self._examples])

    def _verify(self, keyframes: list[Keyframe], candidates: dict[int, list[_Candidate]]) -> None:
        calls = []
        for keyframe in keyframes:
            placed = [
                (each, self._queries[each.example].locate(keyframe.cells)) for each in candidates[keyframe.keyframe_id]
            ]
            calls.append(partial(self._verified, keyframe, placed))
        for keyframe, (log_odds, corners, setting) in zip(keyframes, side_by_side(calls), strict=True):
            self._own[keyframe.keyframe_id], self._settings[keyframe.keyframe_id] = log_odds, setting
            self._keep(keyframe, log_odds, corners, candidates[keyframe.keyframe_id][0].example)

    def _verified(self, keyframe: Keyframe, placed: list[tuple[_Candidate, Corners]]) -> tuple[float, Corners, float]:
        """The log odds, the box, and the setting's part in the log odds.

        A negative example that matches the same place competes: the place shows one of the two, or neither.
        """
        picture, with_siglip, results = signals.picture_of(keyframe.jpeg), self._has_siglip(keyframe), []
        for candidate, corners in placed:
            example, model = self._examples[candidate.example], stage("pixels", with_siglip)
            measured, corners = signals.pixel_signals(example, picture, corners, candidate.signals)
            odds = model.log_odds(measured := candidate.signals | measured)
            if odds >= model.floor and (odds < _CERTAIN or measured["unconfirmed"]):
                closer, corners = signals.crop_signals(self._network, example, picture, corners, measured)
                model, measured = stage("crop", with_siglip), measured | closer
            results.append((model.log_odds(measured), corners, model.from_setting(measured)))
        (log_odds, corners, setting), *rivals = results
        against = sum(np.logaddexp(0, odds) for odds, place, _ in rivals if overlap(place, corners) > _SAME_PLACE)
        return log_odds - against, corners, setting

    def _discount_settings(self) -> None:
        """A video with a far better match shows how well the object itself matches there.

        A weak match in that video then loses what it owes to the setting, which look-alikes share.
        """
        best: dict[int, float] = defaultdict(lambda: LEAST_LOG_ODDS)
        for seen in self._seen.values():
            best[seen.row["video_id"][0]] = max(best[seen.row["video_id"][0]], seen.log_odds)
        for keyframe_id, seen in self._seen.items():
            shortfall = _DISCOUNT * (best[seen.row["video_id"][0]] - seen.log_odds - _USUAL_SPREAD)
            seen.row["log_odds"] = log_odds = seen.log_odds - max(min(shortfall, self._settings[keyframe_id]), 0)
            self._seen[keyframe_id] = seen._replace(log_odds=log_odds)

    def _follow(self) -> None:
        """Carry a sighting on to the next keyframe of its shot, both ways, while the box's content is found again."""
        steps = [
            (a, b)
            for shot in {int(seen.row["shot_id"][0]) for seen in self._seen.values()}
            for (_, a), (_, b) in pairwise(sorted(self._shots[shot]))
        ]
        for following in dict(steps), {b: a for a, b in steps}:
            guides = [each for each in following if self._log_odds(each) > 0]
            while guides := sorted(
                each for each in guides if each in following and self._log_odds(following[each]) <= 0
            ):
                guides = [
                    reached
                    for start in range(0, len(guides), _BATCH)
                    for reached in self._step({each: following[each] for each in guides[start : start + _BATCH]})
                ]

    def _step(self, pairs: dict[int, int]) -> list[int]:
        """Follow each guide to one neighbor. Returns the neighbors that now count."""
        keyframes = {each.keyframe_id: each for each in self._footage.fetch([*pairs, *pairs.values()])}
        pairs = {guide: target for guide, target in pairs.items() if target in keyframes}
        passed_over = {target: guide for guide, target in pairs.items() if target not in self._settings}
        candidates = {
            each: [self._candidate(keyframes[each], self._seen[guide].example)] for each, guide in passed_over.items()
        }
        self._verify([keyframes[each] for each in candidates], candidates)
        calls = [partial(self._followed, keyframes[guide], keyframes[target]) for guide, target in pairs.items()]
        for (guide, target), (log_odds, corners) in zip(pairs.items(), side_by_side(calls), strict=True):
            self._keep(keyframes[target], log_odds, corners, self._seen[guide].example)
        return [target for target in pairs.values() if self._log_odds(target) > 0]

    def _candidate(self, keyframe: Keyframe, example: int) -> _Candidate:
        batch = signals.Batch([keyframe], self._has_siglip(keyframe))
        measured = signals.at(signals.stored_signals(self._examples[example], self._queries[example], batch), 0)
        return _Candidate(example, measured)

    def _followed(self, guide: Keyframe, keyframe: Keyframe) -> tuple[float, Corners]:
        seen = self._seen[guide.keyframe_id]
        measured, corners = signals.link_signals(guide, seen.corners, keyframe)
        measured["own"] = self._own[keyframe.keyframe_id]
        # The weakest link decides. A product of chances would fade along any long shot, however clear each step.
        log_odds = min(seen.log_odds, stage("link", self._has_siglip(keyframe)).log_odds(measured))
        if log_odds > 0:
            # The guide knows the object's present look, and the example keeps a chain of boxes from drifting.
            before = Window.around(self._network, signals.picture_of(guide.jpeg), seen.corners)
            window, corners = signals.tighten(self._network, before, signals.picture_of(keyframe.jpeg), corners)
            corners = (corners + self._examples[seen.example].window.transfer(window)) / 2
        return log_odds, corners

    def _match_overlays(self) -> None:
        model = stages()["overlay"]
        for overlays in self._footage.overlays():
            calls = [partial(signals.overlay_signals, example, each) for each in overlays for example in self._examples]
            results = side_by_side(calls)
            for number, overlay in enumerate(overlays):
                own = results[number * len(self._examples) : (number + 1) * len(self._examples)]
                odds = np.array([model.log_odds(measured) for measured, _ in own])
                best = int(odds[: self._positives].argmax())
                log_odds, box = odds[best] - np.logaddexp(0, odds[self._positives :].max(initial=-np.inf)), own[best][1]
                if box is not None and log_odds >= model.floor:
                    self._keep_overlay(overlay, box, log_odds, best)

    def _keep_overlay(self, overlay: StoredOverlay, box: Box, log_odds: float, example: int) -> None:
        """Count the keyframes that have the very part of the overlay which matched."""
        agreements = {
            each.keyframe_id: overlay.agreement(box, each.jpeg, each.area)
            for keyframes in self._fetch(overlay.keyframe_ids)
            for each in keyframes
        }
        likelier = (
            each
            for each in showing({each: agreements.get(each, 0) for each in overlay.keyframe_ids})
            if self._log_odds(each) < log_odds
        )
        for keyframes in self._fetch(likelier):
            for keyframe in keyframes:
                self._keep(keyframe, log_odds, in_shares(box, keyframe.area).clip(0, 1), example)

    def _log_odds(self, keyframe_id: int) -> float:
        return self._seen[keyframe_id].log_odds if keyframe_id in self._seen else LEAST_LOG_ODDS

    def _keep(self, keyframe: Keyframe, log_odds: float, corners: Corners, example: int) -> None:
        """Record a keyframe's match, unless it has a likelier one."""
        if log_odds <= self._log_odds(keyframe.keyframe_id):
            return
        cells = keyframe.cells
        inside = cut(cells.data.reshape(cells.rows, cells.columns, -1), corners)[0].reshape(-1, cells.data.shape[1])
        look = unit(np.unpackbits(inside[:, : BITS // 8], axis=1).mean(axis=0, dtype=np.float32) - np.float32(0.5))
        ids, box = (
            (keyframe.video_id, keyframe.shot_id, keyframe.keyframe_id),
            in_pixels(corners, keyframe.area),
        )
        row = (*ids, log_odds, tuple(box), np.rint(400 * look).clip(-127, 127), inside[:, BITS // 8 :].mean(axis=0))
        self._seen[keyframe.keyframe_id] = _Seen(log_odds, corners, example, np.array([row], FINDING))
