"""Plausible wrong versions of lab 12's class, and what to say of each."""

import re
import unicodedata
from typing import Any, Literal

import regex

from subwordlab.course.judge import Mistake

from .gpt import GPTTokenizer


class _NeverNormalises(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        self.nfc = False
        return super().encode_ordinary(text)


class _AlwaysNormalises(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        self.nfc = True
        return super().encode_ordinary(text)


class _NormalisesFirst(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        whole = unicodedata.normalize("NFC", text) if self.nfc else text
        return super().encode(whole, allow_special)


class _HasNoChunks(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        self.pattern = r"[\s\S]+"
        return super().encode_ordinary(text)


class _KeepsOnePattern(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        from subwordlab.tokenizer import GPT2_PATTERN

        self.pattern = GPT2_PATTERN
        return super().encode_ordinary(text)


class _UsesRe(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        raise re.error(r"bad escape \p")


class _UsesNFD(GPTTokenizer):
    form: Literal["NFD", "NFKC"] = "NFD"

    def encode_ordinary(self, text: str) -> list[int]:
        text = unicodedata.normalize(self.form, text) if self.nfc else text
        self.nfc = False
        return super().encode_ordinary(text)


class _UsesNFKC(_UsesNFD):
    form = "NFKC"


class _StopsAfterAChunk(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        return super().encode_ordinary("".join(regex.findall(self.pattern, text)[:1]))


class _LooksUpWholeChunks(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        whole = self.ids.get(text.encode())
        return super().encode_ordinary(text) if whole is None or " " in text else [whole]


class _LooksUpText(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        raise KeyError(text)


class _ForgetsSelf(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        raise NameError("name 'encode_ordinary' is not defined")


class _AddsSelf(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        raise AttributeError("'GPTTokenizer' object has no attribute 'merge_by_rank'")


class _MixesTypes(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[int]:
        raise TypeError("list indices must be integers or slices, not bytes")


class _LooksUpSpecialsAsTokens(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        if allow_special:
            raise KeyError(text)
        return self.encode_ordinary(text)


class _JoinsAsText(GPTTokenizer):
    def decode(self, ids: list[int]) -> str:
        raise TypeError("sequence item 0: expected str instance, bytes found")


class _ReturnsTokens(GPTTokenizer):
    def encode_ordinary(self, text: str) -> list[Any]:
        return [self.vocab[i] for i in super().encode_ordinary(text)]


class _NestsTheIds(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[Any]:
        return [self.encode_ordinary(chunk) for chunk in regex.findall(self.pattern, text)]


class _AlwaysAllows(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        return super().encode(text, allow_special=True)


class _AllowsOneAlone(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        return super().encode(text, allow_special or text in self.specials)


class _NeverAllows(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        return self.encode_ordinary(text)


class _ExtendsByAnId(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        if allow_special:
            raise TypeError("'int' object is not iterable")
        return self.encode_ordinary(text)


class _RepeatsTheText(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        ids = []
        for stretch in self.split_at_specials(text) if allow_special else [text]:
            is_special = allow_special and stretch in self.specials
            ids += [self.specials[stretch]] if is_special else self.encode_ordinary(text)
        return ids


class _TakesZeroForFalse(GPTTokenizer):
    def encode(self, text: str, allow_special: bool = False) -> list[int]:
        self.specials = {token: i for token, i in self.specials.items() if i}
        return super().encode(text, allow_special)


class _ReturnsBytes(GPTTokenizer):
    def decode(self, ids: list[int]) -> Any:
        return b"".join(self.vocab[i] for i in ids)


class _DecodesEachToken(GPTTokenizer):
    def decode(self, ids: list[int]) -> str:
        return "".join(self.vocab[i].decode("utf-8", errors="replace") for i in ids)


class _DecodesStrictly(GPTTokenizer):
    def decode(self, ids: list[int]) -> str:
        return b"".join(self.vocab[i] for i in ids).decode("utf-8")


class _DropsTheBroken(GPTTokenizer):
    def decode(self, ids: list[int]) -> str:
        return b"".join(self.vocab[i] for i in ids).decode("utf-8", errors="ignore")


def _some_are_missing(got: Any, expected: Any) -> bool:
    rest = iter(expected)
    return isinstance(got, list) and len(got) < len(expected) and all(i in rest for i in got)


MISTAKES = [
    Mistake(
        _LooksUpText,
        "The keys of `self.ids` are tokens, as bytes: not strings, numbers or whole "
        "chunks. Look up each token that `merge_by_rank` returns.",
    ),
    Mistake(
        _ForgetsSelf,
        "The class's own parts and methods need `self.` before them, as in "
        "`self.encode_ordinary(text)`. If the name is from a cell above, run that cell.",
    ),
    Mistake(
        _AddsSelf,
        "`self.` goes only before what the class holds, and `merge_by_rank` is outside "
        "it. If that is not the trouble: a string has `.encode`, and bytes have `.decode`.",
    ),
    Mistake(
        _MixesTypes,
        'Follow the types. A chunk is a string until you call `.encode("utf-8")`. '
        "`merge_by_rank` takes those bytes and `self.ranks`, and returns tokens (or "
        "`None`, if it is still blank). `self.ids`, not `self.vocab`, gives a token's id.",
    ),
    Mistake(
        _LooksUpSpecialsAsTokens,
        "A special token's id is in `self.specials`, under its string. Any other stretch "
        "goes to `self.encode_ordinary`.",
    ),
    Mistake(
        _JoinsAsText,
        '`self.vocab[i]` is bytes, which join only to other bytes. Start from `b""`, not '
        '`""`, and decode at the end.',
    ),
    Mistake(
        _ReturnsTokens,
        "These are the tokens. Look each one up in `self.ids`, and return the ids.",
        when=lambda got, expected: isinstance(got[0], bytes),
    ),
    Mistake(
        _NestsTheIds,
        "Return one flat list: `extend` adds a list's items, `append` the list itself.",
        when=lambda got, expected: any(isinstance(item, list) for item in got),
    ),
    Mistake(
        _NeverNormalises,
        "This text looks ordinary, but is not stored in its standard spelling. If "
        '`self.nfc` is true, start with `text = unicodedata.normalize("NFC", text)`.',
    ),
    Mistake(_AlwaysNormalises, "GPT-2 does not normalise. Do so only if `self.nfc`."),
    Mistake(
        _HasNoChunks,
        "A merge crossed the edge of a chunk. Cut the text with `self.pattern`, and "
        "merge each chunk by itself.",
    ),
    Mistake(
        _KeepsOnePattern,
        "You cut with GPT-2's pattern, but this model has its own: use `self.pattern`.",
    ),
    Mistake(
        _AlwaysAllows,
        "Without `allow_special`, text that spells a special token is ordinary text.",
    ),
    Mistake(
        _AllowsOneAlone,
        "The whole text spells a special token, but `allow_special` is false. Look in "
        "`self.specials` only when it is true.",
    ),
    Mistake(
        _NeverAllows,
        "With `allow_special`, cut the special tokens out first, with "
        "`self.split_at_specials`. Otherwise the split pattern tears them apart.",
    ),
    Mistake(
        _NormalisesFirst,
        "NFC joined the token's `>` to the mark after it. Cut the special tokens out "
        "first, and normalise in `encode_ordinary`.",
    ),
    Mistake(
        _DecodesEachToken,
        "One character can lie in several tokens. Join all the bytes, then decode once.",
    ),
    Mistake(
        _DecodesStrictly,
        "Some bytes are only a part of a character. Join the bytes of all the tokens, and "
        'decode them with `errors="replace"`.',
    ),
    Mistake(
        _DropsTheBroken,
        '`errors="ignore"` hides that something was lost. Use `errors="replace"`.',
    ),
    Mistake(_UsesRe, r"Python's own `re` does not know `\p{L}`. Use `regex.findall`."),
    Mistake(_UsesNFD, 'The text was taken apart into letters. The standard spelling is `"NFC"`.'),
    Mistake(_UsesNFKC, '`"NFKC"` also rewrites signs such as ½. This model uses `"NFC"`.'),
    Mistake(
        _LooksUpWholeChunks,
        "This chunk is in the vocabulary, but the merges do not arrive at it. Give every "
        "chunk to `merge_by_rank`.",
    ),
    Mistake(
        _ExtendsByAnId,
        "Follow the types. `self.specials[stretch]` is one id, which you `append`. "
        "`self.encode_ordinary(stretch)` is a list, by which you `extend`.",
    ),
    Mistake(
        _RepeatsTheText,
        "You encode the whole text for each stretch. Encode just the stretch.",
    ),
    Mistake(
        _TakesZeroForFalse,
        "This special token has the id 0, which counts as false. Ask "
        "`if stretch in self.specials:`.",
    ),
    Mistake(
        _ReturnsBytes,
        'These are bytes. Return text, with `.decode("utf-8", errors="replace")`.',
        when=lambda got, expected: isinstance(got, bytes) and isinstance(expected, str),
    ),
    Mistake(
        _StopsAfterAChunk,
        "Some of the ids are missing. Every chunk, stretch and special token adds to one "
        "list, even if it is only white space. Return that list after the loops.",
        when=_some_are_missing,
    ),
]
