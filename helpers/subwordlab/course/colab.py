"""Finishing the install on Colab, where replacing an imported package forces a restart."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from importlib import invalidate_caches, metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from subwordlab.chores.notes import LabError, note
from subwordlab.chores.workspace import FIRST_LAB, MANUAL, set_workspace, shipped

# Colab is its own front end, and JupyterLab would replace the server that Colab runs on.
_NOT_ON_COLAB = {"jupyterlab"}


def set_up_colab(*, drive: bool = False) -> None:
    """Install the dependencies that Colab lacks. Each lab's first cell calls this on Colab.

    A package whose version suits the course is held at that version. With `drive=True` the
    workspace is a folder in Google Drive, so that it outlives the runtime.
    """
    installed = {
        str(canonicalize_name(package.name)): metadata.version(package.name)
        for package in metadata.distributions()
        if package.name
    }
    wanted = unmet(metadata.requires("subwordlab") or [], installed)
    if wanted:
        _install(wanted, installed)
    if drive:
        note(f"The course is ready. Your work is kept in {set_workspace(drive=True)}.")
    else:
        note(
            "The course is ready. Your files last as long as this runtime, unless USE_DRIVE is on."
        )
    _bring_manual()


def _bring_manual() -> None:
    """Put the manual in the Files pane, unless the labs link to it on GitHub."""
    # These need packages that may have been installed only just now.
    from subwordlab.course.content import read_notebook
    from subwordlab_tools.copies import add_missing
    from subwordlab_tools.links import manual, published_at

    if not published_at(read_notebook(shipped("labs") / FIRST_LAB), f"labs/{FIRST_LAB}"):
        add_missing(Path.cwd(), manual())
        note(f"Links to the manual do not work here. It is in the Files pane, in {MANUAL}.")


def unmet(requirements: Iterable[str], installed: Mapping[str, str]) -> dict[str, str]:
    """Return, by package name, the requirements that the installed versions do not meet."""
    wanted = {}
    for line in requirements:
        requirement = Requirement(line)
        name = str(canonicalize_name(requirement.name))
        applies = requirement.marker is None or requirement.marker.evaluate({"extra": ""})
        met = name in installed and requirement.specifier.contains(installed[name], True)
        if applies and not met and name not in _NOT_ON_COLAB:
            wanted[name] = line
    return wanted


def _install(wanted: Mapping[str, str], installed: Mapping[str, str]) -> None:
    note(f"Installing {', '.join(wanted.values())}")
    held = (f"{name}=={version}\n" for name, version in installed.items() if name not in wanted)
    with tempfile.TemporaryDirectory() as folder:
        constraints = Path(folder, "constraints.txt")
        constraints.write_text("".join(held), encoding="utf-8")
        pip = subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "-c", constraints, *wanted.values()],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if pip.returncode:
        raise LabError(
            f"Cannot install {', '.join(wanted)} beside Colab's own packages. Run the cell again, "
            f"or choose an earlier runtime version under Runtime. pip said:\n{pip.stderr.strip()}"
        )
    invalidate_caches()
    if stale := [name for name in wanted if name.replace("-", "_") in sys.modules]:
        raise LabError(
            f"An older {', '.join(stale)} was imported before the set-up cell replaced it. "
            "Choose Runtime > Restart session, and run the set-up cell first."
        )
