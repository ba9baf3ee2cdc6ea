"""Seeded draws that come out the same in every process and on every version of Python."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import TypeVar

from subwordlab._base import LabError

Key = TypeVar("Key")


def shuffled(keys: Iterable[Key], seed: int) -> list[Key]:
    """Order the keys by a hash of the seed and each key's spelling."""

    def luck(key: Key) -> bytes:
        return blake2b(f"{seed}:{key}".encode(errors="surrogatepass"), digest_size=8).digest()

    return sorted(keys, key=luck)


def held_out_keys(keys: Iterable[Key], fraction: float = 0.1, seed: int = 42) -> set[Key]:
    """Draw a fraction of the distinct keys, leaving at least one on each side."""
    order = shuffled(set(keys), seed)
    if len(order) < 2:
        raise LabError(
            f"Cannot hold out part of a corpus of {len(order)} distinct article(s). "
            "Give at least two, a row each."
        )
    return set(order[: min(max(round(fraction * len(order)), 1), len(order) - 1)])
