"""Reading a table that calls shots indoor or outdoor."""

from pathlib import Path

from pgreel.database.connection import Connection
from pgreel.exchange.references import ANY_SHOT_COLUMN, SHOT_COLUMNS, ShotFinder
from pgreel.formats.tables import YES_NO, read_table
from pgreel_extension.runtime.errors import InputError

_COLUMNS = SHOT_COLUMNS | {"label": ("indoor", "indoors", "is indoor", "location", "setting", "indoor/outdoor")}
_MEANINGS = (
    dict.fromkeys(("indoor", "indoors", "inside", "in", "interior", "int"), True)
    | dict.fromkeys(("outdoor", "outdoors", "outside", "out", "exterior", "ext"), False)
    | YES_NO
)


def read_sound_labels(connection: Connection, path: Path, collection: str | None) -> dict[int, bool]:
    """Whether each shot is indoor, by shot_id. Rows without a label are passed over."""
    table = read_table(path, _COLUMNS, required=[ANY_SHOT_COLUMN, "label"])
    shots = ShotFinder(connection, table, collection)
    labels: dict[int, bool] = {}
    for row in table:
        if row.has("label"):
            indoor = row.choice("label", _MEANINGS)
            if labels.setdefault(shots.find(row), indoor) != indoor:
                raise row.error("an earlier line gives this shot the opposite label")
    if not labels:
        raise InputError(f"{path} has no row with a label")
    return labels
