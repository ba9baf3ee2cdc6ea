"""What each trainer is given: word counts or sentences, in one alphabet."""

import random
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from subwordlab._base import LabError, progress
from subwordlab.corpus import Counts, Shards, chunks_of, count_shards, split_sentences
from subwordlab.tokenizer import CHUNK_PATTERN, SPACE, TextRules, Variant
from subwordlab.training._alphabet import choose_alphabet, count_characters, trainable
from subwordlab.training._child import Feed, Job
from subwordlab.training._config import TrainConfig, extra_special_tokens, text_rules
from subwordlab.training._fast import FastFeeds, write_counts

_CHUNKS_PER_LINE = 1000


class Inputs:
    """Prepares a spooled corpus. It does each step once, and only if some variant needs it."""

    def __init__(self, shards: Shards, config: TrainConfig, workers: int, work: Path) -> None:
        self._shards, self._config, self._workers, self._work = shards, config, workers, work
        self._rules = text_rules(config)
        self._counted: dict[str, Counts] = {}

    def job(self, variant: Variant, size: int) -> Job:
        """Write the input of one trainer."""
        return replace(self._outline(variant, size), feed=self._feed(variant, size))

    def least_size(self, variant: Variant) -> int:
        """Return the smallest vocabulary that holds the reserved tokens and the alphabet."""
        reserved = len(self._outline(variant, 0).reserved)
        if variant.algorithm == "word":
            return reserved + 1
        # WordPiece also spells each character as ##c, but for the space, which only starts a word.
        return reserved + len(self.alphabet) * (2 if variant.algorithm == "wordpiece" else 1)

    @cached_property
    def alphabet(self) -> str:
        return choose_alphabet(self._characters, self._config.character_coverage)

    def describe(self, variant: Variant) -> dict[str, int]:
        """Return what a model's record says of its input."""
        figures = {"characters": len(self._characters), "alphabet": len(self.alphabet)}
        if self._config.method == "fast" and variant in self._fast.thinning:
            figures |= self._fast.thinning[variant]
        return figures

    def _outline(self, variant: Variant, size: int) -> Job:
        can_fall_back = self._config.byte_fallback and variant.can_fall_back
        special = tuple(extra_special_tokens(self._config))
        return Job(variant, size, Feed(""), self.alphabet, self._rules, special, can_fall_back)

    def _counts(self, pattern: str = CHUNK_PATTERN) -> Counts:
        if pattern not in self._counted:
            rules, scheduler = replace(self._rules, pattern=pattern), self._config.scheduler
            self._counted[pattern] = count_shards(
                self._shards, rules, self._work, workers=self._workers, scheduler=scheduler
            )
        return self._counted[pattern]

    @cached_property
    def _characters(self) -> pl.DataFrame:
        characters = count_characters(self._counts())
        if characters.filter(pl.col("word") != SPACE).is_empty():
            raise LabError("The corpus holds no characters to learn from. Check the text column.")
        return characters

    @cached_property
    def _sentences(self) -> Feed:
        seed = self._config.seed
        return _write_sentences(self._shards, self._rules, self.alphabet, seed, self._work)

    @cached_property
    def _fast(self) -> FastFeeds:
        config = self._config
        return FastFeeds(self._counts(), self.alphabet, config.seed, config.word_budget, self._work)

    def _feed(self, variant: Variant, size: int) -> Feed:
        if variant.algorithm == "char":
            table = self._characters.filter(pl.col("word").is_in(list(self.alphabet)))
        elif variant.algorithm == "word":
            counts = self._counts(variant.pattern)
            table = counts.commonest(size).filter(pl.col("count") >= self._config.min_frequency)
            if table.is_empty():
                raise LabError(
                    f"No word occurs {self._config.min_frequency} times. Lower min_frequency."
                )
        elif self._config.method == "stock":
            return self._sentences
        else:
            return self._fast.feed(variant, size)
        write_counts(table, self._work / f"{variant.name}.tsv")
        return Feed(f"{variant.name}.tsv", counted=True)


def _write_sentences(
    shards: Shards, rules: TextRules, alphabet: str, seed: int, work: Path
) -> Feed:
    """Shuffle the documents, and write their sentences with a line break at each cut inside a word.

    SentencePiece's `pretokenization_delimiter` looks made for this, but its Unigram then learns
    few pieces that start a word, and needs a tenth more tokens.
    """
    texts = list(shards.documents())
    random.Random(seed).shuffle(texts)
    feed, chunk = Feed("sentences.txt"), pl.col("chunk")
    with (
        (work / feed.text).open("wb") as file,
        progress("Splitting sentences", total=len(texts), unit="doc") as bar,
    ):

        def each_sentence() -> Iterator[str]:
            for document in texts:
                yield from split_sentences(document)
                bar.update()

        sentences = each_sentence()
        while batch := list(islice(sentences, 20_000)):
            lines = (
                pl.DataFrame({"chunk": batch})
                .with_row_index("sentence")
                .with_columns(chunks_of(chunk, rules).alias("chunk"))
                .explode("chunk")
                .with_columns(trainable(chunk, alphabet))
                .explode("chunk")
                .filter(chunk != "")
                .with_row_index("position")
                .group_by("sentence", pl.col("position") // _CHUNKS_PER_LINE, maintain_order=True)
                .agg(chunk.str.join("\n").str.replace_all(f"\n{SPACE}", SPACE, literal=True))
            )
            file.write("".join(f"{line}\n" for line in lines["chunk"]).encode())
    return feed
