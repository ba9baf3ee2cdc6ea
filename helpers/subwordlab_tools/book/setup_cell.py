"""The set-up cell that every lab shares, and carrying the repository's address into the labs."""

import posixpath
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from subwordlab.chores.workspace import write_text
from subwordlab.course.content import START_PAGE, read_notebook, tagged
from subwordlab_tools.book.settings import Book, Repository
from subwordlab_tools.copies import record_edition
from subwordlab_tools.links import Link, local_again, published_at, rewrite_links, with_button

_CELL = """\
# @title Set-up for Colab only. There, USE_DRIVE keeps your work in Google Drive.
SOURCE = "@SOURCE@"
USE_DRIVE = False  # @param {type:"boolean"}
if "google.colab" in __import__("sys").modules:
    SOURCE = SOURCE or max(__import__("glob").glob("subwordlab-*-any.whl"), default="")
    assert SOURCE, "Upload the course's wheel, subwordlab-*.whl, in the Files pane. Then rerun."
    %pip install --quiet --no-deps "{SOURCE}"
    __import__("subwordlab").course.set_up_colab(drive=USE_DRIVE)"""
_FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}  # on Colab, and in JupyterLab


def setup_cell(repository: Repository) -> str:
    """Return the source of the set-up cell."""
    return _CELL.replace("@SOURCE@", repository.pip_source)


def stamp_labs(book: Book) -> list[Path]:
    """Bring the labs' set-up cells, Colab buttons, links and records of their cells up to date.

    Return the files that changed.
    """
    pages = [page for page in book.pages if page.endswith(".ipynb")]
    if (book.root / "labs" / START_PAGE).is_file():
        pages.append(f"labs/{START_PAGE}")
    changed = []
    for page in pages:
        path = book.root / page
        notebook = read_notebook(path)
        before = nbformat.writes(notebook)
        _stamp(notebook, book.repository, page)
        record_edition(path.name, notebook)  # so that a copy made by hand can be updated too
        if (after := nbformat.writes(notebook)) != before:
            changed.append(write_text(path, after + "\n"))
    return changed


def _stamp(notebook: NotebookNode, repository: Repository, page: str) -> None:
    def absolute(link: Link) -> str:
        """Colab opens a notebook alone, with no manual beside it."""
        url = repository.file_url(link.path)
        is_beside = posixpath.dirname(link.path) == posixpath.dirname(page)
        return link.to(url) if url and not (is_beside or link.image) else link.written

    cells = notebook.cells
    published = published_at(notebook, page)
    if not any(tagged(cell, "setup") for cell in cells):
        cells.insert(1, nbformat.v4.new_code_cell(id="setup", metadata={"tags": ["setup"]}))
    for cell in cells:
        if tagged(cell, "setup"):
            cell.source = setup_cell(repository)
            cell.metadata.update(_FOLDED)
        elif cell.cell_type == "markdown":
            cell.source = rewrite_links(local_again(cell.source, page, published), page, absolute)
    if cells[0].cell_type == "markdown":
        cells[0].source = with_button(cells[0].source, repository.colab_url(page))
