"""The workspace: the one folder that holds what users make."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from itertools import chain
from pathlib import Path

from subwordlab._base._errors import LabError
from subwordlab._base._files import StrPath, writing_to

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
    key = hashlib.sha256(os.fsencode(folder.absolute())).hexdigest()[:16]
    return Path(tempfile.gettempdir(), "subwordlab", key)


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
            colab_drive = import_module("google.colab.drive")
        except ImportError:
            raise LabError(
                "drive=True works only on Colab. Elsewhere, give set_workspace a folder."
            ) from None
        colab_drive.mount(str(_DRIVE))
        folder = _DRIVE / "MyDrive" / (path or "subwordlab")
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
    os.environ["SUBWORDLAB_HOME"] = str(folder)  # shell cells and child processes follow
    return folder
