"""Running several notebooks at once, each in a kernel and a folder of its own."""

import asyncio
import os
import subprocess
import sysconfig
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import psutil
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

Item = TypeVar("Item")
Result = TypeVar("Result")


def search_path() -> str:
    """Return a PATH on which a shell cell finds this installation's `subwordlab`."""
    return os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])


class Kernels:
    """Starts kernels of this very Python, and sees that none outlives its work."""

    def __init__(self, workers: int) -> None:
        self._workers = workers
        self._running: set[psutil.Process] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def map(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Do the work on each item, in threads. An error or Ctrl-C ends all of it at once."""
        with ThreadPoolExecutor(self._workers) as pool:
            futures = [pool.submit(_then_close_loop, work, item) for item in items]
            try:
                for future in as_completed(futures):
                    future.result()
            except BaseException:
                pool.shutdown(wait=False, cancel_futures=True)
                with self._lock:
                    self._stopped = True
                    for process in self._running:
                        _kill_with_children(process)
                raise
        return [future.result() for future in futures]

    @contextmanager
    def start(self, folder: Path, env: dict[str, str], **options: Any) -> Iterator[KernelManager]:
        """Yield a kernel that works in `folder`, with its workspace inside it."""
        # With no folders to search, "python3" is this interpreter, whatever the user has set up.
        manager = KernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
        own = {
            "PATH": search_path(),
            "SUBWORDLAB_HOME": str(folder / "workspace"),
            "SUBWORDLAB_STATIC": "1",
            "IPYTHONDIR": str(folder / ".ipython"),
        }
        with self._lock:
            if self._stopped:
                raise CancelledError
            manager.start_kernel(
                cwd=str(folder),
                env={**os.environ, **own, **env},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            process = psutil.Process(manager.provisioner.pid)  # type: ignore[union-attr]
            self._running.add(process)
        try:
            yield manager
        finally:
            with self._lock:
                self._running.discard(process)
            _kill_with_children(process)
            manager.shutdown_kernel(now=True)


def _then_close_loop(work: Callable[[Item], Result], item: Item) -> Result:
    """Jupyter gives each thread an event loop, with its sockets, and never closes it."""
    try:
        return work(item)
    finally:
        with suppress(RuntimeError):  # the work started no kernel
            asyncio.get_event_loop().close()
        asyncio.set_event_loop(None)


def _kill_with_children(process: psutil.Process) -> None:
    with suppress(psutil.Error):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.Error):
                member.kill()
