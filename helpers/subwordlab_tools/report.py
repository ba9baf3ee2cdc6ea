"""The tables of the report, as HTML."""

import math
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from string import Template
from typing import Any

import pandas as pd

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, warn
from subwordlab.chores.workspace import StrPath, numbered, read_file, write_text, writing_to
from subwordlab.metrics import TITLES
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import starter_sentences
from subwordlab.reading.parallel import read_parallel
from subwordlab.scoring.inputs import (
    Texts,
    Tokenizers,
    named_tokenizers,
    sample_of,
    sentences_by_language,
)
from subwordlab.scoring.pieces import vocabulary_scripts
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.explorer import explorer_page
from subwordlab.views.tokens import excerpts
from subwordlab.views.view import asset
from subwordlab_tools.comparison import (
    ONE_MEASURE,
    WITHIN_GROUPS,
    Comparison,
    compare,
    gap_text,
    interval_text,
    model_card,
)

Row = dict[Any, Any]

# For each column: its format, and what it means.
_MEASURES = {
    "tokens_per_word": (".2f", "Tokens over words. Not given for text without spaces."),
    "bytes_per_token": (".2f", "UTF-8 bytes over tokens. More is cheaper."),
    "split_word_rate": (".1%", "The share of words that are cut at least once."),
    "grapheme_cut_rate": (".1%", "The share of cuts that fall inside what reads as one character."),
    "byte_fallback_rate": (".1%", "The share of tokens that are one byte of an unseen character."),
    "unknown_rate": (".1%", "The share of tokens that lose their text."),
    "lost_rate": (".1%", "The share of characters dropped or unknown. Normalising is no loss."),
    "round_trip_rate": (".1%", "The share of texts that decode to what was encoded, in NFC."),
    "vocab_use": (".1%", "The share of the vocabulary that this text uses."),
    "renyi_efficiency": (".3f", "How evenly the tokens are used, from 0 to 1."),
}


def ranking_table(table: pd.DataFrame) -> str:
    judged = bool(table["gap"].notna().any())
    lines = []
    for row in table.to_dict("records"):
        gap = (
            f"{gap_text(row['gap'])}<small>{interval_text(row['gap_low'], row['gap_high'])}</small>"
        )
        cells = [f"{row['tokens']:,}", *[gap] * judged, f"<b>{row['verdict']}</b>{_loss(row, '')}"]
        name = f"{_breakable(row['tokenizer'])}<small>{row['vocab_size']:,} pieces</small>"
        own = "".join(f"<td>{cell}</td>" for cell in cells)
        lines.append(f'<tr class="{_mark(row)}"><th scope="row">{name}</th>{own}</tr>')
    head = ["Tokens", *["Gap to the best<small>95% interval</small>"] * judged, "Verdict"]
    return _table("ranking", head, lines)


def by_group(table: pd.DataFrame, names: list[str], figure: str) -> str:
    """Return a row for each group and a column for each tokenizer, with the gap or the premium."""
    lines = []
    for group, own in table.groupby("language", sort=False):
        rows, cells = {row["tokenizer"]: row for row in own.to_dict("records")}, []
        for row in map(rows.__getitem__, names):
            main = row["verdict"] if _mark(row) == "winner" else gap_text(row["gap"])
            main = f"{row['premium']:.2f}×".replace("nan×", "–") if figure == "premium" else main
            mark = _mark(row) if figure == "gap" or row["loss"] else ""
            tokens = f"<small>{row['tokens']:,} tokens</small>"
            cells.append(_named_cell(row["tokenizer"], f"{main}{tokens}{_loss(row)}", mark))
        count = int(own["documents"].iloc[0])
        too_few = ", too few to rank" * bool(own["gap"].isna().all() and table["gap"].notna().any())
        amount = f"<small>{count:,} text{'s' * (count != 1)}{too_few}</small>"
        title = f'<th scope="row">{escape(language_name(str(group)))}{amount}</th>'
        lines.append(f"<tr>{title}{''.join(cells)}</tr>")
    return _table(figure, map(_breakable, names), lines)


def measures_table(table: pd.DataFrame) -> str:
    """Return every measure and its meaning, folded away."""
    lines = []
    for language, rows in table.groupby("language", sort=False):
        lines.append(f'<tr class="language"><th>{escape(language_name(str(language)))}</th></tr>')
        for row in rows.to_dict("records"):
            cells = "".join(
                _named_cell(TITLES[name], _number(row[name], form))
                for name, (form, _) in _MEASURES.items()
            )
            lines.append(
                f'<tr><th scope="row">{escape(row["tokenizer"])}{_loss(row)}</th>{cells}</tr>'
            )
    meanings = "".join(f"<dt>{TITLES[c]}</dt><dd>{text}</dd>" for c, (_, text) in _MEASURES.items())
    measures = _table("measures", (TITLES[name] for name in _MEASURES), lines)
    return f"<details><summary>More measures</summary>{measures}<dl>{meanings}</dl></details>"


def scripts_table(table: pd.DataFrame) -> str:
    """Return each script's share of each vocabulary. Those under 0.5% of each share a row."""
    shares = table.pivot_table("share", "script", "tokenizer", fill_value=0, sort=False)
    is_rare = shares.max(axis=1) < 0.005
    shares = pd.concat([shares[~is_rare], shares[is_rare].sum().to_frame("Others").T])
    lines = []
    for name, row in shares.iterrows():
        cells = "".join(
            _named_cell(tokenizer, f'{_number(share, ".1%")} <meter value="{share:.3f}"></meter>')
            for tokenizer, share in row.items()
        )
        lines.append(f'<tr><th scope="row">{name}</th>{cells}</tr>')
    return _table("gap scripts", map(_breakable, shares), lines)


def _table(kind: str, head: Iterable[str], lines: list[str]) -> str:
    titles = "".join(f'<th scope="col">{title}</th>' for title in head)
    return (
        f'<div class="scroll" tabindex="0"><table class="{kind}"><thead><tr><td></td>{titles}</tr>'
        f"</thead><tbody>{''.join(lines)}</tbody></table></div>"
    )


def _breakable(name: str) -> str:
    return escape(name).replace("/", "/<wbr>").replace("_", "_<wbr>")


def _named_cell(column: str, content: str, mark: str = "") -> str:
    """A cell carries its column's name, to show it on a screen too narrow for columns."""
    return f'<td class="{mark}" data-column="{escape(column)}"><span>{content}</span></td>'


def _mark(row: Row) -> str:
    return "lossy" if row["loss"] else "winner" if row["verdict"] in ("best", "tie") else ""


def _loss(row: Row, label: str = "loses text: ") -> str:
    if row["loss"]:
        return f'<small class="loss">{label}{escape(row["loss"])}</small>'
    return f"<small>changes {row['changes']}</small>" if row["changes"] and not label else ""


def _number(value: float, form: str) -> str:
    """Format a measure, but never round a rate to none or all of the text when it is not."""
    shown = "–" if math.isnan(value) else format(value, form)
    if value not in (0, 1):
        return {"0.0%": "&lt; 0.1%", "100.0%": "&gt; 99.9%"}.get(shown, shown)
    return shown


# One self-contained HTML file: the verdict, what it rests on, and the live explorer.


_TITLE = b"<title>Tokenizers compared"
_QUOTED = '<p class="caution">This page quotes the corpus: treat it as you would the corpus.</p>'
_NOT_QUOTED = "<p>The samples are the course's own, model-written sentences.</p>"


def write_report(
    tokenizers: Tokenizers,
    path: StrPath,
    *,
    texts: Texts | Iterable[str] | None = None,
    text: str | None = None,
    parallel: Corpus = None,
    samples: bool = False,
) -> Path:
    """Write one HTML file that compares tokenizers, and that needs no network or server.

    It ranks them on `texts`, {group: documents} that they were not trained on, and has the
    explorer, opened at `text`. `parallel` adds each language's premium: it is {language:
    translations}, what `read_parallel` takes, or True if `texts` are translations. With neither,
    the figures are of the starter corpus, marked as an illustration, and there is no ranking.

    The file holds the vocabularies, and no path. It quotes your texts only with `samples=True`,
    which gives the explorer up to 200 sentences of each group in place of the course's own.
    """
    named, basis, no_ranking = named_tokenizers(tokenizers), [], ""
    if parallel is True:
        if texts is None:
            raise LabError("parallel=True says that texts are translations. Give texts as well.")
        texts, parallel = None, texts
    sample = None if texts is None else sample_of(texts)
    translations = None if parallel is None or parallel is False else _translations(parallel)
    if sample:
        basis.append(f"{sample} as given.")
    if translations:
        basis.append(f"Parallel text in {', '.join(map(language_name, translations))}.")
    if basis:
        basis.append("The ranking holds only if the tokenizers were not trained on this text.")
    else:
        translations, basis = starter_sentences(split="heldout"), ["The starter corpus."]
        no_ranking = "give texts or parallel, with text that the models have not seen"
    comparison = compare(named, sample, translations, basis=" ".join(basis), no_ranking=no_ranking)
    return write_comparison(comparison, path, text=text, samples=samples)


def _translations(given: Corpus) -> dict[str, list[str]]:
    files = isinstance(given, Mapping) and all(isinstance(v, str | Path) for v in given.values())
    is_read = isinstance(given, Mapping) and not files
    return sentences_by_language(given, "parallel") if is_read else read_parallel(given)


def write_comparison(
    comparison: Comparison,
    path: StrPath,
    *,
    text: str | None = None,
    samples: bool = False,
    shown: dict[str, Tokenizer] | None = None,
) -> Path:
    """The explorer has the compared tokenizers, or those to be `shown`."""
    tokenizers = shown or comparison.tokenizers
    target, quoted = Path(path).expanduser(), comparison.sample.texts if samples else None
    if quoted and comparison.groups is not None:  # translations stay whole, and so aligned
        quoted = {group: excerpts(documents) for group, documents in quoted.items()}
    others = [name for name in tokenizers if name not in comparison.tokenizers]
    facts = [("Scored on", comparison.basis), *comparison.training]
    facts += [("Not ranked", f"{', '.join(others)}, from earlier runs")] * bool(others)
    ranked = list(comparison.ranking["tokenizer"])
    page = Template(asset("report.html")).substitute(
        style=asset("report.css"),
        names=escape(", ".join(tokenizers)),
        verdict=escape(comparison.verdict),
        one_measure=ONE_MEASURE,
        cautions="".join(f'<p class="caution">{escape(c)}</p>' for c in comparison.cautions),
        ranking=ranking_table(comparison.ranking),
        facts="".join(f"<dt>{escape(name)}</dt><dd>{escape(fact)}</dd>" for name, fact in facts),
        models=_models(comparison, target),
        samples=_QUOTED if samples else _NOT_QUOTED,
        groups=_groups(comparison.groups, ranked),
        premiums=_premiums(comparison.premiums, ranked),
        explorer=explorer_page(tokenizers, quoted, text)._repr_html_(),
        scripts=scripts_table(vocabulary_scripts(tokenizers)),
    )
    _spare(target)
    return write_text(target, page)


def _spare(target: Path) -> None:
    """A report replaces only another report."""
    if not target.is_file() or not (content := read_file(target)) or _TITLE in content[:1000]:
        return
    if target.suffix.lower() not in (".html", ".htm"):
        raise LabError(f"{target} is not a report, and would be lost. Choose another name.")
    with writing_to(kept := numbered(target, target.suffix)):
        target.replace(kept)
    warn(f"{target.name} was not a report of ours. It is kept as {kept.name}.")


def _models(comparison: Comparison, page: Path) -> str:
    parts = []
    for place, name in enumerate(comparison.ranking["tokenizer"]):
        card = model_card(name, comparison.tokenizers[name], page)
        body = "<p>It is in memory, and has no file.</p>"
        if card.source and card.load:
            body = f'<p class="soft">{escape(card.source)}</p><pre>{escape(card.load)}</pre>'
        summary = f"<summary><b>{escape(card.name)}</b> {escape(card.meaning)}.</summary>"
        parts.append(f'<details class="model"{" open" * (place == 0)}>{summary}{body}</details>')
    return "".join(parts)


def _groups(table: pd.DataFrame | None, names: list[str]) -> str:
    if table is None:
        return ""
    return (
        "<h2>Group by group</h2><p>Each tokenizer's tokens, and its gap to the best in that group. "
        f"{WITHIN_GROUPS}</p>{by_group(table, names, 'gap')}{measures_table(table)}"
    )


def _premiums(table: pd.DataFrame | None, names: list[str]) -> str:
    if table is None:
        return ""
    base = escape(language_name(table.attrs["reference"]))
    return (
        f"<h2>What each language pays</h2><p>A premium is a language's tokens over those of "
        f"{base}, for the same content. Read the tokens too: a premium also falls when {base} gets "
        f"dearer.</p>{by_group(table, names, 'premium')}{measures_table(table)}"
    )
