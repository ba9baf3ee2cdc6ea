"""From names, paths, folders and globs to a list of files."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from subwordlab._base import (
    CORPUS_NAMES,
    MANUAL,
    LabError,
    StrPath,
    is_workspace,
    kind_of,
    unreadable,
    workspace,
)
from subwordlab.corpus.reading._reading import Account

# A name, a path or a list of them; a Dataset, a DataFrame or another table; or any iterable.
Corpus: TypeAlias = Any

_METADATA = re.compile(r"\..+|__macosx|thumbs\.db|desktop\.ini|~\$.*|_success|icon\r", re.I)
_PAPERWORK = re.compile(  # with a language, as in README_ko.md or LICENSE.zh-CN.txt
    r"(readme|licen[cs]e|copying)(([._-][a-z]{2,3}([_-][a-z]{2,4})?)?\.(txt|md|rst))?", re.I
)
_RUN_FILE = re.compile(
    r".*_vocab_\d+(\.\d+)?\.(json|model|vocab\.txt|record\..*)|.*_heldout_\w{8}\.jsonl|report\.html"
    r"|(tokenizer|tokenizer_config|extension|encoding)\.json|ranks\.tiktoken"
)
_CODE = re.compile(r"\.(py|[jt]sx?|java|kt|c|cc|cpp|h|cs|go|rs|rb|php|swift)")
_OURS = "workspace or run file"
_FILE_NAME = re.compile(
    r".*\.(txt|text|csv|tsv|jsonl?|ndjson|parquet|gz|bz2|xz|zst|zip|tar|tgz)", re.I
)


class File(NamedTuple):
    path: Path
    named: bool  # the user asked for this very file
    among_code: bool = False  # its folder or glob also gave source code


class Sources(list[StrPath | File]):
    """A list known to hold names and paths, such as a command's arguments: never documents."""


def left_out(parts: Iterable[str]) -> str | None:
    """Say why a file that came inside a folder or an archive is no part of the corpus."""
    names = [part for part in parts if part not in (".", "..")]
    if any(_METADATA.fullmatch(name) for name in names):
        return "hidden or metadata file"
    return "README or licence file" if names and _PAPERWORK.fullmatch(names[-1]) else None


def as_sources(source: Corpus) -> Sources | None:
    """Return the names and paths that `source` consists of, or None if it is text in memory."""
    if isinstance(source, Sources):
        return source
    if isinstance(source, str | os.PathLike):
        return Sources([source])
    if not isinstance(source, list | tuple | set | frozenset) or not source:
        return None
    if not all(isinstance(item, str | os.PathLike) for item in source):
        return None
    items = sorted(source, key=str) if isinstance(source, set | frozenset) else source
    if any(isinstance(item, os.PathLike) for item in items) or all(map(_names_files, items)):
        return Sources(items)
    # One misspelt path must not turn a list of paths into a corpus of a few words.
    few = items if len(items) <= 100 else []
    could_be_paths = all(_names_files(item) or re.fullmatch(r"[!-~]+", item) for item in few)
    if any(map(_is_file, few)) or (could_be_paths and set(CORPUS_NAMES) & set(few)):
        return Sources(items)
    return None


def _is_file(text: str) -> bool:
    return "." in text and os.path.isfile(text)  # noqa: PTH113 (it takes any string)


def _names_files(text: str) -> bool:
    if "\n" in text or len(text) > 1000:
        return False
    return bool(
        text in CORPUS_NAMES
        or _FILE_NAME.fullmatch(text)
        or re.fullmatch(r"[a-z_]+wiki|[\w.:~*-]*([/\\][\w.*-]*)+|\*\S*\w", text, re.ASCII)
        or os.path.exists(text)  # noqa: PTH110
    )


def find_files(sources: Sources, account: Account) -> list[File]:
    """List the files in order, each once."""
    found: dict[str, File] = {}
    for source in sources:
        try:
            files = list(_expand(source, account, alone=len(sources) == 1))
            if any(_CODE.fullmatch(file.path.suffix) for file in files):
                files = [file._replace(among_code=True) for file in files]
            for file in files:
                real = os.path.realpath(file.path)
                account.skip("repeated file", real in found)
                found.setdefault(real, file)
        except OSError as error:
            raise unreadable(error.filename or source, error) from error
    return list(found.values())


def _expand(source: StrPath | File, account: Account, *, alone: bool) -> Iterator[File]:
    if isinstance(source, File):
        yield source
        return
    text = os.path.expanduser(os.fsdecode(source))  # noqa: PTH111
    path = Path(text)
    if not os.path.exists(text):  # noqa: PTH110
        yield from _matched(text, account)
    elif not alone and (_is_workspace(path) or kind_of(path) or _is_run_file(path)):
        # A shell has expanded a glob.
        account.skip(_OURS)
    elif path.is_dir():
        yield from _walk(path, account, set())
    else:
        yield File(path, True)


def _matched(pattern: str, account: Account) -> Iterator[File]:
    """Yield a glob's files. Of our own folders, it enters only those that it spells out."""
    spelt = len(list(takewhile(lambda part: not glob.has_magic(part), Path(pattern).parts)))
    is_ours = cache(_is_our_folder)
    for match in _matches(pattern):
        swept = [place for place in (match, *match.parents) if len(place.parts) > spelt]
        if any(map(is_ours, swept)) or _is_run_file(match):
            account.skip(_OURS)
        elif match.is_dir():
            if "**" not in pattern or pattern.endswith(("/", os.sep)):  # else its files match too
                yield from _walk(match, account, set())
        elif "__MACOSX" in match.parts:
            account.skip("hidden or metadata file")
        else:
            yield File(match, False)


def _matches(text: str) -> list[Path]:
    could_be_path = "\n" not in text and "\0" not in text and 0 < len(text) < 1000
    if could_be_path and (matches := glob.glob(text, recursive=True)):  # noqa: PTH207
        return sorted(map(Path, matches), key=lambda path: path.parts)
    if re.match(r"\w+://", text):
        remedy = "Download the file first, then give its path."
    elif could_be_path and (near := get_close_matches(text, _neighbours(text), 1, 0.8)):
        remedy = f"Did you mean {near[0]!r}?"
    else:
        remedy = (
            f"Give a file, a folder, a glob or one of: {', '.join(CORPUS_NAMES)}. "
            "In Python, text itself goes in a list; iter(texts) is never taken for paths."
        )
    raise LabError(f"No file matches {text[:200]!r}. {remedy}")


def _neighbours(text: str) -> list[str]:
    try:
        return [*CORPUS_NAMES, *map(str, Path(text).parent.iterdir())]
    except (OSError, ValueError):
        return list(CORPUS_NAMES)


def _walk(folder: Path, account: Account, visited: set[Path]) -> Iterator[File]:
    if folder.resolve() in visited:  # a link can lead back up
        return
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir(), key=lambda path: path.name):
        if reason := left_out([path.name]):
            account.skip(reason)
        elif _is_our_folder(path) or _is_run_file(path):
            account.skip(_OURS)
        elif path.is_dir():
            yield from _walk(path, account, visited)
        elif path.is_file() or not path.exists():  # a broken link is reported when it is opened
            yield File(path, False)
        else:
            account.skip("link or special file")


def _is_workspace(path: Path) -> bool:
    return path.is_dir() and (is_workspace(path) or path.resolve() == workspace().resolve())


def _is_our_folder(path: Path) -> bool:
    return path.is_dir() and bool(path.name == MANUAL or _is_workspace(path) or kind_of(path))


def _is_run_file(path: Path) -> bool:
    return bool(_RUN_FILE.fullmatch(path.name) and kind_of(path.parent))
