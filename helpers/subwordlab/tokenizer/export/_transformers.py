"""Hand a tokenizer to transformers: as an object, or as a folder that `AutoTokenizer` opens."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import tokenizers

from subwordlab._base import LabError, import_extra, warn, write_text
from subwordlab.tokenizer._model import Model
from subwordlab.tokenizer._sentencepiece import SentencePieceModel
from subwordlab.tokenizer._settings import CONFIG, Settings
from subwordlab.tokenizer.export._leading_space import open_to_tokens
from subwordlab.tokenizer.export._tokenizer_json import convert

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerFast


_PROBES = (
    "The DNA of 3 cats, 서울의 ㈜ m², আমি বই পড়ি। Café 🙂",
    "  two  spaces\tand a tab ",
    "a <s> b</s><unk> <0x41>",
)
_OTHER_ROLES = {
    token: f"{role}_token"
    for role in ("mask", "sep", "cls")
    for token in (f"<{role}>", f"[{role.upper()}]")
}


class Unexportable(LabError):
    """A model that the format cannot hold."""


def transformers_tokenizer(model: Model, name: str) -> "PreTrainedTokenizerFast":
    """Return the model as transformers' own type."""
    fast = import_extra("transformers", "models", "to_transformers").PreTrainedTokenizerFast
    return fast(tokenizer_object=_as_huggingface(model, name), **_settings(model))


def write_transformers_folder(model: Model, name: str, folder: Path) -> None:
    """Write the files that `AutoTokenizer` opens."""
    config = {"tokenizer_class": "PreTrainedTokenizerFast", **_settings(model)}
    files = {
        folder / "tokenizer.json": _as_huggingface(model, name).to_str(pretty=True),
        folder / CONFIG: json.dumps(config, indent=2, ensure_ascii=False),
    }
    for path, content in files.items():
        if path.is_file() and path.read_bytes() != f"{content}\n".encode():
            warn(f"Replacing {path}.")
        write_text(path, f"{content}\n")


def _as_huggingface(model: Model, name: str) -> tokenizers.Tokenizer:
    native = convert(model) if isinstance(model, SentencePieceModel) else model.native
    copy = tokenizers.Tokenizer.from_str(native.to_str())
    if model.rules or native is not model.native:  # a published tokenizer.json stays as it is
        copy = open_to_tokens(copy)
    copy.encode_special_tokens = True
    for text in _PROBES:
        if copy.encode(text, add_special_tokens=False).ids != model.encode(text):
            raise Unexportable(
                f"Cannot export {name}: a tokenizer.json would give other ids than it "
                f"does for {text!r}. Export a BPE or Unigram model made by subwordlab train."
            )
    return copy


def _settings(model: Model) -> Settings:
    """Return what the model came with, and for the rest what keeps our ids and our text."""
    roles = {f"{role}_token": i for role, i in model.roles.items()}
    others = [model.vocab[i] for i in sorted(model.special_ids) if i not in roles.values()]
    named = {role: model.vocab[i] for role, i in roles.items() if i is not None}
    named |= {_OTHER_ROLES[t]: t for t in [*others, *named.values()] if t in _OTHER_ROLES}
    given = {
        key: value
        for key, value in (model.settings or {}).items()
        if value is not None and key not in roles
    }
    adder = getattr(model.native, "post_processor", None)
    has_segments = adder and any(model.native.encode("a", "b").type_ids) and "[CLS]" in model.vocab
    return {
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
    }
