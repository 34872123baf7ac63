"""The cache of compiled code only saves time: whatever its state, the answer is right."""

import os
import subprocess
import sys

import pytest

LOOPS = """
from pgreel_extension.runtime.compiled import entry
from kernels.sizes import FACTOR

@entry
def scaled(number):
    return FACTOR * number
"""
CALL = "from kernels.loops import scaled; print(scaled(7), len(scaled.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    (package := tmp_path / "kernels").mkdir()
    (package / "loops.py").write_text(LOOPS)
    (package / "sizes.py").write_text("FACTOR = 2")
    return package


def call(package, before="pass"):
    """The answer, and whether its code came from the cache."""
    places = dict.fromkeys(["NUMBA_CACHE_DIR", "XDG_CACHE_HOME", "HOME"], str(package.parent / "cache"))
    command = [sys.executable, "-B", "-c", f"{before}; {CALL}"]
    answer, hits = subprocess.check_output(command, cwd=package.parent, env=os.environ | places, timeout=120).split()
    return int(answer), bool(int(hits))


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_file_that_a_crash_left_empty_is_written_again(package, suffix):
    assert call(package) == (14, False)
    [file] = package.parent.rglob(f"*.{suffix}")
    file.write_bytes(b"")
    assert [call(package), call(package)] == [(14, False), (14, True)]


def test_a_change_in_a_neighboring_module_is_noticed(package):
    call(package)
    (package / "sizes.py").write_text("FACTOR = 3")
    assert call(package) == (21, False)


def test_a_full_disk(package):
    assert call(package, "from resource import *; setrlimit(RLIMIT_FSIZE, (100, 100))") == (14, False)


def test_no_folder_can_be_written_to(package):
    (package.parent / "cache").touch()
    (package / "__pycache__").touch()
    assert call(package) == (14, False)
