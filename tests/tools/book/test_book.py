"""The book's build, on a book of two small pages. test_book_site.py builds the real one."""

import asyncio
import base64
import re
import threading
from urllib.request import ProxyHandler, build_opener

import nbformat
import pandas as pd
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from subwordlab import LabError
from subwordlab_tools.book import api as _api
from subwordlab_tools.book import build as _build
from subwordlab_tools.book.cells import _without_html
from subwordlab_tools.book.kernels import Kernels
from subwordlab_tools.book.pages import live_notebook, provenance, relink
from subwordlab_tools.book.run import faults_in, run_page, surroundings
from subwordlab_tools.book.settings import Book, Repository, load_book
from subwordlab_tools.cli import main
from support import ROOT, need

SETTINGS = """
front_page = "index.md"
[repository]
url = "https://github.com/owner/course"
[[parts]]
caption = "Labs"
pages = ["lab.ipynb"]
"""
# As the book.toml of an earlier release has them.
STOCK_THEME_SETTINGS = """
[jupyter_book.sphinx.config]
html_context = { default_mode = "auto" }
html_show_search_summary = false
html_theme_options = { navbar_persistent = [], use_download_button = false }
"""


def test_every_lab_and_page_of_the_manual_is_in_the_book():
    files = [*ROOT.glob("labs/[0-9]*.ipynb"), *ROOT.glob("labs/*.md"), *ROOT.glob("docs/*.md")]
    listed = {ROOT / page for page in load_book(ROOT).pages}
    assert listed == {*files, ROOT / "data" / "README.md"}


def test_every_public_name_has_a_docstring_and_an_entry():
    reference = _api.reference()
    for objects in _api.public_names().values():
        for name, value in objects.items():
            assert re.search(rf"{{py:\w+}} {name}\b", reference)
            assert not callable(value) or value.__doc__, name
    assert "{py:method} encode(" in reference


def test_a_small_book_builds_and_a_warning_stops_the_next_build(tmp_path, capsys):
    need("jupyter_book")
    (tmp_path / "book.toml").write_text(SETTINGS + STOCK_THEME_SETTINGS)
    (tmp_path / "index.md").write_text("# Front\n\n[The lab](lab.ipynb) has $x^2$ in it.")
    exercise = "def count_pairs(splits): ...\nswl.check('count_pairs', count_pairs)"
    cells = [
        new_markdown_cell("# Lab"),
        new_code_cell("raise_if_shown = 1", metadata={"tags": ["setup"]}),
        new_code_cell("import subwordlab as swl\nprint('at', swl.set_workspace())"),
        new_code_cell(exercise, metadata={"tags": ["exercise"]}),
        new_markdown_cell('For all. <span class="if-running">Press a key.</span>'),
        new_code_cell("_ = swl.train(['a'], variants=['bpe_huggingface'])"),
        new_code_cell(
            "_ = swl.train(['a', 'b'], variants=['bpe_huggingface'])", metadata={"tags": ["notes"]}
        ),
        new_code_cell("print('<b>' + 'bold</b>')"),
    ]
    nbformat.write(new_notebook(cells=cells), tmp_path / "lab.ipynb")
    assert main(["book", str(tmp_path)]) == 0
    said = capsys.readouterr().err
    assert "Running lab.ipynb" in said
    assert "no effect: navbar_persistent, use_download_button" in said
    site = tmp_path / "_build" / "html"
    lab, front = ((site / name).read_text(encoding="utf-8") for name in ("lab.html", "index.html"))
    assert "https://colab.research.google.com/github/owner/course/blob/main/lab.ipynb" in lab
    assert "at workspace\n" in lab
    assert "from no corpus" in lab
    assert "swl-solution" in lab and "pairwise" in lab
    assert "raise_if_shown" not in lab and "not done yet" not in lab
    assert "<msup>" in front and "cdn." not in front
    assert "For all." in lab and "Press a key" not in lab
    assert "Read 2 documents" in lab and "Read 1 document" not in lab
    assert "&lt;b&gt;bold&lt;/b&gt;" in lab
    download = base64.b64decode(re.search('base64,(.*?)"', lab)[1])
    assert download == (tmp_path / "lab.ipynb").read_bytes()

    cells[0].source += "\n\nSee [the next lab](absent.ipynb)."
    nbformat.write(new_notebook(cells=cells), tmp_path / "lab.ipynb")
    assert main(["book", str(tmp_path)]) == 2
    error = capsys.readouterr().err
    assert "absent.ipynb" in error
    assert "Running" not in error  # only prose has changed
    assert (site / "lab.html").read_text(encoding="utf-8") == lab


def test_the_front_page_runs_with_no_network(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "no-models"))
    notebook = live_notebook((ROOT / "labs/index.md").read_text(encoding="utf-8"))
    assert run_page("index.md", notebook, Kernels(1), tmp_path, rerun=False) == ["starter"]
    assert faults_in("index.md", notebook, ROOT) == []
    views = [cell.outputs[-1].data["text/plain"] for cell in notebook.cells if "outputs" in cell]
    assert len(views) == 2
    assert all("our BPE" in view and "GPT-2" not in view for view in views)


def test_a_failing_cell_is_named(tmp_path):
    notebook = new_notebook(cells=[new_code_cell("1 / 0")])
    with pytest.raises(LabError, match=r"(?s)lab.ipynb does not run.*ZeroDivisionError"):
        run_page("lab.ipynb", notebook, Kernels(1), tmp_path, rerun=False)


@pytest.mark.parametrize(
    ("code", "corpora"),
    [
        ("swl.corpus.starter_sentences()", ["starter"]),
        (
            "swl.metrics.size_sweep('bnwiki', {'bn': ['বই']}, sizes=[275], variants=['bpe_spm'])",
            ["bnwiki"],
        ),
        ("swl.load_corpus('bnwiki'); swl.corpus.lab_corpus('enko')", ["bnwiki", "starter"]),
        ("swl.evaluate(swl.train('bnwiki', variants=['bpe_spm']), {'bn': ['বই']})", ["bnwiki"]),
    ],
)
def test_a_page_knows_which_corpora_it_read(code, corpora, workspace, tmp_path):
    (workspace / "data").mkdir()
    pd.DataFrame({"text": ["আমি বই পড়ি।"]}).to_parquet(workspace / "data/bnwiki_filtered.parquet")
    notebook = new_notebook(cells=[new_code_cell(f"import subwordlab as swl; {code}")])
    assert run_page("lab.ipynb", notebook, Kernels(1), tmp_path, rerun=False) == corpora


def test_a_fetched_corpus_makes_kept_outputs_stale(workspace):
    before = surroundings()
    (workspace / "data").mkdir()
    (workspace / "data" / "bnwiki_filtered.parquet").touch()
    assert surroundings() != before


def test_a_hint_keeps_its_angle_brackets():
    assert _without_html("<unk> or `<pad>`") == "&lt;unk> or `<pad>`"


def test_the_page_names_its_corpora():
    assert "Wikipedia" not in provenance(["starter"])
    assert "starter" not in provenance(["enko"])
    assert re.search("Bengali.*CC BY-SA.*starter", provenance(["bnwiki", "starter"]))


@pytest.mark.parametrize(
    ("output", "fault"),
    [
        (new_output("stream", name="stderr", text="careful"), "standard error"),
        (new_output("stream", text="10%\r20%"), "progress bar"),
        (new_output("stream", text=f"wrote\n{ROOT / 'file'}"), "path of this machine"),
        (new_output("display_data", {"application/vnd.jupyter.widget-view+json": {}}), "ipywidget"),
    ],
)
def test_litter_in_outputs_is_a_fault(output, fault):
    clean = new_output("stream", text="workspace/tmp/file\r\n")
    notebook = new_notebook(cells=[new_code_cell("work()", outputs=[clean, output])])
    [found] = faults_in("lab.ipynb", notebook, ROOT)
    assert fault in found and "work()" in found


def test_links_that_leave_the_book():
    book = Book(root=ROOT, front_page="docs/api.md")
    text = "[a](api.md#x) [b](../LICENSE) `[c](../LICENSE)` [d](absent.md) ![e](../README.md)"
    images = set()
    assert relink(text, "docs/book.md", book, images) == text.replace("[b](../LICENSE)", "b")
    assert images == {"README.md"}
    book.repository = Repository(url="https://github.com/owner/course")
    linked = relink(text, "docs/book.md", book, images)
    assert "[b](https://github.com/owner/course/blob/main/LICENSE)" in linked


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (None, "There is no book.toml"),
        ("front_page = ", "not valid TOML"),
        (SETTINGS.replace("url", "address"), "repository.address"),
        (SETTINGS.replace("https://", "git@"), "starting with https://"),
        (SETTINGS.replace("https://", "https://me:secret@"), "leave out the user name"),
    ],
)
def test_bad_settings_are_refused(settings, message, tmp_path):
    if settings:
        (tmp_path / "book.toml").write_text(settings)
    with pytest.raises(LabError, match=message):
        load_book(tmp_path)


def test_a_missing_page_and_a_folder_in_the_way_are_refused(tmp_path):
    need("jupyter_book")
    book = Book(root=tmp_path, front_page="index.md")
    with pytest.raises(LabError, match="lists index.md"):
        _build.build_book(book)
    (tmp_path / "index.md").touch()
    (tmp_path / "html").mkdir()
    with pytest.raises(LabError, match="is in the way"):
        _build.build_book(book, out=tmp_path)


def test_the_preview_serves_the_site_and_refuses_a_taken_port(tmp_path):
    (tmp_path / "index.html").write_text("the book")
    with _build.preview_server(tmp_path, 0) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{server.server_port}") as page:
            assert page.read() == b"the book"
        with pytest.raises(LabError, match="--port"):
            _build.serve(tmp_path, server.server_port)


def test_running_pages_leaves_no_event_loop_open(tmp_path):
    kernels = Kernels(1)

    def loop_that_ran(page):
        run_page(page, new_notebook(cells=[new_code_cell("1")]), kernels, tmp_path, rerun=False)
        return asyncio.get_event_loop()

    assert [loop.is_closed() for loop in kernels.map(loop_that_ran, "ab")] == [True, True]
