"""The Unicode inspector."""

import unicodedata

import regex

from subwordlab._base import require_text
from subwordlab.views._view import View, shorten

_FORMS = ("NFC", "NFD", "NFKC", "NFKD")
# A browser knows no character names, so the page takes along those that a reader is likely to type.
_NAMED = (
    range(0x0020, 0x0180),  # Latin
    range(0x0300, 0x0330),  # accents
    range(0x0964, 0x0A00),  # the dandas and Bengali
    range(0x1100, 0x1113),  # Hangul jamo: initials,
    range(0x1161, 0x1176),  # vowels
    range(0x11A8, 0x11C3),  # and finals
    range(0x2000, 0x2030),  # punctuation and joiners
    range(0x3131, 0x3164),  # Hangul letters that stand alone
    range(0x1F600, 0x1F645),  # faces
    (0x2581, 0xFE0F, 0xFEFF, 0xFFFD),
)


def inspect_unicode(text: str) -> View:
    """Show a text's graphemes, code points and UTF-8 bytes, and what each normal form makes of it.

    The text can be edited in the view.
    """
    require_text(text)
    forms = {form: unicodedata.normalize(form, text) for form in _FORMS}  # type: ignore[arg-type]
    points = {ord(character) for character in text + "".join(forms.values())}.union(*_NAMED)
    names = {point: unicodedata.name(chr(point), "") for point in sorted(points)}
    graphemes = len(regex.findall(r"\X", text))
    plain = (
        f"{shorten(text)!r}: graphemes {graphemes}, code points {len(text)}, "
        f"bytes {len(text.encode())}\n"
        + ", ".join(
            f"{form} unchanged" if result == text else f"{form} {len(result)} code points"
            for form, result in forms.items()
        )
    )
    return View("unicode", {"text": text, "names": {p: n for p, n in names.items() if n}}, plain)
