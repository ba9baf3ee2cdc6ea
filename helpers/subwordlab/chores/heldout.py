"""Keep some documents from the trainers, so that the models can be scored on unseen text.

They stay in the workspace's folder `heldout`, and never beside a model, which may be published.
"""

import json
import os
import unicodedata
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import xxhash
from xxhash import xxh3_64_intdigest

from subwordlab.adapting.load import load_tokenizer
from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.run_folder import Record, load_tokenizers, record_of
from subwordlab.chores.settings import TrainConfig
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
from subwordlab.tokenizer import Tokenizer

USUAL_SHARE = 0.1
MOST_BYTES = 300_000  # more text would hardly narrow the intervals
LONGEST_KB = MOST_BYTES // 5000  # a draw passes over a document that would be a fifth of it
_SHORT_LINE = 15  # bytes; a line as short, such as `else:`, recurs in any new text too


def private_folder() -> Path:
    return workspace() / "heldout"


def private_file(name: str, tok: Tokenizer) -> Path | None:
    """Find a file that a model's record names: in this workspace, or in one around the model."""
    places = [private_folder()]
    for folder in (tok.path or Path()).absolute().parents:
        places += [folder, folder / "heldout", folder / "workspace" / "heldout"]
    return next(filter(os.path.isfile, (place / Path(name).name for place in places)), None)


def move_older_text(folder: Path) -> None:
    """Take out of a run folder the held-out text that the first releases kept there."""
    for pattern in ("*_heldout_????????.jsonl", ".heldout/*.jsonl"):
        for path in folder.glob(pattern):
            write_text(private_folder() / path.name, read_file(path).decode())
            path.unlink()


def spellings_of(text: str) -> set[str]:
    """Return the ways in which a copy of a text may be spelt, less the white space around it."""
    return {s.strip() for s in (text, *(unicodedata.normalize(f, text) for f in ("NFC", "NFD")))}


def set_aside(held: Sample, shards: Shards, config: TrainConfig) -> tuple[Shards, Sample]:
    """Return the corpus less the held documents, and those less the lines that it repeats."""
    texts = held.documents
    if config.sample < 1 and not config.whole_files:  # then the shards hold sentences
        texts = [sentence for text in texts for sentence in split_sentences(text)]
    rest, repeated = shards.without({copy for text in texts for copy in spellings_of(text)})
    if not rest.size:
        return shards, Sample({}, missing=tuple(held.texts))
    lines = {line for line in repeated if len(line.encode()) > _SHORT_LINE}
    unseen = {}
    for group, documents in held.texts.items():
        kept = (
            "\n".join(line for line in text.split("\n") if lines.isdisjoint(spellings_of(line)))
            for text in documents
        )
        if own := list(filter(str.strip, kept)):
            unseen[group] = own
    emptied = [group for group in held.texts if group not in unseen]
    return rest, replace(held, texts=unseen, missing=(*held.missing, *emptied))


def store(held: Sample, corpus_name: str | None) -> Record:
    """Write held-out documents to the workspace, and return what a record says of them."""
    rows = ({"corpus": group, "text": text} for group in held.texts for text in held.texts[group])
    content = "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    name = f"{corpus_name}_heldout_{xxhash.xxh32_hexdigest(content.encode())}.jsonl"
    path = write_text(private_folder() / name, content)
    note(f"Holding out {held}, in {display_path(path)}.")
    if held.missing:
        warn(left_out(held))
    return {"file": name, "documents": len(held.documents), "bytes": held.size}


def left_out(held: Sample) -> str:
    return (
        f"Nothing is held out of {', '.join(held.missing)}: that takes two different documents, "
        f"one of them under {LONGEST_KB} KB and with lines that no other repeats."
    )


def shared_heldout(tokenizers: dict[str, Tokenizer]) -> dict[str, list[str]] | None:
    """Return the documents that were held out from every one of these models, if any were."""
    found = {}
    for tok in tokenizers.values():
        if not (held := record_of(tok).get("corpus", {}).get("heldout")):
            return None
        found[held["file"].rpartition("_")[2]] = held["file"], tok
    if len(found) > 1:
        return None
    ((name, tok),) = found.values()
    if not (path := private_file(name, tok)):
        raise LabError(
            f"The held-out text is not on this machine, or not in this workspace: there is no "
            f"{private_folder() / name}. Copy it from the workspace where the models were trained, "
            "or score on other text (for compare, --corpus)."
        )
    texts: dict[str, list[str]] = {}
    try:
        for row in map(json.loads, read_file(path).splitlines()):
            texts.setdefault(row["corpus"], []).append(row["text"])
    except (ValueError, KeyError, TypeError):
        raise LabError(f"{path} is damaged. Train again to replace it.") from None
    return texts


def load_heldout(run_dir: StrPath) -> dict[str, list[str]]:
    """Return {group: documents}: the text that a run's models, or an extension, never saw."""
    is_extension = kind_of(Path(run_dir).expanduser()) == "extension"
    models = {"": load_tokenizer(run_dir)} if is_extension else load_tokenizers(run_dir)
    if (texts := shared_heldout(models)) is None:
        raise LabError(
            f"No text was held out from all the models in {run_dir}. "
            "Train them together with swl.train(..., holdout=0.1)."
        )
    return texts


# Which text a model has trained on, however it comes back: as a copy, a column or sentences.
#
# Training leaves a hash of each sentence in the workspace. A hash lets a guess be confirmed, so
# these are as private as the held-out text.


# Stored hashes depend on this rule. It is rougher than `split_sentences`, and far quicker.
_END = r"[.?!।](?:\s|$)|[。\t]"


def _sentences(texts: pl.DataFrame) -> pl.DataFrame:
    """Give each sentence of the column `text` a row, with its `hash`."""
    rows = texts.with_columns(pl.col("text").str.replace_all(_END, "\n").str.split("\n"))
    rows = rows.explode("text").with_columns(pl.col("text").str.strip_chars().cast(pl.Binary))
    return rows.with_columns(hash=np.fromiter(map(xxh3_64_intdigest, rows["text"].to_list()), "u8"))


def hashes_file(shards: Shards) -> Path:
    return private_folder() / f"{xxh3_64_intdigest(shards.fingerprint.encode()):016x}.trained"


def remember(shards: Shards, heldout: list[str]) -> None:
    """Store the hashes of what is trained on."""
    unseen = _sentences(pl.DataFrame({"text": ["", *heldout]}))["hash"].to_list()
    with atomic_path(hashes_file(shards)) as partial, partial.open("wb") as file:
        for shard in shards.texts():
            for texts in shard.to_frame().iter_slices(2000):
                hashes = _sentences(texts)["hash"]
                file.write(hashes.filter(~hashes.is_in(unseen)).to_numpy().tobytes())


def hashes_of(tok: Tokenizer) -> Path | None:
    """Return the file of a model's training sentences, if this machine has it."""
    return private_file(record_of(tok).get("corpus", {}).get("trained", ""), tok)


def seen_in(path: Path, texts: Iterable[str]) -> set[str]:
    """Return the texts of which more than half is in sentences that were trained on."""
    spellings = [(text, spelling) for text in texts for spelling in spellings_of(text)]
    rows = _sentences(pl.DataFrame(spellings, ["given", "text"], orient="row").with_row_index())
    stored = pl.Series(np.fromfile(path, "u8"))
    known = stored.filter(stored.is_in(rows["hash"].to_list())).to_list()
    size = pl.col("text").bin.size()
    is_seen = 2 * size.filter(pl.col("hash").is_in(known)).sum() > size.sum()
    return set(rows.filter(is_seen.over("index"))["given"])
