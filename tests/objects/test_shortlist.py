"""Search through the index, beside the scan."""

import numpy as np
import psycopg
import pytest

from pgreel.database import indexes
from pgreel.database.connection import scalar
from support.objects import add_made_up, made_up
from support.seeding import seeded

SEARCH = "SELECT * FROM reel.search_keyframe(%s, k => %s, collection => %s, shot_ids => %s::bigint[])"
SCANS = "SELECT sum(pg_stat_get_xact_numscans(index)) FROM reel._vector_indexes('object_regions')"


@pytest.fixture(scope="module")
def videos(module_db, module_admin):
    """5,000 shots, each of two of 200 kinds of thing; then 5,000 identical ones, and 100,000 with one patch."""
    random = np.random.default_rng(0)
    kinds = random.normal(size=(200, 256))
    grids = kinds[random.integers(200, size=(5000, 2, 1))] + 0.7 * random.normal(size=(5000, 2, 2, 256))
    added = {
        "varied": add_made_up(module_db, [made_up(grid) for grid in grids], "varied"),
        "same": add_made_up(module_db, [made_up(random.normal(size=(2, 2, 256)))] * 5000, "same"),
        "filler": add_made_up(
            module_db, [made_up(each) for each in random.normal(size=(1000, 1, 1, 256))] * 100, "filler"
        ),
    }
    seeded(module_admin).execute("ANALYZE")
    indexes.build(seeded(module_admin), "object")
    return added


def search(db, video, k, collection=None, shot_ids=None, exact=False):
    """The hits, and whether the index was read."""
    with db.transaction():
        db.execute("SET TRANSACTION READ ONLY")
        db.execute("SELECT set_config('pgreel.exact', %s, true)", [str(exact)])
        before = scalar(db, SCANS)
        hits = db.execute(SEARCH, [video.keyframe_ids[0], k, collection, shot_ids]).fetchall()
        return hits, scalar(db, SCANS) > before


def test_the_shortlist_finds_what_the_scan_does_with_the_same_scores(module_db, videos):
    listed, indexed = search(module_db, videos["varied"], 80, "varied")
    scanned, also_indexed = search(module_db, videos["varied"], 80, "varied", exact=True)
    assert indexed and not also_indexed
    assert len({hit[1:3] for hit in listed} & {hit[1:3] for hit in scanned}) >= 76


@pytest.mark.parametrize(
    ("query", "collection"), [("varied", None), ("same", None), ("same", "varied"), ("varied", "same")]
)
def test_a_thousand_distinct_shots(module_db, videos, query, collection):
    hits, indexed = search(module_db, videos[query], 1000, collection)
    assert indexed and len({hit.shot_id for hit in hits}) == len(hits) == 1000
    assert collection is None or {hit.collection for hit in hits} == {collection}


def test_a_filter_that_keeps_one_percent_is_scanned(module_db, videos):
    chosen = [shot for video in videos.values() for shot in video.shot_ids][::100]
    hits, indexed = search(module_db, videos["varied"], 1000, shot_ids=chosen)
    assert not indexed and len({hit.shot_id for hit in hits} & set(chosen)) == 1000


def test_a_long_static_shot_does_not_crowd_out_the_rest(module_db, videos):
    same = videos["same"]
    with module_db.transaction(force_rollback=True):
        for table in ("keyframes", "object_descriptors", "object_regions"):
            module_db.execute(
                f"UPDATE reel.{table} SET shot_id = %s WHERE video_id = %s", [same.shot_ids[0], same.video_id]
            )
        hits = module_db.execute(SEARCH, [same.keyframe_ids[0], 1000, None, None]).fetchall()
    assert hits[0].shot_id == same.shot_ids[0] and len({hit.shot_id for hit in hits}) == 1000


def test_a_search_leaves_pgvectors_settings_alone(module_db, videos):
    with module_db.transaction():
        module_db.execute("SET LOCAL ivfflat.probes = 7")
        module_db.execute(SEARCH, [videos["varied"].keyframe_ids[0], 5, None, None])
        assert scalar(module_db, "SHOW ivfflat.probes") == "7"


def test_a_timeout_stops_a_scan(module_db, videos):
    with pytest.raises(psycopg.errors.QueryCanceled), module_db.transaction():
        module_db.execute("SET LOCAL pgreel.exact = on; SET LOCAL statement_timeout = 50")
        module_db.execute(SEARCH, [videos["varied"].keyframe_ids[0], 5, None, None])


def test_descriptors_of_another_network_are_never_compared(db):
    description = made_up(np.ones((1, 1, 256)))
    video = add_made_up(db, [description])
    add_made_up(db, [description], network="older")
    with pytest.raises(psycopg.errors.ObjectNotInPrerequisiteState, match="made by another network"):
        db.execute(SEARCH, [video.keyframe_ids[0], 5, None, None])
