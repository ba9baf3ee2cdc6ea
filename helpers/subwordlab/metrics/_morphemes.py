"""How well token boundaries agree with the boundaries between morphemes."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, chain
from pathlib import Path

import pandas as pd

from subwordlab._base import LANGUAGES, LabError, StrPath, read_file, shipped, warn
from subwordlab.metrics._evaluate import blank_ids, cuts
from subwordlab.metrics._inputs import Tokenizers, named_tokenizers, note_sizes
from subwordlab.metrics._loss import encoded
from subwordlab.tokenizer import Tokenizer, model_of

Gold = list[tuple[str, set[int]]]  # each word, and the positions where a morpheme ends inside it

_FORMAT = "Write a word, a tab, and its morphemes with spaces between them: cats<TAB>cat s."


def morpheme_scores(
    tokenizers: Tokenizers,
    morphemes: StrPath | Mapping[str, StrPath | Sequence[str]] | None = None,
) -> pd.DataFrame:
    """Score token boundaries against morpheme boundaries: a row for each tokenizer and language.

    The columns are `tokenizer`, `language`, `words`, `precision`, `recall` and `f1`. By default the
    words are the small model-labelled lists for English, Korean and Bengali. `morphemes` can be
    your own UTF-8 file with lines like `cats<TAB>cat s`, or {language: file}, or
    {language: ["cat s", "un kind ness"]}.
    """
    named, lists = named_tokenizers(tokenizers), _gold_lists(morphemes)
    table = pd.DataFrame(
        {"tokenizer": name, "language": language, **_scores(tok, gold)}
        for name, tok in named.items()
        for language, gold in lists.items()
    )
    table.attrs = {"model_labelled": morphemes is None}
    note_sizes(named)
    words = [word for gold in lists.values() for word, _ in gold]
    for name, tok in named.items():
        if loss := encoded(tok, words).loss:
            warn(f"{name} loses some of these words, which skews its scores: {loss}.")
    return table


def _gold_lists(morphemes: object) -> dict[str, Gold]:
    if morphemes is None:
        folder = shipped("data") / "morphemes"
        morphemes = {language: folder / f"{language}.tsv" for language in LANGUAGES}
    elif isinstance(morphemes, str | os.PathLike):
        morphemes = {Path(morphemes).stem: morphemes}
    if not isinstance(morphemes, Mapping) or not morphemes:
        raise LabError("morphemes must be a file, {language: file} or {language: ['cat s', ...]}.")
    lists = {}
    for language, source in morphemes.items():
        words = _read(Path(source)) if isinstance(source, str | os.PathLike) else _split(source)
        gold = [("".join(parts), set(accumulate(map(len, parts[:-1])))) for parts in words]
        if not any(boundaries for _, boundaries in gold):
            raise LabError(f"No word of {language!r} has two morphemes to score against. {_FORMAT}")
        lists[str(language)] = gold
    return lists


def _split(words: Iterable[str]) -> list[list[str]]:
    words = list(words) if isinstance(words, Iterable) else [words]
    for word in words:
        if not isinstance(word, str) or not word.split():
            raise LabError(f"{word!r} is no word. Put spaces between the morphemes, as in 'cat s'.")
    return [word.split() for word in words]


def _read(path: Path) -> list[list[str]]:
    try:
        lines = re.split(r"\r\n?|\n", read_file(path).decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise LabError(f"{path} is not UTF-8. Save the morpheme list as UTF-8.") from None
    words = []
    for number, line in enumerate(lines, 1):
        cells = [cell.strip() for cell in line.split("\t")]
        if not line.strip() or (number == 1 and cells[0].lower() == "word" != cells[-1].lower()):
            continue
        if len(cells) < 2:
            raise LabError(f"Line {number} of {path} has no tab. {_FORMAT}")
        parts = cells[1].split()
        if not parts or "".join(parts) != cells[0]:
            raise LabError(
                f"Line {number} of {path}: the morphemes {cells[1]!r} do not join to "
                f"{cells[0]!r}. Spell them as they stand in the word, or remove the line."
            )
        words.append(parts)
    return words


def _scores(tok: Tokenizer, gold: Gold) -> dict[str, float]:
    # Score a word as it stands inside a sentence. GPT-2 and its kin add no space of their own.
    lead = "" if model_of(tok).adds_space else " "
    rows = tok.encode([lead + word for word, _ in gold])
    blanks = blank_ids(tok, chain.from_iterable(rows))
    right = made = wanted = 0
    for (word, boundaries), ids in zip(gold, rows, strict=True):
        places = [place - len(lead) for place in cuts(tok, lead + word, ids, blanks)]
        inside = [place for place in places if 0 < place < len(word)]
        right += len(boundaries.intersection(inside))
        made += len(inside)
        wanted += len(boundaries)
    return {
        "words": len(gold),
        "precision": right / max(made, 1),
        "recall": right / wanted,
        "f1": 2 * right / (made + wanted),
    }
