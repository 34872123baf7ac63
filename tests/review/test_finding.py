"""Finding files and words, and what a search leaves out."""

import re

import pytest
from playwright.sync_api import expect

from support.review_footage import FLAGS, keyframe_of, open_topic, shot_of, video_named
from support.review_page import copied_rows, downloaded, drag, played, shots_in
from support.rows import add_video

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")


def test_names_are_found_by_their_words_in_all_collections_and_told_apart(page, module_db):
    for day in "day1", "day2":
        add_video(module_db, collection="rows", name=f"{day}/DCIM/Sintel_trailer.mp4")
    page.goto("#browse")
    page.get_by_label("Filter by name").fill("sintel trailer ")
    expect(page.locator(".name")).to_have_text(["day1/…/Sintel_trailer.mp4", "day2/…/Sintel_trailer.mp4"])


def test_footage_without_the_feature_is_left_out_and_named(page, topic, module_db):
    add_video(module_db, collection="rows")
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}&box=20,20,80,80")
    expect(page.get_by_label("Match")).to_have_value("object")
    expect(page.locator(".notice")).to_contain_text("1 video of “rows” without the feature object")
    assert [row.shot_id for row in copied_rows(page, module_db)] == shots_in(page, ".results")
    page.goto("#judge")
    page.get_by_role("link", name=topic).click()
    assert len(shots_in(page, ".board")) == 6
    expect(page.locator(".notice")).to_contain_text("--collection 'rows' --features object")
    page.goto("#highlights")
    expect(page.locator(".moment").first).to_be_visible()
    expect(page.locator(".notice")).to_contain_text("without the feature highlights")


def test_a_method_for_whole_frames_does_not_follow_into_a_box_search(page, module_db):
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}&method=layout")
    drag(page, page.locator(".results .card[data-shot]").first, (0, 0, 320, 180), (20, 20, 80, 80))
    expect(page.locator("pre")).to_contain_text(re.compile("box =>.*method => 'object'", re.DOTALL))


def test_spoken_words_are_found_and_the_transcript_follows_the_player(page, module_db):
    lines = """INSERT INTO reel.speech (video_id, start_s, end_s, text)
               VALUES (%(id)s, 5.6, 7.4, 'The <b>lighthouse</b> is dark'), (%(id)s, 12, 13, 'Good night')"""
    module_db.execute(lines, {"id": video_named(module_db, "film.mp4")})
    try:
        page.goto("#search")
        page.get_by_label("Match").select_option("speech")
        page.get_by_label("Phrase").fill("lighthouse")
        page.keyboard.press("Enter")
        assert shots_in(page, ".results") == [shot_of(module_db, 7)]
        page.get_by_role("button", name="Save").click()
        page.get_by_label("Format").select_option("edl")
        assert "00:00:05:15 00:00:07:10" in downloaded(page).read_text()
        page.get_by_text("The <b>lighthouse</b> is dark").click()
        expect(page.locator(".line")).to_have_count(2)
        start_s, end_s = played(page)
        assert start_s < 5.7 and end_s > 7.3
        page.get_by_role("button", name="Good night").click()
        expect(page.locator(".line[aria-current]")).to_contain_text("Good night")
        page.keyboard.press("Space")
        expect(page.get_by_role("dialog").get_by_role("heading")).to_contain_text("Shot 13")
    finally:
        module_db.execute("DELETE FROM reel.speech")


def test_written_words_are_found_with_their_box(page, module_db):
    video = add_video(module_db, collection="rows", features=["screen_text"])
    module_db.execute(
        """INSERT INTO reel.screen_text (video_id, start_s, end_s, time_s, text, box, confidence)
           VALUES (%s, 2, 4, 3, 'NO EXIT', '{10,20,200,50}', 1)""",
        [video.video_id],
    )
    page.goto("#search?phrase=exit&within=screen_text")
    assert shots_in(page, ".results") == video.shot_ids[1:]
    expect(page.locator(".results .said")).to_have_text("NO EXIT")
    expect(page.locator(".results .box")).to_be_visible()
    expect(page.locator(".notice")).to_contain_text("5 videos of “films”")


def test_a_topics_written_words_are_shown_and_fused_with_its_examples(page, topic, module_db):
    film = video_named(module_db, "film.mp4")
    module_db.execute("UPDATE reel.files SET features = features || '{screen_text}' WHERE video_id = %s", [film])
    module_db.execute(
        "INSERT INTO reel.screen_text (video_id, start_s, end_s, text, box) VALUES (%s, 17, 18, 'FLAG', '{1,2,3,4}')",
        [film],
    )
    module_db.execute("SELECT reel.add_written_words(%s, 'flag')", [topic])
    try:
        assert {shot_of(module_db, number) for number in (*FLAGS, 18)} <= set(open_topic(page))
        expect(page.locator(".examples q")).to_have_text("flag")
        expect(page.locator(".notice")).to_contain_text("without the feature screen_text")
    finally:
        module_db.execute("DELETE FROM reel.screen_text")
        module_db.execute("UPDATE reel.files SET features = array_remove(features, 'screen_text')")
