"""Hashes of source files, which tell two builds of the same version apart."""

import hashlib
from pathlib import Path

PACKAGE = Path(__file__).parents[1]


def source_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if "__pycache__" not in path.parts and path.is_file())


def digest_of(*folders: Path) -> str:
    total = hashlib.sha256()
    for folder in folders:
        for file in source_files(folder):
            total.update(file.read_bytes())
    return total.hexdigest()[:12]


def package_digest() -> str:
    """The hash of this package."""
    return digest_of(PACKAGE)
