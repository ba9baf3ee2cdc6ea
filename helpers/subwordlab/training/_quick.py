"""A small model, trained in this process and never saved: for when a person is waiting on it."""

import tempfile
from pathlib import Path

import polars as pl

from subwordlab._base import writing_to
from subwordlab.corpus import chunks_of
from subwordlab.tokenizer import (
    ALL_VARIANTS,
    BYTE_TOKENS,
    SPECIAL_TOKENS,
    TextRules,
    Tokenizer,
    load_tokenizer,
)
from subwordlab.training._alphabet import (
    characters_in,
    choose_alphabet,
    trainable,
    usable_characters,
)
from subwordlab.training._child import Feed, Job
from subwordlab.training._huggingface import train_model


def train_quickly(texts: list[str], variant: str, size: int, rules: TextRules) -> Tokenizer:
    """Train a Hugging Face variant. Any size works: the alphabet gets half of the room at most."""
    word = pl.col("word")
    chunks = pl.DataFrame({"word": texts}).select(chunks_of(word, rules).alias("word"))
    chunks = chunks.explode("word").with_columns(count=1)
    room = (size - len(SPECIAL_TOKENS) - len(BYTE_TOKENS)) // 2
    alphabet = choose_alphabet(usable_characters(characters_in(chunks)).head(room), None)
    lines = chunks.select(trainable(word, alphabet)).explode("word")["word"].str.join("\n").item()
    with tempfile.TemporaryDirectory() as folder, writing_to(folder):
        feed, model = Path(folder, "chunks.txt"), Path(folder, "model.json")
        feed.write_bytes(lines.encode())
        halving = Feed(str(feed), shrinking_factor=0.5)  # Unigram then prunes in few rounds
        job = Job(ALL_VARIANTS[variant], size, halving, alphabet, rules, (), byte_fallback=True)
        model.write_bytes(train_model(job))
        return Tokenizer(load_tokenizer(model).native, name=variant)
