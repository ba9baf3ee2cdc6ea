"""A Hugging Face model, and our text pipeline as the steps of a tokenizer.json."""

import json
import os
from itertools import accumulate, count, groupby
from operator import itemgetter
from typing import Any

import tokenizers
from tokenizers import decoders, normalizers

from subwordlab._base import warn
from subwordlab.tokenizer._model import Model
from subwordlab.tokenizer._pipeline import BYTE_TOKENS, ESCAPES, JOINERS, SPACE, TextRules
from subwordlab.tokenizer._spans import Span, spelt_at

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
