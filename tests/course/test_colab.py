"""The set-up cell, and how the repository's address reaches it."""

import re
import shutil
import subprocess
import sys
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from IPython.core.inputtransformer2 import TransformerManager

import subwordlab as swl
from subwordlab.chores import workspace as _workspace
from subwordlab_tools.book.pages import relink
from subwordlab_tools.book.settings import load_book
from subwordlab_tools.cli import main
from support import ROOT


@pytest.fixture
def clone(tmp_path):
    shutil.copytree(ROOT / "labs", tmp_path / "labs", ignore=shutil.ignore_patterns("workspace"))
    shutil.copy(ROOT / "book.toml", tmp_path)
    return tmp_path


@pytest.fixture
def on_colab(tmp_path_factory, monkeypatch):
    """The current folder of a Colab that has every dependency."""
    folder = tmp_path_factory.mktemp("content")
    monkeypatch.chdir(folder)
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.setattr(metadata, "requires", lambda name: [])
    return folder


def stamp(clone, url):
    """Set the address, stamp the labs, and return them as bytes."""
    settings = (clone / "book.toml").read_text(encoding="utf-8").split("\n")
    settings = [f'url = "{url}"' if line.startswith("url =") else line for line in settings]
    (clone / "book.toml").write_text("\n".join(settings), encoding="utf-8")
    assert main(["book", str(clone), "--stamp"]) == 0
    return {path.name: path.read_bytes() for path in clone.glob("labs/*.ipynb")}


def test_the_committed_labs_are_stamped(clone, capsys):
    assert main(["book", str(clone), "--stamp"]) == 0
    assert capsys.readouterr().out == "", "run `subwordlab book --stamp` and commit the labs"


def test_an_address_goes_into_every_lab_and_out_again(clone):
    unset = stamp(clone, "")
    stamp(clone, "https://github.com/earlier/name")
    stamped = stamp(clone, "https://github.com/owner/course.git/")
    assert stamped.keys() == {path.name for path in ROOT.glob("labs/*.ipynb")}
    for name, content in stamped.items():
        title, setup = nbformat.reads(content.decode(), 4).cells[:2]
        button = f"(https://colab.research.google.com/github/owner/course/blob/main/labs/{name})"
        assert title.source.startswith("# ")
        assert title.source.count(button) == title.source.count("Open in Colab") == 1
        assert 'SOURCE = "git+https://github.com/owner/course.git@main"' in setup.source
    assert stamp(clone, "") == unset
    assert not any(b"colab.research" in content for content in unset.values())


def test_on_github_links_to_the_manual_are_absolute_and_those_to_labs_are_not(clone):
    def targets(labs):
        cells = [cell for lab in labs.values() for cell in nbformat.reads(lab.decode(), 4).cells]
        text = "".join(cell.source for cell in cells if cell.cell_type == "markdown")
        return [url for url in re.findall(r"\]\((\S+?)\)", text) if "//colab.research" not in url]

    local = targets(stamp(clone, ""))
    assert {"../docs/glossary.md", "04_bpe.ipynb"} < set(local)
    stamp(clone, "https://github.com/earlier/name")
    top = "https://github.com/owner/course/blob/main/"
    published = targets(stamp(clone, "https://github.com/owner/course"))
    assert published == [re.sub(r"^\.\./", top, url) for url in local]

    book = load_book(clone)
    link = f"[words]({top}docs/glossary.md#a)"
    assert relink(link, "labs/04_bpe.ipynb", book, clone) == "[words](../docs/glossary.md#a)"


def test_another_host_gets_no_button(clone):
    for content in stamp(clone, "https://git.example.org/course").values():
        assert b"git+https://git.example.org/course@main" in content
        assert b"colab.research" not in content


def test_the_cell_does_nothing_elsewhere(clone, capsys):
    lab = stamp(clone, "https://example.org/a")["00_tour.ipynb"]
    code = TransformerManager().transform_cell(nbformat.reads(lab.decode(), 4).cells[1].source)
    capsys.readouterr()
    names = {}  # with no get_ipython in it, reaching %pip would raise
    exec(code, names)
    assert names.keys() == {"__builtins__", "SOURCE", "USE_DRIVE"}
    assert capsys.readouterr() == ("", "")


def test_the_cell_is_short_and_folded(clone):
    for content in stamp(clone, "").values():
        cell = nbformat.reads(content.decode(), 4).cells[1]
        assert len(cell.source.split("\n")) <= 8
        assert cell.metadata.jupyter.source_hidden
        assert cell.source.startswith("# @title ") and cell.metadata.cellView == "form"
        assert 'USE_DRIVE = False  # @param {type:"boolean"}' in cell.source


def test_with_no_address_the_cell_asks_for_the_wheel_and_the_manual_comes_too(
    clone, on_colab, capsys
):
    source = nbformat.reads(stamp(clone, "")["00_tour.ipynb"].decode(), 4).cells[1].source
    code = TransformerManager().transform_cell(source)
    magics = []
    shell = SimpleNamespace(run_line_magic=lambda *magic: magics.append(magic))
    names = {"get_ipython": lambda: shell}
    with pytest.raises(AssertionError, match="^Upload the course's wheel"):
        exec(code, names)
    assert magics == []

    (on_colab / "subwordlab-0.1.0-py3-none-any.whl").touch()
    exec(code, names)
    [(magic, line)] = magics
    assert magic == "pip" and line.format(**names).endswith('"subwordlab-0.1.0-py3-none-any.whl"')
    assert "in the Files pane, in subwordlab-manual" in capsys.readouterr().err
    glossary = (on_colab / "subwordlab-manual" / "glossary.md").read_text(encoding="utf-8")
    assert glossary.startswith("# Glossary")


def test_only_what_is_missing_or_unsuitable_is_installed_and_the_rest_is_held(
    on_colab, monkeypatch
):
    def pip(command, **options):
        at = command.index("-c")
        calls.append((command[at + 2 :], Path(command[at + 1]).read_text().split()))
        return subprocess.CompletedProcess(command, 0)

    calls = []
    requirements = ["pyyaml>=6", "nltk<1", "absent", "jupyterlab<1", "torch<1; extra == 'models'"]
    monkeypatch.setattr(metadata, "requires", lambda name: requirements)
    monkeypatch.setattr(subprocess, "run", pip)
    monkeypatch.delitem(sys.modules, "nltk", raising=False)
    swl.course.set_up_colab()
    [(wanted, held)] = calls
    assert wanted == ["nltk<1", "absent"]
    assert f"numpy=={metadata.version('numpy')}" in held
    assert not [line for line in held if line.startswith("nltk==")]

    monkeypatch.setitem(sys.modules, "nltk", SimpleNamespace())
    with pytest.raises(swl.LabError, match="An older nltk was imported"):
        swl.course.set_up_colab()


def test_drive_becomes_the_workspace(tmp_path, on_colab, monkeypatch):
    mounted = []
    monkeypatch.setitem(sys.modules, "google.colab.drive", SimpleNamespace(mount=mounted.append))
    monkeypatch.setattr(_workspace, "_DRIVE", tmp_path)
    swl.course.set_up_colab()
    assert mounted == []
    swl.course.set_up_colab(drive=True)
    assert mounted == [str(tmp_path)]
    assert swl.set_workspace() == tmp_path / "MyDrive" / "subwordlab"
