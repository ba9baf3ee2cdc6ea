"""The one error that a user's mistake raises, and how it and a stop look in a notebook."""

import re
import sys
import traceback
from collections.abc import Iterable
from difflib import get_close_matches
from types import TracebackType
from typing import Any


def printable(text: str) -> str:
    r"""Keep a text's control characters from a terminal: ESC is spelt \x1b. Its lines stay."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


class LabError(Exception):
    """A mistake that the user can mend. The message names the cause and the remedy."""

    __module__ = "subwordlab"

    def __str__(self) -> str:
        return printable(super().__str__())

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a tour of our source."""
        return [f"LabError: {self}", *_users_line(self.__traceback__)]


def _users_line(trace: TracebackType | None) -> list[str]:
    """Name the last line of a notebook's own code on the way to an error."""
    own = [
        step for step in traceback.walk_tb(trace) if step[0].f_globals.get("__name__") == "__main__"
    ]
    return [f"At line {at.lineno}: {at.line}" for at in traceback.StackSummary.extract(own[-1:])]


def shorten_stops() -> None:
    """In IPython, answer a stop in our code with two lines, unless the user has a handler."""
    shell = getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()
    if shell is not None and not shell.custom_exceptions:
        shell.set_custom_exc((KeyboardInterrupt,), _show_stop)


def _show_stop(
    shell: Any, kind: type, stop: Any, trace: TracebackType, tb_offset: Any = None
) -> None:
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_tb(trace))
    if any(module.startswith("subwordlab.") for module in modules):
        lines = ["Stopped. Run the cell again when you want to go on.", *_users_line(trace)]
        stop._render_traceback_ = lambda: lines
    shell.showtraceback((kind, stop, trace), tb_offset=tb_offset)


def suggest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or lists them all."""
    names = list(known)
    nearest = get_close_matches(name, names, n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names)}."
