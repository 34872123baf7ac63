"""Acting on the review page, and reading it."""

from playwright.sync_api import expect


def drag(page, holder, area, box):
    """Drag a box that is given in pixels of the frame."""
    frame = holder.locator(".frame")
    frame.scroll_into_view_if_needed()
    shown = frame.bounding_box()
    scale = shown["width"] / area[2]
    x, y = shown["x"] + (box[0] - area[0]) * scale, shown["y"] + (box[1] - area[1]) * scale
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + box[2] * scale, y + box[3] * scale, steps=3)
    page.mouse.up()


def shots_in(page, selector):
    cards = page.locator(f"{selector} [data-shot]")
    expect(cards.first).to_be_visible()
    return cards.evaluate_all("cards => cards.map((card) => Number(card.dataset.shot))")


def copied_rows(page, db):
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#toast")).to_have_text("Copied")
    return db.execute(page.evaluate("navigator.clipboard.readText()")).fetchall()


def downloaded(page, name="Download"):
    with page.expect_download() as download:
        page.get_by_role("button", name=name).click()
    return download.value.path()


def played(page):
    """Wait until the player has played and stopped by itself; give the range of its own time that it played."""
    script = """() => { const video = document.querySelector('.screen video');
                        return video?.paused && video.played.length && [video.played.start(0), video.played.end(0)] }"""
    return page.wait_for_function(script).json_value()
