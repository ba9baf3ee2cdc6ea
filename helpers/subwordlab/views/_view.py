"""A view is JSON data and the JavaScript that draws it, packed as self-contained HTML."""

import json
from collections.abc import Sequence
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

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
