import psycopg
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st

from pgreel.database.connection import scalar
from support.hits import hits
from support.rows import add_video

SHOTS = st.integers(1, 36)
# Scores that tie, that tie only in single precision, and that do not.
SCORES = st.sampled_from([0.0, 1.0, 1 + 1e-10, -2.5, 1e-60]) | st.floats(-10, 10)
ANSWERS = st.tuples(st.dictionaries(SHOTS, SCORES, min_size=1), st.dictionaries(SHOTS, st.booleans(), min_size=1))
SCORED = "ARRAY(SELECT h FROM reel._shot_hits(%(ids)s::bigint[], %(scores)s::float8[]) h)"


@pytest.fixture(scope="module")
def names(module_db):
    for _ in range(3):
        add_video(module_db, [1] * 12)
    return dict(module_db.execute("SELECT shot_id, reel.shot_name(shot_id) FROM reel.shots").fetchall())


def as_places(run):
    """The same order and ties in small numbers, since pytrec_eval compares scores in single precision."""
    places = {score: n for n, score in enumerate(sorted({s for scores in run.values() for s in scores.values()}))}
    return {topic: {shot: places[score] for shot, score in scores.items()} for topic, scores in run.items()}


@given(st.lists(ANSWERS, min_size=1, max_size=3), st.integers(1, 40))
def test_measures_equal_trec_eval(module_db, names, answers, k):
    db, run, qrels, direct = module_db, {}, {}, {}
    with db.transaction(force_rollback=True):
        for number, (scores, judgments) in enumerate(answers):
            topic = f"t{number}"
            run[topic] = {names[shot]: score for shot, score in scores.items()}
            qrels[topic] = {names[shot]: int(relevant) for shot, relevant in judgments.items()}
            db.execute("SELECT reel.add_topic(%s)", [topic])
            db.cursor().executemany("SELECT reel.judge(%s, %s, %s)", [(topic, *each) for each in judgments.items()])
            values = {"topic": topic, "ids": list(scores), "scores": list(scores.values()), "k": k}
            db.execute(f"SELECT reel.add_to_run('r', %(topic)s, {SCORED})", values)
            direct[topic] = db.execute(
                f"""SELECT reel.average_precision(%(topic)s, h), reel.precision_at(%(topic)s, h, %(k)s),
                           reel.r_precision(%(topic)s, h) FROM (SELECT {SCORED}) s (h)""",
                values,
            ).fetchone()
        stored = db.execute("SELECT * FROM reel.evaluate_run('r', %s)", [k]).fetchall()
        mean, run_file, qrels_file = db.execute(
            "SELECT reel.mean_average_precision('r'), reel.run_trec('r'), reel.judgments_trec()"
        ).fetchone()

    measures = {"map", f"P.{k}", "Rprec", "num_ret", "num_rel", "num_rel_ret"}
    expected = pytrec_eval.RelevanceEvaluator(qrels, measures).evaluate(as_places(run))
    assert len(stored) == len(expected)
    for row in stored:
        peer = expected[row.topic]
        assert row[1:4] == (peer["num_ret"], peer["num_rel"], peer["num_rel_ret"])
        assert row[5:] == direct[row.topic] == pytest.approx((peer["map"], peer[f"P_{k}"], peer["Rprec"]), abs=1e-12)
    assert mean == pytest.approx(sum(peer["map"] for peer in expected.values()) / len(expected))
    evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels_file.splitlines()), measures)
    assert evaluator.evaluate(as_places(pytrec_eval.parse_run(run_file.splitlines()))) == expected


def test_an_empty_answer_counts_as_zero_and_an_unjudged_topic_not_at_all(db):
    add_video(db)
    for topic, answer in [("found", hits(1)), ("missed", hits()), ("unjudged", hits(1))]:
        db.execute(f"SELECT reel.add_topic('{topic}'), reel.add_to_run('r', '{topic}', {answer})")
    with pytest.raises(psycopg.errors.InvalidParameterValue, match="no topic of run 'r' has judgments"):
        db.execute("SELECT reel.mean_average_precision('r')")
    db.execute("SELECT reel.judge('found', 1); SELECT reel.judge('missed', 2)")
    assert [row.average_precision for row in db.execute("SELECT * FROM reel.evaluate_run('r')")] == [1, 0, None]
    assert scalar(db, "SELECT reel.mean_average_precision('r')") == 0.5


def test_an_answer_key_alone_is_the_truth(db):
    add_video(db)
    db.execute("SELECT reel.add_topic('t')")
    db.execute("INSERT INTO reel.judgments (topic, shot_id, relevant, imported) VALUES ('t', 2, true, true)")
    db.execute("SELECT reel.judge('t', 1, true); SELECT reel.judge('t', 2, false)")
    assert scalar(db, f"SELECT reel.average_precision('t', {hits(1, 2)})") == 0.5
