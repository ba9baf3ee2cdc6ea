"""Running one notebook to its end, whatever its cells do, and judging its answers from outside."""

import re
import runpy
import traceback
from argparse import Namespace
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any

from subwordlab.chores.notes import LabError, suggest
from subwordlab.course.content import find, find_lab
from subwordlab.course.judge import Ask, Exercise, Verdict, asking, judge
from subwordlab_tools.grading.sandbox import Process, decoded, encoded, run_statement, with_answer
from subwordlab_tools.grading.submissions import EXERCISES, File

_PATIENCE = 5  # seconds for code that waits, or will not stop, before its process is ended


def mark(args: Namespace, sandbox: str, file: File) -> tuple[dict, dict]:
    """Return a notebook's verdicts and faults. If its process ends, another takes over."""
    checks, results, faults = Checks(args.checks), file.results, file.faults
    most = args.cell_timeout or args.timeout / 3
    public = [find(name) for names in file.labs.values() for name in names]
    # The slow ones wait, and private inputs come last, so that no message can hold them.
    exercises = [*sorted(public, key=lambda one: one.seconds), *checks.own.values()]
    functions = {
        f: e.name for e in exercises for f in (e.name, getattr(e.solution, "__name__", ""))
    }
    queue = [(exercise, 0) for exercise in exercises]  # each with the choice for `with_answer`
    deadline = monotonic() + args.timeout
    allowed: dict[tuple, float] = {}  # each statement's seconds, or 0 if it is not to run again

    def left() -> float:
        return deadline - monotonic()

    def allowance() -> float:
        """Endless statements may use up half the time. The rest is kept for the answers."""
        return max(most / 20, min(most, left() - args.timeout / 2))

    def ask(seconds: float, *request: Any) -> Any:
        return process.ask(min(seconds + _PATIENCE, left()), *request)

    def run_cell(number: int, cell: str) -> None:
        """Go a statement at a time, so that a fault costs only its own."""
        for index in range(10_000):
            if seconds := allowed.setdefault((number, index), allowance()):
                outcome = ask(seconds, run_statement, cell, index, seconds, functions)
                fault = f"raised {outcome.error}: {outcome.message}"
                if outcome.error in ("Ended", "TooSlow"):
                    allowed[number, index] = 0
                    fault = process.ended or f"was stopped after {seconds:.0f} s"
                if outcome.error and not results:  # later, it might quote a private input
                    faults[number] = fault
                if not outcome.value:
                    return

    while queue and left() > 0:
        with Process(sandbox) as process:
            for number, cell in file.cells.items():
                if not process.ended:
                    run_cell(number, cell)
            while queue and not process.ended:
                exercise, choice = queue.pop(0)
                name, seconds = exercise.name, max(allowance(), 2 * exercise.seconds)
                verdict = _judge_outside(exercise, partial(ask, seconds, with_answer, name, choice))
                results[name] = verdict if exercise in public else _in_private(verdict, exercise)
                if exercise in checks.private.values():  # it passed the course's inputs before
                    continue
                if verdict.status == "passed":
                    if name in checks.private:
                        queue.append((checks.private[name], choice))
                elif choice == 0 or (verdict.status == "blank" and choice < 5):
                    queue.insert(0, (exercise, choice + 1))
    for exercise, _ in queue:
        results[exercise.name] = Verdict(
            "failed", exercise.name, "The notebook's time was up first."
        )
    for number, fault in faults.items():
        for name in re.findall(r"(?:def|class) +(\w+)", file.cells[number]):
            if name in results and results[name].status == "blank":
                summary = "No answer came from its cell, which has a fault."
                results[name] = Verdict("failed", name, summary, {f"cell {number}": fault})
    return results, faults


def _in_private(verdict: Verdict, exercise: Exercise) -> Verdict:
    """Keep only a remark that the instructor wrote: any other may tell of an input or a result."""
    remark = verdict.remark if verdict.remark in (m.remark for m in exercise.mistakes) else ""
    words = "Right on all" if verdict.status == "passed" else "Not right on one"
    summary = f"{words} of your instructor's private inputs."
    return Verdict(verdict.status, verdict.name, summary, remark=remark)


def _judge_outside(exercise: Exercise, ask: Ask) -> Verdict:
    """An answer's results come as plain data, and so the expected ones are made plain too."""
    return judge(replace(exercise, same=lambda a, b: exercise.same(a, decoded(encoded(b)))), ask)


class Checks:
    """An instructor's private inputs, own exercises and weights. No sandbox sees their file.

    With no `labs`, a student is marked on whichever they hand in.
    """

    def __init__(self, path: Path | None) -> None:
        given = runpy.run_path(str(path)) if path else {}
        unset = {"LABS", "INPUTS", "EXERCISES", "WEIGHTS"} - given.keys()
        for name in given:
            if near := unset & {name.upper(), f"{name}S"}:
                raise LabError(f"It sets {name}, which is not read. Did you mean {min(near)}?")
        self.labs = [find_lab(lab).number for lab in given.get("LABS", ())]
        self.own = {exercise.name: exercise for exercise in given.get("EXERCISES", ())}
        self.weights = given.get("WEIGHTS", {})
        self.private = {
            name: replace(find(name), cases=list(cases).copy)
            for name, cases in given.get("INPUTS", {}).items()
        }
        known = {"bonus"}.union(*EXERCISES.values())
        if taken := known & self.own.keys():
            raise LabError(f"The name {min(taken)} is taken. Choose another, or use INPUTS.")
        known.update(self.own)
        for name, weight in self.weights.items():
            if name not in known:
                raise LabError(f"WEIGHTS has the unknown {name!r}. {suggest(name, known)}")
            if not 0 <= weight < 1e9:
                raise LabError(f"The weight of {name} is {weight}. Give a number from 0 up.")


def tried_checks(path: Path | None, sandbox: str) -> Checks:
    """Read the file, and see that each solution would pass if a student handed it in."""
    try:
        checks = Checks(path)
        for exercise in *checks.private.values(), *checks.own.values():
            if not (list(exercise.cases()) and all(each.remark for each in exercise.mistakes)):
                raise LabError(f"Give {exercise.name} one or more inputs, and mistakes a remark.")
            with Process(sandbox) as process:
                ask = partial(process.ask, 600, asking(exercise.solution))
                verdict = _judge_outside(exercise, ask)
            if verdict.status != "passed":
                raise LabError(
                    "The solution itself does not pass in the sandbox, which has none of your "
                    f"files and returns only plain data.\n{verdict.message}"
                )
    except Exception as error:
        cause = error if isinstance(error, LabError) else traceback.format_exc(-1)
        raise LabError(
            f"Cannot use the checks in {path}. Compare them with the manual's.\n{cause}"
        ) from error
    return checks
