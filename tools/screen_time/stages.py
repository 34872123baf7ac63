"""Fitting the logistic regressions of the decision, each on the keyframes that the stages before it let through."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.optimize import minimize

from pgreel_extension.images.pictures import encode_jpeg
from pgreel_extension.objects.matching import Query
from pgreel_extension.objects.overlays import stored_overlays
from pgreel_extension.sightings import signals
from pgreel_extension.sightings.examining import LEAST_LOG_ODDS
from pgreel_extension.sightings.model import Stage
from tools.screen_time import material

GROUPS = {"logos": 2, "things": 1, "more things": 1, "takes": 0.8, "later in takes": 0.8, "more films": 1.2}
GROUPS |= {"laid": 0.7, "laid and boxed": 0.7}
"""The weight of each group's positive keyframes together."""
_FAVORS = {"logos": 2, "takes": 2.5, "later in takes": 2.5}
"""More weight for some groups' positives. The others were chosen for their look-alikes, and would make it timid."""

# A weight is held to the sign that its signal's meaning gives: + for a similarity, ~ for either.
_STORED = "+patches,+patches as on itself,~own patches,+same setting by DINOv2"
_PIXELS = "+outlines,+intricate outlines,+identical outlines,-other hues,"
_PIXELS += "+hues,+colors,+hues of a thing,+colors of a thing,-unconfirmed setting"
_CROP = "+crop,+crop backwards,-surroundings,-only surroundings,-unconfirmed crop"
FAMILIES = {
    "": f"{_STORED},+picture,+picture of a mark,+setting,+same setting,-own picture,~mark,~person,~thing,~vehicle",
    " without SigLIP": f"{_STORED},+patches of a guessed mark,+setting by DINOv2,~guessed mark,~guessed person,~size",
}
_LINK = "+patches,+colors,+hues,+own"
_FLOORS = {"stored": -2.5, "stored without SigLIP": -4.0, "pixels": -1.0, "pixels without SigLIP": -2.0}
_FITTED_BELOW = 1.5
"""A stage is also fitted on keyframes that fall so far short of the floor before it."""
_PENALTY = 3.0
_VANISHING = 0.07
"""Each link has two made-up ones in which the object is gone, and about one real link in eight is like them."""
_MADE_UP_SHARE = 0.2
"""The weight of a keyframe without its object, against that of the real one."""


@dataclass
class Pair:
    """An example and a keyframe."""

    topic: int
    index: int
    label: int
    weight: float
    signals: dict
    corners: np.ndarray | None = None


def regression(pairs, terms, floor=LEAST_LOG_ODDS, penalty=_PENALTY):
    names = [term[1:] for term in terms.split(",")]
    bounds = [{"+": (0, None), "-": (None, 0), "~": (None, None)}[term[0]] for term in terms.split(",")]
    values = np.array([[pair.signals[name] for name in names] for pair in pairs], float)
    signs, weights = np.array([2 * pair.label - 1 for pair in pairs]), np.array([pair.weight for pair in pairs])
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-9
    rows = np.column_stack([(values - mean) / spread, np.ones(len(pairs))])

    def loss(fitted):
        margins, shrunk = signs * (rows @ fitted), np.append(fitted[:-1], 0)
        slopes = -weights * signs * np.exp(-np.logaddexp(0, margins))
        return weights @ np.logaddexp(0, -margins) + penalty / 2 * shrunk @ shrunk, slopes @ rows + penalty * shrunk

    *fitted, bias = minimize(loss, np.zeros(len(names) + 1), jac=True, bounds=[*bounds, (None, None)]).x
    fitted = np.round(fitted / spread, 3)
    return Stage(
        round(bias - fitted @ mean, 3), {n: w for n, w in zip(names, fitted.tolist(), strict=True) if w}, floor
    )


class Fitting:
    def __init__(self, dinov2, collections, topics, examples):
        self.dinov2, self.collections, self.topics, self.examples = dinov2, collections, topics, examples
        self.queries = [Query(each.records.tobytes()) for each in examples]
        self.stages = {}

    def keyframe(self, topic, index):
        return self.collections[self.topics[topic].task.collection][index].keyframe

    def verification(self):
        """Fits the three stages of both families. Returns all pairs, and those that reached the last stage."""
        everything = pairs = list(self._stored_pairs())
        terms = dict(FAMILIES)
        passing = dict.fromkeys(FAMILIES, pairs)
        for name, added, measure in (
            ("stored", "", None),
            ("pixels", _PIXELS, self._pixels),
            ("crop", _CROP, self._crop),
        ):
            if measure:
                pairs = self._sample(passing, name)
                for pair in pairs:
                    measure(pair, signals.picture_of(self.keyframe(pair.topic, pair.index).jpeg))
            measured = set(map(id, pairs))
            for family in FAMILIES:
                terms[family] += added and f",{added}"
                own = [pair for pair in passing[family] if id(pair) in measured]
                stage = self.stages[name + family] = regression(
                    own, terms[family], _FLOORS.get(name + family, LEAST_LOG_ODDS)
                )
                for pair in own:
                    pair.signals["log odds" + family] = stage.log_odds(pair.signals)
                passing[family] = [
                    pair for pair in own if pair.signals["log odds" + family] >= stage.floor - _FITTED_BELOW
                ]
            print(f"{name}: {len(pairs)} pairs", flush=True)
        return everything, pairs

    def _stored_pairs(self):
        batches = {
            name: signals.Batch([each.keyframe for each in items], True) for name, items in self.collections.items()
        }
        positives = {group: sum((t.labels > 0).sum() for t in self.topics if t.group == group) for group in GROUPS}
        for number, topic in enumerate(self.topics):
            measured = signals.stored_signals(
                self.examples[number], self.queries[number], batches[topic.task.collection]
            )
            weight, items = 200 * GROUPS[topic.group] / positives[topic.group], self.collections[topic.task.collection]
            for index in np.flatnonzero(topic.labels >= 0):
                share = (
                    _FAVORS.get(topic.group, 1)
                    if topic.labels[index]
                    else 1
                    if items[index].original is None
                    else _MADE_UP_SHARE
                )
                yield Pair(number, index, topic.labels[index], share * weight, signals.at(measured, index))

    def _sample(self, passing, salt):
        """Measuring is slow, so of light and unlikely pairs only some are kept, and those weigh more."""
        kept = []
        for pair in {id(pair): pair for pairs in passing.values() for pair in pairs}.values():
            is_hard = pair.label or max(pair.signals["log odds" + family] for family in FAMILIES) > -1.5
            chance = min(1, max(pair.weight, 0.3) * (1.6 if is_hard else 0.5))
            if np.random.default_rng([pair.topic, pair.index, len(salt)]).random() < chance:
                pair.weight /= chance
                kept.append(pair)
        return kept

    def _pixels(self, pair, picture):
        corners = self.queries[pair.topic].locate(self.keyframe(pair.topic, pair.index).cells)
        measured, pair.corners = signals.pixel_signals(self.examples[pair.topic], picture, corners, pair.signals)
        pair.signals |= measured

    def _crop(self, pair, picture):
        example = self.examples[pair.topic]
        measured, pair.corners = signals.crop_signals(self.dinov2, example, picture, pair.corners, pair.signals)
        pair.signals |= measured

    def links(self, everything, verified):
        """From a true sighting to the doubtful keyframes near it in its shot, and their copies without the object."""
        near, links = defaultdict(list), []
        for pair in everything:
            original = self.collections[self.topics[pair.topic].task.collection][pair.index].original
            near[pair.topic, pair.index if original is None else original].append(pair)
        for guide in (pair for pair in verified if pair.label and pair.signals.get("log odds", -1) > 0):
            start = self.keyframe(guide.topic, guide.index)
            for index in (guide.index + step for step in (-2, -1, 1, 2)):
                if near[guide.topic, index] and self.keyframe(guide.topic, index).shot_id == start.shot_id:
                    for target in near[guide.topic, index]:
                        end = self.keyframe(target.topic, target.index)
                        links.append((target, signals.link_signals(start, guide.corners, end)[0]))
        for family in FAMILIES:
            doubtful = [(target, each | {"own": target.signals["log odds" + family]}) for target, each in links]
            pairs = [
                Pair(0, 0, target.label, 1 if target.label else _VANISHING, each)
                for target, each in doubtful
                if each["own"] <= 2
            ]
            self.stages["link" + family] = regression(pairs, _LINK)
            print(f"link{family}: {len(pairs)} pairs, {sum(pair.label for pair in pairs)} positive", flush=True)

    def overlays(self, marks):
        """Each mark lies over runs of film keyframes, more or less translucent. All marks are tried on each."""
        random, backdrops, pairs = np.random.default_rng(2), material.backdrops(self.collections), []
        examples = [
            (t.task.name, each) for t, each in zip(self.topics, self.examples, strict=True) if t.group == "laid"
        ]
        others = [
            each for t, each in zip(self.topics, self.examples, strict=True) if t.task.collection in ("takes", "things")
        ]
        for name, _ in examples * 2:
            first = backdrops[random.integers(len(backdrops))]
            run = [each for each in backdrops if (each.video_id, each.area) == (first.video_id, first.area)]
            run = run[random.integers(max(1, len(run) - 16)) :][:16]
            laying = (
                marks[name],
                random.uniform(0.008, 0.03),
                random.integers(2, size=2) * 0.94 + 0.03,
                random.uniform(0.3, 1),
            )
            laid = [material.laid_over(signals.picture_of(each.jpeg), *laying) for each in run]
            jpegs = [(each.keyframe_id, encode_jpeg(picture, 60)) for each, (picture, _) in zip(run, laid, strict=True)]
            x, y, width, height = laid[0][1]
            for overlay in stored_overlays(jpegs, [0, 0, *laid[0][0].shape[1::-1]]):
                left, top, across, down = overlay.box
                is_mark = x <= left + across / 2 <= x + width and y <= top + down / 2 <= y + height
                tried = [*examples, *((None, others[each]) for each in random.choice(len(others), 12))]
                for other, example in tried:
                    pairs.append(
                        Pair(0, 0, int(is_mark and other == name), 1, signals.overlay_signals(example, overlay)[0])
                    )
        for _, keyframes in groupby(
            backdrops, lambda each: (each.video_id, each.area)
        ):  # What stays in place by chance.
            run = list(keyframes)
            for overlay in stored_overlays([(each.keyframe_id, each.jpeg) for each in run], run[0].area):
                pairs += [Pair(0, 0, 0, 5, signals.overlay_signals(each, overlay)[0]) for each in self.examples]
        self.stages["overlay"] = regression(pairs, "+overlay,+intricate,+overlay's share", -2.0, penalty=0.1)
        print(f"overlay: {len(pairs)} pairs, {sum(pair.label for pair in pairs)} positive", flush=True)
