import shutil

import pytest

from support.command import Pgreel


@pytest.mark.parametrize("program", ["", "/", "/nowhere/pg_config", shutil.which("true"), shutil.which("echo")])
def test_what_is_not_pg_config_is_refused(program):
    assert "is not PostgreSQL's pg_config" in Pgreel()("db", "install", "--pg-config", program, status=2).stderr


def test_what_is_not_python_is_refused(standalone):
    options = "--pg-config", standalone.prefix / "bin" / "pg_config", "--python", shutil.which("true")
    assert "is not a Python interpreter" in Pgreel()("db", "install", *options, status=2).stderr
