"""Finding the modules of a package, so that adding a command or a feature means adding a file."""

import importlib
import pkgutil
from types import ModuleType


def modules_of(package: str) -> list[ModuleType]:
    """Import the modules of a package whose names do not start with an underscore."""
    found = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [importlib.import_module(f"{package}.{module.name}") for module in found if module.name[0] != "_"]
