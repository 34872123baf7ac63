"""Runs and answer keys as TREC and TRECVID publish them."""

import pytest

from pgreel.database.connection import scalar
from pgreel.exchange.judgments import import_judgments
from pgreel.exchange.runs import import_run
from support.rows import add_video


@pytest.fixture(scope="module")
def topic(module_db):
    add_video(module_db, [1] * 4)
    module_db.execute("SELECT reel.add_topic('9099')")


@pytest.mark.parametrize(("high", "low"), [("0.30000001", "0.3"), ("16777217", "16777216"), ("2e-60", "1e-60")])
def test_scores_that_tie_only_in_single_precision_keep_their_order(module_db, topic, tmp_path, high, low):
    (tmp_path / "run").write_text(f"9099 Q0 shot1_1 1 {high} r\n9099 Q0 shot1_2 2 {low} r\n")
    (tmp_path / "qrels").write_text("9099 0 shot1_1 1\n9099 0 shot1_2 0\n")
    import_run(module_db, "r", tmp_path / "run", None, replace=True)
    import_judgments(module_db, tmp_path / "qrels", None, skip_unknown=False, replace=True)
    assert scalar(module_db, "SELECT reel.mean_average_precision('r')") == 1
    exported = scalar(module_db, "SELECT reel.run_trec('r')").splitlines()
    assert [float(line.split()[4]) for line in exported] == [float(high), float(low)]


@pytest.mark.parametrize("title", ["", "Judgments of TRECVID 2016\n"])
@pytest.mark.parametrize("separator", [" ", "\t"])
def test_qrels_with_a_stratum(module_db, topic, tmp_path, title, separator):
    rows = "9099 0 shot1_1 1 0\n9099 0 shot1_2 2 1\n9099 0 shot1_3 2 -1\n9099 0 shot7_7 3 -1\n"
    (tmp_path / "qrels").write_text(title + rows.replace(" ", separator))
    import_judgments(module_db, tmp_path / "qrels", None, skip_unknown=False, replace=True)
    assert scalar(module_db, "SELECT reel.judgments_trec()") == "9099 0 shot1_1 0\n9099 0 shot1_2 1\n"
