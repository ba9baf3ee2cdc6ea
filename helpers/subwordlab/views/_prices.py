"""What the same sentence costs in each language, with a tile for every token."""

from subwordlab._base import language_name
from subwordlab.tokenizer import Tokenizer
from subwordlab.views._samples import untidy
from subwordlab.views._view import View

_SHOWN = 20  # sentences


def price_list(tokenizers: dict[str, Tokenizer], parallel: dict[str, list[str]]) -> View:
    """Draw the token counts of some short sentences, beside those of their translations."""
    rows = zip(*parallel.values(), strict=True)
    sentences = sorted(rows, key=lambda row: (untidy(row[0]), len(row[0])))[:_SHOWN]
    counts = [
        [[len(tok.encode(text)) for tok in tokenizers.values()] for text in row]
        for row in sentences
    ]
    languages = [{"code": code, "name": language_name(code)} for code in parallel]
    plain = "\n".join(
        f"{text} " + ", ".join(f"{name}: {n}" for name, n in zip(tokenizers, costs, strict=True))
        for text, costs in zip(sentences[0], counts[0], strict=True)
    )
    data = {"names": [*tokenizers], "languages": languages, "texts": sentences, "counts": counts}
    return View("prices", data, plain)
