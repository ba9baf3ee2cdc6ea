"""book.toml: reading it, and stamping the repository's address from it into the labs."""

import posixpath
import tomllib
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit

import nbformat
from pydantic import BaseModel, ValidationError, field_validator

from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import StrPath, write_text
from subwordlab.course.content import START_PAGE, read_notebook, tagged
from subwordlab_tools import links
from subwordlab_tools.copies import record_edition


def load_book(folder: StrPath | None = None) -> "Book":
    """Read the book.toml in `folder`, or else the nearest one at or above the current folder."""
    places = [Path(folder).absolute()] if folder else [Path.cwd(), *Path.cwd().parents]
    root = next((place for place in places if (place / "book.toml").is_file()), None)
    if root is None:
        raise LabError(
            f"There is no book.toml in {places[0]}. "
            "Run this in a clone of the course, or name the clone's folder."
        )
    try:
        settings = tomllib.loads((root / "book.toml").read_text("utf-8-sig"))
        return Book.model_validate(settings | {"root": root})
    except ValidationError as error:
        first = error.errors()[0]  # the whole message would repeat the value, password and all
        where = ".".join(map(str, first["loc"]))
        raise LabError(f"Mend the setting {where} in book.toml: {first['msg']}.") from None
    except ValueError as error:
        raise LabError(f"book.toml is not valid TOML: {error}. Mend it there.") from None


class Repository(BaseModel, extra="forbid"):
    """Where the course is published. An empty `url` means nowhere yet."""

    url: str = ""
    branch: str = "main"

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        if url and urlsplit(url).scheme not in ("https", "http", "file"):
            raise ValueError("write the address that a browser shows, starting with https://")
        if urlsplit(url).username:
            raise ValueError("leave out the user name and password: every lab shows the address")
        return quote(url.rstrip("/"), safe=":/%")

    def file_url(self, path: str) -> str | None:
        """Return the web address of a file, if the repository is on GitHub."""
        if not self.url.startswith("https://github.com/"):
            return None
        return f"{self.url.removesuffix('.git')}/blob/{quote(self.branch)}/{quote(path)}"

    def colab_url(self, path: str) -> str | None:
        """Return the address that opens a notebook in Colab, which reads only from GitHub."""
        url = self.file_url(path)
        return url and url.replace("github.com", "colab.research.google.com/github", 1)


class Part(BaseModel, extra="forbid"):
    """A group of pages in the table of contents."""

    caption: str
    pages: list[str]


class Book(BaseModel, extra="forbid"):
    """All of book.toml. Pages are paths from `root`, the folder that holds it."""

    root: Path
    front_page: str
    repository: Repository = Repository()
    parts: list[Part] = []
    jupyter_book: dict[str, Any] = {}

    @property
    def pages(self) -> list[str]:
        """Every page, in reading order."""
        return [self.front_page, *(page for part in self.parts for page in part.pages)]


_SETUP_CELL = """\
# @title Set-up for Colab only. There, USE_DRIVE keeps your work in Google Drive.
SOURCE = "@SOURCE@"
USE_DRIVE = False  # @param {type:"boolean"}
if "google.colab" in __import__("sys").modules:
    SOURCE = SOURCE or max(__import__("glob").glob("subwordlab-*-any.whl"), default="")
    assert SOURCE, "Upload the course's wheel, subwordlab-*.whl, in the Files pane. Then rerun."
    %pip install --quiet --no-deps "{SOURCE}"
    __import__("subwordlab").course.set_up_colab(drive=USE_DRIVE)"""


def stamp_labs(book: Book) -> list[Path]:
    """Bring the labs' set-up cells, Colab buttons, links and records of their cells up to date.

    Return the files that changed.
    """
    changed = []
    for page in [*book.pages, f"labs/{START_PAGE}"]:
        path = book.root / page
        if path.suffix == ".ipynb" and path.is_file():
            notebook = read_notebook(path)
            before = nbformat.writes(notebook)
            _stamp(notebook, book.repository, page)
            record_edition(path.name, notebook)  # so that a copy made by hand can be updated too
            if (after := nbformat.writes(notebook)) != before:
                changed.append(write_text(path, f"{after}\n"))
    return changed


def _stamp(notebook: nbformat.NotebookNode, repository: Repository, page: str) -> None:
    def absolute(link: links.Link) -> str:
        """Colab opens a notebook alone, with no manual beside it."""
        url = repository.file_url(link.path)
        is_beside = posixpath.dirname(link.path) == posixpath.dirname(page)
        return link.to(url) if url and not (is_beside or link.image) else link.written

    cells = notebook.cells
    published = links.published_at(notebook, page)
    pip_source = repository.url and f"git+{repository.url}@{quote(repository.branch)}"
    if not any(tagged(cell, "setup") for cell in cells):
        cells.insert(1, nbformat.v4.new_code_cell(id="setup", metadata={"tags": ["setup"]}))
    for cell in cells:
        if tagged(cell, "setup"):
            cell.source = _SETUP_CELL.replace("@SOURCE@", pip_source)
            # Folded on Colab, and in JupyterLab.
            cell.metadata.update(cellView="form", jupyter={"source_hidden": True})
        elif cell.cell_type == "markdown":
            cell.source = links.rewrite_links(cell.source, page, absolute, published)
    if cells[0].cell_type == "markdown":
        cells[0].source = links.with_button(cells[0].source, repository.colab_url(page))
