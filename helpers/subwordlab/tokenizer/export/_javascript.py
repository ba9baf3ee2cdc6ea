"""A tokenizer as JSON, for the encoder in views/static/encoder.js."""

import json
import re
from typing import Any

from subwordlab.tokenizer._huggingface import steps_of
from subwordlab.tokenizer._model import Model
from subwordlab.tokenizer._pipeline import SPACE, TextRules
from subwordlab.tokenizer._sentencepiece import UNUSED, USER_DEFINED, SentencePieceModel

_KNOWN_STEPS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents")
_SPACE_MARKING = [
    {"type": "Prepend", "prepend": SPACE},
    {"type": "Replace", "pattern": {"String": " "}, "content": SPACE},
]


def for_javascript(model: Model) -> dict[str, Any]:
    """Return the model, or {"beyond": the setting that the page's encoder lacks}."""
    if model.algorithm not in ("bpe", "unigram", "char"):
        return {"beyond": f"a {model.algorithm} model"}
    if model.rules is None:
        return {"beyond": "a text pipeline other than subwordlab's"}
    own = (
        _sentencepiece(model, model.rules)
        if isinstance(model, SentencePieceModel)
        else _huggingface(model)
    )
    if "beyond" in own:
        return own
    return {
        "library": model.library,
        "algorithm": model.algorithm,
        "form": model.rules.form,
        "vocab": model.vocab,
        "scores": model.scores,
        "unk": model.roles["unk"],
        "bytes": sorted(model.byte_ids, key=model.token_bytes),
        **own,
    }


def _huggingface(model: Model) -> dict[str, Any]:
    spec = json.loads(model.native.to_str())
    learnt, steps = spec["model"], steps_of(spec["normalizer"])
    cutter, *more_cutters = steps_of(spec["pre_tokenizer"])
    names = [step["type"] for step in steps[:-2]]
    obstacles = {
        "this normaliser": steps[-2:] != _SPACE_MARKING or not set(names) <= set(_KNOWN_STEPS),
        "this pre-tokenizer": more_cutters or cutter["behavior"] != "Isolated" or cutter["invert"],
        "added tokens": any(not token["special"] for token in spec["added_tokens"]),
        "BPE dropout": learnt.get("dropout"),
        "word affixes": learnt.get("continuing_subword_prefix") or learnt.get("end_of_word_suffix"),
        "this handling of unknown text": model.roles["unk"] is None
        or not learnt.get("fuse_unk", True)
        or len(model.byte_ids) not in (0, 256),
    }
    for setting, present in obstacles.items():
        if present:
            return {"beyond": setting}
    return {
        "steps": names,
        "pattern": _javascript_pattern(cutter["pattern"]["Regex"]),
        "merges": [learnt["vocab"][piece] for pair in learnt.get("merges", []) for piece in pair],
        "wholeChunks": learnt.get("ignore_merges", False),
        "reserved": [],
    }


def _javascript_pattern(pattern: str) -> str:
    r"""JavaScript's \s is another set, and it refuses needless escapes such as \#."""

    def translated(escape: re.Match[str]) -> str:
        if escape[1] == "s":
            return r"\p{White_Space}"
        return escape[0] if escape[1].isalnum() else rf"\u{{{ord(escape[1]):x}}}"

    return re.sub(r"\\(.)", translated, pattern, flags=re.DOTALL)


def _sentencepiece(model: SentencePieceModel, rules: TextRules) -> dict[str, Any]:
    if any(piece.type in (USER_DEFINED, UNUSED) for piece in model.file.pieces):
        return {"beyond": "SentencePiece's user-defined or unused pieces"}
    steps = ["NFKC"] * (rules.form == "NFKC") + ["Lowercase"] * rules.lowercase
    steps += ["NFD", "StripAccents"] * rules.strip_accents
    return {"steps": [*steps, "NFC"], "reserved": sorted(model.special_ids | model.byte_ids)}
