"""Choose the reader for each file."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePosixPath

from subwordlab._base import LabError, shipped
from subwordlab.corpus.reading._archives import Member, members
from subwordlab.corpus.reading._header import Layout, Verdict, find_layout
from subwordlab.corpus.reading._json import json_table
from subwordlab.corpus.reading._reading import Reading, Table, shown
from subwordlab.corpus.reading._sources import File
from subwordlab.corpus.reading._tables import delimited_table
from subwordlab.corpus.reading._text import plain_table, text_blocks, with_lf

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
            from subwordlab.corpus.reading._arrow import arrow_file_table, parquet_table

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
