"""Reading what was handed in, through folders and zips. Nothing is run, or unpacked to disk."""

import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from subwordlab.chores.notes import LabError, printable
from subwordlab.course.content import checked_names, labs, predictions, read_notebook
from subwordlab.course.feedback import saved_answers
from subwordlab.course.judge import Verdict
from subwordlab.reading.files import guess_encoding

Sheets = dict[str, list[str]]  # the names of each lab's exercises

NO_NOTEBOOK = "it is not a notebook"
SHEETS = {number: lab.core + lab.bonus for number, lab in labs().items()}
# Students may hold copies of labs 05 and 10 from releases in which each was one notebook.
_UNDIVIDED = {
    "05": ["log_probability", "viterbi", "expected_counts", "prune", "sample_segmentation"],
    "10": ["fit_vocabulary", "pad_batch", "decoder_inputs", "text_bits_per_byte", "pack"],
}
_LARGEST = 200_000_000  # bytes
_HIDDEN = re.compile(
    r"(^|/)(\.|__MACOSX)|-feedback(/|$)|/$"
)  # also our own pages, and a zip's folders


class File:
    """A file that was handed in, and what came of it. On its `path`, a zip is one more folder."""

    def __init__(self, path: str, skipped: str = "") -> None:
        # macOS takes Hangul apart.
        self.path, self.skipped = printable(unicodedata.normalize("NFC", path)), skipped
        self.sheets: Sheets = {}
        self.cells: dict[int, str] = {}
        self.guesses: list[tuple] = []  # each prompt that has an answer, with it
        self.quizzes: dict[str, str] = {}  # for a lab, letters such as "bc-ad"
        self.results: dict[str, Verdict] = {}
        self.faults: dict[int, str] = {}  # by cell


def files_in(source: Path, above: str = "") -> Iterator[File]:
    """Yield the files of a folder or a zip."""
    if not source.is_dir():
        try:
            yield from _in_zip(source.read_bytes(), "")
        except Exception as error:  # each of zipfile's decompressors has errors of its own
            raise LabError(
                f"Cannot read {source}: {error}. Give a folder or a whole zip."
            ) from error
        return
    for inner in sorted(source.iterdir()):
        if _HIDDEN.search(path := above + inner.name):
            continue
        if inner.is_symlink():  # it might lead to a classmate's work
            yield File(path, "it is a link")
        elif inner.is_dir():
            yield from files_in(inner, f"{path}/")
        elif inner.is_file() and inner.stat().st_size <= _LARGEST:
            yield from _opened(inner.read_bytes(), path)
        else:
            yield File(path, "it is too large")


def _in_zip(content: bytes, above: str, growth: float = 1100) -> Iterator[File]:
    """Deflating shrinks a file by 1,032 times at most. Zips inside zips share that `growth`."""
    archive = ZipFile(io.BytesIO(content))
    raw = [m.orig_filename.encode("cp437") for m in archive.filelist if not m.flag_bits & 0x800]
    words = re.findall(rb"[A-Za-z]*(?:[\x80-\xff][@-\xff]?)+[A-Za-z]*", b" ".join(raw))
    with suppress(UnicodeError, LookupError):  # for the names that do not state their encoding
        archive = ZipFile(io.BytesIO(content), metadata_encoding=guess_encoding(b" ".join(words)))
    for member in archive.filelist:
        path = above + re.sub(r"^[./]*/", "", member.filename.replace("\\", "/"))
        if _HIDDEN.search(path):
            continue
        times = (member.file_size + 1) / (member.compress_size + 1)
        if member.file_size > _LARGEST or times > growth:
            yield File(path, "it is too large")
            continue
        try:
            yield from _opened(archive.read(member), path, growth / times)
        except Exception as error:
            if not above:  # the download is at fault, and no student
                raise
            yield File(path, f"it cannot be unpacked: {error}")


def _opened(content: bytes, path: str, growth: float = 1100) -> list[File]:
    """Return the file itself or, for a zip, what it holds."""
    if path.lower().endswith(".zip"):
        try:
            return list(_in_zip(content, f"{path}/", growth)) or [File(path, "it is an empty zip")]
        except Exception as error:
            return [File(path, f"it cannot be unpacked: {error}")]
    # Browsers add .txt or .json, and Drive may drop .ipynb.
    if not path.endswith(".ipynb") and not re.search(rb'"(cells|nbformat)" *:', content[:4096]):
        return [File(path, NO_NOTEBOOK)]
    file = File(path)
    try:
        notebook = read_notebook(Path(), content)
        file.cells = {n: c.source for n, c in enumerate(notebook.cells, 1) if c.cell_type == "code"}
        with suppress(AttributeError, TypeError):  # cells that lack their metadata hold neither
            file.quizzes = saved_answers(notebook)
            file.guesses = [pair for pair in predictions(notebook) if pair[1]]
    except LabError:
        file.skipped = "it is not a readable notebook"
    file.sheets = _sheets_of(path, "\n".join(file.cells.values()))
    return [file]


def sheets_with(names: set[str], sheets: Sheets = SHEETS) -> Sheets:
    """Return those of the sheets that have any of these exercises."""
    return {lab: own for lab, own in sheets.items() if names.intersection(own)}


def _sheets_of(path: str, code: str) -> Sheets:
    """Recognise labs by the exercises checked, or else the file's name, or else the functions."""
    defined = set(re.findall(r"(?m)^(?:def|class)\s+(\w+)", code))
    # A check in a comment counts only if its function is there.
    checked = {*checked_names(re.sub("#.*", "", code)), *defined.intersection(checked_names(code))}
    named = {lab: SHEETS[lab] for lab in SHEETS if labs()[lab].path.stem in path}
    sheets = sheets_with(checked) or named or sheets_with(defined)
    for first, names in _UNDIVIDED.items():
        second = f"{first}b"
        newer = {*SHEETS[first], *SHEETS[second]}.difference(names) & (checked or defined)
        if first in sheets and second in sheets and not newer:
            del sheets[second]
            sheets[first] = names
    return sheets
