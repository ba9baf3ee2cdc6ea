"""The explorer's controls in a notebook, where Python encodes."""

import heapq
import random
import unicodedata
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import ipywidgets as widgets

from subwordlab.chores.notes import in_book, in_notebook, require_text
from subwordlab.pipeline import SPACE
from subwordlab.reading.files import Corpus
from subwordlab.scoring.inputs import Texts, Tokenizers, named_tokenizers
from subwordlab.tokenizer import Tokenizer
from subwordlab.views.javascript import for_javascript
from subwordlab.views.tokens import (
    Samples,
    describe,
    gather,
    opening,
    plain_rows,
    show_tokens,
    tokens_data,
)
from subwordlab.views.view import WIDE, LiveWidget, View, typed_in

_MATCHES_SHOWN = 24  # the same limit is in static/explorer.js
_DICE = random.Random()  # our own, so that a click does not disturb the notebook's seeded draws


class Explorer(LiveWidget):
    """The controls, over the same drawings that a page with no kernel makes."""

    def __init__(
        self,
        tokenizers: dict[str, Tokenizer],
        groups: list[Samples],
        group: int,
        index: int,
        text: str,
    ) -> None:
        self._tokenizers, self._groups = tokenizers, groups
        self._group, self._index, self._rank = group, index, 0
        snug = {"width": "auto"}
        self._box = widgets.Textarea(text, placeholder="Type any text", rows=2, layout=WIDE)
        self._language = widgets.ToggleButtons(
            options=[(samples["label"], i) for i, samples in enumerate(groups)],
            value=None,
            style={"button_width": "auto"},
        )
        another = widgets.Button(description="Another sentence", layout=snug)
        disputed = widgets.Button(description="Most disagreement", layout=snug)
        hint = "Search the vocabularies: a piece, or #id"
        self._query = widgets.Text(placeholder=hint, layout=WIDE)
        self._tokens, self._matches = widgets.HTML(layout=WIDE), widgets.HTML(layout=WIDE)
        pickers = [self._language] * (len(groups) > 1) + [another]
        pickers += [disputed] * (len(tokenizers) > 1)
        bar = widgets.HBox(pickers, layout={"flex_flow": "row wrap"})
        super().__init__([bar, self._box, self._tokens, self._query, self._matches])
        self._draw()
        self._box.observe(self._draw, "value")
        self._language.observe(self._change_language, "value")
        self._query.observe(self._search, "value")
        another.on_click(self._pick_another)
        disputed.on_click(self._pick_disputed)

    @property
    def _samples(self) -> Samples:
        return self._groups[self._group]

    @property
    def _shows_sample(self) -> bool:
        return self._box.value == self._samples["texts"][self._index]

    def _pick(self, index: int) -> None:
        self._index = index % len(self._samples["texts"])
        self._box.value = self._samples["texts"][self._index]

    def _change_language(self, _: object) -> None:
        if self._language.value is not None:
            self._rank *= self._language.value == self._group
            self._group = self._language.value
            self._pick(self._index)

    def _pick_another(self, _: object) -> None:
        self._rank = 0
        self._pick(self._index + _DICE.randrange(1, max(2, len(self._samples["texts"]))))

    def _pick_disputed(self, _: object) -> None:
        order = self._samples["disputed"]
        self._pick(order[self._rank % len(order)])
        self._rank += 1

    def _draw(self, _: object = None) -> None:
        self.view = show_tokens(self._tokenizers, typed_in(self._box))
        self.show(self._tokens, self.view, self._box)
        self._language.value = self._group if self._shows_sample else None

    @cached_property
    def _spellings(self) -> dict[str, list[bytes]]:
        """Each token's bytes, by which a byte-level vocabulary is searched like any other."""
        return {
            name: [tok.token_bytes(i) for i in range(tok.vocab_size)]
            for name, tok in self._tokenizers.items()
        }

    def _search(self, _: object) -> None:
        if not (query := typed_in(self._query)):
            self._matches.value = ""
            return
        rows = [
            matches(name, tok, self._spellings[name], query)
            for name, tok in self._tokenizers.items()
        ]
        plain = "\n".join(f"{row['name']}: {row['total']} found" for row in rows)
        self.show(self._matches, View("vocabulary", {"rows": rows}, plain), self._query)


def matches(name: str, tok: Tokenizer, spellings: list[bytes], query: str) -> dict[str, Any]:
    """Find the pieces that hold `query`, shortest first, or for `#123` the piece with that id."""
    if query[0] == "#" and query[1:].isascii() and query[1:].isdigit():
        found = [i for i in range(len(spellings)) if str(i) == query[1:]]
    else:
        wanted = unicodedata.normalize("NFC", query).replace(SPACE, " ").encode()
        found = [i for i, s in enumerate(spellings) if wanted in s and i not in tok.byte_ids]
    first = heapq.nsmallest(_MATCHES_SHOWN, found, key=lambda i: len(spellings[i]))
    return {"name": name, "total": len(found), "tokens": [describe(tok, i) for i in first]}


# The explorer: a live page where there is no kernel, and a widget where there is one.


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
        pass

        return Explorer(named, **_start(named, texts, text))
    return explorer_page(named, texts, text)


def explorer_page(tokenizers: dict[str, Tokenizer], texts: Corpus, text: str | None) -> View:
    """Return the explorer with its own controls, and the models for the page to encode with."""
    start = _start(tokenizers, texts, text)
    first = tokens_data(tokenizers, start["text"])
    models = [for_javascript(tok) for tok in tokenizers.values()]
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
