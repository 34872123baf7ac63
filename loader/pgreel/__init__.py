"""Video search and highlight ranking inside PostgreSQL.

`connect` and `engine` reach the database, where every question is asked in SQL, and `show` displays rows as pictures.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pgreel.client.connecting import ServerWarning, connect, engine
    from pgreel.client.gallery import show

__all__ = ["ServerWarning", "connect", "engine", "show"]


def __getattr__(name: str) -> Any:
    """Import on first use, because every command and worker imports this package."""
    if name not in __all__:
        raise AttributeError(f"module 'pgreel' has no attribute {name!r}")
    return getattr(import_module("pgreel.client.gallery" if name == "show" else "pgreel.client.connecting"), name)


def __dir__() -> list[str]:
    return __all__
