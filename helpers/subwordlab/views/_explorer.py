"""The explorer: a live page where there is no kernel, and a widget where there is one."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from subwordlab._base import in_book, in_notebook, require_text
from subwordlab.corpus.reading import Corpus
from subwordlab.metrics import Texts, Tokenizers, named_tokenizers
from subwordlab.tokenizer import Tokenizer, for_javascript, model_of
from subwordlab.views._samples import gather, opening
from subwordlab.views._tokens import plain_rows, tokens_data
from subwordlab.views._view import View

if TYPE_CHECKING:
    from subwordlab.views._widget import Explorer


def explore(
    tokenizers: Tokenizers,
    texts: Texts | Iterable[str] | None = None,
    *,
    text: str | None = None,
) -> "View | Explorer":
    """Type or pick a sentence, and see where the tokenizers cut it and where they disagree.

    `texts` gives the samples, as {language: sentences} or a list; the default is the starter
    corpus's held-out sentences. `text` is the sentence to open with. Make the call the last line
    of a cell, or pass its result to `display`.
    """
    named = named_tokenizers(tokenizers)
    if isinstance(texts, str) and text is None:
        texts, text = None, texts
    if in_notebook() and not in_book():
        from subwordlab.views._widget import Explorer

        return Explorer(named, **_start(named, texts, text))
    return explorer_page(named, texts, text)


def explorer_page(tokenizers: dict[str, Tokenizer], texts: Corpus, text: str | None) -> View:
    """Return the explorer with its own controls, and the models for the page to encode with."""
    start = _start(tokenizers, texts, text)
    first = tokens_data(tokenizers, start["text"])
    models = [for_javascript(model_of(tok)) for tok in tokenizers.values()]
    beyond = [model.get("beyond") for model in models]
    data = {**start, "text": first["text"], "first": first, "beyond": beyond}
    able = [model for model in models if "beyond" not in model]
    return View("explorer", data, plain_rows(tokenizers, start["text"]), able)


def _start(tokenizers: dict[str, Tokenizer], texts: Corpus, text: str | None) -> dict[str, Any]:
    groups = gather(tokenizers, texts)
    group, index = opening(tokenizers, groups)
    if text is None:
        text = groups[group]["texts"][index]
    require_text(text)
    return {"groups": groups, "group": group, "index": index, "text": text}
