"""A real browser, and a running `pgreel review` for it to visit."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock
from playwright.sync_api import sync_playwright

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        with FileLock(Path(tempfile.gettempdir()) / f"pgreel-browser-{os.getuid()}.lock"):
            program = _find_or_install(playwright.chromium.executable_path)
        with playwright.chromium.launch(executable_path=program, args=FLAGS) as browser:
            yield browser


def _find_or_install(playwrights_own):
    """One that is here already; else Debian's package, for root; else Playwright's download."""

    def find():
        return next(filter(None, map(shutil.which, (*PROGRAMS, playwrights_own))), None)

    commands = [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]
    if os.geteuid() == 0 and shutil.which("apt-get"):
        apt = ["apt-get", "--quiet", "--yes", "--option", "DPkg::Lock::Timeout=600"]
        commands[:0] = [[*apt, "update"], [*apt, "install", "--no-install-recommends", "chromium", "fonts-dejavu-core"]]
    said = ""
    while not find() and commands:
        environment = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        done = subprocess.run(commands.pop(0), env=environment, capture_output=True, text=True)
        said += f"\n$ {' '.join(done.args)}\n{done.stdout[-1000:]}{done.stderr[-1000:]}"
    if not find():
        raise RuntimeError(f"The review page is tested in Chromium or Chrome. Put one on PATH.{said}")
    return find()


@contextmanager
def reviewing(environment, *options):
    """Run the command, and give the address that it prints. It must stop cleanly, having shown no traceback."""
    command = [sys.executable, "-m", "pgreel", "review", *options]
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            if address := process.stdout.readline().strip():
                yield address
        finally:
            process.terminate()
            process.wait()
            log.seek(0)
            said = log.read()
            assert process.returncode == 0 and "Traceback" not in said, said
