"""Open a tokenizer from a file, a folder or the Hub."""

import codecs
import re
from pathlib import Path

import sentencepiece

from subwordlab._base import LabError, StrPath, read_file
from subwordlab.tokenizer._face import Tokenizer
from subwordlab.tokenizer._huggingface import parse_json_model


def load_tokenizer(path_or_hub_name: StrPath) -> Tokenizer:
    """Open a `tokenizer.json`, a SentencePiece `.model`, or a Hub model's tokenizer by name."""
    path, given = Path(path_or_hub_name).expanduser(), str(path_or_hub_name)
    if path.is_file():
        return _open(path, path.stem)
    if (path / "tokenizer.json").is_file():
        return _open(path / "tokenizer.json", path.resolve().name)
    if path.is_dir():
        raise LabError(
            f"{path} is a folder with no tokenizer.json. Name one .json or .model file in it, "
            "or open a whole run with load_tokenizers."
        )
    hub_name = isinstance(path_or_hub_name, str) and re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", given)
    if not hub_name or path.suffix.lower() in (".json", ".model"):
        raise LabError(f"There is no file {given}. Check the path, or train a model first.")
    return _open(_download(given), given)


def _download(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "tokenizer.json"))
    except Exception as error:  # the client raises the errors of whichever HTTP library it uses
        raise LabError(
            f"Cannot load {name!r}: it is no file here, and the Hugging Face Hub gave no "
            f"tokenizer.json for it ({type(error).__name__}). Check the name and the network."
        ) from error


def _open(path: Path, name: str) -> Tokenizer:
    content = read_file(path).removeprefix(codecs.BOM_UTF8)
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
    return Tokenizer(native, name=name, path=path)
