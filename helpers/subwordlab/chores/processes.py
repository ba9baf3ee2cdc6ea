"""Each model is trained in a child process, which can be stopped and cannot take a kernel down."""

import errno
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

from subwordlab.chores.notes import LabError
from subwordlab.pipeline import BYTE_TOKENS, SPECIAL_TOKENS, TextRules, Variant

# One follows a word's second copy for Hugging Face's Unigram; see _fast.py. No alphabet has them.
MARKERS = "".join(map(chr, [*range(1, 9), *range(14, 28)]))
LONGEST_CHUNK = 64  # characters; the trainers slow down badly on longer ones
LONGEST_PIECE = 16  # characters, for every trainer but Hugging Face's BPE, which has no limit


_START = f"from {__name__} import main; main()"


def exact_score(score: float) -> float:
    """Round a Unigram score to 1/128, so that sums of scores are exact even in 32 bits.

    Then a tie between two cuts stays a tie, and every encoder settles it in the same way.
    """
    return round(score * 128) / 128


@dataclass(frozen=True)
class Feed:
    """A trainer's input file, `text`, in which a chunk ends at white space.

    If it is `counted`, each line is a word, a tab and a count.
    """

    text: str
    counted: bool = False
    seeds: str | None = None
    shrinking_factor: float = 0.75
    em_steps: int | None = None  # before each round of pruning, if not the library's own number
    spare_pieces: float = 0.0  # train this share more, since pieces with a marker are dropped
    sentences: bool = False  # a chunk also ends before a `▁`
    documents: bool = False  # it holds whole documents instead, with a NUL after each
    runs: str | None = None  # for superwords: chunks that go across words, and their repeats
    languages: tuple[tuple[str, str], ...] = ()  # for parity: each one's text, and what steers


@dataclass(frozen=True)
class Job:
    """One model to train. File names are relative to the work folder."""

    variant: Variant
    size: int
    feed: Feed
    alphabet: str
    rules: TextRules
    special_tokens: tuple[str, ...]
    byte_fallback: bool
    superwords: int = 0  # this many of the pieces are learnt last, under `wide_pattern`
    wide_pattern: str = ""

    @property
    def reserved(self) -> list[str]:
        """The tokens that come before the learnt ones, in the order of their ids."""
        fallback = BYTE_TOKENS if self.byte_fallback else ()
        usual = SPECIAL_TOKENS[self.variant.byte_level :]  # bytes leave nothing unknown
        return [*usual, *self.special_tokens, *self.rules.symbols, *fallback]


class Trainer:
    """One running child. Leaving its `with` block ends it."""

    def __init__(self, job: Job, work: Path, threads: int) -> None:
        self.job = job
        self._file = work / f"{job.variant.name}-{job.size}.job"
        self._file.write_bytes(pickle.dumps(job))
        # With thinned words there is little to count, and threads only slow BPE's merging.
        whole_text = job.feed.sentences or job.feed.documents
        in_parallel = whole_text or job.variant.algorithm != "bpe"
        environment = os.environ | {
            "RAYON_NUM_THREADS": str(threads),
            "TOKENIZERS_PARALLELISM": str(in_parallel).lower(),
            "PYTHONPATH": os.pathsep.join(_import_paths()),
        }
        with self._file.with_suffix(".log").open("wb") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, self._file.name, str(os.getpid())],
                cwd=work,  # SentencePiece cuts a path at commas, so it sees only our plain names
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()

    def is_done(self) -> bool:
        return self._process.poll() is not None

    def seconds(self) -> float:
        """Return the time from the job's file to the model's, however late we look."""
        return round(self.model().stat().st_mtime - self._file.stat().st_mtime, 2)

    def model(self) -> Path:
        """Return the trained model's file, or say why there is none."""
        status = self._process.returncode
        if status == 0:
            return self._file.with_suffix(".trained")
        log = self._file.with_suffix(".log").read_bytes().decode(errors="replace").strip()
        last_line = log.rsplit("\n", 1)[-1]
        for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            if f"[Errno {number}]" in last_line:
                raise OSError(number, os.strerror(number))
        if status < 0 or any(sign in log for sign in ("MemoryError", "bad_alloc")):
            cause = "crashed or was killed, most likely for lack of memory"
        else:
            cause = f"failed ({last_line[-300:] or f'exit status {status}'})"
        raise LabError(
            f"The {self.job.variant.name} trainer {cause}. Finished models are kept. "
            "Run again, with method=fast, workers=1 or a sample if it happens again."
        )


def _import_paths() -> list[str]:
    """Let the child import what we import, even where the user added it to sys.path by hand."""
    home = Path(__file__).resolve().parents[2]
    here = (Path.cwd(), Path(sys.argv[0]).resolve().parent if sys.argv else Path.cwd())
    paths = (Path(entry).resolve() for entry in sys.path)
    return [*(str(path) for path in paths if path not in here), str(home)]


def main() -> None:
    """Be the child. The arguments are the job's file and the parent's process id."""
    job_file, parent = Path(sys.argv[1]), psutil.Process(int(sys.argv[2]))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when we stop
    threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    with suppress(OSError):  # on Linux, if memory runs out, take us and not the notebook
        Path("/proc/self/oom_score_adj").write_bytes(b"1000")
    job: Job = pickle.loads(job_file.read_bytes())
    from subwordlab import trainers

    if job.variant.byte_level:
        model = trainers.train_model_byte_level(job)
    elif job.variant.library == "spm":
        model = trainers.train_model_sentencepiece(job)
    else:
        model = trainers.train_model(job)
    job_file.with_suffix(".trained").write_bytes(model)


def _end_with(parent: psutil.Process) -> None:
    """Look now and then. On Windows, a thread that waits on a pipe can hang a library's import."""
    with suppress(psutil.Error):
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    os._exit(1)
