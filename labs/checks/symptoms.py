"""What the wrong answers of several labs have in common, for a `Mistake`'s `when`."""

from itertools import accumulate
from typing import Any


def ends(tokens: list[str]) -> set[int]:
    """Return the places in the text where the tokens end."""
    return set(accumulate(map(len, tokens)))


def spells_other_text(got: Any, expected: list[str]) -> bool:
    return isinstance(got, list) and "".join(got) != "".join(expected)


def is_rounded(got: Any, expected: float) -> bool:
    return got != 0 and got in [round(expected, n) for n in range(2, 7)]
