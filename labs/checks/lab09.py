"""Lab 09: corpora larger than memory."""

import io
import random
import tarfile
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, takewhile
from operator import length_hint
from typing import Any, BinaryIO
from weakref import WeakSet

from subwordlab.course.judge import Exercise, Function, Mistake


def in_batches(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    """Yield lists of `size` lines, and at the end whatever is left."""
    stream = iter(lines)
    while batch := list(islice(stream, size)):
        yield batch


def _drain_batches(answer: Function, lines: list[str], size: int) -> Any:
    stream = iter(lines)
    result = answer((line for line in stream), size)
    if result is None or result is ...:
        return result
    batches = iter(result)
    first = list(islice(batches, 1))
    lazy = len(lines) <= size + 1 or length_hint(stream) > 0
    return {"batches": first + list(islice(batches, 100)), "streams": lazy}


def _drop_the_rest(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    return (batch for batch in in_batches(lines, size) if len(batch) == size)


def _reuse_the_list(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    shared: list[str] = []
    for batch in in_batches(lines, size):
        shared += batch
        yield shared
        if len(shared) == size:
            shared.clear()


def _always_a_last_batch(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    batch: list[str] = []
    for line in lines:
        batch.append(line)
        if len(batch) == size:
            yield batch
            batch = []
    yield batch


def _lose_a_line_at_each_batch(lines: Iterable[str], size: int) -> Iterator[list[str]]:
    return (batch[:size] for batch in in_batches(lines, size + 1))


def _slice_the_stream(lines: Any, size: int) -> Iterator[list[str]]:
    return (lines[start : start + size] for start in range(0, len(lines), size))


def line_offsets(file: BinaryIO) -> list[int]:
    """Return the byte at which each line of an open binary file starts."""
    offsets, position = [], 0
    for line in file:
        offsets.append(position)
        position += len(line)
    return offsets


def _starts(lengths: Iterable[int]) -> list[int]:
    return [0, *accumulate(lengths)][:-1]


def _skip_blank_lines(file: BinaryIO) -> list[int]:
    lines = list(file)
    return [at for at, line in zip(_starts(map(len, lines)), lines, strict=True) if line.strip()]


def reservoir_sample(lines: Iterable[str], k: int, rng: random.Random) -> list[str]:
    """Return `k` lines drawn evenly from a stream, and hold no more than that at a time."""
    kept: list[str] = []
    for seen, line in enumerate(lines):
        if seen < k:
            kept.append(line)
        elif (slot := rng.randrange(seen + 1)) < k:
            kept[slot] = line
    return kept


class _Line(str):
    """A string that a weak set can watch, to tell how many an answer holds at once."""


_DRAWS = 3000


def _many_draws(answer: Function, length: int, k: int) -> dict[str, Any]:
    alive: WeakSet[_Line] = WeakSet()
    held = 0

    def stream() -> Iterator[str]:
        nonlocal held
        for number in range(length):
            alive.add(line := _Line(f"line {number}"))
            held = max(held, len(alive))
            yield line

    def samples(number: int, rng: random.Random) -> list[list[str]]:
        return [sorted(map(str, answer(stream(), k, rng))) for _ in range(number)]

    rng = random.Random(0)
    draws = samples(_DRAWS, rng)
    used = length <= k or rng.getstate() != random.Random(0).getstate()
    repeatable = samples(50, random.Random(0)) == draws[:50]
    counts = Counter(line for draw in draws for line in draw)
    chance = min(1, k / length)
    margin = 5 * (_DRAWS * chance * (1 - chance)) ** 0.5  # five standard deviations
    errors = [abs(counts[f"line {number}"] - _DRAWS * chance) for number in range(length)]
    return {
        "lines in a sample": sorted({len(draw) for draw in draws}),
        "no line twice": all(len(set(draw)) == len(draw) for draw in draws),
        "draws from rng": used and repeatable,
        "every line has the same chance": max(errors) <= margin,
        "holds only about k lines": held <= k + 3,
    }


def _sample_of_a_list(lines: Iterable[str], k: int, rng: random.Random) -> list[str]:
    everything = list(lines)
    return rng.sample(everything, min(k, len(everything)))


def _slot_past_the_end(lines: Iterable[str], k: int, rng: random.Random) -> list[str]:
    kept = list(islice(lines, k))
    for seen, line in enumerate(lines, start=k):
        if (slot := rng.randrange(seen + 1)) <= k:
            kept[slot] = line
    return kept


def thin(counts: dict[str, int], k: int, luck: dict[str, float]) -> dict[str, int]:
    """Keep a word of count n < k if its luck is below n / k, and give it count k."""
    return {word: max(n, k) for word, n in counts.items() if luck[word] < n / k}


def _delete_while_looping(counts: dict[str, int], k: int, luck: dict[str, float]) -> dict[str, int]:
    for word, n in counts.items():
        if luck[word] >= n / k:
            del counts[word]
    return counts


def _thinning_cases() -> list[tuple[Any, ...]]:
    rng = random.Random(9)
    counts = {f"word{rank}": 30 // rank + 1 for rank in range(1, 40)}
    return [
        ({"the": 9, "hilsa": 1, "kimchi": 1}, 4, {"the": 0.9, "hilsa": 0.1, "kimchi": 0.3}),
        ({"rice": 3, "tea": 2}, 4, {"rice": 0.6, "tea": 0.4}),
        ({"서울": 2, "ঢাকা": 3, "Seoul": 4}, 4, {"서울": 0.5, "ঢাকা": 0.7, "Seoul": 0.99}),
        (counts, 8, {word: rng.random() for word in counts}),
    ]


def broken_members(archive: tarfile.TarFile) -> list[tuple[str, int]]:
    """Return `(name, line number)` of the first line that is not UTF-8, for each file with one."""
    found = []
    for member in archive:
        for number, line in enumerate(archive.extractfile(member) or [], start=1):
            try:
                line.decode("utf-8")
            except UnicodeDecodeError:
                found.append((member.name, number))
                break
    return found


def _read_folders_too(archive: tarfile.TarFile) -> list[tuple[str, int]]:
    for member in archive:
        file: Any = archive.extractfile(member)
        iter(file)  # as a `for` loop does
    return broken_members(archive)


def _call_read_on_folders(archive: Any) -> list[tuple[str, int]]:
    for member in archive:
        archive.extractfile(member).read()
    return broken_members(archive)


def _lines_beyond_ascii(archive: tarfile.TarFile, most: int) -> list[tuple[str, int]]:
    found = []
    for member in archive:
        lines = enumerate(archive.extractfile(member) or [], start=1)
        found += [(member.name, number) for number, line in lines if not line.isascii()][:most]
    return found


def _on_archive(answer: Function, files: dict[str, bytes | None]) -> Any:
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.type = tarfile.DIRTYPE if data is None else tarfile.REGTYPE
            member.size = len(data or b"")
            archive.addfile(member, io.BytesIO(data or b""))
    content.seek(0)
    with tarfile.open(fileobj=content) as archive:
        return answer(archive)


EXERCISES = [
    Exercise(
        name="thin",
        solution=thin,
        cases=_thinning_cases,
        hints=[
            "There are three kinds of word: frequent, rare and lucky, rare and unlucky.",
            "Keep a word if `luck[word] < n / k`, with the count `max(n, k)`.",
        ],
        mistakes=[
            Mistake(
                lambda counts, k, luck: {w: n for w, n in counts.items() if n >= k},
                "Every rare word is gone. The lucky ones must stay, to speak for the others.",
            ),
            Mistake(
                lambda counts, k, luck: {w: counts[w] for w in thin(counts, k, luck)},
                "A rare word that stays also stands for those that went: raise its count to `k`.",
            ),
            Mistake(
                lambda counts, k, luck: dict.fromkeys(thin(counts, k, luck), k),
                "A word that occurs `k` times or more keeps its own count.",
            ),
            Mistake(
                lambda counts, k, luck: {
                    w: max(n, k) for w, n in counts.items() if luck[w] <= n / k
                },
                "A word whose luck is exactly `n / k` goes: compare with `<`, not `<=`.",
            ),
            Mistake(
                lambda counts, k, luck: {
                    w: max(n, k) for w, n in counts.items() if n >= k or luck[w] > n / k
                },
                "The wrong rare words stay. A word stays if its luck is below `n / k`.",
            ),
            Mistake(
                lambda counts, k, luck: {
                    w: max(n, k) for w, n in counts.items() if n >= k or luck[w] < 1 / k
                },
                "A rare word with a higher count has a better chance: `n / k`, and not `1 / k`.",
            ),
            Mistake(
                lambda counts, k, luck: {
                    w: n if n >= k else n * k for w, n in counts.items() if luck[w] < n / k
                },
                "A rare word that stays gets the count `k`, whatever its own count was.",
            ),
            Mistake(
                lambda counts, k, luck: {w: k for w in thin(counts, k, luck) if counts[w] < k},
                "The frequent words are missing. A word with `n >= k` always stays.",
            ),
            Mistake(
                lambda counts, k, luck: {w: max(n, k) for w, n in counts.items()},
                "An unlucky word is still there. Leave a word out of the dict altogether unless "
                "its luck is below `n / k`.",
                when=lambda got, expected: bool(got.keys() - expected.keys()),
            ),
            Mistake(
                _delete_while_looping,
                "A dict cannot lose keys while you loop over it. Build a new one.",
            ),
        ],
    ),
    Exercise(
        name="in_batches",
        solution=in_batches,
        observe=_drain_batches,
        compared="the batches, and whether the first came before all the lines were read",
        cases=lambda: [
            (["a", "b"], 2),
            (list("abcde"), 2),
            ([], 3),
            (["a", "", "b"], 2),
            (list("abcdefghij"), 3),
        ],
        hints=[
            "Append each line to a list. When it is full, `yield` it and start a new list.",
            "After the loop, yield the last list too, unless it is empty.",
        ],
        mistakes=[
            Mistake(_drop_the_rest, "The last, shorter batch is lost. Yield it after the loop."),
            Mistake(
                _reuse_the_list,
                "Clearing the list also empties the batch that you yielded. Start a new list.",
            ),
            Mistake(_always_a_last_batch, "If no lines are left over, yield no last batch."),
            Mistake(
                lambda lines, size: list(in_batches(lines, size)),
                "The batches are right, but every line was read first. Yield each as it fills.",
            ),
            Mistake(
                _lose_a_line_at_each_batch,
                "The line that comes after a full batch is lost. Append every line, and only then "
                "ask whether the batch is full.",
            ),
            Mistake(
                lambda lines, size: in_batches(takewhile(bool, lines), size),
                "An empty line is a line too, and the stream goes on after it.",
            ),
            Mistake(
                lambda lines, size: in_batches(lines, size + 1),
                "A batch has more than `size` lines. Yield it when it has exactly `size`, and "
                "then start a new list.",
                when=lambda got, expected: (
                    max(map(len, got["batches"])) > len(expected["batches"][0])
                ),
            ),
            Mistake(
                lambda lines, size: list(islice(lines, size)),
                "Single lines come out, and not lists of them. Hand over each batch with `yield "
                "batch`, and not with `return` or `yield from`.",
                when=lambda got, _: isinstance(got["batches"][0], str),
            ),
            Mistake(
                _slice_the_stream,
                "Check what you ask of `lines`. A stream has no `len` and no slices, but you can "
                "loop over it: `for line in lines`.",
            ),
            Mistake(
                lambda lines, size: print(*in_batches(lines, size)),
                "Your function hands nothing over. `yield` each batch.",
                when=lambda got, _: got is None,
            ),
        ],
    ),
    Exercise(
        name="line_offsets",
        solution=line_offsets,
        observe=lambda answer, text: answer(io.BytesIO(text.encode())),
        compared="what you return for a file that holds this text in UTF-8",
        cases=lambda: [
            ("ab\nc\ndef\n",),
            ("one\n\nno line end",),
            ("서울\nঢাকা\nSeoul\n",),
            ("a \n b\nc\n",),
            ("a\r\nb\u2028c\r\nd\r\n",),
            ("",),
        ],
        hints=[
            "Keep a running `position`. A line starts where the one before it ended.",
            "In `for line in file`, each line is bytes: note `position`, then add `len(line)`.",
        ],
        mistakes=[
            Mistake(
                lambda file: _starts(len(line.decode()) for line in file),
                "You count characters, but `seek` counts bytes. Don't decode the line.",
            ),
            Mistake(
                lambda file: list(accumulate(map(len, file))),
                "These are the places where the lines end. The first line starts at 0.",
            ),
            Mistake(
                lambda file: [0, *accumulate(map(len, file))],
                "The last offset is the end of the file, where no line starts. Leave it out.",
            ),
            Mistake(
                lambda file: _starts(map(len, file.read().splitlines())),
                "The line end takes a byte too. Measure each line with its line end.",
            ),
            Mistake(
                lambda file: _starts(len(line) + 1 for line in file),
                "You count each line end twice. A line of `for line in file` already has it.",
            ),
            Mistake(
                lambda file: _starts(len(line.strip()) + 1 for line in file),
                "Spaces at the ends of a line take bytes too. Measure the line with no `strip`.",
            ),
            Mistake(
                lambda file: _starts(len(line) + 1 for line in file.read().splitlines()),
                "A line end from Windows, `\\r\\n`, takes two bytes. Measure each line with its "
                "line end, whatever that is.",
            ),
            Mistake(
                lambda file: _starts(
                    len(s.encode()) for s in file.read().decode().splitlines(True)
                ),
                "A string's `splitlines` cuts at more characters than `\\n`. Loop over the file.",
            ),
            Mistake(
                lambda file: [0, *map(len, file)][:-1],
                "These are the lengths of single lines. A line starts after all those before it, "
                "so add the lengths up.",
            ),
            Mistake(_skip_blank_lines, "An empty line is a line too, and has an offset."),
            Mistake(
                lambda file: _starts(len(line.encode()) for line in file),
                "Check the methods that you call. The file is open in binary mode, so each line "
                "is `bytes` already, and `len(line)` is its size.",
            ),
        ],
    ),
    Exercise(
        name="reservoir_sample",
        solution=reservoir_sample,
        observe=_many_draws,
        compared=f"a summary of {_DRAWS:,} samples, given the stream's length and k",
        cases=lambda: [(3, 3), (2, 1), (10, 3), (2, 5), (40, 4)],
        hints=[
            "Keep the first `k` lines. After that, line number `n` (from 1) deserves the chance "
            "`k / n`.",
            "Draw `slot = rng.randrange(n)`. If `slot < k`, the new line replaces `kept[slot]`.",
        ],
        mistakes=[
            Mistake(
                lambda lines, k, rng: reservoir_sample(lines, k + 1, rng),
                "A sample has the wrong number of lines. Append only the first `k`; after that, a "
                "line can only replace another.",
                when=lambda got, expected: (
                    got["lines in a sample"] != expected["lines in a sample"]
                ),
            ),
            Mistake(
                lambda lines, k, rng: rng.choices(list(lines), k=k),
                "A line comes twice in one sample. Each line is appended, or replaces one other, "
                "or is passed over: only one of the three.",
                when=lambda got, _: not got["no line twice"],
            ),
            Mistake(
                lambda lines, k, rng: reservoir_sample(lines, k, random.Random()),
                "The sample does not follow `rng`. Take every random number from it, as in "
                "`rng.randrange(n)`, so that the caller's seed decides the sample.",
                when=lambda got, _: not got["draws from rng"],
            ),
            Mistake(
                lambda lines, k, rng: reservoir_sample(islice(lines, 9), k, rng),
                "Some lines come too often. Line number `n` (from 1) must enter with chance `k / "
                "n`, in a random place. Check the range of your random number, set no seed, and "
                "read to the end of the stream.",
                when=lambda got, expected: not got["every line has the same chance"],
            ),
            Mistake(
                _sample_of_a_list,
                "The draw is fair, but it holds too many lines in memory. Keep only `k` lines.",
                when=lambda got, _: not got["holds only about k lines"],
            ),
            Mistake(
                _slot_past_the_end,
                "An index is out of range. The places of `k` lines are 0 to `k - 1`.",
            ),
        ],
    ),
    Exercise(
        name="broken_members",
        solution=broken_members,
        observe=_on_archive,
        compared="what you return for an archive of these files (None stands for a folder)",
        cases=lambda: [
            ({"a.txt": b"fine\n", "._a.txt": b"\0\5\x16\7\xb0"},),
            ({"ko.txt": b"fine\n" + "서울\n부산\n".encode("cp949"), "._ko.txt": b"fine"},),
            ({"set": None, "set/bn.txt": "ঢাকা\n".encode(), "set/._bn.txt": b"plain"},),
            ({"a.txt": b"1\n2\n\xff\n", "b.txt": b"", "c.txt": "ঢাকা".encode()[:-1]},),
            ({"set/a.txt": b"\xff", "set/b.txt": "U+FFFD is \ufffd".encode()},),
        ],
        hints=[
            "`archive.extractfile(member)` gives a binary file, or `None` for a folder.",
            "Loop over `enumerate(file, start=1)`, try `line.decode('utf-8')`, and `break` at the "
            "first `UnicodeDecodeError`.",
        ],
        mistakes=[
            Mistake(
                lambda archive: [(name, n - 1) for name, n in broken_members(archive)],
                "Count lines from 1, as an editor does.",
            ),
            Mistake(
                lambda archive: [(name, 1) for name in archive.getnames() if "._" in name],
                "A name proves nothing: any file can be broken. Decode each line.",
            ),
            Mistake(
                _read_folders_too,
                "`extractfile` gives `None` for a folder. Skip a member unless `member.isfile()`.",
            ),
            Mistake(
                _call_read_on_folders,
                "A folder has nothing to read: `extractfile` gives `None` for it. Skip it.",
            ),
            Mistake(
                lambda archive: [
                    (archive.getmember(name), n) for name, n in broken_members(archive)
                ],
                "Return the member's name, `member.name`, and not the member itself.",
                when=lambda got, _: isinstance(got[0][0], tarfile.TarInfo),
            ),
            Mistake(
                lambda archive: [(name.split("/")[-1], n) for name, n in broken_members(archive)],
                "Give the whole of `member.name`: two folders may hold files of one name.",
            ),
            Mistake(
                lambda archive: _lines_beyond_ascii(archive, most=9),
                "A file is listed more than once. `break` at its first bad line.",
                when=lambda got, _: len(dict(got)) < len(got),
            ),
            Mistake(
                lambda archive: _lines_beyond_ascii(archive, most=1),
                "You list a file that is valid UTF-8, which can hold any character, even U+FFFD. "
                "A line is bad only if `line.decode('utf-8')` raises an error.",
                when=lambda got, expected: dict(got).keys() > dict(expected).keys(),
            ),
            Mistake(
                lambda archive: broken_members(archive)[:1],
                "You miss a broken file. Try every line of every file, with no `errors=`, and "
                "`return` only after the last file.",
                when=lambda got, expected: dict(got).keys() < dict(expected).keys(),
            ),
        ],
    ),
]
