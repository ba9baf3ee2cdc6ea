"""Seeded draws that come out the same in every process and on every version of Python."""

import io
import json
import logging
import os
import re
import shutil
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
import regex
from huggingface_hub import HfApi, HfFileSystem

from subwordlab.chores.languages import WIKIPEDIAS
from subwordlab.chores.notes import LabError, note, progress, require_count, suggest, warn
from subwordlab.chores.workspace import (
    atomic_path,
    data_folder,
    display_path,
    numbered,
    scratch_for,
    write_text,
)

Key = TypeVar("Key")


def shuffled(keys: Iterable[Key], seed: int) -> list[Key]:
    """Order the keys by a hash of the seed and each key's spelling."""

    def luck(key: Key) -> bytes:
        return blake2b(f"{seed}:{key}".encode(errors="surrogatepass"), digest_size=8).digest()

    return sorted(keys, key=luck)


def held_out_keys(keys: Iterable[Key], fraction: float = 0.1, seed: int = 42) -> set[Key]:
    """Draw a fraction of the distinct keys, leaving at least one on each side."""
    order = shuffled(set(keys), seed)
    if len(order) < 2:
        raise LabError(
            f"Cannot hold out part of a corpus of {len(order)} distinct article(s). "
            "Give at least two, a row each."
        )
    return set(order[: min(max(round(fraction * len(order)), 1), len(order) - 1)])


# The table of articles that the starter corpus and a fetch both make, and its names.


class Article(NamedTuple):
    """One article. A line of `text` is a paragraph."""

    id: str
    title: str
    url: str
    text: str
    language: str


def corpus_label(language: str) -> str:
    """Return a language's value in the `corpus` column."""
    return "enwiki_sampled" if language == "en" else f"{language}wiki"


def language_of(label: str) -> str:
    """Return the language code in a `corpus` value such as `kowiki`, or else the value itself."""
    return re.sub(r"(?<=.)wiki(_sampled)?$", "", label)


def languages_in(name: str) -> tuple[str, ...]:
    """Return the language codes in `enko`, `bnwiki`, `sw` or `sw,yo`, each once."""
    parts = [part for part in re.split(r"[,+\s]+", name) if part]
    codes = (code for part in parts for code in WIKIPEDIAS.get(part, [language_of(part)]))
    return tuple(dict.fromkeys(codes))


def corpus_name(languages: Iterable[str]) -> str:
    """Return the name of the corpus of these languages: `enko`, `bnwiki`, or `sw+yo`."""
    codes = sorted(languages)
    if codes == ["en", "ko"]:
        return "enko"
    return f"{codes[0]}wiki" if len(codes) == 1 else "+".join(codes)


def fetched_path(name: str) -> Path:
    """Return where a fetch puts the corpus of this name."""
    return data_folder() / f"{name}_filtered.parquet"


def as_parquet(articles: list[Article], **metadata: str) -> bytes:
    """Return the content of a parquet file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    columns = {
        "id": [article.id for article in articles],
        "title": [article.title for article in articles],
        "url": [article.url for article in articles],
        "text": [article.text for article in articles],
        "corpus": [corpus_label(article.language) for article in articles],
        "num_chars": [len(article.text) for article in articles],
        "num_words": [len(article.text.split()) for article in articles],
    }
    content = io.BytesIO()
    table = pa.table(columns, metadata=metadata)
    pq.write_table(table, content, compression="zstd", row_group_size=1000)
    return content.getvalue()


# Wikipedia's data set on the Hub, read by range through `huggingface_hub`'s file system.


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


# Fetch a seeded sample of Wikipedia from the Hub, a few row groups from across the shards.


_DUMP = "20231101"
_DEFAULT_BYTES = 50_000_000  # downloaded, over all the languages
_MOST_BYTES = 1_000_000_000  # for one language, whatever `articles` asks for
_CREDIT = (
    "Text by the contributors to Wikipedia, under the licence CC BY-SA "
    "(https://creativecommons.org/licenses/by-sa/3.0/ and /4.0/). Each row's url leads to the "
    "article, whose history names its authors. Taken from the data set {repository}, dump {dump}, "
    "revision {revision}. Changes: a sample, without stubs, headings, lists and references. "
    "If you share this text, keep this credit and this licence."
)


_STUB_CHARACTERS = 500  # an article with less prose than this is a stub
_LONG_LINE = 200  # Thai and Lao end a paragraph with no punctuation
_ENDS_A_SENTENCE = regex.compile(r"(?r)[\p{Sentence_Terminal}\u09f7|…།][\p{Pe}\p{Pf}\"']*$")
_CLOSING_HEADINGS = frozenset(
    unicodedata.normalize("NFC", heading)
    for headings in (
        "references|see also|external links|further reading|notes|footnotes|sources|citations",
        "bibliography|notes and references",
        "각주|같이 보기|함께 보기|외부 링크|바깥 고리|참고 문헌|참고문헌|참고 자료|참조|주석|출처",
        "তথ্যসূত্র|আরও দেখুন|আরো দেখুন|বহিঃসংযোগ|আরও পড়ুন|আরো পড়ুন|পাদটীকা|টীকা|গ্রন্থপঞ্জি",
        "einzelnachweise|weblinks|literatur|siehe auch|références|notes et références|voir aussi",
        "liens externes|referencias|enlaces externos|véase también|referências|ligações externas",
        "примечания|ссылки|литература|脚注|関連項目|外部リンク|参考文献|參考文獻|外部链接",
        "सन्दर्भ|बाहरी कड़ियाँ|مراجع|وصلات خارجية|referensi|tham khảo|kaynakça|marejeo|อ้างอิง",
    )
    for heading in headings.split("|")
)


def fetch_wikipedia(
    name: str | Iterable[str] = "enko",
    *,
    articles: int | None = None,
    seed: int = 42,
    revision: str = "main",
) -> Path:
    """Fetch a seeded sample of Wikipedia into the workspace, and return its parquet file.

    `name` is `"enko"`, `"bnwiki"`, a language code such as `"sw"`, or several. `articles` is the
    number to keep, shared evenly among the languages; the default is what a download of about
    50 MB holds. The commit that `revision` names is recorded with the file. A finished fetch is
    reused with no network, and an interrupted one goes on where it stopped.
    """
    languages = _languages(name)
    if articles is not None:
        require_count("articles", articles)
        articles = int(articles)
        if articles < len(languages):
            raise LabError(f"articles is {articles}. Give at least one for each language.")
    target = fetched_path(corpus_name(languages))
    request = {"languages": languages, "articles": articles, "seed": seed, "revision": revision}
    if _already_holds(target, request):
        note(f"{display_path(target)} is already there. Delete it to fetch again.")
        return target
    parts = scratch_for(target.parent) / f".{target.stem}.parts"
    hub, budget = Hub(str(revision)), _DEFAULT_BYTES // len(languages)
    shards = _shards_of(hub, languages)
    with progress(
        "Fetching Wikipedia", total=None if articles else _DEFAULT_BYTES, unit="B"
    ) as bar:
        kept = []
        for place, language in enumerate(languages):
            sample = _Sample(hub, language, shards[language], seed, parts / hub.commit, bar.update)
            try:
                kept += sample.draw(
                    articles and len(range(place, articles, len(languages))), budget
                )
            except (ValueError, KeyError, TypeError, OSError) as error:
                raise hub.impostor() from error
    _save(target, kept, request, hub.commit)
    shutil.rmtree(parts, ignore_errors=True)
    return target


def _languages(name: str | Iterable[str]) -> list[str]:
    names = list(name) if isinstance(name, Iterable) and not isinstance(name, str) else [name]
    languages = sorted(languages_in(",".join(map(str, names)).lower()))
    if not languages or not all(re.fullmatch(r"[a-z]+([-_][a-z]+)*", code) for code in languages):
        raise LabError(
            f"Cannot fetch {name!r}. Give enko, bnwiki or Wikipedia's language codes, such as sw."
        )
    if "starter" in languages:
        raise LabError("The starter corpus needs no fetch. Load it by the name starter.")
    return languages


def _already_holds(path: Path, request: dict[str, Any]) -> bool:
    try:
        with path.open("rb") as file:
            metadata = pq.read_schema(file).metadata or {}
    except (OSError, pa.ArrowException):
        return False
    if b"fetch" not in metadata:  # put there by hand, and good for a fetch with the defaults
        return (request["articles"], request["seed"], request["revision"]) == (None, 42, "main")
    record = json.loads(metadata[b"fetch"])
    return request in (record["request"], record["request"] | {"revision": record["commit"]})


def _shards_of(hub: Hub, languages: list[str]) -> dict[str, list[str]]:
    shards: dict[str, list[str]] = {}
    for path in hub.paths:
        if found := re.fullmatch(rf"{_DUMP}\.([^/]+)/.*\.parquet", path):
            shards.setdefault(found[1], []).append(path)
    for language in languages:
        if language not in shards:
            raise LabError(
                f"Wikipedia has no language {language!r} in {REPOSITORY}. Give the code in its "
                f"address, as in sw.wikipedia.org. {suggest(language, [*WIKIPEDIAS, *shards])}"
            )
    return shards


@dataclass(frozen=True)
class _Sample:
    """The draw from one language's shards. Each row group is kept in `parts` as it arrives."""

    hub: Hub
    language: str
    shards: list[str]
    seed: int
    parts: Path
    received: Callable[[int], object]

    def draw(self, wanted: int | None, budget: int) -> list[Article]:
        """Read to the budget; or, for `wanted` articles, until there are enough, well spread."""
        found: dict[str, Article] = {}
        spent = seen = 0
        for visits, (path, shard, group) in enumerate(self._row_groups(), 1):
            found |= {article.id: article for article in self._articles(path, shard, group)}
            facts = shard.metadata.row_group(group).to_dict()
            size = sum(column["total_compressed_size"] for column in facts["columns"])
            self.received(size)
            spent, seen = spent + size, seen + facts["num_rows"]
            spread = spent >= budget or (wanted is not None and visits >= len(self.shards))
            if (spread and len(found) >= (wanted or 0)) or spent >= _MOST_BYTES:
                break
        if not found:
            raise LabError(
                f"The sample of the {self.language!r} Wikipedia holds nothing but stubs. "
                "Try another seed, or train on files of your own."
            )
        kept = [found[key] for key in shuffled(found, self.seed)[:wanted]]
        note(
            f"{self.language}: read {seen:,} articles ({spent / 1e6:.1f} MB), "
            f"left out {seen - len(found):,} stubs, kept {len(kept):,}."
        )
        if wanted and len(kept) < wanted:
            reason = (
                "a fetch stops at 1 GB a language" if spent >= _MOST_BYTES else "it has no more"
            )
            warn(f"{self.language}: that is fewer than the {wanted:,} asked for: {reason}.")
        return kept

    def _row_groups(self) -> Iterator[tuple[str, pq.ParquetFile, int]]:
        """Go round the shards in a seeded order, taking one seeded row group from each."""
        opened = []
        for path in shuffled(self.shards, self.seed):
            shard = self.hub.parquet(path)
            groups = [(path, group) for group in range(shard.metadata.num_row_groups)]
            order = [(path, shard, group) for _, group in shuffled(groups, self.seed)]
            yield from order[:1]
            opened.append(order)
        for turn in range(1, max(map(len, opened), default=0)):
            yield from (order[turn] for order in opened if turn < len(order))

    def _articles(self, path: str, shard: pq.ParquetFile, group: int) -> list[Article]:
        part = self.parts / f"{quote(path, safe='')}.{group}.json"
        if part.is_file():
            return [Article(*fields) for fields in json.loads(part.read_bytes())]
        cleaned = (
            Article(row["id"], row["title"], row["url"], prose_of(row["text"] or ""), self.language)
            for row in self.hub.rows(shard, group)
        )
        articles = [article for article in cleaned if len(article.text) >= _STUB_CHARACTERS]
        write_text(part, json.dumps(articles, ensure_ascii=False))
        return articles


def _save(target: Path, articles: list[Article], request: dict[str, Any], commit: str) -> None:
    credit = _CREDIT.format(repository=REPOSITORY, dump=_DUMP, revision=commit)
    record = json.dumps({"request": request, "commit": commit})
    with atomic_path(target) as staged:
        staged.write_bytes(as_parquet(articles, credit=credit, fetch=record))
        if target.exists():
            earlier = target.rename(numbered(target, ".parquet"))
            warn(f"Kept the earlier file as {display_path(earlier)}.")
    credit_file = write_text(target.with_suffix(".credit.txt"), f"{credit}\n")
    note(
        f"Wrote {len(articles):,} articles to {display_path(target)}. They are by Wikipedia's "
        f"contributors, under CC BY-SA: see {credit_file.name}."
    )


def prose_of(text: str) -> str:
    """Return the paragraphs that come before the first heading of a reference section."""
    kept = []
    for line in text.split("\n"):
        paragraph = line.strip()
        if unicodedata.normalize("NFC", paragraph[:40]).lower() in _CLOSING_HEADINGS:
            break
        if len(paragraph) >= _LONG_LINE or _ENDS_A_SENTENCE.search(paragraph):
            kept.append(paragraph)
    return "\n".join(kept)
