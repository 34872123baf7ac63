"""Writing the extension's SQL and Python where a server can load them."""

from pathlib import Path

from pgreel.common.files import written_whole
from pgreel_extension.runtime.digests import PACKAGE, digest_of, source_files
from pgreel_migrations import MIGRATIONS
from pgreel_sql import SQL


def write_scripts(directory: Path, sql: Path = SQL) -> None:
    from pgreel_sql.scripts import scripts

    for name, text in scripts(sql).items():
        _update(directory / name, text.encode())


def copy_package(directory: Path) -> None:
    """Copy `pgreel_extension` into a directory on the server's Python path, and remove the files that it has lost."""
    copies = {directory / file.relative_to(PACKAGE.parent): file for file in source_files(PACKAGE)}
    for copy, file in copies.items():
        _update(copy, file.read_bytes())
    for outdated in set(source_files(directory / PACKAGE.name)) - copies.keys():
        outdated.unlink()


def digest() -> str:
    """A hash of everything that goes into a server."""
    return digest_of(PACKAGE, SQL, MIGRATIONS)


def _update(path: Path, content: bytes) -> None:
    """Replace a file atomically, and only if it differs, so that code compiled from it stays valid."""
    if path.exists() and path.read_bytes() == content:
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    with written_whole(path) as unfinished:
        unfinished.write_bytes(content)
