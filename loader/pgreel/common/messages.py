"""What pgreel says on standard error: notes, progress bars and the wording of failures."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING

from pgreel_extension.runtime.errors import PgreelError

if TYPE_CHECKING:
    from rich.progress import Progress

_ROLES = (
    "Searching takes the role reel_reader, topics and judgments reel_analyst, and loading or training reel_loader; "
    "see: pgreel db status"
)
_ESCAPES = {code: repr(chr(code))[1:-1] for code in (*range(32), *range(127, 160), *range(0xDC80, 0xDD00))}


def printable(text: str) -> str:
    """Spell out control characters, which in a name could drive the terminal, and bytes that are not UTF-8."""
    return text.translate(_ESCAPES)


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def progress(wanted: bool = True) -> Progress:
    """A progress display, which shows nothing unless standard error is a terminal."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not (wanted and console.is_terminal))


def explain(error: BaseException) -> str | None:
    """The message for a failure that a user can act on; None for a fault in pgreel itself."""
    import psycopg

    error = getattr(error, "orig", None) or error  # SQLAlchemy wraps the driver's errors.
    if isinstance(error, PgreelError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, psycopg.Error):
        report = error.diag
        message = re.sub(r"^(pgreel|plpy)\.\w+: ", "", report.message_primary or str(error).strip())
        hint = report.message_hint or (_ROLES if message.startswith("permission denied") else None)
        return "\n".join(filter(None, [message, report.message_detail, hint]))
    return None
