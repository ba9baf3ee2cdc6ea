"""Marking a page's text for the style sheets: lines of code, scripts, and a lab's questions."""

import regex
from bs4 import BeautifulSoup, NavigableString, PageElement

_SCRIPTS = regex.compile(
    r"(?<bn>\p{Bengali}[\p{Bengali}\u200c\u200d।]*(?: [\p{Bengali}\u200c\u200d।]+)*)"
    r"|(?<ko>\p{Hangul}+(?: \p{Hangul}+)*)"
)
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
    _mark_languages(page)


def _mark_lines(page: BeautifulSoup) -> None:
    """Give each line an element, so that it can wrap under itself. No tag spans two lines."""
    for block in page.select("pre"):
        lines = block.decode_contents().removesuffix("\n").split("\n")
        indents = (len(line) - len(line.lstrip(" ")) for line in block.text.split("\n"))
        marked = "".join(
            f'<span class="line" style="--indent:{min(indent, 12)}">{line}\n</span>'
            for line, indent in zip(lines, indents, strict=False)
        )
        block.replace_with(BeautifulSoup(f"<pre>{marked}</pre>", "html.parser"))


def _mark_languages(page: BeautifulSoup) -> None:
    """Korean and Bengali get their own size, and a screen reader its voice for them."""
    for text in page.find_all(string=_SCRIPTS):
        if type(text) is not NavigableString or text.find_parent(_NOT_OURS):
            continue
        parts: list[PageElement | str] = []
        done = 0
        for run in _SCRIPTS.finditer(text):
            marked = page.new_tag("span", lang=run.lastgroup, string=run[0])
            parts += [text[done : run.start()], marked]
            done = run.end()
        text.replace_with(*parts, text[done:])
