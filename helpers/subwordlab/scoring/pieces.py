"""What a vocabulary holds, and how much of it two tokenizers share."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain
from pathlib import Path

import pandas as pd
from fontTools.unicodedata import script, script_name

from subwordlab.chores.languages import LANGUAGES
from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.workspace import StrPath, read_file, shipped
from subwordlab.scoring.inputs import Tokenizers, named_tokenizers, note_sizes
from subwordlab.scoring.loss import blank_ids, cuts, encoded
from subwordlab.tokenizer import Tokenizer

MIXED, DIGITS, SIGNS, BYTES, SPECIAL = NOT_SCRIPTS = (
    "Mixed scripts",
    "Digits",
    "Punctuation, symbols, space",
    "Bytes",
    "Special",
)


def vocabulary_overlap(tokenizers: Tokenizers) -> pd.DataFrame:
    """Return a square table: the share of the row's pieces that the column's tokenizer has too.

    Pieces are compared by the text they stand for, so `▁the`, `Ġthe` and WordPiece's `the` are one
    piece. Special and byte-fallback tokens are left out.
    """
    pieces = {name: _learnt_pieces(tok) for name, tok in named_tokenizers(tokenizers).items()}
    shares = [[len(a & b) / max(len(a), 1) for b in pieces.values()] for a in pieces.values()]
    return pd.DataFrame(shares, index=list(pieces), columns=list(pieces))


def vocabulary_scripts(tokenizers: Tokenizers) -> pd.DataFrame:
    """Count each vocabulary's pieces by script: the columns are `tokenizer`, `script`, `pieces`
    and `share`.

    A piece has the Unicode script of its letters and marks. The other groups are "Mixed scripts",
    "Digits", "Punctuation, symbols, space", "Special", and "Bytes" for byte-fallback tokens and
    for pieces that hold part of a character.
    """
    return pd.DataFrame(
        {"tokenizer": name, "script": group, "pieces": count, "share": count / tok.vocab_size}
        for name, tok in named_tokenizers(tokenizers).items()
        for group, count in Counter(_groups(tok)).most_common()
    )


def _learnt_pieces(tok: Tokenizer) -> set[bytes]:
    # WordPiece marks the pieces that go on with a word; the others mark the ones that begin it.
    unmarked = tok.algorithm in ("wordpiece", "word") and not tok.adds_space
    left_out = tok.special_ids | tok.byte_ids
    pieces = set()
    for token_id, piece in enumerate(tok.vocab):
        if piece and token_id not in left_out:
            content = tok.token_bytes(token_id)
            pieces.add(b" " + content if unmarked and content == piece.encode() else content)
    return pieces


def _groups(tok: Tokenizer) -> list[str]:
    reserved = dict.fromkeys(tok.byte_ids, BYTES) | dict.fromkeys(tok.special_ids, SPECIAL)
    spell = tok.token_bytes
    return [reserved.get(i) or _group_of(spell(i)) for i in range(tok.vocab_size)]


@lru_cache(200_000)  # rival vocabularies share most of their pieces
def _group_of(piece: bytes) -> str:
    try:
        text = piece.decode()
    except UnicodeDecodeError:
        return BYTES
    scripts = {name for name in map(_script, text) if name}
    if scripts:
        return scripts.pop() if len(scripts) == 1 else MIXED
    return DIGITS if any(character.isnumeric() for character in text) else SIGNS


@cache
def _script(character: str) -> str | None:
    code = script(character)
    if unicodedata.category(character)[0] not in "LM" or code in ("Zyyy", "Zinh", "Zzzz"):
        return None  # not a letter, or one that all scripts share
    return str(script_name(code))


# How well token boundaries agree with the boundaries between morphemes.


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
    lead = "" if tok.adds_space else " "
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
