"""A matplotlib renderer whose SVG belongs to the page: greys are the page's ink, text is text.

It writes no ids, so any number of drawings can share a page.
"""

import base64
import io
import math
from html import escape
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.backend_bases import FigureCanvasBase, GraphicsContextBase, RendererBase
from matplotlib.colors import to_hex, to_rgba
from matplotlib.font_manager import FontProperties, weight_dict
from matplotlib.image import imsave
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, BboxTransformTo, Transform
from matplotlib.typing import ColorType

from subwordlab.views._chart import DPI

_COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}
_ANCHORS = {"left": (0, ""), "center": (0.5, "middle"), "right": (1, "end")}
_HATCH_STEP = 6


class Canvas(FigureCanvasBase):
    """Has a figure laid out by the measurements that will draw it."""

    def get_renderer(self) -> "Drawing":
        return Drawing()


class Drawing(RendererBase):
    """Collects what is drawn. A unit is a CSS pixel, and SVG's y is minus matplotlib's."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: list[tuple[str, str]] = []  # the look, and the element
        self._colourful: list[Path] = []  # what is the same in any theme

    def svg(self, box: Bbox, kind: str = "") -> str:
        body = ""
        for look, run in groupby(self._parts, key=lambda part: part[0]):
            body += f"<g{look}>{''.join(element for _, element in run)}</g>"
        return f'<svg{_attributes({"class": kind})} {_frame(box)} aria-hidden="true">{body}</svg>'

    def points_to_pixels(self, points: Any) -> Any:
        return points * DPI / 72

    def flipy(self) -> bool:
        return False

    def draw_path(
        self,
        gc: GraphicsContextBase,
        path: Path,
        transform: Transform,
        rgbFace: ColorType | None = None,
    ) -> None:
        if not (outline := _outline(path, transform, simplify=rgbFace is None)):
            return
        box = path.get_extents(transform)
        if rgbFace is not None and not _is_grey(rgbFace) and to_rgba(rgbFace)[3] > 0.9:
            self._colourful.append(path.transformed(transform))
        if look := self._look(gc, rgbFace):
            self._parts.append((look, _clipped(f'<path d="{outline}"/>', box, gc)))
        if gc.get_hatch():
            starts = np.arange(box.x0 - box.height, box.x1, _HATCH_STEP)
            slope = f"l{_numbers(box.height, -box.height)}"
            lines = "".join(f"M{_numbers(x, -box.y0)}{slope}" for x in starts)
            ink = _attributes(_paint("stroke", gc.get_hatch_color()))
            self._parts.append((ink, _within(box, f'<path d="{lines}"/>')))

    def draw_markers(
        self,
        gc: GraphicsContextBase,
        marker_path: Path,
        marker_trans: Transform,
        path: Path,
        trans: Transform,
        rgbFace: ColorType | None = None,
    ) -> None:
        size, clip = max(marker_path.get_extents(marker_trans).size), gc.get_clip_rectangle()
        places = [p for p in trans.transform(path.vertices) if np.isfinite(p).all()]
        places = [p for p in places if clip is None or clip.padded(1).contains(*p)]
        if not places or size <= 0:
            return
        is_round = np.array_equal(marker_path.vertices, Path.unit_circle().vertices)
        if not is_round or rgbFace is None or to_rgba(rgbFace) != to_rgba(gc.get_rgb()):
            for place in places:
                self.draw_path(
                    gc, marker_path, marker_trans + Affine2D().translate(*place), rgbFace
                )
            return
        # A dot is a stroke of no length, which takes a few bytes where a circle takes hundreds.
        dots = np.unique(np.round(np.array(places) * (1, -1), 0 if len(places) > 99 else 1), axis=0)
        steps = "".join(f"m{_numbers(*step)}h0" for step in np.diff(dots, axis=0, prepend=0))
        width = _numbers(size + self.points_to_pixels(gc.get_linewidth()))
        look = _paint("stroke", gc.get_rgb()) | {"stroke-width": width, "stroke-linecap": "round"}
        self._parts.append((_attributes(look), f'<path d="{steps}"/>'))

    def draw_text(
        self,
        gc: GraphicsContextBase,
        x: float,
        y: float,
        s: str,
        prop: FontProperties,
        angle: float,
        ismath: Any = False,
        mtext: Text | None = None,
    ) -> None:
        if ismath:  # as outlines
            return super().draw_text(gc, x, y, s, prop, angle, ismath, mtext)
        # The reader's font is not the one measured here, so the text is held by its aligned end.
        width, height, _ = self.get_text_width_height_descent(s, prop, False)
        along, anchor = _ANCHORS[
            mtext.get_horizontalalignment() if mtext and not angle else "center"
        ]
        dx, dy = width * math.cos(math.radians(angle)), width * math.sin(math.radians(angle))
        middle = (x + dx / 2, y + dy / 2 + height / 3)
        on_colour = any(shape.contains_point(middle) for shape in self._colourful)
        weight = prop.get_weight()
        look = {"fill": to_hex(gc.get_rgb())} if on_colour else _paint("fill", gc.get_rgb())
        look |= {
            "font-size": _numbers(self.points_to_pixels(prop.get_size_in_points())),
            "font-weight": "600" * (int(weight_dict.get(str(weight), weight)) > 500),
            "font-style": "italic" * (prop.get_style() != "normal"),
            "text-anchor": anchor,
        }
        place = {"x": _numbers(x + along * dx), "y": _numbers(-y - along * dy)}
        if angle:
            place["transform"] = f"rotate({_numbers(-angle)} {place['x']} {place['y']})"
        self._parts.append((_attributes(look), f"<text{_attributes(place)}>{escape(s)}</text>"))

    def draw_image(
        self, gc: GraphicsContextBase, x: float, y: float, im: Any, transform: Any = None
    ) -> None:
        imsave(file := io.BytesIO(), np.ascontiguousarray(im[::-1]), format="png", origin="upper")
        box = Bbox.from_bounds(x, y, im.shape[1], im.shape[0])
        self._colourful.append(Path.unit_rectangle().transformed(BboxTransformTo(box)))
        source = f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"
        place = {"x": _numbers(x), "y": _numbers(-box.y1), "width": _numbers(box.width)}
        self._parts.append(("", f'<image{_attributes(place)} href="{source}"/>'))

    def _look(self, gc: GraphicsContextBase, face: ColorType | None) -> str:
        look = {} if face is None else _paint("fill", face)
        if gc.get_linewidth() and (stroke := _paint("stroke", gc.get_rgb())):
            dashes = self.points_to_pixels(np.array(gc.get_dashes()[1] or []))
            width = _numbers(self.points_to_pixels(gc.get_linewidth()))
            look |= stroke | {"stroke-width": width, "stroke-dasharray": _numbers(*dashes)}
        return _attributes(look)


def _is_grey(colour: ColorType) -> bool:
    return bool(np.ptp(to_rgba(colour)[:3]) < 0.1)


def _paint(kind: str, colour: ColorType) -> dict[str, str]:
    """Black is the page's ink, white is the page, and a grey is thinned ink. Colours stay."""
    *rgb, opacity = to_rgba(colour)
    paint = to_hex(colour)
    if _is_grey(colour):
        paint, opacity = "currentColor", opacity * min(1, (1 - sum(rgb) / 3) / 0.85)
    if opacity < 0.01:
        return {}
    return {kind: paint, f"{kind}-opacity": f"{opacity:.2f}" * (opacity < 0.99)}


def _outline(path: Path, transform: Transform, *, simplify: bool) -> str:
    segments = path.iter_segments(transform, simplify=simplify and path.should_simplify)
    return "".join(
        _COMMANDS[code] + _numbers(*(points.reshape(-1, 2) * (1, -1)).flat)
        if code in _COMMANDS
        else "Z"
        for points, code in segments
    )


def _clipped(element: str, box: Bbox, gc: GraphicsContextBase) -> str:
    clip = gc.get_clip_rectangle()
    if clip is None or clip.padded(1).count_contains(box.corners()) == 4:
        return element
    return _within(clip, element)


def _within(box: Bbox, element: str) -> str:
    return f'<svg x="{_numbers(box.x0)}" y="{_numbers(-box.y1)}" {_frame(box)}>{element}</svg>'


def _frame(box: Bbox) -> str:
    view = _numbers(box.x0, -box.y1, box.width, box.height)
    return f'width="{_numbers(box.width)}" height="{_numbers(box.height)}" viewBox="{view}"'


def _attributes(values: dict[str, str]) -> str:
    return "".join(f' {name}="{value}"' for name, value in values.items() if value)


def _numbers(*values: float) -> str:
    return " ".join(f"{round(value, 1) + 0:g}" for value in values)
