"""Which files are found, and whose they are. The notebooks are empty, so no kernel starts."""

import csv
import io
import re
import struct
import sys
import unicodedata
import zipfile
import zlib

import pytest

from grading import grade, unflagged, zipped
from subwordlab.cli import main
from support import ROOT

UNREADABLE = "not a readable notebook"


def graded(tmp_path, files):
    source = tmp_path / "class.zip"
    source.write_bytes(files if isinstance(files, bytes) else zipped(files))
    return grade(source, tmp_path / "grades.csv")


def doubts_in(capsys):
    lines = capsys.readouterr().err.splitlines()
    return [line for line in lines if line.startswith("Check who is who.")]


def test_the_guides_list_of_names_is_true(tmp_path):
    page = (ROOT / "docs/grading.md").read_text(encoding="utf-8")
    rows = re.findall(r"^- [^:]+: `([^`]+)` is `([^`]+)`$", page, re.MULTILINE)
    assert len(rows) > 10
    for path, student in rows:
        assert list(graded(tmp_path, {path: '{"cells": '})) == [student], path


# Each class is a line of paths, without .ipynb, and the students whom they make.
PLAIN = [
    ("Homework 4/ada_04_bpe|Homework 4/bob_04_bpe", "ada|bob"),
    ("Homework 4/ada|Homework 4/bob", "ada|bob"),
    ("submissions/hw4/ada/04_bpe|submissions/hw4/bob/04_bpe", "ada|bob"),
    ("week 1/ada_04_bpe|week 1/bob_04_bpe|week 2/ada_08_bengali|week 2/bob_08_bengali", "ada|bob"),
    ("Section A/ada|Section A/bob|Section B/cat|Section B/dan", "ada|bob|cat|dan"),
    ("토크나이저/ada|토크나이저/bob|토크나이저/cat|토크나이저/dan", "ada|bob|cat|dan"),
    ("ada/04_bpe|ada/week 2/final", "ada"),
    ("ada/week 2/final|ada/week 3/final", "ada"),
    ("ada/04_bpe_old|ada/04_bpe_final|ada/bpe|ada/Untitled3", "ada"),
    ("ada/notes_2024_10_final|bob/lab_4_2_x", "ada|bob"),
    ("Ada Lee/ada_04_bpe|Bob Ray/raybob_7_88_04_bpe|Cat/04_bpe", "Ada Lee|Bob Ray|Cat"),
    ("submission_1234/mine|submission_1235/mine", "submission_1234|submission_1235"),
    ("student1/04_bpe|student2/04_bpe|student12/04_bpe", "student1|student12|student2"),
    ("ada_123_04_bpe|04_bpe_007|kim_04_bpe_2023001", "007|ada_123|kim_2023001"),
    ("My Tran|Ha My|V Rao_04_bpe_v2|my_homework - Bob", "Bob|Ha My|My Tran|V Rao"),
    ("ada.lee_04_bpe|Bob J. Ray - 04_bpe|Newton_04_BPE", "Bob J. Ray|Newton|ada.lee"),
    ("ada_04_bpe (1)|ada_08_bengali-Copy1|ada_03_unicode - Copy|ada_00_tour copy 2", "ada"),
    ("ada_04_bpe-1|ada_08_bengali_final|Copy of Copy of ada_03_unicode|ada-00-tour", "ada"),
    ("ada_123_456_04_bpe|ada_LATE_123_789_08_bengali-2|ada_123_790_anything", "ada"),
    ("ada_123_456_04_bpe|ada_123_457_04_bpe-1", "ada"),
    ("Tokenizers/রহমানসুমি_12_345_04_bpe|Tokenizers/김민준_13_346_x", "রহমানসুমি|김민준"),
    ("cs101_2_2026_autumn/ada_12_345_x|cs101_2_2026_autumn/bob_13_346_x", "ada|bob"),
    ("LATE_anon_aB3dE_45_04_bpe|anon_12345_46_04_bpe", "anon_12345|anon_aB3dE"),
    ("kim_11_5_04_bpe|kimjun_12_6_04_bpe", "kim|kimjun"),
    ("a/Ada_5_assignsubmission_file_/04_bpe|b/Ada_91_assignsubmission_file/08_bengali", "Ada"),
    ("Ada_5_assignsubmission_file/bob_04_bpe|Ada_5_assignsubmission_file/cat_04_bpe", "Ada"),
    ("Default group_assignsubmission_file_04_bpe", "Default group"),
    ("Lab 4/Ada Lee - Homework 4|Lab 4/My 04_bpe solution - Bob Ray(1)", "Ada Lee|Bob Ray"),
    ("Homework 4\\ada\\04_bpe|Homework 4\\bob\\04_bpe", "ada|bob"),
    (unicodedata.normalize("NFD", "김민준_04_bpe") + "|김민준_08_bengali", "김민준"),
]


@pytest.mark.parametrize(("paths", "students"), PLAIN)
def test_a_plain_class_raises_no_doubt(paths, students, tmp_path, capsys):
    rows = graded(tmp_path, {f"{path}.ipynb": "" for path in paths.split("|")})
    assert list(rows) == students.split("|")
    assert doubts_in(capsys) == []


DOUBTFUL = [
    ("ada_04_bpe|ada_04_bpe (1)", "ada", "were taken as one student's"),
    ("ada_hw4|ada_hw5", "ada", "were taken as one student's"),
    ("ada_123_456_04_bpe|ada_08_bengali", "ada", "were taken as one student's"),
    ("04_bpe/ada|late/ada_04_bpe", "ada", "were taken as one student's"),
    ("kim_11_5_04_bpe|kim_12_6_08_bengali", "kim (11)|kim (12)", "not the same id"),
    ("kim_11_5_x|kim_12_6_x|kim_04_bpe", "kim|kim (11)|kim (12)", "not the same id"),
    (
        "Kim_5_assignsubmission_file/x|Kim_6_assignsubmission_file/x",
        "Kim (5)|Kim (6)",
        "not the same id",
    ),
    ("leeada_11_5_04_bpe|rayada_11_6_08_bengali", "leeada|rayada", "the same Canvas id"),
    ("Ada|ada", "Ada|ada", "may be the same student"),
    ("José Ray|ray_jose", "José Ray|ray_jose", "may be the same student"),
    ("Ada Lee - 04_bpe|leeada_11_5_08_bengali", "Ada Lee|leeada", "may be the same student"),
    ("Kim/04_bpe|Kim (2)/04_bpe", "Kim|Kim (2)", "may be the same student"),
    (
        "Homework 4/04_bpe|Homework 4/04_bpe(1)|Homework 4/Copy of 04_bpe",
        "04_bpe|04_bpe(1)|Copy of 04_bpe",
        "no student's name",
    ),
    ("Homework 4/04_bpe", "Homework 4", "no student's name"),
    ("04_bpe/final|08_bengali/final", "04_bpe/final.ipynb|08_bengali/final.ipynb", "no student's"),
    ("Tokenizers/ada_04_bpe|Tokenizers/bob_04_bpe", "ada|bob", "a folder of students"),
    ("ada/04_bpe|ada/tweaked_04_bpe|ada/other_04_bpe", "ada", "it holds other, tweaked"),
    ("Tokenizers/ada_04_bpe|Tokenizers/bob_08_bengali", "Tokenizers", "it holds ada, bob"),
    ("x/04_bpe|x/04_bpe(1)|x/04_bpe(2)|x/04_bpe(3)", "x", "it holds 4 copies"),
]


@pytest.mark.parametrize(("paths", "students", "doubt"), DOUBTFUL)
def test_a_doubt_is_in_the_row_and_in_the_terminal(paths, students, doubt, tmp_path, capsys):
    rows = graded(tmp_path, {f"{path}.ipynb": "" for path in paths.split("|")})
    assert list(rows) == students.split("|")
    said = [line for line in doubts_in(capsys) if doubt in line]
    for student, row in rows.items():
        assert doubt in row["notes"]
        assert any(student in line for line in said)


def test_what_is_no_notebook_is_listed_and_only_work_makes_a_row(tmp_path, capsys):
    files = {
        "ada_04_bpe.ipynb": "",
        "ada.pdf": "%PDF",
        "eve_04_bpe.py": "def count_pairs(splits): ...",
        "fay/04_bpe.html": "<p>",
        "gus.rar": "Rar!",
        "hal.zip": zipped({"answers.py": ""}),
        "ida_12_text.html": "<p>",
        "Jo_5_assignsubmission_onlinetext/onlinetext.html": "<p>",
        "README.txt": "Due on Friday",
        "04_bpe.pdf": "%PDF",
        "data/corpus.jsonl": '{"text": "a"}',
    }
    rows = graded(tmp_path, files)
    assert list(rows) == ["Jo", "ada", "eve", "fay", "gus", "hal", "ida"]
    assert all("not graded, since" in row["notes"] for row in rows.values())
    said = capsys.readouterr().err
    assert all(name in said for name in files)
    assert len(re.findall("in no student's row", said)) == 3


def test_a_heap_of_other_files_is_counted_in_the_notes(tmp_path):
    rows = graded(tmp_path, {"ada/04_bpe.ipynb": "", **{f"ada/{n}.txt": "" for n in range(500)}})
    assert "490 more files" in rows["ada"]["notes"]
    assert len(rows["ada"]["notes"]) < 1000


def test_every_late_notebook_is_named_and_other_late_files_are_counted(tmp_path):
    notebooks = [f"ada_LATE_7_{n}_try{n}.ipynb" for n in range(200, 215)]
    others = [f"ada_LATE_7_{n}_data{n}.txt" for n in range(100, 140)]
    notes = graded(tmp_path, dict.fromkeys(notebooks + others, ""))["ada"]["notes"]
    assert all(f"{name}: Canvas marks it late" in notes for name in notebooks)
    assert "30 more files: Canvas marks them late" in notes


def test_a_mac_leaves_no_students_behind(tmp_path, capsys):
    litter = ["__MACOSX/._ada.ipynb", ".DS_Store", ".ipynb_checkpoints/ada-checkpoint.ipynb"]
    assert list(graded(tmp_path, dict.fromkeys(["ada.ipynb", *litter], ""))) == ["ada"]
    assert "such as checkpoints: 3" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("names", "encoding"),
    [
        (["সুমি রহমান", "김민준"], "utf-8"),
        (["김민준", "박지호", "이서연"], "cp949"),
        (["김민준"], "cp949"),
        (["José Müller"], "cp437"),
        (["山田花子", "能登さくら"], "cp932"),  # the second byte of 能 is a backslash
    ],
)
def test_names_that_are_not_flagged_as_utf8(names, encoding, tmp_path, capsys):
    if encoding == "cp932" and sys.platform == "win32":
        pytest.skip("there zipfile rewrites that backslash as the test writes it")
    files = {f"{name}_04_bpe.ipynb": "" for name in names}
    assert list(graded(tmp_path, unflagged(files, encoding))) == names
    assert bool(doubts_in(capsys)) == (encoding != "utf-8")


def test_a_name_that_only_the_extra_field_can_spell(tmp_path):
    member, name = zipfile.ZipInfo("____.ipynb"), "সুমি.ipynb".encode()
    member.extra = struct.pack("<HHBI", 0x7075, 5 + len(name), 1, zlib.crc32(b"____.ipynb")) + name
    assert list(graded(tmp_path, {member: ""})) == ["সুমি"]


def test_a_path_that_leaves_the_zip_is_never_written(tmp_path):
    target = tmp_path / "outside" / "bob.ipynb"
    paths = ["../../ada.ipynb", str(target), "C:\\cat.ipynb"]
    rows = graded(tmp_path, dict.fromkeys(paths, ""))
    assert len(rows) == 3
    assert {"ada", "cat"} < set(rows)
    assert all("leaves its zip" in row["notes"] for row in rows.values())
    assert not list(tmp_path.rglob("*.ipynb"))


def locked(content):
    """Mark the one member of a zip as encrypted."""
    flags = content.index(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


def test_one_bad_zip_costs_only_its_own_student(tmp_path):
    whole = deep = zipped({"04_bpe.ipynb": "0123456789"})
    for _ in range(5):
        deep = zipped({"again.zip": deep})
    size = whole.index(b"PK\x01\x02") + 24
    expected = {
        "cut": (whole[:40], "damaged"),
        "flipped": (whole.replace(b"0123", b"3210"), "damaged"),
        "locked": (locked(whole), "it has a password"),
        "empty": (zipped({}), "an empty zip"),
        "deep": (deep, "too many zips"),
        "huge": (whole[:size] + struct.pack("<I", 10**9) + whole[size + 4 :], "too large"),
        "whole": (zipped({"inner.zip": whole}), UNREADABLE),
    }
    rows = graded(tmp_path, {f"{name}.zip": content for name, (content, _) in expected.items()})
    assert set(rows) == set(expected)
    for name, (_, reason) in expected.items():
        assert reason in rows[name]["notes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"ada.ipynb": ""})[:30], "is a damaged zip"),
        (locked(zipped({"ada.ipynb": ""})), "has a password"),
        (zipped({"README.txt": ""}), "There is no .ipynb file"),
    ],
    ids=["cut", "locked", "no notebook"],
)
def test_a_download_that_cannot_be_used_is_refused(content, message, tmp_path, capsys):
    (tmp_path / "class.zip").write_bytes(content)
    assert main(["grade", str(tmp_path / "class.zip")]) == 2
    assert message in capsys.readouterr().err


def test_a_zip_is_graded_into_the_workspace_under_its_name(tmp_path, workspace):
    (tmp_path / "week 3.zip").write_bytes(zipped({"ada.ipynb": ""}))
    assert main(["grade", str(tmp_path / "week 3.zip")]) == 0
    table = (workspace / "grades" / "week 3.csv").read_text(encoding="utf-8-sig")
    assert [row["student"] for row in csv.DictReader(io.StringIO(table))] == ["ada"]
    assert (workspace / "grades" / "week 3-feedback" / "ada.html").is_file()


def test_pages_get_safe_and_distinct_names_and_replace_only_pages(tmp_path):
    graded(tmp_path, {"gone.ipynb": ""})
    pages = tmp_path / "grades-feedback"
    (pages / "bob.html").write_text("the instructor's own")
    names = ["Ada", "ada", "a:b", "a?b", "CON", "<>", "bob", "সুমি", "가" * 200, "line\nbreak"]
    assert len(graded(tmp_path, {f"{name}.ipynb": "" for name in names})) == len(names)
    expected = f"Ada ada-2 a_b a_b-2 CON-2 student bob bob-2 সুমি line_nbreak {'가' * 50}"
    assert {page.stem for page in pages.iterdir()} == set(expected.split())
    assert (pages / "bob.html").read_text() == "the instructor's own"


def test_grading_a_folder_again_does_not_read_its_own_results(tmp_path, capsys):
    (tmp_path / "ada_04_bpe.ipynb").touch()
    first = grade(tmp_path, tmp_path / "grades.csv")
    assert grade(tmp_path, tmp_path / "grades.csv") == first
    assert "not graded" not in capsys.readouterr().err
