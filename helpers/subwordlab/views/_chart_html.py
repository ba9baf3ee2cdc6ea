"""Any matplotlib figure as a part of a page, for a wide column or a phone, in light or dark."""

import copy
import textwrap
from html import escape
from itertools import filterfalse, pairwise
from types import FunctionType
from typing import Literal

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Annotation
from matplotlib.transforms import Affine2D, Bbox

from subwordlab._base import only_notes
from subwordlab.views._chart import DPI, LETTER, NARROW, WIDE, Chart, course_style, panels_of, plain
from subwordlab.views._chart_svg import Canvas, Drawing
from subwordlab.views._chart_words import describe
from subwordlab.views._view import asset

_SIDES: tuple[Literal["left", "center", "right"], ...] = ("left", "center", "right")


def chart_html(figure: Figure) -> str:
    """Return a figure as a `<figure class="swl-chart">` that needs no script and no other file.

    It is drawn twice in SVG, and its own width decides which drawing shows. The title, the legend
    and a chart's caveats are HTML, which wraps. The figure itself is left as it was.
    """
    caveats = figure.caveats if isinstance(figure, Chart) else []
    with course_style(), only_notes(lambda _: False):  # the figure gave its notes when it was made
        original = _copy(figure)
        title = _take_title(original)
        original.draw_without_rendering()
        words = describe(original, title)
        entries = dict(entry for legend in _legends(original) for entry in _entries(legend))
        drawings = _drawing(figure, WIDE, "swl-wide") + _drawing(figure, NARROW, "swl-narrow")
    style = f"<style>{asset('chart.css')}</style>"
    key = "".join(f"<span>{sample}{escape(name)}</span>" for name, sample in entries.items())
    return (
        f'<figure class="swl-chart tex2jax_ignore mathjax_ignore">{style}'
        + f"<figcaption>{escape(title)}</figcaption>" * bool(title)
        + f'<div role="img" aria-label="{escape(words)}">'
        + f'<div class="swl-key">{key}</div>' * bool(key)
        + f"{drawings}</div>"
        + "".join(f"<small>{escape(plain(caveat))}</small>" for caveat in caveats)
        + "</figure>"
    )


def _copy(figure: Figure) -> Figure:
    copies: dict[int, object] = {}
    manager, figure.canvas.manager = figure.canvas.manager, None  # or pyplot would show the copy
    try:
        twin = copy.deepcopy(figure, copies)
    finally:
        figure.canvas.manager = manager
    for label in (text for axes in twin.axes for text in axes.texts):
        # `bar_label` centres by a function that holds its bar, and functions are not copied.
        if isinstance(label, Annotation) and isinstance(find := label.xycoords, FunctionType):
            held = copy.deepcopy(find.__defaults__, copies)
            label.xycoords = FunctionType(
                find.__code__, find.__globals__, None, held, find.__closure__
            )
    Canvas(twin)
    twin.set_dpi(DPI)
    return twin


def _take_title(figure: Figure) -> str:
    """Take off the figure its title, or that of its only panel, and return it."""
    title = figure.get_suptitle()
    if title:
        figure.suptitle("", visible=False, in_layout=False)
    elif len(figure.axes) == 1:
        for side in _SIDES:
            title = title or figure.axes[0].get_title(side)
            figure.axes[0].set_title("", loc=side)
    return plain(title)


def _legends(figure: Figure) -> list[Legend]:
    """Return the legends, unless they give one name two looks and so cannot become one."""
    legends = [*figure.legends, *filter(None, (axes.get_legend() for axes in figure.axes))]
    entries = {entry for legend in legends for entry in _entries(legend)}
    return legends if len(entries) == len(dict(entries)) else []


def _entries(legend: Legend) -> list[tuple[str, str]]:
    """Return a legend's title and names, each with a small drawing of what it names."""
    title = plain(legend.get_title().get_text())
    entries = [(f"{title}:", "")] * bool(title)
    for text, handle in zip(legend.get_texts(), legend.legend_handles, strict=True):
        entries.append((plain(text.get_text()), _sample(handle) if handle else ""))
    return entries


def _sample(handle: Artist) -> str:
    sample: Artist = Rectangle((0, 0), 12, 12)
    if isinstance(handle, Line2D):
        sample = Line2D([1, 14, 27], [6, 6, 6], markevery=[1])
    if isinstance(handle, Collection):
        sample.set(color=[*handle.get_facecolor(), *handle.get_edgecolor(), "none"][0])
    else:
        sample.update_from(handle)
    sample.set(transform=Affine2D(), figure=handle.figure, clip_box=None, clip_path=None)
    sample.draw(drawing := Drawing())
    return drawing.svg(Bbox.from_bounds(0, 0, 28 if isinstance(handle, Line2D) else 12, 12))


def _drawing(source: Figure, width: int, kind: str) -> str:
    redraw = source.redraw if isinstance(source, Chart) and source.bbox.width != width else None
    figure = _copy(redraw(width) if redraw else source)
    height = figure.bbox.height - (figure.margins if isinstance(figure, Chart) else 0)
    _take_title(figure)
    if isinstance(figure, Chart):
        figure.supxlabel("", visible=False, in_layout=False)
    for legend in _legends(figure):
        legend.set(visible=False, in_layout=False)
    if width == NARROW and not redraw:
        height = _stack(figure) or min(height, 0.85 * width)
        for axes in figure.axes:
            _wrap_labels(axes, int(width / LETTER))
    figure.set_size_inches(width / DPI, height / DPI)
    if not figure.get_layout_engine() and all(axes.get_subplotspec() for axes in figure.axes):
        figure.set_layout_engine("tight", pad=0.4)  # "constrained" fails on an older colour bar
    figure.draw_without_rendering()
    for axes in figure.axes:
        _turn_crowded_ticks(axes)
    figure.patch.set_visible(False)
    figure.draw(drawing := Drawing())
    drawn = figure.get_tightbbox(drawing).transformed(figure.dpi_scale_trans)
    return drawing.svg(Bbox.union([figure.bbox, drawn]), kind)


def _stack(figure: Figure) -> float:
    """Put panels that stand side by side in one column, and return the height that they need."""
    panels = panels_of(figure)
    grids = {axes.get_gridspec() for axes in figure.axes}
    if len(panels) < 2 or len(grids) > 1 or (grid := grids.pop()) is None or grid.ncols == 1:
        return 0
    for spare in filterfalse(Axes.get_visible, figure.axes):
        spare.remove()
    places = list(dict.fromkeys(axes.get_subplotspec() for axes in panels))  # twins share one
    column = figure.add_gridspec(len(places), 1)
    for axes in panels:
        axes.set_subplotspec(column[places.index(axes.get_subplotspec())])
        if len(siblings := axes.get_shared_y_axes().get_siblings(axes)) > 1:
            axes.tick_params(labelleft=True)
            label = axes.get_ylabel() or max(other.get_ylabel() for other in siblings)
            axes.set_ylabel(label, visible=True)
    return 225 * len(places)


def _wrap_labels(axes: Axes, letters: int) -> None:
    for text in (axes.xaxis.label, axes.yaxis.label, axes.title):
        text.set_text(textwrap.fill(text.get_text(), letters - 8))


def _turn_crowded_ticks(axes: Axes) -> None:
    boxes = [text.get_window_extent() for text in axes.get_xticklabels() if text.get_text()]
    if any(left.padded(-1).overlaps(right) for left, right in pairwise(boxes)):
        axes.tick_params(axis="x", labelrotation=90)
