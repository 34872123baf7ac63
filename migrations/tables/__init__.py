"""Today's tables, one topic a module. A test checks that the migrations produce exactly these."""

import importlib
import pkgutil

from .base import metadata

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")

__all__ = ["metadata"]
