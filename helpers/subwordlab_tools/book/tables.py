"""One form for Markdown's tables and pandas's, ready to be laid out as cards on a phone."""

import copy
import re

from bs4 import BeautifulSoup, Tag

from subwordlab_tools.book.typeset import allow_breaks

_NUMBER = re.compile(r"[-−+]?[\d,.]*\d(e[-+]?\d+)?\s?([%×s]|[KMG]B)?|NaN|\.\.\.|")


def tidy_tables(page: BeautifulSoup) -> None:
    """Box each table, set its numbers to the right, and give each value its column's name."""
    for style in page.select("style[scoped]"):  # pandas's own look
        style.decompose()
    for table in page.select("table"):
        table.wrap(page.new_tag("div", attrs={"class": "swl-table"}))
        table.attrs.pop("border", None)
        _raise_index_names(table.select(".dataframe thead tr"))
        head, body = _grid(table.select("thead tr")), _grid(table.select("tbody tr"))
        table["style"] = f"--columns:{max(map(len, body), default=1)}"
        if table.select("[colspan]"):  # it cannot be turned on its side
            del table["class"]
        for number, column in enumerate(zip(*body, strict=False)):
            titles = [row[number] for row in head if number < len(row)]
            _mark_column(column, titles)
        for row in body:
            _mark_lead(row)
        for name in table.select("th, code"):
            _break_after_parts(name)


def _raise_index_names(head: list[Tag]) -> None:
    """pandas gives the index's names a row of their own, and puts the columns' name above them."""
    if len(head) != 2 or head[0].select("[colspan]") or head[1].select("th")[-1].text:
        return
    for above, name in zip(head[0].select("th"), head[1].select("th"), strict=False):
        if name.text:
            above.string = f"{name.text} \\ {above.text}" if above.text else name.text
    head[1].decompose()


def _grid(rows: list[Tag]) -> list[list[Tag]]:
    """Return a cell for every place. One that spans rows is repeated in each, to be hidden."""
    grid: list[list[Tag]] = []
    for row in rows:
        for number, above in enumerate(grid[-1] if grid else []):
            if (more := int(str(above.attrs.pop("rowspan", 1))) - 1) > 0:
                repeat = copy.copy(above)
                repeat.attrs.update({"rowspan": str(more), "class": "repeat"})
                cells = row.select("th, td")
                cells[number].insert_before(repeat) if number < len(cells) else row.append(repeat)
        cells = row.select("th, td")
        grid.append([cell for cell in cells for _ in range(int(str(cell.get("colspan", "1"))))])
    return grid


def _mark_column(column: tuple[Tag, ...], titles: list[Tag]) -> None:
    label = " ".join(filter(None, (title.text.strip() for title in titles)))
    numeric = all(_NUMBER.fullmatch(cell.text.strip()) for cell in column)
    for cell in column:
        if label and cell.name == "td":
            cell["data-label"] = label
        if not cell.text.strip():
            _add_class(cell, "empty")
        elif re.fullmatch("'.*'", cell.text):  # a repr, in which '' and ' ' must differ
            _add_class(cell, "literal")
    texts = [cell.text for cell in column]
    if not label and texts == [*map(str, range(len(column)))]:
        for cell in column:
            _add_class(cell, "counter")
    if all(re.fullmatch(r"0|[1-9][0-9]*", text) for text in texts) and max(map(len, texts)) > 6:
        for cell in column:  # millions are counts, never a year or a token's id
            cell.string = f"{int(cell.text):,}"
    if numeric and column[0].name == "td":
        for cell in [*column, *titles]:
            _add_class(cell, "number")


def _mark_lead(row: list[Tag]) -> None:
    """A card's first line is the row's index, or else its first cell."""
    index = [cell for cell in row if cell.name == "th"] or row[:1]
    for cell in index:
        cell.attrs.pop("data-label", None)
        _add_class(cell, "lead")


def _add_class(cell: Tag, name: str) -> None:
    cell["class"] = " ".join([*filter(None, cell.get_attribute_list("class")), name])


def _break_after_parts(name: Tag) -> None:
    """Let a name such as unigram_huggingface break after its underscore."""
    for text in [*name.strings]:
        allow_breaks(text, [joint.start() for joint in re.finditer(r"(?<=\w[_/])(?=\w{3})", text)])
