"""Which tokenizer needs the fewest tokens, and whether its lead is more than chance."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from subwordlab._base import language_name, warn
from subwordlab.corpus import Sample
from subwordlab.metrics._inputs import (
    Texts,
    Tokenizers,
    named_tokenizers,
    note_sizes,
    sample_of,
)
from subwordlab.metrics._loss import Encoded, encoded
from subwordlab.metrics._unseen import unseen
from subwordlab.tokenizer import Tokenizer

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
