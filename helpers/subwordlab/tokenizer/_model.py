"""What `Tokenizer` needs from each library, under the same names."""

import re
from abc import ABC, abstractmethod
from functools import cached_property
from itertools import groupby
from typing import Any

from subwordlab._base import warn
from subwordlab.tokenizer._pipeline import SPACE, TextRules, in_form
from subwordlab.tokenizer._settings import Settings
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
    byte_level = False  # its pieces spell bytes, a letter for each
    word_prefix = ""  # what it writes before a word's later pieces, such as ##
    word_suffix = ""  # what it writes after a word's last piece, such as </w>
    settings: Settings | None = None
    hub_name: str | None = None
    sha256 = ""  # of its file when it was opened; a later run may put another model there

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

    @abstractmethod
    def words(self, text: str) -> list[list[int]]:
        """Return a text's ids in groups that no piece could join."""

    @abstractmethod
    def merges(self) -> list[tuple[str, str]]:
        """Return a BPE's merges, the first to be made first. Other models have none."""

    @cached_property
    def ranks(self) -> dict[tuple[str, str], int]:
        return {merge: rank for rank, merge in enumerate(self.merges())}

    @cached_property
    def ordinary(self) -> dict[str, int]:
        """The ids of the learnt pieces: not special tokens, byte tokens or a user's symbols."""
        made, reserved = set(map("".join, self.ranks)), self.special_ids | self.byte_ids
        scores = self.scores if self.algorithm == "unigram" else None
        return {
            piece: i
            for i, piece in enumerate(self.vocab)
            if i not in reserved and (scores[i] if scores else len(piece) == 1 or piece in made)
        }

    def adopt(self, settings: Settings) -> None:
        """Take the roles from transformers' settings, and keep the rest for an export."""
        if self.byte_level and self.roles["unk"] is None and "<|endoftext|>" in self.vocab:
            settings = {"unk_token": "<|endoftext|>"} | settings  # GPT-2 leaves this to its class
        self.settings = settings
        for role in self.roles:
            token = settings.get(f"{role}_token", "")
            if token and token not in self.vocab:
                warn(f"The {role} token {token!r} is not in the vocabulary, so it has no id.")
                self.roles[role] = None
            elif token != "" and (role != "unk" or self.roles[role] is None):
                self.roles[role] = None if token is None else self.vocab.index(token)

    def in_form(self, text: str) -> str:
        """Put a text in our normal form.

        Our files hold the form too, but SentencePiece's table cannot reorder marks, and Hugging
        Face's knows an older Unicode.
        """
        return in_form(self.rules.form, text) if self.rules else text

    def token_bytes(self, token_id: int) -> bytes:
        """Return the byte that a fallback token names, or else the bytes of the piece."""
        if token_id in self.byte_ids:
            return bytes([int(self.vocab[token_id][1:-1], 16)])
        return self._piece_bytes(token_id)

    def _piece_bytes(self, token_id: int) -> bytes:
        return self.vocab[token_id].replace(SPACE, " ").encode()

    def readable(self, token_id: int) -> str:
        """Return a piece, or for a byte-level one its characters and its stray bytes in hex."""
        if not self.byte_level:
            return self.vocab[token_id]
        text = self.token_bytes(token_id).decode(errors="surrogateescape").replace(" ", SPACE)
        return re.sub("[\udc80-\udcff]", lambda stray: f"<0x{ord(stray[0]) - 0xDC00:X}>", text)

    def without_cut_characters(self, ids: list[int]) -> list[int]:
        """Put the byte tokens of one U+FFFD in place of those of each incomplete character.

        Hugging Face would give up on the whole run of byte tokens, and SentencePiece on each byte.
        """
        spelling, mended = sorted(self.byte_ids, key=self.token_bytes), list[int]()
        for are_bytes, run in groupby(ids, self.byte_ids.__contains__):
            if are_bytes:
                text = b"".join(map(self.token_bytes, run)).decode(errors="replace")
                mended += [spelling[byte] for byte in text.encode()]
            else:
                mended += run
        return mended

    @cached_property
    def adds_space(self) -> bool:
        """Whether it puts a space before a text, as `▁` does."""
        firsts = (ids[0] for ids in self.encode_many(["a", "the", ".", "1"]) if ids)
        return any(self.token_bytes(first).startswith(b" ") for first in firsts)
