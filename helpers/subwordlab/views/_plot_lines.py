"""Charts of experiments: a measure against the vocabulary's size, or against the mix."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from subwordlab._base import LabError, language_name
from subwordlab.views._chart import WIDE, check_table, extremes, labels, line_style, new_chart
from subwordlab.views._measures import drawable, is_rate, shown, title_of


def plot_sweep(table: pd.DataFrame, *, measure: str = "tokens_per_word") -> Figure:
    """Draw the table of `size_sweep`: a measure against the size that each model really has.

    Each language has a panel, but the languages of a single tokenizer share one.
    """
    check_table(table, "size_sweep", ["tokenizer", "language", "asked_size"], [measure])
    measure = drawable(table, measure)
    names = {kind: labels(table[kind], kind) for kind in ("tokenizer", "language")}
    panel_by, line_by = "language", "tokenizer"
    if len(names["tokenizer"]) == 1 < len(names["language"]):
        panel_by, line_by = line_by, panel_by
    columns = min(len(names[panel_by]), 3)
    rows = -(-len(names[panel_by]) // columns)
    ticks = sorted(set(table["asked_size"]))
    ticks = ticks[:: -(-len(ticks) // 5)]
    title = f"{title_of(table, measure)} as the vocabulary grows"
    with new_chart(WIDE, 40 + 250 * rows, title, table) as figure:
        panels = figure.subplots(rows, columns, squeeze=False, sharey=True).ravel()
        for spare in panels[len(names[panel_by]) :]:
            spare.set_visible(False)
        for (panel, heading), axes in zip(names[panel_by].items(), panels, strict=False):
            for number, (name, label) in enumerate(names[line_by].items()):
                line = table[(table[line_by] == name) & (table[panel_by] == panel)]
                line = line.sort_values("vocab_size")
                axes.plot(line["vocab_size"], line[measure], label=label, **line_style(number))
            axes.set(xscale="log", xlabel="vocabulary size (log scale)", title=heading)
            axes.set_xticks(ticks, [f"{t / 1000:.3g}k" if t >= 1000 else str(t) for t in ticks])
            axes.minorticks_off()
        _scale(panels[0], table, measure)
        panels[0].legend(panels[0].get_lines(), names[line_by].values())
    _describe(figure, table, measure, "{tokenizer} in {language} at {vocab_size:,} pieces")
    return figure


def plot_mix(table: pd.DataFrame, *, measure: str = "tokens_per_word") -> Figure:
    """Draw the table of `language_mix`: what each language pays as one language's share grows."""
    check_table(table, "language_mix", ["varied", "share", "language"], [measure])
    measure = drawable(table, measure)
    if table["varied"].nunique() > 1:
        raise LabError("The table varies several languages. Draw one of them at a time.")
    languages = labels([*table["language"], *table["varied"]], "language")
    with new_chart(WIDE, 310, "What each language pays as the mix changes", table) as figure:
        axes = figure.subplots()
        for number, (language, line) in enumerate(table.groupby("language", sort=False)):
            line = line.sort_values("share")
            axes.plot(line["share"], line[measure], label=languages[language], **line_style(number))
        varied = languages[table["varied"].iloc[0]]
        axes.set_xlabel(f"share of {varied} in the training bytes")
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        _scale(axes, table, measure)
        axes.legend()
    _describe(figure, table, measure, "{language} at a share of {share:.0%}")
    return figure


def _describe(figure: Figure, table: pd.DataFrame, measure: str, point: str) -> None:
    named = table.assign(language=table["language"].map(language_name)).to_dict("records")
    ends = extremes({point.format_map(r): r[measure] for r in named}, lambda v: shown(v, measure))
    figure.set_label(f"Lines. {title_of(table, measure)}: {ends}.")


def _scale(axes: Axes, table: pd.DataFrame, measure: str) -> None:
    """Start from zero, so that a small difference looks small."""
    top = table[measure].fillna(0).max() or 1
    name = title_of(table, measure)
    axes.set(ylim=(0, 1.08 * top), ylabel=name[0].lower() + name[1:])
    if is_rate(measure):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    elif top >= 1000:
        axes.yaxis.set_major_formatter("{x:,.0f}")
