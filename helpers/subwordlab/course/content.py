"""The course's content: its notebooks, exercises and quizzes."""

import ast
import inspect
import re
import sys
import tomllib
import warnings
from functools import cache
from importlib import import_module
from pathlib import Path
from string import ascii_lowercase as LETTERS
from typing import Any, NamedTuple

from subwordlab.chores.notes import LabError, suggest
from subwordlab.chores.workspace import shipped
from subwordlab.course.judge import Exercise

_PREDICTION = "# My prediction:"


def read_notebook(path: Path, content: bytes | None = None) -> Any:
    """Read a notebook, or its `content`, forgiving the small faults of form that editors leave."""
    import nbformat

    try:
        with warnings.catch_warnings(action="ignore"):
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
    """Say whether a cell carries a tag."""
    return tag in cell.metadata.get("tags", [])


def checked_names(code: str) -> list[str]:
    """Return the names of the exercises that some code gives to `check`."""
    return re.findall(r"""\bcheck\(\s*["'](\w+)["']""", code)


def predictions(notebook: Any) -> list[tuple[str, str]]:
    """Return each prompt to predict, with the guess in the cell after it or else ''."""
    found, prompt = [], ""
    for cell in notebook.cells:
        if asked := re.search(r"\*\*Predict\b[^*]*\*\*\s*(.*)", cell.source, re.DOTALL):
            prompt = " ".join(asked[1].partition("\n\n")[0].split())
        elif tagged(cell, "prediction") or cell.source.startswith(_PREDICTION):
            lines = cell.source.removeprefix(_PREDICTION).split("\n")
            found.append(
                (prompt, " ".join(line.removeprefix("#").strip() for line in lines).strip())
            )
    return found


# The course's map, read from the labs themselves.


START_PAGE = "start.ipynb"


class Lab(NamedTuple):
    number: str  # such as "05b"
    path: Path
    title: str
    question: str
    core: list[str]  # the names of exercises
    bonus: list[str]


@cache
def labs() -> dict[str, Lab]:
    """Return the labs in their order, each under its number."""
    found = map(_read, sorted(shipped("labs").glob("[0-9]*.ipynb")))
    return {lab.number: lab for lab in sorted(found)}


def find_lab(number: str) -> Lab:
    """Return the lab of that number."""
    if not isinstance(number, str):
        raise LabError(f'Give the lab\'s number in quotes, such as "04", and not {number!r}.')
    if number not in labs():
        raise LabError(f"There is no lab numbered {number!r}. Choose from: {', '.join(labs())}.")
    return labs()[number]


def lab_holding(name: str) -> Lab | None:
    """Return the lab that has this exercise, or this number."""
    holding = (lab for lab in labs().values() if name in (lab.number, *lab.core, *lab.bonus))
    return next(holding, None)


def _read(path: Path) -> Lab:
    cells = read_notebook(path).cells
    heading, *paragraphs = cells[0].source.split("\n\n")
    question = next(text for text in paragraphs if text.startswith("**"))
    core: list[str] = []
    bonus: list[str] = []
    part = core
    for cell in cells:
        if cell.cell_type == "code":
            part += checked_names(cell.source)
        elif cell.source.startswith("## Bonus"):
            part = bonus
    number = path.stem.partition("_")[0]
    return Lab(number, path, heading.removeprefix("# "), question.strip("*"), core, bonus)


@cache
def by_lab() -> dict[str, list[Exercise]]:
    """Return the exercises of each lab, under its number: `{"05": [...], "05b": [...], ...}`."""
    modules = sorted(path.stem for path in shipped("labs").glob("checks/*.py"))
    return {
        name.removeprefix("lab"): import_module(f"subwordlab.course.checks.{name}").EXERCISES
        for name in modules
        if re.fullmatch(r"lab\d\d[a-z]?", name)
    }


def find(name: str) -> Exercise:
    """Return the exercise of that name."""
    if not isinstance(name, str):
        raise LabError(
            f"The exercise's name comes first, in quotes, but a {type(name).__name__} came. "
            'Write it as in swl.check("count_pairs", count_pairs) or swl.hint("count_pairs").'
        )
    known = {exercise.name: exercise for lab in by_lab().values() for exercise in lab}
    if name not in known:
        raise LabError(f"There is no exercise named {name!r}. {suggest(name, known)}")
    return known[name]


def _names_defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]
    return []


def _names_used(statement: ast.stmt) -> set[str]:
    """Return the names that a statement reads and does not bind itself."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - bound


def solution_source(exercise: Exercise) -> str:
    """Return the solution's code, after the imports, constants and functions that it uses."""
    text = inspect.getsource(sys.modules[exercise.solution.__module__])
    module = ast.parse(text)
    definitions = {name: node for node in module.body for name in _names_defined(node)}
    needed: set[str] = set()
    waiting = {exercise.solution.__name__}
    while waiting:
        name = waiting.pop()
        needed.add(name)
        if name in definitions:
            waiting |= _names_used(definitions[name]) - needed

    imports, blocks, lines = [], [], text.split("\n")
    for statement in module.body:
        # An `if TYPE_CHECKING:` block may hold the imports that the annotations need.
        for node in statement.body if isinstance(statement, ast.If) else [statement]:
            if isinstance(node, ast.Import | ast.ImportFrom):
                node.names = [a for a in node.names if (a.asname or a.name.split(".")[0]) in needed]
                imports += [ast.unparse(node)] if node.names else []
            elif needed.intersection(_names_defined(node)):
                first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
                blocks.append("\n".join(lines[first - 1 : node.end_lineno]))
    return "\n\n\n".join(filter(None, ["\n".join(imports), *blocks])) + "\n"


class Choice(NamedTuple):
    text: str
    why: str
    right: bool = False


class Question(NamedTuple):
    ask: str
    choices: list[Choice]


def questions_of(lab: str) -> list[Question]:
    """Return a lab's questions."""
    return _read_questions(find_lab(lab).number)


@cache
def _read_questions(number: str) -> list[Question]:
    path = shipped("labs") / "quizzes" / f"lab{number}.toml"
    return [
        Question(question["ask"], [Choice(**choice) for choice in question["choices"]])
        for question in tomllib.loads(path.read_text(encoding="utf-8"))["questions"]
    ]


def right_answers(lab: str, letters: str) -> int:
    """Count the right ones among answers such as "bc-ad"."""
    key = (LETTERS[[c.right for c in choices].index(True)] for _, choices in questions_of(lab))
    return sum(given == right for given, right in zip(letters, key, strict=False))
