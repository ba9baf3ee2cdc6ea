"""Train many tokenizers that differ in one thing, and measure each."""

import logging
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from numbers import Integral, Real
from typing import Any

import pandas as pd

from subwordlab._base import (
    LabError,
    only_notes,
    progress,
    scratch_folder,
    suggest,
    warn,
)
from subwordlab.corpus.reading import Corpus
from subwordlab.metrics._evaluate import measure, note_limits, premium_base
from subwordlab.metrics._inputs import ILLUSTRATION, Texts, sentences_by_language
from subwordlab.tokenizer import VARIANTS
from subwordlab.training import train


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
