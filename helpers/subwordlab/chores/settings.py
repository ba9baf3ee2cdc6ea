"""What each training setting does, in the words of `TrainConfig`, `--help` and the manual.

They are apart from `TrainConfig` so that `--help` need not load pydantic.
"""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import regex
import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from subwordlab.chores.notes import LabError, suggest
from subwordlab.chores.run_folder import check_record, settings_to_repeat
from subwordlab.chores.workspace import StrPath, read_file, write_text
from subwordlab.pipeline import (
    ALL_VARIANTS,
    BYTE_TOKENS,
    CHUNK_PATTERN,
    FORMS,
    SPACE,
    SPECIAL_TOKENS,
    VARIANTS,
    TextRules,
    Variant,
    byte_pattern,
)
from subwordlab.reading.options import known_encoding

DESCRIPTIONS = {
    "corpus": (
        "Names, files, folders or globs; by default `enko` in Python and `starter` for the command."
    ),
    "text_column": "The name of the column that holds the text, or its number from 1.",
    "where": "Keep only the rows that have the given value in the given column.",
    "encoding": "The encoding of files with no byte-order mark, such as `cp1252`.",
    "bad_bytes": "For a document that does not decode: `error` stops, and `skip` leaves it out.",
    "header": "Whether a CSV or TSV file has a header; by default that is judged from its rows.",
    "columns": "Names for the columns of a table with no header.",
    "whole_files": (
        "Keep line ends and blank lines as they are; by default only to compare, and to train or "
        "extend a byte-level model."
    ),
    "sample": "The seeded share of the sentences to train on; with `whole_files`, of documents.",
    "holdout": (
        "The share of the documents to hold out for scoring, about 300 KB at most, or 0 for none; "
        "by default 0.1 for the command and none in Python."
    ),
    "group_by": (
        "A column, or `file`, that puts the documents in groups; by default a language column, "
        "else a few files, else the script."
    ),
    "weights": (
        "`{group: number}` multiplies each group's word counts, and `equal` gives each the same "
        "say; it needs `group_by`."
    ),
    "parity": (
        "A table of translations, with a column for each group, that steers parity-aware BPE; "
        "it needs `group_by`."
    ),
    "fingerprint": "A record sets this hash of its corpus, so that other text gets a warning.",
    "pipeline": (
        "An older record sets this to 1, which trains its model again as it was: with LF for CRLF, "
        "a space for a literal `▁`, and special tokens read as text."
    ),
    "name": "The start of each model's file name; by default the corpus's name.",
    "out": "The run folder; by default `tokenizers/NAME` in the workspace.",
    "variants": "The models to train, each an algorithm in a library, such as `unigram_spm`.",
    "vocab_size": (
        "The most ids, with the special and byte tokens; by default one size that every subword "
        "variant reaches, 30,000 at most."
    ),
    "normalization": (
        "`none`, `nfc`, or `nfkc`, which also rewrites look-alikes such as `m²` to `m2`; by "
        "default `none` for byte-level BPE and `nfc` for the others."
    ),
    "lowercase": "Put the text in lower case, by no language's own rules; it warns of Turkish.",
    "strip_accents": "Delete every combining mark; it warns if vowel signs are among them.",
    "byte_fallback": (
        "Spell a character outside the alphabet in byte tokens, not as `<unk>`; "
        "word and WordPiece models cannot."
    ),
    "character_coverage": (
        "The share of the text that the alphabet covers; by default 0.9995, plus the 100 commonest "
        "letters of every script."
    ),
    "special_tokens": (
        "More special tokens, such as `<mask>`; text never encodes to them, and in the corpus one "
        "ends a document."
    ),
    "user_defined_symbols": "Strings that always encode to one token; not for byte-level BPE.",
    "min_frequency": "Word models leave out words that occur fewer times than this.",
    "digits": "The most digits in a byte-level token: 3 or 1.",
    "superwords": "The share of a byte-level vocabulary that may go across words.",
    "method": (
        "`stock` gives the trainers sentences and `fast` word counts; "
        "`auto` chooses `fast` above 4 MB of text."
    ),
    "word_budget": (
        "How many distinct words `fast` keeps, 100 or more; giving it makes `auto` choose `fast`."
    ),
    "seed": "The seed for shuffling, sampling, thinning and holding out.",
    "workers": "How many trainers run at once, memory allowing; by default and at most one a core.",
    "scheduler": "The address of a Dask cluster that counts the words.",
}


# Every training setting, typed and validated.


_LONGEST_NAME = 150  # bytes: a file name may have 255, and we add the variant and the size
Weight = Annotated[float, Field(ge=0.001, le=1000)]


def _setting(name: str, default: object, **limits: Any) -> Any:
    return Field(default, description=DESCRIPTIONS[name], **limits)


class TrainConfig(BaseModel):
    """The settings of a training run. `train` takes each as a keyword, or all as `config=`."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    corpus: tuple[str, ...] | None = _setting("corpus", None)
    text_column: str | None = _setting("text_column", None)
    where: dict[str, Any] | None = _setting("where", None)
    encoding: str | None = _setting("encoding", None)
    bad_bytes: Literal["error", "skip"] = _setting("bad_bytes", "error")
    header: bool | None = _setting("header", None)
    columns: tuple[str, ...] | None = _setting("columns", None)
    whole_files: bool | None = _setting("whole_files", None)
    sample: float = _setting("sample", 1.0, gt=0, le=1)
    holdout: float | None = _setting("holdout", None, ge=0, lt=1)
    group_by: str | None = _setting("group_by", None)
    weights: dict[str, Weight] | Literal["equal"] | None = _setting("weights", None)
    parity: str | None = _setting("parity", None)
    fingerprint: str | None = _setting("fingerprint", None)
    pipeline: int = _setting("pipeline", 2, ge=1, le=2)

    name: str | None = _setting("name", None)
    out: str | None = _setting("out", None)
    variants: tuple[str, ...] = _setting("variants", VARIANTS, min_length=1)
    vocab_size: int | None = _setting("vocab_size", None, gt=0, le=5_000_000)

    normalization: Literal["none", "nfc", "nfkc"] | None = _setting("normalization", None)
    lowercase: bool = _setting("lowercase", False)
    strip_accents: bool = _setting("strip_accents", False)
    byte_fallback: bool = _setting("byte_fallback", True)
    character_coverage: float | None = _setting("character_coverage", None, gt=0, le=1)
    special_tokens: tuple[str, ...] = _setting("special_tokens", ())
    user_defined_symbols: tuple[str, ...] = _setting("user_defined_symbols", ())
    min_frequency: int = _setting("min_frequency", 1, ge=1)
    digits: int = _setting("digits", 3)
    superwords: float = _setting("superwords", 0, ge=0, lt=1)

    method: Literal["auto", "fast", "stock"] = _setting("method", "auto")
    word_budget: int | None = _setting("word_budget", None, ge=100)
    seed: int = _setting("seed", 42, ge=0, lt=2**32)
    workers: int | None = _setting("workers", None, ge=1)
    scheduler: str | None = _setting("scheduler", None)

    def __init__(self, **settings: Any) -> None:
        for key in settings:
            if key not in TrainConfig.model_fields:
                hint = suggest(key, TrainConfig.model_fields)
                raise LabError(f"There is no setting {key!r}. {hint}")
        try:
            super().__init__(**settings)
        except ValidationError as error:
            fault = error.errors()[0]
            name, *inside = fault["loc"]
            whose = f" for {inside[-1]}" if name == "weights" and inside else ""
            raise LabError(
                f"The setting {name}{whose} cannot be {fault['input']!r}. {fault['msg']}."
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

    @field_validator("out", "parity", mode="before")
    @classmethod
    def _path_as_text(cls, value: object) -> object:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @field_validator("normalization", "method", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.lower() if isinstance(value, str) else value

    @field_validator("weights", mode="before")
    @classmethod
    def _weights_by_name(cls, value: object) -> object:
        if value is not None and not isinstance(value, dict) and value != "equal":
            raise LabError(
                f"The setting weights cannot be {value!r}. "
                "Give 'equal', or a number for some groups, as in weights={ko: 5}."
            )
        if isinstance(value, dict) and any(isinstance(name, bool) for name in value):
            raise LabError('YAML takes a group such as no for false. In weights, write it as "no".')
        return value or None

    @field_validator("digits")
    @classmethod
    def _one_or_three(cls, digits: int) -> int:
        if digits not in (1, 3):
            raise LabError(f"The setting digits cannot be {digits}. Give 1 or 3.")
        return digits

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
        if self.normalization == "none" and (self.lowercase or self.strip_accents):
            raise LabError("lowercase and strip_accents normalise. Leave out normalization none.")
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

    @model_validator(mode="after")
    def _usable_for_bytes(self) -> Self:
        if not has_byte_level(self):
            if self.superwords or self.digits != 3:
                raise LabError(
                    f"{'superwords' if self.superwords else 'digits'} applies only to "
                    "byte_bpe_huggingface. Ask for that variant, or leave it out."
                )
            return self
        if self.user_defined_symbols:
            raise LabError(
                "byte_bpe_huggingface takes no user_defined_symbols. "
                "Make them special_tokens, or train it apart."
            )
        for token in self.special_tokens:
            if regex.fullmatch(byte_pattern(self.digits), token) or not token.isascii():
                raise LabError(
                    f"byte_bpe_huggingface could take the special token {token!r} for an ordinary "
                    "piece. Put a word in brackets, in ASCII, like '<mask>'."
                )
        return self

    @model_validator(mode="after")
    def _usable_shares(self) -> Self:
        if not (self.weights or self.parity):
            return self
        setting = "parity" if self.parity else "weights"
        if not self.group_by:
            raise LabError(f'{setting} needs groups. Give group_by a column, or "file".')
        if self.method == "stock":
            raise LabError(f"{setting} works on counts of words. Leave out method stock.")
        if self.parity and (self.weights or self.superwords):
            other = "weights" if self.weights else "superwords"
            raise LabError(f"parity chooses every merge, so it cannot go with {other}. Give one.")
        if self.parity and not any(variant.can_seek_parity for variant in variants_of(self)):
            raise LabError(
                "parity applies only to bpe_huggingface and byte_bpe_huggingface. "
                "Ask for one of them, or use weights, which suit every variant."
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


def has_byte_level(config: TrainConfig) -> bool:
    return any(variant.byte_level for variant in variants_of(config))


def settings_of(config: TrainConfig, variant: Variant) -> dict[str, Any]:
    """Return a run's settings, less those that are meant for its other variants."""
    unused = ["digits", "superwords"] * (not variant.byte_level)
    unused += ["parity"] * (not variant.can_seek_parity) + ["out", "fingerprint"]
    defaults = {name: TrainConfig.model_fields[name].default for name in unused}
    form = {"normalization": str(rules_of(config, variant).form).lower()}
    return config.model_dump(mode="json") | defaults | form


def extra_special_tokens(config: TrainConfig) -> list[str]:
    """Return the special tokens that follow the four that every model has."""
    return [token for token in config.special_tokens if token not in SPECIAL_TOKENS]


def text_rules(config: TrainConfig) -> TextRules:
    """Return the settings that decide which chunks a text gives."""
    return TextRules(
        FORMS[config.normalization or "nfc"],
        config.lowercase,
        config.strip_accents,
        config.pipeline > 1,
        config.user_defined_symbols,
    )


def rules_of(config: TrainConfig, variant: Variant, *, across_words: bool = False) -> TextRules:
    """Return the rules of one variant."""
    rules = text_rules(config)
    if not variant.byte_level:
        return replace(rules, pattern=variant.pattern)
    line_end = r"[\r\n]" if config.pipeline > 1 else r"\n"
    return replace(
        rules,
        form=rules.form if config.normalization or rules.lowercase or rules.strip_accents else None,
        escapes=False,
        pattern=byte_pattern(config.digits, across_words=across_words, line_end=line_end),
        marks_spaces=False,
        across_words=across_words,
    )
