"""Turning a lab or a Markdown file into a page of the book."""

import base64
import re
from html import escape
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from subwordlab.chores.languages import languages_named
from subwordlab.course.content import START_PAGE
from subwordlab_tools.book.cells import for_readers, markdown
from subwordlab_tools.book.settings import Book
from subwordlab_tools.links import Link, local_again, rewrite_links, without_button

_LIVE_BLOCK = re.compile(r"^```python live\n(.*?)\n```$", re.MULTILINE | re.DOTALL)
_HEAD = re.compile(r"\A.*(\n+\*\*.*\*\*(?=\n\n|\Z))?")  # a lab's title, and its question
_KERNEL = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def live_notebook(text: str) -> NotebookNode | None:
    """Make a notebook of a Markdown page that has `python live` blocks, whose results it shows."""
    pieces = _LIVE_BLOCK.split(text)
    cells = [
        nbformat.v4.new_code_cell(piece, metadata={"tags": ["live"]})
        if number % 2
        else markdown(piece.strip())
        for number, piece in enumerate(pieces)
        if piece.strip()
    ]
    return nbformat.v4.new_notebook(cells=cells) if len(pieces) > 1 else None


def _is_live(file: Path) -> bool:
    is_markdown = file.suffix == ".md" and file.is_file()
    return is_markdown and bool(_LIVE_BLOCK.search(file.read_text(encoding="utf-8")))


def relink(text: str, page: str, book: Book, images: set[str]) -> str:
    """Point links that leave the book at the repository, and add the page's images to `images`.

    With no repository to point at, such a link is plain text. A broken link is left for Sphinx to
    refuse.
    """

    def rewrite(link: Link) -> str:
        path = link.path
        if path == f"labs/{START_PAGE}":  # the book's map is on its front page
            return link.to("/" + book.front_page.rpartition(".")[0])
        if path in book.pages and _is_live(book.root / path):  # it is laid out as a notebook
            return link.to(f"/{path.removesuffix('.md')}.ipynb")
        if path in book.pages or path.startswith(("..", "/")) or not (book.root / path).exists():
            return link.written
        if link.image:
            images.add(path)
            return link.written
        return link.to(book.repository.file_url(path))

    text = local_again(text, page, book.repository.file_url(""))
    return rewrite_links(text, page, rewrite)


def provenance(corpora: list[str]) -> str:
    """Say where a page's outputs came from."""
    real = [languages_named(name) for name in corpora if name != "starter"]
    sources = []
    if real:
        sources.append(
            f"**Wikipedia** ({', '.join(real)}; by its contributors, "
            "[CC BY-SA](https://creativecommons.org/licenses/by-sa/4.0/))"
        )
    if "starter" in corpora:
        sources.append("the **starter corpus**, which is small and model-written")
    origin = " and from ".join(sources) or "the examples in its cells, and from no corpus"
    return f"The outputs on this page came from {origin}."


def finish(
    notebook: NotebookNode, page: str, book: Book, corpora: list[str], images: set[str]
) -> NotebookNode:
    """Return an executed notebook as the book shows it."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = relink(without_button(cell.source), page, book, images)
    cells = for_readers(notebook.cells)
    if page.endswith(".ipynb"):
        ways_in = _ways_in(page, book)
        cells[0].source = _HEAD.sub(lambda head: f"{head[0]}\n\n{ways_in}\n\n", cells[0].source)
    cells.append(markdown(f'<div class="swl-provenance">\n\n{provenance(corpora)}\n\n</div>'))
    for number, cell in enumerate(cells):
        cell["id"] = f"cell-{number}"
    return nbformat.v4.new_notebook(cells=cells, metadata=_KERNEL)


def _ways_in(page: str, book: Book) -> str:
    """The link holds the notebook: from file://, a browser would open a file, not save it."""
    file = book.root / page
    address = f"data:application/x-ipynb+json;base64,{base64.b64encode(file.read_bytes()).decode()}"
    links = f'<a download="{escape(file.name)}" href="{address}">Download the notebook</a>'
    if colab := book.repository.colab_url(page):
        links += f'<a href="{escape(colab)}">Open in Colab</a>'
    return f'<p class="swl-ways-in">{links}</p>'
