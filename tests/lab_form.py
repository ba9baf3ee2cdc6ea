"""What can be told from a lab without running it: how long it takes, and which names it rebinds."""

import ast
import re

import nbformat
from IPython.core.inputtransformer2 import TransformerManager

from support import ROOT

LABS = sorted((ROOT / "labs").glob("[0-9]*.ipynb"))
MARK = re.compile(r"^\*Time to here: about (\d+) minutes\.\*$", re.MULTILINE)
EXERCISE = re.compile(r"^### Exercise: .*\((?:.*, )?(\d+) minutes\)$", re.MULTILINE)
WORDS_A_MINUTE, LINES_A_MINUTE = 100, 4
MINUTES_FOR_AN_OUTPUT = 0.5


def read(path):
    return nbformat.read(path, as_version=4)


def number_of(path):
    return path.stem.partition("_")[0]


def tags(cell):
    return set(cell.metadata.get("tags", []))


def tagged(notebook, tag):
    return [cell for cell in notebook.cells if tag in tags(cell)]


def prose(notebook):
    """Return all of a lab's Markdown, on one line."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "markdown"]
    text = " ".join(re.sub(r'<span class="if-running">|</span>', "", cell.source) for cell in cells)
    return " ".join(text.split())


def minutes(cell):
    """Reckon a newcomer's time for a cell, by the rule in docs/teaching.md."""
    if cell.cell_type == "markdown":
        exercises = sum(map(int, EXERCISE.findall(cell.source)))
        reading = len(cell.source.replace("<span ", "").split()) / WORDS_A_MINUTE
        return reading + cell.source.count("**Predict") + exercises
    if tags(cell) & {"setup", "exercise", "prediction"}:
        return 0
    if "picture" in tags(cell):
        return 1
    lines = sum(bool(line.strip()) for line in cell.source.splitlines())
    return lines / LINES_A_MINUTE + MINUTES_FOR_AN_OUTPUT


def marks(notebook):
    """Return (the minutes stated, the minutes reckoned) at each "time to here" mark."""
    found, total = [], 0
    for cell in notebook.cells:
        total += minutes(cell)
        found += [(int(stated), total) for stated in MARK.findall(cell.source)]
    return found


def rebound(notebook):
    """List the names that change after a cell took them from another, which running it again shows.

    A name that each cell binds for itself before reading it, such as a loop's, is free to reuse.
    """
    bound, taken, found = set(), set(), []
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type == "code" and "setup" not in tags(cell):
            own = set()
            for reads, binds in _steps(ast.parse(TransformerManager().transform_cell(cell.source))):
                taken |= (reads - own) & bound
                found += [f"cell {number}: {name}" for name in sorted((binds - own) & taken)]
                own |= binds
            bound |= own
    return found


_SCOPES = (ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)


def _steps(node):
    """Yield (the global names read, those bound), in the order in which the code runs."""
    if isinstance(node, _SCOPES + _DEFINITIONS):
        inside = list(ast.walk(node))
        names = [part for part in inside if isinstance(part, ast.Name)]
        local = {part.arg for part in inside if isinstance(part, ast.arg)}
        local |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
        defined = {node.name} if isinstance(node, _DEFINITIONS) else set()
        yield {name.id for name in names} - local - defined, defined
    elif isinstance(node, ast.Name):
        yield ({node.id}, set()) if isinstance(node.ctx, ast.Load) else (set(), {node.id})
    elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
        yield from _steps(node.value)
        yield {node.target.id}, {node.target.id}
    else:
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Assign | ast.NamedExpr):
            children.reverse()  # the value comes before its targets
        for child in children:
            yield from _steps(child)
