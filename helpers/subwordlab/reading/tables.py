"""CSV and TSV, and for any table, which column holds the text. docs/corpora.md has the rules.

Cells stay the strings that were typed, and a stray quote never merges rows.
"""

import csv
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice, tee, zip_longest
from statistics import fmean, median_high, mode
from typing import Any, NamedTuple

from subwordlab.chores.notes import LabError
from subwordlab.reading.options import (
    BATCH_SIZE,
    DOCUMENT_CHARACTERS,
    Account,
    Columns,
    Reading,
    Table,
)

# Usual names for a column of text, and for one that only describes the text.
TEXT_NAMES = set(
    "text texts content contents body sentence sentences document article paragraph review comment "  # noqa: SIM905
    "message 본문 내용 문장 텍스트 리뷰 댓글 বাক্য লেখা পাঠ্য".split()
)
_ABOUT_THE_TEXT = re.compile(
    r"(?i)([\w.]*[_.])?(id|uuid|url|link|title|label|lang|language|corpus|date|author|category|split"
    r"|sentiment|rating|score)"
)

# What a cell looks like: the number of the first group that matches.
NUMBER, WORD, PHRASE, SENTENCE = 1, 2, 3, 4
_SENTENCE = re.compile(r"(?s:.{60}|.*[.!?।。！？][\"'”’]?$)")
_KIND = re.compile(
    r"(?s)((?=\D*\d)[\W\d_TZ]*|\w+://\S*|[0-9a-f-]{16,})"  # also dates, URLs and hashes
    rf"|(?!{_SENTENCE.pattern})(?:([!-~]+|\S{{1,12}})|(.+))"  # a long run of Chinese is a phrase
    r"|(.*)"
)

# What a row is, judged by the rows under it.
ROW, DOUBT, LIKELY_HEADER, HEADER, NAMED_HEADER = range(5)
_ONE_COLUMN = "\uffff"  # a delimiter that no text holds
_SAMPLE_ROWS = 200  # the header and the text column are judged by this many
_TITLE_ROWS = 30
_CELL_LINES = 1_000_000  # past this, a quote is taken never to close
_QUOTED_CELL = r'(?<![^\t\n])"(?:[^"]++|"")*+(?:"(?![^\t\n])|\Z)'
TABLE_SUFFIXES = (".csv", ".tsv", ".tab")


class Layout(NamedTuple):
    """How a file reads when it is cut at one delimiter."""

    delimiter: str
    share: float  # of the rows, those that have the commonest number of cells
    verdict: int  # on the first row
    start: int  # the lines above the first row
    first: list[str]


def delimited_table(
    label: str, sample: list[str], lines: Iterator[str], suffix: str, reading: Reading
) -> Table | None:
    """Read `lines`, of which `sample` is the start. Return None for text that is no table."""
    csv.field_size_limit(2 * DOCUMENT_CHARACTERS)
    delimiters = f",\t;|{_ONE_COLUMN}" if suffix == ".csv" else f"\t,;|{_ONE_COLUMN}"
    sample[0] = re.sub(r'(?i)^("?sep=\W"?|```\w*)$', "", sample[0])  # Excel's line, or a chat's
    layouts = (_layout(sample, delimiter, reading) for delimiter in delimiters)
    layout = next(layouts)
    if layout.verdict < NAMED_HEADER:
        layout = max(layout, *layouts, key=lambda cut: (cut.verdict >= HEADER, cut.share))
    if suffix not in TABLE_SUFFIXES:
        if not _is_table(layout, sample, reading):
            return None
        reading.say("table", f"Reading {label} as a table. For whole lines, give --columns text.")
    if layout.verdict < NAMED_HEADER or reading.columns:
        layout = _settled(label, layout, reading)
    names = [
        name if name and layout.first.count(name) == 1 else f"column {number}"
        for number, name in enumerate(layout.first, 1)
    ]
    reading.account.skipped["line above the table"] += sum(map(bool, islice(lines, layout.start)))
    is_tsv = layout.delimiter == "\t" or (len(names) == 1 and suffix != ".csv")
    rows = _rows(label, sample[layout.start :], lines, layout, is_tsv, reading.account)
    if layout.verdict >= LIKELY_HEADER:
        next(rows, None)
    return Table(label, (dict(zip(names, map(list, zip(*part)))) for part in batched(rows)))  # noqa: B905


def _layout(lines: list[str], delimiter: str, reading: Reading) -> Layout:
    """Cut the first lines at a delimiter, and look for the header."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows, start = {}, 0  # by the line that each starts on
    for cells in islice(reader, _SAMPLE_ROWS):
        if any(row := [cell.strip(" \t\xa0\ufeff") for cell in cells]):
            rows[start] = row
        start = reader.line_num
    widths = sorted(map(len, rows.values()), reverse=True) or [1]
    width, is_cut = mode(widths), delimiter != _ONE_COLUMN
    share = 0.5  # what a table must reach
    if is_cut:  # lines that the delimiter does not cut are no sign of a table
        share = widths.count(width) / len(widths) if width > 1 else 0

    # A title may come first. It is emptier than the header, a comment, or set apart by a gap.
    headers, fullest = [], 0
    for start, row in islice(rows.items(), _TITLE_ROWS):
        filled = sum(map(bool, row))
        after_gap = start - 1 not in rows and start + 1 in rows
        if (len(row) > 1) == is_cut and (filled > fullest or after_gap):
            verdict = _judge(rows, start, reading)
            if verdict >= (HEADER if filled > fullest and len(row) >= width else NAMED_HEADER):
                headers.append(Layout(delimiter, share, verdict, start, row))
        if not row[0].startswith("# "):
            fullest = max(fullest, filled)
    if headers:
        return max(headers, key=lambda header: (sum(map(bool, header.first)), header.verdict))

    # With no clear header, the first row that has a second cell is judged.
    no_table = Layout(delimiter, 0, ROW, 0, [""])
    if not rows or (is_cut and 1 in (width, len(reading.columns or ()))):
        return no_table
    start = next((n for n in rows if any(rows[n][1:]) and reading.header is None), min(rows))
    verdict = min(_judge(rows, start, reading), LIKELY_HEADER)
    # Commas may just be those of sentences, unless they cut off a column of numbers.
    if delimiter in ",;|" and (verdict < LIKELY_HEADER or share < 0.8) and not reading.columns:
        text = re.sub(r' ?"[^"]*"', "", "\n".join(lines))  # less the quoted cells
        if NUMBER not in map(kind_of, zip_longest(*rows.values())):
            if 2 * text.count(f"{delimiter} ") > text.count(delimiter):
                return no_table
            if widths[-1] < width and reading.header is None:
                verdict = DOUBT
    return Layout(delimiter, share, verdict, start, (rows[start] + [""] * width)[:width])


def _judge(rows: dict[int, list[str]], start: int, reading: Reading) -> int:
    """Say what one row is. A header differs from the rows under it, and a row is like them."""
    if reading.header is not None:
        return NAMED_HEADER if reading.header and start == min(rows) else ROW
    row = rows[start]
    below = [other for line, other in rows.items() if line > start and other != row]
    columns = [(cell, under) for cell, *under in zip_longest(row, *below) if cell]
    # `text` may also be a label, as in a chat's log. Then it comes again, or `image` does, or a
    # sentence stands beside it.
    names = [
        folded(cell)
        for cell, under in columns
        if cell not in under and (cell != "text" or "image" not in under)
    ]
    asked = [*reading.text_columns, *(reading.columns or ())]
    if any(folded(name) in names and not name.isdecimal() for name in asked):
        return NAMED_HEADER
    if TEXT_NAMES.intersection(names) and not any(map(_SENTENCE.match, row)):
        return NAMED_HEADER
    if "0123456789".startswith("".join(row)):  # pandas numbers columns that have no names
        return HEADER

    kinds = [(kind_of([cell]), kind_of(under)) for cell, under in columns]
    above_numbers = any(own > under == NUMBER for own, under in kinds)
    if len(names) < len(kinds) or any(
        own == NUMBER or (own == SENTENCE and under != NUMBER) for own, under in kinds
    ):
        return DOUBT if above_numbers else ROW  # a survey's header has questions in it
    if above_numbers or any(map(_ABOUT_THE_TEXT.fullmatch, row)):
        return HEADER
    if len(kinds) > 1:
        stands_out = max(kinds)[0] == WORD or any(own < under for own, under in kinds)
        return LIKELY_HEADER if stands_out else DOUBT
    own, under = kinds[0]
    if own == WORD:
        return LIKELY_HEADER if under > WORD else ROW
    return DOUBT if under == SENTENCE or row[0].count(" ") < 3 else ROW


def kind_of(cells: Iterable[str | None]) -> int:
    """Return what most of these cells look like: NUMBER, WORD, PHRASE or SENTENCE."""
    kinds: list[Any] = [_KIND.fullmatch(cell[:200]) for cell in cells if cell]
    return median_high([kind.lastindex for kind in kinds] or [WORD])


def _is_table(layout: Layout, sample: list[str], reading: Reading) -> bool:
    """Say whether a file is a table, though its name says not. Spreadsheets save TSV as .txt."""
    first, *others = filter(str.strip, sample)
    is_clear = layout.verdict >= HEADER or (layout.delimiter == "\t" and all(layout.first))
    is_told = (
        reading.header is not None or reading.columns or "".join(reading.text_columns).isdecimal()
    )
    fits = len(layout.first) > 1 and first == sample[layout.start]
    return fits and bool(is_told or (is_clear and others and layout.share >= 0.9))


def _settled(label: str, layout: Layout, reading: Reading) -> Layout:
    """Let the options settle an unclear first row, and put the columns' names in its place."""
    verdict, first, given = layout.verdict, layout.first, reading.columns or ()
    begins = f"It begins {layout.delimiter.join(first)!r:.60}."
    # Whoever names the columns, or counts them, sees no header.
    if reading.header is None and {*map(folded, given)}.isdisjoint(map(folded, first)):
        if len(given) == len(first):
            verdict = DOUBT if verdict >= HEADER else ROW
        elif verdict < HEADER and "".join(reading.text_columns).isdecimal():
            verdict = ROW
    if verdict == DOUBT:
        raise LabError(
            f"Cannot tell whether {label} has a header. {begins} Give --header or --no-header "
            "(header=True or False in Python). If each line is one text, give --columns text."
        )
    if verdict > DOUBT and not reading.header:
        reading.say("header", f"{label} has a header. {begins} If it has none, give --no-header.")
        return layout
    names = list(given or map(str, range(1, len(first) + 1)))
    if len(names) != len(first):
        raise LabError(
            f"--columns (columns= in Python) has {len(names)} names, and {label} has "
            f"{len(first)} columns. {begins} Give one name for each."
        )
    if reading.header is None:
        reading.say("no header", f"{label} has no header. {begins} If that is one, give --header.")
    return layout._replace(verdict=verdict, first=names)


def _rows(
    label: str,
    sample: list[str],
    lines: Iterator[str],
    layout: Layout,
    is_tsv: bool,
    account: Account,
) -> Iterator[list[str]]:
    """Yield the cells of each row, the header's too."""
    delimiter, width, number = layout.delimiter, len(layout.first), layout.start
    header = sample[0] if layout.verdict >= LIKELY_HEADER else ""
    padded = 0 < header.count(f"{delimiter} ") == header.count(delimiter)  # as in `id, text`
    # Many TSV files know no quoting. A quote inside a cell gives them away, and others show
    # their quoting by a quoted first line, a doubled quote, or quotes around a comma.
    text = "\n".join(sample)
    never_quoted = is_tsv and '"' in re.sub(_QUOTED_CELL, "", text)
    quoted = not is_tsv or re.search(r'\A.*"|""|"[^"\t\n]*,', text)
    while (line := next(lines, None)) is not None:
        number += 1
        cells = line.split(delimiter)
        if not line.strip(f"{delimiter} `"):  # a chat's code fence too
            account.skipped["blank"] += 1
            continue
        if line.lstrip("\ufeff") == header and width > 1 and number > layout.start + 1:
            account.skipped["repeated header"] += 1
            continue
        if (padded or '"' in line) and not never_quoted:
            # A quoted cell may go on over more lines. Look ahead, and keep a way back.
            lines, ahead = tee(lines)
            ended = (f"{x}\n" for x in chain([line], islice(ahead, _CELL_LINES), [""]))
            reader = csv.reader(ended, delimiter=delimiter, strict=True, skipinitialspace=padded)
            try:
                parsed = next(reader)
            except csv.Error:
                if not is_tsv and reader.line_num > 1:
                    raise LabError(
                        f"A quote never closes: {label}, line {number:,}. Put that cell in quotes "
                        'and double each quote inside it (""). If the file was cut short, copy it '
                        "again."
                    ) from None
            else:
                # If each line is a whole row as it stands, its quotes are text.
                tabs = "\t".join(parsed).count("\t")
                are_rows = len(cells) == width and tabs == reader.line_num * (width - 1)
                if quoted or '""' in line or not are_rows:
                    cells, lines, number = parsed, ahead, number + reader.line_num - 1
        if len(cells) < width:
            account.repaired["short row filled"] += 1
            cells += [""] * (width - len(cells))
        elif "".join(cells[width:]).strip():
            raise LabError(
                f"A row has too many cells: {label}, line {number:,}, has {len(cells)} where the "
                f"table has {width}. Put quotes around a cell that holds {delimiter!r}, or give "
                "--no-header --columns text to read whole lines."
            )
        yield cells


def batched(rows: Iterable[Any]) -> Iterator[list[Any]]:
    """Group rows into lists of a few megabytes."""
    batch, size = [], 0
    for row in rows:
        batch.append(row)
        size += len(str(row)) + 50
        if size >= BATCH_SIZE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


# Which column holds the text.


def folded(name: str) -> str:
    """Return a column's name without the differences that people do not mean."""
    return "_".join(name.strip("\ufeff\u200b").casefold().replace("-", " ").split())


def find_column(label: str, names: Collection[str], name: str, option: str = "the name") -> str:
    """Return the table's own spelling of a column's name, or the name of column 1, 2, …"""
    if name in names:
        return name
    for number, known in enumerate(names, 1):
        if folded(name) in (folded(known), str(number)):
            return known
    raise LabError(
        f"There is no column {name!r} in {label}. Its columns are {[*names]!s:.500}. "
        f"Correct {option}."
    )


def guess_text_column(label: str, sample: Columns, reading: Reading) -> str:
    """Return the column with the longest values, if no other could be meant, and say so."""
    texts = {
        name: [
            text
            for text in chain(*map(listed, cells[:_SAMPLE_ROWS]))
            if text and isinstance(text, str)
        ]
        for name, cells in sample.items()
    }
    kinds = {name: kind_of(texts[name]) for name in texts if texts[name]}
    lengths = {name: fmean(map(len, texts[name])) for name in kinds if kinds[name] > NUMBER}
    # Pass over a column that only describes the text, or has the same value in every row.
    likely = [
        name
        for name in lengths
        if not (
            _ABOUT_THE_TEXT.fullmatch(folded(name)) or len(texts[name]) > 1 == len({*texts[name]})
        )
    ]
    best = max(likely or lengths, key=lengths.__getitem__, default=min(sample))
    # A rival is longer, as a title is than a newspaper's name, or it is more than a label.
    has_rival = any(
        lengths[name] > lengths[best]
        or (
            name in likely
            and kinds[name] >= min(kinds[best], PHRASE)
            and lengths[name] > min(12, lengths[best] / 4)
        )
        for name in lengths.keys() - {best}
    )
    is_usual = folded(best).split(".")[-1] in TEXT_NAMES
    if len(sample) > 1 and not is_usual and (has_rival or not lengths):
        raise LabError(
            f"Cannot tell which column of {label} holds the text. Its columns are "
            f"{[*sample]!s:.500}. Name one or several with --text-column (text_column= in Python)."
        )
    reading.say(best, f"Reading {label} from its column {best!r}: {texts[best][:1]!s:.60}")
    return best


def listed(value: Any) -> list[Any]:
    return [*value] if isinstance(value, list | tuple | set) else [value]
