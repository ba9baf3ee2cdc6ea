"""Running one notebook to its end, whatever its cells do, and judging its answers from outside."""

import re
from argparse import Namespace
from functools import partial
from time import monotonic
from typing import Any

from subwordlab.course.content import find
from subwordlab.course.judge import Exercise, Verdict
from subwordlab_tools.grading.checks import Checks, judge_outside
from subwordlab_tools.grading.files import File
from subwordlab_tools.grading.inside import run_statement, with_answer
from subwordlab_tools.grading.sandbox import Process

_PATIENCE = 5  # seconds for code that waits, or will not stop, before its process is ended


def marked_file(args: Namespace, sandbox: str, file: File) -> File:
    """Fill in a notebook's results and faults. If its process ends, another takes over."""
    checks, results, most = Checks(args.checks), file.results, args.cell_timeout or args.timeout / 3
    public = [find(name) for names in file.sheets.values() for name in names]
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
                    file.faults[number] = fault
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
                verdict = judge_outside(exercise, partial(ask, seconds, with_answer, name, choice))
                results[name] = _in_private(verdict, exercise) if name in checks.own else verdict
                if exercise in checks.private.values():  # it passed the course's inputs before
                    results[name] = _in_private(verdict, exercise)
                elif verdict.status == "passed":
                    if name in checks.private:
                        queue.append((checks.private[name], choice))
                elif choice == 0 or (verdict.status == "blank" and choice < 5):
                    queue.insert(0, (exercise, choice + 1))
    for exercise, _ in queue:
        results[exercise.name] = Verdict(
            "failed", exercise.name, "The notebook's time was up first."
        )
    for number, fault in file.faults.items():
        for name in re.findall(r"(?:def|class) +(\w+)", file.cells[number]):
            if name in results and results[name].status == "blank":
                results[name] = Verdict(
                    "failed",
                    name,
                    "No answer came from its cell, which has a fault.",
                    [(f"cell {number}", fault)],
                )
    return file


def _in_private(verdict: Verdict, exercise: Exercise) -> Verdict:
    """Keep only a remark that the instructor wrote: any other may tell of an input or a result."""
    remark = verdict.remark if verdict.remark in (m.remark for m in exercise.mistakes) else ""
    words = "Right on all" if verdict.status == "passed" else "Not right on one"
    return Verdict(
        verdict.status, verdict.name, f"{words} of your instructor's private inputs.", remark=remark
    )
