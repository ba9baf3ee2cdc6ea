"""An instructor's file of private inputs, own exercises and weights. No sandbox sees it."""

import runpy
import traceback
from dataclasses import replace
from pathlib import Path

from subwordlab.chores.notes import LabError, suggest
from subwordlab.course.content import find, find_lab
from subwordlab.course.judge import Ask, Exercise, Verdict, judge_by
from subwordlab_tools.grading.files import SHEETS
from subwordlab_tools.grading.inside import decoded, encoded
from subwordlab_tools.grading.sandbox import Process


class Checks:
    """What the file sets, if there is one. No `labs` means whichever a student hands in."""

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
        known = {"bonus"}.union(*SHEETS.values())
        if taken := known & self.own.keys():
            raise LabError(f"The name {min(taken)} is taken. Choose another, or use INPUTS.")
        known.update(self.own)
        for name, weight in self.weights.items():
            if name not in known:
                raise LabError(f"WEIGHTS has the unknown {name!r}. {suggest(name, known)}")
            if not 0 <= weight < 1e9:
                raise LabError(f"The weight of {name} is {weight}. Give a number from 0 up.")


def judge_outside(exercise: Exercise, ask: Ask) -> Verdict:
    """An answer's results come as plain data, and so the expected ones are made plain too."""
    return judge_by(replace(exercise, same=lambda a, b: exercise.same(a, decoded(encoded(b)))), ask)


def tried_checks(path: Path | None, sandbox: str) -> Checks:
    """Read the file, and see that each solution would pass if a student handed it in."""
    with Process(sandbox) as process:
        try:
            checks = Checks(path)
            for one in *checks.private.values(), *checks.own.values():
                if not (list(one.cases()) and all(m.remark for m in one.mistakes)):
                    raise LabError(
                        f"Give {one.name} one or more inputs, and each mistake a remark."
                    )
                ask = lambda f, *given: process.ask(600, f, one.solution, *given)  # noqa: B023, E731
                if (verdict := judge_outside(one, ask)).status != "passed":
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
