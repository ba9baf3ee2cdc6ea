"""Lab 11: the evidence for a tokenizer of your own."""

import random
import unicodedata
from collections.abc import Callable
from numbers import Real
from typing import Any

from subwordlab.course.judge import Exercise, Function, Mistake


def leaked_sentences(train: list[str], heldout: list[str]) -> list[str]:
    """Return the held-out sentences that are in the training text too."""

    def key(sentence: str) -> str:
        return " ".join(unicodedata.normalize("NFC", sentence).split())

    seen = {key(sentence) for sentence in train}
    return [sentence for sentence in heldout if key(sentence) in seen]


def _leaked_after(change: Callable[[str], str]) -> Function:
    """Return an answer that changes each sentence in one more way before it compares them."""

    def answer(train: list[str], heldout: list[str]) -> list[str]:
        changed = [change(sentence) for sentence in train]
        return [s for s in heldout if leaked_sentences(changed, [change(s)])]

    return answer


def _within_a_training_sentence(train: list[str], heldout: list[str]) -> list[str]:
    return [s for s in heldout if leaked_sentences(train, [s]) or any(s in t for t in train)]


def choose_size(tokens: dict[int, int], tolerance: float) -> int:
    """Return the smallest size whose token count is within the tolerance of the best."""
    limit = min(tokens.values()) * (1 + tolerance)
    return min(size for size, count in tokens.items() if count <= limit)


def _within(tokens: dict[int, int], tolerance: float) -> list[int]:
    return [size for size, n in tokens.items() if n <= min(tokens.values()) * (1 + tolerance)]


def ratio_interval(a: list[int], b: list[int]) -> tuple[float, float]:
    """Return a 95% interval for sum(a) / sum(b), by resampling the documents."""
    chance, ratios = random.Random(0), []
    for _ in range(2000):
        drawn = chance.choices(range(len(a)), k=len(a))
        ratios.append(sum(a[i] for i in drawn) / sum(b[i] for i in drawn))
    ratios.sort()
    return ratios[50], ratios[-51]  # leave out 2.5% at each end


def _middle(a: list[int], b: list[int], share: float, rounds: int = 2000) -> tuple[float, float]:
    draw, pairs = random.Random(0).choices, list(zip(a, b, strict=True))
    totals = (map(sum, zip(*draw(pairs, k=len(pairs)), strict=True)) for _ in range(rounds))
    ratios = sorted(ours / theirs for ours, theirs in totals)
    outside = round(rounds * (1 - share) / 2)
    return ratios[outside], ratios[-1 - outside]


def _mean_of_ratios(a: list[int], b: list[int]) -> tuple[float, float]:
    return ratio_interval([1000 * x // y for x, y in zip(a, b, strict=True)], [1000] * len(b))


def _draw_past_the_end(a: list[int], b: list[int]) -> tuple[float, float]:
    drawn = random.Random(0).choices(range(len(a) + 1), k=2000)
    ratios = sorted(a[i] / b[i] for i in drawn)
    return ratios[50], ratios[-51]


def _unpaired(a: list[int], b: list[int]) -> tuple[float, float]:
    draw = random.Random(0).choices
    ratios = sorted(sum(draw(a, k=len(a))) / sum(draw(b, k=len(b))) for _ in range(2000))
    return ratios[50], ratios[-51]


def _documents(number: int, seed: int, long_ones: float) -> tuple[list[int], list[int]]:
    """Token counts of two tokenizers. The first needs `long_ones` times more on long documents."""
    chance = random.Random(seed)
    b = [chance.choice((20, 50, 400)) + chance.randrange(40) for _ in range(number)]
    return [round(n * chance.uniform(0.9, 1.1) * (long_ones if n > 100 else 1)) for n in b], b


def _width(interval: Any) -> float:
    """Return how wide an interval is, or NaN for anything that is no interval."""
    ends = list(interval) if hasattr(interval, "__iter__") else []
    is_interval = len(ends) == 2 and all(isinstance(end, Real) for end in ends)
    return float(ends[1] - ends[0]) if is_interval else float("nan")


def _close(got: Any, expected: tuple[float, float]) -> bool:
    # Another seed moves an end, or the width, by about 2% of the width. A 90% interval is 16%
    # narrower, so the least width lies five such steps below that of a right answer.
    slack = 0.15 * _width(expected) + 1e-9
    wide_enough = _width(got) >= 0.89 * _width(expected) - 1e-9
    return wide_enough and all(abs(x - y) <= slack for x, y in zip(got, expected, strict=True))


EXERCISES = [
    Exercise(
        name="choose_size",
        solution=choose_size,
        cases=lambda: [
            ({1000: 900, 2000: 620, 4000: 600}, 0.05),
            ({8000: 500, 4000: 510, 2000: 540, 1000: 700}, 0.1),
            ({1000: 800, 2000: 500, 4000: 400}, 0.25),
            ({1000: 560, 2000: 500, 4000: 540}, 0.05),
            ({1000: 700, 2000: 650}, 0.0),
            ({1000: 631, 2000: 600}, 0.05),
            ({1000: 610, 2000: 620, 4000: 600}, 0.05),
        ],
        hints=[
            "First work out the most tokens that you will accept, from the fewest in the table.",
            "Take `min` over the sizes whose count is `<= min(tokens.values()) * (1 + tolerance)`.",
        ],
        mistakes=[
            Mistake(
                lambda tokens, tolerance: min(tokens, key=tokens.get),
                "That size has the fewest tokens, but a smaller one is within the tolerance. Take "
                "the smallest, and mind that the tolerance is a share and not a number of tokens.",
            ),
            Mistake(
                lambda tokens, tolerance: _within(tokens, tolerance)[0],
                "The sizes may come in any order. Take the smallest that qualifies, not the first.",
            ),
            Mistake(
                lambda tokens, tolerance: min(
                    size for size, n in tokens.items() if n <= tokens[max(tokens)] * (1 + tolerance)
                ),
                "The largest size need not be the best. Measure from the fewest tokens.",
            ),
            Mistake(
                lambda tokens, tolerance: min(_within(tokens, tolerance - 1e-9)),
                "A count that is exactly at the limit is allowed: compare with `<=`.",
            ),
            Mistake(
                lambda tokens, tolerance: min(_within(tokens, tolerance / (1 - tolerance))),
                "The tolerance is a share of the best count, and not of the count that you test.",
            ),
            Mistake(
                lambda tokens, tolerance: max(_within(tokens, tolerance), key=tokens.get),
                "Of the sizes that qualify, take the smallest, whatever its count.",
            ),
            Mistake(
                lambda tokens, tolerance: tokens[choose_size(tokens, tolerance)],
                "That is a count of tokens. Return its size, which is the key in `tokens`.",
            ),
            Mistake(
                lambda tokens, tolerance: min(tokens),
                "That size needs too many tokens. The limit is the fewest tokens, times `1 + "
                "tolerance`, and a size qualifies if its count is no higher.",
            ),
            Mistake(
                lambda tokens, tolerance: min(_within(tokens, tolerance - 1)),
                "Check whether any size passes your test. The best always should, since the limit "
                "is its count times `1 + tolerance`.",
            ),
        ],
    ),
    Exercise(
        name="leaked_sentences",
        solution=leaked_sentences,
        cases=lambda: [
            (["It rains.", "See also."], ["It snows.", "See also."]),
            (["A.", "B."], ["B.", "A.", "B."]),
            (["A.", "A."], ["A."]),
            (["It rains.", "See  also. "], ["See also.", "See also them."]),
            (["He is now here."], ["He is nowhere.", "He is\tnow here."]),
            (["Ask the US.", "A."], ["Ask the us.", "A."]),
            (["dog bites man", "A."], ["man bites dog", "A."]),
            (["He said: It rains.", "A."], ["It rains.", "A."]),
            (["It is 10² m.", "A."], ["It is 102 m.", "A."]),
            (["সম\u09df নেই।"], ["বই পড়ি।", "সম\u09af\u09bc নেই।"]),
            (["한글", "A."], ["A. ", "B.", "\u1112\u1161\u11ab\u1100\u1173\u11af", "A. "]),
        ],
        hints=[
            "Write a function that gives the same key for two sentences that count as the same.",
            "`' '.join(unicodedata.normalize('NFC', sentence).split())` is such a key. Put the "
            "training sentences' keys in a set, and return the held-out sentences as they came.",
        ],
        mistakes=[
            Mistake(
                lambda train, heldout: [s for s in heldout if s in train],
                "Copies often differ in their spaces, between words too. Compare "
                "`sentence.split()`, joined again.",
            ),
            Mistake(
                lambda train, heldout: [s for s in heldout if s.split() in map(str.split, train)],
                "The same letter can be spelt with different code points. Compare in NFC.",
            ),
            Mistake(
                _leaked_after(lambda s: "".join(s.split())),
                "With no spaces at all, `now here` equals `nowhere`. Keep one between words.",
            ),
            Mistake(
                _leaked_after(str.lower),
                "Sentences that differ in their capitals are different. Do not lower-case them.",
            ),
            Mistake(
                _leaked_after(lambda s: " ".join(sorted(s.split()))),
                "The order of the words matters. Compare them as a list, and not as a set.",
            ),
            Mistake(
                _leaked_after(lambda s: unicodedata.normalize("NFKC", s)),
                "NFKC and NFKD make `10²` into `102`, which is another sentence. Use NFC.",
            ),
            Mistake(
                _within_a_training_sentence,
                "`in` on a string also finds a part of a sentence. Compare whole sentences.",
            ),
            Mistake(
                lambda train, heldout: [
                    s for s in heldout for t in train if leaked_sentences([t], [s])
                ],
                "A held-out sentence comes once for each copy in the training text. Ask only "
                "whether it is there at all.",
            ),
            Mistake(
                lambda train, heldout: list(dict.fromkeys(leaked_sentences(train, heldout))),
                "Keep the repeats: a sentence that is held out twice comes twice.",
            ),
            Mistake(
                lambda train, heldout: leaked_sentences(heldout, train),
                "The order or the repeats are not those of `heldout`. Loop over that list, and "
                "keep each sentence that has leaked.",
                when=lambda got, expected: isinstance(got, list) and set(got) == set(expected),
            ),
            Mistake(
                lambda train, heldout: [
                    " ".join(s.split()) for s in leaked_sentences(train, heldout)
                ],
                "These are the right sentences, but spelt otherwise. Return each as it is in "
                "`heldout`, and use the cleaned form only to compare.",
                when=lambda got, expected: (
                    isinstance(got, list)
                    and len(got) == len(expected)
                    and all(leaked_sentences([a], [b]) for a, b in zip(got, expected, strict=True))
                ),
            ),
            Mistake(
                lambda train, heldout: [s for s in heldout if not leaked_sentences(train, [s])],
                "These are the sentences that have not leaked. Return the others.",
            ),
            Mistake(
                lambda train, heldout: [
                    s
                    for s in heldout
                    if s.split() in [unicodedata.normalize("NFC", t).split() for t in train]
                ],
                "A leak is missing. Clean the sentences of both lists in the same way, with NFC "
                "and `split()`, and try every one.",
                when=lambda got, expected: set(got) < set(expected),
            ),
        ],
    ),
    Exercise(
        name="ratio_interval",
        solution=ratio_interval,
        cases=lambda: [
            ([11, 22, 55, 110], [10, 20, 50, 100]),
            ([10, 30], [10, 10]),
            ([10, 10, 10, 300], [10, 10, 10, 100]),
            _documents(40, seed=1, long_ones=1.0),
            _documents(60, seed=2, long_ones=1.3),
        ],
        # Many more rounds, so that nearly all of the luck is on the answer's side.
        reference=lambda a, b: _middle(a, b, 0.95, rounds=20_000),
        same=_close,
        compared="the two ends of the interval, with room for the luck of the draw",
        hints=[
            "One round: `drawn = random.choices(range(len(a)), k=len(a))`, then the ratio of the "
            "two sums over those same positions.",
            "Keep the ratios of 2,000 rounds, sort them, and return the ones 2.5% from each end.",
        ],
        mistakes=[
            Mistake(
                lambda a, b: ratio_interval(b, a),
                "The ratio is upside down. It is `sum(a) / sum(b)`.",
                when=lambda got, expected: _close([1 / end for end in reversed(got)], expected),
            ),
            Mistake(
                _unpaired,
                "Every document here has the same ratio, so every round should too. Draw "
                "positions, use the same ones for `a` and `b`, and divide one sum by the other.",
                when=lambda got, expected: _width(expected) < 1e-9 < abs(_width(got)),
            ),
            Mistake(
                lambda a, b: ratio_interval(a, b)[::-1],
                "The first end is above the second. Sort the ratios, and return `(low, high)`.",
                when=lambda got, _: _width(got) < -1e-9,
            ),
            Mistake(
                lambda a, b: (sum(a) / sum(b), sum(a) / sum(b)),
                "Your two ends are the same. Draw from all the positions, with replacement "
                "(`random.choices`). Set a seed only once, before the loop, and sort the ratios.",
                when=lambda got, expected: abs(_width(got)) < 1e-9 < _width(expected),
            ),
            Mistake(
                _mean_of_ratios,
                "Check that each round divides one total by the other. A mean of the documents' "
                "own ratios lets a short document count as much as a long one.",
            ),
            Mistake(
                lambda a, b: _middle(a, b, 0.8),
                "Your interval is too narrow. Each round draws `len(a)` documents, and one that "
                "comes twice counts twice. Of the 2,000 sorted ratios, leave out 50 at each end.",
                when=lambda got, expected: _width(got) < 0.89 * _width(expected),
            ),
            Mistake(
                lambda a, b: _middle(a, b, 1),
                "Your interval is too wide. Each ratio is of the totals of `len(a)` drawn "
                "documents. Of the 2,000 sorted ratios, leave out 50 at each end.",
                when=lambda got, expected: _width(got) > 1.11 * _width(expected),
            ),
            Mistake(
                _draw_past_the_end,
                "An index is out of range. Positions run from 0 to `len(a) - 1`, and "
                "`random.randint` includes both of its ends. Check your places in the sorted "
                "ratios too.",
            ),
        ],
    ),
]
