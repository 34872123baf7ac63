import shlex

import numpy as np
import pytest
from alembic import command
from psycopg import errors

from pgreel.database.connection import scalar
from pgreel.database.schema import alembic_config
from support.moments import add_described, add_taste


@pytest.fixture(scope="module")
def db(module_db):
    add_taste(module_db)
    add_taste(module_db, column=1, collection="other")
    add_taste(module_db, videos=1, collection="single")
    add_described(module_db, np.eye(6), collection="new")
    add_described(module_db, np.eye(6), collection="all kept", labels=[True] * 6)
    return module_db


def favorite(db, model):
    """The column of the features that the model likes best."""
    return scalar(db, "SELECT start_s / 2 FROM reel.highlights(%s, 'new', 1)", [model])


def train(db, arguments):
    warnings = []
    handler = lambda notice: warnings.append(notice.message_primary)  # noqa: E731
    db.add_notice_handler(handler)
    row = db.execute(f"SELECT * FROM reel.train_ranker({arguments})").fetchone()
    db.remove_notice_handler(handler)
    return row, " ".join(warnings)


@pytest.mark.parametrize("selection", ["cross_validation", "paper"])
@pytest.mark.parametrize("latent", [False, True])
@pytest.mark.parametrize("method", ["ranking", "classification"])
def test_every_variant_learns_the_taste(db, method, latent, selection):
    row, warnings = train(db, f"'mine', 'default', NULL, '{method}', {latent}, '{selection}'")
    assert (row.method, row.feature_set, row.videos, row.figures["moments"]) == (method, "made-up", 6, 72)
    assert (row.settings["latent"], row.settings["selection"]) == (latent, selection)
    assert row.validation > 0.95
    assert (favorite(db, "mine"), warnings) == (0, "")


def test_retraining_replaces_the_model_or_nothing(db):
    train(db, "'again', 'default'")
    with db.transaction(force_rollback=True):
        train(db, "'again', 'other'")
        assert favorite(db, "again") == 1
    assert favorite(db, "again") == 0
    row, _ = train(db, "'again', lambda => 0.5, video_ids => '{7,8,9}'")
    assert (favorite(db, "again"), row.videos, row.settings["lambda"]) == (1, 3, 0.5)


def test_one_video_is_enough_but_cannot_be_validated(db):
    row, warnings = train(db, "'one', 'single'")
    assert (favorite(db, "one"), row.validation) == (0, None)
    assert "single video" in warnings


def test_training_says_when_motion_is_as_good(db):
    with db.transaction(force_rollback=True):
        db.execute("INSERT INTO reel.moment_motion SELECT moment_id, highlight::int FROM reel.given_labels")
        row, warnings = train(db, "'needless', 'default'")
    assert row.baseline == 1
    assert "does not beat the built-in model 'motion'" in warnings


def test_wide_features_are_read_across_their_columns(db):
    vectors = np.random.default_rng(0).normal(0, 0.01, size=(3, 5, 26_000))
    vectors[:, 2, 20_000] = 10
    for video, labels in zip(vectors, [np.arange(5) == 2] * 2 + [None], strict=True):
        video_id, _ = add_described(db, video, "wide", "wide", labels)
    train(db, "'wide', 'wide'")
    assert scalar(db, "SELECT start_s FROM reel.highlights('wide', video_ids => %s::bigint[])", [[video_id]]) == 4


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("''", "1 to 200 characters"),
        ("'motion'", "reserved"),
        ("'a', 'nope'", "no collection named"),
        ("'a', 'new'", "no moment is labeled in collection 'new'"),
        ("'a', video_ids => '{}'", "no moment is labeled in these videos"),
        ("'a', 'all kept'", "nothing to compare"),
        ("'a', feature_set => 'nope'", "no feature set named"),
        ("'a', method => 'svm'", "no training method named"),
        ("'a', selection => NULL", "no selection named"),
        ("'a', lambda => 'NaN'", "lambda lies between"),
        ("'a', lambda => 0", "lambda lies between"),
    ],
)
def test_wrong_arguments(db, arguments, message):
    with pytest.raises(errors.InvalidParameterValue, match=message):
        train(db, arguments)


def test_loaders_train_and_analysts_rank(db):
    with db.transaction(force_rollback=True):
        db.execute("SET LOCAL ROLE reel_loader")
        add_taste(db, column=2, collection="theirs", feature_set="theirs")
        train(db, "'theirs', 'theirs'")
        db.execute("SET LOCAL ROLE reel_analyst")
        assert scalar(db, "SELECT count(*) FROM reel.highlights('theirs', 'theirs', 5)") == 5
        with pytest.raises(errors.InsufficientPrivilege, match="reel_loader"):
            train(db, "'theirs', 'theirs'")


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_migrations_see_no_change_after_training(db, module_admin_dsn):
    train(db, "'mine', 'default'")
    command.check(alembic_config(module_admin_dsn))


def test_commands(db, module_pgreel):
    [row] = module_pgreel.rows("highlights", "train", "cli", "--collection", "other", "--no-latent", "--lambda", "1")
    assert (row["name"], row["videos"], favorite(db, "cli")) == ("cli", 6, 1)
    assert {"cli", "motion"} <= {row["name"] for row in module_pgreel.rows("highlights", "list")}
    module_pgreel("highlights", "remove", "cli")
    assert "no model named 'cli'" in module_pgreel("highlights", "top", "--model", "cli", status=2).stderr


def test_the_hint_for_missing_features_names_the_collection(db):
    with db.transaction(force_rollback=True):
        add_described(db, np.eye(6), collection="Ann's films")
        with pytest.raises(errors.ObjectNotInPrerequisiteState) as caught:
            db.execute("SELECT reel.highlights(collection => %s)", ["Ann's films"])
    assert shlex.split(caught.value.diag.message_hint.splitlines()[0])[-2:] == ["--collection", "Ann's films"]


def test_training_says_when_it_beats_only_a_baseline_that_is_worse_than_chance(db):
    with db.transaction(force_rollback=True):
        for columns in [[0, 1], [2, 2]] * 2:
            add_described(db, np.eye(6)[columns], collection="torn", labels=[True, False])
        db.execute("INSERT INTO reel.moment_motion SELECT moment_id, (NOT highlight)::int FROM reel.given_labels")
        row, warnings = train(db, "'torn', 'torn'")
    assert row.baseline < row.validation <= 0.5
    assert "does not beat chance" in warnings
