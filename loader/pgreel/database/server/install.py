"""Putting the extension and its Python into an existing PostgreSQL installation."""

import re
import shutil
import subprocess
from pathlib import Path

from pgreel.common.messages import say
from pgreel.database import extension
from pgreel.database.server import libraries
from pgreel.database.server.places import readable_by_all
from pgreel_extension.runtime.errors import InputError, PgreelError
from pgreel_migrations import state

OLDEST_POSTGRES = 17
_QUESTIONS = "--version", "--bindir", "--sharedir", "--pkglibdir"

# Python runs this line of a .pth file at start. Only PostgreSQL's has plpy, so other programs see no change.
HOOK = "import sys; 'plpy' in sys.builtin_module_names and sys.path.__setitem__(slice(0, 0), {folders!r})\n"


def install(pg_config: Path, python: Path | None) -> list[Path]:
    """Returns the places that were written."""
    version, *folders = _answers("PostgreSQL's pg_config", 4, pg_config, *_QUESTIONS)
    programs, share, modules = map(Path, folders)
    if not (major := re.match(r"PostgreSQL (\d+)", version)) or int(major[1]) < OLDEST_POSTGRES:
        raise PgreelError(f"{pg_config} belongs to {version}; pgreel needs PostgreSQL {OLDEST_POSTGRES} or newer")
    for name, package in (("plpython3u", f"plpython3-{major[1]}"), ("vector", f"{major[1]}-pgvector")):
        if not (share / "extension" / f"{name}.control").exists():
            raise PgreelError(f"{version} lacks the extension {name}; install it first (Debian: postgresql-{package})")
    _refuse_downgrade(share / "extension" / "pgreel.control")
    probe = "import site, sys; print('%d.%d' % sys.version_info[:2]); print(site.getsitepackages()[0])"
    python = python or _python_of(modules, programs)
    minor, site = _answers("a Python interpreter", 2, python, "-I", "-c", probe)
    if int(minor.split(".")[1]) < 11:
        raise PgreelError(f"PL/Python here is Python {minor}; pgreel needs 3.11 or newer")
    own, hook = modules / "pgreel", Path(site, f"pgreel-postgresql{major[1]}.pth")
    with readable_by_all():
        imports = [own / "python", libraries.provide(own / "libraries", minor)]
        extension.copy_package(own / "python")
        say("Compiling the Python modules.")  # The server cannot write there.
        subprocess.run([python, "-I", "-m", "compileall", "-qq", "-j0", *imports], capture_output=True)
        hook.parent.mkdir(parents=True, exist_ok=True)
        hook.write_text(HOOK.format(folders=list(map(str, imports))))
        extension.write_scripts(share / "extension")
    return [share / "extension", own, hook]


def _refuse_downgrade(control: Path) -> None:
    """The server's databases may have been upgraded already, and would then run on older Python."""
    found = control.exists() and re.search(r"default_version = '(.*)'", control.read_text())
    if found and state.is_newer(found[1]):
        raise state.too_old(str(control), found[1])


def _python_of(modules: Path, programs: Path) -> Path:
    """The interpreter of the library that PL/Python is linked to."""
    for module in modules.glob("plpython3.*"):
        if linked := re.search(rb"lib(python3\.\d+)", module.read_bytes()):
            found = shutil.which(linked[1].decode(), path=f"{programs}:/usr/bin:/usr/local/bin")
            if found:
                return Path(found)
    raise PgreelError("cannot tell which Python PL/Python uses; name it with --python")


def _answers(kind: str, count: int, program: Path, *arguments: str) -> list[str]:
    """The lines that a program prints, which are so many if it is of the kind that the user took it for."""
    try:
        done = subprocess.run([program, *arguments], input="", capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise InputError(f"{str(program)!r} is not {kind}: {error.strerror}") from None
    if done.returncode or len(lines := done.stdout.splitlines()) != count:
        raise InputError(f"{str(program)!r} is not {kind}: {done.stderr.strip() or 'it answers otherwise'}")
    return lines
