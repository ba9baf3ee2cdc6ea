"""Time `subwordlab grade` on a class of 120 for lab 04. Run it on an idle machine.

    python tests/benchmarks/grading.py [CLONE ...]

Each clone's grader is timed on the same class, with this Python. In each notebook, a seeded seven
in ten of the answers are right, two have one of the usual mistakes, and one is blank.
"""

import csv
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from subwordlab.course.content import find, solution_source

ROOT = Path(__file__).resolve().parents[2]


def write_class(folder, size=120):
    chance = random.Random(0)
    for student in range(size):
        notebook = nbformat.read(ROOT / "labs" / "04_bpe.ipynb", 4)
        for cell in notebook.cells:
            if found := re.search(r'(?m)^swl\.check\("(\w+)".*', cell.source):
                name, exercise = found[1], find(found[1])
                mistake = f"find({name!r}).mistakes[{chance.randrange(len(exercise.mistakes))}]"
                wrong = f"from {find.__module__} import find\n{name} = {mistake}.answer\n"
                answers = [solution_source(exercise), wrong, cell.source.replace(found[0], "")]
                cell.source = chance.choices(answers, [7, 2, 1])[0] + found[0]
        nbformat.write(notebook, folder / f"student{student:03}_04_bpe.ipynb")


with tempfile.TemporaryDirectory() as scratch:
    (submissions := Path(scratch, "class")).mkdir()
    write_class(submissions)
    for number, clone in enumerate(sys.argv[1:] or [ROOT]):
        table, started = Path(scratch, f"{number}.csv"), time.perf_counter()
        command = [sys.executable, "-m", "subwordlab", "grade", submissions, "--out", table]
        env = os.environ | {"PYTHONPATH": str(Path(clone).resolve() / "helpers")}
        subprocess.run(command, env=env, cwd=scratch, check=True, capture_output=True)
        seconds = time.perf_counter() - started
        with table.open(encoding="utf-8-sig") as file:
            points = sum(float(row["total"]) for row in csv.DictReader(file))
        print(f"{clone}: {seconds:.0f} s, {points:g} points in all", flush=True)
