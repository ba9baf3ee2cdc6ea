"""Held-out splits that keep every article, and its translations, on one side."""

from collections import defaultdict
from collections.abc import Iterable
from numbers import Real
from typing import TYPE_CHECKING

from subwordlab._base import WIKIPEDIAS, LabError, refuse_pointer, require_count
from subwordlab.corpus._articles import language_of
from subwordlab.corpus._draws import held_out_keys, shuffled
from subwordlab.corpus._named import resolve
from subwordlab.corpus._sentences import split_sentences

if TYPE_CHECKING:
    from datasets import Dataset, DatasetDict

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
