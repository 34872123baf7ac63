"""Judging a topic on the page: what is shown is what is stored."""

import re
import xml.etree.ElementTree as ET
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.review_footage import area_of, judgments, keyframe_of, open_topic, shot_of
from support.review_page import drag, shots_in
from support.rows import add_video

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")


def expect_counts(page, accepted, judged):
    """The figures come from the database, so they also say that the judgments are stored."""
    expect(page.locator(".figures")).to_have_text(re.compile(f"^{accepted}accepted{judged}judged"))


@contextmanager
def held_up(db):
    """Keep the server from writing judgments."""
    with db.transaction():
        db.execute("LOCK reel.judgment_history IN EXCLUSIVE MODE")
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


def test_a_second_tab_neither_undoes_nor_overturns_the_first(page, topic, module_db):
    first = open_topic(page)
    other = page.context.new_page()
    assert open_topic(other) == first
    page.keyboard.press("1")
    expect_counts(page, accepted=1, judged=1)
    other.keyboard.press("u")
    expect(other.locator("#toast")).to_contain_text("nothing to undo")
    other.keyboard.press("Enter")
    expect_counts(other, accepted=1, judged=6)
    assert judgments(module_db) == {shot: shot == first[0] for shot in first}

    page.evaluate("dispatchEvent(new Event('focus'))")
    expect(page.locator(".board .rejected")).to_have_count(5)
    other.keyboard.press("u")
    expect_counts(other, accepted=1, judged=1)
    expect(other.locator(".board [aria-pressed=true]")).to_have_count(1)


def test_another_searchers_judgments_stand_through_agreeing_and_undoing(page, topic, module_db):
    first = open_topic(page)
    for shot_id in first[:2]:
        module_db.execute("SELECT reel.judge(%s, %s, judged_by => 'bob')", [topic, shot_id])
    with held_up(module_db):
        page.keyboard.press("1")
        page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("bob had meanwhile accepted")
    expect_counts(page, accepted=2, judged=6)
    page.keyboard.press("u")
    page.keyboard.press("u")
    expect_counts(page, accepted=2, judged=2)
    page.wait_for_function("() => dispatchEvent(new Event('beforeunload', { cancelable: true }))")
    rows = module_db.execute("SELECT shot_id, judged_by FROM reel.judgment_history ORDER BY judgment_id").fetchall()
    assert rows == [(first[0], "bob"), (first[1], "bob")]


def test_undo_after_a_reload_restores_an_acceptance_with_its_box(page, topic, module_db):
    shot_id = shot_of(module_db, 13)
    open_topic(page)
    area = area_of(module_db, keyframe_of(module_db, 13))
    drag(page, page.locator(f"[data-shot='{shot_id}']"), area, (10, 10, 150, 100))
    page.keyboard.press("Enter")
    expect_counts(page, accepted=1, judged=6)
    before = module_db.execute("SELECT * FROM reel.judgments WHERE relevant").fetchall()
    page.get_by_label("Do not accept this shot").click()
    expect_counts(page, accepted=0, judged=6)
    page.reload()
    page.get_by_role("button", name="Undo").click()
    expect_counts(page, accepted=1, judged=6)
    assert module_db.execute("SELECT * FROM reel.judgments WHERE relevant").fetchall() == before


def test_nothing_is_judged_by_accident(page, topic, module_db):
    first = open_topic(page)
    page.get_by_role("button", name="Reject all").dblclick()
    expect_counts(page, accepted=0, judged=6)
    second = shots_in(page, ".board")

    page.get_by_label("Collection").focus()
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Export run").focus()
    page.keyboard.press("Enter")
    page.get_by_label("Close").click()

    with page.expect_request("**/api/judgments") as slipped:
        card = page.locator(".board .frame").first.bounding_box()
        page.mouse.move(card["x"] + 50, card["y"] + 50)
        page.mouse.down()
        page.mouse.move(card["x"] + 59, card["y"] + 55, steps=3)
        page.mouse.up()
    expect_counts(page, accepted=1, judged=7)
    assert judgments(module_db) == {**dict.fromkeys(first, False), second[0]: True}
    assert min(slipped.value.post_data_json["verdicts"][0]["box"][2:]) > 20


def test_every_judged_shot_is_listed_and_can_be_corrected(page, topic, module_db):
    with module_db.transaction():
        shot_ids = add_video(module_db, [1] * 45, "rows", features=["color"]).shot_ids
        module_db.execute("SELECT reel.judge(%s, id, id <> %s) FROM unnest(%s) id", [topic, shot_ids[0], shot_ids])
    open_topic(page)
    page.get_by_role("link", name="The last 30 of 44").click()
    expect(page.locator(".summary")).to_contain_text("44 accepted shots")
    page.wait_for_function("() => (scrollTo(0, 1e6), document.querySelectorAll('.judged [data-shot]').length === 44)")
    assert shots_in(page, ".judged") == shot_ids[:0:-1]

    page.get_by_role("link", name="Rejected").click()
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(page.locator(".summary")).to_contain_text("0 rejected shots")
    assert all(judgments(module_db).values())
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".summary")).to_contain_text("1 rejected shot")


def test_a_topic_is_renamed_and_deleted(page, topic, module_db):
    open_topic(page)
    page.keyboard.press("1")
    page.get_by_label("Rename or delete").click()
    page.get_by_label("Name", exact=True).fill("flag 2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="flag 2")).to_be_visible()
    expect_counts(page, accepted=1, judged=1)
    page.get_by_label("Rename or delete").click()
    page.get_by_role("button", name="Delete the topic").click()
    expect(page.get_by_role("dialog")).to_contain_text("1 judgment(s)")
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.get_by_text("No topics yet")).to_be_visible()


def test_an_example_joins_the_topic_of_another_case_and_never_leaves_only_negatives(page, module_db):
    module_db.execute("SELECT reel.add_example('lamp', %s::bigint)", [keyframe_of(module_db, 2)])
    page.goto(f"#search?keyframe={keyframe_of(module_db, 7)}")
    page.get_by_role("button", name="Add to a topic").click()
    page.get_by_label("what it is not").check()
    page.get_by_label("Topic", exact=True).fill("door")
    page.get_by_role("button", name="Add and judge").click()
    expect(page.get_by_role("alert")).to_contain_text("only negative examples")
    page.get_by_label("Topic", exact=True).fill("Lamp")
    page.get_by_role("button", name="Add and judge").click()
    expect(page.get_by_label("Remove this example")).to_have_count(1)
    assert module_db.execute("SELECT topic, examples FROM reel.topic_contents").fetchall() == [("lamp", 2)]
