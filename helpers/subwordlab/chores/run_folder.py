"""The run folder: each model, its list of pieces and its record.

The newest model of a name has the plain file name, and earlier ones are numbered. Runs may share a
folder, so each holds its lock while it looks into the folder or changes it.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.workspace import (
    StrPath,
    kind_of,
    numbered,
    read_file,
    workspace,
    write_folder,
    write_text,
    writing_to,
)
from subwordlab.pipeline import ALL_VARIANTS
from subwordlab.tokenizer import Tokenizer, open_model

FORMAT = 1
EXTENSION_RECORD = "extension.json"
Record = dict[str, Any]
_RECORD, _PIECES = ".record.json", ".vocab.txt"


class DamagedRecord(LabError):
    """A record that cannot be read. Training goes on without it."""


def load_tokenizers(run_dir: StrPath) -> dict[str, Tokenizer]:
    """Open the newest model of each variant in a run folder."""
    return {
        record["variant"]: open_model(_read_model(path, record), record["variant"], path)
        for path, record in _newest(run_dir)
    }


def load_records(run_dir: StrPath) -> dict[str, Record]:
    """Return the record of the newest model of each variant in a run folder."""
    return {record["variant"]: record for _, record in _newest(run_dir)}


def _newest(run_dir: StrPath) -> list[tuple[Path, Record]]:
    folder = Path(run_dir).expanduser()
    newest = {record["variant"]: (path, record) for path, record in saved_models(folder).items()}
    if unknown := newest.keys() - ALL_VARIANTS:
        warn(f"Leaving out {', '.join(unknown)} in {folder}: it needs a newer subwordlab.")
    if len(unknown) == len(newest):
        raise LabError(
            f"{folder} is not a folder, or holds no trained models. Give the folder that train "
            "reported, or open a single model file with load_tokenizer."
        )
    return [newest[variant] for variant in ALL_VARIANTS if variant in newest]


def saved_models(folder: Path) -> dict[Path, Record]:
    """Return each model's file with its record, the oldest first."""
    found = {}
    for path in folder.glob(f"[!.]*{_RECORD}"):
        record = read_record(path)
        suffix = ".model" if record["variant"].endswith("_spm") else ".json"
        found[path.with_suffix("").with_suffix(suffix)] = record
    return dict(sorted(found.items(), key=lambda item: item[1]["order"]))


def _read_model(path: Path, record: Record) -> bytes:
    """Return a model's file, if it is the one that its record describes."""
    content = read_file(path) if path.exists() else b""
    if hashlib.sha256(content).hexdigest() != record["sha256"]:
        raise LabError(
            f"The model {path} is missing, damaged or changed since it was trained. "
            "Train again to replace it, or open a changed file with load_tokenizer."
        )
    return content


def read_record(path: Path) -> Record:
    """Return a record, if this release can use it."""
    with suppress(ValueError, RecursionError):
        match record := json.loads(read_file(path)):
            case {"format": int(number)} if number > FORMAT:
                raise LabError(
                    f"{path} has format {number}, from a newer subwordlab; this one reads up to "
                    f"{FORMAT}. Update subwordlab, or use another folder."
                )
            case {
                "variant": str(),
                "method": str(),
                "key": str(),
                "order": int(),
                "sha256": str(),
                "settings": {},
                "corpus": {},
                "vocab_size": {"target": int(), "real": int()},
            }:
                return record
    raise DamagedRecord(
        f"The record {path} is damaged. Train again to replace it, delete it, "
        "or open the model beside it with load_tokenizer."
    )


def settings_to_repeat(record: Record) -> dict[str, Any]:
    """Return the settings that train a record's model again, whichever release wrote it."""
    settings = {"pipeline": 1} | record["settings"]
    if not record["variant"].startswith("word_"):
        settings["min_frequency"] = 1
    return settings | {
        "variants": [record["variant"]],
        "vocab_size": record["vocab_size"]["target"],
        "method": record["method"],
        "fingerprint": record["corpus"].get("fingerprint"),
        "holdout": settings.get("holdout") or 0,
        "scheduler": None,
    }


def record_of(tok: Tokenizer) -> Record:
    """Return the record of a run's model or of an extension, and for any other model {}."""
    folder = (tok.path or Path()).parent
    if kind_of(folder) == "extension":
        with suppress(LabError, ValueError):
            record = json.loads(read_file(folder / EXTENSION_RECORD))
            if record.get("sha256", tok.sha256) == tok.sha256:
                return record
    # A later run may have given its file another name. Plain names sort after numbered ones.
    for path in sorted(folder.glob(f"[!.]*{_RECORD}"), reverse=True):
        with suppress(LabError):
            if (record := read_record(path))["sha256"] == tok.sha256:
                return record
    return {}


def open_run_folder(folder: Path) -> dict[Path, Record]:
    """Make a folder ready for a run, and return the models that it holds."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"):
            # The first releases kept held-out text here, where it may be published.
            for path in [
                *folder.glob("*_heldout_????????.jsonl"),
                *folder.glob(".heldout/*.jsonl"),
            ]:
                write_text(workspace() / "heldout" / path.name, read_file(path).decode())
                path.unlink()
            for path in folder.glob(f"[!.]*{_RECORD}"):
                try:
                    read_record(path)
                except DamagedRecord:
                    path.replace(f"{path}.damaged")
                    warn(f"The record {path.name} is damaged. It is kept as {path.name}.damaged.")
            return saved_models(folder)


def reuse(
    earlier: dict[Path, Record], size: int, asked: int | None, folder: Path
) -> dict[str, Tokenizer]:
    """Open those of the earlier models that have this size, and make them the newest."""
    reused = {}
    for path, record in reversed(earlier.items()):
        name, sizes = record["variant"], record["vocab_size"]
        # An automatic size must be one that the model reached, or was found by such a search.
        fits = asked or sizes["real"] == size or sizes.get("asked") is None
        if name not in reused and sizes["target"] == size and fits:
            try:
                content = _read_model(path, record)
            except LabError:
                warn(f"{path.name} is missing or damaged, so it is trained again.")
                continue
            reused[name] = open_model(content, name)
            save(reused[name], content, record, folder)
    if names := ", ".join(name for name in ALL_VARIANTS if name in reused):
        note(f"Reusing {names}: the corpus and the settings are the same.")
    return reused


def save(tok: Tokenizer, content: bytes, record: Record, folder: Path) -> None:
    """Save a model under its plain name, as the newest of its variant. Its record comes last."""
    suffix = ".model" if tok.library == "spm" else ".json"
    tok.path = path = folder / f"{record['name']}_{tok.name}_vocab_{tok.vocab_size}{suffix}"
    lines = [f"{i}\t{piece}" for i, piece in enumerate(tok.vocab)]
    if tok.algorithm == "unigram" and tok.scores:
        lines = [f"{line}\t{score:.4f}" for line, score in zip(lines, tok.scores, strict=True)]
    with FileLock(folder / ".lock"):
        saved, keep = saved_models(folder), {}
        record = record | {"sha256": tok.sha256}
        rivals = [other for other in saved.values() if other["variant"] == tok.name]
        if record not in rivals[-1:]:  # or else it is reused, and is the newest already
            record["order"] = max((other["order"] for other in saved.values()), default=0) + 1
        if path.exists():  # the model there gets a number, unless the folder has it twice
            there = hashlib.sha256(path.read_bytes()).hexdigest(), saved.pop(path, record)["key"]
            if all(there != (other["sha256"], other["key"]) for other in [record, *saved.values()]):
                kept = numbered(path, suffix)
                warn(f"The earlier model is kept as {kept.name}.")
                keep = {
                    path.with_suffix(s): kept.with_suffix(s) for s in (_RECORD, _PIECES, suffix)
                }
        files = {
            path.name: content,
            path.stem + _PIECES: "\n".join([*lines, ""]).encode(),
            path.stem + _RECORD: f"{json.dumps(record, indent=2)}\n".encode(),
        }
        write_folder(folder, "run", files, keep)
