"""`subwordlab compare`: open any mix of tokenizers, and choose the text that may judge them."""

from collections import Counter
from pathlib import Path
from typing import Any

from subwordlab import training
from subwordlab._base import LabError, display_path
from subwordlab.corpus import Sample, Sampler, fingerprint, starter_sentences
from subwordlab.corpus.reading import Reading, Sources
from subwordlab.metrics import Comparison, compare, listed, read_parallel
from subwordlab.tokenizer import Tokenizer, load_tokenizer

_MOST_BYTES, _SEED = 1_000_000, 42


def is_run_folder(word: str) -> bool:
    folder = Path(word).expanduser()
    return any(folder.glob("*.record.json")) and not (folder / "tokenizer.json").is_file()


def open_models(words: list[str]) -> dict[str, Tokenizer]:
    """Name each model as briefly as tells it from the others."""
    found: list[tuple[Tokenizer, list[str]]] = []
    for word in dict.fromkeys(words):
        place = Path(word).expanduser().absolute()
        if is_run_folder(word):
            for name, tok in training.load_tokenizers(word).items():
                found.append((tok, [name, f"{place.name}/{name}", f"{word}/{name}"]))
        else:
            tok = load_tokenizer(word)
            name = place.parent.name if place.name == "tokenizer.json" else tok.name
            found.append((tok, [name, f"{place.parent.name}/{place.name}", word]))
    uses = Counter(name for _, names in found for name in set(names))
    return {next((n for n in names if uses[n] == 1), names[-1]): tok for tok, names in found}


def audit(
    tokenizers: dict[str, Tokenizer],
    corpus: list[str] | None,
    parallel: str | None,
    group_by: str | None,
    options: dict[str, Any],
) -> Comparison:
    """The reading options are for the corpus, or for the parallel text if there is no corpus."""
    translations, sample, basis, no_ranking = None, None, [], ""
    if not corpus:
        unused = {*options, *["group_by"] * bool(group_by)}
        if unused := unused - ({"encoding", "header", "columns"} if parallel else set()):
            raise LabError(f"--{min(unused).replace('_', '-')} needs a corpus. Add --corpus.")
    if parallel:
        own = {} if corpus else dict(options)
        columns = own.pop("columns", None)
        translations = read_parallel(parallel, columns=columns and columns.split(","), **own)
    if corpus:
        sampler = Sampler(group_by, _SEED, distinct=False)
        reading = Reading(**options, group_by=group_by, announce=True)
        digest = fingerprint(sampler.read(Sources(corpus), reading))
        no_ranking = _trained_on(tokenizers, digest, corpus, options)
        sample = sampler.draw(1, _MOST_BYTES)
        drawn = f", a seeded draw from the {reading.account.read:,}"
        drawn *= len(sample.documents) < reading.account.read
        basis.append(f"{sample}{drawn} of {', '.join(corpus)}, grouped by {sample.grouped_by}.")
    elif not parallel and (file := training.heldout_file(tokenizers)):
        sample = Sample(training.read_heldout(file))
        basis.append(f"{sample} held out from training, in {display_path(file)}.")
    elif not parallel:
        translations, parallel = starter_sentences(split="heldout"), "the starter corpus"
        no_ranking = "give --corpus or --parallel, with text that the models have not seen"
    if translations:
        rows = len(next(iter(translations.values())))
        basis.append(f"{rows:,} parallel texts in {len(translations)} languages, from {parallel}.")
    return compare(tokenizers, sample, translations, basis=" ".join(basis), no_ranking=no_ranking)


def _trained_on(
    tokenizers: dict[str, Tokenizer], digest: str, corpus: list[str], options: dict[str, Any]
) -> str:
    """Say which models have a record of learning from this text, or from one of its files."""
    places, seen = {Path(place).expanduser().resolve() for place in corpus}, []
    for name, tok in tokenizers.items():
        if record := training.record_of(tok):
            settings = record["settings"]
            same_rows = all(
                settings.get(key) == options.get(key) for key in ("where", "text_column")
            )
            shared = places & {Path(place).resolve() for place in settings.get("corpus") or ()}
            if record["corpus"].get("fingerprint") == digest or (same_rows and shared):
                seen.append(name)
    return f"this is training text of {listed(seen)}. Give --corpus other text" if seen else ""
