"""Lab 10: how tokens reach a model. None of the exercises needs torch."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate, chain, islice
from operator import eq, length_hint
from typing import Any

from subwordlab.course.judge import Exercise, Function, Mistake

Rows = list[list[int]]


def tokens_of_span(offsets: list[tuple[int, int]], start: int, end: int) -> list[int]:
    """Return the positions of the tokens that share a character with text[start:end]."""
    positions = []
    for position, (token_start, token_end) in enumerate(offsets):
        if max(token_start, start) < min(token_end, end):
            positions.append(position)
    return positions


def _first_of_each_span(offsets: list[tuple[int, int]], start: int, end: int) -> list[int]:
    return [offsets.index(offsets[i]) for i in tokens_of_span(offsets, start, end)]


def _span_cases() -> list[tuple[Any, ...]]:
    replayed = [(0, 0), (0, 2), (2, 6), (6, 8), (8, 9), (0, 0)]
    korean = [(0, 0), (0, 2), (2, 4), (4, 5), (5, 6), (5, 6), (5, 6), (6, 7), (0, 0)]
    bengali = [(0, 1), (1, 3), (3, 4), (4, 6), (6, 8), (8, 11), (11, 16)]
    return [
        ([(0, 2), (4, 7), (9, 11)], 4, 7),
        (replayed[1:-1], 2, 6),
        (replayed[1:-1], 0, 9),
        (replayed, 0, 6),
        (replayed, 4, 7),
        (replayed, 3, 5),
        (korean, 5, 7),  # 똠양 in 서울에서 똠양, with 똠 in three bytes
        (bengali, 5, 9),  # ঢাকা in মিনা ঢাকায় থাকে
        ([(0, 3), (4, 7)], 3, 4),
    ]


def fit_vocabulary(texts: list[str], size: int, min_frequency: int) -> dict[str, int]:
    """Give ids to <unk>, <pad> and the commonest lower-cased words: `size` in all, at most."""
    counts = Counter(word for text in texts for word in text.lower().split())
    common = [word for word in counts if counts[word] >= min_frequency]
    common.sort(key=lambda word: (-counts[word], word))
    return {word: i for i, word in enumerate(["<unk>", "<pad>", *common][:size])}


def _fit_words(words: Iterable[str], size: int, min_frequency: int) -> dict[str, int]:
    common = sorted((-n, word) for word, n in Counter(words).items() if n >= min_frequency)
    return _numbered((word for _, word in common), size)


def _numbered(words: Iterable[str], size: int) -> dict[str, int]:
    return {word: i for i, word in enumerate(["<unk>", "<pad>", *words][:size])}


def _fit_ties_as_met(texts: list[str], size: int, min_frequency: int) -> dict[str, int]:
    counts = Counter(word for text in texts for word in text.lower().split())
    return _numbered((word for word, n in counts.most_common() if n >= min_frequency), size)


def _cut_before_the_ties(texts: list[str], size: int, min_frequency: int) -> dict[str, int]:
    commonest = Counter(" ".join(texts).lower().split()).most_common(size - 2)
    return _fit_words(Counter(dict(commonest)).elements(), size, min_frequency)


def pad_batch(rows: Rows, pad_id: int) -> tuple[Rows, Rows]:
    """Return the rows padded on the right to the longest, and their attention mask."""
    width = max(len(row) for row in rows)
    ids = [row + [pad_id] * (width - len(row)) for row in rows]
    mask = [[1] * len(row) + [0] * (width - len(row)) for row in rows]
    return ids, mask


def _mask_by_value(rows: Rows, pad_id: int, masked: int) -> tuple[Rows, Rows]:
    ids, _ = pad_batch(rows, masked)
    return pad_batch(rows, pad_id)[0], [[int(i != masked) for i in row] for row in ids]


def _pad_to_the_greatest(rows: Rows, pad_id: int) -> tuple[Rows, Rows]:
    width = len(max(rows))
    ids = [row + [pad_id] * (width - len(row)) for row in rows]
    return ids, [[1] * len(row) + [0] * (width - len(row)) for row in rows]


def _pad_on_the_left(rows: Rows, pad_id: int) -> list[Rows]:
    backwards = pad_batch([row[::-1] for row in rows], pad_id)
    return [[row[::-1] for row in part] for part in backwards]


def _inverted_mask(rows: Rows, pad_id: int) -> tuple[Rows, Rows]:
    ids, mask = pad_batch(rows, pad_id)
    return ids, [[1 - bit for bit in row] for row in mask]


def decoder_inputs(labels: Rows, start_id: int, pad_id: int) -> Rows:
    """Return what the decoder reads while it learns to write `labels`."""
    return [[start_id] + [pad_id if i == -100 else i for i in row[:-1]] for row in labels]


def pack(rows: Iterable[list[int]], length: int, eos_id: int) -> Iterator[list[int]]:
    """Yield blocks of `length` ids: the rows end to end, each followed by `eos_id`."""
    waiting: list[int] = []
    for row in rows:
        waiting += [*row, eos_id]
        while len(waiting) >= length:
            yield waiting[:length]
            waiting = waiting[length:]
    if waiting:
        yield waiting


def _pack_one_block_a_row(rows: Iterable[list[int]], length: int, eos_id: int) -> Iterator[Any]:
    waiting: list[int] = []
    for row in rows:
        waiting += [*row, eos_id]
        if len(waiting) >= length:
            yield waiting[:length]
            waiting = waiting[length:]
    if waiting:
        yield waiting


def _pack_into_one_list(rows: Iterable[list[int]], length: int, eos_id: int) -> Iterator[Any]:
    shared: list[int] = []
    for block in pack(rows, length, eos_id):
        shared += block
        yield shared
        if len(shared) == length:
            shared.clear()


def _pack_and_drop_the_overflow(
    rows: Iterable[list[int]], length: int, eos_id: int
) -> Iterator[Any]:
    waiting: list[int] = []
    for row in rows:
        waiting += [*row, eos_id]
        if len(waiting) >= length:
            yield waiting[:length]
            waiting = []
    if waiting:
        yield waiting


def _pack_one_id_late(rows: Iterable[list[int]], length: int, eos_id: int) -> Iterator[Any]:
    waiting: list[int] = []
    for row in rows:
        waiting += [*row, eos_id]
        while len(waiting) > length:
            yield waiting[:length]
            waiting = waiting[length:]
    if waiting:
        yield waiting


def _packed(answer: Function, rows: Rows, length: int, eos_id: int) -> Any:
    """Feed the rows as a stream, and keep the very lists that come, as a caller would."""
    stream = iter(rows)
    result = answer(stream, length, eos_id)
    if result is None or result is ...:
        return result
    ids_before = [0, 0, *accumulate(len(row) + 1 for row in rows)]  # those before the last row read
    blocks, prompt = [], True
    for block in islice(result, 10_000):
        blocks.append(block)
        prompt &= ids_before[len(rows) - length_hint(stream)] < len(blocks) * length
    return {"blocks": blocks, "prompt": prompt}


def _pads_the_last(got: Rows, expected: Rows) -> bool:
    return got != expected and [*got[:-1], got[-1][: len(expected[-1])]] == expected


def _blocks_are(test: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    return lambda got, expected: test(got["blocks"], expected["blocks"])


EXERCISES = [
    Exercise(
        name="pad_batch",
        solution=pad_batch,
        cases=lambda: [
            ([[5, 6], [7, 8]], 0),
            ([[5, 6, 7], [8]], 0),
            ([[5], [6, 7]], 0),
            ([[9], [5, 6, 7], []], 3),
            ([[5, 2], [6, 7, 8, 2]], 2),
            ([[0, 5], [0]], 3),
        ],
        hints=[
            "The width is the length of the longest row. `[pad_id] * n` is a list of n pads.",
            "A row's mask is `[1] * len(row) + [0] * (width - len(row))`.",
        ],
        mistakes=[
            Mistake(
                lambda rows, pad_id: pad_batch(rows, pad_id)[0],
                "Those are the ids. Return the mask as well: `return ids, mask`.",
            ),
            Mistake(_inverted_mask, "The mask is 1 at a real token and 0 at padding."),
            Mistake(
                lambda rows, pad_id: pad_batch(rows, 0), "Pad with `pad_id`; it need not be 0."
            ),
            Mistake(
                lambda rows, pad_id: _mask_by_value(rows, pad_id, masked=pad_id),
                "Some models pad with their end token, so a real token can equal `pad_id`. "
                "Build the mask from each row's length.",
            ),
            Mistake(
                lambda rows, pad_id: _mask_by_value(rows, pad_id, masked=0),
                "0 is an id like any other, and a real token with that id gets a 1 in the mask.",
            ),
            Mistake(
                lambda rows, pad_id: pad_batch(rows, pad_id)[::-1],
                "The ids come first, and then the mask.",
            ),
            Mistake(_pad_on_the_left, "Pad on the right, after each row's own ids."),
            Mistake(
                lambda rows, pad_id: pad_batch(pad_batch(rows, pad_id)[0], pad_id),
                "The mask is 1 at the padding too. Take each row's length before you pad it.",
            ),
            Mistake(
                lambda rows, pad_id: (
                    pad_batch(rows, pad_id)[0],
                    pad_batch([[1] * len(row) for row in rows], pad_id)[0],
                ),
                "The mask holds only 1 and 0. `pad_id` goes in the ids alone.",
            ),
            Mistake(
                _pad_to_the_greatest,
                "Your rows of ids differ in length. Pad each to the greatest of the rows' "
                "lengths. Mind that `max(rows)` compares ids, and not lengths.",
                when=lambda got, _: len(set(map(len, got[0]))) > 1,
            ),
        ],
    ),
    Exercise(
        name="tokens_of_span",
        solution=tokens_of_span,
        cases=_span_cases,
        hints=[
            "Loop with `enumerate(offsets)`, and decide for each token by itself. Draw the two "
            "spans on paper: when do they have no character in common?",
            "What two spans share begins at the later of their starts, and stops at the earlier "
            "of their ends.",
            "Keep the position if `max(token_start, start) < min(token_end, end)`.",
        ],
        mistakes=[
            Mistake(
                lambda offsets, start, end: [
                    offsets[i] for i in tokens_of_span(offsets, start, end)
                ],
                "Return the tokens' positions in the list, and not their offsets.",
            ),
            Mistake(
                lambda offsets, start, end: [
                    i for i, (a, b) in enumerate(offsets) if a <= end and b >= start
                ],
                "A span stops before its `end`, so spans that only touch share no character. "
                "Compare with `<`, not `<=`.",
            ),
            Mistake(
                lambda offsets, start, end: [
                    i for i, (a, b) in enumerate(offsets) if start <= a and b <= end
                ],
                "A special token, at `(0, 0)`, has no character to share. Do not ask whether a "
                "token starts or lies in the span, but whether the two overlap.",
            ),
            Mistake(
                lambda offsets, start, end: [
                    i
                    for i, (a, b) in enumerate(offsets)
                    if a < b and (start <= a < end or start < b <= end)
                ],
                "The span may lie in the middle of one token, so that neither end of the token "
                "is in it. That token counts too.",
            ),
            Mistake(
                _first_of_each_span,
                "The bytes of one character have the same offsets, and `index` finds only the "
                "first of them. Take the positions from `enumerate`.",
            ),
            Mistake(
                lambda offsets, start, end: tokens_of_span(offsets, start, end + 1),
                "`text[start:end]` stops before `end`, so a token that starts there is outside it.",
            ),
            Mistake(
                lambda offsets, start, end: tokens_of_span(offsets, start - 1, end),
                "A token stops before its own end, so one that ends at `start` is outside the "
                "span.",
            ),
            Mistake(
                lambda offsets, start, end: [
                    i for i, (a, b) in enumerate(offsets) if a < end or b > start
                ],
                "Every token passes your test. A token must both start before `end` and end after "
                "`start`.",
            ),
            Mistake(
                lambda offsets, start, end: [i + 1 for i in tokens_of_span(offsets, start, end)],
                "Each position is one too high. Positions count from 0, as in any list.",
            ),
            Mistake(
                lambda offsets, start, end: tokens_of_span(
                    [span for span in offsets if span != (0, 0)], start, end
                ),
                "Special tokens have positions too. Count them, though you never return them.",
            ),
            Mistake(
                lambda offsets, start, end: [
                    i for i, (a, b) in enumerate(offsets) if start <= a < b <= end
                ],
                "A token is missing. Every token that shares a character with the span counts, "
                "even if it is only partly inside.",
                when=lambda got, expected: set(got) < set(expected),
            ),
        ],
    ),
    Exercise(
        name="fit_vocabulary",
        solution=fit_vocabulary,
        cases=lambda: [
            (["tea tea tea rice rice"], 10, 1),
            (["tea", "tea rice"], 10, 1),
            (["tea rice", "rice fish rice tea"], 10, 2),
            (["a a a b b c"], 4, 1),
            (["Tea tea TEA rice rice"], 10, 1),
            (["tea rice fish"], 10, 1),
            (["tea rice fish"], 3, 1),
            (["tea,  rice\ttea\n"], 10, 1),
            (["차 밥 চা ভাত", "ভাত 차"], 5, 1),
            ([], 10, 1),
        ],
        hints=[
            "Count first, over all the texts: `Counter`, `text.lower()` and `.split()`.",
            "Sort the frequent words with `key=lambda word: (-counts[word], word)`.",
            "Put `<unk>` and `<pad>` in front, cut the list to `size`, and `enumerate` it.",
        ],
        mistakes=[
            Mistake(
                lambda texts, size, least: fit_vocabulary(texts, size, least + 1),
                "A word seen exactly `min_frequency` times stays: compare with `>=`.",
            ),
            Mistake(
                lambda texts, size, least: fit_vocabulary(texts, size + 2, least),
                "`size` counts `<unk>` and `<pad>` too: it is the number of rows in the embedding.",
            ),
            Mistake(
                lambda texts, size, least: _fit_words(" ".join(texts).split(), size, least),
                "Lower-case each text before you count its words.",
                when=lambda got, expected: any(word != word.lower() for word in got),
            ),
            Mistake(
                _fit_ties_as_met,
                "Words with equal counts go in string order, `a` before `b`. Neither "
                "`most_common` nor `reverse=True` gives that: sort by `(-count, word)`.",
            ),
            Mistake(
                _cut_before_the_ties,
                "Sort first, and cut afterwards: string order also decides which of the tied "
                "words get the last places.",
            ),
            Mistake(
                lambda texts, size, least: fit_vocabulary(texts, size, 1),
                "Leave out the words that were seen fewer than `min_frequency` times.",
            ),
            Mistake(
                lambda texts, size, least: fit_vocabulary(["".join(texts)], size, least),
                "The last word of one text is joined to the first of the next. Split each by "
                "itself.",
            ),
            Mistake(
                lambda texts, size, least: _numbered(
                    sorted(list(fit_vocabulary(texts, size, least))[2:]), size
                ),
                "The entries are right, but not their ids. The commonest word has id 2, the next "
                "has 3, and string order only settles ties.",
                when=lambda got, expected: (
                    got.keys() == expected.keys() and len(set(got.values())) == len(got)
                ),
            ),
            Mistake(
                lambda texts, size, least: fit_vocabulary(
                    [text.replace(",", " ") for text in texts], size, least
                ),
                "Split at white space only. A comma stays with its word.",
            ),
            Mistake(
                lambda texts, size, least: _fit_words(
                    " ".join(texts).lower().split(" "), size, least
                ),
                "A word is empty, or holds white space. `split()`, with no argument, cuts at "
                "every run of spaces, tabs and line ends.",
                when=lambda got, _: any(word.split() != [word] for word in got),
            ),
            Mistake(
                lambda texts, size, least: {
                    word: i - 2 * (i > 1) for word, i in fit_vocabulary(texts, size, least).items()
                },
                "Two entries have the same id. The words start at 2, and each takes the next "
                "number.",
                when=lambda got, _: len(set(got.values())) < len(got),
            ),
        ],
    ),
    Exercise(
        name="pack",
        solution=pack,
        cases=lambda: [
            ([[5, 6], [7]], 5, 2),
            ([[5, 6], [7, 8, 9], [10, 11]], 4, 2),
            ([[5, 6], [7, 8, 9, 10]], 4, 2),
            ([[5, 6, 7], [8]], 4, 2),
            ([[5], [], [6]], 4, 2),
            ([[5], list(range(10, 20))], 3, 0),
            ([], 4, 2),
            ([[n] * (n % 7) for n in range(10, 300)], 16, 2),
        ],
        observe=_packed,
        compared="the blocks, and whether each was prompt: yielded before a further row was read",
        hints=[
            "Keep a list of waiting ids. Add each row and `eos_id` to it.",
            "While at least `length` ids wait, yield the first `length` and keep the rest.",
            "After the loop over the rows, yield what is left, if anything is.",
        ],
        mistakes=[
            Mistake(
                lambda rows, length, eos: (b for b in pack(rows, length, eos) if len(b) == length),
                "The last ids are lost. Yield them as a shorter block.",
            ),
            Mistake(
                _pack_one_block_a_row, "One long row can fill several blocks: `while`, not `if`."
            ),
            Mistake(
                _pack_into_one_list,
                "Clearing the list also empties the block that you yielded. Start a new list.",
            ),
            Mistake(
                _pack_and_drop_the_overflow,
                "The ids that do not fit in a block are lost. They begin the next one.",
            ),
            Mistake(
                lambda rows, length, eos: (
                    block for row in rows for block in pack([row], length, eos)
                ),
                "Each row starts a new block. Lay the rows end to end, so that only the last "
                "block can be short.",
            ),
            Mistake(
                _pack_one_id_late,
                "A block that is exactly full waits for the next row. Yield it at once: after "
                "adding ids, ask whether at least `length` are waiting.",
            ),
            Mistake(
                lambda rows, length, eos: list(pack(rows, length, eos)),
                "The blocks are right, but they come late, and a stream may never end. `yield` "
                "each block as soon as it is full.",
                when=_blocks_are(eq),
            ),
            Mistake(
                lambda rows, length, eos: chain(pack(rows, length, eos), [[]]),
                "If no ids are left over, yield no last block.",
                when=_blocks_are(lambda got, expected: got == [*expected, []]),
            ),
            Mistake(
                lambda rows, length, eos: (
                    [i for i in block if i != eos] for block in pack(rows, length, eos)
                ),
                "The end token is missing. Put `eos_id` after every row.",
                when=_blocks_are(
                    lambda got, expected: (
                        bool(got) and all(expected[-1][-1] not in block for block in got)
                    )
                ),
            ),
            Mistake(
                lambda rows, length, eos: (
                    (block + [eos] * length)[:length] for block in pack(rows, length, eos)
                ),
                "The last block is padded. Leave it short.",
                when=_blocks_are(_pads_the_last),
            ),
            Mistake(
                lambda rows, length, eos: pack(rows, length - 1, eos),
                "A block has the wrong size. Each has exactly `length` ids, and only the last may "
                "have fewer.",
                when=_blocks_are(lambda got, expected: len(got[0]) != len(expected[0])),
            ),
            Mistake(
                lambda rows, length, eos: print(*pack(rows, length, eos)),
                "Your function hands nothing over. `yield` each block.",
                when=lambda got, _: got is None,
            ),
        ],
    ),
    Exercise(
        name="decoder_inputs",
        solution=decoder_inputs,
        cases=lambda: [
            ([[7, 8, 2]], 1, 3),
            ([[7, 8, 9, 2], [5, 2, -100, -100]], 1, 3),
            ([[2, -100, -100], [6, 6, 2]], 0, 4),
            ([[2]], 1, 3),
            ([[0, 5, 2]], 1, 3),
        ],
        hints=[
            "To write label i the decoder may see the labels before i, and no more.",
            "Put `start_id` before `row[:-1]`, then replace each -100 by `pad_id`.",
        ],
        mistakes=[
            Mistake(
                lambda labels, start_id, pad_id: decoder_inputs(labels, start_id, -100),
                "-100 is a mark for the loss and no id: the embedding has no such row.",
            ),
            Mistake(
                lambda labels, start, pad: decoder_inputs([[*r, 0] for r in labels], start, pad),
                "Drop each row's last label: nothing is predicted after it.",
            ),
            Mistake(
                lambda labels, start, pad: [[start, *row[1:]] for row in labels],
                "The start token has replaced the first label. It goes in front, and every label "
                "moves one place to the right.",
            ),
            Mistake(
                lambda labels, start, pad: labels,
                "Nothing has moved, so the decoder would read the very label that it must write. "
                "Put `start_id` in front of each row, and drop the last label.",
            ),
            Mistake(
                lambda labels, start, pad: [
                    [
                        pad if label == -100 else i
                        for i, label in zip([start, *row], row, strict=False)
                    ]
                    for row in labels
                ],
                "The padding moves one place to the right as well. Shift first, and then replace "
                "each -100 where it has landed.",
            ),
            Mistake(
                lambda labels, start, pad: [
                    [start, *(i for i in row[:-1] if i != -100)] for row in labels
                ],
                "The result must have the shape of `labels`. Replace each -100, and do not drop "
                "it.",
            ),
            Mistake(
                lambda labels, start, pad: [
                    [start, *(i if i > 0 else pad for i in row[:-1])] for row in labels
                ],
                "0 is a real id. Replace only -100.",
            ),
        ],
    ),
]
