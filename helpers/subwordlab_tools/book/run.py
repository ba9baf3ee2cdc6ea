"""Running a page's code for the book, unless the same code has run on the same data."""

import hashlib
import json
import os
import re
import shutil
import sys
import tempfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from subwordlab.chores.languages import WIKIPEDIAS
from subwordlab.chores.notes import LabError, note
from subwordlab.chores.workspace import shipped, write_text
from subwordlab.reading.named import fetched_path
from subwordlab_tools.book.kernels import Kernels

_CELL_SECONDS = 1800
_QUIET = {
    "HF_DATASETS_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "TQDM_DISABLE": "1",
}
NOTE = "text/x-subwordlab-note"
# Run before and after a page's own cells. Each of our notes becomes an output of a type of its own,
# and one on reading a corpus carries its name. A figure also draws itself as the book's chart.
_LISTEN = f"""
def _listen():
    import logging, IPython.display, subwordlab, subwordlab._base
    class Listener(logging.Handler):
        corpora = set()
        def emit(self, record):
            self.corpora.add(getattr(record, "corpus", ""))
            if record.levelno >= logging.INFO:
                IPython.display.display({{"{NOTE}": record.getMessage()}}, raw=True)
    logger = logging.getLogger("subwordlab")
    logger.handlers = [Listener()]
    logger.setLevel("DEBUG")
    def as_chart(figure):
        return {{"text/html": subwordlab.views.chart_html(figure)}}
    bundles = get_ipython().display_formatter.mimebundle_formatter  # pyplot resets the others
    bundles.for_type("matplotlib.figure.Figure", as_chart)
    return Listener.corpora
_corpora = _listen()
"""
_TELL = "print(*sorted(_corpora))"


def run_page(
    page: str, notebook: NotebookNode, kernels: Kernels, kept: Path, *, rerun: bool
) -> list[str]:
    """Fill in the notebook's outputs, and return the names of the corpora that it read."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    sources = [cell.source for cell in cells]
    key = hashlib.sha256(json.dumps([_LISTEN, sources, surroundings()]).encode()).hexdigest()
    file = kept / f"{page}.json"
    run = {} if rerun else _recall(file)
    if run.get("key") != key:
        note(f"Running {page}")
        run = {"key": key, **_execute(page, sources, kernels)}
        write_text(file, json.dumps(run))
    for cell, outputs in zip(cells, run["outputs"], strict=True):
        cell.outputs = nbformat.from_dict(outputs)
    return run["corpora"]


@cache
def _software() -> str:
    """Return a digest of the package, its starter corpus and every installed library's version."""
    digest = hashlib.sha256(sys.version.encode())
    book, package = Path(__file__).parent, Path(__file__).parents[2] / "subwordlab"
    for path in sorted({*package.rglob("*"), *shipped("data").rglob("*")}):
        unrelated = {"__pycache__", "_labs"} & {*path.parts} or book in path.parents
        if path.is_file() and not unrelated:
            digest.update(path.read_bytes())
    for folder in "checks", "pictures", "quizzes":
        for path in sorted(shipped("labs").glob(f"{folder}/*.*")):
            digest.update(path.read_bytes())
    digest.update(str(sorted(f"{d.name} {d.version}" for d in metadata.distributions())).encode())
    return digest.hexdigest()


def surroundings() -> list[object]:
    """Return what an output depends on, apart from the page's code."""
    fetched = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in _fetched()]
    return [_software(), fetched, os.environ.get("HF_HUB_OFFLINE")]


def _fetched() -> list[Path]:
    return [path for path in map(fetched_path, WIKIPEDIAS) if path.is_file()]


def _recall(file: Path) -> dict[str, Any]:
    try:
        return json.loads(file.read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def _execute(page: str, sources: list[str], kernels: Kernels) -> dict[str, Any]:
    from nbclient import NotebookClient  # it comes with the book extra
    from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError

    cells = [nbformat.v4.new_code_cell(source) for source in [_LISTEN, *sources, _TELL]]
    notebook = nbformat.v4.new_notebook(cells=cells)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder = Path(temporary).resolve()
        (folder / "workspace" / "data").mkdir(parents=True)
        for path in _fetched():
            shutil.copy(path, folder / "workspace" / "data")
        asynchronous = "jupyter_client.asynchronous.AsyncKernelClient"
        with kernels.start(folder, _QUIET, client_class=asynchronous) as manager:
            client = NotebookClient(
                notebook, km=manager, timeout=_CELL_SECONDS, startup_timeout=300
            )
            try:
                client.execute()
            except (CellExecutionError, CellTimeoutError, DeadKernelError) as error:
                details = uncoloured(str(error)).strip()
                raise LabError(f"{page} does not run to its end. Mend it:\n{details}") from None
            finally:
                if client.kc is not None:
                    client.kc.stop_channels()
    _, *shown, answer = notebook.cells
    # The lab's own folder was its current one, so its paths are as true without that beginning.
    own_folder = json.dumps(f"{folder}{os.sep}")[1:-1]
    outputs = json.loads(json.dumps([cell.outputs for cell in shown]).replace(own_folder, ""))
    corpora = "".join(output.get("text", "") for output in answer.outputs).split()
    return {"outputs": outputs, "corpora": corpora}


def faults_in(page: str, notebook: NotebookNode, root: Path) -> list[str]:
    """List the outputs that don't belong in a book."""
    places = {root, Path.home(), Path(sys.prefix), Path(tempfile.gettempdir())}
    local = [json.dumps(f"{place}{os.sep}")[1:-1] for place in places if place.name]
    local_path = re.compile(rf"(?<![\w.])(?:{'|'.join(map(re.escape, local))})[^\s\\\"]*")
    faults = []
    for cell in notebook.cells:
        for output in cell.get("outputs", []):
            text = output.get("text", "")
            if output.get("name") == "stderr":
                fault = f"writes to standard error: {text.strip()[:200]}"
            elif "application/vnd.jupyter.widget-view+json" in output.get("data", {}):
                fault = "shows an ipywidget, which would be dead in the book"
            elif "\r" in text.replace("\r\n", ""):
                fault = "shows a progress bar"
            elif found := local_path.search(json.dumps(output).replace("\\n", " ")):
                fault = f"shows a path of this machine: {found[0]}"
            else:
                continue
            first_line = cell.source.partition("\n")[0]
            faults.append(f"{page}, the cell `{first_line}` {fault}")
    return faults


def uncoloured(text: str) -> str:
    """Remove a terminal's colour codes."""
    return re.sub(r"\x1b\[[0-9;]*m", "", text)
