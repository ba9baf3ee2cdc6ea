"""Checks of what users give, each with a message that names the remedy."""

from importlib import import_module
from types import ModuleType

from subwordlab._base._errors import LabError


def require_count(name: str, value: object, *, least: int = 1) -> None:
    """Refuse a value that is not a whole number of `least` or more."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value.__index__() < least:
        raise LabError(f"{name} is {value!r}. Give a whole number, {least} or more.")


def require_text(text: object, what: str = "The text") -> None:
    """Refuse a value that is not a string of real characters."""
    if not isinstance(text, str):
        raise LabError(f"{what} is {type(text).__name__}, not a string. Give a string.")
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise LabError(
            f"{what} holds a lone surrogate at position {error.start}, which is no character. "
            "Read it through load_corpus, which replaces and counts them."
        ) from None


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import a package that only one of our extras installs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise LabError(
            f"{purpose} needs {module}, which cannot be imported ({error}). "
            f'In your clone of subwordlab, run: pip install ".[{extra}]"'
        ) from error
