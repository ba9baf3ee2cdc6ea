"""A tokenizer as JSON, for the encoder in views/static/encoder.js."""

import json
import re
from typing import Any

from tokenizers.pre_tokenizers import ByteLevel

from subwordlab.chores.model_files import UNUSED, USER_DEFINED
from subwordlab.pipeline import ESCAPES, TextRules
from subwordlab.tokenizer import (
    GPT2_PATTERN,
    SPACE_MARKING,
    Tokenizer,
    steps_of,
)

_KNOWN_STEPS = ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents")
_FORMS = _KNOWN_STEPS[:4]
# What JavaScript lacks or reads otherwise: most escapes, flags, scripts, `++`, `[[`, anchors.
_FOREIGN_SYNTAX = re.compile(
    r"\\(?![pPsSrnt])\w|\(\?[^:=!]|\{[A-Za-z]{3}|(?:[*+?]|\d\})\+|\[\[|&&|(?<![\[\\])[$^.]"
)


def for_javascript(model: Tokenizer) -> dict[str, Any]:
    """Return the model, or {"beyond": the setting that the page's encoder lacks}."""
    if model.algorithm not in ("bpe", "unigram", "char"):
        return {"beyond": f"a {model.algorithm} model"}
    if model.byte_level and model.algorithm == "bpe":
        own = _byte_level(model)
    elif model.rules is None:
        return {"beyond": "a text pipeline other than subwordlab's or byte-level BPE"}
    elif model.library == "spm":
        own = _sentencepiece(model, model.rules)
    else:
        own = _huggingface(model)
    if "beyond" in own:
        return own
    return {
        "library": model.library,
        "algorithm": model.algorithm,
        "form": model.rules and model.rules.form,
        "escapes": ESCAPES if model.rules and model.rules.escapes else {},
        "vocab": model.vocab,
        "scores": model.scores,
        "unk": model.roles["unk"],
        "bytes": sorted(model.byte_ids, key=model.token_bytes),
        **own,
    }


def _huggingface(model: Tokenizer) -> dict[str, Any]:
    spec = json.loads(model.native.to_str())
    steps, (cutter, *more_cutters) = steps_of(spec["normalizer"]), steps_of(spec["pre_tokenizer"])
    if cutter["type"] == "Metaspace":  # our export, which marks the spaces in another way
        steps = [*(step for step in steps if step["type"] != "Replace"), *SPACE_MARKING]
        cutter, *more_cutters = (c for c in more_cutters if c.get("behavior") != "Removed")
    names = [step["type"] for step in steps[:-2] if step.get("content") not in ESCAPES.values()]
    obstacles = {
        "this normaliser": steps[-2:] != SPACE_MARKING or not set(names) <= set(_KNOWN_STEPS),
        "this pre-tokenizer": more_cutters or cutter["behavior"] != "Isolated" or cutter["invert"],
        "this handling of unknown text": model.roles["unk"] is None
        or not spec["model"].get("fuse_unk", True)
        or len(model.byte_ids) not in (0, 256),
    }
    return _checked(spec, obstacles, names, [cutter.get("pattern", {}).get("Regex", "")])


def _byte_level(model: Tokenizer) -> dict[str, Any]:
    spec = json.loads(model.native.to_str())
    *cutters, last = steps_of(spec["pre_tokenizer"]) or [{"type": None}]
    patterns = [*map(_pattern_of, cutters), *[GPT2_PATTERN] * last.get("use_regex", False)]
    names, adds_space = (
        [s["type"] for s in steps_of(spec["normalizer"])],
        last.get("add_prefix_space"),
    )
    obstacles = {
        "this normaliser": not set(names) <= set(_FORMS),
        "this pre-tokenizer": last["type"] != "ByteLevel"
        or not all(patterns)
        or (cutters and adds_space),
        "this handling of unknown text": spec["model"]["unk_token"]
        and not set(ByteLevel.alphabet()) <= spec["model"]["vocab"].keys(),
    }
    added = [token["id"] for token in spec["added_tokens"]]
    own = {"byteLevel": True, "addsSpace": adds_space, "added": added}
    return _checked(spec, obstacles, names, patterns, **own)


def _pattern_of(cutter: dict[str, Any]) -> str:
    """Return a pattern whose matches a pre-tokenizer isolates, or "" if the page has no such."""
    if cutter["type"] == "Digits":
        return r"\p{N}" if cutter["individual_digits"] else r"\p{N}+"
    if cutter["type"] != "Split" or cutter["behavior"] != "Isolated":
        return ""

    def in_either_case(group: re.Match[str]) -> str:
        return re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", f"(?:{group[1]})")

    pattern = re.sub(r"\(\?i:([a-z'|]+)\)", in_either_case, cutter["pattern"].get("Regex", ""))
    return "" if _FOREIGN_SYNTAX.search(pattern) else pattern


def _checked(
    spec: dict[str, Any],
    obstacles: dict[str, Any],
    steps: list[str],
    patterns: list[str],
    **own: Any,
) -> dict[str, Any]:
    learnt = spec["model"]
    obstacles |= {
        "added tokens": any(not token["special"] for token in spec["added_tokens"]),
        "word affixes": learnt.get("continuing_subword_prefix") or learnt.get("end_of_word_suffix"),
    }
    for setting, present in obstacles.items():
        if present:
            return {"beyond": setting}
    return {
        "steps": steps,
        "patterns": list(map(_javascript_pattern, patterns)),
        "merges": [learnt["vocab"][piece] for pair in learnt.get("merges", []) for piece in pair],
        "wholeChunks": learnt.get("ignore_merges", False),
        "reserved": [],
        **own,
    }


def _javascript_pattern(pattern: str) -> str:
    r"""JavaScript's \s is another set, and it refuses needless escapes such as \#."""

    def translated(escape: re.Match[str]) -> str:
        if escape[1] in "sS":
            return r"\p{White_Space}" if escape[1] == "s" else r"\P{White_Space}"
        return escape[0] if escape[1].isalnum() else rf"\u{{{ord(escape[1]):x}}}"

    return re.sub(r"\\(.)", translated, pattern, flags=re.DOTALL)


def _sentencepiece(model: Tokenizer, rules: TextRules) -> dict[str, Any]:
    if any(piece.type in (USER_DEFINED, UNUSED) for piece in model.file.pieces):
        return {"beyond": "SentencePiece's user-defined or unused pieces"}
    steps = ["NFKC"] * (rules.form == "NFKC") + ["Lowercase"] * rules.lowercase
    steps += ["NFD", "StripAccents"] * rules.strip_accents
    steps += ["NFC"] if rules.form else []
    return {"steps": steps, "reserved": sorted(model.special_ids | model.byte_ids)}
