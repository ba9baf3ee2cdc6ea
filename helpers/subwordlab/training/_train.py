"""`train`: from any corpus to a folder of tokenizers."""

import glob
import os
import random
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import repeat
from pathlib import Path
from typing import Any

from subwordlab._base import (
    CORPUS_NAMES,
    LabError,
    StrPath,
    display_path,
    note,
    scratch_folder,
    warn,
    workspace,
)
from subwordlab.corpus import (
    Batch,
    Sample,
    Sampler,
    Shards,
    documents,
    split_sentences,
    spool,
    spool_and_count,
)
from subwordlab.corpus.reading import READING_OPTIONS, Corpus, Reading, Sources, as_sources
from subwordlab.tokenizer import VARIANTS, Tokenizer
from subwordlab.training._alphabet import word_with_turkish_i, word_with_vowel_sign
from subwordlab.training._config import (
    TrainConfig,
    has_byte_level,
    plain_name,
    rules_of,
    text_rules,
    variants_of,
)
from subwordlab.training._heldout import (
    MOST_BYTES,
    USUAL_SHARE,
    left_out,
    move_older_text,
    set_aside,
    store,
)
from subwordlab.training._run import Run
from subwordlab.training._run_folder import Record, open_run_folder
from subwordlab.training._seen import hashes_file, remember
from subwordlab.training._size import train_at_shared_size

LARGEST_STOCK_CORPUS = 4_000_000  # bytes of text; above it, `auto` chooses `fast`


class _Default(str):
    """A default that we can tell from the same word given on purpose."""


_ENKO, _FOUR = _Default("enko"), (*VARIANTS,)


def train(
    corpus: Corpus = _ENKO,
    *,
    variants: Sequence[str] = _FOUR,
    vocab_size: int | None = None,
    out: StrPath | None = None,
    **settings: Any,
) -> dict[str, Tokenizer]:
    """Train tokenizers on a corpus, save them in a run folder, and return them by variant.

    `corpus` is what `load_corpus` takes, a Dataset, a DataFrame or an iterable of strings.
    `vocab_size=None` picks one size that every variant can reach, 30,000 at most. `settings` are
    those of `TrainConfig`; `config=` gives a whole one, or its file, for the others to override.
    A model that is already in the folder for the same corpus and settings is reused.
    `holdout=0.1` keeps a tenth of the documents from the models, for `load_heldout` to give back.
    """
    config = settings.pop("config", None) or TrainConfig()
    if not isinstance(config, TrainConfig):
        config = TrainConfig(**config) if isinstance(config, dict) else TrainConfig.load(config)
    given = {
        "variants": None if variants is _FOUR else variants,
        "vocab_size": vocab_size,
        "out": out,
    }
    config = config.replace(**settings, **{k: v for k, v in given.items() if v is not None})
    in_memory = None
    require_corpus(corpus)
    if corpus is not _ENKO or config.corpus is None:
        sources = as_sources(corpus)
        config = config.replace(corpus=list(map(_repeatable, sources or ())))
        in_memory = corpus if sources is None else None
    with spooled(config, in_memory, watch=bool(config.holdout or config.group_by)) as read:
        read = holding_out(read) if config.holdout else read
        if config.holdout and not (read.held.texts or config.fingerprint):
            raise LabError(f"{left_out(read.held)} Give more documents, or leave out holdout.")
        return train_run(read)


def require_corpus(corpus: Corpus) -> None:
    if corpus is None:
        raise LabError("The corpus is None. Give a name such as 'starter', a path, or some text.")


@dataclass(frozen=True)
class Spooled:
    """A corpus that has been read, with its settings settled. `facts` is what records say of it."""

    config: TrainConfig
    shards: Shards
    facts: Record
    sampler: Sampler
    folder: Path
    work: Path
    held: Sample  # documents that are not among the shards


@contextmanager
def spooled(
    config: TrainConfig, in_memory: Corpus, *, watch: bool, base: Tokenizer | None = None
) -> Iterator[Spooled]:
    """Read the corpus that `config` names, or `in_memory`, to train or to extend a `base`.

    To draw from it later, `watch` it.
    """
    if not config.corpus and in_memory is None:
        raise LabError(
            "These settings come from a corpus that was in memory, not in a file. "
            "Give the corpus again."
        )
    sources = config.corpus or ()
    corpus = Sources(sources) if sources else in_memory
    config = config.replace(
        corpus=list(map(_repeatable, sources)),
        name=config.name or name_of(sources),
        parity=config.parity and _repeatable(config.parity),
    )
    if config.whole_files is None and has_byte_level(config):
        config = config.replace(whole_files=True)
    folder = Path(config.out or workspace() / "tokenizers" / str(config.name)).expanduser()
    holds_corpus = sources and all(_is_within(source, folder) for source in sources)
    if _is_within(workspace(), folder) and not holds_corpus:
        raise LabError(
            f"{folder} would hold the workspace, and with it text of the corpus. "
            "Choose another out, or set SUBWORDLAB_HOME to a folder outside it."
        )
    if base:
        markers = [base.vocab[i] for i in base.special_ids]
    else:
        markers = list(config.special_tokens) if config.pipeline > 1 else []
        move_older_text(folder)
        open_run_folder(folder)
    sampler = Sampler(config.seed, distinct=True)
    with scratch_folder() as work:
        shards, facts = _read(corpus, config, markers, work, sampler if watch else None)
        config = config.replace(method=_method(config, shards))
        _check_corpus(config, shards)
        yield Spooled(config, shards, facts, sampler, folder, work, Sample({}))


def _is_within(path: StrPath, folder: Path) -> bool:
    return Path(path).resolve().is_relative_to(folder.resolve())


def holding_out(read: Spooled) -> Spooled:
    """Return the corpus with a seeded share of its documents set aside."""
    drawn = read.sampler.draw(read.config.holdout or USUAL_SHARE, MOST_BYTES)
    shards, held = set_aside(drawn, read.shards, read.config)
    return replace(read, shards=shards, held=held)


def kept_in_workspace(read: Spooled) -> Record:
    """Store the held-out text. Return a record's entries for it, and for what `remember` stores."""
    entries: Record = {"trained": hashes_file(read.shards).name}
    if read.held.texts:
        entries["heldout"] = store(read.held, read.config.name)
    return entries


def train_run(read: Spooled, meanwhile: Callable[[], object] = bool) -> dict[str, Tokenizer]:
    """Train on the shards, into the run folder."""
    config = read.config if read.shards.left_out else read.config.replace(holdout=0)
    is_thrown_away = read.work.parent in read.folder.parents  # as an experiment's models are
    stored = {} if is_thrown_away else kept_in_workspace(read)
    facts = read.facts | {"corpus": read.facts["corpus"] | stored}
    hashing = bool if is_thrown_away else cache(partial(remember, read.shards, read.held.documents))
    run = Run(config, read.shards, facts, read.folder, read.work, hashing, meanwhile)
    size = config.vocab_size
    tokenizers = run.at_size(size) if size else train_at_shared_size(run)
    hashing()  # in case every model was reused
    note(f"The models are in {display_path(read.folder)}.")
    return tokenizers


def _repeatable(source: Any) -> str:
    """Return a corpus name as it is, and a path in a form that holds in any folder."""
    if isinstance(source, str):
        if source in CORPUS_NAMES:
            return source
        if not glob.has_magic(source) and not os.path.lexists(os.path.expanduser(source)):  # noqa: PTH111
            return source  # a fetched language, or a mistake for the reader to report
    return str(Path(source).expanduser().absolute())


def name_of(sources: Sequence[str]) -> str:
    stem = Path(sources[0]).name.split(".")[0] if sources else ""
    return plain_name(stem.removesuffix("_filtered").strip("*"))


def _read(
    corpus: Corpus, config: TrainConfig, markers: list[str], work: Path, sampler: Sampler | None
) -> tuple[Shards, Record]:
    options = config.model_dump(include={*READING_OPTIONS, "group_by"})
    reading = Reading(**options, markers=markers, exact=config.pipeline > 1, announce=True)
    started = time.perf_counter()
    batches: Iterable[Batch]
    if sampler and (config.weights or config.parity):
        batches = sampler.read_with_groups(corpus, reading)
    else:
        batches = zip((sampler.read if sampler else documents)(corpus, reading), repeat(()))
    unit = "document" if config.whole_files else "sentence"
    batches = _sampled(batches, config) if config.sample < 1 else batches
    if config.method == "stock" or config.scheduler or config.weights or config.workers == 1:
        shards = spool(batches, work)
    else:
        shards = spool_and_count(batches, work, rules_of(config, variants_of(config)[0]))
    if not shards.size:
        raise LabError(f"A sample of {config.sample:g} leaves no {unit}. Raise it, or drop it.")
    if config.sample < 1:
        warn(f"Training on a seeded sample of {config.sample:.4g} of the {unit}s.")
    corpus_facts = {
        "fingerprint": shards.fingerprint,
        "bytes": shards.size,
        **reading.account.to_dict(),
    }
    return shards, {"corpus": corpus_facts, "seconds": round(time.perf_counter() - started, 2)}


def _sampled(batches: Iterable[Batch], config: TrainConfig) -> Iterator[Batch]:
    """Yield a seeded share of the sentences, or of whole documents if line ends must stay."""
    chance = random.Random(config.seed)
    for texts, groups in batches:
        kept = [
            (part, number)
            for number, text in enumerate(texts)
            for part in ([text] if config.whole_files else split_sentences(text))
            if chance.random() < config.sample
        ]
        yield [part for part, _ in kept], groups and [groups[number] for _, number in kept]


def _method(config: TrainConfig, shards: Shards) -> str:
    if config.method != "auto":
        return config.method
    if config.weights or config.parity:
        return "fast"
    if shards.size <= LARGEST_STOCK_CORPUS and not config.word_budget:
        return "stock"
    why = "for word_budget" if config.word_budget else f"on {shards.size / 1e6:,.0f} MB of text"
    warn(
        f"Using method fast {why}: the trainers get word counts. "
        "Method stock gives them every sentence, and takes far longer."
    )
    return "fast"


def _check_corpus(config: TrainConfig, shards: Shards) -> None:
    if config.fingerprint and config.fingerprint != shards.fingerprint:
        warn("Warning: this is not the text that the record's model was trained on.")
    if config.strip_accents and (word := word_with_vowel_sign(shards)):
        warn(
            f"Warning: strip_accents deletes this corpus's vowel signs: {word} becomes "
            f"{text_rules(config).normalize(word)}. Leave it off to keep such words apart."
        )
    if config.lowercase and (word := word_with_turkish_i(shards)):
        right = unicodedata.normalize("NFC", word).replace("I", "ı").replace("İ", "i").lower()
        warn(
            f"Warning: lowercase does not know Turkish: {word} becomes "
            f"{text_rules(config).normalize(word)}, not {right}. For Turkish or Azerbaijani, "
            "leave it off, or first replace I with ı and İ with i."
        )
