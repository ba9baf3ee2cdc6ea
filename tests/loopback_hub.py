"""A loopback server with the Hub's layout for wikimedia/wikipedia, and faults to order."""

import io
import json
import re
import threading
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import huggingface_hub.constants  # noqa: F401 (it reads HF_ENDPOINT once, so before a test sets it)
import pyarrow as pa
import pyarrow.parquet as pq

from subwordlab.reading.named import starter_sentences

COMMIT = "ab12" * 10
SHARDS, GROUPS, ROWS = 3, 6, 10
_HEADINGS = {"en": "References", "ko": "각주", "bn": "তথ্যসূত্র", "sw": "Marejeo", "yo": "Notes"}


@cache
def _shard(language, shard):
    """Articles as the dump has them. An id is `shard-group-row`, and every fifth is a stub."""
    corpus = starter_sentences()
    sentences, rows = corpus.get(language, corpus["en"]), []
    for number in range(GROUPS * ROWS):
        key = f"{shard}-{number // ROWS}-{number % ROWS}"
        start = (shard * GROUPS * ROWS + number) * 7
        prose = " ".join(sentences[start : start + (20 if number % 5 else 1)])
        text = f"{prose}\n\nHEADING\n\n{_HEADINGS[language]} \n CITATION, p. 3.\n\nCATEGORY"
        url = f"https://{language}.wikipedia.org/wiki/{key}"
        rows.append({"id": key, "url": url, "title": f"Title {key}", "text": text})
    content = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), content, row_group_size=ROWS)
    return content.getvalue()


class LoopbackHub(ThreadingHTTPServer):
    """`fault(path)` may return a status, "limit", "cut", "whole" or "portal" for a request.

    Files are sent on to `storage`, which is this server unless a test names another.
    """

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.files = {
            f"20231101.{language}/train-{shard:05}-of-{SHARDS:05}.parquet": _shard(language, shard)
            for language in _HEADINGS
            for shard in range(SHARDS)
        }
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.fault, self.requests, self.sent, self.storage = lambda path: None, [], 0, self.url

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        files, path = self.server.files, unquote(urlsplit(self.path).path)
        self.server.requests.append((path, self.headers))
        self.fault = self.server.fault(path)
        api = path.removeprefix("/api/datasets/wikimedia/wikipedia/")
        name = path.removeprefix(f"/datasets/wikimedia/wikipedia/resolve/{COMMIT}/")
        if isinstance(self.fault, int):
            self.answer(self.fault)
        elif self.fault == "limit":
            bucket = "api" if api != path else "resolvers"
            self.answer(429, RateLimit=f'"{bucket}";r=0;t=120')
        elif self.fault == "portal":
            self.answer(200, b"<html>Sign in</html>")
        elif api in ("revision/main", f"revision/{COMMIT}"):
            siblings = [{"rfilename": path} for path in ["README.md", *files]]
            info = {"id": "wikimedia/wikipedia", "sha": COMMIT, "siblings": siblings}
            self.answer(200, json.dumps(info).encode())
        elif api.startswith(f"tree/{COMMIT}/"):
            listing = [
                {"type": "file", "path": path, "size": len(content), "oid": COMMIT}
                for path, content in files.items()
                if path.startswith(api.split("/")[2] + "/")
            ]
            self.answer(200, json.dumps(listing).encode())
        elif name in files:  # the Hub sends large files on to its storage
            self.answer(302, Location=f"{self.server.storage}/storage/{name}")
        elif content := files.get(path.removeprefix("/storage/")):
            first, last = map(int, re.findall(r"\d+", self.headers["Range"]))
            if self.fault == "whole":
                self.answer(200, content)
            else:
                span = {"Content-Range": f"bytes {first}-{last}/{len(content)}"}
                self.answer(206, content[first : last + 1], **span)
        else:
            self.answer(404)

    def answer(self, status, body=b"", **headers):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        is_footer = body.endswith(b"PAR1")
        body = body[: len(body) // 2] if self.fault == "cut" else body
        # Arrow reads a file's last 64 KB for its footer, which would dwarf these small row groups.
        self.server.sent += 0 if is_footer else len(body)
        self.wfile.write(body)
