"""Running one submission to its end, whatever its cells do."""

import json
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from queue import Empty

from jupyter_client.manager import KernelManager

from subwordlab.course._kernel import Kernels

_INSIDE = "__import__('importlib').import_module('subwordlab.course.grading._inside')"
_PATIENCE = 5  # seconds for an interrupted cell to stop, before its kernel is killed
_OFFLINE = {"HF_HUB_OFFLINE": "1"}  # everyone is graded on the starter corpus


@dataclass
class Outcome:
    """Which exercises a notebook passed, and what went wrong in it."""

    passed: set[str] = field(default_factory=set)
    remarks: list[str] = field(default_factory=list)


class _KernelLost(Exception):
    """The kernel ended, or had to be ended. The message says how, as the end of a sentence."""


class _OutOfTime(Exception):
    """The notebook's time is up."""


class _Session:
    """One kernel. Nothing listens to its output, so that no flood of it can fill our memory."""

    def __init__(self, manager: KernelManager, deadline: float) -> None:
        self._manager = manager
        self._deadline = deadline
        self._client = manager.blocking_client()
        self._client.start_channels(iopub=False, stdin=False, hb=False, control=False)

    def close(self) -> None:
        self._client.stop_channels()

    def run(self, code: str, seconds: float) -> str | None:
        """Run code. If it fails, say how."""
        self._client.execute(code, store_history=False, allow_stdin=False, stop_on_error=False)
        reply = self._reply(seconds)
        if reply is None:
            self._manager.interrupt_kernel()
            if self._reply(_PATIENCE) is None:
                raise _KernelLost(f"ran for over {seconds:g} s and would not stop")
            return f"was stopped after {seconds:g} s"
        if any(item.get("source") == "ask_exit" for item in reply.get("payload", [])):
            raise _KernelLost("ended its kernel")
        return None if reply["status"] == "ok" else f"raised {reply.get('ename', 'an error')}"

    def _reply(self, seconds: float) -> dict | None:
        limit = time.monotonic() + seconds
        while time.monotonic() < limit:
            with suppress(Empty):
                return self._client.get_shell_msg(timeout=0.2)["content"]
            if not self._manager.is_alive():
                raise _KernelLost("ended its kernel")
            if time.monotonic() > self._deadline:
                raise _OutOfTime
        return None


def run_submission(
    kernels: Kernels, cells: dict[int, str], names: list[str], timeout: float, cell_timeout: float
) -> Outcome:
    """Run the code cells, given under their numbers, and judge the exercises in `names`.

    When a cell takes the kernel with it, the notebook starts again without that cell.
    """
    deadline = time.monotonic() + timeout
    faults: dict[str, str] = {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary:
        folder, log = Path(temporary, "work"), Path(temporary, "verdicts.jsonl")
        log.touch()
        judging = f"{_INSIDE}.judge_checked({str(log)!r})"
        steps = {f"cell {number}": [code, judging] for number, code in cells.items()}
        for name in names:
            steps[f"judging {name}"] = [f"{_INSIDE}.judge_unchecked({str(log)!r}, {name!r})"]
        while True:
            folder.mkdir(exist_ok=True)
            with kernels.start(folder, _OFFLINE) as manager:
                session, step = _Session(manager, deadline), "the kernel's start"
                try:
                    session.run(_INSIDE, timeout + _PATIENCE)
                    for step, codes in steps.items():
                        for code in codes:
                            if fault := session.run(code, cell_timeout):
                                faults.setdefault(step, fault)
                    break
                except _KernelLost as lost:
                    faults[step] = str(lost)
                    if steps.pop(step, None) is None:
                        break
                except _OutOfTime:
                    faults[step] = f"was running when the notebook's {timeout:g} s were up"
                    break
                finally:
                    session.close()
        return Outcome(_passed(log), [f"{step} {fault}" for step, fault in faults.items()])


def _passed(log: Path) -> set[str]:
    """Return the exercises whose last verdict is a pass. A killed kernel may cut a line short."""
    verdicts = {}
    with suppress(OSError):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, TypeError):
                name, passed = json.loads(line)
                verdicts[name] = passed
    return {name for name, passed in verdicts.items() if passed}
