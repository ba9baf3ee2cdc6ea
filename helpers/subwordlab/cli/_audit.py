"""`subwordlab compare`: choose the text that may judge some tokenizers."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from subwordlab import training
from subwordlab._base import LabError, only_notes, short_names
from subwordlab.corpus import Sample, Sampler, documents, fingerprint, starter_sentences
from subwordlab.corpus.reading import Reading, Sources, rows
from subwordlab.metrics import Comparison, compare, read_parallel, trained_on
from subwordlab.tokenizer import Tokenizer

_MOST_BYTES, _SEED = 1_000_000, 42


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
        columns = options["columns"].split(",") if "columns" in options else None
        own = {} if corpus else options | {"columns": columns}
        if corpus and columns and {*columns} <= {*next(rows(parallel, Reading(), {}, None))}:
            own = {"columns": options.pop("columns").split(",")}  # they are the parallel text's
        translations = read_parallel(parallel, **own)
    if corpus:
        sampler = Sampler(_SEED, distinct=False)
        reading = Reading(**options, group_by=group_by, announce=True)
        if reading.whole_files is None:  # files are scored as they are
            reading.whole_files = reading.prose_by_line = True
        for _ in sampler.read(Sources(corpus), reading):
            pass
        sample = sampler.draw(1, _MOST_BYTES)
        drawn = f", a seeded draw from the {reading.account.read:,}"
        drawn *= len(sample.documents) < reading.account.read
        names = ", ".join(short_names(corpus).values())
        basis.append(f"{sample}{drawn} of {names}, grouped by {sample.grouped_by}.")
    if places := corpus or (parallel and [parallel]):
        seen = [name for name, tok in tokenizers.items() if _on_record(tok, places, options)]
        no_ranking = trained_on(seen)
    elif heldout := training.shared_heldout(tokenizers):
        sample = Sample(heldout)
        basis.append(f"{sample} held out from training.")
    else:
        translations, parallel = starter_sentences(split="heldout"), "the starter corpus"
        no_ranking = "give --corpus or --parallel, with text that the models have not seen"
    if translations:
        size, name = len(next(iter(translations.values()))), Path(str(parallel)).name
        basis.append(f"{size:,} parallel texts in {len(translations)} languages, from {name}.")
    return compare(tokenizers, sample, translations, basis=" ".join(basis), no_ranking=no_ranking)


def _on_record(tok: Tokenizer, places: list[str], options: dict[str, Any]) -> bool:
    """Say whether a model's record names this text, where no hashes of its sentences can tell."""
    record = training.record_of(tok)
    settings = record.get("settings", {})
    if not record or (training.hashes_of(tok) and settings.get("sample", 1) == 1):
        return False
    theirs = [p.resolve() for p in map(Path, settings.get("corpus") or ()) if p.is_absolute()]
    given = [Path(place).expanduser().resolve() for place in places]
    overlap = any(a.is_relative_to(b) or b.is_relative_to(a) for a in given for b in theirs)
    if overlap and all(options.get(k) in (None, settings.get(k)) for k in ("where", "text_column")):
        return True
    as_then = Reading(**options | {"whole_files": settings.get("whole_files")})
    with only_notes(lambda _: False), suppress(LabError):  # parallel text may have no text column
        return fingerprint(documents(Sources(places), as_then)) == record["corpus"]["fingerprint"]
    return False
