"""`train`: from any corpus to a folder of tokenizers. Core file 5 of 8."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any

import psutil

from subwordlab import __version__
from subwordlab.chores.heldout import TOO_LITTLE, load_heldout, store_hashes, store_heldout
from subwordlab.chores.notes import LabError, note, progress, warn
from subwordlab.chores.processes import run_trainers
from subwordlab.chores.run_folder import FORMAT, Record, load_records, open_run_folder, reuse, save
from subwordlab.chores.settings import TrainConfig, output_folder, rules_of, settings_of
from subwordlab.chores.workspace import StrPath, display_path, scratch_folder
from subwordlab.corpus import TrainingText, with_corpus, write_sentences
from subwordlab.pipeline import (
    ALL_VARIANTS,
    BYTE_TOKENS,
    PARITY_VARIANTS,
    SPECIAL_TOKENS,
    choose_alphabet,
)
from subwordlab.reading.files import Corpus
from subwordlab.scale import fast
from subwordlab.scale.counts import fingerprint
from subwordlab.tokenizer import BYTE_LETTERS, Tokenizer, open_model
from subwordlab.trainers import Job

__all__ = ["load_heldout", "load_records"]

LARGEST_AUTOMATIC_SIZE = 30_000
LARGEST_STOCK_CORPUS = 4_000_000  # bytes of text; above it, `auto` chooses `fast`


def train(
    corpus: Corpus = (),
    *,
    variants: Sequence[str] | None = None,
    vocab_size: int | None = None,
    out: StrPath | None = None,
    config: TrainConfig | StrPath | dict[str, Any] | None = None,
    **settings: Any,
) -> dict[str, Tokenizer]:
    """Train tokenizers on a corpus, save them in a run folder, and return them by variant.

    `corpus` is what `load_corpus` takes, a Dataset, a DataFrame or an iterable of strings; by
    default it is the starter corpus. The `variants` are by default BPE and Unigram, each in both
    libraries. `vocab_size=None` picks one size that they all reach, 30,000 at most. `settings` are
    those of `TrainConfig`; `config=` gives a whole one, or its file, for the others to override.

    A model that is already in the folder for the same corpus and settings is reused.
    `holdout=0.1` keeps a tenth of the documents from the models, for `load_heldout` to give back.

    >>> tokenizers = train(["low low low lower lowest"], variants=["bpe_spm"], vocab_size=271)
    >>> tokenizers["bpe_spm"].tokenize("lower")
    ['▁low', 'e', 'r']
    """
    # 1. Gather the settings.
    if isinstance(config, str | PathLike):
        config = TrainConfig.load(config)
    given = {"variants": variants, "vocab_size": vocab_size, "out": out}
    settings |= {name: value for name, value in given.items() if value is not None}
    config, source = with_corpus(TrainConfig(**dict(config or {}) | settings), corpus)
    folder = output_folder(config, "run")

    with scratch_folder() as work:
        # 2. Read the corpus, and hold some of it out.
        text = TrainingText(source, config, work)
        if config.holdout:
            text = text.holding_out()
            if not (text.held.texts or config.fingerprint):
                raise LabError(f"Nothing is held out: {TOO_LITTLE}. Add text, or drop holdout.")
        return train_on(text, folder)


def train_on(text: TrainingText, folder: Path) -> dict[str, Tokenizer]:
    """Take the other steps of `train`. The command has its own rule for what it holds out."""
    # 3. Choose the method, and look for models that the folder already has.
    config = text.config = text.config.model_copy(update={"method": _method(text)})
    keys = text.keys = {name: _key(text, name) for name in config.variants}
    earlier = {path: r for path, r in open_run_folder(folder).items() if r["key"] in keys.values()}
    automatic = [
        record["vocab_size"]["target"]
        for record in earlier.values()
        if record["vocab_size"].get("asked") is None
        and set(record["settings"].get("variants", ())) == set(config.variants)
    ]
    size = config.vocab_size or min(automatic, default=LARGEST_AUTOMATIC_SIZE)

    # 4. Count the characters. The alphabet and the reserved tokens must fit in the vocabulary.
    least = max(_least_size(_job(text, name, size)) for name in config.variants)
    if size < least:
        raise LabError(
            f"A vocabulary of {size} is too small to hold this corpus's characters and the special "
            f"and byte tokens. The least vocab_size that works is {least}. Unless the model is "
            "byte-level, a lower character_coverage needs less."
        )

    # 5. Note in the workspace what the models will and will not see, unless they are an
    # experiment's, in a scratch folder.
    if text.shards.folder.parent not in folder.parents:
        if text.held.texts:
            text.facts["heldout"] = store_heldout(text.held, config.name)
        text.chores.append(
            lambda: text.facts.update(trained=store_hashes(text.shards, text.held).name)
        )

    # 6. Run the trainers, and save the models.
    tokenizers = _train_at(size, least, text, folder, earlier)
    note(f"The models are in {display_path(folder)}.")
    return {name: tokenizers[name] for name in config.variants}


def _train_at(
    size: int, least: int, text: TrainingText, folder: Path, earlier: dict[Path, Record]
) -> dict[str, Tokenizer]:
    """Train each variant. If the size is automatic and one falls short, start again with less."""
    config, shards = text.config, text.shards
    tokenizers = reuse(earlier, size, config.vocab_size, folder)
    missing = [name for name in config.variants if name not in tokenizers]
    # Unigram is the slowest, so it starts first. It also runs out of pieces first, so no automatic
    # size is settled until its models are in.
    unigrams = [name for name in missing if ALL_VARIANTS[name].algorithm == "unigram"]
    jobs = (_job(text, name, size) for name in dict.fromkeys(unigrams + missing))
    memory = 30 * shards.size if config.method == "stock" else min(30 * shards.size, 800_000_000)
    workers = min(shards.workers, max(psutil.virtual_memory().available // memory, 1))

    unsaved: dict[Tokenizer, tuple[bytes, Record]] = {}
    with closing(
        run_trainers(
            jobs, partial(_write_input, text), shards.folder, workers, shards.workers, text.chores
        )
    ) as results:
        for job, content, seconds in progress(
            "Training", iterable=results, total=len(missing), unit="model"
        ):
            tok = tokenizers[job.variant.name] = open_model(content, job.variant.name)
            unsaved[tok] = content, _record(job, tok, seconds, text)
            if not config.vocab_size:
                if not tokenizers.keys() >= set(unigrams):
                    continue
                if (smaller := _size_in_reach(list(unsaved), size, least)) < size:
                    results.close()
                    return _train_at(smaller, least, text, folder, earlier)
            for tok, (content, record) in unsaved.items():
                save(tok, content, record, folder)
                note(
                    f"Trained {tok.name}: {tok.vocab_size:,} pieces "
                    f"in {record['seconds']['train']:.1f} s."
                )
            unsaved.clear()

    if size < LARGEST_AUTOMATIC_SIZE and not config.vocab_size:
        note(f"Vocabulary size: {size:,}, which every variant can reach on this corpus.")
    for name, tok in tokenizers.items():
        if tok.vocab_size < size:
            warn(f"{name} has {tok.vocab_size:,} pieces, not {size:,}: the corpus gives no more.")
    return tokenizers


def _size_in_reach(models: list[Tokenizer], size: int, least: int) -> int:
    """Return `size` if the subword models have reached it, or else a round size that they can.

    That is well within their reach, since at its limit Unigram never gets to prune.
    """
    short = [t for t in models if t.vocab_size < size and t.algorithm not in ("word", "char")]
    if not short:
        return size
    reach = min(tok.vocab_size for tok in [t for t in short if t.algorithm == "unigram"] or short)
    size = least + (reach - least) * 4 // 5
    step = 10 ** max(len(str(size)) - 2, 0)
    return max(size // step * step, least)


def _method(text: TrainingText) -> str:
    config, size = text.config, text.shards.size
    if config.method != "auto":
        return config.method
    if config.weights or config.parity or config.word_budget:
        return "fast"
    if size <= LARGEST_STOCK_CORPUS:
        return "stock"
    warn(
        f"Using method fast on {size / 1e6:,.0f} MB of text: the trainers get word counts. "
        "Method stock gives them every sentence, and takes far longer."
    )
    return "fast"


def _job(text: TrainingText, name: str, size: int) -> Job:
    """Say what one trainer is to do. All but the byte-level one get the same alphabet."""
    config, variant = text.config, ALL_VARIANTS[name]
    special = list(dict.fromkeys(SPECIAL_TOKENS + config.special_tokens))
    if variant.byte_level:
        del special[0]  # bytes leave nothing unknown
    reserved = [*special, *config.user_defined_symbols]
    job = Job(variant, size, BYTE_LETTERS, rules_of(config, name), reserved, special)
    if variant.byte_level:
        job.superwords = min(round(size * config.superwords), size - _least_size(job))
    else:
        characters = text.shards.counts(rules_of(config)).characters
        if len(characters) < 2:  # one is the ▁ that goes in front
            raise LabError("The corpus holds no characters to learn from. Check the text column.")
        job.alphabet = choose_alphabet(characters, config.character_coverage)
        if config.byte_fallback and variant.algorithm not in ("word", "wordpiece"):
            job.byte_fallback = True
            job.reserved += BYTE_TOKENS
    return job


def _least_size(job: Job) -> int:
    """A word model needs one word, and WordPiece also spells each character as ##c."""
    letters = len(job.alphabet)
    return len(job.reserved) + {"word": 1, "wordpiece": 2 * letters}.get(
        job.variant.algorithm, letters
    )


def _write_input(text: TrainingText, job: Job) -> None:
    """Write what a trainer learns from: counts of words, or with `stock` the whole text."""
    config, shards, name = text.config, text.shards, job.variant.name
    file = shards.folder / f"{name}.txt"
    if job.variant.algorithm in ("word", "char"):
        fast.write_commonest(job, shards.counts(job.rules), config.min_frequency, file)
    elif config.parity and name in PARITY_VARIANTS:
        fast.write_languages(job, shards, text.translations, config.word_budget)
    elif config.method == "fast":
        fast.write_words(job, shards.counts(job.rules), config.word_budget, file)
    elif job.variant.byte_level:  # whole documents, with a NUL after each
        job.whole_text = True
        with file.open("wb") as out:
            out.writelines(f"{one}\0".encode() for shard in shards.texts() for one in shard)
    else:
        job.whole_text, file = True, shards.folder / "sentences.txt"
        if not file.exists():
            write_sentences(text, job.alphabet, file)
    if job.superwords:
        fast.write_runs(job, shards, rules_of(config, name, across_words=True), config.word_budget)
    job.file = file.name


def _key(text: TrainingText, name: str) -> str:
    """Hash all that shapes a model, but for its size. A model with the same key is reused."""
    config, shards, variant = text.config, text.shards, ALL_VARIANTS[name]
    shaping = ["method", "seed", "word_budget", "normalization", "lowercase", "strip_accents"]
    shaping += "byte_fallback", "character_coverage", "special_tokens", "user_defined_symbols"
    if variant.algorithm == "word":
        shaping.append("min_frequency")
    if variant.byte_level:
        shaping += "digits", "superwords"
    if variant.byte_level and config.pattern:  # a key stays as it was without one
        shaping.append("pattern")
    if config.pipeline > 1:  # the first keys lack it
        shaping.append("pipeline")
    settings = settings_of(config, name)
    facts: list[Any] = [
        name,
        config.name,
        shards.fingerprint,
        {key: settings[key] for key in shaping},
    ]
    if settings["parity"]:
        facts += shards.grouping, [fingerprint([texts]) for texts in text.translations]
    elif config.weights:
        facts += shards.grouping, shards.weights
    return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:32]


def _record(job: Job, tok: Tokenizer, seconds: float, text: TrainingText) -> Record:
    config = text.config
    settings = settings_of(config, tok.name)
    if not text.shards.left_out:
        settings["holdout"] = 0
    return {
        "format": FORMAT,
        "name": config.name,
        "variant": tok.name,
        "method": config.method,
        "vocab_size": {"asked": config.vocab_size, "target": job.size, "real": tok.vocab_size},
        "settings": settings,
        "corpus": text.facts | job.facts,
        "versions": {"subwordlab": __version__}
        | {n: version(n) for n in ("tokenizers", "sentencepiece")},
        "seconds": {"train": seconds},
        "key": text.keys[tok.name],
    }
