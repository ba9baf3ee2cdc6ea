"""Several tokenizers' tokens for one text: as a table, and as data for the page to draw."""

import random
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import pandas as pd

from subwordlab._base import LabError, note, require_text
from subwordlab.metrics import Tokenizers, named_tokenizers
from subwordlab.tokenizer import Tokenizer, model_of
from subwordlab.views._view import View

LONGEST_DRAWN = 2000  # characters; the same limit is in static/tokens.js


def compare_tokens(
    tokenizers: Tokenizers, text: str | Iterable[str], *, readable: bool = False
) -> pd.DataFrame:
    """Return a text's tokens, with a column for each tokenizer, padded with "".

    From a list of texts, one is drawn at random (`random.seed` fixes which) and shown. `readable`
    shows a byte-level model's pieces as characters, and in hex where a token cuts one.
    """
    named, chosen = named_tokenizers(tokenizers), _one_text(text)
    if not isinstance(text, str):
        note(f"Text: {chosen}")
    columns = {name: tok.tokenize(chosen, readable=readable) for name, tok in named.items()}
    garbled = [name for name, tok in named.items() if model_of(tok).byte_level]
    if garbled and not readable and not chosen.isascii():
        note(f"The pieces of {', '.join(garbled)} spell bytes. For characters, add readable=True.")
    length = max(map(len, columns.values()))
    return pd.DataFrame(
        {n: tokens + [""] * (length - len(tokens)) for n, tokens in columns.items()}
    )


def show_tokens(tokenizers: Tokenizers, text: str | Iterable[str]) -> View:
    """Draw one tokenizer's tokens, or several aligned on the same characters, with no controls.

    From a list of texts, one is drawn at random.
    """
    data = tokens_data(named_tokenizers(tokenizers), _one_text(text))
    return View("tokens", data, plain_rows(data["rows"]))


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
        facts["suffix"] = model_of(tok).word_suffix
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


def plain_rows(rows: list[dict[str, Any]]) -> str:
    """Return a line for each tokenizer: its name, its count and its first tokens."""
    width, lines = max(len(row["name"]) for row in rows), []
    for row in rows:
        pieces = [t["piece"].replace("\n", "↵").replace("\t", "⇥") for t in row["tokens"][:60]]
        count = sum(row["counts"].values())
        listed = " ".join(pieces) + (" …" if count > len(pieces) else "")
        lines.append(f"{row['name']:{width}} {count:3}  {listed}")
    return "\n".join(lines)
