"""The one way to read: Python, the command line and the labs all get their text here.

`files` turns paths into text, `tables` and `records` turn that into columns, and `rows` chooses
the wanted ones, mends what it can, and counts what it leaves out.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain
from numbers import Number
from typing import Any
from unicodedata import normalize

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.reading.files import (
    BAD_BYTES,
    Corpus,
    Member,
    Sources,
    as_sources,
    find_files,
    guess_encoding,
    is_text,
    members,
    split_lines,
    text_blocks,
)
from subwordlab.reading.named import resolve
from subwordlab.reading.options import (
    DOCUMENT_CHARACTERS,
    JSON_CHARACTERS,
    Account,
    Columns,
    Reading,
    Table,
    known_encoding,
    too_large,
)
from subwordlab.reading.records import arrow_table, json_table, object_table
from subwordlab.reading.tables import (
    TABLE_SUFFIXES,
    delimited_table,
    find_column,
    folded,
    guess_text_column,
    listed,
)

_NOT_CHOSEN = "not chosen by where"
_MISSING = ("None", "nan", "<NA>", "NaT")  # as Python, NumPy and pandas spell it
_SKIPPED = object()
_REPAIRS = [
    ("lone surrogate replaced", "[\ud800-\udfff]", "\ufffd"),
    ("NUL removed", "\0", ""),
    ("byte-order mark removed", "^\ufeff+", ""),  # left where files were joined
]
_GROUP_NAMES = ("language", "lang", "language_code", "lang_code", "locale", "corpus")


def rows(
    source: Corpus,
    reading: Reading,
    texts: Mapping[str, str | None] = {"text": None},
    keep: Sequence[str] | None = (),
    *,
    grouped: bool = False,
) -> Iterator[Columns]:
    """Yield batches of rows in one pass, and then give the account.

    `texts` maps a name in the batch to a column of documents, where None is the text column. A row
    needs them all, and they come with LF line ends, except with `whole_files`. `keep` lists other
    columns, or is None for all.
    `grouped` adds each row's `group`, and once the `group_column` that gave it: None for the file.

    >>> list(rows([{"id": 1, "text": "It rains."}], Reading(), keep=["id"]))
    [{'id': [1], 'text': ['It rains.']}]
    """
    if reading.bad_bytes not in ("error", "skip"):
        raise LabError(f"bad_bytes is {reading.bad_bytes!r}. Choose 'error' or 'skip'.")
    if reading.encoding:
        reading.encoding = known_encoding(reading.encoding)
    if isinstance(reading.columns, str):
        reading.columns = reading.columns.split(",")
    asked = reading.text_column
    reading.text_columns = [] if asked is None else [*map(str, listed(asked))]

    source, account = located(source), reading.account
    is_files = isinstance(source, Sources)
    for table in _file_tables(source, reading) if is_files else [object_table(source)]:
        for batch in _rows_of(table, reading, texts, keep, grouped):
            account.read += len(next(iter(batch.values())))
            yield batch
    if not (account.read or reading.may_be_empty):
        raise LabError(
            f"The corpus has no text. Skipped: {dict(+account.skipped) or 'nothing'}. Check the "
            "corpus, its text column and any --where. A generator can be read only once."
        )
    tell(account, always=reading.announce)


def documents(source: Corpus, reading: Reading) -> Iterator[list[str]]:
    """Yield the documents of any corpus, in batches."""
    return (batch["text"] for batch in rows(source, reading))


def located(source: Corpus) -> Corpus:
    """Return files as `Sources`, with a path for each name, and other corpora as they are."""
    if (sources := as_sources(source)) is None:
        return source
    return Sources(
        (isinstance(item, str) and "." not in item and resolve(item)) or item for item in sources
    )


def tell(account: Account, *, always: bool = False) -> None:
    """Warn of what was left out or changed unasked. With `always`, give the count anyway."""
    account.skipped = +account.skipped  # without the reasons that count nothing
    summary = f"Read {account.read:,} document{'' if account.read == 1 else 's'}."
    for verb, reasons in (("Skipped", account.skipped), ("Repaired", account.repaired)):
        if reasons:
            counts = ", ".join(f"{why}: {count:,}" for why, count in sorted(reasons.items()))
            summary += f" {verb} {reasons.total():,} ({counts})."
    if account.repaired or account.skipped.keys() - {_NOT_CHOSEN}:
        warn(summary)
    elif always:
        note(summary)


# A reader for each file.

_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_STRUCTURED = TABLE_SUFFIXES + _JSON_SUFFIXES
_JSON_ROW = r'[\s\[]*\{\s*"[^"\n]*"\s*:'
_TABLE_ROW = r"\s*\S.*(\t|[,;|]\S)"  # in prose, a space follows a comma
_START_CHARACTERS = 200_000  # a file's layout is judged by this many
_PASSAGE_CHARACTERS = 8_000  # with whole_files, a document ends with the line that passes this
# How a file with markup starts, and what is taken out of it.
_MARKUP = {
    # wikiextractor's output
    r'<doc id=".*>\n': r'^(<doc id=".*>|</doc>)\n',
    # CoNLL-U, which spells each sentence out in a comment
    r"(#.*\n)*1(-\d+)?(\t[^\t\n]+){9}\n": r"^# text = |^(#|\d[\d.-]*\t).*\n",
    # SRT and WebVTT subtitles: notes, each cue's name and times, and tags
    r"WEBVTT|\s*\d+\s+[\d:,.]+ --> ": (
        r"^(WEBVTT|NOTE\b|STYLE$).*\n(.+\n)*|^(\d+\s*\n|(?<=\n\n).+\n)?[\d:,.]+ --> .*\n"
        r"|</?([biuvc]|font)\b[^>\n]*>|<[\d:.]+>|\{\\an\d\}"
    ),
}


def _file_tables(sources: Sources, reading: Reading) -> Iterator[Table]:
    """Yield a table for each file, also in archives. Each must be read before the next."""
    for file in find_files(sources, reading.account):
        # Beside source code, a package.json is more of it, and no table of documents.
        is_code = file.among_code and bool(reading.whole_files) and not reading.text_columns
        for member in members(file, reading.account):
            head = member.stream.peek()
            if member.kind in ("parquet", "arrow"):
                yield arrow_table(member)
            elif not member.kind and (
                b"\0" not in head
                or is_text(head, guess_encoding(head))
                or is_text(head, reading.encoding or "utf-8")
            ):
                yield _text_table(member, is_code, reading)
            else:
                message = (
                    f"{member.label} is not text. To read it, save it as plain text, CSV, JSON "
                    "Lines or parquet. If it is in UTF-16 or UTF-32, say so with --encoding."
                )
                if member.suffix in (".txt", *_STRUCTURED):
                    raise LabError(message)
                reading.account.skipped["binary file"] += 1
                reading.say(member.suffix, message)


def _text_table(member: Member, is_code: bool, reading: Reading) -> Table:
    """Choose a reader by the file's suffix, or else by how it starts."""
    label, suffix = member.label, member.suffix
    blocks = text_blocks(member, reading)
    start = next(blocks, "")
    blocks, start = chain([start], blocks), re.sub(r"\r\n?", "\n", start[:_START_CHARACTERS])
    lines = split_lines(blocks, label, reading.account, limit=JSON_CHARACTERS)
    is_known = suffix in _STRUCTURED
    if is_code and is_known:
        reading.say(
            "code",
            f"Reading {label} and its like as text, since they lie among source code. "
            "To read one as a table, name it before its folder.",
        )
    markup = None
    if not is_code and (is_known or len(reading.columns or ()) != 1):
        if suffix in _JSON_SUFFIXES or (
            suffix not in (".txt", ".md") and re.match(_JSON_ROW, start)
        ):
            return json_table(label, suffix, start, lines, reading)
        markup = next((_MARKUP[sign] for sign in _MARKUP if re.match(sign, start)), None)
        if markup:
            reading.say(
                markup, f"Reading {label} without its markup. To keep it, give --columns text."
            )
        elif (is_known or re.match(_TABLE_ROW, start)) and (
            table := delimited_table(
                label, start.split("\n"), chain.from_iterable(lines), suffix, reading
            )
        ):
            return table
    return _plain_table(label, blocks, markup, is_code, reading)


def _plain_table(
    label: str, blocks: Iterator[str], markup: str | None, is_code: bool, reading: Reading
) -> Table:
    """A document is a line or, with `whole_files`, a passage."""
    exact = bool(reading.whole_files and reading.exact and not markup)
    batches = split_lines(blocks, label, reading.account, exact=exact)
    if markup:
        batches = (
            re.sub(f"(?m){markup}", "", "\n".join([*lines, ""])).split("\n")[:-1]
            for lines in batches
        )
    if reading.whole_files:
        batches = _passages(batches, exact, reading.prose_by_line and not is_code)
    return Table(label, ({"text": batch} for batch in batches), plain=True)


def _passages(batches: Iterator[list[str]], exact: bool, by_line: bool) -> Iterator[list[str]]:
    """Join lines, with their ends. A long file comes in parts, so that some can be held out.

    `by_line` starts a part at every line but a blank or an indented one.
    """
    passage = ""
    for lines in batches:
        done = []
        for line in lines:
            if len(passage) >= _PASSAGE_CHARACTERS or (by_line and passage and line[:1].strip()):
                done.append(passage)
                passage = ""
            passage += f"{line}\n"
        yield done
    if last := passage[:-1] if exact else passage:  # what follows the last line end has none
        yield [last]


# From a table's cells to documents.


def _rows_of(
    table: Table,
    reading: Reading,
    texts: Mapping[str, str | None],
    keep: Sequence[str] | None,
    grouped: bool,
) -> Iterator[Columns]:
    """Choose the table's columns by its first batch, and yield the rows that have text."""
    first = next(table.batches, None)
    if not first:
        return
    find, known = partial(find_column, table.label, first), [*map(folded, first)]

    asked = reading.text_columns
    if table.plain and asked:
        reading.say("plain", f"{table.label} has no columns, so all of its text is read.")
    if table.plain or (not asked and "text" in known):
        asked = ["text"]
    elif not asked and texts:
        asked = [guess_text_column(table.label, first, reading)]
    parts = {name: [*map(find, [column] if column else asked)] for name, column in texts.items()}
    used = [*chain(*parts.values())]
    if len({*used}) < len(used) and not reading.text_columns:
        raise LabError(f"{asked[0]!r} would be both the source and the target. Give text_column.")
    kept = {name: find(name) for name in keep or ()}
    tests = {
        find(name, "--where"): {*map(_comparable, listed(value))}
        for name, value in (reading.where or {}).items()
    }
    by = reading.group_by or next((name for name in _GROUP_NAMES if name in known), "file")
    group = find(by, "group_by") if grouped and (by != "file" or by in known) else None
    if table.select and keep is not None:  # `translation.ko` lies in the column `translation`
        needed = [*used, *kept.values(), *tests, group or ""]
        batches = table.select([*needed, *(name.split(".")[0] for name in needed)])
    else:
        batches = chain([first], table.batches)

    for found in batches:
        size = max(map(len, found.values()), default=0)
        cells = defaultdict(([None] * size).copy, found)  # some rows of JSON may lack a key
        if keep is None:  # the text stays in its place, and displaces no column of that name
            kept = {"text" if c in used else f"original_{c}" if c in texts else c: c for c in found}
        batch = {name: cells[column] for name, column in kept.items()}
        for name, columns in parts.items():
            own = [cells[column] for column in columns]
            batch[name] = own[0] if len(own) == 1 else [*zip(*own, strict=True)]
        if grouped:
            names = cells[group] if group else [table.label] * size
            batch["group"] = [
                "" if type(x) is not str and str(x) in _MISSING else str(x) for x in names
            ]
        if tests:
            chosen = [
                row
                for row in range(size)
                if all(_comparable(cells[column][row]) in tests[column] for column in tests)
            ]
            reading.account.skipped[_NOT_CHOSEN] += size - len(chosen)
            batch = _take(batch, chosen)
        batch = _cleaned(batch, texts, table, reading)
        if any(batch.values()):
            yield batch | {"group_column": [group]} if grouped else batch


def _comparable(value: object) -> str:
    """The command line gives strings, so 1, 1.0 and "1" are alike, and so are True and "true"."""
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    text = normalize("NFC", str(value)).strip()
    return text.lower() if text.lower() in ("true", "false") else text


def _take(batch: Columns, rows: Sequence[int]) -> Columns:
    return {name: [cells[row] for row in rows] for name, cells in batch.items()}


def _cleaned(batch: Columns, texts: Collection[str], table: Table, reading: Reading) -> Columns:
    """Mend the strings of every column, and leave out the rows that lack one of the `texts`."""
    for name in batch:
        cells, is_sound = batch[name], False
        # Nearly all batches need no repair, and testing a whole one at once is quick.
        with suppress(TypeError, UnicodeError):  # a cell is no string, or has a lone surrogate
            joined = "".join(cells)
            if not table.select:  # parquet's strings are known to be valid
                joined.encode("utf-16-le")
            is_sound = len(joined) < DOCUMENT_CHARACTERS and not any(
                c in joined for c in "\r\0\ufeff"
            )
        if not is_sound:
            batch[name] = cells = [_mended(c, name in texts, table.label, reading) for c in cells]
        chosen = [
            row
            for row, cell in enumerate(cells)
            if cell is not _SKIPPED and (name not in texts or cell.strip())
        ]
        if lost := len(cells) - len(chosen):
            reading.account.skipped["blank"] += lost - cells.count(_SKIPPED)
            batch = _take(batch, chosen)
    return _cut_at(reading.markers, batch) if reading.markers else batch


def _mended(cell: Any, is_document: bool, label: str, reading: Reading) -> Any:
    """Return a cell as it should be read, or `_SKIPPED` once its row has been counted as that."""
    if not (is_document or isinstance(cell, str)):
        return cell
    text = _as_text(cell, label)
    if text is None or BAD_BYTES in text:
        reading.account.skipped["bad bytes" if text else "missing value"] += 1
        return _SKIPPED
    if len(text) > DOCUMENT_CHARACTERS:
        raise too_large(label)
    if not isinstance(cell, str | tuple):
        reading.account.repaired["list or number read as text"] += 1
    for reason, fault, mended in _REPAIRS:
        text, count = re.subn(fault, mended, text)
        if count:
            reading.account.repaired[reason] += 1
    if reading.whole_files and reading.exact:
        return text
    return re.sub(r"\r\r?\n|\r", "\n", text)  # Python's csv module on Windows can write CR CR LF


def _as_text(cell: Any, label: str) -> str | None:
    if isinstance(cell, tuple):  # a row's cells from several text columns
        return "\n".join(filter(None, (_as_text(part, label) for part in cell)))
    if not isinstance(cell, str) and str(cell) in _MISSING:
        return None
    if isinstance(cell, str | Number):
        return str(cell)
    with suppress(TypeError):  # it is no list of strings
        return "\n".join(part for part in cell if part is not None)
    raise LabError(
        f"A row is not text: {label} holds {cell!r:.60}. Give strings, or paths in a list, or "
        "choose another column with --text-column (text_column= in Python)."
    )


def _cut_at(markers: Sequence[str], batch: Columns) -> Columns:
    """Give each stretch of text between two markers a row of its own."""
    marker = "|".join(map(re.escape, markers))
    parts = [
        (row, part)
        for row, text in enumerate(batch["text"])
        for part in re.split(marker, text)
        if part.strip()
    ]
    return _take(batch, [row for row, _ in parts]) | {"text": [part for _, part in parts]}
