"""The player, its address, and the page under a finger."""

import re

import av
import numpy as np
import pytest
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.footage import take
from support.review_footage import keyframe_of, open_topic, shot_of, video_named
from support.review_page import drag, played, shots_in

pytestmark = pytest.mark.usefixtures("footage", "nothing_left_behind")

PLAYING = "() => document.querySelector('.screen video')?.paused === false"
SMALL_CONTROLS = """() =>
    [...document.querySelectorAll('button, a.button, .tabs a, select, input:not([type=checkbox]), .tick')]
    .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 44)
    .map((each) => each.outerHTML.slice(0, 120))"""


def test_an_open_shot_has_an_address_and_back_returns_to_the_results(page, module_db):
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}")
    first = page.locator(".results [data-shot]").first.element_handle()
    first.click()
    title = page.get_by_role("dialog").get_by_role("heading")
    expect(title).to_contain_text("Shot 2 ")
    page.go_back()
    expect(title).to_have_count(0)
    assert first.evaluate("card => card.isConnected")
    page.go_forward()
    page.reload()
    expect(title).to_contain_text("Shot 2 ")
    page.keyboard.press("Escape")
    page.wait_for_function("() => location.hash.startsWith('#search') && !location.hash.includes('shot=')")


def test_a_hit_in_a_long_take_starts_at_its_match(page, module_db):
    query = "SELECT * FROM reel.keyframes WHERE video_id = %s ORDER BY time_s DESC"
    keyframe = module_db.execute(query, [video_named(module_db, "tape.avi")]).fetchone()
    assert keyframe.time_s > 3
    page.goto(f"#search?keyframe={keyframe.keyframe_id}&box=40,40,100,80")
    with page.expect_request("**/preview?*") as preview:
        page.locator(f"[data-shot='{keyframe.shot_id}']").click()
    assert float(re.search("start_s=([0-9.]+)", preview.value.url)[1]) == keyframe.time_s
    expect(page.locator(".timeline .match")).to_be_visible()
    expect(page.locator(".strip .match .box")).to_be_visible()


def test_space_pauses_and_frames_are_stepped_into_the_next_shot(page, module_db):
    page.goto(f"#browse?video={video_named(module_db, 'tape.avi')}")
    page.locator("[data-shot]").click()
    page.locator(".strip .card").first.click()
    page.wait_for_function(PLAYING)
    page.keyboard.press("Space")
    expect(page.locator(".screen video")).to_have_js_property("paused", True)
    expect(page.locator(".screen")).not_to_have_attribute("aria-busy", "true")
    paused_at = int(page.locator(".frame-number").text_content().split()[1])
    page.keyboard.press(",")
    expect(page.locator(".frame-number")).to_have_text(f"frame {paused_at - 1}")

    page.goto(f"#browse?shot={shot_of(module_db, 8)}")
    expect(page.get_by_role("dialog").get_by_role("heading")).to_contain_text("Shot 8 ")
    played(page)
    frame = page.locator(".frame-number")
    for number in range(first := int(frame.text_content().split()[1]) + 1, max(first + 1, 202)):
        page.keyboard.press(".")
        expect(frame).to_have_text(f"frame {number}")
    title = page.get_by_role("dialog").get_by_role("heading")
    expect(title).to_contain_text(re.compile("Shot (9|1[0-9]) "))
    last = int(frame.text_content().split()[1])
    page.get_by_label("One frame back").click()
    expect(frame).to_have_text(f"frame {last - 1}")
    page.keyboard.press("r")
    page.wait_for_function(PLAYING)


def test_a_box_is_drawn_on_the_paused_picture_and_by_keyboard(page, module_db):
    page.goto(f"#browse?shot={shot_of(module_db, 7)}")
    played(page)
    drag(page, page.locator(".screen"), (0, 0, 320, 180), (200, 80, 80, 80))
    assert shot_of(module_db, 13) in shots_in(page, ".results")[:4]
    x, y, width, height = map(int, re.search("box=([0-9%C]+)", page.url)[1].split("%2C"))
    assert [x, y, width, height] == pytest.approx([200, 80, 80, 80], abs=2)
    for key in "b", *["ArrowLeft"] * 5, *["Shift+ArrowUp"] * 5, "Enter":
        page.keyboard.press(key)
    expect(page.locator("pre")).to_contain_text(f"{{{x - 32},{y},{width},{height - 18}}}")


def test_sound_that_browsers_lack_plays_through_a_preview(page, module_db, module_pgreel, tmp_path):
    with av.open(tmp_path / "dolby.mp4", "w") as file:
        video, sound = file.add_stream("libx264", rate=25), file.add_stream("ac3", rate=48_000, layout="mono")
        video.height, video.width = 180, 320
        for picture in take(40, 25):
            file.mux(video.encode(av.VideoFrame.from_ndarray(picture, "rgb24")))
        samples = av.AudioFrame.from_ndarray(np.sin(np.arange(48_000, dtype=np.float32) / 9)[None], "fltp", "mono")
        samples.sample_rate, samples.pts = 48_000, 0
        file.mux(video.encode() + sound.encode(samples) + sound.encode())
    module_pgreel("load", tmp_path, "--collection", "rows", "--features", "color", "--jobs", 1)
    page.goto(f"#browse?video={video_named(module_db, 'dolby.mp4')}")
    page.locator("[data-shot]").click()
    played(page)
    assert page.locator(".screen video").evaluate("video => video.webkitAudioDecodedByteCount") > 0

    page.goto(f"#browse?shot={shot_of(module_db, 7)}")
    expect(page.get_by_label("Sound on or off")).to_be_disabled()


def test_a_phone_scrolls_the_keyframes_and_has_large_controls(browser, address, topic, module_db):
    phone = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
    with browser.new_context(base_url=address, **phone) as context:
        page = context.new_page()
        open_topic(page)
        assert page.evaluate(SMALL_CONTROLS) == []
        shot_id = scalar(module_db, "SELECT shot_id FROM reel.keyframes GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")
        page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}&shot={shot_id}")
        strip = page.locator(".strip")
        strip.evaluate("strip => (strip.style.gridAutoColumns = '400px')")
        assert page.evaluate(SMALL_CONTROLS) == []

        touch, y = context.new_cdp_session(page), strip.bounding_box()["y"] + 30
        for kind, x in [("touchStart", 300), *(("touchMove", x) for x in range(280, 100, -20)), ("touchEnd", None)]:
            points = [] if x is None else [{"x": x, "y": y + (300 - x) / 15}]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        page.wait_for_function("() => document.querySelector('.strip').scrollLeft > 20")
        assert "box=" not in page.url


def test_every_match_fits_its_list(page, module_db):
    page.set_viewport_size({"width": 1280, "height": 720})
    page.goto(f"#search?keyframe={keyframe_of(module_db, 2)}")
    fits = (
        "list => { const room = list.offsetWidth; list.style.width = 'max-content'; return list.offsetWidth <= room }"
    )
    assert page.get_by_label("Match").evaluate(fits)


def test_a_kept_preview_is_refused_once_its_collection_is_hidden(page, module_db, module_admin):
    preview = f"api/videos/{video_named(module_db, 'tape.avi')}/preview?start_s=0&length_s=1"
    assert page.request.get(preview).ok
    module_admin.execute("SELECT reel.hide_collection('films', 'reel_analyst')")
    try:
        assert "no loaded video" in page.request.get(preview).text()
    finally:
        module_admin.execute("SELECT reel.reveal_collection('films', 'reel_analyst')")
