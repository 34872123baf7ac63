"""The page before anything is loaded."""

import pytest
from playwright.sync_api import expect


@pytest.mark.parametrize(
    ("view", "advice"),
    [("browse", "pgreel load"), ("judge", "No topics"), ("search", "pgreel load"), ("highlights", "pgreel load")],
)
def test_an_empty_database_says_how_to_begin(page, view, advice):
    page.goto(f"#{view}")
    expect(page.locator(".empty")).to_contain_text(advice)
