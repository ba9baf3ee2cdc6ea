"""What a figure shows, in words, for a reader who cannot see it. All is read from its marks."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, ScalarFormatter

from subwordlab.views._chart import Chart, panels_of, plain

_FEW = 6  # so many values are all read out


def describe(figure: Figure, title: str) -> str:
    """Return the alternative text of a figure that has been drawn."""
    sentences, said = [title], ""
    if isinstance(figure, Chart) and figure.findings:
        sentences.append(figure.findings)
    else:
        for axes in panels_of(figure):
            if (scales := _scales(axes)) not in said:
                sentences.append(said := scales)
            heading = axes.get_title("left") or axes.get_title()
            sentences += [f"Panel “{heading}”"] * bool(heading) + list(_marks(axes))
    sentences = [plain(sentence) for sentence in sentences if sentence] or ["A chart"]
    return " ".join(text + "." * (text[-1] not in ".?!") for text in sentences)


def extremes(values: Mapping[str, float], show: Callable[[float], str]) -> str:
    """Return which of some named values are the lowest and the highest."""
    known = {name: value for name, value in values.items() if np.isfinite(value)}
    if not known:
        return "no values"
    low, high = min(known, key=known.__getitem__), max(known, key=known.__getitem__)
    if show(known[low]) == show(known[high]):
        return f"{show(known[low])} for {low if len(known) == 1 else 'all'}"
    return f"from {show(known[low])} for {low} to {show(known[high])} for {high}"


def _scales(axes: Axes) -> str:
    named = [("Across", axes.get_xlabel()), ("Up", axes.get_ylabel())]
    return ". ".join(f"{way}: {label}" for way, label in named if label)


def _marks(axes: Axes) -> Iterator[str]:
    series = [bars for bars in axes.containers if isinstance(bars, BarContainer) and len(bars)]
    for bars in series:
        yield f"Bars{_of(bars.get_label())}: {_bars(axes, bars)}"
    for line in axes.get_lines():
        points = np.asarray(line.get_xydata(), float)
        points = points[np.isfinite(points).all(axis=1)]
        if line.get_transform() is axes.get_yaxis_transform():
            yield f"A level line{_of(line.get_label())} at {_value(axes.yaxis, points[0, 1])}"
            upright = [bar for bars in series if bars.orientation == "vertical" for bar in bars]
            if over := [bar.get_center()[0] for bar in upright if bar.get_height() > points[0, 1]]:
                yield (
                    f"Above it: {', '.join(_name(axes.xaxis, place) for place in over[:20])}"
                    + " and more" * (len(over) > 20)
                )
        elif line.get_transform() is axes.get_xaxis_transform():
            yield f"An upright line{_of(line.get_label())} at {_value(axes.xaxis, points[0, 0])}"
        elif len(points):
            yield (_dots if line.get_linestyle() == "None" else _line)(
                axes, line.get_label(), points
            )
    for cloud in axes.collections:
        if cloud.get_offset_transform() is axes.transData and np.size(cloud.get_offsets()):
            yield _dots(axes, cloud.get_label(), np.asarray(cloud.get_offsets()))
    for shaded in (*axes.images, *axes.collections):
        if (values := shaded.get_array()) is not None and values.ndim == 2:
            yield f"Shades for values from {_number(values.min())} to {_number(values.max())}"


def _bars(axes: Axes, bars: BarContainer) -> str:
    lying = bars.orientation == "horizontal"
    names, scale = (axes.yaxis, axes.xaxis) if lying else (axes.xaxis, axes.yaxis)
    found = [
        (_name(names, bar.get_center()[int(lying)]), bar.get_width() if lying else bar.get_height())
        for bar in bars
    ]
    if len(found) <= _FEW:
        return ", ".join(f"{name} {_value(scale, value)}" for name, value in found)
    ranked = sorted(found, key=lambda pair: pair[1])
    low, high = (f"{_value(scale, value)} for “{name}”" for name, value in (ranked[0], ranked[-1]))
    return f"{len(found)} of them, from {low} to {high}"


def _line(axes: Axes, label: object, points: np.ndarray) -> str:
    def at(index: int) -> str:
        return f"{_value(axes.yaxis, points[index, 1])} at {_value(axes.xaxis, points[index, 0])}"

    text = f"Line{_of(label)}: from {at(0)} to {at(-1)}"
    for word, index in (("lowest", points[:, 1].argmin()), ("highest", points[:, 1].argmax())):
        if points[index, 1] not in points[[0, -1], 1]:
            text += f", {word} {at(int(index))}"
    return text


def _dots(axes: Axes, label: object, points: np.ndarray) -> str:
    x, y = points.T
    text = f"{len(x):,} dot{'s' * (len(x) > 1)}{_of(label)}"
    across = f"from {_value(axes.xaxis, x.min())} to {_value(axes.xaxis, x.max())}"
    if not np.ptp(y):
        return f"{text} at {_name(axes.yaxis, y[0])}, {across}"
    text += (
        f", {across} across and {_value(axes.yaxis, y.min())} to {_value(axes.yaxis, y.max())} up"
    )
    if np.ptp(x):
        text += f", with a correlation of {round(np.corrcoef(x, y)[0, 1], 2) + 0:.2f}"
    return text


def _of(label: object) -> str:
    return f" for {label}" if label and not str(label).startswith(("_child", "_co", "_no")) else ""


def _name(axis: Axis, place: float) -> str:
    """Return the label of the nearest tick, unless the axis is a scale of numbers."""
    ticks = dict(zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False))
    nearest = min(ticks, key=lambda tick: abs(tick - place), default=np.inf)
    label = ticks[nearest].get_text() if abs(nearest - place) < 0.5 else ""
    is_scale = isinstance(axis.get_major_formatter(), ScalarFormatter)
    return label if label and not is_scale else _value(axis, place)


def _value(axis: Axis, value: float) -> str:
    if isinstance(formatter := axis.get_major_formatter(), PercentFormatter):
        return f"{_number(100 * value / formatter.xmax)}%"
    return _number(value)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
