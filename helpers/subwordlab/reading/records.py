"""Rows that name their own fields: JSON, parquet and Arrow, and objects that are already in Python.

A nested field gets a column of its own, such as `translation.ko`.
"""

import io
import json
import re
from collections.abc import Generator, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any

from subwordlab.chores.notes import LabError
from subwordlab.reading.files import Member, damaged, seekable
from subwordlab.reading.options import (
    BATCH_SIZE,
    DOCUMENT_CHARACTERS,
    JSON_CHARACTERS,
    Columns,
    Reading,
    Table,
    too_large,
)
from subwordlab.reading.tables import TEXT_NAMES, batched, folded, listed

_ROWS = 2_000  # the most that are taken from a table at a time
_DECODER = json.JSONDecoder(strict=False)  # a raw tab or line break in a string is plain enough
# What may stand between two JSON values: also commas, comments and a chat's code fence.
_NEXT_VALUE = re.compile(r"(?:[\s,\ufeff\x1a\x1e]+|(?://|#|```).*)*+(?=.)")


def object_table(source: Any) -> Table:
    """Read a data set, a data frame, a dict of lists, an open file or any iterable."""
    kind = type(source).__name__  # `isinstance` would need each library to be imported
    label = f"the {kind}"
    if kind == "Dataset" and hasattr(source, "with_format"):
        return Table(label, map(_columns, source.with_format("arrow").iter(_ROWS)))
    if hasattr(source, "iter_slices"):  # Polars
        source = source.to_arrow()
    if hasattr(source, "to_batches"):  # Arrow
        return Table(label, map(_columns, source.to_batches(_ROWS)))
    if hasattr(source, "itertuples"):  # pandas
        source = source.astype(object).where(source.notna(), None).to_dict("list")
    if isinstance(source, Mapping):
        sizes = {len(cells) if isinstance(cells, list | tuple) else -1 for cells in source.values()}
        if len(sizes) > 1 or -1 in sizes:
            raise LabError(
                "A dict is read as a table, so its values must be lists of one length. From a set "
                f"of splits, choose one, such as corpus[{next(iter(source))!r}]."
            )
        source = as_dicts([source])
    elif isinstance(source, io.TextIOBase):
        source = (line.rstrip("\r\n") for line in source)
    elif isinstance(source, set):  # its order changes from process to process
        source = sorted(source, key=str)
    elif isinstance(source, bytes | None):
        raise LabError(
            f"Cannot read a corpus from {label}. "
            "Give a name, a path, a Dataset, a DataFrame or an iterable of strings."
        )
    return _records_table(label, source)


def as_dicts(batches: Iterable[Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
    """Turn batches of columns into rows."""
    return (dict(zip(b, row)) for b in batches for row in zip(*b.values(), strict=True))  # noqa: B905


def _records_table(label: str, records: Iterable[Any]) -> Table:
    """Return a stream of strings, or of dicts, as a table."""
    parts = batched(records)
    first = next(parts, [])
    parts = chain([first], parts)
    if any(isinstance(row, Mapping) for row in first):
        return Table(label, map(_by_key, parts))
    # A list in the stream is a batch of documents, as Hugging Face's trainers take.
    return Table(label, ({"text": [*chain(*map(listed, part))]} for part in parts), plain=True)


def _flat(record: Mapping[Any, Any], prefix: str = "") -> dict[str, Any]:
    """Give each nested field a key. Those of the objects in a list come beside that list."""
    row: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            row |= _flat(value, f"{prefix}{key}.")
            continue
        row[f"{prefix}{key}"] = value
        for item in value if isinstance(value, list) else ():
            for field in item if isinstance(item, dict) else ():
                row.setdefault(f"{prefix}{key}.{field}", []).append(item[field])
    return row


def _by_key(records: list[Any]) -> Columns:
    """Turn rows into columns. A string among objects is a text with no other field."""
    rows = [_flat(row) if isinstance(row, Mapping) else {"text": row} for row in records]
    return {key: [row.get(key) for row in rows] for key in dict.fromkeys(chain(*rows))}


# Parquet and Arrow.


def arrow_table(member: Member) -> Table:
    """Read parquet, or what `Dataset.save_to_disk` writes, a few megabytes at a time."""
    from pyarrow import ipc, parquet

    def batches(names: list[str] | None = None) -> Generator[Columns]:
        if names:
            all_columns.close()  # which frees the pages that it holds
        try:
            if member.kind == "arrow":
                yield from map(_columns, ipc.open_stream(member.stream))
                return
            file = parquet.ParquetFile(
                seekable(member.stream),
                buffer_size=BATCH_SIZE,
                pre_buffer=False,
                page_checksum_verification=True,
            )
            for number in range(file.num_row_groups):
                # Judge a row's size by the footer, before anything is decompressed.
                group = file.metadata.row_group(number)
                size = 1 + group.total_byte_size // (group.num_rows or 1)
                if size > 4 * DOCUMENT_CHARACTERS:
                    raise too_large(member.label)
                rows = min(_ROWS, 1 + BATCH_SIZE // size)
                yield from map(
                    _columns, file.iter_batches(rows, [number], names, use_threads=False)
                )
        except Exception as error:
            raise damaged(member.label, error) from None

    all_columns = batches()
    can_restart = member.kind == "parquet" and member.stream.seekable()
    return Table(member.label, all_columns, select=batches if can_restart else None)


def _columns(batch: Any) -> Columns:
    """Return an Arrow table or batch as lists."""
    is_nested = any(kind.num_fields for kind in batch.schema.types)
    return _by_key(batch.to_pylist()) if is_nested else batch.to_pydict()


# JSON.


def json_table(
    label: str, suffix: str, start: str, batches: Iterable[list[str]], reading: Reading
) -> Table:
    """Stream a file that has a value on each line. Any other is held whole."""
    # Inside one value, a comma would stand between the first line and the second. A first
    # line that is too long for `start` to show is taken to be a whole value.
    if not re.match(r'\s*(\{.*(\}\s*\n\s*\{|\s*\Z)|\[.*\]\s*\n\s*\[|".*"\s*\n\s*")', start):
        parts = []
        for lines in filter(None, batches):
            parts.append("\n".join(lines))
            if sum(map(len, parts)) > JSON_CHARACTERS:
                raise too_large(label)
        batches = [parts]
    values = _values(label, batches)
    first = list(islice(values, 2))
    if len(first) == 1 and isinstance(first[0], dict) and suffix not in (".jsonl", ".ndjson"):
        return _records_table(label, _rows_in(first[0], label, reading))
    return _records_table(label, chain.from_iterable(map(listed, chain(first, values))))


def _values(label: str, batches: Iterable[list[str]]) -> Iterator[Any]:
    before = 0
    for lines in batches:
        text, end = "\n".join(lines), 0
        while start := _NEXT_VALUE.match(text, end):
            try:
                value, end = _DECODER.raw_decode(text, start.end())
            except (ValueError, RecursionError) as error:
                line = before + text.count("\n", 0, getattr(error, "pos", start.end())) + 1
                raise LabError(
                    f"Not valid JSON: {label}, line {line:,} ({getattr(error, 'msg', error)}). "
                    "Mend that line or, if the file was cut short, copy it again."
                ) from None
            yield value
        before += len(lines)


def _rows_in(value: dict[str, Any], label: str, reading: Reading) -> Iterable[Any]:
    """Find the rows in a file that is one object, in the forms that APIs and pandas write."""
    names = {*map(folded, reading.text_columns)} or TEXT_NAMES
    cells, flat = list(value.values()), _flat(value)
    if any(folded(key) in names and ("." in key or isinstance(flat[key], str)) for key in flat):
        return [value]  # it is itself the one row
    if {"columns", "data"} <= value.keys():  # pandas' `split`
        return (dict(zip(map(str, value["columns"]), listed(row))) for row in value["data"])  # noqa: B905
    if {*map(type, cells)} == {dict}:
        if "".join(cells[0]).isdecimal():  # pandas' `columns`
            return as_dicts([{name: value[name].values() for name in value}])
        if len(cells) > 1 and names & {*map(folded, cells[0])}:  # pandas' `index`
            return cells
    lists = {key: cell for key, cell in flat.items() if isinstance(cell, list) and cell}
    of_rows = [key for key in lists if isinstance(lists[key][0], dict)]
    if not of_rows:
        return as_dicts([lists]) if len({*map(len, lists.values())}) == 1 else [value]
    of_rows = [key for key in of_rows if key in value] or of_rows  # the outermost go first
    if not all(key.startswith(f"{of_rows[0]}.") for key in of_rows[1:]):
        raise LabError(
            f"Cannot tell which list in {label} holds the rows: {', '.join(of_rows):.200}. "
            "Save the one that you want as a file of its own."
        )
    return lists[of_rows[0]]
