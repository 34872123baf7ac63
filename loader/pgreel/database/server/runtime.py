"""Filling the machine's cache with what the server runs: PostgreSQL, Python libraries and the extension."""

import asyncio
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from pgreel.common.messages import say
from pgreel.database import extension
from pgreel.database.server import libraries
from pgreel.database.server.places import (
    POSTGRES_MAJOR,
    PYTHON_MINOR,
    Places,
    make_private,
    readable_by_all,
)
from pgreel_extension.runtime.errors import PgreelError


@dataclass(frozen=True)
class Runtime:
    programs: Path
    environment: dict[str, str]
    share: Path
    """Holds extension/, for `extension_control_path`."""


def prepare(places: Places) -> Runtime:
    """Install whatever the cache lacks."""
    build = places.cache / "builds" / extension.digest()
    compiled = places.cache / "compiled"
    with readable_by_all():
        places.cache.mkdir(parents=True, exist_ok=True)
        with FileLock(places.cache / "lock"):
            install_postgres(places.runtime, POSTGRES_MAJOR, places.cache / "packages")
            imports = libraries.provide(places.cache / "libraries")
            extension.write_scripts(build / "extension")
            extension.copy_package(build / "python")
            make_private(compiled)
    environment = {
        "PATH": os.defpath,
        "PYTHONHOME": str(places.runtime),  # Otherwise PL/Python takes the standard library of the python3 on PATH.
        "PYTHONPATH": os.pathsep.join([str(build / "python"), str(imports)]),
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
