"""Any corpus as a Hugging Face data set."""

import json
import re
import secrets
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from subwordlab.chores.languages import CORPUS_NAMES, WIKIPEDIAS
from subwordlab.chores.notes import LabError, progress, require_count, warn
from subwordlab.chores.workspace import (
    StrPath,
    atomic_path,
    display_path,
    refuse_pointer,
    scratch_folder,
    unreadable,
    writing_to,
)
from subwordlab.reading.files import Corpus, File, Sources, find_files
from subwordlab.reading.named import (
    held_out_keys,
    language_of,
    resolve,
    shuffled,
    starter_sentences,
)
from subwordlab.reading.options import Account, Columns, Reading
from subwordlab.reading.rows import as_dicts, documents, located, rows, tell
from subwordlab.scale.counts import count_words, thin_words
from subwordlab.scale.line_index import LineIndex
from subwordlab.sentences import split_sentences

__all__ = [
    "LineIndex",
    "count_words",
    "export_sentence_chunk_files",
    "hold_out",
    "lab_corpus",
    "lab_sentences",
    "load_corpus",
    "sample_and_combine",
    "starter_sentences",
    "thin_words",
]

if TYPE_CHECKING:
    import pyarrow as pa
    from datasets import Dataset, DatasetDict, IterableDataset


def load_corpus(
    source: Corpus,
    *,
    text_column: str | None = None,
    where: Mapping[str, Any] | None = None,
    encoding: str | None = None,
    streaming: bool = False,
    bad_bytes: str = "error",
    header: bool | None = None,
    columns: Sequence[str] | None = None,
    whole_files: bool = False,
) -> "Dataset | IterableDataset":
    """Read a corpus into a `Dataset` that has the column `text`, and the source's other columns.

    `source` is "enko" or "bnwiki", which are fetched if need be; "starter"; or paths, folders and
    globs: parquet, plain text, CSV, TSV, JSON Lines or JSON, also compressed or in archives. A
    DataFrame or an iterable works too.
    `where={"corpus": "kowiki"}` keeps the rows with that value, or with any in a list.
    `bad_bytes="skip"` leaves out documents that do not decode. `header` says whether a CSV or TSV
    file has one, and `columns` names the columns of one that has none. Whatever is skipped or
    repaired is counted in a note.

    The `Dataset` is held in memory. `streaming=True` gives an `IterableDataset` instead, which
    reads the files anew on each pass, and has a shard for each.
    """
    reading = Reading(text_column, where, encoding, bad_bytes, header, columns, whole_files)
    if streaming:
        return _streamed(located(source), reading)
    from datasets import Dataset

    table = _stacked(rows(source, reading, keep=None))
    return Dataset(table, fingerprint=secrets.token_hex(8))  # the default would hash all the text


def lab_corpus(source: Corpus, **options: Any) -> "Dataset | IterableDataset":
    """Load a corpus as `load_corpus` does, but never fetch, so that a lab runs with no network.

    For an `"enko"` or `"bnwiki"` that is not fetched, the starter corpus stands in, and a note says
    so.
    """
    is_name = isinstance(source, str) and source in CORPUS_NAMES
    return load_corpus(resolve(source, or_starter=True) if is_name else source, **options)


def _stacked(batches: Iterator[Columns]) -> "pa.Table":
    """Stack batches whose columns may differ. A column of mixed types becomes strings."""
    import pyarrow as pa

    failures = (pa.ArrowException, OverflowError, ValueError, TypeError)
    mixed = set()

    def strings(name: str, cells: list[Any]) -> pa.Array:
        mixed.add(name)
        texts = [c if c is None or isinstance(c, str) else _spelt(c) for c in cells]
        return pa.array(texts, pa.string())

    def array(name: str, cells: list[Any]) -> pa.Array:
        try:
            return pa.array(cells)
        except failures:
            return strings(name, cells)

    parts = [{name: array(name, cells) for name, cells in batch.items()} for batch in batches]
    for name in {name for part in parts for name in part}:
        holders = [part for part in parts if name in part]
        schemas = [pa.schema({name: part[name].type}) for part in holders]
        try:
            pa.unify_schemas(schemas, promote_options="permissive")
        except failures:
            for part in holders:
                part[name] = strings(name, part[name].to_pylist())
    if mixed:
        warn(f"These columns mix types, and are read as strings: {', '.join(sorted(mixed))}.")
    return pa.concat_tables(map(pa.table, parts), promote_options="permissive")


def _spelt(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text.encode("utf-8", "backslashreplace").decode("utf-8")


def _streamed(source: Corpus, reading: Reading) -> "IterableDataset":
    from datasets import IterableDataset

    if isinstance(source, Iterator):
        raise LabError(
            "A stream is read again on each pass, and a generator cannot be. Give a list."
        )
    files = None
    if isinstance(source, Sources):
        found = find_files(source, reading.account)
        files = source = Sources(found)
        tell(reading.account)
    # Look at the first rows now, so that a mistake shows here and not inside a training loop.
    next(rows(source, replace(reading, account=Account()), keep=None))
    # `datasets` shards any list that it is given, so a corpus in memory travels in the function.
    each_row = partial(_each_row, source, reading)
    return IterableDataset.from_generator(each_row, gen_kwargs={"files": files and list(files)})


def _each_row(
    source: Corpus, reading: Reading, files: list[File] | None
) -> Iterator[dict[str, Any]]:
    reading = replace(reading, account=Account(), may_be_empty=True)
    for batch in rows(source if files is None else Sources(files), reading, keep=None):
        yield from as_dicts(batch)


# Held-out splits that keep every article, and its translations, on one side.


Sentences = dict[str, list[str]]
_COLUMNS = ["id", "corpus", "text"]


def hold_out(dataset: "Dataset", *, fraction: float = 0.1, seed: int = 42) -> "DatasetDict":
    """Split a dataset into `train` and `test`, by article and by seed.

    Rows with one `id` stay together, so an aligned article leaves in all its languages. A row
    without an `id` goes by its `text`. The order of the rows has no effect on the draw.
    """
    from datasets import Dataset, DatasetDict

    if not isinstance(dataset, Dataset) or not {"id", "text"} & set(dataset.column_names):
        raise LabError(
            "hold_out needs a Dataset with an id or a text column. "
            "Give it load_corpus(...), without streaming."
        )
    if not isinstance(fraction, Real) or not 0 < fraction < 1:
        raise LabError(f"fraction is {fraction!r}. Give a number between 0 and 1, such as 0.1.")
    plain = dataset.with_format(None)
    keys = plain["id"][:] if "id" in plain.column_names else [None] * len(plain)
    if None in keys and "text" in plain.column_names:
        pairs = zip(keys, plain["text"][:], strict=True)
        keys = [text if key is None else key for key, text in pairs]
    held = held_out_keys(keys, fraction, seed)
    return DatasetDict(
        train=dataset.select([row for row, key in enumerate(keys) if key not in held]),
        test=dataset.select([row for row, key in enumerate(keys) if key in held]),
    )


def lab_sentences(*names: str, limit: int = 1_000_000) -> tuple[Sentences, Sentences]:
    """Return `(train, heldout)`, each `{language: sentences}`, from named corpora.

    The names default to `"enko"` and `"bnwiki"`. For one that is not fetched, the starter corpus
    stands in, and a note says so. The sample is the same on every run, and the two sides share no
    article. A language gets `limit` characters of training text at most, and a quarter of that
    held out; the sentence that crosses the limit is the last.
    """
    require_count("limit", limit)
    train: Sentences = {}
    heldout: Sentences = {}
    for name in names or WIKIPEDIAS:
        articles = _articles_by_language(name)
        held = held_out_keys(key for texts in articles.values() for key in texts)
        for language, texts in articles.items():
            order = shuffled(texts, seed=0)
            train[language] = _take((texts[k] for k in order if k not in held), language, limit)
            heldout[language] = _take((texts[k] for k in order if k in held), language, limit / 4)
    return train, heldout


def _articles_by_language(name: str) -> dict[str, dict[str, str]]:
    import pyarrow.parquet as pq

    path = resolve(name, or_starter=True) if isinstance(name, str) else None
    if path is None:
        raise LabError(
            f"There is no corpus named {name!r}. Give enko, bnwiki, starter or a language that "
            "you have fetched. For your own files, use load_corpus and hold_out."
        )
    articles: dict[str, dict[str, str]] = defaultdict(dict)
    try:
        with path.open("rb") as file:
            refuse_pointer(file.read(100), path)
            columns = pq.ParquetFile(file).read(_COLUMNS).to_pydict()
        for key, label, text in zip(*(columns[name] for name in _COLUMNS), strict=True):
            articles[language_of(label)][key] = text or ""
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise LabError(
            f"{path} is not a table of articles with the columns id, corpus and text. "
            "Delete it, or fetch it again."
        ) from error
    return articles


def _take(texts: Iterable[str], language: str, limit: float) -> list[str]:
    taken: list[str] = []
    for text in texts:
        for sentence in split_sentences(text, language):
            taken.append(sentence)
            limit -= len(sentence)
            if limit <= 0:
                return taken
    return taken


# Write a corpus as files of sentences, and combine a seeded sample of such files.


Splitter = Callable[[str], Iterable[str]]
_CHUNK_NAME = re.compile(r"sent_chunk_\d{5,}\.txt")
_COMBINED_NAME = "sampled_sentences.txt"


def export_sentence_chunk_files(
    corpus: Corpus,
    output_dir: StrPath,
    chunk_size: int = 10_000,
    *,
    splitter: Splitter | None = None,
) -> list[Path]:
    """Write a corpus as `sent_chunk_00000.txt` and so on, one sentence a line. Return the paths.

    `corpus` is anything that `train` takes. `chunk_size` counts documents. `splitter` is any
    function from a text to its sentences, `split_sentences` by default. The new files replace the
    chunk files of an earlier export, once they are all written.
    """
    require_count("chunk_size", chunk_size)
    if splitter is not None and not callable(splitter):
        raise LabError(
            f"splitter is a {type(splitter).__name__}, which cannot be called. "
            "Give a function from a text to its sentences, such as punkt.tokenize."
        )
    folder, texts = Path(output_dir).expanduser(), chain.from_iterable(documents(corpus, Reading()))
    with writing_to(folder), scratch_folder() as staging:
        staged = _write_chunks(texts, staging, chunk_size, splitter)
        folder.mkdir(parents=True, exist_ok=True)
        earlier = [path for path in folder.iterdir() if _CHUNK_NAME.fullmatch(path.name)]
        for path in earlier:
            path.unlink()
        paths = [Path(shutil.move(path, folder / path.name)) for path in staged]
    if earlier:
        warn(f"Replaced the {len(earlier)} earlier chunk file(s) in {display_path(folder)}.")
    return paths


def _write_chunks(
    texts: Iterator[str], folder: Path, size: int, splitter: Splitter | None
) -> list[Path]:
    paths: list[Path] = []
    with progress("Splitting sentences", unit="doc") as bar:
        for first in texts:
            paths.append(folder / f"sent_chunk_{len(paths):05}.txt")
            with paths[-1].open("w", encoding="utf-8", newline="\n") as file:
                for document in chain([first], islice(texts, size - 1)):
                    file.writelines(_lines((splitter or split_sentences)(document)))
                    bar.update()
    return paths


def _lines(sentences: Iterable[str]) -> Iterator[str]:
    is_list = isinstance(sentences, Iterable) and not isinstance(sentences, str)
    for sentence in sentences if is_list else [None]:
        if not isinstance(sentence, str):
            raise LabError(
                "The splitter did not return a list of strings. "
                "Give a function from a text to its sentences, such as punkt.tokenize."
            )
        if line := " ".join(sentence.replace("\r", "\n").split("\n")).strip():
            yield line + "\n"


def sample_and_combine(
    input_dir: StrPath, output_dir: StrPath, sample_size: int, seed: int = 42
) -> Path:
    """Join `sample_size` of a folder's `.txt` files into `sampled_sentences.txt`, and return it.

    The draw depends only on `seed` and the files' names. With fewer files than `sample_size`, it
    takes them all and says so.
    """
    require_count("sample_size (a number of files)", sample_size)
    folder, target = Path(input_dir).expanduser(), Path(output_dir).expanduser() / _COMBINED_NAME
    names = [
        path.name
        for path in folder.glob("*.txt")
        if path.is_file() and not path.name.startswith(".") and path.name != _COMBINED_NAME
    ]
    if not names:
        raise LabError(
            f"There are no .txt files to sample in {folder}. "
            "Give the folder that export_sentence_chunk_files wrote."
        )
    if sample_size > len(names):
        warn(f"Asked for {sample_size} files, but there are only {len(names)}: combining them all.")
    with atomic_path(target) as partial, partial.open("wb") as combined:
        for name in sorted(shuffled(names, seed)[:sample_size]):
            try:
                chunk = (folder / name).open("rb")
            except OSError as error:
                raise unreadable(folder / name, error) from error
            with chunk:
                shutil.copyfileobj(chunk, combined)
                chunk.seek(max(chunk.tell() - 1, 0))
                if chunk.read() not in (b"", b"\n"):
                    combined.write(b"\n")
    return target
