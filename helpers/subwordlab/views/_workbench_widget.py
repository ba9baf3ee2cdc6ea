"""The workbench's controls in a notebook. Each change trains a model."""

from typing import Any

import ipywidgets as widgets

from subwordlab.views._bench import ALGORITHMS, NORMALISATIONS, SIZES, Bench, Recipe
from subwordlab.views._live import WIDE, LiveWidget, typed_in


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
