"""What a notebook shows for a mistake, a stop and a long wait."""

import nbformat
import pytest

from lab_runs import execute

STOP = "import signal; signal.raise_signal(signal.SIGINT)"
TRAIN = "list(swl.train(['a small text'], variants=['bpe_spm']))"
STOP_INSIDE_AN_IMPORT = f"""
import sys
class Button:
    def find_spec(self, name, *_):
        if name == "polars.series.series":
            sys.meta_path.remove(self)
            {STOP}
sys.meta_path.insert(0, Button())
"""
CELLS = {
    "start": "import subwordlab as swl",
    "stopped import": STOP_INSIDE_AN_IMPORT + TRAIN,
    "again": TRAIN,
    "typo": "x = 1\nswl.hint('count_pears')",
    "deep": "swl.train('absent.csv')",
    "stop": f"def stops(splits):\n    {STOP}\nswl.check('count_pairs', stops)",
    "other stop": STOP,
    "bar": "import time\nfrom subwordlab.chores.notes import progress\n"
    "with progress('Outer', total=2) as outer, progress('Inner', total=2) as inner:\n"
    "    time.sleep(0.6); outer.update(); inner.update()",
    "collected": "import contextlib, io\nwith contextlib.redirect_stdout(io.StringIO()) as heard:\n"
    "    swl.check('count_pairs', None)\nheard.getvalue()",
}


@pytest.fixture(scope="module")
def outputs(tmp_path_factory):
    metadata = {"tags": ["raises-exception"]}
    cells = [nbformat.v4.new_code_cell(source, metadata=metadata) for source in CELLS.values()]
    notebook = nbformat.v4.new_notebook(cells=cells)
    execute(notebook, tmp_path_factory.mktemp("kernel"))
    return {name: cell.outputs for name, cell in zip(CELLS, notebook.cells, strict=True)}


def test_a_lab_error_is_its_message_and_the_users_line(outputs):
    assert outputs["typo"][0].traceback == [
        "LabError: There is no exercise named 'count_pears'. Did you mean 'count_pairs'?",
        "At line 2: swl.hint('count_pears')",
    ]
    assert outputs["deep"][-1].traceback[1:] == ["At line 1: swl.train('absent.csv')"]


def test_a_stop_in_our_code_is_two_lines_and_any_other_is_as_ever(outputs):
    [ours], [other] = outputs["stop"], outputs["other stop"]
    assert ours.ename == other.ename == "KeyboardInterrupt"
    assert ours.traceback[0].startswith("Stopped.")
    assert ours.traceback[1:] == [f"At line 2: {STOP}"]
    assert "Traceback" in "".join(other.traceback)


def test_a_stop_during_the_first_import_leaves_the_kernel_whole(outputs):
    assert outputs["stopped import"][-1].traceback[0].startswith("Stopped.")
    assert outputs["again"][-1].data["text/plain"] == "['bpe_spm']"


def test_a_bar_is_no_widget_and_leaves_nothing(outputs):
    assert [output.data for output in outputs["bar"]] == [{"text/plain": ""}] * 2


def test_a_program_that_collects_a_checks_text_still_gets_it(outputs):
    [result] = outputs["collected"]
    assert "○ count_pairs: not done yet" in result.data["text/plain"]
