"""What an exercise is, and where to find them all. Only `Exercise` and `Mistake` are public.

A module named `labNN.py` holds that lab's exercises as `EXERCISES`, in the notebook's order.
It imports nothing heavy at the top: a function that needs a library imports it itself.
"""

import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import Any

from subwordlab.chores.notes import LabError, suggest
from subwordlab.course.compare import equal

__all__: list[str] = []

Function = Callable[..., Any]


def call(answer: Function, *arguments: Any) -> Any:
    """Observe an answer in the usual way: by what it returns."""
    return answer(*arguments)


@dataclass(frozen=True)
class Mistake:
    """A plausible wrong answer, and what to say to a student who gives it.

    An answer gets the remark if it behaves as `answer` does on every input so far, up to the one
    that it fails. `when(got, expected)`, if given, recognises the mistake instead, by its symptom.
    """

    answer: Function
    remark: str
    when: Callable[[Any, Any], bool] | None = None


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """A function for the student to write, and the means to judge it by its behaviour."""

    name: str
    # Shown with the imports, constants and functions of its module that it uses.
    solution: Function
    # Gives a tuple of arguments for each trial, the simplest first. It runs at each check.
    cases: Callable[[], Iterable[tuple[Any, ...]]]
    # From a nudge to nearly the answer.
    hints: Sequence[str] = ()
    mistakes: Sequence[Mistake] = ()
    # observe(answer, *arguments) gives what is compared: use it to drain a generator, to write the
    # input to a file first, or to sum up a result that has many right forms.
    observe: Function = call
    # same(got, expected). The default looks inside containers and forgives rounding.
    same: Callable[[Any, Any], bool] = equal
    # Says what is compared, if `observe` makes that something other than the returned value.
    compared: str = ""
    # reference(*arguments) gives the expected value, if an outside judge is to and not `solution`.
    reference: Function | None = None
    # A call that takes more processor time than this is stopped, with the remark `too_slow`.
    # On a tiny input it is stopped after three seconds at most.
    seconds: float = 10
    too_slow: str = "Look for a loop that never ends, or for work that is done over and over."


@cache
def by_lab() -> dict[str, list[Exercise]]:
    """Return the exercises of each lab, under its number: `{"05": [...], "05b": [...], ...}`."""
    modules = sorted(module.name for module in pkgutil.iter_modules(__path__))
    return {
        name.removeprefix("lab"): import_module(f"{__name__}.{name}").EXERCISES
        for name in modules
        if re.fullmatch(r"lab\d\d[a-z]?", name)
    }


def find(name: str) -> Exercise:
    """Return the exercise of that name."""
    if not isinstance(name, str):
        raise LabError(
            f"The exercise's name comes first, in quotes, but a {type(name).__name__} came. "
            'Write it as in swl.check("count_pairs", count_pairs) or swl.hint("count_pairs").'
        )
    known = {exercise.name: exercise for lab in by_lab().values() for exercise in lab}
    if name not in known:
        raise LabError(f"There is no exercise named {name!r}. {suggest(name, known)}")
    return known[name]
