import csv
import json

import numpy as np
import pytest
import xlsxwriter

FIG_2B = ["--sender", "1,1,0;0,0,1;0,0,1", "--receiver", "[[1, 0, 0], [1, 0, 0], [0, 1, 1]]"]


def document(cli, *arguments):
    status, out, err = cli(*arguments, "--json")
    assert (status, err) == (0, "")
    return json.loads(out)


def rate_with_sender(cli, path, *options):
    arguments = "success", "--sender", path, "--receiver", "1 0; 0 1; 0 1", *options
    return document(cli, *arguments)["success_rate"]


def test_success_inline(cli):
    result = document(cli, "success", *FIG_2B)
    assert (result["success_rate"], result["stability"]) == ("2/3", "neutral")
    assert result["nearest_equilibrium"]["copies"] == 9
    result = document(cli, "success", *FIG_2B, "--prior", "1,1,8")
    assert result["witness"] == {"player": "receiver", "situation": 2, "choice": 2, "gain": "7/20"}
    assert "if b = c" in cli("success", *FIG_2B, "--prior", "a,b,c")[1]


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.25,0.25\n0,0,1\n",
        "0,5;0,25;0,25\r\n0;0;1\r\n",
        "1/2\t1/4\t1/4\n0\t0\t1",
        "50%,25%,25%\n0%,0%,100%\n",
        "5.000000000000000000e-01 2.5e-01 2.5e-01\n0.0 0.0 1.0\n",
        "Sender, run 3\n# saved by a script\n\n,2,1,1,\n,,,,\n,0,0,1,\nEnd of table\n",
        '"2,000.0","1,000.0",1000\n0,0,1\n',
        "2\xa0000;1.000,0;1000\n0;0;1\n",
        "2,,1,1\n0,,0,1\n",
        "s0,s1,s2\n2,1,1\n0,0,1\n",
        ",0,1,2\n0,2,1,1\n1,0,0,1\n",
        '"","V1","V2","V3"\n"1",2,1,1\n"2",0,0,1\n',
        "state,a,b,c\n0,2,1,1\n1,0,0,1\n",
        "colour,a,b,c\nred,2,1,1\nblue,0,0,1\n",
        "state 0,2,1,1\nstate 1,0,0,1\n",
        ",2,1,0\n1,1,0,0\n0,1,1,2\n",
        ",10,20,30\nred,2,1,1\nblue,0,0,1\n",
        "0,1,2\n2,1,1\n0,0,1\n",
        '"V1" "V2" "V3"\n"1" 2 1 1\n"2" 0 0 1\n',
        "     [,1] [,2] [,3]\n[1,]    2    1    1\n[2,]    0    0    1\n",
        "      a  b  c\nred   2  1  1\nblue  0  0  1\n",
        "[[2. 1.\n  1.]\n [0. 0.\n  1.]]\n",
        "array([[2, 1, 1],\n       [0, 0, 1]], dtype=int32)",
        '{"seed": 3, "sender": [[2, 1, 1], [0, 0, 1]], "receiver": [[1, 0], [0, 1]]}',
        '{"columns": ["a", "b", "c"], "index": ["x", "y"], "data": [[2, 1, 1], [0, 0, 1]]}',
        ",a,b,c,Total\nred,2,1,1,4\nblue,0,0,1,1\n",
        ",a,b,c,All\nred,2,1,1,4\nblue,0,0,1,1\nAll,2,1,2,5\n",
    ],
)
def test_matrix_files_as_people_save_them(cli, tmp_path, text):
    (tmp_path / "sender.csv").write_bytes(text.encode())
    assert rate_with_sender(cli, tmp_path / "sender.csv") == "3/4"


def test_labels_in_another_order_are_matched(cli, tmp_path):
    (tmp_path / "s.csv").write_text(",kiki,bouba,zaza\nred,1,0,0\nblue,0,1,0\ngreen,0,0,1\n")
    (tmp_path / "r.csv").write_text(",blue,red,green\nbouba,1,0,0\nzaza,0,0,1\nkiki,0,1,0\n")
    files = "--sender", tmp_path / "s.csv", "--receiver", tmp_path / "r.csv"
    assert document(cli, "success", *files)["success_rate"] == "1"


def test_labels_in_any_script_and_below_a_row_of_units(cli, tmp_path):
    (tmp_path / "s.csv").write_text("state\tλ\tβ\n\t(n)\t(n)\nred\t9\t1\nblue\t1\t9\n", "utf-8")
    (tmp_path / "r.csv").write_text("signal\tred\tblue\nβ\t1\t9\nλ\t9\t1\n", "utf-8")
    files = "--sender", tmp_path / "s.csv", "--receiver", tmp_path / "r.csv"
    assert document(cli, "success", *files)["success_rate"] == "41/50"


def test_each_player_gets_its_sheet(cli, tmp_path):
    def rate(names, sender="", receiver=""):
        with xlsxwriter.Workbook(path := tmp_path / "both.xlsx") as book:
            book.add_worksheet("settings").write_row(0, 0, ["seed", 4])
            for name, rows in zip(names, ([[1, 9], [9, 1]], [[9, 1], [1, 9]]), strict=True):
                sheet = book.add_worksheet(name)
                for i, row in enumerate(rows):
                    sheet.write_row(i, 0, row)
        _, out, err = cli("success", f"--sender={path}{sender}", f"--receiver={path}{receiver}")
        return out + err

    assert "9/50" in rate(["Receiver", "final sender"])
    assert "several sheets with a matrix (a, b)" in rate("ab")
    assert "9/50" in rate("ab", ":a", ":b")
    assert "41/50" in rate("ab", ":b", ":b")


def test_workbook_and_formulas(cli, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "sender.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, [1 / 3, 1 / 6, 1 / 2])
        sheet.write_row(1, 0, [0, 0, 1])
    assert rate_with_sender(cli, tmp_path / "sender.xlsx") == "2/3"
    (tmp_path / "sender.csv").write_text("x,1 - x,0\n0,0,1\n")
    assert rate_with_sender(cli, tmp_path / "sender.csv", "--symbolic") == "x/2 + 1/2"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2,1,1\n\n0,O,1\n", "line 3, entry 2 must be a number, not 'O'"),
        ("2,1,1\n0,,1\n", "line 2, entry 2 must be a number"),
        (",1,1\n0,0,1\n", "line 1, entry 1 must be a number"),
        ("2,1,1\n0,-1,1\n", "line 2, entry 2 must not be negative"),
        ("2,1,1\n0,1\n", "line 2 has 2 entries and line 1 has 3"),
        ("2,000;1;1\n0;0;1\n", "write 2,000 as 2000 or 2.000"),
        ("2.000;0,5;1\n0;0;1\n", "write 2.000 as 2000 or 2,000"),
        (",a,b,c,Total\nred,2,1,1,9\nblue,0,0,1,1\n", "'Total' does not hold the sums"),
        ('{"0": {"0": 2, "1": 0}, "1": {"0": 1, "1": 0}}', "may name the rows or"),
        ("a,b,c\n", "holds no matrix"),
        ("", "holds no matrix"),
        ("1,0\n0,1\n", "receiver must be 2 x 2"),
    ],
)
def test_bad_matrix_files_name_the_cause(cli, tmp_path, text, message):
    (tmp_path / "sender.csv").write_text(text)
    status, out, err = cli(
        "success", "--sender", tmp_path / "sender.csv", "--receiver", "1,0;0,1;0,1"
    )
    assert (status, out) == (2, "")
    assert message in err


def test_a_large_learner(cli, tmp_path):
    path = tmp_path / "weights.txt"
    np.savetxt(path, 10 * np.eye(12) + np.random.default_rng(1).random((12, 12)) * 1e-290)
    status, out, _ = cli(
        "success", "--sender", path, "--receiver", path, "--plot", tmp_path / "a.png"
    )
    assert status == 0
    assert "signaling, strict" in out


def test_families_in_every_format(cli):
    assert len(document(cli, "equilibria", "--states", 3)["families"]) == 16
    assert (
        len(document(cli, "equilibria", "--states", 3, "--signals", 2, "--stable")["families"]) == 2
    )
    assert len(document(cli, "equilibria", "--states", 3, "--symbolic")["families"]) == 62
    rows = list(csv.DictReader(cli("equilibria", "--prior", "p,1-p", "--csv")[1].splitlines()))
    assert (len(rows), rows[1]["condition"]) == (9, "p > 1/2")
    assert "42 more need an equation" in cli("equilibria", "--states", 3, "--symbolic")[1]
    assert cli("equilibria", "--states", 2, "--latex")[1].count(r"\begin{gathered}") == 5


def test_pure_equilibria_and_counts(cli):
    assert len(document(cli, "equilibria", "--states", 3, "--pure")["pure_equilibria"]) == 87
    counts = document(cli, "equilibria", "--prior", "1,1,8", "--pure", "--count")["counts"]
    assert counts == {"1": 6, "9/10": 48, "4/5": 3}
    assert document(cli, "equilibria", "--states", 2, "--count")["counts"] == {"1": 1, "1/2": 4}


@pytest.mark.parametrize("options", [["--stable"], ["--pure"], ["--symbolic", "--family", 1]])
def test_files_are_written(cli, tmp_path, options):
    files = "--plot", tmp_path / "families.svg"
    assert cli("equilibria", "--states", 2, *options, *files)[0] == 0
    assert "<svg" in (tmp_path / "families.svg").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--states"),
        (["--states", 40], "up to 6 states"),
        (["--states", 40, "--pure"], "--count"),
        (["--prior", "0.3,0.3,0.3"], "sums to 0.9"),
        (["--prior", "1,2", "--symbolic"], "--symbolic needs"),
        (["--states", 2, "--latex", "--json"], "one of --latex and --json"),
        (["--states", 2, "--family", 5], "from 0 to 4"),
        (["--states", 5, "--plot", "unwritten.png"], "up to 100 panels"),
    ],
)
def test_refusals(cli, options, message):
    status, out, err = cli("equilibria", *options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
