"""Limits that keep reading in bounded memory. docs/corpora.md states them."""

import codecs
import operator
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from subwordlab.chores.notes import LabError, warn

BATCH_SIZE = 2_000_000  # about how many bytes or characters are handled at a time
LINE_CHARACTERS = 1_000_000  # a longer line of plain text is cut into several documents
PASSAGE_CHARACTERS = 8_000  # with whole_files, a document ends with the line that passes this
DOCUMENT_CHARACTERS = 50_000_000  # one string, table row or JSON value
JSON_DEPTH = 100
ARCHIVE_DEPTH = 5  # layers of packing; a .tar.gz has two
EXPANSION_RATIO = 200  # text packs about 3 to 10 times
EXPANSION_ALLOWANCE = 128_000_000  # bytes that any file may expand to, whatever its size
HELD_BYTES = 500_000_000  # a parquet or zip file inside an archive is held in memory


def too_large(where: str, remedy: str = "Divide it into several documents.") -> LabError:
    return LabError(
        f"A document is too large: {where} holds one of over {DOCUMENT_CHARACTERS:,} characters. "
        f"{remedy} A plain text file may have lines of any length."
    )


# What all readers share: the user's options, the account, and what a reader gives back.


Columns = dict[str, list[Any]]
Item = TypeVar("Item")
READING_OPTIONS = (
    "text_column",
    "where",
    "encoding",
    "bad_bytes",
    "header",
    "columns",
    "whole_files",
)
SAMPLE_ROWS = 200
NOT_CHOSEN = "not chosen by where"


@dataclass
class Account:
    """Counts of documents. A reason that ends in "file" counts files.

    `vars(account)` is what a record stores, and `rows.tell(account)` prints it.
    """

    read: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)

    def skip(self, reason: str, count: int = 1) -> None:
        if count:
            self.skipped[reason] += count

    def repair(self, reason: str, count: int = 1) -> None:
        if count:
            self.repaired[reason] += count


@dataclass
class Reading:
    """The options and the account of one pass over a corpus."""

    text_column: str | int | Sequence[str] | None = None
    where: Mapping[str, Any] | None = None
    encoding: str | None = None
    bad_bytes: str = "error"
    header: bool | None = None
    columns: Sequence[str] | None = None  # the names for a table that has no header
    whole_files: bool | None = None  # plain text keeps its line ends, and a line is no document
    group_by: str | None = None  # a column, or "file"
    markers: Sequence[str] = ()  # special tokens, each of which ends a document
    exact: bool = True  # or else whole_files gives LF line ends, and one at a file's end
    prose_by_line: bool = False  # with whole_files, only source code comes in long passages
    announce: bool = False  # give the account even if it holds no news
    may_be_empty: bool = False  # it is one part of a corpus
    account: Account = field(default_factory=Account)
    used_up: bool = False  # the corpus was a generator with nothing left
    said: set[str] = field(default_factory=set)
    seen: dict[str, set[str]] = field(default_factory=dict)  # some values of each `where` column

    def __post_init__(self) -> None:
        if self.bad_bytes not in ("error", "skip"):
            raise LabError(f"bad_bytes is {self.bad_bytes!r}. Choose 'error' or 'skip'.")
        if self.where is not None and not isinstance(self.where, Mapping):
            raise LabError("where must map columns to values, as in where={'corpus': 'kowiki'}.")
        if self.header not in (None, True, False):
            raise LabError(
                f"header is {self.header!r}. Give True, False, or None to have it judged."
            )
        if isinstance(self.columns, str):
            self.columns = self.columns.split(",")
        if len({*map(folded, self.columns or ())} - {""}) < len(self.columns or ()):
            raise LabError(f"columns is {self.columns!r}. Give each column a name of its own.")
        if self.encoding is not None:
            self.encoding = known_encoding(self.encoding)

    @property
    def position(self) -> int | None:
        """The text column's number, if it was given by number."""
        return int(str(self.text_column)) if str(self.text_column).isdecimal() else None

    def is_named_in(self, row: list[str]) -> bool:
        """Say whether the options name this row's cells, and so call it a header."""
        if self.header is not None:
            return False
        if self.columns:
            cells, names = list(map(folded, row)), list(map(folded, self.columns))
            return set(names) <= set(cells) or any(map(operator.eq, names, cells))
        by_name = self.text_column is not None and self.position is None
        return by_name and folded(self.text_column) in map(folded, row)

    def say(self, topic: str, message: str) -> None:
        """Note a choice that was made for the user, once however many files it applies to."""
        if topic not in self.said:
            self.said.add(topic)
            warn(message)


@dataclass
class Table:
    """One file or object as named columns. Plain text is a table with the one column `text`."""

    label: str
    names: list[str]
    # Gives batches of the named columns or, for None, of all. It is called once.
    batches: Callable[[list[str] | None], Iterator[Columns]]
    sample: Callable[[], Columns] = dict  # the first rows
    plain: bool = False  # it has no columns of its own
    valid_unicode: bool = False  # it cannot hold a lone surrogate


def known_encoding(name: str) -> str:
    """Return Python's own name for a text encoding."""
    try:
        "\n".encode(name)
    except (LookupError, TypeError, ValueError):
        raise LabError(
            f"There is no encoding named {name!r}. Common ones are utf-8, utf-16, cp949 and cp1252."
        ) from None
    known = codecs.lookup(name).name
    # Files called EUC-KR are nearly always cp949, which adds the rarer syllables to it.
    return {"euc_kr": "cp949", "utf-8-sig": "utf-8"}.get(known, known)


def folded(name: object) -> str:
    """Return a column's name without the differences that people do not mean."""
    return "_".join(str(name).strip("\ufeff\u200b").casefold().replace("-", " ").split())


def batched(items: Iterator[Item], size_of: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group items into lists of a few megabytes."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += size_of(item) + 50
        if size >= BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def shown(value: object) -> str:
    """Quote the start of a value, for a message."""
    text = str(value)
    return repr(text[:60] + "…" * (len(text) > 60))
