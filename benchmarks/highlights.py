"""Mean average precision of every ranker on the YouTube highlight data, imported, trained and scored through SQL."""

import time

import numpy as np

from benchmarks._harness import report
from pgreel_extension.ranking.measures import average_precision

DOMAINS = ("dog", "gymnastics", "parkour", "skating", "skiing", "surfing")
# The name, the features, the labels, and the arguments of reel.train_ranker.
RANKERS = (
    ("classification", "plain", "edits", "method => 'classification', latent => false, selection => 'paper'"),
    ("latent classification", "plain", "edits", "method => 'classification', selection => 'paper'"),
    ("ranking", "plain", "edits", "latent => false, selection => 'paper'"),
    ("latent ranking", "plain", "edits", "selection => 'paper'"),
    ("default without smoothing", "plain", "edits", "latent => true"),
    ("default without the latent loss", "smooth", "edits", "latent => false"),
    ("default as classification", "smooth", "edits", "method => 'classification'"),
    ("default", "smooth", "edits", "latent => true"),
    ("ranking trained on votes", "plain", "votes", "latent => false, selection => 'paper'"),
    ("default trained on votes", "smooth", "votes", "latent => true"),
)


class Domain:
    def __init__(self, bench, name):
        self.bench, self.name = bench, name
        with np.load(bench.data / "highlights" / "youtube" / f"{name}.npz") as stored:
            data = dict(stored)
        video = data["video"]
        self.videos = data["video_id"][video]
        self.starts, self.ends = (data["clip"] / data["video_fps"][video, None]).T
        self.tested = np.char.startswith(data["video_set"], "Test")[video]
        selected = data["video_selected"][video]
        self.truths = selected & (data["mturk"] > (3 if name in ("parkour", "skiing") else 2)), data["match"] > 0
        self.labels = {"edits": data["match"], "votes": np.where(selected, np.where(self.truths[0], 1, -1), 0)}

        blocks = {block: data[block] for block in ("rgb", "flow", "audio")}
        self._import(blocks, "--normalize", "--feature-set", f"{name} smooth")
        self._import(blocks, "--normalize", "--feature-set", f"{name} plain", "--no-smooth")
        self.labeled = None

    def _import(self, arrays, *options):
        file = self.bench.folder / "moments.npz"
        np.savez(file, video=self.videos, start_s=self.starts, end_s=self.ends, **arrays)
        self.bench.pgreel("highlights", "import", file, "--collection", self.name, *options)

    def label(self, kind):
        """The database never holds a label of a test video."""
        if self.labeled != kind:
            self._import({"label": np.where(self.tested, np.nan, self.labels[kind])})
        self.labeled = kind

    def scores(self, connection):
        query = "SELECT path, start_s, h_factor FROM reel.moment_scores(%s, %s) JOIN reel.videos USING (video_id)"
        found = {(row.path, row.start_s): row.h_factor for row in connection.execute(query, [self.name, self.name])}
        return np.array([found[key] for key in zip(self.videos, self.starts, strict=True)])

    def middle_first(self):
        durations = {video: self.ends[self.videos == video].max() for video in set(self.videos)}
        return -np.abs(self.starts + self.ends - [durations[video] for video in self.videos])

    def measure(self, scores):
        videos = [self.videos == video for video in set(self.videos[self.tested])]
        return [
            np.mean([average_precision(scores[rows], truth[rows]) for rows in videos if truth[rows].any()])
            for truth in self.truths
        ]


def show(name, figures):
    for truth, value in zip(("votes", "kept"), np.mean(figures, axis=0), strict=True):
        report(f"{name}, mAP on {truth}", value)


def run(bench):
    domains, random = [Domain(bench, name) for name in DOMAINS], np.random.default_rng(0)
    show("random", [domain.measure(random.random(len(domain.videos))) for domain in domains for _ in range(20)])
    show("middle first", [domain.measure(domain.middle_first()) for domain in domains])
    with bench.connect() as connection:
        for name, features, labels, arguments in RANKERS:
            figures, training_s = [], 0
            for domain in domains:
                domain.label(labels)
                start = time.perf_counter()
                query = f"SELECT reel.train_ranker(%s, %s, %s, {arguments})"
                connection.execute(query, [domain.name, domain.name, f"{domain.name} {features}"])
                training_s += time.perf_counter() - start
                figures.append(domain.measure(domain.scores(connection)))
            show(name, figures)
            report(f"{name}, training six domains", training_s, "s")
