"""Fetch a seeded sample of Wikipedia from the Hugging Face Hub.

A language is a few large parquet files, its shards. Parquet keeps rows in groups that can be read
one at a time, so we download only a few row groups from each shard.
"""

import json
import os
import shutil
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path
from typing import Any
from urllib.parse import quote

import regex

from subwordlab.chores.notes import LabError, note, progress, suggest, warn
from subwordlab.chores.workspace import atomic_path, display_path, numbered, scratch_for, write_text
from subwordlab.reading.named import (
    Article,
    as_parquet,
    corpus_name,
    fetched_path,
    label_of,
    languages_in,
    shuffled,
)

REPOSITORY, DUMP = "wikimedia/wikipedia", "20231101"
DEFAULT_BYTES = 50_000_000  # downloaded, over all the languages
MOST_BYTES = 1_000_000_000  # for one language, whatever `articles` asks for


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
    languages = languages_in((name if isinstance(name, str) else "+".join(name)).lower())
    if not languages or "starter" in languages:
        raise LabError(f"Cannot fetch {name!r}. Give enko, bnwiki or a language code such as sw.")
    if articles is not None:
        articles = int(articles)  # JSON takes none of NumPy's numbers
        if articles < len(languages):
            raise LabError(f"articles is {articles}. Give at least one for each language.")
    corpus = corpus_name(languages)
    target = fetched_path(corpus)
    request = {"languages": languages, "articles": articles, "seed": seed, "revision": revision}
    if _already_holds(target, request):
        said = f"{display_path(target)} is already there. Delete it to fetch again."
        note(said, extra={"corpus": corpus})  # the book credits what a page has read
        return target

    parts = scratch_for(target.parent) / f".{target.stem}.parts"
    kept = []
    try:
        dump = _Dump(revision, seed, parts)
        shards = [dump.shards_of(language) for language in languages]
        for place, language in enumerate(languages):
            # Deal the articles out like cards, so the first languages get any that are left over.
            wanted = articles and len(range(place, articles, len(languages)))
            kept += dump.sample(language, shards[place], wanted, DEFAULT_BYTES // len(languages))
    except LabError:
        raise
    except Exception as error:  # the client, its HTTP library and pyarrow each have their own
        raise LabError(
            f"Cannot fetch Wikipedia ({' '.join(str(error).split())}). Check the network, which "
            "must allow *.hf.co and may have a sign-in page, and any revision, HF_ENDPOINT, "
            "HF_TOKEN or SSL_CERT_FILE of yours. For too many requests, wait five minutes. Then "
            "run it again: it goes on where it stopped. The starter corpus needs no network."
        ) from error
    _save(target, kept, request, dump.commit)
    shutil.rmtree(parts, ignore_errors=True)
    return target


def _already_holds(path: Path, request: dict[str, Any]) -> bool:
    import pyarrow.parquet as pq

    try:
        with path.open("rb") as file:
            metadata = pq.read_schema(file).metadata or {}
    except (OSError, ValueError):
        return False
    if b"fetch" not in metadata:  # put there by hand, and good for a fetch with the defaults
        return (request["articles"], request["seed"], request["revision"]) == (None, 42, "main")
    record = json.loads(metadata[b"fetch"])
    return request in (record["request"], record["request"] | {"revision": record["commit"]})


class _Dump:
    """One revision of the data set. The Hub's client sends a saved login, and retries downloads.

    Each row group is kept in the folder `parts` as it arrives, in case the fetch is interrupted.
    """

    def __init__(self, revision: str, seed: int, parts: Path) -> None:
        from huggingface_hub import HfApi, HfFileSystem

        # The client reads these two variables only once, and a notebook may set them later.
        if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "TRUE", "YES"):
            raise LabError(
                "Cannot fetch Wikipedia: HF_HUB_OFFLINE is set. "
                "Unset it, or go on with the starter corpus, which needs no network."
            )
        endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or None
        info = HfApi(endpoint).dataset_info(REPOSITORY, revision=revision, timeout=30)
        self.commit, self.seed, self.parts = str(info.sha), seed, parts
        self.paths = [file.rfilename for file in info.siblings or ()]
        self.hub = HfFileSystem(endpoint=endpoint, skip_instance_cache=True)

    def shards_of(self, language: str) -> list[str]:
        known = dict.fromkeys(regex.findall(rf"(?m)^{DUMP}\.(.+)/", "\n".join(self.paths)))
        if language not in known:
            raise LabError(
                f"Wikipedia has no language {language!r} in {REPOSITORY}. Give the code in its "
                f"address, as in sw.wikipedia.org. {suggest(language, ['enko', 'bnwiki', *known])}"
            )
        return [path for path in self.paths if Path(path).match(f"{DUMP}.{language}/*.parquet")]

    def sample(
        self, language: str, shards: list[str], wanted: int | None, budget: int
    ) -> list[Article]:
        """Read to the budget; or, for `wanted` articles, until there are enough, well spread."""
        found: dict[str, Article] = {}
        spent = 0
        with progress(f"Fetching {language}", total=None if wanted else budget, unit="B") as bar:
            for visits, (path, shard, group) in enumerate(self._row_groups(shards), 1):
                for article in self._articles(language, path, shard, group):
                    found[article.id] = article
                columns = shard.metadata.row_group(group).to_dict()["columns"]
                size = sum(column["total_compressed_size"] for column in columns)
                bar.update(size)
                spent += size
                spread = spent >= budget or (wanted and visits >= len(shards))
                if (spread and len(found) >= (wanted or 0)) or spent >= MOST_BYTES:
                    break
        if not found:
            raise LabError(f"The sample of {language!r} holds nothing but stubs. Try another seed.")
        kept = [found[key] for key in shuffled(found, self.seed)[:wanted]]
        note(f"{language}: read {spent / 1e6:.1f} MB, and kept {len(kept):,} articles.")
        if wanted and len(kept) < wanted:
            warn(f"That is fewer than the {wanted:,} asked for. A fetch stops at 1 GB a language.")
        return kept

    def _row_groups(self, shards: list[str]) -> Iterator[tuple[str, Any, int]]:
        """Go round the shards in a seeded order, taking one seeded row group from each."""
        from pyarrow.parquet import ParquetFile

        later = []
        for path in shuffled(shards, self.seed):
            file = self.hub.open(f"datasets/{REPOSITORY}@{self.commit}/{path}", cache_type="none")
            shard = ParquetFile(file, pre_buffer=True)  # one request for all of a group's columns
            groups = [(path, group) for group in range(shard.num_row_groups)]
            order = [(path, shard, group) for _, group in shuffled(groups, self.seed)]
            yield from order[:1]
            later.append(order[1:])
        for turn in zip_longest(*later):
            yield from filter(None, turn)

    def _articles(self, language: str, path: str, shard: Any, group: int) -> list[Article]:
        """Return a row group's articles, without the stubs."""
        part = self.parts / quote(f"{self.commit} {path} {group}.json", safe="")
        if not part.is_file():
            rows = shard.read_row_group(group, use_threads=False).to_pylist()
            prose = [[r["id"], r["title"], r["url"], prose_of(r["text"] or "")] for r in rows]
            write_text(part, json.dumps(prose, ensure_ascii=False))
        label = label_of(language)
        articles = (Article._make([*row, label]) for row in json.loads(part.read_bytes()))
        return [article for article in articles if len(article.text) >= 500]


def _save(target: Path, articles: list[Article], request: dict[str, Any], commit: str) -> None:
    credit = (
        "Text by the contributors to Wikipedia, under the licence CC BY-SA "
        "(https://creativecommons.org/licenses/by-sa/3.0/ and /4.0/). Each row's url leads to the "
        f"article, whose history names its authors. Taken from the data set {REPOSITORY}, dump "
        f"{DUMP}, revision {commit}. Changes: a sample, without stubs, headings, lists and "
        "references. If you share this text, keep this credit and this licence."
    )
    record = json.dumps({"request": request, "commit": commit})
    with atomic_path(target) as staged:
        staged.write_bytes(as_parquet(articles, credit=credit, fetch=record))
        if target.exists():
            earlier = target.rename(numbered(target, ".parquet"))
            warn(f"Kept the earlier file as {display_path(earlier)}.")
    credit_file = write_text(target.with_suffix(".credit.txt"), f"{credit}\n")
    note(
        f"Wrote {len(articles):,} articles to {display_path(target)}. They are by Wikipedia's "
        f"contributors, under CC BY-SA: see {credit_file.name}.",
        extra={"corpus": corpus_name(request["languages"])},
    )


_ENDS_A_SENTENCE = regex.compile(r"(?r)[\p{Sentence_Terminal}\u09f7|…།][\p{Pe}\p{Pf}\"']*$")
_CLOSING_HEADINGS = unicodedata.normalize(
    "NFC",
    "references|see also|external links|further reading|notes|footnotes|sources|citations|"
    "bibliography|notes and references|"
    "각주|같이 보기|함께 보기|외부 링크|바깥 고리|참고 문헌|참고문헌|참고 자료|참조|주석|출처|"
    "তথ্যসূত্র|আরও দেখুন|আরো দেখুন|বহিঃসংযোগ|আরও পড়ুন|আরো পড়ুন|পাদটীকা|টীকা|গ্রন্থপঞ্জি|"
    "einzelnachweise|weblinks|literatur|siehe auch|références|notes et références|voir aussi|"
    "liens externes|referencias|enlaces externos|véase también|referências|ligações externas|"
    "примечания|ссылки|литература|脚注|関連項目|外部リンク|参考文献|參考文獻|外部链接|"
    "सन्दर्भ|बाहरी कड़ियाँ|مراجع|وصلات خارجية|referensi|tham khảo|kaynakça|marejeo|อ้างอิง",
).split("|")


def prose_of(text: str) -> str:
    """Return the paragraphs that come before the first heading of a reference section."""
    kept = []
    for line in text.split("\n"):
        paragraph = line.strip()
        if unicodedata.normalize("NFC", paragraph[:40]).lower() in _CLOSING_HEADINGS:
            break
        # A long line needs no full stop: Thai and Lao end a paragraph with no punctuation.
        if len(paragraph) >= 200 or _ENDS_A_SENTENCE.search(paragraph):
            kept.append(paragraph)
    return "\n".join(kept)
