"""Corpora that go by a name: fetched Wikipedia, and the starter corpus in `data/starter`."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from subwordlab.chores.languages import LANGUAGES, WIKIPEDIAS, languages_named
from subwordlab.chores.notes import LabError, logger, note, suggest, warn
from subwordlab.chores.workspace import atomic_path, data_folder, display_path, shipped
from subwordlab.reading.wikipedia import (
    Article,
    as_parquet,
    corpus_name,
    fetched_path,
    held_out_keys,
    languages_in,
)

_SPLITS = ("all", "train", "heldout")
_CREDIT = "The starter corpus of subwordlab: model-written, not Wikipedia. MIT licence."

Aligned = dict[str, str]  # one title or sentence, by language


def resolve(name: str, *, or_starter: bool = False) -> Path | None:
    """Return the parquet file of a named corpus and say which it is, or None for other strings.

    `enko` and `bnwiki` are fetched if need be. For a lab, `or_starter` lets the starter corpus in.
    """
    if name == "starter":
        warn("Using the starter corpus (model-written English, Korean and Bengali).")
        return starter_parquet(name)
    if not re.fullmatch(r"[a-z][a-z_,+-]{1,80}", name):
        return None
    if name not in WIKIPEDIAS and Path(name).exists():
        return None  # the user's own folder, such as `en`
    corpus = corpus_name(languages_in(name))
    if name in WIKIPEDIAS and not or_starter and not fetched_path(corpus).is_file():
        from subwordlab.reading.wikipedia import fetch_wikipedia

        note(f"{name} is not in the workspace yet, so it is fetched: about 50 MB.")
        fetch_wikipedia(name)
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


class AlignedArticle(NamedTuple):
    """One file of the starter corpus."""

    id: str
    title: Aligned
    paragraphs: list[list[Aligned]]

    def text(self, language: str) -> str:
        return "\n".join(" ".join(s[language] for s in part) for part in self.paragraphs)


def read_article(path: Path) -> AlignedArticle:
    """Parse one file, in the format that data/README.md describes."""

    def aligned(block: str) -> Aligned:
        lines = [line.partition(": ") for line in block.split("\n")]
        if tuple(code for code, _, text in lines if text) != (*LANGUAGES,) or len(lines) != 3:
            raise LabError(
                f"Cannot read the starter article {path.name} at {block[:40]!r}. "
                "Give each block three lines, which begin 'en: ', 'ko: ' and 'bn: '."
            )
        return {code: text for code, _, text in lines}

    title, _, body = path.read_text(encoding="utf-8").strip().partition("\n\n")
    paragraphs = [list(map(aligned, part.split("\n\n"))) for part in body.split("\n\n--\n\n")]
    return AlignedArticle(path.stem, aligned(title), paragraphs)


@cache
def starter_articles() -> tuple[AlignedArticle, ...]:
    """Return every article, in the order of their names."""
    paths = (shipped("data") / "starter").glob("*.txt")
    return tuple(read_article(path) for path in sorted(paths, key=lambda path: path.name))


def starter_sentences(*, split: str = "all") -> dict[str, list[str]]:
    """Return the starter corpus as `{"en": [...], "ko": [...], "bn": [...]}`, aligned by position.

    `split` is `"all"`, `"train"` or `"heldout"`. The held-out tenth holds the articles that
    `hold_out` takes by default.
    """
    if split not in _SPLITS:
        raise LabError(f"The starter corpus has no split {split!r}. {suggest(str(split), _SPLITS)}")
    logger.debug("Reading the starter corpus.", extra={"corpus": "starter"})
    articles = list(starter_articles())
    if split != "all":
        held = held_out_keys(article.id for article in articles)
        articles = [a for a in articles if (a.id in held) == (split == "heldout")]
    rows = [row for article in articles for part in article.paragraphs for row in part]
    return {language: [row[language] for row in rows] for language in LANGUAGES}


def is_from_starter(texts: Iterable[str]) -> bool:
    """Say whether most of some texts end as a sentence of the starter corpus does."""
    parts = (part for article in starter_articles() for part in article.paragraphs)
    endings = {sentence[-30:] for part in parts for row in part for sentence in row.values()}
    found = [text.rstrip()[-30:] in endings for text in texts]
    return 2 * sum(found) > len(found)


def starter_parquet(name: str) -> Path:
    """Return the starter corpus, or the part that stands in for `name`, as a workspace file."""
    articles = [
        Article(article.id, article.title[language], "", article.text(language), language)
        for language in WIKIPEDIAS.get(name, LANGUAGES)
        for article in starter_articles()
    ]
    logger.debug("Reading the starter corpus.", extra={"corpus": "starter"})
    content = as_parquet(articles, credit=_CREDIT)
    stem = name if name == "starter" else f"starter_{name}"
    path = data_folder() / "starter" / f"{stem}.parquet"
    if not path.is_file() or path.read_bytes() != content:
        with atomic_path(path) as partial:
            partial.write_bytes(content)
    return path
