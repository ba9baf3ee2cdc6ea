"""Choose the characters that get a token of their own. Both libraries are given the same ones."""

import codecs
import sys
import unicodedata
from collections import Counter
from functools import cache

import numpy as np
import polars as pl

from subwordlab.corpus import Counts, Shards, by_count, summed
from subwordlab.tokenizer import BYTE_LETTERS, SPACE
from subwordlab.training._child import LONGEST_CHUNK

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
