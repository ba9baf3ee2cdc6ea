"""Cut texts into chunks with Polars, as the tokenizers will, and count them in memory."""

import io
import re
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import xxhash

from subwordlab.chores.notes import LabError, progress
from subwordlab.chores.workspace import writing_to
from subwordlab.pipeline import ESCAPES, SPACE, WHITE_SPACE_RUN, TextRules
from subwordlab.reading.files import Corpus
from subwordlab.reading.options import Reading
from subwordlab.reading.rows import documents
from subwordlab.scale.cluster import map_on_cluster

if TYPE_CHECKING:
    import pandas as pd

_word, _count = pl.col("word"), pl.col("count")
_START = "\0"  # the reader lets it into no document
_SPARE_SPACE = "\u1680"  # it must be white space; so Ogham's own space is counted as a plain one


def _normalized(texts: pl.Expr, rules: TextRules) -> pl.Expr:
    if rules.form:
        texts = texts.str.normalize(rules.form)
    if rules.escapes:
        texts = texts.str.replace_many(ESCAPES)
    if rules.lowercase:  # the tokenizers lower one letter at a time, so they make no final sigma
        texts = texts.str.replace_all("Σ", "σ", literal=True).str.to_lowercase()
    if rules.strip_accents:
        texts = texts.str.normalize("NFD").str.replace_all(r"\p{M}", "")
    if rules.lowercase or rules.strip_accents:
        texts = texts.str.normalize("NFC")
    return texts


def chunks_of(texts: pl.Expr, rules: TextRules) -> pl.Expr:
    """Normalise each text and list its chunks, as the finished tokenizers will."""
    texts = _normalized(texts, rules)
    if not rules.marks_spaces:  # Polars cannot look ahead, so `_hide_spare_spaces` has done that
        return texts.str.extract_all(rules.pattern.replace(WHITE_SPACE_RUN, r"[^\S ]+"))
    if rules.symbols:
        longest_first = sorted(rules.symbols, key=len, reverse=True)
        escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", s) for s in longest_first)
        texts = texts.str.replace_all("|".join(escaped), "\t")
    marked = pl.lit(SPACE) + texts.str.replace_all(" ", SPACE, literal=True)
    return marked.str.extract_all(rules.pattern)


def summed(frame: pl.DataFrame) -> pl.DataFrame:
    """Add up the counts of equal words."""
    return _by_word(frame, _count.sum())


def _by_word(frame: pl.DataFrame, count: pl.Expr) -> pl.DataFrame:
    """Group by a hash, in under half the time. Of a million words, two share one once in 10^7."""
    groups = frame.with_columns(hash=_word.hash()).group_by("hash")
    return groups.agg(_word.first(), count.cast(pl.Int64).alias("count")).drop("hash")


def count_chunks(texts: pl.Series, rules: TextRules | None) -> pl.DataFrame:
    """Count the chunks of some texts, or with no rules their words. One may have two rows."""
    if rules and rules.marks_spaces:
        words = _count_between_spaces(texts.str.replace_all("[\r\n]", " "))
        plain, others = _plain_and_others(words.filter(_word != ""), rules)
        chunks = _cut(others, rules).filter(_word.str.strip_chars() != "")
        return pl.concat([plain.with_columns(word=SPACE + _word), chunks])
    texts = _hide_spare_spaces(texts)
    if rules and rules.across_words:
        chunks = _cut(texts.to_frame("word").with_columns(count=pl.lit(1, pl.Int64)), rules)
    else:
        plain, others = _plain_and_others(_count_between_spaces(_START + texts), rules)
        others = others.with_columns(word=(" " + _word).str.strip_prefix(f" {_START}"))
        others = _cut(others, rules) if rules else others
        chunks = pl.concat([plain.with_columns(word=" " + _word), others.filter(_word != "")])
    return chunks.with_columns(_word.str.replace_all(_SPARE_SPACE, " ", literal=True))


def _plain_and_others(
    words: pl.DataFrame, rules: TextRules | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Set apart the many words that are one chunk as they stand, since cutting is slow."""
    if rules and (rules.lowercase or rules.strip_accents or rules.symbols):
        return words.clear(), words
    is_plain = words["word"].str.contains("^[A-Za-z가-힣]+$")
    return words.filter(is_plain), words.filter(~is_plain)


def _cut(words: pl.DataFrame, rules: TextRules) -> pl.DataFrame:
    chunks = words.with_columns(word=chunks_of(_word, rules)).explode("word")
    return summed(chunks.drop_nulls())


def _count_between_spaces(texts: pl.Series) -> pl.DataFrame:
    return _by_word(texts.str.split(" ").explode().to_frame("word"), pl.len())


def _hide_spare_spaces(texts: pl.Series) -> pl.Series:
    """Leave only the spaces that start a word.

    Matches cannot overlap, so a long run takes three passes. The later ones search quickly.
    """
    for before in ("", _SPARE_SPACE, _SPARE_SPACE):
        texts = texts.str.replace_all(rf"{before} (\s|$)", before + _SPARE_SPACE + "${1}")
    return texts


# Spool a corpus to disk, in shards that each fit in memory.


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


# Count a spooled corpus's chunks in bounded memory, and thin the rare ones.


_SHARDS_PER_BUCKET = 8  # a bucket is summed in memory
_EARLY_SHARDS = 3
_count_counts = pl.col("count")
_ROUNDING_SEED = 0x5EED5EED  # not the seed that thins


def count_shard(
    content: bytes, left_out: Sequence[str], rules: TextRules | None, weights: Sequence[float]
) -> pl.DataFrame:
    """Count one shard, here or on a cluster. Each group's counts are multiplied by its weight."""
    shard = read_shard(content, left_out)
    if not weights:
        return count_chunks(shard["text"], rules)
    parts = [pl.DataFrame(schema={"word": pl.String, "count": pl.Int64})]
    for (place,), group in shard.partition_by("group", as_dict=True).items():
        if weight := weights[place]:
            part = count_chunks(group["text"], rules)
            chance = luck(part["word"], _ROUNDING_SEED) if weight % 1 else 0
            parts.append(part.with_columns((_count_counts * weight + chance).cast(pl.Int64)))
    return pl.concat(parts)


def _count_for_sending(*arguments: Any) -> bytes:
    return as_bytes(count_shard(*arguments))


@dataclass(frozen=True)
class Counts:
    """Exact counts. Each word is in one bucket. A bucket fits in memory; several stay on disk."""

    buckets: Sequence[Path | pl.DataFrame]

    def collect(self, reduce: Callable[[pl.DataFrame], pl.DataFrame]) -> pl.DataFrame:
        """Apply `reduce` to each bucket, and stack the results."""
        tables = (pl.read_ipc(b.read_bytes()) if isinstance(b, Path) else b for b in self.buckets)
        return pl.concat(list(map(reduce, tables)))

    def commonest(self, limit: int | None = None) -> pl.DataFrame:
        """Return the commonest words, or all of them, in order."""
        return by_count(self.collect(lambda bucket: by_count(bucket)[:limit]))[:limit]


def by_count(frame: pl.DataFrame) -> pl.DataFrame:
    """Sort words by falling count, and equal counts by spelling."""
    return frame.sort(["count", "word"], descending=[True, False])


def spool_and_count(batches: Iterable[Batch], folder: Path, rules: TextRules) -> Shards:
    """Spool a corpus. Reading leaves a core idle, which meanwhile counts the first shards."""
    pool, early = ThreadPoolExecutor(1), dict[tuple[Path, object], Future[pl.DataFrame]]()

    def begin(path: Path, texts: pl.Series) -> None:
        if len(early) < _EARLY_SHARDS:
            early[path, rules] = pool.submit(count_chunks, texts, rules)

    try:
        return replace(spool(batches, folder, begin), early=early)
    finally:
        pool.shutdown(wait=False)


def _count_here(
    shards: Shards, rules: TextRules | None, weights: Sequence[float], workers: int
) -> Iterator[pl.DataFrame]:
    """Keep each worker busy, with few results waiting."""

    def count(path: Path) -> pl.DataFrame:
        if weights or not (early := shards.early.get((path, rules))):
            return count_shard(path.read_bytes(), shards.left_out, rules, weights)
        if not shards.left_out:
            return early.result()
        held = read_shard(path.read_bytes(), ()).filter(is_among(shards.left_out))
        return pl.concat(
            [early.result(), count_chunks(held["text"], rules).with_columns(-_count_counts)]
        )

    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[pl.DataFrame]] = deque()
        for path in reversed(shards.paths):  # the early counts may need a moment more
            running.append(pool.submit(count, path))
            if len(running) > workers:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


def count_shards(
    shards: Shards,
    rules: TextRules | None,
    folder: Path,
    *,
    weights: Sequence[float] = (),
    workers: int = 2,
    scheduler: str | None = None,
) -> Counts:
    """Count every shard, locally or on a Dask cluster, and merge the counts in `folder`."""
    results: Iterable[pl.DataFrame]
    if scheduler:
        sent = map_on_cluster(
            scheduler, _count_for_sending, shards.paths, shards.left_out, rules, weights
        )
        results = map(pl.read_ipc, sent)
    else:  # Polars adds threads of its own
        results = _count_here(shards, rules, weights, min(workers, 2))
    return _merge(results, len(shards.paths), Path(tempfile.mkdtemp(dir=folder)))


def _merge(results: Iterable[pl.DataFrame], shard_count: int, folder: Path) -> Counts:
    bucket_count = -(-shard_count // _SHARDS_PER_BUCKET)
    buckets = [folder / f"{number}.arrow" for number in range(bucket_count)]
    held = []
    with progress("Counting words", total=shard_count + bucket_count, unit="part") as bar:
        for shard, counts in enumerate(results):
            if bucket_count == 1:
                held.append(counts)
            else:
                homes = counts["word"].hash(1) % bucket_count
                for number, bucket in enumerate(buckets):
                    part = folder / f"{bucket.name}.{shard}"
                    part.write_bytes(as_bytes(counts.filter(homes == number)))
            bar.update()
        if held:
            return Counts([summed(pl.concat(held)).filter(_count_counts > 0)])
        for bucket in buckets:
            parts = [folder / f"{bucket.name}.{shard}" for shard in range(shard_count)]
            tables = [pl.read_ipc(part.read_bytes()) for part in parts]
            bucket.write_bytes(as_bytes(summed(pl.concat(tables)).filter(_count_counts > 0)))
            for part in parts:
                part.unlink()
            bar.update()
    return Counts(buckets)


def luck(words: pl.Series, seed: int) -> pl.Series:
    """Give each word a number in [0, 1) that depends on nothing but the word and the seed."""
    hashes = map(xxhash.xxh32_intdigest, words.cast(pl.Binary).to_list(), repeat(seed))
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
        shards = spool(((texts, ()) for texts in documents(source, reading)), Path(folder))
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
