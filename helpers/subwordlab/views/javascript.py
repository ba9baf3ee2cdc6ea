"""A tokenizer as JSON, for the encoder in views/static/encoder.js."""

import json
import re
from typing import Any

from subwordlab.adapting.convert import SPACE_MARKING
from subwordlab.chores.model_files import UNUSED, USER_DEFINED, normalizer_for
from subwordlab.pipeline import ESCAPES, TextRules
from subwordlab.tokenizer import BYTE_LETTERS, GPT2_PATTERN, Tokenizer, steps_of

Json = dict[str, Any]

_FORMS = {"NFC", "NFD", "NFKC", "NFKD"}
_STEPS = _FORMS | {"Lowercase", "StripAccents"}
# What JavaScript lacks or reads otherwise: most escapes, flags, scripts, `++`, `[[`, anchors.
_FOREIGN_SYNTAX = re.compile(
    r"\\(?![pPsSrnt])\w|\(\?[^:=!]|\{[A-Za-z]{3}|(?:[*+?]|\d\})\+|\[\[|&&|(?<![\[\\])[$^.]"
)


def for_javascript(tok: Tokenizer) -> Json:
    """Return the model, or {"beyond": the setting that the page's encoder lacks}."""
    if tok.algorithm not in ("bpe", "unigram", "char"):
        return {"beyond": f"a {tok.algorithm} model"}
    if tok.library == "spm" and tok.rules:
        own = _sentencepiece(tok, tok.rules)
    elif tok.algorithm == "bpe" if tok.byte_level else tok.rules:
        own = _huggingface(tok)
    else:
        return {"beyond": "a text pipeline other than subwordlab's or byte-level BPE"}
    if "beyond" in own:
        return own
    return {
        "library": tok.library,
        "algorithm": tok.algorithm,
        "form": tok.rules and tok.rules.form,
        "escapes": ESCAPES if tok.rules and tok.rules.escapes else {},
        "vocab": tok.vocab,
        "scores": tok.scores,
        "unk": tok.unk_id,
        "bytes": sorted(tok.byte_ids, key=tok.token_bytes),
        **own,
    }


def _sentencepiece(tok: Tokenizer, rules: TextRules) -> Json:
    if any(piece.type in (USER_DEFINED, UNUSED) for piece in tok.file.pieces):
        return {"beyond": "SentencePiece's user-defined or unused pieces"}
    # The file's table does to each character what these steps do.
    steps = [type(step).__name__ for step in normalizer_for(rules) or ()]
    return {
        "steps": [step for step in steps if step in _STEPS],
        "reserved": sorted(tok.special_ids | tok.byte_ids),
    }


def _huggingface(tok: Tokenizer) -> Json:
    spec = json.loads(tok.native.to_str())
    model, added = spec["model"], spec["added_tokens"]
    steps, cutters = steps_of(spec["normalizer"]), steps_of(spec["pre_tokenizer"])
    if tok.byte_level:
        last = cutters.pop() if cutters else {}
        adds_space = last.get("add_prefix_space")
        own = {"byteLevel": True, "addsSpace": adds_space, "added": [t["id"] for t in added]}
        names = [step["type"] for step in steps]
        patterns = list(map(_pattern_of, cutters))
        if last.get("use_regex"):
            patterns.append(GPT2_PATTERN)
        odd_steps = not _FORMS.issuperset(names)
        odd_cuts = last.get("type") != "ByteLevel" or not all(patterns) or (cutters and adds_space)
        odd_unknown = model["unk_token"] and set(BYTE_LETTERS) - model["vocab"].keys()
    else:
        if cutters[0]["type"] == "Metaspace":  # our export, which marks the spaces in another way
            steps = [step for step in steps if step["type"] != "Replace"] + SPACE_MARKING
            cutters = [cutter for cutter in cutters[1:] if cutter.get("behavior") != "Removed"]
        own, cutter = {}, cutters[0]
        names = [step["type"] for step in steps[:-2] if step.get("content") not in ESCAPES.values()]
        patterns = [cutter.get("pattern", {}).get("Regex", "")]
        odd_steps = not _STEPS.issuperset(names) or steps[-2:] != SPACE_MARKING
        odd_cuts = cutters[1:] or cutter["behavior"] != "Isolated" or cutter["invert"]
        one_unknown = tok.unk_id is not None and model.get("fuse_unk", True)
        odd_unknown = not one_unknown or len(tok.byte_ids) not in (0, 256)
    obstacles = {
        "this normaliser": odd_steps,
        "this pre-tokenizer": odd_cuts,
        "this handling of unknown text": odd_unknown,
        "added tokens": not all(token["special"] for token in added),
        "word affixes": tok.word_prefix or tok.word_suffix,
    }
    for setting, present in obstacles.items():
        if present:
            return {"beyond": setting}
    return {
        "steps": names,
        "patterns": [re.sub(r"(?s)\\(.)", _javascript_escape, pattern) for pattern in patterns],
        "merges": [model["vocab"][piece] for pair in model.get("merges", []) for piece in pair],
        "wholeChunks": model.get("ignore_merges", False),
        "reserved": [],
        **own,
    }


def _pattern_of(cutter: Json) -> str:
    """Return a pattern whose matches a pre-tokenizer isolates, or "" if the page has no such."""
    if cutter["type"] == "Digits":
        return r"\p{N}" if cutter["individual_digits"] else r"\p{N}+"
    if cutter["type"] != "Split" or cutter["behavior"] != "Isolated":
        return ""

    def in_either_case(group: re.Match[str]) -> str:
        return re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", f"(?:{group[1]})")

    pattern = re.sub(r"\(\?i:([a-z'|]+)\)", in_either_case, cutter["pattern"].get("Regex", ""))
    return "" if _FOREIGN_SYNTAX.search(pattern) else pattern


def _javascript_escape(escape: re.Match[str]) -> str:
    r"""JavaScript's \s is another set, and it refuses needless escapes such as \#."""
    if escape[1] in "sS":
        return r"\p{White_Space}" if escape[1] == "s" else r"\P{White_Space}"
    return escape[0] if escape[1].isalnum() else rf"\u{{{ord(escape[1]):x}}}"
