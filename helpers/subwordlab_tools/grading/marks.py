"""One student's marks, from that student's files alone: as a row, a page, and for Gradescope."""

import json
from collections import Counter
from collections.abc import Iterator
from html import escape
from posixpath import basename

from subwordlab.course.content import labs, questions_of, right_answers
from subwordlab.course.feedback import marked, verdict_card
from subwordlab.course.judge import Verdict
from subwordlab_tools.grading.checks import Checks
from subwordlab_tools.grading.files import SHEETS, File

DOUBT = "it is not certain whose this is: rename the file, or give --names"
_NO_ANSWER = "No answer was found in what you handed in, or it is still a blank."
_BONUS = [name for lab in labs().values() for name in lab.bonus]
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
_VERDICTS = {"passed": "Passed", "failed": "Not right", "blank": "Not done"}


class Marks:
    """The notes name no other student, and so this one may see them."""

    def __init__(self, checks: Checks, name: str, files: list[File], in_doubt: bool) -> None:
        self.name, self._files = name, files
        self._notes = notes = [DOUBT] if in_doubt else []
        for file in files:
            said = [f"cell {number} {fault}" for number, fault in file.faults.items()]
            if file.skipped:
                said.append(f"not graded, since {file.skipped}")
            if "_LATE_" in f"_{file.path}".replace("/", "_"):
                said.append("Canvas marks it late")
            notes += [f"{basename(file.path)}: {words}" for words in said]
        for lab, count in Counter(lab for file in files for lab in file.sheets).items():
            if count > 1:
                notes.append(f"{count} notebooks for lab {lab}: a pass in any of them counts")
        lab_of = {name: lab for f in files for lab, names in f.sheets.items() for name in names}
        for lab in checks.labs:
            if lab_of.keys().isdisjoint(SHEETS[lab]):
                lab_of |= dict.fromkeys(SHEETS[lab], lab)
                notes.append(f"no notebook for lab {lab}")
        found = [verdict for file in files for verdict in file.results.values()]
        best = {v.name: v for wanted in ("failed", "passed") for v in found if v.status == wanted}
        weights = dict.fromkeys(_BONUS, checks.weights.get("bonus", 1)) | checks.weights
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
            if file.sheets and file.guesses:
                thinking[f"{min(file.sheets)}_predictions"] = len(file.guesses)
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
            yield verdict_card(
                verdict, _VERDICTS, f"{points:g} of {weight:g}" if weight else "not counted"
            )
        for file in self._files:
            for lab, letters in file.quizzes.items():
                yield f"<h2>The quiz of lab {lab}</h2><p>{right_answers(lab, letters)} of"
                yield f"{len(questions_of(lab))} were right at the first try, for no points.</p>"
                for (ask, choices), letter in zip(questions_of(lab), letters, strict=False):
                    if choice := dict(zip("abcdefgh", choices, strict=False)).get(letter):
                        sign = "✓ Right" if choice.right else "✗ Not right"
                        yield f"<h3>{marked(ask)}</h3><p><b>{sign}.</b> You chose:"
                        yield f"{marked(choice.text)}</p><p>{marked(choice.why)}</p>"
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
    return f"'{cell}" if cell.lstrip().startswith(tuple("=+-@")) else cell
