"""The one error that a user's mistake raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class LabError(Exception):
    """A mistake that the user can mend. The message names the cause and the remedy."""

    __module__ = "subwordlab"


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or lists them all."""
    names = list(known)
    nearest = get_close_matches(name, names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
