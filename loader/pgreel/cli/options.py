"""Options that several commands share."""

from typing import Annotated

import typer

from pgreel.cli.output import Format

Dsn = Annotated[
    str | None,
    typer.Option(
        "--dsn", envvar="PGREEL_DSN", metavar="DSN", help="An existing server to use instead of the embedded one."
    ),
]
Output = Annotated[Format, typer.Option("--format", help="How to print rows.")]
Collection = Annotated[str | None, typer.Option("--collection", metavar="NAME", help="Only this collection.")]
BoxText = Annotated[
    str | None, typer.Option("--box", metavar="X,Y,W,H", help="The part of the image that shows the object, in pixels.")
]


def parse_box(text: str | None) -> list[int] | None:
    if text is None:
        return None
    try:
        x, y, width, height = (round(float(part)) for part in text.strip("{}[]() ").split(","))
    except (ValueError, OverflowError):
        raise typer.BadParameter(f"expected four numbers X,Y,W,H, got {text!r}", param_hint="--box") from None
    if max(map(abs, (x, y, width, height))) >= 2**31:
        raise typer.BadParameter(f"{text} is too large for pixels", param_hint="--box")
    if "." in text and max(x, y, width, height) <= 1:
        raise typer.BadParameter(f"a box is in pixels, not in shares of the picture; got {text}", param_hint="--box")
    return [x, y, width, height]
