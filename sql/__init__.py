"""The extension's SQL. `scripts` joins it into the files that PostgreSQL installs."""

from pathlib import Path

SQL = Path(__file__).parent
