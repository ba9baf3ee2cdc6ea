"""One self-contained HTML file: the live explorer, the measures and their figures."""

import base64
import io
import math
from html import escape
from pathlib import Path
from string import Template

import pandas as pd
from matplotlib.figure import Figure

from subwordlab._base import StrPath, language_name, write_text
from subwordlab.corpus import starter_sentences
from subwordlab.metrics import (
    ILLUSTRATION,
    Texts,
    Tokenizers,
    measure,
    named_tokenizers,
    sentences_by_language,
    vocabulary_scripts,
)
from subwordlab.views._explorer import explorer_page
from subwordlab.views._plots import TITLES, plot_metrics, plot_scripts
from subwordlab.views._view import asset

# For each column: its format, and what it means.
_MEASURES = {
    "tokens_per_word": (".2f", "Tokens over words, as spaces divide them. Fewer is cheaper."),
    "bytes_per_token": (".2f", "UTF-8 bytes over tokens. More is cheaper."),
    "premium": (".2f", "Tokens over those that the same sentences need in English."),
    "split_word_rate": (".1%", "The share of words that are cut at least once."),
    "grapheme_cut_rate": (".1%", "The share of cuts that fall inside what reads as one character."),
    "byte_fallback_rate": (".1%", "The share of tokens that are one byte of an unseen character."),
    "unknown_rate": (".1%", "The share of tokens that lose their text."),
    "round_trip_rate": (".1%", "The share of sentences that decode to what was encoded, in NFC."),
    "vocab_use": (".1%", "The share of the vocabulary that this text uses."),
    "renyi_efficiency": (".3f", "How evenly the tokens are used, from 0 to 1."),
}


def write_report(
    tokenizers: Tokenizers, path: StrPath, *, texts: Texts | None = None, text: str | None = None
) -> Path:
    """Write one HTML file that compares tokenizers, and that needs no network or server.

    It has the explorer, opened at `text`, and the measures of `evaluate` on `texts`, which is
    {language: sentences}. The default is the starter corpus's held-out sentences, marked as an
    illustration. The file holds the vocabularies and up to 200 of each language's sentences.
    """
    named = named_tokenizers(tokenizers)
    given = starter_sentences(split="heldout") if texts is None else texts
    sentences = sentences_by_language(given)
    explorer = explorer_page(named, sentences, text)
    table = measure(named, sentences, "en" if texts is None else None)
    amounts = ", ".join(f"{language_name(k)} {len(rows):,}" for k, rows in sentences.items())
    cautions = [ILLUSTRATION] if table.attrs["illustration"] else []
    if len({tok.vocab_size for tok in named.values()}) > 1:
        cautions.append("The vocabulary sizes differ, and a larger one needs fewer tokens.")
    costs = plot_metrics(table, measures="tokens_per_word")
    scripts = plot_scripts(vocabulary_scripts(named))
    page = Template(asset("report.html")).substitute(
        style=asset("report.css"),
        names=escape(", ".join(named)),
        explorer=explorer._repr_html_(),
        amounts=escape(amounts),
        cautions="".join(f'<p class="caution">{escape(caution)}</p>' for caution in cautions),
        costs=_image(costs, "Bars of tokens per word. The table below has the numbers."),
        table=_table(table),
        meanings="".join(
            f"<dt>{TITLES[column]}</dt><dd>{meaning}</dd>"
            for column, (_, meaning) in _MEASURES.items()
            if column in table
        ),
        scripts=_image(scripts, "Bars of each vocabulary's share of pieces in each script."),
    )
    return write_text(Path(path).expanduser(), page)


def _table(table: pd.DataFrame) -> str:
    columns = [column for column in _MEASURES if column in table]
    head = "".join(f'<th scope="col">{TITLES[column]}</th>' for column in columns)
    lines = [f"<thead><tr><td></td>{head}</tr></thead>"]
    for language, rows in table.groupby("language", sort=False):
        title = escape(language_name(language))
        lines.append(f'<tbody><tr class="language"><th scope="rowgroup">{title}</th></tr>')
        for row in rows.to_dict("records"):
            cells = "".join(f"<td>{_number(row[c], _MEASURES[c][0])}</td>" for c in columns)
            lines.append(f'<tr><th scope="row">{escape(row["tokenizer"])}</th>{cells}</tr>')
        lines.append("</tbody>")
    return f"<table>{''.join(lines)}</table>"


def _number(value: float, form: str) -> str:
    """Format a measure, but never round a rate to none or all of the text when it is not."""
    shown = "–" if math.isnan(value) else format(value, form)
    if value not in (0, 1):
        return {"0.0%": "&lt; 0.1%", "100.0%": "&gt; 99.9%"}.get(shown, shown)
    return shown


def _image(figure: Figure, description: str) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    content = base64.b64encode(drawing.getvalue()).decode()
    return f'<img alt="{escape(description)}" src="data:image/svg+xml;base64,{content}">'
