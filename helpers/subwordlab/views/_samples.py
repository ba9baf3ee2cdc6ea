"""The sentences that the explorer offers, and how much the tokenizers disagree on each."""

import random
from collections import Counter
from collections.abc import Mapping
from functools import reduce
from operator import and_, or_
from typing import TypedDict

from subwordlab._base import language_name
from subwordlab.corpus import starter_sentences
from subwordlab.corpus.reading import Corpus
from subwordlab.metrics import sentences_by_language
from subwordlab.tokenizer import Tokenizer

LONGEST_DRAWN = 2000  # characters; the same limit is in static/tokens.js
_MOST_SAMPLES = 200


class Samples(TypedDict):
    label: str
    texts: list[str]
    disputed: list[int]  # indexes into texts, the most disagreement first


def gather(tokenizers: dict[str, Tokenizer], texts: Corpus) -> list[Samples]:
    """Return each language's samples, from {language: sentences}, a list, a Dataset or None."""
    if texts is None:
        texts = starter_sentences(split="heldout")
    elif "text" in getattr(texts, "columns", ()):
        texts = {"Samples": texts["text"]}
    elif not isinstance(texts, Mapping) and not hasattr(texts, "columns"):
        texts = {"Samples": texts}
    groups = []
    for language, sentences in sentences_by_language(texts).items():
        # Lists of one length get the same draw, so translations stay aligned.
        drawn = random.Random(0).sample(range(len(sentences)), min(len(sentences), _MOST_SAMPLES))
        kept = [sentences[i] for i in sorted(drawn) if sentences[i].strip()]
        kept = kept or [next(filter(str.strip, sentences))]
        scores = [disagreement(tokenizers, text[:LONGEST_DRAWN]) for text in kept]
        order = sorted(range(len(kept)), key=lambda i: -scores[i])
        groups.append(Samples(label=language_name(language, own=True), texts=kept, disputed=order))
    return groups


def disagreement(tokenizers: dict[str, Tokenizer], text: str) -> float:
    """Return the share of cuts that only some tokenizers make, damped so that no scrap wins."""
    cuts = [Counter(end for _, end in tok.spans(text)) for tok in tokenizers.values()]
    made, shared = reduce(or_, cuts).total(), reduce(and_, cuts).total()
    return (made - shared) / (made + 10)


def opening(tokenizers: dict[str, Tokenizer], groups: list[Samples]) -> tuple[int, int]:
    """Choose the first sample: a short one, in the language that needs the fewest tokens a word."""

    def tokens_per_word(group: int) -> float:
        text = " ".join(groups[group]["texts"])[:LONGEST_DRAWN].strip()
        return sum(len(tok.encode(text)) for tok in tokenizers.values()) / max(len(text.split()), 1)

    group = min(range(len(groups)), key=tokens_per_word)
    texts = groups[group]["texts"]
    return group, min(range(len(texts)), key=lambda i: abs(len(texts[i]) - 48))
