"""`subwordlab grade`: from a folder or a zip of submissions to the gradebook and its pages."""

import json
import multiprocessing
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from html import escape
from pathlib import Path
from posixpath import basename

import regex

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.workspace import workspace, write_text
from subwordlab.course.content import labs, lettered, questions_of, right_answers
from subwordlab.course.feedback import marked, verdict_card
from subwordlab.course.judge import Verdict
from subwordlab_tools.grading.marking import Checks, mark, tried_checks
from subwordlab_tools.grading.sandbox import OTHER_USER, probed_sandbox
from subwordlab_tools.grading.submissions import EXERCISES, File, files_in, labs_with, students_of

_DOUBT = "it is not certain whose this is: rename the file, or give --names"
_NO_ANSWER = "No answer was found in what you handed in, or it is still a blank."
_NO_FILE_NAME = r"(?i)|con|prn|aux|nul|com\d|lpt\d"  # on Windows
_BONUS = {name for lab in labs().values() for name in lab.bonus}
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 46em; margin: 2em auto; padding: 0 1em; }
body, pre { overflow-wrap: anywhere; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #8886; }
h3 { margin-bottom: .3em; font-size: 1em; }
p { margin: .3em 0; }
pre { margin: .4em 0; white-space: pre-wrap; font-size: .85em; }
</style>
"""


def grade(args: Namespace) -> Path:
    """Run and score every notebook, write the CSV and the pages, and return the CSV's path."""
    source, results = args.source, args.gradescope
    table = args.out or workspace() / "grades" / f"{source.name.removesuffix('.zip')}.csv"
    for target in table, results or table:  # learn this now, and not in an hour
        if target.is_dir():
            raise LabError(f"{target} is a folder. Give --out and --gradescope a file name each.")
        write_text(target.with_name(".subwordlab-trial"), "").unlink()

    # Find who handed in what, and make sure of the sandbox and the checks before any of it runs.
    files = list(files_in(source))
    students = [(source.name, files, False)] if results else students_of(files, args.names)
    if not students:
        raise LabError(f"There is no .ipynb file in {source}. Give the students' notebooks.")
    secrets = [table, args.checks or table, *(list(source.glob("[!.]*")) or [source])]
    sandbox = "none" if args.no_sandbox else probed_sandbox(secrets)
    checks = tried_checks(args.checks, sandbox)

    # Keep the notebooks that belong to the assignment.
    asked = {name for lab in checks.labs or EXERCISES for name in EXERCISES[lab]}
    for file in files:
        file.labs = labs_with(asked, file.labs)
        if not (file.skipped or file.labs or checks.own):
            file.skipped = "it holds no exercise of this assignment"
    notebooks = [file for file in files if not file.skipped]
    note(f"Grading {len(notebooks)} notebooks. The sandbox: {sandbox}.")

    # Run them. Workers are processes, since only a main thread can stop a judge's endless loop.
    # Under another user id notebooks would see each other's files, and so take turns.
    with ProcessPoolExecutor(args.workers, multiprocessing.get_context("spawn")) as pool:
        each = map if sandbox == OTHER_USER or min(args.workers, len(notebooks)) < 2 else pool.map
        try:
            for number, found in enumerate(each(partial(mark, args, sandbox), notebooks)):
                file = notebooks[number]
                file.results, file.faults = found
                note(f"{number + 1} of {len(notebooks)}: {file.path}")
        except BaseException:
            for worker in multiprocessing.active_children():
                worker.kill()
            raise

    # Write the results.
    everyone, table = [Marks(checks, *student) for student in students], _room_for(table)
    if results:
        _write(_room_for(results), everyone[0].for_gradescope())
    taken: set[str] = set()
    for marks in everyone:  # each page gets a name that is safe and distinct on any system
        stem = "_".join(regex.findall(r"[\p{L}\p{M}\p{N}]+", marks.name))[:50]
        while stem.casefold() in taken or regex.fullmatch(_NO_FILE_NAME, stem):
            stem = f"{stem[:50]}_{len(taken)}"
        taken.add(stem.casefold())
        _write(_pages(table) / f"{stem}.html", "\n".join(marks.page()))
    last = {"sandbox": sandbox} if args.no_sandbox else {}
    _write(table, _csv_of([(*marks.row(), last) for marks in everyone]))

    note(f"Students: {len(everyone)}. Their feedback pages are in {_pages(table)}.")
    for file in files:
        if file.skipped:
            warn(f"{file.path}: not graded, since {file.skipped}")
    if doubted := [name for name, _, in_doubt in students if in_doubt]:
        warn(f"Check who is who. For each of {', '.join(doubted)}, {_DOUBT}.")
    if len({marks.out_of for marks in everyone}) > 1:
        warn(
            "The rows differ in out_of. To mark everyone on the same labs, set LABS in --checks. "
            "If the notebooks are of two editions, also name each bonus exercise in WEIGHTS."
        )
    return table


class Marks:
    """One student's marks, from their files alone. So all of it may be shown to them."""

    def __init__(self, checks: Checks, name: str, files: list[File], in_doubt: bool) -> None:
        self.name, self._files = name, files
        self._notes = notes = [_DOUBT] if in_doubt else []
        for file in files:
            said = [f"cell {number} {fault}" for number, fault in file.faults.items()]
            if file.skipped:
                said.append(f"not graded, since {file.skipped}")
            if "_LATE_" in f"_{file.path}".replace("/", "_"):
                said.append("Canvas marks it late")
            notes += [f"{basename(file.path)}: {words}" for words in said]
        for lab, count in Counter(lab for file in files for lab in file.labs).items():
            if count > 1:
                notes.append(f"{count} notebooks for lab {lab}: a pass in any of them counts")
        lab_of = {name: lab for f in files for lab, names in f.labs.items() for name in names}
        for lab in checks.labs:
            if EXERCISES[lab] and lab_of.keys().isdisjoint(EXERCISES[lab]):
                lab_of |= dict.fromkeys(EXERCISES[lab], lab)
                notes.append(f"no notebook for lab {lab}")
        found = [verdict for file in files for verdict in file.results.values()]
        best = {v.name: v for wanted in ("failed", "passed") for v in found if v.status == wanted}
        bonus = _BONUS.difference(*(file.still_core for file in files))
        weights = dict.fromkeys(bonus, checks.weights.get("bonus", 1)) | checks.weights
        self._marks = []  # a heading such as 04_count_pairs, the verdict, its points and its weight
        self._total = self.out_of = 0
        for name, lab in (lab_of | dict.fromkeys(checks.own, "own")).items():
            verdict = best.get(name, Verdict("blank", name, _NO_ANSWER))
            weight = weights.get(name, 1)
            points = weight if verdict.status == "passed" else 0
            self._marks.append((f"{lab}_{name}", verdict, points, weight))
            self._total += points
            self.out_of += weight

    def row(self) -> tuple:
        """Return the cells of the CSV, in the groups in which its columns stand."""
        thinking = {}
        for file in self._files:
            for lab, letters in file.quizzes.items():
                thinking[f"{lab}_quiz"] = right_answers(lab, letters)
            if file.labs and file.guesses:
                thinking[f"{min(file.labs)}_predictions"] = len(file.guesses)
        return (
            {"student": _as_text(self.name)},
            {heading: int(verdict.status == "passed") for heading, verdict, *_ in self._marks},
            {"total": f"{self._total:g}", "out_of": f"{self.out_of:g}"},
            thinking,
            {"notes": _as_text("; ".join(self._notes)[:4000])},
        )

    def page(self) -> Iterator[str]:
        """Yield the lines of one file, with no script, that can be sent as it is."""
        name = escape(self.name)
        yield f"{_HEAD}<title>Feedback for {name}</title>\n<h1>Feedback for {name}</h1>"
        yield f"<p>You have <b>{self._total:g} of {self.out_of:g}</b> points.</p>"
        if self._notes:
            yield "<h2>Notes on what you handed in</h2><p>Cells count from 1, text cells too.</p>"
            yield from (f"<pre>{escape(note)}</pre>" for note in self._notes)
        yield "<h2>The exercises</h2>"
        for _, verdict, points, weight in self._marks:
            yield verdict_card(verdict, f"{points:g} of {weight:g}" if weight else "Not counted")
        for file in self._files:
            for lab, letters in file.quizzes.items():
                yield f"<h2>The quiz of lab {lab}</h2><p>{right_answers(lab, letters)} of"
                yield f"{len(questions_of(lab))} were right at the first try, for no points.</p>"
                for question, letter in zip(questions_of(lab), letters, strict=False):
                    if choice := lettered(question).get(letter):
                        sign = "✓ Right" if "right" in choice else "✗ Not right"
                        yield f"<h3>{marked(question['ask'])}</h3><p><b>{sign}.</b> You chose:"
                        yield f"{marked(choice['text'])}</p><p>{marked(choice['why'])}</p>"
            if file.guesses:
                yield f"<h2>Your predictions in {escape(basename(file.path))}</h2>"
                yield "<p>They earn no points, and a wrong one is as useful as a right one.</p>"
                for prompt, guess in file.guesses:
                    yield f"<h3>{marked(prompt)}</h3><p><b>You wrote:</b> {escape(guess)}</p>"

    def for_gradescope(self) -> str:
        """Return an autograder's `results.json`. The student sees all of it."""
        tests = [
            {
                "name": heading,
                "score": points,
                "max_score": weight,
                "status": "passed" if verdict.status == "passed" else "failed",
                "output": verdict.message,
            }
            for heading, verdict, points, weight in self._marks
        ]
        return json.dumps(
            {
                "score": self._total,
                "output": "\n".join(self._notes),
                "tests": tests,
                "output_format": "text",
                "test_output_format": "text",
                "stdout_visibility": "hidden",
            }
        )


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula."""
    return regex.sub(r"^(?=\s*[=+@-])", "'", cell)


def _csv_of(rows: list[tuple]) -> str:
    """A cell stays empty where a student has no such column."""
    import pandas as pd  # not sooner: on Gradescope, the notebook needs the memory

    groups = [pd.DataFrame(group, dtype=object) for group in zip(*rows, strict=True)]
    groups[1] = groups[1][sorted(groups[1], key=lambda heading: heading.split("_")[0])]  # by lab
    # Without the mark, Excel garbles Korean and Bengali.
    return "\ufeff" + pd.concat(groups, axis=1).to_csv(index=False, lineterminator="\r\n")


def _write(path: Path, text: str) -> None:
    write_text(path, text.encode(errors="backslashreplace").decode())


def _pages(table: Path) -> Path:
    return table.with_name(f"{table.stem}-feedback")


def _room_for(table: Path) -> Path:
    """Move an earlier result aside. Any other file, or one that is held open, keeps its name."""

    def first_free() -> Path:
        name, number = table, 0
        while name.exists() or _pages(name).exists():
            number += 1
            name = table.with_stem(f"{table.stem}.{number}")
        return name

    with suppress(OSError):
        if regex.search(b",total,out_of,|stdout_visibility", table.read_bytes()):
            table.rename(kept := first_free())
            warn(f"The earlier {table.name} is kept as {kept.name}.")
            _pages(table).rename(_pages(kept))
    if (free := first_free()) != table:
        warn(f"{table.name} or its pages are in the way, so the results are in {free.name}.")
    return free
