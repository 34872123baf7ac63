"""The example notebook in IPython, and the report in a browser."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from support.browser import chromium

NOTEBOOK = Path(__file__).parents[2] / "docs" / "examples" / "screen_time.ipynb"
TOPIC = "@</title><script>document.title='hacked'</script>\" {{7*7}}"


def test_the_notebook_goes_from_an_image_to_a_report_with_pictures(archive, archive_db, tmp_path, monkeypatch):
    cells = [
        "".join(cell["source"]) for cell in json.loads(NOTEBOOK.read_text())["cells"] if cell["cell_type"] == "code"
    ]
    assert sum(len(cell.splitlines()) for cell in cells) < 20
    shutil.copy(archive.folder / "thing.png", tmp_path / "logo.png")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGREEL_DSN", archive.dsn)
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # The shell replaces it.
    shell = InteractiveShell.instance()
    try:
        with capture_output() as captured:
            for cell in cells:
                shell.run_cell(cell, store_history=True).raise_error()
        shell.user_ns["engine"].dispose()
    finally:
        InteractiveShell.clear_instance()
    assert archive_db.execute("SELECT FROM reel.topic_checks WHERE topic = 'logo'").rowcount
    [row] = shell.user_ns["report"].to_dict("records")
    assert row["path"].endswith(archive.hostile) and row["seconds"] == pytest.approx(2)
    assert (row["size"], row["x"], row["y"]) == pytest.approx((128 * 96 / (320 * 180), 0.7, 0.38), abs=0.08)
    assert sum(output.data.get("text/html", "").count('<img src="data:image/jpeg') for output in captured.outputs) == 1


def test_the_report_has_the_figures_and_keeps_names_text(archive, archive_db, tmp_path):
    archive_db.execute("SELECT reel.add_topic(%s, '<i>described</i>')", [TOPIC])
    archive_db.execute("SELECT reel.add_example(%s, %b::bytea)", [TOPIC, (archive.folder / "thing.png").read_bytes()])
    with_failure = """INSERT INTO reel.files (collection, relative_path, status) VALUES ('default', 'x', 'failed')
                      RETURNING video_id"""
    failed = archive_db.execute(with_failure).fetchone()
    options = "--output", tmp_path / "a.html", "--csv", tmp_path / "a.csv", "--format", "csv"
    printed = archive.pgreel("report", TOPIC, *options).stdout
    archive_db.execute("DELETE FROM reel.files WHERE video_id = %s", list(failed))

    assert (tmp_path / "a.csv").read_text() == printed
    [row] = csv.DictReader(io.StringIO(printed))
    assert (row["topic"], float(row["start_s"]), float(row["seconds"])) == (f"'{TOPIC}", 2, 2)
    with chromium() as browser:
        page, requests = browser.new_page(), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto((tmp_path / "a.html").as_uri())
        assert page.title() == f"Screen time: {TOPIC}" and page.locator("h2").inner_text() == TOPIC
        assert page.locator("script, i").count() == 0 and len([url for url in requests if url[:5] != "data:"]) == 1
        name, seconds, share, _, position, _, length = page.locator(".videos td").all_inner_texts()
        assert (name, seconds, share, position, length) == (archive.hostile, "2.0", "33.3%", "right", "0:06")
        line, bar = (page.locator(each).bounding_box() for each in (".timeline", ".timeline a"))
        assert ((bar["x"] - line["x"]) / line["width"], bar["width"] / line["width"]) == pytest.approx(
            (1 / 3, 1 / 3), abs=0.01
        )
        assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [256]
        assert "may be missing" in page.locator(".warning").inner_text()
        with page.expect_download() as download:
            page.get_by_text("Download the rows").click()
        assert download.value.path().read_text("utf-8-sig") == printed


def test_a_report_on_an_unknown_topic_writes_nothing(archive, tmp_path):
    assert "no topic" in archive.pgreel("report", "absent", "--output", tmp_path / "a.html", status=2).stderr
    assert not list(tmp_path.iterdir())
