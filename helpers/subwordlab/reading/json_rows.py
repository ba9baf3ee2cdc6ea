"""JSON and JSON Lines. Rows are parsed one at a time, also from inside a top-level array."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate, chain, islice
from typing import Any

from subwordlab.chores.notes import LabError
from subwordlab.reading.files import BAD_BYTES
from subwordlab.reading.objects import records_table
from subwordlab.reading.options import (
    DOCUMENT_CHARACTERS,
    JSON_DEPTH,
    Reading,
    Table,
    folded,
    too_large,
)
from subwordlab.reading.tables import TEXT_NAMES

_DECODER = json.JSONDecoder(strict=False)  # a raw tab or line break in a string is plain enough
_GAP = re.compile(r"(?:[\s,\ufeff\x1a\x1e]+|(?://|#|```)[^\n]*\n)*+")  # also comments and fences
_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class _Parser:
    """JSON values from a stream of text. Only the value at hand is in memory."""

    def __init__(self, label: str, blocks: Iterator[str]) -> None:
        self.label, self.blocks = label, blocks
        self.text, self.at, self.lines_before = "", 0, 0

    def _read_more(self) -> bool:
        """Double what is held, so that a long value is parsed only a few times."""
        parts = [self.text[self.at :]]
        held, added = len(parts[0]), 0
        if held > DOCUMENT_CHARACTERS:
            raise too_large(self.place(), "Save it as JSON Lines, a document on each line.")
        wanted = min(held, DOCUMENT_CHARACTERS - held)
        while added <= wanted and (block := next(self.blocks, "")):
            parts.append(block)
            added += len(block)
        if added:
            self.lines_before += self.text.count("\n", 0, self.at)
            self.text, self.at = "".join(parts), 0
        return bool(added)

    def place(self, at: int | None = None) -> str:
        line = self.lines_before + self.text.count("\n", 0, self.at if at is None else at) + 1
        return f"{self.label}, line {line:,},"

    def peek(self) -> str:
        """Move to the next value or bracket, and return its first character, or "" at the end."""
        while True:
            gap = _GAP.match(self.text, self.at)
            self.at = gap.end() if gap else self.at
            character = self.text[self.at : self.at + 1]
            if character not in "/#`" or not self._read_more():
                return character

    def value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                unfinished = error.pos > len(self.text) - 20 or error.msg.startswith("Unterm")
                if not (unfinished and self._read_more()):
                    raise self.invalid(error.msg, error.pos) from None
            except RecursionError:
                raise self._too_deep() from None
            except ValueError:
                raise self.invalid("a number is too long", self.at) from None
            else:
                number = self.text[end - 1].isdigit() and end > len(self.text) - 3
                if not (number and self._read_more()):
                    self._check(end)
                    self.at = end
                    return value

    def _check(self, end: int) -> None:
        text, start = self.text, self.at
        if end - start > DOCUMENT_CHARACTERS:
            raise too_large(self.place())
        if text.count("[", start, end) + text.count("{", start, end) > JSON_DEPTH:
            brackets = re.sub(r"[^][{}]+", "", _STRING.sub("", text[start:end]))
            depths = accumulate(1 if bracket in "[{" else -1 for bracket in brackets)
            if max(depths, default=0) > JSON_DEPTH:
                raise self._too_deep()

    def skip_line_with_bad_bytes(self) -> bool:
        while (end := self.text.find("\n", self.at)) < 0 and self._read_more():
            pass
        end = len(self.text) if end < 0 else end
        if self.text.find(BAD_BYTES, self.at, end) < 0:
            return False
        self.at = end
        return True

    def _too_deep(self) -> LabError:
        return LabError(
            f"JSON is nested too deep: {self.place()} goes over {JSON_DEPTH} levels. Flatten it."
        )

    def invalid(self, cause: str, at: int) -> LabError:
        return LabError(
            f"Not valid JSON: {self.place(at)} {cause[0].lower()}{cause[1:].removesuffix(' at')}. "
            "Mend that line or, if the file was cut short, copy it again."
        )


def _values(parser: _Parser, reading: Reading, lines: bool) -> Iterator[tuple[Any, bool]]:
    """Yield each value, and whether it stood in a top-level array."""
    in_array = False
    while character := parser.peek():
        if character == ("]" if in_array else "["):
            in_array = not in_array
            parser.at += 1
        elif lines and reading.bad_bytes == "skip" and parser.skip_line_with_bad_bytes():
            reading.account.skip("bad bytes")
        else:
            yield parser.value(), in_array
    if in_array:
        raise parser.invalid("the array never closes", parser.at)


def json_table(label: str, blocks: Iterator[str], reading: Reading, *, lines: bool) -> Table:
    values = _values(_Parser(label, chain(blocks, "\n")), reading, lines)
    first = list(islice(values, 2))
    if len(first) == 1 and not lines and not first[0][1]:
        return records_table(label, iter(_unwrapped(first[0][0], label, reading)))
    return records_table(label, (value for value, _ in chain(first, values)))


def _unwrapped(value: Any, label: str, reading: Reading) -> list[Any]:
    """Find the rows in a file that is one object, in the forms that APIs and pandas write."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    asked = [reading.text_column] if reading.text_column else reading.columns
    names = {folded(name).split(".")[0] for name in asked} if asked else TEXT_NAMES
    own = [cell for key, cell in value.items() if folded(key) in names]
    cells = list(value.values())
    one_row = (str, list) if "." in str(reading.text_column) else str  # as in `messages.content`
    if any(isinstance(cell, one_row) for cell in own):
        return [value]
    if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):
        return [
            dict(zip(map(str, value["columns"]), row, strict=False))
            if isinstance(row, list)
            else row
            for row in value["data"]
        ]
    if cells and all(isinstance(cell, dict) and cell for cell in cells):
        if all(key.isdigit() for key in cells[0]):
            return [{name: value[name].get(key) for name in value} for key in cells[0]]
        if len(cells) > 1 and not own and any(folded(key) in names for key in cells[0]):
            return cells
    lists = {key: cell for key, cell in value.items() if isinstance(cell, list) and cell}
    of_rows = [key for key, cell in lists.items() if any(isinstance(row, dict) for row in cell)]
    if len(of_rows) > 1:
        raise LabError(
            f"Cannot tell which list in {label} holds the rows: {', '.join(of_rows[:10])}. "
            "Save the one that you want as a file of its own."
        )
    if of_rows:
        reading.say("wrapped", f"Reading the rows of {label} from its list {of_rows[0]!r}.")
        return lists[of_rows[0]]
    if len(set(map(len, lists.values()))) == 1:
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    inner = [cell for cell in cells if isinstance(cell, dict)]
    if len(inner) == 1 and not own and any(isinstance(c, list) for c in inner[0].values()):
        return _unwrapped(inner[0], label, reading)
    return [value]
