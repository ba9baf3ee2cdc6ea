"""`extend`: from a BPE and a corpus to a folder with the larger BPE and a record of the change."""

import hashlib
import json
from collections import Counter
from importlib.metadata import version
from pathlib import Path
from typing import Any

from subwordlab import __version__
from subwordlab.adapting.export import transformers_files
from subwordlab.adapting.growing import check_base, grow
from subwordlab.adapting.load import as_tokenizer, load_tokenizer
from subwordlab.chores.heldout import private_folder, remember, seen_in
from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, note, require_count, suggest, warn
from subwordlab.chores.run_folder import EXTENSION_RECORD, FORMAT, Record, load_tokenizers
from subwordlab.chores.settings import TrainConfig, plain_name
from subwordlab.chores.workspace import (
    StrPath,
    check_folder,
    display_path,
    kind_of,
    workspace,
    write_folder,
)
from subwordlab.reading.files import Corpus, as_sources
from subwordlab.reading.named import starter_sentences
from subwordlab.reading.options import READING_OPTIONS
from subwordlab.scale.groups import is_of_script, main_script
from subwordlab.tokenizer import Tokenizer
from subwordlab.training import holding_out, kept_in_workspace, name_of, require_corpus, spooled

_OPTIONS = (*READING_OPTIONS, "group_by")


def extend(
    base: Tokenizer | StrPath,
    corpus: Corpus,
    new_tokens: int = 8000,
    out: StrPath | None = None,
    **reading: Any,
) -> Tokenizer:
    """Go on with a BPE's training on another corpus, and return it with `new_tokens` more.

    `base` is a byte-level BPE, such as `"gpt2"`, or one of ours. Its ids, special tokens and chat
    template stay. `corpus` and the `reading` options are those of `train`. `out` becomes a folder
    for `AutoTokenizer`, with a record that compares the two on held-out text.
    """
    require_count("new_tokens", new_tokens)
    for option in reading.keys() - _OPTIONS:
        raise LabError(f"extend has no option {option!r}. {suggest(option, _OPTIONS)}")
    require_corpus(corpus)
    is_run = isinstance(base, str | Path) and kind_of(Path(base).expanduser()) == "run"
    old = as_tokenizer(_sole_bpe(base) if is_run else base)
    check_base(old)
    sources = as_sources(corpus)
    places = list(map(str, sources or ()))
    name = plain_name(f"{old.name.rpartition('/')[2]}_{name_of(places)}")
    folder = Path(out or workspace() / "tokenizers" / name).expanduser()
    check_folder(folder, "extension", old.path)
    reading.setdefault("whole_files", old.byte_level)
    config = TrainConfig(corpus=places, name=name, out=folder, method="stock", **reading)
    with spooled(config, None if sources else corpus, watch=True, base=old) as read:
        rest = holding_out(read)
        if not (held := rest.held.texts):
            rest = read
            warn("No saving is given: there is too little to hold out, or every line recurs.")
        facts = {key: read.facts["corpus"][key] for key in ("fingerprint", "bytes", "read")}
        facts |= kept_in_workspace(rest)
        remember(rest.shards, rest.held.documents)
        growth = grow(old, rest.shards, int(new_tokens), config.seed, read.work)
    new = Tokenizer(growth.native, name=name, settings=old.settings)
    if not (added := new.vocab_size - old.vocab_size):
        raise LabError(f"The corpus gives {old.name} no new token. Give more text.")
    if added < new_tokens:
        warn(f"Added {added:,} tokens, not {new_tokens:,}: the corpus gives no more.")
    texts = {f"{group}, held out": own for group, own in held.items()}
    texts |= _general_texts(growth.script if growth.script_is_new else "", facts["trained"])
    record = {
        "format": FORMAT,
        "base": old.hub_name or old.name,
        "vocab_size": {"base": old.vocab_size, "asked": int(new_tokens), "added": added},
        **{key: value for key, value in vars(growth).items() if key != "native"},
        "settings": read.config.model_dump(mode="json", include=set(_OPTIONS))
        | {"corpus": [Path(place).name for place in places]},
        "corpus": facts,
        "comparison": [_compared(old, new, label, own) for label, own in texts.items()],
        "versions": {"subwordlab": __version__, "tokenizers": version("tokenizers")},
    }
    files = transformers_files(new)
    record["sha256"] = hashlib.sha256(files["tokenizer.json"]).hexdigest()
    content = f"{json.dumps(record, indent=2, ensure_ascii=False)}\n".encode()
    write_folder(folder, "extension", {EXTENSION_RECORD: content} | files)
    _tell(old.name, record)
    note(f"The tokenizer and its record are in {display_path(folder)}.")
    return load_tokenizer(folder)


def _sole_bpe(run_dir: Any) -> Tokenizer:
    models = list(load_tokenizers(run_dir).values())
    bpes = [model for model in models if model.algorithm == "bpe"]
    if len(bpes) > 1:
        files = " or ".join(display_path(str(model.path)) for model in bpes)
        raise LabError(f"{run_dir} holds several BPEs. Name one: {files}.")
    return (bpes or models)[0]


def _general_texts(script: str, trained: str) -> dict[str, list[str]]:
    """Return the starter corpus, less what was trained on, and other scripts' quotes of the new."""
    texts = {}
    for language, sentences in starter_sentences().items():
        characters = Counter("".join(sentences))
        is_other = main_script(characters.items()) != script
        quoted = {c for c in characters if is_other and is_of_script(c, script)}
        seen = seen_in(private_folder() / trained, sentences)
        if kept := [text for text in sentences if quoted.isdisjoint(text) and text not in seen]:
            texts[f"{language_name(language)}, general"] = kept
    return texts


def _compared(old: Tokenizer, new: Tokenizer, label: str, texts: list[str]) -> Record:
    before, after = old.encode(texts), new.encode(texts)
    return {
        "text": label,
        "texts": len(texts),
        "changed": sum(a != b for a, b in zip(before, after, strict=True)),
        "before": sum(map(len, before)),
        "after": sum(map(len, after)),
    }


def _tell(base: str, record: Record) -> None:
    added, script = record["vocab_size"]["added"], record["script"]
    if record["script_is_new"]:
        note(
            f"{script}{', Han included,' * (script == 'Japanese')} is new to {base}. Every new "
            "token is in it, so other scripts keep their ids. Sentences that quote it are left "
            "out of the other languages below."
        )
    else:
        warn(
            f"{script} is not new to {base}, so the {added:,} new tokens may join old ones in any "
            "text. The second table says how often. A model must learn them first."
        )
    if signs := record["shared_signs"]:
        warn(f"These begin with {script}'s bytes, and get other ids too: {' '.join(signs[:40])}")
    rows = record["comparison"]
    width = max((len(row["text"]) for row in rows), default=0)
    lines = [f"{'tokens':<{width}} {'before':>10} {'after':>10} {'change':>7}"]
    lines += [
        f"{row['text']:<{width}} {row['before']:>10,} {row['after']:>10,} "
        f"{row['after'] / max(row['before'], 1) - 1:>+7.1%}"
        for row in rows
    ]
    lines += ["", "texts with other ids"]
    lines += [f"{row['text']:<{width}} {row['changed']:>10,} of {row['texts']:,}" for row in rows]
    note("\n".join(lines))
