"""One face for both libraries.

Hugging Face's `tokenizers` and SentencePiece do the same few things under different names. A
`Tokenizer` holds either one's own object as `native`, and wherever the two differ, a method shows
both calls side by side.
"""

import hashlib
import json
import operator
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import count, groupby
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, overload

import tokenizers
from sentencepiece import SentencePieceProcessor

from subwordlab.chores import model_files, sampling, spans
from subwordlab.chores.model_files import Settings
from subwordlab.chores.notes import LabError, import_extra, require_text, warn
from subwordlab.chores.spans import Span
from subwordlab.chores.workspace import StrPath
from subwordlab.pipeline import (
    BYTE_TOKENS,
    ESCAPES,
    FORMS,
    JOINERS,
    SPACE,
    TextRules,
    in_form,
    unescaped,
)

if TYPE_CHECKING:
    from tiktoken import Encoding
    from transformers import PreTrainedTokenizerFast

# A tokenizer.json does not say what its special tokens are for, so we go by their usual names.
_USUAL_NAMES = {
    "unk": ("<unk>", "[UNK]"),
    "bos": ("<s>", "[CLS]", "<bos>", "<|begin_of_text|>", "<|endoftext|>"),
    "eos": ("</s>", "[SEP]", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "pad": ("<pad>", "[PAD]"),
}
_FIRST_PROCESS = os.getpid()


class Tokenizer:
    """A trained tokenizer of either library.

    `train` and `load_tokenizer` make one. You can also wrap a `tokenizers.Tokenizer`, a
    `SentencePieceProcessor` or one of transformers' tokenizers, to measure it or to show it beside
    others.

    >>> from tokenizers import Tokenizer as Native, models
    >>> bpe = models.BPE({"a": 0, "b": 1, "ab": 2}, merges=[("a", "b")])
    >>> tok = Tokenizer(Native(bpe))
    >>> tok.tokenize("abba"), tok.encode("abba"), tok.spans("abba")
    (['ab', 'b', 'a'], [2, 1, 0], [(0, 2), (2, 3), (3, 4)])

    - `native`: the library's own object.
    - `library`: `"huggingface"` or `"spm"`.
    - `algorithm`: `"bpe"`, `"unigram"`, `"wordpiece"`, `"word"` or `"char"`.
    - `vocab`: the pieces, by id.
    - `vocab_size`: the number of ids, special and byte tokens included.
    - `scores`: the score of each id (for Unigram a log probability), or None if it has none.
    - `unk_id`, `bos_id`, `eos_id`, `pad_id`: the unknown, begin, end and padding token, or None.
    - `special_ids`, `byte_ids`: the ids of all special tokens, and of the byte-fallback tokens.
    """

    rules: TextRules | None = None  # None for a model with another text pipeline than ours
    scores: list[float] | None = None
    byte_level = False  # its pieces spell bytes, a letter for each
    word_prefix = ""  # what it writes before a word's later pieces, such as ##
    word_suffix = ""  # what it writes after a word's last piece, such as </w>
    hub_name: str | None = None
    sha256 = ""  # of its file when it was opened; a later run may put another model there

    def __init__(
        self,
        native: Any,
        *,
        name: str | None = None,
        path: StrPath | None = None,
        settings: Settings | None = None,
    ) -> None:
        if hasattr(native, "backend_tokenizer"):  # transformers wraps a tokenizers.Tokenizer
            native, settings = native.backend_tokenizer, model_files.settings_of(native)
        if isinstance(native, SentencePieceProcessor):
            self._read_sentencepiece(native)
        elif isinstance(native, tokenizers.Tokenizer):
            self._read_huggingface(native)
        else:
            raise LabError(
                f"Cannot use a {type(native).__name__} as a tokenizer. Give a tokenizers.Tokenizer "
                "or a SentencePieceProcessor, or open a file with load_tokenizer."
            )
        self.settings = settings  # what transformers keeps beside a tokenizer.json
        if settings is not None:
            self._read_roles(settings)
        self.unk_id, self.bos_id, self.eos_id, self.pad_id = self.roles.values()
        self._form = self.rules.form if self.rules else None
        self.vocab_size = len(self.vocab)
        self.name = name or f"{self.algorithm}_{self.library}"
        self.path = Path(path) if path else None

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.vocab_size:,} pieces>"

    def __reduce__(self) -> tuple[Any, ...]:
        wrap = partial(Tokenizer, name=self.name, path=self.path, settings=self.settings)
        return wrap, (self.native,)

    # What each library knows of its model.

    def _read_sentencepiece(self, native: SentencePieceProcessor) -> None:
        content = native.serialized_model_proto()
        # A copy, since the caller's may be set to sample, or to add tokens around a text.
        self.native = SentencePieceProcessor(model_proto=content)
        self.file = model_files.parse_model(content)
        self.library = "spm"
        self.algorithm = model_files.ALGORITHMS[self.file.trainer_spec.model_type]
        ids = range(len(native))
        self.vocab: list[str] = [piece.piece for piece in self.file.pieces]
        self.scores = [piece.score for piece in self.file.pieces]
        self.special_ids = frozenset([native.unk_id(), *filter(native.is_control, ids)])
        self.byte_ids = frozenset(filter(native.is_byte, ids))
        found = {role: getattr(native, f"{role}_id")() for role in _USUAL_NAMES}
        self.roles: dict[str, int | None] = {r: i if i >= 0 else None for r, i in found.items()}

        maker, _, form = self.file.normalizer_spec.name.partition("_")
        if maker == "subwordlab":  # our rules are a compiled table here, so ask what it does
            self.rules = TextRules(
                FORMS[form],
                lowercase="A" not in native.normalize("A"),
                strip_accents="é" not in native.normalize("é"),
                escapes=ESCAPES[SPACE] in native.normalize(SPACE),
            )

    def _read_huggingface(self, native: tokenizers.Tokenizer) -> None:
        description = native.to_str()
        spec = json.loads(description)
        model = spec["model"]
        dropout = model.get("dropout")
        if dropout or native.padding or native.truncation or not native.encode_special_tokens:
            native = tokenizers.Tokenizer.from_str(description)  # the caller's keeps its settings
            native.encode_special_tokens = True  # text that spells a special token stays text
            native.no_padding()
            native.no_truncation()
        if dropout:
            warn(
                f"This BPE was saved with dropout {dropout:.2g}. "
                "Using its plain, repeatable encoding."
            )
            native.model.dropout = None
        self.native = native
        self.library = "huggingface"
        self.algorithm = model["type"].lower().removesuffix("level")
        self._added = {token["id"] for token in spec["added_tokens"]}
        if self.algorithm == "unigram":
            pieces = {i: piece for i, (piece, _) in enumerate(model["vocab"])}
            self.scores = [score for _, score in model["vocab"]]
            self.scores += [0.0] * len(self._added.difference(pieces))  # those that came later
        else:
            pieces = {i: piece for piece, i in model["vocab"].items()}
        pieces |= {i: native.id_to_token(i) for i in self._added}
        self.vocab = [pieces.get(i, "") for i in range(max(pieces, default=-1) + 1)]
        self.word_prefix = model.get("continuing_subword_prefix") or ""
        self.word_suffix = model.get("end_of_word_suffix") or ""

        special = {t["content"]: t["id"] for t in spec["added_tokens"] if t["special"]}
        self.roles = {
            role: next((special[name] for name in names if name in special), None)
            for role, names in _USUAL_NAMES.items()
        }
        if model.get("unk_token"):
            self.roles["unk"] = native.token_to_id(model["unk_token"])
        elif model.get("unk_id") is not None:
            self.roles["unk"] = model["unk_id"]
        self.special_ids = frozenset([*special.values(), self.roles["unk"]]) - {None}
        fallback = BYTE_TOKENS if model.get("byte_fallback") else ()
        self.byte_ids = frozenset(map(native.token_to_id, fallback)) - {None}

        normalizers, cutters = steps_of(spec["normalizer"]), steps_of(spec["pre_tokenizer"])
        steps = [step["type"] for step in normalizers + cutters + steps_of(spec["decoder"])]
        self.byte_level = "ByteLevel" in steps
        marks_spaces = "Prepend" in steps or "Metaspace" in steps
        # Only our own split patterns name the joiners.
        ours = any(JOINERS in step.get("pattern", {}).get("Regex", "") for step in cutters)
        if ours and (marks_spaces or self.byte_level):
            self.rules = TextRules(
                steps[0] if steps[0] in ("NFC", "NFKC") else None,
                lowercase="Lowercase" in steps,
                strip_accents="StripAccents" in steps,
                escapes=any(step.get("content") == ESCAPES[SPACE] for step in normalizers),
                marks_spaces=marks_spaces,
            )

    def _read_roles(self, settings: Settings) -> None:
        """What transformers' settings say goes before a guess by name, but not before an `unk`."""
        if self.byte_level and self.roles["unk"] is None and "<|endoftext|>" in self.vocab:
            settings = {"unk_token": "<|endoftext|>"} | settings  # GPT-2 leaves this to its class
        for role in self.roles:
            token = settings.get(f"{role}_token", "")  # None says that there is no such token
            if token and token not in self.vocab:
                warn(f"The {role} token {token!r} is not in the vocabulary, so it has no id.")
                self.roles[role] = None
            elif token != "" and (role != "unk" or self.roles[role] is None):
                self.roles[role] = token and self.vocab.index(token)

    # From text to ids.

    def tokenize(self, text: str, *, readable: bool = False) -> list[str]:
        """Return the pieces of a text. They follow the ids, so an unknown one shows as `<unk>`.

        A byte-level model spells each byte as a letter. With `readable`, its pieces are shown as
        ours are: as characters, with `▁` for a space and `<0xEA>` for a part of a character.
        """
        ids = self._encode_one(text)
        if readable and self.byte_level:
            return [readable_piece(self.token_bytes(i)) for i in ids]
        return [self.vocab[i] for i in ids]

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
        before = [self._id_of("bos")] if bos else []
        after = [self._id_of("eos")] if eos else []
        encode_one: Any = self._encode_one
        if sample:
            chance = Random(None if seed is None else int(seed))
            encode_one = partial(sampling.sampled, self, sample=sample, chance=chance)
        if isinstance(text, str | bytes) or not isinstance(text, Iterable):
            return before + encode_one(text) + after
        texts = list(text)
        try:
            rows = list(map(encode_one, texts)) if sample else self._encode_many(texts)
        except Exception:  # look for the guilty text only now, so that good batches pay nothing
            for number, one in enumerate(texts):
                require_text(one, f"Text {number}")
            raise
        return [before + row + after for row in rows] if bos or eos else rows

    def _encode_one(self, text: str) -> list[int]:
        if self.library == "spm":
            return self.native.encode(self.in_form(text))
        return self.native.encode(self.in_form(text), add_special_tokens=False).ids

    def _encode_many(self, texts: list[str]) -> list[list[int]]:
        """Both libraries share a list among the cores."""
        if self.library == "spm":
            return self.native.encode(model_files.normalize_for_table(self._form, texts))
        if os.getpid() != _FIRST_PROCESS:  # a fork has the library's pool, but none of its threads
            return list(map(self._encode_one, texts))
        texts = [in_form(self._form, text) for text in texts]
        return [e.ids for e in self.native.encode_batch_fast(texts, add_special_tokens=False)]

    def in_form(self, text: str) -> str:
        """Return a text in the normal form that a model of ours was trained on.

        Our files hold the form too, but SentencePiece's table cannot reorder marks, and Hugging
        Face's knows an older Unicode.
        """
        require_text(text)
        return in_form(self._form, str(text))

    def _id_of(self, role: str) -> int:
        token_id = self.roles[role]
        if token_id is None:
            raise LabError(f"{self.name} has no {role} token. Leave out {role}=True.")
        return token_id

    def spans(self, text: str) -> list[Span]:
        """Return each token's (start, end) in the text as given.

        A byte token has the span of its character. A first token that is only the added `▁` has
        the empty span (0, 0).
        """
        return self._located(text)[1]

    def ids_and_spans(self, texts: list[str]) -> Iterator[tuple[list[int], list[Span]]]:
        """Yield what `encode` and `spans` give for each text, from one pass."""
        if self.library == "spm" or os.getpid() != _FIRST_PROCESS:
            yield from map(self._located, texts)
            return
        for start in range(0, len(texts), 2500):  # an encoding takes much memory
            some = texts[start : start + 2500]
            batch = self.native.encode_batch([*map(self.in_form, some)], add_special_tokens=False)
            yield from map(self._located, some, batch)

    def _located(self, text: str, encoding: Any = None) -> tuple[list[int], list[Span]]:
        if self.library == "spm":
            encoding = self.native.encode(self.in_form(text), return_type="offset_mapping")
            ids = encoding["ids"]
            found = spans.from_sentencepiece(self, ids, encoding["offsets"])
        else:
            encoding = encoding or self.native.encode(self.in_form(text), add_special_tokens=False)
            ids = encoding.ids
            found = spans.from_huggingface(self, ids, encoding.offsets, text)
        return ids, spans.into_original(found, text, self._form)

    def chunks(self, text: str) -> list[str]:
        """Return the stretches that the library makes of a text before it looks for pieces."""
        if self.library == "spm":  # it has no pre-tokenizer, and searches the whole text
            return [self.native.normalize(text).replace(" ", SPACE)]
        if self.native.normalizer:
            text = self.native.normalizer.normalize_str(text)
        if self.native.pre_tokenizer:
            return [chunk for chunk, _ in self.native.pre_tokenizer.pre_tokenize_str(text)]
        return [text]

    # From ids to text.

    def decode(self, ids: Iterable[int], *, skip_special: bool = False) -> str:
        """Return the text of some ids. Special tokens are spelt out, unless `skip_special`."""
        try:
            numbers = list(map(operator.index, ids))
        except TypeError:
            raise LabError("decode takes one list of whole numbers, as encode returns.") from None
        if numbers:
            self._check_id(min(numbers))
            self._check_id(max(numbers))
        if skip_special:
            numbers = [i for i in numbers if i not in self.special_ids]
        text = self._decode(numbers) if numbers else ""
        if "\ufffd" in text and len(self.byte_ids) == 256:
            return self._decode(self._without_cut_characters(numbers))
        return text

    def decode_many(self, rows: list[list[int]]) -> Iterable[str]:
        """Decode the rows that `encode` gave, on all the cores if the library can."""
        # `decode` mends what the library makes of byte tokens.
        if self.library == "spm" or self.byte_ids or os.getpid() != _FIRST_PROCESS:
            return map(self.decode, rows)
        return self.native.decode_batch(rows, skip_special_tokens=False)

    def _decode(self, ids: list[int]) -> str:
        if self.library == "huggingface":
            return self.native.decode(ids, skip_special_tokens=False)
        if self.special_ids.isdisjoint(ids):
            return self.native.decode(ids)
        # SentencePiece hides control tokens and draws the unknown one as ⁇. Spell them instead.
        text = b"".join(map(self.token_bytes, ids)).decode(errors="replace").removeprefix(" ")
        return unescaped(text) if self.rules and self.rules.escapes else text

    def _without_cut_characters(self, ids: list[int]) -> list[int]:
        """Put the byte tokens of one U+FFFD in place of those of each incomplete character.

        Hugging Face would give up on the whole run of byte tokens, and SentencePiece on each byte.
        """
        id_of_byte, mended = sorted(self.byte_ids, key=self.token_bytes), []
        for are_bytes, run in groupby(ids, self.byte_ids.__contains__):
            if are_bytes:
                text = b"".join(map(self.token_bytes, run)).decode(errors="replace")
                mended += [id_of_byte[byte] for byte in text.encode()]
            else:
                mended += run
        return mended

    def decode_stream(self, ids: Iterable[int], *, skip_special: bool = False) -> Iterator[str]:
        """Yield text as soon as it is whole, never half a character. It joins to `decode`'s."""
        window = []
        text, sent = "", 0  # the window's text, and how much of it is yielded
        for token_id in ids:
            if skip_special and token_id in self.special_ids:
                continue
            window.append(token_id)
            text = self.decode(window)
            whole = text.removesuffix("\ufffd").removesuffix("\ufdd1")  # the next id may add to it
            if whole[sent:]:
                yield whole[sent:]
                sent = len(whole)
            if len(window) > 24:
                # Keep each decoding short. The first ids stay, since a first token may lose its
                # space, and the last ones, since they may hold part of a character.
                del window[4:-8]
                waiting, text = len(text) - sent, self.decode(window)
                sent = len(text) - waiting
        if text[sent:]:
            yield text[sent:]

    def token_bytes(self, token_id: int) -> bytes:
        """Return the UTF-8 bytes that a token stands for, with `▁` as a space."""
        self._check_id(token_id)
        piece = self.vocab[token_id]
        if token_id in self.byte_ids:
            return bytes([int(piece[1:-1], 16)])  # it is spelt like <0xEA>
        piece = piece.removeprefix(self.word_prefix).removesuffix(self.word_suffix) or piece
        if self.byte_level and token_id not in self._added and not piece.strip(BYTE_LETTERS):
            return piece.translate(_BYTE_OF_LETTER).encode("latin-1")  # it has only those letters
        return piece.replace(SPACE, " ").encode()

    def _check_id(self, token_id: int) -> None:
        if not 0 <= token_id < self.vocab_size:
            raise LabError(
                f"{self.name} has no id {token_id}: its ids run from 0 to {self.vocab_size - 1}. "
                "Use the tokenizer that made the ids, and leave out masked labels (-100)."
            )

    # What it has learnt.

    @cached_property
    def ranks(self) -> dict[tuple[str, str], int]:
        """A BPE's merges, each with its rank: 0 is made first. Other models have none."""
        if self.algorithm != "bpe":
            return {}
        if self.library == "spm":
            merges = model_files.merges_of(self.file)
        else:
            merges = json.loads(self.native.to_str())["model"]["merges"]
        return {(left, right): rank for rank, (left, right) in enumerate(merges)}

    @cached_property
    def ordinary(self) -> dict[str, int]:
        """The ids of the learnt pieces: not special tokens, byte tokens or a user's symbols."""
        merged, reserved = set(map("".join, self.ranks)), self.special_ids | self.byte_ids
        scores = self.scores if self.algorithm == "unigram" else None  # a symbol's score is 0
        return {
            piece: i
            for i, piece in enumerate(self.vocab)
            if i not in reserved and (scores[i] if scores else len(piece) == 1 or piece in merged)
        }

    @cached_property
    def adds_space(self) -> bool:
        """Whether it puts a space before a text, as `▁` does."""
        rows = self.encode(["a", "the", ".", "1"])
        return any(self.token_bytes(ids[0]).startswith(b" ") for ids in rows if ids)

    # The same tokenizer in other libraries.

    def to_transformers(self, *, chat: str | None = None) -> "PreTrainedTokenizerFast":
        """Return a transformers tokenizer that cuts text in the same way.

        Someone else's model keeps the tokens that it puts around a text, and its chat template.
        `chat="chatml"` gives it that template, and makes text that spells a special token into it.
        """
        from subwordlab.adapting.export import transformers_folder

        transformers = import_extra("transformers", "models", "to_transformers")
        with transformers_folder(self, chat) as folder:
            return transformers.AutoTokenizer.from_pretrained(folder)

    def to_tiktoken(self) -> "Encoding":
        """Return a byte-level BPE as a `tiktoken.Encoding`."""
        from subwordlab.adapting.export import as_tiktoken

        ranks, settings = as_tiktoken(self)
        tiktoken = import_extra("tiktoken", "models", "to_tiktoken")
        return tiktoken.Encoding(mergeable_ranks=ranks, **settings)


def wrapped(tok: object) -> Tokenizer:
    """Return one of our tokenizers as it is, and a library's own object as one of ours."""
    return tok if isinstance(tok, Tokenizer) else Tokenizer(tok)


def open_model(
    content: bytes, name: str, path: Path | None = None, settings: Settings | None = None
) -> Tokenizer:
    """Return the tokenizer in a model file's bytes: a tokenizer.json, or SentencePiece's .model."""
    try:
        if content.lstrip().startswith(b"{"):
            native = tokenizers.Tokenizer.from_buffer(content)
            native.encode_special_tokens = True  # as `Tokenizer` wants it, which spares a copy
        else:
            native = SentencePieceProcessor()
            native.load_from_serialized_proto(content)
    except Exception as error:  # tokenizers raises a bare Exception
        raise LabError(
            f"{path or name} is damaged, or is no tokenizer file. "
            "Give a tokenizer .json or a SentencePiece .model, or train it again. "
            f"{model_files.LONE_FILES}"
        ) from error
    tokenizer = Tokenizer(native, name=name, path=path, settings=settings)
    tokenizer.sha256 = hashlib.sha256(content).hexdigest()
    return tokenizer


def steps_of(component: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Flatten a normaliser, pre-tokenizer or decoder of a tokenizer.json into its steps."""
    if not component:
        return []
    if component["type"] != "Sequence":
        return [component]
    (inner,) = (value for value in component.values() if isinstance(value, list))
    return [step for part in inner for step in steps_of(part)]


# Byte-level models follow GPT-2. It writes a printable byte as the letter of that number, and the
# others as U+0100 onwards. Its pattern is what `ByteLevel` cuts with, unless it is told not to.

_PRINTABLE, _SPARE = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}, count(0x100)
BYTE_LETTERS = "".join(chr(byte if byte in _PRINTABLE else next(_SPARE)) for byte in range(256))
_BYTE_OF_LETTER = {ord(letter): byte for byte, letter in enumerate(BYTE_LETTERS)}
GPT2_PATTERN = r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


def readable_piece(piece: bytes) -> str:
    text = piece.decode(errors="surrogateescape").replace(" ", SPACE)
    return re.sub("[\udc80-\udcff]", lambda stray: f"<0x{ord(stray[0]) - 0xDC00:X}>", text)
