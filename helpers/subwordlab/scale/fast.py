"""Choose the characters that get a token of their own. Both libraries are given the same ones."""

import codecs
import sys
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl
import tokenizers.trainers

from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.processes import LONGEST_CHUNK, LONGEST_PIECE, MARKERS, Feed
from subwordlab.chores.settings import TrainConfig, variants_of
from subwordlab.pipeline import SPACE, Variant
from subwordlab.reading.parallel import read_parallel
from subwordlab.scale.counts import Counts, Shards, by_count, fingerprint, luck, summed, thinned
from subwordlab.scale.groups import BLANK, group_called
from subwordlab.tokenizer import BYTE_LETTERS
from subwordlab.trainers import repeated

USUAL_COVERAGE = 0.9995
_LETTERS_PER_SCRIPT = 100
_LETTERS = r"[\p{L}\p{M}]{0,8}"
_RESERVED = "\u2585\ufdd0-\ufdd3"  # SentencePiece drops every line with the first; then `ESCAPES`


def count_characters(counts: Counts) -> pl.DataFrame:
    """Return each character that a trainer can take, with its count, the commonest first."""
    return usable_characters(counts.collect(characters_in))


def characters_in(words: pl.DataFrame) -> pl.DataFrame:
    """Return the characters of some counted words, with their counts."""
    tally = np.zeros(sys.maxunicode + 1)
    for part in words.iter_slices(200_000):
        codes = np.frombuffer(part["word"].str.join("").item().encode("utf-32-le"), np.uint32)
        found = np.bincount(codes, np.repeat(part["count"], part["word"].str.len_chars()))
        tally[: len(found)] += found
    present = np.flatnonzero(tally)
    columns = {"word": list(map(chr, present)), "count": tally[present].astype(np.int64)}
    return pl.DataFrame(columns, schema={"word": pl.String, "count": pl.Int64})


def usable_characters(characters: pl.DataFrame) -> pl.DataFrame:
    unusable = pl.col("word").str.contains(rf"[\p{{Cc}}\s{_RESERVED}]")
    return by_count(summed(characters).filter(~unusable))


def choose_alphabet(characters: pl.DataFrame, coverage: float | None) -> str:
    """Return the commonest characters that make up `coverage` of the text.

    By default that is 0.9995, and with it the commonest letters of every script, so that a small
    language in a large corpus keeps its alphabet.
    """
    goal = (coverage or USUAL_COVERAGE) * int(characters["count"].sum())
    chosen, covered = {SPACE}, 0
    letters: Counter[str] = Counter()
    for character, count in characters.iter_rows():
        script = unicodedata.name(character, "?").split()[0]
        is_letter = unicodedata.category(character)[0] in "LM"
        letters[script] += is_letter
        protected = coverage is None and is_letter and letters[script] <= _LETTERS_PER_SCRIPT
        if covered < goal or protected:
            chosen.add(character)
        covered += count
    return "".join(sorted(chosen))


def escaped(characters: str) -> str:
    """Return characters as they can stand between the brackets of a pattern for Polars."""
    return "".join(rf"\x{{{ord(character):X}}}" for character in characters)


def trainable(chunks: pl.Expr, alphabet: str) -> pl.Expr:
    """Cut each chunk around characters outside the alphabet, and cut a long one into parts."""
    cut = chunks.str.replace_all(f"[^{escaped(alphabet)}]+", "\n")
    return cut.str.replace_all(f".{{{LONGEST_CHUNK}}}", "${0}\n").str.split("\n")


def spelt(words: pl.DataFrame, alphabet: str) -> pl.DataFrame:
    """Return counted chunks as a trainer takes them: in parts, and only in the alphabet."""
    word = pl.col("word")
    if alphabet != BYTE_LETTERS:
        return words.with_columns(trainable(word, alphabet)).explode("word").filter(word != "")
    parts = word.str.replace_all(f"(?s).{{{LONGEST_CHUNK}}}", "${0}\0").str.split("\0")
    words = words.with_columns(parts).explode("word").filter(word != "")
    joined = words["word"].str.join("\0").item().encode()  # no document holds a NUL
    letters = codecs.charmap_decode(joined, "strict", f"\0{BYTE_LETTERS[1:]}")[0]
    return words.with_columns(word=pl.Series(letters.split("\0")[: len(words)], dtype=pl.String))


@cache
def _vowel_signs() -> str:
    marks = (c for c in map(chr, range(0x20000)) if unicodedata.category(c).startswith("M"))
    return "".join(c for c in marks if {"VOWEL", "SARA"} & set(unicodedata.name(c).split()))


def word_with_vowel_sign(shards: Shards) -> str | None:
    """Return a word of the corpus that stripping accents would rob of a vowel."""
    return _first(shards, rf"\p{{L}}{_LETTERS}[{_vowel_signs()}]{_LETTERS}")


def word_with_turkish_i(shards: Shards) -> str | None:
    """Return a word of the corpus with a capital I that Turkish lowers in its own way."""
    turkish = "[ıŞşĞğ]"
    signs = rf"İ|I\x{{307}}|I{_LETTERS}{turkish}|{turkish}{_LETTERS}I"
    return _first(shards, f"{_LETTERS}(?:{signs}){_LETTERS}")


def _first(shards: Shards, pattern: str) -> str | None:
    for texts in shards.texts():
        found = texts.str.extract(pattern, 0).drop_nulls()
        if len(found):
            return found[0]
    return None


# The `fast` method: the trainers are given word counts, with the rare words thinned.
#
# docs/speed.md says what each step approximates, and what that costs.


_word, _count, _branches = pl.col("word"), pl.col("count"), pl.col("branches")

# The budget of distinct words, for each piece of the vocabulary. Unigram pays most for a word.
_WORDS_PER_UNIGRAM = {"spm": 7, "huggingface": 4}
_WORDS_PER_MERGE, _WORDS_PER_BYTE_MERGE = 8, 5  # a word in bytes is longer, and so dearer
_USUAL_SIZE = 30_000  # a smaller vocabulary gets the same budget
_WORD_LENGTH = 12  # a longer word takes the budget of several
_MOST_REPEATS = 5_000_000  # Hugging Face takes no counts, so its words are written out
_SEEDS_PER_PIECE = 3
_FREQUENT = 12  # a word of this many times k may be a Unigram piece though it is no stem


def write_counts(words: pl.DataFrame, path: Path) -> None:
    """Write a word and its count on each line."""
    lines = words.select((_word + "\t" + _count.cast(pl.String) + "\n").str.join("")).item()
    path.write_bytes(lines.encode())


def merge_budget(size: int) -> int:
    """Return how many distinct words a BPE of this size learns from."""
    return _WORDS_PER_MERGE * max(size, _USUAL_SIZE)


class FastFeeds:
    """Writes each trainer's input from the exact counts of a corpus, or of one group in it.

    With no alphabet, the words stay as they were counted.
    """

    def __init__(self, counts: Counts, alphabet: str, seed: int, budget: int | None) -> None:
        self._counts, self._alphabet, self._seed, self._budget = counts, alphabet, seed, budget
        self._thinned: dict[int, pl.DataFrame] = {}
        self._candidates: tuple[int, pl.DataFrame] | None = None
        self.thinning: dict[Variant, dict[str, int]] = {}

    def feed(self, variant: Variant, size: int, path: Path, share: float = 1) -> Feed:
        """Write to `path` as many words as this `share` of the budget allows."""
        algorithm, library = variant.algorithm, variant.library
        per_merge = _WORDS_PER_BYTE_MERGE if variant.byte_level else _WORDS_PER_MERGE
        per_piece = _WORDS_PER_UNIGRAM[library] if algorithm == "unigram" else per_merge
        k = self._k(round(share * (self._budget or per_piece * max(size, _USUAL_SIZE))))
        if library == "huggingface":
            k = max(k, self._k_for_repeats(round(share * _MOST_REPEATS)))
        words = self._words(k)
        distinct = int(self._spectrum["words"].sum())
        self.thinning[variant] = {"words": distinct, "words_kept": len(words), "k": k}
        if library == "huggingface":
            feed = self._repeated(words, k, path, unigram=algorithm == "unigram")
            # Halving saves rounds of pruning, but in a small vocabulary a small language pays.
            return replace(feed, shrinking_factor=0.5) if size >= _USUAL_SIZE else feed
        # Thinning may lose every word that has some letter, so each is also a word of its own.
        letters = pl.DataFrame({"word": list(self._alphabet), "count": 1}, schema=words.schema)
        write_counts(by_count(summed(pl.concat([words, letters]))), path)
        if algorithm != "unigram":
            return Feed(path.name, counted=True)
        seeds = seed_pieces(words, limit=_SEEDS_PER_PIECE * size, frequent=_FREQUENT * k)
        if len(seeds) < 2 * size:  # little text: the library's own search is quick, and finds more
            return Feed(path.name, counted=True)
        write_counts(seeds, path.with_suffix(".seeds"))
        feed = Feed(path.name, True, path.with_suffix(".seeds").name)
        return replace(feed, shrinking_factor=0.6, em_steps=1) if size >= _USUAL_SIZE else feed

    def to_repeat(self, budget: int) -> pl.DataFrame:
        """Return words within the budget, each with the number of times to write it out."""
        k = max(self._k(self._budget or budget), self._k_for_repeats(_MOST_REPEATS))
        return self._in_units(self._words(k), k).filter(_count > 0)

    def _k_for_repeats(self, most: int) -> int:
        return -(-int((self._spectrum["count"] * self._spectrum["words"]).sum()) // most)

    @cached_property
    def _spectrum(self) -> pl.DataFrame:
        """How many words have each count, and how much of the budget they take."""
        weight = (_word.str.len_chars() / _WORD_LENGTH).ceil().sum().alias("weight")
        words = pl.len().cast(pl.Int64).alias("words")
        return self._counts.collect(lambda bucket: bucket.group_by("count").agg(words, weight))

    def _k(self, budget: int) -> int:
        """Return the least k that is expected to keep no more words than the budget."""

        def fits(k: int) -> bool:
            kept = (pl.col("weight") * _count.clip(upper_bound=k)).sum()
            return self._spectrum.select(kept).item() <= budget * k

        return 1 + bisect_left(range(1, 2**31), True, key=fits)

    def _words(self, k: int) -> pl.DataFrame:
        if k not in self._thinned:
            parts = thinned(self._lucky(k), k).drop("luck")
            self._thinned[k] = by_count(
                summed(spelt(parts, self._alphabet) if self._alphabet else parts)
            )
        return self._thinned[k]

    def _lucky(self, k: int) -> pl.DataFrame:
        """Return at least the words that k keeps. Hashing is slow, so trainers share one pass."""
        if self._candidates is None or k < self._candidates[0]:
            least = min(k, self._k(self._budget or merge_budget(_USUAL_SIZE)))
            is_kept = pl.col("luck") * least < _count
            words = self._counts.collect(
                lambda bucket: bucket.with_columns(luck(bucket["word"], self._seed)).filter(is_kept)
            )
            self._candidates = least, words
        return self._candidates[1]

    def _in_units(self, words: pl.DataFrame, k: int) -> pl.DataFrame:
        """Divide each count by k, and round it up or down by chance."""
        units = (words["count"] / k + luck(words["word"], self._seed ^ 1)).floor().cast(pl.Int64)
        return words.with_columns(count=units)

    def _repeated(self, words: pl.DataFrame, k: int, path: Path, *, unigram: bool) -> Feed:
        with path.open("wb") as file:
            lines = repeated(self._in_units(words, k).iter_rows())
            file.writelines(f"{line}\n".encode() for line in lines)
            if not unigram:
                return Feed(path.name)
            # This trainer's candidates are substrings that two distinct words share, so it misses
            # even a common word that starts no other. A copy with a marker after it is that other.
            short = _word.str.len_chars().is_between(2, LONGEST_PIECE)
            frequent = words.filter(short, _count >= _FREQUENT * k)["word"]
            file.writelines(f"{w}{mark}\n".encode() for w, mark in zip(frequent, cycle(MARKERS)))
        return Feed(path.name, spare_pieces=0.02)


def seed_pieces(words: pl.DataFrame, *, limit: int, frequent: int) -> pl.DataFrame:
    """Return the `limit` substrings that cover the most text, with that amount as their `count`.

    A substring is a candidate if it can go on in two ways, as a stem can (`walk`, `walk-ed`), or if
    it ends words and occurs `frequent` times. Admitting every whole word would save tokens, and
    would blur the boundaries between morphemes, which are the reason to choose Unigram.
    """
    length = _word.str.len_chars()
    starts = words.with_columns(start=pl.int_ranges(0, length)).explode("start")
    endings = starts.select(_word.str.slice(pl.col("start"), LONGEST_PIECE), _count)
    endings = endings.group_by("word").agg(_count.sum()).with_columns(length=length)
    endings = endings.with_columns(branches=(_count >= frequent).cast(pl.Int64) + 1)

    # Go from the longest substrings to the shortest, each one adding its count to its prefix.
    found, longer = [], endings.drop("length").clear()
    for size in range(LONGEST_PIECE, 1, -1):
        prefixes = longer.with_columns(_word.str.head(size), branches=pl.lit(1, pl.Int64))
        level = pl.concat([endings.filter(length=size).drop("length"), prefixes])
        longer = level.group_by("word").agg(_count.sum(), _branches.sum())
        found.append(longer.filter(_branches > 1).select(_word, _count * size))
    return pl.concat(found).sort(["count", "word"], descending=[True, False]).head(limit)


# How much say each group of a corpus has: by `weights`, or by a parallel text for `parity`.


@dataclass(frozen=True)
class Shares:
    """Each list is empty, or has an entry for each group, in the order of the shards' groups."""

    weights: list[float]  # the least is 1, so that no count shrinks to nothing
    parallel: list[list[str]]
    grouping: str

    def facts(self, variant: Variant) -> list[object]:
        """Return what shapes this variant's model, for the key by which it is reused."""
        if self.parallel and variant.can_seek_parity:
            return [self.grouping, [fingerprint([texts]) for texts in self.parallel]]
        return [self.grouping, self.weights] if self.weights else []


def shares_of(config: TrainConfig, shards: Shards) -> Shares:
    if (config.weights or config.parity) and len(shards.groups) < 2:
        raise LabError(
            f"Grouped by {config.group_by}, the corpus is all one group ({_some(shards.groups)}). "
            f"Choose another group_by, or leave out {'parity' if config.parity else 'weights'}."
        )
    return Shares(_weights(config, shards.groups), _parallel(config, shards), shards.grouping)


def _some(names: Iterable[str]) -> str:
    listed = list(names)
    return ", ".join(listed[:12]) + f" and {len(listed) - 12} more" * (len(listed) > 12)


def _weights(config: TrainConfig, sizes: dict[str, int]) -> list[float]:
    if config.weights is None:
        return []
    if config.weights == "equal":
        if BLANK in sizes and config.pipeline > 1:
            raise LabError(
                f"Some rows have no {config.group_by}, and weights=equal would give their group, "
                f"{BLANK}, of {sizes[BLANK]:,} bytes, as much say as any other. Fill in their "
                f"{config.group_by}, leave them out with where, or give each group's weight."
            )
        return [max(sizes.values()) / size for size in sizes.values()]
    given: dict[str, float] = {}
    for name, weight in config.weights.items():
        groups = group_called(name, sizes)
        if len(groups) != 1 or groups[0] in given:
            fault = "does not name one group of its own" if groups else "is no group"
            raise LabError(f"In weights, {name!r} {fault}. The groups are: {_some(sizes)}.")
        given[groups[0]] = weight
    weights = [given.get(group, 1.0) for group in sizes]
    return [weight / min(weights) for weight in weights]


def _parallel(config: TrainConfig, shards: Shards) -> list[list[str]]:
    if not config.parity:
        return []
    if not hasattr(tokenizers.trainers, "ParityBpeTrainer"):
        raise LabError(
            'parity needs a newer tokenizers. Run: pip install "tokenizers>=0.23.2,<1", '
            "or use weights."
        )
    columns = read_parallel(config.parity)
    texts = {
        group: columns[name] for name in columns for group in group_called(name, shards.groups)
    }
    if missing := [group for group in shards.groups if group not in texts]:
        raise LabError(
            f"{config.parity} has no column for {_some(missing)}: it has {_some(columns)}. "
            "Name a column after each group, or leave a group out with where."
        )
    if others := [variant.name for variant in variants_of(config) if not variant.can_seek_parity]:
        warn(f"parity steers only Hugging Face's BPE. Training as usual: {', '.join(others)}.")
    return [texts[group] for group in shards.groups]
