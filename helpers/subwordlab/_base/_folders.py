"""The folders that hold models: a run, an extension or an export. Users publish these."""

import filecmp
import re
import tempfile
from contextlib import suppress
from pathlib import Path

from subwordlab._base._errors import LabError
from subwordlab._base._files import numbered, writing_to
from subwordlab._base._notes import warn

_MARKER = ".subwordlab"  # it holds the folder's kind, and keeps the folder out of any corpus
# What transformers or tiktoken would open as a part of the folder's model, and an extension's own.
_MODEL_FILE = re.compile(
    r"(tokenizer|spiece|sentencepiece\.bpe)\.(json|model)|vocab\.(json|txt)|merges\.txt"
    r"|(tokenizer_|generation_)?config\.json|(special_tokens_map|added_tokens|encoding|extension)\.json"
    r"|chat_template\.\w+|additional_chat_templates|.*\.(tiktoken|safetensors|gguf)"
    r"|(pytorch_)?model.*\.(bin|index\.json)|.*_heldout_\w{8}\.jsonl"
)


def kind_of(folder: Path) -> str | None:
    """Return "run", "extension" or "export" for a folder that we wrote, and otherwise None."""
    with suppress(OSError):
        return (folder / _MARKER).read_bytes().decode(errors="replace").strip()
    # A copy may have lost its hidden files, and the first releases left no marker.
    if any(folder.glob("*_vocab_*.record.json")):
        return "run"
    with suppress(OSError):
        if b'"script_is_new"' in (folder / "extension.json").read_bytes():
            return "extension"
    return None


def check_folder(folder: Path, kind: str, source: Path | None = None) -> None:
    """Refuse a folder that holds the `source`, or any model but an earlier one of this kind."""
    if source and source.resolve() == (folder / "tokenizer.json").resolve():
        raise LabError(f"The result would overwrite its source, {source}. Choose another out.")
    found = kind_of(folder)
    if found != kind and (found or _model_files(folder)):
        raise LabError(f"{folder} holds another tokenizer or model. Choose another out.")


def _model_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if _MODEL_FILE.fullmatch(path.name)]


def write_folder(
    folder: Path, kind: str, files: dict[str, bytes], keep: dict[Path, Path] | None = None
) -> None:
    """Put all the files in the folder or none of them, in their order.

    An earlier model that differs moves to `FOLDER.1`, with any weights that were saved beside it,
    unless `keep` says which files move where. The folder's other files stay.
    """
    check_folder(folder, kind)
    files = {_MARKER: f"{kind}\n".encode()} | files
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            if keep is None and filecmp.cmpfiles(folder, staging, files, shallow=False)[1]:
                kept = numbered(folder.resolve(), "")
                keep = {
                    path: kept / path.name for path in [*_model_files(folder), folder / _MARKER]
                }
                warn(f"The earlier model in {folder} is kept as {kept.name}.")
            spare = {folder / name: Path(staging, f"old {name}") for name in reversed(files)}
            moves = {old: new for old, new in (spare | (keep or {})).items() if old.exists()}
            _move_all(moves | {Path(staging, name): folder / name for name in files})


def _move_all(moves: dict[Path, Path]) -> None:
    """After a failure or Ctrl-C, move back what has moved."""
    try:
        for source, target in moves.items():
            target.parent.mkdir(exist_ok=True)
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves.items()):
            if not source.exists():
                target.replace(source)
            with suppress(OSError):  # if it is empty now
                target.parent.rmdir()
        raise
