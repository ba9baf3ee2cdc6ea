"""The look that every chart shares. Nothing here touches pyplot, or leaves a setting changed."""

import io
import re
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from html import escape
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager, rc_context, style
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from matplotlib.transforms import Bbox

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, only_notes, suggest, warn
from subwordlab.metrics import TITLES
from subwordlab.scoring.inputs import ILLUSTRATION
from subwordlab.scoring.loss import worst_losses
from subwordlab.scoring.pieces import NOT_SCRIPTS
from subwordlab.views.view import asset

# In CSS pixels: a page's column, a phone's, and an ordinary letter of a label.
DPI, WIDE, NARROW, LETTER = 96, 696, 352, 7
MARKERS = "osD^vPX*"
MUTED = "#59636e"
ON_COLOUR = "#001a2e"  # a page turns black into its own ink, which may be light, and leaves this


class Chart(Figure):
    """A figure that a notebook shows as a cell's result, whether or not pyplot was imported."""

    caveats: list[str]
    margins: float  # the pixels of its height that the title, the caveats and a legend take
    redraw: "Callable[[int], Chart] | None" = None  # lays it out afresh for a width in pixels

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=2 * DPI)
        return image.getvalue(), {"width": round(self.get_figwidth() * DPI)}


@contextmanager
def course_style() -> Iterator[None]:
    """Draw in the style that the labs' cells use, whatever the settings outside."""
    with style.context(Path(__file__).with_name("chart.mplstyle"), after_reset=True):
        yield


@contextmanager
def new_chart(
    width: float, height: float, title: str, table: pd.DataFrame, *, legend: float = 0
) -> Iterator[Chart]:
    """Yield an empty chart to draw on, with its title and the caveats that the table carries.

    The sizes are in pixels. `height` is that of the panels, and `legend` is room beneath them.
    """
    caveats = [*_losses(table), *[ILLUSTRATION] * bool(table.attrs.get("illustration"))]
    if table.attrs.get("model_labelled"):
        caveats.append("Scored on short, model-labelled word lists: an illustration, not evidence.")
    lines = [line for caveat in caveats for line in textwrap.wrap(caveat, int(width / 6.4))]
    margins = 26 + legend + 15 * len(lines)
    with course_style():
        figure = Chart(figsize=(width / DPI, (height + margins) / DPI))
        figure.caveats, figure.margins = caveats, margins
        figure.suptitle(title, x=4 / width, ha="left")
        if lines:
            figure.supxlabel("\n".join(lines), x=4 / width, ha="left", size=8.5, color=MUTED)
        yield figure
        for axes in figure.axes:  # a tick is made when first asked for, in the style of that time
            axes.get_xticklabels(), axes.get_yticklabels()


def _losses(table: pd.DataFrame) -> list[str]:
    if not (losses := worst_losses(table)):
        return []
    with only_notes(lambda _: False):  # the chart has given the key to its labels
        names, languages = (labels(table[kind], kind) for kind in ("tokenizer", "language"))
    return [
        f"† {names[name]} loses text. In {languages[language]}: {cause}."
        for name, (language, cause) in losses.items()
    ]


def colour(number: int) -> str:
    """Return one of the style's colours, as a value that outlasts the style."""
    return to_hex(f"C{number}")


def line_style(number: int) -> dict[str, Any]:
    """Return a look for a line that differs from the others in marker and dash, not only colour."""
    return {
        "color": colour(number),
        "marker": MARKERS[number % len(MARKERS)],
        "linestyle": ("-", "--", "-.", ":")[number % 4],
        "clip_on": False,
    }


def labels(names: Iterable[Hashable], kind: str) -> dict[Hashable, str]:
    """Return each distinct name's label. One that the font would garble gets a number, aloud."""
    found = {}
    for number, name in enumerate(dict.fromkeys(names), 1):
        text = language_name(str(name)) if kind == "language" else str(name)
        if not all(ord(character) in _drawable() for character in text):
            text = f"{kind} {number}"
            warn(f"The chart's font cannot draw {name!r}, so it is labelled {text!r}.")
        if len(text) > 44:
            text = f"{text[:20]}…{text[-23:]}"
        found[name] = text.replace("$", r"\$")
    return found


def extremes(values: Mapping[str, float], show: Callable[[float], str]) -> str:
    """Say which of some named values are the lowest and the highest, for an alternative text."""
    known = pd.Series(values, dtype=float).dropna()
    if known.empty:
        return "no values"
    if show(known.min()) == show(known.max()):
        return f"{show(known.min())} for {known.index[0] if len(known) == 1 else 'all'}"
    return (
        f"from {show(known.min())} for {known.idxmin()} to {show(known.max())} for {known.idxmax()}"
    )


def plain(label: str) -> str:
    """Return a label as it reads, on one line."""
    return " ".join(label.replace(r"\$", "$").split())


@cache
def _drawable() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())


def check_table(
    table: pd.DataFrame, maker: str, columns: list[str], measures: Iterable[str] = ()
) -> None:
    """Refuse a table that `maker` did not make, or a measure that it lacks."""
    if not isinstance(table, pd.DataFrame) or table.empty or not set(columns) <= set(table):
        raise LabError(f"This chart draws the table that {maker} returns. Give it that table.")
    if columns and table.duplicated(columns).any():
        raise LabError(
            f"The table has several rows for one {' and '.join(columns)}. "
            "Give each tokenizer its own name, or select the rows to draw."
        )
    numeric = [str(name) for name in table.select_dtypes("number")]
    for measure in measures:
        if measure not in numeric:
            remedy = "Measure with parallel=True." if measure == "premium" else None
            raise LabError(
                f"The table has no measure {measure!r}. {remedy or suggest(str(measure), numeric)}"
            )


# How the charts name a measure, and write its values.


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


# Charts with a row for each tokenizer. Where room is short, a name stands above its row.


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


# Charts of experiments: a measure against the vocabulary's size, or against the mix.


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


# A matplotlib figure as a part of a page, for a wide column or a phone, in light or dark.


def chart_html(figure: Figure) -> str:
    """Return a figure as a `<figure class="swl-chart">` that needs no script and no other file.

    It is saved twice as SVG, and its own width decides which drawing shows. The title and a chart's
    caveats are HTML, which wraps. Its label (`figure.set_label`) is the alternative text.
    This uses the figure up: it is left in its layout for a phone.
    """
    caveats = figure.caveats if isinstance(figure, Chart) else []
    height = figure.get_figheight() * DPI - getattr(figure, "margins", 0)
    with course_style(), only_notes(lambda _: False):  # the figure gave its notes when it was made
        title = _take_title(figure)
        words = plain(f"{title}. {figure.get_label()}".strip(". ") or "A chart")
        drawings = _svg(figure, WIDE, height, f"swl-wide {words}")
        if isinstance(figure, Chart) and figure.redraw:
            _take_title(narrow := figure.redraw(NARROW))
            figure, height = narrow, narrow.get_figheight() * DPI - narrow.margins
        else:
            height = _stack(figure) or min(height, 0.85 * NARROW)
        drawings += _svg(figure, NARROW, height, f"swl-narrow {words}")
    return (
        f'<figure class="swl-chart tex2jax_ignore mathjax_ignore">'
        f"<style>{asset('chart.css')}</style><figcaption>{escape(title)}</figcaption>"
        f'<div role="img" aria-label="{escape(words)}">{drawings}</div>'
        + "".join(f"<small>{escape(plain(caveat))}</small>" for caveat in caveats)
        + "</figure>"
    )


def _take_title(figure: Figure) -> str:
    """Take off the figure its caveats and its title, or that of its only panel, and return it."""
    if isinstance(figure, Chart):
        figure.supxlabel("", visible=False, in_layout=False)
    if title := figure.get_suptitle():
        figure.suptitle("", visible=False, in_layout=False)
    elif len(figure.axes) == 1:
        title = figure.axes[0].get_title("left")
        figure.axes[0].set_title("", loc="left")
    return plain(title)


def _svg(figure: Figure, width: int, height: float, name: str) -> str:
    """`name` starts with the drawing's class, and keeps its ids apart from those of any other."""
    figure.set_size_inches(width / DPI, height / DPI)
    if not figure.get_layout_engine():
        figure.set_layout_engine("tight", pad=0.4)  # "constrained" fails on an older colour bar
    _legend_above(figure, width)
    figure.draw_without_rendering()
    for axes in figure.axes:
        boxes = [text.get_window_extent() for text in axes.get_xticklabels() if text.get_text()]
        if any(left.padded(-1).overlaps(right) for left, right in pairwise(boxes)):
            axes.tick_params(axis="x", labelrotation=90)
    whole = Bbox.union([figure.get_tightbbox(), figure.bbox_inches])
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(file := io.StringIO(), format="svg", transparent=True, bbox_inches=whole)
    svg = file.getvalue().partition("<svg")[2]
    svg = re.sub(r'(?s)<metadata>.*?</metadata>|<style.*?</style>|(?<=<g) id="\w+[.\w]*"', "", svg)
    svg = re.sub(r'(?:(?<=fill: )|(?<=stroke: )|(?<=fill="))#[0-9a-f]{6}', _in_page_ink, svg)
    return f'<svg class="{name.split()[0]}" aria-hidden="true"{svg}'


def _in_page_ink(colour: re.Match[str]) -> str:
    """Black is the page's ink, white is the page, and a grey is thinned ink. Colours stay."""
    rgb = to_rgb(colour[0])
    if max(rgb) - min(rgb) >= 0.1:
        return colour[0]
    share = (1 - sum(rgb) / 3) / 0.85
    return "currentColor" if share > 1 else f"color-mix(in srgb, currentColor {share:.0%}, #0000)"


def _legend_above(figure: Figure, width: int) -> None:
    """Join the legends into one above the panels, in as many columns as fit."""
    entries, title = dict[str, Any](), None
    for legend in filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]):
        names = (text.get_text() for text in legend.get_texts())
        entries |= dict(zip(names, legend.legend_handles, strict=True))
        title = legend.get_title().get_text()
        legend.remove()
    if entries:
        columns = max(1, width // (LETTER * max(map(len, entries)) + 50))
        place: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "alignment": "left"}
        figure.legend(entries.values(), entries, title=title, ncols=columns, **place)


def _stack(figure: Figure) -> float:
    """Put panels that stand side by side in one column, and return the height that they need."""
    panels = [axes for axes in figure.axes if axes.get_visible()]
    for axes in panels:
        for text in (axes.xaxis.label, axes.yaxis.label):
            text.set_text(textwrap.fill(text.get_text(), NARROW // LETTER - 8))
    places = list(dict.fromkeys(axes.get_subplotspec() for axes in panels))  # twins share one
    if len(places) < 2 or None in places or panels[-1].get_label() == "<colorbar>":
        return 0
    column = figure.add_gridspec(len(places), 1)
    for axes in figure.axes:
        if axes in panels:
            axes.set_subplotspec(column[places.index(axes.get_subplotspec())])
            axes.tick_params(labelleft=True)
            axes.set_ylabel(axes.get_ylabel() or panels[0].get_ylabel(), visible=True)
        else:
            axes.remove()
    return 225 * len(places)
