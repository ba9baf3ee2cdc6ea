"""Let a tokenizer.json take special and added tokens, by adding its `▁` only at a text's start.

A normaliser that prepends the `▁` does so again after each special token, and to the spelling of
each added token. Metaspace has neither fault, but needs help in two places. It skips a text whose
first character a normaliser has deleted, and one that begins with a `▁` already. So a leading `▁`
gets a guard before it, which is cut out again after Metaspace.
"""

import json
import re
from itertools import pairwise
from typing import Any

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from subwordlab import tokenizer as ours
from subwordlab.chores.model_files import (
    BYTE,
    CONTROL,
    NORMAL,
    UNKNOWN,
    USER_DEFINED,
    Message,
    decoding_steps,
    normalizer_for,
)
from subwordlab.pipeline import SPACE
from subwordlab.tokenizer import (
    SPACE_MARKING,
    steps_of,
)

EXTRA_SPACES = r"\A +| +\z|(?<= ) +"  # what SentencePiece deletes by default
_GUARD = "\ufdd1\ufdd4"  # no escaped text holds this pair


def _replace(pattern: str, content: str) -> dict[str, Any]:
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def open_to_tokens(tokenizer: Tokenizer) -> Tokenizer:
    """Return a tokenizer that gives the same ids for plain text."""
    spec = json.loads(tokenizer.to_str())
    steps = steps_of(spec["normalizer"])
    if SPACE_MARKING[0] not in steps:
        return tokenizer
    steps = [step for step in steps if step not in SPACE_MARKING]
    # The guard leaves a cut behind, so a model with pieces such as `▁▁` gets a second `▁` instead.
    may_cut = not any(SPACE in piece[1:] for piece in tokenizer.get_vocab())
    marking = [SPACE_MARKING[1], _replace(rf"\A{SPACE}", (_GUARD if may_cut else SPACE) + SPACE)]
    if (trimming := _replace(EXTRA_SPACES, "")) in steps:  # a leading space serves as the `▁`
        steps[steps.index(trimming)] = _replace(EXTRA_SPACES.removeprefix(r"\A +|"), "")
        marking.pop()
    if (stripping := {"type": "StripAccents"}) in steps:
        place = steps.index(stripping)
        steps[place:place] = [*marking, _replace(r"\A\p{M}+(?=\P{M})", SPACE)]
    else:
        steps += marking
    first = {"type": "Metaspace", "replacement": SPACE, "prepend_scheme": "first", "split": False}
    unguard = {
        "type": "Split",
        "pattern": {"String": _GUARD},
        "behavior": "Removed",
        "invert": False,
    }
    cutters = [first, unguard, *steps_of(spec["pre_tokenizer"])]
    spec["normalizer"] = {"type": "Sequence", "normalizers": steps}
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": cutters}
    for token in spec["added_tokens"]:  # but `[SEP]` must not come back as `[sep]`
        spelling = tokenizer.normalizer.normalize_str(token["content"])
        token["normalized"] |= spelling == SPACE + token["content"]
    return Tokenizer.from_str(json.dumps(spec))


# Rebuild a SentencePiece model as a `tokenizers.Tokenizer` that gives the same ids.
#
# SentencePiece searches a whole line and has no pre-tokenizer, so the copy gets none of our chunk
# rule either: it is cut only between words, and where the two libraries would otherwise part.


_NO_CHARACTER = "\U0010ffff"


def convert(source: ours.Tokenizer) -> Tokenizer:
    """Return the counterpart of a SentencePiece model."""
    model, algorithm, processor = source.file, source.algorithm, source.native
    symbols = _of_kind(model, USER_DEFINED)
    # Hugging Face would find `<s>` or `<0x41>` in a text, as it finds any other piece.
    hidden = _unknown_openers(model)
    cuts = _cuts_in_reserved_pieces(model, hidden)
    splits = []
    if not any(SPACE in piece[1:] for piece in _of_kind(model, NORMAL, USER_DEFINED)):
        splits.append(pre_tokenizers.Split(SPACE, "merged_with_next"))  # it gives `word_ids`
    if algorithm == "unigram":
        tokenizer = Tokenizer(_unigram(model, processor.unk_id(), cuts, hidden))
    else:
        whole = algorithm == "word" or bool(symbols)
        tokenizer = Tokenizer(_bpe(source, whole_pieces=whole))
        if symbols and algorithm != "word":
            pattern = "|".join(map(re.escape, sorted(symbols, key=len, reverse=True)))
            splits.append(pre_tokenizers.Split(Regex(pattern), "isolated"))
    if cuts and (algorithm == "unigram" or symbols):
        splits.append(pre_tokenizers.Split(Regex(_pattern(cuts)), "merged_with_previous"))
    if splits:
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(splits)
    tokenizer.normalizer = _normalizer(source)
    if hidden:
        replacements = [normalizers.Replace(character, _NO_CHARACTER) for character in hidden]
        tokenizer.normalizer = normalizers.Sequence([tokenizer.normalizer, *replacements])
    steps = decoding_steps(source.rules)
    if model.normalizer_spec.add_dummy_prefix:
        steps.append(decoders.Strip(" ", 1, 0))
    tokenizer.decoder = decoders.Sequence(steps)
    tokenizer.add_special_tokens(_of_kind(model, UNKNOWN, CONTROL))
    return tokenizer


def _of_kind(model: Message, *kinds: int) -> list[str]:
    return [piece.piece for piece in model.pieces if piece.type in kinds]


def _unknown_openers(model: Message) -> list[str]:
    """List the characters that open a reserved piece and, in a text, can only become `<unk>`.

    Any other unknown character may stand in for them. A cut would make two `<unk>` of one.
    """
    if model.trainer_spec.byte_fallback:
        return []
    known = set("".join(_of_kind(model, NORMAL, USER_DEFINED)))
    return sorted({piece[0] for piece in _of_kind(model, UNKNOWN, CONTROL)} - known)


def _cuts_in_reserved_pieces(model: Message, hidden: list[str]) -> dict[str, int]:
    """Find in each reserved piece a place that no ordinary piece can span. A cut there is free."""
    ordinary = _of_kind(model, NORMAL, USER_DEFINED)
    spanned = {pair for piece in ordinary for pair in pairwise(piece)}
    cuts: dict[str, int] = {}
    for piece in _of_kind(model, UNKNOWN, CONTROL, BYTE):
        for place, pair in enumerate(pairwise(piece), 1):
            if pair not in spanned and piece[0] not in hidden:
                cuts.setdefault(piece, place)
    return cuts


def _pattern(cuts: dict[str, int]) -> str:
    """Match the head of a reserved piece. As the cut is free anywhere, one more letter will do."""
    pairs = sorted({piece[place - 1 : place + 1] for piece, place in cuts.items()})
    return "|".join(f"{re.escape(left)}(?={re.escape(right)})" for left, right in map(tuple, pairs))


def _unigram(
    model: Message, unk_id: int, cuts: dict[str, int], hidden: list[str]
) -> models.Unigram:
    least = min((piece.score for piece in model.pieces if piece.type == NORMAL), default=0.0)

    def score(piece: Message) -> float:
        if piece.type == USER_DEFINED:
            return 0.1 * (len(piece.piece.encode()) - 1)  # SentencePiece's bonus
        if piece.type == NORMAL or piece.piece in cuts or piece.piece[0] in hidden:
            return piece.score
        return least * len(piece.piece) - 1  # not to be cut, so it must lose to its own letters

    vocabulary = [(piece.piece, score(piece)) for piece in model.pieces]
    return models.Unigram(vocabulary, unk_id, model.trainer_spec.byte_fallback)


def _bpe(source: ours.Tokenizer, *, whole_pieces: bool) -> models.BPE:
    """The word and character models are the case of no merges at all."""
    model = source.file
    return models.BPE(
        {piece.piece: number for number, piece in enumerate(model.pieces)},
        source.merges(),
        unk_token=model.pieces[source.native.unk_id()].piece,
        fuse_unk=True,
        byte_fallback=model.trainer_spec.byte_fallback,
        ignore_merges=whole_pieces,
    )


def _normalizer(source: ours.Tokenizer) -> normalizers.Sequence:
    if source.rules:  # Hugging Face reads a compiled table by graphemes, and loses marks
        return normalizer_for(source.rules)
    spec = source.file.normalizer_spec
    steps = []
    if spec.precompiled_charsmap:
        steps.append(normalizers.Precompiled(spec.precompiled_charsmap))
    if spec.remove_extra_whitespaces:
        steps.append(normalizers.Replace(Regex(EXTRA_SPACES), ""))
    if spec.add_dummy_prefix:
        steps.append(normalizers.Prepend(SPACE))
    return normalizers.Sequence([*steps, normalizers.Replace(" ", SPACE)])
