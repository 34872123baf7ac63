"""The timings as Markdown: a table for each kind of case, a summary of each, and the worst gaps."""

import statistics

WORST = 8
NOTICED_S = 0.02
"""A smaller difference is no gap, whatever its ratio."""


def print_report(small, large):
    """Both hold a list of timings for each kind of case. A case that only `small` has stands for both."""
    pairs = {}
    for kind, timings in small.items():
        later = {timing.name: timing for timing in large[kind]}
        if timings:
            pairs[kind] = [(timing, later.get(timing.name, timing)) for timing in timings]
    for kind, rows in pairs.items():
        header = "Case", "Small, cold", "Small, warm", "Large, cold", "Large, warm", "Growth", "Baseline", "÷ baseline"
        print_table(kind, header, map(in_full, rows))
    header = "Kind", "Cases", "Median, small", "Median, large", "Median, large and cold", "Nine in ten, large"
    print_table("Summary", header, (summary(kind, rows) for kind, rows in pairs.items()))

    everything = [pair for rows in pairs.values() for pair in rows]
    header = "Case", "Large", "Baseline", "÷ baseline"
    print_table("Worst against a peer", header, gaps(b for _, b in everything if b.has_peer))
    for kind, rows in pairs.items():
        print_table(f"Worst against the floor: {kind}", header, gaps(b for _, b in rows if not b.has_peer))
    grown = [(a, b) for a, b in everything if b.times.usual_s - a.times.usual_s > NOTICED_S]
    worst = sorted(grown, key=lambda pair: -growth(*pair))[:WORST]
    rows = ([f"`{a.name}`", ms(a.times.usual_s), ms(b.times.usual_s), f"{growth(a, b):.1f}"] for a, b in worst)
    print_table("Worst growth", ("Case", "Small", "Large", "Growth"), rows)


def growth(small, large):
    return large.times.usual_s / small.times.usual_s


def ratio(timing):
    return timing.times.usual_s / timing.baseline.usual_s


def against_baseline(timing):
    return [f"{timing.baseline_name}, {ms(timing.baseline.usual_s)}", f"{ratio(timing):,.1f}"]


def in_full(pair):
    small, large = pair
    later = ["", "", ""] if large is small else [*map(ms, large.times), f"{growth(small, large):.1f}"]
    return [f"`{small.name}`", *map(ms, small.times), *later, *against_baseline(large)]


def summary(kind, rows):
    small, large = ([timing.times.usual_s for timing in column] for column in zip(*rows, strict=True))
    medians = map(statistics.median, (small, large, [timing.times.cold_s for _, timing in rows]))
    return [kind, str(len(rows)), *map(ms, medians), ms(sorted(large)[9 * len(large) // 10])]


def gaps(timings):
    slower = [timing for timing in timings if timing.times.usual_s - timing.baseline.usual_s > NOTICED_S]
    worst = sorted(slower, key=ratio, reverse=True)[:WORST]
    return [[f"`{timing.name}`", ms(timing.times.usual_s), *against_baseline(timing)] for timing in worst]


def ms(time_s):
    if time_s is None:
        return ""
    return (
        f"{time_s:.1f} s"
        if time_s >= 1
        else f"{1000 * time_s:.{2 if time_s < 1e-3 else 1 if time_s < 0.01 else 0}f} ms"
    )


def print_table(title, header, rows):
    if rows := list(rows):
        print(f"\n### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
        for row in rows:
            print(f"| {' | '.join(row)} |")
