"""A process for a student's code, which sees a folder of its own, Python and the library."""

import json
import os
import shutil
import site
import socket
import sys
import sysconfig
import tempfile
from contextlib import AbstractContextManager, suppress
from operator import call
from pathlib import Path
from shlex import quote
from subprocess import PIPE, Popen, getoutput
from threading import Thread
from time import monotonic, sleep
from typing import Any

import cloudpickle
import psutil

from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import shipped
from subwordlab.course.judge import Ask, Outcome, TooSlow, observed, time_limit
from subwordlab_tools.grading.inside import decoded, forbid_calls

OTHER_USER = "another user id"
_DISK = 500_000_000  # bytes
_PACKAGE = Path(__file__).parents[1]
_SYSTEM = """/usr /bin /sbin /lib /lib64 /etc/alternatives /etc/hosts /etc/ld.so.cache /nix/store
    /opt/homebrew/Cellar /opt/homebrew/opt"""
_BUBBLEWRAP = f"""--unshare-all --unshare-user --disable-userns --cap-drop ALL
    --die-with-parent --new-session --proc /proc --dev /dev --size {_DISK} --tmpfs /dev/shm
    --remount-ro /dev --size {_DISK} --tmpfs /tmp --size {_DISK} --tmpfs"""

# The Hub is off, so everyone gets the starter corpus. No library starts a thread for each core.
_ENVIRONMENT = f"""HOME=FOLDER
TMPDIR=FOLDER
SUBWORDLAB_HOME=FOLDER/workspace
USER=student
PATH={sysconfig.get_path("scripts")}{os.pathsep}{os.defpath}
PYTHONPATH={_PACKAGE.parent}
PYTHONUSERBASE={site.USER_BASE}
PYTHONUTF8=1
SUBWORDLAB_STATIC=1
HF_HUB_OFFLINE=1
MPLBACKEND=agg
MPL_IGNORE_SYSTEM_FONTS=1
OMP_NUM_THREADS=2
POLARS_MAX_THREADS=2
RAYON_NUM_THREADS=2"""


def _command(sandbox: str, folder: str) -> list:
    python = [sys.executable, "-c", f"from {decoded.__module__} import serve; serve()"]
    visible: list = [*_SYSTEM.split(), sys.prefix, sys.base_prefix, site.USER_SITE, _PACKAGE]
    visible += _PACKAGE.with_name("subwordlab"), shipped("data"), *shipped("labs").glob("*.ipynb")
    visible += [shipped("labs") / name for name in ("checks", "quizzes", "pictures")]
    if "bwrap" in sandbox:
        binds = [word for path in visible for word in ("--ro-bind-try", path, path)]
        return [sandbox, *_BUBBLEWRAP.split(), folder, *binds, "--remount-ro", "/", *python]
    if "sandbox-exec" in sandbox:
        paths = "".join(f'(subpath "{os.path.realpath(path)}")' for path in visible)
        profile = f"""(version 1) (deny default) (import "system.sb") (deny network*)
            (allow process-fork process-exec sysctl-read file-read-metadata ipc-posix-sem)
            (allow signal process-info* (target same-sandbox))
            (allow file-read* {paths}) (allow file* (subpath "{folder}"))"""
        return [sandbox, "-p", profile, *python]
    return python


class Process(AbstractContextManager):
    """`sandbox` is the path of a program, or OTHER_USER, or "none".

    Leaving its `with` block ends it. `ended` says why it no longer runs. A fault of the machine
    raises an error, and so is never taken for a student's.
    """

    ended, _deadline = "", float("inf")

    def __init__(self, sandbox: str) -> None:
        self._folder = folder = os.path.realpath(tempfile.mkdtemp())
        # Debian and systemd leave these ids unused.
        self._user = user = 60800 + os.getpid() % 300 if sandbox == OTHER_USER else None
        options: dict = {"stdin": PIPE, "stdout": PIPE, "stderr": PIPE, "start_new_session": True}
        if user:
            os.chown(folder, user, user)
            options.update(user=user, group=user, extra_groups=[])
        env: Any = dict(os.environ if sandbox == "none" else {})
        env.update(
            line.split("=", 1) for line in _ENVIRONMENT.replace("FOLDER", folder).splitlines()
        )
        self._child: Any = Popen(_command(sandbox, folder), cwd=folder, env=env, **options)
        Thread(target=self._watch, daemon=True).start()
        if any(self.ask(120, forbid_calls if user else Outcome)):
            with self:
                self._end("did not start")
                said = self._child.stderr.read().decode(errors="replace")  # type: ignore[union-attr]
                raise OSError(f"Python does not start under {sandbox}: {said}")

    def __exit__(self, *_: object) -> None:
        with suppress(OSError), self._child:  # which closes the pipes
            self._end("is done")
        if self._user:
            getoutput(
                f"command -p find /tmp /var/tmp /dev/shm /run/lock -user {self._user} -delete"
            )
        with suppress(RecursionError):
            shutil.rmtree(self._folder, ignore_errors=True)
        if shutil.disk_usage(temporary := tempfile.gettempdir()).free < _DISK:
            raise LabError(f"The disk of {temporary} is full. Free 500 MB, and grade again.")

    def ask(self, seconds: float, function: Ask, *arguments: Any) -> Outcome:
        """Call a function in the process. Whatever comes back is read as plain data."""
        request = cloudpickle.dumps((function, *arguments))
        self._deadline = monotonic() + seconds
        try:
            self._child.stdin.write(request)
            self._child.stdin.flush()
            reply = self._child.stdout.readline(10_000_000)
            self._deadline += 600  # the judge's own time is not the student's
            with time_limit(10):
                value, *texts = decoded(json.loads(reply))
            return Outcome(value, *(str(text)[:2000] for text in texts))
        except (Exception, TooSlow):
            self._end("ended its process, or gave a result that is too large to send")
            return Outcome(None, "Ended", self.ended)

    def _end(self, why: str) -> None:
        self.ended = self.ended or why
        with suppress(OSError, AttributeError):  # Windows has no groups
            os.killpg(self._child.pid, 9)
        self._child.kill()

    def _watch(self) -> None:
        # This prints only if the folder is too large. `command -p` needs no PATH.
        too_full = f"""exec 2>/dev/null; set -- $(command -p du -sm {quote(self._folder)})
            [ "$1" -gt 500 ] && echo full"""
        while not self.ended:
            memory = threads = 0
            with suppress(psutil.Error):
                root = psutil.Process(self._child.pid)
                for member in root, *root.children(recursive=True):
                    with suppress(psutil.Error):
                        memory += member.memory_info().rss
                        threads += member.num_threads()
            if memory > 4e9 or threads > 1000 or (os.name != "nt" and getoutput(too_full)):
                self._end(
                    "took over 4 GB of memory, 1,000 processes and threads, or 500 MB of disk"
                )
            if monotonic() > self._deadline:
                self._end("ran out of time")
            sleep(0.2)


def probed_sandbox(secrets: list[Path]) -> str:
    """Return the first sandbox that starts here, having tried what it must not allow."""
    choices, faults = [*filter(None, map(shutil.which, ["bwrap", "sandbox-exec"]))], ""
    if sys.platform == "linux" and os.geteuid() == 0:
        choices.append(OTHER_USER)
    for sandbox in choices:
        try:
            with (
                Process(sandbox) as process,
                tempfile.NamedTemporaryFile() as ours,
                socket.create_server(("127.0.0.1", 0)) as server,
            ):
                attempts: dict = {
                    "use the network": (socket.create_connection, server.getsockname()),
                    "change your files": (os.open, ours.name, os.O_WRONLY),
                } | {f"read {path}": (os.open, path, 0) for path in secrets}
                for what, (function, *given) in attempts.items():
                    if process.ask(60, observed, function, call, given, 60).error in ("", "Ended"):
                        raise LabError(
                            f"Under {sandbox}, a notebook could {what}. Keep private files out of "
                            "Python's folders and, as root, close their folders with `chmod 700`."
                        )
            return sandbox
        except OSError as error:
            faults += f"\n{error}"
    raise LabError(
        "There is no sandbox here. Install one with `sudo apt install bubblewrap` (0.8 or later; "
        "on Windows, inside WSL). Or give --no-sandbox, to run the students' code as yourself."
        + faults
    )
