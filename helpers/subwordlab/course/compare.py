"""Comparing a student's result with the right one, and saying where they part."""

import math
import unicodedata
from collections.abc import Mapping
from numbers import Real
from typing import Any

WIDTH = 300


def _plain(value: Any) -> Any:
    """Turn an array, a tensor or a NumPy number into Python's own types."""
    return value.tolist() if hasattr(value, "tolist") and not hasattr(value, "index") else value


def equal(got: Any, expected: Any) -> bool:
    """Compare by content: a list may stand for a tuple, and floats may differ by rounding."""
    got, expected = _plain(got), _plain(expected)
    if isinstance(expected, float):
        if isinstance(got, int) and got.bit_length() > 1000:  # too large for a float
            return False
        return isinstance(got, Real) and (
            math.isclose(got, expected, rel_tol=1e-6, abs_tol=1e-12)
            or (math.isnan(got) and math.isnan(expected))
        )
    if isinstance(expected, Mapping):
        return (
            isinstance(got, Mapping)
            and got.keys() == expected.keys()
            and all(equal(got[key], expected[key]) for key in expected)
        )
    if isinstance(expected, list | tuple):
        return (
            isinstance(got, list | tuple)
            and len(got) == len(expected)
            and all(map(equal, got, expected))
        )
    if hasattr(expected, "equals"):  # pandas
        return bool(expected.equals(got))
    return (got == expected) is True


def brief(value: Any) -> str:
    """Return a value's `repr`, cut to a few lines' length."""
    if callable(value) and hasattr(value, "__name__"):
        return str(value.__name__)
    text = repr(dict(value) if isinstance(value, Mapping) else value)
    if len(text) <= WIDTH:
        return text
    size = f" ({len(value):,} in all)" if isinstance(value, str | list | tuple | dict | set) else ""
    return f"{text[:WIDTH]} …{size}"


def difference(got: Any, expected: Any) -> str:
    """Point at the first difference, where the eye would not find it. Otherwise return ''."""
    shown = brief(got), brief(expected)
    if shown[0] != shown[1] and len({unicodedata.normalize("NFC", text) for text in shown}) == 1:
        return f"They look alike, but the code points differ: {shown[0]!a} and {shown[1]!a}."
    if max(map(len, shown)) < 60:
        return ""
    if isinstance(got, Mapping) and isinstance(expected, Mapping):
        for key in expected:
            if key not in got:
                return f"The key {brief(key)} is missing."
            if not equal(got[key], expected[key]):
                return f"At {brief(key)} you have {brief(got[key])}, not {brief(expected[key])}."
        for key in got:
            if key not in expected:
                return f"The key {brief(key)} should not be there."
    if isinstance(got, list | tuple) and isinstance(expected, list | tuple):
        for index, (yours, right) in enumerate(zip(got, expected, strict=False)):
            if not equal(yours, right):
                return f"At index {index} you have {brief(yours)}, not {brief(right)}."
        if len(got) != len(expected):
            return f"Yours has {len(got):,} items, not {len(expected):,}."
    return ""
