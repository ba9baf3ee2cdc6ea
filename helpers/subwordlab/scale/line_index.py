"""Any line of a huge text file, without reading the lines before it."""

import codecs
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from xxhash import xxh3_64_hexdigest

from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import (
    StrPath,
    atomic_path,
    display_path,
    refuse_pointer,
    scratch_for,
    workspace,
)

BLOCK_BYTES = 2_000_000
# How gzip, bz2, xz, zstd, zip, parquet and UTF-16 begin.
_OTHER_FORMAT = re.compile(
    rb"\x1f\x8b|BZh\d|\xfd7zXZ|\(\xb5/\xfd|PK\x03|PAR1\x15|\xff\xfe|\xfe\xff"
)


class LineIndex(Sequence[str]):
    """The lines of a text file, by number: `len(lines)`, `lines[i]`, `lines[a:b]`.

    One pass finds the byte offset of each line. The offsets are saved in the workspace, in 4 bytes
    a line (8 for a file of 4 GiB or more), and memory-mapped. They are found again when the file
    changes. A line comes without its line end, and a blank line keeps its number. A PyTorch
    `DataLoader` takes a `LineIndex` as it is, with any number of workers.
    """

    def __init__(self, path: StrPath, *, encoding: str = "utf-8") -> None:
        self._path, self._encoding = Path(path).expanduser().absolute(), encoding
        self._folder = scratch_for(workspace()) / "line_index"
        self._version = ""
        len(self)  # index it now

    @property
    def offsets(self) -> np.ndarray:
        """The byte at which each line starts, and then the file's size."""
        stat = self._path.stat()
        version = f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
        if version != self._version:
            self._offsets = self._load(stat.st_size, version)
            self._version = version
        return self._offsets

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        offsets = self.offsets
        number = range(len(offsets) - 1)[index]  # a range knows negative indices and slices
        if isinstance(number, range):
            return [self[each] for each in number]
        start, end = offsets[number : number + 2].tolist()
        # Open the file each time, so that threads and processes never share a position.
        with self._path.open("rb") as file:
            file.seek(start)
            line = file.read(end - start)
        try:
            return line.decode(self._encoding).rstrip("\r\n")
        except UnicodeDecodeError:
            raise LabError(
                f"Cannot decode {display_path(self._path)}, line {number + 1:,}, as "
                f"{self._encoding}. Mend the line, or give LineIndex the file's encoding=."
            ) from None

    def __repr__(self) -> str:
        return f"<LineIndex of {display_path(self._path)}: {len(self):,} lines>"

    def __getstate__(self) -> dict[str, Any]:
        """A worker maps the same file of offsets, and copies nothing."""
        return vars(self) | {"_version": "", "_offsets": None}

    def _load(self, size: int, version: str) -> np.ndarray:
        dtype = "<u4" if size < 2**32 else "<u8"
        name = xxh3_64_hexdigest(os.fsencode(self._path))
        saved = self._folder / f"{name}-{xxh3_64_hexdigest(version.encode())}.offsets"
        with suppress(OSError, ValueError):  # missing or cut short: it is built again
            offsets = np.memmap(saved, dtype, "r")
            if offsets[-1] == size:
                return offsets
        with self._path.open("rb") as file, atomic_path(saved) as partial:
            head = file.read(65_536)
            self._check(head)
            position = file.seek(3 if head.startswith(codecs.BOM_UTF8) else 0)
            with partial.open("wb") as out:
                np.array(position, dtype).tofile(out)
                while block := file.read(min(BLOCK_BYTES, size - position)):
                    is_end = np.frombuffer(block, np.uint8) == ord("\n")
                    is_end[-1] |= position + len(block) == size  # the last line needs no line end
                    (np.flatnonzero(is_end) + position + 1).astype(dtype).tofile(out)
                    position += len(block)
        for older in set(self._folder.glob(f"{name}-*.offsets")) - {saved}:
            with suppress(OSError):  # Windows cannot delete a file that is mapped
                older.unlink()
        return np.memmap(saved, dtype, "r")

    def _check(self, head: bytes) -> None:
        """Know other formats by their first bytes, or by more NULs than a stray few."""
        refuse_pointer(head, self._path)
        only_cr = b"\r" in head.rstrip(b"\r") and b"\n" not in head
        if _OTHER_FORMAT.match(head) or only_cr or head.count(0) > 1 + len(head) // 100:
            raise LabError(
                f"Cannot index {display_path(self._path)}: it must be uncompressed text with LF or "
                "CRLF line ends, and not UTF-16. Make it with: subwordlab sentences FILE > NEW"
            )
