"""Corpora that go by a name: fetched Wikipedia, and the starter corpus in `data/starter`.

Both are tables of articles. This file also has the seeded draws that choose among articles.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple, TypeVar

from subwordlab.chores.languages import LANGUAGES, WIKIPEDIAS, languages_named
from subwordlab.chores.notes import LabError, logger, note, warn
from subwordlab.chores.workspace import data_folder, display_path, shipped, write_bytes

Key = TypeVar("Key")


def resolve(name: str, *, or_starter: bool = False) -> Path | None:
    """Return the parquet file of a named corpus and say which it is, or None for other strings.

    `enko` and `bnwiki` are fetched if need be. For a lab, `or_starter` lets the starter corpus in.
    A note's `corpus` tells the book which corpus a page has read.
    """
    if name == "starter":
        warn("Using the starter corpus (model-written English, Korean and Bengali).")
        return _starter_table(name)
    if not re.fullmatch(r"[a-z][a-z_,+-]{1,80}", name):
        return None
    corpus = corpus_name(languages_in(name))
    path = fetched_path(corpus)
    if name not in WIKIPEDIAS:
        if Path(name).exists() or not path.is_file():  # a folder named `en` is the user's own
            return None
    elif not path.is_file():
        if or_starter:
            warn(
                f"{name}: using the starter corpus (model-written {languages_named(name)}). "
                f"For real Wikipedia, run: subwordlab fetch {name}"
            )
            return _starter_table(name)
        from subwordlab.reading.wikipedia import fetch_wikipedia

        note(f"{name} is not in the workspace yet, so it is fetched: about 50 MB.")
        fetch_wikipedia(name)
    note(f"{name}: using Wikipedia articles from {display_path(path)}.", extra={"corpus": corpus})
    return path


def languages_in(name: str) -> list[str]:
    """Return the language codes in `enko`, `bnwiki`, `sw` or `sw+yo`, sorted."""
    parts = re.findall(r"[^,+\s]+", name)
    return sorted({code for part in parts for code in WIKIPEDIAS.get(part, [language_of(part)])})


def language_of(label: str) -> str:
    """Return the language code in a `corpus` value such as `kowiki`, or else the value itself."""
    return re.sub(r"(?<=.)wiki(_sampled)?$", "", label)


def corpus_name(languages: list[str]) -> str:
    """Return the name of the corpus of these sorted languages: `enko`, `bnwiki` or `sw+yo`."""
    if languages == ["en", "ko"]:
        return "enko"
    return f"{languages[0]}wiki" if len(languages) == 1 else "+".join(languages)


def fetched_path(name: str) -> Path:
    """Return where a fetch puts the corpus of this name."""
    return data_folder() / f"{name}_filtered.parquet"


class Article(NamedTuple):
    """One article. A line of `text` is a paragraph."""

    id: str
    title: str
    url: str
    text: str
    corpus: str


def label_of(language: str) -> str:
    """Return a language's value in the `corpus` column."""
    return "enwiki_sampled" if language == "en" else f"{language}wiki"


def as_parquet(articles: list[Article], **metadata: str) -> bytes:
    """Return the content of a parquet file that holds the articles and their lengths."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = [
        article._asdict() | {"num_chars": len(article.text), "num_words": len(article.text.split())}
        for article in articles
    ]
    table, content = pa.Table.from_pylist(rows, metadata=metadata), pa.BufferOutputStream()
    pq.write_table(table, content, compression="zstd", row_group_size=1000)
    return bytes(content.getvalue())


# Seeded draws. A hash comes out the same in every process and on every version of Python.


def shuffled(keys: Iterable[Key], seed: int) -> list[Key]:
    """Order the keys by a hash of the seed and each key's spelling."""

    def seeded_hash(key: Key) -> bytes:
        return blake2b(f"{seed}:{key}".encode(errors="surrogatepass"), digest_size=8).digest()

    return sorted(keys, key=seeded_hash)


def held_out_keys(keys: Iterable[Key], fraction: float = 0.1, seed: int = 42) -> set[Key]:
    """Draw a fraction of the distinct keys, leaving at least one on each side."""
    order = shuffled(set(keys), seed)
    if len(order) < 2:
        raise LabError("Cannot hold out part of a corpus of one article. Give two or more rows.")
    return set(order[: min(max(round(fraction * len(order)), 1), len(order) - 1)])


def take(room: float, texts: Iterable[str], size: Callable[[str], int] = len) -> list[str]:
    """Take the first texts, until their sizes fill the room. The one that crosses it is the last.

    >>> take(4, ["one", "two", "three"])
    ['one', 'two']
    """
    taken = []
    for text in texts:
        if room <= 0:
            break
        taken.append(text)
        room -= size(text)
    return taken


# The starter corpus. data/README.md describes its files.


def starter_sentences(*, split: str = "all") -> dict[str, list[str]]:
    """Return the starter corpus as `{"en": [...], "ko": [...], "bn": [...]}`, aligned by position.

    `split` is `"all"`, `"train"` or `"heldout"`. The held-out tenth holds the articles that
    `hold_out` takes by default.
    """
    files = _starter_files()
    held = held_out_keys(files)
    splits = {"all": set(files), "train": set(files) - held, "heldout": held}
    if split not in splits:
        raise LabError(f"The starter corpus has no split {split!r}. Give all, train or heldout.")
    logger.debug("Reading the starter corpus.", extra={"corpus": "starter"})
    text = "\n".join(body for key, (_, body) in files.items() if key in splits[split])
    return {language: _lines(text, language) for language in LANGUAGES}


def is_from_starter(texts: dict[str, list[str]]) -> bool:
    """Say whether most of the first texts end as a sentence of the starter corpus does."""
    endings = {line[-30:] for _, body in _starter_files().values() for line in _lines(body)}
    found = [text.rstrip()[-30:] in endings for own in texts.values() for text in own[:50]]
    return 2 * sum(found) > len(found)


def _starter_table(name: str) -> Path:
    """Return the starter corpus, or the part that stands in for `name`, as a workspace file."""
    logger.debug("Reading the starter corpus.", extra={"corpus": "starter"})
    articles = []
    for language in WIKIPEDIAS.get(name, LANGUAGES):
        for key, (titles, body) in _starter_files().items():
            text = "\n".join(" ".join(_lines(part, language)) for part in body.split("\n--\n"))
            articles.append(Article(key, _lines(titles, language)[0], "", text, label_of(language)))
    credit = "The starter corpus of subwordlab: model-written, not Wikipedia. MIT licence."
    content = as_parquet(articles, credit=credit)
    stem = name if name == "starter" else f"starter_{name}"
    path = data_folder() / "starter" / f"{stem}.parquet"
    if not path.is_file() or path.read_bytes() != content:
        write_bytes(path, content)
    return path


@cache
def _starter_files() -> dict[str, list[str]]:
    """Return `{id: [titles, body]}` for each article."""
    paths = sorted(shipped("data").glob("starter/*.txt"))
    return {path.stem: path.read_text(encoding="utf-8").split("\n\n", 1) for path in paths}


def _lines(text: str, language: str = "..") -> list[str]:
    """Return what follows `en: ` on the lines that start so. The default matches any language."""
    return re.findall(f"(?m)^{language}: (.+)", text)
