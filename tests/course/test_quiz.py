"""The quizzes' questions. test_journey.py and test_book_site.py answer them in a browser."""

from collections import Counter
from itertools import combinations

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

import subwordlab as swl
from grading import right_places
from lab_form import LABS, number_of, read
from subwordlab.course.content import questions_of
from subwordlab_tools.grading.submissions import predictions
from support import printed

NUMBERS = [number_of(path) for path in LABS]


@pytest.mark.parametrize("lab", NUMBERS)
def test_five_questions_whose_every_choice_explains_itself(lab):
    questions = questions_of(lab)
    assert len(questions) == 5
    text = printed(swl.quiz, lab)
    for question in questions:
        ask, choices = question["ask"], question["choices"]
        assert len(choices) in (3, 4) and [c["right"] for c in choices if "right" in c] == [True]
        assert len({choice["why"] for choice in choices}) == len(choices)
        assert ask in text and ask.count("`") % 2 == 0
        for choice in choices:
            assert choice.keys() <= {"text", "why", "right"}
            assert choice["text"] in text and choice["why"] not in text
            assert len(choice["why"].split()) >= 5
            assert choice["text"].count("`") % 2 == choice["why"].count("`") % 2 == 0


def test_neither_place_nor_length_gives_the_answer_away():
    every = [question["choices"] for lab in NUMBERS for question in questions_of(lab)]
    places = Counter(place for lab in NUMBERS for place in right_places(lab))
    longest = sum("right" in max(choices, key=lambda c: len(c["text"])) for choices in every)
    assert max(*places.values(), longest) <= 0.4 * len(every)


def test_one_quizs_key_is_no_help_in_another():
    keys = [right_places(lab) for lab in NUMBERS]
    for one, other in combinations(keys, 2):
        assert sum(a == b for a, b in zip(one, other, strict=True)) <= 3
    for places in zip(*keys, strict=True):
        assert set(places) == {0, 1, 2, 3}


@pytest.mark.parametrize("path", LABS, ids=number_of)
def test_an_untouched_lab_has_prompts_and_no_guesses(path):
    found = list(predictions(read(path)))
    assert found and all(prompt and not guess for prompt, guess in found)


def test_a_prompt_is_its_whole_paragraph():
    prompt = new_markdown_cell("**Predict:** how many\nare new?\n\nTo find out, count.")
    notebook = new_notebook(cells=[prompt, new_code_cell("# My prediction: ten")])
    assert list(predictions(notebook)) == [("how many are new?", "ten")]


def test_a_guess_is_found_however_it_is_typed():
    cells = [
        new_markdown_cell("Look.\n\n**Predict:** how many?"),
        new_code_cell("# My prediction: three,\n# or 넷"),
        new_markdown_cell("**Predict:** which?"),
        new_code_cell("'the first'", metadata={"tags": ["prediction"]}),
    ]
    assert list(predictions(new_notebook(cells=cells))) == [
        ("how many?", "three, or 넷"),
        ("which?", "'the first'"),
    ]
