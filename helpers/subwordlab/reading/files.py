"""Open a file through its layers of compression and archiving, as streams. Nothing is unpacked."""

import bz2
import codecs
import glob
import gzip
import io
import lzma
import os
import re
import stat
import tarfile
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
from itertools import chain, takewhile
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Protocol, Self, TypeAlias

from subwordlab.chores.languages import CORPUS_NAMES
from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import (
    MANUAL,
    StrPath,
    display_path,
    is_workspace,
    kind_of,
    refuse_pointer,
    unreadable,
    workspace,
)
from subwordlab.pipeline import JOINERS
from subwordlab.reading.options import (
    ARCHIVE_DEPTH,
    BATCH_SIZE,
    EXPANSION_ALLOWANCE,
    EXPANSION_RATIO,
    HELD_BYTES,
    LINE_CHARACTERS,
    PASSAGE_CHARACTERS,
    Account,
    Columns,
    Reading,
    Table,
)

_HEAD_BYTES = 65_536
_SIGNATURES = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh\d(?:1AY&SY|\x17rE8P))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18)|(?P<zip>PK\x03\x04|PK\x05\x06)"
    rb"|(?P<parquet>PAR1\x15)|(?P<arrow>\xff{4}...\0\x10\0\0\0)"
    rb"|(?P<tar>.{257}ustar(?:\0|  \0))",
    re.DOTALL,
)
_PACKED = re.compile(r"\.(gz|gzip|bz2|xz|zst|zstd)$", re.I)
_OFFICE = {".xlsx", ".xlsm", ".ods", ".docx", ".odt", ".pptx", ".hwpx", ".epub", ".npz", ".pt"}


def signature_of(head: bytes) -> str | None:
    """Name the packed format that starts with these bytes."""
    match = _SIGNATURES.match(head)
    return match.lastgroup if match else None


def damaged(label: str, cause: object) -> LabError:
    detail = str(cause).strip().split("\n")[0].rstrip(".")[:150]
    return LabError(
        f"A file is damaged or cut short: {label} ({detail}). Download or copy it again."
    )


@contextmanager
def _unpacking(label: str) -> Iterator[None]:
    try:
        yield
    except NotImplementedError as error:
        raise LabError(f"Cannot unpack {label}: {error}. Unpack it with another tool.") from error
    except (
        *(OSError, EOFError, ValueError),
        *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
    ) as error:
        raise damaged(label, error) from error


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class _DiskFile(io.FileIO):
    """A file that knows how far it has expanded, at each depth of packing."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.consumed = 0
        self.expanded: Counter[int] = Counter()

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        self.consumed += len(data)
        return data

    def charge(self, label: str, depth: int, size: int) -> None:
        self.expanded[depth] += size
        allowed = EXPANSION_ALLOWANCE + EXPANSION_RATIO * self.consumed
        if self.expanded[depth] > allowed:
            raise LabError(
                f"An archive expands too far: {label} grows over {EXPANSION_RATIO} times, "
                "which real text does not. If you trust it, unpack it yourself and read that."
            )


class Stream(io.RawIOBase):
    """Bytes whose start can be looked at first, and whose faults are told in plain words."""

    def __init__(self, inner: Readable, label: str, disk: _DiskFile, depth: int) -> None:
        self._inner, self._label, self.disk, self.depth = inner, label, disk, depth
        self._ahead = b""
        self.head = self.peek(_HEAD_BYTES)

    def readable(self) -> bool:
        return True

    def peek(self, size: int) -> bytes:
        """Return the next `size` bytes, and leave them to be read."""
        data = self.read(size)
        self._ahead = data + self._ahead
        return data

    def read(self, size: int = -1, /) -> bytes:
        """Return `size` bytes, or fewer only at the end."""
        assert size >= 0, "a stream is never read whole"
        parts, self._ahead = [self._ahead[:size]], self._ahead[size:]
        size -= len(parts[0])
        with _unpacking(self._label):
            while size and (data := self._inner.read(min(size, BATCH_SIZE))):
                self.disk.charge(self._label, self.depth, len(data))
                parts.append(data)
                size -= len(data)
        return b"".join(parts)


@dataclass(frozen=True)
class Member:
    """A file on disk, or inside an archive."""

    label: str
    name: str  # without the suffixes of the compression that is already undone
    stream: Stream
    named: bool  # the user asked for this very file

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def signature(self) -> str | None:
        return signature_of(self.stream.head)

    def inside(self, inner: Readable, **changes: Any) -> "Member":
        """Return what one more layer of packing holds."""
        label, depth = changes.get("label", self.label), self.stream.depth + 1
        if depth > ARCHIVE_DEPTH:
            raise LabError(
                f"Archives are nested too deep: {label} is under more than "
                f"{ARCHIVE_DEPTH} layers. Unpack the outer ones yourself."
            )
        return replace(self, stream=Stream(inner, label, self.stream.disk, depth), **changes)

    def seekable(self) -> io.FileIO | io.BytesIO:
        """Return the content for a format that keeps its index at the end."""
        if self.stream.depth == 0 and self.stream.disk.seekable():
            return self.stream.disk
        content = io.BytesIO()
        while data := self.stream.read(BATCH_SIZE):
            content.write(data)
            if content.tell() > HELD_BYTES:
                raise LabError(
                    f"Cannot unpack {self.label}: its format cannot be streamed, and it has over "
                    f"{HELD_BYTES:,} bytes. Take it out of the archive, and read that."
                )
        return content


def members(file: "File", account: Account) -> Iterator[Member]:
    """Yield the file itself or, from an archive, each real file in it."""
    path, named = file.path, file.named
    label = display_path(path)
    try:
        disk = _DiskFile(path)
    except OSError as error:
        raise unreadable(label, error) from error
    with disk:
        yield from _unpacked(Member(label, path.name, Stream(disk, label, disk, 0), named), account)


def _unpacked(member: Member, account: Account) -> Iterator[Member]:
    refuse_pointer(member.stream.head, member.label)
    kind = member.signature  # a name can lie: browsers decompress a download and keep its .gz
    if kind in ("gz", "bz2", "xz", "zst"):
        inner = _decompressor(kind, member.stream)
        yield from _unpacked(member.inside(inner, name=_PACKED.sub("", member.name)), account)
    elif kind == "tar" or member.suffix == ".tar":
        for inside in _from_tar(member, account):
            yield from _unpacked(inside, account)
    elif (kind == "zip" and member.suffix not in _OFFICE) or member.suffix == ".zip":
        for inside in _from_zip(member, account):
            yield from _unpacked(inside, account)
    elif (_PACKED.search(member.name) or member.suffix == ".tgz") and len(member.stream.head) < 10:
        raise damaged(member.label, "too short for a compressed file")
    else:
        yield replace(member, name=_PACKED.sub("", member.name))


def _decompressor(kind: str, stream: Any) -> Readable:
    if kind == "zst":  # the zstandard package takes a truncated file for a whole one
        import pyarrow as pa

        return pa.CompressedInputStream(pa.PythonFile(stream, mode="r"), "zstd")
    if kind == "gz":
        return gzip.GzipFile(fileobj=stream, mode="rb")
    return bz2.BZ2File(stream) if kind == "bz2" else lzma.LZMAFile(stream)


def _is_wanted(name: str, regular: bool, account: Account) -> bool:
    reason = left_out(re.split(r"[/\\]", name)) or (None if regular else "link or special file")
    if reason:
        account.skip(reason)
    return not reason


def _from_zip(archive: Member, account: Account) -> Iterator[Member]:
    with _unpacking(archive.label):
        opened = zipfile.ZipFile(archive.seekable())
    for info in sorted(opened.infolist(), key=lambda info: info.filename.split("/")):
        name, regular = info.filename, not stat.S_ISLNK(info.external_attr >> 16)
        if name.endswith("/") or not _is_wanted(name, regular, account):
            continue
        label = f"{name} in {archive.label}"
        if info.flag_bits & 1:
            raise LabError(f"Cannot unpack {label}: it has a password. Unpack it yourself.")
        with _unpacking(label):
            inner = opened.open(info)
        yield archive.inside(inner, label=label, name=name, named=False)


class _WholeHeader(tarfile.TarInfo):
    """tarfile takes a missing or broken header for the end of the archive. This does not."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            raise tarfile.ReadError(str(error)) from error


def _from_tar(archive: Member, account: Account) -> Iterator[Member]:
    stream: Any = archive.stream
    with _unpacking(archive.label):
        opened: Any = tarfile.open(  # noqa: SIM115 (it holds nothing but our stream)
            fileobj=stream, mode="r|", bufsize=_HEAD_BYTES, tarinfo=_WholeHeader, encoding="utf-8"
        )
    while True:
        with _unpacking(archive.label):
            info = opened.next()
        opened.members.clear()
        if info is None:
            break
        if not info.isdir() and _is_wanted(info.name, info.isfile(), account):
            label, inner = f"{info.name} in {archive.label}", opened.extractfile(info)
            yield archive.inside(inner, label=label, name=info.name, named=False)
    while stream.read(BATCH_SIZE):  # a compressed file's checksum comes last
        pass


# From bytes to text; and from plain text to lines or passages.


# Stands for bytes that did not decode, until their document is skipped. No real text has it.
BAD_BYTES = "\udfff\udffe"
_MARK = "subwordlab.mark"
codecs.register_error(_MARK, lambda error: (BAD_BYTES, getattr(error, "end", 0)))

_MARKED = ("utf-8-sig", "utf-16", "utf-32")  # chardet's names for text with a byte-order mark
_OTHER_FORMATS = (
    b"%PDF-",
    b"{\\rtf",
    b"PK\x03\x04",
    b"\x89PNG",
    b"\xff\xd8\xff",
    b"GIF8",
    b"\x93NUMPY",
)
_SAMPLE_BYTES = 16_384


def guess_encoding(start: bytes) -> str:
    """Ask chardet. If the file could be UTF-8, show it only the words that are not ASCII.

    Among much English it misses a little Korean, and it takes a stray NUL for UTF-16.
    """
    if start.isascii() and b"\0" not in start:
        return "utf-8"
    import chardet

    if is_text(start, "utf-8"):
        words = start.replace(b"\0", b"").split()
        start = b" ".join(word for word in words if not word.isascii())
    guess = (chardet.detect(start[:_SAMPLE_BYTES])["encoding"] or "ascii").lower()
    return {"euc-kr": "cp949", "ascii": "utf-8"}.get(guess, guess)


def is_text(head: bytes, encoding: str) -> bool:
    """Say whether a file is text, which may have a stray NUL but has not many."""
    text = head.decode(encoding, "replace").rstrip("\0") if b"\0" in head else ""
    faults = text.count("\0") + text.count("\ufffd")
    return not head.startswith(_OTHER_FORMATS) and faults <= 1 + len(text) // 100


def text_blocks(member: Member, reading: Reading) -> Iterator[str] | None:
    """Return the text in non-empty blocks, or None if the file is not text."""
    head, asked = member.stream.head, reading.encoding
    guess = guess_encoding(member.stream.peek(2 * BATCH_SIZE) if head.isascii() else head)
    if guess in _MARKED or (guess.startswith(asked or "utf") and guess != "utf-7"):
        encoding = guess
    elif asked:  # Python refuses "utf-16" with no mark, and Windows means little-endian by it
        encoding = f"{asked}-le" if asked in _MARKED else asked
    else:
        encoding = "cp949" if guess == "cp949" else "utf-8"
    if not is_text(head, encoding):
        return None
    if not asked and encoding not in ("utf-8", *_MARKED):
        reading.say(encoding, f"Reading {member.label} as {encoding}; --encoding names another.")
    elif guess == "utf-8" and not encoding.startswith("utf") and not head.isascii():
        reading.say(
            "utf-8",
            f"{member.label} looks like UTF-8, but is read as {encoding}, as asked. "
            "If its text is garbled, leave out the encoding.",
        )
    return _blocks(member, encoding, guess, reading)


def _blocks(member: Member, encoding: str, guess: str, reading: Reading) -> Iterator[str]:
    file, line = io.TextIOWrapper(member.stream, encoding, _MARK, ""), 1  # type: ignore[type-var]
    while text := file.read(BATCH_SIZE):
        if reading.bad_bytes == "error" and (at := text.find(BAD_BYTES[0])) >= 0:
            line += text.count("\n", 0, at)
            other = f" (it may be {guess})" if guess != encoding else ""
            raise LabError(
                f"Cannot decode {member.label}, line {line:,}, as {encoding}. If the file has "
                f"another encoding{other}, name it with --encoding (encoding= in Python). If it "
                "has a few bad bytes, --bad-bytes skip (bad_bytes='skip') leaves out their "
                "documents and counts them."
            )
        line += text.count("\n")
        yield text


def with_lf(blocks: Iterable[str]) -> Iterator[str]:
    """Turn CRLF and CR into LF, also where one block ends between the two."""
    decoder = io.IncrementalNewlineDecoder(None, translate=True)
    for block in chain(blocks, [""]):
        if text := decoder.decode(block, final=not block):
            yield text


def plain_table(
    label: str,
    blocks: Iterator[str],
    reading: Reading,
    *,
    is_code: bool = False,
    markup: re.Pattern[str] | None = None,
) -> Table:
    """Lines that match `markup` are left out."""
    exact = bool(reading.whole_files and reading.exact)

    def kept_lines() -> Iterator[list[str]]:
        text = chain(blocks, ["\n"]) if exact else with_lf(blocks)  # `_passages` takes it off again
        for lines in _lines(text, reading.account):
            kept = [line for line in lines if not markup.match(line)] if markup else lines
            reading.account.skip("markup line", len(lines) - len(kept))
            yield kept

    def batches(_: list[str] | None) -> Iterator[Columns]:
        documents = kept_lines()
        if reading.whole_files:
            documents = _passages(documents, exact, reading.prose_by_line and not is_code)
        return ({"text": texts} for texts in documents)

    return Table(label, ["text"], batches, plain=True, valid_unicode=reading.bad_bytes == "error")


def _passages(batches: Iterator[list[str]], exact: bool, by_line: bool) -> Iterator[list[str]]:
    """Join lines, with their ends. A long file comes in parts, so that some can be held out.

    `by_line` starts a part at every line but a blank or an indented one.
    """
    passage: list[str] = []
    size = 0
    for lines in batches:
        done = []
        for line in lines:
            if size >= PASSAGE_CHARACTERS or (by_line and size and line[:1].strip()):
                done.append("".join(passage))
                passage, size = [], 0
            passage.append(f"{line}\n")
            size += len(line) + 1
        yield done
    if last := "".join(passage)[: -1 if exact else None]:
        yield [last]


def _lines(blocks: Iterator[str], account: Account) -> Iterator[list[str]]:
    """Only LF ends a line: U+2028 and U+0085 do not. A very long line comes in pieces."""
    rest = ""
    for block in blocks:
        lines = block.split("\n")
        lines[0] = rest + lines[0]
        if max(map(len, lines)) > LINE_CHARACTERS:
            whole = len(lines)
            lines = [piece for line in lines for piece in _pieces(line)]
            account.repair("cut in a very long line", len(lines) - whole)
        rest = lines.pop()
        yield lines
    if rest:
        yield [rest]


def _pieces(line: str) -> Iterator[str]:
    start, most = 0, LINE_CHARACTERS
    while len(line) - start > most:
        end = line.rfind(" ", start + most // 2, start + most + 1)
        if end > start:  # the space becomes a line break
            yield line[start:end]
            start = end + 1
        else:
            places = range(start + most, max(start, start + most - 100), -1)
            end = next((at for at in places if _may_cut(line[at - 1], line[at])), start + most)
            yield line[start:end]
            start = end
    yield line[start:]


def _may_cut(before: str, after: str) -> bool:
    """Keep marks, joiners and conjuncts with their letters."""
    joined = before in JOINERS or after in JOINERS or before + after == BAD_BYTES
    is_virama = unicodedata.combining(before) == 9
    return not (joined or is_virama or unicodedata.category(after).startswith("M"))


# From names, paths, folders and globs to a list of files.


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
    """List the files in order, each once, by paths that hold in any current folder."""
    found: dict[str, File] = {}
    for source in sources:
        try:
            files = list(_expand(source, account, alone=len(sources) == 1))
            if any(_CODE.fullmatch(file.path.suffix) for file in files):
                files = [file._replace(among_code=True) for file in files]
            for file in files:
                real = os.path.realpath(file.path)
                account.skip("repeated file", real in found)
                found.setdefault(real, file._replace(path=file.path.absolute()))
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
