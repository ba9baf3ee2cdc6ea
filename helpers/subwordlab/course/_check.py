"""What a student calls: `check`, `hint` and `solution`."""

from collections import Counter
from typing import Any

from subwordlab._base import in_notebook
from subwordlab.course._judge import judge
from subwordlab.course._source import solution_source
from subwordlab.course.exercises import find

# The answer last given to `check` for each exercise. Grading judges these again.
latest_answers: dict[str, Any] = {}
_hints_shown: Counter[str] = Counter()


def check(name: str, answer: object) -> None:
    """Try your function on several inputs, and print how it fared.

    For a wrong answer it prints the first input that fails, what came and what was expected, with
    a remark if the mistake is a usual one. An error in your code is reported in the same way, and
    so is what your code printed on that input. A blank function is "not done yet".
    """
    exercise = find(name)
    latest_answers[name] = answer
    print(judge(exercise, answer).message)


def hint(name: str) -> None:
    """Print a hint for an exercise. Each further call adds a stronger one."""
    hints = find(name).hints
    shown = _hints_shown[name] = min(_hints_shown[name] + 1, len(hints))
    for number, text in enumerate(hints[:shown], 1):
        print(f"Hint {number} of {len(hints)}: {text}")
    if shown < len(hints):
        print("Run this again for another.")
    else:
        print(f'That is all of them. swl.solution("{name}") shows an answer.')


def solution(name: str) -> None:
    """Show a solution to an exercise, as code that you can paste into a cell."""
    source = solution_source(find(name))
    if in_notebook():
        from IPython.display import display

        display({"text/markdown": f"```python\n{source}```", "text/plain": source}, raw=True)
    else:
        print(source, end="")
