"""What a tokenizer loses of a text, and what it only normalises.

Losing text is the cheapest way to need few tokens. Folding spaces, case or look-alikes is a choice.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise

import pandas as pd
import regex

from subwordlab.tokenizer import Tokenizer

MOST_LOST = 0.01  # of a group's characters; published models lack a rare one here and there
_nfc = partial(unicodedata.normalize, "NFC")


@dataclass(frozen=True)
class Encoded:
    """Some texts, their ids, and counts of what did not survive. Two of them add up."""

    texts: list[str] = field(default_factory=list)
    ids: list[list[int]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    loss: str = ""  # how it loses text, in the first group where it does

    def __add__(self, other: "Encoded") -> "Encoded":
        counts, loss = self.counts + other.counts, self.loss or other.loss
        return Encoded(self.texts + other.texts, self.ids + other.ids, counts, loss)

    @property
    def changes(self) -> str:
        """Say what does not come back as it was, as in "white space, case in 12% of texts"."""
        kinds = [k for k in ("white space", "case", "look-alikes", "characters") if self.counts[k]]
        share = 1 - self.counts["whole"] / len(self.texts)
        return f"{', '.join(kinds)} in {_percent(share)} of texts" if kinds else ""


def encoded(tok: Tokenizer, texts: list[str], group: str = "") -> Encoded:
    """Encode the texts, and decode them again to see what comes back."""
    rows, unknown, counts = tok.encode(texts), tok.unk_id, Counter[str]()
    for text, ids in zip(map(_nfc, texts), rows, strict=True):
        known = [i for i in ids if i != unknown]
        back = _nfc(tok.decode(known))
        counts.update(unknown=len(ids) - len(known), inked=len("".join(text.split())))
        if back == text:
            counts["whole"] += 1
        else:
            lost = _folded(text) - _folded(back)
            counts["lost"] += lost.total()
            counts.update({_kind(c, lost) for c in Counter(text) - Counter(back) or " "})
    loss = cause_of_loss(counts["lost"] / counts["inked"]) if counts["lost"] > 1 else ""
    return Encoded(texts, rows, counts, f"{loss} in {group}" if loss and group else loss)


def _folded(text: str) -> Counter[str]:
    """Count what a reader would miss. One sign may stand in for another, as " does for “."""
    visible = regex.sub(r"[\s\p{Cc}\p{Cf}]", "", unicodedata.normalize("NFKC", text).casefold())
    return Counter(regex.sub(r"[^\p{L}\p{M}\p{N}]", "*", visible))


def _kind(character: str, lost: Counter[str]) -> str:
    """Say what happened to a character that did not come back."""
    if _folded(character) & lost:
        return "characters"
    if character.isspace():
        return "white space"
    return "case" if character.isupper() else "look-alikes"


def cause_of_loss(lost_rate: float) -> str:
    """Say how much text is lost, or return "" if it is too little to count."""
    return f"{_percent(lost_rate)} of characters lost" if lost_rate > MOST_LOST else ""


def worst_losses(table: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """Return, for each tokenizer in a table that loses text, its worst language and the cause."""
    if not {"tokenizer", "language", "lost_rate"} <= set(table):
        return {}
    rows = table[table["lost_rate"] > MOST_LOST].sort_values("lost_rate").to_dict("records")
    return {row["tokenizer"]: (row["language"], cause_of_loss(row["lost_rate"])) for row in rows}


def _percent(share: float) -> str:
    """Never round to none or all of the text when it is not."""
    if share < 0.001:
        return "under 0.1%"
    return "over 99%" if 0.99 < share < 1 else format(share, ".0%" if share >= 0.1 else ".1%")


def blank_ids(tok: Tokenizer, ids: Iterable[int]) -> set[int]:
    """Return those of the ids that stand for white space alone."""
    return {i for i in set(ids) if not tok.token_bytes(i).strip()}


def cuts(tok: Tokenizer, text: str, ids: list[int], blanks: set[int]) -> list[float]:
    """Return where each token after the first begins. Inside character i is at i + 0.5.

    Tokens in `blanks` are passed over: a space splits no word, and the libraries give an added
    space the span of the letter after it, which would look like a cut inside that letter.
    """
    spans = [span for i, span in zip(ids, tok.spans(text), strict=True) if i not in blanks]
    return [start if start >= end else end - 0.5 for (_, end), (start, _) in pairwise(spans)]
