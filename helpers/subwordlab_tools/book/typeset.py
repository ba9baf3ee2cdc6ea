"""Marking a page's text for the style sheets: lines of code, scripts, and a lab's questions."""

from collections.abc import Callable
from itertools import pairwise

import regex
from bs4 import BeautifulSoup, NavigableString, PageElement, Tag

_SCRIPTS = regex.compile(
    r"(?<bn>◌?[\p{Bengali}।][\p{Bengali}\u200c\u200d।]*(?: [\p{Bengali}\u200c\u200d।]+)*)"
    r"|(?<ko>\p{Hangul}+(?: \p{Hangul}+)*)"
)
# What a line break would spoil: a flag, an amount, a token, and in code a short string.
_WHOLE = regex.compile(
    r"(?<![\w-])--?[a-z][a-z-]{0,22}|\b\d[\d.,]{0,12} (?:[KMG]B|s)\b|GPT-\d|▁\p{Hangul}{1,12}"
)
_STRING = regex.compile(r"""(?<![\w'"])(['"])(?:(?!\1).){1,14}\1""")
_JOINT = regex.compile(r"[(\[=/](?![)\]=/])|[\w)\]](?=\.[A-Za-z])")
_PHONE_COLUMNS = 38  # what a phone leaves for a line's second row
_DEEPEST = 20  # indentation beyond this would leave a wrapped line no room
_SHORT = 16
_NOT_OURS = ["script", "style", "svg", "math"]


def typeset(page: BeautifulSoup) -> None:
    """Mark the page in place."""
    for question in page.select("h1 + p:has(> strong:only-child)"):
        if question.strong and question.strong.text == question.text:
            question["class"] = "swl-question"
    for label in page.select("p > strong:first-child"):
        if label.text.startswith("Predict") and label.parent:
            label.parent["class"] = "swl-predict"
    _mark_lines(page)
    for code in page.select("code"):
        if " " in code.text and len(code.text) <= _SHORT:
            code["class"] = "whole"  # a space in it may be the very point
        _let_break(code, _PHONE_COLUMNS)
    for code in page.select("pre, code"):
        _mark(code, _STRING, lambda _: {"class": "whole"})
    _mark(page, _WHOLE, lambda _: {"class": "whole"})
    # Korean and Bengali get their own size, and a screen reader its voice for them.
    _mark(page, _SCRIPTS, lambda run: {"lang": str(run.lastgroup)})


def _mark_lines(page: BeautifulSoup) -> None:
    """Give each line an element, so that it can wrap under itself. No tag spans two lines."""
    for block in page.select("pre"):
        lines = block.decode_contents().removesuffix("\n").split("\n")
        marked = "".join(f'<span class="line">{line}\n</span>' for line in lines)
        rebuilt = BeautifulSoup(f"<pre>{marked}</pre>", "html.parser")
        for line in rebuilt.select(".line"):
            indent = min(len(line.text) - len(line.text.lstrip(" ")), _DEEPEST)
            line["style"] = f"--indent:{indent}"
            _let_break(line, _PHONE_COLUMNS - indent)
            _mark_indent(line, indent)
        block.replace_with(rebuilt)


def _mark_indent(line: Tag, indent: int) -> None:
    """No line breaks straight after its indentation, which would look like a blank line."""
    first = next(text for text in line.strings if text)
    spaces = min(indent, len(first))
    if spaces:
        first.replace_with(_span(first[:spaces], {"class": "whole"}), first[spaces:])


def _let_break(line: Tag, room: int) -> None:
    """Let a run of code that is longer than `room` break at a joint, and not inside a name."""
    solid = _STRING.sub(lambda string: "x" * len(string[0]), line.text)
    runs = regex.finditer(rf"\S{{{room},}}", solid)
    joints = [run.start() + joint.end() for run in runs for joint in _JOINT.finditer(run[0])]
    start = 0
    for text in [*line.strings]:
        allow_breaks(text, [at - start for at in joints if start <= at < start + len(text)])
        start += len(text)


def allow_breaks(text: NavigableString, places: list[int]) -> None:
    """Let a line break at these places in a text."""
    first, *rest = (text[a:b] for a, b in pairwise([0, *places, len(text)]))
    wbr = (node for part in rest for node in (Tag(name="wbr", can_be_empty_element=True), part))
    text.replace_with(first, *wbr)


def _mark(
    within: Tag,
    pattern: regex.Pattern[str],
    attributes: Callable[[regex.Match[str]], dict[str, str]],
) -> None:
    """Put a span around each match."""
    for text in within.find_all(string=pattern):
        if type(text) is not NavigableString or text.find_parent(_NOT_OURS):
            continue
        parts: list[PageElement | str] = []
        done = 0
        for run in pattern.finditer(text):
            parts += [text[done : run.start()], _span(run[0], attributes(run))]
            done = run.end()
        text.replace_with(*parts, text[done:])


def _span(text: str, attributes: dict[str, str]) -> Tag:
    span = Tag(name="span", attrs=attributes)
    span.string = text
    return span
