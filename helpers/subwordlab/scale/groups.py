"""A corpus's groups: its languages, files or scripts.

`Sampler` draws documents from each in one pass, and `weights` or `parity` give each its say.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, count
from pathlib import PurePath
from string import ascii_letters

from fontTools.unicodedata import script, script_extension, script_name
from xxhash import xxh3_64_intdigest

from subwordlab.chores.languages import LANGUAGES, language_name
from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.settings import TrainConfig
from subwordlab.chores.workspace import short_names
from subwordlab.pipeline import PARITY_VARIANTS
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import language_of
from subwordlab.reading.options import Reading
from subwordlab.reading.parallel import read_parallel
from subwordlab.reading.rows import rows

_ALL_POOLS, _LEAST_POOL = 4_000_000, 100_000  # characters
_BLANK = "(blank)"  # the group of the rows whose cell is empty


@dataclass(frozen=True)
class Sample:
    """Whole documents, by group."""

    texts: dict[str, list[str]]
    grouped_by: str = ""
    missing: tuple[str, ...] = ()  # the groups that could give no document
    too_long: float = 0  # the share of the text that is in documents too long to draw

    @property
    def documents(self) -> list[str]:
        return list(chain(*self.texts.values()))

    @property
    def size(self) -> int:
        return len("".join(self.documents).encode())

    @property
    def can_rank(self) -> bool:
        """Say whether there are enough different documents to tell a gap from chance."""
        different = len(set(self.documents))
        return different >= 10 or (different >= 5 and self.size >= 20_000)

    def __str__(self) -> str:
        number = len(self.documents)
        amount = f"{self.size / 1000:,.0f} KB" if self.size >= 1000 else f"{self.size} bytes"
        return f"{number:,} document{'' if number == 1 else 's'} ({amount})"


@dataclass
class _Pool:
    """Every document whose hash is under a limit: a fair sample that can shrink as more come."""

    texts: dict[int, str] = field(default_factory=dict)  # by hash
    limit: int = 2**64
    characters: int = 0

    def shrink(self, room: float) -> None:
        texts, self.texts, self.characters = self.texts, {}, 0
        for key in sorted(texts):
            if key >= self.limit or self.characters >= room:
                self.limit = min(self.limit, key)
                break
            self.texts[key] = texts[key]
            self.characters += len(texts[key])

    def scaled(self, amount: float) -> float:
        """Estimate an amount for the whole corpus from the amount in the pool."""
        return amount * 2**64 / self.limit


class Sampler:
    """Watches a corpus go by, in bounded memory, and then draws from it.

    With `distinct`, a document's hash is that of its text, so all its copies count as one.
    """

    def __init__(self, seed: int, *, distinct: bool) -> None:
        self._seed, self._numbers = seed, None if distinct else map(str, count())
        self._pools: dict[str, _Pool] = defaultdict(_Pool)
        self._asked: str | None = None
        self._column: str | None = None
        self._by_script = False

    def read(self, source: Corpus, reading: Reading) -> Iterator[tuple[list[str], list[str]]]:
        """Yield the documents of any corpus in batches, with the group of each."""
        self._asked = reading.group_by
        for batch in rows(source, reading, grouped=True):
            column = batch["group_column"][0]
            self._column = self._column or column
            names = {cell: _group_name(cell, column) for cell in set(batch["group"])}
            self._limit_groups(names.values())
            groups = [names[cell] for cell in batch["group"]]
            identities = self._numbers or map(str.strip, batch["text"])
            for text, group, identity in zip(batch["text"], groups, identities, strict=False):
                pool = self._pools["" if self._by_script else group]
                if (key := xxh3_64_intdigest(identity.encode(), self._seed)) < pool.limit:
                    pool.texts[key] = text
                    pool.characters += len(text)
            room = max(_ALL_POOLS / len(self._pools), _LEAST_POOL)
            for pool in self._pools.values():
                if pool.characters > 2 * room:
                    pool.shrink(room)
            yield batch["text"], groups

    def _limit_groups(self, groups: Iterable[str]) -> None:
        """Go over to scripts when there are too many groups to show."""
        most = 300 if self._asked or self._column else 12
        if self._by_script or len({*self._pools, *groups}) <= most:
            return
        many = f"The corpus has more than {most} groups by {self._column or 'file'}"
        if self._asked:
            raise LabError(f"{many}. Give group_by a column with fewer values, or leave it out.")
        if self._column:
            warn(f"{many}, so it is grouped by script. group_by chooses another column.")
        merged = _Pool()
        for pool in self._pools.values():
            merged.texts |= pool.texts
            merged.limit = min(merged.limit, pool.limit)
        merged.shrink(_ALL_POOLS)
        self._pools, self._by_script = {"": merged}, True

    def draw(self, share: float, most_bytes: int) -> Sample:
        """Return a share of each group's documents, or fewer if that is over `most_bytes` in all.

        Nine tenths of the bytes go to the groups by their sizes, and the rest in equal parts. A
        share under 1 leaves each group a document, and passes over very long ones.
        """
        pools, grouped_by = self._grouped()
        sizes = {g: {k: len(t.encode()) for k, t in p.texts.items()} for g, p in pools.items()}
        totals = {group: pool.scaled(sum(sizes[group].values())) for group, pool in pools.items()}
        total, texts, too_long = sum(totals.values()), {}, 0.0
        for group, pool in pools.items():
            room: float = most_bytes
            if total * share > 0.9 * most_bytes:
                room *= 0.9 * totals[group] / total + 0.1 / len(pools)
            quota, fit = round(pool.scaled(len(pool.texts))), sizes[group]
            if share < 1:
                quota = min(max(round(share * quota), 1), quota - 1)
                fit = {key: size for key, size in fit.items() if size <= most_bytes / 5}
            too_long += (totals[group] - pool.scaled(sum(fit.values()))) / total
            if keys := _first_that_fit(fit, quota, room):
                texts[group] = [pool.texts[key] for key in keys]
        return Sample(texts, grouped_by, tuple(g for g in pools if g not in texts), too_long)

    def _grouped(self) -> tuple[dict[str, _Pool], str]:
        if self._column and not self._by_script:
            return self._pools, f"the column {self._column}"
        if self._asked or len(self._pools) > 1:
            names = short_names(self._pools)
            return {names[path]: pool for path, pool in self._pools.items()}, "file"
        (whole,) = self._pools.values()
        scripts = {key: _script_of_start(text) for key, text in whole.texts.items()}
        tally = Counter(scripts.values())
        pools = {name: _Pool(limit=whole.limit) for name, _ in tally.most_common()}
        for key, text in whole.texts.items():
            name = scripts[key]
            is_heading = name == "Han" and len(text) < 30 and tally["Japanese"] > tally["Han"]
            pools["Japanese" if is_heading else name].texts[key] = text
        return {name: pool for name, pool in pools.items() if pool.texts}, "script"


def _first_that_fit(sizes: dict[int, int], quota: int, room: float) -> list[int]:
    """Take documents in the order of their hashes while they fit, or else the shortest alone."""
    taken, left = list[int](), room
    for key in sorted(sizes):
        if len(taken) == quota or (sizes[key] > left and left < room / 10):
            break
        if sizes[key] <= left:
            taken.append(key)
            left -= sizes[key]
    return taken or sorted(sizes, key=sizes.__getitem__)[: min(quota, 1)]


def _group_name(cell: str, column: str | None) -> str:
    """A column's `kowiki` or `ko` is the group Korean. A file's path stays as it is."""
    name = cell.strip().encode(errors="replace").decode()
    if column and (name := language_of(name)).lower() in LANGUAGES:
        return language_name(name.lower())
    return name or _BLANK


def weights_of(config: TrainConfig, sizes: Mapping[str, int]) -> list[float]:
    """Return each group's weight. The least is 1, so that no count shrinks to nothing."""
    _require_groups(config, sizes)
    if not isinstance(config.weights, dict):
        if _BLANK in sizes and config.pipeline > 1:
            raise LabError(
                f"Some rows have no {config.group_by}, and weights=equal would give their group, "
                f"{_BLANK}, of {sizes[_BLANK]:,} bytes, as much say as any other. Fill in their "
                f"{config.group_by}, leave them out with where, or give each group's weight."
            )
        return [max(sizes.values()) / size for size in sizes.values()]
    given: dict[str, float] = {}
    for name, weight in config.weights.items():
        groups = _groups_called(name, sizes)
        if len(groups) != 1 or groups[0] in given:
            fault = "does not name one group of its own" if groups else "is no group"
            raise LabError(f"In weights, {name!r} {fault}. The groups are: {', '.join(sizes)}.")
        given[groups[0]] = weight
    weights = [given.get(group, 1.0) for group in sizes]
    return [weight / min(weights) for weight in weights]


def translations_of(config: TrainConfig, groups: Mapping[str, int]) -> list[list[str]]:
    """Return each group's side of the parallel text that steers parity-aware BPE."""
    _require_groups(config, groups)
    columns = read_parallel(config.parity)
    texts = {group: columns[name] for name in columns for group in _groups_called(name, groups)}
    if missing := ", ".join(group for group in groups if group not in texts):
        raise LabError(
            f"{config.parity} has no column for {missing}: it has {', '.join(columns)}. "
            "Name a column after each group, or leave a group out with where."
        )
    if others := ", ".join(name for name in config.variants if name not in PARITY_VARIANTS):
        warn(f"parity steers only Hugging Face's BPE. Training as usual: {others}.")
    return [texts[group] for group in groups]


def _require_groups(config: TrainConfig, groups: Mapping[str, int]) -> None:
    if len(groups) < 2:
        raise LabError(
            f"Grouped by {config.group_by}, the corpus is all one group ({''.join(groups)}). "
            "Choose another group_by, or leave out weights and parity."
        )


def _groups_called(name: str, groups: Mapping[str, int]) -> list[str]:
    """Return the groups that a user may mean: by a cell's value, or by a file's name or stem."""
    if exact := [group for group in groups if group in (name, _group_name(name, "a column"))]:
        return exact[:1]
    ending = PurePath(name).parts
    return [
        group
        for group in groups
        if (path := PurePath(group)).parts[-len(ending) :] == ending
        or path.name.split(".")[0] == name
    ]


def main_script(characters: Mapping[str, int]) -> str:
    """Return the script with the most bytes among counted characters. Kana make Han Japanese."""
    weights: Counter[str] = Counter()
    for character, times in characters.items():
        if character.isalpha():
            weights[_script(character)] += times * len(character.encode())
    if weights["Japanese"] * 20 > weights["Han"]:
        weights["Japanese"] += weights.pop("Han", 0)
    return weights.most_common(1)[0][0] if weights else "No letters"


def _script_of_start(text: str) -> str:
    start = text[:500].encode()
    mostly_a_to_z = 2 * len(start.translate(None, ascii_letters.encode())) < len(start)
    if mostly_a_to_z or (text.isascii() and text.lower() != text.upper()):
        return "Latin"  # the commonest case, and far quicker than counting
    # The next commonest. A character that starts with either byte is Hangul, and has three.
    if 6 * (start.count(0xEB) + start.count(0xEC)) > len(start):
        return "Hangul"
    return main_script(Counter(text[:500]))


def is_of_script(character: str, name: str, *, signs: bool = False) -> bool:
    """Say whether a character is a script's own.

    A mark may be shared, and so may `signs` such as Bengali's full stop, but not with Latin.
    """
    if _script(character) == name or (_script(character), name) == ("Han", "Japanese"):
        return True
    users = set(map(script_name, script_extension(character)))
    may_share = signs or unicodedata.category(character)[0] == "M"
    return may_share and name in users and "Latin" not in users


@cache
def _script(letter: str) -> str:
    name = script_name(script(letter))
    return "Japanese" if name in ("Hiragana", "Katakana") or letter == "ー" else name
