"""Open a tokenizer from a file, a folder or the Hub."""

import codecs
import hashlib
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path

import sentencepiece

from subwordlab.chores.notes import LabError, in_notebook, warn
from subwordlab.chores.workspace import StrPath, read_file
from subwordlab.tokenizer import (
    CONFIG,
    MORE_TEMPLATES,
    SETTINGS_FILES,
    Tokenizer,
    parse_json_model,
    settings_in,
)

_MAIN = "tokenizer.json"
_CONVERT = (
    f"Give the model's {_MAIN}. In a folder that also has its config.json, transformers writes "
    "one: AutoTokenizer.from_pretrained(folder).save_pretrained(folder)."
)
# Files that hold a part of a tokenizer, each known by how it starts.
_PARTS = {
    rb"([A-Za-z0-9+/]+=* \d+\r?\n){3}": (
        "a tiktoken rank file. It lacks the split pattern and the special tokens"
    ),
    rb'#version|\{\s*("(\\.|[^"\\])+":\s*\d+\s*,\s*){3}': (
        "one of a BPE's vocab.json and merges.txt. They lack the rules that normalise and split"
    ),
    rb"(\[PAD\]|\[UNK\]|<unk>|0\t<unk>)\s": (
        "a list of pieces. It lacks the rules that cut a text into them"
    ),
}


def load_tokenizer(path_or_hub_name: StrPath) -> Tokenizer:
    """Open a `tokenizer.json`, a SentencePiece `.model`, or a Hub model's tokenizer by name.

    A `tokenizer_config.json` beside a `tokenizer.json` says which are its begin, end and padding
    tokens.
    """
    path, given = Path(path_or_hub_name).expanduser(), str(path_or_hub_name)
    if path.is_file():
        return _open(path, path.stem)
    if (path / _MAIN).is_file():
        return _open(path / _MAIN, path.resolve().name)
    if path.is_dir():
        for part in ("merges.txt", "vocab.json", "vocab.txt", "*.tiktoken"):
            for file in path.glob(part):
                _refuse_part(read_file(file), file)
        raise LabError(
            f"{path} is a folder with no {_MAIN}. Name one .json or .model file in it, "
            "or open a whole run with load_tokenizers."
        )
    hub_name = isinstance(path_or_hub_name, str) and re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", given)
    if not hub_name or path.suffix.lower() in (".json", ".model"):
        raise LabError(f"There is no file or folder {given}. Check the path, or train a model.")
    tokenizer = _open(_download(given), given)
    tokenizer.hub_name = given
    return tokenizer


def as_tokenizer(given: object) -> Tokenizer:
    """Return a tokenizer for a path, a Hub name, a library's own object, or itself."""
    if isinstance(given, str | PathLike):
        return load_tokenizer(given)
    return given if isinstance(given, Tokenizer) else Tokenizer(given)


@contextmanager
def _no_widgets() -> Iterator[None]:
    """In a notebook the Hub's bars are widgets, which a reopened notebook shows as errors."""
    from huggingface_hub import utils

    with ExitStack() as afterwards:
        if in_notebook() and not utils.are_progress_bars_disabled():
            utils.disable_progress_bars()
            afterwards.callback(utils.enable_progress_bars)
        yield


@_no_widgets()
def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

    try:
        path = Path(hf_hub_download(name, _MAIN))
        for file in SETTINGS_FILES:
            try:
                hf_hub_download(name, file)
            except EntryNotFoundError as error:  # most models lack some of them
                if file == CONFIG and isinstance(error, LocalEntryNotFoundError):
                    warn(
                        f"Cannot get the {file} of {name}, so its tokens' roles go by their names."
                    )
        if any(path.parent.glob("*.jinja")):
            snapshot_download(name, allow_patterns=MORE_TEMPLATES)
    except Exception as error:  # the client raises the errors of whichever HTTP library it uses
        raise LabError(
            f"Cannot load {name!r}: it is not a folder or file here, and the Hugging Face Hub gave "
            f"no {_MAIN} for it ({type(error).__name__}). Check the name and the network."
        ) from error
    return path


def _open(path: Path, name: str) -> Tokenizer:
    content = read_file(path).removeprefix(codecs.BOM_UTF8)
    _refuse_part(content, path)
    try:
        if path.suffix.lower() == ".json" or content.startswith(b"{"):
            native = parse_json_model(content.decode())
        else:
            native = sentencepiece.SentencePieceProcessor()
            native.load_from_serialized_proto(content)
    except Exception as error:  # tokenizers raises a bare Exception
        raise LabError(
            f"{path} is damaged, or is no tokenizer file. "
            "Give a tokenizer .json or a SentencePiece .model, or train it again."
        ) from error
    settings = settings_in(path.parent) if path.name == _MAIN else None
    tokenizer = Tokenizer(native, name=name, path=path, settings=settings)
    tokenizer.sha256 = hashlib.sha256(content).hexdigest()
    return tokenizer


def _refuse_part(content: bytes, path: Path) -> None:
    for start, what in _PARTS.items():
        if re.match(start, content):
            raise LabError(f"{path} is {what}. {_CONVERT}")
