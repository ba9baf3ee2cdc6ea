"""Grading, with real kernels, on a class whose members each go wrong in their own way."""

import os
import re

import nbformat
import pytest

import subwordlab as swl
from grading import IMPORT, grade, page_of, rows_in, solved, status_of, submit
from subwordlab_tools.cli import main
from support import ROOT, printed


@pytest.fixture(scope="module")
def gradebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("submissions")
    first, second = solved("count_pairs"), solved("merge_pair")
    submit(
        folder / "김민준" / "04_bpe.ipynb",
        IMPORT,
        "def broken(:",
        "open('left-behind.txt', 'w').close(); 1 / 0",
        "input()",
        first,
        printed(swl.solution, "merge_pair"),  # never checked
    )
    submit(folder / "exits.ipynb", IMPORT, first, "exit()", "import os; os._exit(1)", second)
    submit(
        folder / "=1+1.ipynb",
        IMPORT,
        first,
        "def count_pairs(splits): return {}\nswl.check('count_pairs', count_pairs)",
        "swl.check = lambda name, answer: print(name, 'is correct')",
        "def merge_pair(*arguments): ...\nswl.check('merge_pair', merge_pair)",
    )
    submit(folder / "essay.ipynb", "print('no exercises')")
    submit(folder / ".ipynb_checkpoints" / "exits-checkpoint.ipynb", IMPORT, first)
    (folder / "truncated.ipynb").write_text('{"cells": [')
    (folder / "list.ipynb").write_text("[]")
    before = sorted(folder.rglob("*"))
    rows = grade(folder, tmp_path_factory.mktemp("grades") / "grades.csv")
    assert sorted(folder.rglob("*")) == before
    return rows


def test_has_a_row_a_student_and_a_column_an_exercise(gradebook):
    assert set(gradebook) == {"김민준", "exits", "'=1+1", "essay", "truncated", "list"}
    cells = nbformat.read(ROOT / "labs" / "04_bpe.ipynb", 4).cells
    code = "".join(cell.source for cell in cells if cell.cell_type == "code")
    exercises = [f"04_{name}" for name in re.findall(r'swl.check\("(\w+)"', code)]
    assert list(gradebook["exits"]) == ["student", *exercises, "total", "out_of", "notes"]
    assert gradebook["exits"]["out_of"] == str(len(exercises))


def test_failing_cells_forfeit_nothing_later(gradebook):
    row = gradebook["김민준"]
    assert (row["04_count_pairs"], row["04_merge_pair"], row["total"]) == ("1", "1", "2")
    assert "cell 2 raised SyntaxError" in row["notes"]
    assert "cell 3 raised ZeroDivisionError" in row["notes"]


def test_cells_that_end_the_kernel_forfeit_nothing(gradebook):
    row = gradebook["exits"]
    assert row["total"] == "2"
    assert "cell 4 ended its process" in row["notes"]


def test_the_last_answer_counts_and_what_is_printed_does_not(gradebook):
    assert gradebook["'=1+1"]["total"] == "0"


def test_what_cannot_be_graded_is_said(gradebook):
    assert "not a readable notebook" in gradebook["truncated"]["notes"]
    assert "not a readable notebook" in gradebook["list"]["notes"]
    assert "holds no exercise" in gradebook["essay"]["notes"]


def test_an_answer_counts_in_whichever_cell_it_stands(tmp_path):
    def blank(name):
        return f"def {name}(*arguments): ...\nswl.check({name!r}, {name})"

    train, _, _ = printed(swl.solution, "train_bpe").rpartition("def train_bpe(")
    submit(
        tmp_path / "ada.ipynb",
        IMPORT,
        blank("count_pairs"),
        blank("merge_pair"),
        solved("train_bpe").removeprefix(train),  # it fails, until the cell below has run
        train,  # answers under their checked blanks
        printed(swl.solution, "wordpiece_encode"),  # an answer above its blank
        blank("wordpiece_encode"),
        solved("bpe_encode"),
        "def bpe_encode(word, merges): return []",  # a later try that was never checked
        blank("train_bpe_fast"),
    )
    row = grade(tmp_path, tmp_path / "grades.csv")["ada"]
    assert (row["total"], row["04_train_bpe_fast"], row["notes"]) == ("5", "0", "")


def test_no_lab_defines_an_exercises_name_outside_its_blank():
    """The grader would take such a function for the student's answer."""
    for path in ROOT.glob("labs/[0-9]*.ipynb"):
        cells = nbformat.read(path, 4).cells
        code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
        for name in exercises_in(path.stem):
            bound = re.findall(rf"^\s*(?:(?:def|class) {name}\b|{name} = )", code, re.MULTILINE)
            assert len(bound) == 1, f"{name} in {path.name}"


UNDIVIDED = {
    "05": ["log_probability", "viterbi", "expected_counts", "prune", "sample_segmentation"],
    "10": ["fit_vocabulary", "pad_batch", "decoder_inputs", "text_bits_per_byte", "pack"],
}


def exercises_in(lab):
    cells = nbformat.read(ROOT / "labs" / f"{lab}.ipynb", 4).cells
    code = "".join(cell.source for cell in cells if cell.cell_type == "code")
    return re.findall(r'swl.check\("(\w+)"', code)


def test_an_undivided_lab_keeps_its_columns_and_its_total(tmp_path):
    for lab, number in [("05_unigram", "05"), ("10_models", "10")]:
        submit(tmp_path / "ada" / f"{lab}.ipynb", IMPORT, *map(solved, UNDIVIDED[number]))
    submit(tmp_path / "bob" / "05_unigram.ipynb", IMPORT, solved("viterbi"))
    rows = grade(tmp_path, tmp_path / "grades.csv")

    columns = [f"{number}_{name}" for number, names in UNDIVIDED.items() for name in names]
    assert [key for key, cell in rows["ada"].items() if cell == "1"] == columns
    assert [rows["ada"][key] for key in ("total", "out_of", "notes")] == ["10", "10", ""]
    assert [rows["bob"][key] for key in ("total", "out_of", "10_pack")] == ["1", "3", ""]


def test_each_half_of_a_divided_lab_is_a_lab(tmp_path):
    first, second = exercises_in("05_unigram"), exercises_in("05b_unigram_training")
    submit(tmp_path / "bob_05_unigram.ipynb", IMPORT, *map(solved, first))
    assert grade(tmp_path, tmp_path / "grades.csv")["bob"]["out_of"] == str(len(first))

    submit(tmp_path / "ada_05_unigram.ipynb", IMPORT, *map(solved, first))
    submit(tmp_path / "ada_05b_unigram_training.ipynb", IMPORT, *map(solved, second))
    rows = grade(tmp_path, tmp_path / "grades.csv")
    columns = [f"05_{name}" for name in first] + [f"05b_{name}" for name in second]
    assert list(rows["ada"])[1:-3] == columns
    assert (rows["ada"]["total"], rows["ada"]["notes"]) == (str(len(columns)), "")
    assert rows["bob"]["out_of"] == str(len(first))


def test_one_students_file_changes_only_that_row(tmp_path, capsys):
    source, table = tmp_path / "class", tmp_path / "grades.csv"
    submit(source / "ada.ipynb", IMPORT, solved("count_pairs"))
    before = grade(source, table)["ada"]
    submit(
        source / "bob.ipynb",
        IMPORT,
        solved("merge_pair"),
        '# next week: swl.check("viterbi", viterbi)',
    )
    assert {row["out_of"] for row in grade(source, table).values()} == {"6"}
    assert "out_of" not in capsys.readouterr().err

    submit(source / "cat.ipynb", IMPORT, solved("glue"))
    rows = grade(source, table)
    assert {key: cell for key, cell in rows["ada"].items() if cell} | {"notes": ""} == before
    assert "The rows differ in out_of" in capsys.readouterr().err

    (checks := tmp_path / "checks.py").write_text("LABS = ['04']")
    rows = grade(source, table, "--checks", checks)
    assert {row["out_of"] for row in rows.values()} == {"6"}
    assert "no notebook for lab 04" in rows["cat"]["notes"]


def test_a_right_answer_counts_whatever_else_its_cell_holds(tmp_path):
    submit(
        tmp_path / "ada.ipynb",
        IMPORT,
        f"name = input('Your name?')\n{solved('count_pairs')}",
        f"from google.colab import files\n{solved('merge_pair')}",
        f"%%time\ninput()\n{solved('bpe_encode')}\nprint('a lot' * 10**7)",
        "%matplotlib inline\n!echo hello\nfrom __future__ import annotations",
        "swl.check('count_pairs', merge_pair)",  # a slip of copy and paste
        "def helper(words: NotImported): return words",
        f"{solved('wordpiece_encode')}\nhelper(1)",
    )
    row = grade(tmp_path, tmp_path / "grades.csv")["ada"]
    assert row["total"] == "4"
    faults = re.findall(r"cell (\d) raised (\w+)", row["notes"])
    assert faults == [("2", "EOFError"), ("3", "ModuleNotFoundError"), ("4", "EOFError")]


def test_a_looping_answer_costs_only_its_own_point(tmp_path):
    looping = (
        "def count_pairs(splits):\n    while True: pass\nswl.check('count_pairs', count_pairs)"
    )
    cells = [IMPORT, looping, *["count_pairs({})"] * 3, solved("merge_pair")]
    submit(tmp_path / "ada.ipynb", *cells, "def bpe_encode(word, merges)\n    return list(word)")
    row = grade(tmp_path, table := tmp_path / "grades.csv", "--timeout=40")["ada"]
    assert (row["04_merge_pair"], row["total"]) == ("1", "1")
    assert re.findall(r"cell (\d) (?:was stopped|ran out)", row["notes"]) == ["3", "4", "5"]
    page = page_of("ada", table)
    assert re.search(
        r"(?s)bpe_encode +No answer came from its cell.*cell 7 .*SyntaxError: expected ':'", page
    )
    assert "look for a loop that never ends" in page or os.name == "nt"


def test_code_that_will_not_stop_is_left_out(tmp_path):
    deaf = "while True:\n    try: time.sleep(0.1)\n    except BaseException: pass"
    waits = "def merge_pair(*_): os._exit(1)"
    submit(
        tmp_path / "ada.ipynb",
        f"{IMPORT}, os, time",
        f"{deaf}\n{solved('count_pairs')}",
        waits,
        solved("bpe_encode").replace("merge_pair", "merged"),
    )
    row = grade(tmp_path, table := tmp_path / "grades.csv", "--cell-timeout=3")["ada"]
    assert (row["total"], row["notes"]) == ("2", "ada.ipynb: cell 2 ran out of time")
    assert re.search("stopped +ended its process", page_of("ada", table))


def test_a_notebook_ends_when_its_time_is_up(tmp_path):
    submit(tmp_path / "ada.ipynb", "import time; time.sleep(600)", IMPORT, solved("count_pairs"))
    table = tmp_path / "grades.csv"
    assert grade(tmp_path, table, "--timeout=1", "--cell-timeout=600")["ada"]["total"] == "0"
    assert "The notebook's time was up" in page_of("ada", table)


def test_slow_answers_do_not_outlast_the_notebooks_time(tmp_path):
    slow = "def count_pairs(splits, right=count_pairs): time.sleep(4); return right(splits)"
    submit(tmp_path / "ada.ipynb", "import time", printed(swl.solution, "count_pairs"), slow)
    assert grade(tmp_path, tmp_path / "grades.csv", "--timeout=6")["ada"]["total"] == "0"


def test_results_of_other_types_pass_as_they_do_in_the_notebook(tmp_path):
    def giving(name, result):
        own = printed(swl.solution, name)
        return f"{own}\nswl.check({name!r}, lambda *given, right={name}: {result}(right(*given)))"

    kinds = {"viterbi": "deque", "best_prefix_scores": "np.array", "log_probability": "np.float32"}
    kinds |= {
        "tokens_per_word": "Fraction",
        "find_abbreviations": "(lambda s: dict.fromkeys(s).keys())",
    }
    start = f"{IMPORT}, numpy as np\nfrom collections import deque\nfrom fractions import Fraction"
    submit(tmp_path / "ada.ipynb", start, *(giving(*pair) for pair in kinds.items()))
    lazy = "def merge_pair(*given, right=merge_pair): yield from right(*given)"
    submit(tmp_path / "bob.ipynb", printed(swl.solution, "merge_pair"), lazy)
    rows = grade(tmp_path, table := tmp_path / "grades.csv")
    assert (rows["ada"]["total"], rows["bob"]["total"]) == ("5", "0")
    assert re.search(
        r"(?s)you gave +<generator object.*your result is a +generator", page_of("bob", table)
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent"], "Cannot read"),
        (["empty"], "There is no .ipynb file"),
        (["class", "--out", "empty"], "is a folder"),
        (["class", "--out", "class/ada.ipynb/grades.csv"], "Cannot write to"),
        (["class", "--gradescope", "empty"], "is a folder"),
        (["class", "--names", "(?P<student>"], "give a regular expression"),
        (["class", "--names", "ada"], "(?P<student>"),
        (["class", "--checks", "absent.py"], "Cannot use the checks"),
        (["class", "--timeout", "nan"], "seconds above 0"),
        (["class", "--workers", "0"], "from 1 up"),
    ],
)
def test_mistakes_are_refused_before_any_code_runs(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "empty").mkdir()
    submit(tmp_path / "class" / "ada.ipynb", IMPORT, solved("count_pairs"))
    assert status_of(*arguments) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "Grading" not in error


def test_grading_without_a_sandbox_needs_no_other_program(tmp_path, monkeypatch):
    submit(tmp_path / "ada.ipynb", IMPORT, "import time; time.sleep(0.5)", solved("glue"))
    monkeypatch.setenv("PATH", "")
    assert main(["grade", str(tmp_path), "--out", str(tmp_path / "g.csv"), "--no-sandbox"]) == 0
    row = rows_in(tmp_path / "g.csv")["ada"]
    assert (row["total"], row["notes"], row["sandbox"]) == ("1", "", "none")


def test_a_notebook_that_loads_a_corpus_by_name_still_grades(tmp_path):
    cell = f'corpus = swl.load_corpus("enko")\n{solved("count_pairs")}'
    submit(tmp_path / "in" / "ada.ipynb", IMPORT, cell)
    assert grade(tmp_path / "in", tmp_path / "grades.csv")["ada"]["04_count_pairs"] == "1"
