"""Searching lines of speech and screen text, which are given as rows."""

import psycopg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from pgreel.exchange.quotes import clips_of_quotes
from pgreel.ingest.transcripts import Line, Track, Word, store_track
from support.rows import add_video

SAID = {
    "en": [
        (0.2, 1.8, "What brings you to the land"),
        (2.1, 3.9, "of the gatekeepers?"),
        (4.0, 5.0, "I'm searching for someone."),
        (10.0, 11.0, "She searched the house in 2017."),
        (12.0, 13.0, "A horse, of course; to be or not to be"),
        (14.0, 15.0, "the search party"),
    ],
    "fr": [(0, 1, "Les élèves chantaient au café"), (6, 7, "Un cœur d’or")],
    "de": [(0, 1, "Die großen Häuser der Straße")],
    "ru": [(0, 1, "Мы видели больших собак")],
    "zh": [(0, 1, "该项目于2011年8月完工"), (1, 2, "但直到三月才开始通车")],
    "ja": [(0, 1, "東京タワーへようこそ")],
    "hi": [(0, 1, "नमस्ते दुनिया")],
}
WRITTEN = [
    (1, 5, "FLY EMIRATES", [10, 10, 100, 20], None, None),
    (6, 7, "Fly Em1rates", [10, 10, 100, 20], None, None),
    (0, 1, "Red", [10, 40, 50, 20], "Bull™", [20, 60, 60, 20]),
    (0, 1, "Bull™", [20, 60, 60, 20], None, None),
    (7, 8, "RedBull bike", [1, 2, 3, 4], None, None),
]


@pytest.fixture(scope="module")
def videos(module_db):
    videos = {}
    for language, lines in SAID.items():
        videos[language] = video = add_video(module_db, [2] * 8, "said", f"{language}.mp4")
        store_track(module_db, video.video_id, Track("a.srt", "subtitles", [Line(*line) for line in lines], language))
    videos["shown"] = video = add_video(module_db, [2] * 4, "shown", features=["screen_text"])
    insert = "INSERT INTO reel.screen_text (video_id, start_s, end_s, text, box, next_text, next_box) VALUES "
    for row in WRITTEN:
        module_db.execute(insert + "(%s, %s, %s, %s, %s, %s, %s)", [video.video_id, *row])
    return videos


@pytest.fixture
def db(module_db, videos):
    with module_db.transaction(force_rollback=True):
        yield module_db


def mentions(db, query):
    return [(row.start_s, row.score) for row in db.execute("SELECT * FROM reel.mentions(%s)", [query])]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("search", [(4, 0.6), (10, 0.6), (14, 1)]),
        ("LAND", [(0.2, 1)]),
        ("land brings", [(0.2, 0.8)]),
        ('"land brings"', []),
        ("“land of the gatekeepers”", [(0.2, 1)]),
        ('"someone she"', []),  # Five seconds apart.
        ("gatekeepers", [(2.1, 1)]),
        ("gatekeepres", [(2.1, 0.4)]),
        ("gatekepers", [(2.1, 0.4)]),
        ('"the gatekeepors', [(2.1, 0.4)]),
        ("house", [(10, 1)]),
        ("2016", []),
        ("i’m", [(4, 1)]),
        ('"to be or not to be"', [(12, 1)]),
        ("horse OR party", [(12, 1), (14, 1)]),
        ("eleves cafe", [(0, 0.8)]),
        ("cafe\u0301", [(0, 1)]),
        ("chanter", [(0, 0.6)]),
        ("coeur", [(6, 1)]),
        ("Haus strasse", [(0, 0.6)]),
        ("собака", [(0, 0.6)]),
        ("项目", [(0, 1)]),
        ("目项", []),
        ("完工但", [(0, 1)]),
        ("２０１１年", [(0, 1)]),
        ("ﾀﾜｰ", [(0, 1)]),
        ("नमस्ते", [(0, 1)]),
        ("land' & !(:*\\", [(0.2, 1)]),
    ],
)
def test_queries(db, query, expected):
    assert mentions(db, query) == expected


def test_a_match_across_two_lines_has_both(db):
    [row] = db.execute("""SELECT * FROM reel.mentions('"land of the"')""")
    assert (row.end_s, row.text, row.source) == (3.9, "What brings you to the land of the gatekeepers?", "subtitles")
    [row] = db.execute("SELECT * FROM reel.mentions('red bull', 'shown')")
    assert (row.text, row.source, row.box) == ("Red Bull™", "screen_text", [10, 40, 70, 40])


def test_hits_are_ranked_narrowed_and_fused(db, videos):
    shots = videos["en"].shot_ids
    hits = db.execute("SELECT * FROM reel.search_speech('search')").fetchall()
    assert [(hit.shot_id, hit.time_s) for hit in hits] == [(shots[7], 14), (shots[2], 4), (shots[5], 10)]
    assert hits[0].keyframe_id == videos["en"].keyframe_ids[7]
    assert scalar(db, "SELECT shot_id FROM reel.search_speech('the', k => 1, shot_ids => %s)", [shots[7:]]) == shots[7]
    assert scalar(db, "SELECT count(*) FROM reel.search_speech('search', k => 0)") == 0
    assert scalar(db, "SELECT shot_id FROM reel.search_speech('the', k => 1)") == shots[0]
    fused = """SELECT shot_id FROM reel.fuse(ARRAY(SELECT h FROM reel.search_speech('search') h),
                                             ARRAY(SELECT h FROM reel.search_speech('house') h), k => 1)"""
    assert scalar(db, fused) == shots[5]


def test_the_clip_of_a_quote_crosses_cuts(db, videos):
    query = '"land of the"'
    hits = [hit._asdict() for hit in db.execute("SELECT * FROM reel.search_speech(%s)", [query])]
    assert clips_of_quotes(db, hits, query) == [(videos["en"].video_id, 0.2, 3.9)]


def test_timed_words_choose_the_shot(db):
    video = add_video(db, [2, 2, 2], "said")
    text = "the red fox saw the yak"
    words = [Word(f" {word}", second, second + 0.9) for second, word in enumerate(text.split())]
    line = Line(0, 5.9, text, "en", words)
    store_track(db, video.video_id, Track("whisper-base", "whisper-base", [line]))
    for query, shot, time_s in (("red", 0, 1), ('"the yak"', 2, 4), ("foxes", 1, 2)):
        [hit] = db.execute("SELECT * FROM reel.search_speech(%s)", [query])
        assert (hit.shot_id, hit.time_s) == (video.shot_ids[shot], time_s)
    assert db.execute("SELECT word, start_s, end_s FROM reel.spoken_words").fetchall()[1] == ("red", 1, 1.9)


def test_written_words_count_for_each_shot_that_shows_them(db, videos):
    hits = db.execute("SELECT * FROM reel.search_screen_text('emirates', 'shown')").fetchall()
    assert [(hit.time_s, hit.box) for hit in hits] == [(time_s, [10, 10, 100, 20]) for time_s in (1, 2, 4)]


def test_lines_that_appear_together_are_listed_in_reading_order(db, videos):
    video_id = videos["shown"].video_id
    db.execute("UPDATE reel.screen_text SET end_s = 2 WHERE text = 'Red'")
    assert [row.text for row in db.execute("SELECT * FROM reel._lines(%s) LIMIT 2", [video_id])] == ["Red", "Bull™"]


def test_a_topic_of_written_words(db, videos):
    def seen(topic, shot_ids=None):
        query = "SELECT start_s, end_s FROM reel._written_sightings(%s, ('shown', NULL, %s::bigint[])) ORDER BY 1"
        return db.execute(query, [topic, shot_ids]).fetchall()

    for topic, words in (("air", "Emirates"), ("drink", "Red Bull"), ("shoe", "Nike")):
        db.execute("SELECT reel.add_written_words(%s, %s)", [topic, words])
    assert seen("air") == [(1, 5), (6, 7)]
    assert seen("air", videos["shown"].shot_ids[1:2]) == [(2, 4)]
    assert seen("drink") == [(0, 1), (7, 8)]
    assert seen("shoe") == []
    db.execute("SELECT reel.remove_written_words('air', 'Emirates')")
    assert seen("air") == []


def test_a_search_for_a_topic_finds_its_written_words(db, videos):
    def found(function="search_topic", shot_ids=None):
        query = f"SELECT shot_id FROM reel.{function}('air', collection => 'shown', shot_ids => %s::bigint[])"
        return [row.shot_id for row in db.execute(query, [shot_ids])]

    shots = videos["shown"].shot_ids
    db.execute("SELECT reel.add_written_words('air', 'Emirates')")
    assert found() == shots
    assert found(shot_ids=shots[3:]) == shots[3:]
    db.execute("SELECT reel.judge('air', %s)", [shots[0]])
    assert found("search_unjudged") == shots[1:]


def test_a_line_that_two_tracks_share_is_mentioned_once(db, videos):
    store_track(db, videos["en"].video_id, Track("b.srt", "subtitles", [Line(*line) for line in SAID["en"]], "en"))
    assert mentions(db, "search") == [(4, 0.6), (10, 0.6), (14, 1)]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("search_speech(' ?! ')", "needs 1 to 100 words"),
        ("mentions(NULL)", "up to 1,000 characters"),
        ("mentions('a', 'absent')", "no collection named"),
        ("search_speech('a', 'shown')", "without the feature 'speech'"),
        ("search_screen_text('a', 'said')", "without the feature 'screen_text'"),
        ("add_written_words('a', '&')", "needs 1 to 100 words"),
        ("transcript(1, 'doc')", "no transcript format named"),
        ("transcript(1, language => 'fr')", "no transcript in language 'fr'"),
    ],
)
def test_mistakes(db, call, message):
    with pytest.raises(psycopg.Error, match=message):
        db.execute(f"SELECT reel.{call}")


def test_a_search_uses_the_index(db):
    scans = "SELECT pg_stat_get_xact_numscans('reel.speech_terms_idx'::regclass)"
    before = scalar(db, scans)
    db.execute("SELECT reel.search_speech('land')")
    assert scalar(db, scans) > before


@settings(max_examples=150, derandomize=True, deadline=None)
@given(line=st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12))
def test_any_line_is_found_by_its_own_words(module_db, line):
    query = """SELECT CASE WHEN reel._split_words(%(line)s) = '{}' THEN terms = ''
                           ELSE terms @@ reel._word_query(reel._as_phrase(%(line)s), '{french}', NULL, false) END
               FROM reel._terms(%(line)s, NULL, 'fr') terms"""
    assert scalar(module_db, query, {"line": line})
