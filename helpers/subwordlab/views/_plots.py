"""Charts of the tables that `subwordlab.metrics` returns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from subwordlab._base import LabError, warn
from subwordlab.metrics import NOT_SCRIPTS, worst_losses
from subwordlab.views._chart import (
    COLOURS,
    INK,
    MUTED,
    check_table,
    labels,
    line_style,
    new_chart,
    tidy,
)

_HEADING: dict[str, Any] = {"size": 10.5, "weight": "bold", "color": INK}
_LOSSY: dict[str, Any] = {"hatch": "////", "edgecolor": "white", "alpha": 0.55}

TITLES = {
    "vocab_size": "Vocabulary size",
    "tokens": "Tokens",
    "tokens_per_word": "Tokens per word",
    "bytes_per_token": "Bytes per token",
    "split_word_rate": "Words split",
    "unknown_rate": "Unknown tokens",
    "byte_fallback_rate": "Byte-fallback tokens",
    "round_trip_rate": "Texts that round-trip",
    "lost_rate": "Characters lost",
    "grapheme_cut_rate": "Cuts inside a grapheme",
    "vocab_use": "Vocabulary used",
    "renyi_efficiency": "Rényi efficiency",
    "premium": "Premium",
    "precision": "Morpheme precision",
    "recall": "Morpheme recall",
    "f1": "Morpheme F1",
}


def plot_metrics(table: pd.DataFrame, *, measures: str | Sequence[str] | None = None) -> Figure:
    """Draw a table of `evaluate` or `morpheme_scores` as bars, with a panel for each language.

    `measures` names the columns to draw. The default is tokens per word and the premium, or F1.
    """
    keys = ["tokenizer", "language"]
    check_table(table, "evaluate or morpheme_scores", keys)
    usual = [name for name in ("tokens_per_word", "premium", "f1") if name in table]
    usual = [_drawable(table, name) for name in usual]
    chosen = [measures] if isinstance(measures, str) else list(measures or usual or ["tokens"])
    check_table(table, "evaluate or morpheme_scores", keys, chosen)
    names, languages = (
        labels(table["tokenizer"], "tokenizer"),
        labels(table["language"], "language"),
    )
    columns = min(len(languages), 4)
    bands = -(-len(languages) // columns)
    figure = new_chart(
        max(6.5, 0.085 * max(map(len, names.values())) + 2.4 * columns + 0.4),
        0.7 + len(chosen) * bands * (0.7 + 0.29 * len(names)),
        _title(table, chosen[0]) if len(chosen) == 1 else "Tokenizers, language by language",
        table,
    )
    grid = figure.subplots(len(chosen) * bands, columns, squeeze=False, sharey=True)
    for measure, panels in zip(chosen, grid.reshape(len(chosen), -1), strict=True):
        values = table.pivot(index="tokenizer", columns="language", values=measure)
        for spare in panels[len(languages) :]:
            spare.set_visible(False)
        for number, (language, axes) in enumerate(zip(languages, panels, strict=False)):
            row = values[language].reindex(list(names))
            bars = axes.barh(
                range(len(row)), row.fillna(0), 0.7, color=COLOURS[number % len(COLOURS)]
            )
            lossy = worst_losses(table[table["language"] == language])
            for name, bar in zip(names, bars, strict=True):
                bar.set(**_LOSSY if name in lossy else {})
            texts = [_shown(row[name], measure) + " †" * (name in lossy) for name in names]
            axes.bar_label(bars, texts, padding=3, size=9, color=INK)
            axes.set(xlim=(0, 1.3 * (table[measure].fillna(0).max() or 1)), xticks=[])
            axes.set_title(languages[language], loc="left", size=9.5, color=MUTED, pad=4)
            if number == 0 and len(chosen) > 1:
                place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
                axes.annotate(_title(table, measure), (0, 1), (0, 19), **place, **_HEADING)
            tidy(axes)
            axes.spines["left"].set(visible=True, color=MUTED)
    grid[0, 0].set_yticks(range(len(names)), list(names.values()))
    grid[0, 0].set_ylim(len(names) - 0.5, -0.5)
    return figure


def plot_overlap(table: pd.DataFrame) -> Figure:
    """Draw the table of `vocabulary_overlap` as a heat map."""
    check_table(table, "vocabulary_overlap", [])
    if list(table.index) != list(table.columns):
        raise LabError("This chart draws the table that vocabulary_overlap returns. Give it that.")
    names = list(labels(table.index, "tokenizer").values())
    margin = 0.085 * max(map(len, names))
    figure = new_chart(
        max(6.5, 1 + margin + 0.85 * len(names)),
        0.9 + margin / 2 + 0.48 * len(names),
        "Share of the row's pieces that the column has too",
        table,
    )
    axes = figure.subplots()
    shares = table.to_numpy(float)
    others = np.ma.masked_array(shares, np.eye(len(names), dtype=bool))
    axes.pcolormesh(others, cmap="Blues", vmin=0, vmax=1, edgecolors="white", linewidth=2)
    for (row, column), share in np.ndenumerate(shares):
        text, ink = ("–", MUTED) if row == column else (f"{share:.0%}", INK)
        text = ">99%" if text == "100%" and share < 1 else text
        ink = "white" if share > 0.65 and row != column else ink
        axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=10, color=ink)
    middles = np.arange(len(names)) + 0.5
    axes.set_xticks(middles, names, rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, names)
    axes.invert_yaxis()
    tidy(axes)
    return figure


def plot_scripts(table: pd.DataFrame) -> Figure:
    """Draw the table of `vocabulary_scripts` as stacked bars.

    Up to six scripts get a colour: those with the largest share of any one vocabulary.
    """
    check_table(table, "vocabulary_scripts", ["tokenizer", "script"], ["share"])
    names = labels(table["tokenizer"], "tokenizer")
    shares = table.pivot(index="tokenizer", columns="script", values="share")
    shares = shares.reindex(list(names)).fillna(0)
    largest = shares.drop(columns=list(NOT_SCRIPTS), errors="ignore").max().nlargest(6)
    scripts = list(largest.index[largest >= 0.005])
    # The order of English, Korean and Bengali in the other charts, so that the colours agree.
    scripts.sort(key=lambda name: (name != "Latin", name != "Hangul", name != "Bengali"))
    _, digits, signs, byte_pieces, special = NOT_SCRIPTS
    rest = [name for name in shares if name not in (*scripts, digits, signs, byte_pieces, special)]
    groups = [(name, [name], colour, "") for name, colour in zip(scripts, COLOURS, strict=False)]
    groups += [
        ("Other and mixed scripts", rest, "#8c959f", ""),
        ("Digits, signs, special", [digits, signs, special], "#d8dee4", ""),
        ("Bytes", [byte_pieces], "#eef1f4", "////"),
    ]
    figure = new_chart(9.5, 1.4 + 0.42 * len(names), "What each vocabulary is spent on", table)
    axes = figure.subplots()
    left = np.zeros(len(names))
    for label, members, colour, hatch in groups:
        widths = shares.reindex(columns=members, fill_value=0).sum(axis=1).to_numpy(float)
        if not widths.any():
            continue
        edge = "#afb8c1" if hatch else "white"
        look: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": edge}
        bars = axes.barh(range(len(names)), widths, 0.76, left, label=label, **look)
        texts = [_segment_label(label if label in scripts else "", width) for width in widths]
        ink = "white" if colour == COLOURS[0] else "black"
        axes.bar_label(bars, texts, label_type="center", size=9, color=ink)
        left += widths
    axes.set_yticks(range(len(names)), list(names.values()))
    axes.set(xlim=(0, 1.002), ylim=(len(names) - 0.5, -0.5), xticks=[])
    axes.legend(loc="upper left", bbox_to_anchor=(-0.01, 0), ncols=5, frameon=False, fontsize=9,
                handlelength=1.2, columnspacing=1.2)  # fmt: skip
    tidy(axes)
    return figure


def plot_sweep(table: pd.DataFrame, *, measure: str = "tokens_per_word") -> Figure:
    """Draw the table of `size_sweep`: a measure against the size that each model really has."""
    check_table(table, "size_sweep", ["tokenizer", "language", "asked_size"], [measure])
    measure = _drawable(table, measure)
    names, languages = (
        labels(table["tokenizer"], "tokenizer"),
        labels(table["language"], "language"),
    )
    columns = min(len(languages), 3)
    rows = -(-len(languages) // columns)
    title = f"{_title(table, measure)} as the vocabulary grows"
    figure = new_chart(max(6.5, 3.2 * columns), 0.9 + 2.8 * rows, title, table)
    panels = figure.subplots(rows, columns, squeeze=False, sharey=True).ravel()
    for spare in panels[len(languages) :]:
        spare.set_visible(False)
    ticks = sorted(set(table["asked_size"]))
    ticks = ticks[:: -(-len(ticks) // 6)]
    for (language, heading), axes in zip(languages.items(), panels, strict=False):
        for number, (name, label) in enumerate(names.items()):
            line = table[(table["tokenizer"] == name) & (table["language"] == language)]
            line = line.sort_values("vocab_size")
            axes.plot(line["vocab_size"], line[measure], label=label, **line_style(number))
        axes.set_xscale("log")
        axes.set_xticks(ticks, [f"{t / 1000:.3g}k" if t >= 1000 else str(t) for t in ticks])
        axes.minorticks_off()
        axes.set_title(heading, loc="left", size=10, color=INK)
        axes.set_xlabel("Vocabulary size (log scale)", size=9.5, color=MUTED)
        tidy(axes, grid=True)
    _scale(panels[0], table, measure)
    lines = panels[0].get_lines()
    panels[0].legend(lines, names.values(), frameon=False, fontsize=9, labelcolor=INK)
    return figure


def plot_mix(table: pd.DataFrame, *, measure: str = "tokens_per_word") -> Figure:
    """Draw the table of `language_mix`: what each language pays as one language's share grows."""
    check_table(table, "language_mix", ["varied", "share", "language"], [measure])
    measure = _drawable(table, measure)
    if table["varied"].nunique() > 1:
        raise LabError("The table varies several languages. Draw one of them at a time.")
    languages = labels([*table["language"], *table["varied"]], "language")
    figure = new_chart(7.5, 4.2, "What each language pays as the mix changes", table)
    axes = figure.subplots()
    for number, (language, line) in enumerate(table.groupby("language", sort=False)):
        line = line.sort_values("share")
        axes.plot(line["share"], line[measure], label=languages[language], **line_style(number))
    varied = languages[table["varied"].iloc[0]]
    axes.set_xlabel(f"Share of {varied} in the training text, by bytes", size=9.5, color=MUTED)
    axes.set_ylabel(_title(table, measure), size=9.5, color=MUTED)
    axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    _scale(axes, table, measure)
    axes.legend(frameon=False, fontsize=9.5, labelcolor=INK)
    tidy(axes, grid=True)
    return figure


def _drawable(table: pd.DataFrame, measure: str) -> str:
    """Text without spaces has no tokens per word, so its charts show the bytes in a token."""
    if measure == "tokens_per_word" and "bytes_per_token" in table and table[measure].isna().any():
        warn("Some of the text has no spaces, so the chart shows bytes per token, not words.")
        return "bytes_per_token"
    return measure


def _scale(axes: Axes, table: pd.DataFrame, measure: str) -> None:
    """Start from zero, so that a small difference looks small."""
    top = table[measure].fillna(0).max() or 1
    axes.set_ylim(0, 1.08 * top)
    if _is_rate(measure):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif top >= 1000:
        axes.yaxis.set_major_formatter("{x:,.0f}")


def _title(table: pd.DataFrame, measure: str) -> str:
    reference = table.attrs.get("reference")
    if measure == "premium" and reference:
        return f"Premium over {labels([reference], 'language')[reference]}"
    return TITLES.get(measure) or labels([measure], "measure")[measure]


def _is_rate(measure: str) -> bool:
    return measure.endswith("_rate") or measure == "vocab_use"


def _shown(value: float, measure: str) -> str:
    if pd.isna(value):
        return "n/a"
    if _is_rate(measure):
        return "<0.1%" if 0 < value < 0.0005 else f"{value:.1%}"
    if measure == "premium":
        return f"{value:.2f}×"
    return f"{value:,.0f}" if measure in ("tokens", "vocab_size", "words") else f"{value:.2f}"


def _segment_label(name: str, share: float) -> str:
    if name and share > 0.013 * (len(name) + 5):
        return f"{name} {share:.0%}"
    return f"{share:.0%}" if share >= 0.045 else ""
