"""How a CSV or TSV file is laid out: its delimiter and its header. docs/corpora.md has the rule."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from subwordlab.corpus.reading._columns import (
    TEXT_NAMES,
    Kind,
    is_about_the_text,
    kind_of,
    kind_of_column,
)
from subwordlab.corpus.reading._reading import SAMPLE_ROWS, Reading, folded

_DELIMITERS = ",\t;|"
_TITLE_ROWS = 30
_NAME_WORDS = 3


class Verdict(IntEnum):
    """What a row is, judged by the rows under it."""

    DATA = 0
    UNSURE = 1
    LIKELY_HEADER = 2
    HEADER = 3
    NAMES_TEXT = 4  # it has a usual name for text, above text
    AS_ASKED = 5  # an option says that it is the header


@dataclass(frozen=True)
class Layout:
    """`first` is the header, or else the first row. `start` lines come before it."""

    delimiter: str
    start: int
    first: list[str]
    width: int
    verdict: Verdict

    @property
    def has_header(self) -> bool:
        return self.verdict >= Verdict.LIKELY_HEADER


class _Cell(NamedTuple):
    """A cell of a row that may be the header, and how it stands to its column."""

    text: str
    kind: Kind
    under: Kind
    recurs: bool
    is_brief: bool  # it has under half the length of each of several values below it
    above_labels: bool  # the values below it repeat


def _cell(text: str, column: list[str]) -> _Cell:
    is_brief = len(column) > 1 and 2 * len(text) < min(map(len, column))
    labels = 2 * len(set(column)) <= len(column)
    return _Cell(text, kind_of(text), kind_of_column(column), text in column, is_brief, labels)


class _Cut:
    """The first rows of a file, cut at one delimiter. `share` of them have `width` cells."""

    def __init__(self, delimiter: str, rows: dict[int, list[str]]) -> None:
        self.delimiter, self.starts, self.rows = delimiter, list(rows), list(rows.values())
        widths = Counter(map(len, self.rows))
        self.width = max(widths, key=lambda width: (widths[width], width), default=1)
        self.share = widths[self.width] / len(rows) if self.width > 1 else 0
        # A spreadsheet pads its title to the table's width.
        self.first_full_row = next((n for n, row in enumerate(self.rows) if any(row[1:])), 0)

    @cached_property
    def is_surely_table(self) -> bool:
        """Sentences hold no tabs, and their commas cut off no column of numbers."""
        columns = zip(*(row for row in self.rows if len(row) == self.width), strict=True)
        return self.delimiter == "\t" or Kind.NUMBER in map(kind_of_column, columns)

    def layout(self, number: int, verdict: Verdict) -> Layout:
        row = self.rows[number]
        width = len(row) if verdict >= Verdict.LIKELY_HEADER else self.width
        return Layout(self.delimiter, self.starts[number], row, width, verdict)

    def is_set_apart(self, number: int) -> bool:
        """Say whether a blank line comes before this row, and none after it."""
        around = self.starts[max(number - 1, 0) : number + 2]
        return [after - before > 1 for before, after in pairwise(around)] == [True, False]


def find_layout(lines: list[str], reading: Reading, usual: str) -> Layout:
    """Judge by the first lines. `usual` is the delimiter that the file's name suggests."""
    delimiters = sorted(_DELIMITERS, key=lambda delimiter: delimiter != usual)
    if opening := re.fullmatch(r'"?sep=([^\w"])"?|```\w*', lines[0], re.I):  # Excel's, or a chat's
        delimiters, lines = list(opening[1] or delimiters), ["", *lines[1:]]
    filled = ((number, [cell]) for number, line in enumerate(lines) if (cell := line.strip(' "')))
    whole = _Cut(delimiters[0], dict(islice(filled, SAMPLE_ROWS)))
    if not whole.rows:
        return Layout(usual, 0, [], 1, Verdict.DATA)
    column = max(_headers(whole, reading), key=_rank, default=whole.layout(0, Verdict.DATA))
    tables = []
    for cut in (_cut(lines, delimiter) for delimiter in delimiters):
        if not any(len(row) > 1 for row in cut.rows):
            continue
        if table := _as_table(cut, lines, column, reading, usual):
            tables.append((table.verdict >= Verdict.HEADER, cut.share, table))
    layout = max(tables, key=lambda found: found[:2])[-1] if tables else column
    if layout.width == len(reading.columns or ()) and layout.verdict != Verdict.AS_ASKED:
        contradicted = layout.verdict >= Verdict.HEADER
        return replace(layout, verdict=Verdict.UNSURE if contradicted else Verdict.DATA)
    if reading.position and layout.verdict < Verdict.HEADER:
        return replace(layout, verdict=Verdict.DATA)  # whoever counts columns sees no names
    return layout


def _cut(lines: list[str], delimiter: str) -> _Cut:
    cuts = []
    for quote in ('"', None) if delimiter == "\t" else ('"',):  # a TSV file may know no quoting
        reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True)
        rows, start = {}, 0
        with suppress(csv.Error):
            for cells in islice(reader, SAMPLE_ROWS):
                if any(row := [cell.strip() for cell in cells]) and row != ["```"]:
                    rows[start] = row
                start = reader.line_num
        cuts.append(_Cut(delimiter, rows))
    return max(cuts, key=lambda cut: cut.share)


def _as_table(
    cut: _Cut, lines: list[str], column: Layout, reading: Reading, usual: str
) -> Layout | None:
    """Return the table that this delimiter makes, or None if the file is one `column` to it."""
    wide = (header for header in _headers(cut, reading) if header.width > 1)
    header = max(wide, key=_rank, default=None)
    if header and header.verdict >= max(column.verdict, Verdict.NAMES_TEXT):
        return header
    if cut.share < 0.5 or column.verdict == Verdict.AS_ASKED or len(reading.columns or ()) == 1:
        return None
    if header and header.verdict >= Verdict.HEADER:
        return header
    if len(reading.columns or ()) != cut.width and (reading.position or 1) == 1:
        text = re.sub(r' ?"[^"]*"', "", "\n".join(lines[:SAMPLE_ROWS]))  # less the quoted cells
        spaced = 2 * text.count(f"{cut.delimiter} ") > text.count(cut.delimiter)
        prose = spaced and not cut.is_surely_table and not (header and cut.share >= 0.8)
        stray = cut.delimiter != usual and not header and cut.share < 0.8
        if prose or stray or column.verdict == Verdict.NAMES_TEXT:
            return None
    if reading.header is False:
        return cut.layout(0, Verdict.DATA)
    # One word alone above the rows may be a title, or the name of a column that has commas in it.
    first, sure = cut.first_full_row, cut.is_surely_table
    if not sure and column.has_header and len(cut.rows[0]) == 1 and column.start == cut.starts[0]:
        return cut.layout(0, Verdict.UNSURE)
    if header:
        return header
    sentence_above = any(kind_of(row[0]) == Kind.SENTENCE for row in cut.rows[:first])
    if not sure and (sentence_above or any(len(row) < cut.width for row in cut.rows[first:])):
        return cut.layout(0, Verdict.UNSURE)
    return cut.layout(first, min(_judge(cut, first, reading), Verdict.UNSURE))


def _headers(cut: _Cut, reading: Reading) -> Iterator[Layout]:
    """Yield the rows that could be the header. Rows above one are emptier, or set apart from it."""
    fullest = 0
    for number, row in enumerate(cut.rows[:_TITLE_ROWS]):
        filled, asked = sum(map(bool, row)), reading.is_named_in(row)
        if filled > fullest:
            verdict = Verdict.AS_ASKED if asked else _judge(cut, number, reading)
            fullest = fullest if row[0].startswith("# ") else filled  # a comment is no row
            fits = len(row) >= cut.width and number >= cut.first_full_row
            if verdict >= (Verdict.LIKELY_HEADER if fits else Verdict.NAMES_TEXT):
                yield cut.layout(number, verdict)
        elif (
            (asked or cut.is_set_apart(number))
            and any(_names_text(cell, reading) for cell in row)  # far quicker than judging it
            and _judge(cut, number, reading) == Verdict.NAMES_TEXT
        ):
            yield cut.layout(number, Verdict.AS_ASKED if asked else Verdict.NAMES_TEXT)


def _names_text(cell: str, reading: Reading) -> bool:
    return folded(cell) in TEXT_NAMES or reading.is_named_in([cell])


def _rank(header: Layout) -> tuple[int, ...]:
    """Of two clear headers, the emptier is a title."""
    filled = sum(map(bool, header.first)) if header.verdict >= Verdict.HEADER else 0
    return header.verdict == Verdict.AS_ASKED, filled, header.verdict


def _judge(cut: _Cut, number: int, reading: Reading) -> Verdict:
    """A header differs from the rows under it, and a row is like them."""
    if reading.header is not None:
        return Verdict.AS_ASKED if reading.header and number == 0 else Verdict.DATA
    row = cut.rows[number]
    below = [other for other in cut.rows[number + 1 :] if other != row]
    columns = [[other[n] for other in below if any(other[n : n + 1])] for n in range(len(row))]
    cells = [_cell(text, column) for text, column in zip(row, columns, strict=True) if text]
    above_numbers = any(cell.kind > cell.under == Kind.NUMBER for cell in cells)
    sentence = any(cell.kind == Kind.SENTENCE and cell.under != Kind.NUMBER for cell in cells)
    above_phrases = [cell for cell in cells if cell.under >= Kind.PHRASE]
    # In a table of single words, `text` may be a label. Then it comes again.
    above_text = above_phrases or [cell for cell in cells if not cell.recurs]
    named = cells if above_numbers else [] if sentence or (number and not below) else above_text
    if any(_names_text(cell.text, reading) for cell in named):
        return Verdict.NAMES_TEXT
    if [cell.text for cell in cells] == [str(n) for n in range(len(cells))]:
        return Verdict.HEADER  # pandas numbers the columns that have no names
    if sentence or any(cell.recurs or cell.kind == Kind.NUMBER for cell in cells):
        survey = above_numbers and any(cell.text.endswith("?") for cell in cells)
        return Verdict.UNSURE if survey else Verdict.DATA
    words = [cell for cell in cells if cell.kind == Kind.WORD]
    if not above_numbers and any(len(cell.text.split()) > _NAME_WORDS for cell in cells):
        return Verdict.UNSURE
    if above_numbers or any(is_about_the_text(cell.text) for cell in words):
        return Verdict.HEADER
    if any(folded(cell.text) in TEXT_NAMES and cell.above_labels for cell in cells):
        return Verdict.UNSURE
    like_names = len(cells) > 1 and all(cell in words or cell.is_brief for cell in cells)
    if like_names or any(cell in above_phrases for cell in words):
        return Verdict.LIKELY_HEADER
    return Verdict.UNSURE
