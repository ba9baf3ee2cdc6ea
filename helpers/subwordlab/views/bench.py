"""The workbench: change how a small tokenizer is trained, and see what each language then pays."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil
from random import Random
from typing import TYPE_CHECKING, Any

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, in_book, in_notebook, require_text, warn
from subwordlab.pipeline import TextRules
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import is_from_starter, starter_sentences
from subwordlab.reading.options import Reading
from subwordlab.scale.groups import Sample, Sampler
from subwordlab.scoring.inputs import (
    ILLUSTRATION,
    Texts,
    reference_language,
    sentences_by_language,
)
from subwordlab.scoring.loss import encoded
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.tokens import excerpts, show_tokens
from subwordlab.views.view import FULL_WIDTH, WRAPPING, View, live_html, live_widget, typed_in

if TYPE_CHECKING:
    from ipywidgets import Widget

SIZES = (500, 750, 1000, 1500, 2000, 3000, 4000)
ALGORITHMS = {"BPE": "bpe_huggingface", "Unigram": "unigram_huggingface"}
NORMALISATIONS = {
    "NFC": TextRules(),
    "NFKC": TextRules("NFKC"),
    "lower case": TextRules(lowercase=True),
    "accents stripped": TextRules(strip_accents=True),
}
TRAINING_BYTES = 90_000  # Unigram trains on this much in about a second
SCORING_BYTES = 100_000
KEPT_BYTES = 2_000_000  # of the corpus, to take the training text from


def workbench(
    corpus: Corpus = "starter",
    *,
    parallel: Texts | None = None,
    text: str | None = None,
    **reading: Any,
) -> "View | Widget":
    """Move the vocabulary size or the language mix, switch the algorithm or the normalisation, and
    see the retrained tokens and each language's cost.

    `corpus` is what `train` takes, with its reading options and `group_by`, or {language: texts}.
    Each model learns from about 90 KB of it. Costs are measured on a held-out tenth, or on
    `parallel`, which is {language: translations} and adds premiums. `text` is the text to open
    with. With no kernel, the view offers a few settings that were trained in advance.
    """
    bench = Bench(corpus, parallel, **reading)
    if text is None:  # a sentence of the first language, of a handy length
        texts = excerpts(next(iter(bench.scoring.values())))[:200]
        text = min(texts, key=lambda text: abs(len(text) - 50), default="")[:400]
    require_text(text)
    if in_notebook() and not in_book():
        return _controls(bench, text)

    first, (language, *others) = bench.opening, bench.training
    recipes = {
        "To start with": first,
        "500 pieces": replace(first, size=500),
        "4,000 pieces": replace(first, size=4000),
    }
    if others:
        recipes[f"{language} only"] = replace(first, mix=(1, *[0] * len(others)))
    recipes["Unigram"] = replace(first, algorithm="Unigram")
    recipes["Accents stripped"] = replace(first, normalisation="accents stripped")
    return bench.view(text, recipes)


@dataclass(frozen=True)
class Recipe:
    """One setting of the controls."""

    mix: tuple[int, ...]  # a weight for each language
    size: int = 2000
    algorithm: str = "BPE"
    normalisation: str = "NFC"


class Bench:
    """Holds the texts to train on and to score on, and tries recipes on them."""

    def __init__(self, corpus: Corpus, parallel: Texts | None, **reading: Any) -> None:
        if isinstance(corpus, str) and corpus == "starter" and not reading:
            corpus = starter_sentences(split="train")
            if parallel is None:
                parallel = starter_sentences(split="heldout")
        if isinstance(corpus, Mapping) and "text" not in corpus:
            given = sentences_by_language(corpus, "corpus")
            corpus = [{"language": name, "text": text} for name in given for text in given[name]]
        sampler = Sampler(42, distinct=True)
        for _ in sampler.read(corpus, Reading(**reading)):
            pass

        self.base: str | None = None  # the language that premiums divide by
        if parallel is None:
            heldout = sampler.draw(0.1, SCORING_BYTES)
            self.scoring = heldout.texts
            if not self.scoring:
                raise LabError("There is too little text to hold any out. Give more, or parallel=.")
            for name in heldout.missing:
                warn(f"No cost is shown for {name}: there is too little to hold out.")
        else:
            self.scoring = sentences_by_language(parallel, "parallel")
            self.base = reference_language(self.scoring, None)

        # Each language's lines, shuffled: some of many documents teaches more than all of a few.
        self.training: dict[str, bytes] = {}
        scored = set(Sample(self.scoring).documents)
        for name, texts in sampler.draw(1, KEPT_BYTES).texts.items():
            lines = [line for t in texts if t not in scored for line in t.split("\n") if line]
            if lines:
                self.training[name] = "\n".join(Random(name).sample(lines, len(lines))).encode()
        if not self.training:
            raise LabError("The corpus holds only the parallel text. Give other text to train on.")

        # Languages with translations start equal. Other groups start with their share of the text.
        sizes = [len(text) for text in self.training.values()]
        self.opening = Recipe(
            tuple(50 if self.base else 5 * ceil(20 * n / sum(sizes)) for n in sizes)
        )
        self.outcome = lru_cache(64)(self._train_and_score)  # so that typing trains nothing

    def view(self, text: str, recipes: dict[str, Recipe]) -> View:
        """Draw the text's tokens and each language's cost, with a button for each recipe."""
        scenes = []
        for label, recipe in recipes.items():
            tok, summary, costs = self.outcome(recipe)
            tokens = show_tokens({recipe.algorithm: tok}, text)
            scenes.append({"label": label, "recipe": summary, "costs": costs, **tokens.data})
        _, _, before = self.outcome(self.opening)
        data = {
            "scenes": scenes,
            "before": [cost["tokens"] for cost in before],
            "base": self.base and language_name(self.base),
            "caution": ILLUSTRATION if is_from_starter(self.scoring) else "",
        }
        paid = ", ".join(f"{cost['name']} {cost['tokens']:,}" for cost in scenes[0]["costs"])
        return View("workbench", data, f"{scenes[0]['recipe']}\nHeld-out tokens: {paid}")

    def _train_and_score(self, recipe: Recipe) -> tuple[Tokenizer, str, list[dict[str, Any]]]:
        """Return a recipe's tokenizer, a line that describes it, and what each language pays."""
        from subwordlab.scale.fast import train_quickly  # no other view needs the trainers

        amounts = self._share_out(dict(zip(self.training, recipe.mix, strict=True)))
        lines = []
        for name, text in self.training.items():
            lines += text[: amounts[name]].decode(errors="ignore").split("\n")
        variant, rules = ALGORITHMS[recipe.algorithm], NORMALISATIONS[recipe.normalisation]
        tok = train_quickly([line for line in lines if line], variant, recipe.size, rules)

        results = {name: encoded(tok, texts) for name, texts in self.scoring.items()}
        tokens = {name: sum(map(len, result.ids)) for name, result in results.items()}
        costs = []
        for name, result in results.items():
            cost = {"name": language_name(name), "tokens": tokens[name], "loss": result.loss}
            if self.base and not result.loss and not results[self.base].loss:
                cost["premium"] = tokens[name] / tokens[self.base]  # lost text would flatter it
            costs.append(cost)

        pieces = f"{tok.vocab_size:,} pieces"
        if tok.vocab_size < recipe.size:
            pieces += " (the text gives no more)"
        mix = ", ".join(f"{amounts[n] / 1000:.2g} KB of {n}" for n in self.training if amounts[n])
        return (
            tok,
            f"{recipe.algorithm}, {pieces}, {recipe.normalisation}. Trained on {mix}.",
            costs,
        )

    def _share_out(self, weights: dict[str, int]) -> dict[str, int]:
        """Share out the bytes by weight. What a language has no text for goes to the others."""
        amounts, bytes_left, weight_left = {}, TRAINING_BYTES, sum(weights.values())
        # Those that will run short choose first.
        for name in sorted(weights, key=lambda name: -weights[name] / len(self.training[name])):
            share = bytes_left * weights[name] // max(weight_left, 1)
            amounts[name] = min(share, len(self.training[name]))
            bytes_left -= amounts[name]
            weight_left -= weights[name]
        return amounts


def _controls(bench: Bench, text: str) -> "Widget":
    """Return the workbench as a widget. Each change of a setting trains a model."""
    import ipywidgets as widgets

    first = bench.opening
    slider = {
        "continuous_update": False,
        "style": {"description_width": "76px"},
        "layout": {"width": "280px"},
    }
    sizes = [(f"{size:,}", size) for size in SIZES]
    size = widgets.SelectionSlider(
        options=sizes, value=first.size, description="Vocabulary", **slider
    )
    # ipywidgets 7 takes a description as HTML, and both versions take $ for mathematics.
    harmless = str.maketrans("<>&$\\", "‹›＆＄＼")
    weights = [
        widgets.IntSlider(weight, step=5, description=name.translate(harmless), **slider)
        for name, weight in zip(bench.training, first.mix, strict=True)
    ]
    algorithm, normalisation = (
        widgets.ToggleButtons(options=list(options), style={"button_width": "auto"})
        for options in (ALGORITHMS, NORMALISATIONS)
    )
    box = widgets.Textarea(text, placeholder="Type any text", rows=2, layout=FULL_WIDTH)
    area = widgets.HTML(layout=FULL_WIDTH)

    def draw(_: object = None) -> View:
        mix = tuple(weight.value for weight in weights)
        if not any(mix):
            mix = first.mix
        recipe = Recipe(mix, size.value, algorithm.value, normalisation.value)
        view = bench.view(typed_in(box), {"": recipe})
        area.value = live_html(view, box)
        return view

    def retrain(_: object) -> None:
        area.add_class("swl-busy")  # dims the old figures meanwhile
        draw()
        area.remove_class("swl-busy")

    box.observe(draw, "value")
    for control in (size, algorithm, normalisation, *weights):
        control.observe(retrain, "value")
    rows = [widgets.HBox([size, algorithm, normalisation], layout=WRAPPING)]
    if len(weights) > 1:
        rows.append(widgets.Label("Each language's weight in the training text:"))
        rows.append(widgets.HBox(weights, layout=WRAPPING))
    return live_widget([*rows, box, area], draw(), box)
