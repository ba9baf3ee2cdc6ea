"""A Sphinx extension that writes formulas as MathML, so that no page needs MathJax from a CDN."""

import re
from html import escape
from typing import Any

from latex2mathml.converter import convert
from sphinx.util.logging import getLogger


def _spaced(latex: str) -> str:
    """Add the thin spaces around a logarithm that TeX adds and MathML does not."""
    latex = re.sub(r"(?<=[\w)] )(?=\\(ln|log)(\b|_))", r"\\, ", latex)
    return re.sub(r"(\\(?:ln|log)(?:_\w)?) (?=[\w\\])", r"\1 \\, ", latex)


def _sides(latex: str) -> list[str]:
    """Cut an equation before its sign, so that on a phone the right side can take a line."""
    left, sign, right = latex.partition(" = ")
    grouped = left.count("{") != left.count("}") or "\\left" in left or "\\begin" in left
    return [left, f"{{}}{sign}{right}"] if sign and not grouped else [latex]


def _write(translator: Any, node: Any, display: str) -> None:
    from docutils.nodes import SkipNode

    try:
        latex = _spaced(node.astext())
        sides = _sides(latex) if display == "block" else [latex]
        formula = "".join(convert(side, display=display) for side in sides)
    except Exception as error:  # latex2mathml's errors share no base class
        getLogger(__name__).warning(f"cannot read this formula: {error!r}", location=node)
        formula = escape(node.astext())
    wrapped = f'<div class="swl-formula">{formula}</div>' if display == "block" else formula
    translator.body.append(wrapped)
    raise SkipNode


def setup(app: Any) -> dict[str, bool]:
    """Register the renderer."""
    app.add_html_math_renderer(
        "mathml",
        (lambda translator, node: _write(translator, node, "inline"), None),
        (lambda translator, node: _write(translator, node, "block"), None),
    )
    return {"parallel_read_safe": True}
