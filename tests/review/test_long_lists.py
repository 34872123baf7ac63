"""Lists that are longer than a page."""

import pytest
from playwright.sync_api import expect

from pgreel.database.connection import scalar
from support.rows import add_video


@pytest.fixture(scope="module")
def long_video(module_db):
    for number in range(80):  # Names repeat across roots, and a page may end between two.
        add_video(module_db, [1], name=f"{number // 5:02}.mp4")
    video = add_video(module_db, [1] * 20_000, collection="long")
    module_db.execute("ANALYZE")
    return video


def scrolled_cards(page, count):
    script = "(count) => { scrollTo(0, 1e6); return document.querySelectorAll('.grid .card').length >= count }"
    page.wait_for_function(script, arg=count)
    return page.locator(".grid .card")


def test_scrolling_shows_every_video_once(page, module_db, long_video):
    page.goto("#browse?collection=default")
    links = scrolled_cards(page, 80).evaluate_all("cards => cards.map((card) => card.hash)")
    videos = module_db.execute("SELECT video_id FROM reel.videos WHERE collection = 'default' ORDER BY 1")
    assert links == [f"#browse?video={video_id}" for (video_id,) in videos]


def test_back_returns_to_the_same_place_in_a_long_video(page, long_video):
    page.goto(f"#browse?video={long_video.video_id}")
    assert scrolled_cards(page, 100).count() < 400
    page.evaluate("scrollTo(0, 3000)")
    page.wait_for_function("() => history.state?.scrolled === 3000")
    page.get_by_role("link", name="Judge").click()
    expect(page.get_by_text("No topics yet")).to_be_visible()
    page.go_back()
    page.wait_for_function("() => scrollY === 3000")


def test_a_page_reads_only_its_own_rows(module_db, long_video):
    rows_read = """SELECT sum(pg_stat_get_xact_tuples_returned(oid)) FROM pg_class
                   WHERE relnamespace = 'reel'::regnamespace AND relname ~ '^(shots|keyframes)'"""
    with module_db.transaction():
        before = scalar(module_db, rows_read)
        cards = scalar(module_db, "SELECT reel._browse_shots(%s, 15000, 36)", [long_video.video_id])
        module_db.execute("SELECT reel._overview(), reel._browse_collections('', 36)")
        module_db.execute("SELECT reel._shot_details(%s)", [long_video.shot_ids[15000]])
        assert scalar(module_db, rows_read) - before < 1000
    assert [card["number"] for card in cards] == list(range(15001, 15037))


def test_a_long_videos_curve_has_a_thousand_points_and_keeps_its_peak(module_db, long_video):
    with module_db.transaction(force_rollback=True):
        module_db.execute(
            """WITH moments AS (INSERT INTO reel.moments (video_id, start_s, end_s)
                                SELECT video_id, start_s, end_s FROM reel.shots WHERE video_id = %s RETURNING *)
               INSERT INTO reel.moment_motion SELECT moment_id, (start_s = 12345)::integer FROM moments""",
            [long_video.video_id],
        )
        points = scalar(module_db, "SELECT reel._score_curve('motion', %s)", [long_video.video_id])
    assert len(points) == 1000 and points == sorted(points)
    assert max(points, key=lambda point: point[1])[0] == 12345.5


def test_the_filter_finds_a_name_whose_accents_a_mac_has_split_off(module_db):
    with module_db.transaction(force_rollback=True):
        video = add_video(module_db, collection="mac", name="Cafe\u0301.mp4")
        found = scalar(module_db, "SELECT reel._browse_videos('mac', false, 'caf\u00e9', 0, 36)")
    assert [card["video_id"] for card in found] == [video.video_id]
