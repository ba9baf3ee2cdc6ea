"""Lab 05: cutting with Unigram. The solutions are in `unigram.py`; here are the mistakes."""

import math
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from subwordlab.course.judge import Exercise, Function, Mistake

from .references import (
    segmentations,
    sentencepiece_model,
    sentencepiece_scores,
    starter_lines,
)
from .symptoms import spells_other_text
from .unigram import best_prefix_scores, log_probability, viterbi

Probs = dict[str, float]

UPS = {"u": 0.35, "p": 0.2, "s": 0.3, "up": 0.15}
LONG_PIECE = "internationalisation"
_ONE_LONG_ARC = dict.fromkeys(LONG_PIECE, -3.0) | {LONG_PIECE: -9.0}
_VERY_LOW = {"u": -600.0, "p": -700.0}
_RESTAY = dict.fromkeys("restay", -3.9) | {"re": -2.3, "st": -3.0, "ay": -2.3}
NO_LISTING = "This input has too many segmentations to list. Work position by position."
NO_LIMIT = "A piece may be of any length. Try every start and end, however far apart."
_NOT_A_PIECE = Mistake(
    lambda text, scores: [scores[text[:end]] for end in range(1, len(text) + 1)],
    "If the `KeyError` comes from `scores`: most slices of the text are not pieces. Test "
    "`if text[start:end] in scores` first.",
)
PAST_THE_END = Mistake(
    lambda text, *_: [0.0, *text][len(text) + 1],
    "If the `IndexError` comes from your list of points: a text of `n` characters has the points "
    "0 to `n`. The list needs `n + 1` entries, and no loop may go past `n`.",
)


def short_pieces(pieces: Probs) -> Probs:
    """Return the pieces that an answer sees if it keeps to SentencePiece's limit on length."""
    return {piece: value for piece, value in pieces.items() if len(piece) <= 16}


def _prefix_cases() -> Iterator[tuple[Any, ...]]:
    yield "ups", {"u": -2.0, "p": -3.0, "s": -4.0, "up": -1.0}
    yield "u", {"u": -2.0}
    yield "up", {"u": -2.0, "p": -3.0}
    yield "up", {"u": -1.0, "p": -1.0, "up": -3.0}
    yield "restay", _RESTAY | {"rest": -3.0, "stay": -1.9}
    yield "", {"a": -1.0}
    yield "학교에서", dict.fromkeys("학교에서", -5.0) | {"학교": -3.0, "에서": -2.0, "교에": -4.0}
    yield "মানুষের", dict.fromkeys("মানুষের", -4.0) | {"মানুষ": -5.0, "ের": -3.0}
    yield "up", _VERY_LOW
    yield LONG_PIECE, _ONE_LONG_ARC
    yield "restay" * 15, _RESTAY  # 8 ** 15 segmentations


def _last_pieces(text: str, scores: Probs, pick: Function) -> list[float]:
    """Fill the table by choosing with `pick` among the candidates, the longest piece's first."""
    best = [0.0]
    for end in range(1, len(text) + 1):
        starts = [start for start in range(end) if text[start:end] in scores]
        best.append(pick([best[start] + scores[text[start:end]] for start in starts]))
    return best


def _last_piece_alone(text: str, scores: Probs) -> list[float]:
    ends = range(1, len(text) + 1)
    return [0.0, *(max(scores[p] for p in scores if text[:end].endswith(p)) for end in ends)]


def _from_the_point_before(text: str, scores: Probs) -> list[float]:
    """With `best[end - 1]` for `best[start]`, the last pieces' scores simply pile up."""
    return list(accumulate(_last_piece_alone(text, scores)))


def _free_where_no_piece(text: str, scores: Probs) -> list[float]:
    """With `scores.get(piece, 0)`, every slice is an arc."""
    slices = [text[start:end] for end in range(len(text) + 1) for start in range(end)]
    return best_prefix_scores(text, dict.fromkeys(slices, 0.0) | scores)


def _viterbi_cases() -> Iterator[tuple[Any, ...]]:
    yield "ups", {"u": -2.0, "p": -2.0, "s": -2.0, "up": -3.0}
    yield "up", {"u": -2.0, "p": -2.0, "up": -3.0}
    yield "ups", {"u": -1.0, "p": -1.0, "s": -1.0, "up": -2.5}
    yield "ups", {"u": -1.0, "p": -1.0, "s": -1.0, "ps": -1.5}
    yield "rest", {"r": -4.0, "e": -4.0, "s": -4.0, "t": -9.0, "re": -3.0, "res": -2.0, "st": -3.0}
    yield "", {"a": -1.0}
    yield "up", _VERY_LOW
    yield LONG_PIECE, _ONE_LONG_ARC
    for line in starter_lines()[::50]:
        yield "▁" + line.replace(" ", "▁"), sentencepiece_scores()


def _best_segmentation(text: str, scores: Probs) -> list[str]:
    if text.startswith("▁"):
        return sentencepiece_model().encode(text.replace("▁", " "), out_type=str)
    return max(segmentations(text, scores), key=lambda cut: sum(scores[piece] for piece in cut))


def same_pieces(got: Any, expected: list[str]) -> bool:
    """Compare segmentations. `00|0` and `0|00` have the same score, so either will do."""
    return "".join(got) == "".join(expected) and sorted(got) == sorted(expected)


def _longest_first(text: str, scores: Probs) -> list[str]:
    if not text:
        return []
    piece = max((piece for piece in scores if text.startswith(piece)), key=len)
    return [piece, *_longest_first(text[len(piece) :], scores)]


def _never_improved(text: str, scores: Probs) -> list[str]:
    """With every best score starting at 0, no arc wins and the way back leads straight to 0."""
    return [text]


def _every_winner(text: str, scores: Probs) -> list[str]:
    return [viterbi(text[:end], scores)[-1] for end in range(1, len(text) + 1)]


def _spells_only_the_end(got: Any, expected: list[str]) -> bool:
    return isinstance(got, list) and any(got == expected[n:] for n in range(1, len(expected)))


def _is_not_pieces(got: Any, expected: list[str]) -> bool:
    if isinstance(got, list | tuple):
        return not all(isinstance(piece, str) for piece in got)
    return isinstance(got, int | float | str)


EXERCISES = [
    Exercise(
        name="best_prefix_scores",
        solution=best_prefix_scores,
        cases=_prefix_cases,
        seconds=3,
        too_slow=NO_LISTING,
        hints=[
            "Start with `best = [0.0] + [-math.inf] * len(text)`, and fill it from left to right.",
            "Use two loops: `end` runs from 1 to `len(text)`, and inside it `start` runs from 0 to "
            "`end - 1`. Pass over `text[start:end]` if it is not in `scores`.",
            "The candidate is `best[start] + scores[text[start:end]]`. If it is higher than "
            "`best[end]`, it becomes `best[end]`.",
        ],
        mistakes=[
            Mistake(
                lambda text, scores: best_prefix_scores(text, scores)[-1],
                "That is the last entry. Return the whole list.",
            ),
            Mistake(
                lambda text, scores: best_prefix_scores(text, scores)[1:],
                "Point 0 needs an entry too: the list starts with 0, the score of no pieces.",
            ),
            Mistake(
                lambda text, scores: [0.0] * (len(text) + 1),
                "Scores are below 0, so no candidate ever beats an entry that starts at 0. Start "
                "all but the first at `-math.inf`. And add the scores: don't multiply them.",
            ),
            Mistake(
                lambda text, scores: [*best_prefix_scores(text, scores)[:-1], -math.inf],
                "The last point was never filled. `end` must reach `len(text)`, so its range "
                "stops at `len(text) + 1`.",
            ),
            Mistake(
                _last_piece_alone,
                "That is the score of the last piece alone. Add `best[start]`, the score of "
                "getting to where the piece starts.",
            ),
            Mistake(
                _from_the_point_before,
                "A longer arc starts further back. Add its score to `best[start]`, and not to the "
                "entry just before `end`.",
            ),
            Mistake(
                lambda text, scores: _last_pieces(text, scores, min),
                "A worse candidate has replaced a better one. Keep the highest, the nearest to 0.",
            ),
            Mistake(
                lambda text, scores: _last_pieces(text, scores, lambda found: found[0]),
                "The longest piece is not always the best. Try every start, and keep the highest.",
            ),
            _NOT_A_PIECE,
            Mistake(lambda text, scores: best_prefix_scores(text, short_pieces(scores)), NO_LIMIT),
            Mistake(
                _free_where_no_piece,
                "A slice that is not a piece has no arc. Pass over it: a score of 0 would make it "
                "the best of all.",
            ),
            Mistake(
                lambda text, scores: [math.log(score) for score in scores.values()],
                "If the `ValueError` comes from `math.log`: the scores are logarithms already. "
                "Add them as they are.",
            ),
            Mistake(
                lambda text, scores: [-math.inf] * (len(text) + 1),
                "Reaching point 0 takes no pieces, so `best[0]` must be 0.",
                when=lambda got, expected: isinstance(got, list) and got[0] != 0,
            ),
            Mistake(
                lambda text, scores: [0.0] + [-math.inf] * len(text),
                "An entry is still `-inf`, though every point can be reached. Let `start` run from "
                "0 to `end - 1`, take `text[start:end]`, and store a candidate that is higher.",
                when=lambda got, expected: -math.inf in got,
            ),
            Mistake(
                lambda text, scores: [max(x, -999) for x in best_prefix_scores(text, scores)],
                "A true score can be lower than the number that your entries start at. Start them "
                "at `-math.inf`.",
                when=lambda got, expected: (
                    got[-1] < -50 and got == [max(score, got[-1]) for score in expected]
                ),
            ),
            PAST_THE_END,
        ],
    ),
    Exercise(
        name="viterbi",
        solution=viterbi,
        cases=_viterbi_cases,
        reference=_best_segmentation,
        same=same_pieces,
        seconds=3,
        too_slow=NO_LISTING,
        hints=[
            "Copy the body of `best_prefix_scores`, and make a second list beside `best`: "
            "`back = [0] * (len(text) + 1)`.",
            "Whenever you improve `best[end]`, note the `start` that did it in `back[end]`.",
            "To read off the answer, set `end = len(text)`. Take `text[back[end]:end]`, move to "
            "`end = back[end]`, and repeat until 0. Then reverse the list.",
        ],
        mistakes=[
            Mistake(
                lambda text, scores: viterbi(text, scores)[::-1],
                "The pieces are right but backwards: you collected them from the end.",
            ),
            Mistake(
                _never_improved,
                "The text came back uncut, and it is not a piece, so no arc ever won. Start all "
                "the best scores but the first at `-math.inf`. When a candidate is higher, store "
                "it in `best[end]` and its start in `back[end]`.",
                when=lambda got, expected: got == ["".join(expected)],
            ),
            Mistake(
                _longest_first,
                "The longest piece is not always the best. Compare the sums of the scores.",
            ),
            Mistake(
                lambda text, scores: viterbi(text, {p: -score for p, score in scores.items()}),
                "A worse path has won. A candidate is `best[start]` plus the piece's score. Keep "
                "the highest, and change `back[end]` only when you change `best[end]`.",
            ),
            Mistake(
                _every_winner,
                "Those are the winners at every point, but the best path skips some points. Start "
                "at the last one, and jump to `back[end]` each time.",
            ),
            Mistake(
                lambda text, scores: viterbi(text, scores)[1:] or [text],
                "The start of the text is missing. Keep walking back until you stand at point 0.",
                when=_spells_only_the_end,
            ),
            _NOT_A_PIECE,
            Mistake(lambda text, scores: viterbi(text, short_pieces(scores)), NO_LIMIT),
            Mistake(
                lambda text, scores: viterbi(text[:-1], scores),
                "The end of the text is missing. The last point is `len(text)`: fill it, and start "
                "the walk there.",
                when=lambda got, expected: (
                    isinstance(got, list) and "".join(got) == "".join(expected)[:-1]
                ),
            ),
            Mistake(
                lambda text, scores: best_prefix_scores(text, scores)[-1],
                "That is not a list of pieces. Walk back from the last point, and collect "
                "`text[back[end]:end]` at each step.",
                when=_is_not_pieces,
            ),
            PAST_THE_END,
            Mistake(
                lambda text, scores: [piece + text[-1:] for piece in viterbi(text, scores)],
                "These pieces do not spell the text. Each step back gives `text[back[end]:end]`, "
                "and the next starts from `back[end]`.",
                when=spells_other_text,
            ),
        ],
    ),
    Exercise(
        name="log_probability",
        solution=log_probability,
        cases=lambda: [
            (["up", "s"], UPS),
            (["up"], UPS),
            (["p", "u", "p", "s"], UPS),
            ([], UPS),
            (["up"] * 1000, UPS),
        ],
        hints=[
            "The logarithm of a product is the sum of the logarithms.",
            "Add up `math.log(probs[piece])` over the pieces.",
        ],
        mistakes=[
            Mistake(
                lambda pieces, probs: math.prod(probs[piece] for piece in pieces),
                "That is the probability itself. Return its logarithm.",
            ),
            Mistake(
                lambda pieces, probs: -log_probability(pieces, probs),
                "The sign is wrong: the logarithm of a number below 1 is negative.",
            ),
            Mistake(
                lambda pieces, probs: math.log(math.prod(probs[piece] for piece in pieces)),
                "A long product rounds to 0.0. Take each logarithm first, and add them.",
            ),
            Mistake(
                lambda pieces, probs: sum(round(math.log(probs[piece]), 1) for piece in pieces),
                "Do not round here. We rounded the scores only to add them up by hand.",
            ),
            Mistake(
                lambda pieces, probs: sum(math.log10(probs[piece]) for piece in pieces),
                "That is the logarithm to base 10. The natural one is `math.log`.",
            ),
            Mistake(
                lambda pieces, probs: math.prod(math.log(probs[piece]) for piece in pieces),
                "Probabilities multiply, but their logarithms add.",
            ),
            Mistake(
                lambda pieces, probs: sum(math.log2(probs[piece]) for piece in pieces),
                "That is the logarithm to base 2. The natural one is `math.log`.",
            ),
            Mistake(
                lambda pieces, probs: math.log(sum(probs[piece] for piece in pieces)),
                "You added the probabilities. Take the logarithm of each first, and add those.",
            ),
            Mistake(
                lambda pieces, probs: sum(probs[piece] for piece in pieces),
                "Those are the probabilities, added up. It is their logarithms that add.",
            ),
            Mistake(
                lambda pieces, probs: 1 + log_probability(pieces, probs),
                "That is 1 too much. A product starts at 1, but a sum starts at 0.",
            ),
            Mistake(
                lambda pieces, probs: log_probability(pieces[-1:], probs),
                "Only the last piece has counted. Add each piece to the total, with `+=`.",
            ),
            Mistake(
                lambda pieces, probs: log_probability(pieces[:1], probs),
                "Only the first piece has counted. Is the `return` inside the loop?",
            ),
            Mistake(
                lambda pieces, probs: log_probability(list(dict.fromkeys(pieces)), probs),
                "A piece that comes twice is drawn twice, and so counts twice.",
            ),
            Mistake(
                lambda pieces, probs: log_probability(list(probs), probs),
                "That takes in every piece of the model. Loop over `pieces`, and not `probs`.",
            ),
        ],
    ),
]
