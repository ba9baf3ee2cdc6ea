"""The Unicode inspector."""

import base64
import gzip
import sys
import unicodedata
from functools import cache

import regex

from subwordlab._base import require_text
from subwordlab.views._view import View, shorten

_FORMS = ("NFC", "NFD", "NFKC", "NFKD")


def inspect_unicode(text: str) -> View:
    """Show a text's graphemes, code points and UTF-8 bytes, and what each normal form makes of it.

    The text can be edited in the view.
    """
    require_text(text)
    forms = {form: unicodedata.normalize(form, text) for form in _FORMS}  # type: ignore[arg-type]
    names = {ord(character): unicodedata.name(character, "") for character in text}
    graphemes = len(regex.findall(r"\X", text))
    plain = (
        f"{shorten(text)!r}: graphemes {graphemes}, code points {len(text)}, "
        f"bytes {len(text.encode())}\n"
        + ", ".join(
            f"{form} unchanged" if result == text else f"{form} {len(result)} code points"
            for form, result in forms.items()
        )
    )
    data = {"text": text, "names": names, "version": unicodedata.unidata_version}
    return View("unicode", data, plain, [_every_name()])


@cache
def _every_name() -> str:
    """A browser knows no names, so pack them all: a line a code point, with # for its number."""
    lines = "\n".join(
        name and name.replace(f"-{point:04X}", "-#")
        for point in range(sys.maxunicode + 1)
        for name in [unicodedata.name(chr(point), "")]
    )
    return base64.b64encode(gzip.compress(lines.rstrip().encode(), 6, mtime=0)).decode()
