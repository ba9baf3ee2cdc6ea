"""Cut texts into chunks with Polars, as the tokenizers will, and count them in memory."""

import re

import polars as pl

from subwordlab.tokenizer import ESCAPES, SPACE, WHITE_SPACE_RUN, TextRules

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
