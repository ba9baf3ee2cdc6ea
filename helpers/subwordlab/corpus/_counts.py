"""Spool a corpus to disk, count its chunks once in bounded memory, and thin the rare ones."""

import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import xxhash

from subwordlab._base import LabError, progress, writing_to
from subwordlab.corpus._cluster import map_on_cluster
from subwordlab.corpus._named import documents
from subwordlab.corpus.reading import Corpus, Reading
from subwordlab.tokenizer import SPACE, TextRules

if TYPE_CHECKING:
    import pandas as pd


SHARD_BYTES = 24_000_000
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # those that Python strips
_SHARDS_PER_BUCKET = 8  # a bucket is summed in memory


@dataclass(frozen=True)
class Shards:
    """The spooled documents, their size in UTF-8, and a hash of their text and order."""

    paths: list[Path]
    size: int
    fingerprint: str

    def documents(self) -> Iterator[str]:
        for path in self.paths:
            yield from read_shard(path.read_bytes())

    def without(self, texts: set[str]) -> "Shards":
        """Rewrite the shards less these documents, whatever white space is around them."""
        unwanted = sorted(texts)

        def rewrite(path: Path) -> int:
            shard = read_shard(path.read_bytes())
            kept = shard.filter(~shard.str.strip_chars(_BLANKS).is_in(unwanted))
            if len(kept) < len(shard):
                _save(kept.to_frame(), path)
            return int(kept.str.len_bytes().cast(pl.Int64).sum())

        with ThreadPoolExecutor(2) as pool:
            size = sum(pool.map(rewrite, self.paths))
        return Shards(self.paths, size, f"{self.fingerprint} less {fingerprint([unwanted])}")


def fingerprint(batches: Iterable[list[str]]) -> str:
    """Return the hash that `spool` would give these documents."""
    digest = xxhash.xxh3_128()
    for batch in batches:
        digest.update(_joined([document.encode() for document in batch]))
    return f"xxh3-128:{digest.hexdigest()}"


def _joined(documents: list[bytes]) -> bytes:
    return b"\xff".join([*documents, b""])  # UTF-8 never uses this byte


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
            joined = _joined(encoded)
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


def chunks_of(texts: pl.Expr, rules: TextRules) -> pl.Expr:
    """Normalise each text and list its chunks, as the finished tokenizers will."""
    texts = texts.str.normalize(rules.form)
    if rules.lowercase:  # the tokenizers lower one letter at a time, so they make no final sigma
        texts = texts.str.replace_all("Σ", "σ", literal=True).str.to_lowercase()
    if rules.strip_accents:
        texts = texts.str.normalize("NFD").str.replace_all(r"\p{M}", "")
    if rules.lowercase or rules.strip_accents:
        texts = texts.str.normalize("NFC")
    if rules.symbols:
        longest_first = sorted(rules.symbols, key=len, reverse=True)
        escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", s) for s in longest_first)
        texts = texts.str.replace_all("|".join(escaped), "\t")
    marked = pl.lit(SPACE) + texts.str.replace_all(" ", SPACE, literal=True)
    return marked.str.extract_all(rules.pattern)


def summed(frame: pl.DataFrame) -> pl.DataFrame:
    """Add up the counts of equal words."""
    return frame.group_by("word").agg(pl.col("count").sum())


def count_shard(content: bytes, rules: TextRules) -> bytes:
    """Count one shard, here or on a cluster. Only distinct words are normalised and cut."""
    word = pl.col("word")
    lines = read_shard(content).str.replace_all("\n", " ", literal=True)
    words = lines.str.split(" ").explode().alias("word").to_frame()
    distinct = words.group_by("word").agg(pl.len().cast(pl.Int64).alias("count"))
    chunks = distinct.filter(word != "").with_columns(chunks_of(word, rules).alias("word"))
    counts = summed(chunks.explode("word")).filter(word.str.strip_chars() != "")
    result = io.BytesIO()
    counts.write_ipc(result, compression="lz4")
    return result.getvalue()


@dataclass(frozen=True)
class Counts:
    """Exact counts on disk. Each word is in one bucket, and a bucket fits in memory."""

    buckets: list[Path]

    def collect(self, reduce: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Apply `reduce` to each bucket, and stack the results."""
        return pl.concat([reduce(pl.read_ipc(path.read_bytes())) for path in self.buckets])

    def commonest(self, limit: int | None = None) -> pl.DataFrame:
        """Return the commonest words, or all of them, in order."""
        return by_count(self.collect(lambda bucket: by_count(bucket)[:limit]))[:limit]


def by_count(frame: pl.DataFrame) -> pl.DataFrame:
    """Sort words by falling count, and equal counts by spelling."""
    return frame.sort(["count", "word"], descending=[True, False])


def _count_here(shards: Shards, rules: TextRules, workers: int) -> Iterator[bytes]:
    paths = iter(shards.paths)
    with ThreadPoolExecutor(workers) as pool:
        while group := list(islice(paths, workers)):
            yield from pool.map(lambda path: count_shard(path.read_bytes(), rules), group)


def count_shards(
    shards: Shards,
    rules: TextRules,
    folder: Path,
    *,
    workers: int = 2,
    scheduler: str | None = None,
) -> Counts:
    """Count every shard, locally or on a Dask cluster, and merge the counts in `folder`."""
    if scheduler:
        results = map_on_cluster(scheduler, count_shard, shards.paths, rules)
    else:
        results = _count_here(shards, rules, min(workers, 2))  # Polars adds threads of its own
    return _merge(results, len(shards.paths), Path(tempfile.mkdtemp(dir=folder)))


def _merge(results: Iterable[bytes], shard_count: int, folder: Path) -> Counts:
    bucket_count = -(-shard_count // _SHARDS_PER_BUCKET)
    buckets = [folder / f"{number}.arrow" for number in range(bucket_count)]
    with progress("Counting words", total=shard_count + bucket_count, unit="part") as bar:
        for shard, result in enumerate(results):
            counts = pl.read_ipc(result)
            homes = counts["word"].hash() % bucket_count
            for number, bucket in enumerate(buckets):
                _save(counts.filter(homes == number), folder / f"{bucket.name}.{shard}")
            bar.update()
        for bucket in buckets:
            parts = [folder / f"{bucket.name}.{shard}" for shard in range(shard_count)]
            _save(summed(pl.concat([pl.read_ipc(part.read_bytes()) for part in parts])), bucket)
            for part in parts:
                part.unlink()
            bar.update()
    return Counts(buckets)


def _save(frame: pl.DataFrame, path: Path) -> None:
    content = io.BytesIO()  # Python's write reports a full disk by its error number
    frame.write_ipc(content, compression="lz4")
    path.write_bytes(content.getbuffer())


def luck(words: pl.Series, seed: int) -> pl.Series:
    """Give each word a number in [0, 1) that depends on nothing but the word and the seed."""
    hashes = (xxhash.xxh32_intdigest(word, seed) for word in words.cast(pl.Binary).to_list())
    return pl.Series("luck", np.fromiter(hashes, np.float64, len(words)) / 2**32)


def thinned(counts: pl.DataFrame, k: int) -> pl.DataFrame:
    """Keep a word of count n < k with chance n/k, and give it count k. Needs a `luck` column."""
    kept = counts.filter(pl.col("luck") * k < pl.col("count"))
    return kept.with_columns(pl.col("count").clip(lower_bound=k))


def count_words(
    source: Corpus,
    *,
    text_column: str | None = None,
    where: dict[str, Any] | None = None,
    encoding: str | None = None,
    scheduler: str | None = None,
    header: bool | None = None,
    columns: Sequence[str] | None = None,
) -> "pd.DataFrame":
    """Count the words of any corpus, as `method="fast"` does: a row each, the commonest first.

    A word here is a chunk of the text pipeline, such as `▁the` or `.`. `scheduler` is the address
    of a Dask cluster that does the counting.
    """
    reading = Reading(text_column, where, encoding, header=header, columns=columns)
    with tempfile.TemporaryDirectory() as folder, writing_to(folder):
        shards = spool(documents(source, reading), Path(folder))
        counts = count_shards(shards, TextRules(), Path(folder), scheduler=scheduler).commonest()
    return counts.to_pandas()


def thin_words(counts: "pd.DataFrame", k: int, *, seed: int = 42) -> "pd.DataFrame":
    """Thin a table from `count_words`: keep a word of count n < k with chance n/k, at count k.

    Every word's expected count stays the same. A hash of the word and `seed` decides.
    """
    if not {"word", "count"} <= set(getattr(counts, "columns", ())):
        raise LabError("thin_words needs the columns word and count. Give it count_words(...).")
    if k < 1:
        raise LabError(f"k is {k}. Give 1 (keep every word) or more.")
    frame = pl.from_pandas(counts[["word", "count"]])
    return thinned(frame.with_columns(luck(frame["word"], seed)), k).drop("luck").to_pandas()
