"""What must hold for every exercise of every lab. Select one lab with `-k lab04`."""

import ast
import inspect
import subprocess
import sys

import nbformat
import pytest

import subwordlab as swl
from lab_form import LABS, number_of
from subwordlab.course.content import by_lab
from support import printed

NOTEBOOKS = {number_of(path): path for path in LABS}
EXERCISES = [(lab, exercise) for lab, exercises in by_lab().items() for exercise in exercises]
every_exercise = pytest.mark.parametrize(
    ("lab", "exercise"), EXERCISES, ids=[f"lab{lab}-{e.name}" for lab, e in EXERCISES]
)


def exercise_cells(lab):
    """Return {name: (the Markdown before it, the code, the answer's name)} from a notebook."""
    cells = nbformat.read(NOTEBOOKS[lab], 4).cells
    found = {}
    for before, cell in zip(cells, cells[1:], strict=False):
        tagged = "exercise" in cell.metadata.get("tags", [])
        if cell.cell_type == "code":
            assert tagged == ("swl.check(" in cell.source), cell.source
        if tagged:
            check = ast.parse(cell.source).body[-1].value
            assert ast.unparse(check.func) == "swl.check"
            name, answer = check.args
            assert name.value not in found
            found[name.value] = before.source, cell.source, answer.id
    return found


@pytest.mark.parametrize("lab", sorted({*NOTEBOOKS, *by_lab()} - {"00b"}), ids="lab{}".format)
def test_notebook_and_package_name_the_same_exercises(lab):
    cells = exercise_cells(lab)
    assert list(cells) == [exercise.name for exercise in by_lab()[lab]]
    assert len(cells) >= 3
    for task, _, _ in cells.values():
        assert "### Exercise" in task


def test_names_are_unique_across_labs():
    names = [exercise.name for _, exercise in EXERCISES]
    assert sorted(names) == sorted(set(names))


@every_exercise
def test_has_hints_inputs_and_mistakes(lab, exercise):
    cases = list(exercise.cases())
    assert len(cases) >= 3
    assert all(isinstance(case, tuple) for case in cases)
    assert len(exercise.hints) >= 2
    remarks = [mistake.remark for mistake in exercise.mistakes]
    assert remarks and len(remarks) == len(set(remarks))


@every_exercise
def test_the_solution_as_shown_passes_by_itself(lab, exercise):
    source = printed(swl.solution, exercise.name)
    assert inspect.getsource(exercise.solution) in source
    assert "subwordlab.course" not in source
    namespace = {}
    exec(source, namespace)
    verdict = printed(swl.check, exercise.name, namespace[exercise.solution.__name__])
    assert verdict.startswith("✓"), verdict


@every_exercise
def test_each_usual_mistake_fails_with_its_own_remark(lab, exercise):
    for mistake in exercise.mistakes:
        verdict = printed(swl.check, exercise.name, mistake.answer)
        assert verdict.startswith("✗"), mistake.remark
        assert mistake.remark in verdict, verdict


@every_exercise
def test_the_notebooks_blank_is_not_done_yet(lab, exercise, capsys):
    _, code, answer = exercise_cells(lab)[exercise.name]
    assert answer == exercise.solution.__name__  # so that a pasted solution replaces the blank
    definition = next(n for n in ast.parse(code).body if getattr(n, "name", None) == answer)
    namespace = {}
    exec("from __future__ import annotations\n" + ast.unparse(definition), namespace)
    swl.check(exercise.name, namespace[answer])
    assert f"{exercise.name}: not done yet" in capsys.readouterr().out


@pytest.mark.parametrize(
    "code",
    [
        "import subwordlab as swl; swl.check('count_pairs', len)",
        "import subwordlab_tools.grading.sandbox",
    ],
)
def test_checking_imports_nothing_heavy(code):
    heavy = """datasets ipywidgets matplotlib nbformat nltk numpy pandas polars pyarrow pydantic
        sentencepiece subwordlab.views tokenizers torch"""
    command = [sys.executable, "-X", "utf8", "-c", f"{code}; import sys; print(*sys.modules)"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    assert not set(heavy.split()) & set(done.stdout.splitlines()[-1].split())
