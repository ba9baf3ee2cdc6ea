"""Each trainer runs in a child process, which can be stopped and cannot take a kernel down."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from subwordlab import trainers
from subwordlab.chores.notes import LabError
from subwordlab.chores.workspace import DISK_FULL
from subwordlab.trainers import Job

# The trainers make and free millions of small objects. On Linux, this keeps more memory at hand.
_ALLOCATOR = "glibc.malloc.tcache_count=1000:glibc.malloc.mxfast=0:glibc.malloc.top_pad=16000000"


def run_trainers(
    jobs: Iterator[Job],
    write_input: Callable[[Job], None],
    work: Path,
    workers: int,
    cores: int,
    chores: list[Callable[[], object]],
) -> Generator[tuple[Job, bytes, float], None, None]:
    """Yield each job as its trainer ends, with the model that it made and the seconds that it took.

    A job's input is written only when a worker is free, while its child starts up. The `chores` are
    done, and struck off, while the first trainers run. Closing the generator ends the trainers.
    """
    running: dict[Path, tuple[Job, subprocess.Popen[bytes]]] = {}
    try:
        while True:
            while len(running) < workers and (job := next(jobs, None)):
                file = work / f"{job.variant.name}-{job.size}.job"
                running[file] = job, (child := _start(file, cores))
                with child.stdin:  # type: ignore[union-attr]
                    write_input(job)
                    file.write_bytes(pickle.dumps(job))
            while chores:
                chores.pop()()
            if not running:
                return
            time.sleep(0.005)
            for file, (job, child) in list(running.items()):
                if (status := child.poll()) is not None:
                    del running[file]
                    if status:
                        raise _failure(job, file, status)
                    model = file.with_suffix(".trained")
                    seconds = round(model.stat().st_mtime - file.stat().st_mtime, 2)
                    yield job, model.read_bytes(), seconds
    finally:
        for _, child in running.values():
            child.kill()
            child.wait()


def _start(file: Path, cores: int) -> subprocess.Popen[bytes]:
    """Start a child, which reads its job from `file` once its `stdin` is closed."""
    # The child imports what we import, even if that is on sys.path by hand. But a script's own
    # folder stays off, since a user's tokenizers.py there would hide the library.
    here = (Path.cwd(), Path(sys.argv[0]).resolve().parent)
    paths = [path for path in map(Path.resolve, map(Path, sys.path)) if path not in here]
    environment = (
        {"GLIBC_TUNABLES": _ALLOCATOR}
        | os.environ
        | {
            "RAYON_NUM_THREADS": str(cores),
            "PYTHONPATH": os.pathsep.join(map(str, [*paths, Path(__file__).resolve().parents[2]])),
        }
    )
    with file.with_suffix(".log").open("wb") as log:
        return subprocess.Popen(
            [sys.executable, "-m", __name__, file.name, str(os.getpid())],
            cwd=file.parent,  # SentencePiece cuts a path at commas, so it sees only our plain names
            env=environment,
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
        )


def _failure(job: Job, file: Path, status: int) -> Exception:
    log = file.with_suffix(".log").read_bytes().decode(errors="replace").strip()
    last_line = log.rsplit("\n", 1)[-1]
    for number in DISK_FULL:
        if f"[Errno {number}]" in last_line:
            return OSError(number, os.strerror(number))
    cause = f"failed ({last_line[-300:] or status})"
    if status < 0 or "MemoryError" in log or "bad_alloc" in log:
        cause = "crashed or was killed, most likely for lack of memory"
    return LabError(
        f"The {job.variant.name} trainer {cause}. Finished models are kept. "
        "Run again, with method=fast, workers=1 or a sample if it happens again."
    )


def _end_with(parent: psutil.Process) -> None:
    """Look now and then. On Windows, a thread that waits on a pipe can hang a library's import."""
    with suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    os._exit(1)


if __name__ == "__main__":  # the child, which is given its job's file and its parent's id
    job_file, parent = Path(sys.argv[1]), psutil.Process(int(sys.argv[2]))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when we stop
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    with suppress(OSError):  # on Linux, if memory runs out, take us and not the notebook
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")
    sys.stdin.read()
    own: Job = pickle.loads(job_file.read_bytes())
    # With thinned words there is little to count, and threads only slow BPE's merging.
    in_parallel = own.whole_text or own.variant.algorithm != "bpe"
    os.environ["TOKENIZERS_PARALLELISM"] = str(in_parallel).lower()
    job_file.with_suffix(".trained").write_bytes(getattr(trainers, own.variant.name)(own))
    os._exit(0)  # freeing the trainer's memory would hold up the parent
