"""MAP of "<brand> logo" on the logos, beside the publisher's float model."""

import csv
import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks._harness import report
from benchmarks._siglip_publisher import ask_publisher


def mean_average_precision(rankings, relevant):
    ranks = [1 + np.flatnonzero([name in relevant[brand] for name in rankings[brand]]) for brand in relevant]
    return np.mean([np.mean(np.arange(1, len(found) + 1) / found) for found in ranks])


def run(bench):
    folder = bench.data / "logos"
    relevant = defaultdict(set)
    for row in csv.DictReader((folder / "relevant.csv").read_text().splitlines()):
        relevant[row["topic"]].add(row["image"])
    phrases = {brand: f"{brand} logo" for brand in relevant}

    bench.pgreel("load", folder / "collection", "--features", "text")
    with bench.connect() as connection:
        # Identical files are loaded once, so both models rank the files that were loaded.
        paths = [Path(row.path) for row in connection.execute("SELECT path FROM reel.videos ORDER BY path")]
        query = "SELECT path FROM reel.search_text(%s, k => 1000)"
        ours = {b: [Path(row.path).name for row in connection.execute(query, [phrases[b]])] for b in relevant}
    report(f"MAP over {len(paths)} stills", mean_average_precision(ours, relevant))

    if published := ask_publisher(paths, phrases.values(), os.cpu_count()):
        orders = np.argsort(-np.inner(published["phrases"], published["pictures"]))
        theirs = {brand: [paths[n].name for n in order] for brand, order in zip(relevant, orders, strict=True)}
        report("MAP of the publisher's model", mean_average_precision(theirs, relevant))
