"""The folder for files that pgreel can make again."""

import os
from pathlib import Path

import platformdirs


def user_cache() -> Path:
    """Under root, the embedded server has another one, which its own account can reach."""
    return Path(os.environ.get("PGREEL_CACHE") or platformdirs.user_cache_dir("pgreel")).expanduser()
