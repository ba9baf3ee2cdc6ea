"""A lab's cells as a reader who runs nothing sees them: chores folded, and answers hidden."""

import re
from html import escape

import nbformat
from nbformat import NotebookNode

from subwordlab.course.content import checked_names, find, solution_source, tagged
from subwordlab_tools.book.run import NOTE, uncoloured

_REVEAL = re.compile(r"<details>\n<summary>What happened</summary>(.*)</details>", re.DOTALL)
_FOR_RUNNERS = re.compile(r'<span class="if-running">.*?</span>|\*Time to here: [^*]*\*', re.DOTALL)
_IMPORTS = re.compile(r"(?:(?:import|from) [^\n(;]*(?:\([^)]*\))?(?:\n+|\Z))*")
_CHECK = re.compile(r"^swl\.check\(.*\)$", re.MULTILINE)
_WITHOUT_CODE = ("live", "picture", "quiz")


def markdown(source: str) -> NotebookNode:
    """Return a Markdown cell."""
    return nbformat.v4.new_markdown_cell(source)


def for_readers(cells: list[NotebookNode]) -> list[NotebookNode]:
    """Return executed cells as the book shows them."""
    shown: list[NotebookNode] = []
    predicted = None  # where the cells that answer a prediction start
    for cell in cells:
        if tagged(cell, "prediction"):
            predicted = len(shown)
        elif tagged(cell, "setup") or tagged(cell, "progress"):
            continue
        elif cell.cell_type == "code":
            shown += _exercise(cell) if tagged(cell, "exercise") else _code(cell)
        elif cell.cell_type == "markdown":
            cell.source = _FOR_RUNNERS.sub("", cell.source)
            if predicted is not None and (answer := _REVEAL.fullmatch(cell.source)):
                shown[predicted:] = _hidden(shown[predicted:], answer[1])
            else:
                shown.append(cell)
            predicted = None
        else:
            shown.append(cell)
    return shown


def _code(cell: NotebookNode) -> list[NotebookNode]:
    outputs = [_as_shown(output, tagged(cell, "notes")) for output in cell.outputs]
    cell.outputs = _joined([output for output in outputs if output])
    if any(tagged(cell, tag) for tag in _WITHOUT_CODE):
        return [_output_of(cell)]
    if tagged(cell, "chart") or tagged(cell, "chore"):
        label = "The code behind this" if cell.outputs else "Set-up code"
        return [*_folded(label, cell.source), _output_of(cell)]
    return _without_imports(cell)


def _without_imports(cell: NotebookNode) -> list[NotebookNode]:
    imports = next(_IMPORTS.finditer(cell.source))[0]
    cell.source = cell.source.removeprefix(imports)
    rest = cell if cell.source else _output_of(cell)
    return [*_folded("Imports", imports.strip()), rest] if imports else [cell]


def _as_shown(output: NotebookNode, with_notes: bool) -> NotebookNode | None:
    """Return plain text as a stream, and a note too if the page is to show it."""
    data = output.get("data", {})
    if NOTE in data:
        return _stream(data[NOTE] + "\n") if with_notes else None
    if "text/html" in data:
        output.data = {"text/html": data["text/html"]}
    return _stream(data["text/plain"] + "\n") if [*data] == ["text/plain"] else output


def _stream(text: str) -> NotebookNode:
    return nbformat.v4.new_output("stream", text=text)


def _joined(outputs: list[NotebookNode]) -> list[NotebookNode]:
    """Make one block of each run of text."""
    joined, text = [], ""
    for output in [*outputs, None]:
        if output is not None and output.output_type == "stream":
            text += output.text
            continue
        if text.strip():
            block = f"<pre>{escape(uncoloured(text).strip(chr(10)))}</pre>"
            joined.append(nbformat.v4.new_output("display_data", {"text/html": block}))
        joined += [output] if output is not None else []
        text = ""
    return joined


def _output_of(cell: NotebookNode) -> NotebookNode:
    """The source is never shown, but a cell without one would be passed over."""
    hidden = {"tags": ["remove-input"]}
    return nbformat.v4.new_code_cell("...", outputs=cell.outputs, metadata=hidden)


def _folded(label: str, code: str) -> list[NotebookNode]:
    opening = markdown(f'<details class="swl-fold"><summary>{label}</summary>')
    cells = [opening, nbformat.v4.new_code_cell(code), markdown("</details>")]
    for cell in cells:
        cell.metadata.tags = ["fold"]
    return cells


def _hidden(cells: list[NotebookNode], answer: str) -> list[NotebookNode]:
    """Show the code as far as the first output, and hide the rest until the reader asks."""
    first = next((n for n, cell in enumerate(cells) if cell.get("outputs")), len(cells))
    if first < len(cells) and tagged(cells[first], "remove-input"):
        while first and tagged(cells[first - 1], "fold"):  # folded code stays with its output
            first -= 1
    asking, telling = cells[:first], cells[first:]
    if telling and telling[0].get("outputs") and not tagged(telling[0], "remove-input"):
        asking.append(nbformat.v4.new_code_cell(telling[0].source))
        telling[0] = _output_of(telling[0])
    opening = markdown('<details class="swl-reveal"><summary>What happened?</summary>')
    return [*asking, opening, *telling, markdown(f"{answer}\n\n</details>")]


def _exercise(cell: NotebookNode) -> list[NotebookNode]:
    helps = [markdown(_help_with(name)) for name in checked_names(cell.source)]
    cell.source, cell.outputs = _CHECK.sub("", cell.source).strip(), []
    return [*_without_imports(cell), *helps]


def _help_with(name: str) -> str:
    """Each hint holds the next, so they open one at a time."""
    exercise = find(name)
    count = len(exercise.hints)
    hints = "".join(
        f'<details class="swl-hint"><summary>Hint {number} of {count}</summary>\n\n'
        f"{_without_html(hint)}\n\n"
        for number, hint in enumerate(exercise.hints, 1)
    )
    return (
        f'<div class="swl-help">{hints}{"</details>" * count}\n'
        '<details class="swl-solution"><summary>Solution</summary>\n\n'
        f"````python\n{solution_source(exercise)}````\n\n</details></div>"
    )


def _without_html(text: str) -> str:
    """Escape `<` outside code, where Markdown would take `<unk>` for a tag and hide it."""
    return re.sub(r"(`[^`]*`)|<", lambda match: match[1] or "&lt;", text)
