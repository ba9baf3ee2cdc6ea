"""The part of grading that runs in a submission's kernel, where its functions are."""

import json
import sys
from pathlib import Path
from typing import Any

from subwordlab.course._check import latest_answers
from subwordlab.course._judge import judge
from subwordlab.course.exercises import find

_judged: set[str] = set()


def judge_checked(log: str) -> None:
    """Judge the answers that were given to `check` since the last call."""
    while latest_answers:
        _record(log, *latest_answers.popitem())


def judge_unchecked(log: str, name: str) -> None:
    """Judge a function of the blank's name, if the notebook defined one and never checked it."""
    answer = getattr(sys.modules["__main__"], find(name).solution.__name__, None)
    if name not in _judged and getattr(answer, "__module__", None) == "__main__":
        _record(log, name, answer)


def _record(log: str, name: str, answer: Any) -> None:
    _judged.add(name)
    passed = judge(find(name), answer).status == "passed"
    with Path(log).open("a", encoding="utf-8") as file:
        file.write(json.dumps([name, passed]) + "\n")
