"""Links in the labs and the manual, which differ in a clone, a copy, the book and on Colab."""

import posixpath
import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from nbformat import NotebookNode

# A link or an image. Code is matched too, only so that what looks like a link in it is passed by.
_LINK = re.compile(
    r"(?P<ticks>`+)[\s\S]*?(?P=ticks)"
    r"|(?P<image>!?)\[(?P<text>[^\[\]]*)\]\((?P<target>[^)\s#:]*)(?P<anchor>#[^)\s]*)?\)"
)
_BADGE = "![Open in Colab](https://colab.research.google.com/assets/colab-badge.svg)"
_BUTTON = re.compile(rf"\n\n\[{re.escape(_BADGE)}\]\((\S+)\)")


class Link(NamedTuple):
    written: str
    path: str  # of the file that it names, from the top of the repository
    text: str
    anchor: str
    image: str  # "!" for an image, and otherwise empty

    def to(self, address: str | None) -> str:
        """Return the link with another address, or with none as plain text."""
        if address is None:
            return self.text
        return f"{self.image}[{self.text}]({address}{self.anchor})"


def rewrite_links(
    markdown: str, page: str, rewrite: Callable[[Link], str], published: str | None
) -> str:
    """Rewrite each link into the repository. `page` is the text's path from the top folder.

    Such a link is relative, or starts with `published`, the web address of that folder.
    """
    if published:
        markdown = markdown.replace(f"]({published}", "](" + "../" * page.count("/"))

    def replace(match: re.Match[str]) -> str:
        if match["ticks"]:
            return match[0]
        target = unquote(match["target"]) or posixpath.basename(page)
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), target))
        return rewrite(Link(match[0], path, match["text"], match["anchor"] or "", match["image"]))

    return _LINK.sub(replace, markdown)


def with_button(markdown: str, url: str | None) -> str:
    """Put the Colab button under the title in a lab's first cell, or with no `url` take it out."""
    title, newline, rest = without_button(markdown).partition("\n")
    return title + (f"\n\n[{_BADGE}]({url})" if url else "") + newline + rest


def without_button(markdown: str) -> str:
    """Remove the Colab button from a lab's first cell."""
    return _BUTTON.sub("", markdown)


def published_at(lab: NotebookNode, page: str) -> str | None:
    """Return the web address of the top folder that a lab was stamped with, as its button tells."""
    button = _BUTTON.search(lab.cells[0].source)
    if button is None:
        return None
    url = button[1].replace("colab.research.google.com/github", "github.com", 1)
    return url.rsplit("/", page.count("/") + 1)[0] + "/"
