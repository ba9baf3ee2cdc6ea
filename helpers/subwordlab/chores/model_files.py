"""What model files are made of: SentencePiece's .model, a tokenizer.json, and its settings."""

import re
import unicodedata
from functools import cache
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, message_factory, text_format
from tokenizers import decoders, normalizers

from subwordlab.pipeline import ESCAPES, SPACE, Form, TextRules, in_form

LONE_FILES = (
    "A vocab.json, merges.txt, vocab.txt or tiktoken file lacks the rules that split a text. "
    "If the model's config.json lies beside it, transformers writes a tokenizer.json: "
    "AutoTokenizer.from_pretrained(folder).save_pretrained(folder)."
)

# A .model file is a protobuf message. SentencePiece's own `sentencepiece_model_pb2` refuses any
# protobuf older than the one that built it, Colab's among them. So we describe the few fields that
# we touch, in protobuf's own text format, and protobuf keeps the rest as it is.

Message: TypeAlias = Any  # its class is made at run time, from the fields below
NORMAL, UNKNOWN, CONTROL, USER_DEFINED, UNUSED, BYTE = range(1, 7)  # the kinds of piece
ALGORITHMS = ("unigram", "unigram", "bpe", "word", "char")  # by `model_type`; 0 is left unset

_DESCRIPTOR = """
name: "spm.proto"
message_type {
  name: "Piece"
  field { number: 1 name: "piece" type: TYPE_STRING }
  field { number: 2 name: "score" type: TYPE_FLOAT }
  field { number: 3 name: "type" type: TYPE_INT32 default_value: "1" }  # NORMAL
}
message_type {
  name: "TrainerSpec"
  field { number: 1 name: "input" type: TYPE_STRING label: LABEL_REPEATED }
  field { number: 3 name: "model_type" type: TYPE_INT32 }
  field { number: 22 name: "split_by_whitespace" type: TYPE_BOOL }
  field { number: 35 name: "byte_fallback" type: TYPE_BOOL }
}
message_type {
  name: "NormalizerSpec"
  field { number: 1 name: "name" type: TYPE_STRING }
  field { number: 2 name: "precompiled_charsmap" type: TYPE_BYTES }
  field { number: 3 name: "add_dummy_prefix" type: TYPE_BOOL default_value: "true" }
  field { number: 4 name: "remove_extra_whitespaces" type: TYPE_BOOL default_value: "true" }
  field { number: 5 name: "escape_whitespaces" type: TYPE_BOOL default_value: "true" }
}
message_type {
  name: "Model"
  field { number: 1 name: "pieces" type: TYPE_MESSAGE type_name: "Piece" label: LABEL_REPEATED }
  field { number: 2 name: "trainer_spec" type: TYPE_MESSAGE type_name: "TrainerSpec" }
  field { number: 3 name: "normalizer_spec" type: TYPE_MESSAGE type_name: "NormalizerSpec" }
  field { number: 5 name: "denormalizer_spec" type: TYPE_MESSAGE type_name: "NormalizerSpec" }
}
"""
_SCHEMA = text_format.Parse(_DESCRIPTOR, descriptor_pb2.FileDescriptorProto())
# It takes a file's bytes, and the message's `SerializeToString` gives them back.
parse_model = message_factory.GetMessages([_SCHEMA])["Model"].FromString


def merges_of(model: Message) -> list[tuple[str, str]]:
    """SentencePiece keeps no merges: it joins any two neighbours that spell a piece, best first."""
    scores = {piece.piece: piece.score for piece in model.pieces if piece.type == NORMAL}
    return [
        (piece[:place], piece[place:])
        for piece in sorted(scores, key=lambda piece: -scores[piece])
        for place in range(1, len(piece))
        if piece[:place] in scores and piece[place:] in scores
    ]


def normalize_for_table(form: Form, texts: list[str]) -> list[str]:
    """Return the texts, in a normal form wherever a .model file's table might not get there.

    Python's NFC adds half to the time that Bengali takes to encode, and few texts need it.
    """
    needs_python = _beyond_table().search
    return [in_form(form, text) if form != "NFC" or needs_python(text) else text for text in texts]


@cache
def _beyond_table() -> re.Pattern[str]:
    """A table of replacements falls short where a mark follows another, or one inside a letter."""
    characters = list(map(chr, range(0x80, 0x10000)))
    marks = "".join(filter(unicodedata.combining, characters))
    composed = "".join(c for c in characters if not unicodedata.is_normalized("NFD", c))
    # The seven marks that NFC respells, and all rare characters, which are slow to tell apart.
    always = "\u0340\u0341\u0343\u0344\u0f73\u0f75\u0f81\U00010000-\U0010ffff"
    return re.compile(f"[{marks}{always}](?:(?<=[{always}])|(?<=[{marks}{composed}].))")


# A tokenizer.json holds our text pipeline as steps.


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


# Beside a tokenizer.json, transformers keeps the tokens' roles, a chat template and some limits.

Settings = dict[str, Any]
_KEPT = [
    *(f"{role}_token" for role in ("unk", "bos", "eos", "pad", "sep", "cls", "mask")),
    "chat_template",
    "model_max_length",
    "model_input_names",
    "padding_side",
    "truncation_side",
    "split_special_tokens",
    "clean_up_tokenization_spaces",
    "add_prefix_space",
    # Whisper's
    "language",
    "task",
    "predict_timestamps",
    "processor_class",
]


def settings_of(fast: Any) -> Settings:
    """Return the settings of one of transformers' tokenizers."""
    given = {name: value for name in _KEPT if (value := getattr(fast, name, None)) is not None}
    return kept_settings(given)


def kept_settings(given: Settings) -> Settings:
    """Return the settings that an export passes on, in the form that its file holds them."""
    kept = {name: value for name, value in given.items() if name in _KEPT}
    for name, value in kept.items():
        if name == "chat_template" and isinstance(value, dict):  # several, by name
            kept[name] = [{"name": key, "template": text} for key, text in value.items()]
        elif isinstance(value, dict):  # a token, with options
            kept[name] = value["content"]
    return kept
