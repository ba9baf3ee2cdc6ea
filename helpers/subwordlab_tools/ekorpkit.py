"""Turn the command line's `KEY=VALUE` words, in our names or in ekorpkit's, into settings."""

from pathlib import Path
from typing import Any

from subwordlab.chores.notes import LabError, suggest, warn
from subwordlab.chores.settings import TrainConfig
from subwordlab.chores.workspace import data_folder, set_workspace
from subwordlab.pipeline import ALL_VARIANTS

# ekorpkit's keys. Each goes by its last part: one of our settings, a key that `parse_overrides`
# translates, or one that it ignores.
KEYS = [
    "dir.workspace",
    "workspace_dir",
    "run",
    "tokenizer",
    "tokenizer.auto",
    "tokenizer.name",
    "tokenizer.dataset.train_file",
    "tokenizer.model.model_type",
    "tokenizer.model.vocab_size",
    "tokenizer.model.character_coverage",
    "tokenizer.training.use_sample",
    "tokenizer._train_.use_sample",
    "use_sample",
    "tokenizer.batch.num_workers",
    "print_config",
    *TrainConfig.model_fields,
]
IGNORED = ("project.name", "project_name", "train_extremely_large_corpus")
RENAMED = {"workspace_dir": "workspace", "num_workers": "workers"}
LIBRARIES = {"trainer": "huggingface", "trainer.spm": "spm"}


def parse_overrides(words: list[str]) -> tuple[dict[str, Any], bool]:
    """Return the settings, and whether to print them. A word that names a workspace sets it.

    >>> parse_overrides(["tokenizer=trainer.spm", "tokenizer.model.model_type=bpe", "seed=1"])
    ({'seed': '1', 'variants': ['bpe_spm']}, False)
    """
    given = {}
    for word in words:
        key, _, text = word.lstrip("+").partition("=")
        if key in KEYS:
            name = key.split(".")[-1]
            given[RENAMED.get(name, name)] = _value(key, text)
        elif not key.endswith(IGNORED):
            raise LabError(f"There is no setting {key!r}. {suggest(key, KEYS)}")

    if given.pop("run", "tokenizer") != "tokenizer" or given.pop("auto", "train") != "train":
        raise LabError("subwordlab only trains. Write run=tokenizer and tokenizer.auto=train.")
    if folder := given.pop("workspace", None):
        set_workspace(folder)
    if "train_file" in given:
        given["corpus"] = _find_train_file(given.pop("train_file") or "")
    if "use_sample" in given:
        given["sample"] = 0.1 if given.pop("use_sample") else 1
    trainer, algorithm = given.pop("tokenizer", None), given.pop("model_type", None)
    if trainer or algorithm:
        given["variants"] = _variants(trainer, algorithm)
    return given, given.pop("print_config", False)


def _value(key: str, text: str) -> Any:
    """Leave a value as text where TrainConfig can convert it: `name=007` must not become 7."""
    if key.endswith(("use_sample", "print_config")):
        if text.lower() not in ("true", "false"):
            raise LabError(f"The setting {key} cannot be {text!r}. Write true or false.")
        return text.lower() == "true"
    if text == "null":
        return None
    if key in ("variants", "columns", "special_tokens", "user_defined_symbols"):
        # A list may stand in brackets, but those of a token such as [CLS] are its own.
        if text.startswith(
            "[" if key in ("variants", "columns") else ("[]", "[<", "[[", "['", '["')
        ):
            text = text[1:-1]
        return [item.strip(" '\"") for item in text.split(",") if item]
    if key in ("weights", "where") and ":" in text:
        pairs = (pair.partition(":") for pair in text.strip("{}").split(","))
        return {name.strip(" '\""): value.strip(" '\"") for name, _, value in pairs}
    return text


def _variants(trainer: str | None, algorithm: str | None) -> list[str]:
    """Choose by library and algorithm: by default both libraries, and BPE and Unigram."""
    libraries = [LIBRARIES.get(trainer)] if trainer else LIBRARIES.values()
    algorithms = [algorithm.lower()] if algorithm else ["bpe", "unigram"]
    names = [f"{kind}_{library}" for library in libraries for kind in algorithms]
    if chosen := [name for name in names if name in ALL_VARIANTS]:
        return chosen
    raise LabError(
        f"tokenizer={trainer or 'trainer'} has no model_type {algorithms[0]!r}. "
        "Give trainer or trainer.spm, and bpe, unigram or word."
    )


def _find_train_file(name: str) -> Path:
    path = Path(name).expanduser()
    if path.exists() or path.is_absolute():
        return path
    inside = data_folder() / path.as_posix().removeprefix("data/")
    if not inside.exists():
        raise LabError(
            f"There is no file {name}, here or in {data_folder()}. "
            "Check the path, or get Wikipedia with `subwordlab fetch`."
        )
    warn(f"Found {name} in the workspace's data folder.")
    return inside
