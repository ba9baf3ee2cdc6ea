"""No solution with a small fault passes its check. Select one lab with `-k lab04`."""

import os
import random

import pytest

from mutants import Trial, harmless, mutants_of
from subwordlab.course.content import by_lab, find

SAMPLE = 8  # of each exercise's mutants, except in a full run
EXERCISES = [(lab, exercise) for lab, exercises in by_lab().items() for exercise in exercises]


@pytest.mark.parametrize(
    ("lab", "exercise"), EXERCISES, ids=[f"lab{lab}-{e.name}" for lab, e in EXERCISES]
)
def test_only_harmless_mutants_pass(lab, exercise):
    mutants, known = mutants_of(exercise), harmless(lab).get(exercise.name, {})
    assert known.keys() <= mutants.keys()
    names = sorted(mutants)
    if os.environ.get("SUBWORDLAB_TEST_ALL") != "1":
        names = random.Random(exercise.name).sample(names, min(SAMPLE, len(names)))
    trial = Trial(exercise)
    passing = {name for name in names if trial.passes(mutants[name])}
    assert passing == known.keys() & names


def test_the_usual_slips_are_among_the_mutants():
    assert mutants_of(find("merge_pair")).keys() >= {
        "while i <= len(tokens):",
        "i += 3",
        "if tuple(tokens[i:i + 2]) == pair: → if False:",
        "if tuple(tokens[i:i + 2]) != pair:",
    }
