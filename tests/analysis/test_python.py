"""pgreel.connect, pgreel.engine and pgreel.show."""

import subprocess
import sys
import warnings

import numpy as np
import pandas as pd
import pytest
import sqlalchemy
from PIL import Image

import pgreel
from pgreel_extension.images.pictures import read_picture
from pgreel_extension.runtime.errors import InputError
from support.footage import scenery

WARNS = "DO $$ BEGIN RAISE NOTICE 'chatter'; RAISE WARNING 'appearances may be missing'; END $$"


@pytest.fixture(scope="module")
def client(archive):
    with pgreel.connect(archive.dsn) as connection:
        yield connection


def test_importing_loads_no_library():
    code = "import sys, pgreel; print(*{'psycopg', 'numpy', 'PIL', 'sqlalchemy', 'typer'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_an_image_is_a_path_a_pil_image_or_an_array(client, archive):
    path = archive.folder / "thing.png"
    pixels = np.asarray(Image.open(path))
    for image in path, Image.open(path), pixels, pixels / 255, pixels.astype(int), path.read_bytes():
        assert (read_picture(client.execute("SELECT %s", [image]).fetchone()[0]) == pixels).all()
    for box in (0, 0, 128, 96), (0.2, 0, 127.9, np.float32(96)), np.array([0, 0, 128, 96]), [0, 0, 128, 96]:
        [hit] = client.execute("SELECT * FROM reel.search_image(%s, %s, k => 1)", [pixels, box])
        assert (hit.start_s, hit.end_s) == (2, 4)


@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
def test_an_opened_photograph_is_as_upright_as_its_file(client, tmp_path, mode):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(scenery(1)).convert(mode).save(tmp_path / "a.jpg", exif=exif)
    opened, file = client.execute("SELECT %s, %s", [Image.open(tmp_path / "a.jpg"), tmp_path / "a.jpg"]).fetchone()
    assert np.array_equal(read_picture(opened), read_picture(file))


@pytest.mark.parametrize(
    "array", [np.zeros((3, 20, 20)), np.full((9, 9), np.nan), np.full((9, 9), -1), np.zeros((0, 9))]
)
def test_an_array_that_is_no_image_is_refused(client, array):
    with pytest.raises(InputError, match="an image array"):
        client.execute("SELECT %s", [array])


def test_other_values_pass_as_before(client):
    query = "SELECT 2 = ANY (%s::bigint[]) AS same, (%s::reel._scope).collection AS same"
    assert client.execute(query, [np.array([1, 2]), ("a", None, None)]).fetchone() == (True, "a")


def test_a_servers_warning_is_a_python_warning_at_the_users_line(client):
    with pytest.warns(pgreel.ServerWarning, match="may be missing") as caught:
        client.execute(WARNS)
    assert [each.filename for each in caught] == [__file__]
    with warnings.catch_warnings(action="error"), pytest.raises(pgreel.ServerWarning):
        client.execute(WARNS)
    assert client.execute("SELECT 1").fetchone() == (1,)


def test_pandas_gets_images_boxes_and_warnings(archive, monkeypatch):
    monkeypatch.setenv("PGREEL_DSN", archive.dsn)
    engine = pgreel.engine()
    values = {"image": archive.folder / "thing.png", "box": (0, 0, 128.0, 96)}
    query = "SELECT * FROM reel.search_image(%(image)s, %(box)s, 'layout')"
    hits = pd.read_sql(query, engine, params=values)
    assert hits.equals(pd.read_sql(sqlalchemy.text(query % {"image": ":image", "box": ":box"}), engine, params=values))
    with engine.connect() as connection, pytest.warns(pgreel.ServerWarning):
        connection.exec_driver_sql(WARNS)
    assert len(pgreel.show(hits).pictures) == len(pgreel.show(hits, engine).pictures) == len(hits) == 4
    assert (
        len(pgreel.show(hits.iloc[0]).pictures)
        == len(pgreel.show(hits.set_index("video_id")[["score"]], limit=1).pictures)
        == 1
    )
    engine.dispose()


def test_show_takes_rows_in_any_form_and_keeps_names_text(client, archive):
    query = "SELECT *, '<b>bold</b>' AS note, ARRAY[9, 9, 99, 99] AS box FROM reel.shots WHERE number = 2"
    rows = client.execute(query).fetchall()
    forms = client.execute(query), rows, rows[0], [rows[0]._asdict()], pd.DataFrame(rows)
    [page] = {pgreel.show(form, client)._repr_html_() for form in forms}
    assert page.count("<img") == 1 and "&lt;img src=x" in page and "&lt;b&gt;bold" in page and "0:02.0-0:04.0" in page
    assert pgreel.show(client.execute("SELECT reel.crop_box(1, '{20,20,80,40}')")).pictures[0].size == (80, 40)
    assert "No rows" in pgreel.show([])._repr_html_()
    assert "first 2 rows" in pgreel.show(client.execute("TABLE reel.shots"), limit=2)._repr_html_()
    with pytest.raises(InputError, match="rows of a query"):
        pgreel.show(query)
