"""Building the extension's control file, install script and update scripts.

A release's folder in steps/ runs once. The files in functions/ run on every install and update, in any order, because
PostgreSQL does not check function bodies in an extension script.
"""

import re
from collections.abc import Iterable
from pathlib import Path

from packaging.version import Version

from pgreel_extension.runtime.digests import PACKAGE, digest_of
from pgreel_sql import SQL
from pgreel_sql.wrappers import wrap_python

DETOUR = "next"
"""PostgreSQL skips an update to the installed version, so changed SQL is applied by updating to VERSIONnext and back.
"""

_PREAMBLE = """\\echo Use "CREATE EXTENSION pgreel" to load this file. \\quit
SET LOCAL search_path = pg_catalog, pg_temp;
"""
_HEADER = re.compile(r"^CREATE OR REPLACE FUNCTION reel\.(.*?)\sLANGUAGE ", re.MULTILINE | re.DOTALL)


def scripts(sql: Path = SQL) -> dict[str, str]:
    """The text of each file that belongs in PostgreSQL's extension folder, by name."""
    releases = sorted((folder.name for folder in (sql / "steps").iterdir()), key=Version)
    latest = releases[-1]

    def joined(files: Iterable[Path]) -> str:
        return "".join(f"\n-- {file.relative_to(sql)}\n{file.read_text(encoding='utf-8')}" for file in files)

    def steps(versions: list[str]) -> str:
        return joined(file for version in versions for file in sorted((sql / "steps" / version).glob("*.sql")))

    functions = wrap_python(joined([*sorted((sql / "functions").rglob("*.sql")), sql / "privileges.sql"]))
    stubs = "\n".join(
        f"CREATE FUNCTION reel_next.{header} LANGUAGE plpgsql AS 'BEGIN END';" for header in _HEADER.findall(functions)
    )
    renewal = joined([sql / "drop_outdated.sql"]).replace("@stubs@", stubs) + functions

    built = {
        "pgreel.control": (PACKAGE / "pgreel.control").read_text(),
        f"pgreel--{latest}.sql": _PREAMBLE + steps(releases) + functions.replace("CREATE OR REPLACE ", "CREATE "),
        f"pgreel--{latest}--{latest}{DETOUR}.sql": _PREAMBLE,
        f"pgreel--{latest}{DETOUR}--{latest}.sql": _PREAMBLE + renewal,
    }
    for position, earlier in enumerate(releases[:-1]):
        built[f"pgreel--{earlier}--{latest}.sql"] = _PREAMBLE + steps(releases[position + 1 :]) + renewal
    digest = digest_of(sql)
    return {name: text.replace("@version@", latest).replace("@digest@", digest) for name, text in built.items()}
