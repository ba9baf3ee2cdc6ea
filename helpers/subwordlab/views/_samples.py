"""The sentences that the explorer offers, and how much the tokenizers disagree on each."""

import random
from collections import Counter
from functools import reduce
from operator import and_, or_
from typing import TypedDict

import regex

from subwordlab._base import language_name
from subwordlab.corpus import Sample, split_sentences, starter_sentences
from subwordlab.corpus.reading import Corpus
from subwordlab.metrics import sentences_by_language, with_groups
from subwordlab.tokenizer import Tokenizer
from subwordlab.views._tokens import LONGEST_DRAWN, drawn_part

_MOST_SAMPLES = 200
_SHORT = 400  # characters
# A short, whole sentence of words alone: no heading, figure, or hole where a template was.
_PLAIN = regex.compile(r"(?=.{20,90}$)(?!\p{Ll})(?:[\p{L}\p{M}'’-]+,? )+[\p{L}\p{M}]{2,}\p{STerm}")


class Samples(TypedDict):
    label: str
    texts: list[str]
    disputed: list[int]  # indexes into texts, the most disagreement first


def gather(tokenizers: dict[str, Tokenizer], texts: Corpus) -> list[Samples]:
    """Return each language's samples, from {language: sentences}, a list, a Dataset or None."""
    if texts is None:
        texts = starter_sentences(split="heldout")
    groups = []
    for language, sentences in sentences_by_language(with_groups(texts, "Samples")).items():
        # Lists of one length get the same draw, so translations stay aligned.
        drawn = random.Random(0).sample(range(len(sentences)), min(len(sentences), _MOST_SAMPLES))
        kept = [sentences[i] for i in sorted(drawn) if sentences[i].strip()]
        kept = list(map(drawn_part, kept or [next(filter(str.strip, sentences))]))
        scores = [disagreement(tokenizers, text) for text in kept]
        order = sorted(range(len(kept)), key=lambda i: -scores[i])
        groups.append(Samples(label=language_name(language, own=True), texts=kept, disputed=order))
    return groups


def excerpts(documents: list[str]) -> list[str]:
    """Return each short document whole, and the first few sentences of each long one."""
    return [
        part
        for text in documents
        for part in ([text] if len(text) <= _SHORT else split_sentences(drawn_part(text))[:5])
    ]


def telling_sentence(sample: Sample) -> str:
    """Return a sentence of a handy length from the group that has the most text."""
    texts = excerpts(max(sample.texts.values(), key=lambda texts: sum(map(len, texts))))
    return min(texts[:_MOST_SAMPLES], key=lambda text: abs(len(text) - 50), default="")[:_SHORT]


def disagreement(tokenizers: dict[str, Tokenizer], text: str) -> float:
    """Return the share of cuts that only some tokenizers make, damped so that no scrap wins."""
    cuts = [Counter(end for _, end in tok.spans(text)) for tok in tokenizers.values()]
    made, shared = reduce(or_, cuts).total(), reduce(and_, cuts).total()
    return (made - shared) / (made + 10)


def opening(tokenizers: dict[str, Tokenizer], groups: list[Samples]) -> tuple[int, int]:
    """Choose the first sample: a short one, in the language that needs the fewest tokens a word.

    A change of language keeps the index, so the sample is plain in as many languages as can be.
    """

    def tokens_per_word(group: int) -> float:
        text = " ".join(groups[group]["texts"])[:LONGEST_DRAWN].strip()
        return sum(len(tok.encode(text)) for tok in tokenizers.values()) / max(len(text.split()), 1)

    group = min(range(len(groups)), key=tokens_per_word)
    texts = groups[group]["texts"]

    def faults(index: int) -> tuple[bool, int, int]:
        others = (each["texts"][index % len(each["texts"])] for each in groups)
        return untidy(texts[index]), sum(map(untidy, others)), abs(len(texts[index]) - 48)

    return group, min(range(len(texts)), key=faults)


def untidy(text: str) -> bool:
    """Say whether a text would make a poor first sample."""
    return not _PLAIN.fullmatch(text.strip())
