"""Charts with a row for each tokenizer. Where room is short, a name stands above its row."""

import re
import textwrap
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from subwordlab._base import LabError
from subwordlab.metrics import NOT_SCRIPTS, worst_losses
from subwordlab.views._chart import (
    LETTER,
    MUTED,
    ON_COLOUR,
    WIDE,
    Chart,
    check_table,
    colour,
    extremes,
    labels,
    new_chart,
)
from subwordlab.views._measures import drawable, shown, title_of

_DIGIT = 7.7  # pixels
_LINE = 15


class _Rows:
    """The rows of a chart `width` pixels wide, whose marks are `thick` pixels high."""

    def __init__(self, names: Iterable[str], width: int, thick: int) -> None:
        self.names = list(names)
        margin = LETTER * max(map(len, self.names)) + 12
        self._above = width < WIDE or margin > width / 3
        self.room = width - 10 - margin * (not self._above)
        self._pitch = thick + (23 if self._above else 6)
        self.height, self.thickness = self._pitch * len(self.names), thick / self._pitch

    def frame(self, axes: Axes, *, named: bool = True) -> None:
        top = -self.thickness / 2 - (20 if self._above else 3) / self._pitch
        axes.set(ylim=(top + len(self.names), top), xticks=[], yticks=[], frame_on=False)
        axes.grid(False)
        if named and self._above:
            for row, name in enumerate(self.names):
                baseline = row - self.thickness / 2 - 5 / self._pitch
                axes.text(0, baseline, name, in_layout=False)
        elif named:
            axes.set_yticks(range(len(self.names)), self.names)


def plot_metrics(table: pd.DataFrame, *, measures: str | Sequence[str] | None = None) -> Figure:
    """Draw a table of `evaluate` or `morpheme_scores` as bars, with a panel for each language.

    `measures` names the columns to draw. The default is tokens per word and the premium, or F1.
    """
    keys = ["tokenizer", "language"]
    check_table(table, "evaluate or morpheme_scores", keys)
    usual = [name for name in ("tokens_per_word", "premium", "f1") if name in table]
    usual = [drawable(table, name) for name in usual]
    chosen = [measures] if isinstance(measures, str) else list(measures or usual or ["tokens"])
    check_table(table, "evaluate or morpheme_scores", keys, chosen)
    return _metrics(table.copy(), chosen, WIDE)


def _metrics(table: pd.DataFrame, measures: list[str], width: int) -> Chart:
    names, languages = (labels(table[kind], kind) for kind in ("tokenizer", "language"))
    rows, several = _Rows(names.values(), width, 14), len(measures) > 1
    widest = max(len(shown(table[measure].max(), measure)) for measure in measures)
    label = _DIGIT * (widest + 1.5 * bool(worst_losses(table))) + 6
    bands = -(-len(languages) // max(1, min(4, int(rows.room / (label + 48)))))
    columns = -(-len(languages) // bands)
    panel = rows.room / columns - 10
    headings = {key: textwrap.fill(text, int(panel / LETTER)) for key, text in languages.items()}
    band = rows.height + 14 + _LINE * max(text.count("\n") + 1 for text in headings.values())
    title = "Tokenizers, language by language" if several else title_of(table, measures[0])
    findings = []
    with new_chart(width, len(measures) * (bands * band + 30 * several), title, table) as figure:
        parts = figure.subfigures(len(measures), squeeze=False).flat
        for measure, part in zip(measures, parts, strict=True):
            if several:
                part.suptitle(title_of(table, measure), x=4 / width, ha="left", size=10)
            grid, top = part.add_gridspec(bands, columns), table[measure].fillna(0).max() or 1
            for number, (language, heading) in enumerate(headings.items()):
                axes = part.add_subplot(grid[number], xlim=(0, top * panel / (panel - label)))
                own = table[table["language"] == language]
                values = own.set_index("tokenizer")[measure].reindex(list(names))
                _bars(axes, values, measure, worst_losses(own), colour(number), rows.thickness)
                axes.set_title(heading, size=9, weight="normal", color=MUTED, pad=3)
                rows.frame(axes, named=number % columns == 0)
                named = {names[name]: value for name, value in values.items()}
                ends = extremes(named, partial(shown, measure=measure))
                findings.append(f"{title_of(table, measure)}, {languages[language]}: {ends}.")
    figure.set_label(" ".join(["A bar for each tokenizer.", *findings]))
    figure.redraw = partial(_metrics, table, measures)
    return figure


def _bars(
    axes: Axes, values: pd.Series, measure: str, lossy: Iterable[Hashable], ink: str, thick: float
) -> None:
    bars = axes.barh(range(len(values)), values.fillna(0), thick, facecolor=ink)
    for name, bar in zip(values.index, bars, strict=True):
        if name in lossy:
            bar.set(facecolor=(ink, 0.25), edgecolor=ink, hatch="////", linewidth=0.8)
    texts = [shown(value, measure) + " †" * (name in lossy) for name, value in values.items()]
    axes.bar_label(bars, texts, padding=3, in_layout=False)


def plot_overlap(table: pd.DataFrame) -> Figure:
    """Draw the table of `vocabulary_overlap` as a heat map."""
    check_table(table, "vocabulary_overlap", [])
    if list(table.index) != list(table.columns):
        raise LabError("This chart draws the table that vocabulary_overlap returns. Give it that.")
    return _overlap(table.copy(), max(WIDE, 200 + 42 * len(table)))


def _overlap(table: pd.DataFrame, width: int) -> Chart:
    names = list(labels(table.index, "tokenizer").values())
    rows = _Rows(names, width, 28)
    heads = [re.findall(r"[^\s_/]+[_/]?", name) or [name] for name in names]
    longest = max(len(word) for words in heads for word in words)
    if LETTER * longest + 4 > rows.room / len(names) or max(map(len, heads)) > 3:
        heads = [[str(number)] for number in range(1, len(names) + 1)]
        rows = _Rows((f"{n}  {name}" for n, name in enumerate(names, 1)), width, 28)
    cell, pairs = rows.room / len(names), {}
    title = "Share of the row's pieces that the column has too"
    with new_chart(width, rows.height + 18 + _LINE * max(map(len, heads)), title, table) as figure:
        axes = figure.subplots()
        for (row, column), share in np.ndenumerate(table.to_numpy(float)):
            text, fill = "–", ("black", 0.04)
            if row != column and np.isfinite(share):
                text, fill = _percent(share), (colour(0), 0.04 + 0.7 * share)
                pairs[f"{names[row]} in {names[column]}"] = share
            axes.barh(row, 1 - 4 / cell, rows.thickness, column, facecolor=fill)
            if cell >= 26:
                text = text if cell >= 42 else text.removesuffix("%")
                axes.text(column + 0.5 - 2 / cell, row, text, ha="center", va="center_baseline")
        rows.frame(axes)
        axes.set_xticks(np.arange(len(names)) + 0.5 - 2 / cell, map("\n".join, heads))
        axes.set_xlim(0, len(names))
        axes.xaxis.tick_top()
    figure.set_label(f"A heat map of {', '.join(names)}. Shares: {extremes(pairs, _percent)}.")
    figure.redraw = partial(_overlap, table)
    return figure


def _percent(share: float) -> str:
    text = f"{share:.0%}"
    return text if share in (0, 1) else {"0%": "<1%", "100%": ">99%"}.get(text, text)


def plot_scripts(table: pd.DataFrame) -> Figure:
    """Draw the table of `vocabulary_scripts` as stacked bars.

    Up to six scripts get a colour: those with the largest share of any one vocabulary.
    """
    check_table(table, "vocabulary_scripts", ["tokenizer", "script"], ["share"])
    return _scripts(table.copy(), WIDE)


def _scripts(table: pd.DataFrame, width: int) -> Chart:
    names = labels(table["tokenizer"], "tokenizer")
    shares = table.pivot(index="tokenizer", columns="script", values="share")
    shares = shares.reindex(list(names)).fillna(0)
    rows, findings = _Rows(names.values(), width, 24), ["A stacked bar for each tokenizer."]
    title = "What each vocabulary is spent on"
    with new_chart(width, rows.height + 10, title, table, legend=46) as figure:
        axes = figure.subplots()
        left = np.zeros(len(names))
        for label, members, look in _script_groups(shares):
            widths = shares.reindex(columns=members, fill_value=0).sum(axis=1).to_numpy(float)
            if not widths.any():
                continue
            bars = axes.barh(range(len(names)), widths, rows.thickness, left, label=label, **look)
            texts = [_segment_label(label, share, rows.room) for share in widths]
            ink = ON_COLOUR if "color" in look else "black"
            axes.bar_label(bars, texts, label_type="center", color=ink)
            left += widths
            ends = extremes(dict(zip(names.values(), widths, strict=True)), _percent)
            findings.append(f"{label}: {ends}.")
        rows.frame(axes)
        axes.set_xlim(0, 1)
        axes.legend(loc="upper right", bbox_to_anchor=(1, 0), ncols=5, handlelength=1.1,
                    columnspacing=1.1, handletextpad=0.5)  # fmt: skip
    figure.set_label(" ".join(findings))
    figure.redraw = partial(_scripts, table)
    return figure


def _script_groups(shares: pd.DataFrame) -> list[tuple[str, list[str], dict[str, Any]]]:
    """Return each segment's name, the scripts in it, and its look."""
    largest = shares.drop(columns=list(NOT_SCRIPTS), errors="ignore").max().nlargest(6)
    scripts = list(largest.index[largest >= 0.005])
    # The order of English, Korean and Bengali in the other charts, so that the colours agree.
    scripts.sort(key=lambda name: (name != "Latin", name != "Hangul", name != "Bengali"))
    _, digits, signs, byte_pieces, special = NOT_SCRIPTS
    rest = [name for name in shares if name not in (*scripts, digits, signs, byte_pieces, special)]
    hatched = {"facecolor": "#f6f7f8", "edgecolor": "#bfc3c8", "hatch": "////", "linewidth": 0}
    return [
        *((name, [name], {"color": colour(number)}) for number, name in enumerate(scripts)),
        ("Other and mixed scripts", rest, {"facecolor": "#b1b6bd"}),
        ("Digits, signs, special", [digits, signs, special], {"facecolor": "#dcdfe3"}),
        ("Bytes", [byte_pieces], hatched),
    ]


def _segment_label(name: str, share: float, room: float) -> str:
    texts = (f"{name} {share:.0%}", f"{share:.0%}")
    return next((text for text in texts if _DIGIT * len(text) + 8 < share * room), "")
