"""The measures of a tokenizer on held-out text. docs/metrics.md defines each."""

import logging
import math
import random
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from itertools import accumulate, chain
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
import regex

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, only_notes, progress, suggest, warn
from subwordlab.chores.workspace import scratch_folder
from subwordlab.pipeline import VARIANTS
from subwordlab.reading.files import Corpus
from subwordlab.reading.parallel import read_parallel
from subwordlab.scale.groups import Sample
from subwordlab.scoring.inputs import (
    ILLUSTRATION,
    Texts,
    Tokenizers,
    from_starter,
    named_tokenizers,
    note_sizes,
    reference_language,
    sample_of,
    sentences_by_language,
    unseen,
)
from subwordlab.scoring.loss import MOST_LOST, Encoded, blank_ids, cuts, encoded, worst_losses
from subwordlab.scoring.pieces import morpheme_scores, vocabulary_overlap, vocabulary_scripts
from subwordlab.tokenizer import Tokenizer
from subwordlab.training import train

__all__ = [
    "evaluate",
    "language_mix",
    "morpheme_scores",
    "rank",
    "read_parallel",
    "size_sweep",
    "vocabulary_overlap",
    "vocabulary_scripts",
]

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


# Which tokenizer needs the fewest tokens, and whether its lead is more than chance.


BEST, TIE, BEHIND, LOSES, UNRANKED = "best", "tie", "behind", "loses text", "no ranking"
_RESAMPLES = 2000


def rank(tokenizers: Tokenizers, texts: Texts | Iterable[str]) -> pd.DataFrame:
    """Rank tokenizers by the tokens that they need for documents that they were not trained on.

    `texts` is a list of documents, a Dataset, or {group: documents}, which are taken together.
    Each tokenizer has a row, the best first. `gap` is its share of tokens more than the best, and
    `gap_low` and `gap_high` bound that with 95% confidence, by a paired bootstrap over documents.

    `verdict` is "best", "tie" where the interval holds 0, or "behind". A tokenizer that "loses
    text", over 1% of some group's characters, never wins, and `loss` says how much. One that only
    normalises competes, and `changes` says what it changes. There is "no ranking" on too little
    text, or on text that a model is known to have trained on.
    """
    named = named_tokenizers(tokenizers)
    sample, why = unseen(named, sample_of(texts))
    if why := why or too_little(sample):
        warn(f"No ranking is possible: {why}.")
    note_sizes(named)
    totals = {name: sum(by_group(tok, sample).values(), Encoded()) for name, tok in named.items()}
    return ranking(named, totals, judge=not why)


def too_little(sample: Sample) -> str:
    """Say why a sample is too small to rank on, or return ""."""
    if sample.can_rank:
        return ""
    return f"there is too little text, {sample}. Give ten different documents or more"


def by_group(tok: Tokenizer, sample: Sample) -> dict[str, Encoded]:
    """Encode each group apart, so that a loss in a small one is not hidden by a large one."""
    return {
        group: encoded(tok, texts, language_name(group) if len(sample.texts) > 1 else "")
        for group, texts in sample.texts.items()
    }


def ranking(
    tokenizers: Mapping[str, Tokenizer], results: Mapping[str, Encoded], *, judge: bool
) -> pd.DataFrame:
    """Return the table of `rank` for checked input. Unless it may `judge`, it only counts."""
    rows, lengths = [], []
    for name, tok in tokenizers.items():
        own = Counter[str]()  # copies of a document are no more evidence than it is
        for text, ids in zip(results[name].texts, results[name].ids, strict=True):
            own[text] += len(ids)
        lengths.append(list(own.values()))
        row = {"tokenizer": name, "vocab_size": tok.vocab_size, "tokens": sum(lengths[-1])}
        blank = dict.fromkeys(("gap", "gap_low", "gap_high"), np.nan)
        loss, changes = results[name].loss, results[name].changes
        rows.append({**row, **blank, "verdict": UNRANKED, "loss": loss, "changes": changes})
    table = pd.DataFrame(rows)
    lossy = table["loss"] != ""
    order = np.lexsort((table["tokens"], lossy)) if judge else np.arange(len(table))
    if judge:
        table["gap"], table["gap_low"], table["gap_high"] = _gaps(np.array(lengths), order[0])
        tied = (table["gap_low"] <= 0) & ~lossy
        table["verdict"] = np.where(tied, TIE if tied.sum() > 1 else BEST, BEHIND)
    table.loc[lossy, "verdict"] = LOSES
    return table.iloc[order].reset_index(drop=True)


def _gaps(lengths: np.ndarray, best: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`lengths` has a row for each tokenizer. Each resample draws the same documents for all."""
    if len(lengths) == 1:
        return np.zeros(1), np.zeros(1), np.zeros(1)
    number, dice = lengths.shape[1], np.random.default_rng(0)
    draws = (
        np.bincount(dice.integers(number, size=number), minlength=number) for _ in range(_RESAMPLES)
    )
    totals = np.array([lengths.sum(axis=1), *(lengths @ times for times in draws)])
    gap, *resampled = totals / np.maximum(totals[:, [best]], 1) - 1
    low, high = np.percentile(resampled, [2.5, 97.5], axis=0)
    # On few documents a bootstrap is too sure. Widen it as Student's t widens the normal interval.
    freedom = number - 1
    wider = np.sqrt(number / freedom) * (1 + 1.21 / freedom + 1.44 / freedom**2)
    return gap, gap + wider * (low - gap), gap + wider * (high - gap)


# Train many tokenizers that differ in one thing, and measure each.


def size_sweep(
    corpus: Corpus,
    texts: Texts,
    *,
    sizes: Sequence[int],
    variants: Sequence[str] = VARIANTS,
    parallel: bool = False,
    reference: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    """Train the variants at each size, and return their rows of `evaluate` with `asked_size` added.

    `corpus` and `settings` are those of `train`; `corpus` can also be {language: sentences}.
    `texts` is held-out text. The models are thrown away, so no run folder changes.
    """
    _refuse(settings, "size_sweep", "vocab_size", "out")
    heldout = sentences_by_language(texts)
    base = premium_base(heldout, parallel, reference)
    asked = _numbers(sizes)
    if not asked or not all(isinstance(size, Integral) and int(size) > 0 for size in asked):
        raise LabError(f"sizes is {sizes!r}. Give whole numbers, such as [2000, 4000, 8000].")
    if isinstance(corpus, Mapping) and all(isinstance(part, list) for part in corpus.values()):
        corpus = list(chain.from_iterable(corpus.values()))
    elif isinstance(corpus, Iterator):
        corpus = list(corpus)  # it is read once for each size
    tables = []
    with progress("Sizes", total=len(asked), unit="size") as bar, _only_news():
        for size in map(int, asked):
            with scratch_folder() as folder:
                trained = train(corpus, variants=variants, vocab_size=size, out=folder, **settings)
            tables.append(measure(trained, heldout, base))
            tables[-1].insert(2, "asked_size", size)
            bar.update()
    return _joined(tables)


def language_mix(
    corpus: Texts,
    texts: Texts,
    *,
    language: str,
    vocab_size: int,
    shares: Sequence[float] = (0, 0.02, 0.1, 0.33, 0.66, 0.9),
    variant: str = "bpe_huggingface",
    parallel: bool = False,
    reference: str | None = None,
    seed: int = 42,
    **settings: Any,
) -> pd.DataFrame:
    """Vary one language's share of the training text, and measure what every language then pays.

    `corpus` and `texts` are {language: sentences}, for training and held out. Every mix has the
    same number of UTF-8 bytes: the most that all can have with no sentence repeated. The other
    languages share the rest equally. Returns the rows of `evaluate` for each mix, with `varied`,
    `share` and `training_bytes` (of the row's language) added. No run folder changes.
    """
    _refuse(settings, "language_mix", "variants", "out")
    pools, heldout = sentences_by_language(corpus, "corpus"), sentences_by_language(texts)
    base = premium_base(heldout, parallel, reference)
    if language not in pools:
        raise LabError(
            f"There is no language {language!r} in corpus. {suggest(str(language), pools)}"
        )
    if len(pools) < 2:
        raise LabError("A mix needs two languages or more. Add another to corpus.")
    if vocab_size is None:
        raise LabError("Every mix must have the same vocab_size. Give a number, such as 4000.")
    asked = _numbers(shares)
    if not asked or not all(0 <= share <= 1 for share in asked):
        raise LabError(f"shares is {shares!r}. Give numbers from 0 to 1, such as [0.1, 0.5, 0.9].")
    tables = []
    with progress("Mixes", total=len(asked), unit="mix") as bar, _only_news():
        for share, mix in zip(asked, _mixes(pools, language, asked, seed), strict=True):
            sentences = list(chain.from_iterable(mix.values()))
            options = {"variants": [variant], "vocab_size": vocab_size, "seed": seed, **settings}
            with scratch_folder() as folder:
                trained = train(sentences, out=folder, **options)
            table = measure(trained, heldout, base)
            table.insert(2, "varied", language)
            table.insert(3, "share", float(share))
            table.insert(4, "training_bytes", [_bytes(mix.get(name, [])) for name in heldout])
            tables.append(table)
            bar.update()
    return _joined(tables)


def _mixes(
    pools: dict[str, list[str]], language: str, shares: Sequence[float], seed: int
) -> Iterator[dict[str, list[str]]]:
    """Yield the training text for each share. A smaller part of a language lies within a larger."""
    recipes = [
        {name: share if name == language else (1 - share) / (len(pools) - 1) for name in pools}
        for share in shares
    ]
    available = {name: _bytes(pool) for name, pool in pools.items()}
    total = min(available[name] / part for r in recipes for name, part in r.items() if part)
    # Each language has its own order, or aligned text would be drawn along with its translations.
    orders = {n: random.Random(f"{seed} {n}").sample(pool, len(pool)) for n, pool in pools.items()}
    for recipe in recipes:
        yield {name: list(_up_to(orders[name], part * total)) for name, part in recipe.items()}


def _up_to(sentences: list[str], budget: float) -> Iterator[str]:
    for sentence in sentences:
        if budget <= 0:
            return
        yield sentence
        budget -= _bytes([sentence])


def _bytes(sentences: list[str]) -> int:
    return sum(len(sentence.encode(errors="surrogatepass")) for sentence in sentences)


def _numbers(given: object) -> list[Any]:
    """Return the distinct numbers in order, or nothing if `given` is no list of numbers."""
    values = list(given) if isinstance(given, Iterable) else []
    return sorted(set(values)) if all(isinstance(value, Real) for value in values) else []


def _refuse(settings: dict[str, Any], function: str, *names: str) -> None:
    for name in names:
        if name in settings:
            raise LabError(f"{function} sets {name} itself. Leave it out, or call train.")


def _only_news() -> AbstractContextManager[None]:
    """Of the notes of many trainings, pass on the warnings and which corpus it is, once each."""
    said: set[str] = set()

    def is_news(record: logging.LogRecord) -> bool:
        repeated = record.getMessage() in said
        said.add(record.getMessage())
        return (record.levelno != logging.INFO or hasattr(record, "corpus")) and not repeated

    return only_notes(is_news)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables, ignore_index=True)
    table.attrs = tables[0].attrs
    note_limits(table)
    if table.attrs["illustration"]:
        warn(ILLUSTRATION)
    return table
