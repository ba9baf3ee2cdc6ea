"""Spool a corpus to disk, in shards that each fit in memory."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import xxhash

from subwordlab._base import progress

SHARD_BYTES = 24_000_000
_UNPACKED_SHARDS = 4  # in a small corpus, time is dearer than disk
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # those that Python strips

Batch = tuple[list[str], Sequence[str]]  # documents, and the group of each or of none


@dataclass(frozen=True)
class Shards:
    """The spooled documents, their size in UTF-8, and a hash of their text and order.

    If they came with groups, `groups` has each one's size. A shard's column `group` then holds
    places in that list, and `grouping` is a hash of them. `early` has counts that were begun
    while reading, by shard and rules.
    """

    paths: list[Path]
    size: int
    fingerprint: str
    groups: dict[str, int]
    grouping: str
    left_out: tuple[str, ...] = ()  # documents that are in the files, but no part of the corpus
    early: Mapping[tuple[Path, object], Future[pl.DataFrame]] = field(default_factory=dict)

    def texts(self) -> Iterator[pl.Series]:
        """Yield the documents of each shard."""
        return (read_shard(path.read_bytes(), self.left_out)["text"] for path in self.paths)

    def documents(self) -> Iterator[str]:
        return chain.from_iterable(self.texts())

    def without(self, texts: set[str]) -> tuple["Shards", set[str]]:
        """Return the shards less these documents, and those of their lines that others repeat.

        White space around a document or a line makes no difference.
        """
        unwanted = sorted(texts)
        lines = [line.strip() for text in unwanted for line in text.split("\n")]
        less = f"{self.fingerprint} less {fingerprint([unwanted])}"
        rest = replace(self, fingerprint=less, left_out=(*self.left_out, *unwanted))
        size, repeated = 0, set[str]()
        for shard in rest.texts():
            size += int(shard.str.len_bytes().cast(pl.Int64).sum())
            own = shard.str.split("\n").explode().str.strip_chars(_BLANKS)
            repeated.update(own.filter(own.is_in(lines)).unique())
        return replace(rest, size=size), repeated


def fingerprint(batches: Iterable[list[str]]) -> str:
    """Return the hash that `spool` would give these documents."""
    digest = xxhash.xxh3_128()
    for batch in batches:
        digest.update(_joined([document.encode() for document in batch]))
    return f"xxh3-128:{digest.hexdigest()}"


def _joined(documents: list[bytes]) -> bytes:
    return b"\xff".join([*documents, b""])  # UTF-8 never uses this byte


def read_shard(content: bytes, left_out: Sequence[str]) -> pl.DataFrame:
    """Return one shard, whose documents are in the column `text`."""
    shard = pl.read_ipc(io.BytesIO(content))
    return shard.filter(~is_among(left_out)) if left_out else shard


def is_among(texts: Sequence[str]) -> pl.Expr:
    return pl.col("text").str.strip_chars(_BLANKS).is_in(list(texts))


def as_bytes(frame: pl.DataFrame, *, packed: bool = True) -> bytes:
    """Return a table for Python to write, which reports a full disk by its error number."""
    content = io.BytesIO()
    frame.write_ipc(content, compression="lz4" if packed else "uncompressed")
    return content.getvalue()


def _save(frame: pl.DataFrame, path: Path, packed: bool) -> None:
    path.write_bytes(as_bytes(frame, packed=packed))


def spool(
    batches: Iterable[Batch],
    folder: Path,
    when_full: Callable[[Path, pl.Series], None] | None = None,
) -> Shards:
    """Write batches of documents into `folder`."""
    paths: list[Path] = []
    pending: list[bytes] = []
    labels: list[str] = []
    writing: list[Future[None]] = []  # one shard is written while the next is read
    groups: Counter[str] = Counter()
    digest, grouping, size, written = xxhash.xxh3_128(), xxhash.xxh3_128(), 0, 0

    def flush() -> pl.Series:
        frame = pl.DataFrame({"text": pl.Series(pending, dtype=pl.Binary).cast(pl.String)})
        if labels:
            for label, document in zip(labels, pending, strict=True):
                groups[label] += len(document)
            place = {label: number for number, label in enumerate(groups)}
            places = np.array([place[label] for label in labels], "<u4")
            grouping.update(places.tobytes())
            frame = frame.with_columns(group=places)
        paths.append(folder / f"shard-{len(paths):05}.arrow")
        if writing:
            writing.pop().result()
        writing.append(writer.submit(_save, frame, paths[-1], len(paths) > _UNPACKED_SHARDS))
        pending.clear()
        labels.clear()
        return frame["text"]

    with progress("Reading", unit="B") as bar, ThreadPoolExecutor(1) as writer:
        for texts, their_groups in batches:
            encoded = [document.encode() for document in texts]
            joined = _joined(encoded)
            digest.update(joined)
            size += len(joined) - len(encoded)
            bar.update(len(joined))
            pending += encoded
            labels += their_groups
            if size - written >= SHARD_BYTES:
                full, written = flush(), size
                if when_full:
                    when_full(paths[-1], full)
        if pending:
            flush()
        if writing:
            writing.pop().result()
    return Shards(paths, size, f"xxh3-128:{digest.hexdigest()}", dict(groups), grouping.hexdigest())
