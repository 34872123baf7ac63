"""What the page does with the feature `text`, on the real model."""

import re

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from support.footage import write_video
from support.review_page import copied_rows
from support.rows import add_video


@pytest.fixture(scope="module", autouse=True)
def shapes(module_db, module_pgreel, tmp_path_factory):
    """Six seconds of a red disc, then six of a blue square. Another video lacks the feature."""
    red, blue = (np.full((180, 240, 3), gray, np.uint8) for gray in (255, 160))
    cv2.circle(red, (120, 90), 60, (230, 0, 0), -1)
    cv2.rectangle(blue, (15, 15), (115, 115), (0, 0, 230), -1)
    path = write_video(tmp_path_factory.mktemp("shapes") / "shapes.mp4", [red] * 30 + [blue] * 30, 5)
    module_pgreel("load", path, "--features", "highlights,text", "--jobs", 1)
    add_video(module_db, features=["highlights"])


def test_highlights_follow_a_phrase(page):
    page.goto("#highlights")
    for phrase, start in ("a blue square", "0:0[6-8]"), ("a red circle", "0:0[0-2]"):
        page.get_by_label("Phrase").fill(phrase)
        with page.expect_response(lambda response: "/curve" in response.url and "phrase" in response.url) as curve:
            page.keyboard.press("Enter")
        assert curve.value.ok
        expect(page.locator("main:not([inert]) .moment .about").first).to_contain_text(re.compile(start))
        expect(page.locator(".notice")).to_contain_text("without the feature text")


@pytest.mark.parametrize("query", ["phrase=a+red+circle", "keyframe=1&method=layout"])
def test_a_place_leaves_out_footage_without_the_feature(page, module_db, query):
    page.goto(f"#search?{query}&place=outdoor")
    expect(page.locator(".left-out", has_text="without the feature text")).to_have_count(1)
    outdoor = "SELECT shot_id FROM reel.shot_places(video_ids => '{1}') WHERE place = 'outdoor'"
    assert {row.shot_id for row in copied_rows(page, module_db)} == {row.shot_id for row in module_db.execute(outdoor)}
