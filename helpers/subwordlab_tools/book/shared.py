"""Moving the views' code and heavy data out of the pages, into files that pages share."""

import hashlib
from pathlib import Path

from bs4 import BeautifulSoup

from subwordlab.chores.workspace import write_text


def share_views(page: BeautifulSoup, site: Path, to_root: str) -> list[str]:
    """Write the page's files, and return the scripts that draw its views."""
    for source in page.select(".swl-view > script[data-heavy]"):
        source["data-src"] = to_root + _share(data_script(source.string or ""), site)
        source.clear()
    scripts = [script.extract() for script in page.select(".swl-view > script:not([type])")]
    return list(dict.fromkeys(_share(script.string or "", site) for script in scripts))


def data_script(json: str) -> str:
    """Return JSON as a script that leaves it on its own element. From file:// nothing can fetch."""
    return f"document.currentScript.data = {json};"


def _share(content: str, site: Path) -> str:
    """A file is named for its content, so equal models are one file, and no cache goes stale."""
    name = f"_static/shared/{hashlib.sha256(content.encode()).hexdigest()[:16]}.js"
    write_text(site / name, content)
    return name
