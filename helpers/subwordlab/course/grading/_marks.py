"""Adding up a student's work, once, for the CSV, the feedback page and Gradescope."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from subwordlab.course._outline import labs
from subwordlab.course._verdict import Verdict
from subwordlab.course.grading._checks import Checks
from subwordlab.course.grading._run import STATUSES
from subwordlab.course.grading._session import Fault
from subwordlab.course.grading._sheets import sheet_of
from subwordlab.course.grading._students import Student
from subwordlab.course.grading._submission import Submission

OWN = "own"  # stands where a lab's number would, for the instructor's exercises
_NOT_FOUND = "No answer was found in what you handed in."
_LATE = "Canvas marks it late"
_LISTED = 10  # of a heap of files that are not graded, so many are named in a note


class Column(NamedTuple):
    lab: str
    exercise: str
    weight: float

    @property
    def heading(self) -> str:
        return f"{self.lab}_{self.exercise}"


@dataclass
class Marks:
    """One student's results."""

    student: Student
    submissions: list[Submission]
    columns: list[Column]
    labs: list[str]  # those that the class handed in

    def result(self, column: Column) -> Verdict:
        """Return the best result on an exercise, in any of the student's notebooks."""
        found = filter(None, (one.outcome.results.get(column.exercise) for one in self.submissions))
        missing = Verdict("blank", column.exercise, _NOT_FOUND)
        return max(found, key=lambda result: STATUSES.index(result.status), default=missing)

    def points(self, column: Column) -> float:
        return column.weight if self.result(column).status == "passed" else 0

    @property
    def total(self) -> float:
        return _tidy(sum(map(self.points, self.columns)))

    @property
    def out_of(self) -> float:
        return _tidy(sum(column.weight for column in self.columns))

    def quiz(self, lab: str) -> str:
        """Return the fullest set of first answers to a lab's quiz, or ''."""
        sets = (one.quizzes.get(lab, "") for one in self.submissions)
        return max(sets, key=lambda letters: len(letters.replace("-", "")))

    def guesses(self, lab: str) -> list[tuple[str, str]]:
        """Return the fullest set of a lab's predictions, or none if the student made none."""
        sets = [one.guesses for one in self.submissions if min(one.labs, default="") == lab]
        made = [guesses for guesses in sets if count_made(guesses)]
        return max(made, key=count_made, default=[])

    def remarks(self) -> list[Fault]:
        """Return what went wrong. It names no other student, and so this one may see it."""
        remarks, skipped = [], defaultdict(list)
        for one in self.submissions:
            name = one.file.parts[-1]
            remarks += [Fault(f"{name}: {what}", detail) for what, detail in one.outcome.faults]
            if one.skipped:
                skipped[one.skipped].append(name)
        for why, names in skipped.items():
            remarks += _first_few(names, why, why)
        for lab in self.labs:
            count = sum(lab in sheet.labs for one in self.submissions for sheet in one.sheets)
            if count == 0:
                remarks.append(Fault(f"no notebook for lab {lab}"))
            elif count > 1:
                remarks.append(
                    Fault(f"{count} notebooks for lab {lab}: a pass in any of them counts")
                )
        late = [file for file, owner in self.student.owners.items() if owner.label.late]
        remarks += [Fault(f"{file.parts[-1]}: {_LATE}") for file in late if file.notebook]
        others = [file.parts[-1] for file in late if not file.notebook]
        return remarks + _first_few(others, _LATE, "Canvas marks them late")


def marks_of(students: list[Student], submissions: list[Submission], checks: Checks) -> list[Marks]:
    """Mark everyone on the same columns, in the course's order, each under its first lab."""
    sheets = [sheet for submission in submissions for sheet in submission.sheets]
    handed_in = {lab for sheet in sheets for lab in sheet.labs}
    sheets += [sheet_of(lab) for lab in checks.labs or () if lab not in handed_in]
    lab_of: dict[str, str] = {}
    for sheet in sorted(sheets):
        for name in sheet.exercises:
            lab_of.setdefault(name, sheet.labs[0])
    lab_of |= dict.fromkeys(checks.own, OWN)
    columns = [Column(lab, name, _weight(name, checks.weights)) for name, lab in lab_of.items()]
    numbers = sorted({sheet.labs[0] for sheet in sheets})
    by_file = {submission.file: submission for submission in submissions}
    return [
        Marks(one, [by_file[file] for file in one.owners], columns, numbers) for one in students
    ]


def count_made(guesses: list[tuple[str, str]]) -> int:
    """Count the prompts that have an answer."""
    return sum(bool(guess) for _, guess in guesses)


def _first_few(names: list[str], of_one: str, of_many: str) -> list[Fault]:
    """Remark on each of the first files, and count the rest, whose names go in the detail."""
    remarks = [Fault(f"{name}: {of_one}") for name in names[:_LISTED]]
    if rest := names[_LISTED:]:
        remarks.append(Fault(f"{len(rest)} more files: {of_many}", ", ".join(rest)))
    return remarks


def _weight(name: str, weights: dict[str, float]) -> float:
    is_bonus = any(name in lab.bonus for lab in labs().values())
    return weights.get(name, weights.get("bonus", 1) if is_bonus else 1)


def _tidy(points: float) -> float:
    """Return 3 for 3.0, and 0.3 for 0.1 + 0.2."""
    return int(points) if points == int(points) else round(points, 6)
