import pytest
from hypothesis import given
from hypothesis import strategies as st

from pgreel.formats.tables import YES_NO, read_table
from pgreel_extension.runtime.errors import InputError

COLUMNS = {"video": ("file", "name"), "start_s": ("start",), "keep": ()}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "t.csv"

    def read(text, **options):
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(path, COLUMNS, ["video", "start_s"], **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "video,start_s\né b,1.5\nc,20\n",
        "\ufeffVideo ;Start (s);\r\né b;1,5;\r\n;;\r\n c ;20,0;\r\n;;\r\n",
        "sep=;\nExport of video start times\n\nSTART;notes;File\n1,5;x;e\u0301 b\n2e1;;c",
        'video\tstart\ré b\t"1,5"\r   \rc\t２０\r',
        '```csv\n"video", "start"\n"é b", "1.5"\n# checked, twice, by me\n"video", "start"\nc, +20\n```\n',
        'video   start\n"é b"  1.5\n  c\t20\n',
        "name,video,start\nx,é b,1.500\ny,c\0,20\n",
    ],
)
def test_spellings_give_the_same_rows(read, text):
    assert [(row.text("video"), row.number("start_s")) for row in read(text)] == [("é b", 1.5), ("c", 20)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("video,start\n", "no rows"),
        ("video,end\na,1\n", "no column for start_s; line 1 is 'video,end'"),
        ("file,name,start\na,b,1\n", "both 'file' and 'name'"),
        ("video,start\n\na,1,5\n", "line 3: 3 values, but 2 columns"),
        ('video,start\na,"1,234"\n', "line 2: start_s is '1,234', which may be 1.234 or 1234"),
        ("video,start\na,about 3\n", "line 2: start_s is 'about 3'"),
        ("video,start\na,NaN\n", "line 2: start_s is 'NaN'"),
        ("video,start\na,1e999\n", "line 2: start_s is '1e999'"),
        ("video,start\na,1\nb\n", "line 3: start_s is empty"),
        ('video,start,note\na,1,"open\nb,2,\n', "line 2: a quotation mark is left open"),
        ("video,start\né,1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_errors_name_the_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        [row.number("start_s") for row in read(text)]


def test_other_cells_settle_what_a_mark_means(read):
    assert [row.number("start_s") for row in read("video;start\na;1.234\nb;1,234\nc;0,5")] == [1234, 1.234, 0.5]
    assert [row.number("start_s") for row in read("video;start\na;1.234\nb;1,234\nc;0.5")] == [1.234, 1234, 0.5]
    with pytest.raises(InputError, match="may be 1 or 1000"):
        read("video;start\na;1.000").rows[0].integer("start_s")


def test_keywords_optional_values_and_other_columns(read):
    table = read("video,start,keep,f1\n'=a,1,Yes.,7\nb,2.0,0.0,n/a\n")
    assert [(row.text("video"), row.integer("start_s"), row.choice("keep", YES_NO)) for row in table] == [
        ("=a", 1, True),
        ("b", 2, False),
    ]
    assert table.others == ["f1"]
    assert [row.has("f1") for row in table] == [True, False]


def test_a_format_without_a_header(read):
    table = read("# made 2024\n\na   1\n b\t2\n", headerless=["video", "start_s"])
    assert [(row.line, row.text("video"), row.integer("start_s")) for row in table] == [(3, "a", 1), (4, "b", 2)]


@given(st.lists(st.floats(-1e9, 1e9), min_size=1), st.sampled_from([".,", ",.", ", ", ".'"]))
def test_numbers_in_any_locale(read, values, marks):
    cells = [f"{value:,.2f}".translate(str.maketrans(".,", marks)) for value in values]
    table = read("video;start\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert [row.number("start_s") for row in table] == [round(value, 2) for value in values]


@given(st.text('video,start;\n"1.e-# \t\0'))
def test_nothing_but_input_errors(read, text):
    try:
        values = [row.number("start_s") for row in read("video,start\n" + text, headerless=["video", "start_s"])]
    except InputError as error:
        assert "t.csv" in str(error)
    else:
        assert values
