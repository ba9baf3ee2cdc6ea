"""Hand a byte-level BPE to tiktoken: as an object, or as a rank file and its settings."""

import json
from base64 import b64encode
from typing import TYPE_CHECKING, Any

from subwordlab._base import LabError, import_extra, warn
from subwordlab.tokenizer._huggingface import BYTE_LETTERS, GPT2_PATTERN, steps_of
from subwordlab.tokenizer._model import Model

if TYPE_CHECKING:
    from tiktoken import Encoding


def tiktoken_encoding(model: Model, name: str) -> "Encoding":
    """Return the model as tiktoken's own type."""
    ranks, settings = _as_tiktoken(model, name)
    encoding = import_extra("tiktoken", "models", "to_tiktoken").Encoding
    return encoding(mergeable_ranks=ranks, **settings)


def tiktoken_files(model: Model, name: str) -> dict[str, bytes]:
    """Return the ranks as tiktoken's loader reads them, and `Encoding`'s other arguments."""
    ranks, settings = _as_tiktoken(model, name)
    return {
        "encoding.json": f"{json.dumps(settings, indent=2)}\n".encode(),
        "ranks.tiktoken": b"".join(b"%s %d\n" % (b64encode(p), rank) for p, rank in ranks.items()),
    }


def _as_tiktoken(model: Model, name: str) -> tuple[dict[bytes, int], dict[str, Any]]:
    def refuse_if(fault: object, cause: str) -> None:
        if fault:
            raise LabError(
                f"tiktoken cannot hold {name}: {cause}. "
                "Export it for transformers, or train a plain byte_bpe_huggingface."
            )

    refuse_if(not model.byte_level or model.algorithm != "bpe", "it is not a byte-level BPE")
    spec = json.loads(model.native.to_str())
    *cutters, last = steps_of(spec["pre_tokenizer"]) or [{}]
    patterns = [c.get("behavior") == "Isolated" and c["pattern"].get("Regex") for c in cutters]
    patterns += [GPT2_PATTERN] * last.get("use_regex", False)
    forms = [step["type"] for step in steps_of(spec["normalizer"])]
    made = [model.ordinary[left + right] for left, right in model.ranks]
    added = {token["content"]: token["id"] for token in spec["added_tokens"]}
    refuse_if(len(patterns) != 1 or not patterns[0], "it does not cut text by one pattern")
    refuse_if(
        forms not in ([], ["NFC"], ["NFKC"]) or last.get("add_prefix_space"), "it alters text"
    )
    refuse_if(set(BYTE_LETTERS) - model.ordinary.keys(), "it lacks some of the 256 bytes")
    refuse_if(made != sorted(made), "its ids are not in the order of its merges")
    refuse_if(set(added.values()) - model.special_ids, "it has added tokens that are not special")
    if forms:
        warn(
            f"tiktoken does not normalise. For {name}'s ids, "
            f"give it unicodedata.normalize({forms[0]!r}, text)."
        )
    pieces = spec["model"]["vocab"] if spec["model"].get("ignore_merges") else model.ordinary
    ranks = {model.token_bytes(i): i for piece, i in pieces.items() if piece not in added}
    return ranks, {"name": name, "pat_str": patterns[0], "special_tokens": added}
