"""From pixels and words to hits, with the real model. The module shares one load."""

import shlex

import cv2
import iscc_samples
import numpy as np
import psycopg
import pytest
from PIL import Image

from pgreel.database.access import connect
from pgreel.database.connection import scalar
from pgreel_extension.runtime.networks import open_graph
from pgreel_extension.text import siglip as text
from pgreel_extension.text.confidence import PROMPT, phrase_classifier
from support.footage import scenery, write_video
from support.rows import add_video

# From benchmarks/_siglip_publisher.py. Of each vector, every 32nd value in ten-thousandths.
PUBLISHED_TOKENS = {
    "a dragon in the sky": "262 266 10613 268 260 4333",
    "A Dog's life, in B&W!": "262 266 3014 453 268 262 402 510",
    "  tabs\tand\nlines ": "14359 263 1813",
    "Café naïve ÉCOLE": "14983 262 296 266 198 178 401 262 2083 6791 288",
    "日本語 🐉": "262 233 154 168 233 159 175 235 173 161 262 243 162 147 140",
    "AC/DC <live> 24/7": "262 266 399 303 399 702 262 24162",
    "\ufb01ne ½ \uff26\uff35\uff2c\uff2c": "1338 16227 553",
    "it’s “quoted” — ok…": "279 276 264 337 11553 318 391 262 492 262 298 427 500",
}
PUBLISHED_PHRASES = {
    "a dragon in the sky": "82 102 -369 -20 376 -192 259 -23 -105 278 -41 -116 "
    "-219 -156 -120 -116 202 87 177 -45 -1 251 -55 32",
    "A Dog's life, in B&W!": "21 -457 395 22 600 -317 239 -179 325 -129 125 248 "
    "-265 -10 -225 -105 365 322 -39 142 -340 -256 -237 -172",
}
PUBLISHED_SCENERIES = {
    (1, 320, 180): "175 -166 672 -422 1040 87 -155 -174 142 9 57 -306 -61 190 9 133 177 -190 -22 -72 -27 -274 169 -30",
    (2, 120, 400): "173 -86 680 -524 1053 246 -236 -206 -50 -95 -123 -146 "
    "162 -113 88 218 -68 -131 -181 -81 -420 -100 177 100",
}


def numbers(words):
    return np.array(words.split(), int)


def network(db, name):
    return db.execute("SELECT graph FROM reel.networks WHERE name = %s", [name], binary=True).fetchone().graph


def search(db, phrase, collection="things"):
    return db.execute("SELECT * FROM reel.search_text(%s, %s)", [phrase, collection]).fetchall()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A photograph of a cat, and a video whose shots show a red disc, a blue square and a green disc."""
    folder = tmp_path_factory.mktemp("things")
    Image.open(next(path for path in iscc_samples.images() if path.suffix == ".jpg")).save(folder / "cat.jpg")
    red, blue, green = (np.full((180, 240, 3), gray, np.uint8) for gray in (255, 160, 60))
    cv2.circle(red, (120, 90), 60, (230, 0, 0), -1)
    cv2.rectangle(blue, (15, 15), (115, 115), (0, 0, 230), -1)
    cv2.circle(green, (120, 90), 60, (0, 220, 0), -1)
    write_video(folder / "shapes.mp4", [red] * 25 + [blue] * 25 + [green] * 25)
    return folder


@pytest.fixture(scope="module")
def db(module_db, module_pgreel, folder):
    module_pgreel("load", folder, "--collection", "things", "--features", "text", "--jobs", 1)
    return module_db


@pytest.fixture(scope="module")
def encode(db):
    session, tokenizer = open_graph(network(db, text.PHRASES)), text.open_tokenizer(network(db, text.TOKENIZER))
    vocabulary = network(db, text.VOCABULARY)
    return lambda phrase: text.embed_phrase(
        session, text.tokenize(tokenizer, phrase), lambda start, size: vocabulary[start : start + size]
    )


def test_tokens_are_the_publishers(db):
    tokenizer = text.open_tokenizer(network(db, text.TOKENIZER))
    for phrase, published in PUBLISHED_TOKENS.items():
        assert text.tokenize(tokenizer, phrase) == [*numbers(published), *[1] * 64][:64]


@pytest.mark.parametrize("phrase", PUBLISHED_PHRASES)
def test_phrases_are_encoded_as_the_publisher_does(encode, phrase):
    vector = encode(phrase)
    assert vector[::32] == pytest.approx(numbers(PUBLISHED_PHRASES[phrase]) / 10_000, abs=0.004)


def test_pictures_are_encoded_as_the_publisher_does(db):
    session = open_graph(network(db, text.PICTURES))
    for arguments, published in PUBLISHED_SCENERIES.items():
        vector = text.embed_picture(session, scenery(*arguments))
        assert np.sqrt(np.mean((vector[::32] - numbers(published) / 10_000) ** 2)) < 0.005  # A cosine of 0.99.


@pytest.mark.parametrize(
    ("phrase", "name", "start_s"),
    [("a cat", "cat.jpg", 0), ("a red circle", "shapes.mp4", 0), ("A blue square!", "shapes.mp4", 1)],
)
def test_words_find_their_shot(db, folder, phrase, name, start_s):
    hits = search(db, phrase)
    assert [hit.rank for hit in hits] == [1, 2, 3, 4]
    assert (hits[0].path, hits[0].start_s) == (str(folder / name), start_s)


@pytest.mark.parametrize("phrase", ["a cat", "a red circle", "a giraffe", "a wedding", "a bowl of soup"])
def test_the_score_is_a_confidence_that_says_when_there_is_nothing(db, encode, phrase):
    best = search(db, phrase)[0]
    assert (best.score > 0.5) == (phrase in ("a cat", "a red circle"))
    stored = "SELECT embedding::real[] FROM reel.text_descriptors WHERE keyframe_id = %s"
    weights, bias = phrase_classifier(encode(f"{PROMPT} {phrase}"))
    odds = weights @ scalar(db, stored, [best.keyframe_id]) + bias
    assert np.log(best.score / (1 - best.score)) == pytest.approx(odds, abs=0.02)


def confidences(db, *phrases, shot_ids=None):
    """By shot. A phrase that starts with a minus is negative."""
    query = """SELECT shot_id, max(confidence) FROM reel._phrase_confidences(
                   ARRAY(SELECT (NULL, NULL, p, NULL, NULL, p LIKE '-%%')::reel._example FROM unnest(%s::text[]) p),
                   ('things', NULL, %s::bigint[])) GROUP BY 1"""
    return dict(db.execute(query, [list(phrases), shot_ids]).fetchall())


def test_confidences_are_those_of_the_best_phrase_whatever_the_scope(db):
    cat, circle = search(db, "a cat")[0], search(db, "a red circle")[0]
    both = confidences(db, "a cat", "a red circle")
    assert (both[cat.shot_id], both[circle.shot_id]) == pytest.approx((cat.score, circle.score))
    assert confidences(db, "a cat", "a red circle", shot_ids=[cat.shot_id]) == {cat.shot_id: both[cat.shot_id]}
    assert confidences(db, "a cat", "a red circle", "-a kitten").get(cat.shot_id, 0) < 0.5
    assert confidences(db, "a giraffe") == confidences(db, "-a cat") == {}


def test_the_longest_phrase_goes_without_the_prompt(db):
    assert search(db, "cat " * 63)[0].path.endswith("cat.jpg")


def test_the_command_searches_by_words(db, module_pgreel):
    (hit,) = module_pgreel.rows("search", "--text", "a green circle", "--collection", "things", "--limit", 1)
    assert 2 == hit["start_s"] <= hit["time_s"] < hit["end_s"]


@pytest.mark.parametrize(("unwanted", "start_s"), [("the color red", 2), ("the color green", 0)])
def test_a_negative_phrase_counts_against_a_shot(db, unwanted, start_s):
    with db.transaction(force_rollback=True):
        db.execute("SELECT reel.add_phrase('disc', 'a circle')")
        db.execute("SELECT reel.add_phrase('disc', %s, negative => true)", [unwanted])
        assert scalar(db, "SELECT start_s FROM reel.search_topic('disc', k => 1)") == start_s


def test_an_analyst_searches_in_a_read_only_transaction(db, module_dsn):
    with connect(module_dsn) as analyst:
        analyst.execute("SET ROLE reel_analyst; SET default_transaction_read_only = on; SET search_path = ''")
        assert search(analyst, "a cat") == search(db, "a cat")


@pytest.mark.parametrize(
    ("phrase", "message"),
    [(None, "is NULL"), ("", "no words"), (" ?! ", "no words"), ("cat " * 64, "limit is 63"), ("a" * 10**6, "2,000")],
    ids=["null", "empty", "punctuation", "tokens", "characters"],
)
def test_unusable_phrases_are_refused(db, phrase, message):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match=message):
        search(db, phrase)


def test_the_method_needs_a_phrase(db):
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="needs a phrase"):
        db.execute("SELECT reel.search_keyframe(min(keyframe_id), method => 'text') FROM reel.keyframes")


def test_one_video_without_the_feature_is_not_passed_over(db):
    with db.transaction(force_rollback=True):
        add_video(db, collection="things")
        with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="1 video"):
            search(db, "a cat")


def test_the_suggested_command_adds_the_feature_and_redoes_nothing(db, module_pgreel, folder):
    module_pgreel("load", folder / "shapes.mp4", "--collection", "Ann's", "--features", "color")
    versions = """SELECT xmin::text, keyframe_id FROM reel.keyframes
                  UNION ALL SELECT xmin::text, video_id FROM reel.tile_packs ORDER BY 1, 2"""
    before = db.execute(versions).fetchall()
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState) as caught:
        search(db, "a red circle", "Ann's")
    module_pgreel(*shlex.split(caught.value.diag.message_hint.splitlines()[0].partition("pgreel ")[2]))
    assert db.execute(versions).fetchall() == before
    added = [(hit.start_s, hit.score) for hit in search(db, "a red circle", "Ann's")]
    assert added == [(hit.start_s, hit.score) for hit in search(db, "a red circle") if hit.path.endswith(".mp4")]
