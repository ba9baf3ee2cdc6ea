"""Which files are found, and whose they are. The notebooks are empty, so they need no sandbox."""

import re
import struct
import sys
import unicodedata
from pathlib import Path

import pytest

import grading
from grading import rows_in, unflagged
from support import ROOT, deflated, zipped

UNREADABLE = "not a readable notebook"


def status_of(*words):
    return grading.status_of(*words, "--no-sandbox")


def grade(source, out, *options):
    return grading.grade(source, out, *options, "--no-sandbox")


def graded(tmp_path, files, *options):
    source = tmp_path / "class.zip"
    source.write_bytes(files if isinstance(files, bytes) else zipped(files))
    return grade(source, tmp_path / "grades.csv", *options)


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
    ("토크나이저/ada_04_bpe|토크나이저/bob_08_bengali", "ada|bob"),
    ("submissions/hw4/ada/04_bpe|submissions/hw4/bob/08_bengali", "ada|bob"),
    ("04_bpe/ada|04_bpe/bob|08_bengali/ada", "ada|bob"),
    ("ada/04_bpe|ada/08_bengali", "ada"),
    ("ada/04_bpe|ada/start|ada/Untitled|bob/04_bpe", "ada|bob"),
    (
        "ada/04_bpe|ada/04_bpe (1)|ada/week 2/final|bob/04_bpe|bob/old/04_bpe|bob/04_bpe-Copy1",
        "ada|bob",
    ),
    ("ada/notes_2024_10_final|bob/lab_4_2026_x|cat/lab_4_2026_x", "ada|bob|cat"),
    ("Ada Lee/bob_04_bpe|bob/04_bpe|Kim/04_bpe|Kim (2)/04_bpe", "Ada Lee|Kim|Kim (2)|bob"),
    ("ada_123_04_bpe|04_bpe_007|kim_7_12_gpt|kim_8_12_gpt", "007|ada_123|kim_7|kim_8"),
    ("NLP_2026_20231234_kim|NLP_2026_20235678_lee", "NLP_2026_20231234_kim|NLP_2026_20235678_lee"),
    ("nlp_2026_20231234_04_bpe|nlp_2026_20235678_04_bpe", "nlp_2026_20231234|nlp_2026_20235678"),
    (
        "ada.lee_04_bpe|Bob J. Ray - 04_bpe|Newton_04_BPE|Ada|ada",
        "Ada|Bob J. Ray|Newton|ada|ada.lee",
    ),
    ("ada_04_bpe (1)|ada_08_bengali-Copy1|ada_03_unicode - Copy|ada_00_tour copy 2", "ada"),
    ("Copy of Copy of ada_03_unicode|Copy_of_ada_04_bpe|ada-00-tour", "ada"),
    ("ada_123_456_04_bpe|ada_LATE_123_789_08_bengali-2|ada_123_790_anything", "ada"),
    ("ada_123_456_04_bpe|ada_123_457_04_bpe-1", "ada"),
    ("week 1/ada_123_456_04_bpe|week 2/ada_123_789_08_bengali", "ada"),
    ("Tokenizers/রহমানসুমি_12_345_04_bpe|Tokenizers/김민준_13_346_x", "রহমানসুমি|김민준"),
    ("cs101_2_2026_autumn/ada_12_345_x|cs101_2_2026_autumn/bob_13_346_x", "ada|bob"),
    ("LATE_anon_aB3dE_45_04_bpe|anon_12345_46_04_bpe", "anon_12345|anon_aB3dE"),
    ("kim_11_55_04_bpe|kim_12_56_08_bengali|kim_00_tour", "kim|kim (11)|kim (12)"),
    ("a/Ada_5_assignsubmission_file_/04_bpe|b/Ada_91_assignsubmission_file/08_bengali", "Ada"),
    ("Ada_5_assignsubmission_file/bob_04_bpe|Ada_5_assignsubmission_file/cat_04_bpe", "Ada"),
    ("Kim_5_assignsubmission_file/x|Kim_6_assignsubmission_file/x", "Kim (5)|Kim (6)"),
    ("Default group_assignsubmission_file_04_bpe", "Default group"),
    ("Lab 4/Ada Lee - 04_bpe|Lab 4/04_bpe - Bob Ray(1)", "Ada Lee|Bob Ray"),
    ("Homework 4\\ada\\04_bpe|Homework 4\\bob\\04_bpe", "ada|bob"),
    (unicodedata.normalize("NFD", "김민준_04_bpe") + "|김민준_08_bengali", "김민준"),
]


@pytest.mark.parametrize(("paths", "students"), PLAIN)
def test_a_plain_class_raises_no_doubt(paths, students, tmp_path, capsys):
    rows = graded(tmp_path, {f"{path}.ipynb": "" for path in paths.split("|")})
    assert list(rows) == students.split("|")
    assert doubts_in(capsys) == []


DOUBTFUL = [
    "Copy_of_04_bpe|Copy_of_04_bpe(1)",
    "ada_04_bpe|ada_04_bpe (1)",
    "ada_04_bpe|ada/04_bpe_2",
    "cs_101_20231234_kim|cs_101_20235678_lee",
    "ada/cs_101_444_bpe|bob/cs_101_444_bpe",
    "Section A/ada|Section A/bob|Section B/cat|Section B/dan",
    "a/04_bpe|a/04_bpe(1)|a/04_bpe(2)|b/Copy of 08_bengali|b/08_bengali(1)",
    "hw4/ada/04_bpe|hw4/bob/04_bpe|hw8/ada/08_bengali|hw8/bob/08_bengali",
]


@pytest.mark.parametrize("paths", DOUBTFUL)
@pytest.mark.parametrize("around", ["", "Homework 4/"])
def test_files_in_doubt_get_a_row_each_and_one_note(paths, around, tmp_path, capsys):
    paths = sorted(f"{path}.ipynb" for path in paths.split("|"))
    rows = graded(tmp_path, {around + path: "" for path in paths})
    assert list(rows) == paths
    assert all("not certain whose" in row["notes"] for row in rows.values())
    (said,) = doubts_in(capsys)
    assert all(path in said for path in paths)


@pytest.mark.parametrize("suffix", ["zip", "ZIP"])
def test_all_in_a_canvas_students_zip_is_that_students(suffix, tmp_path):
    inside = zipped({"bob_13_999_08_bengali.ipynb": ""})
    rows = graded(tmp_path, {f"ada_12_345_work.{suffix}": inside, "bob_13_346_04_bpe.ipynb": ""})
    assert {name: row["out_of"] for name, row in rows.items()} == {"ada": "3", "bob": "6"}


def test_moodles_blind_marking_raises_no_doubt(tmp_path, capsys):
    files = {f"Participant_{n}_assignsubmission_file/04_bpe.ipynb": "" for n in range(500, 620)}
    rows = graded(tmp_path, files)
    assert list(rows) == [f"Participant ({n})" for n in range(500, 620)]
    assert {row["notes"] for row in rows.values()} == {
        f"04_bpe.ipynb: not graded, since it is {UNREADABLE}"
    }
    assert doubts_in(capsys) == []


def test_a_pattern_names_the_rest(tmp_path, capsys):
    paths = ["NLP_2026_20231234_kim", "late/20231234-again", "NLP_2026_20235678_lee", "ada"]
    files = {f"{path}.ipynb": "" for path in paths}
    rows = graded(tmp_path, files, "--names", r"(?P<student>\d{8})")
    assert list(rows) == ["20231234", "20235678", "ada"]
    assert doubts_in(capsys) == []


def test_what_is_no_notebook_is_listed_and_only_work_makes_a_row(tmp_path, capsys):
    files = {
        "ada_04_bpe.ipynb": "",
        "eve_04_bpe.py": "def count_pairs(splits): ...",
        "fay/04_bpe.html": "<p>",
        "gus_04_bpe.rar": "Rar!",
        "hal.zip": zipped({"answers.py": ""}),
        "ida_12_text.html": "<p>",
        "Jo_5_assignsubmission_onlinetext/onlinetext.html": "<p>",
        "README.txt": "Due on Friday",
        "04_bpe.pdf": "%PDF",
    }
    rows = graded(tmp_path, files)
    assert list(rows) == ["Jo", "ada", "eve", "fay", "gus", "hal", "ida"]
    assert all("not graded, since" in row["notes"] for row in rows.values())
    said = capsys.readouterr().err
    assert all(name in said for name in files)


def test_a_heap_of_other_files_still_fits_a_spreadsheets_cell(tmp_path):
    rows = graded(tmp_path, {"ada/04_bpe.ipynb": "", **{f"ada/{n}.txt": "" for n in range(900)}})
    assert len(rows["ada"]["notes"]) < 32_767


def test_a_link_is_not_followed(tmp_path):
    (tmp_path / "ada.ipynb").write_text("")
    try:
        (tmp_path / "bob.ipynb").symlink_to("ada.ipynb")
    except OSError:
        pytest.skip("this user may not make links")
    assert "it is a link" in grade(tmp_path, tmp_path / "grades.csv")["bob"]["notes"]


def test_a_mac_leaves_no_students_behind(tmp_path):
    litter = ["__MACOSX/._ada.ipynb", ".DS_Store", "grades-feedback/bob.html"]
    litter += [".ipynb_checkpoints/ada-checkpoint.ipynb"]
    assert list(graded(tmp_path, dict.fromkeys(["ada.ipynb", *litter], ""))) == ["ada"]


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
def test_names_that_are_not_flagged_as_utf8(names, encoding, tmp_path):
    if encoding == "cp932" and sys.platform == "win32":
        pytest.skip("there zipfile rewrites that backslash as the test writes it")
    files = {f"{name}_04_bpe.ipynb": "" for name in names}
    assert list(graded(tmp_path, unflagged(files, encoding))) == names


def test_a_path_that_leaves_the_zip_is_never_written(tmp_path):
    target = tmp_path / "outside" / "bob.ipynb"
    paths = ["../../ada.ipynb", str(target), "C:\\cat.ipynb"]
    rows = graded(tmp_path, dict.fromkeys(paths, ""))
    assert len(rows) == 3
    assert "ada" in rows
    assert not list(tmp_path.rglob("*.ipynb"))


def locked(content):
    """Mark the one member of a zip as encrypted."""
    flags = content.index(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


def test_one_bad_zip_costs_only_its_own_student(tmp_path):
    whole = zipped({"04_bpe.ipynb": "0123456789"})
    bomb = deflated({"a.zip": deflated({"04_bpe.ipynb": " " * 20_000_000})})
    size = whole.index(b"PK\x01\x02") + 24
    expected = {
        "cut": (whole[:40], "cannot be unpacked"),
        "flipped": (whole.replace(b"0123", b"3210"), "cannot be unpacked"),
        "locked": (locked(whole), "password"),
        "empty": (zipped({}), "an empty zip"),
        "bomb": (bomb, "too large"),
        "huge": (whole[:size] + struct.pack("<I", 10**9) + whole[size + 4 :], "too large"),
        "partly": (
            zipped({"a.pdf": "0123", "04_bpe.ipynb": ""}).replace(b"0123", b"3210"),
            UNREADABLE,
        ),
        "whole": (zipped({"inner.zip": whole}), UNREADABLE),
    }
    rows = graded(tmp_path, {f"{name}.zip": content for name, (content, _) in expected.items()})
    assert set(rows) == set(expected)
    for name, (_, reason) in expected.items():
        assert reason in rows[name]["notes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped({"ada.ipynb": ""})[:30], "Cannot read"),
        (locked(zipped({"ada.ipynb": ""})), "password"),
        (zipped({"README.txt": ""}), "There is no .ipynb file"),
    ],
    ids=["cut", "locked", "no notebook"],
)
def test_a_download_that_cannot_be_used_is_refused(content, message, tmp_path, capsys):
    (tmp_path / "class.zip").write_bytes(content)
    assert status_of(tmp_path / "class.zip") == 2
    assert message in capsys.readouterr().err


def test_an_earlier_gradebook_and_its_pages_are_kept(tmp_path, workspace, capsys):
    for week, student in ("week1", "ada"), ("week2", "bob"), ("week3", "cat"):
        (tmp_path / week).mkdir()
        (tmp_path / week / "submissions.zip").write_bytes(zipped({f"{student}.ipynb": ""}))
        assert status_of(tmp_path / week / "submissions.zip") == 0
    for stem, student in ("submissions.1", "ada"), ("submissions.2", "bob"), ("submissions", "cat"):
        assert list(rows_in(workspace / "grades" / f"{stem}.csv")) == [student]
        pages = workspace / "grades" / f"{stem}-feedback"
        assert [page.stem for page in pages.iterdir()] == [student]
    assert "kept as submissions.2.csv" in capsys.readouterr().err


def test_another_file_at_out_stays_where_it_is(tmp_path, capsys):
    (source := tmp_path / "class.zip").write_bytes(zipped({"ada.ipynb": ""}))
    (roster := tmp_path / "roster.csv").write_text("student,id\nada,1\n")
    assert status_of(source, "--out", roster) == 0
    assert roster.read_text() == "student,id\nada,1\n"
    assert list(rows_in(tmp_path / "roster.1.csv")) == ["ada"]
    assert capsys.readouterr().out.strip().endswith("roster.1.csv")


def test_a_gradebook_that_a_spreadsheet_holds_open_stays(tmp_path, monkeypatch):
    graded(tmp_path, {"ada.ipynb": ""})

    def as_on_windows(*_):
        raise PermissionError(13, "The file is being used by another process")

    monkeypatch.setattr(Path, "rename", as_on_windows)
    assert list(graded(tmp_path, {"bob.ipynb": ""})) == ["ada"]
    assert list(rows_in(tmp_path / "grades.1.csv")) == ["bob"]
    pages = sorted(page.relative_to(tmp_path).as_posix() for page in tmp_path.glob("*/*.html"))
    assert pages == ["grades-feedback/ada.html", "grades.1-feedback/bob.html"]


def test_pages_get_safe_and_distinct_names(tmp_path):
    names = ["Ada", "ada", "a:b", "a?b", "CON", "<>", "সুমি", "가" * 200, "line\nbreak"]
    names += [f"{'가' * 60}{number}" for number in range(120)]
    assert len(graded(tmp_path, {f"{name}.ipynb": "" for name in names})) == len(names)
    stems = {page.stem.casefold() for page in (tmp_path / "grades-feedback").iterdir()}
    assert len(stems) == len(names)
    assert {"ada", "a_b", "সুমি", "line_break"} < stems and "con" not in stems


def test_grading_a_folder_again_does_not_read_its_own_results(tmp_path):
    (tmp_path / "ada_04_bpe.ipynb").touch()
    first = grade(tmp_path, tmp_path / "grades.csv")
    assert grade(tmp_path, tmp_path / "grades.csv") == first
    assert grade(tmp_path, tmp_path / "grades.csv") == first
