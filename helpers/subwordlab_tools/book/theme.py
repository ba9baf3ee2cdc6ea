"""A Sphinx extension: the book's theme, and the last work on each page's HTML."""

import json
from pathlib import Path
from typing import Any

from bs4 import BeautifulSoup

from subwordlab_tools.book.search import sections_of
from subwordlab_tools.book.shared import data_script, share_views
from subwordlab_tools.book.tables import tidy_tables
from subwordlab_tools.book.typeset import typeset

# The site's root leads to the front page, and hands on the text that a link carries.
_REDIRECT = """<!doctype html><meta charset="utf-8"><link rel="icon" href="_static/mark.svg">
<script>location.replace({0} + location.hash)</script>
<noscript><meta http-equiv="refresh" content="0; url={1}"></noscript>
"""
_sections: list[dict[str, str]] = []


def _ignore_other_themes_options(app: Any, config: Any) -> None:
    """Jupyter Book always passes options for its own theme."""
    config.html_context["footer"] = config.html_theme_options.get("extra_footer", "")
    config.html_theme_options = {}


def _finish_page(app: Any, name: str, template: str, context: dict[str, Any], tree: Any) -> None:
    if tree is None:
        return
    page = BeautifulSoup(context["body"], "html.parser")
    context["view_scripts"] = share_views(page, Path(app.outdir), context["content_root"])
    _sections.extend(sections_of(page, app.builder.get_target_uri(name)))
    opening = page.select_one("p:not(.swl-ways-in)")
    context["summary"] = " ".join(opening.text.split()) if opening else ""
    tidy_tables(page)
    typeset(page)
    context["body"] = str(page)


def _finish_site(app: Any, failure: Exception | None) -> None:
    if failure:
        return
    site = Path(app.outdir)
    index = data_script(json.dumps(_sections, ensure_ascii=False))
    (site / "_static" / "sections.js").write_text(index, encoding="utf-8")
    if "index" not in app.env.found_docs:
        front = app.builder.get_target_uri(app.config.root_doc)
        (site / "index.html").write_text(_REDIRECT.format(json.dumps(front), front), "utf-8")


def _without_stock_search(app: Any) -> None:
    app.builder.search = False


def setup(app: Any) -> dict[str, bool]:
    """Register the theme."""
    app.add_html_theme("subwordlab", str(Path(__file__).with_name("theme")))
    app.add_config_value("comments_config", {}, "")  # Jupyter Book always passes it
    app.connect("config-inited", _ignore_other_themes_options)
    app.connect("builder-inited", _without_stock_search)
    app.connect("html-page-context", _finish_page)
    app.connect("build-finished", _finish_site)
    return {"parallel_read_safe": True, "parallel_write_safe": False}
