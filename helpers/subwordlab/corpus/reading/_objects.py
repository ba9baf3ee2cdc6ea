"""Corpora that are already in Python: data sets, data frames and iterables."""

import io
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import TYPE_CHECKING, Any

from subwordlab._base import LabError
from subwordlab.corpus.reading import _limits
from subwordlab.corpus.reading._reading import SAMPLE_ROWS, Columns, Table, batched, folded

if TYPE_CHECKING:
    import pandas as pd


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
        from subwordlab.corpus.reading._arrow import arrow_table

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
    names = _names(first)

    def batches(wanted: list[str] | None) -> Iterator[Columns]:
        for group in rest:
            yield _columns(label, group, wanted or _names([dict.fromkeys(names), *group]))

    return Table(label, names, batches, lambda: _columns(label, first[:SAMPLE_ROWS], names))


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
    if depth > _limits.JSON_DEPTH:
        raise LabError(f"A row is nested over {_limits.JSON_DEPTH} levels deep. Flatten it.")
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


def _names(rows: list[Any]) -> list[str]:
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


def _columns(label: str, rows: list[Any], names: list[str]) -> Columns:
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
