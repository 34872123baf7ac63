"""The review page in Chromium: browsing 100,000 shots beside 100, and turning a page of results."""

import itertools
import statistics
from collections import defaultdict
from contextlib import ExitStack

from pgreel.database.access import connect
from pgreel.database.connection import open_connection, scalar
from pgreel_extension.images.pictures import encode_jpeg
from tests.support.browser import chromium, reviewing
from tests.support.footage import scenery, take, write_video
from tests.support.rows import add_video

from ._harness import report

REPEATS = 9

# Acts, then waits for the first drawn frame that has new cards, with a picture in each one on screen.
TIMED = """async ([action, selector]) => {
    const old = new Set(document.querySelectorAll(selector));
    const start = performance.now();
    if (action.key) document.body.dispatchEvent(new KeyboardEvent('keydown', { key: action.key, bubbles: true }));
    else if (action.hash) location.hash = action.hash;
    else scrollTo(0, 1e7);
    for (;;) {
        await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
        const images = [...document.querySelectorAll(selector)].filter((image) => !old.has(image));
        const visible = images.filter((image) => image.getBoundingClientRect().top < innerHeight);
        if (images.length && visible.every((image) => image.naturalWidth)) return performance.now() - start;
    }
}"""


def run(bench):
    with chromium() as browser:
        context = browser.new_context(viewport={"width": 1366, "height": 768})
        _browsing(bench, context)
        with bench.connect() as db:
            _results(bench, db, context)


def _browsing(bench, context):
    """The two archives take turns. No picture is in the browser's cache."""
    sizes = max(200, bench.scaled(100_000)), 100
    pages, views, times = {}, {}, defaultdict(list)
    with ExitStack() as stack:
        for shots in sizes:
            with open_connection(bench.server.url("postgres")) as admin:
                admin.execute(f"CREATE DATABASE shots_{shots} TEMPLATE pgreel")
            dsn = bench.server.url(f"shots_{shots}")
            with connect(dsn) as db:
                views[shots] = _archive(db, shots)
            address = stack.enter_context(reviewing(bench.environment, "--dsn", dsn))
            pages[shots] = stack.enter_context(context.new_page())
            pages[shots].goto(f"{address}#judge")
            devtools = context.new_cdp_session(pages[shots])
            devtools.send("Network.enable")
            devtools.send("Network.setCacheDisabled", {"cacheDisabled": True})
        for _, view, shots in itertools.product(range(REPEATS), views[100], sizes):
            pages[shots].bring_to_front()  # A tab in the background is drawn rarely.
            pages[shots].wait_for_timeout(300)
            times[view, shots].append(pages[shots].evaluate(TIMED, [{"hash": views[shots][view]}, "main img"]))
    for view in views[100]:
        many, few = (statistics.median(times[view, shots]) for shots in sizes)
        report(f"{view}, {sizes[0]:,} shots", many, "ms", few, "100 shots")


def _archive(db, shots):
    """Put half the shots in one long video, and the others in a video each. Gives the views to time."""
    half = shots // 2
    video_id = add_video(db, [2] * half, "archive", "long.mp4").video_id
    db.execute(
        """WITH files AS (
               INSERT INTO reel.files (collection, root, relative_path, width, height, duration_s, status)
               SELECT 'archive', 'nowhere', md5(n::text) || '.mp4', 640, 360, 2, 'loaded' FROM generate_series(1, %s) n
               RETURNING video_id),
           shots AS (
               INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
               SELECT video_id, 1, 0, 50, 0, 2 FROM files RETURNING *)
           INSERT INTO reel.keyframes (shot_id, video_id, frame, time_s, area)
           SELECT shot_id, video_id, 25, 1, '{0,0,640,360}' FROM shots""",
        [half],
    )
    jpeg = encode_jpeg(scenery(1, 448, 252), quality=50)
    db.execute("INSERT INTO reel.keyframe_pictures SELECT keyframe_id, %b FROM reel.keyframes", [jpeg])
    db.execute("VACUUM ANALYZE")
    db.execute("CHECKPOINT")
    return {
        "Collections": "#browse",
        "A collection's videos": "#browse?collection=archive",
        "A video's first shots": f"#browse?video={video_id}",
        "A video's last shots": f"#browse?video={video_id}&from={half - 40}",
    }


def _results(bench, db, context):
    """A searcher accepts a shot and turns the page, twice a second, while each acceptance starts a new search."""
    frames = [frame for seed in range(max(100, bench.scaled(200))) for frame in take(seed, 15, 640, 360, speed=0)]
    bench.pgreel("load", write_video(bench.folder / "film.mp4", frames), "--features", "color,object")
    keyframe_id = scalar(db, "SELECT min(keyframe_id) FROM reel.keyframes")
    db.execute("SELECT reel.add_example('shapes', %s::bigint, '{200,100,200,160}')", [keyframe_id])
    with reviewing(bench.environment) as address, context.new_page() as page:
        page.goto(f"{address}#judge?topic=shapes")
        page.wait_for_selector(".board img", timeout=120_000)
        turns = []
        for _ in range(15):
            page.keyboard.press("1")
            page.wait_for_timeout(500)
            turns.append(page.evaluate(TIMED, [{"key": "Enter"}, ".board img"]))
        report("Next six shots to judge, median", statistics.median(turns), "ms")
        report("Next six shots to judge, slowest", max(turns), "ms")

        searches, scrolls = [], []
        for offset in range(REPEATS):
            page.wait_for_timeout(500)
            search = f"#search?keyframe={keyframe_id + offset}&box=200,100,200,160"
            searches.append(page.evaluate(TIMED, [{"hash": search}, ".results img"]))
            page.wait_for_timeout(500)
            scrolls.append(page.evaluate(TIMED, [{}, ".results img"]))
        report("A new object search, to its pictures", statistics.median(searches), "ms")
        report("Next page of a search's results", statistics.median(scrolls), "ms")
