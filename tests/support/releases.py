"""Other builds of pgreel than this checkout's. They run through PYTHONPATH, with today's libraries."""

import io
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
FIRST_RELEASE = "3f0e320"
_PACKAGES = {
    "loader/pgreel": "pgreel",
    "extension/pgreel_extension": "pgreel_extension",
    "migrations": "pgreel_migrations",
    "sql": "pgreel_sql",
}


def unpack_release(commit, folder):
    """Put a commit's packages into a folder."""
    command = ["git", "-c", f"safe.directory={ROOT}", "archive", commit, *_PACKAGES]
    archive = shutil.which("git") and subprocess.run(command, cwd=ROOT, capture_output=True).stdout
    if not archive:
        pytest.skip(f"needs git, and a clone with commit {commit}")
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    for source, package in _PACKAGES.items():
        (folder / source).rename(folder / package)
    return folder


def copy_today(folder):
    """Copy the packages that go into a server, for a test to change."""
    for source, package in _PACKAGES.items():
        if package != "pgreel":
            shutil.copytree(ROOT / source, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    return folder
