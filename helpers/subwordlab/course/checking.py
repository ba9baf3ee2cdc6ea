"""What a student calls: `check`, `hint` and `solution`."""

import ast
import inspect
import sys
from collections import Counter

from subwordlab.chores.notes import in_notebook
from subwordlab.course.cards import card, marked, show
from subwordlab.course.exercises import Exercise, find
from subwordlab.course.judge import judge
from subwordlab.course.record import record

_hints_shown: Counter[str] = Counter()


def check(name: str, answer: object) -> None:
    """Try your function on several inputs, and show how it fared.

    For a wrong answer it shows the first input that fails, what came and what was expected, with
    a remark if the mistake is a usual one. An error in your code is reported in the same way, and
    so is what your code printed on that input. A blank function is "not done yet". The
    verdict is kept for `progress`.
    """
    verdict = judge(find(name), answer)
    show(verdict.message, verdict.html())
    record(exercise=name, status=verdict.status)


def hint(name: str) -> None:
    """Show a hint for an exercise. Each further call adds a stronger one."""
    hints = find(name).hints
    shown = _hints_shown[name] = min(_hints_shown[name] + 1, len(hints))
    given = {f"Hint {n} of {len(hints)}": text for n, text in enumerate(hints[:shown], 1)}
    if shown < len(hints):
        last = "Run this again for another."
    else:
        last = f'That is all of them. swl.solution("{name}") shows an answer.'
    show(
        "\n".join([*(f"{label}: {text}" for label, text in given.items()), last]),
        card(
            "hint",
            *(f"<b>{label}.</b> {marked(text)}" for label, text in given.items()),
            marked(last),
        ),
    )


def solution(name: str) -> None:
    """Show a solution to an exercise, as code that you can paste into a cell."""
    source = solution_source(find(name))
    if in_notebook():
        from IPython.display import display

        display({"text/markdown": f"```python\n{source}```", "text/plain": source}, raw=True)
    else:
        print(source, end="")


def _names_defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return [statement.name]
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        return [n.id for target in targets for n in ast.walk(target) if isinstance(n, ast.Name)]
    return []


def _names_used(statement: ast.stmt) -> set[str]:
    """Return the names that a statement reads and does not bind itself."""
    nodes = list(ast.walk(statement))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {node.arg for node in nodes if isinstance(node, ast.arg)}
    bound |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    return {name.id for name in names} - bound


def solution_source(exercise: Exercise) -> str:
    """Return the solution's code, after the imports, constants and functions that it uses."""
    text = inspect.getsource(sys.modules[exercise.solution.__module__])
    module = ast.parse(text)
    definitions = {name: node for node in module.body for name in _names_defined(node)}
    needed: set[str] = set()
    waiting = {exercise.solution.__name__}
    while waiting:
        name = waiting.pop()
        needed.add(name)
        if name in definitions:
            waiting |= _names_used(definitions[name]) - needed

    imports, blocks, lines = [], [], text.split("\n")
    for statement in module.body:
        # An `if TYPE_CHECKING:` block may hold the imports that the annotations need.
        for node in statement.body if isinstance(statement, ast.If) else [statement]:
            if isinstance(node, ast.Import | ast.ImportFrom):
                node.names = [a for a in node.names if (a.asname or a.name.split(".")[0]) in needed]
                imports += [ast.unparse(node)] if node.names else []
            elif needed.intersection(_names_defined(node)):
                first = min(n.lineno for n in [node, *getattr(node, "decorator_list", [])])
                blocks.append("\n".join(lines[first - 1 : node.end_lineno]))
    return "\n\n\n".join(filter(None, ["\n".join(imports), *blocks])) + "\n"
