"""Encode texts and decode them again, to see what a tokenizer loses and what it only normalises.

Losing text is the cheapest way to need few tokens. Folding spaces, case or look-alikes is a choice.
"""

import unicodedata
from array import array
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import chain, product

import numpy as np
import pandas as pd
import regex

from subwordlab.chores.languages import language_name
from subwordlab.tokenizer import Tokenizer

MOST_LOST = 0.01  # of a group's characters; published models lack a rare one here and there
_UNSEEN, _SIGN = regex.compile(r"[\s\p{Cc}\p{Cf}]"), regex.compile(r"[^\p{L}\p{M}\p{N}]")


@dataclass
class Encoded:
    """What one tokenizer makes of some texts."""

    tok: Tokenizer
    texts: list[str]
    ids: list[list[int]]
    uses: Counter[int]  # how often each id occurs
    pieces: dict[int, bytes]  # what each of those stands for
    # How many "texts" there are, how many come back "unchanged" and how many with each kind of
    # change; the "unknown" tokens; the "length" without white space, and the characters "lost".
    counts: Counter[str]
    loss: str  # how much text is lost, or "" if too little to count
    # If they were asked for: where each token but a text's first begins, in order. Places are those
    # in the texts joined by tabs, and inside character i is at i + 0.5.
    cuts: np.ndarray


Encodings = dict[str, dict[str, Encoded]]  # by tokenizer, and then by language or other group


def encoded(tok: Tokenizer, texts: list[str], group: str = "", with_cuts: bool = False) -> Encoded:
    """Encode the texts, and count what does not come back. A loss names the `group`."""
    rows, places, unknown = [], array("i"), tok.unk_id
    if with_cuts:
        for ids, spans in tok.ids_and_spans(texts):
            rows.append(ids)
            places.fromlist([*chain(*spans)])
    else:
        rows = tok.encode(texts)
    tokens = np.fromiter(chain(*rows), int)
    uses = Counter(dict(np.transpose(np.unique_counts(tokens)).tolist()))
    known = [[i for i in ids if i != unknown] for ids in rows] if unknown in uses else rows
    counts = Counter(texts=len(texts), unknown=uses[unknown])
    for given, back in zip(texts, tok.decode_many(known), strict=True):
        text = unicodedata.normalize("NFC", given)
        bare = "".join(text.split())
        counts["length"] += len(bare)
        if back in (given, text) or (back := unicodedata.normalize("NFC", back)) == text:
            counts["unchanged"] += 1
        else:
            lost = Counter[str]()
            if "".join(back.split()) != bare:  # more than white space has changed
                lost = Counter(_folded(text)) - Counter(_folded(back))
            counts["lost"] += lost.total()
            # If every character is still there, then white space was added.
            missing = Counter(text) - Counter(back) or " "
            counts.update({_kind_of_change(character, lost) for character in missing})
    loss = ""
    if counts["lost"] > max(1, MOST_LOST * counts["length"]):
        loss = f"{percent(counts['lost'] / counts['length'])} of characters lost"
        if group:
            loss += f" in {language_name(group)}"
    pieces = {i: tok.token_bytes(i) for i in uses}
    cuts = _cuts(texts, rows, tokens, places, pieces) if with_cuts else np.empty(0)
    return Encoded(tok, texts, rows, uses, pieces, counts, loss, cuts)


def _cuts(
    texts: list[str],
    rows: list[list[int]],
    tokens: np.ndarray,
    places: "array[int]",
    pieces: dict[int, bytes],
) -> np.ndarray:
    """Find the `cuts` of `Encoded`. The `places` are each token's start and end, in its text.

    Tokens of white space are passed over: a space splits no word, and the libraries give an added
    space the span of the letter after it, which would look like a cut inside that letter.
    """
    blanks = [i for i in pieces if not pieces[i].strip()]
    shown = np.isin(tokens, blanks, invert=True)
    origins = np.cumsum([0] + [len(text) + 1 for text in texts])
    origin = origins[:-1].repeat(list(map(len, rows)))[shown]  # of each token's text
    starts, ends = np.reshape(places, (-1, 2))[shown].T + origin
    cuts = np.maximum(starts[1:], ends[:-1] - 0.5)
    return np.sort(cuts[origin[1:] == origin[:-1]])


def encode_groups(
    tokenizers: dict[str, Tokenizer], texts: dict[str, list[str]], with_cuts: bool = True
) -> Encodings:
    """Encode each group apart, so that a loss in a small one is not hidden by a large one."""

    def encode(group: str, name: str) -> Encoded:
        return encoded(tokenizers[name], texts[group], group if len(texts) > 1 else "", with_cuts)

    # While a library encodes one group, Python counts another. After a fault or Ctrl-C, `map`
    # drops what has not begun.
    pairs = list(product(texts, tokenizers))
    results = ThreadPoolExecutor(2).map(lambda pair: encode(*pair), pairs)
    done = dict(zip(pairs, results, strict=True))
    return {name: {group: done[group, name] for group in texts} for name in tokenizers}


def _folded(text: str) -> str:
    """Keep what a reader would miss. One sign may stand in for another, as " does for “."""
    return "".join(map(_as_seen, unicodedata.normalize("NFKC", text).casefold()))


@cache
def _as_seen(character: str) -> str:
    return _SIGN.sub("*", _UNSEEN.sub("", character))


_folded_character = cache(_folded)


def _kind_of_change(character: str, lost: Counter[str]) -> str:
    """Say what happened to a character that did not come back."""
    if not lost.keys().isdisjoint(_folded_character(character)):
        return "characters"
    if character.isspace():
        return "white space"
    if character.isupper() and unicodedata.is_normalized("NFKC", character):  # not Ⅱ or Ａ
        return "case"
    return "look-alikes"


def changes(counts: Counter[str]) -> str:
    """Say what does not come back as it was, as in "white space, case in 12% of texts"."""
    kinds = [k for k in ("white space", "case", "look-alikes", "characters") if counts[k]]
    share = 1 - counts["unchanged"] / counts["texts"]
    return f"{', '.join(kinds)} in {percent(share)} of texts" if kinds else ""


def worst_losses(table: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """Return, for each tokenizer in a table that loses text, its worst language and how much."""
    if not {"tokenizer", "language", "lost_rate"} <= set(table):
        return {}
    lossy = table[table["lost_rate"] > MOST_LOST].sort_values("lost_rate")  # so the worst is last
    return {
        row.tokenizer: (row.language, f"{percent(row.lost_rate)} of characters lost")
        for row in lossy.itertuples()
    }


def percent(share: float) -> str:
    """Write a share, but never round it to none or all when it is not.

    >>> percent(0.0001), percent(0.017), percent(0.25), percent(0.999)
    ('under 0.1%', '1.7%', '25%', 'over 99%')
    """
    if 0 < share < 0.001:
        return "under 0.1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.1%}" if share < 0.1 else f"{share:.0%}"
