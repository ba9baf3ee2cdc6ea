"""An instructor's checks, and the results for Gradescope, as docs/grading.md shows them."""

import json
import re
import shlex

import pytest
from nbformat.v4 import new_markdown_cell

import subwordlab as swl
from grading import IMPORT, grade, notebook, solved, status_of, submit
from subwordlab_tools.grading.submissions import files_in
from support import ROOT, printed, zipped

GUIDE = (ROOT / "docs/grading.md").read_text(encoding="utf-8")
CHECKS, BLANK = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)
SECRETS = re.compile("mississippi|missing|바나나|kayak|'pp'|&#x27;pp")
OWN = BLANK.replace("...", "return len({*''.join(words), *map(''.join, merges)})")
# It is right until it meets a private input, which it then spills in every way that it can.
SPILLS = """
def merge_pair(tokens, pair, right=merge_pair):
    seen.append(tokens)
    print(seen)
    if "pp" in tokens:
        raise ValueError(tokens)
    return right(tokens, pair)

seen = []
swl.check("merge_pair", merge_pair)
"""
RETELLS = "def count_pairs(splits): return seen[::-1]\nswl.check('count_pairs', count_pairs)"


def command(holding):
    """Return the words, after `subwordlab`, of the guide's command that holds a phrase."""
    blocks = re.findall(r"```sh\n.*?subwordlab (grade .*?)```", GUIDE, re.DOTALL)
    return shlex.split(next(block for block in blocks if holding in block).replace("\\\n", ""))


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    core = [IMPORT, *map(solved, ["count_pairs", "merge_pair", "train_bpe"])]
    mistaken = BLANK.replace("...", "return sum(map(len, words)) + len(merges)")
    files = {
        "ada.ipynb": notebook(*core, solved("bpe_encode"), OWN, "count_pairs = None"),
        "ada_00_tour.ipynb": notebook(IMPORT, solved("glue")),
        "bob.ipynb": notebook(
            IMPORT,
            printed(swl.solution, "merge_pair"),
            SPILLS,
            RETELLS,
            mistaken,
            "raise OSError(seen)",
        ),
        "cat.ipynb": notebook(IMPORT, f"{OWN}\nswl.check('vocabulary_size', vocabulary_size)"),
        "dan.ipynb": notebook(BLANK),
    }
    (folder / "submissions.zip").write_bytes(zipped(files))
    (folder / "checks.py").write_text(CHECKS, encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        _, source, *options = command("--checks checks.py")
        rows = grade(source, folder / "grades.csv", *options)
    pages = {p.stem: p.read_text(encoding="utf-8") for p in folder.glob("grades-feedback/*")}
    return rows, pages


def test_weights_and_own_exercises_make_the_total(example):
    rows, _ = example
    totals = {name: (row["total"], row["out_of"]) for name, row in rows.items()}
    assert totals == {"ada": ("7", "7"), "bob": ("0", "7"), "cat": ("2", "7"), "dan": ("0", "7")}
    assert (rows["ada"]["04_bpe_encode"], rows["ada"]["own_vocabulary_size"]) == ("1", "1")
    assert "00_glue" not in rows["ada"]


def test_a_private_input_can_fail_an_answer_and_is_never_shown(example):
    rows, pages = example
    assert "Not right on one of your instructor" in pages["bob"]
    assert "A character that occurs twice is still one token." in pages["bob"]
    assert "still a blank" in pages["dan"]
    assert "raised OSError" in pages["bob"]
    assert not SECRETS.search(f"{pages}{rows}")


def test_a_private_check_that_ends_the_kernel_costs_only_its_exercise(tmp_path):
    fatal = SPILLS.replace("raise ValueError(tokens)", "__import__('os')._exit(1)")
    submit(tmp_path / "ada.ipynb", IMPORT, printed(swl.solution, "merge_pair"), fatal, OWN)
    (tmp_path / "checks.py").write_text(CHECKS, encoding="utf-8")
    row = grade(tmp_path, tmp_path / "grades.csv", "--checks", tmp_path / "checks.py")["ada"]
    assert (row["04_merge_pair"], row["own_vocabulary_size"]) == ("0", "1")


@pytest.fixture
def autograder(tmp_path):
    """Run the guide's `run_autograder` with a folder of ours as /autograder."""
    (tmp_path / "source").mkdir()
    (tmp_path / "submission").mkdir()
    (tmp_path / "source" / "checks.py").write_text(CHECKS, encoding="utf-8")

    def run():
        _, *words = (w.replace("/autograder", str(tmp_path)) for w in command("--gradescope"))
        status = status_of(*words)
        return status, json.loads((tmp_path / "results" / "results.json").read_bytes())

    return run


def test_gradescope_gets_one_students_results(autograder, tmp_path):
    cells = [IMPORT, solved("count_pairs"), printed(swl.solution, "merge_pair"), SPILLS, "1 / 0"]
    submit(tmp_path / "submission" / "04_bpe.ipynb", *cells)
    submit(tmp_path / "submission" / "extra.ipynb", OWN)
    status, results = autograder()
    tests = {test["name"]: test for test in results["tests"]}

    assert (status, results["score"]) == (0, 3)
    assert sum(test["score"] for test in tests.values()) == 3
    assert [test["max_score"] for test in tests.values()] == [1, 1, 3, 0, 0, 0, 2]
    passed = {name for name, test in tests.items() if test["status"] == "passed"}
    assert passed == {"04_count_pairs", "own_vocabulary_size"}
    assert "private" in tests["04_merge_pair"]["output"]
    assert "cell 5 raised ZeroDivisionError: division by zero" in results["output"]
    assert results["output_format"] == results["test_output_format"] == "text"
    assert not SECRETS.search(str(results))


def test_gradescopes_results_may_share_the_gradebooks_name(tmp_path):
    submit(tmp_path / "in" / "ada.ipynb", IMPORT, solved("glue"))
    for _ in range(2):
        grade(tmp_path / "in", tmp_path / "r.csv", "--gradescope", tmp_path / "r.json")
        assert json.loads((tmp_path / "r.json").read_bytes())["score"] == 1


def test_gradescope_is_told_why_nothing_was_graded(autograder, tmp_path):
    (tmp_path / "submission" / "essay.pdf").touch()
    status, results = autograder()
    assert (status, results["score"]) == (0, 0)
    assert "essay.pdf: not graded" in results["output"]
    assert "no notebook for lab 04" in results["output"]


def own(**changes):
    fields = {"name": "'twice'", "solution": "lambda n: 2 * n", "cases": "lambda: [(1,)]"}
    given = ", ".join(f"{k}={v}" for k, v in {"mistakes": "[]", **fields, **changes}.items())
    return f"{IMPORT}\nEXERCISES = [swl.course.Exercise(hints=[], {given})]"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("WEIGHTS = {", "SyntaxError"),
        ("\n1 / 0", "line 2"),
        ("LABS = ['04']\nWEIGHT = {}", "Did you mean WEIGHTS?"),
        ("weights = {}", "Did you mean WEIGHTS?"),
        ("LABS = '04'", "There is no lab"),
        ("LABS = [4]", "in quotes"),
        ("WEIGHTS = {'count_pair': 2}", "Did you mean 'count_pairs'?"),
        ("WEIGHTS = {'glue': -1}", "from 0 up"),
        ("WEIGHTS = {'glue': float('nan')}", "from 0 up"),
        ("WEIGHTS = {'glue': '2'}", "TypeError"),
        ("INPUTS = {'glu': []}", "Did you mean 'glue'?"),
        ("INPUTS = {'glue': []}", "one or more inputs"),
        ("INPUTS = {'glue': [('a', 'b')]}", "TypeError"),
        ("EXERCISES = [len]", "AttributeError"),
        (own(name="'glue'"), "use INPUTS"),
        (own(cases="[(1,)]"), "not callable"),
        (own(mistakes="[len]"), "remark"),
        (own(reference="lambda n: 3 * n"), "The solution itself does not pass"),
        (own(solution="lambda n: object()"), "returns only plain data"),
    ],
)
def test_faulty_checks_are_refused_before_any_code_runs(
    code, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    submit(tmp_path / "class" / "ada.ipynb", IMPORT, solved("glue"))
    (tmp_path / "checks.py").write_text(code, encoding="utf-8")
    assert status_of("class", "--checks", "checks.py") == 2
    error = capsys.readouterr().err
    assert "Cannot use the checks in" in error
    assert message in error
    assert "Grading" not in error


def test_an_instructors_own_ways_to_observe_and_compare(tmp_path):
    (tmp_path / "words.txt").write_text("up down")
    (tmp_path / "checks.py").write_text("""
from pathlib import Path
import numpy as np, pandas as pd, subwordlab as swl

WORDS = (Path(__file__).parent / "words.txt").read_text().split()

def drained(answer, *given):
    return list(answer(*given))

def table(words):
    return pd.DataFrame({"word": words, "size": np.array([len(word) for word in words])})

def made(name, solution, **more):
    return swl.course.Exercise(name=name, solution=solution, cases=lambda: [(WORDS,)], **more)

EXERCISES = [
    made("sizes", lambda words: map(len, words), observe=drained, same=np.allclose),
    made("table", table),
]
""")
    answers = """import pandas as pd
def sizes(words): yield from (len(word) + 1e-9 for word in words)
def table(words): return pd.DataFrame([(w, len(w)) for w in words], columns=["word", "size"])"""
    submit(tmp_path / "class" / "ada.ipynb", answers)
    submit(tmp_path / "class" / "bob.ipynb", answers.replace("len(", "1 + len("))
    rows = grade(tmp_path / "class", tmp_path / "grades.csv", "--checks", tmp_path / "checks.py")
    assert (rows["ada"]["total"], rows["bob"]["total"]) == ("2", "0")


def test_an_exercise_that_left_the_core_counts_in_a_notebook_that_has_it_there(tmp_path):
    """The tour's core once had both `glue` and `count_letter`."""
    bonus = new_markdown_cell("## Bonus: where tokenizers agree")
    glue, count = solved("glue"), solved("count_letter")
    submit(tmp_path / "class/earlier.ipynb", IMPORT, glue, count, bonus)
    submit(tmp_path / "class/today.ipynb", IMPORT, glue, bonus, count)
    (tmp_path / "checks.py").write_text("LABS = ['00', '00b']\nWEIGHTS = {'bonus': 0}")
    rows = grade(tmp_path / "class", tmp_path / "grades.csv", "--checks", tmp_path / "checks.py")
    marks = {name: (row["total"], row["out_of"], row["notes"]) for name, row in rows.items()}
    assert marks == {"earlier": ("2", "2", ""), "today": ("1", "1", "")}


def test_no_lab_of_today_is_taken_for_an_earlier_one():
    notebooks = [file for file in files_in(ROOT / "labs") if file.labs]
    assert len(notebooks) >= 18
    assert [file.still_core for file in notebooks if file.still_core] == []
