"""Any corpus as a Hugging Face data set."""

import json
import secrets
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from subwordlab._base import CORPUS_NAMES, LabError, warn
from subwordlab.corpus._named import located, resolve
from subwordlab.corpus.reading import (
    Account,
    Columns,
    Corpus,
    File,
    Reading,
    Sources,
    as_dicts,
    find_files,
    rows,
)

if TYPE_CHECKING:
    import pyarrow as pa
    from datasets import Dataset, IterableDataset


def load_corpus(
    source: Corpus,
    *,
    text_column: str | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    streaming: bool = False,
    bad_bytes: str = "error",
    header: bool | None = None,
    columns: Sequence[str] | None = None,
    whole_files: bool = False,
) -> "Dataset | IterableDataset":
    """Read a corpus into a `Dataset` that has the column `text`, and the source's other columns.

    `source` is "enko" or "bnwiki", which are fetched if need be; "starter"; or paths, folders and
    globs: parquet, plain text, CSV, TSV, JSON Lines or JSON, also compressed or in archives. A
    DataFrame or an iterable works too.
    `where={"corpus": "kowiki"}` keeps the rows with that value, or with any in a list.
    `bad_bytes="skip"` leaves out documents that do not decode. `header` says whether a CSV or TSV
    file has one, and `columns` names the columns of one that has none. Whatever is skipped or
    repaired is counted in a note.

    The `Dataset` is held in memory. `streaming=True` gives an `IterableDataset` instead, which
    reads the files anew on each pass, and has a shard for each.
    """
    reading = Reading(text_column, where, encoding, bad_bytes, header, columns, whole_files)
    if streaming:
        return _streamed(located(source), reading)
    from datasets import Dataset

    table = _stacked(rows(located(source), reading, keep=None))
    return Dataset(table, fingerprint=secrets.token_hex(8))  # the default would hash all the text


def lab_corpus(source: Corpus, **options: Any) -> "Dataset | IterableDataset":
    """Load a corpus as `load_corpus` does, but never fetch, so that a lab runs with no network.

    For an `"enko"` or `"bnwiki"` that is not fetched, the starter corpus stands in, and a note says
    so.
    """
    is_name = isinstance(source, str) and source in CORPUS_NAMES
    return load_corpus(resolve(source, or_starter=True) if is_name else source, **options)


def _stacked(batches: Iterator[Columns]) -> "pa.Table":
    """Stack batches whose columns may differ. A column of mixed types becomes strings."""
    import pyarrow as pa

    failures = (pa.ArrowException, OverflowError, ValueError, TypeError)
    mixed = set()

    def strings(name: str, cells: list[Any]) -> pa.Array:
        mixed.add(name)
        texts = [c if c is None or isinstance(c, str) else _spelt(c) for c in cells]
        return pa.array(texts, pa.string())

    def array(name: str, cells: list[Any]) -> pa.Array:
        try:
            return pa.array(cells)
        except failures:
            return strings(name, cells)

    parts = [{name: array(name, cells) for name, cells in batch.items()} for batch in batches]
    for name in {name for part in parts for name in part}:
        holders = [part for part in parts if name in part]
        schemas = [pa.schema({name: part[name].type}) for part in holders]
        try:
            pa.unify_schemas(schemas, promote_options="permissive")
        except failures:
            for part in holders:
                part[name] = strings(name, part[name].to_pylist())
    if mixed:
        warn(f"These columns mix types, and are read as strings: {', '.join(sorted(mixed))}.")
    return pa.concat_tables(map(pa.table, parts), promote_options="permissive")


def _spelt(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def _streamed(source: Corpus, reading: Reading) -> "IterableDataset":
    from datasets import IterableDataset

    if isinstance(source, Iterator):
        raise LabError(
            "A stream is read again on each pass, and a generator cannot be. Give a list."
        )
    files = None
    if isinstance(source, Sources):
        found = find_files(source, reading.account)
        files = source = Sources(file._replace(path=file.path.absolute()) for file in found)
        reading.account.tell()
    # Look at the first rows now, so that a mistake shows here and not inside a training loop.
    next(rows(source, replace(reading, account=Account()), keep=None))
    # `datasets` shards any list that it is given, so a corpus in memory travels in the function.
    each_row = partial(_each_row, source, reading)
    return IterableDataset.from_generator(each_row, gen_kwargs={"files": files and list(files)})


def _each_row(
    source: Corpus, reading: Reading, files: list[File] | None
) -> Iterator[dict[str, Any]]:
    reading = replace(reading, account=Account(), may_be_empty=True)
    for batch in rows(source if files is None else Sources(files), reading, keep=None):
        yield from as_dicts(batch)
