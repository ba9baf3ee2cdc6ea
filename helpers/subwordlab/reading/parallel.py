"""Read parallel text, the same sentences in several languages, and keep it aligned."""

import os
import re
from collections.abc import Mapping, Sequence

from subwordlab.chores.notes import LabError, suggest, warn
from subwordlab.reading.files import Corpus
from subwordlab.reading.options import Columns, Reading
from subwordlab.reading.records import as_dicts
from subwordlab.reading.rows import rows

_BOOKKEEPING = {"index", "url", "split", "domain", "topic", "title", "corpus", ""}


def read_parallel(
    source: Corpus,
    *,
    columns: Sequence[str] | Mapping[str, str] | None = None,
    encoding: str | None = None,
    header: bool | None = None,
) -> dict[str, list[str]]:
    """Return {language: sentences}, aligned, for `evaluate(..., parallel=True)`.

    `source` is a table with a column for each language: a CSV, TSV, JSON Lines or parquet file, a
    DataFrame or a Dataset. By default every column that has text in most rows is a language, but
    for the likes of `url`. `columns` lists the ones to take, or maps each language to its column.
    For a CSV or TSV with no header, it names the columns in order; `header` says whether there is
    one.

    A row that lacks a translation is left out of every language, and counted in a note.
    """
    if not isinstance(columns, Mapping):
        columns = {name: name for name in columns or ()}
    table = _read_table(source, list(columns.values()), encoding, header)
    for name in columns.values():
        if name not in table:
            raise LabError(f"The parallel text has no column {name!r}. {suggest(name, table)}")
    cells = {language: table[name] for language, name in columns.items()} or _languages(table)

    aligned = list(zip(*cells.values(), strict=True))
    whole = [row for row in aligned if all(map(_is_text, row))]
    if len(cells) < 2 or not whole:
        raise LabError(
            f"Parallel text needs two languages or more, and rows with text in all of them. Here "
            f"they are {list(cells)}. Give a table with a column for each, or name the columns."
        )
    if lacking := len(aligned) - len(whole):
        gaps = ", ".join(name for name in cells if not all(map(_is_text, cells[name])))
        warn(f"Left out {lacking:,} of {len(aligned):,} rows that lack a translation, in {gaps}.")
    return {language: [row[i] for row in whole] for i, language in enumerate(cells)}


def _read_table(
    source: Corpus, names: list[str], encoding: str | None, header: bool | None
) -> Columns:
    # Only a delimited file can lack a header; the reader then takes the names as its columns'.
    delimited = isinstance(source, str | os.PathLike) and re.search(
        r"\.(csv|tsv|tab|txt)(\.\w+)?$", str(source).lower()
    )
    own = names if names and delimited else None
    reading = Reading(encoding=encoding, header=header, columns=own)
    table = list(as_dicts(rows(source, reading, texts={}, keep=own)))
    # The Hub's translation data sets nest the languages in one column, which the reader flattens.
    return {
        str(name).removeprefix("translation."): [row.get(name) for row in table]
        for name in dict.fromkeys(name for row in table for name in row)
    }


def _languages(table: Columns) -> Columns:
    """Keep the columns that are languages, and say which if there are others."""
    kept = {}
    for name, cells in table.items():
        label, texts = name.lower(), list(filter(_is_text, cells))
        if label in _BOOKKEEPING or label.endswith("_id"):
            continue
        if label == "source" and "target" not in table:
            continue  # where a sentence is from, unless it is one half of a pair
        if label == "id":  # Indonesian has spaces, and a key has none
            texts = [text for text in texts if " " in text.strip()]
        if len(texts) >= len(cells) / 2 and any(map(str.isalpha, "".join(texts))):
            kept[name] = cells
    if others := ", ".join(name for name in table if name not in kept):
        warn(
            f"Taking these columns as the languages: {', '.join(kept)}. "
            f"Left out, as bookkeeping or as mostly empty: {others}. To choose, give columns."
        )
    return kept


def _is_text(cell: object) -> bool:
    return isinstance(cell, str) and bool(cell.strip())
