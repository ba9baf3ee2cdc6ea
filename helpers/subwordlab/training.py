"""What each trainer is given: word counts or sentences, in one alphabet."""

import glob
import hashlib
import json
import os
import random
import tempfile
import time
import unicodedata
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import cache, cached_property, partial
from importlib.metadata import version
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import polars as pl
import psutil

from subwordlab import __version__
from subwordlab.adapting.load import load_tokenizer
from subwordlab.chores.heldout import (
    LONGEST_KB,
    MOST_BYTES,
    USUAL_SHARE,
    hashes_file,
    left_out,
    load_heldout,
    move_older_text,
    remember,
    set_aside,
    store,
)
from subwordlab.chores.languages import CORPUS_NAMES
from subwordlab.chores.notes import LabError, note, progress, warn
from subwordlab.chores.processes import Feed, Job, Trainer
from subwordlab.chores.run_folder import (
    FORMAT,
    Record,
    Saved,
    folder_lock,
    load_records,
    load_tokenizers,
    make_newest,
    open_run_folder,
    publish,
    saved_models,
)
from subwordlab.chores.settings import (
    TrainConfig,
    extra_special_tokens,
    has_byte_level,
    plain_name,
    rules_of,
    settings_of,
    text_rules,
    variants_of,
)
from subwordlab.chores.workspace import StrPath, display_path, scratch_folder, workspace, writing_to
from subwordlab.pipeline import (
    ALL_VARIANTS,
    BYTE_TOKENS,
    SPACE,
    SPECIAL_TOKENS,
    VARIANTS,
    TextRules,
    Variant,
)
from subwordlab.reading.files import Corpus, Sources, as_sources
from subwordlab.reading.options import READING_OPTIONS, Reading
from subwordlab.reading.rows import documents
from subwordlab.scale.counts import (
    Batch,
    Counts,
    Shards,
    chunks_of,
    count_chunks,
    count_shards,
    spool,
    spool_and_count,
)
from subwordlab.scale.fast import (
    FastFeeds,
    Shares,
    characters_in,
    choose_alphabet,
    count_characters,
    shares_of,
    spelt,
    trainable,
    usable_characters,
    word_with_turkish_i,
    word_with_vowel_sign,
    write_counts,
)
from subwordlab.scale.groups import Sample, Sampler
from subwordlab.sentences import split_sentences
from subwordlab.tokenizer import BYTE_LETTERS, Tokenizer
from subwordlab.trainers import repeated, train_model

__all__ = ["TrainConfig", "load_heldout", "load_records", "load_tokenizers", "train"]

_CHUNKS_PER_LINE = 1000
_RUNS_BUDGET = 1_000_000  # about 10 MB of English
_PARITY_BUDGETS = 3  # all the languages together may have this many budgets of words


class Inputs:
    """Prepares a spooled corpus. It does each step once, and only if some variant needs it."""

    def __init__(
        self, shards: Shards, config: TrainConfig, shares: Shares, workers: int, work: Path
    ) -> None:
        self._shards, self._config, self._shares = shards, config, shares
        self._workers, self._work = workers, work
        self._rules = text_rules(config)
        self._counted: dict[tuple[TextRules, tuple[float, ...]], Counts] = {}
        self._feeds: dict[int, FastFeeds] = {}
        self._thinning: dict[Variant, dict[str, int]] = {}

    def job(self, variant: Variant, size: int) -> Job:
        """Write the input of one trainer."""
        job = replace(self._outline(variant, size), feed=self._feed(variant, size))
        superwords = min(round(size * self._config.superwords), size - self.least_size(variant))
        if not (variant.byte_level and superwords):
            return job
        wide = rules_of(self._config, variant, across_words=True)
        write_counts(self._fast(wide).to_repeat(_RUNS_BUDGET), self._work / "runs.tsv")
        feed = replace(job.feed, runs="runs.tsv")
        return replace(job, feed=feed, superwords=superwords, wide_pattern=wide.pattern)

    def least_size(self, variant: Variant) -> int:
        """Return the smallest vocabulary that holds the reserved tokens and the alphabet."""
        job = self._outline(variant, 0)
        if variant.algorithm == "word":
            return len(job.reserved) + 1
        # WordPiece also spells each character as ##c, but for the space, which only starts a word.
        return len(job.reserved) + len(job.alphabet) * (
            2 if variant.algorithm == "wordpiece" else 1
        )

    def describe(self, variant: Variant) -> dict[str, int]:
        """Return what a model's record says of its input."""
        figures = {} if variant.byte_level else {"characters": len(self._characters)}
        figures["alphabet"] = len(self._outline(variant, 0).alphabet)
        return figures | self._thinning.get(variant, {})

    def _outline(self, variant: Variant, size: int) -> Job:
        can_fall_back = self._config.byte_fallback and variant.can_fall_back
        special = tuple(extra_special_tokens(self._config))
        rules = rules_of(self._config, variant)
        return Job(variant, size, Feed(""), self._letters(rules), rules, special, can_fall_back)

    def _letters(self, rules: TextRules) -> str:
        return self._alphabet if rules.marks_spaces else BYTE_LETTERS

    @cached_property
    def _alphabet(self) -> str:
        return choose_alphabet(self._characters, self._config.character_coverage)

    def _counts(self, rules: TextRules, weights: Sequence[float] = ()) -> Counts:
        key = (rules, tuple(weights or self._shares.weights))
        if key not in self._counted:
            self._counted[key] = count_shards(
                self._shards,
                rules,
                self._work,
                weights=key[1],
                workers=self._workers,
                scheduler=self._config.scheduler,
            )
        return self._counted[key]

    @cached_property
    def _characters(self) -> pl.DataFrame:
        characters = count_characters(self._counts(self._rules))
        if characters.filter(pl.col("word") != SPACE).is_empty():
            raise LabError("The corpus holds no characters to learn from. Check the text column.")
        return characters

    @cached_property
    def _sentences(self) -> Feed:
        seed = self._config.seed
        return _write_sentences(self._shards, self._rules, self._alphabet, seed, self._work)

    @cached_property
    def _documents(self) -> Feed:
        with (self._work / "documents.txt").open("wb") as file:
            file.writelines(f"{document}\0".encode() for document in self._shards.documents())
        return Feed("documents.txt", documents=True)

    def _fast(self, rules: TextRules, weights: Sequence[float] = ()) -> FastFeeds:
        counts, config = self._counts(rules, weights), self._config
        feeds = FastFeeds(counts, self._letters(rules), config.seed, config.word_budget)
        return self._feeds.setdefault(id(counts), feeds)

    def _feed(self, variant: Variant, size: int) -> Feed:
        rules = rules_of(self._config, variant)
        if variant.algorithm == "char":
            table = self._characters.filter(pl.col("word").is_in(list(self._alphabet)))
        elif variant.algorithm == "word":
            table = self._counts(rules).commonest(size)
            table = table.filter(pl.col("count") >= self._config.min_frequency)
            if table.is_empty():
                raise LabError(
                    f"No word occurs {self._config.min_frequency} times. Lower min_frequency."
                )
        elif self._config.method == "stock":
            return self._documents if variant.byte_level else self._sentences
        elif self._shares.parallel and variant.can_seek_parity:
            return self._by_language(variant, rules, size)
        else:
            fast = self._fast(rules)
            feed = fast.feed(variant, size, self._work / f"{variant.name}.txt")
            self._thinning[variant] = fast.thinning[variant]
            return feed
        write_counts(table, self._work / f"{variant.name}.tsv")
        return Feed(f"{variant.name}.tsv", counted=True)

    def _by_language(self, variant: Variant, rules: TextRules, size: int) -> Feed:
        """Write each group's words apart, and beside them its side of the parallel text."""
        files, places = [], range(len(self._shares.parallel))
        for place, texts in enumerate(self._shares.parallel):
            own, steering = (self._work / f"{variant.name}.{place}.{end}" for end in ("txt", "dev"))
            fast = self._fast(rules, [float(other == place) for other in places])
            fast.feed(variant, size, own, share=min(1, _PARITY_BUDGETS / len(places)))
            chunks = spelt(count_chunks(pl.Series(texts), rules), self._letters(rules))
            steering.write_bytes("\n".join(repeated(chunks.iter_rows())).encode())
            files.append((own.name, steering.name))
        return Feed("", languages=tuple(files))


def _write_sentences(
    shards: Shards, rules: TextRules, alphabet: str, seed: int, work: Path
) -> Feed:
    """Shuffle the documents, and write their sentences with a line break at each cut inside a word.

    SentencePiece's `pretokenization_delimiter` looks made for this, but its Unigram then learns
    few pieces that start a word, and needs a tenth more tokens.
    """
    texts = list(shards.documents())
    random.Random(seed).shuffle(texts)
    feed, chunk = Feed("sentences.txt", sentences=True), pl.col("chunk")
    with (
        (work / feed.text).open("wb") as file,
        progress("Splitting sentences", total=len(texts), unit="doc") as bar,
    ):

        def each_sentence() -> Iterator[str]:
            for document in texts:
                yield from split_sentences(document)
                bar.update()

        sentences = each_sentence()
        while batch := list(islice(sentences, 20_000)):
            lines = (
                pl.DataFrame({"chunk": batch})
                .with_row_index("sentence")
                .with_columns(chunks_of(chunk, rules).alias("chunk"))
                .explode("chunk")
                .with_columns(trainable(chunk, alphabet))
                .explode("chunk")
                .filter(chunk != "")
                .with_row_index("position")
                .group_by("sentence", pl.col("position") // _CHUNKS_PER_LINE, maintain_order=True)
                .agg(chunk.str.join("\n").str.replace_all(f"\n{SPACE}", SPACE, literal=True))
            )
            file.write("".join(f"{line}\n" for line in lines["chunk"]).encode())
    return feed


# Training at one size into a folder: reuse what is there, and train the rest side by side.


_SHAPING_SETTINGS = {
    *("method", "seed", "word_budget", "normalization", "lowercase", "strip_accents"),
    *("byte_fallback", "character_coverage", "special_tokens", "user_defined_symbols"),
}


@dataclass(frozen=True)
class Trained:
    """A model that is not in the run folder yet."""

    variant: Variant
    model: Tokenizer
    record: Record

    @property
    def size(self) -> int:
        return self.model.vocab_size


class Run:
    """`config` has its name and method settled. `facts` is what every record says of the corpus.

    `hashing` is done before any model is saved.
    `meanwhile` is called whenever the last trainers leave a core idle.
    """

    def __init__(
        self,
        config: TrainConfig,
        shards: Shards,
        facts: Record,
        folder: Path,
        work: Path,
        hashing: Callable[[], object],
        meanwhile: Callable[[], object],
    ) -> None:
        self._hashing, self._meanwhile = hashing, meanwhile
        self._config, self._shards, self._facts = config, shards, facts
        self._folder, self._work = folder, work
        self._workers = min(config.workers or _core_count(), _core_count())
        self._shares = shares_of(config, shards)
        self._inputs = Inputs(shards, config, self._shares, self._workers, work)
        self._preparing_seconds = 0.0
        self.variants = variants_of(config)

    def at_size(self, size: int) -> dict[str, Tokenizer]:
        """Return every variant at this size, or as near as the corpus allows."""
        done = self.reuse(size)
        with closing(self.train([v for v in self.variants if v not in done], size)) as results:
            done |= {trained.variant: self.save(trained) for trained in results}
        return self.in_order(done, size)

    def in_order(self, models: dict[Variant, Tokenizer], size: int) -> dict[str, Tokenizer]:
        """Return the models as they were asked for, and say which fall short of the size."""
        for variant, model in models.items():
            if (real := model.vocab_size) < size:
                warn(f"{variant.name} has {real:,} pieces, not {size:,}: the corpus gives no more.")
        return {variant.name: models[variant] for variant in self.variants}

    def reuse(self, size: int) -> dict[Variant, Tokenizer]:
        """Return the models that the folder holds for this corpus, these settings and this size."""
        reused = {}
        with folder_lock(self._folder):
            earlier = self._earlier()
            for variant in self.variants:
                for saved in reversed(earlier):
                    sizes = saved.record["vocab_size"]
                    if saved.record["variant"] != variant.name or sizes["target"] != size:
                        continue
                    if not saved.is_whole():
                        warn(f"{saved.model.name} is missing or damaged, so it is trained again.")
                    elif self._config.vocab_size or sizes["real"] == size or sizes["asked"] is None:
                        reused[variant] = make_newest(saved).reopen()
                    break
        if reused:
            names = ", ".join(variant.name for variant in reused)
            note(f"Reusing {names}: the corpus and the settings are the same.")
        return reused

    def train(
        self, variants: list[Variant], size: int, is_wanted: Callable[[Variant], bool] = bool
    ) -> Generator[Trained, None, None]:
        """Yield each model as its trainer ends. One that is no longer wanted is not started."""
        if not variants:
            return
        if size < (least := self.least_size(variants)):
            raise LabError(
                f"A vocabulary of {size} is too small to hold this corpus's characters and the "
                f"special and byte tokens. The least vocab_size that works is {least}"
                + (
                    "."
                    if all(v.byte_level for v in variants)
                    else "; a lower character_coverage needs less."
                )
            )
        # The words are counted now, and preparing the first trainer leaves a core idle.
        pool = ThreadPoolExecutor(1)
        hashing = pool.submit(self._hashing)
        pool.shutdown(wait=False)
        waiting = sorted(variants, key=lambda variant: variant.algorithm != "unigram")  # slowest
        running: list[Trainer] = []
        with ExitStack() as stack, progress("Training", total=len(waiting), unit="model") as bar:
            while (waiting := list(filter(is_wanted, waiting))) or running:
                if waiting and len(running) < self._workers and self._has_memory(len(running)):
                    with self._preparing():
                        job = self._inputs.job(waiting.pop(0), size)
                    running.append(stack.enter_context(Trainer(job, self._work, self._workers)))
                    continue
                for trainer in [trainer for trainer in running if trainer.is_done()]:
                    running.remove(trainer)
                    bar.update()
                    hashing.result()
                    yield self._trained(trainer)
                bar.set_postfix_str(", ".join(t.job.variant.name for t in running), refresh=False)
                bar.update(0)
                if not waiting and 0 < len(running) < self._workers:
                    self._meanwhile()
                time.sleep(0.02)

    def save(self, trained: Trained) -> Tokenizer:
        tokenizer = trained.model
        tokenizer.path = publish(self._folder, tokenizer, trained.record).model
        tokenizer.name = trained.variant.name
        seconds = trained.record["seconds"]["train"]
        note(f"Trained {tokenizer.name}: {tokenizer.vocab_size:,} pieces in {seconds:.1f} s.")
        return tokenizer

    def least_size(self, variants: list[Variant]) -> int:
        with self._preparing():
            return max(map(self._inputs.least_size, variants))

    def sizes_chosen_before(self) -> list[int]:
        """Return the automatic sizes of earlier runs of these variants."""
        return [
            saved.record["vocab_size"]["target"]
            for saved in self._earlier()
            if saved.record["vocab_size"].get("asked") is None
            and set(saved.record["settings"].get("variants", ())) == set(self._config.variants)
        ]

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self._preparing_seconds += time.perf_counter() - started

    def _has_memory(self, running: int) -> bool:
        """Say whether one more trainer fits. Those that run may not have grown to full size yet."""
        each = 30 * self._shards.size
        if self._config.method == "fast":
            each = min(each, 800_000_000)
        return not running or psutil.virtual_memory().available > each * (running + 1)

    def _key(self, variant: Variant) -> str:
        """A hash of all that shapes a model, but for its size."""
        names = _SHAPING_SETTINGS | ({"min_frequency"} if variant.algorithm == "word" else set())
        names |= {"digits", "superwords"} if variant.byte_level else set()
        names |= {"pipeline"} if self._config.pipeline > 1 else set()  # older keys lack it
        settings = {name: settings_of(self._config, variant)[name] for name in names}
        facts: list[object] = [variant.name, self._config.name, self._shards.fingerprint, settings]
        facts += self._shares.facts(variant)
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]

    def _earlier(self) -> list[Saved]:
        keys = set(map(self._key, self.variants))
        with folder_lock(self._folder):
            found = saved_models(self._folder, skip_damaged=True)
        return [saved for saved in found if saved.record["key"] in keys]

    def _trained(self, trainer: Trainer) -> Trained:
        job, seconds, model = trainer.job, trainer.seconds(), load_tokenizer(trainer.model())
        libraries = {name: version(name) for name in ("tokenizers", "sentencepiece")}
        record = {
            "format": FORMAT,
            "name": self._config.name,
            "variant": job.variant.name,
            "method": self._config.method,
            "vocab_size": {
                "asked": self._config.vocab_size,
                "target": job.size,
                "real": model.vocab_size,
            },
            "settings": settings_of(self._config, job.variant),
            "corpus": self._facts["corpus"] | self._inputs.describe(job.variant),
            "versions": {"subwordlab": __version__, **libraries},
            "seconds": {
                "read": self._facts["seconds"],
                "prepare": round(self._preparing_seconds, 2),
                "train": seconds,
            },
            "created": datetime.now(UTC).isoformat(timespec="seconds"),
            "key": self._key(job.variant),
        }
        return Trained(job.variant, model, record)


def _core_count() -> int:
    """Return the number of cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


# Choosing one vocabulary size that every variant can reach.


LARGEST_AUTOMATIC_SIZE = 30_000


def train_at_shared_size(run: Run) -> dict[str, Tokenizer]:
    """Try the largest size, and smaller ones until no variant falls short."""
    size = min(run.sizes_chosen_before(), default=LARGEST_AUTOMATIC_SIZE)
    while isinstance(outcome := _try_size(run, size), int):
        size = _well_within(outcome, run.least_size(run.variants))
    if size < LARGEST_AUTOMATIC_SIZE:
        note(f"Vocabulary size: {size:,}, which every variant can reach on this corpus.")
    return run.in_order(outcome, size)


def _try_size(run: Run, size: int) -> dict[Variant, Tokenizer] | int:
    """Return the models, or how far a variant got that fell short.

    Unigram stops the soonest, so nothing is saved or concluded before its models are in.
    """
    done = run.reuse(size)
    missing = [variant for variant in run.variants if variant not in done]
    awaited = {variant for variant in missing if variant.algorithm == "unigram"}
    held: list[Trained] = []

    def short() -> list[Trained]:
        return [one for one in held if one.variant.is_subword and one.size < size]

    def is_wanted(variant: Variant) -> bool:
        return variant in awaited or not short()

    with closing(run.train(missing, size, is_wanted)) as results:
        for trained in results:
            held.append(trained)
            awaited.discard(trained.variant)
            if awaited:
                continue
            unigrams = [one for one in short() if one.variant.algorithm == "unigram"]
            if short() and (least := run.least_size(run.variants)) < size:
                return max(min(one.size for one in unigrams or short()), least)
            done |= {one.variant: run.save(one) for one in held}
            held.clear()
    return done


def _well_within(reach: int, least: int) -> int:
    """Return a round size well within reach: at its limit, Unigram never gets to prune."""
    size = least + (reach - least) * 4 // 5
    step = 10 ** max(len(str(size)) - 2, 0)
    return max(size // step * step, least)


# `train`: from any corpus to a folder of tokenizers.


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
        **vars(reading.account),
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


# What `subwordlab train` does: train, and find text on which the models can be fairly scored.


@dataclass(frozen=True)
class Trial:
    """The saved models, and how to score them. The fields are those of `metrics.compare`."""

    tokenizers: dict[str, Tokenizer]
    folder: Path
    sample: Sample
    basis: str
    no_ranking: str = ""


def train_and_try(config: TrainConfig, meanwhile: Callable[[], object]) -> Trial:
    """Hold out some documents, and train on the rest; or on all, if too few could be held out."""
    share = USUAL_SHARE if config.holdout is None else config.holdout
    with spooled(config.replace(holdout=share), None, watch=True) as read:
        why = "holdout is 0"
        if share:
            rest = holding_out(read)
            if (held := rest.held).can_rank:
                return Trial(train_run(rest, meanwhile), read.folder, held, _basis(held, config))
            read = rest if config.fingerprint else read  # a record's model comes out as it was
            why = (
                f"there is too little to hold out, {held}. It takes ten different documents, each "
                f"under {LONGEST_KB} KB and with lines that no other repeats. Raise holdout, or "
                "give compare a --corpus"
            )
        sample = read.sampler.draw(1, MOST_BYTES)
        basis = f"{sample} of the training text, which flatters. Grouped by {sample.grouped_by}."
        return Trial(train_run(read, meanwhile), read.folder, sample, basis, why)


def _basis(held: Sample, config: TrainConfig) -> str:
    basis = f"{held} held out with seed {config.seed}, grouped by {held.grouped_by}."
    if held.missing:
        basis += f" {left_out(held)}"
    if held.too_long:
        basis += (
            f" Documents over {LONGEST_KB} KB ({held.too_long:.0%} of the text) are not scored."
        )
    return f"{basis} To train on everything, give holdout=0."


# A small model, trained in this process and never saved: for when a person is waiting on it.


def train_quickly(texts: list[str], variant: str, size: int, rules: TextRules) -> Tokenizer:
    """Train a Hugging Face variant. Any size works: the alphabet gets half of the room at most."""
    word = pl.col("word")
    chunks = pl.DataFrame({"word": texts}).select(chunks_of(word, rules).alias("word"))
    chunks = chunks.explode("word").with_columns(count=1)
    room = (size - len(SPECIAL_TOKENS) - len(BYTE_TOKENS)) // 2
    alphabet = choose_alphabet(usable_characters(characters_in(chunks)).head(room), None)
    lines = chunks.select(trainable(word, alphabet)).explode("word")["word"].str.join("\n").item()
    with tempfile.TemporaryDirectory() as folder, writing_to(folder):
        feed, model = Path(folder, "chunks.txt"), Path(folder, "model.json")
        feed.write_bytes(lines.encode())
        halving = Feed(str(feed), shrinking_factor=0.5)  # Unigram then prunes in few rounds
        job = Job(ALL_VARIANTS[variant], size, halving, alphabet, rules, (), byte_fallback=True)
        model.write_bytes(train_model(job))
        return Tokenizer(load_tokenizer(model).native, name=variant)
