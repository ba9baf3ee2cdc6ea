"""The one way to read: Python, the command line and the labs all get their text here."""

import os
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from typing import Any

from subwordlab._base import LabError
from subwordlab.corpus.reading._cells import cleaned, repaired_cells
from subwordlab.corpus.reading._columns import chosen_rows, find_column, text_column, values_seen
from subwordlab.corpus.reading._formats import file_tables
from subwordlab.corpus.reading._objects import object_table
from subwordlab.corpus.reading._reading import Columns, Reading, Table
from subwordlab.corpus.reading._sources import Corpus, Sources, as_sources, find_files
from subwordlab.corpus.reading._text import BAD_BYTES

_THE_TEXT: Mapping[str, str | None] = {"text": None}
_CORRECT = "Correct the name."


def rows(
    source: Corpus,
    reading: Reading,
    texts: Mapping[str, str | None] = _THE_TEXT,
    keep: Sequence[str] | None = (),
) -> Iterator[Columns]:
    """Yield batches of rows in one pass, and then give the account.

    `texts` maps a name in the batch to a column of documents, where None is the text column. A row
    needs them all, and they come with LF line ends. `keep` lists other columns, or is None for all.
    """
    for table in _tables(source, reading):
        for batch in _rows_of(table, reading, texts, keep) if table.names else ():
            reading.account.read += len(next(iter(batch.values())))
            yield batch
    if not reading.account.read and not reading.may_be_empty:
        raise _no_text(reading)
    reading.account.tell(always=reading.announce)


def as_dicts(batch: Columns) -> Iterator[dict[str, Any]]:
    return (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def _tables(source: Corpus, reading: Reading) -> Iterator[Table]:
    """Yield each file of the corpus, or the one object."""
    if isinstance(source, Iterator) and not hasattr(source, "readline"):
        first = list(islice(source, 1))
        reading.used_up = not first
        if first and isinstance(first[0], os.PathLike):  # Path.glob has no order of its own
            source = Sources(sorted([*first, *source], key=str))
        else:
            source = (item for item in chain(first, source))
    sources = as_sources(source)
    if sources is None:
        yield object_table(source)
        return
    for file in find_files(sources, reading.account):
        yield from file_tables(file, reading)


def _rows_of(
    table: Table, reading: Reading, texts: Mapping[str, str | None], keep: Sequence[str] | None
) -> Iterator[Columns]:
    wanted = {
        name: text_column(table, reading) if asked is None else find_column(table, asked, _CORRECT)
        for name, asked in texts.items()
    }
    if len(set(wanted.values())) < len(wanted) and reading.text_column is None:
        raise LabError(
            f"{next(iter(wanted.values()))!r} would be both the source and the target. "
            "Name the source with text_column."
        )
    wanted |= {name: find_column(table, name, _CORRECT) for name in keep or ()}
    renamed = {name: f"original_{name}" for name in wanted} | {c: n for n, c in wanted.items()}
    first = 1
    for cells in chosen_rows(table, reading, list(wanted.values()), others=keep is None):
        names = (
            {renamed.get(column, column): column for column in cells} if keep is None else wanted
        )
        batch = {name: cells[column] for name, column in names.items()}
        for name in texts:
            batch[name] = cleaned(batch[name], table, reading, first)
            batch = _only(batch, batch[name])
        for name in keep or ():
            sound = [not (isinstance(cell, str) and BAD_BYTES in cell) for cell in batch[name]]
            reading.account.skip("bad bytes", sound.count(False))
            batch = _only(batch, sound)
        first += len(next(iter(cells.values())))
        if any(batch.values()):
            yield batch | {
                name: repaired_cells(batch[name], reading) for name in batch if name not in texts
            }


def _only(batch: Columns, chosen: Sequence[object]) -> Columns:
    if all(chosen):
        return batch
    return {name: list(compress(cells, chosen)) for name, cells in batch.items()}


def _no_text(reading: Reading) -> LabError:
    if seen := values_seen(reading):
        return LabError(f"No row with text matches where={dict(reading.where or {})}. {seen}")
    remedy = "Check that the corpus, and its text column if it has one, are not empty."
    if reading.used_up:
        remedy = "A generator can be read only once: make a new one."
    return LabError(f"The corpus has no text. {reading.account.summary()} {remedy}")
