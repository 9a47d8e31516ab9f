import json
import os
import sys

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from validate import InputError, TooLargeError
from validate.reading.tables import read_table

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
    return read_table(source, ["action", "heard"], ["step", "run"], numeric=["step"], **options)


def assert_clean(table):
    assert [table.label("action", i) for i in range(len(table))] == ["listen", "NA", "=é"]
    assert [table.label("heard", i) for i in range(len(table))] == ["1", "", "0"]
    assert table.numbers["step"].tolist() == [1, 2, 3]
    assert "step" in table
    assert "run" not in table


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
        (('# note\n{"seed": 1}\n\n' + LINES).replace("\n", "\r\n").encode("utf-16"), [4, 5, 6]),
        (json.dumps(RECORDS, indent=1).encode("utf-8-sig"), [1, 2, 3]),
    ],
)
def test_files_as_people_save_them(tmp_path, content, lines):
    table = read(content, tmp_path)
    assert_clean(table)
    assert table.lines.tolist() == lines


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


def test_a_mapped_column_does_not_also_serve_under_its_own_name(tmp_path):
    table = read(CLEAN, tmp_path, columns={"run": "step"})
    assert "run" in table
    assert "step" not in table


@pytest.mark.parametrize(
    ("content", "columns", "message"),
    [
        ("", None, "is empty"),
        ("action,heard\n", None, "a header and no rows"),
        ("action,heard,Heard\n1,1,1\n", None, "2 columns named 'heard'"),
        (CLEAN + "a,1,4,5\n", None, "line 5: 4 cells, but the header has 3"),
        ("action heard time\na 1 9\na  1\n", None, "line 3: 2 cells, but the header has 3"),
        (CLEAN + "a,1,four\n", None, "line 5: step must be a number, not 'four'"),
        (CLEAN + "heard,action,step\n", None, "line 5: a second header"),
        (CLEAN, {"run": "dyad"}, "no column 'dyad'"),
        (CLEAN, {"noise": "heard"}, "'noise' is no column to map"),
        (CLEAN, {"action": "heard"}, "cannot serve twice"),
        (LINES + '{"action": \n', None, "line 4: not valid JSON"),
        (LINES + "[1]\n", None, "line 4: expected named values"),
        (LINES + '{"action": [1]}\n', None, "line 4: action must be a label"),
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


def test_spellings_that_look_alike_are_one_label(tmp_path):
    content = 'action,heard,step\né a,1,999\ne\u0301\xa0a,\uff11,"1,000"\né  a,1.0,1\xa0001\n'
    table = read(content, tmp_path)
    assert [column.labels for column in table.text.values()] == [["é a"], ["1"]]
    assert table.numbers["step"].tolist() == [999, 1000, 1001]


def test_meanings_and_empty_cells(tmp_path):
    table = read(CLEAN.replace("listen", "Listen"), tmp_path)
    assert table.translate("action", {"listen": 0, "na": 1, "=é": 1}).tolist() == [0, 1, 1]
    bits = {"0": 0, "1": 1}
    assert table.translate("heard", bits, np.array([True, False, True])).tolist() == [1, -1, 0]
    with pytest.raises(InputError, match="line 3: heard is empty; it must be one of 0, 1"):
        table.translate("heard", bits)
    table.require_filled("action")
    with pytest.raises(InputError, match="line 3: heard is empty"):
        table.require_filled("heard")


@given(st.lists(st.sampled_from(["a", "NA", "1", "nan", "x y"]), min_size=1), st.integers(1, 200))
def test_labels_survive_across_batches(tmp_path_factory, labels, copies):
    labels = labels * copies
    content = "action,heard\n" + "".join(f"{label},0\n" for label in labels)
    names, codes = read(content, tmp_path_factory.getbasetemp()).text["action"]
    assert [names[code] for code in codes] == labels
