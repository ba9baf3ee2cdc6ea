"""What a training leaves in the workspace, so that its models can be scored fairly.

That is the held-out documents, and a hash of each sentence that was trained on. A hash lets a guess
be confirmed, so both are private, and never lie beside a model, which may be published.
"""

import json
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from xxhash import xxh3_64_intdigest, xxh32_hexdigest

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.run_folder import Record, load_tokenizers, record_of
from subwordlab.chores.workspace import (
    StrPath,
    atomic_path,
    display_path,
    kind_of,
    read_file,
    workspace,
    write_text,
)
from subwordlab.scale.counts import Shards
from subwordlab.scale.groups import Sample
from subwordlab.sentences import split_sentences
from subwordlab.tokenizer import Tokenizer, open_model

USUAL_SHARE = 0.1
MOST_BYTES = 300_000  # more text would hardly narrow the intervals
TOO_LITTLE = "that takes two different documents, one under 60 KB and with lines of its own"


def set_aside(held: Sample, shards: Shards, *, in_sentences: bool) -> tuple[Shards, Sample]:
    """Return the corpus less the held documents, and those less the lines that it repeats.

    The shards may hold the documents `in_sentences`.
    """
    texts = held.documents
    if in_sentences:
        texts = [sentence for text in texts for sentence in split_sentences(text)]
    rest, repeated = shards.without({copy for text in texts for copy in _spellings(text)})
    if not rest.size:
        return shards, Sample({}, missing=tuple(held.texts))
    # A line of 15 bytes or fewer, such as `else:`, recurs in any new text too.
    seen, unseen = {line for line in repeated if len(line.encode()) > 15}, dict[str, list[str]]()
    for group, documents in held.texts.items():
        for text in documents:
            lines = [line for line in text.split("\n") if seen.isdisjoint(_spellings(line))]
            if "".join(lines).strip():
                unseen.setdefault(group, []).append("\n".join(lines))
    emptied = [group for group in held.texts if group not in unseen]
    return rest, replace(held, texts=unseen, missing=(*held.missing, *emptied))


def _spellings(text: str) -> set[str]:
    """Return the ways in which a copy of a text may be spelt, less the white space around it."""
    return {text.strip(), *(unicodedata.normalize(form, text).strip() for form in ("NFC", "NFD"))}


def store_heldout(held: Sample, corpus_name: str | None) -> Record:
    """Write held-out documents to the workspace, and return what a record says of them."""
    rows = ({"corpus": group, "text": text} for group in held.texts for text in held.texts[group])
    content = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    name = f"{corpus_name}_heldout_{xxh32_hexdigest(content.encode())}.jsonl"
    path = write_text(workspace() / "heldout" / name, content)
    note(f"Holding out {held}, in {display_path(path)}.")
    if held.missing:
        warn(f"Nothing is held out of {', '.join(held.missing)}: {TOO_LITTLE}.")
    return {"file": name, "documents": len(held.documents), "bytes": held.size}


def load_heldout(run_dir: StrPath) -> dict[str, list[str]]:
    """Return {group: documents}: the text that a run's models, or an extension, never saw."""
    path = Path(run_dir).expanduser() / "tokenizer.json"
    if kind_of(path.parent) == "extension":
        models = {"": open_model(read_file(path), "", path)}
    else:
        models = load_tokenizers(run_dir)
    if (texts := shared_heldout(models)) is None:
        raise LabError(
            f"No text was held out from all the models in {run_dir}. "
            "Train them together with swl.train(..., holdout=0.1)."
        )
    return texts


def shared_heldout(tokenizers: dict[str, Tokenizer]) -> dict[str, list[str]] | None:
    """Return the documents that were held out from every one of these models, if any were."""
    hashes = set()
    for tok in tokenizers.values():
        if not (held := record_of(tok).get("corpus", {}).get("heldout")):
            return None
        hashes.add(held["file"].rpartition("_")[2])
    if len(hashes) != 1:
        return None
    if not (path := _find(held["file"], tok)):
        raise LabError(
            f"The held-out text is not on this machine, or not in this workspace: there is no "
            f"{workspace() / 'heldout' / held['file']}. Copy it from the workspace where the "
            "models were trained, or score on other text (for compare, --corpus)."
        )
    texts: dict[str, list[str]] = {}
    try:
        for row in map(json.loads, read_file(path).splitlines()):
            texts.setdefault(row["corpus"], []).append(row["text"])
    except (ValueError, KeyError, TypeError):
        raise LabError(f"{path} is damaged. Train again to replace it.") from None
    return texts


def _find(name: str, tok: Tokenizer) -> Path | None:
    """Find a file that a model's record names: in this workspace, or in one around the model."""
    places = [workspace() / "heldout"]
    for folder in (tok.path or Path()).absolute().parents:
        places += [folder, folder / "heldout", folder / "workspace" / "heldout"]
    return next(filter(os.path.isfile, (place / Path(name).name for place in places)), None)


def store_hashes(shards: Shards, held: Sample) -> Path:
    """Write the hash of each sentence that is trained on, and return their file."""
    path = (
        workspace() / "heldout" / f"{xxh3_64_intdigest(shards.fingerprint.encode()):016x}.trained"
    )
    unseen = _hashed(pl.DataFrame({"text": ["", *held.documents]}))["hash"].to_list()
    with atomic_path(path) as partial, partial.open("wb") as file:
        for shard in shards.texts():
            for texts in shard.to_frame().iter_slices(2000):
                hashes = _hashed(texts)["hash"]
                file.write(hashes.filter(~hashes.is_in(unseen)).to_numpy().tobytes())
    return path


def hashes_of(tok: Tokenizer) -> Path | None:
    """Return the file of a model's training sentences, if this machine has it."""
    return _find(record_of(tok).get("corpus", {}).get("trained", ""), tok)


def seen_in(path: Path, texts: Iterable[str]) -> set[str]:
    """Return the texts of which more than half is in sentences that were trained on."""
    spellings = [(text, spelling) for text in texts for spelling in _spellings(text)]
    rows = _hashed(pl.DataFrame(spellings, ["given", "text"], orient="row").with_row_index())
    known, wanted = list[int](), rows["hash"].implode()
    with path.open("rb") as file:  # it grows with the corpus
        while len(stored := pl.Series(np.fromfile(file, "u8", 4_000_000))):
            known.extend(stored.filter(stored.is_in(wanted)).unique())
    size = pl.col("text").bin.size()
    is_seen = 2 * size.filter(pl.col("hash").is_in(known)).sum() > size.sum()
    return set(rows.filter(is_seen.over("index"))["given"])


def _hashed(texts: pl.DataFrame) -> pl.DataFrame:
    """Give each sentence of the column `text` a row, with its `hash`.

    Stored hashes depend on this rule. It is rougher than `split_sentences`, and far quicker.
    """
    sentences = pl.col("text").str.replace_all(r"[.?!।](?:\s|$)|[。\t]", "\n").str.split("\n")
    rows = texts.with_columns(sentences).explode("text")
    rows = rows.with_columns(pl.col("text").str.strip_chars().cast(pl.Binary))
    return rows.with_columns(hash=np.fromiter(map(xxh3_64_intdigest, rows["text"]), "u8"))
