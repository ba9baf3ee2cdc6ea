"""The labs' drawings, as a browser lays them out."""

import re
from itertools import combinations

import pytest

import subwordlab as swl
from lab_form import LABS, read, tagged
from support import ROOT

NAMES = sorted(path.stem for path in ROOT.glob("labs/pictures/*.svg"))
every_picture = pytest.mark.parametrize("name", NAMES)
LABELS = """labels => labels.map(label => ({
    text: label.textContent,
    ink: getComputedStyle(label).fill,
    size: parseFloat(getComputedStyle(label).fontSize),
    ...label.getBoundingClientRect().toJSON(),
}))"""


def test_the_labs_show_every_picture():
    cells = [cell for path in LABS for cell in tagged(read(path), "picture")]
    assert {cell.source for cell in cells} == {f'swl.course.picture("{name}")' for name in NAMES}


def test_an_unknown_name_is_refused():
    with pytest.raises(swl.LabError, match="pipline"):
        swl.course.picture("pipline")


@every_picture
def test_has_words_for_those_who_cannot_see_it_and_keeps_to_itself(name):
    picture = swl.course.picture(name)
    assert len(repr(picture).split()) > 20
    html = picture._repr_html_()
    assert "<style" not in html and "<script" not in html
    assert all(own.startswith(name) for own in re.findall(r'\bid="([^"]*)"', html))


@every_picture
def test_labels_take_the_themes_ink_and_neither_collide_nor_leave_the_frame(name, browser):
    page = browser.new_page()
    html = swl.course.picture(name)._repr_html_()
    page.set_content(f'<!doctype html><body style="color: rgb(230, 231, 232)">{html}')
    frame = page.locator("svg").evaluate("svg => svg.getBoundingClientRect().toJSON()")
    labels = page.eval_on_selector_all("text", LABELS)
    page.close()

    assert {label["ink"] for label in labels} == {"rgb(230, 231, 232)"}
    for label in labels:
        assert label["size"] >= 14, label["text"]
        assert frame["left"] - 1 <= label["left"], label["text"]
        assert label["right"] <= frame["right"] + 1, label["text"]
    for one, other in combinations(labels, 2):
        across = min(one["right"], other["right"]) - max(one["left"], other["left"])
        down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
        # A label's box is taller than its letters, so close lines share a few pixels.
        assert across < 1 or down < 7, (one["text"], other["text"])
