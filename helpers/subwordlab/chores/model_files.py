"""What the two libraries' model files are made of."""

from functools import cache
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from tokenizers import decoders, normalizers

from subwordlab.pipeline import ESCAPES, SPACE, TextRules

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


def normalizer_for(rules: TextRules) -> normalizers.Sequence | None:
    """Return the normaliser that applies `rules` and then marks the spaces, if they ask."""
    steps = [getattr(normalizers, rules.form)()] if rules.form else []
    if rules.escapes:
        steps += [normalizers.Replace(*pair) for pair in ESCAPES.items()]
    if rules.lowercase:
        steps.append(normalizers.Lowercase())
    if rules.strip_accents:
        steps += [normalizers.NFD(), normalizers.StripAccents()]
    if rules.lowercase or rules.strip_accents:
        steps.append(normalizers.NFC())
    if rules.marks_spaces:
        steps += [normalizers.Prepend(SPACE), normalizers.Replace(" ", SPACE)]
    return normalizers.Sequence(steps) if steps else None


def decoding_steps(rules: TextRules | None) -> list[decoders.Decoder]:
    """Return the steps that turn pieces with `▁` and byte tokens back into text."""
    steps = [decoders.Replace(SPACE, " "), decoders.ByteFallback(), decoders.Fuse()]
    if rules and rules.escapes:
        steps += [decoders.Replace(escape, c) for c, escape in reversed(ESCAPES.items())]
    return steps
