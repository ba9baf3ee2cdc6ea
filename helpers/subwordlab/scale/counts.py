"""Count the words of a corpus of any size, in bounded memory.

The corpus is cut into shards that each fit in memory, and go to disk if there are more than a few.
Each is counted, here or on a Dask cluster, and the counts are summed in buckets that each fit too.
A word is a chunk of the pipeline.
"""

import io
import pickle
import re
import sys
import tempfile
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import xxhash

from subwordlab.chores.notes import progress, require_count
from subwordlab.chores.workspace import scratch_folder
from subwordlab.pipeline import SPACE, TextRules
from subwordlab.reading.files import Corpus
from subwordlab.reading.options import Reading
from subwordlab.reading.rows import documents
from subwordlab.scale.cluster import map_on_cluster

if TYPE_CHECKING:
    import pandas as pd

SHARD_BYTES = 24_000_000
_IN_MEMORY = 4  # shards
WORD, COUNT = pl.col("word"), pl.col("count")
COLUMNS = {"word": pl.String, "count": pl.Int64}
_BLANKS = "".join(filter(str.isspace, map(chr, range(0x3001))))  # those that Python strips
_STRIPPED = pl.col("text").str.strip_chars(_BLANKS)
# SentencePiece drops every line that has U+2585. The four after it are those of `ESCAPES`.
_UNUSABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\s\u2585\ufdd0-\ufdd3]")
_START = "\0"  # the reader lets it into no document
_SPARE_SPACE = "\u1680"  # it must be white space; so Ogham's own space is counted as a plain one
# This is " \s", spelt out so that Polars searches for pairs and does not stop at every space.
_BEFORE_BLANK = "|".join(f" {blank}" for blank in _BLANKS if blank not in "\x1c\x1d\x1e\x1f")

Table = pl.DataFrame | Path | bytes  # in memory, on disk, or on its way to a cluster
Batch = tuple[list[str], Sequence[str]]  # documents, and the group of each or of none


def count_words(source: Corpus, *, scheduler: str | None = None, **options: Any) -> "pd.DataFrame":
    """Count the words of any corpus, as `method="fast"` does: a row each, the commonest first.

    A word here is a chunk of the text pipeline, such as `▁the` or `.`. `options` are the reading
    options of `load_corpus`. `scheduler` is the address of a Dask cluster that does the counting.

    >>> count_words(["the cat and the dog"]).head(2).to_dict("list")
    {'word': ['▁the', '▁and'], 'count': [2, 1]}
    """
    with scratch_folder() as work:
        shards = Shards(work, scheduler=scheduler)
        shards.write(zip(documents(source, Reading(**options)), repeat(())))
        return shards.counts(TextRules()).commonest().to_pandas()


def thin_words(counts: "pd.DataFrame", k: int, *, seed: int = 42) -> "pd.DataFrame":
    """Thin a table from `count_words`: keep a word of count n < k with chance n/k, at count k.

    Every word's expected count stays the same. A hash of the word and `seed` decides.
    """
    require_count("k", k)
    return Counts([pl.from_pandas(counts)], seed).thinned(k).to_pandas()


@dataclass
class Shards:
    """A corpus in parts, and how to count it."""

    folder: Path
    seed: int = 42
    workers: int = 2
    scheduler: str | None = None
    parts: list[Table] = field(default_factory=list)
    size: int = 0  # in UTF-8
    fingerprint: str = ""  # a hash of the documents and their order
    groups: Counter[str] = field(default_factory=Counter)  # each one's size, if they came in groups
    grouping: str = ""  # a hash of which document is in which
    weights: Sequence[float] = ()  # each group's counts are multiplied by its weight
    left_out: Sequence[str] = ()  # documents that are in the parts, but no part of the corpus
    early: dict[TextRules, list[Future[pl.DataFrame]]] = field(default_factory=dict)
    _counts: dict[TextRules, "Counts"] = field(default_factory=dict, init=False)

    def write(self, batches: Iterable[Batch], early_rules: TextRules | None = None) -> None:
        """Write the shards. Reading leaves a core idle, which counts the first by `early_rules`."""
        digest, grouping, counter = xxhash.xxh3_128(), xxhash.xxh3_128(), ThreadPoolExecutor(2)
        for texts, labels in _in_shards(batches):
            digest.update(b"\xff".join([*texts, b""]))
            shard = pl.DataFrame({"text": pl.Series(texts, dtype=pl.Binary).cast(pl.String)})
            if labels:  # the column `group` holds places in `self.groups`
                for label, text in zip(labels, texts, strict=True):
                    self.groups[label] += len(text)
                place = {label: number for number, label in enumerate(self.groups)}
                places = np.array([place[label] for label in labels], "<u4")
                grouping.update(places.data)
                shard = shard.with_columns(group=places)
            self.size += sum(map(len, texts))
            self.parts.append(shard)
            if len(self.parts) > _IN_MEMORY:
                for number, part in enumerate(self.parts):
                    if isinstance(part, pl.DataFrame):
                        self.parts[number] = path = self.folder / f"shard-{number}.arrow"
                        path.write_bytes(_as_bytes(part))
            elif early_rules and self.size >= SHARD_BYTES:
                counting = counter.submit(count_chunks, shard["text"], early_rules)
                self.early.setdefault(early_rules, []).append(counting)
        self.fingerprint, self.grouping = f"xxh3-128:{digest.hexdigest()}", grouping.hexdigest()

    def texts(self) -> Iterator[pl.Series]:
        """Yield the documents of each shard."""
        for part in self.parts:
            yield _opened(part).filter(~_STRIPPED.is_in(self.left_out))["text"]

    def without(self, texts: set[str]) -> tuple["Shards", set[str]]:
        """Return the shards less these documents, and those of their lines that others repeat.

        White space around a document or a line makes no difference.
        """
        unwanted = sorted(texts)
        lines = [line.strip() for text in unwanted for line in text.split("\n")]
        less = f"{self.fingerprint} less {fingerprint([unwanted])}"
        rest, repeated = replace(self, size=0, fingerprint=less, left_out=unwanted), set[str]()
        for shard in rest.texts():
            rest.size += int(shard.str.len_bytes().sum())
            own = shard.str.split("\n").explode().str.strip_chars(_BLANKS)
            repeated.update(own.filter(own.is_in(lines)).unique())
        return rest, repeated

    def counts(self, rules: TextRules) -> "Counts":
        """Return the exact counts of the corpus's words. They are counted only once."""
        if rules not in self._counts:
            if self.scheduler:
                arguments = self.left_out, rules, self.weights
                packed = map(_as_bytes, map(_opened, self.parts))
                parts = map_on_cluster(self.scheduler, _count_shard, packed, *arguments)
            else:
                parts = self._count_here(rules)
            self._counts[rules] = Counts(self._in_buckets(parts), self.seed)
        return self._counts[rules]

    def _count_here(self, rules: TextRules) -> Iterator[pl.DataFrame]:
        """Keep each worker busy, with few results waiting. Polars adds threads of its own."""
        running = deque([] if self.weights else self.early.pop(rules, []))
        begun, workers = len(running), min(self.workers, 2)
        if begun:  # these were counted with the documents that are left out
            unwanted = _STRIPPED.is_in(self.left_out)
            texts = pl.concat(_opened(part).filter(unwanted) for part in self.parts[:begun])["text"]
            too_many = count_chunks(texts, rules).with_columns(-COUNT)
            yield pl.concat([too_many, running.popleft().result()])
        with ThreadPoolExecutor(workers) as pool:
            for part in self.parts[begun:]:
                running.append(pool.submit(_count_shard, part, self.left_out, rules, self.weights))
                while len(running) > workers:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()

    def _in_buckets(self, parts: Iterable[pl.DataFrame]) -> Sequence[Table]:
        """Sum the shards' counts. For more than eight shards, a word's hash chooses its bucket."""
        parts = progress("Counting words", iterable=parts, total=len(self.parts), unit="part")
        if len(self.parts) <= 8:
            return [summed(pl.concat(list(parts))).filter(COUNT > 0)]
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        buckets = [folder / str(number) for number in range(0, len(self.parts), 8)]
        for part in parts:
            homes = part["word"].hash(1) % len(buckets)
            for number, bucket in enumerate(buckets):
                with bucket.open("ab") as file:
                    pickle.dump(_as_bytes(part.filter(homes == number)), file)
        for bucket in buckets:
            with bucket.open("rb") as file:
                own = pl.concat([pl.read_ipc(pickle.load(file)) for _ in self.parts])
            bucket.write_bytes(_as_bytes(summed(own).filter(COUNT > 0)))
        return buckets


def _in_shards(batches: Iterable[Batch]) -> Iterator[tuple[list[bytes], list[str]]]:
    """Gather batches until they fill a shard. Polars takes UTF-8 faster than Python's strings."""
    texts, labels, size = list[bytes](), list[str](), 0
    with progress("Reading", unit="B") as bar:
        for batch, groups in batches:
            encoded = list(map(str.encode, batch))
            texts += encoded
            labels += groups
            size += (added := sum(map(len, encoded)))
            bar.update(added)
            if size >= SHARD_BYTES:
                yield texts, labels
                texts, labels, size = [], [], 0
    if texts:
        yield texts, labels


def fingerprint(batches: Iterable[list[str]]) -> str:
    """Return the hash that `Shards` would give these documents."""
    digest = xxhash.xxh3_128()
    for batch in batches:
        digest.update(b"\xff".join([*map(str.encode, batch), b""]))  # UTF-8 never uses this byte
    return f"xxh3-128:{digest.hexdigest()}"


def _opened(table: Table) -> pl.DataFrame:
    if isinstance(table, Path):
        table = table.read_bytes()
    return pl.read_ipc(table) if isinstance(table, bytes) else table


def _as_bytes(frame: pl.DataFrame) -> bytes:
    """Return a table for Python to write, which reports a full disk by its error number."""
    content = io.BytesIO()
    frame.write_ipc(content, compression="lz4")
    return content.getvalue()


def _count_shard(
    table: Table, left_out: Sequence[str], rules: TextRules, weights: Sequence[float]
) -> pl.DataFrame:
    shard = _opened(table).filter(~_STRIPPED.is_in(left_out))
    if not weights:
        return count_chunks(shard["text"], rules)
    parts = [pl.DataFrame(schema=COLUMNS)]
    for (place,), group in shard.partition_by("group", as_dict=True).items():
        if weight := weights[place]:
            part = count_chunks(group["text"], rules)
            # A fraction is rounded up or down by chance, and not by the seed that thins.
            rounding = chance(part["word"], 0x5EED5EED) if weight % 1 else 0
            parts.append(part.with_columns((COUNT * weight + rounding).cast(pl.Int64)))
    return pl.concat(parts)


def count_chunks(texts: pl.Series, rules: TextRules) -> pl.DataFrame:
    """Count the chunks of some texts. One may have two rows.

    Cutting into chunks is slow, so count what stands between spaces first, and cut each only once.
    """
    if rules.marks_spaces:
        plain, others = _between_spaces(texts.str.replace_all("[\r\n]", " "), rules)
        chunks = _cut(others.filter(WORD != ""), rules).filter(WORD.str.strip_chars() != "")
        return pl.concat([plain.with_columns(word=SPACE + WORD), chunks])
    # Hide every space but those that start a word. Matches cannot overlap, so a long run takes
    # two passes more.
    texts = texts.str.replace(" $", _SPARE_SPACE).str.replace_all(_BEFORE_BLANK, f"{_START}$0")
    texts = texts.str.replace_all(r"\x00 ", _SPARE_SPACE)  # `_START`; a plain one is far slower
    for _ in range(2):
        texts = texts.str.replace_all(rf"{_SPARE_SPACE} (\s)", f"{_SPARE_SPACE * 2}$1")
    if rules.across_words:
        chunks = _cut(texts.to_frame("word").with_columns(count=1), rules)
    else:
        plain, others = _between_spaces(_START + texts, rules)
        others = _cut(others.with_columns(word=(" " + WORD).str.strip_prefix(f" {_START}")), rules)
        chunks = pl.concat([plain.with_columns(word=" " + WORD), others.filter(WORD != "")])
    return chunks.with_columns(WORD.str.replace_all(_SPARE_SPACE, " ", literal=True))


def _between_spaces(texts: pl.Series, rules: TextRules) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the many words that are one chunk as they stand, and the others."""
    words = summed(texts.str.split(" ").explode().to_frame("word"), pl.len())
    if rules.lowercase or rules.strip_accents or rules.symbols:
        return words.clear(), words
    is_plain = words["word"].str.contains("^[A-Za-z가-힣]+$")
    return words.filter(is_plain), words.filter(~is_plain)


def _cut(words: pl.DataFrame, rules: TextRules) -> pl.DataFrame:
    return summed(words.with_columns(word=rules.chunks(WORD)).explode("word").drop_nulls())


def summed(words: pl.DataFrame, total: pl.Expr = COUNT.sum()) -> pl.DataFrame:  # noqa: B008
    """Add up the counts of equal words.

    Grouping by a hash takes under half the time. Of a million words, two share one once in 10^7.
    """
    groups = words.with_columns(hash=WORD.hash()).group_by("hash")
    return groups.agg(WORD.first(), count=total.cast(pl.Int64)).drop("hash")


def by_count(words: pl.DataFrame) -> pl.DataFrame:
    """Sort words by falling count, and equal counts by spelling."""
    return words.sort(["count", "word"], descending=[True, False])


def chance(words: pl.Series, seed: int) -> pl.Series:
    """Give each word a number in [0, 1) that depends on nothing but the word and the seed."""
    hashes = map(xxhash.xxh32_intdigest, words.cast(pl.Binary), repeat(seed))
    return pl.Series(np.fromiter(hashes, np.float64, len(words)) / 2**32)


@dataclass
class Counts:
    """Words and their counts. Each word is in one bucket, and of several, all stay on disk."""

    buckets: Sequence[Table]
    seed: int = 42
    _survivors: tuple[int, pl.DataFrame] | None = None

    def tables(self) -> Iterator[pl.DataFrame]:
        return map(_opened, self.buckets)

    def commonest(self, limit: int | None = None) -> pl.DataFrame:
        """Return the commonest words, or all of them, in order."""
        return by_count(pl.concat(by_count(words)[:limit] for words in self.tables()))[:limit]

    def thinned(self, k: int) -> pl.DataFrame:
        """Keep a word of count n < k with chance n/k, and give it count k.

        Hashing is slow, so the survivors are kept. Those of any greater k are among them.
        """
        survives = pl.col("chance") * k < COUNT
        if not self._survivors or k < self._survivors[0]:
            self._survivors = (
                k,
                pl.concat(
                    words.with_columns(chance=chance(words["word"], self.seed)).filter(survives)
                    for words in self.tables()
                ),
            )
        return self._survivors[1].filter(survives).select(WORD, COUNT.clip(lower_bound=k))

    @cached_property
    def spectrum(self) -> pl.DataFrame:
        """How many `words` have each count, and their `weight`: one for each 12 characters."""
        weight = (WORD.str.len_chars() / 12).ceil().sum()
        words = pl.len().cast(pl.Int64)
        return pl.concat(t.group_by("count").agg(words=words, weight=weight) for t in self.tables())

    @cached_property
    def characters(self) -> dict[str, int]:
        """Each character that a trainer can take, with its count, the commonest first."""
        tally = np.zeros(sys.maxunicode + 1, np.int64)
        for words in self.tables():
            for part in words.iter_slices(200_000):
                codes = np.frombuffer(part["word"].str.join("").item().encode("utf-32-le"), "<u4")
                times = np.repeat(part["count"].to_numpy(), part["word"].str.len_chars())
                np.add.at(tally, codes, times)
        found = Counter({chr(code): int(tally[code]) for code in np.flatnonzero(tally)})
        return {c: count for c, count in found.most_common() if not _UNUSABLE.match(c)}
