"""Which column holds the text, and which rows are wanted."""

import csv
import re
import unicodedata
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from itertools import chain, compress, islice, pairwise
from statistics import fmean, median_high
from typing import Any, NamedTuple

from subwordlab.chores.notes import LabError
from subwordlab.reading.options import (
    DOCUMENT_CHARACTERS,
    NOT_CHOSEN,
    SAMPLE_ROWS,
    Columns,
    Reading,
    Table,
    batched,
    folded,
    shown,
    too_large,
)

TEXT_NAMES = frozenset(
    {"text", "texts", "content", "contents", "body", "sentence", "sentences", "document"}
    | {"article", "paragraph", "review", "comment", "message"}
    | {"본문", "내용", "문장", "텍스트", "리뷰", "댓글", "বাক্য", "লেখা", "পাঠ্য"}
)
_ABOUT_THE_TEXT = re.compile(
    r"(.*[_.])?(id|uuid|url|link|title|label|lang|language|corpus|date|author|category|split"
    r"|sentiment|rating|score)"
)
_GROUP_NAMES = ("language", "lang", "language_code", "lang_code", "locale", "corpus")
_NUMBER = re.compile(r"(?=\D*\d)[\W\d_TZ]*|\w+://\S*|[0-9a-f-]{16,}")
_SENTENCE_END = re.compile(r"(?<=\w)\W{0,3}[.!?।。！？][\"'”’]?$|[।。]$")
_SHORT = 12  # a label or a name has fewer characters than this, on average
_LONG = 60  # no column's name has this many
_CHOOSE = "Choose one with --text-column (text_column= in Python)."


class Kind(IntEnum):
    """What a cell looks like. Dates, URLs and hashes count as numbers."""

    NUMBER = 0
    WORD = 1
    PHRASE = 2
    SENTENCE = 3


def kind_of(cell: str) -> Kind:
    if _NUMBER.fullmatch(cell[:200]):
        return Kind.NUMBER
    if len(cell) >= _LONG or _SENTENCE_END.search(cell):
        return Kind.SENTENCE
    unspaced = len(cell) > _SHORT and not cell.isascii()  # as in Chinese or Thai
    return Kind.PHRASE if unspaced or len(cell.split()) > 1 else Kind.WORD


def kind_of_column(cells: Iterable[str]) -> Kind:
    return median_high([kind_of(cell) for cell in cells if cell] or [Kind.WORD])


def is_about_the_text(name: str) -> bool:
    return bool(_ABOUT_THE_TEXT.fullmatch(folded(name)))


def _listed(names: Iterable[str]) -> str:
    shown = [repr(name[:40]) for name in names]
    return ", ".join(shown[:30]) + (", ..." if len(shown) > 30 else "")


def find_column(table: Table, name: object, option: str) -> str:
    """Return the table's own spelling of a column's name, or the name of column 1, 2, …"""
    names = table.names if name in table.names else [*table.names, *_fields_in_lists(table)]
    matches = [known for known in names if known == name]
    matches = matches or [known for known in names if folded(known) == folded(name)]
    if not matches and str(name).isdecimal() and not table.plain:
        matches = table.names[: int(str(name))][int(str(name)) - 1 :]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise LabError(f"Several columns are named {name!r} in {table.label}. Rename all but one.")
    has = "It is plain text" if table.plain else f"Its columns are {_listed(names)}"
    raise LabError(f"There is no column {name!r} in {table.label}. {has}. {option}")


def text_column(table: Table, reading: Reading) -> str:
    """Return the column that was asked for, or `text`, or the one that plainly holds the text."""
    asked = reading.text_column
    if table.plain:
        if asked is not None and folded(asked) != "text":
            reading.say("plain", f"{table.label} has no columns, so all of its text is read.")
        return "text"
    if asked is None and "text" in map(folded, table.names):
        asked = "text"
    name = find_column(table, _plainest(table) if asked is None else asked, _CHOOSE)
    if asked is None or folded(asked) != folded(name):
        values = _strings((table.sample() | _fields_in_lists(table)).get(name, []))
        first = f", which begins {shown(values[0])}" if values else ""
        choice = f"Reading the text of {table.label} from its column {name!r}{first}."
        reading.say(f"column {name}", choice)
    return name


def group_column(table: Table, reading: Reading) -> str | None:
    """Return the column that puts each row in a group, or None if the file is the group."""
    known = {folded(name): name for name in table.names}
    if reading.group_by is None:
        return next((known[name] for name in _GROUP_NAMES if name in known), None)
    if reading.group_by == "file" and "file" not in known:
        return None
    return find_column(table, reading.group_by, 'Give group_by a column, or "file".')


def _plainest(table: Table) -> str:
    """Return the column with the longest values, if no other could be meant."""
    fields = _fields_in_lists(table)
    if len(table.names) == 1 and not fields:
        return table.names[0]
    texts = {name: _strings(cells) for name, cells in (table.sample() | fields).items()}
    kinds = {name: kind_of_column(values) for name, values in texts.items() if values}
    lengths = {name: fmean(map(len, texts[name])) for name in kinds if kinds[name] > Kind.NUMBER}
    candidates = [name for name in lengths if not is_about_the_text(name)] or [*lengths]
    best = max(candidates, key=lengths.__getitem__, default="")

    def is_constant(name: str) -> bool:
        return len(texts[name]) > 1 == len(set(texts[name]))

    def is_rival(name: str) -> bool:
        if lengths[name] > lengths[best]:  # such as `title`, beside the name of a newspaper
            return True
        small = lengths[name] < min(_SHORT, lengths[best] / 4) and kinds[name] < Kind.SENTENCE
        label = small or kinds[best] > kinds[name] == Kind.WORD or is_constant(name)
        return name in candidates and name not in fields and (is_constant(best) or not label)

    usual = folded(best).rpartition(".")[2] in TEXT_NAMES and best not in fields
    if not best or (not usual and any(is_rival(name) for name in lengths if name != best)):
        raise LabError(
            f"Cannot tell which column of {table.label} holds the text. "
            f"Its columns are {_listed([*table.names, *fields])}. {_CHOOSE}"
        )
    return best


def _strings(cells: list[Any]) -> list[str]:
    """Return the texts in some cells, also from inside lists."""
    items = (item for cell in cells for item in (cell if isinstance(cell, list) else [cell]))
    return [text for item in items if isinstance(item, str | bytes) and (text := str(item).strip())]


def _fields_in_lists(table: Table) -> Columns:
    """Sample each field of the objects in a list, as a column such as `messages.content`."""
    return {
        f"{name}.{key}": _field(cells, key)
        for name, cells in table.sample().items()
        for key in dict.fromkeys(key for cell in cells for item in _objects(cell) for key in item)
    }


def _field(cells: list[Any], key: str) -> list[list[Any]]:
    return [[item[key] for item in _objects(cell) if item.get(key) is not None] for cell in cells]


def _objects(cell: Any) -> list[dict[str, Any]]:
    is_list = isinstance(cell, list) or getattr(cell, "ndim", 0) == 1
    return [item for item in cell if isinstance(item, dict)] if is_list else []


def _comparable(value: object) -> str:
    """The command line gives strings, so 1, 1.0 and "1" are alike, and so are True and "true"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = unicodedata.normalize("NFC", str(value).strip())
    return text.lower() if text.lower() in ("true", "false") else text


def chosen_rows(
    table: Table, reading: Reading, names: list[str], *, others: bool
) -> Iterator[Columns]:
    """Yield the named columns, and perhaps all `others`, of the rows that `where` asks for."""
    tests = {}
    for name, value in (reading.where or {}).items():
        values = value if isinstance(value, list | tuple | set | frozenset) else [value]
        column = find_column(table, name, "Correct --where (where= in Python).")
        tests[column] = set(map(_comparable, values))
    homes = {name: _home(table, name) for name in [*names, *tests]}
    for batch in table.batches(None if others else list(dict.fromkeys(homes.values()))):
        for name in homes.keys() - batch.keys():
            batch[name] = _field(batch[homes[name]], name.removeprefix(f"{homes[name]}."))
        for name, wanted in tests.items():
            cells = [_comparable(value) for value in batch[name]]
            if len(seen := reading.seen.setdefault(name, set())) < 10:
                seen.update(list(dict.fromkeys(cells))[:10])
            keep = [cell in wanted for cell in cells]
            reading.account.skip(NOT_CHOSEN, keep.count(False))
            batch = {key: list(compress(values, keep)) for key, values in batch.items()}
        yield batch


def _home(table: Table, name: str) -> str:
    """Return the column itself or, for a field inside a list, the column of that list."""
    return max((known for known in table.names if f"{name}.".startswith(f"{known}.")), key=len)


def values_seen(reading: Reading) -> str:
    """Describe what the columns in `where` do hold."""
    return " ".join(
        f"The column {name!r} has values such as {_listed(sorted(values))}."
        for name, values in reading.seen.items()
        if values
    )


# How a CSV or TSV file is laid out: its delimiter and its header. docs/corpora.md has the rule.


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


# CSV and TSV. Cells stay the strings that were typed, and a stray quote never merges rows.


def _lines(label: str, blocks: Iterator[str]) -> Iterator[str]:
    parts: list[str] = []
    number = 1
    for block in blocks:
        first, *others = block.split("\n")
        parts.append(first)
        if sum(map(len, parts)) > DOCUMENT_CHARACTERS:
            raise too_large(f"{label}, line {number:,},")
        if others:
            yield "".join(parts)
            yield from others[:-1]
            parts, number = others[-1:], number + len(others)
    if last := "".join(parts).rstrip("\x1a"):
        yield last


class _Rows:
    """The cells of each row. `line` is where the latest row began."""

    def __init__(self, label: str, lines: Iterator[str], layout: Layout, sample: list[str]) -> None:
        self.label, self.lines, self.layout = label, lines, layout
        self.returned: deque[str] = deque()
        self.line = self.lines_read = layout.start
        delimiter, first = layout.delimiter, sample[0] if sample else ""
        self.padded = layout.has_header and 0 < first.count(f"{delimiter} ") == first.count(
            delimiter
        )
        # Many TSV files know no quoting, and their quotes are text.
        self.quoted = delimiter != "\t" or _has_quoting(sample, layout)

    def _next_line(self) -> str | None:
        return self.returned.popleft() if self.returned else next(self.lines, None)

    def __iter__(self) -> Iterator[list[str]]:
        while (line := self._next_line()) is not None:
            self.line = self.lines_read = self.lines_read + 1
            yield self._with_quotes(line) if '"' in line else self._split(line)

    def _split(self, line: str) -> list[str]:
        cells = line.split(self.layout.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self.padded else cells

    def _with_quotes(self, line: str) -> list[str]:
        taken, delimiter, ran_out = [line], self.layout.delimiter, False

        def feed() -> Iterator[str]:
            nonlocal ran_out
            yield line + "\n"
            size = len(line)
            while size <= DOCUMENT_CHARACTERS and (more := self._next_line()) is not None:
                taken.append(more)
                size += len(more) + 50  # so that many short lines are bounded too
                yield more + "\n"
            ran_out = True

        try:
            reader = csv.reader(
                feed(), delimiter=delimiter, strict=True, skipinitialspace=self.padded
            )
            cells = next(reader)
        except csv.Error:
            if delimiter != "\t" and (ran_out or len(taken) > 1):
                raise LabError(
                    f"A quote never closes: {self.label}, line {self.line:,}. Put that cell in "
                    'quotes and double each quote inside it (""). If the file was cut short, '
                    f"copy it again. A row may have {DOCUMENT_CHARACTERS:,} characters."
                ) from None
        else:
            if self._is_meant(cells, taken):
                self.lines_read += len(taken) - 1
                return cells
        self.returned.extendleft(reversed(taken[1:]))
        return self._split(line)

    def _is_meant(self, cells: list[str], taken: list[str]) -> bool:
        """Say whether these quotes were written as quoting, and not as part of the text."""
        if self.layout.delimiter != "\t":
            return self.layout.width > 1 or not any(cells[1:])
        text = "\n".join(taken)
        whole_rows = all(line.count("\t") == self.layout.width - 1 for line in taken if line)
        if len(taken) > 1 and whole_rows and not self.quoted:
            return False
        rewritten = "\t".join(
            '"' + cell.replace('"', '""') + '"' if re.search('["\t\n]', cell) else cell
            for cell in cells
        )
        return len(cells) <= self.layout.width + 1 and (self.quoted or rewritten == text)


def _has_quoting(sample: list[str], layout: Layout) -> bool:
    """A writer that quotes does so for the header too, or for just the cells that need it."""
    if layout.has_header and sample and re.search(r'(^|\t)"', sample[0]):
        return True
    text = "\n".join(sample)
    cell = re.compile(r'(?<![^\t\n])"((?:[^"]++|"")*+)"(?![^\t\n])')
    inside, outside = cell.findall(text), cell.sub("", text)
    if not inside or '"' in outside:
        return False
    if any('""' in content for content in inside):
        return True
    return "," not in outside and all("," in c and "\n" not in c for c in inside)


def delimited_table(
    label: str, start: list[str], blocks: Iterator[str], layout: Layout, reading: Reading
) -> Table:
    """`start` holds the first lines of `blocks`."""
    if layout.verdict == Verdict.UNSURE:
        raise LabError(
            f"Cannot tell whether {label} has a header. It begins {shown(start[layout.start])}. "
            "Give --header or --no-header (header=True or False in Python). If each line is one "
            "text, give --no-header --columns text."
        )
    csv.field_size_limit(max(csv.field_size_limit(), 2 * DOCUMENT_CHARACTERS))
    lines = _lines(label, blocks)
    above = [line for line in islice(lines, layout.start) if line.strip(f' "{layout.delimiter}')]
    reading.account.skip("line above the table", len(above))
    rows = _Rows(label, lines, layout, start[layout.start :][:SAMPLE_ROWS])
    stream = iter(rows)
    header = next(stream, []) if layout.has_header else None
    names = _names(label, header, layout, reading)
    if header and (above or not _is_plain(layout)):
        reading.say(
            "header",
            f"Taking line {layout.start + 1} of {label} as its header: "
            f"{shown(start[layout.start])}. If it is a row, give --no-header.",
        )
    groups = batched(_fitted(rows, stream, header, len(names), reading), _size)
    first = next(groups, [])

    def columns(group: list[list[str]], wanted: list[str] | None) -> Columns:
        places = {name: names.index(name) for name in wanted or names}
        return {name: [row[at] for row in group] for name, at in places.items()}

    return Table(
        label,
        names if first or header else [],
        lambda wanted: (columns(group, wanted) for group in chain([first], groups)),
        lambda: columns(first[:SAMPLE_ROWS], None),
    )


def _size(row: list[str]) -> int:
    return sum(map(len, row)) + 10 * len(row)


def _is_plain(layout: Layout) -> bool:
    named = layout.verdict == Verdict.NAMES_TEXT and "text" in map(folded, layout.first)
    return named or layout.verdict == Verdict.AS_ASKED


def _names(label: str, header: list[str] | None, layout: Layout, reading: Reading) -> list[str]:
    if header is not None and not (reading.header and reading.columns):
        return [name.strip() or f"column {n}" for n, name in enumerate(header, 1)]
    names = list(reading.columns or map(str, range(1, layout.width + 1)))
    first = shown(layout.delimiter.join(layout.first))
    if len(names) != layout.width:
        raise LabError(
            f"--columns (columns= in Python) has {len(names)} names, but {label} has "
            f"{layout.width} columns. It begins {first}. Give one name for each."
        )
    if reading.header is None and layout.first:
        cut = f"its columns are {', '.join(names)}" if len(names) > 1 else "each line is one text"
        reading.say(
            "no header",
            f"{label} has no header, so {cut}. Its first row is {first}. "
            "If that is a header, give --header.",
        )
    return names


def _fitted(
    rows: _Rows, stream: Iterator[list[str]], header: list[str] | None, width: int, reading: Reading
) -> Iterator[list[str]]:
    """Give every row the table's width."""
    account = reading.account
    for cells in stream:
        if not any(cell.strip() for cell in cells):
            account.skip("blank")
        elif cells == ["```"]:  # pasted from a chat or a wiki
            account.skip("code fence")
        elif width > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == header:
            account.skip("repeated header")
        elif len(cells) == width:
            yield cells
        elif len(cells) < width:
            account.repair("short row filled")
            yield cells + [""] * (width - len(cells))
        elif width == 1:  # with one column, a delimiter can only be text
            yield [rows.layout.delimiter.join(cells)]
        elif not any(cell.strip() for cell in cells[width:]):
            yield cells[:width]
        else:
            raise LabError(
                f"A row has too many cells: {rows.label}, line {rows.line:,}, has {len(cells)} "
                f"where the table has {width}. Put quotes around a cell that holds "
                f"{rows.layout.delimiter!r}, or name the file .txt to read whole lines."
            )
