"""The measures of a tokenizer on held-out text. docs/metrics.md defines each."""

import math
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise

import pandas as pd
import regex

from subwordlab._base import LabError, warn
from subwordlab.metrics._inputs import (
    ILLUSTRATION,
    Texts,
    Tokenizers,
    from_starter,
    named_tokenizers,
    note_sizes,
    reference_language,
    sentences_by_language,
)
from subwordlab.metrics._loss import MOST_LOST, Encoded, encoded, worst_losses
from subwordlab.tokenizer import Tokenizer

RENYI_ORDER = 2.5
TITLES = {
    "vocab_size": "Vocabulary size",
    "tokens": "Tokens",
    "tokens_per_word": "Tokens per word",
    "bytes_per_token": "Bytes per token",
    "split_word_rate": "Words split",
    "unknown_rate": "Unknown tokens",
    "byte_fallback_rate": "Byte-fallback tokens",
    "round_trip_rate": "Texts that round-trip",
    "lost_rate": "Characters lost",
    "grapheme_cut_rate": "Cuts inside a grapheme",
    "vocab_use": "Vocabulary used",
    "renyi_efficiency": "Rényi efficiency",
    "premium": "Premium",
    "precision": "Morpheme precision",
    "recall": "Morpheme recall",
    "f1": "Morpheme F1",
}

_GRAPHEME = regex.compile(r"\X")
_UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]{4,}"
)
_LONGEST_MEAN_WORD = 50  # characters; beyond it the text is no prose, but DNA or the like
_WORD = regex.compile(r"\S+")
_CORE = regex.compile(r"[\p{L}\p{N}](?:.*[\p{L}\p{N}\p{M}])?")  # less the punctuation around it


@dataclass(frozen=True)
class _Sentence:
    text: str
    words: list[tuple[int, int]]
    grapheme_edges: Collection[float]


def evaluate(
    tokenizers: Tokenizers, texts: Texts, *, parallel: bool = False, reference: str | None = None
) -> pd.DataFrame:
    """Measure tokenizers on text that they were not trained on, given as {language: sentences}.

    Returns a row for each tokenizer and language, with the columns `tokenizer`, `language`,
    `vocab_size`, `tokens`, `tokens_per_word`, `bytes_per_token`, `split_word_rate`,
    `unknown_rate`, `byte_fallback_rate`, `round_trip_rate`, `grapheme_cut_rate`, `vocab_use`,
    `renyi_efficiency` and `lost_rate`. Rates run from 0 to 1. The two measures of words are NaN for
    text that is written without spaces.

    With `parallel=True` the sentences are translations of each other, and the column `premium`
    is a language's tokens over those of English, or of the language named by `reference`. It is
    NaN where the tokenizer loses text of either.
    """
    named, sentences = named_tokenizers(tokenizers), sentences_by_language(texts)
    table = measure(named, sentences, premium_base(sentences, parallel, reference))
    note_sizes(named)
    note_limits(table)
    if parallel and table.attrs["illustration"]:
        warn(ILLUSTRATION)
    return table


def note_limits(table: pd.DataFrame) -> None:
    """Say which figures are flattered by lost text, and which are left out."""
    for name, (language, cause) in worst_losses(table).items():
        warn(f"{name} loses text, which flatters its figures. In {language}: {cause}.")
    if len(wordless := table.loc[table["tokens_per_word"].isna(), "language"].unique()):
        warn(f"Words are not counted in {', '.join(wordless)}: it is written without spaces.")


def premium_base(texts: dict[str, list[str]], parallel: bool, reference: str | None) -> str | None:
    """Return the language that premiums divide by, or None where there are to be none."""
    if reference is not None and not parallel:
        raise LabError("reference names the base of a premium, which needs parallel=True as well.")
    return reference_language(texts, reference) if parallel else None


def measure(
    tokenizers: dict[str, Tokenizer],
    texts: dict[str, list[str]],
    reference: str | None,
    ready: Mapping[str, Mapping[str, Encoded]] | None = None,
) -> pd.DataFrame:
    """Return the table of `evaluate` for checked input, with no notes. `ready` saves encoding."""
    pending = {}
    for language, given in texts.items():
        sentences, spaced = [_analysed(text) for text in given], _has_spaces(given)
        with ThreadPoolExecutor(2) as pool:  # both libraries let Python run while they encode
            for name, tok in tokenizers.items():
                own = ready[name][language] if ready else encoded(tok, given)
                pending[name, language] = pool.submit(_measures, tok, sentences, own, spaced)
    rows = {key: future.result() for key, future in pending.items()}
    if reference is not None:
        for (name, _), row in rows.items():
            base = rows[name, reference]
            is_whole = max(row["lost_rate"], base["lost_rate"]) <= MOST_LOST
            row["premium"] = _ratio(row["tokens"], base["tokens"]) if is_whole else math.nan
    table = pd.DataFrame(
        {"tokenizer": name, "language": language, **rows[name, language]}
        for name in tokenizers
        for language in texts
    )
    table.attrs = {"illustration": from_starter(texts), "reference": reference}
    return table


def _has_spaces(texts: list[str]) -> bool:
    """Say whether white space divides these texts into words."""
    runs = [run for text in texts for run in text.split()]
    characters, unspaced = sum(map(len, runs)), sum(map(len, _UNSPACED.findall(" ".join(runs))))
    return unspaced <= characters / 4 and characters <= _LONGEST_MEAN_WORD * len(runs)


def _analysed(text: str) -> _Sentence:
    words = [(_CORE.search(text, *w.span()) or w).span() for w in _WORD.finditer(text)]
    return _Sentence(text, words, set(accumulate(map(len, _GRAPHEME.findall(text)), initial=0)))


def _measures(
    tok: Tokenizer, sentences: list[_Sentence], own: Encoded, spaced: bool
) -> dict[str, float]:
    counts = Counter(chain.from_iterable(own.ids))
    tokens, blanks = counts.total(), blank_ids(tok, counts)
    words = sum(len(sentence.words) for sentence in sentences) if spaced else 0
    split_words = cut_graphemes = 0
    for sentence, ids in zip(sentences, own.ids, strict=True):
        places = sorted(cuts(tok, sentence.text, ids, blanks))
        cut_graphemes += sum(place not in sentence.grapheme_edges for place in places)
        places.append(math.inf)
        split_words += sum(places[bisect_right(places, a)] < b for a, b in sentence.words)
    boundaries = tokens - sum(map(bool, own.ids))
    return {
        "vocab_size": tok.vocab_size,
        "tokens": tokens,
        "tokens_per_word": _ratio(tokens, words),
        "bytes_per_token": _ratio(sum(len(s.text.encode()) for s in sentences), tokens),
        "split_word_rate": _ratio(split_words, words),
        "unknown_rate": own.counts["unknown"] / max(tokens, 1),
        "byte_fallback_rate": _ratio(sum(counts[i] for i in tok.byte_ids), tokens),
        "round_trip_rate": own.counts["whole"] / len(sentences),
        "grapheme_cut_rate": cut_graphemes / max(boundaries, 1),
        "vocab_use": len(counts) / tok.vocab_size,
        "renyi_efficiency": _renyi_efficiency(counts.values()),
        "lost_rate": min(own.counts["lost"] / own.counts["inked"], 1),
    }


def _renyi_efficiency(counts: Collection[int]) -> float:
    if len(counts) < 2:
        return math.nan
    total = sum(counts)
    entropy = math.log2(sum((count / total) ** RENYI_ORDER for count in counts)) / (1 - RENYI_ORDER)
    return entropy / math.log2(len(counts))


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def blank_ids(tok: Tokenizer, ids: Iterable[int]) -> set[int]:
    """Return those of the ids that stand for white space alone."""
    return {i for i in set(ids) if not tok.token_bytes(i).strip()}


def cuts(tok: Tokenizer, text: str, ids: list[int], blanks: set[int]) -> list[float]:
    """Return where each token after the first begins. Inside character i is at i + 0.5.

    Tokens in `blanks` are passed over: a space splits no word, and the libraries give an added
    space the span of the letter after it, which would look like a cut inside that letter.
    """
    spans = [span for i, span in zip(ids, tok.spans(text), strict=True) if i not in blanks]
    return [start if start >= end else end - 0.5 for (_, end), (start, _) in pairwise(spans)]
