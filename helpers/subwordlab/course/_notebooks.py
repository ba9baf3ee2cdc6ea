"""Reading notebooks."""

import re
import warnings
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from subwordlab._base import LabError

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
