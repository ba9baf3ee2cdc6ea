"""Which script a text is in, and which characters are a script's own."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count, repeat
from pathlib import PurePath

from fontTools.unicodedata import script, script_extension, script_name
from xxhash import xxh3_64_intdigest

from subwordlab.chores.languages import LANGUAGES, language_name
from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.workspace import short_names
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import language_of
from subwordlab.reading.options import Reading
from subwordlab.reading.rows import rows
from subwordlab.scale.counts import Batch

NO_LETTERS = "No letters"


def main_script(characters: Iterable[tuple[str, int]]) -> str:
    """Return the script with the most bytes among counted characters. Kana make Han Japanese."""
    weights: Counter[str] = Counter()
    for character, times in characters:
        if character.isalpha():
            weights[_script(character)] += times * len(character.encode())
    if weights["Japanese"] * 20 > weights["Han"]:
        weights["Japanese"] += weights.pop("Han", 0)
    return max(weights, key=weights.__getitem__) if weights.total() else NO_LETTERS


def is_of_script(character: str, name: str) -> bool:
    """Say whether a character is a script's own. A mark may be shared, but not with Latin."""
    if _script(character) == name or (_script(character), name) == ("Han", "Japanese"):
        return True
    users = set(map(script_name, script_extension(character)))
    return unicodedata.category(character)[0] == "M" and name in users and "Latin" not in users


@cache
def _script(letter: str) -> str:
    name = str(script_name(script(letter)))
    return "Japanese" if name in ("Hiragana", "Katakana") or letter == "ー" else name


# Draw some documents from a corpus in one pass, with each language, file or script among them.


_FEW_FILES, _MOST_GROUPS = 12, 300
_ALL_POOLS, _LEAST_POOL = 4_000_000, 100_000  # characters
_ALL_LUCK = 2**64
BLANK = "(blank)"  # the group of the rows whose cell is empty


@dataclass(frozen=True)
class Sample:
    """Whole documents, by group."""

    texts: dict[str, list[str]]
    grouped_by: str = ""
    missing: tuple[str, ...] = ()  # the groups that could give no document
    too_long: float = 0  # the share of the text that is in documents too long to draw

    @property
    def documents(self) -> list[str]:
        return list(chain.from_iterable(self.texts.values()))

    @property
    def size(self) -> int:
        return sum(len(text.encode()) for text in self.documents)

    @property
    def can_rank(self) -> bool:
        """Say whether there are enough different documents to tell a gap from chance."""
        different = len(set(self.documents))
        return different >= 10 or (different >= 5 and self.size >= 20_000)

    def __str__(self) -> str:
        number = len(self.documents)
        amount = f"{self.size / 1000:,.0f} KB" if self.size >= 1000 else f"{self.size} bytes"
        return f"{number:,} document{'s' * (number != 1)} ({amount})"


@dataclass
class _Pool:
    """Every document whose luck is under a limit: a fair sample that can shrink as more come."""

    texts: dict[int, str] = field(default_factory=dict)
    limit: int = _ALL_LUCK
    characters: int = 0

    def shrink(self, room: float) -> None:
        kept: dict[int, str] = {}
        self.characters = 0
        for luck in sorted(self.texts):
            if luck >= self.limit or self.characters >= room:
                self.limit = min(self.limit, luck)
                break
            kept[luck] = self.texts[luck]
            self.characters += len(kept[luck])
        self.texts = kept

    def scaled(self, amount: float) -> float:
        """Estimate an amount for the whole corpus from the amount in the pool."""
        return amount * _ALL_LUCK / self.limit


class Sampler:
    """Watches a corpus go by, in bounded memory, and then draws from it.

    With `distinct`, a document's luck comes from its text, so all its copies count as one.
    """

    def __init__(self, seed: int, *, distinct: bool) -> None:
        self._seed = seed
        self._asked: str | None = None
        self._numbers = None if distinct else map(str, count())
        self._pools: dict[str, _Pool] = defaultdict(_Pool)
        self._column: str | None = None
        self._by_script = False

    def read(self, source: Corpus, reading: Reading) -> Iterator[list[str]]:
        """Yield the documents of any corpus, in batches."""
        return (texts for texts, _ in self.read_with_groups(source, reading))

    def read_with_groups(self, source: Corpus, reading: Reading) -> Iterator[Batch]:
        self._asked = reading.group_by
        for batch in rows(source, reading, grouped=True):
            column = batch["group_column"][0]
            self._column = self._column or column
            names = {cell: _group_name(cell, column) for cell in dict.fromkeys(batch["group"])}
            self._make_room(names.values())
            labels = list(map(names.__getitem__, batch["group"]))
            groups = repeat("") if self._by_script else labels
            keys = self._numbers or map(str.strip, batch["text"])
            for text, group, key in zip(batch["text"], groups, keys, strict=False):
                pool = self._pools[group]
                if (luck := xxh3_64_intdigest(key.encode(), self._seed)) < pool.limit:
                    pool.texts[luck] = text
                    pool.characters += len(text)
            room = max(_ALL_POOLS / len(self._pools), _LEAST_POOL)
            for pool in self._pools.values():
                if pool.characters > 2 * room:
                    pool.shrink(room)
            yield batch["text"], labels

    def _make_room(self, groups: Iterable[str]) -> None:
        """Go over to scripts when there are too many groups to show."""
        most = _MOST_GROUPS if self._asked or self._column else _FEW_FILES
        if self._by_script or len({*self._pools, *groups}) <= most:
            return
        many = f"The corpus has more than {most} groups by {self._column or 'file'}"
        if self._asked:
            raise LabError(f"{many}. Give group_by a column with fewer values, or leave it out.")
        if self._column:
            warn(f"{many}, so it is grouped by script. group_by chooses another column.")
        pools = self._pools.values()
        texts = {luck: text for pool in pools for luck, text in pool.texts.items()}
        merged = _Pool(texts, min((pool.limit for pool in pools), default=_ALL_LUCK))
        merged.shrink(_ALL_POOLS)
        self._pools, self._by_script = defaultdict(_Pool, {"": merged}), True

    def draw(self, share: float, most_bytes: int) -> Sample:
        """Return a share of each group's documents, or fewer if that is over `most_bytes` in all.

        Nine tenths of the bytes go to the groups by their sizes, and the rest in equal parts. A
        share under 1 leaves each group a document, and passes over very long ones.
        """
        pools, grouped_by = self._grouped()
        sizes = {g: {n: len(t.encode()) for n, t in p.texts.items()} for g, p in pools.items()}
        totals = {group: pool.scaled(sum(sizes[group].values())) for group, pool in pools.items()}
        total, longest, texts = sum(totals.values()), most_bytes / 5, {}
        too_long = 0.0
        for group, pool in pools.items():
            room = most_bytes * (0.9 * totals[group] / total + 0.1 / len(pools))
            room = most_bytes if total * share <= 0.9 * most_bytes else room
            documents = round(pool.scaled(len(pool.texts)))
            quota = min(max(round(share * documents), 1), documents - (share < 1))
            fit = {n: size for n, size in sizes[group].items() if share == 1 or size <= longest}
            too_long += pool.scaled(sum(sizes[group].values()) - sum(fit.values())) / total
            texts[group] = [pool.texts[luck] for luck in _luckiest(fit, quota, room)]
        missing = tuple(group for group in texts if not texts[group])
        return Sample({g: texts[g] for g in texts if texts[g]}, grouped_by, missing, too_long)

    def _grouped(self) -> tuple[dict[str, _Pool], str]:
        if self._column:
            if not self._by_script:
                return self._pools, f"the column {self._column}"
        elif self._asked or len(self._pools) > 1:
            names = short_names(self._pools)
            return {names[path]: pool for path, pool in self._pools.items()}, "file"
        (whole,) = self._pools.values()
        scripts = {luck: _main_script(text) for luck, text in whole.texts.items()}
        tally = Counter(scripts.values())
        pools = {name: _Pool(limit=whole.limit) for name, _ in tally.most_common()}
        for luck, name in scripts.items():
            text = whole.texts[luck]
            is_heading = name == "Han" and len(text) < 30 and tally["Japanese"] > tally["Han"]
            pools["Japanese" if is_heading else name].texts[luck] = text
        return {name: pool for name, pool in pools.items() if pool.texts}, "script"


def _luckiest(sizes: dict[int, int], quota: int, room: float) -> list[int]:
    """Take documents in the order of their luck while they fit, or else the shortest alone."""
    taken: list[int] = []
    left = room
    for luck in sorted(sizes):
        if len(taken) == quota or (sizes[luck] > left and left < room / 10):
            break
        if sizes[luck] <= left:
            taken.append(luck)
            left -= sizes[luck]
    return taken or sorted(sizes, key=sizes.__getitem__)[: min(quota, 1)]


def _group_name(cell: str, column: str | None) -> str:
    name = cell.strip().encode(errors="replace").decode()
    code = language_of(name) if column else name
    if column and code.lower() in LANGUAGES:
        return language_name(code.lower())
    return code or BLANK


def group_called(name: str, groups: Iterable[str]) -> list[str]:
    """Return the groups that a user may mean: by a cell's value, or by a file's name or stem."""
    groups = list(groups)
    if exact := [group for group in groups if group in (name, _group_name(name, "a column"))]:
        return exact[:1]
    ending = PurePath(name).parts
    return [
        group
        for group, path in zip(groups, map(PurePath, groups), strict=True)
        if path.parts[-len(ending) :] == ending or path.name.split(".")[0] == name
    ]


def _main_script(text: str) -> str:
    """Return the script of a text's start."""
    if text.isascii():
        return "Latin" if text.lower() != text.upper() else NO_LETTERS
    return main_script(Counter(text[:500]).items())
