"""Let a tokenizer.json take special and added tokens, by adding its `▁` only at a text's start.

A normaliser that prepends the `▁` does so again after each special token, and to the spelling of
each added token. Metaspace has neither fault, but needs help in two places. It skips a text whose
first character a normaliser has deleted, and one that begins with a `▁` already. So a leading `▁`
gets a guard before it, which is cut out again after Metaspace.
"""

import json
from typing import Any

from tokenizers import Tokenizer

from subwordlab.tokenizer._huggingface import SPACE_MARKING, steps_of
from subwordlab.tokenizer._pipeline import SPACE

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
