"""The steppers: BPE's and Unigram's training, a step at a time. The page does the training."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, islice, pairwise

import regex

from subwordlab._base import LabError, require_count, require_text
from subwordlab.tokenizer import CHUNK_PATTERN, SPACE
from subwordlab.views._view import View, shorten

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
