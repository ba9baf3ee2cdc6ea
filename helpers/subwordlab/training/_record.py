"""The JSON record that is saved beside each model."""

import json
from pathlib import Path
from typing import Any

from subwordlab._base import LabError, read_file
from subwordlab.tokenizer import ALL_VARIANTS

FORMAT = 1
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
        "scheduler": None,
    }
    variant = ALL_VARIANTS.get(record["variant"])
    if variant and variant.algorithm != "word":
        settings["min_frequency"] = 1
    return settings
