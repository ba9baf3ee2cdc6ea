"""The run folder: models, their vocabulary lists and their records.

A record is written last, so a model counts only once it is whole. The newest model of a name has
the plain file name, and earlier ones are numbered.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock

from subwordlab.adapting.load import load_tokenizer
from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.workspace import (
    StrPath,
    check_folder,
    kind_of,
    numbered,
    read_file,
    write_folder,
    write_text,
    writing_to,
)
from subwordlab.pipeline import ALL_VARIANTS
from subwordlab.tokenizer import Tokenizer

FORMAT = 1
EXTENSION_RECORD = "extension.json"
Record = dict[str, Any]

_REQUIRED = {
    "variant": str,
    "name": str,
    "method": str,
    "key": str,
    "order": int,
    "sha256": str,
    "settings": dict,
    "vocab_size": dict,
    "corpus": dict,
}


_RECORD, _VOCABULARY = ".record.json", ".vocab.txt"


class DamagedRecord(LabError):
    """A record that cannot be read. Training goes on without it."""


def read_record(path: Path) -> Record:
    """Read and check one record."""
    try:
        record = json.loads(read_file(path))
    except (ValueError, RecursionError):
        record = None
    return check_record(record, path)


def check_record(record: Any, path: Path) -> Record:
    """Return a parsed record if this release can use it."""
    number = record.get("format") if isinstance(record, dict) else None
    if isinstance(number, int) and number > FORMAT:
        raise LabError(
            f"{path} has format {number}, from a newer subwordlab; this one reads up to {FORMAT}. "
            "Update subwordlab, or use another folder."
        )
    if (
        number != FORMAT
        or not all(isinstance(record.get(key), kind) for key, kind in _REQUIRED.items())
        or not all(isinstance(record["vocab_size"].get(key), int) for key in ("target", "real"))
    ):
        raise DamagedRecord(
            f"The record {path} is damaged. Train again to replace it, delete it, "
            "or open the model beside it with load_tokenizer."
        )
    return record


def settings_to_repeat(record: Record) -> dict[str, Any]:
    """Return the settings that train this record's model again."""
    settings = record["settings"] | {
        "variants": [record["variant"]],
        "vocab_size": record["vocab_size"]["target"],
        "method": record["method"],
        "fingerprint": record["corpus"].get("fingerprint"),
        "holdout": record["settings"].get("holdout") or 0,
        "pipeline": record["settings"].get("pipeline", 1),
        "scheduler": None,
    }
    variant = ALL_VARIANTS.get(record["variant"])
    if variant and variant.algorithm != "word":
        settings["min_frequency"] = 1
    return settings


@dataclass(frozen=True)
class Saved:
    """One model in a run folder."""

    folder: Path
    stem: str
    record: Record

    def file(self, suffix: str) -> Path:
        return self.folder / (self.stem + suffix)

    @property
    def model(self) -> Path:
        return self.file(ALL_VARIANTS[self.record["variant"]].suffix)

    def is_whole(self) -> bool:
        try:
            return hashlib.sha256(self.model.read_bytes()).hexdigest() == self.record["sha256"]
        except OSError:
            return False

    def open(self) -> Tokenizer:
        if not self.is_whole():
            if self.model.exists():
                read_file(self.model)  # a pointer, or a lack of permission, has its own message
            raise LabError(
                f"The model {self.model} is missing, damaged or changed since it was trained. "
                "Train again to replace it, or open a changed file with load_tokenizer."
            )
        tokenizer = load_tokenizer(self.model)
        tokenizer.name = self.record["variant"]
        return tokenizer

    def reopen(self) -> Tokenizer:
        """Open the model, and write its list of pieces again if that is gone."""
        tokenizer = self.open()
        if not self.file(_VOCABULARY).exists():
            write_text(self.file(_VOCABULARY), _vocabulary_list(tokenizer))
        return tokenizer


def saved_models(folder: Path, *, skip_damaged: bool = False) -> list[Saved]:
    """Return the models of a folder, the oldest first."""
    found = []
    for path in sorted(folder.glob(f"[!.]*{_RECORD}")):
        try:
            found.append(Saved(folder, path.name.removesuffix(_RECORD), read_record(path)))
        except DamagedRecord:
            if not skip_damaged:
                raise
    return sorted(found, key=lambda saved: saved.record["order"])


def _newest(run_dir: StrPath) -> dict[str, Saved]:
    folder = Path(run_dir).expanduser()
    newest = {saved.record["variant"]: saved for saved in saved_models(folder)}
    if unknown := [name for name in newest if name not in ALL_VARIANTS]:
        warn(f"Leaving out {', '.join(unknown)} in {folder}: it needs a newer subwordlab.")
    if len(unknown) == len(newest):
        cause = "holds no trained models" if folder.is_dir() else "is not a folder"
        raise LabError(
            f"{folder} {cause}. Give the folder that train reported, "
            "or open a single model file with load_tokenizer."
        )
    return {variant: newest[variant] for variant in ALL_VARIANTS if variant in newest}


def load_tokenizers(run_dir: StrPath) -> dict[str, Tokenizer]:
    """Open the newest model of each variant in a run folder."""
    return {variant: saved.open() for variant, saved in _newest(run_dir).items()}


def load_records(run_dir: StrPath) -> dict[str, Record]:
    """Return the record of the newest model of each variant in a run folder."""
    return {variant: saved.record for variant, saved in _newest(run_dir).items()}


def record_of(tokenizer: Tokenizer) -> Record:
    """Return the record of a run's model or of an extension, and for any other model {}."""
    digest, folder = tokenizer.sha256, (tokenizer.path or Path()).parent
    with suppress(LabError, ValueError):
        if kind_of(folder) == "extension":
            record = json.loads(read_file(folder / EXTENSION_RECORD))
            return record if record.get("sha256", digest) == digest else {}
        for saved in reversed(saved_models(folder, skip_damaged=True)):
            if saved.record["sha256"] == digest:
                return saved.record
    return {}


def folder_lock(folder: Path) -> FileLock:
    """Return the lock that a run holds while it looks into the folder or changes it."""
    return FileLock(folder / ".lock", is_singleton=True)


def open_run_folder(folder: Path) -> None:
    """Make a folder ready for a run, and put its damaged records aside."""
    check_folder(folder, "run")
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with folder_lock(folder):
            for path in sorted(folder.glob(f"[!.]*{_RECORD}")):
                try:
                    read_record(path)
                except DamagedRecord:
                    path.replace(path.with_name(f"{path.name}.damaged"))
                    warn(f"The record {path.name} is damaged. It is kept as {path.name}.damaged.")


def publish(folder: Path, model: Tokenizer, record: Record) -> Saved:
    """Save a model under its plain name, as the newest of its variant."""
    stem = f"{record['name']}_{record['variant']}_vocab_{record['vocab_size']['real']}"
    content = read_file(str(model.path))
    with folder_lock(folder):
        orders = [saved.record["order"] for saved in saved_models(folder, skip_damaged=True)]
        order, digest = max(orders, default=0) + 1, hashlib.sha256(content).hexdigest()
        saved = Saved(folder, stem, record | {"order": order, "sha256": digest})
        files = {
            saved.model.name: content,
            stem + _VOCABULARY: _vocabulary_list(model).encode(),
            stem + _RECORD: f"{json.dumps(saved.record, indent=2, default=str)}\n".encode(),
        }
        write_folder(folder, "run", files, _numbered_names(saved))
    return saved


def make_newest(saved: Saved) -> Saved:
    """Put a reused model in front of any that were trained after it."""
    with folder_lock(saved.folder):
        rivals = saved_models(saved.folder, skip_damaged=True)
        if [s for s in rivals if s.record["variant"] == saved.record["variant"]][-1] == saved:
            return saved
        newest = publish(saved.folder, saved.open(), saved.record)
        if newest.stem != saved.stem:
            for path in (saved.file(_RECORD), saved.file(_VOCABULARY), saved.model):
                path.unlink(missing_ok=True)
        return newest


def _numbered_names(new: Saved) -> dict[Path, Path]:
    """Choose where the files go of another model that has the new one's name."""
    record = new.file(_RECORD)
    key = (read_record(record) if record.exists() else new.record)["key"]
    if not new.model.exists() or (new.is_whole() and key == new.record["key"]):
        return {}
    kept = Saved(new.folder, numbered(new.model, new.model.suffix).stem, new.record)
    warn(f"The earlier model is kept as {kept.model.name}.")
    suffixes = (_RECORD, _VOCABULARY, new.model.suffix)
    return {new.file(suffix): kept.file(suffix) for suffix in suffixes if new.file(suffix).exists()}


def _vocabulary_list(tokenizer: Tokenizer) -> str:
    scores = tokenizer.scores if tokenizer.algorithm == "unigram" else None
    return "".join(
        f"{i}\t{piece}\t{scores[i]:.4f}\n" if scores else f"{i}\t{piece}\n"
        for i, piece in enumerate(tokenizer.vocab)
    )
