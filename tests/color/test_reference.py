"""Descriptors and distances against the values of the MPEG-7 reference software, all through SQL."""

import json

import numpy as np
import pytest


@pytest.fixture(scope="module")
def oracle(shared_data, module_db):
    oracle = json.loads((shared_data / "mpeg7" / "oracle.json").read_text())
    module_db.execute("CREATE TEMPORARY TABLE images (n integer, image bytea)")
    for n, name in enumerate(oracle["order"]):
        image = (shared_data / "mpeg7" / oracle["images"][name]["file"]).read_bytes()
        module_db.execute("INSERT INTO images VALUES (%s, %s)", [n, image])
    module_db.execute(
        """CREATE TEMPORARY TABLE described AS
           SELECT n, reel.dominant_color(image) AS colors, reel.color_layout(image) AS short,
                  reel.color_layout(image, 64, 64) AS long, reel.color_layout(image, 64, 28) AS middle FROM images"""
    )
    return oracle


def test_descriptors_equal_the_reference(module_db, oracle):
    rows = module_db.execute("SELECT to_json(colors) AS colors, short, middle, long FROM described ORDER BY n")
    for name, row in zip(oracle["order"], rows, strict=True):
        y, cb, cr = (oracle["images"][name]["cld_xm"][channel] for channel in ("y", "cb", "cr"))
        assert row.colors == oracle["images"][name]["dcd_xm"], name
        assert row.short == y[:6] + cb[:3] + cr[:3], name
        assert row.middle == y + cb[:28] + cr[:28], name
        assert row.long == y + cb + cr, name


@pytest.mark.parametrize(
    ("key", "call", "tolerance"),
    [
        ("cld_xm_6_3", "color_layout_distance(a.short, b.short)", 1e-4),
        ("cld_xm_6_3", "color_layout_distance(a.short, b.middle)", 1e-4),
        ("cld_xm_64_64", "color_layout_distance(a.long, b.long)", 1e-4),
        ("dcd_xm_plain", "dominant_color_distance_mpeg7(a.colors, b.colors)", 1e-5),
        ("dcd_xm_coherency", "dominant_color_distance_mpeg7(a.colors, b.colors, coherency => true)", 1e-5),
        ("dcd_xm_variance", "dominant_color_distance_mpeg7(a.colors, b.colors, variances => true)", 1e-9),
    ],
)
def test_distances_equal_the_reference(module_db, oracle, key, call, tolerance):
    rows = module_db.execute(f"SELECT reel.{call} FROM described a, described b ORDER BY a.n, b.n").fetchall()
    np.testing.assert_allclose(np.ravel(rows), np.ravel(oracle["distances"][key]), rtol=0, atol=tolerance)
