"""What the workbench does with its settings: train a small model, and score it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain
from math import ceil
from random import Random
from typing import Any

import ipywidgets as widgets

from subwordlab.chores.languages import language_name
from subwordlab.chores.notes import LabError, in_book, in_notebook, require_text, suggest, warn
from subwordlab.pipeline import TextRules
from subwordlab.reading.files import Corpus
from subwordlab.reading.named import starter_sentences
from subwordlab.reading.options import READING_OPTIONS, Reading
from subwordlab.scale.groups import Sample, Sampler
from subwordlab.scoring.inputs import (
    ILLUSTRATION,
    Texts,
    from_starter,
    reference_language,
    sentences_by_language,
)
from subwordlab.scoring.loss import encoded
from subwordlab.tokenizer import Tokenizer
from subwordlab.training import train_quickly
from subwordlab.views.tokens import plain_rows, telling_sentence, tokens_data
from subwordlab.views.view import WIDE, LiveWidget, View, typed_in

SIZES = (500, 750, 1000, 1500, 2000, 3000, 4000)
ALGORITHMS = {"BPE": "bpe_huggingface", "Unigram": "unigram_huggingface"}
NORMALISATIONS = {
    "NFC": TextRules(),
    "NFKC": TextRules("NFKC"),
    "lower case": TextRules(lowercase=True),
    "accents stripped": TextRules(strip_accents=True),
}
_TRAINING_BYTES = 90_000  # Unigram trains on this much in about a second


@dataclass(frozen=True)
class Recipe:
    mix: tuple[int, ...]  # a weight for each language
    size: int = 2000
    algorithm: str = "BPE"
    normalisation: str = "NFC"


class Bench:
    """Trains and scores a recipe, and remembers the last few."""

    def __init__(
        self, training: dict[str, list[str]], scoring: dict[str, list[str]], base: str | None
    ) -> None:
        self.training, self.scoring, self._base = training, scoring, base
        self._sizes = {name: Sample({name: texts}).size for name, texts in training.items()}
        # Languages with translations start equal. Other groups start with their share of the text.
        shares = (size / sum(self._sizes.values()) for size in self._sizes.values())
        self.opening = Recipe(tuple(50 if base else 5 * ceil(20 * share) for share in shares))
        self._outcome = lru_cache(64)(self._train)
        self._before = [cost["tokens"] for cost in self._outcome(self.opening)[1]["costs"]]
        self._is_starter = from_starter(scoring)

    def tour(self) -> dict[str, Recipe]:
        """Return recipes that each differ from the opening one in one thing."""
        first, (language, *others) = self.opening, self.training
        alone = {f"{language} only": replace(first, mix=(1, *[0] * len(others)))} if others else {}
        return {
            "To start with": first,
            f"{SIZES[0]} pieces": replace(first, size=SIZES[0]),
            f"{SIZES[-1]:,} pieces": replace(first, size=SIZES[-1]),
            **alone,
            "Unigram": replace(first, algorithm="Unigram"),
            "Accents stripped": replace(first, normalisation="accents stripped"),
        }

    def view(self, text: str, recipes: dict[str, Recipe]) -> View:
        scenes, rows = [], []
        for label, recipe in recipes.items():
            tok, facts = self._outcome(recipe)
            rows.append(plain_rows({recipe.algorithm: tok}, text))
            scenes.append({"label": label, **facts, **tokens_data({recipe.algorithm: tok}, text)})
        costs = ", ".join(f"{cost['name']} {cost['tokens']:,}" for cost in scenes[0]["costs"])
        plain = f"{scenes[0]['recipe']}\n{rows[0]}\nHeld-out tokens: {costs}"
        base, caution = self._base and language_name(self._base), ILLUSTRATION * self._is_starter
        data = {"scenes": scenes, "before": self._before, "base": base, "caution": caution}
        return View("workbench", data, plain)

    def _train(self, recipe: Recipe) -> tuple[Tokenizer, dict[str, Any]]:
        budgets = _budgets(dict(zip(self.training, recipe.mix, strict=True)), self._sizes)
        parts = {name: _first_bytes(texts, budgets[name]) for name, texts in self.training.items()}
        variant, rules = ALGORITHMS[recipe.algorithm], NORMALISATIONS[recipe.normalisation]
        tok = train_quickly(list(chain.from_iterable(parts.values())), variant, recipe.size, rules)
        results = {name: encoded(tok, texts) for name, texts in self.scoring.items()}
        tokens = {name: sum(map(len, result.ids)) for name, result in results.items()}
        costs = [
            {
                "name": language_name(name),
                "tokens": tokens[name],
                "premium": None
                if not self._base or result.loss or results[self._base].loss
                else tokens[name] / tokens[self._base],
                "loss": result.loss,
            }
            for name, result in results.items()
        ]
        short = " (the text gives no more)" * (tok.vocab_size < recipe.size)
        sizes = {language: Sample({language: part}).size for language, part in parts.items()}
        mix = ", ".join(f"{size / 1000:.2g} KB of {name}" for name, size in sizes.items() if size)
        said = f"{recipe.algorithm}, {tok.vocab_size:,} pieces{short}, {recipe.normalisation}."
        return tok, {"recipe": f"{said} Trained on {mix}.", "costs": costs}


def _budgets(weights: dict[str, int], sizes: dict[str, int]) -> dict[str, int]:
    """Share out the bytes by weight. What a language has no text for goes to the others."""
    budgets, left, weight_left = {}, _TRAINING_BYTES, sum(weights.values())
    for name in sorted(weights, key=lambda name: -weights[name] / sizes[name]):
        budgets[name] = min(sizes[name], left * weights[name] // max(weight_left, 1))
        left, weight_left = left - budgets[name], weight_left - weights[name]
    return budgets


def _first_bytes(texts: list[str], budget: int) -> list[str]:
    starts = accumulate((len(text.encode()) for text in texts), initial=0)
    return [
        text.encode()[: budget - start].decode(errors="ignore")
        for text, start in zip(texts, starts, strict=False)
        if start < budget
    ]


# The workbench's controls in a notebook. Each change trains a model.


class Workbench(LiveWidget):
    def __init__(self, bench: Bench, text: str) -> None:
        self._bench, first = bench, bench.opening
        labelled: dict[str, Any] = {"style": {"description_width": "76px"}}
        slider = labelled | {"continuous_update": False, "layout": {"width": "280px"}}
        buttons = {"style": {"button_width": "auto"}}
        self._size = widgets.SelectionSlider(
            options=[(f"{size:,}", size) for size in SIZES],
            value=first.size,
            description="Vocabulary",
            **slider,
        )
        self._mix = [
            widgets.IntSlider(weight, step=5, description=_as_label(name), **slider)
            for name, weight in zip(bench.training, first.mix, strict=True)
        ]
        self._algorithm = widgets.ToggleButtons(options=list(ALGORITHMS), **buttons)
        self._normalisation = widgets.ToggleButtons(options=list(NORMALISATIONS), **buttons)
        self._box = widgets.Textarea(text, placeholder="Type any text", rows=2, layout=WIDE)
        self._area, self._remark = widgets.HTML(layout=WIDE), widgets.Label()
        wrapped = {"flex_flow": "row wrap"}
        rows = [widgets.HBox([self._size, self._algorithm, self._normalisation], layout=wrapped)]
        if len(self._mix) > 1:
            heading = widgets.Label("Each language's weight in the training text:")
            rows += [widgets.HBox([heading, self._remark]), widgets.HBox(self._mix, layout=wrapped)]
        super().__init__([*rows, self._box, self._area])
        for control in (self._size, *self._mix, self._algorithm, self._normalisation, self._box):
            control.observe(self._draw, "value")
        self._draw()

    def _draw(self, change: Any = None) -> None:
        mix = tuple(slider.value for slider in self._mix)
        self._remark.value = "" if any(mix) else "all are 0, so they count alike"
        mix = mix if any(mix) else self._bench.opening.mix
        recipe = Recipe(mix, self._size.value, self._algorithm.value, self._normalisation.value)
        if change and change["owner"] is not self._box:
            self._area.add_class("swl-busy")
        try:
            self.view = self._bench.view(typed_in(self._box), {"": recipe})
            self.show(self._area, self.view, self._box)
        finally:
            self._area.remove_class("swl-busy")


def _as_label(name: str) -> str:
    """ipywidgets 7 takes a description as HTML, and both versions take `$` for mathematics."""
    return name.translate(str.maketrans("<>&$\\", "‹›＆＄＼"))


# The workbench: change how a small tokenizer is trained, and see what each language then pays.


_SCORING_BYTES, _POOL_BYTES = 100_000, 2_000_000


def workbench(
    corpus: Corpus = "starter",
    *,
    parallel: Texts | None = None,
    text: str | None = None,
    **reading: Any,
) -> "View | Workbench":
    """Move the vocabulary size or the language mix, switch the algorithm or the normalisation, and
    see the retrained tokens and each language's cost.

    `corpus` is what `train` takes, with its reading options and `group_by`, or {language: texts}.
    Each model learns from about 90 KB of it. Costs are measured on a held-out tenth, or on
    `parallel`, which is {language: translations} and adds premiums. `text` is the text to open
    with. With no kernel, the view offers a few settings that were trained in advance.
    """
    bench = Bench(*_texts(corpus, parallel, reading))
    if text is None:
        text = telling_sentence(Sample(dict([*bench.scoring.items()][:1])))
    require_text(text)
    if in_notebook() and not in_book():
        pass

        return Workbench(bench, text)
    return bench.view(text, bench.tour())


def _texts(
    corpus: Corpus, parallel: Texts | None, options: dict[str, Any]
) -> tuple[dict[str, list[str]], dict[str, list[str]], str | None]:
    """Return the texts to train on and to score on, and the language that premiums divide by."""
    for name in options.keys() - (known := (*READING_OPTIONS, "group_by")):
        raise LabError(f"workbench has no option {name!r}. {suggest(name, known)}")
    if isinstance(corpus, str) and corpus == "starter" and not options:
        corpus = starter_sentences(split="train")
        parallel = starter_sentences(split="heldout") if parallel is None else parallel
    if isinstance(corpus, Mapping) and "text" not in corpus:
        given = sentences_by_language(corpus, "corpus")
        corpus = [{"language": name, "text": t} for name, texts in given.items() for t in texts]
    sampler = Sampler(42, distinct=True)
    for _ in sampler.read(corpus, Reading(**options)):
        pass
    if parallel is None:
        held = sampler.draw(0.1, _SCORING_BYTES)
        scoring, base = held.texts, None
        if not scoring:
            raise LabError("There is too little text to hold any out. Give more, or parallel=.")
        if held.missing:
            warn(
                f"No cost is shown for {', '.join(held.missing)}: there is too little to hold out."
            )
    else:
        scoring = sentences_by_language(parallel, "parallel")
        base = reference_language(scoring, None)
    unseen, training = set(Sample(scoring).documents), {}
    for name, texts in sampler.draw(1, _POOL_BYTES).texts.items():
        # Some of many documents teaches more than all of a few.
        lines = [line for text in texts if text not in unseen for line in text.split("\n") if line]
        if lines:
            training[name] = Random(name).sample(lines, len(lines))
    if not training:
        raise LabError(
            "The corpus holds nothing but the parallel text. Give other text to train on."
        )
    return training, scoring, base
