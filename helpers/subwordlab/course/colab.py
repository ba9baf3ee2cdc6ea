"""Finishing the install on Colab, where replacing an imported package forces a restart."""

import shutil
import subprocess
import sys
import tempfile
from importlib import invalidate_caches, metadata
from pathlib import Path

from subwordlab.chores.notes import LabError, note
from subwordlab.chores.workspace import MANUAL, set_workspace, shipped


def set_up_colab(*, drive: bool = False) -> None:
    """Install the dependencies that Colab lacks. Each lab's first cell calls this on Colab.

    A package whose version suits the course is held at that version. With `drive=True` the
    workspace is a folder in Google Drive, so that it outlives the runtime.
    """
    if wanted := _unmet():
        _install(wanted)
    # A notebook on Colab has no files beside it, so links to the manual may lead nowhere.
    if not Path(MANUAL).exists():
        shutil.copytree(shipped("docs"), MANUAL)
        Path(MANUAL, ".subwordlab").write_text("manual\n")  # which keeps it out of a corpus
    note(f"The course is ready. Its manual is in the Files pane, in {MANUAL}.")
    if drive:
        note(f"Your work is kept in {set_workspace(drive=True)}.")
    else:
        note("Your files last as long as this runtime, unless USE_DRIVE is on.")


def _unmet() -> dict[str, str]:
    """Return, by package name, our requirements that the installed versions do not meet."""
    from packaging.requirements import Requirement

    wanted = {}
    for requirement in map(Requirement, metadata.requires("subwordlab") or []):
        name = requirement.name
        # Only extras have markers. JupyterLab would replace the server that Colab runs on.
        if requirement.marker or name == "jupyterlab":
            continue
        found = next(iter(metadata.distributions(name=name)), None)
        if not (found and requirement.specifier.contains(found.version, prereleases=True)):
            wanted[name] = str(requirement)
    return wanted


def _install(wanted: dict[str, str]) -> None:
    """Install these, and hold every other package at its version."""
    note(f"Installing {', '.join(wanted.values())}")
    with tempfile.NamedTemporaryFile("w") as held:
        for package in metadata.distributions():
            if (name := package.name) and name.lower().replace("_", "-") not in wanted:
                print(f"{name}=={metadata.version(name)}", file=held, flush=True)
        command = [sys.executable, "-m", "pip", "install", "-q", "-c", held.name, *wanted.values()]
        pip = subprocess.run(command, capture_output=True, errors="replace")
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
