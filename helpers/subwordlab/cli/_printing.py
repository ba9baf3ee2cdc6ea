"""Tokens and comparisons, laid out for a terminal."""

import math
import textwrap
from typing import TYPE_CHECKING, Any

from subwordlab import metrics
from subwordlab._base import display_path, language_name, printable

if TYPE_CHECKING:
    import pandas as pd

    from subwordlab.tokenizer import Tokenizer

_WIDTH = 100


def shown(text: str) -> str:
    """Keep a text on one line, and its control characters away from the terminal."""
    return printable(text).replace("\n", "\\n")


def print_tokens(tokenizers: dict[str, "Tokenizer"], text: str) -> None:
    width = max(map(len, tokenizers))
    for name, model in tokenizers.items():
        pieces, loss = model.tokenize(text, readable=True), metrics.encoded(model, [text]).loss
        flag = [f"(loses text: {loss})"] if loss else []
        print(f"{name:<{width}} {len(pieces):>4} ", *map(shown, pieces), *flag)


def print_comparison(comparison: "metrics.Comparison", text: str | None) -> None:
    """Print the verdict, what it rests on, the figures, and how to load the first model."""
    for paragraph in (comparison.verdict, metrics.ONE_MEASURE, *comparison.cautions):
        _say(paragraph)
    print()
    _print_table(comparison.ranking, ["tokenizer", "pieces", "tokens", "gap", "95% interval"])
    print()
    _say(f"Scored on: {comparison.basis}")
    for label, value in comparison.training:
        _say(f"{label}: {value}")
    print()
    for card in comparison.models:
        _say(f"{card.name}: {card.meaning}.")
        if card.source and card.source != card.name:
            print(f"  {shown(display_path(card.source))}")
    first = next(c for c in comparison.models if c.name == comparison.ranking["tokenizer"][0])
    print(f"\nTo load {shown(first.name)}:\n{textwrap.indent(first.load or '', '  ')}")
    usual = ["group", "tokenizer", "tokens", "gap"]
    if comparison.groups is not None:
        print(f"\n{metrics.WITHIN_GROUPS}")
        _print_table(comparison.groups, [*usual, "tokens/word", "bytes/token"])
    if comparison.premiums is not None:
        base = language_name(comparison.premiums.attrs["reference"])
        print(f"\nA premium is a language's tokens over those of {shown(base)}, for the same text.")
        _print_table(comparison.premiums, [*usual, "premium"])
    if text is not None:
        print()
        print_tokens(comparison.tokenizers, text)


def _say(paragraph: str) -> None:
    options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    print(textwrap.fill(shown(paragraph), _WIDTH, subsequent_indent="  ", **options))


def _cells(row: dict[Any, Any]) -> dict[str, str]:
    def number(name: str) -> str:
        return "" if math.isnan(value := row.get(name, math.nan)) else f"{value:.2f}"

    return {
        "group": language_name(row.get("language", "")),
        "tokenizer": row["tokenizer"],
        "pieces": f"{row['vocab_size']:,}",
        "tokens": f"{row['tokens']:,}",
        "gap": metrics.gap_text(row["gap"]),
        "95% interval": metrics.interval_text(row["gap_low"], row["gap_high"]),
        "tokens/word": number("tokens_per_word"),
        "bytes/token": number("bytes_per_token"),
        "premium": number("premium"),
        "verdict": row["verdict"] + f": {row['loss']}" * bool(row["loss"]),
    }


def _print_table(table: "pd.DataFrame", columns: list[str]) -> None:
    """Print the columns that have anything in them, and the verdict."""
    rows, lines = [_cells(row) for row in table.to_dict("records")], []
    for name in [*columns, "verdict"]:
        if any(cells := [shown(row[name]) for row in rows]):
            align = str.ljust if name in ("group", "tokenizer", "verdict") else str.rjust
            width = max(map(len, [name, *cells]))
            lines.append([align(cell, width) for cell in [name, *cells]])
    for line in zip(*lines, strict=True):
        print("  ".join(line).rstrip())
