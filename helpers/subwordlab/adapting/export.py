"""Write a tokenizer for transformers or tiktoken, as the files that each opens."""

import json
from base64 import b64encode

import tokenizers

from subwordlab.adapting.convert import convert, open_to_tokens
from subwordlab.chores.model_files import Settings
from subwordlab.chores.notes import LabError, warn
from subwordlab.tokenizer import BYTE_LETTERS, GPT2_PATTERN, Tokenizer, steps_of

WHISPER = "<|startoftranscript|>"  # only that family has this token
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


def transformers_files(tok: Tokenizer, chat: str | None = None) -> dict[str, bytes]:
    """Return the files that `AutoTokenizer` opens, by name."""
    markers = [] if chat is None else _chat_markers(tok, chat)
    native = convert(tok)
    native.add_special_tokens(markers)
    if tok.library == "spm" or tok.rules:  # a published tokenizer.json stays as it is
        native = open_to_tokens(native)
    native.encode_special_tokens = True
    for text in _PROBES:
        if native.encode(text, add_special_tokens=False).ids != tok.encode(text):
            raise LabError(
                f"Cannot export {tok.name}: a tokenizer.json would give other ids than it "
                f"does for {text!r}. Export a BPE or Unigram model made by subwordlab train."
            )
    config = json.dumps(_config(tok, native, markers), indent=2, ensure_ascii=False)
    return {
        "tokenizer_config.json": f"{config}\n".encode(),
        "tokenizer.json": f"{native.to_str(pretty=True)}\n".encode(),
    }


def _chat_markers(tok: Tokenizer, chat: str) -> list[str]:
    """Return a chat template's markers, and say what taking it changes."""
    if chat != "chatml":
        raise LabError(f"There is no chat template {chat!r}. Give 'chatml', or leave it out.")
    if new := [marker for marker in _CHATML_MARKERS if marker not in tok.vocab]:
        warn(
            f"Adding {' and '.join(new)} to {tok.name}, "
            f"so a model needs {tok.vocab_size + len(new):,} rows of embeddings."
        )
    if (tok.settings or {}).get("chat_template") not in (None, _CHATML):
        warn(f"Replacing the chat template that {tok.name} came with.")
    return _CHATML_MARKERS


def _config(tok: Tokenizer, native: tokenizers.Tokenizer, markers: list[str]) -> Settings:
    """Return what the model came with, and for the rest what keeps our ids and our text."""
    spec = json.loads(native.to_str())
    cutter, adder = spec["pre_tokenizer"] or {}, spec["post_processor"] or {}
    # A family's own class has options such as `add_prefix_space` and Whisper's `language`. But it
    # builds GPT-2's pipeline anew, so any other pipeline needs the general class.
    kind = "PreTrainedTokenizerFast"
    if cutter.get("use_regex") and not (spec["normalizer"] or spec["model"].get("ignore_merges")):
        if WHISPER in tok.vocab:
            kind = "WhisperTokenizer"
        elif adder.get("type") == "RobertaProcessing":
            kind = "RobertaTokenizer"
        elif "<|endoftext|>" in tok.vocab:
            kind = "GPT2Tokenizer"

    # A role that no token has is written as null, or a family's class would put in its own.
    roles = {f"{role}_token": None if i is None else tok.vocab[i] for role, i in tok.roles.items()}
    special = dict.fromkeys([tok.vocab[i] for i in sorted(tok.special_ids)] + markers)
    # RoBERTa names these two only in its post-processor.
    named = roles | {f"{role}_token": adder[role][0] for role in ("cls", "sep") if role in adder}
    named |= {_OTHER_ROLES[token]: token for token in special if token in _OTHER_ROLES}

    inputs = ["input_ids", "attention_mask"]
    if adder and "[CLS]" in tok.vocab and any(native.encode("a", "b").type_ids):
        inputs.insert(1, "token_type_ids")  # BERT tells the two texts of a pair apart
    config = {
        "tokenizer_class": kind,
        "add_prefix_space": cutter.get("add_prefix_space", False),
        **named,
        "additional_special_tokens": [token for token in special if token not in named.values()],
        # Text that spells a special token stays text, unless a published model expects otherwise.
        "split_special_tokens": tok.settings is None,
        "clean_up_tokenization_spaces": False,
        "model_input_names": inputs,
    }
    for name, value in (tok.settings or {}).items():
        if value is not None and name not in roles:
            config[name] = value
    if markers:
        config.update(chat_template=_CHATML, split_special_tokens=False)
    return config


def tiktoken_files(tok: Tokenizer) -> dict[str, bytes]:
    """Return the ranks as tiktoken's loader reads them, and the rest as JSON."""
    ranks, settings = as_tiktoken(tok)
    return {
        "encoding.json": f"{json.dumps(settings, indent=2)}\n".encode(),
        "ranks.tiktoken": b"".join(b"%s %d\n" % (b64encode(p), rank) for p, rank in ranks.items()),
    }


def as_tiktoken(tok: Tokenizer) -> tuple[dict[bytes, int], Settings]:
    """Return each piece's rank, and `Encoding`'s other arguments.

    tiktoken has one pattern, no normaliser and no merges: a piece's id is also its rank.
    """

    def refuse_if(fault: object, cause: str) -> None:
        if fault:
            raise LabError(
                f"tiktoken cannot hold {tok.name}: {cause}. "
                "Export it for transformers, or train a plain byte_bpe_huggingface."
            )

    refuse_if(not tok.byte_level or tok.algorithm != "bpe", "it is not a byte-level BPE")
    spec = json.loads(tok.native.to_str())
    *cutters, last = steps_of(spec["pre_tokenizer"]) or [{}]
    patterns = [c.get("behavior") == "Isolated" and c["pattern"].get("Regex") for c in cutters]
    if last.get("use_regex"):
        patterns.append(GPT2_PATTERN)
    forms = [step["type"] for step in steps_of(spec["normalizer"])]
    merged = [tok.ordinary[left + right] for left, right in tok.ranks]
    added = {token["content"]: token["id"] for token in spec["added_tokens"]}
    refuse_if(len(patterns) != 1 or not patterns[0], "it does not cut text by one pattern")
    refuse_if(
        forms not in ([], ["NFC"], ["NFKC"]) or last.get("add_prefix_space"), "it alters text"
    )
    refuse_if(set(BYTE_LETTERS) - tok.ordinary.keys(), "it lacks some of the 256 bytes")
    refuse_if(merged != sorted(merged), "its ids are not in the order of its merges")
    refuse_if(set(added.values()) - tok.special_ids, "it has added tokens that are not special")
    if forms:
        warn(
            f"tiktoken does not normalise. For {tok.name}'s ids, "
            f"give it unicodedata.normalize({forms[0]!r}, text)."
        )
    pieces = spec["model"]["vocab"] if spec["model"]["ignore_merges"] else tok.ordinary
    ranks = {tok.token_bytes(i): i for piece, i in pieces.items() if piece not in added}
    return ranks, {"name": tok.name, "pat_str": patterns[0], "special_tokens": added}
