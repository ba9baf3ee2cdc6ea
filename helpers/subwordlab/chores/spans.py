"""Put token spans where they belong in the text as given."""

import unicodedata
from functools import partial

from subwordlab.pipeline import Form, in_form

Span = tuple[int, int]


def _origins(text: str, form: Form) -> list[Span]:
    """For each character of the normal form, return the stretch of `text` that it came from."""
    normalize = partial(in_form, form)
    origins: list[Span] = []
    start = 0
    for end in range(1, len(text) + 1):
        following = text[end : end + 1]
        if following and unicodedata.combining(unicodedata.normalize("NFKD", following)[0]):
            continue
        part = text[start:end]
        normal = normalize(part)
        if normalize(normal[-1] + following) != normal[-1] + normalize(following):
            continue  # the next character composes with this one, as Hangul jamo do
        if normal == part:
            origins += [(i, i + 1) for i in range(start, end)]
        else:
            origins += [(start, end)] * len(normal)
        start = end
    return origins


def into_original(spans: list[Span], text: str, form: Form) -> list[Span]:
    """Turn spans into the normal form of `text` into spans into `text` itself."""
    if in_form(form, text) == text:
        return spans
    origins = [*_origins(text, form), (len(text), len(text))]
    return [
        (origins[start][0], origins[end - 1][1] if end > start else origins[start][0])
        for start, end in spans
    ]


def spelt_at(pieces: list[str], spans: list[Span], text: str) -> list[Span]:
    """Find the pieces' letters in the text, in order. If it lacks one, return `spans` as given."""
    found, end = [], 0
    for piece, span in zip(pieces, spans, strict=True):
        if span[0] >= end and text[slice(*span)].lstrip(" ") == piece:
            found.append(span)
        else:
            places = [max(end, span[0]) - 1]
            for letter in piece:
                places.append(text.find(letter, places[-1] + 1))
            if not piece or -1 in places[1:]:
                return spans
            found.append((places[1], places[-1] + 1))
        end = found[-1][1]
    return found
