"""What was handed in, and by whom. Nothing here is run, or unpacked to disk."""

import io
import json
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from posixpath import basename, commonpath, dirname
from re import Pattern
from typing import Any
from zipfile import ZipFile

import chardet
import regex

from subwordlab.chores.notes import LabError, printable
from subwordlab.course.content import checked_names, labs, read_notebook, tagged

Exercises = dict[str, list[str]]  # the names of each lab's

EXERCISES = {number: lab.core + lab.bonus for number, lab in labs().items()}
_NO_NOTEBOOK = "it is not a notebook"
# Students may hold copies of labs 05 and 10 from releases in which each was one notebook.
_UNDIVIDED = {
    "05": ["log_probability", "viterbi", "expected_counts", "prune", "sample_segmentation"],
    "10": ["fit_vocabulary", "pad_batch", "decoder_inputs", "text_bits_per_byte", "pack"],
}
# These were in a lab's core in earlier releases, and in a notebook of those they still count so.
_ONCE_CORE = r"""(?x) (?: def\ | class\ | check\(" ) (
    count_letter | held_out_ids | find_abbreviations | strip_latin_accents | log_probability
    | forward_sums | covered_characters | in_batches | fair_shares | tokens_of_span
    | text_bits_per_byte | leaked_sentences | GPTTokenizer | tokens_to_take_back | moved_tokens
    | byt5_encode
)\b"""
_LARGEST = 200_000_000  # bytes
# Hidden files, our own pages, and a zip's entries for its folders.
_HIDDEN = regex.compile(r"(^|/)(\.|__MACOSX)|-feedback(/|$)|/$")


class File:
    """A file that was handed in, and what came of it. On its `path`, a zip is one more folder."""

    def __init__(self, path: str, skipped: str = "") -> None:
        # macOS takes Hangul apart.
        self.path, self.skipped = printable(unicodedata.normalize("NFC", path)), skipped
        self.labs: Exercises = {}
        self.still_core: list[str] = []  # bonus exercises that its edition has in the core
        self.cells: dict[int, str] = {}
        self.guesses: list[tuple] = []  # each prompt that has an answer, with it
        self.quizzes: dict[str, str] = {}  # for a lab, letters such as "bc-ad"
        self.results: dict = {}  # a verdict for each exercise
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
    # Many tools do not state the names' encoding. Guess it from the words that are not ASCII.
    raw = [m.orig_filename.encode("cp437") for m in archive.filelist if not m.flag_bits & 0x800]
    if words := regex.findall(rb"[A-Za-z]*(?:[\x80-\xff][@-\xff]?)+[A-Za-z]*", b" ".join(raw)):
        for encoding in chardet.detect(b" ".join(words))["encoding"], "utf-8":
            with suppress(UnicodeError, LookupError):  # the last that fits is taken
                archive = ZipFile(io.BytesIO(content), metadata_encoding=encoding)
    for member in archive.filelist:
        path = above + regex.sub(r"^[./]*/", "", member.filename.replace("\\", "/"))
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
    if not path.endswith(".ipynb") and not regex.search(rb'"(cells|nbformat)" *:', content[:4096]):
        return [File(path, _NO_NOTEBOOK)]
    file = File(path)
    try:
        notebook = read_notebook(Path(), content)
        file.cells = {n: c.source for n, c in enumerate(notebook.cells, 1) if c.cell_type == "code"}
        core = "\n".join(cell.source for cell in notebook.cells).partition("\n## Bonus")[0]
        file.still_core = regex.findall(_ONCE_CORE, core)
        with suppress(AttributeError, TypeError):  # cells that lack their metadata hold neither
            file.quizzes = saved_answers(notebook)
            file.guesses = [pair for pair in predictions(notebook) if pair[1]]
    except LabError:
        file.skipped = "it is not a readable notebook"
    file.labs = _labs_in(path, "\n".join(file.cells.values()))
    return [file]


def _labs_in(path: str, code: str) -> Exercises:
    """Recognise labs by the exercises checked, or else the file's name, or else the functions."""
    defined = set(regex.findall(r"(?m)^(?:def|class)\s+(\w+)", code))
    # A check in a comment counts only if its function is there.
    checked = defined.intersection(checked_names(code))
    checked.update(checked_names(regex.sub("#.*", "", code)))
    named = {lab: EXERCISES[lab] for lab in EXERCISES if labs()[lab].path.stem in path}
    found = labs_with(checked) or named or labs_with(defined)
    for first, names in _UNDIVIDED.items():
        second = f"{first}b"
        newer = {*EXERCISES[first], *EXERCISES[second]}.difference(names) & (checked or defined)
        if first in found and second in found and not newer:
            del found[second]
            found[first] = names
    return found


def labs_with(names: set[str], among: Exercises = EXERCISES) -> Exercises:
    """Return those of the labs that have any of these exercises."""
    return {lab: own for lab, own in among.items() if names.intersection(own)}


def saved_answers(notebook: Any) -> dict[str, str]:
    """Return, for each quiz that was begun in a notebook, the first answers in its receipt."""
    outputs = json.dumps([cell.get("outputs") for cell in notebook.cells])
    receipt = rf"First answers to quiz ({'|'.join(labs())}): (-*[a-z][a-z-]*)"
    return dict(regex.findall(receipt, outputs))


def predictions(notebook: Any) -> Iterator[tuple[str, str]]:
    """Yield each prompt to predict, with the guess in the cell after it or else ''."""
    prompt = ""
    for cell in notebook.cells:
        if asked := regex.search(r"\*\*Predict\b[^*]*\*\*\s*((?:.+\n?)*)", cell.source):
            prompt = " ".join(asked[1].split())
        elif tagged(cell, "prediction") or cell.source.startswith("# My prediction:"):
            guess = regex.sub(r"(?m)\A# My prediction:|^#", "", cell.source)
            yield prompt, " ".join(guess.split())


# Who is who. Two files are one student's only where a layout in the manual says so.


_LABS = "|".join(lab.path.stem.replace("_", "[ _-]") for lab in labs().values())
_LAB = rf"(?i)[ _.-]{{0,9}}(?:{_LABS})|-copy\d+|\.(ipynb|zip)$"
_AROUND_A_NAME = rf"""(?x)(?i) [\ _.-]{{0,9}}(?:{_LABS})
    | (\.(ipynb|txt|json|py|pdf|html|docx?|zip|rar|7z|tar|t?gz))+$
    | ^(copy[\ _]of[\ _])+ | \ ?\(\d\d?\) | (\ -)?\ copy(\ \d\d?)?(?=\.) | -copy\d+
    | 의\ 사본 | \ -\ 복사본"""
_EXPORTED = rf"""(?x) ^ (?P<folder> (?:[^/]*/)*? ) (?:
    (?P<student>[^/]+?) (?:_(?P<moodle>\d+))? _assignsubmission_
    | (?: (?:LATE_)? (?P<student>anon_[A-Za-z0-9]{{5}})  # Canvas, anonymous or in lower case
        | (?P<student>[^/\ A-Z]+?) _ (?:LATE_|late_)? (?!20\d\d_) (?P<canvas>[1-9]\d+) )
      _ (?: (?!{_LABS}|20\d\d_) [1-9]\d+_ | (?=text\.|link\.) )  # its number is no lab or year
      (?P<own>[^/]*) (?: $ | (?<=\.(?i:zip))/ ) )"""


def students_of(files: list[File], pattern: Pattern | None) -> list[tuple]:
    """Return each name, its files, and whether it is in doubt. A README makes no student."""
    work = {file for file in files if file.skipped != _NO_NOTEBOOK}
    wrapper = _wrapper([file.path for file in work])
    exported = {file: regex.search(_EXPORTED, file.path) for file in files}
    # Moodle numbers the students anew in each download, so its ids only part namesakes in one.
    moodle_ids = defaultdict(set)
    for found in filter(None, exported.values()):
        moodle_ids[found["folder"], found["student"]].add(found["moodle"])

    # For each name and id: the files, each with the name that it gives by itself, if that counts.
    owners: dict[tuple, dict] = defaultdict(dict)
    for file, found in exported.items():
        *above, last = file.path.removeprefix(wrapper).split("/")
        folders = [name for part in above if (name := _name_on(part, _LAB))]
        if pattern and (given := pattern.search(file.path)) and given["student"]:
            owners[given["student"], ""][file] = ""
        elif found:
            has_namesake = len(moodle_ids[found["folder"], found["student"]]) > 1
            number = found["canvas"] or (found["moodle"] if has_namesake else "Moodle")
            own = found["own"] and "".join(folders[:1]) + _name_on(found["own"])
            owners[found["student"], number][file] = own
        elif folders:
            owners[folders[0], ""][file] = "".join(folders[1:]) + _name_on(last, _LAB)
        elif file in work or regex.search(_LABS, last):
            owners[_name_on(last), ""][file] = file.path

    students, namesakes = [], Counter(name for name, _ in owners)
    for (name, number), names_of in owners.items():
        notebooks = [file for file in names_of if file in work]
        known = [file for file in notebooks if file.labs] or notebooks  # not Untitled.ipynb
        signed = {(lab, names_of[f]) for f in known if names_of[f] for lab in f.labs or "?"}
        if name and len(signed) == len(dict(signed)):  # no lab is there under two names
            label = f"{name} ({number})" if number and namesakes[name] > 1 else name
            students.append((label, [*names_of], False))
        else:
            students += [(file.path.removeprefix(wrapper), [file], True) for file in notebooks]
    return sorted(students, key=lambda student: student[0])


def _name_on(part: str, noise: str = _AROUND_A_NAME) -> str:
    """Return a file's name, less its suffix, a lab's name and the marks of a copy.

    >>> _name_on("Copy of ada_04_bpe (1).ipynb")
    'ada'
    """
    return regex.sub(noise, "", part).strip(" _-")


def _wrapper(paths: list[str]) -> str:
    """Return the folder that is around all the notebooks, unless it is a lone student's."""
    folders, names = set(map(dirname, paths)), [*map(basename, paths)]
    only_labs = len(folders) < 2 and not any(_name_on(name, _LAB) for name in names)
    if only_labs or (len(names) == 1 and not regex.search(_LABS, names[0])):
        return ""
    return f"{commonpath(folders)}/"
