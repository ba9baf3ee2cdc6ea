"""Several tokenizers' tokens for one text: as a table, and as data for the page to draw."""

import random
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from subwordlab._base import LabError, note, printable, require_text
from subwordlab.metrics import Tokenizers, named_tokenizers
from subwordlab.tokenizer import Tokenizer
from subwordlab.views._view import View

LONGEST_DRAWN = 2000  # characters; the same limit is in static/tokens.js


def compare_tokens(
    tokenizers: Tokenizers, text: str | Iterable[str], *, readable: bool = True
) -> pd.DataFrame:
    """Return a text's tokens, with a column for each tokenizer, padded with "".

    From a list of texts, one is drawn at random (`random.seed` fixes which) and shown. A byte-level
    model's pieces show as characters, and in hex where a token cuts one. `readable=False` gives
    them as its vocabulary spells them.
    """
    named, chosen = named_tokenizers(tokenizers), _one_text(text)
    if not isinstance(text, str):
        note(f"Text: {chosen}")
    columns = {name: tok.tokenize(chosen, readable=readable) for name, tok in named.items()}
    length = max(map(len, columns.values()))
    return pd.DataFrame(
        {n: tokens + [""] * (length - len(tokens)) for n, tokens in columns.items()}
    )


def show_tokens(tokenizers: Tokenizers, text: str | Iterable[str]) -> View:
    """Draw one tokenizer's tokens, or several aligned on the same characters, with no controls.

    From a list of texts, one is drawn at random.
    """
    named, chosen = named_tokenizers(tokenizers), _one_text(text)
    return View("tokens", tokens_data(named, chosen), plain_rows(named, chosen))


def _one_text(text: str | Iterable[str]) -> str:
    if isinstance(text, Iterable) and not isinstance(text, str | bytes):
        if hasattr(text, "keys"):
            raise LabError("Give one text or a list of texts, such as texts['en'], not a table.")
        texts = list(text)
        if not texts:
            raise LabError("The list of texts is empty. Give at least one text.")
        text = random.choice(texts)
    require_text(text)
    return text


def tokens_data(tokenizers: dict[str, Tokenizer], text: str) -> dict[str, Any]:
    """Count the tokens of the whole text, and describe those of the part that is drawn."""
    drawn, rows = drawn_part(text), []
    for name, tok in tokenizers.items():
        kinds = Counter(_kind(tok, token_id) for token_id in tok.encode(text))
        counts = {kind: kinds[kind] for kind in ("piece", "byte", "unknown")}
        facts = {"name": name, "size": tok.vocab_size, "algorithm": tok.algorithm}
        rows.append({**facts, "counts": counts, "tokens": _tokens(tok, drawn)})
    return {"text": drawn, "length": len(text), "rows": rows}


def drawn_part(text: str) -> str:
    """Return a text, or the start of a long one up to a word's end, as static/tokens.js does."""
    if len(text) <= LONGEST_DRAWN:
        return text
    return re.sub(r"(?<=\S)\s{1,50}\S{0,50}\Z", "", text[:LONGEST_DRAWN])


def _tokens(tok: Tokenizer, text: str) -> list[dict[str, Any]]:
    """Describe a text's tokens, in the form that `encode` in encoder.js also gives."""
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


def _kind(tok: Tokenizer, token_id: int) -> str:
    return "unknown" if token_id == tok.unk_id else "byte" if token_id in tok.byte_ids else "piece"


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


def plain_rows(tokenizers: dict[str, Tokenizer], text: str) -> str:
    """Return a line for each tokenizer: its name, its count and its first tokens."""
    width, lines = max(map(len, tokenizers)), []
    for name, tok in tokenizers.items():
        pieces = tok.tokenize(text, readable=True)
        listed = " ".join(pieces[:60]).replace("\n", "↵").replace("\t", "⇥")
        lines.append(f"{name:{width}} {len(pieces):3}  {listed}{' …' if pieces[60:] else ''}")
    return printable("\n".join(lines))
