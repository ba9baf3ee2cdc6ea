"""What all readers share: the user's options, the limits, the account, and what a reader gives."""

import codecs
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from subwordlab.chores.notes import LabError, warn

# These keep reading in bounded memory. docs/corpora.md states them.
BATCH_SIZE = 2_000_000  # about how many bytes or characters are handled at a time
LINE_CHARACTERS = 1_000_000  # a longer line of plain text is cut into several documents
DOCUMENT_CHARACTERS = 50_000_000  # one string, or one cell of a table
JSON_CHARACTERS = 200_000_000  # a JSON file that is one value is held in memory
HELD_BYTES = 500_000_000  # so is a parquet or zip file inside another packing
ARCHIVE_DEPTH = 5  # layers of packing; a .tar.gz has two
EXPANSION_RATIO = 200  # text packs about 3 to 10 times
EXPANSION_ALLOWANCE = 128_000_000  # bytes that any file may expand to, whatever its size

READING_OPTIONS = (
    "text_column",
    "where",
    "encoding",
    "bad_bytes",
    "header",
    "columns",
    "whole_files",
)

Columns = dict[str, list[Any]]  # a batch of rows: {"id": [1, 2], "text": ["One.", "Two."]}


@dataclass
class Account:
    """Counts of documents. A reason that ends in "file" counts files.

    `vars(account)` is what a record stores, and `rows.tell(account)` prints it.
    """

    read: int = 0
    skipped: Counter[str] = field(default_factory=Counter)
    repaired: Counter[str] = field(default_factory=Counter)


@dataclass
class Reading:
    """The options and the account of one pass over a corpus."""

    # The user's options, as docs/corpora.md explains them.
    text_column: str | int | Sequence[str] | None = None
    where: Mapping[str, Any] | None = None
    encoding: str | None = None
    bad_bytes: str = "error"
    header: bool | None = None
    columns: Sequence[str] | None = None
    whole_files: bool | None = None
    group_by: str | None = None  # a column, or "file"

    # What the calling code may ask for.
    markers: Sequence[str] = ()  # special tokens, each of which ends a document
    exact: bool = True  # or else whole_files gives LF line ends, and one at a file's end
    prose_by_line: bool = False  # with whole_files, only source code comes in long passages
    announce: bool = False  # give the account even if it holds no news
    may_be_empty: bool = False  # it is one part of a corpus

    # What the pass itself fills in.
    text_columns: Sequence[str] = ()  # `text_column`, always as a list
    account: Account = field(default_factory=Account)
    said: set[str] = field(default_factory=set)

    def say(self, topic: str, message: str) -> None:
        """Note a choice that was made for the user, once however many files it applies to."""
        if topic not in self.said:
            self.said.add(topic)
            warn(message)


class Table(NamedTuple):
    """One file or object as named columns. The first batch says which columns there are."""

    label: str
    batches: Iterator[Columns]
    plain: bool = False  # it has no columns of its own, so its one column is called `text`
    # Parquet can start again and read only some columns, which is faster.
    select: Callable[[list[str]], Iterator[Columns]] | None = None


def known_encoding(name: str) -> str:
    """Return Python's own name for a text encoding."""
    try:
        known = codecs.lookup(name).name
    except LookupError:
        raise LabError(
            f"There is no encoding named {name!r}. Common ones are utf-8, utf-16, cp949 and cp1252."
        ) from None
    # Files called EUC-KR are nearly always cp949, which adds the rarer syllables to it.
    return {"euc_kr": "cp949", "utf-8-sig": "utf-8"}.get(known, known)


def too_large(where: str) -> LabError:
    return LabError(
        f"A document is too large in {where}. Divide it: one may have {DOCUMENT_CHARACTERS:,} "
        f"characters. JSON that is one value may have {JSON_CHARACTERS:,}: save it as JSON Lines."
    )
