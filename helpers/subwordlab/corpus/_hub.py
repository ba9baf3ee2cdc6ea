"""Wikipedia's data set on the Hub, read by range through `huggingface_hub`'s file system."""

import io
import logging
import os
import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO, TypeVar
from urllib.parse import urlsplit

import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import HfApi, HfFileSystem

from subwordlab._base import LabError, warn

REPOSITORY = "wikimedia/wikipedia"
_WAITS = (1, 2, 4, 8)  # seconds before each retry, unless the Hub says how long
_LONGEST_WAIT = 310  # it counts requests in windows of five minutes
_BUSY = (408, 429, 500, 502, 503, 504)
_RESUME = "Run the fetch again later: it keeps what it has, and goes on from there."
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
        self._has_answered = False
        api = HfApi(self.endpoint)
        info = self._ask(lambda: api.dataset_info(REPOSITORY, revision=revision, timeout=30))
        self._has_answered = True
        self.commit = str(info.sha)
        if not re.fullmatch("[0-9a-f]+", self.commit):
            raise self.impostor()
        self.paths = [file.rfilename for file in info.siblings or ()]
        self._files = HfFileSystem(endpoint=self.endpoint, skip_instance_cache=True)
        self._tail = 16_384  # bytes that should hold a footer; shards are much alike

    def parquet(self, path: str) -> "RemoteParquet":
        """Read a file's footer, if possible in one request."""
        address = f"datasets/{REPOSITORY}@{self.commit}/{path}"
        file = self._ask(lambda: self._files.open(address, cache_type="none"))
        read = partial(self._read, file)
        tail = read(range(max(file.size - self._tail, 0), file.size))
        length = int.from_bytes(tail[-8:-4], "little") + 8
        if tail[-4:] != b"PAR1" or length > file.size:
            raise self.impostor()
        if length > len(tail):
            tail = read(range(file.size - length, file.size - len(tail))) + tail
        self._tail = length * 5 // 4
        return RemoteParquet(read, pq.read_metadata(pa.BufferReader(tail)))

    def impostor(self) -> LabError:
        return LabError(
            f"Cannot fetch Wikipedia: the answer from {self.endpoint} is not the data set "
            f"{REPOSITORY}. If this network has a sign-in page, sign in; or check HF_ENDPOINT."
        )

    def _read(self, file: BinaryIO, span: range) -> bytes:
        def read() -> bytes:
            file.seek(span.start)
            return file.read(len(span))

        if len(content := self._ask(read)) > len(span):
            raise LabError(
                f"Cannot fetch Wikipedia: {self.endpoint} sends whole files when asked for a "
                "part. Use another network or HF_ENDPOINT."
            )
        return content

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
        own = urlsplit(self.endpoint).netloc
        asked = getattr(failure, "response", None) if status else getattr(failure, "request", None)
        host = urlsplit(str(getattr(asked, "url", ""))).netloc or own
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            trouble = (
                f"this computer does not trust the certificate of {host}. If your network inspects "
                "HTTPS, ask for its certificate, and set SSL_CERT_FILE to that file."
            )
        elif status in _BUSY:
            trouble = f"{host} is busy or down (HTTP {status}). {_RESUME}"
        elif _is_cut(error) or (self._has_answered and not status and host == own):
            trouble = f"{host} or its storage (*.hf.co) keeps dropping the connection. {_RESUME}"
        elif host != own:
            trouble = (
                f"the Hub answers, but its storage host {host} is blocked "
                f"({f'HTTP {status}' if status else 'no answer'}). Ask for *.hf.co to be allowed, "
                "or use another network."
            )
        elif status == 404:
            trouble = f"HTTP 404 from {host}. Check the revision and HF_ENDPOINT."
        elif status:
            trouble = (
                f"HTTP {status} from {host}. Check HF_TOKEN and your saved login (the data needs "
                "neither), or use another network or HF_ENDPOINT."
            )
        else:
            trouble = (
                f"no answer from {self.endpoint}. Check the network and HF_ENDPOINT, "
                "or go on with the starter corpus, which needs neither."
            )
        return LabError(f"Cannot fetch Wikipedia: {trouble}")


def _is_cut(error: Exception) -> bool:
    return type(error).__name__ in ("RemoteProtocolError", "ChunkedEncodingError")


def _wait_as_told(headers: Mapping[str, str], usual: int) -> None:
    """The Hub tells of a limit as `RateLimit: "resolvers";r=0;t=120`, where t is in seconds."""
    limit = re.search(r"\br=0\s*;\s*t=(\d+)", headers.get("RateLimit", ""))
    told = limit[1] if limit else headers.get("Retry-After", "")
    seconds = min(int(told) + 1, _LONGEST_WAIT) if told.isdecimal() else usual
    _say_waiting(seconds, limited=told.isdecimal())
    time.sleep(seconds)


def _as_our_note(record: logging.LogRecord) -> bool:
    """Tell of the client's own waits as we tell of ours, and keep its details to ourselves."""
    if waiting := re.match(r"(Rate limited. Waiting|Retrying in) (\d+)", record.getMessage()):
        _say_waiting(int(waiting[2]), limited=waiting[1] != "Retrying in")
    return record.levelno != logging.WARNING


def _say_waiting(seconds: int, *, limited: bool) -> None:
    if limited:
        warn(
            f"Waiting {seconds} s for the Hub's rate limit, which everyone on this network shares. "
            "After `hf auth login` you have one of your own."
        )
    else:
        warn(f"The Hub did not answer well. Trying again in {seconds} s.")


@dataclass(frozen=True)
class RemoteParquet:
    """A parquet file on the Hub, of which only the footer and the chosen row groups are read."""

    read: Callable[[range], bytes]
    metadata: pq.FileMetaData

    def span(self, group: int) -> range:
        """Return where a row group lies in the file."""
        row_group = self.metadata.row_group(group)
        columns = [row_group.column(number) for number in range(row_group.num_columns)]
        starts = [column.dictionary_page_offset or column.data_page_offset for column in columns]
        ends = [at + c.total_compressed_size for at, c in zip(starts, columns, strict=True)]
        return range(min(starts), max(ends))

    def rows(self, group: int) -> list[dict[str, Any]]:
        """Download a row group, in one request."""
        span = self.span(group)
        window = _Window(self.read(span), span.start)
        file = pq.ParquetFile(window, metadata=self.metadata, pre_buffer=False)
        return list(file.read_row_group(group, use_threads=False).to_pylist())


class _Window(io.BytesIO):
    """Part of a file, addressed by the offsets of the whole."""

    def __init__(self, content: bytes, start: int) -> None:
        super().__init__(content)
        self._start = start

    def seek(self, offset: int, whence: int = io.SEEK_SET, /) -> int:
        shift = self._start if whence == io.SEEK_SET else 0
        return super().seek(max(offset - shift, 0), whence) + self._start

    def tell(self) -> int:
        return super().tell() + self._start
