"""Which roles a collection is hidden from. The rule is in the collection's own row, so it is hidden with it."""

from sqlalchemy import Column

from . import footage  # noqa: F401
from .base import Named, metadata

_collections = metadata.tables["reel.collections"]
_collections.append_column(Column("hidden_from", Named("regrole[]"), comment="See reel.hidden_collections."))
_collections.append_column(Column("revealed_to", Named("regrole[]"), comment="Exceptions to hidden_from."))
