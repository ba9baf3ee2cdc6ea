"""Each view, driven in Firefox. The other files try them in depth, in Chromium."""

import pytest

import subwordlab as swl

TEXT = "Zebras 강가의 বাংলায় <b>"


@pytest.fixture
def show(firefox, tmp_path):
    def show(view):
        file = tmp_path / "page.html"
        file.write_bytes(f'<!doctype html><meta charset="utf-8">{view._repr_html_()}'.encode())
        firefox.open(file)

    return show


def test_the_explorer_gives_pythons_ids(firefox, show, four, byte_level):
    tokenizers = {**four, "bytes": byte_level}
    show(swl.explore(tokenizers))
    firefox.type("explorer", TEXT)
    for tok in tokenizers.values():
        firefox.wait_for("explorer", ".ids", str(tok.encode(TEXT)))


def test_the_lattice_finds_pythons_path(firefox, show, four):
    show(swl.views.lattice(four["unigram_spm"], "a"))
    firefox.type("lattice", "rivers")
    firefox.wait_for("lattice", ".path .chips", "▁rivers")
    chips = firefox.find("lattice", ".path .chips").find_elements("css selector", ".chip")
    assert [chip.get_property("textContent") for chip in chips] == four["unigram_spm"].tokenize(
        "rivers"
    )


def test_the_inspector_names_what_is_typed(firefox, show):
    show(swl.views.inspect_unicode("a"))
    firefox.type("unicode", "Ж李")
    firefox.wait_for("unicode", ".graphemes", "cyrillic capital letter zhe")
    firefox.wait_for("unicode", ".graphemes", "cjk unified ideograph-674e")


def test_the_merge_stepper_learns_from_what_is_typed(firefox, show):
    show(swl.views.merge_stepper("play played"))
    firefox.type("stepper", "학교: 7, 학생: 2")
    firefox.wait_for("stepper", ".panels", "생")
    firefox.find("stepper", ".forward").click()
    firefox.wait_for("stepper", ".panels", "학교")


def test_the_unigram_stepper_steps_on_what_is_typed(firefox, show):
    show(swl.views.unigram_stepper("play played"))
    firefox.type("unigram", "학교: 7, 학교에: 2")
    firefox.wait_for("unigram", ".view", "에")
    firefox.find("unigram", ".forward").click()
    firefox.wait_for("unigram", ".verdict", "E step")


def test_the_workbench_changes_its_scene(firefox, show):
    show(swl.views.workbench())
    before = firefox.find("workbench", ".recipe").text
    firefox.find("workbench", "button[aria-pressed=false]").click()
    assert firefox.find("workbench", ".recipe").text != before
