"""The one error that a user's mistake raises, and how it and a stop look in a notebook."""

import io
import logging
import os
import re
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType, TracebackType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tqdm import tqdm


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


def stop_gently() -> None:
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


# Notes: what we tell the user beside a result.
#
# Notes go to the logger `subwordlab`. `note` tells of progress; `warn` tells what was chosen for
# the user, left out or replaced.


def in_notebook() -> bool:
    """Say whether this process is a Jupyter kernel."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def in_book() -> bool:
    """Say whether this kernel's output goes into a static page, where no widget can answer."""
    return os.environ.get("SUBWORDLAB_STATIC") == "1"


class _Printer(logging.Handler):
    """Prints on standard error, except in a notebook, which would paint that red like a fault."""

    def emit(self, record: logging.LogRecord) -> None:
        stream = sys.stdout if in_notebook() else sys.stderr
        if stream is None:
            return
        encoding = getattr(stream, "encoding", None) or "utf-8"
        safe = printable(self.format(record)).encode(encoding, "backslashreplace").decode(encoding)
        if "tqdm" in sys.modules and not in_notebook():
            sys.modules["tqdm"].tqdm.write(safe, file=stream)
        else:
            print(safe, file=stream, flush=True)


logger = logging.getLogger("subwordlab")
logger.addHandler(_Printer(logging.INFO))
logger.setLevel(logger.level or logging.INFO)
logger.propagate = False  # or a program that sets up logging would show each note twice
note, warn = logger.info, logger.warning


@contextmanager
def only_notes(wanted: Callable[[logging.LogRecord], bool]) -> Iterator[None]:
    """Hold back the other notes, while work is done that would repeat them."""
    logger.addFilter(wanted)
    try:
        yield
    finally:
        logger.removeFilter(wanted)


# Progress bars.


class _OutputLine(io.TextIOBase):
    """One output of a notebook's cell, on which tqdm draws as on a terminal's line.

    tqdm's own notebook bar is a widget, which a reopened notebook shows as an error.
    """

    _handle: Any = None

    def write(self, text: str) -> int:
        from IPython.display import display

        if text.startswith("\r") and text != "\r":
            line = {"text/plain": text.strip()}
            if self._handle is None:
                self._handle = display(line, raw=True, display_id=True)
            else:
                self._handle.update(line, raw=True)
        return len(text)


def progress(description: str, *, total: float | None = None, unit: str = "it") -> "tqdm":
    """Return a tqdm bar that shows after a moment, and only where someone is watching."""
    from tqdm import tqdm

    watched = in_notebook() or (sys.stderr is not None and sys.stderr.isatty())
    place = {"file": _OutputLine(), "position": 0, "ascii": False} if in_notebook() else {}
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        leave=False,
        delay=0.5,
        disable=in_book() or not watched,
        **place,
    )


# Checks of what users give, each with a message that names the remedy.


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
