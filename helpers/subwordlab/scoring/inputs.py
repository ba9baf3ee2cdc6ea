"""What the measures accept, checked and brought to one shape."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from subwordlab.chores.heldout import hashes_of, seen_in
from subwordlab.chores.notes import LabError, suggest, warn
from subwordlab.reading.named import is_from_starter
from subwordlab.scale.groups import Sample
from subwordlab.tokenizer import Tokenizer

Tokenizers = Mapping[str, Any] | Iterable[Tokenizer] | Tokenizer
Texts: TypeAlias = Mapping[str, Iterable[str]] | pd.DataFrame

ILLUSTRATION = "Measured on the small, model-written starter corpus: an illustration, not evidence."
_ENGLISH = re.compile(r"(sentence_)?(en|eng|english|enwiki)([-_].*)?", re.IGNORECASE)


def named_tokenizers(tokenizers: Tokenizers) -> dict[str, Tokenizer]:
    """Return {name: Tokenizer} from a dict, a list or one tokenizer, of ours or a library's."""
    if isinstance(tokenizers, Mapping):
        named = {str(name): _wrapped(tok) for name, tok in tokenizers.items()}
    else:
        given = [_wrapped(tok) for tok in _as_list(tokenizers)]
        named = {tok.name: tok for tok in given}
        if len(named) < len(given):
            raise LabError("Two of the tokenizers have one name. Give a dict, {name: tokenizer}.")
    if not named:
        raise LabError("There is no tokenizer to measure. Give what train returns.")
    return named


def _as_list(given: object) -> list[Any]:
    if isinstance(given, Iterable) and not isinstance(given, str | bytes):
        return list(given)
    return [given]


def _wrapped(tok: object) -> Tokenizer:
    if isinstance(tok, str | os.PathLike):
        raise LabError(
            f"{os.fspath(tok)!r} is a name, not a tokenizer. "
            "Open it first, with load_tokenizer or load_tokenizers."
        )
    return tok if isinstance(tok, Tokenizer) else Tokenizer(tok)


def with_groups(texts: Texts | Iterable[str], name: str = "texts") -> Texts:
    """Return {group: texts} as it is, and a list, a Dataset or a text column as one group."""
    if "text" in getattr(texts, "columns", ()):
        return {name: texts["text"]}  # type: ignore[index]
    return texts if isinstance(texts, Mapping | pd.DataFrame) else {name: texts}


def sample_of(texts: Texts | Iterable[str]) -> Sample:
    """Return the documents to rank on."""
    if isinstance(texts, str | os.PathLike):
        raise LabError(
            "texts is one string or path. Give a list of documents, or load_corpus(path)."
        )
    return Sample(sentences_by_language(with_groups(texts)))


def sentences_by_language(texts: Texts, what: str = "texts") -> dict[str, list[str]]:
    """Return {language: sentences}, refusing anything that is not text."""
    if not isinstance(texts, Mapping | pd.DataFrame) or not len(texts.keys()):
        raise LabError(
            f"{what} must name each language and its sentences, as in {{'en': ['A sentence.']}}."
        )
    found = {}
    for language, given in texts.items():
        sentences = _as_list(given)
        if "text" in (getattr(given, "column_names", None) or ()):
            sentences = [row["text"] for row in sentences]
        for number, sentence in enumerate(sentences):
            if not isinstance(sentence, str):
                raise LabError(
                    f"Sentence {number} of {language!r} is {type(sentence).__name__}, not a "
                    "string. Give only text; read_parallel picks the text columns of a table."
                )
        if not any(sentence.strip() for sentence in sentences):
            raise LabError(f"There is no text for {language!r}. Give it sentences or leave it out.")
        found[str(language)] = sentences
    return found


def reference_language(texts: dict[str, list[str]], asked: str | None) -> str:
    """Check that the texts can be translations, and return the language that premiums divide by."""
    if len({len(sentences) for sentences in texts.values()}) > 1:
        sizes = ", ".join(f"{language} has {len(rows):,}" for language, rows in texts.items())
        raise LabError(
            f"Parallel text needs the same sentences in every language, but {sizes}. "
            "Align them, or leave out parallel=True."
        )
    for number, row in enumerate(zip(*texts.values(), strict=True)):
        blank = [language for language, cell in zip(texts, row, strict=True) if not cell.strip()]
        if 0 < len(blank) < len(row):
            raise LabError(
                f"Sentence {number} of {blank[0]!r} is blank, but its translations are not. "
                "Remove that row from every language, as read_parallel does."
            )
    if asked is not None:
        if asked not in texts:
            raise LabError(f"There is no language {asked!r} in texts. {suggest(str(asked), texts)}")
        return asked
    english = [language for language in texts if _ENGLISH.fullmatch(language)]
    if english:
        return english[0]
    first = next(iter(texts))
    warn(f"No language is named 'en', so premiums are over {first!r}. Choose with reference=.")
    return first


def from_starter(texts: dict[str, list[str]]) -> bool:
    """Say whether most of the text is the starter corpus's."""
    return is_from_starter(text for sentences in texts.values() for text in sentences[:50])


def note_sizes(tokenizers: dict[str, Tokenizer]) -> None:
    """Say so when a comparison is across vocabulary sizes."""
    sizes = {name: tok.vocab_size for name, tok in tokenizers.items()}
    if len(set(sizes.values())) > 1:
        listed = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
        warn(f"Vocabulary sizes differ ({listed}). A larger one needs fewer tokens.")


# Keep a model's own training text out of a ranking.


def unseen(
    tokenizers: dict[str, Tokenizer], sample: Sample, *, aligned: bool = False
) -> tuple[Sample, str]:
    """Return the documents that no model is known to have trained on, or why none can be ranked.

    If they are most of any group, the rest is no fair sample. `aligned` groups lose whole rows.
    """
    files = {name: hashes_of(tok) for name, tok in tokenizers.items()}
    found = {file: seen_in(file, sample.documents) for file in set(files.values()) if file}
    names = [name for name, file in files.items() if file and found[file]]
    seen = set[str]().union(*found.values())
    if not seen:
        return sample, ""
    if any(2 * sum(map(seen.__contains__, own)) > len(own) for own in sample.texts.values()):
        return sample, trained_on(names)
    if aligned:
        rows = [row for row in zip(*sample.texts.values(), strict=True) if seen.isdisjoint(row)]
        texts = {group: [row[i] for row in rows] for i, group in enumerate(sample.texts)}
    else:
        texts = {group: [t for t in own if t not in seen] for group, own in sample.texts.items()}
    warn(f"Left out {len(seen):,} of the texts, as {listed(names)} trained on the same.")
    return replace(sample, texts=texts), ""


def trained_on(names: Collection[str]) -> str:
    return f"this is training text of {listed(names)}. Give other text" if names else ""


def listed(names: Iterable[str]) -> str:
    *others, last = names
    return f"{', '.join(others)} and {last}" if others else last
