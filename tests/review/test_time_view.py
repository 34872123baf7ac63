"""Screen time on the page: its total is the database's, and stretches are corrected in place."""

import csv

import psycopg
import pytest
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.review_footage import keyframe_of, video_named
from support.review_page import downloaded

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")

TOTAL = "SELECT coalesce(sum(end_s - start_s), 0) FROM reel.appearances('flag', collection => 'films')"
RANGES = "SELECT start_s, end_s, relevant, judged_by FROM reel.judged_ranges ORDER BY range_id"


def test_stretches_are_shown_trimmed_rejected_and_saved(page, module_db):
    module_db.execute("SELECT reel.add_example('flag', %s::bigint, '{20,20,80,80}')", [keyframe_of(module_db, 2)])
    module_db.execute("SELECT reel.judge_range('flag', %s, 16, 18)", [video_named(module_db, "film.mp4")])
    total_s = scalar(module_db, TOTAL)
    page.goto("#judge?topic=flag&show=time")
    total = page.locator(".total b")
    expect(total).to_have_text(f"{total_s:.1f} s")
    expect(page.locator(".notice")).to_contain_text("without the feature object")
    expect(page.locator(".video-time .box").first).to_be_visible()

    page.locator(".video-time").get_by_role("button", name="0:16").click()
    page.get_by_label("Start in seconds").fill("16.5")
    page.get_by_role("button", name="Accept as trimmed").click()
    expect(total).to_have_text(f"{total_s - 0.5:.1f} s")
    assert module_db.execute(RANGES).fetchall()[1:] == [(16, 16.5, False, "ada"), (16.5, 18, True, "ada")]

    expect(page.locator(".screen-time")).not_to_have_attribute("aria-busy", "true")
    page.locator(".video-time").get_by_role("button", name="0:01").click()
    expect(page.locator(".screen .box")).to_be_visible()
    page.keyboard.press("x")
    expect(total).not_to_have_text(f"{total_s - 0.5:.1f} s")
    expect(total).to_have_text(f"{scalar(module_db, TOTAL):.1f} s")

    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect(total).to_have_text(f"{total_s - 0.5:.1f} s")
    page.get_by_role("button", name="Save").click()
    rows = csv.DictReader(downloaded(page).read_text("utf-8-sig").splitlines())
    assert sum(float(row["end_s"]) - float(row["start_s"]) for row in rows) == pytest.approx(total_s - 0.5)
    with pytest.raises(psycopg.errors.RestrictViolation, match="3 judged range"):
        module_db.execute("SELECT reel.remove_topic('flag')")


def test_doubtful_stretches_are_joined_within_a_shot_and_come_most_doubtful_first(module_admin):
    """Real footage cannot be made doubtful to order, so reel.sightings gives fixed rows here."""
    stub = """SELECT format('CREATE OR REPLACE FUNCTION reel.sightings(%%s) RETURNS %%s LANGUAGE sql AS %%L',
                            pg_get_function_arguments(oid), pg_get_function_result(oid), %s::text)
              FROM pg_proc WHERE oid = 'reel.sightings'::regproc"""
    rows = """SELECT 1::bigint, 'a', NULL::bigint, s::float8, s::float8, s + 1::float8, NULL::integer[], NULL::float8,
                     NULL::float8, NULL::float8, confidence::float8, 1::bigint, judged
              FROM (VALUES (0, 0.7, false), (1, 0.6, false), (2, 0.45, false), (3, 0.95, false), (4, 0.3, false),
                           (5, 0.3, true)) v (s, confidence, judged)"""
    with module_admin.transaction(force_rollback=True):
        module_admin.execute(scalar(module_admin, stub, [rows]))
        module_admin.execute("SELECT reel.add_example('flag', %s::bigint)", [keyframe_of(module_admin, 2)])
        found = scalar(module_admin, "SELECT reel._screen_time('flag', 'films', NULL) -> 'doubtful'")
    assert [(each["start_s"], each["end_s"]) for each in found] == [(2, 3), (0, 2), (4, 5)]
