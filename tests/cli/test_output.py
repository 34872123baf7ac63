import csv
import io
import json
from decimal import Decimal

import pytest

from pgreel.cli.output import Format, print_rows
from support.command import Pgreel


def test_json_keeps_types_and_repeated_names(module_pgreel):
    query = "SELECT 1 AS n, 2 AS n, 1.5::numeric AS x, 'NaN'::float8 AS y, ARRAY[1, 2] AS box, '\\x00ff'::bytea AS b"
    assert module_pgreel.rows("sql", query) == [{"n": 1, "n_2": 2, "x": 1.5, "y": "NaN", "box": [1, 2], "b": "\\x00ff"}]


VALUES = {
    "'infinity'::date": "infinity",
    "'infinity'::timestamp": "infinity",
    "ARRAY['-infinity', NULL]::timestamptz[]": ["-infinity", None],
    "'0044-03-15 BC'::date": "0044-03-15 BC",
    "'12000-01-01'::timestamp": "12000-01-01 00:00:00",
    "'2024-05-06 07:08:09'::timestamp": "2024-05-06T07:08:09",
    "'24:00'::time": "24:00:00",
    "'24:00+02'::timetz": "24:00:00+02",
    "'infinity'::interval": "infinity",
    "'1 month 2 s'::interval": "1 mon 00:00:02",
    "daterange('2024-01-01', 'infinity')": "[2024-01-01,infinity)",
    "'{[1,3), [5,7)}'::int4multirange": "{[1,3),[5,7)}",
    "12345678901234567890.125": Decimal("12345678901234567890.125"),
    "1e5000": Decimal("1e5000"),
    "'NaN'::numeric": "NaN",
    "'{{1.5,Infinity}}'::float8[]": [[Decimal("1.5"), "Infinity"]],
    """'{"a": [1e400, "é"]}'::jsonb""": {"a": [Decimal("1e400"), "é"]},
    """'"word"'::json""": "word",
    "ROW(1, 'a b', NULL)": '(1,"a b",)',
    "'::ffff:1.2.3.4'::inet": "::ffff:1.2.3.4",
    "true": True,
}


def test_every_value_prints_exactly_in_every_format(module_pgreel):
    query = "SELECT " + ", ".join(f"{value} AS c" for value in VALUES)
    printed = {format: module_pgreel("sql", query, "--format", format).stdout for format in Format}
    (row,) = json.loads(printed["json"], parse_int=Decimal, parse_float=Decimal)
    assert list(row.values()) == list(VALUES.values())
    cells = list(csv.reader(io.StringIO(printed["csv"])))[1]
    for cell, expected in zip(cells, VALUES.values(), strict=True):
        assert cell in printed["table"]
        assert cell == expected if isinstance(expected, str) and expected != "word" else cell


@pytest.mark.parametrize("format", Format)
def test_the_catalog_prints_under_any_settings(module_db, module_pgreel, format):
    names = "SELECT oid::regclass::text FROM pg_class WHERE relnamespace = 11 AND has_table_privilege(oid, 'SELECT')"
    queries = [f"SELECT * FROM {name} LIMIT 3" for (name,) in module_db.execute(names + " AND relkind = 'r'")]
    settings = "SET DateStyle = German; SET IntervalStyle = iso_8601; SET bytea_output = escape"
    last = "SELECT; SELECT now(), current_date, '1 day'::interval, 'A'::bytea"
    printed = module_pgreel("sql", "; ".join([settings, *queries, last]), "--format", format).stdout
    assert "P1D" in printed and "x41" in printed


def test_column_names_are_text_like_any_other(capsys):
    for format, expected in [("json", '"=n_2_2": 2, "=n_2": 3'), ("csv", "'=n,'=n,"), ("table", "\\x1b")]:
        print_rows(["=n", "=n", "=n_2", "\x1b"], [[1, 2, 3, 4]], Format(format))
        assert expected in capsys.readouterr().out


def test_no_rows_are_an_empty_array(module_pgreel):
    assert module_pgreel.rows("sql", "SELECT 1 WHERE false") == []


def test_csv_keeps_a_formula_as_text_and_a_number_as_a_number(module_pgreel):
    printed = module_pgreel("sql", "SELECT '=1+1', -2.5::float8, E'a,\"b\"\\n%', NULL", "--format", "csv").stdout
    assert list(csv.reader(io.StringIO(printed)))[1] == ["'=1+1", "-2.5", 'a,"b"\n%', ""]


def test_a_table_shows_control_characters_and_markup_as_text(module_pgreel):
    assert "\\x1b[2J[red]" in module_pgreel("sql", "SELECT E'\\x1b[2J[red]'").stdout


def test_every_statement_is_answered(module_pgreel):
    script = "\ufeffSELECT 1 AS a;\r\nSELECT 2 AS b"  # As Windows saves it.
    assert module_pgreel("sql", "-", "--format", "csv", input=script).stdout == "a\n1\nb\n2\n"


def test_dsn_may_come_before_the_command(module_dsn):
    assert Pgreel().rows("--dsn", module_dsn, "sql", "SELECT 1 AS n") == [{"n": 1}]


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["sql", "SELEC 1"], 1, "syntax error"),
        (["sql", "SELECT 1", "--dsn", "host=/nonexistent"], 1, "/nonexistent"),
        (["sql", "SELECT 1", "--dsn", "no hunter2 such"], 2, "DSN is malformed"),
        (["search"], 2, "give one of"),
        (["search", "--topic", "a", "--box", "1,2,3,4"], 2, "--box goes with IMAGE"),
        (["search", "--text", "a", "--method", "color"], 2, "--method goes with"),
        (["sql", "COPY (SELECT 1) TO STDOUT"], 2, "--format csv"),
        (["search", __file__, "--box", "1,2,3"], 2, "four numbers"),
        (["search", __file__, "--box", "1,2,3,4000000000"], 2, "too large for pixels"),
        (["sql", "SET ROLE reel_analyst; DELETE FROM reel.shots"], 1, "loading or training reel_loader"),
        (["search", __file__, "--collection", "typo"], 2, "no collection named 'typo'"),
        (["search", __file__, "--sheet", "sheet.txt"], 2, ".jpg or a .png"),
        (["load", "/nonexistent"], 2, "does not exist"),
        (["load", __file__, "--features", "colour"], 2, "unknown feature 'colour'"),
        (["load"], 2, "name the videos"),
        (["collections", "remove", "typo"], 2, "no collection named 'typo'"),
        (["roots", "set", "typo", "/"], 2, "no root named 'typo'"),
    ],
)
def test_mistakes_are_named(module_pgreel, arguments, status, message):
    stderr = module_pgreel(*arguments, status=status).stderr
    assert message in stderr
    assert "hunter2" not in stderr


def test_a_video_is_not_taken_for_an_image(module_pgreel, tmp_path):
    (clip := tmp_path / "clip.mp4").touch()
    refused = module_pgreel("search", clip, "--method", "frame", "--box", "1,1,9,9", status=2)
    assert "clip.mp4 is a video" in refused.stderr


def test_searching_an_empty_database_says_so(module_pgreel):
    assert "No footage is loaded" in module_pgreel("search", "--text", "a lamp").stderr


def test_only_a_table_shortens_bytes(capsys):
    for format in Format:
        print_rows(["image"], [[bytes(1000)]], format)
        assert ("00" * 1000 in capsys.readouterr().out) == (format is not Format.table)


def test_any_text_prints_in_any_locale(monkeypatch):
    for format, expected in [(Format.table, b"Zo\\xeb"), (Format.csv, "Zoë".encode())]:
        monkeypatch.setattr("sys.stdout", stdout := io.TextIOWrapper(io.BytesIO(), "ascii", write_through=True))
        print_rows(["name"], [["Zoë"]], format)
        assert expected in stdout.buffer.getvalue()


def test_copy_reads_rows_from_standard_input(pgreel):
    pgreel("sql", "CREATE TABLE aired (file text, viewers integer)")
    copy = "copy aired\nfrom stdin csv;"
    assert pgreel("sql", copy, input='\ufeffa.mp4,5\r\n"é, 2.mp4",7\r\n').stderr == "COPY 2\n"
    assert "many" in pgreel("sql", copy, input="c.mp4,1\nd.mp4,many\n", status=1).stderr
    for mixed in f"TRUNCATE aired; {copy}", f"{copy} SELECT 1", "COPY (SELECT 'from stdin') TO STDOUT":
        assert "by itself" in pgreel("sql", mixed, input="e.mp4,1\n", status=2).stderr
    pgreel("sql", "COPY aired (file, viewers) FROM STDIN CSV HEADER DELIMITER ';'", input="file;viewers\n")
    assert pgreel.rows("sql", "TABLE aired") == [{"file": "a.mp4", "viewers": 5}, {"file": "é, 2.mp4", "viewers": 7}]
