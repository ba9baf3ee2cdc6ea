"""A matplotlib figure as a part of a page, for a wide column or a phone, in light or dark."""

import io
import re
import textwrap
from html import escape
from itertools import pairwise
from typing import Any

from matplotlib import rc_context
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from subwordlab._base import only_notes
from subwordlab.views._chart import DPI, LETTER, NARROW, WIDE, Chart, course_style, plain
from subwordlab.views._view import asset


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
