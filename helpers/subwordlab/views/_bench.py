"""What the workbench does with its settings: train a small model, and score it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate, chain
from math import ceil
from typing import Any

from subwordlab._base import language_name
from subwordlab.corpus import Sample
from subwordlab.metrics import ILLUSTRATION, encoded, from_starter
from subwordlab.tokenizer import TextRules, Tokenizer
from subwordlab.training import train_quickly
from subwordlab.views._tokens import plain_rows, tokens_data
from subwordlab.views._view import View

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
