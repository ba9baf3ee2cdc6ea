"""How the charts name a measure, and write its values."""

import pandas as pd

from subwordlab._base import warn
from subwordlab.metrics import TITLES
from subwordlab.views._chart import labels


def drawable(table: pd.DataFrame, measure: str) -> str:
    """Text without spaces has no tokens per word, so its charts show the bytes in a token."""
    if measure == "tokens_per_word" and "bytes_per_token" in table and table[measure].isna().any():
        warn("Some of the text has no spaces, so the chart shows bytes per token, not words.")
        return "bytes_per_token"
    return measure


def title_of(table: pd.DataFrame, measure: str) -> str:
    reference = table.attrs.get("reference")
    if measure == "premium" and reference:
        return f"Premium over {labels([reference], 'language')[reference]}"
    return TITLES.get(measure) or labels([measure], "measure")[measure]


def is_rate(measure: str) -> bool:
    return measure.endswith("_rate") or measure == "vocab_use"


def shown(value: float, measure: str) -> str:
    if pd.isna(value):
        return "n/a"
    if is_rate(measure):
        return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"
    if measure == "premium":
        return f"{value:.2f}×"
    return f"{value:,.0f}" if measure in ("tokens", "vocab_size", "words") else f"{value:.2f}"
