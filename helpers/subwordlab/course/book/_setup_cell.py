"""The set-up cell that every lab shares, and carrying the repository's address into the labs."""

import re
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from subwordlab._base import write_text
from subwordlab.course._notebooks import read_notebook, tagged
from subwordlab.course.book._settings import Book, Repository

_CELL = """\
# On Colab this cell installs the course. Anywhere else it does nothing.
import sys

SOURCE = "@SOURCE@"
USE_DRIVE = False  # True keeps your work in Google Drive, where it outlives the runtime

if "google.colab" in sys.modules:
    from pathlib import Path

    source = SOURCE or max(Path().glob("subwordlab-*-any.whl"), default="")
    if not source:
        raise FileNotFoundError(
            "Upload the course's wheel, subwordlab-*.whl, in the Files pane on the left, then run "
            "this cell again. In a clone of the course, `pip wheel --no-deps .` makes the wheel."
        )
    %pip install --quiet --no-deps "{source}"
    from subwordlab.course import set_up_colab

    set_up_colab(drive=USE_DRIVE)"""

_BADGE = "![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)"
_BUTTON = re.compile(rf"\n\n\[{re.escape(_BADGE)}\]\(\S+\)")


def setup_cell(repository: Repository) -> str:
    """Return the source of the set-up cell."""
    return _CELL.replace("@SOURCE@", repository.pip_source)


def without_button(markdown: str) -> str:
    """Remove the Colab button from a lab's first cell."""
    return _BUTTON.sub("", markdown)


def stamp_labs(book: Book) -> list[Path]:
    """Bring every lab's set-up cell and Colab button up to date. Return the labs that changed."""
    changed = []
    for page in book.pages:
        if page.endswith(".ipynb"):
            path = book.root / page
            notebook = read_notebook(path)
            before = nbformat.writes(notebook)
            _stamp(notebook, book.repository, page)
            if (after := nbformat.writes(notebook)) != before:
                changed.append(write_text(path, after + "\n"))
    return changed


def _stamp(notebook: NotebookNode, repository: Repository, page: str) -> None:
    cells = notebook.cells
    if not any(tagged(cell, "setup") for cell in cells):
        cells.insert(1, nbformat.v4.new_code_cell(id="setup", metadata={"tags": ["setup"]}))
    for cell in cells:
        if tagged(cell, "setup"):
            cell.source = setup_cell(repository)
    if cells[0].cell_type == "markdown":
        title, newline, rest = without_button(cells[0].source).partition("\n")
        url = repository.colab_url(page)
        button = f"\n\n[{_BADGE}]({url})" if url else ""
        cells[0].source = title + button + newline + rest
