"""Where the workspace is, where scratch files go, and how notes can be steered."""

import logging
import os
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest

import subwordlab as swl
from subwordlab_tools.cli import main
from support import ROOT


@pytest.fixture
def found_from(monkeypatch):
    def find(folder):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        monkeypatch.delenv("SUBWORDLAB_HOME", raising=False)
        return swl.set_workspace()

    return find


@pytest.fixture
def clone(tmp_path):
    (tmp_path / "labs").mkdir()
    shutil.copy(ROOT / "labs" / "00_tour.ipynb", tmp_path / "labs")
    shutil.copy(ROOT / "book.toml", tmp_path)
    return tmp_path


@pytest.mark.parametrize("start", [".", "labs", "docs/deep/down"])
def test_a_clone_has_one_workspace(clone, found_from, start):
    assert found_from(clone / start) == clone / "workspace"


def test_one_in_the_current_folder_keeps_being_used(clone, found_from):
    (clone / "labs" / "workspace").mkdir()
    (clone / "workspace").mkdir()
    assert found_from(clone / "labs") == clone / "labs" / "workspace"


@pytest.mark.parametrize("start", ["..", ".", "mine/deep"])
def test_a_copy_of_the_labs_has_one_workspace(tmp_path, found_from, start):
    copy = tmp_path / "subwordlab-labs"
    assert main(["lab", str(copy), "--copy-only"]) == 0
    assert found_from((copy / start).resolve()) == copy / "workspace"


def test_a_copy_goes_on_with_the_workspace_beside_it_if_that_is_ours(tmp_path, found_from):
    assert found_from(tmp_path) == tmp_path / "workspace"
    for name in ("first", "second"):
        assert main(["lab", name, "--copy-only"]) == 0
    assert found_from(tmp_path / "first") == tmp_path / "first" / "workspace"
    found_from(tmp_path)
    swl.load_corpus("starter")
    assert found_from(tmp_path / "second" / "mine") == tmp_path / "workspace"


@pytest.mark.parametrize("on_colab", [False, True])
def test_on_colab_scratch_files_stay_out_of_the_workspace(workspace, monkeypatch, on_colab):
    if on_colab:
        monkeypatch.setitem(sys.modules, "google.colab", ModuleType("google.colab"))
    lines, made, mkdir = swl.corpus.starter_sentences()["en"][:50], [], os.mkdir
    monkeypatch.setattr(os, "mkdir", lambda path, *rest: (mkdir(path, *rest), made.append(path)))
    swl.train(lines, variants=["bpe_spm"], vocab_size=400)
    swl.metrics.size_sweep(lines, {"en": lines}, sizes=[400], variants=["bpe_spm"])
    (chunk,) = swl.export_sentence_chunk_files(lines, workspace / "chunks")
    assert swl.corpus.LineIndex(chunk)[0] == lines[0]
    inside = {Path(path).name for path in made if workspace in Path(path).parents}
    inside = {name for name in inside if not name.startswith(".partial-")}  # a model, on its way
    assert (inside == {"tokenizers", "corpus", "heldout", "chunks"}) == on_colab


@pytest.mark.skipif(os.name != "posix", reason="makes a named pipe")
def test_a_pipe_or_a_device_is_never_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(swl.LabError, match="a device or a pipe"):
        swl.TrainConfig().save(pipe)
    assert pipe.is_fifo()


def test_the_logger_chooses_which_notes_show(capsys):
    logger = logging.getLogger("subwordlab")
    logger.setLevel(logging.WARNING)
    try:
        swl.train(["the cat sat", " "], variants=["bpe_spm"], vocab_size=275)
    finally:
        logger.setLevel(logging.INFO)
    assert capsys.readouterr().err == "Read 1 document. Skipped 1 (blank: 1).\n"
