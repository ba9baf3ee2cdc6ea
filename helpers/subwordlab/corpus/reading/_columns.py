"""Which column holds the text, and which rows are wanted."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from enum import IntEnum
from itertools import compress
from statistics import fmean, median_high
from typing import Any

from subwordlab._base import LabError
from subwordlab.corpus.reading._reading import NOT_CHOSEN, Columns, Reading, Table, folded, shown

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
