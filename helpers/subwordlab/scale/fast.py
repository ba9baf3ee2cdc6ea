"""The `fast` method: the trainers are given word counts, with the rare words thinned.

docs/speed.md says what each step approximates, and what that costs.
"""

import codecs
import json
import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import polars as pl

from subwordlab import trainers
from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import scratch_folder
from subwordlab.pipeline import (
    ALL_VARIANTS,
    BYTE_TOKENS,
    LONGEST_CHUNK,
    LONGEST_PIECE,
    SPECIAL_TOKENS,
    TextRules,
    choose_alphabet,
    cut_to_alphabet,
)
from subwordlab.scale.counts import (
    COLUMNS,
    COUNT,
    WORD,
    Counts,
    Shards,
    by_count,
    chance,
    count_chunks,
    summed,
)
from subwordlab.tokenizer import BYTE_LETTERS, Tokenizer, open_model
from subwordlab.trainers import MARKERS, Job

# The budget of distinct words, for each piece of the vocabulary. Unigram pays most for a word, and
# a word in bytes is longer.
WORDS_PER_PIECE = 8
_FEWER_WORDS = {"unigram_spm": 7, "unigram_huggingface": 4, "byte_bpe_huggingface": 5}
USUAL_SIZE = 30_000  # a smaller vocabulary gets the same budget
_MOST_REPEATS = 5_000_000  # Hugging Face takes no counts, so its words are written out
_FREQUENT = 12  # a word of this many times k may be a Unigram piece though it is no stem


def write_words(job: Job, counts: Counts, budget: int | None, file: Path, share: float = 1) -> None:
    """Write the words that this `share` of the budget allows, and tell the job how to read them."""
    # All the trainers thin from the survivors of the largest budget, so words are hashed once.
    counts.thinned(_least_k(counts, budget or WORDS_PER_PIECE * USUAL_SIZE))
    per_piece = _FEWER_WORDS.get(job.variant.name, WORDS_PER_PIECE)
    budget = round(share * (budget or per_piece * max(job.size, USUAL_SIZE)))
    is_spm = job.variant.library == "spm"
    k = _least_k(counts, budget, math.inf if is_spm else round(share * _MOST_REPEATS))
    words = summed(in_alphabet(counts.thinned(k), job.alphabet))
    job.facts = {"words": int(counts.spectrum["words"].sum()), "words_kept": len(words), "k": k}
    is_unigram, is_large = job.variant.algorithm == "unigram", job.size >= USUAL_SIZE

    if is_spm:
        # Thinning may lose every word that has some letter, so each is also a word of its own.
        letters = pl.DataFrame({"word": list(job.alphabet), "count": 1}, COLUMNS)
        write_counts(by_count(summed(pl.concat([words, letters]))), file)
        job.options["input_format"] = "tsv"
        if not is_unigram:  # or it would count the words again
            job.options["split_by_whitespace"] = False
        seeds = seed_pieces(words, 3 * job.size, _FREQUENT * k) if is_unigram else words.clear()
        if len(seeds) >= 2 * job.size:  # on less, the library's own search is quick and finds more
            write_counts(seeds, file.with_suffix(".seeds"))
            job.options["seed_sentencepieces_file"] = file.with_suffix(".seeds").name
            if is_large:
                job.options |= {"shrinking_factor": 0.6, "num_sub_iterations": 1}
        return

    lines = list(repeated(_in_units(words, k, counts.seed).iter_rows()))
    if is_unigram:
        # This trainer's candidates are substrings that two distinct words share, so it misses even
        # a common word that starts no other. A copy with a marker after it is that other.
        short = WORD.str.len_chars().is_between(2, LONGEST_PIECE)
        frequent = by_count(words.filter(short, COUNT.ge(_FREQUENT * k)))["word"]
        lines += [word + marker for word, marker in zip(frequent, cycle(MARKERS))]
        if is_large:  # halving saves rounds, but in a small vocabulary a small language pays
            job.options["shrinking_factor"] = 0.5
    file.write_bytes("\n".join([*lines, ""]).encode())


def write_commonest(job: Job, counts: Counts, least_count: int, file: Path) -> None:
    """Write all that a model of characters or of words is made of, by either method."""
    if job.variant.algorithm == "char":
        rows = [row for row in counts.characters.items() if row[0] in job.alphabet]
        table = pl.DataFrame(rows, COLUMNS, orient="row")
    elif (table := counts.commonest(job.size).filter(COUNT.ge(least_count))).is_empty():
        raise LabError(f"No word occurs {least_count} times. Lower min_frequency.")
    write_counts(table, file)
    job.options["input_format"] = "tsv"


def write_languages(
    job: Job, shards: Shards, translations: list[list[str]], budget: int | None
) -> None:
    """For parity, write each group's words apart, and beside them its side of the translations."""
    groups = range(len(translations))
    for group, texts in enumerate(translations):
        own, steering = (shards.folder / f"{job.variant.name}.{group}.{end}" for end in "ab")
        alone = replace(shards, weights=[float(other == group) for other in groups])
        # All the languages together may have three budgets.
        share = min(1, 3 / len(groups))
        write_words(replace(job), alone.counts(job.rules), budget, own, share)
        words = in_alphabet(count_chunks(pl.Series(texts), job.rules), job.alphabet)
        steering.write_bytes("\n".join(repeated(words.iter_rows())).encode())
        job.languages.append((own.name, steering.name))


def write_runs(job: Job, shards: Shards, wide: TextRules, budget: int | None) -> None:
    """For superwords, write the chunks that go across words: about 10 MB of English."""
    runs = to_repeat(shards.counts(wide), budget or 1_000_000, job.alphabet)
    (shards.folder / "runs.json").write_bytes(json.dumps(dict(runs.rows())).encode())
    job.wide_pattern = wide.pattern


def to_repeat(counts: Counts, budget: int, alphabet: str = "") -> pl.DataFrame:
    """Return words within the budget, each with the number of times to write it out."""
    k = _least_k(counts, budget, _MOST_REPEATS)
    words = in_alphabet(counts.thinned(k), alphabet) if alphabet else counts.thinned(k)
    return _in_units(by_count(summed(words)), k, counts.seed).filter(COUNT > 0)


def _least_k(counts: Counts, budget: int, most_repeats: float = math.inf) -> int:
    """Return the least k that is expected to keep no more words, and repeats, than are allowed."""
    count, words, weight = counts.spectrum.to_numpy().T

    def fits(k: int) -> bool:
        return weight.dot(count.clip(max=k)) <= budget * k and count.dot(words) <= most_repeats * k

    return 1 + bisect_left(range(1, 2**31), True, key=fits)


def _in_units(words: pl.DataFrame, k: int, seed: int) -> pl.DataFrame:
    """Divide each count by k, and round it up or down by chance."""
    units = words["count"] / k + chance(words["word"], seed ^ 1)
    return words.with_columns(count=units.floor().cast(pl.Int64))


def in_alphabet(words: pl.DataFrame, alphabet: str) -> pl.DataFrame:
    """Return counted chunks as a trainer takes them: none too long, and only in the alphabet."""
    parts = cut_to_alphabet(WORD, alphabet)
    if alphabet == BYTE_LETTERS:
        parts = WORD.str.replace_all(f"(?s).{{{LONGEST_CHUNK}}}", "${0}\0").str.split("\0")
    words = words.with_columns(parts).explode("word").filter(WORD != "")
    if alphabet != BYTE_LETTERS:
        return words
    joined = words["word"].str.join("\0").item().encode()  # no document holds a NUL
    letters = codecs.charmap_decode(joined, "strict", f"\0{BYTE_LETTERS[1:]}")[0]
    return words.with_columns(word=pl.Series(letters.split("\0")[: len(words)], dtype=pl.String))


def write_counts(words: pl.DataFrame, file: Path) -> None:
    """Write a word, a tab and its count on each line."""
    # Not by pl.format, which panics in Colab's Polars.
    lines = words.select((WORD + "\t" + COUNT.cast(pl.String) + "\n").str.join("")).item()
    file.write_bytes(lines.encode())


def repeated(words: Iterable[tuple[str, int]]) -> Iterator[str]:
    """Yield lines with each word so many times. Each line has a cost, so it takes 1,000 words."""
    line, room = list[str](), 1000
    for word, times in words:
        while times >= room:
            yield "".join([*line, f"{word} " * room])
            line, room, times = [], 1000, times - room
        line.append(f"{word} " * times)
        room -= times
    yield "".join(line)


def seed_pieces(words: pl.DataFrame, limit: int, frequent: int) -> pl.DataFrame:
    """Return the `limit` substrings that cover the most text, with that amount as their `count`.

    A substring is a candidate if it can go on in two ways, as a stem can (`walk`, `walk-ed`), or if
    it ends words and occurs `frequent` times. Admitting every whole word would save tokens, and
    would blur the boundaries between morphemes, which are the reason to choose Unigram.
    """
    length, branches = WORD.str.len_chars(), pl.col("branches")
    starts = words.with_columns(start=pl.int_ranges(0, length)).explode("start")
    endings = starts.select(WORD.str.slice(pl.col("start"), LONGEST_PIECE), COUNT)
    endings = endings.group_by("word").agg(COUNT.sum()).with_columns(length=length)
    endings = endings.with_columns(branches=COUNT.ge(frequent).cast(pl.Int64) + 1)
    # Go from the longest substrings to the shortest, each one adding its count to its prefix.
    found, longer = [], endings.drop("length").clear()
    for size in range(LONGEST_PIECE, 1, -1):
        prefixes = longer.with_columns(WORD.str.head(size), branches=pl.lit(1, pl.Int64))
        level = pl.concat([endings.filter(length=size).drop("length"), prefixes])
        longer = level.group_by("word").sum()
        found.append(longer.filter(branches > 1).select(WORD, COUNT * size))
    return by_count(pl.concat(found)).head(limit)


def train_quickly(texts: list[str], variant: str, size: int, rules: TextRules) -> Tokenizer:
    """Train a small Hugging Face model in this process, for a person who is waiting on it.

    Any size works, since the alphabet gets half of the room at most.
    """
    chunks = pl.DataFrame({"word": texts}).select(word=rules.chunks(WORD), count=1).explode("word")
    job = Job(ALL_VARIANTS[variant], size, "", rules, [*SPECIAL_TOKENS, *BYTE_TOKENS])
    job.byte_fallback = job.whole_text = True
    commonest = islice(Counts([chunks]).characters.items(), job.room // 2)
    job.alphabet = choose_alphabet(dict(commonest), None)
    job.options["shrinking_factor"] = 0.5  # Unigram then prunes in few rounds
    with scratch_folder() as work:
        job.file = str(work / "chunks.txt")
        Path(job.file).write_bytes("\n".join(in_alphabet(chunks, job.alphabet)["word"]).encode())
        return open_model(getattr(trainers, variant)(job), variant)
