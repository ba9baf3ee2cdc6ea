"""Lab 05b: training Unigram. The solutions are in `unigram.py`; here are the mistakes."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from random import Random
from typing import Any

from subwordlab.course.judge import Exercise, Function, Mistake, equal

from .lab05 import (
    LONG_PIECE,
    NO_LIMIT,
    NO_LISTING,
    PAST_THE_END,
    UPS,
    Probs,
    short_pieces,
)
from .references import enumerated_counts
from .unigram import (
    backward_sums,
    best_prefix_scores,
    expected_counts,
    forward_sums,
    prune,
    sample_segmentation,
    viterbi,
)

_UP = {"u": 0.4, "p": 0.4, "up": 0.2}
_PLAY = dict.fromkeys("playsedr", 0.075) | {"pl": 0.2, "ay": 0.15, "lay": 0.04, "play": 0.01}
_BANANA = {"b": 0.1, "a": 0.3, "n": 0.2, "an": 0.15, "na": 0.15, "ana": 0.1}
_LONG = "play" * 12  # 6 ** 12 segmentations
_DRAWS = 2000
_REPEATED = 100  # so many draws are made twice, and will not agree by luck
_STAY = {"s": 0.2, "t": 0.1, "a": 0.2, "y": 0.2, "st": 0.13, "ay": 0.16, "stay": 0.01}
_SMALL = {"a": 0.05, "y": 0.25, "ay": 0.1, "ya": 0.4, "yay": 0.2}
_LOSSES = {"ay": 9.0, "ya": 0.5, "yay": 3.0}
_ONE_LONG_ARC = dict.fromkeys(LONG_PIECE, 0.09) | {LONG_PIECE: 0.1}
_UNREPEATABLE = "other draws each time, from an rng with the same seed"
_NOT_A_PIECE = Mistake(
    lambda word, probs, *_: [probs[word[:end]] for end in range(1, len(word) + 1)],
    "If the `KeyError` comes from `probs`: most slices of the word are not pieces, so test "
    "`if piece in probs` first. If it comes from a dict of your own, start its entries at 0.",
)


def _prune_cases() -> Iterator[tuple[Any, ...]]:
    for size in (5, 4, 3, 2, 1, 9):
        yield _SMALL, _LOSSES, size
    yield {"학교": 0.3, "교학": 0.5, "학": 0.1, "교": 0.1}, {"학교": 2.0, "교학": -0.1}, 3
    yield {"ে": 0.2, "র": 0.3, "ের": 0.4, "রে": 0.1}, {"ের": -0.1, "রে": -0.3}, 3
    yield {"x": 0.2, "y": 0.2, "xy": 0.3, "yx": 0.3}, {"xy": 1.0, "yx": 1.0}, 3


def _same_but_for_the_tie(got: Probs, expected: Probs) -> bool:
    """`xy` and `yx` are alike in their one input, so either may be the one that is kept."""
    if not isinstance(got, Mapping):
        return False
    swapped = {"xy" if piece == "yx" else piece: p for piece, p in got.items()}
    return len(got) == len(expected) and equal(swapped, expected)


def _is_rounded(got: Any, expected: Any) -> bool:
    if isinstance(expected, dict):
        got, expected = [got.get(piece, 0) for piece in expected], list(expected.values())
    return any(equal(got, [round(x, digits) for x in expected]) for digits in range(1, 12))


def _sum_cases() -> Iterator[tuple[Any, ...]]:
    yield "ups", UPS
    yield "u", _UP
    yield "up", {"u": 0.5, "p": 0.25}
    yield "up", _UP
    yield "stay", _STAY
    yield "banana", _BANANA
    yield "", _UP
    yield "학교에서", dict.fromkeys("학교에서", 0.1) | {"학교": 0.3, "에서": 0.25, "교에": 0.05}
    yield "মানুষের", dict.fromkeys("মানুষের", 0.1) | {"মানুষ": 0.1, "ের": 0.2}
    yield LONG_PIECE, _ONE_LONG_ARC
    yield _LONG, _PLAY


def _best_and_not_sum(word: str, probs: Probs) -> list[float]:
    scores = {piece: math.log(p) for piece, p in probs.items()}
    return [math.exp(score) for score in best_prefix_scores(word, scores)]


def _forward_overwritten(word: str, probs: Probs) -> list[float]:
    """With `=` for `+=`, the last arc tried is all that is left: the single character's."""
    return [math.prod((probs[c] for c in word[:end]), start=1.0) for end in range(len(word) + 1)]


def _arcs(word: str, probs: Probs) -> list[tuple[int, int]]:
    spans = [(start, end) for end in range(len(word) + 1) for start in range(end)]
    return [(start, end) for start, end in spans if word[start:end] in probs]


def _forward_by(brings: Function, first: float = 0.0) -> Function:
    """Make forward sums in which an arc adds `brings(alpha, start, end, its probability)`."""

    def sums(word: str, probs: Probs) -> list[float]:
        alpha = [1.0] + [first] * len(word)
        for start, end in _arcs(word, probs):
            alpha[end] += brings(alpha, start, end, probs[word[start:end]])
        return alpha

    return sums


def _forward_one_too_far(word: str, probs: Probs) -> list[float]:
    alpha = [1.0]
    for end in range(1, len(word) + 1):
        alpha.append(sum(alpha[i] * probs.get(word[i : end + 1], 0.0) for i in range(end)))
    return alpha


def _mirrored(forward: Function) -> Function:
    """Make the same mistake in the backward sums."""
    return lambda word, probs: forward(word[::-1], {p[::-1]: x for p, x in probs.items()})[::-1]


_FROM_THE_NEXT_POINT = _forward_by(lambda alpha, start, end, p: alpha[end - 1] * p)
_LAST_PIECE_ALONE = _forward_by(lambda alpha, start, end, p: p)


def _backward_from_the_left(word: str, probs: Probs) -> list[float]:
    """Only an arc that reaches the end of the word finds its beta filled in."""
    return [*(probs.get(word[start:], 0.0) for start in range(len(word))), 1.0]


def _backward_overwritten(word: str, probs: Probs) -> list[float]:
    """With `=` for `+=`, the last arc tried is all that is left: the longest piece's."""
    beta = [0.0] * len(word) + [1.0]
    for start in reversed(range(len(word))):
        piece = max((p for p in probs if word.startswith(p, start)), key=len)
        beta[start] = probs[piece] * beta[start + len(piece)]
    return beta


def _true_counts(word: str, probs: Probs) -> Probs:
    return expected_counts(word, probs) if word == _LONG else enumerated_counts(word, probs)


def _without_zeros(answer: Function, word: str, probs: Probs) -> Any:
    counts = answer(word, probs)
    return {p: n for p, n in counts.items() if n} if isinstance(counts, dict) else counts


def _counts_not_divided(word: str, probs: Probs) -> Probs:
    total = forward_sums(word, probs)[-1]
    return {piece: count * total for piece, count in expected_counts(word, probs).items()}


def _arcs_without_overlaps(word: str, probs: Probs) -> list[tuple[int, int]]:
    return [found.span() for piece in probs for found in re.finditer(re.escape(piece), word)]


def _arcs_before_a_gap(word: str, probs: Probs) -> list[tuple[int, int]]:
    """With `break` for `continue`, a piece is found only if all its beginnings are pieces."""
    arcs = _arcs(word, probs)
    return [(i, j) for i, j in arcs if all((i, end) in arcs for end in range(i + 1, j))]


def _counts_by(
    through: Function = lambda alpha, beta, start, end, p: alpha[start] * p * beta[end],
    arcs: Function = _arcs,
) -> Function:
    """Make counts in which `through(alpha, beta, start, end, p)` goes through each of `arcs`."""

    def counts(word: str, probs: Probs) -> Probs:
        alpha, beta = forward_sums(word, probs), backward_sums(word, probs)
        found: Probs = {}
        for start, end in arcs(word, probs):
            piece = word[start:end]
            share = through(alpha, beta, start, end, probs[piece]) / alpha[-1]
            found[piece] = found.get(piece, 0.0) + share
        return found

    return counts


def _counts_scaled(word: str, probs: Probs) -> Probs:
    counts = expected_counts(word, probs)
    return {piece: count / sum(counts.values()) for piece, count in counts.items()}


def _counts_overwritten(word: str, probs: Probs) -> Probs:
    alpha, counts = forward_sums(word, probs), {}
    for piece in filter(word.__contains__, probs):
        start = word.rfind(piece)
        beta = forward_sums(word[start + len(piece) :], probs)[-1]
        counts[piece] = alpha[start] * probs[piece] * beta / alpha[-1]
    return counts


def _only_repeated_pieces_fall_short(got: Probs, expected: Probs) -> bool:
    wrong = [piece for piece in expected if not equal(got[piece], expected[piece])]
    short = all(got[piece] < expected[piece] for piece in wrong)
    return bool(wrong) and short and "b" in expected and "b" not in wrong


def _mean_uses(answer: Function, word: str, probs: Probs) -> Any:
    rng, again = Random(0), Random(0)
    uses: Counter[str] = Counter()
    for draw in range(_DRAWS):
        pieces = answer(word, probs, rng)
        if not isinstance(pieces, list | tuple) or "".join(pieces) != word:
            return pieces
        if draw < _REPEATED and answer(word, probs, again) != pieces:
            return _UNREPEATABLE
        uses.update(pieces)
    return {piece: count / _DRAWS for piece, count in sorted(uses.items())}


def _near(got: Probs, expected: Probs) -> bool:
    """Allow for chance: about five standard errors."""
    return got.keys() <= expected.keys() and all(
        abs(got.get(piece, 0) - mean) <= 0.05 + 0.05 * mean for piece, mean in expected.items()
    )


def _sample_without_alpha(word: str, probs: Probs, rng: Random) -> list[str]:
    if not word:
        return []
    options = [piece for piece in probs if word.endswith(piece)]
    [piece] = rng.choices(options, [probs[option] for option in options])
    return [*_sample_without_alpha(word[: -len(piece)], probs, rng), piece]


EXERCISES = [
    Exercise(
        name="prune",
        solution=prune,
        cases=_prune_cases,
        same=_same_but_for_the_tie,
        hints=[
            "Put the single characters aside first. What room is left for longer pieces?",
            "Sort the longer pieces by loss, highest first, and keep as many as there is room "
            "for. Divide each kept probability by the sum of those kept.",
        ],
        mistakes=[
            Mistake(
                lambda probs, losses, size: list(prune(probs, losses, size)),
                "Return a dict from each piece that you keep to its new probability.",
                when=lambda got, expected: isinstance(got, list | set | tuple),
            ),
            Mistake(
                lambda probs, losses, size: {p: probs[p] for p in losses},
                "A single character is missing. They all stay, though `losses` does not list them.",
                when=lambda got, expected: any(len(p) == 1 for p in expected.keys() - got.keys()),
            ),
            Mistake(
                lambda probs, losses, size: {p: probs[p] for p in prune(probs, losses, size)},
                "The right pieces, but their probabilities no longer add up to 1. Divide each by "
                "the sum of those that you keep.",
                when=lambda got, expected: (
                    got.keys() == expected.keys() and not equal(sum(got.values()), 1.0)
                ),
            ),
            Mistake(
                lambda probs, losses, size: prune(dict.fromkeys(probs, 1.0), losses, size),
                "The right pieces, but not in their old proportions. Take each one's value from "
                "`probs`, and scale them all alike.",
                when=lambda got, expected: got.keys() == expected.keys(),
            ),
            Mistake(
                lambda probs, losses, size: prune(probs, losses, size if size > 1 else 4),
                "There is no room at all here, and a negative slice counts from the end.",
            ),
            Mistake(
                lambda probs, losses, size: prune(probs, losses, size + 2),
                "You kept too many. `size` counts the single characters too, and no longer piece "
                "may take the total past it, even on a tie.",
                when=lambda got, expected: len(got.keys()) > len(expected),
            ),
            Mistake(
                lambda probs, losses, size: prune(probs, losses, size - 1),
                "There is room for more. Fill up to `size` pieces, even with a loss below 0.",
                when=lambda got, expected: len(got.keys()) < len(expected),
            ),
            Mistake(
                lambda probs, losses, size: prune(probs, {p: -x for p, x in losses.items()}, size),
                "Keep the pieces with the highest losses, whatever their probabilities: a high "
                "loss means that the piece would be missed. And −0.1 is higher than −0.3.",
                when=lambda got, expected: got.keys() != expected.keys(),
            ),
        ],
    ),
    Exercise(
        name="forward_sums",
        solution=forward_sums,
        cases=_sum_cases,
        seconds=3,
        too_slow=NO_LISTING,
        hints=[
            "Start with `alpha = [1.0] + [0.0] * len(word)`, and fill it from left to right.",
            "Use Viterbi's two loops: `end` runs from 1 to `len(word)`, and inside it `start` runs "
            "from 0 to `end - 1`. Pass over `word[start:end]` if it is not in `probs`.",
            "For each piece that fits, add `alpha[start] * probs[piece]` to `alpha[end]`.",
        ],
        mistakes=[
            Mistake(
                lambda word, probs: forward_sums(word, probs)[-1],
                "That is the last entry. Return the whole list.",
            ),
            Mistake(
                lambda word, probs: forward_sums(word, probs)[1:],
                "Point 0 needs an entry too: the list starts with 1.",
            ),
            Mistake(
                lambda word, probs: [0.0] * (len(word) + 1),
                "Everything is multiplied by `alpha[0]`, so that must be 1, and not 0.",
            ),
            Mistake(
                lambda word, probs: [*forward_sums(word, probs)[:-1], 0.0],
                "The last point was never filled. `end` must reach `len(word)`, so its range "
                "stops at `len(word) + 1`.",
            ),
            Mistake(
                _forward_by(lambda alpha, start, end, p: alpha[start] * p, first=1.0),
                "Only `alpha[0]` starts at 1. The rest are sums, and start at 0.",
            ),
            Mistake(
                _forward_by(lambda alpha, start, end, p: alpha[start] + p),
                "These are probabilities, and not scores. An arc brings `alpha[start]` times its "
                "probability, not plus.",
            ),
            Mistake(
                _LAST_PIECE_ALONE,
                "That is the probability of the last piece alone. Multiply it by `alpha[start]`.",
            ),
            Mistake(
                _forward_overwritten,
                "Several arcs can arrive at one point. Add each to the entry, with `+=`.",
            ),
            Mistake(
                _best_and_not_sum,
                "That is the best path alone, as in Viterbi. Here all the paths are added up.",
            ),
            Mistake(
                _FROM_THE_NEXT_POINT,
                "A longer arc starts further back. Multiply by `alpha[start]`, and not by the "
                "entry just before `end`.",
            ),
            _NOT_A_PIECE,
            Mistake(lambda word, probs: forward_sums(word, short_pieces(probs)), NO_LIMIT),
            Mistake(
                lambda word, probs: [1.0] + [0.0] * len(word),
                "Nothing has left point 0. `start` runs from 0, and each arc adds "
                "`alpha[start] * probs[piece]` to `alpha[end]`.",
            ),
            Mistake(
                lambda word, probs: forward_sums(word, {p: math.log(x) for p, x in probs.items()}),
                "A probability is never below 0. Use no logarithms here, and no `-math.inf`.",
                when=lambda got, expected: min(got) < 0,
            ),
            Mistake(
                lambda word, probs: [round(total, 4) for total in forward_sums(word, probs)],
                "Do not round: the sums of a long word are tiny.",
                when=_is_rounded,
            ),
            PAST_THE_END,
            Mistake(
                _forward_one_too_far,
                "The arc from `start` to `end` is `word[start:end]`. Points lie between the "
                "characters, so the slice needs no `+ 1`.",
            ),
        ],
    ),
    Exercise(
        name="backward_sums",
        solution=backward_sums,
        cases=_sum_cases,
        seconds=3,
        too_slow=NO_LISTING,
        hints=[
            "Start with `beta = [0.0] * len(word) + [1.0]`, and fill it from right to left.",
            "The outer loop is `for start in reversed(range(len(word)))`. Inside it, `end` runs "
            "from `start + 1` to `len(word)`.",
            "For each piece that fits, add `probs[piece] * beta[end]` to `beta[start]`.",
        ],
        mistakes=[
            Mistake(
                lambda word, probs: [0.0] * len(word) + [1.0],
                "No arc has added anything. `end` must reach `len(word)`, so its range stops at "
                "`len(word) + 1`, and an arc brings `probs[piece] * beta[end]`.",
            ),
            Mistake(
                lambda word, probs: forward_sums(word, probs)[::-1],
                "Those are the forward sums, reversed. `beta[i]` is about the end of the word, "
                "`word[i:]`, and so uses other pieces.",
            ),
            Mistake(
                lambda word, probs: backward_sums(word, probs)[::-1],
                "The list is the wrong way round: `beta[i]` is for `word[i:]`, so the 1 is last.",
            ),
            Mistake(
                _backward_from_the_left,
                "`beta[end]` was still 0 when you used it. Fill the list from right to left.",
            ),
            Mistake(
                _backward_overwritten,
                "Several arcs can leave one point. Add each to the entry, with `+=`.",
            ),
            Mistake(
                lambda word, probs: backward_sums(word, probs)[0],
                "That is the first entry. Return the whole list.",
            ),
            Mistake(
                lambda word, probs: [0.0, *backward_sums(word, probs)[1:]],
                "Point 0 was never filled. `reversed(range(len(word)))` goes all the way down.",
            ),
            Mistake(
                _mirrored(_LAST_PIECE_ALONE),
                "That is the probability of the first piece alone. Multiply it by `beta[end]`.",
            ),
            Mistake(
                _mirrored(_FROM_THE_NEXT_POINT),
                "A longer arc ends further on. Multiply by `beta[end]`, and not by the entry just "
                "after `start`.",
            ),
            _NOT_A_PIECE,
            Mistake(lambda word, probs: backward_sums(word, short_pieces(probs)), NO_LIMIT),
            Mistake(
                lambda word, probs: [1.0] + [0.0] * len(word),
                "The list must end in 1, for at the last point there is nothing left to spell.",
                when=lambda got, expected: isinstance(got, list) and got[-1] != 1,
            ),
            PAST_THE_END,
        ],
    ),
    Exercise(
        name="expected_counts",
        solution=expected_counts,
        cases=lambda: [
            ("ups", UPS),
            ("up", _UP),
            ("plays", _PLAY),
            ("banana", _BANANA),
            ("replayed", _PLAY),
            (LONG_PIECE, _ONE_LONG_ARC),
            (_LONG, _PLAY),
        ],
        reference=_true_counts,
        observe=_without_zeros,
        seconds=3,
        too_slow=NO_LISTING,
        hints=[
            "First get `alpha` from `forward_sums` and `beta` from `backward_sums`, once each. The "
            "probability of the whole word is `alpha[-1]`.",
            "Visit every arc with two loops, over `start` and `end`, as you did for the sums.",
            "For each start and end that spell a piece, add "
            "`alpha[start] * probs[piece] * beta[end] / alpha[-1]` to that piece's count.",
        ],
        mistakes=[
            Mistake(
                _counts_not_divided,
                "Divide by the word's total probability, which is `alpha[-1]`, or `beta[0]`. The "
                "other ends of those lists are just 1.",
            ),
            Mistake(
                _counts_by(lambda alpha, beta, start, end, p: alpha[start] * p),
                "The rest of the word must be spelt too: multiply by `beta[end]`.",
            ),
            Mistake(
                _counts_by(lambda alpha, beta, start, end, p: alpha[start] * p * beta[start]),
                "The endings begin where the arc ends: use `beta[end]`, and not `beta[start]`.",
            ),
            Mistake(
                _counts_by(arcs=_arcs_without_overlaps),
                "Two places of a piece can overlap, as those of `ana` do in `banana`. A search "
                "that goes on from the end of each match, as `re.finditer` does, misses the "
                "second. Try every `start`.",
            ),
            Mistake(
                _counts_by(arcs=_arcs_before_a_gap),
                "A slice that is no piece may be the beginning of one, as `pla` is of `play`. Go "
                "on to the next `end`, and do not `break` out of the loop.",
            ),
            Mistake(
                _counts_overwritten,
                "A piece that fits in several places has too low a count, which must be the sum "
                "of all their shares. Either a place is missed (`find` and `index` give only the "
                "first), or the shares are not added up with `+=`.",
                when=_only_repeated_pieces_fall_short,
            ),
            Mistake(
                lambda word, probs: Counter(
                    viterbi(word, {piece: math.log(p) for piece, p in probs.items()})
                ),
                "Those whole numbers are the counts of the best segmentation alone. Every "
                "segmentation counts by its share, and the sums are not rounded.",
            ),
            Mistake(
                _counts_by(lambda alpha, beta, start, end, p: p * beta[end]),
                "The start of the word must be spelt too: multiply by `alpha[start]`.",
            ),
            Mistake(
                _counts_by(lambda alpha, beta, start, end, p: alpha[end] * p * beta[end]),
                "The beginnings end where the arc starts: use `alpha[start]`, not `alpha[end]`.",
            ),
            Mistake(
                _counts_by(lambda alpha, beta, start, end, p: alpha[start] * beta[end]),
                "The arc itself is missing from the product: multiply by `probs[piece]`.",
            ),
            Mistake(
                _counts_scaled,
                "These add up to 1, but counts need not. Scaling them is the M step's job.",
            ),
            _NOT_A_PIECE,
            Mistake(lambda word, probs: expected_counts(word, short_pieces(probs)), NO_LIMIT),
            Mistake(
                lambda word, probs: {p: n + 0.1 for p, n in expected_counts(word, probs).items()},
                "Start each count at 0. The extra 0.1 belongs to `em_step`.",
            ),
            Mistake(
                lambda word, probs: {p: round(n, 2) for p, n in _true_counts(word, probs).items()},
                "Do not round the counts. The lab rounded them only to print them.",
                when=_is_rounded,
            ),
            Mistake(
                lambda word, probs: expected_counts(word[:-1], probs),
                "A piece that fits has no count, or a count of 0. Every arc has a share above 0, "
                "so look for one that your code passes over: at the word's start or end, a single "
                "character, or a longer piece. Or is a share cut down to a whole number?",
                when=lambda got, expected: got.keys() < expected.keys(),
            ),
            PAST_THE_END,
        ],
    ),
    Exercise(
        name="sample_segmentation",
        solution=sample_segmentation,
        cases=lambda: [
            ("ups", {"u": 0.1, "p": 0.6, "s": 0.2, "up": 0.1}),
            ("plays", _PLAY),
            ("banana", _BANANA),
            (_LONG, _PLAY),
        ],
        reference=lambda word, probs: {
            piece: round(mean, 3) for piece, mean in sorted(_true_counts(word, probs).items())
        },
        observe=_mean_uses,
        same=_near,
        compared=f"each piece's mean use in {_DRAWS:,} draws, with its expected count",
        too_slow="Don't list the segmentations, and call `forward_sums` only once a draw.",
        hints=[
            "Draw the last piece first. The forward sums tell you how much probability arrives at "
            "the end of the word by way of each last piece.",
            "The piece `word[start:end]` has the weight `alpha[start] * probs[piece]`. Draw a "
            "start with `rng.choices(starts, weights)[0]`, make it the new end, and repeat.",
        ],
        mistakes=[
            Mistake(
                lambda word, probs, rng: sample_segmentation(word, probs, rng)[::-1],
                "This draw does not spell the word. Walk from the last point all the way back to "
                "point 0, and then reverse the pieces.",
                when=lambda got, expected: isinstance(got, list | tuple),
            ),
            Mistake(
                _sample_without_alpha,
                "A piece's own probability is not enough. Weigh it by the total probability of "
                "the rest of the word too.",
            ),
            Mistake(
                lambda word, probs, rng: viterbi(word, {p: math.log(x) for p, x in probs.items()}),
                "Every draw was the same. Choose each piece with the `rng` that is passed in, and "
                "don't seed it.",
                when=lambda got, expected: all(mean == int(mean) for mean in got.values()),
            ),
            Mistake(
                lambda word, probs, rng: sample_segmentation(word, probs, Random()),
                "The same seed must give the same draws. Draw with the `rng` that is passed in, "
                "and not with the `random` module or a generator of your own.",
                when=lambda got, expected: got == _UNREPEATABLE,
            ),
            _NOT_A_PIECE,
            Mistake(
                lambda word, probs, rng: [word[rng.choices(range(len(word))) :]],
                "If the `TypeError` is about a list: `rng.choices` returns a list of one draw, so "
                "take its `[0]`.",
            ),
            Mistake(
                lambda word, probs, rng: sample_segmentation(word, dict.fromkeys(probs, 1.0), rng),
                "The draws spell the word, but not in the right proportions. As a last piece, "
                "`word[start:end]` has the weight `alpha[start] * probs[piece]`, where `alpha` "
                "holds the forward sums.",
                when=lambda got, expected: got.keys() <= expected.keys(),
            ),
        ],
    ),
]
