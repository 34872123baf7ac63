"""The routes of the review page, asked as the page asks them, of one server over one connection."""

import json
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks._harness import seconds
from benchmarks.everyday import peers
from benchmarks.everyday.cases import Case, beside, chosen, repeated, table
from benchmarks.everyday.collection import values
from tests.support.browser import reviewing

BOX = "SELECT concat_ws(',', random(150, 250), random(50, 150), 160, 120) AS box"
START = "SELECT 60 * random() AS start_s"
LONGEST = "SELECT {longest_id} AS video_id"
STEP = "00000000-0000-4000-8000-000000000000"
JUDGED = f"SELECT reel._add_judgment('thing', 1, true, 'ada', NULL, NULL, NULL, '{STEP}') AS judged"
SPARE = """SELECT count(reel.remove_topic(name)) AS gone, reel.add_topic('spare') AS made
           FROM reel.topics WHERE name = 'kept'"""
VERDICTS = [{"shot_id": shot_id, "relevant": shot_id == 1} for shot_id in range(1, 7)]


def reel(filling):
    video_id = filling["video_id"]
    clips = [{"video_id": video_id, "path": "a.mp4", "start_s": s, "end_s": s + 2} for s in range(0, 20, 4)]
    return {"rows": clips, "format": "mp4", "whole": True}


CASES = table(
    # Browsing
    "GET /overview",
    "GET /collections?k=36",
    "GET /totals",
    "GET /videos?collection={largest}&k=36",
    "GET /videos?collection={largest}&k=36&containing=dog",
    Case("GET /videos/{video_id}", before=LONGEST),
    Case("GET /videos/{video_id}/scenes?k=36", before=LONGEST),
    Case("GET /videos/{video_id}/shots?k=36", before=LONGEST),
    Case("GET /videos/{video_id}/shot?time_s=60", before=LONGEST),
    Case("GET /videos/{video_id}/transcript", before=LONGEST),
    "GET /shots/{shot_id}",
    "GET /keyframes/{keyframe_id}",
    "GET /keyframes/{keyframe_id}/picture",
    # Searching
    Case("GET /search?keyframe={keyframe_id}&box={box}&collection=default&k=100", before=BOX),
    Case("GET /search?image={digest}&box={box}&collection=default&k=100", before=BOX),
    "GET /search?phrase=a+dog&collection=default&k=100",
    "GET /search?topic=thing&unjudged=true&collection=default&k=100",
    Case("POST /images", peers.opening, body="query.jpg"),
    "GET /images/{digest}",
    Case("GET /images/{digest}/picture", peers.opening),
    # Judging
    "GET /topics?k=36",
    "GET /topic?topic=thing&k=36",
    Case("POST /examples", body={"topic": "new", "keyframe": 1}),
    Case("DELETE /examples/{example_id}", before="SELECT reel.add_phrase('new', 'a dog') AS example_id"),
    Case("GET /examples/{example_id}/picture", peers.opening),
    Case("POST /judgments", body={"topic": "thing", "verdicts": VERDICTS, "elapsed_s": 9}),
    Case("POST /undo", before=JUDGED, body={"topic": "thing", "step": STEP}),
    "GET /judged?topic=thing&relevant=true&k=36",
    Case("POST /topic/rename", before=SPARE, body={"topic": "spare", "name": "kept"}),
    Case("POST /topic/remove", before=SPARE, body={"topic": "spare"}),
    "GET /runs",
    Case("POST /runs", body={"run": "judged", "replace": True}),
    # Screen time
    "GET /screen-time?topic=thing&collection=default",
    "GET /videos/{video_id}/sightings?topic=thing",
    Case(
        "POST /ranges", body={"topic": "thing", "video_id": 1, "ranges": [{"start_s": 0, "end_s": 1, "relevant": True}]}
    ),
    Case("POST /ranges/undo", body={"range_ids": [1]}),
    # Watching
    "GET /videos/{video_id}/playback",
    "GET /videos/{video_id}/file",
    Case("GET /videos/{video_id}/preview?start_s={start_s}", peers.encoding_preview, before=START),
    Case("GET /videos/{video_id}/still", peers.opening, before="SELECT {still_id} AS video_id"),
    "GET /highlights?model=motion&k=20",
    Case("GET /videos/{video_id}/curve?model=motion", before=LONGEST),
    "GET /reel?collection=default&length_s=10",
    Case("POST /files", peers.encoding, body=reel),
    "GET /files/{name}",
)


class Client:
    def __init__(self, address):
        parts = urlsplit(address)
        self.root = parts.path
        self.connection = HTTPConnection(parts.netloc)

    def send(self, request, body=None, prefix="api"):
        method, route = request.split()
        data = Path(body).read_bytes() if isinstance(body, str) else body and json.dumps(body).encode()
        self.connection.request(
            method, self.root + f"{prefix}{route}".lstrip("/"), data, {"content-type": "application/json"}
        )
        response = self.connection.getresponse()
        answer = response.read()
        if response.status != 200:
            raise RuntimeError(f"{request}: {response.status} {answer.decode()}")
        return answer

    def close(self):
        """The next request connects again. The server hangs up on a connection that idles."""
        self.connection.close()


def measure(bench, cases=CASES):
    """What the routes write stays, so they come last."""
    with (
        bench.connect() as db,
        reviewing(bench.environment, "--searcher", "ada") as address,
        closing(Client(address)) as client,
    ):
        static = partial(seconds, partial(client.send, "GET /icon.svg", prefix=""))
        static()  # Waits for the server.
        filling = values(db) | {
            "digest": json.loads(client.send("POST /images", "query.jpg"))["image"],
            "name": json.loads(client.send("POST /files", reel(values(db)) | {"format": "otio"}))["name"],
        }
        wait_until_idle(db)
        client.close()
        floor, timings = ("A static file", repeated(static)), []
        for case in chosen(bench, cases):
            client.close()
            timings.append(beside(bench, case, repeated(partial(attempt, client, db, case, filling)), floor))
        return timings


def wait_until_idle(db):
    """The server warms its connections up while a person opens the page."""
    busy = "SELECT pg_sleep(0.1) FROM pg_stat_activity WHERE application_name = 'pgreel review' AND state = 'active'"
    while db.execute(busy).fetchall():
        pass


def attempt(client, db, case, filling):
    if case.before:
        filling = filling | db.execute(case.before.format_map(filling)).fetchone()._asdict()
    body = case.body(filling) if callable(case.body) else case.body
    return seconds(partial(client.send, case.text.format_map(filling), body))
