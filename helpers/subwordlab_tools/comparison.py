"""Compare tokenizers: choose the text, score it whole and by group, and put the result in words."""

import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd

from subwordlab.adapting.load import load_tokenizer
from subwordlab.chores.heldout import hashes_of, shared_heldout
from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, only_notes
from subwordlab.chores.run_folder import record_of
from subwordlab.chores.settings import TrainConfig
from subwordlab.chores.workspace import short_names
from subwordlab.metrics import Units, measure, ranking, units_of
from subwordlab.reading.files import Sources
from subwordlab.reading.named import starter_sentences
from subwordlab.reading.options import Reading
from subwordlab.reading.parallel import read_parallel
from subwordlab.reading.rows import documents
from subwordlab.scale.counts import fingerprint
from subwordlab.scale.groups import Sample, Sampler
from subwordlab.scoring.inputs import (
    ILLUSTRATION,
    listed,
    reference_language,
    too_little,
    trained_on,
    unseen,
)
from subwordlab.scoring.loss import Encoded, Encodings, changes, encode_groups, encoded
from subwordlab.tokenizer import Tokenizer

ONE_MEASURE = (
    "Fewer tokens is one measure: it makes text cheaper and quicker, but it is not model quality."
)


@dataclass
class Comparison:
    """All that the terminal, the JSON and the report show."""

    tokenizers: dict[str, Tokenizer]
    sample: Sample  # the text that decided
    basis: str  # what that is, and where it came from
    verdict: str
    cautions: list[str]
    ranking: pd.DataFrame
    # By group and, for parallel text, by language: the columns of both `rank` and `evaluate`.
    # Each is empty if there is no such text.
    groups: pd.DataFrame
    premiums: pd.DataFrame

    def as_json(self) -> dict[str, Any]:
        def rows(table: pd.DataFrame) -> list[dict[str, Any]]:
            return json.loads(table.to_json(orient="records"))  # which makes NaN null

        return {
            "verdict": self.verdict,
            "best": _winners(self.ranking),
            "cautions": [ONE_MEASURE, *self.cautions],
            "basis": self.basis,
            "ranking": rows(self.ranking),
            "groups": rows(self.groups.rename(columns={"language": "group"})),
            "premiums": rows(self.premiums),
            "models": [model_card(name, tok) for name, tok in self.tokenizers.items()],
        }


def compare(
    tokenizers: dict[str, Tokenizer],
    sample: Sample | None,
    parallel: dict[str, list[str]] | None = None,
    *,
    basis: str = "",
    no_ranking: str = "",
    exact: bool = False,
) -> Comparison:
    """Rank on `sample`, or else on the `parallel` text, or else on the models' held-out text.

    With none of them, the starter corpus gives figures but no ranking. `basis` describes the
    sample. `no_ranking` says why the text cannot decide, where the caller knows of a reason.
    With `exact`, any change to the sample counts as a loss, so that no normalising can win.
    """
    if not sample and not parallel:
        if heldout := shared_heldout(tokenizers):
            sample = Sample(heldout)
            basis = f"{sample} held out from training."
        else:
            parallel, basis = starter_sentences(split="heldout"), "The starter corpus:"
            no_ranking = "give --corpus or --parallel, with text that the models have not seen"

    # Leave out what the models trained on, and see whether the rest can decide.
    translations, parallel_seen = Sample({}), ""
    if parallel:
        reference = reference_language(parallel, None)
        basis += f" {len(parallel[reference]):,} parallel texts in {len(parallel)} languages."
        translations, parallel_seen = unseen(tokenizers, Sample(parallel), aligned=True)
    decisive, seen = unseen(tokenizers, sample) if sample else (translations, parallel_seen)
    no_ranking = no_ranking or seen or too_little(decisive)

    # The sample comes last, so that it decides if there is one. The libraries encode it while
    # Python measures the parallel text, and finds the sample's words.
    groups = premiums = pd.DataFrame()
    encodings = encode_groups(tokenizers, translations.texts)
    texts = decisive.texts if sample else {}
    started = ThreadPoolExecutor(1).submit(encode_groups, tokenizers, texts)
    if parallel:
        units, judge = units_of(translations.texts), not (no_ranking or parallel_seen)
        parts = premiums = _by_group(encodings, translations, units, reference, judge)
    if sample:
        units, encodings = units_of(texts), started.result()
        if exact:
            for results in encodings.values():
                for result in results.values():
                    result.loss = result.loss or changes(result.counts)
        parts = groups = _by_group(encodings, decisive, units, None, not no_ranking)
    overall = ranking(encodings, judge=not no_ranking)

    verdict = f"No ranking is possible: {no_ranking}." if no_ranking else _verdict(overall)
    verdict += _served_badly(overall, parts)
    cautions = [*_losses(overall), *_disagreement(overall, parts)]
    if overall["vocab_size"].nunique() > 1:
        cautions.append("The vocabulary sizes differ, and a larger one tends to need fewer tokens.")
    if cramped := [name for name, tok in tokenizers.items() if _is_mostly_alphabet(tok)]:
        cautions.append(
            f"The alphabet leaves {listed(cramped)} hardly any room for longer pieces, so these "
            "figures are unsteady. Raise vocab_size, or lower character_coverage."
        )
    if groups.attrs.get("illustration") or premiums.attrs.get("illustration"):
        cautions.append(ILLUSTRATION)
    if parallel_seen and sample:
        cautions.append(f"The premiums flatter: {parallel_seen}.")
    return Comparison(
        tokenizers, decisive, basis.strip(), verdict, cautions, overall, groups, premiums
    )


def _by_group(
    encodings: Encodings, sample: Sample, units: Units, reference: str | None, judge: bool
) -> pd.DataFrame:
    """Rank and measure the tokenizers in each group by itself."""
    ranks = []
    for group, texts in sample.texts.items():
        alone = {name: {group: results[group]} for name, results in encodings.items()}
        table = ranking(alone, judge=judge and Sample({group: texts}).can_rank)
        rates = [_partial_rate(encodings[name][group]) for name in table["tokenizer"]]
        ranks.append(table.assign(language=group, documents=len(texts), partial_rate=rates))
    measures = measure(encodings, sample.texts, units, reference)
    table = pd.concat(ranks).merge(measures)
    table.attrs = measures.attrs
    return table


def _partial_rate(result: Encoded) -> float:
    """Return the share of tokens that hold part of a character: byte fallback, or stray bytes."""
    uses, pieces = result.uses, result.pieces
    partial = sum(uses[i] for i in uses if "\ufffd" in pieces[i].decode(errors="replace"))
    return partial / max(uses.total(), 1)


def _is_mostly_alphabet(tok: Tokenizer) -> bool:
    reserved = tok.special_ids | tok.byte_ids
    longer = (piece for i, piece in enumerate(tok.vocab) if len(piece) > 1 and i not in reserved)
    tenth = math.ceil((tok.vocab_size - len(reserved)) / 10)
    return tok.algorithm in ("bpe", "unigram") and len([*islice(longer, tenth)]) < tenth


# The result in words. `overall` is the ranking, the best first, and `parts` that of each group.


def gap_text(gap: float, sign: str = "") -> str:
    """Write a gap, with more decimals where one would show none.

    >>> gap_text(0.123), gap_text(0.0003, "+")
    ('12.3%', '+0.03%')
    """
    if math.isnan(gap):
        return ""
    if gap == 0:
        return "0"
    decimals = max(1, -math.floor(math.log10(abs(100 * gap))))
    return f"{gap:{sign}.{decimals}%}"


def _winners(overall: pd.DataFrame) -> list[str]:
    return list(overall.query("verdict in ('best', 'tie')")["tokenizer"])


def _verdict(overall: pd.DataFrame) -> str:
    first, whole, winners = overall.iloc[0], overall[overall["loss"] == ""], _winners(overall)
    if len(overall) == 1:
        return f"{first.tokenizer} needs {first.tokens:,} tokens. There is no other to rank."
    if whole.empty:
        return f"None wins, since each loses text. {first.tokenizer} needs the fewest tokens."
    if len(whole) == 1:
        return f"{first.tokenizer} wins: it is the only one that loses no text."
    among = " among those that lose no text" if len(whole) < len(overall) else ""
    verdict = f"{first.tokenizer} needs the fewest tokens{among}."
    if len(winners) > 1:
        verdict = f"{listed(winners)} tie for the fewest tokens{among}: choose on other grounds."
    if len(winners) < len(whole):
        near = whole[whole["verdict"] == "behind"].iloc[0]
        verdict += (
            f" The next, {near.tokenizer}, needs {gap_text(near.gap)} more "
            f"(95% interval {gap_text(near.gap_low)} to {gap_text(near.gap_high)})."
        )
    return verdict


def _served_badly(overall: pd.DataFrame, parts: pd.DataFrame) -> str:
    """Name each group that a winner spells in bytes, or in which it is far behind."""
    said = ""
    fewest = parts[parts["loss"] == ""].groupby("language")["tokens"].min()
    for row in parts[parts["tokenizer"].isin(_winners(overall))].itertuples():
        start = f" But {row.tokenizer} serves {language_name(row.language)} badly:"
        times = row.tokens / max(fewest[row.language], 1)
        if row.partial_rate > 0.5:
            said += f"{start} {row.partial_rate:.0%} of its tokens are stray bytes."
        elif times > 1.2:
            said += f"{start} it needs {times - 1:.0%} more tokens there than the best."
    return said


def _losses(overall: pd.DataFrame) -> list[str]:
    """Name those that lose text, and say what the others change."""
    said = []
    for row in overall.itertuples():
        if row.loss:
            said.append(f"{row.tokenizer} loses text: {row.loss}.")
            if row.gap < 0:
                said[-1] += f" So it cannot win, though it needs {gap_text(-row.gap)} fewer tokens."
        elif row.changes:
            said.append(f"{row.tokenizer} competes, but changes {row.changes}.")
    return said


def _disagreement(overall: pd.DataFrame, parts: pd.DataFrame) -> list[str]:
    """Name the groups in which another tokenizer beats the winner."""
    top, best = overall["tokenizer"][0], parts.groupby("language")["tokenizer"].first()
    beaten = [
        f"{gap_text(row.gap)} more than {best[row.language]} for {language_name(row.language)}"
        for row in parts.itertuples()
        if row.tokenizer == top and row.gap_low > 0
    ]
    if beaten and _winners(overall):
        return [f"The groups disagree: {top} needs {listed(beaten)}."]
    return []


# `subwordlab compare`, whose text is in files.


def compare_on_files(
    tokenizers: dict[str, Tokenizer],
    parallel: str | None,
    corpus: list[str] | None = None,
    **options: Any,
) -> Comparison:
    """Read the text, and compare. The reading `options` are for the corpus, but that `columns`
    are the parallel text's, and so are `encoding` and `header` if there is no corpus.
    """
    sample, translations, basis = None, None, ""
    if parallel:
        own = {} if corpus else {key: options.pop(key, None) for key in ("encoding", "header")}
        columns = options.pop("columns", None)
        translations = read_parallel(parallel, columns=columns and columns.split(","), **own)
    if corpus:
        sample, basis = _sample_of(corpus, options)
    elif options:
        raise LabError(f"--{min(options).replace('_', '-')} needs a corpus. Add --corpus.")
    places = corpus or (parallel and [parallel])
    seen = [name for name, tok in tokenizers.items() if places and _on_record(tok, places, options)]
    return compare(tokenizers, sample, translations, basis=basis, no_ranking=trained_on(seen))


def _sample_of(corpus: list[str], options: dict[str, Any]) -> tuple[Sample, str]:
    """Return the text of a corpus that is to be scored, and what that is in words."""
    sampler, reading = Sampler(42, distinct=False), Reading(**options, announce=True)
    if reading.whole_files is None:  # files are scored as they are
        reading.whole_files = reading.prose_by_line = True
    for _ in sampler.read(Sources(corpus), reading):
        pass
    sample = sampler.draw(1, 1_000_000)  # all of it, up to so many bytes
    basis = str(sample)
    if len(sample.documents) < reading.account.read:
        basis += f", a seeded draw from the {reading.account.read:,}"
    basis += f" of {', '.join(short_names(corpus).values())}, grouped by {sample.grouped_by}."
    return sample, basis


def _on_record(tok: Tokenizer, places: list[str], options: dict[str, Any]) -> bool:
    """Say whether a model's record names this text, where no hashes of its sentences can tell."""
    record = record_of(tok)
    settings = record.get("settings", {})
    if not record or (hashes_of(tok) and settings.get("sample", 1) == 1):
        return False
    # The same files, read in the same way?
    theirs = [p.resolve() for p in map(Path, settings.get("corpus") or ()) if p.is_absolute()]
    given = [Path(place).expanduser().resolve() for place in places]
    overlap = any(a.is_relative_to(b) or b.is_relative_to(a) for a in given for b in theirs)
    if overlap and all(options.get(k) in (None, settings.get(k)) for k in ("where", "text_column")):
        return True
    # Or a copy of them?
    as_then = Reading(**options | {"whole_files": settings.get("whole_files")})
    with only_notes(lambda _: False), suppress(LabError):  # parallel text may have no text column
        return fingerprint(documents(Sources(places), as_then)) == record["corpus"]["fingerprint"]
    return False


# A class's contest: `subwordlab compare FOLDER --max-vocab N`.

# Hidden files, a project's notebook and card, and what transformers saves beside a model.
_NO_ENTRY = r"(^|/)\.|\.(ipynb|md|jinja)$|(tokenizer_config|special_tokens_map)\.json$"


def contest(folder: Path, cap: int, corpus: list[str], **options: Any) -> Comparison:
    """Rank the files in a folder. One that cannot compete is named in a caution."""
    sample, basis = _sample_of(corpus, options)
    tokenizers, left_out = {}, []
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if file.is_dir() or re.search(_NO_ENTRY, name):
            continue
        try:
            why = "is damaged, or is no tokenizer's .json or .model"
            tok = load_tokenizer(file)
            tok.path = None  # so that no record beside it has a say
            why = f"has {tok.vocab_size:,} pieces, and the cap is {cap:,}"
            if tok.vocab_size <= cap:
                why = "cannot encode every text, as happens with no byte fallback and no <unk>"
                encoded(tok, [*sample.documents, "\U0010fffd"])  # no vocabulary has that one
                tokenizers[name] = tok
                continue
        except KeyboardInterrupt:
            raise
        except BaseException:  # tokenizers' panics are not even an Exception
            pass
        left_out.append(f"{name} is left out: it {why}.")
    if not tokenizers:
        raise LabError(
            " ".join([f"No entry in {folder} can compete. Give a folder of them.", *left_out])
        )
    result = compare(tokenizers, sample, basis=basis, exact=True)
    result.cautions[:0] = left_out
    return result


# What each model is.


_ALGORITHMS = {
    "bpe": "BPE, which keeps joining the commonest pair",
    "unigram": "Unigram, which picks the likeliest pieces",
    "wordpiece": "WordPiece, which takes the longest piece that fits",
    "word": "A list of whole words",
    "char": "A list of single characters",
}
# Each library's name, and how it opens a file.
_LIBRARIES = {
    "huggingface": ("Hugging Face tokenizers", "tokenizers", "Tokenizer.from_file({!r})"),
    "spm": ("SentencePiece", "sentencepiece", "SentencePieceProcessor(model_file={!r})"),
}
# A card has the settings that differ from the defaults, but for these.
_ALWAYS = ("method", "normalization", "byte_fallback", "seed")
_NEVER = ("corpus", "name", "out", "variants", "vocab_size", "workers", "scheduler", "holdout")


def model_card(name: str, tok: Tokenizer, public: bool = False) -> dict[str, Any]:
    """Say what a model is, how to load it and how it was trained, with None for what is unknown.

    A `public` card is for a page that may be passed on, and so names a file without its folder.
    """
    library, module, call = _LIBRARIES[tok.library]
    meaning = f"{_ALGORITHMS[tok.algorithm]}, in {library}"
    if tok.byte_level:
        meaning = f"Byte-level {meaning}"
    load = corpus = settings = None

    if source := tok.hub_name:
        call = "Tokenizer.from_pretrained({!r})"
    elif tok.path:
        source = tok.path.name if public else str(tok.path.absolute())
    if source:
        load = (
            f"import subwordlab as swl\ntok = swl.load_tokenizer({source!r})\n"
            f"# Or, with the plain library:\nimport {module}\ntok = {module}.{call.format(source)}"
        )

    record = record_of(tok)
    if "variant" in record:  # it is a run's model, not an extension
        given, facts = record["settings"], record["corpus"]
        files = [Path(place).name or place for place in given.get("corpus") or ["text in memory"]]
        if len(files) > 5:
            files[5:] = [f"{len(files) - 5} more"]
        amount = f"{facts.get('read', 0):,} documents, {facts.get('bytes', 0) / 1e6:,.2f} MB"
        held = f", less {facts['heldout']['documents']:,} held out" if facts.get("heldout") else ""
        corpus = f"{', '.join(files)} ({amount}){held}"
        usual = TrainConfig().model_dump(mode="json")
        settings = {"vocab_size": record["vocab_size"]["target"]} | {
            key: Path(value).name if key == "parity" else value
            for key, value in given.items()
            if key in _ALWAYS or (key not in _NEVER and value != usual.get(key))
        }
    return {
        "name": name,
        "meaning": meaning,
        "vocab_size": tok.vocab_size,
        "source": source,
        "load": load,
        "corpus": corpus,
        "settings": settings,
    }
