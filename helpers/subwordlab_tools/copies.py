"""Telling the course's cells from a student's, in a lab of any edition.

A copied lab lists the digests of its cells in its metadata. For a lab that does not, the ledger
lists the digests of every cell that the course has had.
"""

import hashlib
import os
import re
import sysconfig
from collections.abc import Mapping
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from datetime import date
from itertools import chain, count, groupby
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import nbformat
from nbformat import NotebookNode

from subwordlab.chores.notes import LabError, note, warn
from subwordlab.chores.workspace import (
    LABS_COPY,
    MANUAL,
    StrPath,
    atomic_path,
    course_folder,
    display_path,
    is_clone,
    read_file,
    shipped,
    workspace,
    write_text,
)
from subwordlab.course.content import (
    START_PAGE,
    checked_names,
    lab_holding,
    labs,
    read_notebook,
    tagged,
)
from subwordlab.course.feedback import read_record
from subwordlab_tools.links import layout, local_again, manual, moved, published_at, without_button

LEDGER = "editions.txt"
_HEADING = "# A digest of every cell that the labs have had. `subwordlab book --stamp` adds to it."
_RECORD = "subwordlab_edition"


def wording(cell: NotebookNode) -> str:
    """Return a cell's text, less what stamping and copying change."""
    if cell.cell_type == "markdown":
        return re.sub(r"\[([^\[\]]*)\]\([^)\s]+\)", r"\1", without_button(cell.source)).strip()
    if "set_up_colab" not in cell.source:
        return cell.source.strip()
    return re.sub(r'(?m)^SOURCE = ".*"$|^USE_DRIVE = (True|False)', "", cell.source).strip()


def digest(name: str, cell: NotebookNode) -> str:
    """Return the digest of a cell in the lab that has this file name."""
    text = f"{name}\n{wording(cell)}"
    return hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()[:10]


def record_edition(name: str, lab: NotebookNode) -> None:
    """Note in a lab's metadata which cells it is handed out with."""
    lab.metadata[_RECORD] = " ".join(digest(name, cell) for cell in lab.cells)


def edition(lab: NotebookNode) -> list[str]:
    """Return the digests that a lab was handed out with, if it records them."""
    return str(lab.metadata.get(_RECORD, "")).split()


def course_cells(old: NotebookNode, new: NotebookNode) -> set[str]:
    """Return the digests that show a cell of `old` to be the course's."""
    return {*(edition(old) or _read(shipped("labs") / LEDGER)), *edition(new)}


def add_to_ledger(ledger: Path, digests: set[str]) -> bool:
    """Add digests to the ledger, and say whether any was new."""
    listed = _read(ledger)
    if digests <= listed:
        return False
    write_text(ledger, "\n".join([_HEADING, *sorted(listed | digests), ""]))
    return True


def _read(ledger: Path) -> set[str]:
    lines = ledger.read_text(encoding="utf-8").splitlines() if ledger.exists() else []
    return {line for line in lines if not line.startswith("#")}


# Carrying a student's work from old labs into their new editions.


@dataclass
class _Place:
    """A cell of a new lab, and the student's cells that go after it or instead of it."""

    lab: str
    cell: NotebookNode
    theirs: list[NotebookNode] = field(default_factory=list)
    filled: bool = False


def carry_work(
    old: dict[str, NotebookNode], new: dict[str, NotebookNode]
) -> dict[str, NotebookNode]:
    """Return the new labs with the student's cells in them. Both are keyed by file name.

    The labs are those of one number, such as 05 and 05b, between which cells may have moved.
    """
    merged = deepcopy(new)
    places = [_Place(name, cell) for name, lab in merged.items() for cell in lab.cells]
    for name, lab in deepcopy(old).items():
        _carry(name, lab, course_cells(lab, new[name]), places)
        merged[name].metadata.update(lab.metadata)  # such as their choice of kernel
        record_edition(name, merged[name])
    for name, lab in merged.items():
        lab.cells = _cells([place for place in places if place.lab == name])
    return merged


def _carry(name: str, lab: NotebookNode, ours: set[str], places: list[_Place]) -> None:
    places = sorted(places, key=lambda place: place.lab != name)
    exercises = {
        exercise: place
        for place in places
        if tagged(place.cell, "exercise")
        for exercise in checked_names(place.cell.source)
    }
    last = places[0]
    waiting: list[NotebookNode] = []  # a run of cells that they added
    for cell in lab.cells:
        is_theirs = digest(name, cell) not in ours
        checked = checked_names(cell.source) if cell.cell_type == "code" else []
        exercise = next((exercises.pop(key) for key in checked if key in exercises), None)
        place = exercise or _counterpart(name, cell, places, is_theirs)
        if is_theirs and place is None:
            waiting += [cell] if cell.source.strip() else []
            continue
        # An answer may need what they wrote just above it, wherever its exercise is now.
        (exercise if exercise and is_theirs else last).theirs += waiting
        waiting = []
        if place is None:
            continue
        last = place
        if is_theirs:
            place.theirs.append(cell)
            if exercise or (tagged(cell, "prediction") and tagged(place.cell, "prediction")):
                cell["id"], place.filled = place.cell.id, True
        elif tagged(place.cell, "quiz"):
            place.cell.outputs = cell.get("outputs", [])
    last.theirs += waiting


def _counterpart(
    name: str, cell: NotebookNode, places: list[_Place], edited: bool
) -> _Place | None:
    """Find what an old cell has become: by its words, unless they are edited, or else by its id."""
    alike = [place for place in places if place.cell.cell_type == cell.cell_type]
    same_id = [place for place in alike if (place.lab, place.cell.id) == (name, cell.get("id"))]
    words = wording(cell)
    same_words = (place for place in same_id + alike if not edited and wording(place.cell) == words)
    return next(chain(same_words, same_id), None)


def _cells(places: list[_Place]) -> list[NotebookNode]:
    """Lay out a lab, with no id twice."""
    taken = {place.cell.id for place in places if not place.filled}
    cells = []
    for place in places:
        for cell in place.theirs:
            if "id" not in cell or cell.id in taken:
                cell["id"] = uuid4().hex[:8]
            taken.add(cell.id)
        cells += place.theirs if place.filled else [place.cell, *place.theirs]
    return cells


# A student's own copy of the course: the labs, with the manual beside them.


def copy_course(target: Path, *, update: bool = False) -> None:
    """Copy the labs and the pages of the manual that the folder lacks.

    With `update`, also replace those that are outdated, and keep the old files in a dated folder.
    """
    folder = target.resolve()
    if folder.name == "labs" and is_clone(folder.parent):
        if update:
            raise LabError(
                f"{target} holds a clone's own labs, which are git's to update. "
                "Copy it to a folder of another name, and update that."
            )
        return
    labs = _labs_to_hand_out()
    pages = manual(labs)
    files = {name: _as_bytes(lab) for name, lab in labs.items()} | pages
    added = add_missing(target, files)
    if copied := len(added & labs.keys()):
        note(f"Copied {copied} of the {len(labs)} labs to the folder {folder.name}.")
    if added & pages.keys():
        note(f"The manual is beside the labs, in {MANUAL}.")

    theirs = _labs_in(target, labs)
    old_labs = [name for name, lab in theirs.items() if edition(lab) != edition(labs[name])]
    old_pages = [name for name, content in pages.items() if _differs(target / name, content)]
    if update and (old_labs or old_pages):
        changes = _updated(theirs, labs, old_labs)
        kept = _replace(target, changes | {name: pages[name] for name in old_pages}, added)
        if changes:
            note(f"Updated {len(changes)} of the labs, and carried your work into them.")
        if old_pages:
            note(f"Replaced {len(old_pages)} of the manual's files with the latest.")
        note(f"The old files are kept as they were, in {kept.name}.")
    elif update:
        note("There is nothing to update.")
    elif old_labs or old_pages:
        what = f"There are newer editions of {len(old_labs)} of your labs"
        note(
            f"{what if old_labs else 'Your copy of the manual differs from the latest'}. "
            "To get the new files with your work kept, run this again with --update."
        )
    elif copied < len(labs):
        note(
            f"Kept the labs that were already in the folder {folder.name}. "
            "For a fresh copy of one, rename or delete yours and run this again."
        )


def add_missing(target: Path, files: Mapping[str, bytes]) -> set[str]:
    """Write the files that the folder lacks, and return their names."""
    missing = {name for name in files if not os.path.lexists(target / name)}
    for name in sorted(missing):
        _write(target / name, files[name])
    return missing


def _labs_to_hand_out() -> dict[str, NotebookNode]:
    labs = {path.name: read_notebook(path) for path in sorted(shipped("labs").glob("*.ipynb"))}
    places = layout(labs)
    for name, lab in labs.items():
        page = f"labs/{name}"
        published = published_at(lab, page)
        for cell in lab.cells:
            if cell.cell_type == "markdown":
                cell.source = moved(local_again(cell.source, page, published), page, places)
        record_edition(name, lab)
    return labs


def _labs_in(target: Path, labs: dict[str, NotebookNode]) -> dict[str, NotebookNode]:
    """Read the student's labs, and report a file that has a lab's name but is none."""
    found = {}
    for name, new in labs.items():
        try:
            lab = read_notebook(target / name)
            if course_cells(lab, new).isdisjoint(digest(name, cell) for cell in lab.cells):
                raise LabError(f"{name} has none of the course's cells.")
            found[name] = lab
        except LabError as error:
            warn(f"{error} It is left as it is. For a fresh copy, rename it and run this again.")
    return found


def _differs(file: Path, content: bytes) -> bool:
    try:
        return read_file(file) != content
    except LabError as error:
        warn(f"{error} It is left as it is.")
        return False


def _updated(
    theirs: dict[str, NotebookNode], labs: dict[str, NotebookNode], outdated: list[str]
) -> dict[str, bytes]:
    """Return the outdated labs anew, and any other lab that some of their cells have moved to."""
    changes: dict[str, bytes] = {}
    for _, group in groupby(theirs, key=lambda name: name[:2]):
        new = {name: labs[name] for name in group}
        stale = {name: theirs[name] for name in new if name in outdated}
        moved_in = carry_work(stale, new)
        changed = [name for name in new if name in stale or moved_in[name] != new[name]]
        merged = carry_work({name: theirs[name] for name in changed}, new)
        changes |= {name: _as_bytes(merged[name]) for name in changed}
    return changes


def _replace(target: Path, files: dict[str, bytes], just_added: set[str]) -> Path:
    """Replace files once all the old ones are safe in a new folder, and return that."""
    today = f"before-update-{date.today()}"
    names = (f"{today}-{number}" if number > 1 else today for number in count(1))
    kept = next(target / name for name in names if not os.path.lexists(target / name))
    for name in files.keys() - just_added:
        _write(kept / name, read_file(target / name))
    for name in sorted(files, reverse=True):  # 05b gains a cell before 05 loses it
        was = (target / name).stat()  # its time tells where they left off
        _write(target / name, files[name])
        os.utime(target / name, ns=(was.st_atime_ns, was.st_mtime_ns))
    return kept


def _as_bytes(lab: NotebookNode) -> bytes:
    return (nbformat.v4.writes(lab) + "\n").encode("utf-8", "backslashreplace")


def _write(file: Path, content: bytes) -> None:
    with atomic_path(file) as partial:
        partial.write_bytes(content)


# Finding where a student left off.


def left_off(folder: Path, workspace: Path) -> tuple[Path, str | None]:
    """Return the lab that was last checked, or saved with a cell run, and the id of that cell.

    With no such lab in the folder, return the start page.
    """
    record = read_record(workspace)
    checked = lab_holding(record.latest)
    places: list[tuple[float, Path, str | None]] = [(0, folder / START_PAGE, None)]
    for lab in labs().values():
        path = folder / lab.path.name
        with suppress(LabError):  # JupyterLab tells of a damaged lab when it is opened
            cells = read_notebook(path).cells
            if run := [cell for cell in cells if cell.get("execution_count")]:
                last = max(reversed(run), key=lambda cell: cell.execution_count)
                places.append((path.stat().st_mtime, path, last.get("id")))
            if lab == checked:
                own = (
                    cell.get("id") for cell in cells if record.latest in checked_names(cell.source)
                )
                places.append((record.time, path, next(own, "quiz")))
    return max(places, key=lambda place: place[0])[1:]


# Opening the course in JupyterLab.


def find_labs(folder: StrPath | None = None, *, update: bool = False) -> tuple[Path, Path]:
    """Return the folder for JupyterLab to show, and the one in it that holds the labs.

    In a clone these are the clone's own. Anywhere else, or given a `folder`, they are copies.
    """
    if folder is None:
        course = course_folder()
        if course and is_clone(course):
            if update:
                raise LabError(
                    "In a clone the labs are git's. To update them and keep your work, copy the "
                    "folder labs to my-labs, and run `git stash`, `git pull` and "
                    "`subwordlab lab my-labs --update`."
                )
            return course, course / "labs"
        folder = course or LABS_COPY
    target = Path(folder).expanduser().absolute()
    copy_course(target, update=update)
    return target, target


def open_labs(root: Path, labs: Path, *, port: int | None, browser: bool) -> None:
    """Run JupyterLab on `root`, at the place where the student left off, until they stop it."""
    first, cell = left_off(labs, workspace(root))
    try:
        from jupyter_server.serverapp import ServerApp
        from jupyterlab.labapp import LabApp
    except ModuleNotFoundError:
        raise LabError(
            "JupyterLab is not installed. Run `pip install jupyterlab`, "
            f"or open {display_path(first)} in another notebook program."
        ) from None

    class Server(ServerApp):
        @property
        def display_url(self) -> str:
            """Jupyter would print the token after the cell's id, where no browser sends it."""
            return re.sub(r"(#[^?\s]*)(\?\S*)", r"\2\1", super().display_url)

    # A kernel starts in its notebook's folder, and must keep to a workspace that is in this one.
    os.environ["SUBWORDLAB_HOME"] = str(workspace(root))
    os.environ["PATH"] = sysconfig.get_path("scripts") + os.pathsep + os.getenv("PATH", os.defpath)
    # Our defaults there open the manual typeset, not in an editor, and ask nothing about news.
    settings = [os.environ.get("JUPYTER_CONFIG_PATH"), str(Path(__file__).with_name("jupyter"))]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, settings))
    page = first.relative_to(root).as_posix() + (f"#cell-id={quote(cell)}" if cell else "")
    note(f"The workspace is {display_path(workspace())}. Stop JupyterLab with Ctrl-C, twice.")
    options = [
        f"--ServerApp.root_dir={root}",
        f"--LabApp.default_url=/lab/tree/{page}",
    ]
    if port is not None:
        options += [f"--ServerApp.port={port}"]
    if not browser:
        options += ["--no-browser"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in most containers
        options += ["--allow-root"]
    LabApp.serverapp_class = Server
    LabApp.launch_instance(options)
