"""What transformers keeps beside a tokenizer.json: tokens' roles, a chat template, limits."""

import hashlib
import json
import math
import operator
import os
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, partial
from itertools import accumulate, count, groupby, pairwise
from numbers import Real
from operator import itemgetter
from pathlib import Path
from random import Random
from typing import TYPE_CHECKING, Any, overload

import numpy as np
import tokenizers
from sentencepiece import SentencePieceProcessor

from subwordlab.chores.model_files import ALGORITHMS, BYTE, CONTROL, NORMAL, UNKNOWN, parse_model
from subwordlab.chores.notes import LabError, require_count, require_text, warn
from subwordlab.chores.spans import Span, into_original, spelt_at
from subwordlab.chores.workspace import StrPath, read_file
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

Settings = dict[str, Any]

CONFIG, _OLD_ROLES, _TEMPLATE = SETTINGS_FILES = (
    "tokenizer_config.json",
    "special_tokens_map.json",
    "chat_template.jinja",
)
MORE_TEMPLATES = "additional_chat_templates/*.jinja"
_ROLES = [f"{role}_token" for role in ("unk", "bos", "eos", "pad", "sep", "cls", "mask")]
_OTHERS = [
    *("chat_template", "model_max_length", "model_input_names", "padding_side", "truncation_side"),
    *("split_special_tokens", "clean_up_tokenization_spaces", "add_prefix_space"),
    *("language", "task", "predict_timestamps", "processor_class"),  # Whisper's
]


def settings_in(folder: Path) -> Settings | None:
    """Return the settings in a model's folder, or None if it has no file of them."""
    files = [folder / name for name in (_OLD_ROLES, CONFIG, _TEMPLATE) if (folder / name).is_file()]
    found: Settings = {}
    templates = {}
    files += sorted(folder.glob(MORE_TEMPLATES))
    for file in files:
        try:
            text = read_file(file).decode("utf-8-sig")
            if file.suffix == ".jinja":
                templates["default" if file.name == _TEMPLATE else file.stem] = text
                given = {"chat_template": text if list(templates) == ["default"] else templates}
            else:
                given = json.loads(text)
            found |= {k: v for k, v in _kept(given).items() if v is not None or k not in found}
        except (ValueError, TypeError, KeyError) as error:
            raise LabError(
                f"{file} is damaged. Download it again, or move it away to load the model without."
            ) from error
    return found if files else None


def settings_of(fast: Any) -> Settings:
    """Return the settings of one of transformers' tokenizers."""
    given = {name: getattr(fast, name, None) for name in _OTHERS} | fast.special_tokens_map
    return _kept({name: value for name, value in given.items() if value is not None})


def _kept(given: Settings) -> Settings:
    kept = {name: value for name, value in dict(given).items() if name in _ROLES + _OTHERS}
    if isinstance(named := kept.get("chat_template"), dict):  # a file holds several as a list
        kept["chat_template"] = [{"name": name, "template": text} for name, text in named.items()]
    return kept | {r: kept[r]["content"] for r in _ROLES if isinstance(kept.get(r), dict)}


# What `Tokenizer` needs from each library, under the same names.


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


# A Hugging Face model, and our text pipeline as the steps of a tokenizer.json.


SPACE_MARKING: list[dict[str, Any]] = [
    {"type": "Prepend", "prepend": SPACE},
    {"type": "Replace", "pattern": {"String": " "}, "content": SPACE},
]
# What a ByteLevel pre-tokenizer cuts with, unless it is told not to.
GPT2_PATTERN = r"'(?:[stmd]|re|ve|ll)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
_FIRST_PROCESS = os.getpid()
_USUAL_NAMES = {
    "unk": ("<unk>", "[UNK]"),
    "bos": ("<s>", "[CLS]", "<bos>", "<|begin_of_text|>", "<|endoftext|>"),
    "eos": ("</s>", "[SEP]", "<eos>", "<|end_of_text|>", "<|endoftext|>"),
    "pad": ("<pad>", "[PAD]"),
}


def _byte_letters() -> str:
    """GPT-2 writes a printable byte as itself, and the others as U+0100 onwards."""
    printable, spare = {*range(0x21, 0x7F), *range(0xA1, 0xAD), *range(0xAE, 0x100)}, count(0x100)
    return "".join(chr(byte if byte in printable else next(spare)) for byte in range(256))


BYTE_LETTERS = _byte_letters()
_BYTE_OF_LETTER = {letter: byte for byte, letter in enumerate(BYTE_LETTERS)}


def steps_of(component: dict[str, Any] | None) -> list[dict[str, Any]]:
    """Flatten a normaliser, pre-tokenizer or decoder of a tokenizer.json into its steps."""
    if not component:
        return []
    if component["type"] != "Sequence":
        return [component]
    (inner,) = (value for value in component.values() if isinstance(value, list))
    return [step for part in inner for step in steps_of(part)]


def parse_json_model(description: str) -> tokenizers.Tokenizer:
    """Return the library's tokenizer for a tokenizer.json, set to encode a text whole, as text."""
    native = tokenizers.Tokenizer.from_str(description)
    native.encode_special_tokens = True  # text that spells a special token stays text
    native.no_padding()
    native.no_truncation()
    if dropout := getattr(native.model, "dropout", None):
        warn(
            f"This BPE was saved with dropout {dropout:.2g}. Using its plain, repeatable encoding."
        )
        native.model.dropout = None
    return native


class HuggingFaceModel(Model):
    """A `tokenizers.Tokenizer`."""

    library = "huggingface"

    def __init__(self, native: tokenizers.Tokenizer) -> None:
        description = native.to_str()
        altered = native.padding or native.truncation or getattr(native.model, "dropout", None)
        if altered or not native.encode_special_tokens:
            native = parse_json_model(description)  # the caller's object keeps its settings
        self.native = native
        spec = json.loads(description)
        model, cutters = spec["model"], steps_of(spec["pre_tokenizer"])
        self.algorithm = model["type"].lower().removesuffix("level")
        steps = [step["type"] for step in steps_of(spec["normalizer"])]
        form = steps[0] if steps[:1] in (["NFC"], ["NFKC"]) else None
        escapes = any(s.get("content") == ESCAPES[SPACE] for s in steps_of(spec["normalizer"]))
        our_rule = any(JOINERS in s.get("pattern", {}).get("Regex", "") for s in cutters)
        adds_space = "Prepend" in steps or any(s["type"] == "Metaspace" for s in cutters)
        self.byte_level = any(s["type"] == "ByteLevel" for s in cutters + steps_of(spec["decoder"]))
        ours = our_rule and (adds_space or self.byte_level)
        changes = ("Lowercase" in steps, "StripAccents" in steps, escapes)
        self.rules = TextRules(form, *changes, marks_spaces=adds_space) if ours else None
        self.word_prefix = model.get("continuing_subword_prefix") or ""
        self.word_suffix = model.get("end_of_word_suffix") or ""
        self._drops_unknown = self.algorithm == "bpe" and not (
            model["unk_token"] or self.byte_level
        )
        self._added = {token["id"] for token in spec["added_tokens"]}
        size = max(native.get_vocab().values(), default=-1) + 1
        self.vocab = [native.id_to_token(i) or "" for i in range(size)]
        self.scores = None
        if self.algorithm == "unigram":
            self.scores = [score for _, score in model["vocab"]]
            self.scores += [0.0] * (size - len(self.scores))
        special = {t["content"]: t["id"] for t in spec["added_tokens"] if t["special"]}
        self.roles = {
            role: next((special[name] for name in names if name in special), None)
            for role, names in _USUAL_NAMES.items()
        }
        if model.get("unk_token"):
            self.roles["unk"] = native.token_to_id(model["unk_token"])
        elif model.get("unk_id") is not None:
            self.roles["unk"] = model["unk_id"]
        self.special_ids = frozenset(
            i for i in [*special.values(), self.roles["unk"]] if i is not None
        )
        fallback = BYTE_TOKENS if model.get("byte_fallback") else ()
        self.byte_ids = frozenset(map(native.token_to_id, fallback)) - {None}

    def encode(self, text: str) -> list[int]:
        return self.native.encode(self.in_form(text), add_special_tokens=False).ids

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        if os.getpid() != _FIRST_PROCESS:  # a fork has the library's pool, but none of its threads
            return list(map(self.encode, texts))
        prepared = list(map(self.in_form, texts))
        return [e.ids for e in self.native.encode_batch_fast(prepared, add_special_tokens=False)]

    def encode_with_spans(self, text: str) -> tuple[list[int], list[Span]]:
        encoding = self.native.encode(self.in_form(text), add_special_tokens=False)
        ids, spans = encoding.ids, encoding.offsets
        if self._drops_unknown:  # after a character that it drops, the library's spans lag behind
            spans = spelt_at(
                [self._without_affixes(i).replace(SPACE, "") for i in ids], spans, text
            )
        if self.rules and ids and self.vocab[ids[0]] == SPACE:
            spans[0] = (0, 0)  # the added space is no part of the text
        # Unigram gives all the bytes of a run of unknown characters the span of the whole run.
        byte_spans = [
            span if i in self.byte_ids else None for i, span in zip(ids, spans, strict=True)
        ]
        for span, group in groupby(range(len(ids)), byte_spans.__getitem__):
            if span and span[1] - span[0] > 1:
                run = list(group)
                ends = list(accumulate(self.vocab[ids[i]][3] not in "89AB" for i in run))
                if ends[-1] == span[1] - span[0]:  # 0x80 to 0xBF continue a character
                    spans[run[0] : run[-1] + 1] = [(span[0] + n - 1, span[0] + n) for n in ends]
        return ids, spans

    def decode(self, ids: list[int]) -> str:
        return self.native.decode(ids, skip_special_tokens=False)

    def chunks(self, text: str) -> list[str]:
        if self.native.normalizer:
            text = self.native.normalizer.normalize_str(text)
        if self.native.pre_tokenizer:
            return [chunk for chunk, _ in self.native.pre_tokenizer.pre_tokenize_str(text)]
        return [text]

    def words(self, text: str) -> list[list[int]]:
        encoding = self.native.encode(self.in_form(text), add_special_tokens=False)
        tokens = zip(encoding.word_ids, encoding.ids, strict=True)
        return [[i for _, i in word] for _, word in groupby(tokens, itemgetter(0))]

    def merges(self) -> list[tuple[str, str]]:
        return list(map(tuple, json.loads(self.native.to_str())["model"].get("merges", ())))

    def _piece_bytes(self, token_id: int) -> bytes:
        piece, table = self._without_affixes(token_id), _BYTE_OF_LETTER
        if self.byte_level and token_id not in self._added and set(piece) <= table.keys():
            return bytes(table[character] for character in piece)
        return piece.replace(SPACE, " ").encode()

    def _without_affixes(self, token_id: int) -> str:
        piece = self.vocab[token_id]
        return piece.removeprefix(self.word_prefix).removesuffix(self.word_suffix) or piece


# A SentencePiece model, and its `.model` file.
#
# SentencePiece's own `sentencepiece_model_pb2` refuses any protobuf older than the one that built
# it, Colab's among them. So we describe the few fields that we touch; protobuf keeps the rest.


_BEYOND = 0x30000  # no later character combines or decomposes
_ENDS_IN_DOUBT, _MARK, _RESPELT_MARK = 1, 2, 3


class SentencePieceModel(Model):
    """A `sentencepiece.SentencePieceProcessor`. `file` is its parsed `.model` file."""

    library = "spm"

    def __init__(self, native: SentencePieceProcessor) -> None:
        # A copy, since the caller's may be set to sample, or to add tokens around a text.
        content = native.serialized_model_proto()
        self.native, self.file = SentencePieceProcessor(model_proto=content), parse_model(content)
        self.algorithm = ALGORITHMS[self.file.trainer_spec.model_type]
        maker, _, form = self.file.normalizer_spec.name.partition("_")
        # The file holds our rules as a compiled table, so ask what the table does.
        changes = ("A" not in native.normalize("A"), "é" not in native.normalize("é"))
        escapes = ESCAPES[SPACE] in native.normalize(SPACE)
        self.rules = TextRules(FORMS[form], *changes, escapes) if maker == "subwordlab" else None
        self.vocab = [piece.piece for piece in self.file.pieces]
        self.scores = [piece.score for piece in self.file.pieces]
        found = {role: getattr(native, f"{role}_id")() for role in ("unk", "bos", "eos", "pad")}
        self.roles = {role: i if i >= 0 else None for role, i in found.items()}
        kinds = [piece.type for piece in self.file.pieces]
        special = (UNKNOWN, CONTROL)
        self.special_ids = frozenset(i for i, kind in enumerate(kinds) if kind in special)
        self.byte_ids = frozenset(i for i, kind in enumerate(kinds) if kind == BYTE)

    def encode(self, text: str) -> list[int]:
        return self.native.encode(self.in_form(text), return_type=int)

    def encode_many(self, texts: list[str]) -> list[list[int]]:
        nfc = self.rules and self.rules.form == "NFC"
        prepared = _nfc_beyond_table(texts) if nfc else list(map(self.in_form, texts))
        return self.native.encode(prepared, return_type=int)

    def encode_with_spans(self, text: str) -> tuple[list[int], list[Span]]:
        encoding = self.native.encode(self.in_form(text), return_type="offset_mapping")
        ids, spans = encoding["ids"], [(start, end) for start, end in encoding["offsets"]]
        # The library gives a character's whole span to its last token, and none to the others.
        for i in reversed(range(len(ids) - 1)):
            if spans[i][0] == spans[i][1] and (i > 0 or self.vocab[ids[i]] != SPACE):
                spans[i] = (spans[i][0], max(spans[i][0], spans[i + 1][1]))
        return ids, spans

    def decode(self, ids: list[int]) -> str:
        if self.special_ids.isdisjoint(ids):
            return self.native.decode(ids)
        # The library hides control tokens and draws the unknown one as ⁇. Spell them instead.
        text = b"".join(map(self.token_bytes, ids)).decode(errors="replace").removeprefix(" ")
        return unescaped(text) if self.rules and self.rules.escapes else text

    def chunks(self, text: str) -> list[str]:
        return [self.native.normalize(text).replace(" ", SPACE)]

    def words(self, text: str) -> list[list[int]]:
        words: list[list[int]] = []
        for i in self.encode(text):
            if not words or self.vocab[i].startswith(SPACE):
                words.append([])
            words[-1].append(i)
        return words

    def merges(self) -> list[tuple[str, str]]:
        """The library keeps none: it joins any two neighbours that spell a piece, best first."""
        scores = {piece.piece: piece.score for piece in self.file.pieces if piece.type == NORMAL}
        return [
            (piece[:place], piece[place:])
            for piece in sorted(scores, key=lambda piece: -scores[piece])
            for place in range(1, len(piece))
            if self.algorithm == "bpe" and piece[:place] in scores and piece[place:] in scores
        ]


@cache
def _kinds() -> np.ndarray:
    kinds = np.zeros(_BEYOND + 1, np.uint8)
    characters = list(map(chr, range(_BEYOND)))
    is_whole = np.fromiter(map(partial(unicodedata.is_normalized, "NFD"), characters), bool)
    is_mark = np.fromiter(map(unicodedata.combining, characters), bool)
    for code in np.flatnonzero(is_mark | ~is_whole).tolist():
        parts = unicodedata.normalize("NFD", chr(code))
        if unicodedata.combining(parts[0]):
            kinds[code] = _MARK if parts == chr(code) else _RESPELT_MARK
        elif unicodedata.combining(parts[-1]) or not unicodedata.is_normalized("NFC", chr(code)):
            kinds[code] = _ENDS_IN_DOUBT
    return kinds


def _nfc_beyond_table(texts: list[str]) -> list[str]:
    """Return the texts, in NFC wherever a table of replacements might not get there.

    Python's NFC on Bengali takes as long as the encoding itself. The table in the model does the
    same work, except where one mark meets another, or is itself respelt. Only such texts need
    Python's.
    """
    prepared = list(texts)
    for start in range(0, len(texts), 200):
        group = texts[start : start + 200]
        codes = np.frombuffer("".join(group).encode("utf-32-le"), np.uint32)
        kinds = _kinds().take(codes, mode="clip")
        before_marks = np.flatnonzero(kinds[1:] == _MARK)
        meetings = before_marks[kinds[before_marks] > 0] + 1
        places = np.concatenate([meetings, np.flatnonzero(kinds == _RESPELT_MARK)])
        if len(places):
            ends = np.cumsum(list(map(len, group)))
            for number in set(ends.searchsorted(places, "right").tolist()):
                prepared[start + number] = unicodedata.normalize("NFC", group[number])
    return prepared


# Cut a text at random: BPE dropout, and Unigram sampling.
#
# Both libraries can, but neither takes a seed for a call, so a run could not be repeated.


_MOST_TOKENS = 32  # cut again at once; the time grows with the square of a word's length


def check_sampling(model: Model, name: str, sample: float | None, seed: int | None) -> None:
    """Refuse a `sample` or a `seed` that cannot be used."""
    if seed is not None:
        require_count("seed", seed, least=0)
    if sample is None:
        return
    if isinstance(sample, bool) or not isinstance(sample, Real) or not 0 <= float(sample) <= 1:
        raise LabError(f"sample is {sample!r}. Give a number from 0 to 1, such as 0.1.")
    has_affixes = model.word_prefix or model.word_suffix
    if sample and (model.algorithm not in ("bpe", "unigram") or has_affixes):
        raise LabError(
            f"Cannot sample from {name}. Leave out sample, or use a Unigram model "
            "or a BPE whose pieces have no affix such as </w>."
        )


def sampled(model: Model, text: str, sample: float, chance: Random) -> list[int]:
    """Return other ids for the same text. Special tokens, bytes and a user's symbols stay whole."""
    cut, ids = _drop_merges if model.algorithm == "bpe" else _draw_path, list[int]()
    for word in model.words(text):
        for is_ordinary, group in groupby(word, lambda i: model.vocab[i] in model.ordinary):
            run = list(group)
            if not is_ordinary:
                ids += run
                continue
            for start in range(0, len(run), _MOST_TOKENS):
                letters = "".join(model.vocab[i] for i in run[start : start + _MOST_TOKENS])
                ids += [model.ordinary[piece] for piece in cut(model, letters, sample, chance)]
    return ids


def _drop_merges(model: Model, word: str, dropout: float, chance: Random) -> list[str]:
    """At each step, pass over each possible merge by chance, and make the best that is left."""
    pieces, ranks = list(word), model.ranks
    while left := [
        (ranks[pair], place)
        for place, pair in enumerate(pairwise(pieces))
        if pair in ranks and chance.random() >= dropout
    ]:
        _, place = min(left)
        pieces[place : place + 2] = [pieces[place] + pieces[place + 1]]
    return pieces


def _draw_path(model: Model, word: str, alpha: float, chance: Random) -> list[str]:
    """Draw a cut in proportion to its probability to the power of `alpha`, from the end back."""
    scores, totals, ways = model.scores or [], [0.0], [dict[int, float]()]
    for end in range(1, len(word) + 1):
        logs = {
            start: totals[start] + alpha * scores[i]
            for start in range(end)
            if totals[start] > -math.inf and (i := model.ordinary.get(word[start:end])) is not None
        }
        most = max(logs.values(), default=-math.inf)
        ways.append({start: math.exp(log - most) for start, log in logs.items()})
        totals.append(most + math.log(sum(ways[end].values()) or 1))
    pieces, end = [], len(word)
    while end:
        (start,) = chance.choices(list(ways[end]), list(ways[end].values()))
        pieces.append(word[start:end])
        end = start
    return pieces[::-1]


# `Tokenizer`: the same calls for a model of either library.


class Tokenizer:
    """A trained tokenizer of either library.

    `train` and `load_tokenizer` make one. You can also wrap a `tokenizers.Tokenizer` or a
    `SentencePieceProcessor` of your own, to measure it or to show it beside others.
    """

    def __init__(
        self,
        native: Any,
        *,
        name: str | None = None,
        path: StrPath | None = None,
        settings: Settings | None = None,
    ):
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
        self.hub_name: str | None = None
        self.sha256 = ""  # of its file when it was opened; a later run may put another model there
        if settings is not None:
            self._model.adopt(settings)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._model, name)

    def __repr__(self) -> str:
        return f"<Tokenizer {self.name}: {self.vocab_size:,} pieces>"

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Tokenizer, name=self.name, path=self.path, settings=self.settings), (
            self.native,
        )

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
        from subwordlab.adapting.export import transformers_tokenizer

        return transformers_tokenizer(self, chat)

    def to_tiktoken(self) -> "Encoding":
        """Return a byte-level BPE as a `tiktoken.Encoding`."""
        from subwordlab.adapting.export import tiktoken_encoding

        return tiktoken_encoding(self)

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


def open_model(content: bytes, name: str, path: Path | None = None) -> Tokenizer:
    """Return the tokenizer in a model file's bytes: a tokenizer.json, or SentencePiece's .model."""
    if content.startswith(b"{"):
        native = parse_json_model(content.decode())
    else:
        native = SentencePieceProcessor(model_proto=content)
    tokenizer = Tokenizer(native, name=name, path=path)
    tokenizer.sha256 = hashlib.sha256(content).hexdigest()
    return tokenizer
