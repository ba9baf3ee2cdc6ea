"""Reading notebooks."""

import re
import warnings
from functools import cache
from pathlib import Path
from typing import NamedTuple

import nbformat
from nbformat import NotebookNode

from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import shipped

_PREDICTION = "# My prediction:"


def read_notebook(path: Path, content: bytes | None = None) -> NotebookNode:
    """Read a notebook, or its `content`, forgiving the small faults of form that editors leave."""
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


def tagged(cell: NotebookNode, tag: str) -> bool:
    """Say whether a cell carries a tag."""
    return tag in cell.metadata.get("tags", [])


def checked_names(code: str) -> list[str]:
    """Return the names of the exercises that some code gives to `check`."""
    return re.findall(r"""\bcheck\(\s*["'](\w+)["']""", code)


def predictions(notebook: NotebookNode) -> list[tuple[str, str]]:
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
