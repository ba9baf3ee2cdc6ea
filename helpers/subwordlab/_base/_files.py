"""Reading and writing files safely, and finding the ones that ship with the package."""

import errno
import os
import secrets
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from subwordlab._base._errors import LabError

StrPath = str | os.PathLike[str]


def shipped(folder: str) -> Path:
    """Return `data`, `docs` or `labs`: inside the package in a wheel, beside it in a clone."""
    package = Path(__file__).resolve().parents[1]
    packed = package / f"_{folder}"
    return packed if packed.is_dir() else package.parents[1] / folder


def short_names(paths: Collection[str]) -> dict[str, str]:
    """Name each path by as few of its last parts as tell them apart, so no page says where it is.

    >>> short_names(["/home/me/en/a.txt", "/home/me/ko/a.txt"])["/home/me/en/a.txt"]
    'en/a.txt'
    """
    for depth in range(1, 100):
        names = {path: Path(*Path(path).parts[-depth:]).as_posix() for path in paths}
        if len(set(names.values())) == len(names):
            break
    return names


def numbered(path: Path, suffix: str) -> Path:
    """Return the first free name to keep an earlier result under, such as `report.1.html`."""
    names = (Path(f"{str(path).removesuffix(suffix)}.{number}{suffix}") for number in count(1))
    return next(name for name in names if not name.exists())


def unreadable(path: object, error: OSError) -> LabError:
    return LabError(
        f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions."
    )


def refuse_pointer(content: bytes, path: object) -> None:
    """Refuse the few lines that a clone holds in place of a large file."""
    if content.startswith(b"version https://git-lfs.github.com/spec/"):
        raise LabError(
            f"{path} is a Git LFS pointer, not the file itself. "
            "Run `git lfs pull` in its repository, or download the real file."
        )


def read_file(path: StrPath) -> bytes:
    """Return the content of a user's file that is small enough to hold."""
    try:
        content = Path(path).expanduser().read_bytes()
    except OSError as error:
        raise unreadable(path, error) from error
    refuse_pointer(content, path)
    return content


@contextmanager
def writing_to(place: StrPath) -> Iterator[None]:
    """Turn a failure to write at `place` into a message with its remedy."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise LabError(
                f"Cannot write to {place}: the disk is full. "
                "Free some space or choose another folder. Earlier results are intact."
            ) from error
        raise LabError(
            f"Cannot write to {place}: {error.strerror or error}. "
            "Choose a folder that you may write to."
        ) from error


@contextmanager
def atomic_path(target: StrPath) -> Iterator[Path]:
    """Yield a temporary path that takes the name `target` only once it is written whole."""
    final = Path(target)
    partial = final.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with writing_to(final):
            final.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            partial.replace(final)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_text(target: StrPath, text: str) -> Path:
    """Write UTF-8 text with LF line ends, all of it or none."""
    with atomic_path(target) as partial:
        partial.write_bytes(text.encode("utf-8"))
    return Path(target)
