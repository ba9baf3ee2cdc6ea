"""How good is a tokenizer? Measure it on text that it was not trained on.

`evaluate` gives the usual measures, language by language. `rank` says which tokenizer needs the
fewest tokens, and whether its lead is more than chance. `size_sweep` and `language_mix` train
many tokenizers that differ in one thing, and evaluate each. docs/metrics.md has the sources.
"""

import logging
import math
import random
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import regex

from subwordlab.adapting.audit import audit
from subwordlab.chores.notes import LabError, only_notes, suggest, warn
from subwordlab.chores.workspace import scratch_folder
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import is_from_starter, take
from subwordlab.reading.parallel import read_parallel
from subwordlab.scoring.inputs import (
    ILLUSTRATION,
    Documents,
    Texts,
    Tokenizers,
    named_tokenizers,
    note_sizes,
    reference_language,
    sample_of,
    sentences_by_language,
    too_little,
    unseen,
)
from subwordlab.scoring.loss import (
    MOST_LOST,
    Encoded,
    Encodings,
    changes,
    encode_groups,
    worst_losses,
)
from subwordlab.scoring.pieces import morpheme_scores, vocabulary_overlap, vocabulary_scripts
from subwordlab.training import train

__all__ = [
    "audit",
    "evaluate",
    "language_mix",
    "morpheme_scores",
    "rank",
    "read_parallel",
    "size_sweep",
    "vocabulary_overlap",
    "vocabulary_scripts",
]

Units = dict[str, tuple[np.ndarray, np.ndarray]]  # by language: where words and graphemes lie

# A grapheme is what reads as one character, such as a Bengali letter with its vowel sign.
GRAPHEME = regex.compile(r"\X")
# A word is a run between white space. Group 1 is the part that a cut would split.
WORD = regex.compile(
    r"""(?| [^\s\p{L}\p{N}]*  ( [\p{L}\p{N}] (?: \S* [\p{L}\p{N}\p{M}] )? )  \S*  # cat, in "(cat),"
          | ( \S+ )  # or all of a word that has no letter or digit
    )""",
    regex.VERBOSE,
)
UNSPACED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]{4,}"
)


def evaluate(
    tokenizers: Tokenizers, texts: Texts, *, parallel: bool = False, reference: str | None = None
) -> pd.DataFrame:
    """Measure tokenizers on text that they were not trained on, given as {language: sentences}.

    Returns a row for each tokenizer and language. Here a tokenizer that knows "the" and "cat"
    makes four tokens of two words, since it cuts "cats" in two and the space is one:

    >>> from tokenizers import Tokenizer, decoders, models
    >>> toy = Tokenizer(models.Unigram([(piece, -1.0) for piece in ["the", "cat", *"acehst "]]))
    >>> toy.decoder = decoders.Fuse()
    >>> table = evaluate({"toy": toy}, {"en": ["the cats"]})
    >>> table[["tokenizer", "language", "tokens", "tokens_per_word", "split_word_rate"]]
      tokenizer language  tokens  tokens_per_word  split_word_rate
    0       toy       en       4              2.0              0.5

    The other columns are `vocab_size`, `bytes_per_token`, `unknown_rate`, `byte_fallback_rate`,
    `round_trip_rate`, `grapheme_cut_rate`, `vocab_use`, `renyi_efficiency` and `lost_rate`. Rates
    run from 0 to 1. The two measures of words are NaN for text that is written without spaces.

    With `parallel=True` the sentences are translations of each other, and the column `premium`
    is a language's tokens over those of English, or of the language named by `reference`. It is
    NaN where the tokenizer loses text of either.
    """
    named, sentences = named_tokenizers(tokenizers), sentences_by_language(texts)
    if parallel or reference:
        reference = reference_language(sentences, reference)
    table = measure(encode_groups(named, sentences), sentences, units_of(sentences), reference)

    # Say what would mislead a reader of the table.
    note_sizes(named)
    for name, (language, cause) in worst_losses(table).items():
        warn(f"{name} loses text, which flatters its figures. In {language}: {cause}.")
    if wordless := ", ".join(table["language"][table["tokens_per_word"].isna()].unique()):
        warn(f"Words are not counted in {wordless}: it is written without spaces.")
    if reference and table.attrs["illustration"]:
        warn(ILLUSTRATION)
    return table


def units_of(texts: dict[str, list[str]]) -> Units:
    """Find each language's words and graphemes, which are the same for every tokenizer."""
    units = {}
    for language, own in texts.items():
        whole = "\t".join(own)  # neither crosses a tab
        units[language] = _words(whole), _grapheme_edges(whole)
    return units


def measure(
    encodings: Encodings, texts: dict[str, list[str]], units: Units, reference: str | None
) -> pd.DataFrame:
    """Return the table of `evaluate`, for texts that are already encoded."""
    table = pd.DataFrame(
        {"tokenizer": name, "language": language, **_measures(result, *units[language])}
        for name, results in encodings.items()
        for language, result in results.items()
    )
    if reference:
        # Dropping text saves tokens, so such a count makes no premium.
        tokens = table["tokens"].where(table["lost_rate"] <= MOST_LOST)
        in_reference = tokens.where(table["language"] == reference)
        table["premium"] = tokens / in_reference.groupby(table["tokenizer"]).transform("first")
    table.attrs = {"illustration": is_from_starter(texts), "reference": reference}
    return table


def _measures(result: Encoded, words: np.ndarray, edges: np.ndarray) -> dict[str, float]:
    """Measure one tokenizer on one language. Each figure divides one total by another."""
    tok, uses, counts = result.tok, result.uses, result.counts
    halves = (2 * result.cuts).astype(int)  # whole numbers are far quicker to look up
    cuts_in_graphemes = np.isin(halves, 2 * edges, invert=True).sum()
    # A word is split if the first cut after its start comes before its end.
    cuts, (starts, ends) = np.append(result.cuts, math.inf), words.T
    split_words = (cuts[cuts.searchsorted(starts, "right")] < ends).sum()

    # A ratio with nothing to divide by is NaN.
    tokens, word_count = uses.total(), len(words) or math.nan
    boundaries = sum(len(ids) - 1 for ids in result.ids if ids)
    return {
        "vocab_size": tok.vocab_size,
        "tokens": tokens,
        "tokens_per_word": tokens / word_count,
        "bytes_per_token": _bytes(result.texts) / (tokens or math.nan),
        "split_word_rate": split_words / word_count,
        "unknown_rate": counts["unknown"] / max(tokens, 1),
        "byte_fallback_rate": sum(uses[i] for i in tok.byte_ids) / (tokens or math.nan),
        "round_trip_rate": counts["unchanged"] / len(result.texts),
        "grapheme_cut_rate": cuts_in_graphemes / max(boundaries, 1),
        "vocab_use": len(uses) / tok.vocab_size,
        "renyi_efficiency": _renyi_efficiency(uses.values()),
        "lost_rate": min(counts["lost"] / counts["length"], 1),
    }


def _words(text: str) -> np.ndarray:
    """Find each word's start and end. Chinese, Thai or DNA has none that white space would show."""
    runs = text.split()
    characters, unspaced = sum(map(len, runs)), sum(map(len, UNSPACED.findall(text)))
    if unspaced > characters / 4 or characters / len(runs) > 50:
        text = ""
    return np.reshape([word.span(1) for word in WORD.finditer(text)], (-1, 2))


def _grapheme_edges(text: str) -> np.ndarray:
    """Find the positions in a text where a cut would break no grapheme."""
    return np.cumsum([0, *map(len, GRAPHEME.findall(text))])


def _renyi_efficiency(counts: Collection[int]) -> float:
    """Say how evenly tokens are used: their Rényi entropy, over the most that it could be."""
    if len(counts) < 2:
        return math.nan
    order = 2.5
    total = sum(counts)
    entropy = math.log2(sum((count / total) ** order for count in counts)) / (1 - order)
    return entropy / math.log2(len(counts))


def _bytes(texts: list[str]) -> int:
    return len("".join(texts).encode(errors="replace"))


# Which tokenizer needs the fewest tokens, and whether its lead is more than chance.


def rank(tokenizers: Tokenizers, texts: Documents) -> pd.DataFrame:
    """Rank tokenizers by the tokens that they need for documents that they were not trained on.

    `texts` is a list of documents, a Dataset, or {group: documents}, which are taken together.
    Each tokenizer has a row, the best first. `gap` is its share of tokens more than the best, and
    `gap_low` and `gap_high` bound that with 95% confidence.

    >>> from tokenizers import Tokenizer, decoders, models
    >>> def knowing(*pieces):
    ...     toy = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces]))
    ...     toy.decoder = decoders.Fuse()
    ...     return toy
    >>> rivals = {"ah": knowing("a", "h", "ah"), "ha": knowing("a", "h", "ha")}
    >>> table = rank(rivals, ["ha" * times for times in range(1, 11)])
    >>> table[["tokenizer", "tokens", "gap", "gap_low", "gap_high", "verdict"]].round(2)
      tokenizer  tokens   gap  gap_low  gap_high verdict
    0        ha      55  0.00     0.00      0.00    best
    1        ah      65  0.18     0.13      0.29  behind

    `verdict` is "best", "tie" where the interval holds 0, or "behind". A tokenizer that "loses
    text", over 1% of some group's characters, never wins, and `loss` says how much. One that only
    normalises competes, and `changes` says what it changes. There is "no ranking" on too little
    text, or on text that a model is known to have trained on.
    """
    named = named_tokenizers(tokenizers)
    sample, no_ranking = unseen(named, sample_of(texts))
    if no_ranking := no_ranking or too_little(sample):
        warn(f"No ranking is possible: {no_ranking}.")
    note_sizes(named)
    return ranking(encode_groups(named, sample.texts, with_cuts=False), judge=not no_ranking)


def ranking(encodings: Encodings, *, judge: bool) -> pd.DataFrame:
    """Return the table of `rank`, for encoded texts. Unless it may `judge`, it only counts."""
    rows, lengths = [], []
    for name, results in encodings.items():
        # Copies of a document are no more evidence than it is, so they are counted as one.
        tokens, counts, loss = Counter[str](), Counter[str](), ""
        for result in results.values():
            for text, ids in zip(result.texts, result.ids, strict=True):
                tokens[text] += len(ids)
            counts += result.counts
            loss = loss or result.loss
        lengths.append(list(tokens.values()))
        rows.append(
            {"tokenizer": name, "vocab_size": result.tok.vocab_size, "tokens": tokens.total()}
            | dict.fromkeys(["gap", "gap_low", "gap_high"], math.nan)
            | {"verdict": "no ranking", "loss": loss, "changes": changes(counts)}
        )
    table = pd.DataFrame(rows)
    lossy, order = table["loss"] != "", np.arange(len(table))
    if judge:
        order = np.lexsort((table["tokens"], lossy))  # by tokens, with those that lose text last
        table[["gap", "gap_low", "gap_high"]] = _bootstrap(np.array(lengths), best=order[0])
        tied = (table["gap_low"] <= 0) & ~lossy
        table["verdict"] = np.where(tied, "tie" if tied.sum() > 1 else "best", "behind")
    table.loc[lossy, "verdict"] = "loses text"
    return table.iloc[order].reset_index(drop=True)


def _bootstrap(lengths: np.ndarray, best: int) -> np.ndarray:
    """Return a row for each tokenizer: its gap to the best, and the ends of the 95% interval.

    `lengths[t, d]` is how many tokens tokenizer t needs for document d. Other documents would give
    other gaps. To see how much, draw as many from these, with replacement, 2,000 times over. Each
    draw serves all the tokenizers. That "pairing" lets a small but steady lead show through the
    great differences in the documents' lengths.
    """
    if len(lengths) == 1:
        return np.zeros((1, 3))
    n, rng = lengths.shape[1], np.random.default_rng(0)
    resamples = [lengths.take(rng.integers(n, size=n), axis=1).sum(axis=1) for _ in range(2000)]
    totals = np.array([lengths.sum(axis=1), *resamples])
    gap, *resampled_gaps = totals / np.maximum(totals[:, [best]], 1) - 1
    ends = np.percentile(resampled_gaps, [2.5, 97.5], axis=0)
    # On few documents a bootstrap is too sure. Widen it as Student's t widens the normal interval.
    wider = np.sqrt(n / (n - 1)) * (1 + 1.21 / (n - 1) + 1.44 / (n - 1) ** 2)
    return np.vstack([gap, gap + wider * (ends - gap)]).T


# Experiments: train many tokenizers that differ in one thing, and evaluate each.


def size_sweep(
    corpus: Corpus, texts: Texts, *, sizes: Sequence[int], **options: Any
) -> pd.DataFrame:
    """Train at each vocabulary size, and return the rows of `evaluate` with `asked_size` added.

    `corpus` is that of `train`, or {language: sentences}, and `texts` is held-out text. The
    `options` are `parallel` and `reference` for `evaluate`, and any settings for `train`, such as
    `variants`. The models are thrown away, so no run folder changes.
    """
    heldout = sentences_by_language(texts)
    if isinstance(corpus, Mapping) and all(isinstance(part, list) for part in corpus.values()):
        corpus = chain(*corpus.values())
    if isinstance(corpus, Iterator):
        corpus = list(corpus)  # it is read once for each size
    with _each_warning_once():
        tables = [
            _train_and_evaluate(corpus, heldout, vocab_size=size, **options).assign(asked_size=size)
            for size in sorted(sizes)
        ]
    return pd.concat(tables, ignore_index=True)


def language_mix(
    corpus: Texts,
    texts: Texts,
    *,
    language: str,
    vocab_size: int,
    shares: Sequence[float] = (0, 0.02, 0.1, 0.33, 0.66, 0.9),
    seed: int = 42,
    **options: Any,
) -> pd.DataFrame:
    """Vary one language's share of the training text, and measure what every language then pays.

    `corpus` and `texts` are {language: sentences}, for training and held out. Every mix has the
    same number of UTF-8 bytes: the most that all can have with no sentence repeated. The other
    languages share the rest equally. The `options` are those of `size_sweep`, but by default it
    trains only `bpe_huggingface`. Returns the rows of `evaluate` for each mix, with `varied`,
    `share` and `training_bytes` (of the row's language) added.
    """
    pools, heldout = sentences_by_language(corpus, "corpus"), sentences_by_language(texts)
    if language not in pools:
        raise LabError(f"There is no language {language!r} in corpus. {suggest(language, pools)}")
    if len(pools) < 2 or not vocab_size:
        raise LabError("Mixes need two languages or more in corpus, and the same vocab_size.")
    if not all(0 <= share <= 1 for share in shares):
        raise LabError(f"shares is {shares!r}. Give numbers from 0 to 1, such as [0.1, 0.5, 0.9].")

    recipes = [
        dict.fromkeys(pools, (1 - share) / (len(pools) - 1)) | {language: share}
        for share in sorted(shares)
    ]
    # The language that runs out first, in any recipe, sets the size of them all.
    size = min(_bytes(pools[name]) / part for r in recipes for name, part in r.items() if part)
    for name, pool in pools.items():
        # Each has its own order, or aligned text would be drawn along with its translations.
        pools[name] = random.Random(f"{seed} {name}").sample(pool, len(pool))

    tables = []
    options = {"variants": ["bpe_huggingface"], "vocab_size": vocab_size, "seed": seed, **options}
    with _each_warning_once():
        for recipe in recipes:
            mix = {
                name: take(part * size, pools[name], lambda sentence: _bytes([sentence]))
                for name, part in recipe.items()
            }
            table = _train_and_evaluate(list(chain(*mix.values())), heldout, **options)
            own = [_bytes(mix.get(name, [])) for name in table["language"]]
            tables.append(table.assign(varied=language, share=recipe[language], training_bytes=own))
    return pd.concat(tables, ignore_index=True)


def _train_and_evaluate(
    corpus: Corpus,
    texts: Texts,
    parallel: bool = False,
    reference: str | None = None,
    **settings: Any,
) -> pd.DataFrame:
    with scratch_folder() as folder:
        tokenizers = train(corpus, out=folder, **settings)
    return evaluate(tokenizers, texts, parallel=parallel, reference=reference)


def _each_warning_once() -> AbstractContextManager[None]:
    """Of the notes of many trainings, pass on the warnings and which corpus it is, once each."""
    times = Counter[str]()

    def is_new(record: logging.LogRecord) -> bool:
        times[record.msg] += 1
        return times[record.msg] == 1 and (
            record.levelno > logging.INFO or hasattr(record, "corpus")
        )

    return only_notes(is_new)
