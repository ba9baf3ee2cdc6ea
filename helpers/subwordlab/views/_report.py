"""One self-contained HTML file: the verdict, what it rests on, and the live explorer."""

from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from string import Template

import pandas as pd

from subwordlab._base import (
    LabError,
    StrPath,
    language_name,
    numbered,
    read_file,
    warn,
    write_text,
    writing_to,
)
from subwordlab.corpus import starter_sentences
from subwordlab.corpus.reading import Corpus
from subwordlab.metrics import (
    ONE_MEASURE,
    WITHIN_GROUPS,
    Comparison,
    Texts,
    Tokenizers,
    compare,
    model_card,
    named_tokenizers,
    read_parallel,
    sample_of,
    sentences_by_language,
    vocabulary_scripts,
)
from subwordlab.tokenizer import Tokenizer
from subwordlab.views._explorer import explorer_page
from subwordlab.views._report_tables import by_group, measures_table, ranking_table, scripts_table
from subwordlab.views._samples import excerpts
from subwordlab.views._view import asset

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
