"""Corpora that go by a name: fetched Wikipedia where it is there, or else the starter corpus."""

import re
from collections.abc import Iterator
from pathlib import Path

from subwordlab._base import WIKIPEDIAS, display_path, languages_named, note, warn
from subwordlab.corpus._articles import corpus_name, fetched_path, languages_in
from subwordlab.corpus._starter import starter_parquet
from subwordlab.corpus.reading import Corpus, Reading, Sources, as_sources, rows


def located(source: Corpus) -> Corpus:
    """Return a corpus as `rows` takes it, with a file in place of each name."""
    if (sources := as_sources(source)) is None:
        return source
    return Sources((isinstance(item, str) and resolve(item)) or item for item in sources)


def documents(source: Corpus, reading: Reading) -> Iterator[list[str]]:
    """Yield the documents of any corpus, in batches."""
    return (batch["text"] for batch in rows(located(source), reading))


def resolve(name: str) -> Path | None:
    """Return the parquet file of a named corpus and say which it is, or None for other strings."""
    if name == "starter":
        warn("Using the starter corpus (model-written English, Korean and Bengali).")
        return starter_parquet(name)
    if not re.fullmatch(r"[a-z][a-z_,+-]{1,80}", name):
        return None
    if name not in WIKIPEDIAS and Path(name).exists():
        return None  # the user's own folder, such as `en`
    corpus = corpus_name(languages_in(name))
    if (path := fetched_path(corpus)).is_file():
        note(
            f"{name}: using Wikipedia articles from {display_path(path)}.", extra={"corpus": corpus}
        )
        return path
    if name not in WIKIPEDIAS:
        return None
    warn(
        f"{name}: using the starter corpus (model-written {languages_named(name)}). "
        f"For real Wikipedia, run: subwordlab fetch {name}"
    )
    return starter_parquet(name)
