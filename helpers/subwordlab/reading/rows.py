"""Choose the reader for each file."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from numbers import Number
from pathlib import PurePosixPath
from typing import Any

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.workspace import shipped
from subwordlab.reading.files import (
    BAD_BYTES,
    Corpus,
    File,
    Member,
    Sources,
    as_sources,
    find_files,
    members,
    plain_table,
    text_blocks,
    with_lf,
)
from subwordlab.reading.json_rows import json_table
from subwordlab.reading.named import resolve
from subwordlab.reading.objects import object_table
from subwordlab.reading.options import (
    DOCUMENT_CHARACTERS,
    NOT_CHOSEN,
    Account,
    Columns,
    Reading,
    Table,
    shown,
    too_large,
)
from subwordlab.reading.tables import (
    Layout,
    Verdict,
    chosen_rows,
    delimited_table,
    find_column,
    find_layout,
    group_column,
    text_column,
    values_seen,
)

_JSON_ROW = re.compile(r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:')
_START_CHARACTERS = 200_000
_WIKIEXTRACTOR_TAG = re.compile(r'<doc id="[^\n]*>$|</doc>$', re.MULTILINE)
# Formats that are read as plain text, though much of them is no prose.
_LOOKALIKES = {
    "CoNLL-U": re.compile(r"(#.*\n)*1(-\d+)?(\t[^\t\n]+){9}\n"),
    "HTML or XML": re.compile(r"\s*<(\?xml|!doctype|html|mediawiki)\b", re.I),
    "subtitles": re.compile(r"WEBVTT|\d+\n[\d:,]+ --> "),
}


def file_tables(file: File, reading: Reading) -> Iterator[Table]:
    """Yield a table for the file, or for each file in the archive. Read each before the next."""
    for member in members(file, reading.account):
        if not member.named and _is_dataset_bookkeeping(member):
            reading.account.skip("hidden or metadata file")
        elif not member.named and _is_lab(member):
            reading.account.skip("lab file")
            reading.say(
                "lab",
                f"Skipping {member.label} and any other lab of this course. To read one, name it.",
            )
        elif member.signature in ("parquet", "arrow") or member.suffix in (".parquet", ".pq"):
            from subwordlab.reading.objects import arrow_file_table, parquet_table

            yield arrow_file_table(member) if member.signature == "arrow" else parquet_table(member)
        elif not member.stream.head:
            reading.account.skip("empty file")
        elif blocks := text_blocks(member, reading):
            is_code = file.among_code and reading.whole_files and reading.text_column is None
            yield (_code_table if is_code else _text_table)(member, blocks, reading)
        elif member.named or member.suffix in (".txt", ".csv", ".tsv", ".json", ".jsonl"):
            raise LabError(
                f"A file is not text: {member.label}. Save it as plain text, CSV, JSON Lines or "
                "parquet. If it is text in UTF-16 or UTF-32, say so with --encoding."
            )
        else:
            reading.account.skip("binary file")
            reading.say(f"binary {member.suffix}", f"Skipping {member.label}: it is not text.")


def _is_dataset_bookkeeping(member: Member) -> bool:
    """Say whether `datasets` keeps this file beside the rows that it saves."""
    name = PurePosixPath(member.name).name
    is_state = name == "state.json" and b'"_data_files"' in member.stream.head
    return is_state or bool(re.fullmatch(r"dataset_(info|dict)\.json|cache-\w+\.arrow", name))


def _is_lab(member: Member) -> bool:
    """Say whether this is one of the course's notebooks, which lie where students keep corpora."""
    if member.suffix != ".ipynb" or b"subwordlab" not in member.stream.head:
        return False
    return PurePosixPath(member.name).name in {path.name for path in shipped("labs").iterdir()}


def _code_table(member: Member, blocks: Iterator[str], reading: Reading) -> Table:
    """Beside source code, a package.json is more of it, and no table of documents."""
    if member.suffix in (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".tab"):
        reading.say(
            "code",
            f"Reading {member.label} and its like as text, since they lie among source code. "
            "To read one as a table, name it before its folder.",
        )
    return plain_table(member.label, blocks, reading, is_code=True)


def _text_table(member: Member, rest: Iterator[str], reading: Reading) -> Table:
    start = ""
    while len(start) < _START_CHARACTERS and (block := next(rest, "")):
        start += block
    raw, label, suffix = chain([start], rest), member.label, member.suffix
    blocks, start = with_lf(raw), "".join(with_lf([start]))
    if suffix in (".json", ".jsonl", ".ndjson"):
        return json_table(label, blocks, reading, lines=suffix != ".json")
    lines = start[:_START_CHARACTERS].split("\n")
    if suffix in (".csv", ".tsv", ".tab"):
        layout = find_layout(lines, reading, "," if suffix == ".csv" else "\t")
        return delimited_table(label, lines, blocks, layout, reading)
    if suffix not in (".txt", ".md") and _JSON_ROW.match(start):
        reading.say("json", f"Reading {label} as JSON. Name it .txt to read it as plain text.")
        return json_table(label, blocks, reading, lines=False)
    if _WIKIEXTRACTOR_TAG.match(start):
        return plain_table(label, blocks, reading, markup=_WIKIEXTRACTOR_TAG)
    if kind := next((kind for kind, sign in _LOOKALIKES.items() if sign.match(start)), None):
        reading.say(kind, f"{label} looks like {kind}. All of it is read as text, markup too.")
    elif table := _table_in_text(label, lines, reading):
        return delimited_table(label, lines, blocks, table, reading)
    return plain_table(label, raw, reading)


def _table_in_text(label: str, lines: list[str], reading: Reading) -> Layout | None:
    """Find a table in a file that is not named as one. Spreadsheets save TSV as .txt."""
    first = next(filter(str.strip, lines), "")
    if not re.search(r"[,\t;|]", first):
        return None
    layout = find_layout(lines, reading, "\t")
    if layout.width == 1 or lines[layout.start] != first:
        return None
    tabs = layout.delimiter == "\t"
    told = reading.header is not None or reading.columns or reading.position
    named = layout.verdict >= Verdict.NAMES_TEXT and (tabs or reading.where)
    if told or named or layout.verdict == Verdict.AS_ASKED:
        reading.say("table", f"Reading {label} as a table. It begins {shown(first)}.")
        return layout
    if layout.verdict >= Verdict.HEADER or (tabs and all(layout.first)):
        reading.say(
            "like a table",
            f"{label} looks like a table, but whole lines are read, such as {shown(first)}. "
            "To read one column, give its name or number with --text-column.",
        )
    return None


# The one way to read: Python, the command line and the labs all get their text here.


_THE_TEXT: Mapping[str, str | None] = {"text": None}
_CORRECT = "Correct the name."


_LINE_END = re.compile(r"\r\r?\n|\r")  # Python's csv module on Windows can write CR CR LF


def rows(
    source: Corpus,
    reading: Reading,
    texts: Mapping[str, str | None] = _THE_TEXT,
    keep: Sequence[str] | None = (),
    *,
    grouped: bool = False,
) -> Iterator[Columns]:
    """Yield batches of rows in one pass, and then give the account.

    `texts` maps a name in the batch to a column of documents, where None is the text column. A row
    needs them all, and they come with LF line ends, except with `whole_files`. `keep` lists other
    columns, or is None for all.
    `grouped` adds each row's `group`, and the `group_column` that gave it, or None for its file.
    """
    for table in _tables(located(source), reading):
        for batch in _rows_of(table, reading, texts, keep, grouped) if table.names else ():
            reading.account.read += len(next(iter(batch.values())))
            yield batch
    if not reading.account.read and not reading.may_be_empty:
        raise _no_text(reading)
    tell(reading.account, always=reading.announce)


def tell(account: Account, *, always: bool = False) -> None:
    """Warn of what was left out or changed unasked. With `always`, give the count anyway."""
    if account.repaired or account.skipped.keys() - {NOT_CHOSEN}:
        warn(_summary(account))
    elif always:
        note(_summary(account))


def _summary(account: Account) -> str:
    sentences = [f"Read {account.read:,} document{'' if account.read == 1 else 's'}."]
    for verb, reasons in (("Skipped", account.skipped), ("Repaired", account.repaired)):
        if reasons:
            listed = ", ".join(f"{why}: {count:,}" for why, count in sorted(reasons.items()))
            sentences.append(f"{verb} {reasons.total():,} ({listed}).")
    return " ".join(sentences)


def located(source: Corpus) -> Corpus:
    """Return a corpus as `rows` takes it, with a file in place of each name."""
    if (sources := as_sources(source)) is None:
        return source
    return Sources((isinstance(item, str) and resolve(item)) or item for item in sources)


def documents(source: Corpus, reading: Reading) -> Iterator[list[str]]:
    """Yield the documents of any corpus, in batches."""
    return (batch["text"] for batch in rows(source, reading))


def as_dicts(batch: Columns) -> Iterator[dict[str, Any]]:
    return (dict(zip(batch, row, strict=True)) for row in zip(*batch.values(), strict=True))


def _tables(source: Corpus, reading: Reading) -> Iterator[Table]:
    """Yield each file of the corpus, or the one object."""
    if isinstance(source, Iterator) and not hasattr(source, "readline"):
        first = list(islice(source, 1))
        reading.used_up = not first
        if first and isinstance(first[0], os.PathLike):  # Path.glob has no order of its own
            source = Sources(sorted([*first, *source], key=str))
        else:
            source = (item for item in chain(first, source))
    sources = as_sources(source)
    if sources is None:
        yield object_table(source)
        return
    for file in find_files(sources, reading.account):
        yield from file_tables(file, reading)


def _rows_of(
    table: Table,
    reading: Reading,
    texts: Mapping[str, str | None],
    keep: Sequence[str] | None,
    grouped: bool,
) -> Iterator[Columns]:
    wanted = {
        name: text_column(table, reading) if asked is None else find_column(table, asked, _CORRECT)
        for name, asked in texts.items()
    }
    if len(set(wanted.values())) < len(wanted) and reading.text_column is None:
        raise LabError(
            f"{next(iter(wanted.values()))!r} would be both the source and the target. "
            "Name the source with text_column."
        )
    wanted |= {name: find_column(table, name, _CORRECT) for name in keep or ()}
    renamed = {name: f"original_{name}" for name in wanted} | {c: n for n, c in wanted.items()}
    group = group_column(table, reading) if grouped else None
    first, needed = 1, [*wanted.values(), *filter(None, [group])]
    for cells in chosen_rows(table, reading, needed, others=keep is None):
        names = (
            {renamed.get(column, column): column for column in cells} if keep is None else wanted
        )
        batch = {name: cells[column] for name, column in names.items()}
        ready, size = {*texts}, len(next(iter(cells.values())))
        if grouped:
            batch["group"] = list(map(_label, cells[group])) if group else [table.label] * size
            batch["group_column"] = [group] * size
            ready |= {"group", "group_column"}
        for name in texts:
            batch[name] = _cleaned(batch[name], table, reading, first)
            batch = _only(batch, batch[name])
        for name in keep or ():
            sound = [not (isinstance(cell, str) and BAD_BYTES in cell) for cell in batch[name]]
            reading.account.skip("bad bytes", sound.count(False))
            batch = _only(batch, sound)
        first += size
        if reading.markers:
            batch = _cut_at(reading.markers, batch)
        if any(batch.values()):
            yield batch | {
                name: _repaired_cells(batch[name], reading) for name in batch if name not in ready
            }


def _cut_at(markers: Sequence[str], batch: Columns) -> Columns:
    """Give each stretch of text between two markers a row of its own."""
    cut = re.compile("|".join(map(re.escape, markers))).split
    parts = [(row, p) for row, text in enumerate(batch["text"]) for p in cut(text) if p.strip()]
    others = {name: [cells[row] for row, _ in parts] for name, cells in batch.items()}
    return others | {"text": [part for _, part in parts]}


def _label(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    return "" if str(cell) in ("None", "nan", "<NA>") else str(cell)


def _only(batch: Columns, chosen: Sequence[object]) -> Columns:
    if all(chosen):
        return batch
    return {name: list(compress(cells, chosen)) for name, cells in batch.items()}


def _no_text(reading: Reading) -> LabError:
    if seen := values_seen(reading):
        return LabError(f"No row with text matches where={dict(reading.where or {})}. {seen}")
    remedy = "Check that the corpus, and its text column if it has one, are not empty."
    if reading.used_up:
        remedy = "A generator can be read only once: make a new one."
    return LabError(f"The corpus has no text. {_summary(reading.account)} {remedy}")


def _cleaned(cells: list[Any], table: Table, reading: Reading, first_row: int) -> list[str]:
    """Return a document for each cell, or "" for one that is skipped."""
    account = reading.account
    if _are_sound(cells, table.valid_unicode):
        texts = ["" if text.isspace() else text for text in cells]
        account.skip("blank", texts.count(""))
        return texts
    texts = []
    for row, cell in enumerate(cells, first_row):
        text = cell if type(cell) is str else _as_text(cell, table.label, row, reading)
        if text is None:
            account.skip("missing value")
        elif BAD_BYTES in text:
            account.skip("bad bytes")
            text = None
        elif len(text) > DOCUMENT_CHARACTERS:
            raise too_large(f"{table.label}, row {row:,},")
        elif not (text := _repaired(text, reading)) or text.isspace():
            account.skip("blank")
            text = None
        texts.append(text or "")
    return texts


def _are_sound(cells: list[Any], valid_unicode: bool) -> bool:
    """Test a whole batch at once, since nearly all batches need no repair."""
    if set(map(type, cells)) != {str} or sum(map(len, cells)) > DOCUMENT_CHARACTERS:
        return False
    joined = "".join(cells)
    if "\r" in joined or "\ufeff" in joined or "\0" in joined:
        return False
    return valid_unicode or _is_unicode(joined)


def _is_unicode(text: str) -> bool:
    try:
        text.encode("utf-16-le")
    except UnicodeEncodeError:
        return False
    return True


def _repaired(text: str, reading: Reading) -> str:
    if not _is_unicode(text):
        reading.account.repair("lone surrogate replaced")
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    if "\0" in text:
        reading.account.repair("NUL removed")
        text = text.replace("\0", "")
    if text.startswith("\ufeff"):  # left where files were joined
        reading.account.repair("byte-order mark removed")
        text = text.lstrip("\ufeff")
    return text if reading.whole_files and reading.exact else _LINE_END.sub("\n", text)


def _as_text(cell: object, label: str, row: int, reading: Reading) -> str | None:
    if isinstance(cell, str):
        return str(cell)
    if cell is None or type(cell).__name__ in ("NAType", "NaTType"):
        return None
    if isinstance(cell, bytes):
        try:
            return cell.decode(reading.encoding or "utf-8")
        except UnicodeDecodeError:
            if reading.bad_bytes == "skip":
                return BAD_BYTES
            raise LabError(
                f"Cannot decode {label}, row {row:,}, as {reading.encoding or 'utf-8'}. Name the "
                "encoding with --encoding, or leave out such rows with --bad-bytes skip."
            ) from None
    if isinstance(cell, Number):
        if cell != cell:
            return None
        reading.account.repair("number read as text")
        return str(cell)
    listed = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(listed, list) and all(isinstance(part, str) for part in listed):
        reading.account.repair("list joined into lines")
        return "\n".join(listed)
    remedy = "Give strings, or choose another column with --text-column (text_column= in Python)."
    if isinstance(cell, os.PathLike):
        remedy = "Give paths in a list of their own."
    raise LabError(
        f"A row is not text: {label}, row {row:,}, holds a {type(cell).__name__}. {remedy}"
    )


def _repaired_cells(cells: list[Any], reading: Reading) -> list[Any]:
    """Repair the strings in any column."""
    if _are_sound(cells, False):
        return cells
    return [_repaired(cell, reading) if isinstance(cell, str) else cell for cell in cells]
