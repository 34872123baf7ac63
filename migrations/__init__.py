"""The tables, indexes, views and privileges, and the upgrade that brings a database to them."""

from pathlib import Path

MIGRATIONS = Path(__file__).parent
