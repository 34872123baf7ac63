"""The page as a person uses it, on footage that was really loaded."""

import base64
import io
import re

import av
import pytest
from PIL import Image
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.footage import scenery
from support.review_footage import (
    FLAGS,
    MARKUP,
    area_of,
    flagged,
    judgments,
    keyframe_of,
    open_topic,
    shot_of,
    video_named,
)
from support.review_page import copied_rows, drag, played, shots_in

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")


def test_browsing_leads_from_collections_to_scenes_and_shots(page, module_db):
    page.goto("")
    expect(page.get_by_role("link", name="films")).to_contain_text(re.compile("5 videos · 24 shots.*1 failed"))
    page.get_by_role("link", name="films").click()
    expect(page.locator(".grid .card")).to_have_count(5)
    page.get_by_label("Filter by name").fill("FILM")
    expect(page.locator(".grid .card")).to_have_count(1)
    page.get_by_role("link", name="film.mp4").click()
    assert shots_in(page, ".grid") == [shot_of(module_db, number) for number in range(1, 21)]
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")

    query = "SELECT min(number) FROM reel.shots WHERE video_id = %s GROUP BY scene_id ORDER BY 1"
    firsts = [first for (first,) in module_db.execute(query, [video_named(module_db, "film.mp4")])]
    page.get_by_role("link", name="Scenes").click()
    expect(page.locator(".grid a.card")).to_have_count(len(firsts))
    page.locator(".grid a.card").last.click()
    assert shots_in(page, ".grid")[0] == shot_of(module_db, firsts[-1])


def test_a_failed_file_shows_its_reason(page, module_db):
    page.goto("#browse?collection=films")
    page.get_by_role("link", name="Problems").click()
    reason = scalar(module_db, "SELECT error FROM reel.videos WHERE status = 'failed'")
    expect(page.locator(".problems li")).to_have_text(re.compile(f"failed.*broken.mp4{re.escape(reason)}"))


def test_a_dragged_box_is_searched_for_and_its_sql_gives_the_same_hits(page, module_db):
    page.goto(f"#browse?video={video_named(module_db, 'film.mp4')}")
    card = page.locator(f"[data-shot='{shot_of(module_db, 7)}']")
    drag(page, card, area_of(module_db, keyframe_of(module_db, 7)), (200, 80, 80, 80))
    shown = shots_in(page, ".results")
    assert [int(part) for part in re.search("box=(.*)", page.url)[1].split("%2C")] == pytest.approx(
        [200, 80, 80, 80], abs=2
    )
    assert {shot_of(module_db, number) for number in FLAGS} <= set(shown[:4])
    expect(page.locator("dialog")).to_have_count(0)

    rows = copied_rows(page, module_db)
    assert [row.shot_id for row in rows] == shown
    hit = next(row for row in rows if row.shot_id == shot_of(module_db, 13))
    area = area_of(module_db, hit.keyframe_id)
    frame, box = (page.locator(f"[data-shot='{hit.shot_id}'] {part}").bounding_box() for part in (".frame", ".box"))
    scale = area[2] / frame["width"]
    drawn = [area[0] + (box["x"] - frame["x"]) * scale, area[1] + (box["y"] - frame["y"]) * scale]
    assert [*drawn, box["width"] * scale, box["height"] * scale] == pytest.approx(hit.box, abs=2)


def test_a_dropped_image_is_searched_upright_and_can_be_filtered(page, module_db):
    turned, tags = io.BytesIO(), Image.Exif()
    tags[0x0112] = 6
    Image.fromarray(flagged(scenery(50), 120, 50)).rotate(90, expand=True).save(turned, "JPEG", exif=tags, quality=95)
    page.goto("#search")
    drop = """(data) => { const dataTransfer = new DataTransfer();
                          const bytes = Uint8Array.from(atob(data), (c) => c.charCodeAt(0));
                          dataTransfer.items.add(new File([bytes], 'a.jpg'));
                          dispatchEvent(new DragEvent('drop', { dataTransfer, cancelable: true })) }"""
    page.evaluate(drop, base64.b64encode(turned.getvalue()).decode())
    drag(page, page.locator(".query"), (0, 0, 320, 180), (120, 50, 80, 80))
    expect(page.locator("pre")).to_contain_text("box =>")
    assert {shot_of(module_db, number) for number in FLAGS} <= set(shots_in(page, ".results")[:4])

    page.get_by_label("Collection").select_option(MARKUP)
    expect(page.locator(".results [data-shot]")).to_have_count(1)
    page.reload()
    assert [row.collection for row in copied_rows(page, module_db)] == [MARKUP]


def test_results_can_be_kept_to_indoor_or_outdoor_shots(page, module_db):
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}&collection=films")
    expect(page.get_by_label("Place")).to_be_disabled()
    module_db.execute("SELECT reel.train_indoor(threshold => -11.5)")
    page.reload()
    for place, name in ("indoor", "tape.avi"), ("outdoor", f"{MARKUP}.mp4"):
        page.get_by_label("Place").select_option(place)
        expect(page.locator(".results .caption > :first-child")).to_have_text([name])
    assert [row.video_id for row in copied_rows(page, module_db)] == [video_named(module_db, name)]


def test_a_file_that_is_no_image_is_refused_with_the_reason(page):
    page.goto("#search")
    page.locator("input[type=file]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": b"<html>"})
    expect(page.locator("#toast")).to_contain_text("not an image")


def test_pasting_a_spreadsheets_cell_into_a_field_is_no_search_for_its_picture(page):
    page.goto("#search")
    paste = """(field, text) => {
        const clipboardData = new DataTransfer();
        clipboardData.items.add(new File(["cell"], "image.png"));
        if (text) clipboardData.setData("text/plain", text);
        return field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
    }"""
    assert page.get_by_label("Phrase").evaluate(paste, "a red door")
    assert not page.get_by_label("Phrase").evaluate(paste, "")


def test_a_phrase_without_the_text_feature_says_what_to_load(page):
    page.goto("#search")
    page.get_by_label("Phrase").fill(MARKUP)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("--features text")
    expect(page.get_by_label("Phrase")).to_have_value(MARKUP)


def test_names_stay_text(page, topic, module_db):
    for view in (
        "#browse",
        "#browse?collection=films",
        f"#browse?video={video_named(module_db, MARKUP + '.mp4')}",
        "#judge",
    ):
        page.goto(view)
        page.reload()
        expect(page.locator("main")).to_contain_text(MARKUP)
        expect(page.locator("img[src=x]")).to_have_count(0)


def test_a_search_becomes_a_topic(page, module_db):
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}&box=20,20,80,80")
    page.get_by_role("button", name="Add to a topic").click()
    page.get_by_label("Topic", exact=True).fill("flag")
    page.keyboard.press("Enter")
    assert len(shots_in(page, ".board")) == 6
    example = module_db.execute("SELECT topic, keyframe_id, box FROM reel.examples").fetchone()
    assert example == ("flag", keyframe_of(module_db, 2), [20, 20, 80, 80])
    assert not judgments(module_db)


def test_an_image_joins_a_topic_as_a_negative_example_and_can_be_removed(page, topic, module_db, footage):
    page.goto("#search")
    page.locator("input[type=file]").set_input_files(footage / "still.png")
    page.get_by_role("button", name="Add to a topic").click()
    page.get_by_label("Topic", exact=True).fill(topic)
    page.get_by_label("what it is not").check()
    page.get_by_role("button", name="Add and judge").click()
    example = page.locator(".examples .card", has_text="not this")
    expect(example.locator("img")).to_have_js_property("naturalHeight", 320)
    assert scalar(module_db, "SELECT image FROM reel.examples WHERE negative") == (footage / "still.png").read_bytes()
    page.once("dialog", lambda question: question.accept())
    example.get_by_label("Remove this example").click()
    expect(example).to_have_count(0)
    assert scalar(module_db, "SELECT count(*) FROM reel.examples") == 1


def test_leaving_a_view_drops_the_shot_or_image_that_it_was_opening(page, module_db):
    for route in "shots/*", "images":
        page.route(f"**/api/{route}", lambda unanswered: None)
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}")
    with page.expect_request("**/api/shots/*") as shot:
        page.locator("[data-shot]").first.click()
    with page.expect_request("**/api/images") as image:
        page.locator("input[type=file]").set_input_files({"name": "a.png", "mimeType": "image/png", "buffer": b"a"})
    with (
        page.expect_event("requestfailed", lambda request: request == shot.value),
        page.expect_event("requestfailed", lambda request: request == image.value),
    ):
        page.get_by_role("link", name="Browse").click()


def test_a_failed_search_can_be_tried_again(page):
    page.goto("#search?phrase=a")
    expect(page.get_by_role("alert")).to_be_visible()
    with page.expect_request("**/api/search?*"):
        page.get_by_label("Phrase").press("Enter")


def test_a_shot_plays_from_its_start_to_its_end(page, module_db):
    page.goto(f"#browse?video={video_named(module_db, 'film.mp4')}")
    page.locator(f"[data-shot='{shot_of(module_db, 7)}']").click()
    start_s, end_s = played(page)
    assert start_s == pytest.approx(6, abs=0.02) and 6.9 < end_s < 9
    expect(page.get_by_text("preview")).to_be_hidden()
    page.get_by_role("button", name="Search this frame").click()
    expect(page.locator("pre")).to_contain_text("reel.search_image")
    assert shots_in(page, ".results")[0] == shot_of(module_db, 7)


@pytest.mark.parametrize(("name", "length"), [("tape.avi", "0:08"), ("misnamed.mp4", "0:02")])
def test_footage_that_the_browser_cannot_play_previews_to_its_end(page, module_db, name, length):
    page.goto(f"#browse?video={video_named(module_db, name)}")
    page.locator("[data-shot]").click()
    expect(page.get_by_text("preview")).to_be_visible()
    expect(page.locator(".clock")).to_have_text(re.compile(f"(0:0{int(length[-1]) - 1}|{length}) / {length}"))
    assert played(page)[1] > 1.8


def test_a_still_opens_as_its_whole_file(page):
    page.goto("#browse?collection=films")
    page.get_by_role("button", name="still.png").click()
    expect(page.locator("dialog img[src$=still]")).to_have_js_property("naturalHeight", 320)


def test_a_moved_file_is_reported_and_its_pictures_still_show(page, module_db, footage):
    moved = (footage / "film.mp4").rename(footage / "elsewhere")
    try:
        page.goto(f"#browse?video={video_named(module_db, 'film.mp4')}")
        expect(page.get_by_role("alert")).to_contain_text("film.mp4 is missing")
        page.locator("[data-shot]").first.click()
        expect(page.locator("dialog").get_by_role("alert")).to_contain_text("pgreel roots set")
        page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")
    finally:
        moved.rename(footage / "film.mp4")


def test_a_moment_plays_above_its_curve_and_the_reel_downloads(page, module_db):
    video_id = video_named(module_db, "film.mp4")
    moments = module_db.execute("SELECT * FROM reel.highlights(video_ids => %s::bigint[])", [[video_id]]).fetchall()
    page.goto(f"#highlights?video={video_id}")
    expect(page.locator(".moment")).to_have_count(len(moments))
    expect(page.get_by_role("img", name="Score over time")).to_be_visible()
    page.locator(".moment").nth(1).click()
    start_s, end_s = played(page)
    assert start_s == pytest.approx(moments[1].start_s, abs=0.02) and end_s > moments[1].end_s - 0.1

    assert len(set(page.get_by_title("Score", exact=True).all_inner_texts())) > 1

    page.locator(".moment").first.click()
    page.wait_for_function("() => document.querySelector('.theater video')?.paused === false")
    page.get_by_role("button", name="Make a reel").click()
    assert page.locator(".theater video").evaluate("video => video.paused")
    page.get_by_label("Length").fill("3")
    page.get_by_role("button", name="Make it").click()
    page.wait_for_function("() => document.querySelector('dialog video')?.currentTime > 0")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    with av.open(download.value.path()) as reel:
        assert reel.duration / av.time_base == pytest.approx(3, abs=1)


def test_no_view_is_wider_than_a_phone(page, topic, module_db):
    page.set_viewport_size({"width": 360, "height": 740})
    open_topic(page)
    views = {
        page.url: ".board [data-shot]",
        "#browse": ".collection",
        "#browse?collection=films&problems=true": ".problems",
        f"#browse?video={video_named(module_db, MARKUP + '.mp4')}": ".grid [data-shot]",
        f"#search?keyframe={keyframe_of(module_db, 2)}": ".results [data-shot]",
        "#highlights?collection=films": ".moment",
    }
    for view, content in views.items():
        page.goto(view)
        expect(page.locator(content).first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
