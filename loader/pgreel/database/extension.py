"""Building the extension's files from sql/ and extension/."""

import hashlib
from pathlib import Path

import pgreel_extension
import pgreel_migrations
import pgreel_sql
from pgreel.files import written_whole

PACKAGE = Path(pgreel_extension.__file__).parent
SQL = Path(pgreel_sql.__file__).parent
MIGRATIONS = Path(pgreel_migrations.__file__).parent

PREAMBLE = """\\echo Use "CREATE EXTENSION pgreel" to load this file. \\quit
SET LOCAL search_path = pg_catalog, pg_temp;
"""


def scripts(sql: Path = SQL) -> dict[str, str]:
    """The control file, the install script, and an update script from each earlier release, by file name.

    Each release has a folder in steps/, whose files run once. The files in functions/ run on every update.
    """
    from packaging.version import Version

    releases = sorted((folder.name for folder in (sql / "steps").iterdir()), key=Version)
    latest = releases[-1]

    def script(steps: list[str]) -> str:
        folders = [*(sql / "steps" / step for step in steps), sql / "functions"]
        files = [file for folder in folders for file in sorted(folder.glob("*.sql"))]
        parts = [f"-- {file.relative_to(sql)}\n{file.read_text(encoding='utf-8')}" for file in files]
        return "\n".join([PREAMBLE, *parts])

    built = {"pgreel.control": (PACKAGE / "pgreel.control").read_text()}
    built[f"pgreel--{latest}.sql"] = script(releases).replace("CREATE OR REPLACE ", "CREATE ")
    for position, earlier in enumerate(releases[:-1]):
        built[f"pgreel--{earlier}--{latest}.sql"] = script(releases[position + 1 :])
    return {name: text.replace("@version@", latest) for name, text in built.items()}


def write_scripts(directory: Path, sql: Path = SQL) -> None:
    for name, text in scripts(sql).items():
        _update(directory / name, text.encode())


def copy_package(directory: Path) -> None:
    """Copy `pgreel_extension` into a directory on the server's Python path."""
    for file in _files(PACKAGE):
        _update(directory / file.relative_to(PACKAGE.parent), file.read_bytes())


def digest() -> str:
    """Changes whenever anything that goes into a database does."""
    total = hashlib.sha256()
    for folder in (PACKAGE, SQL, MIGRATIONS):
        for file in _files(folder):
            total.update(file.read_bytes())
    return total.hexdigest()


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts and path.is_file())


def _update(path: Path, content: bytes) -> None:
    """Replace a file atomically, and only if it differs, so that code compiled from it stays valid."""
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as unfinished:
        unfinished.write_bytes(content)
