"""What a student sees from `check`, `hint` and `solution`."""

import contextlib
import dataclasses
import math
import signal
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from subwordlab.course.checks.bpe import count_pairs, merge_pair

import subwordlab as swl
from subwordlab.course import feedback as _check
from subwordlab.course.content import by_lab, find
from subwordlab.course.judge import asking, difference, equal, judge

needs_timer = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Windows has no timer")


@pytest.fixture
def check(capsys):
    def run(name, answer):
        assert swl.check(name, answer) is None
        out, err = capsys.readouterr()
        assert err == ""
        return out

    return run


def test_a_right_answer_in_another_style_passes(check):
    def mine(splits):
        counts = {}
        while splits:  # it even uses up its input
            tokens, n = splits.popitem()
            for pair in zip(tokens, tokens[1:], strict=False):
                counts[pair] = counts.get(pair, 0) + n
        return counts

    assert check("count_pairs", mine).startswith("✓ count_pairs: passed. Correct on all 6 inputs")


def test_a_wrong_answer_shows_the_input_what_came_and_what_was_expected(check):
    def mine(splits):
        return Counter(p for tokens in splits for p in zip(tokens, tokens[1:], strict=False))

    assert check("count_pairs", mine).splitlines() == [
        "✗ count_pairs: not right yet. Input 2 is the first that it gets wrong:",
        "    input     splits = {('s', 't', 'ay'): 5}",
        "    you gave  {('s', 't'): 1, ('t', 'ay'): 1}",
        "    expected  {('s', 't'): 5, ('t', 'ay'): 5}",
        "  A word that occurs 5 times holds its pairs 5 times: add its count, not 1.",
    ]


def test_an_unusual_mistake_gets_no_remark_meant_for_another(check):
    out = check("count_pairs", lambda splits: {("x", "y"): 7})
    assert out.endswith('For a nudge, run swl.hint("count_pairs").\n')


def test_an_error_is_one_line_with_the_students_own_line(check):
    def mine(tokens, pair):
        return math.sqrt(tokens[99])

    out = check("merge_pair", mine)
    assert "IndexError: tuple index out of range" in out
    assert "return math.sqrt(tokens[99])" in out
    assert "Traceback" not in out and __file__ not in out


def test_an_error_inside_a_class_shows_the_students_own_line(check):
    class Mine:
        def __init__(self, pattern, vocab, ranks, specials, nfc):
            self.vocab = vocab

        def encode(self, text):
            return self.look_up(text)

        def look_up(self, text):
            return Counter(len(text))  # raises inside the standard library

    out = check("GPTTokenizer", Mine)
    [at] = [row for row in out.splitlines() if row.startswith("    at ")]
    assert f"line {Mine.look_up.__code__.co_firstlineno + 1}: return Counter(" in at
    assert __file__ not in out


def test_endless_recursion_is_reported_briefly(check):
    def mine(tokens, pair):
        return mine(tokens, pair)

    out = check("merge_pair", mine)
    assert "RecursionError" in out and len(out.splitlines()) < 10


@needs_timer
def test_an_endless_loop_is_stopped():
    def mine(tokens, pair):
        while True:
            try:
                int("x")
            except Exception:
                continue

    verdict = judge(dataclasses.replace(find("merge_pair"), seconds=0.05), asking(mine))
    assert verdict.status == "failed"
    assert "a loop that never ends" in verdict.message


@needs_timer
def test_a_loop_is_stopped_though_the_first_signal_is_lost():
    def mine(tokens, pair):
        with contextlib.suppress(BaseException):
            while True:
                pass
        while True:
            pass

    verdict = judge(dataclasses.replace(find("merge_pair"), seconds=0.05), asking(mine))
    assert "a loop that never ends" in verdict.message


@needs_timer
def test_an_endless_loop_on_a_small_input_gets_a_short_limit(check):
    def mine(words, n):
        while True:
            pass

    assert find("train_bpe").seconds > 60
    out = check("train_bpe", mine)
    assert "still running after 3 seconds" in out and "a loop that never ends" in out


def test_an_import_is_not_stopped_halfway(tmp_path, monkeypatch):
    slow = "from time import process_time as t\nend = t() + 0.5\nwhile t() < end: sum(range(9999))"
    (tmp_path / "large_library.py").write_text(f"{slow}\nwhole = True")
    monkeypatch.syspath_prepend(tmp_path)

    def mine(tokens, pair):
        import large_library

        return large_library.whole and merge_pair(tokens, pair)

    judge(dataclasses.replace(find("merge_pair"), seconds=0.1), asking(mine))
    assert sys.modules.pop("large_library").whole


@pytest.mark.parametrize(
    ("name", "wrap"),
    [
        ("split_at_stops", lambda sentences: (sentence for sentence in sentences)),
        ("viterbi", lambda pieces: reversed([*reversed(pieces)])),
        ("prune", pd.Series),
        ("count_pairs", lambda pairs: list(pairs.items())),
    ],
)
def test_the_right_content_in_the_wrong_type_is_told_so(name, wrap, check):
    out = check(name, lambda *given: wrap(find(name).solution(*given)))
    assert "only the type is wrong" in out.splitlines()[-1]


def test_wrong_content_in_the_wrong_type_is_not(check):
    out = check("viterbi", lambda *given: iter(["?", *find("viterbi").solution(*given)]))
    assert out.startswith("✗") and "only the type" not in out


@pytest.mark.parametrize("name", [item.name for lab in by_lab().values() for item in lab])
def test_an_iterator_in_place_of_a_list_passes_or_is_told_so(name, check):
    def lazily(*given, **named):
        result = find(name).solution(*given, **named)
        return iter(result) if isinstance(result, list) else result

    out = check(name, lazily)
    assert out.startswith("✓") or "only the type is wrong" in out


def test_only_the_failing_inputs_prints_are_shown_and_only_the_last_few(check):
    def mine(tokens, pair):
        for i in range(1000):
            print(tokens[0], i)
        return tokens if tokens[0] == "p" else merge_pair(tokens, pair)

    out = check("merge_pair", mine)
    assert "p 999" in out and "s 999" not in out and len(out.splitlines()) < 20


def test_a_forgotten_return_is_not_taken_for_a_blank(check):
    def mine(splits):
        count_pairs(splits)

    assert "Does it end with `return`?" in check("count_pairs", mine)


def test_blanks(check):
    def dots(splits):
        """A docstring."""
        ...

    def unwritten(splits):
        raise NotImplementedError

    class Empty:
        def __init__(self, splits): ...

    for blank in (dots, unwritten, Empty, lambda splits: ..., ..., None):
        assert "not done yet" in check("count_pairs", blank)
    assert "not right yet" in check("count_pairs", lambda splits: 0)


def test_a_result_in_place_of_the_function(check):
    assert "needs your function itself" in check("count_pairs", {("u", "p"): 1})


@pytest.mark.parametrize("result", [None, 0, "up", [None], {1: 2}, np.zeros(3), object()], ids=type)
@pytest.mark.parametrize("name", ["viterbi", "sample_segmentation", "same_text", "prune"])
def test_a_result_of_any_shape_gets_a_verdict(name, result):
    assert judge(find(name), asking(lambda *_: result)).status == "failed"


def test_a_number_too_large_for_a_float_gets_a_verdict():
    def huge(*given):
        return [10**400] * len(find("best_prefix_scores").solution(*given))

    assert judge(find("best_prefix_scores"), asking(huge)).status == "failed"


def test_a_splitter_cannot_hand_in_its_own_marks():
    assert judge(find("my_splitter"), asking(lambda text: {"F1": 1})).status == "failed"


def test_hints_grow_one_by_one(capsys, monkeypatch):
    monkeypatch.setattr(_check, "_hints_shown", Counter())
    shown = []
    for _ in range(4):
        swl.hint("viterbi")
        shown.append(capsys.readouterr().out)
    assert [out.count("Hint ") for out in shown] == [1, 2, 3, 3]
    assert "swl.solution" in shown[2] and "swl.solution" not in shown[1]


def test_a_solution_comes_with_what_it_uses_and_no_more(capsys):
    swl.solution("bpe_encode")
    out = capsys.readouterr().out
    assert out.startswith("def merge_pair(") and out.count("def ") == 2


@pytest.mark.parametrize("function", [swl.hint, swl.solution, lambda name: swl.check(name, len)])
def test_a_wrong_name(function):
    with pytest.raises(swl.LabError, match="Did you mean 'viterbi'"):
        function("vitterbi")
    with pytest.raises(swl.LabError, match="in quotes"):
        function(count_pairs)


def test_equal_looks_at_content():
    assert equal((1, {"a": 0.1 + 0.2}), [1, {"a": 0.3}])
    assert equal(np.array([1, 2]), [1, 2])
    assert not equal("ab", ["a", "b"])
    assert not equal({"a": 1, "b": 0}, {"a": 1})
    assert not equal(0.3001, 0.3)


def test_differences_that_the_eye_would_miss():
    assert r"cafe\u0301" in difference("cafe\u0301", "caf\u00e9")
    assert difference([*range(200), 7], [*range(201)]) == "At index 200 you have 7, not 200."
    many = dict.fromkeys(range(99), 1)
    assert difference(many, many | {"x": 1}) == "The key 'x' is missing."
