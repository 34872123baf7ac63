"""Fits the shot detector's classifiers: `python -m benchmarks._fit_shots DATA_FOLDER [cuts|dissolves|slides ...]`."""

import itertools
import sys
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks._decks import build, lecture, near_miss
from benchmarks._hard_takes import converted, edit, long_pan, montage, varied
from benchmarks._splices import ALL_KINDS, read_frames
from pgreel.media.decoding.frames import THUMBNAIL, resize
from pgreel.media.shots import cuts, dissolves, slides
from pgreel.media.shots.classifiers import WEIGHTS
from pgreel.media.shots.thumbnails import Thumbnail
from pgreel_extension.images.pictures import read_picture

# Openly licensed films: the rows between their bars, and the frames at which their takes begin (model-labelled).
FILMS = {
    "bbb_480p_30s_video.mp4": (np.s_[:], "80 285 378 553"),
    "S02_Sintel_720_10s_1MB.mp4": (np.s_[:], "0 72 95 120 147 175 220 261"),
    "tears-of-steel-battle-clip-medium.webm": (
        np.s_[:],
        "0 52 122 158 221 309 715 788 872 901 987 1127 1157 1203 1234 1246 1284 1345 1378 1430 1472 1525 1571 1618 "
        "1650 1689",
    ),
    "demo.3gp": (np.s_[12:60], "130 183 243 365 395 485 552 706 741 864 923 959 1024 1119 1162 1188 1300 1369 1432"),
}
RAW = ("01_dog.mp4", "paluma_jump.mp4")
HELD_OUT = ("parkour",)
CAUTION = {"dissolves": 2.5, "slides": 2.0}
"""Taken off the log odds, since these events are rarer in footage than here."""


def read_material(data):
    """Lists of takes: one for each film, in its order, then one of single takes and one of photographs."""
    groups = []
    for name, (rows, starts) in FILMS.items():
        frames = [resize(frame[rows], *THUMBNAIL) for frame in read_frames(data / "video/films" / name, THUMBNAIL)]
        groups.append(np.split(np.array(frames), list(map(int, starts.split())))[1:])
    paths = [path for path in sorted((data / "screen_time/takes").glob("*.mp4")) if path.stem not in HELD_OUT]
    groups.append([read_frames(path, THUMBNAIL, 600) for path in paths])
    for name in RAW:
        frames = read_frames(data / "video/raw" / name, THUMBNAIL)
        groups[-1] += np.array_split(frames, len(frames) // 400 + 1)
    photos = sorted((data / "screen_time/things").rglob("*.jpg")) + sorted((data / "screen_text").rglob("*.jpg"))
    groups.append([resize(read_picture(path.read_bytes()), *THUMBNAIL)[None] for path in photos[::2]])
    return groups


def thumbnails(frames, rate=25):
    def of(number, picture):
        frame = SimpleNamespace(number=number, time_s=number / rate, rgb=lambda *size: resize(picture, *size))
        return Thumbnail(frame)

    return list(itertools.starmap(of, enumerate(frames)))


def edits(groups, count, kinds):
    """Edits of unrelated takes, of one film's takes, and of one take that is framed in two ways."""
    everything = [take for group in groups[:-1] for take in group if len(take) > 10]
    for seed in range(count):
        random = np.random.default_rng(seed)
        if seed % 6 == 5:
            take = everything[random.integers(len(everything))]
            takes = [varied(take, random, zoom) for zoom in (1, 2)]
        else:
            pool = everything + groups[-1][::2] if seed % 6 < 3 else groups[seed // 6 % len(groups)]
            takes = [varied(pool[index], random) for index in random.permutation(len(pool))[:6]]
        if seed % 7 == 0:  # A title card, or a plain color.
            card = lecture(seed, everything, 1)[0][:1] if seed % 14 else np.full_like(takes[0][:1], random.choice(256))
            takes.append(card.repeat(2, axis=0) * np.uint8(seed % 28 > 0))
        yield converted(*edit(takes, seed, 6 if len(takes) < 4 else 14, kinds), random)


def unedited(groups, speeds):
    """The films with their own cuts, and the single takes."""
    for takes, speed in itertools.product([*groups[:-2], *([take] for take in groups[-2])], speeds):
        takes = [take[::speed] for take in takes]
        starts = np.cumsum([len(take) for take in takes])[:-1]
        yield np.concatenate(takes), [(start, start) for start in starts], speed


def cut_material(groups):
    """Frames, boundaries, and how many times as far apart as at 25 a second the frames are."""
    yield from ((*each, 1) for each in edits(groups, 300, ["cut"] * 4 + list(ALL_KINDS)))
    yield from unedited(groups, (1, 2, 3, 6, 12, 25))
    photos, random = np.concatenate(groups[-1]), np.random.default_rng(0)
    yield photos, [(number, number) for number in range(len(photos))], 25
    yield from ((*montage(photos, seed, [2, 2, 2, 3, 3, 5, 12]), 1) for seed in range(250))
    yield from ((*montage(photos, seed, [1]), 25) for seed in range(40))
    for take in groups[2] + groups[-2] + groups[-1][:30]:
        yield (frames := varied(take, random)), [], 1
        yield frames[:: random.integers(2, 7)].repeat(random.integers(2, 4), axis=0), [], 1


def cut_examples(material):
    for frames, truth, speed in material:
        seen = thumbnails(frames, 25 / speed)
        steps = [cuts.Step(one, other, one.difference(other)) for one, other in itertools.pairwise([seen[0], *seen])]
        hard = {first for first, last in truth if first == last}
        for at, step in enumerate(steps):
            # A cut through a blended frame has two large steps, and either will do.
            if at not in hard and any(step.size > 0.3 * steps[near].size for near in hard & {at - 1, at + 1}):
                continue
            earlier, later = steps[max(0, at - cuts.REACH) : at][::-1], steps[at + 1 : at + 1 + cuts.REACH]
            if quick := cuts.quick_features(step, earlier, later):
                yield at in hard, *quick, *cuts.slow_features(step, earlier, later)


def dissolve_material(groups):
    random = np.random.default_rng(0)
    yield from edits(groups, 170, ["dissolve"])
    yield from edits(groups, 30, ["wipe"])  # The wipe finder misses some over fast motion.
    yield from ((varied(take, random), []) for group in groups[:-1] for take in group * 4 if len(take) > 30)
    yield from unedited(groups, (1, 2, 4))
    photos = np.concatenate(groups[-1])
    yield from ((long_pan(photos, seed), []) for seed in range(50))


def dissolve_examples(material):
    """A window that fits a dissolve well is true, and one that fits it badly is false. Others are left out."""
    random = np.random.default_rng(0)
    for frames, truth, *_ in material:
        seen = thumbnails(frames)
        steps = [0, *(one.difference(other) for one, other in itertools.pairwise(seen))]
        for length, every in dissolves.WINDOWS.items():
            for start in range(0, len(seen) - length, max(3, every)):
                end = start + length
                fits = [(min(end, b) - max(start, a - 1)) / (max(end, b) - min(start, a - 1)) for a, b in truth]
                fit, window = max(fits, default=0), seen[start : end + 1]
                is_kept = fit > 0.6 or fit <= 0 or (fit < 0.3 and random.random() < 0.25)
                if is_kept and (quick := dissolves.quick_features(window, steps[start + 1 : end + 1])):
                    yield fit > 0.6, *quick, *dissolves.slow_features(window)


def slide_material(groups):
    """Frames, boundaries, and whether those are slide changes."""
    takes = [take for group in groups[:-1] for take in group]
    random = np.random.default_rng(0)
    yield from ((*lecture(seed, takes), True) for seed in range(380))
    yield from ((frames, truth, False) for frames, truth, _ in unedited(groups, (1, 3, 8)))
    yield from ((take[::pace][:12].repeat(8, axis=0), [], False) for take in takes for pace in (1, 4))
    yield from ((varied(take, random, 1)[::3], [], False) for take in groups[-1] * 4)
    yield from ((near_miss(seed, takes + groups[-1]), [], False) for seed in range(700))
    yield from ((*lecture(seed, takes, is_bold=True), True) for seed in range(380, 450))
    yield from ((build(seed, takes), [], False) for seed in range(150))


def acted_scenes(data):
    """A whole film at 4 frames a second, up to its credits: figures move and stop before a still camera."""
    frames = read_frames(data / "video/films/bbb_full_160x120_4fps.mp4", THUMBNAIL, 1900)
    finder = cuts.CutFinder()
    found = [each.number for seen in thumbnails(frames, 4) for each, is_cut in finder.push(seen) if is_cut]
    for repeats in 1, 2, 4:
        yield frames.repeat(repeats, axis=0), [(repeats * at, repeats * at) for at in found], False


def slide_examples(material):
    """Changes that touch a real cut, or hold only a part of a slide's effect, are left out."""
    for frames, truth, is_lecture in material:
        finder = slides.SlideFinder()
        for number, thumbnail in enumerate(thumbnails(frames)):
            finder.add_sample(thumbnail)
            for gap in (gap for gap in slides.GAPS if number >= gap + slides.CONTEXT):
                start, end = number - slides.CONTEXT - gap, number - slides.CONTEXT
                touched = [(a, b) for a, b in truth if start < b and a <= end]
                is_change = is_lecture and any(start < a and b <= end for a, b in touched)
                if (is_change or not touched) and (found := slides.slide_features(finder.samples, gap)):
                    yield is_change, *found[0]


def fit(name, table, networks=4, width=24):
    """Several small networks, stored as one whose log odds are their mean."""
    labels, features = table[:, 0], table[:, 1:]
    mean, spread = features.mean(axis=0), features.std(axis=0) + 1e-6
    warnings.simplefilter("ignore", ConvergenceWarning)
    fitted = [
        MLPClassifier([width], alpha=0.03, learning_rate_init=0.003, max_iter=50, random_state=seed).fit(
            (features - mean) / spread, labels
        )
        for seed in range(networks)
    ]
    hidden = np.hstack([each.coefs_[0] for each in fitted]) / spread[:, None]
    weights = {
        "lowest": features.min(axis=0),
        "highest": features.max(axis=0),
        "hidden": hidden,
        "hidden_bias": np.hstack([each.intercepts_[0] for each in fitted]) - mean @ hidden,
        "output": np.vstack([each.coefs_[1] for each in fitted]).ravel() / networks,
        "output_bias": np.mean([each.intercepts_[1] for each in fitted]) - CAUTION.get(name, 0),
    }
    np.savez(WEIGHTS / f"{name}.npz", **{key: np.round(value, 6).astype(np.float32) for key, value in weights.items()})
    print(f"{name}: {len(labels):,} examples, {int(labels.sum()):,} of them true")


KINDS = {
    "cuts": (cut_material, cut_examples),
    "dissolves": (dissolve_material, dissolve_examples),
    "slides": (slide_material, slide_examples),
}
SLOW_FEATURES = {"cuts": 8, "dissolves": 11}


def main(data, *names):
    groups = read_material(Path(data))
    for name in names or KINDS:
        material, examples = KINDS[name]
        clips = itertools.chain(material(groups), acted_scenes(Path(data)) if name == "slides" else ())
        table = np.array(list(examples(clips)), float)
        fit(name, table)
        if name in SLOW_FEATURES:
            fit(f"{name}_quick", table[:, : -SLOW_FEATURES[name]], networks=1)


if __name__ == "__main__":
    main(*sys.argv[1:])
