"""What the views compute and refuse, with no browser."""

import math
import random
import re

import pandas as pd
import pytest

import subwordlab as swl
from support import data_of


def test_compare_tokens_pads_a_column_for_each(four):
    text = "강가의 unbelievable নদীর 🙂"
    table = swl.compare_tokens(four, text)
    assert list(table) == list(four)
    for name, tok in four.items():
        tokens = tok.tokenize(text)
        assert list(table[name]) == tokens + [""] * (len(table) - len(tokens))
    assert any(table.iloc[-1])


def test_compare_tokens_draws_one_text_and_shows_it(four, capsys):
    random.seed(1)
    table = swl.compare_tokens(four["bpe_spm"], ["one river", "two rivers"])
    shown = capsys.readouterr().err.strip().removeprefix("Text: ")
    assert list(table.iloc[:, 0]) == four["bpe_spm"].tokenize(shown)


def test_every_view_has_a_short_text_form(four):
    tok = four["unigram_spm"]
    assert "ab ab b" in repr(swl.views.merge_stepper("ab ab b"))
    assert "abc" in repr(swl.views.lattice({"a": -1, "ab": -1.5, "b": -1}, "abc"))
    assert "graphemes 1, code points 1, bytes 3" in repr(swl.views.inspect_unicode("한"))
    assert " ".join(tok.tokenize("rivers")) in repr(swl.explore(tok, ["rivers"]))
    assert len(repr(swl.views.show_tokens(tok, "river " * 5000))) < 1000


def test_a_text_form_keeps_control_characters_from_the_terminal(four):
    name = "\x1b[2J"
    assert "\x1b" not in repr(swl.views.show_tokens({name: four["bpe_spm"]}, name))
    assert "\x1b" not in repr(swl.views.workbench({name: ["a cat", "a dog"]}))


def test_samples_are_ranked_by_disagreement(four):
    hard = "unbelievably incomprehensible photosynthesizers"
    for texts in (["the", hard], pd.DataFrame({"id": [1, 2], "text": ["the", hard]})):
        (samples,) = data_of(swl.explore(four, texts))["groups"]
        assert samples["texts"][samples["disputed"][0]] == hard
    twins = {"a": four["bpe_spm"], "b": four["bpe_spm"]}
    assert data_of(swl.explore(twins, ["the", hard]))["groups"][0]["disputed"] == [0, 1]


def test_a_draw_of_parallel_samples_stays_aligned(four):
    texts = {language: [f"{language} {i}" for i in range(500)] for language in ("x", "y")}
    x, y = (
        [text[2:] for text in group["texts"]]
        for group in data_of(swl.explore(four, texts))["groups"]
    )
    assert x == y and len(x) == 200


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda four: swl.compare_tokens(four, []), "list of texts is empty"),
        (lambda four: swl.compare_tokens(four, None), "not a string"),
        (lambda four: swl.compare_tokens(four, {"en": ["a"]}), "not a table"),
        (lambda four: swl.explore({}), "no tokenizer"),
        (lambda four: swl.explore(four, []), "no text"),
        (lambda four: swl.explore(four, ["a"], text=3), "not a string"),
        (lambda four: swl.views.workbench(["one text"]), "too little text"),
        (
            lambda four: swl.views.workbench(parallel={"en": ["a"], "ko": ["가"] * 2}),
            "same sentences",
        ),
        (lambda four: swl.views.inspect_unicode("\ud800"), "lone surrogate"),
        (lambda four: swl.views.merge_stepper(" "), "needs words"),
        (lambda four: swl.views.merge_stepper({"a": 0}), "count of 'a'"),
        (lambda four: swl.views.merge_stepper("a", merges=0), "1 or more"),
        (lambda four: swl.views.lattice({"a": 0.5}, "a"), "math.log"),
        (lambda four: swl.views.lattice({"a": math.nan}, "a"), "no log probability"),
        (lambda four: swl.views.lattice({}, "a"), "needs pieces"),
        (lambda four: swl.views.lattice(four["bpe_spm"], "a"), "has no lattice"),
    ],
)
def test_bad_input_is_refused(four, call, message):
    with pytest.raises(swl.LabError, match=message):
        call(four)


def test_the_workbench_refuses_an_unknown_option():
    with pytest.raises((TypeError, swl.LabError), match="text_colum"):
        swl.views.workbench(text_colum="a")


def test_the_workbench_gives_a_small_groups_spare_bytes_to_the_others():
    starter = swl.corpus.starter_sentences()
    view = swl.views.workbench({"bn": starter["bn"], "en": starter["en"][:12]})
    bengali, english = map(float, re.findall(r"([\d.]+) KB", data_of(view)["scenes"][0]["recipe"]))
    assert english < 2 and bengali + english == pytest.approx(90, abs=0.6)


def test_the_explorer_opens_on_a_plain_sentence(four):
    plain = "The river runs past the old mill and on into the distant sea."
    texts = ["Guernsey () is an island in the English Channel.", "Early life and education", plain]
    assert data_of(swl.explore(four, texts))["text"] == plain
