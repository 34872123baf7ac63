"""Filling the machine's cache with what the server runs: PostgreSQL, Python libraries and the extension."""

import asyncio
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from filelock import FileLock
from packaging.requirements import Requirement

import pgreel_extension
from pgreel.database import extension
from pgreel.messages import say
from pgreel.server.places import POSTGRES_MAJOR, PYTHON_MINOR, Places, make_private, short_hash
from pgreel_extension.errors import PgreelError

SERVER_LIBRARIES = (
    "numba",
    "numpy",
    "onnxruntime",
    "opencv-python-headless",
    "pillow",
    "scipy",
    "threadpoolctl",
    "tokenizers",
)
"""What `pgreel_extension` imports."""


@dataclass(frozen=True)
class Runtime:
    programs: Path
    environment: dict[str, str]
    share: Path
    """Holds extension/, for `extension_control_path`."""


def prepare(places: Places) -> Runtime:
    """Install whatever the cache lacks.

    The server gets copies of the loader's libraries: its account may be unable to read the originals, and it
    outlives environments that a tool makes for one command.
    """
    build = places.cache / "builds" / short_hash(f"{pgreel_extension.__file__} {pgreel_extension.__version__}")
    compiled = places.cache / "compiled"
    with _readable_by_all():
        places.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(places.cache / "lock"):
            install_postgres(places.runtime, POSTGRES_MAJOR, places.cache / "packages")
            libraries = _copy_libraries(places.cache / "libraries")
            extension.write_scripts(build / "extension")
            extension.copy_package(build / "python")
            make_private(compiled)
    environment = {
        "PATH": os.defpath,
        "PYTHONHOME": str(places.runtime),  # Otherwise PL/Python takes the standard library of the python3 on PATH.
        "PYTHONPATH": os.pathsep.join([str(build / "python"), str(libraries)]),
        "PYTHONNOUSERSITE": "1",
        "PYTHONUTF8": "1",
        "PYTHONPYCACHEPREFIX": str(compiled / "python"),
        "NUMBA_CACHE_DIR": str(compiled / "numba"),
    }
    tuning = {name: value for name, value in os.environ.items() if name.startswith("OPENBLAS_")}
    return Runtime(places.runtime / "bin", environment | tuning, build)


def install_postgres(prefix: Path, major: int, downloads: Path) -> None:
    """Install conda-forge's PostgreSQL with PL/Python and pgvector, unless it is there."""
    complete = prefix / ".complete"
    if complete.exists():
        return
    import rattler

    async def install() -> None:
        specs = [f"postgresql={major}", f"postgresql-plpython={major}", "pgvector>=0.8", f"python={PYTHON_MINOR}"]
        records = await rattler.solve(
            ["conda-forge"],
            specs,
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=sys.stderr.isatty())

    say(f"Installing PostgreSQL {major} with PL/Python and pgvector from conda-forge into {prefix} (80 MB, once).")
    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class.
        raise PgreelError(
            f"could not install PostgreSQL: {error}\nTry again with a network, or use an existing server with --dsn."
        ) from None
    complete.touch()


def _copy_libraries(parent: Path) -> Path:
    distributions: dict[str, metadata.Distribution] = {}
    wanted = list(SERVER_LIBRARIES)
    while wanted:
        distribution = metadata.distribution(wanted.pop())
        key = f"{distribution.name}=={distribution.version}"
        if key not in distributions:
            distributions[key] = distribution
            requirements = map(Requirement, distribution.requires or ())
            wanted += [each.name for each in requirements if not each.marker or each.marker.evaluate({"extra": ""})]
    target = parent / short_hash(" ".join([PYTHON_MINOR, *sorted(distributions)]))
    if not target.exists():
        unfinished = parent / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        for distribution in distributions.values():
            for file in distribution.files or ():
                if file.parts[0] != ".." and file.suffix != ".pyc":
                    (unfinished / file).parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file.locate(), unfinished / file)
        unfinished.rename(target)
    return target


@contextmanager
def _readable_by_all() -> Iterator[None]:
    """The cache holds only programs, which the server's account must read whatever root's umask is."""
    previous = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(previous)
