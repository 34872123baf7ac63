"""Reading a dump's table of contents, and splitting it into the parts that a restore handles separately."""

import re
import subprocess
from pathlib import Path

from psycopg import sql

from pgreel.database.server import programs
from pgreel_extension.runtime.errors import InputError

_GRANT_ON_SUCCESSORS = r"""
    DECLARE
        statement text;
    BEGIN
        FOR statement IN
            SELECT part[1] || successor || part[3]
            FROM unnest({}::text[]) WITH ORDINALITY dumped (line, number),
                 regexp_match(line, '^(.* ON FUNCTION )(reel[.].*[)])( (?:TO|FROM) .*)$') part,
                 reel._successor(part[2]) successor
            WHERE successor IS NOT NULL ORDER BY number
        LOOP
            EXECUTE statement;
        END LOOP;
    END
"""


class Dump:
    """A file in pg_dump's custom format. The lists that select its entries are written into `folder`."""

    def __init__(self, file: Path, folder: Path) -> None:
        self._program, self._file, self._folder = programs.find("pg_restore"), str(file.resolve()), folder
        listing = subprocess.run([self._program, self._file, "--list"], capture_output=True)
        text = listing.stdout.decode(errors="replace")
        owner = re.search(r"^\d+; \d+ \d+ TABLE reel files (.*)", text, re.MULTILINE)
        if listing.returncode or "EXTENSION - pgreel" not in text or not owner:
            reason = listing.stderr.decode(errors="replace").strip()
            raise InputError(f"{file} is not a backup of a pgreel database. {reason}")
        # Each line is: id; catalog oid kind schema name owner. Rows and privileges have the catalog 0.
        entries = dict(re.findall(r"^(\d+); (.*)", text, re.MULTILINE))

        def matching(pattern: str) -> list[str]:
            return [number for number, entry in entries.items() if re.match(pattern, entry)]

        self.owner = owner[1]
        """The owner of pgreel's tables."""
        usual_owners = (f" {self.owner}", " pg_database_owner", " ")
        self.has_other_owners = not all(entry.endswith(usual_owners) for entry in entries.values())
        self.refreshes = matching(r"0 \d+ MATERIALIZED VIEW DATA ")
        self._grants = matching(r"0 0 ACL reel FUNCTION ")
        self.objects = [number for number in entries if number not in self.refreshes and number not in self._grants]

    def selecting(self, entries: list[str]) -> list[str]:
        """pg_restore's arguments for only these entries."""
        chosen = self._folder / entries[0]
        chosen.write_text("".join(f"{number};\n" for number in entries))
        return ["--use-list", str(chosen), self._file]

    def unpacking(self, entries: list[str]) -> list[str]:
        """The command that prints the SQL of these entries."""
        return [self._program, "--file", "-", *self.selecting(entries)]

    def function_privileges(self) -> str:
        """SQL for the privileges on pgreel's functions, whose arguments may have changed since the dump."""
        if not self._grants:
            return ""
        script = subprocess.check_output(self.unpacking(self._grants))
        encoding = re.search(rb"^SET client_encoding = '(\w+)';", script, re.MULTILINE)
        lines = [
            sql.SQL("convert_from({}, {})").format(line, encoding[1].decode() if encoding else "UTF8")
            for line in re.findall(rb"^(?:GRANT|REVOKE) .*", script, re.MULTILINE)
        ]
        body = sql.SQL(_GRANT_ON_SUCCESSORS).format(sql.SQL("ARRAY[{}]").format(sql.SQL(", ").join(lines)))
        return sql.SQL("DO {};").format(body.as_string()).as_string()
