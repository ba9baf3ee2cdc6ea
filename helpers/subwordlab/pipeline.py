"""The text pipeline that the variants share: its marks, and the rule that cuts text into chunks.

A chunk is a run of letters, a run of digits or a run of punctuation, with its combining marks and
joiners and the space before it. No token crosses from one chunk into the next. The byte-level
variant has a rule of its own, which keeps all white space.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

SPACE = "▁"
SPECIAL_TOKENS = ("<unk>", "<s>", "</s>", "<pad>")
BYTE_TOKENS = tuple(f"<0x{byte:02X}>" for byte in range(256))
JOINERS = "\u200c\u200d"

# `▁` marks a space, so a literal one travels as the noncharacter U+FDD0. A text could hold that
# too, so it travels as a pair. Replace in this order, and undo in the opposite one.
ESCAPES = {"\ufdd1": "\ufdd1\ufdd3", "\ufdd0": "\ufdd1\ufdd2", SPACE: "\ufdd0"}

Form = Literal["NFC", "NFKC"] | None
FORMS: dict[str, Form] = {"nfc": "NFC", "nfkc": "NFKC", "none": None}


def in_form(form: Form, text: str) -> str:
    return unicodedata.normalize(form, text) if form else text


def unescaped(text: str) -> str:
    for character, escape in reversed(ESCAPES.items()):
        text = text.replace(escape, character)
    return text


def chunk_pattern(symbols: Sequence[str] = ()) -> str:
    """Return the rule as a regular expression. Each of `symbols` is a chunk of its own."""
    runs = [
        (r"\p{L}", rf"[\p{{L}}\p{{M}}{JOINERS}]"),
        (r"\p{N}", rf"[\p{{N}}\p{{M}}{JOINERS}]"),
        (rf"[^\s{SPACE}\p{{L}}\p{{N}}]",) * 2,
    ]
    if not symbols:
        chunks = [f"{SPACE}?{first}{rest}*" for first, rest in runs]
    else:
        symbol = "|".join(re.escape(s) for s in sorted(symbols, key=len, reverse=True))
        guard = f"(?!{symbol})"
        chunks = [symbol, *(f"{SPACE}?{guard}{first}(?:{guard}{rest})*" for first, rest in runs)]
    return "|".join([*chunks, r"\s", SPACE])


CHUNK_PATTERN = chunk_pattern()
SPACED_WORD_PATTERN = rf"{SPACE}[^\s{SPACE}]+"  # all that SentencePiece's word model can cut
WHITE_SPACE_RUN = r"\s+(?= \S)|\s+"  # it leaves its last space to what follows


def byte_pattern(digits: int, *, across_words: bool = False, line_end: str = r"[\r\n]") -> str:
    """Return the byte-level rule. A word takes one sign before it, as in ` the` or `.append`."""
    word = rf"\p{{L}}[\p{{L}}\p{{M}}{JOINERS}]*"
    words = rf"[^\n\p{{L}}\p{{N}}]?{word}" + f"(?: {word})*" * across_words
    return rf"{words}| ?\p{{N}}{{1,{digits}}}| ?[^\s\p{{L}}\p{{N}}]+{line_end}*|{WHITE_SPACE_RUN}"


@dataclass(frozen=True)
class TextRules:
    """The settings that decide which chunks a text gives."""

    form: Form = "NFC"
    lowercase: bool = False
    strip_accents: bool = False
    escapes: bool = True  # a literal `▁` is kept apart from the mark of a space
    symbols: tuple[str, ...] = ()
    pattern: str = CHUNK_PATTERN
    marks_spaces: bool = True  # or else white space stays as it is
    across_words: bool = False  # a chunk may have a space between two words

    def normalize(self, text: str) -> str:
        """Return a text as the normalisers leave it, before spaces are marked."""
        text = in_form(self.form, text)
        if self.lowercase:
            text = "".join(map(str.lower, text))
        if self.strip_accents:
            parts = unicodedata.normalize("NFD", text)
            text = "".join(c for c in parts if not unicodedata.category(c).startswith("M"))
        return in_form(self.form and "NFC", text)


# The tokenizers that we can train, and all that tells one from another.


Algorithm = Literal["bpe", "unigram", "wordpiece", "word", "char"]
Library = Literal["huggingface", "spm"]


@dataclass(frozen=True)
class Variant:
    """One algorithm in one library. `pattern` cuts text into the chunks that it learns from."""

    name: str
    algorithm: Algorithm
    library: Library
    suffix: str
    pattern: str = CHUNK_PATTERN
    byte_level: bool = False  # then the settings choose its pattern

    @property
    def is_subword(self) -> bool:
        """Word and char models hold what the corpus has. The others learn as much as asked."""
        return self.algorithm not in ("word", "char")

    @property
    def can_fall_back(self) -> bool:
        """Say whether it can spell an unknown character in bytes."""
        return self.algorithm not in ("word", "wordpiece") and not self.byte_level

    @property
    def can_seek_parity(self) -> bool:
        """Only Hugging Face has a parity-aware trainer, and only for BPE."""
        return (self.algorithm, self.library) == ("bpe", "huggingface")


ALL_VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("bpe_huggingface", "bpe", "huggingface", ".json"),
        Variant("unigram_huggingface", "unigram", "huggingface", ".json"),
        Variant("bpe_spm", "bpe", "spm", ".model"),
        Variant("unigram_spm", "unigram", "spm", ".model"),
        Variant("word_huggingface", "word", "huggingface", ".json"),
        Variant("wordpiece_huggingface", "wordpiece", "huggingface", ".json"),
        Variant("word_spm", "word", "spm", ".model", SPACED_WORD_PATTERN),
        Variant("char_spm", "char", "spm", ".model"),
        Variant("byte_bpe_huggingface", "bpe", "huggingface", ".json", byte_level=True),
    )
}
VARIANTS = ("bpe_huggingface", "unigram_huggingface", "bpe_spm", "unigram_spm")
