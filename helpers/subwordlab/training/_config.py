"""Every training setting, typed and validated."""

import json
import os
from pathlib import Path
from typing import Any, Literal, Self

import regex
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from subwordlab._base import LabError, StrPath, read_file, suggest, write_text
from subwordlab.corpus.reading import known_encoding
from subwordlab.tokenizer import (
    ALL_VARIANTS,
    BYTE_TOKENS,
    CHUNK_PATTERN,
    SPACE,
    SPECIAL_TOKENS,
    VARIANTS,
    TextRules,
    Variant,
)
from subwordlab.training._run_folder import check_record, settings_to_repeat

_LONGEST_NAME = 150  # bytes: a file name may have 255, and we add the variant and the size


class TrainConfig(BaseModel):
    """The settings of a training run. `train` takes each as a keyword, or all as `config=`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    corpus: tuple[str, ...] | None = None
    text_column: str | None = None
    where: dict[str, Any] | None = None
    encoding: str | None = None
    bad_bytes: Literal["error", "skip"] = "error"
    header: bool | None = None
    columns: tuple[str, ...] | None = None
    sample: float = Field(1.0, gt=0, le=1)
    holdout: float | None = Field(None, ge=0, lt=1)
    group_by: str | None = None
    fingerprint: str | None = None

    name: str | None = None
    out: str | None = None
    variants: tuple[str, ...] = Field(VARIANTS, min_length=1)
    vocab_size: int | None = Field(None, gt=0, le=5_000_000)

    normalization: Literal["nfc", "nfkc"] = "nfc"
    lowercase: bool = False
    strip_accents: bool = False
    byte_fallback: bool = True
    character_coverage: float | None = Field(None, gt=0, le=1)
    special_tokens: tuple[str, ...] = ()
    user_defined_symbols: tuple[str, ...] = ()
    min_frequency: int = Field(1, ge=1)

    method: Literal["auto", "fast", "stock"] = "auto"
    word_budget: int | None = Field(None, ge=100)
    seed: int = Field(42, ge=0, lt=2**32)
    workers: int | None = Field(None, ge=1)
    scheduler: str | None = None

    def __init__(self, **settings: Any) -> None:
        for key in settings:
            if key not in TrainConfig.model_fields:
                hint = suggest(key, TrainConfig.model_fields)
                raise LabError(f"There is no setting {key!r}. {hint}")
        try:
            super().__init__(**settings)
        except ValidationError as error:
            fault = error.errors()[0]
            raise LabError(
                f"The setting {fault['loc'][0]} cannot be {fault['input']!r}. {fault['msg']}."
            ) from None

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a YAML or JSON settings file, or the record of a trained model."""
        content = read_file(path)
        try:
            try:
                settings = json.loads(content)
            except ValueError:
                settings = yaml.safe_load(content)
        except (yaml.YAMLError, RecursionError) as error:
            detail = " ".join(str(error).split())
            raise LabError(
                f"{path} is neither YAML nor JSON ({detail}). Mend it, and save it as UTF-8."
            ) from None
        if not isinstance(settings, dict):
            raise LabError(f"{path} holds no settings. Write one a line, as in `vocab_size: 8000`.")
        if "format" in settings:
            settings = settings_to_repeat(check_record(settings, Path(path)))
        return cls(**{str(key): value for key, value in settings.items()})

    def save(self, path: StrPath) -> Path:
        """Write the settings as JSON if the name ends in `.json`, and otherwise as YAML."""
        if Path(path).suffix.lower() == ".json":
            return write_text(path, self.model_dump_json(indent=2) + "\n")
        return write_text(path, as_yaml(self))

    def replace(self, **settings: Any) -> Self:
        """Return a copy with some settings changed."""
        return type(self)(**self.model_dump() | settings)

    @field_validator("corpus", "variants", "special_tokens", "user_defined_symbols", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        values = [value] if isinstance(value, str | os.PathLike) else value
        if not isinstance(values, list | tuple):
            return values
        return [os.fspath(v) if isinstance(v, os.PathLike) else v for v in values]

    @field_validator("columns", mode="before")
    @classmethod
    def _split_at_commas(cls, value: object) -> object:
        return value.split(",") if isinstance(value, str) else value

    @field_validator("out", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("normalization", "method", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("variants")
    @classmethod
    def _known_variants(cls, variants: tuple[str, ...]) -> tuple[str, ...]:
        for variant in variants:
            if variant not in ALL_VARIANTS:
                raise LabError(f"There is no variant {variant!r}. {suggest(variant, ALL_VARIANTS)}")
        return tuple(dict.fromkeys(variants))

    @field_validator("name")
    @classmethod
    def _plain_name(cls, name: str | None) -> str | None:
        if name is not None and name != plain_name(name):
            raise LabError(
                f"The name {name!r} cannot be part of a file name. Use a short one with no slash, "
                f"such as {plain_name(name)!r}; `out` chooses the folder."
            )
        return name

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        known_encoding(encoding or "utf-8")
        return encoding

    @model_validator(mode="after")
    def _usable_tokens(self) -> Self:
        extra = [*extra_special_tokens(self), *self.user_defined_symbols]
        for token in extra:
            taken = extra.count(token) > 1 or token in (*SPECIAL_TOKENS, *BYTE_TOKENS)
            if taken or not token.isprintable() or not regex.fullmatch(rf"[^\s{SPACE}]+", token):
                raise LabError(
                    f"The token {token!r} is empty, holds white space or is defined twice. "
                    "Spell each once, like '<mask>'."
                )
        for token in self.special_tokens:
            if regex.fullmatch(CHUNK_PATTERN, token):
                raise LabError(
                    f"The special token {token!r} could be learnt as an ordinary piece. "
                    "Put a word in brackets, like '<mask>'."
                )
        for symbol in self.user_defined_symbols:
            if text_rules(self).normalize(symbol) != symbol:
                raise LabError(
                    f"These settings would rewrite the symbol {symbol!r}. "
                    f"Spell it {text_rules(self).normalize(symbol)!r}."
                )
        if self.min_frequency > 1 and not any(v.algorithm == "word" for v in variants_of(self)):
            raise LabError(
                "min_frequency applies only to word_huggingface and word_spm. "
                "Ask for one of them, or leave it out."
            )
        return self


def plain_name(text: str) -> str:
    """Return `text` as a name that is legal in a file name on any system."""
    name = regex.sub(r'[<>:"/\\|?*\p{Cc}\p{Cs}]+', "_", text).strip(". ")
    return name.encode()[:_LONGEST_NAME].decode(errors="ignore") or "corpus"


def as_yaml(config: TrainConfig) -> str:
    """Return the settings as a YAML document."""
    return yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False, allow_unicode=True)


def variants_of(config: TrainConfig) -> list[Variant]:
    return [ALL_VARIANTS[name] for name in config.variants]


def extra_special_tokens(config: TrainConfig) -> list[str]:
    """Return the special tokens that follow the four that every model has."""
    return [token for token in config.special_tokens if token not in SPECIAL_TOKENS]


def text_rules(config: TrainConfig) -> TextRules:
    """Return the settings that decide which chunks a text gives."""
    return TextRules(
        "NFKC" if config.normalization == "nfkc" else "NFC",
        config.lowercase,
        config.strip_accents,
        config.user_defined_symbols,
    )
