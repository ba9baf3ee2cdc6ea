"""Rebuild a SentencePiece model as a `tokenizers.Tokenizer` that gives the same ids.

SentencePiece searches a whole line and has no pre-tokenizer, so the copy gets none of our chunk
rule either: it is cut only between words, and where the two libraries would otherwise part.
"""

import re
from itertools import pairwise

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from subwordlab.tokenizer import _sentencepiece as spm
from subwordlab.tokenizer._huggingface import decoding_steps, normalizer_for
from subwordlab.tokenizer._pipeline import SPACE
from subwordlab.tokenizer._sentencepiece import SentencePieceModel
from subwordlab.tokenizer.export._leading_space import EXTRA_SPACES

_NO_CHARACTER = "\U0010ffff"


def convert(source: SentencePieceModel) -> Tokenizer:
    """Return the counterpart of a SentencePiece model."""
    model, algorithm, processor = source.file, source.algorithm, source.native
    symbols = _of_kind(model, spm.USER_DEFINED)
    # Hugging Face would find `<s>` or `<0x41>` in a text, as it finds any other piece.
    hidden = _unknown_openers(model)
    cuts = _cuts_in_reserved_pieces(model, hidden)
    splits = []
    if not any(SPACE in piece[1:] for piece in _of_kind(model, spm.NORMAL, spm.USER_DEFINED)):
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
    tokenizer.add_special_tokens(_of_kind(model, spm.UNKNOWN, spm.CONTROL))
    return tokenizer


def _of_kind(model: spm.Message, *kinds: int) -> list[str]:
    return [piece.piece for piece in model.pieces if piece.type in kinds]


def _unknown_openers(model: spm.Message) -> list[str]:
    """List the characters that open a reserved piece and, in a text, can only become `<unk>`.

    Any other unknown character may stand in for them. A cut would make two `<unk>` of one.
    """
    if model.trainer_spec.byte_fallback:
        return []
    known = set("".join(_of_kind(model, spm.NORMAL, spm.USER_DEFINED)))
    return sorted({piece[0] for piece in _of_kind(model, spm.UNKNOWN, spm.CONTROL)} - known)


def _cuts_in_reserved_pieces(model: spm.Message, hidden: list[str]) -> dict[str, int]:
    """Find in each reserved piece a place that no ordinary piece can span. A cut there is free."""
    ordinary = _of_kind(model, spm.NORMAL, spm.USER_DEFINED)
    spanned = {pair for piece in ordinary for pair in pairwise(piece)}
    cuts: dict[str, int] = {}
    for piece in _of_kind(model, spm.UNKNOWN, spm.CONTROL, spm.BYTE):
        for place, pair in enumerate(pairwise(piece), 1):
            if pair not in spanned and piece[0] not in hidden:
                cuts.setdefault(piece, place)
    return cuts


def _pattern(cuts: dict[str, int]) -> str:
    """Match the head of a reserved piece. As the cut is free anywhere, one more letter will do."""
    pairs = sorted({piece[place - 1 : place + 1] for piece, place in cuts.items()})
    return "|".join(f"{re.escape(left)}(?={re.escape(right)})" for left, right in map(tuple, pairs))


def _unigram(
    model: spm.Message, unk_id: int, cuts: dict[str, int], hidden: list[str]
) -> models.Unigram:
    least = min((piece.score for piece in model.pieces if piece.type == spm.NORMAL), default=0.0)

    def score(piece: spm.Message) -> float:
        if piece.type == spm.USER_DEFINED:
            return 0.1 * (len(piece.piece.encode()) - 1)  # SentencePiece's bonus
        if piece.type == spm.NORMAL or piece.piece in cuts or piece.piece[0] in hidden:
            return piece.score
        return least * len(piece.piece) - 1  # not to be cut, so it must lose to its own letters

    vocabulary = [(piece.piece, score(piece)) for piece in model.pieces]
    return models.Unigram(vocabulary, unk_id, model.trainer_spec.byte_fallback)


def _bpe(source: SentencePieceModel, *, whole_pieces: bool) -> models.BPE:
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


def _normalizer(source: SentencePieceModel) -> normalizers.Sequence:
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
