"""Every lab runs alone, from a fresh kernel in an empty folder, as it does for a student.

The labs use the starter corpus. With SUBWORDLAB_TEST_LABS=wikipedia they get the real articles in
SUBWORDLAB_TEST_CORPORA instead, and take some minutes each.
"""

import os

import nbformat
import pytest
from nbclient import NotebookClient

from support import ROOT

LABS = sorted((ROOT / "labs").glob("*.ipynb"))
every_lab = pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)

# Cells with these tags may print "Skipped …" for want of something, except in a full run.
OPTIONAL = {"07": "needs-hub", "10": "needs-torch"}
CELL_SECONDS = 300


def read(path):
    return nbformat.read(path, as_version=4)


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in cell.metadata.get("tags", [])]


def shown(cell):
    """Return all the text that a cell put out."""
    parts = []
    for output in cell.get("outputs", []):
        data = output.get("data", {})
        parts += [output.get("text", ""), *(data[kind] for kind in data if kind[:5] == "text/")]
    return "\n".join(parts)


def execute(notebook, folder, *, online=False):
    """Run a notebook in place. An error in a cell raises."""
    # A kernel that sees PYTEST_CURRENT_TEST leaves out what C++ code and child processes write.
    hidden = {"SUBWORDLAB_HOME", "SUBWORDLAB_STATIC", "PYTEST_CURRENT_TEST", "MPLBACKEND"}
    env = {name: value for name, value in os.environ.items() if name not in hidden}
    env["HF_HUB_OFFLINE"] = "0" if online else "1"
    resources = {"metadata": {"path": str(folder)}}
    client = NotebookClient(notebook, timeout=CELL_SECONDS, resources=resources)
    client.execute(env=env)


def faults(notebook, folder):
    """List what a student should not see in a notebook that has run."""
    found = []
    for cell in notebook.cells:
        text, start = shown(cell), cell.source[:60]
        for output in cell.get("outputs", []):
            if output.output_type == "error":
                found.append(f"error in {start!r}: {output.evalue}")
            if output.get("name") == "stderr":
                found.append(f"stderr from {start!r}: {output.text[:500]}")
        if str(folder) in text:
            found.append(f"absolute path from {start!r}")
        if "exercise" in cell.metadata.get("tags", []) and "not done yet" not in text:
            found.append(f'no "not done yet" from {start!r}')
    return found


def test_the_course_has_its_twelve_labs():
    assert [path.name[:2] for path in LABS] == [f"{number:02}" for number in range(12)]


@every_lab
def test_is_valid_and_committed_without_outputs(path):
    notebook = read(path)
    nbformat.validate(notebook)
    assert notebook.cells[0].source.startswith("# ")
    assert "widgets" not in notebook.metadata
    for cell in notebook.cells:
        assert not cell.get("outputs")
        assert cell.get("execution_count") is None


@every_lab
def test_starts_with_the_same_set_up_cell(path):
    notebook = read(path)
    assert tagged(notebook, "setup") == [notebook.cells[1]]
    assert notebook.cells[1].source == read(LABS[0]).cells[1].source


@every_lab
def test_runs_untouched(path, tmp_path, request):
    if os.environ.get("SUBWORDLAB_TEST_LABS") == "wikipedia":
        data = tmp_path / "workspace" / "data"
        data.mkdir(parents=True)
        for file in request.getfixturevalue("corpora").glob("*_filtered.parquet"):
            (data / file.name).symlink_to(file)
    notebook, optional = read(path), OPTIONAL.get(path.name[:2])
    online = optional == "needs-hub" and os.environ.get("SUBWORDLAB_TEST_HUB") == "1"
    execute(notebook, tmp_path, online=online)

    assert faults(notebook, tmp_path) == []
    assert tagged(notebook, "exercise")
    if optional and os.environ.get("SUBWORDLAB_TEST_ALL") == "1":
        lines = [line for cell in notebook.cells for line in shown(cell).splitlines()]
        assert [line for line in lines if line.startswith("Skipped")] == []
        assert any(cell.outputs for cell in tagged(notebook, optional))


def test_the_explorer_never_leaves_its_cell_waiting(run_dir, tmp_path):
    """An `Output` widget that captures makes about one such cell in eight run out of time."""
    code = nbformat.v4.new_code_cell
    start = code(f"import subwordlab as swl; four = swl.load_tokenizers({str(run_dir)!r})")
    cells = [code("swl.explore(four, ['a river'])") for _ in range(40)]
    execute(nbformat.v4.new_notebook(cells=[start, *cells]), tmp_path)
    assert all("▁river" in shown(cell) for cell in cells)


def test_faults_are_noticed(tmp_path):
    code = nbformat.v4.new_code_cell
    notebook = nbformat.v4.new_notebook(
        cells=[
            code("import os, time; os.write(2, b'a log from C++'); time.sleep(1)"),
            code("os.getcwd()"),
            code("print('correct')", metadata={"tags": ["exercise"]}),
            code("1 / 0", metadata={"tags": ["raises-exception"]}),
        ]
    )
    execute(notebook, tmp_path)
    kinds = {fault.split()[0] for fault in faults(notebook, tmp_path)}
    assert kinds == {"stderr", "absolute", "no", "error"}
