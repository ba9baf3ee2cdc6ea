"""CSV and TSV. Cells stay the strings that were typed, and a stray quote never merges rows."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from subwordlab._base import LabError
from subwordlab.corpus.reading import _limits
from subwordlab.corpus.reading._header import Layout, Verdict
from subwordlab.corpus.reading._reading import (
    SAMPLE_ROWS,
    Columns,
    Reading,
    Table,
    batched,
    folded,
    shown,
)


def _lines(label: str, blocks: Iterator[str]) -> Iterator[str]:
    parts: list[str] = []
    number = 1
    for block in blocks:
        first, *others = block.split("\n")
        parts.append(first)
        if sum(map(len, parts)) > _limits.DOCUMENT_CHARACTERS:
            raise _limits.too_large(f"{label}, line {number:,},")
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
            while size <= _limits.DOCUMENT_CHARACTERS and (more := self._next_line()) is not None:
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
                    f"copy it again. A row may have {_limits.DOCUMENT_CHARACTERS:,} characters."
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
    csv.field_size_limit(max(csv.field_size_limit(), 2 * _limits.DOCUMENT_CHARACTERS))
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
