"""A view is JSON data and the JavaScript that draws it, packed as self-contained HTML."""

import json
import secrets
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as widgets
from IPython.display import display

_ENCODING = ("base", "heavy", "heap", "encoder")
# The files of static/ that each kind of view needs. The last defines `draw<Kind>(data, heavy)`.
_PARTS = {
    "explorer": (*_ENCODING, "align", "cells", "tokens", "vocabulary", "explorer"),
    "lattice": (*_ENCODING, "lattice"),
    "prices": ("base", "prices"),
    "quiz": ("base", "quiz"),
    "stepper": ("base", "words", "steps", "bpe_trainer", "stepper"),
    "tokens": ("base", "align", "cells", "tokens"),
    "unicode": ("base", "heavy", "unicode"),
    "unigram": ("base", "words", "steps", "unigram_trainer", "unigram"),
    "workbench": ("base", "align", "cells", "tokens", "workbench"),
}
_LIVE_PARTS = ("base", "align", "cells", "tokens", "vocabulary", "workbench", "live")
_NOT_MATHS = "tex2jax_ignore mathjax_ignore"


@cache
def asset(name: str) -> str:
    """Return a file of static/, or nothing if that part has no such file."""
    path = Path(__file__).with_name("static") / name
    return path.read_text(encoding="utf-8") if path.is_file() else ""


class View:
    """Draws itself in a notebook or a page; `print` gives a short text form.

    The text form is also in the HTML, and shows where scripts do not run, as in a notebook that
    is not trusted.
    """

    def __init__(
        self, kind: str, data: dict[str, Any], plain: str, heavy: Sequence[object] = ()
    ) -> None:
        self._kind, self._data, self._plain, self._heavy = kind, data, plain, heavy

    def __repr__(self) -> str:
        return self._plain

    def _repr_html_(self) -> str:
        style, code = _joined(_PARTS[self._kind])
        data = f'<script type="application/json">{_json(self._data)}</script>' + "".join(
            f'<script type="application/json" data-heavy>{_json(part)}</script>'
            for part in self._heavy
        )
        start = f'mount("{self._kind}", {_json(style)}, draw{self._kind.title()});'
        return (
            f'<div class="swl-view swl-{self._kind} {_NOT_MATHS}"><pre>{escape(self._plain)}</pre>'
            f"{data}{_script(code, start)}</div>"
        )


def shorten(text: str, limit: int = 200) -> str:
    """Return the start of a text, for a view's text form."""
    return text[:limit] + "…" * (len(text) > limit)


def live_element(view: View, **facts: object) -> str:
    """Return a view as an element with no script. It draws itself once `live_script` has run."""
    payload = escape(_json({"kind": view._kind, "data": view._data, **facts}))
    content = f"<pre>{escape(repr(view))}</pre>"
    return f'<swl-live class="{_NOT_MATHS}" data-view="{payload}">{content}</swl-live>'


def live_script() -> str:
    """Return the script that teaches a page to draw those elements, now or whenever they come."""
    style, code = _joined(_LIVE_PARTS)
    return _script(code, f"defineLive({_json(style)});")


def _joined(parts: tuple[str, ...]) -> tuple[str, str]:
    style, code = ("".join(asset(f"{part}.{kind}") for part in parts) for kind in ("css", "js"))
    return style, code


def _script(code: str, start: str) -> str:
    return f'<script>(() => {{\n"use strict";\n{code}\n{start}\n}})();</script>'


def _json(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")  # so that no text can end the script element


# What the notebook's widgets share: ipywidgets (7.7 or 8) has the controls, and Python draws.
#
# Front ends differ in whether a script inside a widget runs, and when. So the script goes in an
# ordinary output beside the widget, with a still of it for when the notebook has no kernel.


WIDE = {"width": "calc(100% - 4px)"}
_WIDGET = "application/vnd.jupyter.widget-view+json"
# Above a still, JupyterLab would say that it cannot find the widget. The still says what to do.
_NO_ERROR = (
    "<style>.jp-OutputArea-child:has(+ * swl-live:not([hidden]))"
    " > .jupyter-widgets:not(:has(*)) { display: none; }</style>"
)
_ECHOED = 2000  # characters; with its length, they tell a text from its edits


class LiveWidget(widgets.VBox):
    """Controls around drawings. `view` is the main drawing as it stands."""

    view: View

    def __init__(self, children: Sequence[widgets.Widget]) -> None:
        self._key = secrets.token_hex(8)
        hidden = {"display": "none"}
        style = widgets.HTML(f"<style>{asset('widget.css')}</style>", layout=hidden)
        # Inside another widget there is no output beside us. Set this one: to capture it, by
        # `with area:`, can leave nbclient waiting for ever.
        spare = widgets.Output(layout=hidden)
        script = {"text/html": live_script()}
        spare.outputs = ({"output_type": "display_data", "data": script, "metadata": {}},)
        super().__init__([style, spare, *children])
        self.add_class("swl-controls")

    def __repr__(self) -> str:
        return repr(self.view)

    def _ipython_display_(self, **_: object) -> None:
        still = live_element(self.view, key=self._key, still=True)
        display_widget(self)
        display(
            {"text/html": _NO_ERROR + still + live_script(), "text/plain": repr(self)}, raw=True
        )

    def show(self, area: widgets.HTML, view: View, box: widgets.Widget) -> None:
        """Draw a view of the text in `box`. The page hides it while the box holds other text."""
        text = typed_in(box).replace("\r\n", "\n").replace("\r", "\n")
        selector = "textarea" if isinstance(box, widgets.Textarea) else "input[type=text]"
        echo = {"box": selector, "start": text[:_ECHOED], "length": len(text)}
        area.value = live_element(view, key=self._key, echo=echo)


def display_widget(widget: widgets.Widget) -> None:
    """Display a widget with no text form, since the output after it stands in for it."""
    model = {"version_major": 2, "version_minor": 0, "model_id": widget.model_id}
    display({_WIDGET: model, "text/plain": ""}, raw=True)


def typed_in(box: widgets.Widget) -> str:
    """A browser can send half of a surrogate pair. It becomes U+FFFD, in plain sight."""
    return box.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
