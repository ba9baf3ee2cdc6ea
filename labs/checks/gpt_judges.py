"""The judges of lab 12's class: models of the real library, and what each is asked."""

import inspect
import json
import shlex
import textwrap
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from subwordlab.chores.notes import only_notes
from subwordlab.chores.workspace import scratch_folder
from subwordlab.course.judge import Function


@dataclass(frozen=True, repr=False)
class _Model:
    """A tokenizer of the real library, and its parts in the order that the class takes them."""

    description: str
    native: Any
    parts: dict[str, Any]

    def __repr__(self) -> str:
        return self.description


@dataclass(frozen=True, repr=False)
class _Call:
    """A call of `encode` on a text, or of `decode` on a list of ids."""

    argument: str | list[int]
    allow_special: bool = False

    def __repr__(self) -> str:
        method = "encode" if isinstance(self.argument, str) else "decode"
        return f"{method}({self.argument!r}{', allow_special=True' * self.allow_special})"


def parts_of(native: Any, pattern: str) -> dict[str, Any]:
    """Take a byte-level BPE of the library apart, into the arguments of `GPTTokenizer`."""
    from subwordlab.tokenizer import Tokenizer

    model, saved = Tokenizer(native), json.loads(native.to_str())
    vocab = [model.token_bytes(i) for i in range(model.vocab_size)]
    bytes_of = dict(zip(model.vocab, vocab, strict=True))
    pairs = [(bytes_of[left], bytes_of[right]) for left, right in saved["model"]["merges"]]
    return {
        "pattern": pattern,
        "vocab": vocab,
        "ranks": {pair: rank for rank, pair in enumerate(pairs)},
        "specials": {token["content"]: token["id"] for token in saved["added_tokens"]},
        "nfc": saved["normalizer"] is not None,
    }


def _tiny_judges() -> tuple[_Model, _Model]:
    """Return two models whose ids can be worked out by hand, and that need no training."""
    from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

    from subwordlab.tokenizer import BYTE_LETTERS, GPT2_PATTERN

    def build(first: list[str], merges: list[tuple[str, str]], pattern: str) -> Any:
        pieces = [*first, *map("".join, merges)]
        native = Tokenizer(models.BPE({piece: i for i, piece in enumerate(pieces)}, merges))
        cut = pre_tokenizers.Split(Regex(pattern), "isolated")
        spell = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
        native.pre_tokenizer = pre_tokenizers.Sequence([cut, spell])
        native.decoder = decoders.ByteLevel()
        return native

    tiny = build([*BYTE_LETTERS], [("h", "e"), ("o", "n"), ("he", "r")], GPT2_PATTERN)
    tiny.add_special_tokens(["</s>"])
    at_spaces = r"\S+|\s"
    merges = [("Ġ", "a"), ("a", "!"), ("b", "a"), ("ba", "!"), ("!", "!")]
    second = build(["<s>", "<|end|>", *BYTE_LETTERS[2:]], merges, at_spaces)
    second.normalizer = normalizers.NFC()
    second.add_special_tokens(["<s>", "<|end|>"])
    return (
        _Model(
            "a tiny one, with nfc=False: a byte's id is its number, he is 256, on is 257, "
            "her is 258, and </s> is 259",
            tiny,
            parts_of(tiny, GPT2_PATTERN),
        ),
        _Model(
            "a tiny one, with nfc=True, that cuts only around spaces: a byte's id is its number, "
            "space+a, a+!, b+a, ba+! and !+! make 256 to 260, <s> is 0, and <|end|> is 1",
            second,
            parts_of(second, at_spaces),
        ),
    )


@cache
def judges() -> tuple[_Model, _Model]:
    """Return the model that the lab trains, and a copy of it with GPT-2's ways."""
    from tokenizers import Tokenizer, pre_tokenizers

    from subwordlab.reading.named import starter_sentences
    from subwordlab.tokenizer import GPT2_PATTERN
    from subwordlab.training import train

    starter, variant = starter_sentences(split="train"), "byte_bpe_huggingface"
    texts = [*starter["en"], *starter["ko"], *starter["bn"], inspect.getsource(textwrap)]
    with scratch_folder() as folder, only_notes(lambda note: False):
        trained = train(texts, variants=[variant], vocab_size=4000, normalization="nfc", out=folder)
    saved = trained[variant].native.to_str()
    pattern = json.loads(saved)["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"]
    ours = Tokenizer.from_str(saved)
    other = Tokenizer.from_str(json.dumps(json.loads(saved) | {"normalizer": None}))
    other.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    other.add_special_tokens(["<|endoftext|>"])
    return (
        _Model("the lab's our_parts", ours, parts_of(ours, pattern)),
        _Model(
            "our_parts, but with GPT-2's pattern, nfc=False, and <|endoftext|> as id 4000",
            other,
            parts_of(other, GPT2_PATTERN),
        ),
    )


def ask_the_library(model: _Model, call: _Call) -> Any:
    if not isinstance(call.argument, str):
        return model.native.decode(call.argument, skip_special_tokens=False)
    model.native.encode_special_tokens = not call.allow_special  # True encodes them as text
    return model.native.encode(call.argument).ids


def ask_the_class(answer: Function, model: _Model, call: _Call) -> Any:
    parts = [part.copy() if hasattr(part, "copy") else part for part in model.parts.values()]
    tokenizer = answer(*parts)
    try:
        return _make_the_call(tokenizer, call)
    except NotImplementedError as error:
        raise NotImplementedError(", ".join(_unwritten(tokenizer, error))) from error


def _unwritten(tokenizer: Any, first: NotImplementedError) -> list[str]:
    """Name the functions that still raise. One that only calls such a function is written."""
    errors = []
    for method, argument in [("encode_ordinary", "a"), ("encode", "a"), ("decode", [97])]:
        with suppress(Exception):  # any other fault is told when its turn comes
            try:
                getattr(tokenizer, method)(argument)
            except NotImplementedError as error:
                errors.append(error)
    names = (traceback.extract_tb(error.__traceback__)[-1].name for error in [*errors, first])
    return list(dict.fromkeys(names))


def _make_the_call(tokenizer: Any, call: _Call) -> Any:
    if not isinstance(call.argument, str):
        return tokenizer.decode(list(call.argument))
    if call.allow_special:
        return tokenizer.encode(call.argument, allow_special=True)
    with suppress(NotImplementedError):  # or else judge the one method that is written so far
        return tokenizer.encode(call.argument)
    return tokenizer.encode_ordinary(call.argument)


def _tiny_cases() -> Iterator[tuple[_Model, _Call]]:
    """Go through the methods in the order in which the lab asks for them."""
    tiny, second = _tiny_judges()
    letters = "\u1106\u116e\u11af"  # 물, not in its standard spelling
    for text in ["heron", "he ran", "물", "", " he\n", "\x00", letters]:
        yield tiny, _Call(text)
    for text in ["a!", " a", "ba!", "!!", "물", letters, "½"]:
        yield second, _Call(text)

    for text in ["a</s>b", "</s>"]:
        yield tiny, _Call(text)
    for text in ["a</s>b", "he", "</s> </s></s>"]:
        yield tiny, _Call(text, allow_special=True)
    for text in ["a<|end|>|", "<s>a", "<s>\u0338"]:
        yield second, _Call(text, allow_special=True)

    for ids in [[258, 257], [], [*"물".encode()], [97, 235, 172], [256, 259]]:
        yield tiny, _Call(ids)


def finish_line_cases() -> Iterator[tuple[_Model, _Call]]:
    """Train a real model only for an answer that the tiny ones find no fault in."""
    from subwordlab.reading.named import starter_sentences

    yield from _tiny_cases()

    ours, other = judges()
    short = [
        "the",
        "the river",
        "",
        "It's 2024!",
        "물",
        "নদীর ধারে",
        "a  b\n\n",
        "if x:\n    y = 1\n",
    ]
    short += ["🦖", "\u1106\u116e\u11af", "ল\u09c7\u09beক", "a</s>b", "</s>"]
    real = [text for rows in starter_sentences(split="heldout").values() for text in rows[:15]]
    real += inspect.getsource(shlex).split("\n\n")[:8]
    for model in (ours, other):
        for text in short + real:
            yield model, _Call(text)
    for text in ["a</s>b", "</s>", "no marks", "<s>물</s></s> নদী <pad>", "</s", "</s>\u0338"]:
        yield ours, _Call(text, allow_special=True)
    yield other, _Call("The end.<|endoftext|> 끝 | endoftext", allow_special=True)

    dinosaur = ask_the_library(ours, _Call("a🦖"))
    river = ask_the_library(ours, _Call("the river"))
    for ids in [river, river[:0], dinosaur, dinosaur[:-1]]:
        yield ours, _Call(ids)
    yield ours, _Call([*dinosaur[2:], 1, *dinosaur])
    for text in real[::5]:
        yield other, _Call(ask_the_library(other, _Call(text))[1:-1])
