"""What a tokenizer is, how it was trained, and how to load it."""

import json
import math
import textwrap
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from subwordlab.chores.heldout import hashes_of, shared_heldout
from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, only_notes, printable, progress
from subwordlab.chores.run_folder import record_of
from subwordlab.chores.settings import TrainConfig
from subwordlab.chores.workspace import display_path, short_names
from subwordlab.metrics import BEST, LOSES, TIE, by_group, measure, ranking, too_little
from subwordlab.reading.files import Sources
from subwordlab.reading.named import starter_sentences
from subwordlab.reading.options import Reading
from subwordlab.reading.parallel import read_parallel
from subwordlab.reading.rows import documents, rows
from subwordlab.scale.counts import fingerprint
from subwordlab.scale.groups import Sample, Sampler
from subwordlab.scoring.inputs import ILLUSTRATION, listed, reference_language, trained_on, unseen
from subwordlab.scoring.loss import Encoded, encoded
from subwordlab.tokenizer import Tokenizer

_ALGORITHMS = {
    "bpe": "BPE, which keeps joining the commonest pair",
    "unigram": "Unigram, which picks the likeliest pieces",
    "wordpiece": "WordPiece, which takes the longest piece that fits",
    "word": "A list of whole words",
    "char": "A list of single characters",
}
_LIBRARIES = {
    "huggingface": ("Hugging Face tokenizers", "tokenizers", "Tokenizer.from_file({})"),
    "spm": ("SentencePiece", "sentencepiece", "SentencePieceProcessor(model_file={})"),
}
_ALWAYS = ("method", "normalization", "byte_fallback", "seed")
_NEVER = ("corpus", "name", "out", "variants", "vocab_size", "workers", "scheduler", "holdout")


@dataclass(frozen=True)
class ModelCard:
    """A field is None where the model has no file, or no record of its training."""

    name: str
    meaning: str
    vocab_size: int
    source: str | None  # a file, or a name on the Hub
    load: str | None
    corpus: str | None
    settings: dict[str, Any] | None

    @property
    def settings_text(self) -> str | None:
        def spelt(value: object) -> str:
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

        return ", ".join(f"{k}={spelt(v)}" for k, v in (self.settings or {}).items()) or None


def model_card(name: str, tok: Tokenizer, page: Path | None = None) -> ModelCard:
    """In a `page`, which may be passed on, a file goes by its place beside it, or by its name."""
    record = record_of(tok)
    library, module, call = _LIBRARIES[tok.library]
    meaning = f"{'Byte-level ' * tok.byte_level}{_ALGORITHMS[tok.algorithm]}, in {library}"
    path = tok.path and tok.path.absolute()
    if path and page:
        top = page.absolute().parent if path.is_relative_to(page.absolute().parent) else path.parent
        path = path.relative_to(top)
    source = tok.hub_name or (path and str(path))
    load = corpus = settings = None
    if source:
        call = "Tokenizer.from_pretrained({})" if tok.hub_name else call
        load = (
            f"import subwordlab as swl\ntok = swl.load_tokenizer({source!r})\n"
            f"# Or, with the plain library:\nimport {module}\n"
            f"tok = {module}.{call.format(repr(source))}"
        )
    if "variant" in record:
        given, facts = record["settings"], record["corpus"]
        names = [Path(place).name or place for place in given.get("corpus") or ["text in memory"]]
        names[5:] = [f"{len(names) - 5} more"] * (len(names) > 5)
        amount = f"{facts.get('read', 0):,} documents, {facts.get('bytes', 0) / 1e6:,.2f} MB"
        corpus = f"{', '.join(names)} ({amount})"
        if held := facts.get("heldout"):
            corpus += f", less {held['documents']:,} held out"
        usual = TrainConfig().model_dump(mode="json")
        settings = {"vocab_size": record["vocab_size"]["target"]} | {
            key: Path(value).name if key == "parity" else value
            for key, value in given.items()
            if key in _ALWAYS or (key not in _NEVER and value != usual.get(key))
        }
    return ModelCard(name, meaning, tok.vocab_size, source or None, load, corpus, settings)


# A whole comparison, in the words and tables that the terminal, the JSON and the report share.


ONE_MEASURE = (
    "Fewer tokens is one measure: it makes text cheaper and quicker, but it is not model quality."
)
WITHIN_GROUPS = (
    "These figures compare tokenizers within a group. Only parallel text compares languages."
)
_FAR_BEHIND = 1.2  # times the tokens of the best in a group


@dataclass(frozen=True)
class Comparison:
    """`groups` and `premiums` have the columns of both `evaluate` and `rank`."""

    tokenizers: dict[str, Tokenizer]
    sample: Sample
    verdict: str
    cautions: list[str]
    basis: str  # what was scored, and where it came from
    ranking: pd.DataFrame
    groups: pd.DataFrame | None
    premiums: pd.DataFrame | None
    models: list[ModelCard]

    @property
    def training(self) -> list[tuple[str, str]]:
        """Each different corpus and set of settings, under a label that says whose it is."""
        lines = []
        for label, field in (("Corpus", "corpus"), ("Settings", "settings_text")):
            owners: dict[str, list[str]] = {}
            for card in self.models:
                owners.setdefault(getattr(card, field), []).append(card.name)
            for value, names in owners.items():
                whose = f" of {listed(names)}" * (len(owners) > 1)
                lines += [(label + whose, value)] if value else []
        return lines

    def as_dict(self) -> dict[str, Any]:
        def rows(table: pd.DataFrame | None, label: str = "language") -> list[dict[str, Any]]:
            named = None if table is None else table.rename(columns={"language": label})
            return [] if named is None else json.loads(named.to_json(orient="records"))

        return {
            "verdict": self.verdict,
            "best": _winners(self.ranking),
            "cautions": [ONE_MEASURE, *self.cautions],
            "basis": self.basis,
            "ranking": rows(self.ranking),
            "groups": rows(self.groups, "group"),
            "premiums": rows(self.premiums),
            "models": [vars(card) for card in self.models],
        }


def compare(
    tokenizers: dict[str, Tokenizer],
    sample: Sample | None,
    parallel: dict[str, list[str]] | None,
    *,
    basis: str,
    no_ranking: str = "",
) -> Comparison:
    """Compare on `sample`, or on the parallel text if there is no other.

    `no_ranking` says why the text cannot decide, where the caller knows of a reason.
    """
    translations, parallel_seen = Sample(parallel or {}), ""
    if parallel:
        base = reference_language(parallel, None)
        translations, parallel_seen = unseen(tokenizers, translations, aligned=True)
    decisive, seen = unseen(tokenizers, sample) if sample else (translations, parallel_seen)
    no_ranking = no_ranking or seen or too_little(decisive)
    groups = premiums = None
    if parallel:
        premiums, totals = _by_group(
            tokenizers, translations, base, not (no_ranking or parallel_seen)
        )
    if sample:
        groups, totals = _by_group(tokenizers, decisive, None, not no_ranking)
    overall = ranking(tokenizers, totals, judge=not no_ranking)
    tables = [table for table in (groups, premiums) if table is not None]
    cautions = [*_losses(overall), *_upsets(overall, tables[0])]
    if overall["vocab_size"].nunique() > 1:
        cautions.append("The vocabulary sizes differ, and a larger one tends to need fewer tokens.")
    if starved := [name for name, tok in tokenizers.items() if _is_starved(tok)]:
        cautions.append(
            f"The alphabet leaves {listed(starved)} hardly any room for longer pieces, so these "
            "figures are unsteady. Raise vocab_size, or lower character_coverage."
        )
    cautions += [ILLUSTRATION] * any(table.attrs["illustration"] for table in tables)
    if parallel_seen and sample:
        cautions.append(f"The premiums flatter: {parallel_seen}.")
    verdict = f"No ranking is possible: {no_ranking}." if no_ranking else _verdict(overall)
    verdict = " ".join([verdict, *_served_badly(overall, tables[0])])
    cards = [model_card(name, tok) for name, tok in tokenizers.items()]
    return Comparison(
        tokenizers, decisive, verdict, cautions, basis, overall, groups, premiums, cards
    )


def _is_starved(tok: Tokenizer) -> bool:
    reserved = tok.special_ids | tok.byte_ids
    longer = sum(len(piece) > 1 for i, piece in enumerate(tok.vocab) if i not in reserved)
    return tok.algorithm in ("bpe", "unigram") and longer < (tok.vocab_size - len(reserved)) / 10


def _by_group(
    tokenizers: dict[str, Tokenizer], sample: Sample, base: str | None, judge: bool
) -> tuple[pd.DataFrame, dict[str, Encoded]]:
    """Return the figures of each group, and each tokenizer's encoding of all the groups."""
    ready, ranks = {name: by_group(tok, sample) for name, tok in tokenizers.items()}, []
    with progress("Scoring", total=len(sample.texts), unit="group") as bar:
        for group, own in sample.texts.items():
            results = {name: ready[name][group] for name in tokenizers}
            table = ranking(tokenizers, results, judge=judge and Sample({group: own}).can_rank)
            parts = [_parts(tokenizers[name], results[name]) for name in table["tokenizer"]]
            ranks.append(table.assign(language=group, documents=len(own), partial_rate=parts))
            bar.update()
        measures = measure(tokenizers, sample.texts, base, ready)
    table = pd.concat(ranks).merge(measures.drop(columns=["vocab_size", "tokens"]))
    table.attrs = measures.attrs
    return table, {name: sum(groups.values(), Encoded()) for name, groups in ready.items()}


def _parts(tok: Tokenizer, result: Encoded) -> float:
    """Return the share of tokens that hold part of a character: byte fallback, or stray bytes."""
    counts = Counter(chain.from_iterable(result.ids))
    partial = (
        n for i, n in counts.items() if "\ufffd" in tok.token_bytes(i).decode(errors="replace")
    )
    return sum(partial) / max(counts.total(), 1)


def gap_text(gap: float) -> str:
    """Write a gap with its sign, and with more decimals where one would show none."""
    if math.isnan(gap) or gap == 0:
        return "0" if gap == 0 else ""
    return f"{gap:+.{max(1, -math.floor(math.log10(abs(100 * gap))))}%}"


def interval_text(low: float, high: float) -> str:
    return f"{gap_text(low)} to {gap_text(high)}" if low < high else ""


def _winners(table: pd.DataFrame) -> list[str]:
    return list(table.loc[table["verdict"].isin([BEST, TIE]), "tokenizer"])


def _verdict(table: pd.DataFrame) -> str:
    first, whole = table.iloc[0], table[table["verdict"] != LOSES]
    winners = _winners(table)
    if len(table) == 1:
        return f"{first.tokenizer} needs {first.tokens:,} tokens. There is no other to rank."
    if whole.empty:
        return f"None wins, since each loses text. {first.tokenizer} needs the fewest tokens."
    if len(whole) == 1:
        return f"{first.tokenizer} wins: it is the only one that loses no text."
    among = " among those that lose no text" * (len(whole) < len(table))
    opening = f"{first.tokenizer} needs the fewest tokens{among}."
    if len(winners) > 1:
        opening = f"{listed(winners)} tie for the fewest tokens{among}: choose on other grounds."
    if len(winners) == len(whole):
        return opening
    near = whole[~whole["tokenizer"].isin(winners)].iloc[0]
    gap, low, high = (gap_text(g).lstrip("+") for g in (near.gap, near.gap_low, near.gap_high))
    return f"{opening} The next, {near.tokenizer}, needs {gap} more (95% interval {low} to {high})."


def _losses(table: pd.DataFrame) -> list[str]:
    """Name those that lose text, and say what the others change."""
    said = []
    for row in table.to_dict("records"):
        if row["loss"]:
            said.append(f"{row['tokenizer']} loses text: {row['loss']}.")
            if row["gap"] < 0:
                said[-1] += (
                    f" So it cannot win, though it needs {gap_text(-row['gap'])[1:]} fewer tokens."
                )
        elif row["changes"]:
            said.append(f"{row['tokenizer']} competes, but changes {row['changes']}.")
    return said


def _served_badly(overall: pd.DataFrame, groups: pd.DataFrame) -> list[str]:
    """Name each group that a winner spells in bytes, or for which it is far behind."""
    said = []
    fewest = groups[groups["loss"] == ""].groupby("language")["tokens"].min()
    for row in groups[groups["tokenizer"].isin(_winners(overall))].to_dict("records"):
        start = f"But {row['tokenizer']} serves {language_name(row['language'])} badly:"
        if row["partial_rate"] > 0.5:
            said.append(f"{start} {row['partial_rate']:.0%} of its tokens are stray bytes.")
        elif (times := row["tokens"] / max(fewest[row["language"]], 1)) > _FAR_BEHIND:
            said.append(f"{start} it needs {times - 1:.0%} more tokens there than the best.")
    return said


def _upsets(overall: pd.DataFrame, groups: pd.DataFrame) -> list[str]:
    """Name the groups in which another tokenizer beats the one at the top."""
    if not (winners := _winners(overall)):
        return []
    top, upsets = winners[0], []
    for group, part in groups.groupby("language", sort=False):
        if (own := part[part["tokenizer"] == top].iloc[0]).gap_low > 0:
            gap, best = gap_text(own.gap).lstrip("+"), part["tokenizer"].iloc[0]
            upsets.append(f"{gap} more than {best} for {language_name(str(group))}")
    return [f"The groups disagree: {top} needs {listed(upsets)}."] if upsets else []


# `subwordlab compare`: choose the text that may judge some tokenizers.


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
    elif heldout := shared_heldout(tokenizers):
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
    record = record_of(tok)
    settings = record.get("settings", {})
    if not record or (hashes_of(tok) and settings.get("sample", 1) == 1):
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


# Tokens and comparisons, laid out for a terminal.


_WIDTH = 100


def shown(text: str) -> str:
    """Keep a text on one line, and its control characters away from the terminal."""
    return printable(text).replace("\n", "\\n")


def print_tokens(tokenizers: dict[str, "Tokenizer"], text: str) -> None:
    width = max(map(len, tokenizers))
    for name, model in tokenizers.items():
        pieces, loss = model.tokenize(text, readable=True), encoded(model, [text]).loss
        flag = [f"(loses text: {loss})"] if loss else []
        print(f"{name:<{width}} {len(pieces):>4} ", *map(shown, pieces), *flag)


def print_comparison(comparison: Comparison, text: str | None) -> None:
    """Print the verdict, what it rests on, the figures, and how to load the first model."""
    for paragraph in (comparison.verdict, ONE_MEASURE, *comparison.cautions):
        _say(paragraph)
    print()
    _print_table(comparison.ranking, ["tokenizer", "pieces", "tokens", "gap", "95% interval"])
    print()
    _say(f"Scored on: {comparison.basis}")
    for label, value in comparison.training:
        _say(f"{label}: {value}")
    print()
    for card in comparison.models:
        _say(f"{card.name}: {card.meaning}.")
        if card.source and card.source != card.name:
            print(f"  {shown(display_path(card.source))}")
    first = next(c for c in comparison.models if c.name == comparison.ranking["tokenizer"][0])
    print(f"\nTo load {shown(first.name)}:\n{textwrap.indent(first.load or '', '  ')}")
    usual = ["group", "tokenizer", "tokens", "gap"]
    if comparison.groups is not None:
        print(f"\n{WITHIN_GROUPS}")
        _print_table(comparison.groups, [*usual, "tokens/word", "bytes/token"])
    if comparison.premiums is not None:
        base = language_name(comparison.premiums.attrs["reference"])
        print(f"\nA premium is a language's tokens over those of {shown(base)}, for the same text.")
        _print_table(comparison.premiums, [*usual, "premium"])
    if text is not None:
        print()
        print_tokens(comparison.tokenizers, text)


def _say(paragraph: str) -> None:
    options: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
    print(textwrap.fill(shown(paragraph), _WIDTH, subsequent_indent="  ", **options))


def _cells(row: dict[Any, Any]) -> dict[str, str]:
    def number(name: str) -> str:
        return "" if math.isnan(value := row.get(name, math.nan)) else f"{value:.2f}"

    return {
        "group": language_name(row.get("language", "")),
        "tokenizer": row["tokenizer"],
        "pieces": f"{row['vocab_size']:,}",
        "tokens": f"{row['tokens']:,}",
        "gap": gap_text(row["gap"]),
        "95% interval": interval_text(row["gap_low"], row["gap_high"]),
        "tokens/word": number("tokens_per_word"),
        "bytes/token": number("bytes_per_token"),
        "premium": number("premium"),
        "verdict": row["verdict"] + f": {row['loss']}" * bool(row["loss"]),
    }


def _print_table(table: "pd.DataFrame", columns: list[str]) -> None:
    """Print the columns that have anything in them, and the verdict."""
    rows, lines = [_cells(row) for row in table.to_dict("records")], []
    for name in [*columns, "verdict"]:
        if any(cells := [shown(row[name]) for row in rows]):
            align = str.ljust if name in ("group", "tokenizer", "verdict") else str.rjust
            width = max(map(len, [name, *cells]))
            lines.append([align(cell, width) for cell in [name, *cells]])
    for line in zip(*lines, strict=True):
        print("  ".join(line).rstrip())
