"""The wheel is enough to run: away from the checkout, on the newest supported Python, with the libraries it resolves.

The other tests use the Python that made .venv, and an older Python gets older libraries.
"""

import asyncio
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import av
import pytest
import rattler
from filelock import FileLock
from packaging.specifiers import SpecifierSet
from PIL import Image

from pgreel.database.server.places import Places, readable_by_all
from support.archive import clip
from support.command import Pgreel
from support.footage import take

ROOT = Path(__file__).parents[2]
SUPPORTED = SpecifierSet(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["requires-python"])
NEWEST = [*SUPPORTED.filter(f"3.{minor}" for minor in range(100))][-1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def install_python(prefix):
    """From conda-forge, through the downloads that the embedded server shares."""
    cache = Places.default().cache

    async def install():
        gateway = rattler.Gateway(cache_dir=cache / "packages" / "index")
        specs, machine = [f"python={NEWEST}", "pip"], rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, gateway=gateway, virtual_packages=machine)
        await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)

    with readable_by_all(), FileLock(cache / "lock"):
        asyncio.run(install())
    return prefix / "bin" / "python"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = shutil.copytree(ROOT, folder / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    run(sys.executable, "-m", "build", "--wheel", source)
    python = install_python(folder / "python")
    (wheel,) = source.glob("dist/*.whl")
    install = python, "-m", "pip", "install", "--quiet", "--no-compile"
    run(*install, "--only-binary", ":all:", wheel)  # A user needs no compiler.
    run(*install, f"{wheel}[demo]", "hypothesis", "pytest")
    shutil.rmtree(source)
    yield python
    shutil.rmtree(folder)


def test_it_loads_searches_and_cuts(python, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pgreel = Pgreel(PGREEL_HOME=tmp_path / "home")
    pgreel.program = [python.with_name("pgreel")]
    clip(tmp_path / "clip.mp4", 1, frames=60)
    Image.fromarray(take(101, 60, 160, 96)[30]).save("query.png")
    try:
        pgreel("load", "clip.mp4", "--features", "color,highlights,text")
        assert pgreel.rows("sql", "SELECT status FROM reel.videos") == [{"status": "loaded"}]
        for method in "object", "color", "layout", "frame":
            assert pgreel.rows("search", "query.png", "--method", method)[0]["shot_id"] == 2, method
        assert pgreel.rows("search", "--text", "colored shapes", "--sheet", "sheet.jpg")
        pgreel("highlights", "cut", "--length", 2, "--output", "reel.mp4")
        pgreel("highlights", "cut", "--length", 2, "--output", "reel.edl")
        (kept,) = pgreel.rows("highlights", "match", "--raw", "default", "--timeline", "reel.edl")
        assert kept["kept_s"] == pytest.approx(2)
    finally:
        pgreel("db", "stop")
    with av.open("reel.mp4") as reel:
        assert sum(1 for _ in reel.decode(video=0)) == 50


def test_the_decoder_passes_its_tests(python):
    tests = [ROOT / "tests" / "media" / f"test_{name}.py" for name in ("files", "pictures", "times")]
    plugins = "--noconftest", "-p", "fixtures.shared", "-p", "no:cacheprovider"
    run(python, "-m", "pytest", *plugins, "--quiet", *tests)
