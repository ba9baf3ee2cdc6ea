"""The tables of the report, as HTML."""

import math
from collections.abc import Iterable
from html import escape
from typing import Any

import pandas as pd

from subwordlab._base import language_name
from subwordlab.metrics import TITLES, gap_text, interval_text

Row = dict[Any, Any]

# For each column: its format, and what it means.
_MEASURES = {
    "tokens_per_word": (".2f", "Tokens over words. Not given for text without spaces."),
    "bytes_per_token": (".2f", "UTF-8 bytes over tokens. More is cheaper."),
    "split_word_rate": (".1%", "The share of words that are cut at least once."),
    "grapheme_cut_rate": (".1%", "The share of cuts that fall inside what reads as one character."),
    "byte_fallback_rate": (".1%", "The share of tokens that are one byte of an unseen character."),
    "unknown_rate": (".1%", "The share of tokens that lose their text."),
    "lost_rate": (".1%", "The share of characters dropped or unknown. Normalising is no loss."),
    "round_trip_rate": (".1%", "The share of texts that decode to what was encoded, in NFC."),
    "vocab_use": (".1%", "The share of the vocabulary that this text uses."),
    "renyi_efficiency": (".3f", "How evenly the tokens are used, from 0 to 1."),
}


def ranking_table(table: pd.DataFrame) -> str:
    judged = bool(table["gap"].notna().any())
    lines = []
    for row in table.to_dict("records"):
        gap = (
            f"{gap_text(row['gap'])}<small>{interval_text(row['gap_low'], row['gap_high'])}</small>"
        )
        cells = [f"{row['tokens']:,}", *[gap] * judged, f"<b>{row['verdict']}</b>{_loss(row, '')}"]
        name = f"{_breakable(row['tokenizer'])}<small>{row['vocab_size']:,} pieces</small>"
        own = "".join(f"<td>{cell}</td>" for cell in cells)
        lines.append(f'<tr class="{_mark(row)}"><th scope="row">{name}</th>{own}</tr>')
    head = ["Tokens", *["Gap to the best<small>95% interval</small>"] * judged, "Verdict"]
    return _table("ranking", head, lines)


def by_group(table: pd.DataFrame, names: list[str], figure: str) -> str:
    """Return a row for each group and a column for each tokenizer, with the gap or the premium."""
    lines = []
    for group, own in table.groupby("language", sort=False):
        rows, cells = {row["tokenizer"]: row for row in own.to_dict("records")}, []
        for row in map(rows.__getitem__, names):
            main = row["verdict"] if _mark(row) == "winner" else gap_text(row["gap"])
            main = f"{row['premium']:.2f}×".replace("nan×", "–") if figure == "premium" else main
            mark = _mark(row) if figure == "gap" or row["loss"] else ""
            tokens = f"<small>{row['tokens']:,} tokens</small>"
            cells.append(_named_cell(row["tokenizer"], f"{main}{tokens}{_loss(row)}", mark))
        count = int(own["documents"].iloc[0])
        too_few = ", too few to rank" * bool(own["gap"].isna().all() and table["gap"].notna().any())
        amount = f"<small>{count:,} text{'s' * (count != 1)}{too_few}</small>"
        title = f'<th scope="row">{escape(language_name(str(group)))}{amount}</th>'
        lines.append(f"<tr>{title}{''.join(cells)}</tr>")
    return _table(figure, map(_breakable, names), lines)


def measures_table(table: pd.DataFrame) -> str:
    """Return every measure and its meaning, folded away."""
    lines = []
    for language, rows in table.groupby("language", sort=False):
        lines.append(f'<tr class="language"><th>{escape(language_name(str(language)))}</th></tr>')
        for row in rows.to_dict("records"):
            cells = "".join(
                _named_cell(TITLES[name], _number(row[name], form))
                for name, (form, _) in _MEASURES.items()
            )
            lines.append(
                f'<tr><th scope="row">{escape(row["tokenizer"])}{_loss(row)}</th>{cells}</tr>'
            )
    meanings = "".join(f"<dt>{TITLES[c]}</dt><dd>{text}</dd>" for c, (_, text) in _MEASURES.items())
    measures = _table("measures", (TITLES[name] for name in _MEASURES), lines)
    return f"<details><summary>More measures</summary>{measures}<dl>{meanings}</dl></details>"


def scripts_table(table: pd.DataFrame) -> str:
    """Return each script's share of each vocabulary. Those under 0.5% of each share a row."""
    shares = table.pivot_table("share", "script", "tokenizer", fill_value=0, sort=False)
    is_rare = shares.max(axis=1) < 0.005
    shares = pd.concat([shares[~is_rare], shares[is_rare].sum().to_frame("Others").T])
    lines = []
    for name, row in shares.iterrows():
        cells = "".join(
            _named_cell(tokenizer, f'{_number(share, ".1%")} <meter value="{share:.3f}"></meter>')
            for tokenizer, share in row.items()
        )
        lines.append(f'<tr><th scope="row">{name}</th>{cells}</tr>')
    return _table("gap scripts", map(_breakable, shares), lines)


def _table(kind: str, head: Iterable[str], lines: list[str]) -> str:
    titles = "".join(f'<th scope="col">{title}</th>' for title in head)
    return (
        f'<div class="scroll" tabindex="0"><table class="{kind}"><thead><tr><td></td>{titles}</tr>'
        f"</thead><tbody>{''.join(lines)}</tbody></table></div>"
    )


def _breakable(name: str) -> str:
    return escape(name).replace("/", "/<wbr>").replace("_", "_<wbr>")


def _named_cell(column: str, content: str, mark: str = "") -> str:
    """A cell carries its column's name, to show it on a screen too narrow for columns."""
    return f'<td class="{mark}" data-column="{escape(column)}"><span>{content}</span></td>'


def _mark(row: Row) -> str:
    return "lossy" if row["loss"] else "winner" if row["verdict"] in ("best", "tie") else ""


def _loss(row: Row, label: str = "loses text: ") -> str:
    if row["loss"]:
        return f'<small class="loss">{label}{escape(row["loss"])}</small>'
    return f"<small>changes {row['changes']}</small>" if row["changes"] and not label else ""


def _number(value: float, form: str) -> str:
    """Format a measure, but never round a rate to none or all of the text when it is not."""
    shown = "–" if math.isnan(value) else format(value, form)
    if value not in (0, 1):
        return {"0.0%": "&lt; 0.1%", "100.0%": "&gt; 99.9%"}.get(shown, shown)
    return shown
