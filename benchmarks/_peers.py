"""The peers of a load, each in an environment of its own: their OpenCV with windows would replace pgreel's."""

import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import platformdirs

from benchmarks._harness import seconds
from pgreel.database.connection import open_connection

SCENEDETECT, PIXELTABLE = "scenedetect==0.7.3", "pixeltable==0.7.21"


def _python(peer, *installs):
    """An interpreter that has a peer. It is made on first use, from some lists of arguments for pip."""
    folder = platformdirs.user_cache_path("pgreel") / peer.replace("==", "-")
    if not (folder / "installed").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        for arguments in installs:
            subprocess.run([folder / "bin" / "python", "-m", "pip", "install", "--quiet", *arguments], check=True)
        (folder / "installed").touch()
    return folder / "bin" / "python"


def run_scenedetect(*arguments, **options):
    """Run an interpreter that has PySceneDetect, with the same OpenCV as pgreel."""
    opencv = f"opencv-python-headless=={version('opencv-python-headless')}"
    python = _python(SCENEDETECT, [opencv, "click", "platformdirs", "tqdm"], ["--no-deps", SCENEDETECT])
    return subprocess.run([python, *map(str, arguments)], check=True, capture_output=True, text=True, **options).stdout


def pixeltable_seconds(bench, video, frames):
    """The time of _pixeltable.py, in a database of the benchmark's running server whose tables Pixeltable has made."""
    python = _python(PIXELTABLE, ["torch==2.13.0"], [PIXELTABLE, "transformers==5.27.1", "scenedetect==0.7.4"])
    with open_connection(bench.server.url("postgres")) as admin:
        admin.execute("CREATE DATABASE pixeltable")
    with open_connection(bench.server.url("pixeltable")) as db:
        db.execute("CREATE EXTENSION vector")
    environment = os.environ | {
        "PIXELTABLE_HOME": str(bench.folder / "pixeltable"),
        "PIXELTABLE_DB_CONNECT_STR": bench.server.url("pixeltable"),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_PROGRESS_BARS": "1",
        "TRANSFORMERS_VERBOSITY": "error",
    }

    def run(call):
        command = [python, "-c", f"import sys; from benchmarks._pixeltable import *; {call}", video]
        subprocess.run(command, env=environment, cwd=Path(__file__).parents[1], check=True, stdout=subprocess.DEVNULL)

    run("prepare()")
    return seconds(lambda: run(f"load(sys.argv[1], {frames})"))
