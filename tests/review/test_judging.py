"""Judging a topic on the page: what is shown is what is stored."""

import re
import xml.etree.ElementTree as ET
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.review_footage import area_of, judgments, keyframe_of, open_topic, shot_of
from support.review_page import drag, shots_in

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")


def expect_counts(page, accepted, judged):
    """The figures come from the database, so they also say that the judgments are stored."""
    expect(page.locator(".figures")).to_have_text(re.compile(f"^{accepted}accepted{judged}judged"))


@contextmanager
def held_up(db):
    """Keep the server from writing judgments."""
    with db.transaction():
        db.execute("LOCK reel.judgments IN EXCLUSIVE MODE")
        yield


def test_judging_by_keyboard_survives_a_reload_and_exports_as_an_interactive_run(page, topic, module_db):
    first = open_topic(page)
    for key in "1", "2", "3", "2":
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    second = shots_in(page, ".board")
    page.keyboard.press("4")
    expect_counts(page, accepted=3, judged=7)
    assert len(second) == 6 and not set(first) & set(second)
    accepted = [first[0], first[2], second[3]]
    assert judgments(module_db) == {shot: shot in accepted for shot in [*first, second[3]]}
    rows = module_db.execute("SELECT * FROM reel.judgments ORDER BY judged_at").fetchall()
    assert {row.judged_by for row in rows} == {"ada"}
    assert 0 < rows[0].elapsed_s < rows[-1].elapsed_s

    page.reload()
    expect_counts(page, accepted=3, judged=7)
    expect(page.locator(".accepted .picture")).to_have_count(3)
    third = shots_in(page, ".board")
    assert not set(third) & set(judgments(module_db))
    page.keyboard.press("1")

    page.get_by_role("button", name="Export run").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    run = ET.parse(download.value.path()).find("videoSearchRunResult")
    (result,) = run
    assert (run.get("pType"), result.get("tNum"), result.get("searcherId")) == ("I", topic, "ada")
    assert float(result.get("elapsedTime")) > rows[-1].elapsed_s - 0.05
    names = [scalar(module_db, "SELECT reel.shot_name(%s)", [shot]) for shot in [*accepted, third[0]]]
    assert [item.get("shotId") for item in result] == names


def test_undo_takes_back_a_page_a_shot_and_what_came_before_a_reload(page, topic, module_db):
    first = open_topic(page)
    for key in "1", "5", "Enter":
        page.keyboard.press(key)
    expect_counts(page, accepted=2, judged=6)
    page.keyboard.press("u")
    expect_counts(page, accepted=2, judged=2)
    assert shots_in(page, ".board") == first
    page.keyboard.press("Control+z")
    expect_counts(page, accepted=1, judged=1)
    assert judgments(module_db) == {first[0]: True}

    page.reload()
    shots_in(page, ".board")
    page.keyboard.press("Backspace")
    expect_counts(page, accepted=0, judged=0)
    assert shots_in(page, ".board")[0] == first[0]
    assert not judgments(module_db)


def test_pages_turn_without_the_server_until_every_shot_was_shown_once(page, topic, module_db):
    seen = open_topic(page)
    with held_up(module_db):
        for _ in range(4):
            page.keyboard.press("Enter")
            seen += shots_in(page, ".board")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Nothing is left to judge")).to_be_visible()
    expect_counts(page, accepted=0, judged=25)
    assert sorted(seen) == scalar(module_db, "SELECT array_agg(shot_id ORDER BY shot_id) FROM reel.shots")


def test_a_box_dragged_while_judging_is_stored_with_the_accepted_shot(page, topic, module_db):
    shot_id = shot_of(module_db, 13)
    assert shot_id in open_topic(page)
    drag(
        page,
        page.locator(f"[data-shot='{shot_id}']"),
        area_of(module_db, keyframe_of(module_db, 13)),
        (120, 40, 80, 80),
    )
    expect_counts(page, accepted=1, judged=1)
    assert scalar(module_db, "SELECT box FROM reel.judgments") == pytest.approx([120, 40, 80, 80], abs=2)


def test_a_judgment_that_is_not_stored_stops_the_judging(page, topic, module_db):
    page.route("**/api/judgments", lambda route: route.abort())
    open_topic(page)
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("A judgment was not stored")
    expect(page.get_by_role("button", name=re.compile("Reject|Next"))).to_be_disabled()
    expect(page.locator(".thumbnails.accepted")).to_be_hidden()
    page.get_by_role("button", name="Export run").click()
    page.get_by_role("button", name="Download").click()
    expect(page.locator("dialog").get_by_role("alert")).to_contain_text("A judgment was not stored")
    assert not judgments(module_db)


def test_a_judgment_that_fails_after_its_view_was_left_is_reported(page, topic, module_db):
    open_topic(page)
    with held_up(module_db):
        page.keyboard.press("1")
        page.get_by_role("link", name="Browse").click()
        expect(page.get_by_role("heading", name="Collections")).to_be_visible()
        assert not page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")
        module_db.execute("SELECT reel.remove_topic(%s, true)", [topic])
    expect(page.locator("#toast")).to_contain_text("A judgment was not stored")


def test_a_change_of_filter_waits_for_the_judgments_so_far(page, topic, module_db):
    first = open_topic(page)
    with held_up(module_db):
        page.keyboard.press("1")
        page.keyboard.press("Enter")
        with page.expect_request_finished(lambda request: request.url.endswith("/overview")):
            page.get_by_label("Collection").focus()
            page.get_by_label("Collection").select_option("films")
        expect(page.locator("main")).to_have_attribute("inert", "")
    expect(page.get_by_role("link", name="All results")).to_have_attribute("href", re.compile("films"))
    expect_counts(page, accepted=1, judged=6)
    assert not set(first) & set(shots_in(page, ".board"))
    expect(page.get_by_label("Collection")).to_be_focused()


def test_keys_rest_while_the_server_says_what_to_undo(page, topic, module_db):
    shot_id = shot_of(module_db, 20)
    module_db.execute("SELECT reel.judge(%s, %s, judged_by => 'ada')", [topic, shot_id])
    open_topic(page)
    with held_up(module_db):
        for key in "u", "2", "Enter":
            page.keyboard.press(key)
    assert shots_in(page, ".board")[0] == shot_id
    page.keyboard.press("1")
    expect(page.locator(".board [aria-pressed=true]")).to_have_count(1)
    page.keyboard.press("Enter")
    expect_counts(page, accepted=1, judged=6)
    assert judgments(module_db)[shot_id]


def test_a_page_does_not_overturn_what_was_judged_on_another(page, topic, module_db):
    first = open_topic(page)
    for shot_id in first[:2]:
        module_db.execute("SELECT reel.judge(%s, %s, judged_by => 'bob')", [topic, shot_id])
    page.keyboard.press("1")
    expect_counts(page, accepted=2, judged=2)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(f"bob has meanwhile accepted shot {first[1]}")
    assert judgments(module_db) == dict.fromkeys(first[:2], True)
