"""The part of grading that runs in a submission's kernel, where its functions are."""

import json
import sys
from dataclasses import astuple
from pathlib import Path
from typing import Any

import subwordlab
from subwordlab.course._check import latest_answers
from subwordlab.course._judge import judge
from subwordlab.course._verdict import Verdict
from subwordlab.course.exercises import Exercise, find
from subwordlab.course.grading._checks import Checks, read_checks

marker: "Marker"


def start(log: str, names: list[str], checks: str | None) -> None:
    """Get ready, before any of the notebook runs."""
    global marker
    # Notebooks that were handed in may ask `load_corpus` for Wikipedia, which is not here.
    subwordlab.load_corpus = subwordlab.corpus.lab_corpus
    marker = Marker(Path(log), names, read_checks(Path(checks)) if checks else Checks())


class Marker:
    """Follows a notebook's answers from cell to cell, and logs the verdicts on them."""

    def __init__(self, log: Path, names: list[str], checks: Checks) -> None:
        self._log, self._checks = log, checks
        self._variables = vars(sys.modules["__main__"])
        self._functions = {name: checks.functions_for(name) for name in names}
        self._answers: dict[str, list[Any]] = {name: [] for name in names}  # the oldest first
        self._passed: dict[str, tuple[Any, dict[str, Any]]] = {}  # with the variables of the time

    def after_cell(self) -> None:
        """Judge what the cell gave to `check`, and remember what it defined."""
        for name, answers in self._answers.items():
            if name in latest_answers:
                answers.append(latest_answers.pop(name))
                self._record(name, *_newest(find(name), answers[-1:]))
            for function in self._functions[name]:
                answer = self._variables.get(function)
                is_new = not any(answer is earlier for earlier in answers)
                if is_new and getattr(answer, "__module__", None) == "__main__":
                    answers.append(answer)

    def at_end(self, name: str) -> None:
        """Unless it passed its check, judge the last answer that is no blank, checked or not."""
        if name not in self._passed and self._answers[name]:
            self._record(name, *_newest(find(name), self._answers[name]))

    def in_private(self, name: str) -> None:
        """Try the instructor's inputs. This comes last, so that no other message can hold them."""
        exercise, answers = self._checks.private[name], self._answers[name]
        if name in self._passed:
            answer, variables = self._passed[name]
            answers = [answer]
        elif name in self._checks.own and answers:
            variables = {}
        else:
            return
        now = dict(self._variables)
        self._variables.update(variables)  # a later cell may have rebound what the answer uses
        try:
            verdict = _newest(exercise, answers)[1]
        finally:
            self._variables.update(now)
        known = any(mistake.remark == verdict.remark for mistake in exercise.mistakes)
        remark = verdict.remark if known else ""  # any other may tell of the input or the result
        self._write("private", Verdict(verdict.status, name, "", remark=remark))

    def _record(self, name: str, answer: Any, verdict: Verdict) -> None:
        self._passed.pop(name, None)
        if verdict.status == "passed":
            kept = dict(self._variables) if name in self._checks.private else {}
            self._passed[name] = answer, kept
        self._write("public", verdict)

    def _write(self, kind: str, verdict: Verdict) -> None:
        with self._log.open("a", encoding="utf-8") as file:
            file.write("\n" + json.dumps([kind, *astuple(verdict)]))


def _newest(exercise: Exercise, answers: list[Any]) -> tuple[Any, Verdict]:
    """Return the last answer that is no blank, if there is one, with its verdict."""
    for answer in reversed(answers):
        verdict = judge(exercise, answer)
        if verdict.status != "blank":
            break
    return answer, verdict
