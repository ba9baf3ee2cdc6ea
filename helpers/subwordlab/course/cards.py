"""How the course speaks to a student: a card in a notebook, and plain text anywhere else.

Styles are inline and colours translucent, so a card suits any front end, in a light or dark theme.
"""

import io
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from subwordlab.chores.notes import LabError, in_notebook, suggest

SIGNS = {"passed": "✓", "failed": "✗", "blank": "○"}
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


WORDS = {"passed": "Passed", "failed": "Not right yet", "blank": "Not done yet"}


@dataclass(frozen=True)
class Verdict:
    """`rows` and `difference` quote the student's values. The rest is our prose."""

    status: Literal["passed", "failed", "blank"]
    name: str
    summary: str
    rows: Sequence[tuple[str, str]] = ()
    difference: str = ""
    remark: str = ""

    @property
    def message(self) -> str:
        return "\n".join(
            [
                f"{SIGNS[self.status]} {self.name}: {self.summary}",
                *(f"    {label:<9} {value}" for label, value in self.rows),
                *(f"  {note}" for note in (self.difference, self.remark) if note),
            ]
        )

    def html(self, words: Mapping[str, str] = WORDS, corner: str = "") -> str:
        """Return the card, with `words` for its badge and the HTML `corner` at its top right."""
        rest = self.summary.removeprefix(f"{WORDS[self.status].lower()}.").strip()
        corner = corner and f'<span style="float: right; margin-left: 1em">{corner}</span>'
        sign = badge(self.status, words[self.status])
        name = f'<b style="margin: 0 8px">{escape(self.name)}</b>'
        cells = []
        for label, value in self.rows:
            cells.append(f'<span style="opacity: 0.75; white-space: nowrap">{escape(label)}</span>')
            cells.append(f'<span style="{MONO}; white-space: pre-wrap">{escape(value)}</span>')
        return card(
            self.status,
            f"{corner}{sign} {name} {marked(rest[:1].upper() + rest[1:])}",
            grid(2, cells) if cells else "",
            escape(self.difference),
            marked(self.remark),
        )


# The labs' drawings.
#
# They travel in the package, because a notebook on Colab has no files beside it. Each is an SVG
# that goes into the page itself, where `currentColor` gives it the ink of a light or a dark theme.


_FOLDER = Path(__file__).with_name("pictures")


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
