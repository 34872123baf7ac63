"""Searching a million lines of speech.

50,000 distinct lines, whose words follow Zipf's law as a language's do, are repeated in 1,000 videos. One more line
is said only once.
"""

import numpy as np

from benchmarks._harness import report, seconds
from pgreel.ingest.transcripts import Line, Track, store_track

VIDEOS = """
    WITH videos AS (
        INSERT INTO reel.files (collection, relative_path, status)
        SELECT 'default', n::text, 'loaded' FROM generate_series(1, %s) n RETURNING video_id)
    INSERT INTO reel.shots (video_id, number, start_frame, end_frame, start_s, end_s)
    SELECT video_id, n, 250 * n - 250, 250 * n, 10 * n - 10, 10 * n FROM videos, generate_series(1, 300) n"""
REPEAT = """
    INSERT INTO reel.speech (video_id, start_s, end_s, text, language, next_text, next_end_s, terms)
    SELECT f.video_id, start_s, end_s, text, language, next_text, next_end_s, terms
    FROM reel.files f JOIN reel.speech s ON s.video_id = 1 + (f.video_id - 1) %% %s
    WHERE f.video_id > %s ORDER BY 1, 2"""


def run(bench):
    random, videos = np.random.default_rng(0), bench.scaled(1000)
    words = ["".join(random.choice(list("abcdefghiklmnoprstuvw"), 3 + min(6, rank // 40))) for rank in range(30_000)]
    shares = 1 / np.arange(2, len(words) + 2)
    with bench.connect() as db:
        db.execute("SELECT reel._add_collection('default')")
        db.execute(VIDEOS, [videos])
        distinct = min(50, videos)
        for video_id in range(1, distinct + 1):
            ranks = random.choice(len(words), (1000, 7), p=shares / shares.sum())
            lines = [Line(3 * n, 3 * n + 2.5, " ".join(words[rank] for rank in row)) for n, row in enumerate(ranks)]
            store_track(db, video_id, Track("a.srt", "subtitles", lines, "en"))
        # Copying the terms is much quicker than computing them again.
        db.execute("CREATE TEMPORARY TABLE once AS SELECT reel._terms('the gatekeepers sleep', NULL, 'en') AS terms")
        db.execute("ALTER TABLE reel.speech ALTER terms DROP EXPRESSION; DROP INDEX reel.speech_terms_idx")
        db.execute(REPEAT, [distinct, distinct])
        db.execute(
            "INSERT INTO reel.speech (video_id, start_s, end_s, text, terms) SELECT 1, 1, 2, '', terms FROM once"
        )
        db.execute("CREATE INDEX ON reel.speech USING gin (terms); ANALYZE")
        for kind, query in {
            "a word that is said once": "gatekeepers",
            "that word with a wrong letter": "gatekeepors",
            "an absent word": "zyxxyz",
            "a rare word": words[9000],
            "a word in 1 of 150 lines": words[100],
            "the commonest word": words[0],
            "two words": f"{words[50]} {words[300]}",
            "a phrase with the commonest word": f'"{words[0]} {words[300]}"',
            "a phrase of five words": '"' + " ".join(lines[0].text.split()[:5]) + '"',
        }.items():
            search = lambda query=query: db.execute("SELECT * FROM reel.search_speech(%s)", [query]).fetchall()  # noqa: E731
            report(f"{kind}, in {1000 * videos:,} lines ({len(search())} hits)", 1000 * seconds(search, 5), "ms")
