"""What is installed, away from the checkout, is enough to run."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from PIL import Image

from support.archive import clip
from support.command import Pgreel
from support.footage import take

ROOT = Path(__file__).parents[2]


def test_a_wheel_loads_and_searches(tmp_path):
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "*.egg-info", "build"))
    subprocess.run([sys.executable, "-m", "build", "--wheel", source], check=True, capture_output=True)
    # Only pgreel is installed afresh. A plain path does not run the .pth file that leads to the checkout.
    environment = tmp_path / "venv"
    venv.create(environment, with_pip=True)
    next(environment.glob("lib/*/site-packages")).joinpath("borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = [environment / "bin/pip", "install", "--no-deps", "--ignore-installed", *source.glob("dist/*.whl")]
    subprocess.run(install, check=True, capture_output=True)
    shutil.rmtree(source)

    def pgreel(*arguments):
        variables = Pgreel(PGREEL_HOME=tmp_path / "home").environment
        return subprocess.check_output([environment / "bin/pgreel", *arguments], env=variables, cwd=tmp_path, text=True)

    clip(tmp_path / "clip.mp4", 1)
    Image.fromarray(take(101, 20, 160, 96)[10]).save(tmp_path / "query.png")
    try:
        pgreel("load", "clip.mp4", "--features", "object")
        assert pgreel("search", "query.png", "--format", "csv").splitlines()[1].split(",")[2] == "2"
    finally:
        pgreel("db", "stop")
