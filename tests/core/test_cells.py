import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from exactlearn_core.errors import InputError
from exactlearn_core.tables.formats import open_sheets
from exactlearn_core.tables.matrices import read_matrix
from exactlearn_core.tables.reader import read_table
from exactlearn_core.tables.sheets import filled_rows

CLEAN = [["état", "signal"], ["rouge", "1"], ["NA", "2"]]


def saved(folder, content):
    path = folder / "table.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def rows_of(folder, content, delimiter=","):
    sheets = open_sheets(saved(folder, content))
    return [row for sheet in sheets for row in filled_rows(sheet.rows(delimiter))]


def entries_of(folder, content, symbolic=False):
    return read_matrix(str(saved(folder, content)), "sender", symbolic, lambda *_: None).entries


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("delimiter", [",", ";", "\t", "|", ", "])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_delimiters_and_line_ends(tmp_path, encoding, delimiter, newline):
    text = newline.join(map(delimiter.join, CLEAN))
    table = read_table(saved(tmp_path, text.encode(encoding)), CLEAN[0])
    assert table.headings == CLEAN[0]
    assert [[table.label(heading, i) for heading in CLEAN[0]] for i in range(2)] == CLEAN[1:]
    assert table.place(1) == "line 3"


@given(st.lists(st.text("αβγéüñжキ中€", min_size=1, max_size=3), min_size=1, max_size=4))
def test_valid_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, words):
    assert rows_of(tmp_path_factory.getbasetemp(), "\t".join(words), "\t") == [(1, words)]


def test_line_numbers_count_what_is_left_out(tmp_path):
    text = 'Pilot, day 3\n# note;"open\n\na;b\n;\n"two\n# lines";1\n x ;2\n'
    assert rows_of(tmp_path, text, ";") == [
        (1, ["Pilot, day 3"]),
        (4, ["a", "b"]),
        (6, ["two\n# lines", "1"]),
        (8, ["x", "2"]),
    ]


@pytest.mark.parametrize("first", ["#ff0000", "#N/A", "#DIV/0!", "#"])
def test_data_that_starts_like_a_comment_is_kept(tmp_path, first):
    assert rows_of(tmp_path, f"{first},a\n#skipped,b\n") == [(1, [first, "a"])]


@pytest.mark.parametrize("delimiter", [";", "\t"])
def test_decimal_commas_do_not_split_cells(tmp_path, delimiter):
    text = f"0,5{delimiter}0,5\n0,25{delimiter}0,75\n"
    assert entries_of(tmp_path, text) == [["0.5", "0.5"], ["0.25", "0.75"]]


CELLS = st.sampled_from(["0", "1", "12", "345", "0.5", "1/3", "1e-3", "1 - x", "red", "it's"])
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=4)
)


@given(TABLES, st.sampled_from(",;\t"))
def test_small_tables_without_a_header(tmp_path_factory, table, delimiter):
    text = "\n".join(map(delimiter.join, table))
    assert entries_of(tmp_path_factory.getbasetemp(), text, symbolic=True) == table


def test_workbook_under_any_name(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "table.csv") as book:
        book.add_worksheet("empty")
        book.add_worksheet("notes").write_column(0, 0, ["Pilot", "see the next sheet"])
        sheet = book.add_worksheet()
        sheet.write_row(2, 1, ["# a comment"])
        sheet.write_row(3, 1, [" a ", 3, 0.1])
        sheet.write_row(5, 1, ["b", None, 1e-300])
        sheet.write_formula(5, 2, "=1/0", None, "#DIV/0!")
    notes, data = open_sheets(tmp_path / "table.csv")
    assert notes.name == "notes"
    assert list(filled_rows(data.rows(","))) == [
        (4, ["a", "3", "0.1"]),
        (6, ["b", "#DIV/0!", "1e-300"]),
    ]


@pytest.mark.parametrize("content", ["", "\n\n", "# nothing\n"])
def test_empty_files_have_no_rows(tmp_path, content):
    assert rows_of(tmp_path, content) == []


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a,b\n1,"2\n3,4\n', "line 2: a quotation mark is never closed"),
        ("a,b".encode("utf-16-le"), "save it as CSV in UTF-8"),
        (b"\x1f\x8b\x08 truncated", "cannot unpack"),
        (b"PAR1\0 truncated", "cannot read the Parquet file"),
        (b"PK\x03\x04 truncated", "cannot read the workbook"),
        (bytes(range(256)) + b"\0\0\0", "neither a text table nor a workbook"),
    ],
)
def test_damaged_files_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path, content)


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent\.csv"):
        open_sheets(tmp_path / "absent.csv")
