"""From the cells of a text column to documents. Every loss and change is counted."""

import os
import re
from numbers import Number
from typing import Any

from subwordlab._base import LabError
from subwordlab.corpus.reading import _limits
from subwordlab.corpus.reading._reading import Reading, Table
from subwordlab.corpus.reading._text import BAD_BYTES

_LINE_END = re.compile(r"\r\r?\n|\r")  # Python's csv module on Windows can write CR CR LF


def cleaned(cells: list[Any], table: Table, reading: Reading, first_row: int) -> list[str]:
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
        elif len(text) > _limits.DOCUMENT_CHARACTERS:
            raise _limits.too_large(f"{table.label}, row {row:,},")
        elif not (text := _repaired(text, reading)) or text.isspace():
            account.skip("blank")
            text = None
        texts.append(text or "")
    return texts


def _are_sound(cells: list[Any], valid_unicode: bool) -> bool:
    """Test a whole batch at once, since nearly all batches need no repair."""
    if set(map(type, cells)) != {str} or sum(map(len, cells)) > _limits.DOCUMENT_CHARACTERS:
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
    return _LINE_END.sub("\n", text)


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


def repaired_cells(cells: list[Any], reading: Reading) -> list[Any]:
    """Repair the strings in any column."""
    if _are_sound(cells, False):
        return cells
    return [_repaired(cell, reading) if isinstance(cell, str) else cell for cell in cells]
