"""The teacher's slides. test_book_site.py looks at every deck, with its outputs on Wikipedia."""

import runpy
from pathlib import Path

import pytest
from traitlets.config import Config

from lab_form import LABS, read
from slides import DECKS, SCREEN, assert_is_a_good_deck, make_slides
from support import ROOT, need


@pytest.fixture(scope="module")
def deck(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SUBWORDLAB_HOME", str(folder / "workspace"))
        return make_slides(ROOT / "labs/04_bpe.ipynb", folder)


def test_the_command_makes_a_deck_of_each_lab_that_marks_its_slides(monkeypatch):
    monkeypatch.setenv("SUBWORDLAB_STATIC", "")  # the settings set it
    settings = runpy.run_path(ROOT / "labs/teacher/slides.py", {"get_config": Config})["c"]
    marked = [lab for lab in LABS if any("slideshow" in c.metadata for c in read(lab).cells)]
    assert sorted(map(Path, settings.NbConvertApp.notebooks)) == marked
    assert {lab.stem for lab in marked} == set(DECKS)


def test_a_deck_is_one_file_with_no_path_in_it(deck):
    html = deck.read_text(encoding="utf-8")
    assert "04 · BPE" in html and "swl-stepper" in html
    assert str(deck.parents[2]) not in html and str(ROOT) not in html
    assert list(deck.parent.iterdir()) == [deck]


def test_keys_turn_the_slides_unless_a_control_has_them(deck, browser):
    with browser.new_page() as page:
        assert_is_a_good_deck(page, deck)
        for key, slide in ("ArrowRight", 1), ("PageDown", 2), ("ArrowLeft", 1), ("PageUp", 0):
            page.keyboard.press(key)
            page.wait_for_function(f"scrollY == {slide * SCREEN['height']}")

        view = page.locator(".swl-stepper").first
        view.locator("textarea").fill("жж жжж")
        need("playwright.sync_api").expect(view.locator(".view")).to_contain_text("ж")
        view.get_by_role("slider").press("ArrowRight")
        assert view.get_by_role("slider").input_value() == "1"
        assert abs(view.bounding_box()["y"]) < SCREEN["height"] / 2
