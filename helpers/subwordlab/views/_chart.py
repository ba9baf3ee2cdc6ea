"""The look that every chart shares. Nothing here touches pyplot, or leaves a setting changed."""

import io
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib import font_manager, style
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from subwordlab._base import LabError, language_name, only_notes, suggest, warn
from subwordlab.metrics import ILLUSTRATION, worst_losses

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
