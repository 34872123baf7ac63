"""The indexes with which the review page reads one page of a collection, however large it is."""

from sqlalchemy import Index

from . import footage  # noqa: F401
from .base import metadata

_files = metadata.tables["reel.files"].c
_order = _files.collection, _files.relative_path, _files.video_id
Index("files_by_name_idx", *_order)
Index("files_with_problems_idx", *_order, postgresql_where=_files.status != "loaded")
