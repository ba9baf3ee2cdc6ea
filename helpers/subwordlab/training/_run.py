"""Training at one size into a folder: reuse what is there, and train the rest side by side."""

import hashlib
import json
import os
import time
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

import psutil

from subwordlab._base import LabError, __version__, note, progress, warn
from subwordlab.corpus import Shards
from subwordlab.tokenizer import Tokenizer, Variant, load_tokenizer
from subwordlab.training._child import Trainer
from subwordlab.training._config import TrainConfig, settings_of, variants_of
from subwordlab.training._inputs import Inputs
from subwordlab.training._run_folder import (
    FORMAT,
    Record,
    Saved,
    folder_lock,
    make_newest,
    publish,
    saved_models,
)
from subwordlab.training._shares import shares_of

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
