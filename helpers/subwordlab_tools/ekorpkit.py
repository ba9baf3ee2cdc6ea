"""`KEY=VALUE` words from the command line, in our names or in ekorpkit's."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from subwordlab.chores.notes import LabError, suggest, warn
from subwordlab.chores.settings import TrainConfig
from subwordlab.chores.workspace import data_folder, set_workspace
from subwordlab.pipeline import ALL_VARIANTS, VARIANTS

# ekorpkit's name -> one of our settings, a name that `parse_overrides` handles, or None for a
# setting that is accepted and changes nothing.
ALIASES: dict[str, str | None] = {
    "dir.workspace": "workspace",
    "workspace_dir": "workspace",
    "project.name": None,
    "project_name": None,
    "run": "run",
    "tokenizer": "library",
    "tokenizer.auto": "auto",
    "tokenizer.name": "name",
    "tokenizer.dataset.train_file": "train_file",
    "tokenizer.model.model_type": "algorithm",
    "tokenizer.model.vocab_size": "vocab_size",
    "tokenizer.model.character_coverage": "character_coverage",
    "tokenizer.model.train_extremely_large_corpus": None,
    "tokenizer.training.train_extremely_large_corpus": None,
    "train_extremely_large_corpus": None,
    "tokenizer.training.use_sample": "use_sample",
    "tokenizer._train_.use_sample": "use_sample",
    "use_sample": "use_sample",
    "tokenizer.batch.num_workers": "workers",
    "print_config": "print_config",
}
_LIBRARIES = {"trainer": "huggingface", "trainer.spm": "spm"}
_LISTS = ("variants", "columns", "special_tokens", "user_defined_symbols")
_SAMPLE_SHARE = 0.1


@dataclass
class Overrides:
    settings: dict[str, Any] = field(default_factory=dict)
    print_config: bool = False


def parse_overrides(words: list[str]) -> Overrides:
    """Read `KEY=VALUE` words. One that names a workspace sets it."""
    given: dict[str, Any] = {}
    for word in words:
        key, _, text = word.lstrip("+").partition("=")
        if key not in ALIASES and key not in TrainConfig.model_fields:
            hint = suggest(key, [*TrainConfig.model_fields, *ALIASES])
            raise LabError(f"There is no setting {key!r}. {hint}")
        if (name := ALIASES.get(key, key)) is not None:
            given[name] = _value(name, text)
    for key, name, only in (("run", "run", "tokenizer"), ("tokenizer.auto", "auto", "train")):
        if given.pop(name, only) != only:
            raise LabError(f"subwordlab only trains tokenizers. Write {key}={only}.")
    if "workspace" in given:
        set_workspace(given.pop("workspace"))
    if "train_file" in given:
        given["corpus"] = _find_train_file(given.pop("train_file") or "")
    if "use_sample" in given:
        given["sample"] = _SAMPLE_SHARE if _switch("use_sample", given.pop("use_sample")) else 1
    if "library" in given or "algorithm" in given:
        given["variants"] = _variants(given.pop("library", None), given.pop("algorithm", None))
    print_config = _switch("print_config", given.pop("print_config", "false"))
    return Overrides(given, print_config)


def _value(name: str, text: str) -> Any:
    """Leave a value as text, for TrainConfig to convert: `name=007` must not become 7."""
    if text == "null":
        return None
    if name in _LISTS:
        inner = (
            text[1:-1]
            if text[:1] == "[" and (name in ("variants", "columns") or text[1:2] in "<['\"]")
            else text
        )
        return [item.strip(" '\"") for item in inner.split(",") if item]
    if name == "weights" and ":" in text:
        pairs = (pair.rpartition(":") for pair in text.strip("{}").split(","))
        return {group.strip(" '\""): weight.strip() for group, _, weight in pairs}
    if name == "where":
        try:
            return yaml.load(text, yaml.BaseLoader)
        except yaml.YAMLError:
            raise LabError(f"Cannot read where={text}. Use --where COLUMN=VALUE.") from None
    return text


def _switch(name: str, text: str | None) -> bool:
    if str(text).lower() not in ("true", "false"):
        raise LabError(f"The setting {name} cannot be {text!r}. Write true or false.")
    return str(text).lower() == "true"


def _variants(trainer: str | None, algorithm: str | None) -> list[str]:
    if trainer is not None and trainer not in _LIBRARIES:
        raise LabError(f"There is no trainer {trainer!r}. {suggest(trainer, _LIBRARIES)}")
    offered = [
        variant
        for variant in ALL_VARIANTS.values()
        if (algorithm or variant.name in VARIANTS)
        and not variant.byte_level
        and (trainer is None or variant.library == _LIBRARIES[trainer])
    ]
    chosen = [v.name for v in offered if not algorithm or v.algorithm == algorithm.lower()]
    if not chosen:
        algorithms = dict.fromkeys(variant.algorithm for variant in offered)
        hint = suggest(str(algorithm), algorithms)
        raise LabError(f"This trainer has no model_type {algorithm!r}. {hint}")
    return chosen


def _find_train_file(name: str) -> Path:
    path = Path(name).expanduser()
    if path.exists() or path.is_absolute():
        return path
    inside = data_folder().joinpath(*path.parts[path.parts[:1] == ("data",) :])
    if not inside.exists():
        raise LabError(
            f"There is no file {name}, here or in {data_folder()}. "
            "Check the path, or get Wikipedia with `subwordlab fetch`."
        )
    warn(f"Found {name} in the workspace's data folder.")
    return inside
