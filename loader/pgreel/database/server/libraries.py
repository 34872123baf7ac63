"""Giving a server the Python libraries that the loader runs, at the same versions."""

import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from pgreel.database.server.places import PYTHON_MINOR, short_hash
from pgreel_extension.runtime.errors import PgreelError
from pgreel_extension.runtime.libraries import MODULES


def provide(parent: Path, python_minor: str = PYTHON_MINOR) -> Path:
    """A folder in `parent` with the libraries for a Python of this version, filled unless it is there.

    They are copies, since the server's account may be unable to read the originals, and a server outlives the
    environments that tools make for one command.
    """
    distributions = _with_dependencies()
    target = parent / short_hash(" ".join([python_minor, *sorted(distributions)]))
    if not target.exists():
        unfinished = parent / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        if python_minor == PYTHON_MINOR:
            for distribution in distributions.values():
                _copy(distribution, unfinished)
        else:
            _download(python_minor, unfinished)
        unfinished.rename(target)
    return target


def _with_dependencies() -> dict[str, metadata.Distribution]:
    distributions: dict[str, metadata.Distribution] = {}
    wanted = list(MODULES)
    while wanted:
        distribution = metadata.distribution(wanted.pop())
        key = f"{distribution.name}=={distribution.version}"
        if key not in distributions:
            distributions[key] = distribution
            requirements = map(Requirement, distribution.requires or ())
            wanted += [each.name for each in requirements if not each.marker or each.marker.evaluate({"extra": ""})]
    return distributions


def _copy(distribution: metadata.Distribution, target: Path) -> None:
    for file in distribution.files or ():
        if file.parts[0] != ".." and file.suffix != ".pyc":
            (target / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.locate(), target / file)


def _download(python_minor: str, target: Path) -> None:
    pins = [f"{name}<={metadata.version(name)}" for name in MODULES]
    options = ["--target", str(target), "--python-version", python_minor, "--only-binary", ":all:", "--no-compile"]
    if subprocess.run([sys.executable, "-m", "pip", "install", *options, *pins], stdout=sys.stderr).returncode:
        raise PgreelError(f"pip could not fetch the libraries; or install pgreel under Python {python_minor} and retry")
