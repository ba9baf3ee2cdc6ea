"""The quizzes' questions. test_journey.py and test_book_site.py answer them in a browser."""

import re
from collections import Counter
from itertools import chain, combinations
from math import fsum, log, sqrt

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


def test_place_does_not_give_the_answer_away():
    places = Counter(place for lab in NUMBERS for place in right_places(lab))
    assert max(places.values()) <= 0.4 * places.total()


# Test-wise students know nothing of the subject. A cue marks some of a question's choices, and a
# student guesses among those that it marks, or among the others.

WORDINGS = {
    "a reason": r"\b(since|because|so|as)\b",
    "since or because": r"\b(since|because)\b",
    "an absolute": r"\b(always|never|only|all|every|any|none|nothing|exactly)\b",
    "a hedge": r"\b(may|might|can|could|often|usually|about|nearly|tend|little|hardly|barely)\b",
    "a negation": r"\b(no|not|cannot|never|none|nothing|neither|nor|nobody)\b|n't",
    "a condition or contrast": r"\b(if|unless|until|once|when|but|though|yet)\b",
    "sameness": r"\b(same|equal|equally|alike|stays?)\b",
    "a comparison": r"\b(more|less|fewer|better|worse|larger|longer|shorter|than)\b",
    "code": "`",
    "a digit": r"\d",
    "a comma": ",",
    "a colon": ":",
}


def words(text):
    return re.findall(r"\w+", text.lower())


def matching(pattern):
    return lambda ask, texts: [bool(re.search(pattern, text, re.IGNORECASE)) for text in texts]


def ranked(measure, rank):
    """Mark the choices at one rank by a measure: 0 is the highest, and -1 the lowest."""

    def cue(ask, texts):
        sizes = [measure(text, ask, texts) for text in texts]
        return [size == sorted(sizes, reverse=True)[rank] for size in sizes]

    return cue


def shared(text, others):
    return sum(len(set(words(text)) & set(words(other))) for other in others if other != text)


MEASURES = {
    "characters": lambda text, ask, texts: len(text),
    "words": lambda text, ask, texts: len(text.split()),
    "words of the question": lambda text, ask, texts: shared(text, [ask]),
    "words of the other choices": lambda text, ask, texts: shared(text, texts),
    "choices that open alike": lambda text, ask, texts: sum(
        words(text)[:2] == words(other)[:2] for other in texts
    ),
}
RANKS = {"most": 0, "second most": 1, "second fewest": -2, "fewest": -1}
CUES = {
    **{name: matching(pattern) for name, pattern in WORDINGS.items()},
    **{f"{r} {m}": ranked(MEASURES[m], RANKS[r]) for m in MEASURES for r in RANKS},
    "a middling length": lambda ask, texts: [
        min(map(len, texts)) < len(text) < max(map(len, texts)) for text in texts
    ],
}


def word_model(quizzes):
    """Mark the choice whose words were most often right in these quizzes, by naive Bayes."""
    right, wrong = Counter(), Counter()
    for question in chain(*quizzes):
        for choice in question["choices"]:
            (right if "right" in choice else wrong).update(set(words(choice["text"])))
    prior = (right.total() + 1) / (wrong.total() + 1)

    def odds(text, ask, texts):
        return fsum(log((right[w] / prior + 2) / (wrong[w] + 2)) for w in set(words(text)))

    return ranked(odds, 0)


def sit(quiz, cue, follow):
    """Return a student's expected score, that of blind guessing, and the former's variance.

    The variance is what a key drawn at random would give. A guess among k of n choices scores
    1/k with the chance k/n, so the total is a weighted binomial, to which a question adds nothing
    if the cue does not tell its choices apart.
    """
    score = chance = variance = 0
    for question in quiz:
        choices = question["choices"]
        marks = cue(question["ask"], [choice["text"] for choice in choices])
        left = [c for c, mark in zip(choices, marks, strict=True) if mark == follow] or choices
        k, n = len(left), len(choices)
        score += sum("right" in choice for choice in left) / k
        chance += 1 / n
        variance += (k / n) * (1 - k / n) / k**2
    return score, chance, variance


def students(quizzes):
    """Yield each student's name, and what `sit` gives for each quiz."""
    choices = [choice for question in chain(*quizzes.values()) for choice in question["choices"]]
    counts = Counter(word for choice in choices for word in set(words(choice["text"])))
    common = {f"the word {w!r}": matching(rf"\b{w}\b") for w in sorted(counts) if counts[w] >= 10}
    cues = {name: dict.fromkeys(quizzes, cue) for name, cue in (CUES | common).items()}
    cues["the other quizzes' words"] = {
        lab: word_model(quiz for other, quiz in quizzes.items() if other != lab) for lab in quizzes
    }
    for name, cue in cues.items():
        for verb, follow in [("choose", True), ("avoid", False)]:
            yield f"{verb} {name}", {lab: sit(quizzes[lab], cue[lab], follow) for lab in quizzes}


def giveaways(quizzes):
    """Name the students who expect 4 in a quiz, or end over 2.5 standard deviations from chance."""
    found = {}
    for name, results in students(quizzes):
        score, chance, variance = map(fsum, zip(*results.values(), strict=True))
        if abs(score - chance) > 2.5 * sqrt(variance):
            found[name] = f"{score:.1f}, where chance is {chance:.1f} ± {2.5 * sqrt(variance):.1f}"
        for lab, (score, _, _) in results.items():
            if round(score, 6) >= 4:
                found[f"{name}, in quiz {lab}"] = f"{score:.1f} of 5"
    return found


def test_neither_length_nor_wording_gives_the_answer_away():
    found = giveaways({lab: questions_of(lab) for lab in NUMBERS})
    assert not found, "\n".join(f"{name}: {score}" for name, score in found.items())


def test_a_rigged_quiz_is_found_out():
    def quiz(right, *wrong):
        choices = [{"text": right, "right": True}, *({"text": text} for text in wrong)]
        return [{"ask": "Which?", "choices": choices}] * 5

    rigged = quiz("Red", "Blue, since it is", "Green, because it is")
    found = giveaways({"1": rigged, "2": rigged, "3": rigged})
    assert found["avoid a reason, in quiz 1"] == "5.0 of 5"
    assert found["choose most characters"] == "0.0, where chance is 5.0 ± 4.6"
    assert {"choose the word 'red'", "choose the other quizzes' words"} <= found.keys()
    fair = {"1": quiz("Red", "Tan", "Sky"), "2": quiz("Ash", "Jet", "Oak")}
    assert not giveaways(fair)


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
