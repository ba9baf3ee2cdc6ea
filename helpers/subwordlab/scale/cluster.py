"""Run a function over shards on a Dask cluster. The workers need no access to our disk."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from subwordlab.chores.notes import LabError, import_extra

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_SECONDS = 10
_PATIENCE_SECONDS = 60  # how long a cluster may be without any worker


def map_on_cluster(
    address: str, function: Callable[..., bytes], paths: list[Path], *arguments: object
) -> Iterator[bytes]:
    """Yield `function(content, *arguments)` for each file, in the order that they finish."""
    dask, distributed = (import_extra(m, "dask", "A scheduler") for m in ("dask", "distributed"))
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise LabError(
            f"No Dask scheduler answers at {address}. Start one, or leave out the scheduler."
        ) from error
    waiting, running = iter(paths), set["Future"]()
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        while True:
            room = 2 * _thread_count(client, address) - len(running)
            # A shard travels inside its task, so the scheduler can repeat it if a worker dies.
            running |= {
                client.submit(function, path.read_bytes(), *arguments, pure=False)
                for path in islice(waiting, max(room, 0))
            }
            if not running:
                return
            try:
                done, running = distributed.wait(running, 5, return_when="FIRST_COMPLETED")
                for future in done:
                    yield _result(future, address)
            except TimeoutError:
                continue


def _result(future: "Future", address: str) -> bytes:
    try:
        return future.result()
    except Exception as error:  # whatever the worker raised
        raise LabError(
            f"The cluster at {address} could not count a shard ({error!r}). "
            "Install this version of subwordlab on every worker, and give each 1 GB a thread."
        ) from error


def _thread_count(client: "Client", address: str) -> int:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        return max(1, sum(client.nthreads().values()))
    except OSError as error:
        raise LabError(
            f"The cluster at {address} has no workers, or is gone. Start some, and run again."
        ) from error
