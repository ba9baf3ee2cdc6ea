"""A whole comparison, in the words and tables that the terminal, the JSON and the report share."""

import json
import math
from collections import Counter
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pandas as pd

from subwordlab._base import language_name, progress
from subwordlab.corpus import Sample
from subwordlab.metrics._evaluate import measure
from subwordlab.metrics._inputs import ILLUSTRATION, reference_language
from subwordlab.metrics._loss import Encoded
from subwordlab.metrics._model_card import ModelCard, model_card
from subwordlab.metrics._rank import BEST, LOSES, TIE, by_group, ranking, too_little
from subwordlab.metrics._unseen import listed, unseen
from subwordlab.tokenizer import Tokenizer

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
    for group, rows in groups.groupby("language", sort=False):
        if (own := rows[rows["tokenizer"] == top].iloc[0]).gap_low > 0:
            gap, best = gap_text(own.gap).lstrip("+"), rows["tokenizer"].iloc[0]
            upsets.append(f"{gap} more than {best} for {language_name(str(group))}")
    return [f"The groups disagree: {top} needs {listed(upsets)}."] if upsets else []
