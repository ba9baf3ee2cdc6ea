"""The merge stepper: BPE's training, one merge at a time."""

import heapq
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice, pairwise
from typing import Any

import regex

from subwordlab._base import LabError, require_count, require_text
from subwordlab.tokenizer import CHUNK_PATTERN, SPACE
from subwordlab.views._view import View

_WORDS_SHOWN = 12
_PAIRS_SHOWN = 8

Pair = tuple[str, str]


def merge_stepper(words: Mapping[str, int] | str, *, merges: int = 20) -> View:
    """Show BPE learn up to `merges` merges, with a slider and the pair counts at every step.

    `words` is {word: count}, or a text, which is cut into chunks as `train` cuts it. Ties are
    settled as Hugging Face's `BpeTrainer` settles them: the pair with the lowest ids wins, where
    the alphabet is numbered by code point and each new token takes the next id.
    """
    require_count("merges", merges)
    counts = _word_counts(words)
    shown = set(heapq.nlargest(_WORDS_SHOWN, counts, key=counts.__getitem__))
    listed = [word for word in counts if word in shown]
    steps = list(islice(_steps(counts, listed), merges + 1))
    data = {
        "counts": [counts[word] for word in listed],
        "hidden": len(counts) - len(listed),
        "steps": steps,
    }
    learnt = [f"{a}+{b} ({n})" for a, b, n in (step["pairs"][0] for step in steps[:-1])]
    ending = ", …" if len(learnt) > 20 else ""
    return View("stepper", data, f"BPE merges: {', '.join(learnt[:20]) or 'none'}{ending}")


def _word_counts(words: Mapping[str, int] | str) -> dict[str, int]:
    if isinstance(words, str):
        marked = SPACE + unicodedata.normalize("NFC", words).replace(" ", SPACE)
        words = Counter(regex.findall(CHUNK_PATTERN, marked) if words.strip() else [])
    if not isinstance(words, Mapping) or not words:
        raise LabError("merge_stepper needs words. Give a text, or counts such as {'play': 6}.")
    for word, count in words.items():
        require_text(word, f"The word {word!r}")
        require_count(f"The count of {word!r}", count)
    return {word: int(count) for word, count in words.items()}


def _steps(counts: dict[str, int], listed: list[str]) -> Iterator[dict[str, Any]]:
    """Yield the state before each merge, with the pair that wins first among its `pairs`."""
    ids = {letter: i for i, letter in enumerate(sorted(set("".join(counts))))}
    splits = {word: list(word) for word in counts}
    pairs: Counter[Pair] = Counter()

    def tally(word: str, sign: int) -> None:
        for pair in pairwise(splits[word]):
            pairs[pair] += sign * counts[word]

    for word in counts:
        tally(word, +1)
    while True:
        ranks = ((-n, ids[a], ids[b], a, b) for (a, b), n in pairs.items() if n)
        best = [(a, b, -n) for n, _, _, a, b in heapq.nsmallest(_PAIRS_SHOWN, ranks)]
        yield {
            "pairs": best,
            "tied": sum(n == best[0][2] for n in pairs.values()) if best else 0,
            "words": [splits[word] for word in listed],
            "tokens": sum(len(splits[word]) * count for word, count in counts.items()),
            "vocab": len(ids),
        }
        if not best:
            return
        left, right, _ = best[0]
        ids.setdefault(left + right, len(ids))
        for word in counts:
            if left + right in word:
                tally(word, -1)
                splits[word] = _merged(splits[word], left, right)
                tally(word, +1)


def _merged(split: list[str], left: str, right: str) -> list[str]:
    result: list[str] = []
    for piece in split:
        if piece == right and result and result[-1] == left:
            result[-1] += right
        else:
            result.append(piece)
    return result
