"""PySceneDetect, in an environment of its own: it asks for the OpenCV with windows, which would replace pgreel's."""

import subprocess
import sys
from importlib.metadata import version

import platformdirs

VERSION = "0.7.3"


def scenedetect_python():
    """An interpreter that has PySceneDetect with the same OpenCV as pgreel. It is made on first use."""
    folder = platformdirs.user_cache_path("pgreel") / f"scenedetect-{VERSION}"
    python = folder / "bin" / "python"
    if not (folder / "bin" / "scenedetect").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        install = [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        opencv = f"opencv-python-headless=={version('opencv-python-headless')}"
        subprocess.run([*install, opencv, "click", "platformdirs", "tqdm"], check=True)
        subprocess.run([*install, "--no-deps", f"scenedetect=={VERSION}"], check=True)
    return python


def run_python(*arguments, **options):
    command = [scenedetect_python(), *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout
