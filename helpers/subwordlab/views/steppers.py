"""The steppers: BPE's and Unigram's training, a step at a time. The page does the training."""

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, islice, pairwise
from numbers import Real
from typing import Any

import regex

from subwordlab.chores.notes import LabError, require_count, require_text
from subwordlab.pipeline import CHUNK_PATTERN, SPACE
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.javascript import for_javascript
from subwordlab.views.view import View, shorten

_BPE_BOX = 20_000  # characters that a reader may type
_BPE_CORPUS = 500_000  # characters of different words that a page may carry
_UNIGRAM_BOX = 1_000
_UNIGRAM_COUNT = 1_000_000  # far above this, a rare word's probability would underflow
_MERGES_PRINTED = 20

# In each, a few stems meet a few endings, so that a short text has something to teach.
_SAMPLES = {
    "English": "The player played and the walker walked. Players keep playing and walkers keep "
    "walking. The talker talked and talked and is still talking.",
    "한국어": "학생이 학교에 간다. 학생들이 학교에서 공부한다. 친구가 도서관에 간다. "
    "친구들이 도서관에서 공부한다. 선생님이 학생들을 부르고 학생들은 선생님을 기다린다.",
    "বাংলা": "ছেলেরা বাগানে খেলছে। মেয়েরা বাগানের পাশে খেলছিল। ছেলেদের বই ঘরে আছে। "
    "মেয়েদের বইগুলো ঘরের টেবিলে আছে। ছেলেটি পড়ছে আর মেয়েটি পড়ছিল।",
}


def merge_stepper(words: Mapping[str, int] | str, *, merges: int = 20) -> View:
    """Show BPE learn up to `merges` merges, on words that the reader can edit in the page.

    `words` is {word: count}, or a text, which is cut into chunks as `train` cuts it. Ties are
    settled as Hugging Face's `BpeTrainer` settles them: the pair with the lowest ids wins, where
    the alphabet is numbered by code point and each new token takes the next id.

    If the different words hold more than 500,000 characters, the commonest that fit are used,
    and the view says so.
    """
    require_count("merges", merges)
    counts = _word_counts(words, "merge_stepper")
    kept = _commonest(counts)
    learnt = list(islice(_merges(kept), min(merges, _MERGES_PRINTED + 1)))
    ending = ", …" if len(learnt) > _MERGES_PRINTED else ""
    plain = f"BPE merges: {', '.join(learnt[:_MERGES_PRINTED]) or 'none'}{ending}"
    notice = ""
    if len(kept) < len(counts):
        notice = (
            f"Only the {len(kept):,} commonest of {len(counts):,} different words are counted, "
            f"because a page holds {_BPE_CORPUS:,} characters of them."
        )
    data = {"corpus": _corpus(words, kept, _BPE_BOX, notice), "merges": int(merges)}
    return View("stepper", data, f"{plain}\n{notice}".strip())


def unigram_stepper(text: str | Mapping[str, int]) -> View:
    """Show Unigram learn by EM and pruning, on a small text that the reader can edit in the page.

    `text` has up to 1,000 characters, and is cut into chunks as `train` cuts it. It may also be
    {word: count}. The trainer is that of lab 05b. Its seed is every character, and every
    substring that occurs in two different words. Each round takes five steps of EM, and drops
    the quarter of the longer pieces that would be missed least, until only characters are left.
    """
    counts = _word_counts(text, "unigram_stepper")
    written = _written(text)
    if len(written) > _UNIGRAM_BOX:
        raise LabError(
            f"unigram_stepper takes up to {_UNIGRAM_BOX:,} characters, and this corpus is written "
            f"in {len(written):,}. Give a few sentences or fewer words, or use swl.train."
        )
    for word, count in counts.items():
        if count > _UNIGRAM_COUNT:
            raise LabError(
                f"The count of {word!r} is {count:,}, and unigram_stepper takes up to "
                f"{_UNIGRAM_COUNT:,}. Divide all the counts by the same number."
            )
    data = {"corpus": _corpus(text, counts, _UNIGRAM_BOX)}
    return View("unigram", data, f"Unigram's training, step by step, on: {shorten(written)}")


def _word_counts(words: Mapping[str, int] | str, caller: str) -> dict[str, int]:
    if isinstance(words, str):
        require_text(words)
        marked = SPACE + unicodedata.normalize("NFC", words).replace(" ", SPACE)
        words = Counter(regex.findall(CHUNK_PATTERN, marked) if words.strip() else [])
    if not isinstance(words, Mapping) or not words:
        raise LabError(f"{caller} needs words. Give a text, or counts such as {{'play': 6}}.")
    for word, count in words.items():
        require_text(word, f"The word {word!r}")
        require_count(f"The count of {word!r}", count)
    return {word: int(count) for word, count in words.items()}


def _written(words: Mapping[str, int] | str) -> str:
    """Return a corpus as its text box shows it."""
    if isinstance(words, str):
        return words
    return ", ".join(f"{word}: {int(count)}" for word, count in words.items())


def _corpus(
    given: Mapping[str, int] | str, counts: dict[str, int], limit: int, notice: str = ""
) -> dict[str, object]:
    """Return what steps.js needs for its text box. A corpus that is too long leaves it empty."""
    written = _written(given)
    return {
        "text": written if len(written) <= limit else "",
        "words": list(counts.items()),
        "notice": notice,
        "limit": limit,
        "pattern": CHUNK_PATTERN.replace(r"\s", r"\p{White_Space}"),  # JavaScript's \s differs
        "samples": list(_SAMPLES.items()),
    }


def _commonest(counts: dict[str, int]) -> dict[str, int]:
    """Return the commonest words that fit in a page, in their given order."""
    ranked = sorted(counts, key=counts.__getitem__, reverse=True)
    sizes = accumulate(map(len, ranked))
    fit = {word for word, size in zip(ranked, sizes, strict=True) if size <= _BPE_CORPUS}
    return {word: count for word, count in counts.items() if word in fit or word == ranked[0]}


def _merges(counts: dict[str, int]) -> Iterator[str]:
    """Yield each merge and its count, for the text form, which shows where no script runs."""
    ids = {letter: i for i, letter in enumerate(sorted(set("".join(counts))))}
    splits = {word: list(word) for word in counts}
    pairs: Counter[tuple[str, str]] = Counter()

    def tally(word: str, sign: int) -> None:
        for pair in pairwise(splits[word]):
            pairs[pair] += sign * counts[word]

    for word in counts:
        tally(word, +1)
    while any(pairs.values()):
        left, right = min(pairs, key=lambda pair: (-pairs[pair], ids[pair[0]], ids[pair[1]]))
        yield f"{left}+{right} ({pairs[left, right]})"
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


# The lattice: every way that a Unigram model can cut a text.


_LONGEST_DRAWN = 120  # characters; the same limit is in static/lattice.js
_UNKNOWN_PENALTY = 10  # both libraries score an unknown character this far below the rarest piece


def lattice(scores: Mapping[str, float] | Tokenizer, text: str) -> View:
    """Show every piece that fits a text, the best path through them, and its rivals' probabilities.

    `scores` is {piece: log probability}, or a Unigram tokenizer. The text can be edited in the
    view, unless the tokenizer has a setting that the page's encoder lacks.
    """
    require_text(text)
    drawn, models = text[:_LONGEST_DRAWN], []
    if isinstance(scores, Mapping):
        table = _checked(scores)
        unknown = min(table.values()) - _UNKNOWN_PENALTY
        best = _best_path(table, drawn, unknown)
        data = {"scores": list(table.items()), "unknown": unknown}
    else:
        tok = scores if isinstance(scores, Tokenizer) else Tokenizer(scores)
        best, data = tok.tokenize(drawn), _of_tokenizer(tok, drawn)
        if "model" in data:
            models.append(data.pop("model"))
    plain = f"Best path for {shorten(text, _LONGEST_DRAWN)!r}: {' | '.join(best)}"
    return View("lattice", {"text": text, **data}, plain, models)


def _checked(scores: Mapping[str, float]) -> dict[str, float]:
    for piece, score in scores.items():
        require_text(piece, f"The piece {piece!r}")
        if not isinstance(score, Real) or not score <= 0:
            raise LabError(
                f"The score of {piece!r} is {score!r}, which is no log probability. "
                "Give math.log(p) for each piece: a number that is 0 or less."
            )
    possible = {piece: float(s) for piece, s in scores.items() if piece and s > -math.inf}
    if not possible:
        raise LabError("lattice needs pieces. Give {piece: log probability} or a Unigram model.")
    return possible


def _of_tokenizer(tok: Tokenizer, text: str) -> dict[str, Any]:
    if tok.algorithm != "unigram" or tok.scores is None:
        raise LabError(
            f"{tok.name} is a {tok.algorithm} model, which has no lattice. "
            "Give a Unigram tokenizer, or see BPE at work with merge_stepper."
        )
    model = for_javascript(tok)
    if "beyond" not in model:
        return {"model": model}
    # Let the library prepare this one text, and send only the pieces that occur in it.
    reserved = tok.special_ids | tok.byte_ids
    table = {tok.vocab[i]: score for i, score in enumerate(tok.scores) if i not in reserved}
    chunks = tok.chunks(text)
    return {
        "scores": [item for item in table.items() if any(item[0] in chunk for chunk in chunks)],
        "unknown": min(table.values()) - _UNKNOWN_PENALTY,
        "chunks": chunks,
        "beyond": model["beyond"],
    }


def _best_path(scores: dict[str, float], text: str, unknown: float) -> list[str]:
    longest = max(map(len, scores))
    best: list[tuple[float, list[str]]] = [(0.0, [])]
    for end in range(1, len(text) + 1):
        paths = [
            (best[start][0] + scores.get(piece, unknown), [*best[start][1], piece])
            for start in range(max(0, end - longest), end)
            if (piece := text[start:end]) in scores or len(piece) == 1
        ]
        best.append(max(paths, key=lambda path: path[0]))
    return best[-1][1]
