"""What a tokenizer loses of a text. Losing text is the cheapest way to need few tokens."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from subwordlab.tokenizer import Tokenizer

_RATES = ("unknown_rate", "lost_rate", "round_trip_rate")


@dataclass(frozen=True)
class Encoded:
    """Some texts, their ids, and counts of what did not survive. Two of them add up."""

    texts: list[str] = field(default_factory=list)
    ids: list[list[int]] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def __add__(self, other: "Encoded") -> "Encoded":
        return Encoded(self.texts + other.texts, self.ids + other.ids, self.counts + other.counts)

    @property
    def rates(self) -> dict[str, float]:
        """The shares of tokens unknown, of characters lost, and of texts that round-trip."""
        return {
            "unknown_rate": self.counts["unknown"] / max(sum(map(len, self.ids)), 1),
            "lost_rate": self.counts["lost"] / max(self.counts["characters"], 1),
            "round_trip_rate": self.counts["whole"] / len(self.ids),
        }


def encoded(tok: Tokenizer, texts: list[str]) -> Encoded:
    """Encode the texts, and decode them again to see what comes back."""
    result, unknown = Encoded(texts, tok.encode(texts)), tok.unk_id
    for text, ids in zip(map(_nfc, texts), result.ids, strict=True):
        known = [i for i in ids if i != unknown]
        back, inked = _nfc(tok.decode(known)), "".join(text.split())
        lost = 0 if back == text else (Counter(inked) - Counter(back)).total()
        result.counts.update(unknown=len(ids) - len(known), lost=lost, characters=len(inked))
        result.counts["whole"] += back == text
    return result


def cause_of_loss(rates: Mapping[Any, Any]) -> str:
    """Say how a row of `evaluate` loses text, or return "" if it loses none."""
    shares = {
        "unknown tokens": rates["unknown_rate"],
        "of characters lost or changed": rates["lost_rate"],
        "failed round trips": 1 - rates["round_trip_rate"],
    }
    causes = [f"{_percent(share)} {what}" for what, share in shares.items() if share]
    only_spacing = causes and not (rates["unknown_rate"] or rates["lost_rate"])
    return ", ".join(causes) + " (white space changes)" * bool(only_spacing)


def loss_on(tok: Tokenizer, texts: list[str]) -> str:
    """Say how a tokenizer loses some of these texts, or return ""."""
    return cause_of_loss(encoded(tok, texts).rates)


def worst_losses(table: pd.DataFrame) -> dict[str, tuple[str, str]]:
    """Return, for each tokenizer in a table that loses text, its worst language and the cause."""
    if not {"tokenizer", "language", *_RATES} <= set(table):
        return {}
    rows = table.sort_values(list(_RATES), ascending=[True, True, False]).to_dict("records")
    return {r["tokenizer"]: (r["language"], cause) for r in rows if (cause := cause_of_loss(r))}


def _percent(share: float) -> str:
    """Never round to none or all of the text when it is not."""
    if share < 0.001:
        return "under 0.1%"
    return "over 99%" if 0.99 < share < 1 else format(share, ".0%" if share >= 0.1 else ".1%")


def _nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)
