"""The views in real JupyterLab, with a real kernel."""

import os
import re
import secrets
import subprocess
import sys
import time

import nbformat
import pytest

import subwordlab as swl
from support import data_of, need

CELLS = [
    "import subwordlab as swl\nfour = swl.load_tokenizers({run!r})",
    "swl.explore(four)",
    "swl.views.merge_stepper({{'play': 6, 'stay': 5}})",
    "swl.views.lattice(four['unigram_spm'], 'rivers')",
    "swl.views.inspect_unicode('$x$')",
]


@pytest.fixture
def notebook_url(tmp_path, run_dir):
    cells = [nbformat.v4.new_code_cell(cell.format(run=str(run_dir))) for cell in CELLS]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), tmp_path / "views.ipynb")
    token, log = secrets.token_hex(8), tmp_path / "server.log"
    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = [
        *("--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        *("--LabApp.expose_app_in_browser=True", "--LabApp.news_url=None"),
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    with log.open("w") as output:
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=tmp_path,
            env=os.environ
            | {name: str(tmp_path / name) for name in folders}
            | {"JUPYTER_TOKEN": token},
            stdout=output,
            stderr=output,
        )
    try:
        for _ in range(1200):
            if (found := re.search(r"http://127.0.0.1:[1-9]\d*", log.read_text())) or server.poll():
                break
            time.sleep(0.1)
        assert found, log.read_text()
        yield f"{found[0]}/lab/tree/views.ipynb?token={token}"
    finally:
        server.terminate()
        server.wait()


def test_the_views_answer_in_jupyterlab(browser, notebook_url, four):
    expect = need("playwright.sync_api").expect
    page = browser.new_page(viewport={"width": 1300, "height": 3200})
    page.set_default_timeout(120_000)
    patient = {"timeout": 120_000}
    page.goto(notebook_url)
    page.wait_for_function(
        "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel?.status == 'idle'"
    )
    page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    page.locator(".token").first.wait_for()

    box, text = page.get_by_placeholder("Type any text"), "강가의 নদী $x$ <img src=x>"
    box.fill("")
    box.press_sequentially(text, delay=20)
    lists = [str(tok.encode(text)) for tok in four.values()]
    expect(page.locator(".ids .hex")).to_have_text(lists, **patient)
    assert page.locator(".jp-OutputArea :is(img, mjx-container)").count() == 0

    page.locator(".token").first.focus()
    page.keyboard.press("ArrowDown")  # JupyterLab would move to the next cell
    expect(page.locator(".token:focus")).to_have_attribute("data-row", "1")

    korean = data_of(swl.explore(four))["groups"][1]
    page.get_by_role("button", name="한국어").click()
    page.get_by_role("button", name="Most disagreement").click()
    expect(box).to_have_value(korean["texts"][korean["disputed"][0]], **patient)
    page.get_by_role("button", name="Another sentence").click()
    expect(box).not_to_have_value(korean["texts"][korean["disputed"][0]], **patient)
    page.get_by_placeholder("Search the vocabularies").fill("#300")
    expect(page.locator(".matches small")).to_have_text(["300"] * 4, **patient)

    page.get_by_role("button", name="Make the next merge").click()
    expect(page.locator(".learnt .chip")).to_have_text(["1ay"])
    for view in ("lattice", "unicode"):
        page.locator(f".swl-{view} textarea").click()
        page.keyboard.press("Control+a")
        page.keyboard.type("add")  # as shortcuts, these would add a cell and delete one
    expect(page.locator(".label.on .piece")).to_have_text(four["unigram_spm"].tokenize("add"))
    expect(page.locator(".whole")).to_have_text(["a", "d", "d"])
    page.close()
