"""The record of a student's work: a line of JSON for each verdict and each state of a quiz.

Lines are only ever added, under a lock. So two kernels lose nothing of each other's, damage costs
only the lines that it touches, and a release passes by the lines of a later format.
"""

import json
import re
import secrets
import time
import tomllib
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from string import ascii_lowercase as LETTERS
from typing import NamedTuple

from filelock import FileLock
from nbformat import NotebookNode

from subwordlab.chores.notes import in_book, in_notebook, warn
from subwordlab.chores.workspace import PROGRESS_FILE, display_path, workspace
from subwordlab.course.cards import SIGNS, WORDS, badge, card, grid, marked, show
from subwordlab.course.notebooks import Lab, find_lab, lab_holding, labs
from subwordlab.views.view import View, display_widget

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


class Choice(NamedTuple):
    text: str
    why: str
    right: bool = False


class Question(NamedTuple):
    ask: str
    choices: list[Choice]


def quiz(name: str) -> None:
    """Show the quiz of a lab, given its number, such as "04". Every choice explains itself.

    In a notebook, your first answer to each question is kept for `progress`, and in the notebook.
    """
    questions = questions_of(name)
    live = in_notebook() and not in_book()
    key = f"swl-{secrets.token_hex(8)}" if live else None
    asked = [{"ask": ask, "choices": [c._asdict() for c in choices]} for ask, choices in questions]
    view = View("quiz", {"questions": asked, "key": key}, _as_text(questions))
    if key:
        _show_and_listen(name, view, key)
    else:
        show(repr(view), view._repr_html_())


def questions_of(lab: str) -> list[Question]:
    """Return a lab's questions."""
    return _read_questions(find_lab(lab).number)


@cache
def _read_questions(number: str) -> list[Question]:
    path = Path(__file__).with_name("quizzes") / f"lab{number}.toml"
    return [
        Question(question["ask"], [Choice(**choice) for choice in question["choices"]])
        for question in tomllib.loads(path.read_text(encoding="utf-8"))["questions"]
    ]


def right_answers(lab: str, letters: str) -> int:
    """Count the right ones among answers such as "bc-ad"."""
    key = (LETTERS[[c.right for c in choices].index(True)] for _, choices in questions_of(lab))
    return sum(given == right for given, right in zip(letters, key, strict=False))


def saved_answers(notebook: NotebookNode) -> dict[str, str]:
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


def _show_and_listen(lab: str, view: View, key: str) -> None:
    import ipywidgets
    from IPython.display import display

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
