"""What the tests of grading share: making submissions, and reading a gradebook."""

import csv
import html
import re
import shutil
import subprocess
from functools import cache

import nbformat

import subwordlab as swl
from subwordlab.course.content import questions_of
from subwordlab_tools.cli import main
from support import printed, zipped

IMPORT = "import subwordlab as swl"


def solved(name):
    return f"{printed(swl.solution, name)}\nswl.check({name!r}, {name})"


def right_places(lab):
    """Return where the right choice stands in each question of a lab's quiz."""
    return [["right" in c for c in q["choices"]].index(True) for q in questions_of(lab)]


def notebook(*cells):
    """Return a notebook's text. A string among the cells is code."""
    made = [nbformat.v4.new_code_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return nbformat.writes(nbformat.v4.new_notebook(cells=made))


def submit(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(notebook(*cells), encoding="utf-8")


def unflagged(files, encoding):
    """Return a zip whose names are in an encoding that it doesn't state, as many tools write."""
    raw = [name.encode(encoding) for name in files]
    stand_ins = [f"<{n}>".ljust(len(name), "~") for n, name in enumerate(raw)]
    content = zipped(dict(zip(stand_ins, files.values(), strict=True)))
    for stand_in, name in zip(stand_ins, raw, strict=True):
        content = content.replace(stand_in.encode(), name)
    return content


@cache
def has_bubblewrap():
    trial = ["bwrap", "--unshare-user", "--disable-userns", "--ro-bind", "/", "/", "true"]
    return bool(shutil.which("bwrap")) and not subprocess.run(trial, capture_output=True).returncode


def status_of(*words):
    """Run `grade`, in the sandbox if this machine has bubblewrap. test_grade_sandbox needs it."""
    return main(["grade", *map(str, words), *([] if has_bubblewrap() else ["--no-sandbox"])])


def rows_in(table):
    with table.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def grade(source, out, *options):
    assert status_of(source, "--out", out, *options) == 0
    rows = rows_in(out)
    if not has_bubblewrap():
        for row in rows.values():
            del row["sandbox"]
    return rows


def page_of(student, table):
    """Return the text of a feedback page."""
    page = table.with_name(f"{table.stem}-feedback") / f"{student}.html"
    return html.unescape(re.sub("<[^>]+>", " ", page.read_text(encoding="utf-8")))
