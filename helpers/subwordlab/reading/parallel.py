"""Parallel text from the user's own table, or from a file for each language."""

import io
import os
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from subwordlab.chores.notes import LabError, suggest, warn
from subwordlab.chores.workspace import StrPath, read_file
from subwordlab.reading.files import Corpus
from subwordlab.reading.options import Columns, Reading
from subwordlab.reading.rows import as_dicts, rows

_DELIMITED = re.compile(r"\.(csv|tsv|tab|txt)(\.\w+)?$", re.IGNORECASE)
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
    DataFrame or a Dataset. `columns` lists the ones to take, or maps each language to its column.
    For a CSV or TSV with no header, it names the columns in order; `header` says whether
    there is one.
    By default every column that has text in most rows is a language, but for the likes of `url`.
    `source` can also be {language: file}, where each file has one sentence a line.

    A row that lacks a translation is left out of every language, and counted in a note.
    """
    if isinstance(source, Mapping) and all(
        isinstance(path, str | os.PathLike) for path in source.values()
    ):
        if columns is not None:
            raise LabError("Files of lines have no columns. Leave out columns=.")
        cells = _from_lines(source, encoding)
    else:
        cells = _from_table(source, columns, encoding, header)
    if len(cells) < 2:
        raise LabError(
            f"Parallel text needs two languages or more, but there is only {list(cells)}. "
            "Give a table with a column for each, and name them with columns=."
        )
    aligned = list(zip(*cells.values(), strict=True))
    whole = [row for row in aligned if all(map(_is_text, row))]
    if not whole:
        raise LabError(
            f"No row has text in all of {', '.join(cells)}. Name the languages with columns=."
        )
    if lacking := len(aligned) - len(whole):
        gaps = ", ".join(name for name in cells if not all(map(_is_text, cells[name])))
        warn(f"Left out {lacking:,} of {len(aligned):,} rows that lack a translation, in {gaps}.")
    return {language: [row[i] for row in whole] for i, language in enumerate(cells)}


def _from_table(
    source: Corpus,
    columns: Sequence[str] | Mapping[str, str] | None,
    encoding: str | None,
    header: bool | None,
) -> Columns:
    if columns is not None and not isinstance(columns, Mapping):
        columns = {name: name for name in ([columns] if isinstance(columns, str) else columns)}
    # Only a delimited file can lack a header; the reader then takes the columns as its names.
    delimited = isinstance(source, str | os.PathLike) and _DELIMITED.search(str(source))
    names = list(dict.fromkeys(columns.values())) if columns and delimited else None
    reading = Reading(encoding=encoding, header=header, columns=names)
    # The Hub's translation data sets nest the languages in one column, which the reader flattens.
    table = [
        {str(name).removeprefix("translation."): cell for name, cell in row.items()}
        for batch in rows(source, reading, texts={}, keep=names)
        for row in as_dicts(batch)
    ]
    present = list(dict.fromkeys(chain.from_iterable(table)))
    if columns is None:
        columns = {name: name for name in present if _is_language(name, table)}
        if others := ", ".join(name for name in present if name not in columns):
            warn(
                f"Taking these columns as the languages: {', '.join(columns)}. "
                f"Left out, as bookkeeping or as mostly empty: {others}. To choose, give columns."
            )
    for name in columns.values():
        if name not in present:
            hint = suggest(str(name), map(str, present))
            raise LabError(f"The parallel text has no column {name!r}. {hint}")
    return {str(language): [row.get(name) for row in table] for language, name in columns.items()}


def _is_language(name: str, table: list[dict[str, Any]]) -> bool:
    if name.lower() in _BOOKKEEPING or name.lower().endswith("_id"):
        return False
    if name.lower() == "source" and not any("target" in row for row in table[:1]):
        return False  # where a sentence is from, unless it is one half of a pair
    texts = [row[name] for row in table if _is_text(row.get(name))]
    if name.lower() == "id":  # Indonesian has spaces, and a key has none
        texts = [text for text in texts if " " in text.strip()]
    return 2 * len(texts) >= len(table) and any(map(str.isalpha, "".join(texts)))


def _is_text(cell: object) -> bool:
    return isinstance(cell, str) and bool(cell.strip())


def _from_lines(files: Mapping[str, StrPath], encoding: str | None) -> Columns:
    """Unlike a corpus, these files keep their blank lines: a line's number is its alignment."""
    lines = {}
    for language, path in files.items():
        try:
            text = io.TextIOWrapper(io.BytesIO(read_file(path)), encoding or "utf-8").read()
        except (UnicodeError, LookupError):
            raise LabError(
                f"Cannot read {path} as {encoding or 'UTF-8'}. Name its encoding with encoding=."
            ) from None
        lines[str(language)] = text.removeprefix("\ufeff").removesuffix("\n").split("\n")
    if len(set(map(len, lines.values()))) > 1:
        sizes = ", ".join(f"{language} has {len(own):,}" for language, own in lines.items())
        raise LabError(f"The files differ in their number of lines: {sizes}. Align them first.")
    return lines
