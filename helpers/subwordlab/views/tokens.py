"""Several tokenizers' tokens for one text: as a table, and as data for the page to draw."""

import base64
import gzip
import random
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cache, reduce
from operator import and_, or_
from typing import Any, TypedDict

import pandas as pd
import regex

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, note, printable, require_text
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import starter_sentences
from subwordlab.scale.groups import Sample
from subwordlab.scoring.inputs import (
    Tokenizers,
    named_tokenizers,
    sentences_by_language,
    with_groups,
)
from subwordlab.sentences import split_sentences
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.view import View, shorten

LONGEST_DRAWN = 2000  # characters; the same limit is in static/tokens.js


def compare_tokens(
    tokenizers: Tokenizers, text: str | Iterable[str], *, readable: bool = True
) -> pd.DataFrame:
    """Return a text's tokens, with a column for each tokenizer, padded with "".

    From a list of texts, one is drawn at random (`random.seed` fixes which) and shown. A byte-level
    model's pieces show as characters, and in hex where a token cuts one. `readable=False` gives
    them as its vocabulary spells them.
    """
    named, chosen = named_tokenizers(tokenizers), _one_text(text)
    if not isinstance(text, str):
        note(f"Text: {chosen}")
    columns = {name: tok.tokenize(chosen, readable=readable) for name, tok in named.items()}
    length = max(map(len, columns.values()))
    return pd.DataFrame(
        {n: tokens + [""] * (length - len(tokens)) for n, tokens in columns.items()}
    )


def show_tokens(tokenizers: Tokenizers, text: str | Iterable[str]) -> View:
    """Draw one tokenizer's tokens, or several aligned on the same characters, with no controls.

    From a list of texts, one is drawn at random.
    """
    named, chosen = named_tokenizers(tokenizers), _one_text(text)
    return View("tokens", tokens_data(named, chosen), plain_rows(named, chosen))


def _one_text(text: str | Iterable[str]) -> str:
    if isinstance(text, Iterable) and not isinstance(text, str | bytes):
        if hasattr(text, "keys"):
            raise LabError("Give one text or a list of texts, such as texts['en'], not a table.")
        texts = list(text)
        if not texts:
            raise LabError("The list of texts is empty. Give at least one text.")
        text = random.choice(texts)
    require_text(text)
    return text


def tokens_data(tokenizers: dict[str, Tokenizer], text: str) -> dict[str, Any]:
    """Count the tokens of the whole text, and describe those of the part that is drawn."""
    drawn, rows = drawn_part(text), []
    for name, tok in tokenizers.items():
        kinds = Counter(_kind(tok, token_id) for token_id in tok.encode(text))
        counts = {kind: kinds[kind] for kind in ("piece", "byte", "unknown")}
        facts = {"name": name, "size": tok.vocab_size, "algorithm": tok.algorithm}
        rows.append({**facts, "counts": counts, "tokens": _tokens(tok, drawn)})
    return {"text": drawn, "length": len(text), "rows": rows}


def drawn_part(text: str) -> str:
    """Return a text, or the start of a long one up to a word's end, as static/tokens.js does."""
    if len(text) <= LONGEST_DRAWN:
        return text
    return re.sub(r"(?<=\S)\s{1,50}\S{0,50}\Z", "", text[:LONGEST_DRAWN])


def _tokens(tok: Tokenizer, text: str) -> list[dict[str, Any]]:
    """Describe a text's tokens, in the form that `encode` in encoder.js also gives."""
    tokens, covered = [], -1
    for token_id, (start, end) in zip(tok.encode(text), tok.spans(text), strict=True):
        content = tok.token_bytes(token_id)
        # A space that the span leaves out is the one before it, or, at -1, one that was added.
        lacks_space = content.startswith(b" ") and not text[start:end].startswith((" ", "▁"))
        if lacks_space and start > covered and not text[max(start - 1, 0) : start].strip():
            start, end = start - 1, start if content == b" " else end
        tokens.append({**describe(tok, token_id), "start": start, "end": end})
        covered = end
    return tokens


def _kind(tok: Tokenizer, token_id: int) -> str:
    return "unknown" if token_id == tok.unk_id else "byte" if token_id in tok.byte_ids else "piece"


def describe(tok: Tokenizer, token_id: int) -> dict[str, Any]:
    """Return what the page tells about a token."""
    kind = _kind(tok, token_id)
    return {
        "id": token_id,
        "piece": tok.vocab[token_id],
        "bytes": list(tok.token_bytes(token_id)),
        "score": tok.scores[token_id] if tok.scores and kind == "piece" else None,
        "kind": kind,
    }


def plain_rows(tokenizers: dict[str, Tokenizer], text: str) -> str:
    """Return a line for each tokenizer: its name, its count and its first tokens."""
    width, lines = max(map(len, tokenizers)), []
    for name, tok in tokenizers.items():
        pieces = tok.tokenize(text, readable=True)
        listed = " ".join(pieces[:60]).replace("\n", "↵").replace("\t", "⇥")
        lines.append(f"{name:{width}} {len(pieces):3}  {listed}{' …' if pieces[60:] else ''}")
    return printable("\n".join(lines))


# The sentences that the explorer offers, and how much the tokenizers disagree on each.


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


# The Unicode inspector.


_FORMS = ("NFC", "NFD", "NFKC", "NFKD")


def inspect_unicode(text: str) -> View:
    """Show a text's graphemes, code points and UTF-8 bytes, and what each normal form makes of it.

    The text can be edited in the view.
    """
    require_text(text)
    forms = {form: unicodedata.normalize(form, text) for form in _FORMS}  # type: ignore[arg-type]
    names = {ord(character): unicodedata.name(character, "") for character in text}
    graphemes = len(regex.findall(r"\X", text))
    plain = (
        f"{shorten(text)!r}: graphemes {graphemes}, code points {len(text)}, "
        f"bytes {len(text.encode())}\n"
        + ", ".join(
            f"{form} unchanged" if result == text else f"{form} {len(result)} code points"
            for form, result in forms.items()
        )
    )
    data = {"text": text, "names": names, "version": unicodedata.unidata_version}
    return View("unicode", data, plain, [_every_name()])


@cache
def _every_name() -> str:
    """A browser knows no names, so pack them all: a line a code point, with # for its number."""
    lines = "\n".join(
        name and name.replace(f"-{point:04X}", "-#")
        for point in range(sys.maxunicode + 1)
        for name in [unicodedata.name(chr(point), "")]
    )
    return base64.b64encode(gzip.compress(lines.rstrip().encode(), 6, mtime=0)).decode()


# What the same sentence costs in each language, with a tile for every token.


_SHOWN = 20  # sentences


def price_list(tokenizers: dict[str, Tokenizer], parallel: dict[str, list[str]]) -> View:
    """Draw the token counts of some short sentences, beside those of their translations."""
    rows = zip(*parallel.values(), strict=True)
    sentences = sorted(rows, key=lambda row: (untidy(row[0]), len(row[0])))[:_SHOWN]
    counts = [
        [[len(tok.encode(text)) for tok in tokenizers.values()] for text in row]
        for row in sentences
    ]
    languages = [{"code": code, "name": language_name(code)} for code in parallel]
    plain = "\n".join(
        f"{text} " + ", ".join(f"{name}: {n}" for name, n in zip(tokenizers, costs, strict=True))
        for text, costs in zip(sentences[0], counts[0], strict=True)
    )
    data = {"names": [*tokenizers], "languages": languages, "texts": sentences, "counts": counts}
    return View("prices", data, plain)
