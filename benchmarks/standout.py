"""Highlights on real footage: the default model, training on fast edits, and moments by phrase.

The phrases' times are model-labelled, from contact sheets.
"""

import csv
import itertools

import av
import cv2
import numpy as np

from benchmarks._harness import report
from pgreel.media.decoding.reader import open_video
from pgreel_extension.ranking.measures import average_precision

SIZE, RATE = (320, 180), 25
ROOM, JUMP = "video/raw/one-by-one-person-detection.mp4", "video/raw/paluma_jump.mp4"
CHAIR, TAKES = "video/variants/chair-orig-22-sd-bar.mp4", "screen_time/takes"
ACTION = ("parkour", "bmx-trees", "kite-surf", "motocross-jump", "05_default_juggle", "01_dog")
CALM = (
    (ROOM, 0),
    (ROOM, 32),
    (ROOM, 102),
    (CHAIR, 0),
    (f"{TAKES}/cows.mp4", 0),
    ("video/variants/doorknob-hd-no-bar.mp4", 0),
)
KINDS = ("video/films/tv_dialogue.webm", "video/films/demo.3gp", ROOM, f"{TAKES}/lemming.mp4", f"{TAKES}/car.mp4")
PHRASES = (
    (ROOM, "a man in a black t-shirt", [(76, 86)]),
    (ROOM, "a blonde woman in black clothes", [(52, 68)]),
    (ROOM, "a man in a grey shirt and jeans", [(124, 136)]),
    (ROOM, "a woman with dark hair", [(94, 118)]),
    (f"{TAKES}/david.mp4", "a man takes off his glasses", [(26.8, 28)]),
    (f"{TAKES}/david.mp4", "a bookshelf in a bright hallway", [(16.5, 22)]),
    (f"{TAKES}/car.mp4", "a car passes behind trees", [(20.5, 23), (26, 27), (30.3, 31.3)]),
    (f"{TAKES}/car.mp4", "two white cars side by side", [(15, 16)]),
    (CHAIR, "the slats of a wooden seat, seen from close by", [(4.5, 7)]),
    (JUMP, "someone jumps into water", [(42.5, 44.5), (62, 64.5)]),
)
MODELS = ("standout", "motion")


def run(bench):
    action_among_the_rest(bench)
    fast_edits(bench)
    takes = sorted({bench.data / file for file, *_ in PHRASES})
    bench.pgreel("load", *takes, "--collection", "takes", "--features", "highlights,text")
    with bench.connect() as db:
        phrases(db, PHRASES)
        peoples_choices(db, bench.data)


def action_among_the_rest(bench):
    """Action clips among calm stretches and spoiled stills of the same scenes: as files, and joined into one."""
    random, pieces = np.random.default_rng(0), {}
    for number, name in enumerate(ACTION):
        path = bench.data / f"video/raw/{name}.mp4"
        pieces[f"action-{name}"] = _frames(path, 0, 4)
        still = _frames(path, 0.8, 0.04, (640, 360))[0]
        shaken, panned = random.normal(0, 4 + 3 * number, (100, 2)), np.linspace((-150, -10 * number), (150, 0), 100)
        pieces[f"shaken-{name}"] = _filmed(still, shaken)
        pieces[f"blurred-{name}"] = _filmed(cv2.GaussianBlur(still, (0, 0), 4), shaken)
        pieces[f"panned-{name}"] = _filmed(still, panned)
    for number, (file, start_s) in enumerate(CALM):
        pieces[f"calm-{number}"] = _frames(bench.data / file, start_s, 4)
    for name, frames in pieces.items():
        _write(bench.folder / "files" / f"{name}.mp4", frames)
    order = random.permutation(list(pieces))
    _write(bench.folder / "joined" / "all.mp4", itertools.chain.from_iterable(pieces[name] for name in order))
    edges = np.cumsum([0, *(len(pieces[name]) / RATE for name in order)])

    for collection in "files", "joined":
        bench.pgreel("load", bench.folder / collection, "--collection", collection, "--features", "highlights")
        for model in MODELS:
            query = "SELECT * FROM reel.moment_scores(%s, %s) JOIN reel.files USING (video_id)"
            best = {}
            with bench.connect() as db:
                for row in db.execute(query, [model, collection]):
                    shared = np.minimum(edges[1:], row.end_s) - np.maximum(edges[:-1], row.start_s)
                    names = [row.relative_path] if collection == "files" else order[shared > 0.2]
                    # A moment that holds some action counts for it, and for nothing else.
                    for name in [name for name in names if "action" in name] or names:
                        best[name] = max(best.get(name, -np.inf), row.h_factor)
            action = [score for name, score in best.items() if "action" in name]
            rest = max(score for name, score in best.items() if "action" not in name)
            report(
                f"{collection}, {model}: action clips above all the rest",
                sum(np.array(action) > rest),
                f"of {len(action)}",
            )


def fast_edits(bench):
    """Videos of five kinds of footage. An editor keeps one second of one kind from each of four; two are unseen."""
    random, orders = np.random.default_rng(0), []
    for number in range(6):
        orders.append(random.permutation(len(KINDS)))
        pieces = (_frames(bench.data / KINDS[kind], 6 * number, 6) for kind in orders[-1])
        _write(bench.folder / "kinds" / f"{number}.mp4", itertools.chain.from_iterable(pieces))
    bench.pgreel("load", bench.folder / "kinds", "--collection", "kinds", "--features", "highlights")
    precisions = {"trained": [], "standout": []}
    with bench.connect() as db:
        ids = [
            row[0] for row in db.execute("SELECT video_id FROM reel.videos WHERE collection = 'kinds' ORDER BY path")
        ]
        for kind in range(len(KINDS)):
            starts = [6.0 * list(order).index(kind) for order in orders]
            db.execute("DELETE FROM reel.kept_ranges WHERE video_id = ANY (%s)", [ids])
            for video_id, start_s in zip(ids[:4], starts + random.uniform(0, 5, 6), strict=False):
                query = "INSERT INTO reel.kept_ranges (video_id, start_s, end_s) VALUES (%s, %s, %s)"
                db.execute(query, [video_id, start_s, start_s + 1])
            db.execute("SELECT reel.train_ranker('trained', 'kinds')")
            for model, (video_id, start_s) in itertools.product(precisions, zip(ids[4:], starts[4:], strict=True)):
                middles, scores = _scores(db, model, video_id, "(start_s + end_s) / 2, h_factor")
                precisions[model].append(average_precision(scores, (start_s < middles) & (middles < start_s + 6)))
    for model, found in precisions.items():
        report(f"edits of 1 s clips, {model}: mean average precision on unseen videos", np.mean(found))


def phrases(db, cases):
    """A phrase is found if its best moment holds the middle of a brief event, or two seconds of a longer one."""
    found = 0
    for file, phrase, ranges in cases:
        query = "SELECT * FROM reel.highlights(k => 1, video_ids => %s::bigint[], phrase => %s)"
        best = db.execute(query, [[_video_id(db, file)], phrase]).fetchone()
        is_found = any(
            min(end, best.end_s) - max(start, best.start_s) >= min(2, (end - start) / 2) for start, end in ranges
        )
        print(f"  {'found ' if is_found else 'missed'} {best.start_s:6.1f} to {best.end_s:5.1f} s  {phrase}")
        found += is_found
    report("phrases whose best moment holds the time", found, f"of {len(cases)}")


def peoples_choices(db, data):
    """Average precision for the half seconds that most of 15 people put into a summary (SumMe)."""
    with (data / "highlights" / "paluma_jump.csv").open() as file:
        starts, ends, shares = np.array(list(csv.reader(file))[1:], float).T
    middles = (starts + ends)[:, None] / 2
    for model in MODELS:
        from_s, until_s, scores = _scores(db, model, _video_id(db, JUMP), "start_s, end_s, h_factor")
        covering = (from_s <= middles) & (middles < until_s)
        steps = covering @ scores / np.maximum(covering.sum(axis=1), 1)
        report(
            f"paluma_jump, {model}: average precision", average_precision(steps, shares >= np.quantile(shares, 0.85))
        )


def _video_id(db, file):
    return db.execute("SELECT min(video_id) FROM reel.videos WHERE path LIKE %s", [f"%/{file}"]).fetchone()[0]


def _scores(db, model, video_id, columns):
    query = f"SELECT {columns} FROM reel.moment_scores(%s, video_ids => %s::bigint[])"
    return np.array(db.execute(query, [model, [video_id]]).fetchall()).T


def _frames(path, start_s, length_s, size=SIZE):
    """At RATE."""
    pictures = []
    with open_video(path) as video:
        for frame in video.frames(start_s, start_s + length_s + 0.2):
            due = min(round((frame.time_s + frame.duration_s - start_s) * RATE), round(length_s * RATE))
            if due > len(pictures):
                pictures += [frame.rgb(*size)] * (due - len(pictures))
    return pictures


def _filmed(still, offsets):
    return [cv2.getRectSubPix(still, SIZE, (320 + x, 180 + y)) for x, y in offsets]


def _write(path, frames):
    path.parent.mkdir(exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", rate=RATE, options={"preset": "ultrafast", "crf": "23"})
        stream.codec_context.width, stream.codec_context.height = SIZE
        for picture in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        container.mux(stream.encode())
