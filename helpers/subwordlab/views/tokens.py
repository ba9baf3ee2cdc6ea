"""What one text is made of: each tokenizer's tokens, and beneath them its characters and bytes."""

import base64
import gzip
import random
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache
from typing import Any

import pandas as pd
import regex

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, note, require_text
from subwordlab.scoring.inputs import Tokenizers, named_tokenizers
from subwordlab.sentences import split_sentences
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.view import View

LONGEST_DRAWN = 2000  # characters; the same limit is in static/tokens.js


def show_tokens(tokenizers: Tokenizers, text: str | Iterable[str]) -> View:
    """Draw one tokenizer's tokens, or several aligned on the same characters, with no controls.

    From a list of texts, one is drawn at random.
    """
    text, rows, lines = _one_text(text), [], []
    named, drawn = named_tokenizers(tokenizers), drawn_part(text)
    for name, tok in named.items():
        # The counts are of the whole text, and the tokens of the part that is drawn.
        kinds = Counter(_kind(tok, token_id) for token_id in tok.encode(text))
        counts = {kind: kinds[kind] for kind in ("piece", "byte", "unknown")}
        facts = {"name": name, "size": tok.vocab_size, "algorithm": tok.algorithm}
        rows.append({**facts, "counts": counts, "tokens": _tokens(tok, drawn)})

        pieces = tok.tokenize(text, readable=True)
        listed = " ".join(pieces[:60]).replace("\n", "↵").replace("\t", "⇥")
        more = " …" if len(pieces) > 60 else ""
        lines.append(f"{name:{max(map(len, named))}} {len(pieces):3}  {listed}{more}")
    data = {"text": drawn, "length": len(text), "rows": rows}
    return View("tokens", data, "\n".join(lines))


def compare_tokens(
    tokenizers: Tokenizers, text: str | Iterable[str], *, readable: bool = True
) -> pd.DataFrame:
    """Return a text's tokens, with a column for each tokenizer, padded with "".

    From a list of texts, one is drawn at random (`random.seed` fixes which) and shown. A byte-level
    model's pieces show as characters, and in hex where a token cuts one. `readable=False` gives
    them as its vocabulary spells them.
    """
    chosen = _one_text(text)
    if not isinstance(text, str):
        note(f"Text: {chosen}")
    columns = {
        name: pd.Series(tok.tokenize(chosen, readable=readable), dtype=str)
        for name, tok in named_tokenizers(tokenizers).items()
    }
    return pd.DataFrame(columns).fillna("")


def _one_text(text: str | Iterable[str]) -> str:
    if isinstance(text, Iterable) and not isinstance(text, str):
        if hasattr(text, "keys"):
            raise LabError("Give one text or a list of texts, such as texts['en'], not a table.")
        if not (texts := list(text)):
            raise LabError("The list of texts is empty. Give at least one text.")
        text = random.choice(texts)
    require_text(text)
    return text


def drawn_part(text: str) -> str:
    """Return a text, or the start of a long one up to a word's end, as static/tokens.js does."""
    if len(text) <= LONGEST_DRAWN:
        return text
    return re.sub(r"(?<=\S)\s{1,50}\S{0,50}\Z", "", text[:LONGEST_DRAWN])


def _tokens(tok: Tokenizer, text: str) -> list[dict[str, Any]]:
    """Describe a text's tokens, in the form that `encode` in static/encoder.js also gives."""
    tokens, covered = [], -1
    for token_id, (start, end) in zip(tok.encode(text), tok.spans(text), strict=True):
        content = tok.token_bytes(token_id)
        # A space that the span leaves out is the one before it, or, at -1, one that was added.
        lacks_space = content.startswith(b" ") and not text[start:end].startswith((" ", "▁"))
        if lacks_space and start > covered and not text[max(start - 1, 0) : start].strip():
            start, end = start - 1, start if content == b" " else end
        tokens.append({**describe(tok, token_id), "start": start, "end": end})
        covered = end
    return tokens


def describe(tok: Tokenizer, token_id: int) -> dict[str, Any]:
    """Return what the page tells about a token."""
    kind = _kind(tok, token_id)
    return {
        "id": token_id,
        "piece": tok.vocab[token_id],
        "bytes": list(tok.token_bytes(token_id)),
        "score": tok.scores[token_id] if tok.scores and kind == "piece" else None,
        "kind": kind,
    }


def _kind(tok: Tokenizer, token_id: int) -> str:
    if token_id == tok.unk_id:
        return "unknown"
    return "byte" if token_id in tok.byte_ids else "piece"


def price_list(tokenizers: dict[str, Tokenizer], parallel: dict[str, list[str]]) -> View:
    """Draw what twenty short sentences and their translations cost, with a tile for each token."""
    rows = zip(*parallel.values(), strict=True)
    sentences = sorted(rows, key=lambda row: (untidy(row[0]), len(row[0])))[:20]
    counts = [
        [[len(tok.encode(text)) for tok in tokenizers.values()] for text in row]
        for row in sentences
    ]
    languages = [{"code": code, "name": language_name(code)} for code in parallel]
    data = {"names": [*tokenizers], "languages": languages, "texts": sentences, "counts": counts}
    plain = pd.DataFrame(counts[0], sentences[0], [*tokenizers]).to_string()
    return View("prices", data, plain)


def inspect_unicode(text: str) -> View:
    """Show a text's graphemes, code points and UTF-8 bytes, and what each normal form makes of it.

    The text can be edited in the view.
    """
    require_text(text)
    names = {ord(character): unicodedata.name(character, "") for character in text}
    data = {"text": text, "names": names, "version": unicodedata.unidata_version}
    graphemes = len(regex.findall(r"\X", text))
    sizes = f"graphemes {graphemes}, code points {len(text)}, bytes {len(text.encode())}"
    return View("unicode", data, f"{text[:200]!r}: {sizes}", [_every_name()])


@cache
def _every_name() -> str:
    """A browser knows no names, so pack them all: a line a code point, with # for its number."""
    names = (unicodedata.name(chr(point), "") for point in range(sys.maxunicode + 1))
    lines = (name and name.replace(f"-{point:04X}", "-#") for point, name in enumerate(names))
    packed = gzip.compress("\n".join(lines).rstrip().encode(), 6, mtime=0)
    return base64.b64encode(packed).decode()


# Choosing a text to show.


def excerpts(documents: list[str]) -> list[str]:
    """Return each short document whole, and the first few sentences of each long one."""
    parts = []
    for text in documents:
        parts += [text] if len(text) <= 400 else split_sentences(drawn_part(text))[:5]
    return parts


def untidy(text: str) -> bool:
    """Say whether a text would make a poor first sample.

    A good one is a short, whole sentence of words alone: no heading, no figure, and no hole where
    Wikipedia had a template.
    """
    sentence = r"(?=.{20,90}$)(?!\p{Ll})(?:[\p{L}\p{M}'’-]+,? )+[\p{L}\p{M}]{2,}\p{STerm}"
    return not regex.fullmatch(sentence, text.strip())
