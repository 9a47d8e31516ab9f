import gzip
import json
import os
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from exactlearn_core.errors import InputError, TooLargeError
from exactlearn_core.tables.reader import read_table

RECORDS = [
    {"action": "listen", "heard": 1, "step": 1},
    {"action": "NA", "heard": None, "step": 2},
    {"action": "=é", "heard": 0, "step": 3},
]
CLEAN = "action,heard,step\nlisten,1,1\nNA,,2\n=é,0,3\n"
FROM_R = '"action" "heard" "step"\n"7" "listen" 1 1\n"8" "NA" "" 2\n"9" "=é" 0 3\n'
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)


def read(source, folder=None, **options):
    if folder:
        (folder / "log.csv").write_bytes(source.encode() if isinstance(source, str) else source)
        source = folder / "log.csv"
    return read_table(source, ["action", "heard"], **options)


def assert_clean(table):
    assert labels(table, table.found["action"]) == ["listen", "NA", "=é"]
    assert labels(table, table.found["heard"]) == ["1", "", "0"]
    (step,) = (heading for heading in table.headings if heading.lower() == "step")
    assert table.numbers(step).tolist() == [1, 2, 3]


def labels(table, heading):
    return [table.label(heading, i) for i in range(len(table))]


def workbook(path, hidden=(), **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for row, line in enumerate(text.splitlines()):
                sheet.write_row(row, 0, line.split(","))
            if name in hidden:
                sheet.hide()
    return path


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN, [2, 3, 4]),
        (CLEAN.replace(",", ";").replace("\n", "\r\n").encode("utf-8-sig"), [2, 3, 4]),
        (CLEAN.replace(",", "\t").encode("utf-16"), [2, 3, 4]),
        ("Pilot, action\n# note\n\n" + CLEAN.replace("NA", ",,\nNA"), [5, 7, 8]),
        ("x, STEP ,Action,He ard,y\n,1,listen,1.0\n,2.0,NA\n,3,=é,0,7,,\n", [2, 3, 4]),
        (CLEAN.replace("NA", "action,heard,step\nNA"), [2, 4, 5]),
        (FROM_R, [2, 3, 4]),
        (FROM_R.replace(" ", "\t").replace("\n", "\r\n"), [2, 3, 4]),
        ('"step","action","heard"\n"1","listen","1",\n"2","NA","",\n"3","=é","0",\n', [2, 3, 4]),
        ('# action heard step \n listen   1 1.0e+00\nNA "" 2  \n=é 0 3', [2, 3, 4]),
        (LINES, [1, 2, 3]),
        ("// note\n" + LINES, [2, 3, 4]),
        (("# note\n\n\n" + LINES).replace("\n", "\r\n").encode("utf-16"), [4, 5, 6]),
        (gzip.compress(CLEAN.encode()), [2, 3, 4]),
        (gzip.compress(LINES.encode()), [1, 2, 3]),
        ("action,heard\n" + CLEAN.replace(",", "\t").replace("\n", "\t1,2,3,4,5\n"), [3, 4, 5]),
        (CLEAN.replace("action,heard", '"Action\n(or NA)",heard [0/1]'), [3, 4, 5]),
        (CLEAN.replace("listen", '"""listen"""').replace("heard", "player.heard"), [2, 3, 4]),
        (json.dumps({"seed": 1, "tags": ["a"], "trials": RECORDS}), [1, 2, 3]),
        (json.dumps({"seed": 1, **pd.DataFrame(RECORDS).to_dict("list")}), [0, 1, 2]),
        (json.dumps(RECORDS, indent=1).encode("utf-8-sig"), [1, 2, 3]),
    ],
)
def test_files_as_people_save_them(tmp_path, content, lines):
    table = read(content, tmp_path)
    assert_clean(table)
    assert [int(table.place(i).split()[1]) for i in range(3)] == lines


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    assert_clean(read(pd.DataFrame(RECORDS).to_json(orient=orient), tmp_path))


@pytest.mark.parametrize("kind", [object, "category"])
def test_parquet(tmp_path, kind, monkeypatch):
    pd.DataFrame(RECORDS).astype(kind).to_parquet(tmp_path / "log")
    assert_clean(read(tmp_path / "log"))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"install 'exactlearn\[parquet\]'"):
        read(tmp_path / "log")


def test_merged_cells_hold_for_all_their_rows(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.merge_range(1, 2, 1, 4, "A title")
        sheet.write_row(2, 2, ["infant", "action", "heard"])
        sheet.merge_range(3, 2, 4, 2, "Ann")
        sheet.write_column(3, 3, [1, 0, 0])
        sheet.merge_range(4, 4, 5, 4, 1)
    table = read(tmp_path / "log.xlsx")
    assert (labels(table, "infant"), labels(table, "heard")) == (["Ann", "Ann", ""], ["", "1", "1"])


def test_sheets_are_joined_or_named_and_none_is_dropped_in_silence(tmp_path):
    other = "heard,Action\n1,vocalize\n"
    path = workbook(tmp_path / "a.xlsx", ["old"], seed="key,value", a=CLEAN, b=other, old=CLEAN)
    table = read(path)
    assert labels(table, "sheet") == ["a", "a", "a", "b"]
    assert (table.label("action", 3), table.label("step", 3)) == ("vocalize", "")
    assert table.place(3) == f"line 2 of {path}:b"
    assert "(sheet old, which is hidden, sheet seed)" in table.notes[1]
    assert_clean(read(f"{path}:A"))
    assert_clean(read(f"{path}:old"))
    with pytest.raises(InputError, match=r"no sheet 'c'; its sheets are \(seed, a, b, old\)"):
        read(f"{path}:c")
    with pytest.raises(InputError, match="b has no column 'heard'"):
        read(workbook(path, a=CLEAN, b=CLEAN.replace("heard", "herd")))


def test_folders_and_lists_of_files(tmp_path):
    (tmp_path / "more").mkdir()
    for name in ("s10.csv", "s2.csv", "more/s1.jsonl", "~$s2.xlsx", ".DS_Store"):
        (tmp_path / name).write_text(LINES if "json" in name else CLEAN, encoding="utf-8")
    (tmp_path / "README.txt").write_text("Each file has an action in each row.")
    (tmp_path / "plot.png").write_bytes(b"\0")
    table = read(tmp_path)
    assert table.labels("file").labels == ["s1.jsonl", "s2.csv", "s10.csv"]
    assert table.numbers("step").tolist() == [1, 2, 3] * 3
    assert table.notes == [
        "joined 3 files",
        "left out what holds no such table (plot.png, README.txt)",
    ]
    with pytest.raises(InputError, match=r"README\.txt has no column"):
        read([tmp_path / "s2.csv", tmp_path / "README.txt"])


@pytest.mark.parametrize("form", ["{}_{}", "{}.{}", "{}{}", "app.{1}.group.{0}"])
def test_a_wide_table_becomes_a_row_for_each_round(form):
    wide = {"id": ["a", "b"], "quiz.1.player.age": [30, 40]}
    for number in (2, 1, 10):
        wide |= {form.format(name, number): [number, -number] for name in ("action", "heard")}
    table = read(wide)
    assert labels(table, "id") == ["a", "b"] * 3
    assert table.numbers("round").tolist() == [1, 1, 2, 2, 10, 10]
    assert table.numbers(table.found["heard"]).tolist() == [1, -1, 2, -2, 10, -10]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no /dev/fd")
@pytest.mark.parametrize("content", [CLEAN, "# " + CLEAN, LINES])
def test_a_pipe_is_read_as_a_file_is(content):
    outlet, inlet = os.pipe()
    with os.fdopen(inlet, "wb") as pipe:
        pipe.write(content.encode())
    with os.fdopen(outlet):
        assert_clean(read(f"/dev/fd/{outlet}"))


def test_workbook(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "log.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for row, cells in enumerate([["Pilot"], RECORDS[0], *(r.values() for r in RECORDS)]):
            sheet.write_row(row, 1, list(cells))
    table = read(tmp_path / "log.xlsx")
    assert_clean(table)
    assert table.place(0) == "line 3"


@pytest.mark.parametrize(
    "make",
    [
        list,
        pd.DataFrame,
        lambda records: pd.DataFrame(records).convert_dtypes(),
        lambda records: pd.DataFrame(records).astype("category"),
        lambda records: pd.DataFrame(records).set_index("step"),
        lambda records: pd.DataFrame(records).to_dict("list"),
    ],
)
def test_tables_in_memory(make):
    assert_clean(read(make(RECORDS)))


def test_own_column_names(tmp_path):
    content = "Pilot\n" + CLEAN.replace("action", "What Done")
    assert_clean(read(content, tmp_path, columns={"action": "what_done"}))
    with pytest.raises(InputError, match=r"found are 'What Done', 'heard', 'step'.*action=NAME"):
        read(content, tmp_path)


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("", None, "is empty"),
        ("action,heard\n", None, "a header and no rows"),
        ("action,heard,Heard\n1,1,1\n", None, "2 columns named 'heard'"),
        (CLEAN + "a,1,4,5\n", None, "line 5: 4 cells, but the header has 3"),
        ("action heard time\na 1 9\na  1\n", None, "line 3: 2 cells, but the header has 3"),
        ("action,player.heard,group.heard\n1,1,1\n", None, "may each be heard"),
        (CLEAN + "heard,action,step\n", None, "line 5: a second header"),
        (CLEAN, {"heard": "sound"}, "no column 'sound'"),
        (CLEAN + 'a,"1,4\n', None, "line 5: a quotation mark is never closed"),
        (CLEAN, {"action": "heard"}, "cannot serve twice"),
        (LINES + '{"action": \n', None, "line 4: not valid JSON"),
        (LINES + "[1]\n", None, "line 4: expected named values"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, columns, message):
    with pytest.raises(InputError, match=message):
        read(content, tmp_path, columns=columns)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("absent.csv", "cannot read absent.csv"),
        (3, "a path or a DataFrame"),
        ({"action": [1], "heard": [1, 2]}, "differ in length"),
        ({"action": 1, "heard": 1}, "must be a list"),
    ],
)
def test_other_sources_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


def test_a_file_too_large_for_the_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("exactlearn_core.limits.available_memory", lambda: 10**7)
    with pytest.raises(TooLargeError, match="split it"):
        read(CLEAN * 10**5, tmp_path)


def test_a_file_that_unpacks_past_the_limit_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("exactlearn_core.limits.available_memory", lambda: 10**9)
    # Ten gigabytes with a damaged end, which a reader that unpacked it all would report.
    with pytest.raises(TooLargeError, match=r"unpacking .* about \d+(\.\d)? GB"):
        read(gzip.compress(b"1,0\n" * 2**22) * 600 + b"damaged", tmp_path)
    monkeypatch.setattr("exactlearn_core.limits.available_memory", lambda: 10**7)
    with zipfile.ZipFile(tmp_path / "log.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", b" " * 2**24)
    with pytest.raises(TooLargeError, match="unpacking"):
        read(tmp_path / "log.xlsx")


def test_spellings_that_look_alike_are_one_label(tmp_path):
    content = 'action,heard,step\né a,1,999\ne\u0301\xa0a,\uff11,"1,000"\né  a,1.0,1\xa0001\n'
    table = read(content, tmp_path)
    assert [table.labels(heading).labels for heading in ("action", "heard")] == [["é a"], ["1"]]
    assert table.numbers("step", whole=True).tolist() == [999, 1000, 1001]


def test_numbers_with_commas(tmp_path):
    table = read("action;heard;onset\na;1,250;1,250\nb;NA;0,5\nc;7;1.234,5\n", tmp_path)
    assert table.numbers("onset").tolist() == [1.25, 0.5, 1234.5]
    with pytest.raises(InputError, match=r"line 2: write 1,250 as 1250 or 1\.250"):
        table.numbers("heard")
    np.testing.assert_equal(table.numbers("heard", whole=True), [1250, np.nan, 7])


@given(st.lists(st.sampled_from(["a", "NA", "1", "nan", "x y"]), min_size=1), st.integers(1, 200))
def test_labels_survive_across_batches(tmp_path_factory, labels, copies):
    labels = labels * copies
    content = "action,heard\n" + "".join(f"{label},0\n" for label in labels)
    names, codes = read(content, tmp_path_factory.getbasetemp()).labels("action")
    assert [names[code] for code in codes] == labels
