"""From text to padded ids, lazily; and the measure that compares models across tokenizers."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from numbers import Real
from random import Random
from typing import Any, Literal

import numpy as np

from subwordlab.adapting.embeddings import grow_embeddings
from subwordlab.chores.notes import (
    LabError,
    import_extra,
    require_count,
    require_text,
    suggest,
    warn,
)
from subwordlab.reading.files import Corpus
from subwordlab.reading.options import Reading
from subwordlab.reading.rows import as_dicts, rows
from subwordlab.tokenizer import Tokenizer

__all__ = ["bits_per_byte", "collate", "encode_rows", "grow_embeddings", "padded_batches"]

_IGNORED = -100  # the label that torch's and transformers' losses leave out
_ROWS = 256  # encoded in one call: enough for the libraries' threads, and soon done
Tensors = Literal["numpy", "torch"]
Example = dict[str, Any]
Convert = Callable[[Any], Any]
Keep = str | Sequence[str] | Mapping[str, Convert]


def encode_rows(
    source: Corpus,
    tokenizer: Tokenizer,
    *,
    max_length: int | None = None,
    bos: bool = False,
    eos: bool = False,
    labels: bool = False,
    keep: Keep = (),
    text_column: str | None = None,
    target_column: str | None = None,
    target_tokenizer: Tokenizer | None = None,
    columns: Sequence[str] | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    bad_bytes: Literal["error", "skip"] = "error",
    header: bool | None = None,
    whole_files: bool = False,
    sample: float | None = None,
    seed: int | None = None,
) -> Iterator[Example]:
    """Yield `{"input_ids": [...]}` for each row of a corpus or stream, reading a part at a time.

    `source` and its reading options are those of `train`. `max_length` cuts long rows, and leaves
    room for the tokens that `bos` and `eos` add. `keep` lists columns to carry along, or maps each
    to a function such as `int`.

    `labels=True` adds the ids again as `labels`, for a language model. `target_column` makes the
    `labels` from a second text instead, with `target_tokenizer` if that is given. A target gets no
    begin token, since the model supplies its own.

    `sample` and `seed` cut the `input_ids` at random, as in `Tokenizer.encode`.

    Rows with a blank text are skipped. A note at the end counts them, and the rows that were cut.
    """
    if labels and target_column is not None:
        raise LabError("labels=True and target_column would both make the labels. Give only one.")
    if target_tokenizer is not None and target_column is None:
        raise LabError("target_tokenizer has no text to encode. Give target_column too.")
    sides = {"input_ids": _Side(tokenizer, max_length, bos=bos, eos=eos)}
    sides["input_ids"].cut_at_random(sample, seed)
    if target_column is not None:
        writer = tokenizer if target_tokenizer is None else target_tokenizer
        sides["labels"] = _Side(writer, max_length, bos=False, eos=eos)
    kept = _kept(keep, made={*sides, "attention_mask", *["labels"] * labels})
    reading = Reading(text_column, where, encoding, bad_bytes, header, columns, whole_files)
    texts = dict(zip(sides, (None, target_column), strict=False))

    def examples() -> Iterator[Example]:
        for batch in rows(source, reading, texts, list(kept)):
            for start in range(0, len(batch["input_ids"]), _ROWS):
                part = {name: cells[start : start + _ROWS] for name, cells in batch.items()}
                part |= {name: side.encode(part[name]) for name, side in sides.items()}
                part |= {name: _converted(name, part[name], kept[name]) for name in kept}
                if labels:
                    part["labels"] = [list(ids) for ids in part["input_ids"]]
                yield from as_dicts(part)
        for name, side in sides.items():
            if side.cut:
                warn(f"Cut {side.cut:,} of {reading.account.read:,} rows of {name} to max_length.")

    return examples()


def padded_batches(
    source: Corpus,
    tokenizer: Tokenizer,
    *,
    batch_size: int = 32,
    max_length: int | None = None,
    pad_to: Literal["longest", "max_length"] = "longest",
    pad_id: int | None = None,
    tensors: Tensors = "numpy",
    **options: Any,
) -> Iterator[dict[str, Any]]:
    """Yield batches of `input_ids` and `attention_mask` from a corpus or stream, in its order.

    This is `encode_rows`, which takes `max_length` and the other `options`, followed by `collate`.
    Each batch is as wide as its longest row, or with `pad_to="max_length"` always that wide. The
    last batch may have fewer rows. `pad_id` is for a tokenizer with no padding token of its own.
    """
    known = [*encode_rows.__kwdefaults__, *padded_batches.__kwdefaults__]  # type: ignore[misc]
    for name in options:
        if name not in known:
            raise LabError(f"padded_batches has no option {name!r}. {suggest(name, known)}")
    require_count("batch_size", batch_size)
    if pad_to not in ("longest", "max_length"):
        raise LabError(
            f"pad_to cannot be {pad_to!r}. Give 'longest', or 'max_length' and a length."
        )
    if pad_to == "max_length" and max_length is None:
        raise LabError("pad_to='max_length' needs a length. Give max_length too.")
    examples = encode_rows(source, tokenizer, max_length=max_length, **options)
    padding = tokenizer.pad_id if pad_id is None else pad_id
    _check_padding(padding)
    if padding is not None and padding >= tokenizer.vocab_size:
        raise LabError(f"{tokenizer.name} has no id {padding}. Give a pad_id from its vocabulary.")
    _converter(tensors)
    length = max_length if pad_to == "max_length" else None
    groups = iter(lambda: list(islice(examples, batch_size)), [])
    return (collate(group, pad_id=padding, length=length, tensors=tensors) for group in groups)


def collate(
    examples: Iterable[Mapping[str, Any]],
    *,
    pad_id: int | None,
    length: int | None = None,
    tensors: Tensors = "numpy",
) -> dict[str, Any]:
    """Pad some examples on the right into one batch: a dict of arrays, or of torch tensors.

    `input_ids` are padded with `pad_id` and get an `attention_mask`. `labels` that are sequences
    are padded with -100. Both are padded to `length`, or else to their own longest row. Any other
    column becomes an array if it holds numbers, and otherwise stays a list.
    """
    _check_padding(pad_id)
    if length is not None:
        require_count("length", length)
    convert = _converter(tensors)
    given = list(examples)
    if not given or not all(isinstance(row, Mapping) and "input_ids" in row for row in given):
        raise LabError('collate takes a list of examples, each like {"input_ids": [5, 6, 7]}.')
    if any(row.keys() != given[0].keys() for row in given):
        raise LabError("The examples have different columns. Give each the same ones.")
    table = {name: [row[name] for row in given] for name in given[0]}
    ids = table.pop("input_ids")
    batch: dict[str, Any] = {"input_ids": _padded("input_ids", ids, pad_id, length)}
    masks = table.pop("attention_mask", None) or [[1] * len(row) for row in ids]
    batch["attention_mask"] = _padded("attention_mask", masks, 0, batch["input_ids"].shape[1])
    for name, values in table.items():
        if name == "labels" and np.ndim(values[0]) == 1:
            batch[name] = _padded(name, values, _IGNORED, length)
        else:
            batch[name] = _stacked(values)
    return {k: convert(v) if isinstance(v, np.ndarray) else v for k, v in batch.items()}


def bits_per_byte(nats: float, texts: str | Iterable[str]) -> float:
    """Return a model's total loss on some texts as bits for each of their UTF-8 bytes, in NFC.

    `nats` is the sum, not the mean, of -ln p over every predicted token. Unlike perplexity the
    result compares models with different tokenizers, provided that none of them loses text.
    """
    if not isinstance(nats, Real) or not float(nats) >= 0:
        raise LabError(
            f"The loss cannot be {nats!r}. Give the sum of -ln p over the tokens, as a plain "
            "number of 0 or more."
        )
    size = 0
    for text in [texts] if isinstance(texts, str | bytes) else texts:
        require_text(text)
        size += len(unicodedata.normalize("NFC", text).encode())
    if not size:
        raise LabError("The texts are empty. Give the texts on which the loss was summed.")
    return float(nats) / math.log(2) / size


class _Side:
    """How one text of a row, the source or the target, becomes ids."""

    def __init__(self, tokenizer: Tokenizer, max_length: int | None, *, bos: bool, eos: bool):
        if not isinstance(tokenizer, Tokenizer):
            raise LabError(
                f"The tokenizer is a {type(tokenizer).__name__}. Give one subwordlab Tokenizer, "
                "such as train(...)['unigram_spm'] or Tokenizer(your_own)."
            )
        self.tokenizer = tokenizer
        self.before, self.after = tokenizer.encode("", bos=bos), tokenizer.encode("", eos=eos)
        markers = len(self.before + self.after)
        if max_length is not None:
            require_count("max_length", max_length, least=markers + 1)
        self.room = None if max_length is None else max_length - markers
        self.cut = 0
        self.sample: float | None = None

    def cut_at_random(self, sample: float | None, seed: int | None) -> None:
        self.tokenizer.encode("", sample=sample, seed=seed)  # refuse a bad value before any row
        self.sample, self.seeds = sample, Random(seed if seed is None else int(seed))

    def encode(self, texts: list[str]) -> list[list[int]]:
        if self.sample:  # a seed a row, so that it does not matter how rows come in batches
            draw = partial(self.tokenizer.encode, sample=self.sample)
            encoded = [draw(text, seed=self.seeds.getrandbits(64)) for text in texts]
        else:
            encoded = self.tokenizer.encode(texts)
        if self.room is not None:
            self.cut += sum(len(ids) > self.room for ids in encoded)
        return [self.before + ids[: self.room] + self.after for ids in encoded]


def _kept(keep: Keep, made: set[str]) -> dict[str, Convert | None]:
    names = [keep] if isinstance(keep, str) else keep
    kept = {name: keep[name] if isinstance(keep, Mapping) else None for name in names}
    for name, function in kept.items():
        if name in made:
            raise LabError(f"Cannot keep {name!r}: the batch makes its own. Rename the column.")
        if function is not None and not callable(function):
            raise LabError(f"keep maps {name!r} to {function!r}. Give a function, such as int.")
    return kept


def _converted(name: str, values: list[Any], function: Convert | None) -> list[Any]:
    converted = []
    for value in values:
        try:
            converted.append(function(value) if function else value)
        except (LookupError, TypeError, ValueError) as error:
            raise LabError(
                f"Cannot convert {value!r} in the column {name!r} ({error}). "
                "Mend the cell, or give keep a function that takes it."
            ) from error
    return converted


def _check_padding(pad_id: object) -> None:
    if pad_id is None:
        raise LabError(
            "The tokenizer has no padding token. Give pad_id; the end token's id (eos_id) will do."
        )
    require_count("pad_id", pad_id, least=0)


def _converter(tensors: str) -> Callable[[np.ndarray], Any]:
    if tensors == "numpy":
        return lambda array: array
    if tensors != "torch":
        raise LabError(f"tensors cannot be {tensors!r}. Give 'numpy' or 'torch'.")
    torch = import_extra("torch", "models", "tensors='torch'")
    # torch's layers compute in 32 bits, and refuse a target in 64.
    return lambda a: torch.from_numpy(a.astype(np.float32) if a.dtype == np.float64 else a)


def _padded(name: str, values: list[Any], filling: int | None, length: int | None) -> np.ndarray:
    arrays = [np.asarray(value) for value in values]
    if any(row.ndim != 1 or (row.size and row.dtype.kind not in "iub") for row in arrays):
        raise LabError(f"Cannot pad {name}: a row is no list of whole numbers. Encode it first.")
    longest = max(map(len, arrays))
    if length is not None and longest > length:
        raise LabError(
            f"Cannot pad {name} to {length}: a row has {longest}. "
            "Give a greater length, or cut the rows with max_length when you encode them."
        )
    array = np.full((len(arrays), longest if length is None else length), filling, dtype=np.int64)
    for place, row in zip(array, arrays, strict=True):
        place[: len(row)] = row
    return array


def _stacked(values: list[Any]) -> Any:
    """Return numbers, or equally long lists of them, as an array; anything else as it came."""
    try:
        array = np.asarray(values)
    except ValueError:
        return values
    return array if array.dtype.kind in "biuf" else values
