"""The explorer in a notebook: ipywidgets (7.7 or 8) has the controls, and Python encodes."""

import heapq
import random
import unicodedata
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import ipywidgets as widgets

from subwordlab.tokenizer import SPACE, Tokenizer
from subwordlab.views._samples import Samples
from subwordlab.views._tokens import describe, show_tokens
from subwordlab.views._view import View, asset

_MATCHES_SHOWN = 24  # the same limit is in static/explorer.js
_DICE = random.Random()  # our own, so that a click does not disturb the notebook's seeded draws


class Explorer(widgets.VBox):
    """The controls, over the same drawings that a page with no kernel makes."""

    def __init__(
        self,
        tokenizers: dict[str, Tokenizer],
        groups: list[Samples],
        group: int,
        index: int,
        text: str,
    ) -> None:
        self._tokenizers, self._groups, self._index, self._rank = tokenizers, groups, index, 0
        wide, snug = {"width": "calc(100% - 4px)"}, {"width": "auto"}
        self._box = widgets.Textarea(text, placeholder="Type any text", rows=2, layout=wide)
        self._language = widgets.ToggleButtons(
            options=[(samples["label"], i) for i, samples in enumerate(groups)],
            value=group,
            style={"button_width": "auto"},
        )
        another = widgets.Button(description="Another sentence", layout=snug)
        disputed = widgets.Button(description="Most disagreement", layout=snug)
        search = widgets.Text(placeholder="Search the vocabularies: a piece, or #id", layout=wide)
        self._tokens, self._matches = widgets.Output(), widgets.Output()
        pickers = [self._language] * (len(groups) > 1) + [another]
        pickers += [disputed] * (len(tokenizers) > 1)
        bar = widgets.HBox(pickers, layout={"flex_flow": "row wrap"})
        style = widgets.HTML(f"<style>{asset('widget.css')}</style>", layout={"display": "none"})
        super().__init__([style, bar, self._box, self._tokens, search, self._matches])
        self.add_class("swl-controls")
        self._box.observe(self._draw, "value")
        self._language.observe(self._change_language, "value")
        search.observe(self._search, "value")
        another.on_click(self._pick_another)
        disputed.on_click(self._pick_disputed)
        self._draw()

    def __repr__(self) -> str:
        return repr(show_tokens(self._tokenizers, self._text))

    @property
    def _text(self) -> str:
        # A browser can send half of a surrogate pair. It becomes U+FFFD, in plain sight.
        return _whole(self._box.value)

    @property
    def _samples(self) -> Samples:
        return self._groups[self._language.value]

    def _pick(self, index: int) -> None:
        self._index = index % len(self._samples["texts"])
        self._box.value = self._samples["texts"][self._index]

    def _change_language(self, _: object) -> None:
        self._rank = 0
        self._pick(self._index)

    def _pick_another(self, _: object) -> None:
        self._rank = 0
        self._pick(self._index + _DICE.randrange(1, max(2, len(self._samples["texts"]))))

    def _pick_disputed(self, _: object) -> None:
        order = self._samples["disputed"]
        self._pick(order[self._rank % len(order)])
        self._rank += 1

    def _draw(self, _: object = None) -> None:
        _show(self._tokens, show_tokens(self._tokenizers, self._text))

    @cached_property
    def _spellings(self) -> dict[str, list[bytes]]:
        """Each token's bytes, by which a byte-level vocabulary is searched like any other."""
        return {
            name: [tok.token_bytes(i) for i in range(tok.vocab_size)]
            for name, tok in self._tokenizers.items()
        }

    def _search(self, change: Mapping[str, str]) -> None:
        query = _whole(change["new"])
        if not query:
            self._matches.outputs = ()
            return
        rows = [
            matches(name, tok, self._spellings[name], query)
            for name, tok in self._tokenizers.items()
        ]
        plain = "\n".join(f"{row['name']}: {row['total']} found" for row in rows)
        _show(self._matches, View("vocabulary", {"rows": rows}, plain))


def matches(name: str, tok: Tokenizer, spellings: list[bytes], query: str) -> dict[str, Any]:
    """Find the pieces that hold `query`, shortest first, or for `#123` the piece with that id."""
    if query[0] == "#" and query[1:].isascii() and query[1:].isdigit():
        found = [i for i in range(len(spellings)) if str(i) == query[1:]]
    else:
        wanted = unicodedata.normalize("NFC", query).replace(SPACE, " ").encode()
        found = [i for i, s in enumerate(spellings) if wanted in s and i not in tok.byte_ids]
    first = heapq.nsmallest(_MATCHES_SHOWN, found, key=lambda i: len(spellings[i]))
    return {"name": name, "total": len(found), "tokens": [describe(tok, i) for i in first]}


def _whole(text: str) -> str:
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _show(area: widgets.Output, view: View) -> None:
    """Set the output. Capturing it, by `with area:`, can leave nbclient waiting for ever."""
    data = {"text/html": view._repr_html_(), "text/plain": repr(view)}
    area.outputs = ({"output_type": "display_data", "data": data, "metadata": {}},)
