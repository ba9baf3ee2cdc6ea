"""The search index: the text of each section. theme/static/search.js searches it."""

import copy
import unicodedata

from bs4 import BeautifulSoup, Tag

_UNSEARCHED = ".swl-view, .swl-help, .swl-ways-in, .swl-provenance, .headerlink, summary, svg"
_BLOCKS = "p, pre, li, td, th, dd, dt"


def sections_of(page: BeautifulSoup, address: str) -> list[dict[str, str]]:
    """Return each section, and each entry of the API reference, without those inside it."""
    page = copy.copy(page)
    for part in page.select(_UNSEARCHED):
        part.extract()
    for block in page.select(_BLOCKS):
        block.append(" ")
    title = _text(page.h1) if page.h1 else address
    found = []
    for section in reversed(page.select("section[id], dl.py:has(> dt[id])")):
        section.extract()
        head = section.select("h1, h2, h3, h4, h5, h6, dt")[0]
        anchor = str(section.get("id") or head["id"])
        heading = anchor if head.name == "dt" else _text(head.extract())
        place = {"address": address, "anchor": anchor, "page": title}
        found.append({**place, "heading": heading, "text": _text(section)})
    return found[::-1]


def _text(part: Tag) -> str:
    return unicodedata.normalize("NFC", " ".join(part.text.split()))
