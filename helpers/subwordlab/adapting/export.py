"""Hand a byte-level BPE to tiktoken: as an object, or as a rank file and its settings."""

import json
import tempfile
from base64 import b64encode
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tokenizers

from subwordlab.adapting.convert import convert, open_to_tokens
from subwordlab.chores.notes import LabError, import_extra, warn
from subwordlab.chores.workspace import write_folder
from subwordlab.tokenizer import (
    BYTE_LETTERS,
    CONFIG,
    GPT2_PATTERN,
    Settings,
    Tokenizer,
    steps_of,
)

if TYPE_CHECKING:
    from tiktoken import Encoding
    from transformers import PreTrainedTokenizerFast

WHISPER = "<|startoftranscript|>"  # only that family has this token


def tiktoken_encoding(model: Tokenizer) -> "Encoding":
    """Return the model as tiktoken's own type."""
    ranks, settings = _as_tiktoken(model)
    encoding = import_extra("tiktoken", "models", "to_tiktoken").Encoding
    return encoding(mergeable_ranks=ranks, **settings)


def tiktoken_files(model: Tokenizer) -> dict[str, bytes]:
    """Return the ranks as tiktoken's loader reads them, and `Encoding`'s other arguments."""
    ranks, settings = _as_tiktoken(model)
    return {
        "encoding.json": f"{json.dumps(settings, indent=2)}\n".encode(),
        "ranks.tiktoken": b"".join(b"%s %d\n" % (b64encode(p), rank) for p, rank in ranks.items()),
    }


def _as_tiktoken(model: Tokenizer) -> tuple[dict[bytes, int], dict[str, Any]]:
    def refuse_if(fault: object, cause: str) -> None:
        if fault:
            raise LabError(
                f"tiktoken cannot hold {model.name}: {cause}. "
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
            f"tiktoken does not normalise. For {model.name}'s ids, "
            f"give it unicodedata.normalize({forms[0]!r}, text)."
        )
    pieces = spec["model"]["vocab"] if spec["model"].get("ignore_merges") else model.ordinary
    ranks = {model.token_bytes(i): i for piece, i in pieces.items() if piece not in added}
    return ranks, {"name": model.name, "pat_str": patterns[0], "special_tokens": added}


# Hand a tokenizer to transformers: as an object, or as a folder that `AutoTokenizer` opens.


_PROBES = (
    "The DNA of 3 cats, 서울의 ㈜ m², আমি বই পড়ি। Café 🙂",
    "  two  spaces\tand a tab ",
    "a <s> b</s><unk> <0x41>",
)
_CHATML_MARKERS = ["<|im_start|>", "<|im_end|>"]
_CHATML = (
    "{% for turn in messages %}"
    "<|im_start|>{{ turn['role'] + '\\n' + turn['content'] }}<|im_end|>{{ '\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>{{ 'assistant\\n' }}{% endif %}"
)
_OTHER_ROLES = {
    token: f"{role}_token"
    for role in ("mask", "sep", "cls")
    for token in (f"<{role}>", f"[{role.upper()}]")
}


def transformers_tokenizer(model: Tokenizer, chat: str | None) -> "PreTrainedTokenizerFast":
    """Return the model as transformers' own type."""
    auto = import_extra("transformers", "models", "to_transformers").AutoTokenizer
    with tempfile.TemporaryDirectory() as folder:
        write_folder(Path(folder), "export", transformers_files(model, chat))
        return auto.from_pretrained(folder)


def transformers_files(model: Tokenizer, chat: str | None = None) -> dict[str, bytes]:
    """Return the files that `AutoTokenizer` opens."""
    markers = _markers(model, chat)
    description = _as_huggingface(model, markers).to_str(pretty=True)
    config = _class_of(model, json.loads(description)) | _settings(model, markers)
    return {
        CONFIG: f"{json.dumps(config, indent=2, ensure_ascii=False)}\n".encode(),
        "tokenizer.json": f"{description}\n".encode(),
    }


def _class_of(model: Tokenizer, spec: dict[str, Any]) -> Settings:
    """Name a family's own class, for options such as `add_prefix_space` and Whisper's `language`.

    Such a class builds GPT-2's pipeline anew, so any other pipeline needs the general class.
    """
    cutter, family = spec["pre_tokenizer"] or {}, None
    if cutter.get("use_regex") and not (spec["normalizer"] or spec["model"].get("ignore_merges")):
        if WHISPER in model.vocab:
            family = "Whisper"
        elif (spec["post_processor"] or {}).get("type") == "RobertaProcessing":
            family = "Roberta"
        elif "<|endoftext|>" in model.vocab:
            family = "GPT2"
    return {
        "tokenizer_class": f"{family}Tokenizer" if family else "PreTrainedTokenizerFast",
        "add_prefix_space": cutter.get("add_prefix_space", False),
    }


def _markers(model: Tokenizer, chat: str | None) -> list[str]:
    """Return a chat template's markers, and say what taking it changes."""
    if chat is None:
        return []
    if chat != "chatml":
        raise LabError(f"There is no chat template {chat!r}. Give 'chatml', or leave it out.")
    if new := [marker for marker in _CHATML_MARKERS if marker not in model.vocab]:
        warn(
            f"Adding {' and '.join(new)} to {model.name}, "
            f"so a model needs {len(model.vocab) + len(new):,} rows of embeddings."
        )
    if (model.settings or {}).get("chat_template") not in (None, _CHATML):
        warn(f"Replacing the chat template that {model.name} came with.")
    return _CHATML_MARKERS


def _as_huggingface(model: Tokenizer, markers: list[str]) -> tokenizers.Tokenizer:
    native = convert(model) if model.library == "spm" else model.native
    copy = tokenizers.Tokenizer.from_str(native.to_str())
    copy.add_special_tokens(markers)
    if model.rules or native is not model.native:  # a published tokenizer.json stays as it is
        copy = open_to_tokens(copy)
    copy.encode_special_tokens = True
    for text in _PROBES:
        if copy.encode(text, add_special_tokens=False).ids != model.encode(text):
            raise LabError(
                f"Cannot export {model.name}: a tokenizer.json would give other ids than it "
                f"does for {text!r}. Export a BPE or Unigram model made by subwordlab train."
            )
    return copy


def _settings(model: Tokenizer, markers: list[str]) -> Settings:
    """Return what the model came with, and for the rest what keeps our ids and our text."""
    roles = {f"{role}_token": i for role, i in model.roles.items()}
    others = [model.vocab[i] for i in sorted(model.special_ids) if i not in roles.values()]
    others += [marker for marker in markers if marker not in others]
    named = {role: model.vocab[i] for role, i in roles.items() if i is not None}
    named |= {_OTHER_ROLES[t]: t for t in [*others, *named.values()] if t in _OTHER_ROLES}
    given = {
        key: value
        for key, value in (model.settings or {}).items()
        if value is not None and key not in roles
    }
    adder = getattr(model.native, "post_processor", None)
    around = json.loads(adder.__getstate__()) if adder else {}  # RoBERTa names these only here
    named = {f"{role}_token": around[role][0] for role in ("cls", "sep") if role in around} | named
    has_segments = adder and any(model.native.encode("a", "b").type_ids) and "[CLS]" in model.vocab
    return {
        **dict.fromkeys(roles),  # or a family's class would fill a role with its own token
        **named,
        "additional_special_tokens": [token for token in others if token not in named.values()],
        # Text that spells a special token stays text, unless a published model expects otherwise.
        "split_special_tokens": model.settings is None,
        "clean_up_tokenization_spaces": False,
        "model_input_names": [
            "input_ids",
            *["token_type_ids"] * bool(has_segments),
            "attention_mask",
        ],
        **given,
        **({"chat_template": _CHATML, "split_special_tokens": False} if markers else {}),
    }
