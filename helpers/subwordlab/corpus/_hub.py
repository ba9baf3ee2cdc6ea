"""Wikipedia's data set on the Hub, read by range through `huggingface_hub`'s file system."""

import logging
import os
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import pyarrow.parquet as pq
from huggingface_hub import HfApi, HfFileSystem

from subwordlab._base import LabError, warn

REPOSITORY = "wikimedia/wikipedia"
_WAITS = (1, 2, 4, 8)  # seconds before each retry, unless the Hub says how long
_LONGEST_WAIT = 310  # it counts requests in windows of five minutes
_BUSY = (408, 429, 500, 502, 503, 504)
_CLIENT_LOG = logging.getLogger("huggingface_hub.utils._http")

Result = TypeVar("Result")


class Hub:
    """One revision of the data set. The client sends a saved login or `HF_TOKEN` by itself."""

    def __init__(self, revision: str) -> None:
        if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "TRUE", "YES"):
            raise LabError(
                "Cannot fetch Wikipedia: HF_HUB_OFFLINE is set. "
                "Unset it, or go on with the starter corpus, which needs no network."
            )
        self.endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
        api = HfApi(self.endpoint)
        info = self._ask(lambda: api.dataset_info(REPOSITORY, revision=revision, timeout=30))
        self.commit = str(info.sha)
        if not re.fullmatch("[0-9a-f]+", self.commit):
            raise self.impostor()
        self.paths = [file.rfilename for file in info.siblings or ()]
        self._files = HfFileSystem(endpoint=self.endpoint, skip_instance_cache=True)

    def parquet(self, path: str) -> pq.ParquetFile:
        """Read a file's footer. With `pre_buffer`, a row group's columns come in one request."""
        address = f"datasets/{REPOSITORY}@{self.commit}/{path}"
        file = self._ask(lambda: self._files.open(address, cache_type="none"))
        return self._ask(lambda: pq.ParquetFile(file, pre_buffer=True))

    def rows(self, file: pq.ParquetFile, group: int) -> list[dict[str, Any]]:
        """Download one row group."""
        return self._ask(lambda: file.read_row_group(group, use_threads=False)).to_pylist()

    def impostor(self) -> LabError:
        return LabError(
            f"Cannot fetch Wikipedia: the answer from {self.endpoint} is not the data set "
            f"{REPOSITORY}. If this network has a sign-in page, sign in. Or check HF_ENDPOINT, "
            "and that no proxy sends whole files when asked for a part."
        )

    def _ask(self, request: Callable[[], Result]) -> Result:
        """Make a request, patiently. Which faults the client waits out depends on its release."""
        waits = iter(_WAITS)
        _CLIENT_LOG.addFilter(_as_our_note)
        try:
            while True:
                try:
                    return request()
                except Exception as error:  # each release of the client has another HTTP library
                    answer = getattr(error, "response", None)
                    passing = getattr(answer, "status_code", None) in _BUSY or _is_cut(error)
                    if not passing or (wait := next(waits, None)) is None:
                        raise self._explained(error) from error
                    _wait_as_told(getattr(answer, "headers", {}), wait)
        finally:
            _CLIENT_LOG.removeFilter(_as_our_note)

    def _explained(self, error: Exception) -> LabError:
        failure = error.__cause__ if isinstance(error, FileNotFoundError) else error
        status = getattr(getattr(failure, "response", None), "status_code", None)
        if isinstance(error, ValueError | LookupError | TypeError) and not status:
            return self.impostor()
        cause = f"HTTP {status}" if status else f"no answer: {error}"
        return LabError(
            f"Cannot fetch Wikipedia from {self.endpoint} ({cause}). Check the network, which must "
            "allow *.hf.co, and any revision, HF_ENDPOINT, HF_TOKEN or SSL_CERT_FILE of yours. "
            "Then run it again: it goes on where it stopped. The starter corpus needs no network."
        )


def _is_cut(error: Exception) -> bool:
    return type(error).__name__ in ("RemoteProtocolError", "ChunkedEncodingError")


def _wait_as_told(headers: Mapping[str, str], usual: int) -> None:
    """The Hub tells of a limit as `RateLimit: "resolvers";r=0;t=120`, where t is in seconds."""
    limit = re.search(r"\br=0\s*;\s*t=(\d+)", headers.get("RateLimit", ""))
    told = limit[1] if limit else headers.get("Retry-After", "")
    seconds = min(int(told) + 1, _LONGEST_WAIT) if told.isdecimal() else usual
    _say_waiting(seconds)
    time.sleep(seconds)


def _as_our_note(record: logging.LogRecord) -> bool:
    """Tell of the client's own waits as we tell of ours, and keep its details to ourselves."""
    if waiting := re.match(r"(Rate limited. Waiting|Retrying in) (\d+)", record.getMessage()):
        _say_waiting(waiting[2])
    return record.levelno != logging.WARNING


def _say_waiting(seconds: object) -> None:
    warn(
        f"Waiting {seconds} s for the Hub's rate limit, or for a passing fault. Everyone on this "
        "network shares one allowance. After `hf auth login` you have your own."
    )
