"""Building the book: run the labs, lay the pages out for Jupyter Book, and call it."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import nbformat
import yaml
from nbformat import NotebookNode

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.workspace import StrPath, write_text, writing_to
from subwordlab.course.content import read_notebook
from subwordlab_tools.book.api import MARKER, reference
from subwordlab_tools.book.kernels import Kernels
from subwordlab_tools.book.pages import finish, live_notebook, relink
from subwordlab_tools.book.run import faults_in, run_page, uncoloured
from subwordlab_tools.book.settings import Book

_EXTENSIONS = [
    "myst_nb",
    "jupyter_book",
    "sphinx_design",
    "sphinx_external_toc",
    "subwordlab_tools.book.math",
    "subwordlab_tools.book.theme",
]


def build_book(
    book: Book, *, out: StrPath | None = None, rerun: bool = False, workers: int = 1
) -> Path:
    """Build the site, with warnings as errors, and return its folder.

    A build that fails leaves the earlier site as it was.
    """
    folder = Path(out).absolute() if out else book.root / "_build"
    site = folder / "html"
    _check_ready(book, site)
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=folder, prefix="staging-")
    with staging as temporary:
        source = Path(temporary)
        _write_pages(book, source, folder / "outputs", rerun, workers)
        _write_settings(book, source)
        _run_jupyter_book(source)
        with writing_to(site):
            if site.exists():
                shutil.rmtree(site)
            (source / "_build" / "html").rename(site)
    return site


def _check_ready(book: Book, site: Path) -> None:
    if not all(map(find_spec, ("bs4", "jupyter_book", "latex2mathml", "nbclient"))):
        raise LabError('The book needs more packages. In the clone, run: pip install ".[book]"')
    for page in book.pages:
        inside = not Path(page).is_absolute() and ".." not in Path(page).parts
        if not (inside and page.endswith((".md", ".ipynb")) and (book.root / page).is_file()):
            raise LabError(
                f"book.toml lists {page}, which is no .md or .ipynb file inside {book.root}. "
                "Mend the name or take it off the list."
            )
    if site.exists() and not (site / ".buildinfo").is_file():
        raise LabError(f"{site} is in the way, and is not a built book. Choose another --out.")


def _write_pages(book: Book, source: Path, kept: Path, rerun: bool, workers: int) -> None:
    notebooks: dict[str, NotebookNode] = {}
    images: set[str] = set()
    for page in book.pages:
        if page.endswith(".ipynb"):
            notebooks[page] = read_notebook(book.root / page)
            continue
        text = (book.root / page).read_text(encoding="utf-8")
        if notebook := live_notebook(text):
            notebooks[page] = notebook
        else:
            if MARKER in text:
                text = text.replace(MARKER, reference())
            write_text(source / page, relink(text, page, book, images))

    import_module("matplotlib.font_manager")  # its first import reports on standard error
    kernels = Kernels(workers)
    corpora = kernels.map(
        lambda page: run_page(page, notebooks[page], kernels, kept, rerun=rerun), notebooks
    )
    faults = []
    for (page, notebook), used in zip(notebooks.items(), corpora, strict=True):
        faults += faults_in(page, notebook, book.root)
        finished = finish(notebook, page, book, used, images)
        write_text((source / page).with_suffix(".ipynb"), nbformat.writes(finished))
    if faults:
        raise LabError(
            "Some outputs don't belong in a book. Mend these cells, or if the cause has passed, "
            "add --rerun:\n" + "\n".join(faults)
        )
    for image in images:
        _copy(book.root / image, source / image)


def _copy(file: Path, target: Path) -> None:
    with writing_to(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)


def _write_settings(book: Book, source: Path) -> None:
    def entry(page: str) -> str:
        return page.rpartition(".")[0]

    parts = [
        {"caption": part.caption, "chapters": [{"file": entry(page)} for page in part.pages]}
        for part in book.parts
    ]
    contents = {"format": "jb-book", "root": entry(book.front_page), "parts": parts}
    captions = {entry(page): part.caption for part in book.parts for page in part.pages}
    on_github = book.repository.file_url(book.front_page)
    repository = on_github and book.repository.url.removesuffix(".git")
    config = {
        "extensions": _EXTENSIONS,
        "html_theme": "subwordlab",
        "html_context": {"captions": captions, "repository": repository},
        "html_math_renderer": "mathml",
        "html_permalinks_icon": "#",
        "html_use_index": False,
        "html_domain_indices": False,
    }
    needed: dict[str, Any] = {
        "only_build_toc_files": True,
        "execute": {"execute_notebooks": "off"},
        "sphinx": {"recursive_update": True, "config": config},
    }
    if options := book.jupyter_book.get("sphinx", {}).get("config", {}).get("html_theme_options"):
        warn(f"The book's theme takes no options, so these have no effect: {', '.join(options)}.")
    write_text(source / "_toc.yml", yaml.safe_dump(contents))
    write_text(source / "_config.yml", yaml.safe_dump(_merged(needed, book.jupyter_book)))


def _merged(base: Any, extra: Any) -> Any:
    if isinstance(base, dict) and isinstance(extra, dict):
        return base | {key: _merged(base.get(key), value) for key, value in extra.items()}
    return base + extra if isinstance(base, list) and isinstance(extra, list) else extra


def _run_jupyter_book(source: Path) -> None:
    note("Laying out the pages")
    program = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()"]
    result = subprocess.run(
        [*program, "build", str(source), "-W", "--keep-going", "-q"],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "PYTHONUTF8": "1"},
    )
    if result.returncode:
        lines = uncoloured(result.stderr).replace(f"{source}{os.sep}", "").strip().split("\n")
        warnings = [line for line in lines if "WARNING:" in line or "ERROR:" in line]
        raise LabError(
            "Jupyter Book found faults, and here a warning is an error. Mend these:\n"
            + "\n".join(warnings or lines)
        )


def preview_server(site: Path, port: int) -> ThreadingHTTPServer:
    """Return a server that offers the site to this machine alone."""
    try:
        return ThreadingHTTPServer(("127.0.0.1", port), partial(_QuietHandler, directory=site))
    except OSError as error:
        raise LabError(
            f"Cannot serve on port {port}: {error.strerror}. Choose another with --port."
        ) from None


def serve(site: Path, port: int) -> None:
    """Serve the site until Ctrl-C."""
    with preview_server(site, port) as server, suppress(KeyboardInterrupt):
        note(f"The book is at http://127.0.0.1:{server.server_port}/ until you press Ctrl-C.")
        server.serve_forever()


class _QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        """Log no request."""
