"""Where files go, and how they are written: whole or not at all, and over nothing of a user's.

The workspace is the one folder that holds what users make, and is private. The folder of a run, an
extension or an export may be published.
"""

import errno
import filecmp
import os
import re
import secrets
import shutil
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from subwordlab.chores.notes import LabError, warn

StrPath = str | os.PathLike[str]
DISK_FULL = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def shipped(path: str) -> Path:
    """Return `data`, `docs` or `labs`, or a file in one, such as `docs/book.md`.

    They lie inside the package in a wheel, and beside it in a clone.
    """
    package = Path(__file__).resolve().parents[1]
    packed = package / f"_{path}"
    return packed if packed.exists() else package.parents[1] / path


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
        raise LabError(
            f"Cannot read {path}: {error.strerror or error}. Check the path and its permissions."
        ) from error
    refuse_pointer(content, path)
    return content


@contextmanager
def writing_to(place: StrPath) -> Iterator[None]:
    """Turn a failure to write at `place` into a message with its remedy."""
    try:
        yield
    except OSError as error:
        cause = f"{error.strerror or error}. Choose a folder that you may write to."
        if error.errno in DISK_FULL:
            cause = "the disk is full. Free some space or choose another folder. Nothing is lost."
        raise LabError(f"Cannot write to {place}: {cause}") from error


@contextmanager
def atomic_path(target: StrPath) -> Iterator[Path]:
    """Yield a temporary path that takes the name `target` only once it is written whole."""
    final = Path(target)
    partial = final.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        with writing_to(final):
            if final.exists() and not final.is_file():
                raise LabError(f"{final} is a folder, a device or a pipe. Name a file.")
            final.parent.mkdir(parents=True, exist_ok=True)
            yield partial
            partial.replace(final)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_bytes(target: StrPath, content: bytes) -> Path:
    """Write a file, all of it or none."""
    with atomic_path(target) as partial:
        partial.write_bytes(content)
    return Path(target)


def write_text(target: StrPath, text: str) -> Path:
    """Write UTF-8 text with LF line ends, all of it or none."""
    return write_bytes(target, text.encode("utf-8"))


_MARKER = ".subwordlab"  # it holds the folder's kind, and keeps the folder out of any corpus
# What transformers or tiktoken would open as a part of the folder's model, and an extension's own.
_MODEL_FILE = re.compile(
    r"(tokenizer|spiece|sentencepiece\.bpe)\.(json|model)|vocab\.(json|txt)|merges\.txt"
    r"|(tokenizer_|generation_)?config\.json|(special_tokens_map|added_tokens|encoding|extension)\.json"
    r"|chat_template\.\w+|additional_chat_templates|.*\.(tiktoken|safetensors|gguf)"
    r"|(pytorch_)?model.*\.(bin|index\.json)|.*_heldout_\w{8}\.jsonl"
)


def kind_of(folder: Path) -> str | None:
    """Return "run", "extension" or "export" for a folder that we wrote, and otherwise None."""
    with suppress(OSError):
        return (folder / _MARKER).read_bytes().decode(errors="replace").strip()
    # A copy may have lost its hidden files, and the first releases left no marker.
    if any(folder.glob("*_vocab_*.record.json")):
        return "run"
    with suppress(OSError):
        if b'"script_is_new"' in (folder / "extension.json").read_bytes():
            return "extension"
    return None


def check_folder(folder: Path, kind: str, source: Path | None = None) -> None:
    """Refuse a folder that holds the `source`, or any model but an earlier one of this kind."""
    if source and source.resolve() == (folder / "tokenizer.json").resolve():
        raise LabError(f"The result would overwrite its source, {source}. Choose another out.")
    found = kind_of(folder)
    if found != kind and (found or _model_files(folder)):
        raise LabError(f"{folder} holds another tokenizer or model. Choose another out.")


def _model_files(folder: Path) -> list[Path]:
    return [path for path in folder.glob("*") if _MODEL_FILE.fullmatch(path.name)]


def write_folder(
    folder: Path, kind: str, files: dict[str, bytes], keep: dict[Path, Path] | None = None
) -> None:
    """Put all the files in the folder or none of them, in their order.

    An earlier model that differs moves to `FOLDER.1`, with any weights that were saved beside it,
    unless `keep` says which files move where. The folder's other files stay.
    """
    check_folder(folder, kind)
    files = {_MARKER: f"{kind}\n".encode()} | files
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=folder) as staging:
            for name, content in files.items():
                Path(staging, name).write_bytes(content)
            if keep is None and filecmp.cmpfiles(folder, staging, files, shallow=False)[1]:
                kept = numbered(folder.resolve(), "")
                keep = {
                    path: kept / path.name for path in [*_model_files(folder), folder / _MARKER]
                }
                warn(f"The earlier model in {folder} is kept as {kept.name}.")
            spare = {folder / name: Path(staging, f"old {name}") for name in reversed(files)}
            moves = {old: new for old, new in (spare | (keep or {})).items() if old.exists()}
            moves |= {Path(staging, name): folder / name for name in files}
            try:
                for source, target in moves.items():
                    target.parent.mkdir(exist_ok=True)
                    source.replace(target)
            except BaseException:  # after a failure or Ctrl-C, move back what has moved
                for source, target in reversed(moves.items()):
                    if not source.exists():
                        target.replace(source)
                    with suppress(OSError):  # if it is empty now
                        target.parent.rmdir()
                raise


FIRST_LAB = "00_tour.ipynb"
LABS_COPY = "subwordlab-labs"  # where `subwordlab lab` puts the labs, outside a clone
MANUAL = "subwordlab-manual"  # beside the labs in a copy
_DRIVE = Path("/content/drive")
PROGRESS_FILE = "progress.jsonl"
_OUR_FILES = (
    PROGRESS_FILE,
    "data/starter/*.parquet",
    "data/*_filtered.parquet",
    "tokenizers/*/*.record.json",
    "heldout/*.trained",
)


def workspace(course: Path | None = None) -> Path:
    """Return the workspace, without creating it. `course` is the one that is being opened."""
    if chosen := os.environ.get("SUBWORDLAB_HOME"):
        return Path(chosen).expanduser().absolute()
    here = Path.cwd() / "workspace"
    if here.is_dir() or (course := course or course_folder()) is None:
        return here
    own, beside = course / "workspace", course.parent / "workspace"
    # A copy of the labs goes on with the workspace of the folder that it was made in.
    return beside if not (own.is_dir() or is_clone(course)) and is_workspace(beside) else own


def course_folder() -> Path | None:
    """Return the clone or the copy of the labs that the current folder is in, or holds."""
    places = [Path.cwd(), *Path.cwd().parents]
    copies = (p for p in [*places, Path.cwd() / LABS_COPY] if os.access(p / FIRST_LAB, os.R_OK))
    return next(chain(filter(is_clone, places), copies), None)


def is_clone(folder: Path) -> bool:
    return all(os.access(folder / name, os.R_OK) for name in ("book.toml", f"labs/{FIRST_LAB}"))


def is_workspace(folder: Path) -> bool:
    """Say whether a folder is a workspace with our files in it. Others use that name too."""
    return folder.name == "workspace" and any(any(folder.glob(ours)) for ours in _OUR_FILES)


def scratch_for(folder: Path) -> Path:
    """Return where the scratch files of work on `folder` go: in it, except on Colab.

    There it may be in Google Drive, which uploads every file and keeps it in the bin.
    """
    if "google.colab" not in sys.modules and "COLAB_RELEASE_TAG" not in os.environ:
        return folder
    return Path(tempfile.gettempdir(), "subwordlab")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield an empty, private folder in the workspace, and clear away what killed runs left."""
    from filelock import FileLock

    place = scratch_for(workspace()) / ".scratch"
    with writing_to(place), ExitStack() as stack:
        place.mkdir(parents=True, exist_ok=True)
        with FileLock(place / "lock"):
            for alive in place.glob("*/alive"):
                with suppress(OSError):  # such as a time-out, if its run is alive
                    FileLock(alive).acquire(timeout=0).lock.release()
                    shutil.rmtree(alive.parent)
            work = Path(tempfile.mkdtemp(dir=place))
            stack.callback(shutil.rmtree, work, ignore_errors=True)
            stack.enter_context(FileLock(work / "alive"))
        yield work


def data_folder() -> Path:
    """Return the folder of fetched corpora, without creating it."""
    return workspace() / "data"


def display_path(path: StrPath) -> str:
    """Return a path as notes show it: relative to the current folder when it is inside."""
    full = Path(path).absolute()
    return str(full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full)


def set_workspace(path: StrPath | None = None, *, drive: bool = False) -> Path:
    """Choose and create the folder for corpora and tokenizers, and return it.

    Without `path` it is `SUBWORDLAB_HOME`, or else `./workspace` if that exists. Otherwise it is
    `workspace` at the top of the clone or copied course that you are in, or else here. On Colab,
    `drive=True` mounts Google Drive and uses `path` or `subwordlab` in My Drive.
    """
    folder = workspace() if path is None else Path(path).expanduser().absolute()
    if drive:
        try:
            from google.colab.drive import mount
        except ImportError:
            raise LabError(
                "drive=True works only on Colab. Elsewhere, give set_workspace a folder."
            ) from None
        mount(str(_DRIVE))
        folder = _DRIVE / "MyDrive" / (path or "subwordlab")
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    os.environ["SUBWORDLAB_HOME"] = str(folder)  # shell cells and child processes follow
    return folder
