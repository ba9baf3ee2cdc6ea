"""What `Tokenizer` needs from each library, under the same names."""

import unicodedata
from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

from subwordlab.tokenizer._pipeline import SPACE, TextRules
from subwordlab.tokenizer._spans import Span


class Model(ABC):
    """A library's model, with the facts that are read from it once."""

    native: Any
    library: str
    algorithm: str
    rules: TextRules | None  # None for a model that has another text pipeline than ours
    vocab: list[str]
    scores: list[float] | None
    roles: dict[str, int | None]  # the ids of "unk", "bos", "eos" and "pad"
    special_ids: frozenset[int]
    byte_ids: frozenset[int]

    @abstractmethod
    def encode(self, text: str) -> list[int]: ...

    @abstractmethod
    def encode_many(self, texts: list[str]) -> list[list[int]]: ...

    @abstractmethod
    def encode_with_spans(self, text: str) -> tuple[list[int], list[Span]]: ...

    @abstractmethod
    def decode(self, ids: list[int]) -> str: ...

    @abstractmethod
    def chunks(self, text: str) -> list[str]:
        """Return the stretches that the library makes of a text before it looks for pieces."""

    def in_form(self, text: str) -> str:
        """Put a text in our normal form.

        Our files hold the form too, but SentencePiece's table cannot reorder marks, and Hugging
        Face's knows an older Unicode.
        """
        return unicodedata.normalize(self.rules.form, text) if self.rules else text

    def token_bytes(self, token_id: int) -> bytes:
        """Return the byte that a fallback token names, or else the bytes of the piece."""
        if token_id in self.byte_ids:
            return bytes([int(self.vocab[token_id][1:-1], 16)])
        return self._piece_bytes(token_id)

    def _piece_bytes(self, token_id: int) -> bytes:
        return self.vocab[token_id].replace(SPACE, " ").encode()

    @cached_property
    def adds_space(self) -> bool:
        """Whether it puts a space before a text, as `▁` does."""
        firsts = (ids[0] for ids in self.encode_many(["a", "the", ".", "1"]) if ids)
        return any(self.token_bytes(first).startswith(b" ") for first in firsts)
