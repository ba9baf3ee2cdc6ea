"""`Tokenizer`: the same calls for a model of either library."""

import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, overload

from subwordlab._base import LabError, StrPath, require_text
from subwordlab.tokenizer._huggingface import HuggingFaceModel
from subwordlab.tokenizer._model import Model
from subwordlab.tokenizer._sampling import check_sampling, sampled
from subwordlab.tokenizer._sentencepiece import SentencePieceModel
from subwordlab.tokenizer._settings import Settings, settings_of
from subwordlab.tokenizer._spans import into_original
from subwordlab.tokenizer.export._tiktoken import tiktoken_encoding
from subwordlab.tokenizer.export._transformers import transformers_tokenizer

if TYPE_CHECKING:
    from tiktoken import Encoding
    from transformers import PreTrainedTokenizerFast


class Tokenizer:
    """A trained tokenizer of either library.

    `train` and `load_tokenizer` make one. You can also wrap a `tokenizers.Tokenizer` or a
    `SentencePieceProcessor` of your own, to measure it or to show it beside others.
    """

    def __init__(self, native: Any, *, name: str | None = None, path: StrPath | None = None):
        self._model: Model
        if hasattr(native, "backend_tokenizer"):
            self._model = HuggingFaceModel(native.backend_tokenizer)
            self._model.adopt(settings_of(native))
        elif hasattr(native, "encode_batch_fast"):
            self._model = HuggingFaceModel(native)
        elif hasattr(native, "serialized_model_proto"):
            self._model = SentencePieceModel(native)
        else:
            raise LabError(
                f"Cannot use a {type(native).__name__} as a tokenizer. Give a tokenizers.Tokenizer "
                "or a SentencePieceProcessor, or open a file with load_tokenizer."
            )
        self.name = name or f"{self.algorithm}_{self.library}"
        self.path = None if path is None else Path(path)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.vocab_size:,} pieces>"

    def __reduce__(self) -> tuple[Any, ...]:
        return with_settings, (self.native, self.name, self.path, self._model.settings)

    @property
    def native(self) -> Any:
        """The library's own object."""
        return self._model.native

    @property
    def library(self) -> str:
        """`"huggingface"` or `"spm"`."""
        return self._model.library

    @property
    def algorithm(self) -> str:
        """`"bpe"`, `"unigram"`, `"wordpiece"`, `"word"` or `"char"`."""
        return self._model.algorithm

    @property
    def vocab_size(self) -> int:
        """The number of ids, special and byte tokens included."""
        return len(self.vocab)

    @property
    def vocab(self) -> list[str]:
        """The pieces, by id."""
        return self._model.vocab

    @property
    def scores(self) -> list[float] | None:
        """The score of each id (for Unigram a log probability), or None if the model has none."""
        return self._model.scores

    @property
    def unk_id(self) -> int | None:
        """The id of the unknown token, if there is one."""
        return self._model.roles["unk"]

    @property
    def bos_id(self) -> int | None:
        """The id of the begin token, if there is one."""
        return self._model.roles["bos"]

    @property
    def eos_id(self) -> int | None:
        """The id of the end token, if there is one."""
        return self._model.roles["eos"]

    @property
    def pad_id(self) -> int | None:
        """The id of the padding token, if there is one."""
        return self._model.roles["pad"]

    @property
    def special_ids(self) -> frozenset[int]:
        """The ids of all special tokens."""
        return self._model.special_ids

    @property
    def byte_ids(self) -> frozenset[int]:
        """The ids of the byte-fallback tokens."""
        return self._model.byte_ids

    def tokenize(self, text: str, *, readable: bool = False) -> list[str]:
        """Return the pieces of a text. They follow the ids, so an unknown one shows as `<unk>`.

        A byte-level model spells each byte as a letter. With `readable`, its pieces are shown as
        ours are: as characters, with `▁` for a space and `<0xEA>` for a part of a character.
        """
        require_text(text)
        spell = self._model.readable if readable else self.vocab.__getitem__
        return [spell(i) for i in self.encode(text)]

    @overload
    def encode(self, text: str, **options: Any) -> list[int]: ...
    @overload
    def encode(self, text: Iterable[str], **options: Any) -> list[list[int]]: ...
    def encode(  # type: ignore[misc]
        self,
        text: Any,
        *,
        bos: bool = False,
        eos: bool = False,
        sample: float | None = None,
        seed: int | None = None,
    ) -> Any:
        """Return the ids of a text, or of each text in a list. `bos` and `eos` add those tokens.

        `sample=0.1` cuts the text at random, and `seed` makes that repeatable. For BPE it is the
        chance to pass over a merge. For Unigram it is SentencePiece's alpha: smaller is wilder.
        """
        before, after = self._marker("bos", bos), self._marker("eos", eos)
        check_sampling(self._model, self.name, sample, seed)
        encode_one: Callable[[str], list[int]] = self._model.encode
        if sample:
            chance = Random(seed if seed is None else int(seed))
            encode_one = partial(sampled, self._model, sample=sample, chance=chance)
        if isinstance(text, str | bytes) or not isinstance(text, Iterable):
            require_text(text)
            return before + encode_one(str(text)) + after
        texts = list(text)
        try:
            rows = list(map(encode_one, texts)) if sample else self._model.encode_many(texts)
        except Exception:  # look for the guilty text only now, so that good batches pay nothing
            for number, one in enumerate(texts):
                require_text(one, f"Text {number}")
            raise
        return [before + row + after for row in rows] if bos or eos else rows

    def decode(self, ids: Iterable[int], *, skip_special: bool = False) -> str:
        """Return the text of some ids. Special tokens are spelt out, unless `skip_special`."""
        try:
            numbers = [operator.index(i) for i in ids]
        except TypeError:
            raise LabError("decode takes one list of whole numbers, as encode returns.") from None
        if numbers:
            self._check_id(min(numbers))
            self._check_id(max(numbers))
        if skip_special:
            numbers = [i for i in numbers if i not in self.special_ids]
        text = self._model.decode(numbers) if numbers else ""
        if "\ufffd" in text and len(self.byte_ids) == 256:
            return self._model.decode(self._model.without_cut_characters(numbers))
        return text

    def decode_stream(self, ids: Iterable[int], *, skip_special: bool = False) -> Iterator[str]:
        """Yield text as soon as it is whole, never half a character. It joins to `decode`'s."""
        window: list[int] = []
        text, told = "", 0  # the window's text, and how much of it is yielded
        for token_id in ids:
            if skip_special and token_id in self.special_ids:
                continue
            window.append(token_id)
            text = self.decode(window)
            whole = text.removesuffix("\ufffd").removesuffix("\ufdd1")  # the next id may add to it
            if whole[told:]:
                yield whole[told:]
                told = len(whole)
            if len(window) > 24:
                # The first ids stay, since a first token may lose its space, and the last ones,
                # since they may hold part of a character.
                del window[4:-8]
                untold, text = len(text) - told, self.decode(window)
                told = len(text) - untold
        if text[told:]:
            yield text[told:]

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Return each token's (start, end) in the text as given.

        A byte token has the span of its character. A first token that is only the added `▁` has
        the empty span (0, 0).
        """
        require_text(text)
        (_, spans), rules = self._model.encode_with_spans(text), self._model.rules
        return into_original(spans, text, rules.form) if rules else spans

    def token_bytes(self, token_id: int) -> bytes:
        """Return the UTF-8 bytes that a token stands for, with `▁` as a space."""
        self._check_id(token_id)
        return self._model.token_bytes(token_id)

    def to_transformers(self, *, chat: str | None = None) -> "PreTrainedTokenizerFast":
        """Return a transformers tokenizer that cuts text in the same way.

        Someone else's model keeps the tokens that it puts around a text, and its chat template.
        `chat="chatml"` gives it that template, and makes text that spells a special token into it.
        """
        return transformers_tokenizer(self._model, self.name, chat)

    def to_tiktoken(self) -> "Encoding":
        """Return a byte-level BPE as a `tiktoken.Encoding`."""
        return tiktoken_encoding(self._model, self.name)

    def _marker(self, role: str, wanted: bool) -> list[int]:
        if not wanted:
            return []
        token_id = self._model.roles[role]
        if token_id is None:
            raise LabError(f"{self.name} has no {role} token. Leave out {role}=True.")
        return [token_id]

    def _check_id(self, token_id: int) -> None:
        if not 0 <= token_id < self.vocab_size:
            raise LabError(
                f"{self.name} has no id {token_id}: its ids run from 0 to {self.vocab_size - 1}. "
                "Use the tokenizer that made the ids, and leave out masked labels (-100)."
            )


def with_settings(
    native: Any, name: str, path: Path | None, settings: Settings | None
) -> Tokenizer:
    """Return a tokenizer, with what transformers' files say of it."""
    tokenizer = Tokenizer(native, name=name, path=path)
    if settings is not None:
        tokenizer._model.adopt(settings)
    return tokenizer


def model_of(tokenizer: Tokenizer) -> Model:
    """Return what a tokenizer knows of itself beyond its public face."""
    return tokenizer._model
