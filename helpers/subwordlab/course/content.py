"""Finding the course's content, which lies in labs/: the notebooks, checks/ and quizzes/.

It is always that of the installed course, and never a student's copy.
"""

import ast
import inspect
import json
import re
import sys
import tomllib
from functools import cache
from importlib import import_module
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

from subwordlab.chores.notes import LabError, suggest
from subwordlab.chores.workspace import shipped
from subwordlab.course.judge import Exercise

START_PAGE = "start.ipynb"


class Lab(NamedTuple):
    number: str  # such as "05b"
    path: Path
    title: str
    core: list[str]  # the names of exercises
    bonus: list[str]


@cache
def labs() -> dict[str, Lab]:
    """Return the labs in their order, each under its number, as the notebooks themselves tell."""
    found = {}
    for path in sorted(shipped("labs").glob("[0-9]*.ipynb")):
        cells = json.loads(path.read_bytes())["cells"]  # nbformat takes over a second to import
        title = cells[0]["source"][0].strip("# \n")
        lab = Lab(path.stem.partition("_")[0], path, title, [], [])
        part = lab.core
        for cell in cells:
            source = "".join(cell["source"])
            if cell["cell_type"] == "code":
                part += checked_names(source)
            elif source.startswith("## Bonus"):
                part = lab.bonus
        found[lab.number] = lab
    return found


def find_lab(number: str) -> Lab:
    """Return the lab of that number."""
    if number not in labs():
        raise LabError(
            f"There is no lab {number!r}. Give its number in quotes, one of: {', '.join(labs())}."
        )
    return labs()[number]


def read_notebook(path: Path, content: bytes | None = None) -> Any:
    """Read a notebook, or its `content`, forgiving the small faults of form that editors leave."""
    import nbformat

    try:
        text = (path.read_bytes() if content is None else content).decode("utf-8-sig")
        notebook = nbformat.convert(nbformat.reader.reads(text), 4)
        if not all(isinstance(cell.source, str) and cell.cell_type for cell in notebook.cells):
            raise ValueError("a cell holds no text")
    except Exception as error:  # nbformat lets many kinds through, on JSON of the wrong shape
        raise LabError(
            f"{path.name} cannot be read as a notebook ({str(error)[:80]}). "
            "Save it again from Jupyter or Colab."
        ) from error
    return notebook


def tagged(cell: Any, tag: str) -> bool:
    """Say whether a notebook's cell carries a tag."""
    return tag in cell.metadata.get("tags", [])


def checked_names(code: str) -> list[str]:
    """Return the names of the exercises that some code gives to `check`."""
    return re.findall(r"""\bcheck\(\s*["'](\w+)["']""", code)


# Exercises. labs/checks/labNN.py holds a lab's as `EXERCISES`, in the notebook's order. It imports
# nothing heavy at the top: a function that needs a library imports it itself.


@cache
def by_lab() -> dict[str, list[Exercise]]:
    """Return the exercises of each lab, under its number: `{"05": [...], "05b": [...], ...}`."""
    return {
        path.stem[3:]: import_module(f"subwordlab.course.checks.{path.stem}").EXERCISES
        for path in sorted(shipped("labs").glob("checks/lab*.py"))
    }


def find(name: str) -> Exercise:
    """Return the exercise of that name."""
    if not isinstance(name, str):
        raise LabError('The exercise\'s name comes first, in quotes: swl.check("glue", glue).')
    known = {exercise.name: exercise for lab in by_lab().values() for exercise in lab}
    if name not in known:
        raise LabError(f"There is no exercise named {name!r}. {suggest(name, known)}")
    return known[name]


def solution_source(exercise: Exercise) -> str:
    """Return the solution's code, after the imports, constants and functions that it uses."""
    text = inspect.getsource(sys.modules[exercise.solution.__module__])
    # Go up the module from its end, since it defines each thing above the first use of it.
    needed = {exercise.solution.__name__}
    source = ""
    for node in reversed(ast.parse(text).body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            node.names = [alias for alias in node.names if (alias.asname or alias.name) in needed]
            if node.names:
                source = f"{ast.unparse(node)}\n{source}"
            continue
        code = "\n".join(text.split("\n")[node.lineno - 1 : node.end_lineno])
        if re.match(rf"(def |class )?({'|'.join(needed)})\b", code):
            needed.update(part.id for part in ast.walk(node) if isinstance(part, ast.Name))
            source = f"\n\n{code}\n{source}"
    return source.lstrip()


# Quizzes. Answers are kept as letters, so questions and choices must keep their order.


@cache
def questions_of(lab: str) -> list[dict]:
    """Return a lab's questions: each an `ask`, and `choices` with `text`, `why` and one `right`."""
    path = shipped("labs") / f"quizzes/lab{find_lab(lab).number}.toml"
    return tomllib.loads(path.read_text("utf-8"))["questions"]


def lettered(question: dict) -> dict[str, dict]:
    """Return a question's choices under their letters."""
    return dict(zip(ascii_lowercase, question["choices"], strict=False))


def right_answers(lab: str, letters: str) -> int:
    """Count the right ones among answers such as "bc-ad", where a dash is no answer."""
    pairs = zip(questions_of(lab), letters, strict=False)
    return sum("right" in lettered(question).get(letter, {}) for question, letter in pairs)
