"""The table of articles that the starter corpus and a fetch both make, and its names."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from subwordlab._base import WIKIPEDIAS, data_folder


class Article(NamedTuple):
    """One article. A line of `text` is a paragraph."""

    id: str
    title: str
    url: str
    text: str
    language: str


def corpus_label(language: str) -> str:
    """Return a language's value in the `corpus` column."""
    return "enwiki_sampled" if language == "en" else f"{language}wiki"


def language_of(label: str) -> str:
    """Return the language code in a `corpus` value such as `kowiki`, or else the value itself."""
    return re.sub(r"(?<=.)wiki(_sampled)?$", "", label)


def languages_in(name: str) -> tuple[str, ...]:
    """Return the language codes in `enko`, `bnwiki`, `sw` or `sw,yo`, each once."""
    parts = [part for part in re.split(r"[,+\s]+", name) if part]
    codes = (code for part in parts for code in WIKIPEDIAS.get(part, [language_of(part)]))
    return tuple(dict.fromkeys(codes))


def corpus_name(languages: Iterable[str]) -> str:
    """Return the name of the corpus of these languages: `enko`, `bnwiki`, or `sw+yo`."""
    codes = sorted(languages)
    if codes == ["en", "ko"]:
        return "enko"
    return f"{codes[0]}wiki" if len(codes) == 1 else "+".join(codes)


def fetched_path(name: str) -> Path:
    """Return where a fetch puts the corpus of this name."""
    return data_folder() / f"{name}_filtered.parquet"


def as_parquet(articles: list[Article], **metadata: str) -> bytes:
    """Return the content of a parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {
        "id": [article.id for article in articles],
        "title": [article.title for article in articles],
        "url": [article.url for article in articles],
        "text": [article.text for article in articles],
        "corpus": [corpus_label(article.language) for article in articles],
        "num_chars": [len(article.text) for article in articles],
        "num_words": [len(article.text.split()) for article in articles],
    }
    content = io.BytesIO()
    table = pa.table(columns, metadata=metadata)
    pq.write_table(table, content, compression="zstd", row_group_size=1000)
    return content.getvalue()
