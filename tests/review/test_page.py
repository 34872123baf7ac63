"""The page as a person uses it, on footage that was really loaded."""

import base64
import io
import re
import xml.etree.ElementTree as ET
from contextlib import contextmanager

import av
import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from pgreel.media.footage import SOUND_RATE
from support.footage import scenery, take, write_video
from support.review_page import copied_rows, drag, played, shots_in

MARKUP = '<img src=x onerror=alert(1)> it\'s 100%s & "more" #1?'
FLAGS = {2: (20, 20), 7: (200, 80), 13: (120, 40)}
"""Shot numbers of the film, and where each shows a flag of 80 by 80 pixels."""


def flagged(picture, x, y):
    picture[y : y + 40, x : x + 80], picture[y + 40 : y + 80, x : x + 80] = (255, 0, 255), (0, 255, 0)
    return picture


@pytest.fixture(scope="module", autouse=True)
def footage(tmp_path_factory, module_pgreel):
    folder = tmp_path_factory.mktemp("footage")
    shots = {number: take(number, 25, speed=0) for number in range(1, 21)}
    frames = [flagged(each.copy(), *FLAGS[n]) if n in FLAGS else each for n, shot in shots.items() for each in shot]
    noise = np.random.default_rng(0).normal(size=8 * SOUND_RATE)
    write_video(folder / "film.mp4", frames)
    write_video(folder / "tape.avi", take(30, 200), sound=1e-4 * noise)
    write_video(folder / "stream.ts", take(31, 50)).rename(folder / "misnamed.mp4")
    write_video(folder / f"{MARKUP}.mp4", take(32, 50), sound=0.2 * noise[: 2 * SOUND_RATE])
    Image.fromarray(scenery(33, 180, 320)).save(folder / "still.png")
    (folder / "broken.mp4").write_bytes(b"not a video")
    module_pgreel("load", folder, "--collection", "films", "--features", "color,highlights", "--jobs", 1, status=1)
    other = tmp_path_factory.mktemp("other")
    Image.fromarray(flagged(scenery(34), 100, 60)).save(other / "poster.png")
    module_pgreel("load", other, "--collection", MARKUP, "--features", "color", "--jobs", 1)
    return folder


@pytest.fixture(autouse=True)
def nothing_left_behind(module_db):
    """Set up before the page, so this runs once that is closed."""
    yield
    module_db.execute("SELECT reel.remove_topic(name) FROM reel.topics")
    module_db.execute("SELECT reel.remove_model(name) FROM reel.models WHERE name = 'indoor'")


@pytest.fixture
def topic(module_db):
    module_db.execute("SELECT reel.add_example(%s, %s::bigint, '{20,20,80,80}')", [MARKUP, keyframe_of(module_db, 2)])
    return MARKUP


def video_named(db, name):
    return scalar(db, "SELECT video_id FROM reel.videos WHERE relative_path = %s", [name])


def shot_of(db, number):
    query = "SELECT shot_id FROM reel.shots WHERE video_id = %s AND number = %s"
    return scalar(db, query, [video_named(db, "film.mp4"), number])


def keyframe_of(db, number):
    return scalar(db, "SELECT min(keyframe_id) FROM reel.keyframes WHERE shot_id = %s", [shot_of(db, number)])


def area_of(db, keyframe_id):
    return scalar(db, "SELECT area FROM reel.keyframes WHERE keyframe_id = %s", [keyframe_id])


def judgments(db):
    return dict(db.execute("SELECT shot_id, relevant FROM reel.judgments").fetchall())


def expect_counts(page, accepted, judged):
    """The figures come from the database, so they also say that the judgments are stored."""
    expect(page.locator(".figures")).to_have_text(re.compile(f"^{accepted}accepted{judged}judged"))


@contextmanager
def held_up(db):
    """Keep the server from writing judgments."""
    with db.transaction():
        db.execute("LOCK reel.judgments IN EXCLUSIVE MODE")
        yield


def open_topic(page):
    """Set any route before this: Chromium takes a moment to apply one to a page that is already open."""
    page.goto("#judge")
    page.get_by_role("link", name=MARKUP).click()
    return shots_in(page, ".board")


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
        module_db.execute("SELECT reel.remove_topic(%s)", [topic])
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
