"""`extend`: from a BPE and a corpus to a folder with the larger BPE and a record of the change."""

import json
from collections import Counter
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from subwordlab._base import (
    LabError,
    StrPath,
    __version__,
    display_path,
    language_name,
    note,
    require_count,
    suggest,
    warn,
    workspace,
    write_text,
)
from subwordlab.corpus import Sample, Shards, is_of_script, main_script, starter_sentences
from subwordlab.corpus.reading import READING_OPTIONS, Corpus, as_sources
from subwordlab.tokenizer import (
    Tokenizer,
    as_tokenizer,
    load_tokenizer,
    model_of,
    with_settings,
    write_transformers_folder,
)
from subwordlab.training._config import TrainConfig, plain_name
from subwordlab.training._growing import check_base, grow
from subwordlab.training._heldout import MOST_BYTES, USUAL_SHARE, set_aside
from subwordlab.training._run_folder import FORMAT, Record, load_tokenizers, saved_models
from subwordlab.training._train import Spooled, name_of, require_corpus, spooled

_RECORD = "extension.json"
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
    old = as_tokenizer(_sole_bpe(base) if _is_run_folder(base) else base)
    check_base(old)
    sources = as_sources(corpus)
    places = list(map(str, sources or ()))
    name = plain_name(f"{old.name.rpartition('/')[2]}_{name_of(places)}")
    folder = Path(out or workspace() / "tokenizers" / name).expanduser()
    _check_folder(folder, old)
    reading.setdefault("whole_files", model_of(old).byte_level)
    config = TrainConfig(corpus=places, name=name, out=folder, method="stock", **reading)
    with spooled(config, None if sources else corpus, watch=True) as read:
        shards, sample, facts = _hold_out(read)
        growth = grow(old, shards, int(new_tokens), config.seed, read.work)
    new = with_settings(growth.native, name, None, model_of(old).settings)
    if not (added := new.vocab_size - old.vocab_size):
        raise LabError(f"The corpus gives {old.name} no new token. Give more text.")
    if added < new_tokens:
        warn(f"Added {added:,} tokens, not {new_tokens:,}: the corpus gives no more.")
    kind = "held out" if "heldout" in facts else "training text"
    texts = {f"{group}, {kind}": own for group, own in sample.texts.items()}
    texts |= _general_texts(growth.script if growth.script_is_new else "")
    record = {
        "format": FORMAT,
        "base": model_of(old).hub_name or str(old.path.absolute() if old.path else old.name),
        "vocab_size": {"base": old.vocab_size, "asked": int(new_tokens), "added": added},
        **{key: value for key, value in vars(growth).items() if key != "native"},
        "settings": read.config.model_dump(mode="json", include={"corpus", *_OPTIONS}),
        "corpus": facts,
        "comparison": [_compared(old, new, label, own) for label, own in texts.items()],
        "versions": {"subwordlab": __version__, "tokenizers": version("tokenizers")},
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
    }
    write_transformers_folder(model_of(new), name, folder)
    write_text(folder / _RECORD, json.dumps(record, indent=2, ensure_ascii=False) + "\n")
    _tell(old.name, record)
    note(f"The tokenizer and its record are in {display_path(folder)}.")
    return load_tokenizer(folder)


def _is_run_folder(place: object) -> bool:
    return isinstance(place, str | Path) and bool(saved_models(Path(place).expanduser()))


def _sole_bpe(run_dir: Any) -> Tokenizer:
    models = list(load_tokenizers(run_dir).values())
    bpes = [model for model in models if model.algorithm == "bpe"]
    if len(bpes) > 1:
        files = " or ".join(display_path(str(model.path)) for model in bpes)
        raise LabError(f"{run_dir} holds several BPEs. Name one: {files}.")
    return (bpes or models)[0]


def _check_folder(folder: Path, base: Tokenizer) -> None:
    file = folder / "tokenizer.json"
    if base.path and base.path.resolve() == file.resolve():
        raise LabError(f"The result would overwrite its base, {file}. Choose another out.")
    if (file.exists() and not (folder / _RECORD).exists()) or _is_run_folder(folder):
        raise LabError(f"{folder} holds another tokenizer. Choose another out.")


def _hold_out(read: Spooled) -> tuple[Shards, Sample, Record]:
    """Return the text to learn from, the text to compare on, and what the record says of them."""
    held = read.sampler.draw(USUAL_SHARE, MOST_BYTES)
    if not held.texts:
        warn("There is too little text to hold any out, so the comparison flatters.")
        return read.shards, read.sampler.draw(1, MOST_BYTES), read.facts["corpus"]
    shards, heldout = set_aside(held, read.shards, read.config, read.folder)
    return shards, held, read.facts["corpus"] | {"heldout": heldout}


def _general_texts(script: str) -> dict[str, list[str]]:
    """Return the starter corpus, less sentences of other scripts that quote the new one."""
    texts = {}
    for language, sentences in starter_sentences().items():
        characters = Counter("".join(sentences))
        is_other = main_script(characters.items()) != script
        quoted = {c for c in characters if is_other and is_of_script(c, script)}
        texts[f"{language_name(language)}, general"] = list(filter(quoted.isdisjoint, sentences))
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
    width = max(len(row["text"]) for row in rows)
    lines = [f"{'tokens':<{width}} {'before':>10} {'after':>10} {'change':>7}"]
    lines += [
        f"{row['text']:<{width}} {row['before']:>10,} {row['after']:>10,} "
        f"{row['after'] / max(row['before'], 1) - 1:>+7.1%}"
        for row in rows
    ]
    lines += ["", "texts with other ids"]
    lines += [f"{row['text']:<{width}} {row['changed']:>10,} of {row['texts']:,}" for row in rows]
    note("\n".join(lines))
