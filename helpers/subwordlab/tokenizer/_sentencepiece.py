"""A SentencePiece model, and its `.model` file.

SentencePiece's own `sentencepiece_model_pb2` refuses any protobuf older than the one that built
it, Colab's among them. So we describe the few fields that we touch; protobuf keeps the rest.
"""

import unicodedata
from functools import cache, partial
from typing import Any, TypeAlias

import numpy as np
from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from sentencepiece import SentencePieceProcessor

from subwordlab.tokenizer._model import Model
from subwordlab.tokenizer._pipeline import ESCAPES, FORMS, SPACE, TextRules, unescaped
from subwordlab.tokenizer._spans import Span

_BEYOND = 0x30000  # no later character combines or decomposes
_ENDS_IN_DOUBT, _MARK, _RESPELT_MARK = 1, 2, 3


Message: TypeAlias = Any  # its class is made at run time, from the fields below
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # the kinds of piece
ALGORITHMS = {0: "unigram", 1: "unigram", 2: "bpe", 3: "word", 4: "char"}  # 0: left unset

_FIELDS = {
    "Piece": {"piece": (1, "string"), "score": (2, "float"), "type": (3, "int32")},
    "TrainerSpec": {
        "input": (1, "string[]"),
        "model_type": (3, "int32"),
        "num_threads": (16, "int32"),
        "byte_fallback": (35, "bool"),
    },
    "NormalizerSpec": {
        "name": (1, "string"),
        "precompiled_charsmap": (2, "bytes"),
        "add_dummy_prefix": (3, "bool"),
        "remove_extra_whitespaces": (4, "bool"),
        "escape_whitespaces": (5, "bool"),
    },
    "Model": {
        "pieces": (1, "Piece[]"),
        "trainer_spec": (2, "TrainerSpec"),
        "normalizer_spec": (3, "NormalizerSpec"),
        "denormalizer_spec": (5, "NormalizerSpec"),
    },
}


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


@cache
def _model_class() -> type[Message]:
    kinds = descriptor_pb2.FieldDescriptorProto
    file = descriptor_pb2.FileDescriptorProto(name="spm.proto", package="spm", syntax="proto2")
    for message_name, fields in _FIELDS.items():
        message = file.message_type.add(name=message_name)
        for name, (number, declared) in fields.items():
            kind = declared.removesuffix("[]")
            label = kinds.LABEL_OPTIONAL if kind == declared else kinds.LABEL_REPEATED
            field = message.field.add(name=name, number=number, label=label)
            if kind in _FIELDS:
                field.type, field.type_name = kinds.TYPE_MESSAGE, f".spm.{kind}"
            else:
                field.type = getattr(kinds, f"TYPE_{kind.upper()}")
            if message_name == "NormalizerSpec" and kind == "bool":
                field.default_value = "true"
            elif name == "type":
                field.default_value = str(NORMAL)
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("spm.Model"))


def parse_model(content: bytes) -> Message:
    """Return the model as a protobuf message; `SerializeToString` turns it back into bytes."""
    return _model_class().FromString(content)
