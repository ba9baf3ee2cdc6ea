"""Notes: what we tell the user beside a result.

Notes go to the logger `subwordlab`. `note` tells of progress; `warn` tells what was chosen for the
user, left out or replaced.
"""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from subwordlab._base._errors import printable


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
