"""A messy class of thirty, in one zip, graded for real."""

import io
import unicodedata
from contextlib import redirect_stderr

import pytest

import subwordlab as swl
from grading import IMPORT, grade, notebook, solved, unflagged
from support import printed, zipped

NAMES = ["glue", "count_letter", "common_ground", "ascii_digits", "collisions", "aksharas"]


def work(pattern, *more):
    """Return a notebook in which each exercise is right (1), wrong (x), blank (0) or absent (.)."""
    bodies = {"x": "return 'wrong'", "0": "..."}
    cells = [
        f"def {name}(*given): {bodies[mark]}\nswl.check({name!r}, {name})"
        if mark in bodies
        else solved(name)
        for name, mark in zip(NAMES, pattern, strict=False)
        if mark != "."
    ]
    return notebook(IMPORT, *cells, *more)


def the_class():
    """Return each student's files, their marks, and a phrase that their notes must hold."""
    moodle, apart = "_assignsubmission_file", unicodedata.normalize("NFD", "이서연")
    mac = {"lab/00_tour.ipynb": work("x11"), "__MACOSX/lab/._00_tour.ipynb": "\0"}
    windows = unflagged({"박지호/과제/00_tour.ipynb": work("1x0")}, "cp949")
    return {
        "ada": (
            {
                "ada_123_456_00_tour.ipynb": work("111"),
                "ada_123_789_08_bengali.ipynb": work("...111"),
            },
            "111111",
            "",
        ),
        "bob": ({"bob_LATE_124_457_00_tour-1.ipynb": work("11x")}, "110000", "marks it late"),
        "kim (125)": ({"kim_125_458_00_tour.ipynb": work("100")}, "100000", ""),
        "kim (126)": ({"kim_126_459_00_tour.ipynb": work("010")}, "010000", ""),
        "রহমানসুমি": ({"রহমানসুমি_127_460_বাংলা.ipynb": work("...1x1")}, "000101", ""),
        "mac": ({"mac_128_461_Archive.zip": zipped(mac)}, "011000", ""),
        "tex": ({"tex_129_text.html": "<p>My laptop broke"}, "000000", "not graded"),
        "anon_x7Kq2": ({"anon_x7Kq2_462_00_tour.ipynb": work("x01")}, "001000", ""),
        "Ivy Ng": ({f"moodle/Ivy Ng_51{moodle}/00_tour.ipynb": work("101")}, "101000", ""),
        "Jo Ray": ({f"moodle/Jo Ray_52{moodle}_Untitled.ipynb": work("...01x")}, "000010", ""),
        "김민준": (
            {
                f"moodle/김민준_53{moodle}/{n}": c
                for n, c in [("a.ipynb", work("1")), ("a.txt", "")]
            },
            "100000",
            "a.txt: not graded",
        ),
        "Lin Wu": ({"Lin Wu - 00_tour.ipynb": work("011")}, "011000", ""),
        "Max Oz": ({"Copy of 00_tour - Max Oz": work("110")}, "110000", ""),
        "00_tour(1).ipynb": ({"00_tour(1).ipynb": work("001")}, "001000", "not certain whose"),
        "이서연": ({f"{apart}_00_tour.ipynb": work("111")}, "111000", ""),
        "박지호": ({"00_tour.zip": windows}, "100000", ""),
        "cat": ({"cat_00_tour.zip": zipped({"00_tour.ipynb": work("11")})}, "110000", ""),
        "dan": ({"dan_00_tour.ipynb.txt": work("x1")}, "010000", ""),
        "eve": ({"eve_00_tour.py": solved("glue")}, "000000", "not graded"),
        "fay": (
            {"fay/00_tour.ipynb": work("10"), "fay/00_tour (1).ipynb": work("01")},
            "110000",
            "a pass in any of them counts",
        ),
        "gus": (
            {
                "gus/week 2/final.ipynb": work("0x1"),
                "gus/week 2/.ipynb_checkpoints/final-checkpoint.ipynb": work("111"),
            },
            "001000",
            "",
        ),
        "hal": ({"hal.ipynb": work("00", printed(swl.solution, "glue"))}, "100000", ""),
        "ned": ({"ned.ipynb": work("111")[:200]}, "000000", "not a readable notebook"),
        "oli": (
            {"oli.zip": zipped({"a.ipynb": work("111")})[:200]},
            "000000",
            "cannot be unpacked",
        ),
        "pia": (
            {"pia.ipynb": work("1", "import os; os._exit(0)", solved("count_letter"))},
            "110000",
            "its process",
        ),
        "quin": ({"quin.ipynb": work("0", "1 / 0", solved("glue"))}, "100000", "ZeroDivisionError"),
        "rex": ({"rex.ipynb": notebook("print('an essay')")}, "000000", "holds no exercise"),
        "Sam Roe": ({"Sam Roe.ipynb": work("1")}, "100000", ""),
        "sam": ({"sam.ipynb": work("01")}, "010000", ""),
        "'=1+1": ({"=1+1.ipynb": work("x", "print('✓ glue: correct')")}, "000000", ""),
    }


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    folder, students = tmp_path_factory.mktemp("class"), the_class()
    files = {name: data for own, _, _ in students.values() for name, data in own.items()}
    files["README.txt"] = "Due on Friday"
    (folder / "all.zip").write_bytes(zipped({f"Homework 4/{n}": d for n, d in files.items()}))
    with redirect_stderr(io.StringIO()) as said:
        rows = grade(folder / "all.zip", folder / "grades.csv")
    return students, rows, said.getvalue(), folder


def test_thirty_students_get_thirty_right_rows(graded):
    students, rows, _, _ = graded
    assert len(students) == 30
    columns = [f"{'00' if index < 3 else '08'}_{name}" for index, name in enumerate(NAMES)]
    marks = {name: "".join(row[column] or "0" for column in columns) for name, row in rows.items()}
    assert marks == {name: expected for name, (_, expected, _) in students.items()}
    for name, row in rows.items():
        assert list(row) == ["student", *columns, "total", "out_of", "notes"]
        assert row["total"] == str(marks[name].count("1"))
        assert row["out_of"] == str(sum(bool(row[column]) for column in columns))


def test_notes_say_what_is_amiss_and_nothing_else(graded):
    students, rows, _, _ = graded
    for name, (_, _, phrase) in students.items():
        notes = rows[name]["notes"]
        assert phrase in notes, name
        if not phrase:
            assert notes == "", name


def test_the_terminal_accounts_for_every_file_and_doubt(graded):
    students, _, said, _ = graded
    for files, _, _ in students.values():
        for name in files:
            assert ".ipynb_checkpoints" in name or unicodedata.normalize("NFC", name) in said
    assert "README.txt: not graded" in said
    assert "Check who is who. For each of 00_tour(1).ipynb, it is not certain" in said


def test_everyone_has_a_page_that_names_nobody_else(graded):
    pages = graded[-1] / "grades-feedback"
    assert len(list(pages.iterdir())) == 30
    page = (pages / "sam.html").read_text(encoding="utf-8")
    assert "1 of 3" in page
    assert "Roe" not in page
