"""Any line of a huge text file, without reading the lines before it."""

import codecs
import operator
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import xxhash

from subwordlab.chores.notes import LabError, progress
from subwordlab.chores.workspace import (
    StrPath,
    atomic_path,
    display_path,
    refuse_pointer,
    scratch_for,
    unreadable,
    workspace,
)
from subwordlab.reading.files import guess_encoding, is_text, signature_of
from subwordlab.reading.options import BATCH_SIZE, DOCUMENT_CHARACTERS, known_encoding


class LineIndex(Sequence[str]):
    """The lines of a text file, by number: `len(lines)`, `lines[i]`, `lines[a:b]`.

    One pass finds the byte offset of each line. The offsets are saved in the workspace, in 4 bytes
    a line (8 for a file of 4 GiB or more), and memory-mapped. They are found again when the file
    changes. A line comes without its line end, and a blank line keeps its number. A PyTorch
    `DataLoader` takes a `LineIndex` as it is, with any number of workers.
    """

    def __init__(self, path: StrPath, *, encoding: str = "utf-8") -> None:
        self._path = Path(path).expanduser().absolute()
        self._encoding = known_encoding(encoding)
        self._folder = scratch_for(workspace()) / "line_index"
        self._mapped: tuple[str, np.ndarray] | None = None
        len(self)

    @property
    def offsets(self) -> np.ndarray:
        """The byte at which each line starts, and then the file's size."""
        with self._opened() as (_, offsets):
            return offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        with self._opened() as (file, offsets):
            numbers = range(len(offsets) - 1)
            if isinstance(index, slice):
                return [self._line(file, offsets, number) for number in numbers[index]]
            if not -len(numbers) <= operator.index(index) < len(numbers):
                raise IndexError(f"There is no line {index}: the file has {len(numbers):,}.")
            return self._line(file, offsets, numbers[index])

    def __repr__(self) -> str:
        return f"<LineIndex of {display_path(self._path)}: {len(self):,} lines>"

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_mapped": None}  # a worker maps the same file, and copies nothing

    @contextmanager
    def _opened(self) -> Iterator[tuple[BinaryIO, np.ndarray]]:
        """Open the file for each use, so that threads and processes never share a position."""
        try:
            file = self._path.open("rb")
        except OSError as error:
            raise unreadable(display_path(self._path), error) from error
        with file:
            stat = os.fstat(file.fileno())
            version = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
            if self._mapped is None or self._mapped[0] != version:
                self._mapped = version, self._load(file, stat.st_size, version)
            yield file, self._mapped[1]

    def _load(self, file: BinaryIO, size: int, version: str) -> np.ndarray:
        self._check(file.read(65_536))
        kind = np.dtype("<u4" if size < 2**32 else "<u8")
        name = xxhash.xxh3_64_hexdigest(os.fsencode(self._path))
        saved = self._folder / f"{name}-{xxhash.xxh3_64_hexdigest(version.encode())}.offsets"
        with suppress(OSError, ValueError):  # missing or cut short: it is built again
            if (offsets := np.memmap(saved, kind, "r"))[-1] == size:
                return offsets
        with atomic_path(saved) as partial, partial.open("wb") as out:
            for starts in _line_starts(file, size):
                out.write(np.asarray(starts, kind).tobytes())
        for older in set(self._folder.glob(f"{name}-*.offsets")) - {saved}:
            with suppress(OSError):
                older.unlink()
        return np.memmap(saved, kind, "r")

    def _check(self, head: bytes) -> None:
        refuse_pointer(head, display_path(self._path))
        wide = guess_encoding(head).startswith(("utf-16", "utf-32"))
        wide = wide or not "\n\n".encode(self._encoding).endswith(b"\n\n")
        only_cr = b"\r" in head.rstrip(b"\r") and b"\n" not in head
        if signature_of(head) or wide or only_cr or not is_text(head, self._encoding):
            raise LabError(
                f"Cannot index {display_path(self._path)}: it must be uncompressed text with LF or "
                "CRLF line ends, and not UTF-16. Make it with: subwordlab sentences FILE > NEW"
            )

    def _line(self, file: BinaryIO, offsets: np.ndarray, number: int) -> str:
        start, end = int(offsets[number]), int(offsets[number + 1])
        if end - start > 4 * DOCUMENT_CHARACTERS:
            raise LabError(
                f"Cannot index {display_path(self._path)}: line {number + 1:,} has "
                f"{end - start:,} bytes. For short lines, run: subwordlab sentences FILE > NEW"
            )
        file.seek(start)
        try:
            return file.read(end - start).decode(self._encoding).rstrip("\r\n")
        except UnicodeDecodeError:
            raise LabError(
                f"Cannot decode {display_path(self._path)}, line {number + 1:,}, as "
                f"{self._encoding}. Mend the line, or give LineIndex the file's encoding=."
            ) from None


def _line_starts(file: BinaryIO, size: int) -> Iterator[list[int] | np.ndarray]:
    """Yield arrays of offsets: each line's start, and at last `size`."""
    file.seek(0)
    position = latest = 3 if file.read(3) == codecs.BOM_UTF8 else 0
    file.seek(position)
    yield [position]
    with progress("Indexing lines", total=size, unit="B") as bar:
        while block := file.read(min(BATCH_SIZE, size - position)):
            starts = np.flatnonzero(np.frombuffer(block, np.uint8) == ord("\n")) + (position + 1)
            yield starts
            latest = int(starts[-1]) if len(starts) else latest
            position += len(block)
            bar.update(len(block))
    if latest != size:  # the last line has no line end
        yield [size]
