"""The course's algorithms agree with outside judges, beyond the inputs that the checks use."""

import ast
import math

import nbformat
import pytest
from hypothesis import given
from hypothesis import strategies as st
from subwordlab.course.checks import references
from subwordlab.course.checks.bpe import bpe_encode, train_bpe, train_bpe_fast, wordpiece_encode
from subwordlab.course.checks.lab03 import pre_tokenize
from subwordlab.course.checks.lab05 import same_pieces
from subwordlab.course.checks.toy import TOY
from subwordlab.course.checks.unigram import (
    backward_sums,
    best_prefix_scores,
    expected_counts,
    forward_sums,
    viterbi,
)
from tokenizers import Tokenizer, models

from support import ROOT

# Few letters give many ties and overlaps.
words = st.text("ab한", min_size=1, max_size=8)
corpora = st.dictionaries(words, st.integers(1, 3), min_size=1)
longer_pieces = st.dictionaries(st.text("ab한", min_size=2, max_size=3), st.floats(0.001, 0.2))


@given(corpora)
def test_both_trainers_learn_hugging_faces_merges_to_the_end(corpus):
    merges = references.hugging_face_merges(corpus, 1000)
    assert train_bpe(corpus, 1000) == merges
    assert train_bpe_fast(corpus, 1000) == merges


def test_the_starter_corpus_lasts_for_the_merges_that_the_lab_promises():
    assert len(references.hugging_face_merges(references.starter_words(), 10_000)) == 10_000


@given(corpora, words)
def test_bpe_encodes_as_hugging_face_does(corpus, word):
    merges = train_bpe(corpus, 6)
    vocab = {token: i for i, token in enumerate([*"ab한", *map("".join, merges)])}
    assert bpe_encode(word, merges) == Tokenizer(models.BPE(vocab, merges)).encode(word).tokens


@given(st.sets(st.sampled_from(["a", "b", "한", "ab", "aa", "b한", "aba"]), min_size=3), words)
def test_wordpiece_encodes_as_hugging_face_does(pieces, word):
    vocab = pieces | {f"##{piece[::-1]}" for piece in pieces}
    model = models.WordPiece({token: i for i, token in enumerate(["[UNK]", *vocab])})
    assert wordpiece_encode(word, vocab) == Tokenizer(model).encode(word).tokens


@given(longer_pieces, words)
def test_each_entry_of_the_three_tables_equals_enumeration(longer, word):
    probs = {"a": 0.1, "b": 0.05, "한": 0.02} | longer
    scores = {piece: math.log(p) for piece, p in probs.items()}

    def paths(text):
        return [math.prod(map(probs.get, cut)) for cut in references.segmentations(text, probs)]

    points = range(len(word) + 1)
    best = [math.log(max(paths(word[:i]))) for i in points]
    assert best_prefix_scores(word, scores) == pytest.approx(best)
    alpha, beta = [sum(paths(word[:i])) for i in points], [sum(paths(word[i:])) for i in points]
    assert forward_sums(word, probs) == pytest.approx(alpha, rel=1e-9, abs=0)
    assert backward_sums(word, probs) == pytest.approx(beta, rel=1e-9, abs=0)


@given(longer_pieces, words)
def test_forward_backward_equals_enumeration(longer, word):
    probs = {"a": 0.1, "b": 0.05, "한": 0.02} | longer
    assert expected_counts(word, probs) == pytest.approx(references.enumerated_counts(word, probs))


def test_viterbi_cuts_the_starter_corpus_as_sentencepiece_does():
    model, scores = references.sentencepiece_model(), references.sentencepiece_scores()
    for line in references.starter_lines()[::7]:
        pieces = viterbi("▁" + line.replace(" ", "▁"), scores)
        assert same_pieces(pieces, model.encode(line, out_type=str)), line


def test_the_repaired_pattern_gives_the_chunks_that_training_uses(four):
    cutter = four["bpe_huggingface"].native.pre_tokenizer
    for line in references.starter_lines():
        chunks = [chunk.replace(" ", "▁") for chunk in pre_tokenize(line)]
        assert chunks == [chunk for chunk, _ in cutter.pre_tokenize_str(line.replace(" ", "▁"))]


@pytest.mark.parametrize("lab", ["04_bpe", "05_unigram", "05b_unigram_training"])
def test_one_toy_corpus_runs_through_the_labs(lab):
    cells = nbformat.read(ROOT / "labs" / f"{lab}.ipynb", 4).cells
    [toy] = [cell.source for cell in cells if cell.source.startswith("toy = ")]
    assert ast.literal_eval(toy.removeprefix("toy = ")) == TOY
