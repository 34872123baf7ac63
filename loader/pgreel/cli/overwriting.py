"""The option of every command that writes a file."""

from typing import Annotated

import typer

Force = Annotated[bool, typer.Option("--force", help="Replace an existing file that is not pgreel's own output.")]
