"""The labs as they run for a student who has fetched Wikipedia."""

import os

import pytest

from lab_form import LABS
from lab_runs import assert_runs_and_is_true

# The full check builds the book, which runs every lab on Wikipedia and tries the same claims.
__test__ = os.environ.get("SUBWORDLAB_TEST_ALL") != "1"


@pytest.mark.parametrize("path", LABS, ids=lambda path: path.stem)
def test_runs_untouched_and_its_prose_is_true(path, tmp_path, corpora):
    assert_runs_and_is_true(path, tmp_path, corpora)
