"""The lattice: every way that a Unigram model can cut a text."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from subwordlab._base import LabError, require_text
from subwordlab.tokenizer import Tokenizer, for_javascript, model_of
from subwordlab.views._view import View, shorten

_LONGEST_DRAWN = 120  # characters; the same limit is in static/lattice.js
_UNKNOWN_PENALTY = 10  # both libraries score an unknown character this far below the rarest piece


def lattice(scores: Mapping[str, float] | Tokenizer, text: str) -> View:
    """Show every piece that fits a text, the best path through them, and its rivals' probabilities.

    `scores` is {piece: log probability}, or a Unigram tokenizer. The text can be edited in the
    view, unless the tokenizer has a setting that the page's encoder lacks.
    """
    require_text(text)
    drawn, models = text[:_LONGEST_DRAWN], []
    if isinstance(scores, Mapping):
        table = _checked(scores)
        unknown = min(table.values()) - _UNKNOWN_PENALTY
        best = _best_path(table, drawn, unknown)
        data = {"scores": list(table.items()), "unknown": unknown}
    else:
        tok = scores if isinstance(scores, Tokenizer) else Tokenizer(scores)
        best, data = tok.tokenize(drawn), _of_tokenizer(tok, drawn)
        if "model" in data:
            models.append(data.pop("model"))
    plain = f"Best path for {shorten(text, _LONGEST_DRAWN)!r}: {' | '.join(best)}"
    return View("lattice", {"text": text, **data}, plain, models)


def _checked(scores: Mapping[str, float]) -> dict[str, float]:
    for piece, score in scores.items():
        require_text(piece, f"The piece {piece!r}")
        if not isinstance(score, Real) or not score <= 0:
            raise LabError(
                f"The score of {piece!r} is {score!r}, which is no log probability. "
                "Give math.log(p) for each piece: a number that is 0 or less."
            )
    possible = {piece: float(s) for piece, s in scores.items() if piece and s > -math.inf}
    if not possible:
        raise LabError("lattice needs pieces. Give {piece: log probability} or a Unigram model.")
    return possible


def _of_tokenizer(tok: Tokenizer, text: str) -> dict[str, Any]:
    if tok.algorithm != "unigram" or tok.scores is None:
        raise LabError(
            f"{tok.name} is a {tok.algorithm} model, which has no lattice. "
            "Give a Unigram tokenizer, or see BPE at work with merge_stepper."
        )
    model = for_javascript(model_of(tok))
    if "beyond" not in model:
        return {"model": model}
    # Let the library prepare this one text, and send only the pieces that occur in it.
    reserved = tok.special_ids | tok.byte_ids
    table = {tok.vocab[i]: score for i, score in enumerate(tok.scores) if i not in reserved}
    chunks = model_of(tok).chunks(text)
    return {
        "scores": [item for item in table.items() if any(item[0] in chunk for chunk in chunks)],
        "unknown": min(table.values()) - _UNKNOWN_PENALTY,
        "chunks": chunks,
        "beyond": model["beyond"],
    }


def _best_path(scores: dict[str, float], text: str, unknown: float) -> list[str]:
    longest = max(map(len, scores))
    best: list[tuple[float, list[str]]] = [(0.0, [])]
    for end in range(1, len(text) + 1):
        paths = [
            (best[start][0] + scores.get(piece, unknown), [*best[start][1], piece])
            for start in range(max(0, end - longest), end)
            if (piece := text[start:end]) in scores or len(piece) == 1
        ]
        best.append(max(paths, key=lambda path: path[0]))
    return best[-1][1]
