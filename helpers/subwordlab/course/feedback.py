"""What a student calls, and the cards that answer."""

import io
import json
import re
import secrets
import sys
import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from string import ascii_lowercase as LETTERS
from typing import Any
from xml.etree import ElementTree

from subwordlab.chores.notes import LabError, in_book, in_notebook, suggest, warn
from subwordlab.chores.workspace import PROGRESS_FILE, display_path, shipped, workspace
from subwordlab.course.content import (
    Lab,
    Question,
    find,
    find_lab,
    lab_holding,
    labs,
    questions_of,
    right_answers,
    solution_source,
)
from subwordlab.course.judge import SIGNS, WORDS, Verdict, judge

_hints_shown: Counter[str] = Counter()


def check(name: str, answer: object) -> None:
    """Try your function on several inputs, and show how it fared.

    For a wrong answer it shows the first input that fails, what came and what was expected, with
    a remark if the mistake is a usual one. An error in your code is reported in the same way, and
    so is what your code printed on that input. A blank function is "not done yet". The
    verdict is kept for `progress`.
    """
    verdict = judge(find(name), answer)
    show(verdict.message, verdict_card(verdict))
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


MONO = (
    "font-family: ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace; font-size: 0.92em"
)
_LOOKS = {
    "passed": "border: 1px solid #1f9d55; background: #1f9d551c",
    "failed": "border: 1px solid #e0532f; border-left-width: 8px; background: #e0532f14",
    "blank": "border: 1px dashed #8889",
    "hint": "border-left: 3px solid #2f7bf5; background: #2f7bf514",
    "plain": "border: 1px solid #8885",
}
_BADGES = {
    "passed": "background: #15773f; color: #fff",
    "failed": "background: #bb3a18; color: #fff",
    "blank": "background: #8883",
}


def show(text: str, html: str) -> None:
    """Display the card, or print the text where there is no page or the caller is collecting it."""
    if in_notebook() and not isinstance(sys.stdout, io.StringIO):
        from IPython.display import display

        display({"text/plain": text, "text/html": html}, raw=True)
    else:
        print(text)


def card(look: str, *paragraphs: str) -> str:
    """Frame paragraphs of HTML, leaving out the empty ones."""
    content = "".join(f'<div style="margin: 6px 0">{html}</div>' for html in paragraphs if html)
    return (
        f'<div class="swl-card swl-{look} tex2jax_ignore mathjax_ignore" style="{_LOOKS[look]}; '
        "box-sizing: border-box; max-width: 52rem; margin: 4px 0; padding: 4px 14px; "
        f'border-radius: 8px; line-height: 1.5; overflow-wrap: anywhere">{content}</div>'
    )


def badge(status: str, words: str = "") -> str:
    """Return a status as its sign and some words, so that no colour is needed to read it."""
    style = f"{_BADGES[status]}; padding: 2px 7px; border-radius: 1em; white-space: nowrap"
    return f'<b style="{style}">{SIGNS[status]}{words and " "}{escape(words)}</b>'


def grid(columns: int, cells: list[str]) -> str:
    """Lay cells of HTML out in rows. Front ends restyle a real table, each in its own way."""
    style = f"display: grid; grid-template-columns: {'auto ' * (columns - 1)}1fr; gap: 4px 16px"
    return f'<div style="{style}">{"".join(f"<div>{cell}</div>" for cell in cells)}</div>'


def marked(text: str) -> str:
    """Return our own prose as HTML, with our calls and what is in backticks set as code."""
    style = f"{MONO}; padding: 1px 4px; border-radius: 4px; background: #8882; color: inherit"
    code = r"`([^`]+)`|(swl\.\w+\([^()]*\))"
    return re.sub(code, rf'<code style="{style}">\1\2</code>', escape(text))


# How an answer fared, as text and as a card.


# The labs' drawings.
#
# They travel in the package, because a notebook on Colab has no files beside it. Each is an SVG
# that goes into the page itself, where `currentColor` gives it the ink of a light or a dark theme.


_FOLDER = shipped("labs") / "pictures"


@dataclass(frozen=True, repr=False)
class _Picture:
    svg: str

    def __repr__(self) -> str:
        return " ".join(ElementTree.fromstring(self.svg).findtext("{*}desc", "").split())

    def _repr_html_(self) -> str:
        return f'<div class="swl-picture" style="width: 100%; max-width: 36rem">{self.svg}</div>'


def picture(name: str) -> object:
    """Return one of the labs' drawings. A notebook draws it, and `print` describes it in words."""
    known = {path.stem: path for path in sorted(_FOLDER.glob("*.svg"))}
    if not isinstance(name, str) or name not in known:
        raise LabError(f"There is no picture named {name!r}. {suggest(str(name), known)}")
    return _Picture(known[name].read_text(encoding="utf-8"))


def verdict_card(verdict: Verdict, words: Mapping[str, str] = WORDS, corner: str = "") -> str:
    """Return the card, with `words` for its badge and the HTML `corner` at its top right."""
    rest = verdict.summary.removeprefix(f"{WORDS[verdict.status].lower()}.").strip()
    corner = corner and f'<span style="float: right; margin-left: 1em">{corner}</span>'
    sign = badge(verdict.status, words[verdict.status])
    name = f'<b style="margin: 0 8px">{escape(verdict.name)}</b>'
    cells = []
    for label, value in verdict.rows:
        cells.append(f'<span style="opacity: 0.75; white-space: nowrap">{escape(label)}</span>')
        cells.append(f'<span style="{MONO}; white-space: pre-wrap">{escape(value)}</span>')
    return card(
        verdict.status,
        f"{corner}{sign} {name} {marked(rest[:1].upper() + rest[1:])}",
        grid(2, cells) if cells else "",
        escape(verdict.difference),
        marked(verdict.remark),
    )


FORMAT = 1
_warn_once = cache(warn)


@dataclass
class Record:
    """What the lines add up to."""

    statuses: dict[str, str] = field(default_factory=dict)  # each exercise's last real attempt
    quizzes: dict[str, str] = field(default_factory=dict)  # each lab's first answers, as "bc-ad"
    latest: str = ""  # the exercise, or the lab whose quiz, was touched last
    time: float = 0


def record(**facts: str) -> None:
    """Add a line. A failure is told, and stops nothing."""
    from filelock import FileLock

    path = workspace() / PROGRESS_FILE
    line = json.dumps({"format": FORMAT, "time": round(time.time(), 3), **facts})
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{path.name}.lock"), timeout=5), path.open("ab") as file:
            file.write(f"\n{line}".encode())  # the line before may have been cut short
    except (OSError, NotImplementedError) as error:  # the second is from a disk with no locks
        _warn_once(
            f"Your progress cannot be kept in {display_path(path)} ({error}). The checks still "
            "work. To keep it, choose another folder with swl.set_workspace."
        )


def read_record(folder: Path | None = None) -> Record:
    """Add up the lines that can be read, and tell of the others."""
    path = (folder or workspace()) / PROGRESS_FILE
    found, unread = Record(), 0
    try:
        lines = path.read_bytes().splitlines() if path.exists() else []
    except OSError as error:
        _warn_once(f"Cannot read your progress in {display_path(path)}: {error.strerror}.")
        return found
    for line in filter(bytes.strip, lines):
        unread += not _add(found, line)
    if unread:
        _warn_once(
            f"Passed by {unread} of the {sum(map(bool, lines))} lines of {display_path(path)}, as "
            "damaged or from a later release. If a pass is missing, run its check again."
        )
    return found


def first_answers(earlier: str, later: str) -> str:
    """Fill the gaps in a quiz's answers."""
    size = max(len(earlier), len(later))
    pairs = zip(earlier.ljust(size, "-"), later.ljust(size, "-"), strict=True)
    return "".join(new if old == "-" else old for old, new in pairs)


def _add(found: Record, line: bytes) -> bool:
    try:
        facts = json.loads(line)
    except (ValueError, RecursionError):
        return False
    match facts:
        case {
            "format": 1,
            "time": float(when) | int(when),
            "exercise": str(name),
            "status": status,
        }:
            if status in ("passed", "failed"):
                found.statuses[name] = status
        case {"format": 1, "time": float(when) | int(when), "quiz": str(name), "answers": str(new)}:
            found.quizzes[name] = first_answers(found.quizzes.get(name, ""), new)
        case _:
            return False
    found.latest, found.time = name, when
    return True


# The labs' quizzes. Each question stands once, in `quizzes/labNN.toml`.
#
# The page runs a quiz by itself. Where there is a kernel, a hidden text box carries the first
# answers to it, and it answers with a receipt: an output that is saved, and handed in, with the
# notebook.
# Answers are kept as letters, so questions and choices must keep their order.


_RECEIPT = re.compile(r"First answers to quiz (\w+): ([a-z-]*)")
# In a reopened notebook, JupyterLab would say above the quiz that it cannot find the hidden box.
_NO_ERROR = (
    "<style>.jp-OutputArea-child:has(+ * .swl-quiz) > .jupyter-widgets { display: none; }</style>"
)


def quiz(name: str) -> None:
    """Show the quiz of a lab, given its number, such as "04". Every choice explains itself.

    In a notebook, your first answer to each question is kept for `progress`, and in the notebook.
    """
    from subwordlab.views.view import View

    questions = questions_of(name)
    live = in_notebook() and not in_book()
    key = f"swl-{secrets.token_hex(8)}" if live else None
    asked = [{"ask": ask, "choices": [c._asdict() for c in choices]} for ask, choices in questions]
    view = View("quiz", {"questions": asked, "key": key}, _as_text(questions))
    if key:
        _show_and_listen(name, view, key)
    else:
        show(repr(view), view._repr_html_())


def saved_answers(notebook: Any) -> dict[str, str]:
    """Return, for each quiz that was begun in a notebook, the first answers in its receipt."""
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    found = _RECEIPT.findall(outputs)
    return {lab: letters for lab, letters in found if lab in labs() and letters.strip("-")}


def _as_text(questions: list[Question]) -> str:
    lines = []
    for number, (ask, choices) in enumerate(questions, 1):
        lines.append(f"{number}. {ask}")
        lines += [f"   {LETTERS[i]}) {choice.text}" for i, choice in enumerate(choices)]
    return "\n".join([*lines, "", "To answer, run the quiz in a notebook."])


def _show_and_listen(lab: str, view: Any, key: str) -> None:
    import ipywidgets
    from IPython.display import display

    from subwordlab.views.view import display_widget

    def receipt() -> dict[str, str]:
        letters = re.sub(
            "[^a-z]", "-", first_answers(read_record().quizzes.get(lab, ""), box.value)
        )
        script = f'window["{key}"] = "{letters}"; window.dispatchEvent(new Event("{key}"))'
        return {
            "text/plain": f"First answers to quiz {lab}: {letters}",
            "text/html": f"<script>{script}</script>",
        }

    def keep(_: object) -> None:
        record(quiz=lab, answers=box.value)
        handle.update(receipt(), raw=True)

    box = ipywidgets.Text(layout={"display": "none"})
    box.add_class(key)
    box.observe(keep, "value")
    display_widget(box)
    display({"text/plain": repr(view), "text/html": _NO_ERROR + view._repr_html_()}, raw=True)
    handle = display(receipt(), raw=True, display_id=True)


# Showing a student where they are.


def progress(lab: str | None = None) -> None:
    """Show which exercises have passed and what comes next, in every lab or in one, such as "04".

    It is kept in the workspace, so it outlives a restart. An exercise counts by your last attempt.
    """
    found = read_record()
    if lab is None:
        start = lab_holding(found.latest) or next(iter(labs().values()))
        done = sum(not _owed(each, found) for each in labs().values())
        title = f"Your progress: {done} of {len(labs())} labs done"
        rows = [_row(each, found) for each in labs().values()]
        key = "✓ passed, ✗ not right yet, ○ not done yet. A lab is done with its core and its quiz."
    else:
        start = find_lab(lab)
        title, rows, key = f"Your progress in lab {start.title}", _rows_of(start, found), ""
    text, html = _next(start, found)
    show(
        "\n".join([title, *("  " + "  ".join(cell for cell, _ in row) for row in rows), key, text]),
        card(
            "plain",
            f"<b>{escape(title)}</b>",
            html,
            grid(len(rows[0]), [cell for row in rows for _, cell in row]),
            key and f"<small>{key}</small>",
        ),
    )


def _status(name: str, found: Record) -> str:
    return found.statuses.get(name, "blank")


def _quiz(lab: Lab, found: Record) -> tuple[str, str]:
    """Return the status of a lab's quiz, and how it stands. It is done when it is answered."""
    letters, total = found.quizzes.get(lab.number, ""), len(questions_of(lab.number))
    answered = len(letters.replace("-", ""))
    if answered < total:
        return "blank", f"{answered} of {total} answered"
    return "passed", f"{right_answers(lab.number, letters)} of {total} right at the first try"


def _owed(lab: Lab, found: Record) -> list[str]:
    owed = [f"the exercise `{name}`" for name in lab.core if _status(name, found) != "passed"]
    return owed + ["the quiz"] * (_quiz(lab, found)[0] != "passed")


def _link(lab: Lab) -> str:
    """Link to a lab if it lies beside this notebook, as it does not on Colab."""
    title = escape(lab.title)
    return f'<a href="{lab.path.name}">{title}</a>' if Path(lab.path.name).is_file() else title


def _next(start: Lab, found: Record) -> tuple[str, str]:
    """Name the first thing to do, from this lab onwards and then from the beginning."""
    for lab in sorted(labs().values(), key=lambda lab: lab.number < start.number):
        if owed := _owed(lab, found):
            step = f"{owed[0]} in lab" if lab == start else "lab"
            return f"Next: {step} {lab.title}.", f"<b>Next:</b> {marked(step)} {_link(lab)}."
    return ("You have finished the course. Any bonus that is left is there for you.",) * 2


def _row(lab: Lab, found: Record) -> list[tuple[str, str]]:
    """Return a lab's line of the whole course, with each cell as text and as HTML."""
    cells = [(f"{lab.title:28}", _link(lab))]
    for label, names in (("core", lab.core), ("bonus", lab.bonus)):
        statuses = {name: _status(name, found) for name in names}
        text = "".join(SIGNS[status] for status in statuses.values())
        html = " ".join(
            f'<span title="{name}: {WORDS[status].lower()}">{badge(status)}</span>'
            for name, status in statuses.items()
        )
        cells.append((f"{label} {text:4}", f"<small>{label}</small> {html}" if names else ""))
    status, words = _quiz(lab, found)
    words = words if lab.number in found.quizzes else ""
    return [
        *cells,
        (
            f"quiz {SIGNS[status]} {words}".strip(),
            f"<small>quiz</small> {badge(status)} <small>{words}</small>",
        ),
    ]


def _rows_of(lab: Lab, found: Record) -> list[list[tuple[str, str]]]:
    def row(status: str, words: str, what: str) -> list[tuple[str, str]]:
        return [
            (f"{SIGNS[status]} {words:13}", badge(status, words)),
            (what.replace("`", ""), marked(what)),
        ]

    def exercises(names: list[str], suffix: str) -> list[list[tuple[str, str]]]:
        statuses = {name: _status(name, found) for name in names}
        return [
            row(status, WORDS[status], f"`{name}`{suffix}") for name, status in statuses.items()
        ]

    status, words = _quiz(lab, found)
    quiz = row(status, "Done" if status == "passed" else WORDS[status], f"The quiz: {words}")
    return [*exercises(lab.core, ""), quiz, *exercises(lab.bonus, " (bonus)")]
