"""What a vocabulary holds, and how much of it two tokenizers share."""

import unicodedata
from collections import Counter
from functools import cache, lru_cache

import pandas as pd
from fontTools.unicodedata import script, script_name

from subwordlab.metrics._inputs import Tokenizers, named_tokenizers
from subwordlab.tokenizer import Tokenizer, model_of

MIXED, DIGITS, SIGNS, BYTES, SPECIAL = NOT_SCRIPTS = (
    "Mixed scripts",
    "Digits",
    "Punctuation, symbols, space",
    "Bytes",
    "Special",
)


def vocabulary_overlap(tokenizers: Tokenizers) -> pd.DataFrame:
    """Return a square table: the share of the row's pieces that the column's tokenizer has too.

    Pieces are compared by the text they stand for, so `▁the`, `Ġthe` and WordPiece's `the` are one
    piece. Special and byte-fallback tokens are left out.
    """
    pieces = {name: _learnt_pieces(tok) for name, tok in named_tokenizers(tokenizers).items()}
    shares = [[len(a & b) / max(len(a), 1) for b in pieces.values()] for a in pieces.values()]
    return pd.DataFrame(shares, index=list(pieces), columns=list(pieces))


def vocabulary_scripts(tokenizers: Tokenizers) -> pd.DataFrame:
    """Count each vocabulary's pieces by script: the columns are `tokenizer`, `script`, `pieces`
    and `share`.

    A piece has the Unicode script of its letters and marks. The other groups are "Mixed scripts",
    "Digits", "Punctuation, symbols, space", "Special", and "Bytes" for byte-fallback tokens and
    for pieces that hold part of a character.
    """
    return pd.DataFrame(
        {"tokenizer": name, "script": group, "pieces": count, "share": count / tok.vocab_size}
        for name, tok in named_tokenizers(tokenizers).items()
        for group, count in Counter(_groups(tok)).most_common()
    )


def _learnt_pieces(tok: Tokenizer) -> set[bytes]:
    # WordPiece marks the pieces that go on with a word; the others mark the ones that begin it.
    unmarked = tok.algorithm in ("wordpiece", "word") and not model_of(tok).adds_space
    left_out = tok.special_ids | tok.byte_ids
    pieces = set()
    for token_id, piece in enumerate(tok.vocab):
        if piece and token_id not in left_out:
            content = tok.token_bytes(token_id)
            pieces.add(b" " + content if unmarked and content == piece.encode() else content)
    return pieces


def _groups(tok: Tokenizer) -> list[str]:
    reserved = dict.fromkeys(tok.byte_ids, BYTES) | dict.fromkeys(tok.special_ids, SPECIAL)
    spell = model_of(tok).token_bytes
    return [reserved.get(i) or _group_of(spell(i)) for i in range(tok.vocab_size)]


@lru_cache(200_000)  # rival vocabularies share most of their pieces
def _group_of(piece: bytes) -> str:
    try:
        text = piece.decode()
    except UnicodeDecodeError:
        return BYTES
    scripts = {name for name in map(_script, text) if name}
    if scripts:
        return scripts.pop() if len(scripts) == 1 else MIXED
    return DIGITS if any(character.isnumeric() for character in text) else SIGNS


@cache
def _script(character: str) -> str | None:
    code = script(character)
    if unicodedata.category(character)[0] not in "LM" or code in ("Zyyy", "Zinh", "Zzzz"):
        return None  # not a letter, or one that all scripts share
    return str(script_name(code))
