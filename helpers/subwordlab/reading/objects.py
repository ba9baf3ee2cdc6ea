"""Parquet and Arrow, a few megabytes at a time, and only the columns that are needed."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.parquet as pq

from subwordlab.chores.notes import LabError
from subwordlab.reading.files import Member, damaged
from subwordlab.reading.options import (
    BATCH_SIZE,
    DOCUMENT_CHARACTERS,
    JSON_DEPTH,
    SAMPLE_ROWS,
    Columns,
    Table,
    batched,
    folded,
    too_large,
)

if TYPE_CHECKING:
    import pandas as pd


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
                most_rows = min(most_rows, 1 + 20 * BATCH_SIZE // max(row.nbytes, 1))
            for group, rows in enumerate(min(most_rows, step) for step in steps):
                for batch in file.iter_batches(rows, [group], wanted, use_threads=False):
                    step = max(1, len(batch) * BATCH_SIZE // max(batch.nbytes // 2, 1))
                    table = pa.Table.from_batches([batch])
                    for start in range(0, len(table), step):
                        yield _columns(table.slice(start, step), wanted)

    sample = cache(lambda: next(batches(None, SAMPLE_ROWS), {}))
    return Table(label, names, batches, sample, valid_unicode=True)


def _rows_at_a_time(group: pq.RowGroupMetaData, label: str) -> int:
    """Judge by the footer, before anything is decompressed."""
    size = sum(group.column(i).total_uncompressed_size for i in range(group.num_columns))
    row_size = max(1, size // max(group.num_rows, 1))
    if row_size > 4 * DOCUMENT_CHARACTERS:
        raise too_large(label)
    return max(1, BATCH_SIZE // row_size)


# Corpora that are already in Python: data sets, data frames and iterables.


_ROWS = 1000


def _is_a(source: object, module: str, name: str) -> bool:
    """Test a type without importing its library, which is loaded if an instance exists."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def object_table(source: Any) -> Table:
    label = f"the {type(source).__name__}"
    if _is_a(source, "datasets", "DatasetDict") or _is_a(source, "datasets", "IterableDatasetDict"):
        splits = ", ".join(f"corpus[{str(name)!r}]" for name in source)
        raise LabError(f"The corpus is a set of splits. Choose one: {splits}.")
    if _is_a(source, "polars", "DataFrame"):
        source = source.to_arrow()
    if _is_a(source, "datasets", "Dataset") or _is_a(source, "pyarrow", "Table"):
        pass

        rows = source.with_format("arrow") if hasattr(source, "with_format") else source
        return arrow_table(label, (rows[at : at + _ROWS] for at in range(0, len(rows), _ROWS)))
    if _is_a(source, "pandas", "DataFrame"):
        return _frame_table(label, source)
    if isinstance(source, Mapping):
        return records_table(label, _rows_of_mapping(source))
    if isinstance(source, io.TextIOBase):
        return records_table("the open file", _lines(source))
    if isinstance(source, set | frozenset):  # a set's order changes from process to process
        source = sorted(source, key=str)
    indexed = hasattr(source, "__getitem__") and hasattr(source, "__len__")
    if isinstance(source, bytes | bytearray | io.IOBase) or not (
        indexed or isinstance(source, Iterable)
    ):
        raise LabError(
            f"Cannot read a corpus from {label}. "
            "Give a name, a path, a Dataset, a DataFrame or an iterable of strings."
        )
    return records_table(label, iter(source))


def _lines(file: io.TextIOBase) -> Iterator[str]:
    try:
        for line in file:
            yield line.rstrip("\r\n")
    except UnicodeDecodeError as error:
        raise LabError(f"Cannot decode the open file: {error}. Give its path instead.") from error


def _rows_of_mapping(source: Mapping[Any, Any]) -> Iterator[Any]:
    columns = list(source.values())
    if not all(isinstance(column, list | tuple) for column in columns) or (
        len(set(map(len, columns))) > 1
    ):
        raise LabError(
            "A dict is read as a table, so its values must be lists of one length. "
            "To read the values themselves, give list(corpus.values())."
        )
    return (dict(zip(source, row, strict=True)) for row in zip(*columns, strict=True))


def _frame_table(label: str, frame: "pd.DataFrame") -> Table:
    names = [str(name) for name in frame.columns]

    def batches(wanted: list[str] | None) -> Iterator[Columns]:
        for start in chain([0], range(_ROWS, len(frame), _ROWS)):
            part = frame.iloc[start : start + _ROWS]
            cells = {name: part.iloc[:, names.index(name)] for name in wanted or names}
            yield {
                name: column.astype(object).where(column.notna(), None).tolist()
                for name, column in cells.items()
            }

    return Table(label, names, batches, lambda: next(batches(None)))


def records_table(label: str, records: Iterator[Any]) -> Table:
    """Return a stream of strings or dicts as a table. Its first rows name the columns."""
    groups = batched(map(_flat, records), _size)
    first = next(groups, [])
    rest = chain([first], groups)
    if not any(isinstance(row, dict) for row in first):
        texts = ({"text": _strings(group)} for group in rest)
        return Table(label, ["text"], lambda _: texts, plain=True)
    names = _names_objects(first)

    def batches(wanted: list[str] | None) -> Iterator[Columns]:
        for group in rest:
            yield _columns_objects(
                label, group, wanted or _names_objects([dict.fromkeys(names), *group])
            )

    return Table(label, names, batches, lambda: _columns_objects(label, first[:SAMPLE_ROWS], names))


def _size(record: object) -> int:
    if isinstance(record, str | bytes):
        return len(record)
    if not isinstance(record, dict | list):
        return 0
    cells = record.values() if isinstance(record, dict) else record
    return sum(len(cell) if isinstance(cell, str) else _shallow_size(cell) for cell in cells)


def _shallow_size(cell: object) -> int:
    if isinstance(cell, list):
        return sum(len(item) if isinstance(item, str) else 100 for item in cell)
    return len(cell) if isinstance(cell, bytes) else 10


def _flat(record: object, depth: int = 0) -> Any:
    """Give each field of a nested dict a column of its own, such as `translation.ko`."""
    if isinstance(record, str) or not isinstance(record, Mapping):
        return record
    if depth > JSON_DEPTH:
        raise LabError(f"A row is nested over {JSON_DEPTH} levels deep. Flatten it.")
    row = {}
    for key, value in record.items():
        if not isinstance(value, str) and isinstance(value, Mapping) and value:
            row.update({f"{key}.{k}": v for k, v in _flat(value, depth + 1).items()})
        else:
            row[str(key)] = value
    return row


def _strings(group: list[Any]) -> list[Any]:
    """A list in the stream is a batch of documents, as Hugging Face's trainers take."""
    return [text for item in group for text in (item if isinstance(item, list) else [item])]


def _names_objects(rows: list[Any]) -> list[str]:
    """List the keys. Two that differ in case alone are one column, unless a row has both."""
    names: dict[str, None] = {}
    known: set[str] = set()
    for keys in dict.fromkeys(tuple(row) for row in rows if isinstance(row, dict)):
        forms = [folded(key) for key in keys]
        for key, form in zip(keys, forms, strict=True):
            if form not in known or forms.count(form) > 1:
                names[key] = None
        known.update(forms)
    return list(names)


def _columns_objects(label: str, rows: list[Any], names: list[str]) -> Columns:
    for row in rows:
        if row is not None and not isinstance(row, dict):
            raise LabError(
                f"The rows of {label} differ in kind: {repr(row)[:60]} is among rows that have "
                "named fields. Make them all objects (dicts), or all strings."
            )
    return {
        name: [row[name] if row and name in row else _respelt(row, name) for row in rows]
        for name in names
    }


def _respelt(row: dict[str, Any] | None, name: str) -> Any:
    form = folded(name)
    return next((value for key, value in (row or {}).items() if folded(key) == form), None)
