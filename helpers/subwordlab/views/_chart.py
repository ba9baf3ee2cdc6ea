"""The look that every chart shares. Nothing here touches pyplot or matplotlib's settings."""

import io
import textwrap
from collections.abc import Hashable, Iterable
from functools import cache
from typing import Any

import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from subwordlab._base import LabError, language_name, only_notes, suggest, warn
from subwordlab.metrics import ILLUSTRATION, worst_losses

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#222222")
MARKERS = "osD^vPX*"
INK, MUTED, RULE = "#1f2328", "#59636e", "#d8dee4"


class Chart(Figure):
    """A figure that a notebook shows as a cell's result, whether or not pyplot was imported."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=180)
        return image.getvalue(), {"width": round(self.get_figwidth() * 90)}


def new_chart(width: float, height: float, title: str, table: pd.DataFrame) -> Chart:
    """Return an empty chart with its title, and the caveats that the table carries."""
    caveats = [*_losses(table), *[ILLUSTRATION] * bool(table.attrs.get("illustration"))]
    if table.attrs.get("model_labelled"):
        caveats.append("Scored on short, model-labelled word lists: an illustration, not evidence.")
    lines = [line for caveat in caveats for line in textwrap.wrap(caveat, int(width * 15))]
    layout = ConstrainedLayoutEngine(w_pad=0.1, h_pad=0.09)
    height += 0.15 * len(lines[1:])
    figure = Chart(figsize=(width, height), layout=layout, facecolor="white")
    figure.suptitle(title, x=0.008, ha="left", size=12.5, weight="bold", color=INK)
    if lines:
        look: dict[str, Any] = {"size": 8.5, "style": "italic", "color": MUTED}
        figure.supxlabel("\n".join(lines), x=0.008, ha="left", **look)
    return figure


def _losses(table: pd.DataFrame) -> list[str]:
    if not (losses := worst_losses(table)):
        return []
    with only_notes(lambda _: False):  # the chart has given the key to its labels
        names, languages = (labels(table[kind], kind) for kind in ("tokenizer", "language"))
    return [
        f"† {names[name]} loses text. In {languages[language]}: {cause}."
        for name, (language, cause) in losses.items()
    ]


def tidy(axes: Axes, *, grid: bool = False) -> None:
    """Take away the frame, and with `grid` rule the background lightly."""
    axes.set_facecolor("white")
    axes.spines[:].set_visible(False)
    axes.tick_params(which="both", length=0, labelsize=9.5, labelcolor=INK)
    axes.set_axisbelow(True)
    axes.grid(False)
    if grid:
        axes.grid(True, axis="y", color=RULE, linewidth=0.8)
        axes.spines["bottom"].set(visible=True, color=MUTED)


def line_style(number: int) -> dict[str, Any]:
    """Return a look for a line that differs from the others in marker and dash, not only colour."""
    return {
        "color": COLOURS[number % len(COLOURS)],
        "marker": MARKERS[number % len(MARKERS)],
        "linestyle": ("-", "--", "-.", ":")[number % 4],
        "linewidth": 1.8,
        "markersize": 5.5,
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
