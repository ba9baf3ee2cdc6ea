"""Parquet and Arrow, a few megabytes at a time, and only the columns that are needed."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from subwordlab.corpus.reading import _limits
from subwordlab.corpus.reading._archives import Member, damaged
from subwordlab.corpus.reading._reading import SAMPLE_ROWS, Columns, Table


@contextmanager
def _parsing(label: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pa.ArrowException) as error:
        raise damaged(label, error) from error


def _names(fields: Iterable[pa.Field], prefix: str = "") -> list[str]:
    """Give each field of a nested column a column of its own, such as `translation.ko`."""
    names: list[str] = []
    for field in fields:
        name, nested = prefix + field.name, pa.types.is_struct(field.type)
        names += _names(field.type, f"{name}.") if nested else [name]
    return names


def _columns(table: pa.Table, names: list[str] | None) -> Columns:
    """Return some columns of an Arrow table, or all, as lists."""
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return {name: _values(table[name]) for name in names or table.column_names}


def _values(column: pa.ChunkedArray) -> list[Any]:
    try:
        return column.to_pylist()
    except UnicodeDecodeError:  # as bytes, each cell is judged alone
        return column.cast(pa.large_binary()).to_pylist()


def arrow_table(label: str, parts: Iterator[pa.Table]) -> Table:
    """Return a table that comes in parts of one schema."""
    first = next(parts, pa.table({}))

    def batches(wanted: list[str] | None) -> Iterator[Columns]:
        return (_columns(part, wanted) for part in chain([first], parts))

    sample = cache(lambda: _columns(first[:SAMPLE_ROWS], None))
    return Table(label, _names(first.schema), batches, sample, valid_unicode=True)


def arrow_file_table(member: Member) -> Table:
    """Read a file of the kind that `Dataset.save_to_disk` writes."""

    def parts() -> Iterator[pa.Table]:
        with _parsing(member.label):
            for batch in pa.ipc.open_stream(pa.PythonFile(member.stream, mode="r")):
                yield pa.Table.from_batches([batch])

    return arrow_table(member.label, parts())


def parquet_table(member: Member) -> Table:
    label = member.label
    with _parsing(label):
        file = pq.ParquetFile(
            member.seekable(),
            buffer_size=1 << 20,
            pre_buffer=False,
            page_checksum_verification=True,
        )
        names = _names(file.schema_arrow)

    def batches(wanted: list[str] | None, most_rows: int = 2_000) -> Iterator[Columns]:
        with _parsing(label):
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            steps = [_rows_at_a_time(group, label) for group in groups]
            # The footer counts a repeated value once, so a real row is measured too.
            if steps and (row := next(file.iter_batches(1, [0], wanted), None)) is not None:
                most_rows = min(most_rows, 1 + 20 * _limits.BATCH_SIZE // max(row.nbytes, 1))
            for group, rows in enumerate(min(most_rows, step) for step in steps):
                for batch in file.iter_batches(rows, [group], wanted, use_threads=False):
                    step = max(1, len(batch) * _limits.BATCH_SIZE // max(batch.nbytes // 2, 1))
                    table = pa.Table.from_batches([batch])
                    for start in range(0, len(table), step):
                        yield _columns(table.slice(start, step), wanted)

    sample = cache(lambda: next(batches(None, SAMPLE_ROWS), {}))
    return Table(label, names, batches, sample, valid_unicode=True)


def _rows_at_a_time(group: pq.RowGroupMetaData, label: str) -> int:
    """Judge by the footer, before anything is decompressed."""
    size = sum(group.column(i).total_uncompressed_size for i in range(group.num_columns))
    row_size = max(1, size // max(group.num_rows, 1))
    if row_size > 4 * _limits.DOCUMENT_CHARACTERS:
        raise _limits.too_large(label)
    return max(1, _limits.BATCH_SIZE // row_size)
