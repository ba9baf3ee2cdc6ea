"""A corpus spooled to disk in one pass, as shards that can be read again or sent elsewhere."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import xxhash

from subwordlab._base import progress

SHARD_BYTES = 24_000_000


@dataclass(frozen=True)
class Shards:
    """The spooled documents, their size in UTF-8, and a hash of their text and order."""

    paths: list[Path]
    size: int
    fingerprint: str

    def documents(self) -> Iterator[str]:
        for path in self.paths:
            yield from read_shard(path.read_bytes())

    def some_documents(self, seed: int) -> list[str]:
        """Return the starts of a few hundred documents, from all over the corpus."""
        paths = self.paths[:: -(-len(self.paths) // 8)]
        found: list[str] = []
        for documents in (read_shard(path.read_bytes()) for path in paths):
            drawn = documents.sample(min(len(documents), 400 // len(paths)), seed=seed)
            found += drawn.str.slice(0, 1000).to_list()
        return found


def read_shard(content: bytes) -> pl.Series:
    """Return the documents of one shard."""
    return pl.read_ipc(io.BytesIO(content))["text"]


def spool(batches: Iterable[list[str]], folder: Path) -> Shards:
    """Write batches of documents into `folder`."""
    paths: list[Path] = []
    pending: list[bytes] = []
    digest, size, written = xxhash.xxh3_128(), 0, 0

    def flush() -> None:
        frame = pl.DataFrame({"text": pl.Series(pending, dtype=pl.Binary).cast(pl.String)})
        content = io.BytesIO()
        frame.write_ipc(content, compression="lz4")
        paths.append(folder / f"shard-{len(paths):05}.arrow")
        paths[-1].write_bytes(content.getbuffer())
        pending.clear()

    with progress("Reading", unit="B") as bar:
        for batch in batches:
            encoded = [document.encode() for document in batch]
            joined = b"\xff".join([*encoded, b""])  # UTF-8 never uses this byte
            digest.update(joined)
            size += len(joined) - len(encoded)
            bar.update(len(joined))
            pending += encoded
            if size - written >= SHARD_BYTES:
                flush()
                written = size
        if pending:
            flush()
    return Shards(paths, size, f"xxh3-128:{digest.hexdigest()}")
